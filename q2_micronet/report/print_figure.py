"""The drawing of a network as vector figures, two journal columns wide, with editable text."""

import warnings
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from q2_micronet.arrays import Bools
from q2_micronet.messages import Note
from q2_micronet.network import Network
from q2_micronet.report.colours import DARK, WHITE, Colouring
from q2_micronet.report.drawing import fitted_scale
from q2_micronet.report.fonts import families_for
from q2_micronet.report.labelling import FONT_SIZE, SIDES, Labeller
from q2_micronet.report.page import Item

#: Points per pixel of the drawing, which makes labels 6.5 pt.
_POINTS = 6.5 / FONT_SIZE
#: In pixels: 180 mm across, and at most as far down.
_WIDTH = 180 / 25.4 * 72 / _POINTS
_MARKERS = {"circle": "o", "square": "s"}
_STYLE: dict[Any, Any] = {
    "font.size": FONT_SIZE * _POINTS,
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "q2-micronet",
    "pdf.fonttype": 42,
}


def write_figures(network: Network, drawing: Item, folder: Path) -> list[Note]:
    """Write `network.svg` and `network.pdf`, without isolated nodes unless there are no others."""
    keys = (key["name"] for key in drawing["nodeColourings"][0]["keys"])
    families, notes = families_for([*network.nodes["label"], *keys, *drawing["signs"]])
    style: dict[Any, Any] = _STYLE | {"font.family": [*families, "sans-serif"]}
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = _figure(network, drawing)
        figure.savefig(folder / "network.svg", bbox_inches="tight", metadata={"Date": None})
        figure.savefig(folder / "network.pdf", bbox_inches="tight", metadata={"CreationDate": None})
    return notes


def _figure(network: Network, drawing: Item) -> Figure:
    degree = network.nodes["degree"].to_numpy()
    drawn = (degree > 0) | (not degree.any())
    places = drawing["places"][drawn]
    scale = fitted_scale(places, _WIDTH, _WIDTH)
    size = np.array([_WIDTH, np.ptp(places[:, 1]) * scale + 6 * FONT_SIZE])
    figure = Figure(figsize=tuple(size * _POINTS / 72))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    low = (places.min(axis=0) + places.max(axis=0) - size / scale) / 2
    axes.set(xlim=(low[0], low[0] + size[0] / scale), ylim=(low[1], low[1] + size[1] / scale))

    handles = _draw_edges(axes, drawing) + _draw_nodes(axes, drawing, drawn)
    labeller = Labeller(network, drawing["places"], drawing["sizes"][0]["diameters"])
    for node, side in labeller.sides(scale).items():
        if drawn[node]:
            _draw_label(axes, drawing, node, side)
    legend = axes.legend(
        handles,
        ["-"] * len(handles),  # matplotlib hides names that start with an underscore
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=min(len(handles), 4),
        frameon=False,
        title=f"Node area: {drawing['sizes'][0]['name']}. Line width: absolute weight.",
    )
    for text, handle in zip(legend.get_texts(), handles):
        text.set_text(_printable(str(handle.get_label())))
    return figure


def _draw_edges(axes: Axes, drawing: Item) -> list[Line2D]:
    colouring: Colouring = drawing["edgeColourings"][0]
    lines = LineCollection(
        drawing["places"][drawing["pairs"]],
        colors=[colouring["keys"][code]["colour"] for code in colouring["codes"]],
        linewidths=drawing["widths"] * _POINTS,
        zorder=1,
    )
    if len(drawing["pairs"]):
        lines.set_alpha(drawing["opacity"])
        axes.add_collection(lines, autolim=False)
    keys = (colouring["keys"][code] for code in np.unique(colouring["codes"]))
    return [Line2D([], [], color=key["colour"], label=key["name"]) for key in keys]


def _draw_nodes(axes: Axes, drawing: Item, drawn: Bools) -> list[Line2D]:
    colouring: Colouring = drawing["nodeColourings"][0]
    handles = []
    for code in np.unique(colouring["codes"][drawn]):
        key, members = colouring["keys"][code], drawn & (colouring["codes"] == code)
        colour, marker = key["colour"], _MARKERS[key["shape"]]
        x, y = drawing["places"][members].T
        areas = (drawing["sizes"][0]["diameters"][members] * _POINTS) ** 2
        axes.scatter(x, y, areas, colour, marker=marker, edgecolors=DARK, linewidths=0.35, zorder=2)
        style: dict[str, Any] = {"mfc": colour, "mec": DARK, "mew": 0.35, "linestyle": ""}
        handles.append(Line2D([], [], marker=marker, label=key["name"], **style))
    return handles


def _draw_label(axes: Axes, drawing: Item, node: int, side: int) -> None:
    across, up = list(SIDES.values())[side]
    gap = (drawing["sizes"][0]["diameters"][node] / 2 + (0 if across and up else 2)) * _POINTS
    axes.annotate(
        _printable(drawing["nodes"]["label"].iloc[node]),
        drawing["places"][node],
        (across * gap, up * gap),
        textcoords="offset points",
        ha=("center", "left", "right")[across],
        va=("center", "bottom", "top")[up],
        bbox={"boxstyle": "round,pad=0.05", "fc": WHITE, "ec": "none", "alpha": 0.7},
    )


def _printable(text: str) -> str:
    """XML has no way to hold a control character."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
