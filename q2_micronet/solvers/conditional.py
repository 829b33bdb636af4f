"""Regressions of one node on a few others, from a correlation matrix alone."""

import numpy as np

from q2_micronet.arrays import Floats, Ints
from q2_micronet.solvers.compiling import kernel
from q2_micronet.solvers.lasso import add_scaled, submatrix
from q2_micronet.solvers.newton import eliminate

#: No node counts as more fully explained than this. With more nodes than samples the matrix is
#: slightly indefinite, and a smaller residual would be that error, magnified.
_LEAST_VARIANCE = 0.05


@kernel
def residual_variances(matrix: Floats, start: Ints, neighbours: Ints) -> Floats:
    """What is left of each node given its neighbours, listed as in a compressed sparse matrix."""
    left = np.ones(len(matrix))
    for node in range(len(matrix)):
        own = neighbours[start[node] : start[node + 1]]
        links = np.empty(len(own))
        for a, other in enumerate(own):
            links[a] = matrix[node, other]
        inverse = eliminate(submatrix(matrix, own), links, len(own))
        for a in range(len(own)):
            left[node] -= links[a] ** 2 * inverse[a]
        left[node] = max(left[node], _LEAST_VARIANCE)
    return left


@kernel
def extend_factor(matrix: Floats, factor: Floats, depth: int, given: int) -> None:
    """Row `depth` of a Cholesky factor: what `given` adds to the nodes conditioned on before."""
    row = factor[depth]
    for k in range(len(row)):
        row[k] = matrix[given, k]
    for earlier in range(depth):
        add_scaled(row, -factor[earlier, given], factor[earlier])
    scale = 1 / np.sqrt(row[given]) if row[given] > _LEAST_VARIANCE / 10 else 0.0
    for k in range(len(row)):
        row[k] *= scale


@kernel
def as_correlation(covariance: float, first: float, second: float) -> float:
    scale = np.sqrt(max(first, _LEAST_VARIANCE) * max(second, _LEAST_VARIANCE))
    return min(max(covariance / scale, -0.9999), 0.9999)


@kernel
def correlations_given(matrix: Floats, factor: Floats, node: int) -> Floats:
    """The node's partial correlation with every other, given the nodes in the factor."""
    links, left = matrix[node].copy(), np.ones(len(matrix))
    for row in factor:
        add_scaled(links, -row[node], row)
        for k in range(len(left)):
            left[k] -= row[k] ** 2
    for k in range(len(left)):
        links[k] = as_correlation(links[k], left[node], left[k])
    links[node] = 0.0
    return links


@kernel
def partial_correlation(matrix: Floats, first: int, second: int, given: Ints) -> float:
    """Of two nodes, given others; either may be listed among those, and is then passed over."""
    order, size = np.empty(len(given) + 2, dtype=np.int64), 0
    for other in given:
        if other != first and other != second:
            order[size] = other
            size += 1
    order[size], order[size + 1] = first, second
    part = submatrix(matrix, order[: size + 2])
    eliminate(part, np.zeros(size + 2), size)
    return as_correlation(part[size, -1], part[size, size], part[-1, -1])


@kernel
def z_score(r: float, freedom: float, skew: float) -> float:
    """A normal score for a correlation whose null distribution has this skewness."""
    # The root of the deviance stays accurate far out in the tail, where Fisher's z is too large.
    z = np.sqrt(-np.log(1 - r * r) * max(freedom - 1.5, 1.0))
    toward = skew if r > 0 else -skew
    if toward > 1e-3:
        # Wilson and Hilferty's cube root makes a gamma variable normal.
        z = min(z, 6 / toward * ((1 + toward * z / 2) ** (1 / 3) - 1) + toward / 6)
    return z if r > 0 else -z


@kernel
def stepwise(matrix: Floats, node: int, skew: Floats, freedom: float) -> tuple[Ints, Floats]:
    """Forward steps, then backward ones; gives the neighbours and every partial correlation."""
    p = len(matrix)
    # Chance passes this threshold for about one node in ten. A neighbourhood must also stay
    # small beside the samples, and a minority of a composition.
    threshold = np.sqrt(2 * np.log(p) + 2)
    most = max(min(int(freedom) // 8, p // 3 + 1, 100), 1)
    chosen, factor, size = np.empty(most, dtype=np.int64), np.empty((most, p)), 0
    while size < most:
        links = correlations_given(matrix, factor[:size], node)
        best, largest = -1, threshold
        least = np.sqrt(1 - np.exp(-(threshold**2) / freedom))
        for k in range(len(links)):
            if abs(links[k]) > least:
                z = abs(z_score(links[k], freedom - size, skew[node] * skew[k]))
                if z > largest:
                    best, largest = k, z
        if best < 0:
            break
        chosen[size] = best
        extend_factor(matrix, factor, size, best)
        size += 1
    for m in range(size - 2, -1, -1):
        r = partial_correlation(matrix, node, chosen[m], chosen[:size])
        if abs(z_score(r, freedom - size + 1, skew[node] * skew[chosen[m]])) < threshold:
            size -= 1
            chosen[m] = chosen[size]
    for m in range(size):
        extend_factor(matrix, factor, m, chosen[m])
    links = correlations_given(matrix, factor[:size], node)
    for other in chosen[:size]:
        links[other] = partial_correlation(matrix, node, other, chosen[:size])
    return chosen[:size], links


@kernel
def score_nodes(
    matrix: Floats, nodes: Ints, skew: Floats, freedom: float, correlations: Floats, scores: Floats
) -> None:
    """Fill these nodes' rows with partial correlations given their neighbours, and z scores."""
    for node in nodes:
        chosen, links = stepwise(matrix, node, skew, freedom)
        for k in range(len(links)):
            correlations[node, k] = links[k]
            scores[node, k] = z_score(links[k], freedom - len(chosen), skew[node] * skew[k])
