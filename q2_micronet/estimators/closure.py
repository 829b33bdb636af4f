"""Correlations without the bias that comes from each sample's log-ratios summing to zero."""

from itertools import product

import numpy as np

from q2_micronet.arrays import Floats
from q2_micronet.prepare.data import Data
from q2_micronet.solvers.regression import correlation

_POLISHES = 4


def shifted(s: Floats, shifts: Floats, data: Data) -> Floats:
    """Add a_i + a_j to each entry; a feature has one shift (a column) toward each table."""
    toward = shifts[:, data.domain] if data.domain.any() else shifts
    return s + toward + toward.T


def unbiased_correlation(s: Floats, data: Data) -> Floats:
    """Closure adds a_i + a_j to each covariance. Most pairs are unrelated, so medians find it."""
    domains, own = data.domains(), (np.arange(len(s)), data.domain)
    shifts = np.zeros((len(s), len(domains)))
    for _ in range(_POLISHES):
        left = shifted(s, shifts, data)
        np.fill_diagonal(left, np.inf)  # sorts last, out of the medians' way
        for (g, rows), (h, columns) in product(enumerate(domains), repeat=2):
            ordered = np.sort(left[rows, columns], axis=1)
            count = ordered.shape[1] - (g == h)
            excess = ordered[:, [(count - 1) // 2, count // 2]].mean(axis=1)
            # Half of what all features share belongs to each end of a pair.
            shifts[rows, h] -= 0.85 * (excess - np.median(excess) / 2)
    # The bias falls as 1/p, and its estimate's noise as 1/sqrt(np): with far more features than
    # samples the estimate is mostly noise.
    shifts *= np.minimum(data.n_samples / np.bincount(data.domain), 1.0) ** 2
    shifts[own] = np.maximum(shifts[own], -np.diag(s) / 4)
    result = correlation(shifted(s, shifts, data))
    return np.clip(result, -1, 1, out=result)


def null_skew(values: Floats) -> Floats:
    """Per feature; the product of two is the skewness of their correlation by chance.

    Rare features meet in a few samples far more often than the normal distribution allows.
    """
    squares = values**2
    third = (squares * values).mean(axis=0) / np.maximum(squares.mean(axis=0), 1e-12) ** 1.5
    return third / len(values) ** 0.25
