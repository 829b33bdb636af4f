"""Colours that colour-blind readers can tell apart, and what they stand for in a drawing."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np
import pandas as pd

from q2_micronet.arrays import Ints
from q2_micronet.report.page import as_text

# Okabe and Ito's palette; after it, the same colours on other shapes.
BLUE, ORANGE, GREEN, PINK = "#0072b2", "#e69f00", "#009e73", "#cc79a7"
SKY, RED, YELLOW, DARK = "#56b4e9", "#d55e00", "#f0e442", "#3b3b3b"
GREY, WHITE = "#b4b9bf", "#ffffff"
PALETTE = (ORANGE, SKY, GREEN, PINK, YELLOW, BLUE, RED, DARK)
#: For lines and small marks, on which yellow is too faint.
LINE_PALETTE = (BLUE, ORANGE, GREEN, PINK, SKY, RED, DARK)
_SHAPES = ("circle", "square")
#: Viridis, from light to dark.
_RAMP = ("#d8e219", "#5ec962", "#21918c", "#3b528b", "#440154")


class Key(TypedDict):
    """One entry of a legend."""

    name: str
    colour: str
    shape: str


class Colouring(TypedDict):
    """Each node's or edge's position in `keys`; -1 leaves it out of the drawing."""

    name: str
    keys: list[Key]
    codes: Ints


def key(name: str, colour: str, shape: str = "circle") -> Key:
    return {"name": name, "colour": colour, "shape": shape}


def fixed(name: str, values: Sequence[str] | pd.Series, colours: dict[str, str]) -> Colouring:
    """For values whose colours must be the same on every page."""
    keys = [key(value, colour) for value, colour in colours.items()]
    return {"name": name, "keys": keys, "codes": pd.Index(list(colours)).get_indexer(values)}


def by_category(
    name: str, values: pd.Series, blank: str = "no value", limit: int = 16
) -> Colouring:
    """The commonest categories in order; the rest share grey, and blanks are white."""
    text = values.astype(object).map(str, na_action="ignore")
    known = text.notna() & (text != "")
    common = text[known].value_counts(sort=False).sort_values(ascending=False, kind="stable")
    keys = [
        key(value, PALETTE[rank % len(PALETTE)], _SHAPES[rank // len(PALETTE)])
        for rank, value in enumerate(common.index[:limit])
    ]
    codes = common.index[:limit].get_indexer(text)
    codes = np.where(known, np.where(codes < 0, len(keys), codes), len(keys) + 1)
    return {"name": name, "keys": [*keys, key("other", GREY), key(blank, WHITE)], "codes": codes}


def by_number(name: str, values: pd.Series, cuts: Sequence[float] | None = None) -> Colouring:
    """Up to five classes: between `cuts`, or of about equal size."""
    classes = number_classes(values, len(_RAMP), cuts)
    shades = np.linspace(0, len(_RAMP) - 1, len(classes.cat.categories)).round().astype(int)
    keys = [key(span, _RAMP[shade]) for span, shade in zip(classes.cat.categories, shades)]
    codes = np.where(classes.isna(), len(keys), classes.cat.codes)
    return {"name": name, "keys": [*keys, key("no value", WHITE)], "codes": codes}


def number_classes(values: pd.Series, count: int, cuts: Sequence[float] | None = None) -> pd.Series:
    """Ordered categories, each named for the range of the values in it."""
    numbers = finite(values)
    distinct = np.unique(numbers.dropna())
    if cuts is None:
        few = len(distinct) <= count
        cuts = distinct.tolist() if few else numbers.quantile(np.arange(1, count) / count).tolist()
    classes = numbers.groupby(np.searchsorted(cuts, numbers)).agg(["min", "max"]).dropna()
    spans = [" to ".join(dict.fromkeys(map(as_text, ends))) for ends in classes.to_numpy()]
    if len(set(spans)) < len(spans):
        spans = [f"{low!r} to {high!r}" for low, high in classes.to_numpy().tolist()]
    codes = np.where(numbers.isna(), -1, np.searchsorted(classes["max"], numbers))
    return pd.Series(pd.Categorical.from_codes(codes, spans), index=numbers.index)


def finite(values: pd.Series) -> pd.Series:
    return values.astype(float).replace([np.inf, -np.inf], np.nan)


def is_numeric(values: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)


def by_value(name: str, values: pd.Series) -> Colouring:
    return by_number(name, values) if is_numeric(values) else by_category(name, values)
