"""SparCC (Friedman and Alm 2012): correlations of the unseen absolute abundances."""

import numpy as np
from scipy.special import digamma

from q2_micronet.arrays import Floats, Ints, generator
from q2_micronet.estimators.problem import Estimate
from q2_micronet.estimators.task import Task
from q2_micronet.estimators.testing import correlated_pairs
from q2_micronet.settings import methods
from q2_micronet.solvers.regression import correlation, covariance
from q2_micronet.solvers.sparcc import basis_variances
from q2_micronet.workers import chunks

WEIGHT = "Correlation of the log absolute abundances, not conditioned on the other features."
_DRAWS = 50


def correlations(task: Task[methods.Sparcc]) -> Floats:
    """Upper triangle: the median over draws from each sample's Dirichlet posterior."""
    data, adjustment, workers = task.data, task.adjustment, task.workers
    shape = data.counts + task.settings.pseudocount
    upper = np.triu(np.ones((data.n_features,) * 2, dtype=bool), 1)
    draws = np.empty((_DRAWS, upper.sum()), dtype=np.float32)

    def draw(number: int) -> None:
        # Log-ratios do not need the gamma variables to be divided by their sum.
        gammas = generator(task.seed, 0, number).standard_gamma(shape)
        s = covariance(adjustment.clr(np.log(np.maximum(gammas, 1e-300))).values.astype(np.float32))
        blocks = (np.ascontiguousarray(s[own, own]) for own in data.domains())
        variances = np.concatenate([basis_variances(block) for block in blocks])
        shifts = (data.indicators() * (variances - np.diag(s))[:, None] / 2).astype(np.float32)
        toward = shifts[:, data.domain] if data.domain.any() else shifts
        draws[number] = correlation(s + toward + toward.T)[upper]

    def median(pairs: Ints) -> Floats:
        ordered = np.sort(draws[:, pairs[0] : pairs[-1] + 1].T.copy(), axis=1)
        return ordered[:, [(_DRAWS - 1) // 2, _DRAWS // 2]].mean(axis=1)

    workers.map(draw, range(_DRAWS), "Draws")
    matrix = np.eye(data.n_features)
    matrix[upper] = np.concatenate(workers.map(median, chunks(draws.shape[1], 8192)))
    return matrix


def estimate(task: Task[methods.Sparcc]) -> Estimate:
    expected_logs = digamma(task.data.counts + task.settings.pseudocount)
    return correlated_pairs(correlations(task), expected_logs, task)
