"""The opening of every page: what was found in the samples, and an ordination that shows it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from q2_micronet.network import Network
from q2_micronet.prepare.design import RELATED_SET
from q2_micronet.prepare.findings import AXES, COMMUNITY, FACTOR
from q2_micronet.report import charts, colours
from q2_micronet.report.charts import Part
from q2_micronet.report.items import Item

_MOST_POINTS = 2000
_HEIGHT = 210


def ordinations(named: Mapping[str, Network]) -> list[Item]:
    """One small figure, with a menu if the networks come from different samples."""
    figures: dict[bytes, tuple[str, Part]] = {}
    for name, network in named.items():
        samples, summary = network.inventory.used, network.record.structure
        if summary and set(AXES) <= set(samples):
            key = samples[list(AXES)].to_numpy(dtype=float).tobytes()
            figures.setdefault(key, (name, _figure(samples, summary.axis_shares)))
    if len(figures) > 1:
        return [charts.chooser("Samples of", list(figures.values()))]
    return [charts.chart(shown, "Samples", headed=False) for _, shown in figures.values()]


def _figure(samples: pd.DataFrame, shares: tuple[float, ...]) -> Part:
    """It names no sample, and their order does not follow their IDs: pages get passed around."""
    samples = samples.sort_values(list(AXES)).iloc[:: -(-len(samples) // _MOST_POINTS)]
    (x, y), colouring, traces = samples[list(AXES)].to_numpy(dtype=float).T, _colouring(samples), []
    for code in np.unique(colouring["codes"]):
        key, own = colouring["keys"][code], colouring["codes"] == code
        trace = charts.points(x[own], y[own], None, key["colour"], key["name"])
        trace["marker"] |= {"size": 6 if len(x) < 600 else 4, "line": {"width": 0}}
        traces.append(trace | {"hoverinfo": "skip"})
    axes = (
        charts.axis(f"Axis {number} ({share:.0%})", showticklabels=False, showgrid=False, ticks="")
        for number, share in enumerate(shares, 1)
    )
    legend: Part = {"title": {"text": colouring["name"]}, "font": {"size": 11}, "orientation": "v"}
    legend |= {"x": 1.02, "y": 1, "yanchor": "top"}
    margin = {"l": 28, "r": 8, "t": 8, "b": 28}
    return charts.figure(traces, *axes, height=_HEIGHT, legend=legend, margin=margin)


def _colouring(samples: pd.DataFrame) -> colours.Colouring:
    if COMMUNITY in samples:
        return colours.by_category("Community", samples[COMMUNITY], palette=colours.LINE_PALETTE)
    if f"{FACTOR}1" in samples:
        fifths = np.ceil(samples[f"{FACTOR}1"].rank(pct=True) * 5)
        return colours.by_number("Gradient, in fifths", fifths, ramp=colours.RAMP)
    if samples.get("group", pd.Series()).nunique() > 1:
        return colours.by_category("Group", samples["group"], palette=colours.LINE_PALETTE)
    for name, title, word in (
        ("subject", "Subjects", "subject"),
        (RELATED_SET, "Related samples", "set"),
    ):
        if name in samples and samples[name].duplicated().any():
            return _largest_sets(title, word, samples[name])
    if "time" in samples:
        return colours.by_number(
            "Time, in fifths", np.ceil(samples["time"].rank(pct=True) * 5), ramp=colours.RAMP
        )
    return colours.fixed("", [""] * len(samples), {"": colours.BLUE})


def _largest_sets(title: str, word: str, sets: pd.Series) -> colours.Colouring:
    """A few sets in colour, under numbers in place of their names, over all the others."""
    largest = sets.value_counts(sort=False).nlargest(6).index
    names = {own: f"{word} {number}" for number, own in enumerate(largest, 1)}
    keys = {"others": colours.GREY} | dict(zip(names.values(), colours.LINE_PALETTE))
    return colours.fixed(title, sets.map(names).fillna("others"), keys)
