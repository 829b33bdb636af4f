"""Edges chosen by a test of each pair, with false discovery control."""

import numpy as np
from scipy.stats import false_discovery_control

from q2_micronet.arrays import Floats, Ints, generator
from q2_micronet.estimators.closure import unbiased_correlation
from q2_micronet.estimators.problem import Estimate, curve
from q2_micronet.estimators.task import Task
from q2_micronet.record import Selection
from q2_micronet.settings import methods
from q2_micronet.solvers.regression import covariance

_BINS = 20_000
_SAMPLES_PER_STRATUM = 25


def discoveries(pairs: Ints, weight: Floats, p_values: Floats, alpha: float) -> Estimate:
    """The pairs whose q-value is at most alpha, unless their weight is zero."""
    q = false_discovery_control(p_values)
    kept = (q <= alpha) & (weight != 0)
    candidates = np.sort(q[weight != 0])
    rates = np.union1d(np.geomspace(1e-4, 0.5, 24), [alpha])
    path = [
        (x, edges, edges) for x, edges in zip(rates, np.searchsorted(candidates, rates, "right"))
    ]
    record = Selection("fdr", "False discovery rate", "Edges", alpha, curve(path))
    columns = {"weight": weight[kept], "p_value": p_values[kept], "q_value": q[kept]}
    return Estimate(pairs[kept], columns, record)


def correlated_pairs(correlations: Floats, logs: Floats, task: Task[methods.Shuffled]) -> Estimate:
    """Keep those of a method's correlations that a permutation test of the log-ratios confirms.

    Each feature is shuffled on its own, among samples of similar depth, and the null
    correlations of all pairs are pooled.
    """
    data, adjustment, settings = task.data, task.adjustment, task.settings
    values = adjustment.clr(logs)
    (n, p), upper = values.shape, np.triu_indices(data.n_features, 1)
    observed = np.abs(unbiased_correlation(covariance(values), data)[upper])
    units = values / np.maximum(np.linalg.norm(values, axis=0), 1e-12)
    depth = sum(adjustment.baselines, np.zeros(n))
    rows = np.ascontiguousarray(units[np.argsort(depth, kind="stable")].T, np.float32)
    strata = max(n // _SAMPLES_PER_STRATUM, 1) if depth.any() else 1
    # Residuals have fewer degrees of freedom than their shuffles, and so correlate more.
    scale = np.float32(_BINS * np.sqrt((n - 1) / max(adjustment.freedom, 1)))
    above_diagonal = upper[0] * p + upper[1]

    def null_histogram(permutation: int) -> Ints:
        rng = generator(task.seed, 1, permutation)
        shuffled = np.hstack(
            [rng.permuted(part, axis=1) for part in np.array_split(rows, strata, 1)]
        )
        sizes = np.abs((shuffled @ shuffled.T).take(above_diagonal)) * scale
        return np.bincount(np.minimum(sizes, _BINS).astype(np.int32), minlength=_BINS + 1)

    histogram = np.sum(
        task.workers.map(null_histogram, range(settings.permutations), "Permutations"), 0
    )
    as_large = np.cumsum(histogram[::-1])[::-1][(observed * _BINS).astype(int)]
    p_values = (1 + as_large) / (1 + histogram.sum())
    weight = np.clip(correlations[upper], -1, 1).astype(float)
    return discoveries(np.column_stack(upper), weight, p_values, settings.alpha)
