"""Colours that colour-blind readers can tell apart, and what they stand for in a drawing."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np
import pandas as pd

from q2_micronet.arrays import Ints
from q2_micronet.report.items import as_text

# Charts use Okabe and Ito's palette.
BLUE, ORANGE, GREEN, PINK = "#0072b2", "#e69f00", "#009e73", "#cc79a7"
SKY, RED, DARK = "#56b4e9", "#d55e00", "#3b3b3b"
GREY, WHITE = "#b4b9bf", "#ffffff"
LINE_PALETTE = (BLUE, ORANGE, GREEN, PINK, SKY, RED, DARK)
#: Viridis, from light to dark.
RAMP = ("#d8e219", "#5ec962", "#21918c", "#3b528b", "#440154")

# In a drawing, nodes are light and edges dark, so no colour means two things. The light ones begin
# with Paul Tol's light scheme.
NODE_PALETTE = (
    *("#77aadd", "#ee8866", "#eedd88", "#44bb99", "#ffaabb", "#99ddff", "#bbcc33", "#c5a3e0"),
    *("#aaaa00", "#d2a679", "#b8ecc4", "#ffc04d"),
)
PALE, OUTSIDER = "#dddddd", "#ffff4d"
_NODE_RAMP = ("#fffbd1", "#fee391", "#fec44f", "#fe9929", "#ec7014")
#: A sign's colours are in no other key.
POSITIVE, NEGATIVE = "#3d5f86", "#c1272d"
EDGE_PALETTE = ("#117733", "#882299", "#b06f00", "#008f9c", "#111111", "#6b4423")
FAINT, EDGE_RAMP = "#a0a4a8", ("#c9c3dd", "#a59bc8", "#8470b0", "#62409a", "#3f007d")
#: The name of the choice to show nothing by a colour, shape or size.
NOTHING = "nothing"


class Key(TypedDict):
    """One entry of a legend."""

    name: str
    colour: str


class Colouring(TypedDict):
    """Each node's or edge's position in `keys`; -1 leaves it out of the drawing."""

    name: str
    keys: list[Key]
    codes: Ints


def key(name: str, colour: str) -> Key:
    return {"name": name, "colour": colour}


def fixed(name: str, values: Sequence[str] | pd.Series, colours: dict[str, str]) -> Colouring:
    """For values whose colours must be the same on every page."""
    keys = [key(value, colour) for value, colour in colours.items()]
    return {"name": name, "keys": keys, "codes": pd.Index(list(colours)).get_indexer(values)}


def by_category(
    name: str,
    values: pd.Series,
    blank: str = "no value",
    limit: int | None = None,
    palette: Sequence[str] = NODE_PALETTE,
    in_order: bool = False,
) -> Colouring:
    """The commonest categories, or the first `in_order`. The rest are grey, blanks white."""
    text = values.astype(object).map(str, na_action="ignore")
    known = text.notna() & (text != "")
    counts = text[known].value_counts(sort=False)
    common = counts if in_order else counts.sort_values(ascending=False, kind="stable")
    names = common.index[: limit or len(palette)]
    codes = names.get_indexer(text)
    codes = np.where(known, np.where(codes < 0, len(names), codes), len(names) + 1)
    keys = [*map(key, names, palette), key("other", PALE), key(blank, WHITE)]
    return {"name": name, "keys": keys, "codes": codes}


def by_number(
    name: str,
    values: pd.Series,
    cuts: Sequence[float] | None = None,
    ramp: Sequence[str] = _NODE_RAMP,
) -> Colouring:
    """Up to five classes: between `cuts`, or of about equal size."""
    classes = number_classes(values, len(ramp), cuts)
    count = len(classes.cat.categories)
    shades = (
        np.linspace(0 if count > 1 else len(ramp) - 1, len(ramp) - 1, count).round().astype(int)
    )
    keys = [key(span, ramp[shade]) for span, shade in zip(classes.cat.categories, shades)]
    codes = np.where(classes.isna(), len(keys), classes.cat.codes)
    return {
        "name": name,
        "keys": [*keys, key("no value", WHITE if ramp is _NODE_RAMP else FAINT)],
        "codes": codes,
    }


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
