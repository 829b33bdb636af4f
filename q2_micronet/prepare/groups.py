"""Sort samples into the groups that are compared, or the cohorts that are pooled."""

from dataclasses import replace

import numpy as np
import pandas as pd

from q2_micronet.messages import counted, listed
from q2_micronet.prepare.data import MIN_SAMPLES
from q2_micronet.prepare.metadata import as_label, as_labels, as_quantities
from q2_micronet.settings.recipe import Contrast

#: A trend is followed through this many classes of about equal size.
_CLASSES = 3


def grouped(values: pd.Series, contrast: Contrast, many: bool) -> tuple[pd.Series, Contrast]:
    """Each sample's label, and the contrast with all of its groups named, the reference first."""
    if contrast.trend_column is not None:
        labels, names = _classes(values)
    else:
        labels = as_labels(values)
        names = _named(values, sorted(labels.dropna().unique()), contrast, many)
    comparison = names[-1] if len(names) == 2 or contrast.trend_column else None
    return labels, replace(contrast, reference=names[0], comparison=comparison, groups=tuple(names))


def _named(values: pd.Series, choices: list[str], contrast: Contrast, many: bool) -> list[str]:
    spelled = as_label if pd.api.types.is_float_dtype(values) else str
    given = contrast.reference, contrast.comparison
    reference, comparison = (None if label is None else spelled(label) for label in given)
    for label in (reference, comparison):
        if label is not None and label not in choices:
            raise ValueError(
                f"The column {values.name!r} has no group {label!r} among the table's samples. "
                f"Choose from {listed(choices, 30)}."
            )
    if reference is not None and reference == comparison:
        raise ValueError(f"reference and comparison are both {reference!r}. Name two groups.")
    if reference is not None and comparison is not None:
        return [reference, comparison]
    if len(choices) < 2 or (len(choices) > 2 and not (many and comparison is None)):
        remedy = (
            "Name two as reference and comparison" if len(choices) > 2 else "Name another column"
        )
        raise ValueError(
            f"The column {values.name!r} has {counted(len(choices), 'group')}, not two: "
            f"{listed(choices, 30)}. {remedy}."
        )
    return sorted(choices, key=lambda label: (label != reference, label == comparison))


def trend_values(values: pd.Series) -> pd.Series:
    numbers = as_quantities(values)
    if numbers.dtype == object:
        raise ValueError(
            f"The trend column {values.name!r} holds {listed(numbers.dropna().unique(), 3)}. Give "
            "numbers or dates, or name it as group_column."
        )
    return numbers


def _classes(values: pd.Series) -> tuple[pd.Series, list[str]]:
    """Rising, and each named for its range. Equal values stay together."""
    numbers = trend_values(values).dropna()
    count = int(np.clip(len(numbers) // (2 * MIN_SAMPLES), 2, _CLASSES))
    few = numbers.nunique() <= _CLASSES
    classes = numbers if few else np.ceil((numbers.rank() - 0.5) / len(numbers) * count)
    text = as_labels(values) if values.dtype == object else numbers.map("{:.6g}".format)
    names = {
        code: " to ".join(dict.fromkeys(text[[own.idxmin(), own.idxmax()]]))
        for code, own in numbers.groupby(classes)
    }
    if len(set(names.values())) < max(len(names), 2):
        raise ValueError(f"The trend column {values.name!r} hardly varies. Name another column.")
    return classes.map(names).reindex(values.index), list(names.values())
