"""SparCC's basis variances (Friedman and Alm 2012), from a clr covariance matrix."""

import numpy as np

from q2_micronet.arrays import Floats, Ints
from q2_micronet.solvers.compiling import kernel

_MOST_EXCLUSIONS = 10
_EXCLUDE_ABOVE = 0.1


def basis_variances(s: Floats) -> Floats:
    """Assume that correlations sum to zero, then again without the strongest pairs, in turn."""
    p, own = len(s), s.diagonal().astype(float)
    variation = p * own + own.sum() - 2 * s.sum(axis=1, dtype=float)
    # The equations are (p - 2) I + 11' less one rank-one term per excluded pair: Woodbury.
    terms, signs, excluded = np.ones((1, p)), [1.0], np.empty((0, 2), dtype=int)
    while True:
        inner = (p - 2) * np.diag(signs) + terms @ terms.T
        variances = (variation - terms.T @ np.linalg.solve(inner, terms @ variation)) / (p - 2)
        variances = np.maximum(variances, own / 100 + 1e-12)
        if len(excluded) >= min(_MOST_EXCLUSIONS, p - 4):
            return variances
        shift, scale = (x.astype(s.dtype) for x in ((variances - own) / 2, variances**-0.5))
        i, j, strength = strongest_pair(s, shift, scale, excluded)
        if strength <= _EXCLUDE_ABOVE:
            return variances
        term = np.zeros(p)
        term[[i, j]] = 1.0
        variation -= term * (own[i] + own[j] - 2 * s[i, j])
        terms, excluded = np.vstack([terms, term]), np.vstack([excluded, [i, j]])
        signs.append(-1.0)


@kernel
def strongest_pair(
    s: Floats, shift: Floats, scale: Floats, excluded: Ints
) -> tuple[int, int, float]:
    found, sizes = (0, 0, 0.0), np.empty(len(s), dtype=s.dtype)
    for i in range(len(s)):
        row, stronger, bar = s[i], 0, np.float32(found[2])
        for j in range(i):
            sizes[j] = abs(row[j] + shift[i] + shift[j]) * scale[i] * scale[j]
            stronger += sizes[j] > bar
        if stronger:
            for pair in excluded:
                if pair[0] == i:
                    sizes[pair[1]] = 0.0
            for j in range(i):
                if sizes[j] > found[2]:
                    found = (i, j, np.float64(sizes[j]))
    return found
