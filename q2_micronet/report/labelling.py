"""Which labels fit at a zoom, and where, as on a map: the best connected nodes come first."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from q2_micronet.arrays import Floats
from q2_micronet.network import Network

#: In pixels, on screen and (scaled) in print.
FONT_SIZE = 11
#: Room around a drawing for the labels of its outermost nodes.
MARGIN = 50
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
_DIRECTIONS = list(SIDES.values())
_CELL = 4
#: A drawing with less room per node is crowded: only its hubs are named, over lesser nodes.
_PIXELS_PER_NODE = 2_500
_PIXELS_PER_HUB = 16_000


class Labeller:
    def __init__(self, network: Network, places: Floats, diameters: Floats) -> None:
        degree = network.nodes["degree"].to_numpy()
        self.places, self.radii = places, (diameters / 2).tolist()
        self.half_widths = [
            (len(label) + 0.7) * FONT_SIZE * 0.27 for label in network.nodes["label"]
        ]
        self.order = np.argsort(-degree, kind="stable").tolist()
        self.n_drawn = np.count_nonzero(degree) or len(degree)
        self.area = np.maximum(np.ptp(places[self.order[: self.n_drawn]], axis=0), 3).prod()
        self.preferred = _away_from_edges(network, places)

    def sides(self, scale: float) -> dict[int, int]:
        """The nodes whose labels fit at `scale` pixels per unit, with positions in `SIDES`."""
        pixels, named = self.area * scale**2, self.order
        if pixels < _PIXELS_PER_NODE * self.n_drawn and self.n_drawn > 100:
            named = named[: int(pixels / _PIXELS_PER_HUB)]
        centres = self.places * scale
        left, right = centres[:, 0].min() - MARGIN, centres[:, 0].max() + MARGIN
        nodes = [(node, *centres[node].tolist(), self.radii[node]) for node in named]
        taken = {cell for _, x, y, radius in nodes for cell in _cells(x, y, radius, radius)}
        sides = {}
        for node, x, y, radius in nodes:
            half_width, half_height = self.half_widths[node], FONT_SIZE / 2
            for side in self.preferred[node]:
                across, up = _DIRECTIONS[side]
                middle = x + across * (radius + 1 + half_width)
                box = middle, y + up * (radius + 1 + half_height), half_width, half_height
                inside = left + half_width < middle < right - half_width
                if inside and taken.isdisjoint(_cells(*box)):
                    taken.update(_cells(*box))
                    sides[node] = side
                    break
        return sides


def _away_from_edges(network: Network, places: Floats) -> list[list[int]]:
    """Each node's sides, from the one where a label covers least of its edges."""
    node, other = network.pairs.ravel(), network.pairs[:, ::-1].ravel()
    towards = (places[other] - places[node]) * [0.6, 1]  # labels are wide
    towards /= np.linalg.norm(towards, axis=1, keepdims=True) + 1e-9
    lengths = np.linalg.norm(_DIRECTIONS, axis=1)
    nearest = np.zeros((len(places), len(SIDES)))
    np.maximum.at(nearest, node, towards @ np.transpose(_DIRECTIONS) / lengths)
    corners_last = (lengths > 1) * 0.3
    return np.argsort(nearest + corners_last, axis=1, kind="stable").tolist()


def _cells(x: float, y: float, half_width: float, half_height: float) -> Iterator[tuple[int, int]]:
    """The grid cells that a box covers."""
    return product(
        range(round((x - half_width) / _CELL), round((x + half_width) / _CELL)),
        range(round((y - half_height) / _CELL), round((y + half_height) / _CELL)),
    )
