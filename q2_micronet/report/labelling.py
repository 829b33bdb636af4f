"""Which labels fit in print, and where, as on a map. `assets/labels.js` does the same on screen."""

import math
from collections.abc import Callable
from itertools import product

import numpy as np

from q2_micronet.arrays import Floats

_CELL = 4
_SIDES = ((1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (-1, 1), (1, 1), (-1, -1))
#: A centre, and half a width and height.
Box = tuple[float, float, float, float]


def place_labels(
    points: Floats,
    diameters: Floats,
    half_size: Callable[[int], tuple[float, float]],
    size: Floats,
    most: int,
    insisted: int,
) -> dict[int, Box]:
    """For nodes in the order of their claim to a label.

    No label meets another, a named node or the border. The first `insisted` may cover lesser nodes.
    """
    discs = [
        _cells((x, y, own / 2, own / 2)) for (x, y), own in zip(points.tolist(), diameters.tolist())
    ]
    nodes, taken = set().union(*discs), set().union(*discs[: min(most, insisted)])
    placed: dict[int, Box] = {}
    for node, disc in enumerate(discs[: 4 * most]):
        if len(placed) >= most:
            break
        if node >= insisted and not taken.isdisjoint(disc):
            continue
        half = np.array(half_size(node))
        centres = (
            points[node] + side * (diameters[node] * (0.35 if all(side) else 0.5) + _CELL + half)
            for side in np.array(_SIDES)
        )
        boxes = [
            (own[0], own[1], half[0], half[1])
            for own in centres
            if (own >= half).all() and (own <= size - half).all()
        ]
        covered = {box: len(nodes & _cells(box)) for box in boxes if taken.isdisjoint(_cells(box))}
        best = min(covered, key=covered.__getitem__, default=None)
        if best is not None and (node < insisted or not covered[best]):
            taken |= _cells(best) | disc
            placed[node] = best
    return placed


def _cells(box: Box) -> set[tuple[int, int]]:
    x, y, half_width, half_height = (own / _CELL for own in box)
    across = range(math.floor(x - half_width), math.ceil(x + half_width))
    return set(product(across, range(math.floor(y - half_height), math.ceil(y + half_height))))
