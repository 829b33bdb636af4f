"""Newton steps for a smooth loss, with or without a group lasso on blocks of four parameters.

The first `free` parameters are never penalised. A parameter that the data cannot determine has
a vanishing pivot and simply takes no step, which is how collinear and absent terms are handled.
"""

import numpy as np

from q2_micronet.arrays import Floats
from q2_micronet.solvers.compiling import kernel

BLOCK = 4
_SMALLEST_PIVOT = 1e-6
_MAX_SWEEPS = 200


@kernel
def eliminate(hessian: Floats, gradient: Floats, count: int) -> Floats:
    """Gaussian elimination of the first `count` parameters, in place; gives the inverse pivots.

    The remaining rows and columns then hold the quadratic with those parameters minimised out.
    """
    size = len(gradient)
    inverse = np.zeros(size)
    for k in range(count):
        inverse[k] = hessian[k, k]
    for k in range(count):
        pivot = hessian[k, k]
        if pivot <= _SMALLEST_PIVOT * inverse[k] + 1e-14:
            inverse[k] = 0.0
            continue
        inverse[k] = 1 / pivot
        pivot_row = hessian[k, k + 1 :]
        for i in range(k + 1, size):
            factor = hessian[k, i] * inverse[k]
            gradient[i] -= factor * gradient[k]
            row = hessian[i, k + 1 :]
            for j in range(len(row)):
                row[j] -= factor * pivot_row[j]
    return inverse


@kernel
def substitute(
    hessian: Floats, gradient: Floats, inverse: Floats, count: int, step: Floats
) -> None:
    """Fill in the step of the eliminated parameters, given that of the others."""
    for k in range(count - 1, -1, -1):
        total = gradient[k]
        row, later = hessian[k, k + 1 :], step[k + 1 :]
        for j in range(len(row)):
            total += row[j] * later[j]
        step[k] = -total * inverse[k]


@kernel
def block_norm(values: Floats, weights: Floats) -> float:
    total = 0.0
    for k in range(BLOCK):
        total += weights[k] * values[k] ** 2
    return np.sqrt(total)


@kernel
def shrink_block(pull: Floats, curvature: Floats, weights: Floats, penalty: float) -> None:
    """Overwrite `pull` with the t that minimises sum(c t^2/2 - pull t) + penalty |t|_weights."""
    norm = 0.0
    for _ in range(20):
        # Newton's method on the solution's norm; this form of its equation is nearly linear.
        total = slope = 0.0
        for k in range(BLOCK):
            scale = 1 / (curvature[k] * norm + penalty * weights[k])
            term = weights[k] * (pull[k] * scale) ** 2
            total += term
            slope += term * curvature[k] * scale
        if total <= 1 + 1e-7:
            break
        norm += total * (np.sqrt(total) - 1) / slope
    for k in range(BLOCK):
        pull[k] *= norm / (curvature[k] * norm + penalty * weights[k])


@kernel
def diagonal_bounds(hessian: Floats, free: int) -> Floats:
    """A diagonal that dominates each block of the Hessian, by Gershgorin's theorem."""
    bounds = np.full(len(hessian), 1e-12)
    for i in range(free, len(hessian)):
        first = i - (i - free) % BLOCK
        for j in range(first, first + BLOCK):
            if hessian[i, i] > 0 and hessian[j, j] > 0:
                bounds[i] += abs(hessian[i, j]) * np.sqrt(hessian[i, i] / hessian[j, j])
    return bounds


@kernel
def descend_blocks(
    hessian: Floats,
    gradient: Floats,
    theta: Floats,
    weights: Floats,
    penalty: float,
    step: Floats,
) -> None:
    """Block coordinate descent on the penalised quadratic model, until progress is slight."""
    free = len(theta) - weights.size
    bounds = diagonal_bounds(hessian, free)
    slope = gradient[free:]
    target = np.empty(BLOCK)
    total = 0.0
    for _ in range(_MAX_SWEEPS):
        progress = 0.0
        for block in range(len(weights)):
            first = free + BLOCK * block
            for k in range(BLOCK):
                i = first + k
                target[k] = bounds[i] * (theta[i] + step[i]) - gradient[i]
            shrink_block(target, bounds[first:], weights[block], penalty)
            for k in range(BLOCK):
                i = first + k
                change = target[k] - theta[i] - step[i]
                if change != 0.0:
                    step[i] = target[k] - theta[i]
                    progress += bounds[i] * change**2
                    row = hessian[i, free:]
                    for j in range(len(row)):
                        slope[j] += change * row[j]
        total += progress
        if progress <= 1e-4 * total:
            break


@kernel
def newton_step(
    hessian: Floats, gradient: Floats, theta: Floats, weights: Floats, penalty: float
) -> Floats:
    """The minimiser of the (penalised) quadratic model. Overwrites the Hessian."""
    count = len(theta) - weights.size if penalty > 0 else len(theta)
    slope = gradient.copy()
    step = np.zeros(len(theta))
    inverse = eliminate(hessian, slope, count)
    if penalty > 0:
        descend_blocks(hessian, slope, theta, weights, penalty, step)
    substitute(hessian, slope, inverse, count, step)
    return step


@kernel
def block_losses(hessian: Floats, gradient: Floats, theta: Floats, free: int) -> Floats:
    """Twice what the quadratic model's minimum rises by when each block is held at zero.

    These are Wald statistics, per sample, of the one-step unpenalised estimate.
    """
    size = len(theta)
    slope = gradient.copy()
    step = np.zeros(size)
    inverse = eliminate(hessian, slope, size)
    substitute(hessian, slope, inverse, size, step)
    losses = np.zeros((size - free) // BLOCK)
    for block in range(len(losses)):
        first = free + BLOCK * block
        estimate = np.empty(BLOCK)
        for k in range(BLOCK):
            estimate[k] = theta[first + k] + step[first + k]
        pivots = eliminate(inverse_block(hessian, inverse, first), estimate, BLOCK)
        for k in range(BLOCK):
            losses[block] += estimate[k] ** 2 * pivots[k]
    return losses


@kernel
def inverse_block(eliminated: Floats, inverse: Floats, first: int) -> Floats:
    """One diagonal block of the inverse of a matrix that `eliminate` has reduced."""
    size = len(inverse)
    solved = np.zeros((BLOCK, size))
    for a in range(BLOCK):
        solved[a, first + a] = 1.0
        for k in range(first + a, size):
            factor = solved[a, k] * inverse[k]
            row, later = eliminated[k, k + 1 :], solved[a, k + 1 :]
            for j in range(len(row)):
                later[j] -= factor * row[j]
    block = np.zeros((BLOCK, BLOCK))
    for a in range(BLOCK):
        for b in range(BLOCK):
            for k in range(first, size):
                block[a, b] += solved[a, k] * solved[b, k] * inverse[k]
    return block
