"""Edges chosen by a test of each pair, with false discovery control."""

from collections.abc import Callable

import numpy as np

from q2_micronet.arrays import Floats, Ints, generator
from q2_micronet.estimators.evidence import of_log_ratios, q_values
from q2_micronet.estimators.problem import Estimate, at, curve
from q2_micronet.estimators.task import Task
from q2_micronet.record import Selection
from q2_micronet.settings import methods

#: The highest false discovery rate on the selection curve.
LARGEST_RATE = 0.1
_BINS = 20_000
_SAMPLES_PER_STRATUM = 25


def discoveries(
    pairs: Ints, p_values: Floats, n_features: int, alpha: float, weigh: Callable[[Ints], Floats]
) -> Estimate:
    """The pairs whose q-value is at most alpha, unless their weight is zero."""
    q = q_values(p_values, n_features)
    rates = np.union1d(np.geomspace(1e-4, LARGEST_RATE, 20), [alpha])
    counts = np.searchsorted(np.sort(q), rates, "right")
    record = Selection(
        "fdr", "False discovery rate", "Edges", alpha, curve(zip(rates, counts, counts))
    )
    kept = np.flatnonzero(q <= alpha)
    weight = weigh(pairs[kept])
    kept, weight = kept[weight != 0], weight[weight != 0]
    columns = {"weight": weight, "p_value": p_values[kept], "q_value": q[kept]}
    return Estimate(pairs[kept], columns, record)


def correlated_pairs(correlations: Floats, logs: Floats, task: Task[methods.Shuffled]) -> Estimate:
    """Keep those of a method's correlations that a permutation test of the log-ratios confirms.

    Each feature is shuffled on its own, among samples of similar depth, and the null
    correlations of all pairs are pooled.
    """
    data, adjustment, settings = task.data, task.adjustment, task.settings
    adjusted = adjustment.clr(logs)
    values, own = adjusted.values, of_log_ratios(adjustment, adjusted, logs)
    (n, p), upper = values.shape, np.triu_indices(data.n_features, 1)
    # A shuffle knows nothing of uneven variances, nor of the errors that no sample size removes.
    uneven = np.maximum(own.uneven @ own.uneven.T, 0)[upper]
    observed = np.abs(own.matrix[upper]) / np.sqrt(1 + uneven + own.freedom * own.least_variance)
    units = values / np.maximum(np.linalg.norm(values, axis=0), 1e-12)
    depth = sum(adjustment.baselines, np.zeros(n))
    rows = np.ascontiguousarray(units[np.argsort(depth, kind="stable")].T, np.float32)
    strata = max(n // _SAMPLES_PER_STRATUM, 1) if depth.any() else 1
    # Residuals have fewer degrees of freedom than their shuffles, and so correlate more.
    scale = np.float32(_BINS * np.sqrt((n - 1) / own.freedom))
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
    pairs = np.column_stack(upper)
    return discoveries(
        pairs, p_values, p, settings.alpha, lambda kept: np.clip(at(correlations, kept), -1, 1)
    )
