"""Take sequencing depth, and the covariates, out of the data.

A deeper sample detects more features, so rare features rise and fall together. Conditioning on
each sample's mean log count removes that, but the mean also falls whenever an abundant feature
blooms and takes the others' reads. Conditioning abundant features on it would make them look
like competitors, so they are treated apart. docs/mathematics.md has the details.
"""

from dataclasses import replace

import numpy as np

from q2_micronet.arrays import Bools, Floats
from q2_micronet.prepare.data import Data
from q2_micronet.prepare.log_ratios import centre_domains, log_counts
from q2_micronet.prepare.tables import is_whole
from q2_micronet.recipe import Recipe
from q2_micronet.solvers.regression import basis, residuals

#: A feature that explains this share of the variation in the samples' level is dominant.
_DOMINANT_SHARE = 0.02
#: From this many samples, the level's square is conditioned on too.
CURVED_FROM = 150


def _response_to_depth(counts: Floats) -> Floats:
    """Per feature, the slope of the mean of log(count + 1) in log depth, under Poisson reading."""
    return (counts * np.log1p(1 / np.maximum(counts, 1))).mean(axis=0)


def dominant_features(data: Data) -> Bools:
    """Features whose blooms visibly lower the counts of all the others."""
    dominant = np.zeros(data.n_features, dtype=bool)
    for columns, depth in zip(data.domains(), data.depth.T):
        counts = data.counts[:, columns]
        logs = np.log1p(counts)
        level = logs.mean(axis=1) / max(_response_to_depth(counts).mean(), 1e-9)
        shares = (counts / np.maximum(depth[:, None], 1)).mean(axis=0)
        # By Stein's lemma, a feature moves the level by its mean share times its own change.
        own = (logs - logs.mean(axis=1, keepdims=True)).var(axis=0)
        dominant[columns] = shares**2 * own > _DOMINANT_SHARE * level.var()
    return dominant


def reveals_depth(counts: Floats) -> bool:
    """Proportions without zeros keep no trace of how deeply they were read."""
    return not counts.all() or is_whole(counts)


def depth_columns(level: Floats, richness: Floats) -> list[Floats]:
    """The summaries to condition on. Samples run along the last axis."""
    curve = [(level - level.mean(axis=-1, keepdims=True)) ** 2]
    return [level, richness, *(curve if level.shape[-1] >= CURVED_FROM else [])]


class Adjustment:
    """Removes covariates and depth from any per-feature values."""

    def __init__(self, data: Data, recipe: Recipe) -> None:
        self._data = data
        self._covariates = basis(data.covariates)
        self._dominant = np.zeros(data.n_features, dtype=bool)
        self._expected = np.zeros((data.n_samples, 0))
        #: Per sample, a summary of depth by which to stratify.
        self.level = np.zeros(data.n_samples)
        summaries = []
        if recipe.adjust_depth:
            dominant, expected = dominant_features(data), []
            for columns in data.domains():
                counts = data.counts[:, columns]
                if reveals_depth(counts):
                    level, slopes = np.log1p(counts).mean(axis=1), _response_to_depth(counts)
                    summaries += depth_columns(level, (counts > 0).sum(axis=1))
                    self._dominant[columns] = dominant[columns]
                    excess = slopes[dominant[columns]] / max(slopes.mean(), 1e-9) - 1
                    expected.append(np.outer(level, excess))
                    self.level += level
            self._expected = np.hstack([self._expected, *expected])
        self._all = basis(np.column_stack([data.covariates, *summaries]))
        #: Degrees of freedom that the adjustment leaves.
        self.freedom = data.n_samples - self._all.shape[1]

    def __call__(self, values: Floats, log_ratios: bool = True) -> Floats:
        """The dominant features' `log_ratios` lose the depth effect that sampling predicts."""
        adjusted = residuals(values, self._all)
        own = values[:, self._dominant] - log_ratios * self._expected
        adjusted[:, self._dominant] = residuals(own, self._covariates)
        return adjusted

    def clr(self, logs: Floats) -> Floats:
        return centre_domains(self(centre_domains(logs, self._data)), self._data)


def adjusted_clr(data: Data, recipe: Recipe) -> Floats:
    """The input of every method that uses a pseudocount. Its columns have mean zero."""
    return Adjustment(data, recipe).clr(log_counts(data, recipe))


def match_depths(data: Data, rng: np.random.Generator) -> Data:
    """Thin reads until both groups have the same distribution of depth, within each stratum.

    Fewer reads mean more zeros and more noise, which no regression can undo.
    """
    kept = np.ones_like(data.depth)
    for stratum in np.unique(data.strata):
        sides = [np.flatnonzero((data.strata == stratum) & (data.groups == g)) for g in (0, 1)]
        for own, other in (sides, sides[::-1]) if all(map(len, sides)) else ():
            for table, depth in enumerate(data.depth.T):
                ranks = (depth[own].argsort(kind="stable").argsort() + 0.5) / len(own)
                target = np.quantile(depth[other], ranks, method="hazen")
                kept[own, table] = np.minimum(target / depth[own], 1)
    whole = np.round(data.counts).astype(np.int64)
    thinned = rng.binomial(whole, kept[:, data.domain]).astype(float)
    for columns in data.domains():
        counts = data.counts[:, columns]
        if not is_whole(counts):
            # No reads to draw from: scale down, and lose what falls below the detection limit.
            scaled = counts * kept[:, data.domain[columns]]
            thinned[:, columns] = scaled * (scaled >= 1) if reveals_depth(counts) else counts
    return replace(data, counts=thinned, depth=data.depth * kept)
