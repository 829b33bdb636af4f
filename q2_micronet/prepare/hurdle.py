"""The responses and predictors of the hurdle regressions, one regression per feature."""

import numpy as np
from scipy import sparse

from q2_micronet.arrays import Floats, Ints
from q2_micronet.prepare.adjustment import Adjustment
from q2_micronet.prepare.data import Block
from q2_micronet.prepare.depth import depth_columns
from q2_micronet.prepare.log_ratios import zero_preserving_clr
from q2_micronet.solvers.hurdle import Response
from q2_micronet.solvers.neighbourhood import Node, Predictors
from q2_micronet.solvers.regression import added_directions

#: Present samples that must remain, after the fixed columns, to model a feature's abundance.
_SPARE_SAMPLES = 4
#: The variance that Poisson reading gives the logarithm of 20 reads. Without it, a feature that
#: is nearly always read once would seem to be predicted perfectly.
_READING_NOISE = 0.05


class HurdleDesign:
    """With `adjust_depth`, nothing that a regression sees of a sample includes its response.

    A response with zeros cannot be whitened. Where the samples have structure, its predictors are,
    and it gets its own expected score and presence as unpenalised columns.
    """

    def __init__(self, adjustment: Adjustment, presence_only: bool, reading_noise: bool) -> None:
        data = adjustment.data
        self.adjustment, self.domain, self.presence_only = adjustment, data.domain, presence_only
        self.adjust_depth = adjustment.settings.adjust_depth
        self.added_variance = _READING_NOISE if reading_noise else 1e-6
        #: Features by samples, as is `values`.
        self.present = np.ascontiguousarray(((data.counts > 0) | data.measured).T)
        self.values = np.zeros(self.present.shape)
        self.n_present = self.present.sum(axis=1)
        self.baselines = [self._fill_values(block, own) for block, own in data.located()]
        self.richness = np.array([self.present[own].sum(axis=0) for own in data.domains()])
        #: Per feature, the columns that say what the structure alone leads one to expect of it.
        self.expected: list[Floats] = []
        if not adjustment.structure.is_empty:
            expected = (adjustment.scores.values, self.present.T.astype(float))
            self.expected = adjustment.workers.map(
                lambda own: adjustment.predicted(own).T, expected
            )
        self.predictors, self._dense = self._predictors()

    def _fill_values(self, block: Block, columns: slice) -> Floats:
        """Store one table's centred log-ratios; gives each sample's baseline."""
        counts, present = block.counts, self.present[columns]
        if not block.kind.is_composition:  # Measurements are present throughout.
            self.values[columns] = block.logs(0.0).T
            return np.zeros(len(counts))
        values = zero_preserving_clr(sparse.csr_matrix(counts)).T.toarray()
        baseline = np.log(np.maximum(counts, 1e-300)).max(axis=1) * present.any(axis=0)
        baseline -= np.where(present, values, -np.inf).max(axis=0, initial=0.0)
        values -= present * _mean_where(values, present, 1)
        # The plain clr also shifts with which features happen to be present. Alternating the
        # two centrings measures each sample against what is usual for those features.
        for _ in range(3 if self.adjust_depth else 0):
            shift = _mean_where(values, present, 0)
            values -= present * shift
            values -= present * _mean_where(values, present, 1)
            baseline += shift[0]
        self.values[columns] = values
        return baseline

    def _predictors(self) -> tuple[Predictors, Floats]:
        """In sparse form; and dense, as values and centred presences by features by samples."""
        prevalence, stored = self.n_present / self.present.shape[1], self.present
        dense = np.stack([self.values * (not self.presence_only), stored - prevalence[:, None]])
        if self.expected:
            parts = dense[int(self.presence_only) :]
            parts[:] = self.adjustment.workers.map(
                lambda part: self.adjustment(part.T, log_ratios=False).values.T, list(parts)
            )
            stored = np.ones_like(stored)
        spread, dense = (dense**2).mean(axis=2).T.copy(), dense.astype(np.float32)
        sparse_form = Predictors(
            start=np.concatenate([[0], np.cumsum(stored.sum(axis=1))]),
            row=np.nonzero(stored)[1].astype(np.uint32),
            value=dense[0][stored],
            presence=(dense[1] + prevalence[:, None])[stored].astype(np.float32),
            prevalence=prevalence,
            spread=spread,
            group=self.domain,
            exempt=self.adjustment.dominant,
            fisher_share=0.0 if self.presence_only else 1.0,
            added_weight=1.0 if self.presence_only else 0.1,
        )
        return sparse_form, dense

    def likeliest(self, slopes: Floats, weights: Floats, count: int) -> Ints:
        """For each of several regressions, the predictors on which its loss falls fastest.

        `slopes` are regressions by parts (g, h) by samples, and `weights` those of the penalty.
        """
        size, _, n = slopes.shape
        gradients = slopes.reshape(-1, n).astype(np.float32) @ self._dense.reshape(-1, n).T
        blocks = gradients.reshape(size, 2, 2, -1).transpose(0, 3, 2, 1).reshape(weights.shape)
        return np.argpartition(-(blocks**2 / weights).sum(axis=2), count, axis=1)[:, :count]

    def nodes(self, features: Ints) -> list[Node]:
        n = self.present.shape[1]
        v = self.present[features].astype(float)
        y, shift = self.values[features], np.zeros(v.shape)
        if self.adjust_depth:
            others = self.richness[self.domain[features]] - v
            shift = y / np.maximum(others, 1)  # how far each response moved its samples' baseline
            shift[self.adjustment.data.measured[features]] = 0.0
            y = y + shift
        span = self.adjustment.named[:, :1] if self.expected else self.adjustment.named
        fixed = [np.broadcast_to(row, v.shape) for row in span.T]
        first, blocks = len(fixed) + len(self.expected), self.adjustment.deep_blocks
        summaries = (
            (self.baselines[block] - own * shift, self.richness[block] - own * v)
            for block, own in zip(blocks, np.equal.outer(blocks, self.domain[features])[..., None])
        )
        own = [expected[features] for expected in self.expected]
        fixed += added_directions(span, [*own, *depth_columns(summaries)])
        columns = np.stack([*fixed, *[np.zeros(v.shape)] * (len(fixed) % 2)], axis=1)
        dominant = self.adjustment.dominant[features]
        removed = columns[:, first : len(fixed)].astype(np.float32)
        columns[dominant, first:] = 0.0
        # Centring y on the fixed columns keeps them out of the model's term in h^2.
        masked = columns * v[:, None, :]
        gram = masked @ masked.transpose(0, 2, 1) + 1e-10 * np.eye(columns.shape[1])
        y = y - (np.linalg.solve(gram, masked @ y[..., None]) * masked).sum(axis=1)
        columns = (columns * np.sqrt(n)).astype(np.float32)
        shift = (shift * (not self.presence_only)).astype(np.float32)
        count = self.n_present[features]
        valued = (count >= len(fixed) + _SPARE_SAMPLES) & (not self.presence_only)
        noise, everyone = self.added_variance, np.arange(len(self.present))
        return [
            Node(
                int(feature),
                Response(y[k] * valued[k], v[k], bool(0 < count[k] < n), bool(valued[k]), noise),
                columns[k],
                shift[k],
                removed[k, : len(fixed) * dominant[k]],
                everyone,
            )
            for k, feature in enumerate(features)
        ]


def _mean_where(values: Floats, present: np.ndarray, axis: int) -> Floats:
    totals = values.sum(axis=axis, keepdims=True)
    return totals / np.maximum(present.sum(axis=axis, keepdims=True), 1)
