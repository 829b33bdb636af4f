"""CCLasso's loss, tr(E W E)/2 with E = G C G - S, and a lasso on the off-diagonal of C.

G centres within each group of nodes. The gradient of one entry depends on the others only
through row sums, so a coordinate update takes constant time.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from q2_micronet.arrays import Floats, Ints
from q2_micronet.solvers.compiling import kernel
from q2_micronet.solvers.lasso import soft_threshold

_MAX_SWEEPS = 2000


class Loss(NamedTuple):
    s: Floats
    #: The diagonal of W.
    w: Floats
    group: Ints
    #: Nodes by groups: one over the group's size for its members, else zero.
    averaging: Floats

    def error(self, c: Floats) -> Floats:
        """E."""
        half = c - (c @ self.averaging)[:, self.group]
        return half - (self.averaging.T @ half)[self.group] - self.s

    def value(self, c: Floats) -> float:
        return float((self.error(c) ** 2).sum(axis=0) @ self.w / 2)


class Sums(NamedTuple):
    """Groups by nodes: means of C over each group, with and without W; and those averaged again."""

    rows: Floats
    weighted_rows: Floats
    blocks: Floats
    weighted_blocks: Floats


@kernel
def update_run(
    loss: Loss, sums: Sums, mean_w: Floats, c: Floats, penalty: float, i: int, first: int, end: int
) -> float:
    """Update row i from column `first` to `end`, which are in one group; gives the largest move.

    The entries move at once, which lets the loop use vector instructions.
    """
    g, h, own_w, mirrored = loss.group[i], loss.group[first], loss.w[i], first != i
    own_share, share, block = loss.averaging[i, g], loss.averaging[first, h], sums.blocks[g, h]
    centre = block - sums.rows[h, i]
    pull = sums.weighted_rows[h, i] - sums.weighted_blocks[g, h] - sums.weighted_blocks[h, g]
    pull += mean_w[h] * centre + mean_w[g] * block
    entries, s, w = c[i, first:end], loss.s[i, first:end], loss.w[first:end]
    rows, weighted = sums.rows[g, first:end], sums.weighted_rows[g, first:end]
    moves, moving = np.empty(len(entries)), 1
    for j in range(len(entries)):
        moving += entries[j] != 0
    # With w[j], twice an entry's curvature. It grows with the entries that shift the row's mean.
    curvature, own_mean = own_w + mean_w[g] * own_share + mean_w[h] * share * moving, mean_w[g]
    for j in range(len(entries)):
        error = entries[j] + centre - rows[j] - s[j]
        slope = (own_w + w[j]) * error - pull - weighted[j] + own_mean * rows[j]
        size = curvature + w[j]
        moves[j] = (
            soft_threshold(size * entries[j] - slope, 2 * penalty * mirrored) / size - entries[j]
        )
    total = weighted_total = 0.0
    for j in range(len(entries)):
        entries[j] += moves[j]
        total += moves[j]
        weighted_total += moves[j] * w[j]
        rows[j] += moves[j] * own_share * mirrored
        weighted[j] += moves[j] * own_share * own_w * mirrored
    sums.rows[h, i] += total * share
    sums.weighted_rows[h, i] += weighted_total * share
    sums.blocks[g, h] += total * share * own_share
    sums.blocks[h, g] += total * share * own_share * mirrored
    sums.weighted_blocks[g, h] += weighted_total * share * own_share
    sums.weighted_blocks[h, g] += total * share * own_share * own_w * mirrored
    largest = 0.0
    for j in range(len(entries)):
        move = abs(moves[j]) * (curvature + w[j]) / 2
        largest = move if move > largest else largest
    return largest


@kernel
def sweep(loss: Loss, sums: Sums, mean_w: Floats, c: Floats, penalty: float, ends: Ints) -> float:
    """Update the upper triangle of C once; gives the largest move. Groups end at `ends`."""
    largest = 0.0
    for i in range(len(c)):
        first = i
        while first < len(c):
            end = ends[loss.group[first]] if first > i else i + 1
            largest = max(largest, update_run(loss, sums, mean_w, c, penalty, i, first, end))
            first = end
    return largest


def minimise(
    loss: Loss,
    penalty: float,
    start: Floats,
    tolerance: float,
    check: Callable[[], None] = lambda: None,
) -> tuple[Floats, bool]:
    weighting = loss.averaging * loss.w[:, None]
    rows, weighted = start @ loss.averaging, (start - loss.s) @ weighting
    sums = Sums(
        rows.T.copy(), weighted.T.copy(), loss.averaging.T @ rows, loss.averaging.T @ weighted
    )
    c, mean_w = np.triu(start), weighting.sum(axis=0)
    ends = np.cumsum(np.bincount(loss.group))
    for _ in range(_MAX_SWEEPS):
        check()
        if converged := sweep(loss, sums, mean_w, c, penalty, ends) <= tolerance:
            break
    return c + np.triu(c, 1).T, converged
