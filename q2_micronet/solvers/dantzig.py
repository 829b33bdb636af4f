"""Minimise |D|_1 subject to max |R(D)| <= penalty, with R the gradient of a D-trace loss.

A linear program on a working set of entries, which grows until the whole problem's constraints
and those of its dual hold. The p^2 x p^2 operator is never formed.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import linprog

from q2_micronet.arrays import Floats, Ints
from q2_micronet.solvers.dtrace import Minimum, PairLoss

_TOLERANCE = 1e-6


def minimise(
    loss: PairLoss,
    penalty: float,
    start: Minimum,
    check: Callable[[], None] = lambda: None,
    most: float = np.inf,
) -> Minimum | None:
    """The solution from a warm start's active entries, or None if no D meets the constraint.

    It also gives up once it needs more than `most` entries.
    """
    d, gradient = np.zeros_like(loss.c), start.gradient
    working = np.triu(start.matrix != 0)
    excess = np.abs(gradient) / penalty - 1
    solved = not working.any()
    while True:
        check()
        wanted = np.argwhere(np.triu(excess > _TOLERANCE) & ~working)
        if solved and not len(wanted):
            return Minimum(d, gradient, True)
        worst = np.argsort(-excess[tuple(wanted.T)], kind="stable")[: 30 + working.sum()]
        working[tuple(wanted[worst].T)] = True
        result = _solve_on(loss, np.argwhere(working), penalty) if working.sum() <= most else None
        if result is None:
            return None
        d, dual = result
        gradient, solved = loss.gradient(d), True
        excess = np.maximum(np.abs(gradient) / penalty, np.abs(loss.apply(dual))) - 1


def _solve_on(loss: PairLoss, pairs: Ints, penalty: float) -> tuple[Floats, Floats] | None:
    """D and its dual, with only these entries as variables and as constraints."""
    i, j = pairs.T
    count = 1.0 + (i != j)
    rows = sum(
        left[np.ix_(i, first)] * right[np.ix_(j, second)]
        for left, right in ((loss.a, loss.b), (loss.b, loss.a))
        for first, second in ((i, j), (j, i))
    ) * (count / 4)
    size = len(pairs)
    # D is a positive part less a negative part; R is a variable of its own, held in its bounds.
    result = linprog(
        np.r_[count, count, np.zeros(size)],
        A_eq=np.hstack([rows, -rows, -np.eye(size)]),
        b_eq=loss.c[i, j],
        bounds=[(0, None)] * (2 * size) + [(-penalty, penalty)] * size,
        method="highs-ds",
        options={"presolve": False},
    )
    if not result.success:
        return None
    d, dual = np.zeros((2, *loss.c.shape))
    d[i, j] = d[j, i] = result.x[:size] - result.x[size : 2 * size]
    dual[i, j] = dual[j, i] = result.eqlin.marginals / count
    return d, dual
