"""Correlations without the bias that comes from each sample's log-ratios summing to zero."""

import numpy as np

from q2_micronet.arrays import Floats
from q2_micronet.prepare.data import Data
from q2_micronet.solvers.regression import correlation

_POLISHES = 4


def shifted(s: Floats, shifts: Floats, data: Data) -> Floats:
    """Add a_i + a_j to each entry whose two features come from the same table."""
    added = np.add.outer(shifts, shifts)
    if data.domain.any():
        added *= data.domain[:, None] == data.domain
    added += s
    return added


def unbiased_correlation(s: Floats, data: Data) -> Floats:
    """Closure adds a_i + a_j to each covariance. Most pairs are unrelated, so medians find it."""
    shifts = np.zeros(len(s))
    for columns in data.domains():
        block = s[columns, columns].copy()
        np.fill_diagonal(block, np.inf)  # sorts last, out of the medians' way
        middle = [(len(block) - 2) // 2, (len(block) - 1) // 2]
        for _ in range(_POLISHES):
            medians = np.sort(block + shifts[columns], axis=1)[:, middle].mean(axis=1)
            # Half of what all features share belongs to each end of a pair.
            excess = medians + shifts[columns]
            shifts[columns] -= 0.85 * (excess - np.median(excess) / 2)
        # The bias falls as 1/p, and its estimate's noise as 1/sqrt(np): with far more features
        # than samples the estimate is mostly noise.
        shifts[columns] *= min(data.n_samples / len(block), 1.0) ** 2
    result = correlation(shifted(s, np.maximum(shifts, -np.diag(s) / 4), data))
    return np.clip(result, -1, 1, out=result)


def null_skew(values: Floats) -> Floats:
    """Per feature; the product of two is the skewness of their correlation by chance.

    Rare features meet in a few samples far more often than the normal distribution allows.
    """
    squares = values**2
    third = (squares * values).mean(axis=0) / np.maximum(squares.mean(axis=0), 1e-12) ** 1.5
    return third / len(values) ** 0.25
