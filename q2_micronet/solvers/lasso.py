"""The lasso in its covariance form, by coordinate descent on an active set."""

import numpy as np

from q2_micronet.arrays import Floats, Ints
from q2_micronet.solvers.compiling import kernel

_MAX_SWEEPS = 5000


@kernel
def soft_threshold(value: float, threshold: float) -> float:
    return max(value - threshold, 0.0) + min(value + threshold, 0.0)


@kernel
def add_scaled(total: Floats, factor: float, row: Floats) -> None:
    for k in range(len(total)):
        total[k] += factor * row[k]


@kernel
def dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for k in range(len(first)):
        total += first[k] * second[k]
    return total


@kernel
def submatrix(matrix: Floats, indices: Ints) -> Floats:
    part = np.empty((len(indices), len(indices)))
    for a, i in enumerate(indices):
        row = matrix[i]
        for b in range(len(indices)):
            part[a, b] = row[np.uint64(indices[b])]
    return part


@kernel
def descend(gram: Floats, pull: Floats, beta: Floats, penalty: float, tolerance: float) -> bool:
    """Sweep until no coordinate moves. `pull` is the negative gradient, and is kept so."""
    for _ in range(_MAX_SWEEPS):
        largest = 0.0
        for k in range(len(beta)):
            updated = soft_threshold(pull[k] + gram[k, k] * beta[k], penalty) / gram[k, k]
            if updated != beta[k]:
                largest = max(largest, abs(updated - beta[k]) * gram[k, k])
                add_scaled(pull, beta[k] - updated, gram[k])
                beta[k] = updated
        if not largest > tolerance:
            return True
    return False


@kernel
def lasso(
    gram: Floats, target: Floats, skip: int, beta: Floats, penalty: float, tolerance: float
) -> tuple[Floats, bool]:
    """Minimise b'Ab/2 - b'target + penalty |b|_1 with b[skip] = 0, from and into `beta`.

    Gives Ab, and whether it converged.
    """
    fitted = np.zeros(len(beta))
    for k in range(len(beta)):
        if beta[k] != 0:
            add_scaled(fitted, beta[k], gram[k])
    chosen = np.empty(len(beta), dtype=np.int64)
    for _ in range(100):
        size, worst = 0, 0.0
        for k in range(len(beta)):
            if k != skip and (beta[k] != 0 or abs(target[k] - fitted[k]) > penalty):
                worst = max(worst, violation(fitted[k] - target[k], beta[k], penalty))
                chosen[size] = k
                size += 1
        if worst <= tolerance:
            return fitted, True
        active, pull, values = chosen[:size], np.empty(size), np.empty(size)
        for a, k in enumerate(active):
            pull[a], values[a] = target[k] - fitted[k], beta[k]
        converged = descend(submatrix(gram, active), pull, values, penalty, tolerance / 2)
        for a, k in enumerate(active):
            add_scaled(fitted, values[a] - beta[k], gram[k])
            beta[k] = values[a]
        if not converged:
            break
    return fitted, False


@kernel
def violation(gradient: float, value: float, penalty: float) -> float:
    """How far one coordinate is from the lasso's optimality condition."""
    if value == 0:
        return max(abs(gradient) - penalty, 0.0)
    return abs(gradient + (penalty if value > 0 else -penalty))


@kernel
def regress_nodes(
    gram: Floats, nodes: Ints, betas: Floats, penalty: float, tolerance: float
) -> bool:
    """Meinshausen and Buhlmann's lasso of each node on the others, into its row of `betas`."""
    converged = True
    for row, node in enumerate(nodes):
        converged &= lasso(gram, gram[node], node, betas[row], penalty, tolerance)[1]
    return converged
