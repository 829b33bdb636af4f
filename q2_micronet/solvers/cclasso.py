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
    """Means of C over each group: by row, with and without W, and those averaged again."""

    rows: Floats
    weighted_rows: Floats
    blocks: Floats
    weighted_blocks: Floats


@kernel
def add_entry(sums: Sums, loss: Loss, i: int, j: int, change: float) -> None:
    own, other = loss.group[i], loss.group[j]
    share = change * loss.averaging[j, other]
    sums.rows[i, other] += share
    sums.weighted_rows[i, other] += share * loss.w[j]
    sums.blocks[own, other] += share * loss.averaging[i, own]
    sums.weighted_blocks[own, other] += share * loss.averaging[i, own] * loss.w[j]


@kernel
def sweep(loss: Loss, sums: Sums, mean_w: Floats, c: Floats, penalty: float) -> float:
    """Update the upper triangle of C once; gives the largest move."""
    w, rows, weighted, blocks = loss.w, sums.rows, sums.weighted_rows, sums.blocks
    largest = 0.0
    for i in range(len(c)):
        g = loss.group[i]
        for j in range(i, len(c)):
            h = loss.group[j]
            error = c[i, j] - rows[i, h] - rows[j, g] + blocks[g, h] - loss.s[i, j]
            by_row = weighted[i, h] - sums.weighted_blocks[g, h]
            by_column = weighted[j, g] - sums.weighted_blocks[h, g]
            by_row += mean_w[h] * (blocks[g, h] - rows[i, h])
            by_column += mean_w[g] * (blocks[g, h] - rows[j, g])
            slope = ((w[i] + w[j]) * error - by_row - by_column) / 2
            if c[i, j] == 0 and i != j and abs(slope) <= penalty:
                continue
            # An upper bound on the entry's curvature, exact as groups grow.
            size = (w[i] + w[j] + mean_w[g] * loss.averaging[i, g]) / 2
            size += mean_w[h] * loss.averaging[j, h] / 2
            updated = soft_threshold(size * c[i, j] - slope, penalty * (i != j)) / size
            change, c[i, j] = updated - c[i, j], updated
            largest = max(largest, abs(change) * size)
            add_entry(sums, loss, i, j, change)
            if i != j:
                add_entry(sums, loss, j, i, change)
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
    sums = Sums(rows, weighted, loss.averaging.T @ rows, loss.averaging.T @ weighted)
    c, mean_w = np.triu(start), weighting.sum(axis=0)
    for _ in range(_MAX_SWEEPS):
        check()
        if converged := sweep(loss, sums, mean_w, c, penalty) <= tolerance:
            break
    return c + np.triu(c, 1).T, converged
