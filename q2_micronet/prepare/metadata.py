"""Sample metadata as numbers: covariates, groups, strata and subjects."""

import numpy as np
import pandas as pd

from q2_micronet.arrays import Bools, Floats, Ints
from q2_micronet.messages import Note, counted, listed, note
from q2_micronet.recipe import Recipe
from q2_micronet.solvers.regression import basis, residuals

#: Samples that must remain once the covariates have used theirs up.
_SPARE_SAMPLES = 8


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
    values = values.loc[samples]
    blank = samples[values.isna()]
    if len(blank) and not allow_blank:
        raise ValueError(
            f"The column {name!r} is blank for {counted(len(blank), 'sample')}: {listed(blank)}. "
            "Fill it in, or drop them with `qiime feature-table filter-samples --p-where "
            f'"[{name}] IS NOT NULL"`.'
        )
    return values


def codes(metadata: pd.DataFrame | None, name: str, samples: pd.Index) -> Ints:
    """A column's categories, numbered."""
    return pd.factorize(column(metadata, name, samples))[0]


def code_covariates(
    metadata: pd.DataFrame | None, names: tuple[str, ...], samples: pd.Index, groups: Bools | None
) -> tuple[dict[str, list[float]], list[Note]]:
    """Numeric columns as they are and categories as indicators, without those that add nothing."""
    coded: dict[str, Floats] = {}
    notes = []
    span = basis(np.empty((len(samples), 0)))
    for name in names:
        values = column(metadata, name, samples)
        if pd.api.types.is_numeric_dtype(values):
            candidates = values.to_frame()
        else:
            candidates = pd.get_dummies(values, prefix=name, prefix_sep="=", drop_first=True)
        before = len(coded)
        if before + candidates.shape[1] > len(samples) - _SPARE_SAMPLES and candidates.shape[1]:
            raise ValueError(
                f"The covariates up to {name!r} need more columns than {len(samples)} samples can "
                "support. Leave out some, first those with many categories."
            )
        for label in candidates:
            candidate = candidates[label].to_numpy(dtype=float)
            if not _within(candidate, span):
                coded[label], new = candidate, residuals(candidate - candidate.mean(), span)
                span = np.column_stack([span, new / np.linalg.norm(new)])
        if len(coded) == before:
            reason = "constant" if values.nunique() == 1 else "determined by earlier covariates"
            notes.append(note(f"Dropped the covariate {name!r}: it is {reason}."))
        if groups is not None and _within(groups.astype(float), span):
            raise ValueError(
                f"The covariate {name!r} coincides with the groups, alone or with the covariates "
                "before it, so its effect cannot be told from theirs. Leave it out."
            )
    return {label: values.tolist() for label, values in coded.items()}, notes


def _within(values: Floats, span: Floats) -> bool:
    return bool(np.ptp(values) == 0 or residuals(values, span).std() <= 1e-7 * values.std())


def two_groups(values: pd.Series, recipe: Recipe) -> tuple[pd.Series, str, str]:
    """The group column as text, with the reference's and the comparison's labels in it."""
    numeric = pd.api.types.is_float_dtype(values)
    labels = values.map(_as_label if numeric else str, na_action="ignore")
    choices = sorted(labels.dropna().unique())
    named = [
        None if label is None else _as_label(label) if numeric else str(label)
        for label in (recipe.reference, recipe.comparison)
    ]
    for label in named:
        if label is not None and label not in choices:
            raise ValueError(
                f"The column {values.name!r} has no group {label!r} among the table's samples. "
                f"Choose from {listed(choices, 30)}."
            )
    if None in named and len(choices) != 2:
        raise ValueError(
            f"The column {values.name!r} has {counted(len(choices), 'group')}, not two: "
            f"{listed(choices, 30)}. Name two as reference and comparison."
        )
    unnamed = (choice for choice in choices if choice not in named)
    reference, comparison = (next(unnamed) if label is None else label for label in named)
    if reference == comparison:
        raise ValueError(f"reference and comparison are both {reference!r}. Name two groups.")
    return labels, reference, comparison


def _as_label(number: float | str) -> str:
    """QIIME 2 reads the label 1 as 1.0, and users type either."""
    try:
        return f"{float(number):.15g}"
    except ValueError:
        return str(number)
