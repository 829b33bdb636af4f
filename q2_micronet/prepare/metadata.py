"""Look up the samples' values in their metadata."""

import numpy as np
import pandas as pd

from q2_micronet.messages import counted, listed

_ISO_START = r"\d{4}-\d\d"
#: How R, spreadsheets and the sequence archives write a blank.
_BLANK = (
    r"(?:n[/.]?[ad]\.?|#n/a|nan|null|none|unknown|unspecified|no[ _]?data|restricted[ _]access"
    r"|missing\b.*|not[ _](?:collected|provided|applicable|available|measured|recorded|determined)"
    r"|[-.?]*)"
)
_BELOW_LIMIT = r"<.*|b\.?d\.?l\.?|b?l?lo[dq]|below\b.*|not[ _]detected"
#: A column that holds more distinct numbers than this is not meant as categories.
_MOST_CATEGORIES = 10


def column(
    metadata: pd.DataFrame | None, name: str, samples: pd.Index, allow_blank: bool = False
) -> pd.Series:
    """One column for these samples, in their order."""
    if metadata is None:
        raise ValueError(f"The column {name!r} was named, but no metadata was given. Add metadata.")
    if name not in metadata:
        raise ValueError(
            f"The metadata has no column {name!r}. Choose from {listed(metadata.columns, 30)}."
        )
    values = metadata[name].set_axis(metadata.index.astype(str))
    missing = samples.difference(values.index)
    if len(missing):
        raise ValueError(
            f"The metadata lacks {counted(len(missing), 'sample')}: {listed(missing)}. Add them, "
            "or drop them with `qiime feature-table filter-samples --m-metadata-file`."
        )
    values = _with_blanks(values).loc[samples]
    if values.index.has_duplicates:
        repeated = values.index[values.index.duplicated()].unique()
        raise ValueError(f"The metadata repeats sample IDs: {listed(repeated)}. List each once.")
    blank = samples[values.isna()]
    if len(blank) and not allow_blank:
        raise ValueError(
            f"The column {name!r} is blank for {counted(len(blank), 'sample')}: {listed(blank)}. "
            "Fill it in, or set missing_values to drop, which leaves them out."
        )
    if pd.api.types.is_float_dtype(values) and len(infinite := samples[np.isinf(values)]):
        raise ValueError(
            f"The column {name!r} is infinite for {counted(len(infinite), 'sample')}: "
            f"{listed(infinite)}. Give finite numbers."
        )
    return values


def rows_for(metadata: pd.DataFrame | None, samples: pd.Index) -> pd.DataFrame:
    """Every column for these samples, blank for any that the metadata lacks."""
    if metadata is None:
        return pd.DataFrame(index=samples)
    metadata = metadata.set_axis(metadata.index.astype(str))
    return metadata[~metadata.index.duplicated()].reindex(samples)


def _with_blanks(values: pd.Series) -> pd.Series:
    """Among numbers or dates, 'NA' and its like are blanks. Among words they may be a category."""
    if pd.api.types.is_numeric_dtype(values) or pd.api.types.is_datetime64_any_dtype(values):
        return values
    text = as_labels(values).dropna().astype(str).str.strip()
    blank = text.str.fullmatch(_BLANK, case=False)
    others = text[~blank]
    numbers = pd.to_numeric(others, errors="coerce").notna()
    if not (blank.any() and (numbers | others.str.match(_ISO_START)).all()):
        return values
    values = values.astype(object).mask(values.index.isin(text.index[blank]))
    return pd.to_numeric(values).astype(float) if numbers.all() else values


def as_numbers_or_labels(values: pd.Series) -> pd.Series:
    """Floats or text. A column of numbers with a few odd cells is neither."""
    if pd.api.types.is_numeric_dtype(values):
        return values.astype(float)
    labels = as_labels(values)
    text = labels.dropna().astype(str).str.strip().drop_duplicates()
    odd = text[pd.to_numeric(text, errors="coerce").isna()]
    numeric = len(text) - len(odd) + odd.str.fullmatch(r"-?\d+,\d+").sum()
    if len(odd) and numeric > max(_MOST_CATEGORIES, len(text) / 2):
        raise ValueError(
            f"The column {values.name!r} holds numbers, but also {listed(odd, 3)}. Write each as a "
            "number with a decimal point, or leave it blank."
        )
    return labels


def as_quantities(values: pd.Series) -> pd.Series:
    """For a node or an explanation: as `as_numbers_or_labels`, but dates are days, and whatever is
    below a limit of detection ties for the lowest value."""
    if pd.api.types.is_numeric_dtype(values) or not values.count():
        return values.astype(float)
    text = as_labels(values).str.strip()
    known = text.dropna()
    if known.str.match(_ISO_START).all():
        return as_times(known).reindex(values.index)
    low = text.str.fullmatch(_BELOW_LIMIT, case=False, na=False)
    numbers = pd.to_numeric(_with_blanks(text.mask(low)), errors="coerce")
    if low.any() and numbers.count() == _with_blanks(text.mask(low)).count() > 0:
        return numbers.mask(low, np.nextafter(numbers.min(), -np.inf))
    return as_numbers_or_labels(values)


def as_labels(values: pd.Series) -> pd.Series:
    """As text, with blanks kept."""
    numeric = pd.api.types.is_float_dtype(values)
    return values.astype(object).map(as_label if numeric else str, na_action="ignore")


def as_times(values: pd.Series) -> pd.Series:
    """Numbers as they are, and ISO dates as days since 1970."""
    if pd.api.types.is_datetime64_any_dtype(values):
        values = values.astype(str)
    numbers = pd.to_numeric(values, errors="coerce").astype(float)
    if np.isfinite(numbers).all():
        return numbers
    text = values.astype(str).str.strip()
    dates = pd.to_datetime(
        text.where(text.str.match(_ISO_START)), errors="coerce", format="ISO8601", utc=True
    )
    if dates.isna().any():
        mostly_dates = dates.notna().sum() > np.isfinite(numbers).sum()
        odd = values[dates.isna() if mostly_dates else ~np.isfinite(numbers)]
        raise ValueError(
            f"The time column {values.name!r} holds {listed(odd.unique(), 3)}. Give numbers "
            "throughout, or dates written as 2024-03-31."
        )
    return (dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)


def as_label(number: float | str) -> str:
    """QIIME 2 reads the label 1 as 1.0, and users type either."""
    try:
        return f"{float(number):.15g}"
    except ValueError:
        return str(number)
