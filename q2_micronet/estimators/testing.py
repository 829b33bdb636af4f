"""Edges chosen by a test of each pair, with false discovery control."""

import numpy as np

from q2_micronet.arrays import Floats, Ints, generator
from q2_micronet.estimators.closure import unbiased_correlation
from q2_micronet.estimators.problem import Estimate, selection_record
from q2_micronet.prepare.data import Data
from q2_micronet.prepare.depth import Adjustment
from q2_micronet.recipe import Recipe
from q2_micronet.solvers.discovery import q_values
from q2_micronet.solvers.regression import covariance
from q2_micronet.workers import Workers

_BINS = 20_000
_SAMPLES_PER_STRATUM = 25


def discoveries(pairs: Ints, weight: Floats, p_values: Floats, alpha: float) -> Estimate:
    """The pairs whose q-value is at most alpha, unless their weight is zero."""
    q = q_values(p_values)
    kept = (q <= alpha) & (weight != 0)
    candidates = np.sort(q[weight != 0])
    rates = np.union1d(np.geomspace(1e-4, 0.5, 24), [alpha])
    path = [
        (x, edges, edges) for x, edges in zip(rates, np.searchsorted(candidates, rates, "right"))
    ]
    record = selection_record("fdr", "Edges", alpha, path, "False discovery rate")
    columns = {"weight": weight[kept], "p_value": p_values[kept], "q_value": q[kept]}
    return Estimate(pairs[kept], columns, record)


def correlated_pairs(
    correlations: Floats, logs: Floats, data: Data, recipe: Recipe, workers: Workers
) -> Estimate:
    """Keep those of a method's correlations that a permutation test of the log-ratios confirms.

    Each feature is shuffled on its own, among samples of similar depth, and the null
    correlations of all pairs are pooled.
    """
    adjustment = Adjustment(data, recipe)
    values = adjustment.clr(logs)
    (n, p), upper = values.shape, np.triu_indices(data.n_features, 1)
    observed = np.abs(unbiased_correlation(covariance(values), data)[upper])
    units = values / np.maximum(np.linalg.norm(values, axis=0), 1e-12)
    rows = np.ascontiguousarray(units[np.argsort(adjustment.level, kind="stable")].T, np.float32)
    strata = max(n // _SAMPLES_PER_STRATUM, 1) if adjustment.level.any() else 1
    # Residuals have fewer degrees of freedom than their shuffles, and so correlate more.
    scale = np.float32(_BINS * np.sqrt((n - 1) / max(adjustment.freedom, 1)))
    above_diagonal = upper[0] * p + upper[1]

    def null_histogram(permutation: int) -> Ints:
        rng = generator(recipe.random_seed, 1, permutation)
        shuffled = np.hstack(
            [rng.permuted(part, axis=1) for part in np.array_split(rows, strata, 1)]
        )
        sizes = np.abs((shuffled @ shuffled.T).take(above_diagonal)) * scale
        return np.bincount(np.minimum(sizes, _BINS).astype(np.int32), minlength=_BINS + 1)

    histogram = np.sum(workers.map(null_histogram, range(recipe.permutations), "Permutations"), 0)
    as_large = np.cumsum(histogram[::-1])[::-1][(observed * _BINS).astype(int)]
    p_values = (1 + as_large) / (1 + histogram.sum())
    weight = np.clip(correlations[upper], -1, 1).astype(float)
    return discoveries(np.column_stack(upper), weight, p_values, recipe.alpha)
