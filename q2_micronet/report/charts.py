"""Plotly figures as plain dicts. The browser escapes all their text, and styles them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from q2_micronet.report.colours import BLUE, DARK, GREY, RED
from q2_micronet.report.items import Item, as_text

Part = dict[str, Any]


def figure(traces: Sequence[Part], x: str | Part, y: str | Part, **layout: Any) -> Part:
    """`x` and `y` are axes, or just their titles."""
    axes = {"xaxis": x, "yaxis": y}
    axes = {name: axis(value) if isinstance(value, str) else value for name, value in axes.items()}
    return {"data": list(traces), "layout": {**axes, **layout}}


def chart(shown: Part, title: str, headed: bool = True) -> Item:
    """A saved chart has its title, even if the page shows no heading."""
    return chooser(title, [(title, shown)]) | {"headed": headed}


def chooser(title: str, figures: Sequence[tuple[str, Part]]) -> Item:
    """Several figures in one place, and a menu. A saved one is titled by `title`, then its name."""
    choices = [{"name": name, "figure": shown} for name, shown in figures]
    return {"kind": "chart", "title": title, "choices": choices}


def axis(title: str, **options: Any) -> Part:
    return {"title": {"text": title}, **options}


def share_axis(title: str) -> Part:
    return axis(title, range=[-0.03, 1.03])


def named_axis(names: Sequence[str], title: str = "", **options: Any) -> Part:
    """Names at 0, 1, 2, ...: Plotly would take some names for numbers or dates."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": [str(name) for name in names]}
    return axis(title, showgrid=False, **ticks, **options)


def points(x: Any, y: Any, hover: Any, colour: str = BLUE, name: str = "") -> Part:
    marker = {"color": colour, "size": 7, "opacity": 0.75, "line": {"color": DARK, "width": 0.5}}
    trace = {"x": x, "y": y, "mode": "markers", "marker": marker}
    return trace | _named(name) | {"hovertext": hover, "hoverinfo": "text+x+y"}


def line(x: Any, y: Any, colour: str = BLUE, name: str = "", dash: str = "solid") -> Part:
    style = {"color": colour, "width": 2, "dash": dash}
    return {"x": x, "y": y, "mode": "lines", "line": style} | _named(name)


def bars(x: Any, y: Any, colour: str = BLUE, name: str = "", **options: Any) -> Part:
    return {"type": "bar", "x": x, "y": y, "marker": {"color": colour}} | _named(name) | options


def _named(name: str) -> Part:
    return {"name": name, "showlegend": bool(name)}


def whiskers(middle: pd.Series, low: pd.Series, high: pd.Series) -> Part:
    """Error bars from `low` to `high`, which need not contain `middle`."""
    return {"array": high - middle, "arrayminus": middle - low, "color": GREY, "width": 0}


def rule(along: str, value: float, text: str = "", colour: str = RED) -> Part:
    """A dashed line across a figure, where the axis `along` ('x' or 'y') is at `value`."""
    other = "y" if along == "x" else "x"
    ends = {f"{along}0": value, f"{along}1": value, f"{other}0": 0, f"{other}1": 1}
    style = {"color": colour, "width": 1.5, "dash": "dash"}
    return {"type": "line", f"{other}ref": "paper", "line": style, **ends} | _named(text)


def histogram(values: Any, bins: Any, colour: str = BLUE, name: str = "") -> Part:
    """Counted here, so that 100,000 values do not travel with the page."""
    counts, edges = np.histogram(values, bins)
    return bars((edges[:-1] + edges[1:]) / 2, counts, colour, name, width=np.diff(edges) * 0.92)


def against_null(null: Any, observed: float, x: str, y: str, marked: str = "observed") -> Part:
    """A distribution, and the one value that is to be judged by it."""
    values = np.asarray(null, dtype=float)
    values = values[np.isfinite(values)].round(10)
    low, high = np.min(values, initial=observed), np.max(values, initial=observed)
    room = (high - low) / 10 or 1
    bins: Any = int(np.clip(np.sqrt(len(np.unique(values))) * 1.5, 5, 30))
    if len(values) and (values == values.round()).all():
        step = np.ptp(values) // 30 + 1
        bins, room = np.arange(values.min() - 0.5, values.max() + step, step), room + step
    return figure(
        [histogram(values, bins, GREY)],
        axis(x, range=[low - room, high + room]),
        y,
        shapes=[rule("x", observed, f"{marked}: {as_text(observed)}")],
    )
