"""Which labels fit at which zoom, as on a map: the best connected nodes are named first."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from q2_micronet.arrays import Floats

#: In pixels, on screen and (scaled) in print.
FONT_SIZE = 11
#: Room around a drawing for the labels of its outermost nodes.
MARGIN = 45
_CELL = 4
_ZOOMS = 1.2 ** np.arange(18)
#: Plotly's names for the sides of a node, with the direction of each.
SIDES = {
    "top center": (0, 1),
    "bottom center": (0, -1),
    "middle right": (1, 0),
    "middle left": (-1, 0),
    "top right": (1, 1),
    "bottom left": (-1, -1),
    "top left": (-1, 1),
    "bottom right": (1, -1),
}

Cells = Iterator[tuple[int, int]]


def place_labels(
    places: Floats, diameters: Floats, labels: Sequence[str], order: Sequence[int], scale: float
) -> tuple[list[str], Floats]:
    """Each label's side, and the pixels per unit from which it has room; `scale` is the least."""
    sides, shown_from = ["top center"] * len(labels), np.full(len(labels), np.inf)
    for zoomed in scale * _ZOOMS:
        centres = (places * zoomed).tolist()
        left, right = places[:, 0].min() * zoomed - MARGIN, places[:, 0].max() * zoomed + MARGIN
        taken: set[tuple[int, int]] = set()
        for node in order:
            radius = diameters[node] * 0.35
            taken.update(_cells(centres[node][0], centres[node][1], radius, radius))
            if shown_from[node] < zoomed:
                taken.update(
                    _cells(*_box(centres[node], diameters[node], labels[node], sides[node]))
                )
        waiting = [node for node in order if shown_from[node] > zoomed]
        for node in waiting:
            for side in SIDES:
                x, _, half_width, _ = box = _box(centres[node], diameters[node], labels[node], side)
                if left + half_width < x < right - half_width and taken.isdisjoint(_cells(*box)):
                    taken.update(_cells(*box))
                    sides[node], shown_from[node] = side, zoomed
                    break
        if not waiting:
            break
    return sides, np.minimum(shown_from, scale * _ZOOMS[-1])


def _box(
    centre: list[float], diameter: float, label: str, side: str
) -> tuple[float, float, float, float]:
    """A label's centre, half width and half height."""
    across, up = SIDES[side]
    half_width, half_height = len(label) * FONT_SIZE * 0.26, FONT_SIZE * 0.42
    gap = float(diameter) / 2 + 3
    x, y = centre[0] + across * (gap + half_width), centre[1] + up * (gap + half_height)
    return x, y, half_width, half_height


def _cells(x: float, y: float, half_width: float, half_height: float) -> Cells:
    def span(middle: float, half: float) -> range:
        return range(round((middle - half) / _CELL), math.floor((middle + half) / _CELL + 0.5))

    return product(span(x, half_width), span(y, half_height))
