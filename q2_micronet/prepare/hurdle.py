"""The responses and predictors of the hurdle regressions, one regression per feature."""

import numpy as np
from scipy import sparse

from q2_micronet.arrays import Floats, Ints
from q2_micronet.prepare.adjustment import Adjustment
from q2_micronet.prepare.log_ratios import zero_preserving_clr
from q2_micronet.solvers.hurdle import Response
from q2_micronet.solvers.neighbourhood import Node, Predictors

#: Present samples that must remain, after the fixed columns, to model a feature's abundance.
_SPARE_SAMPLES = 4
#: The variance that Poisson reading gives the logarithm of 20 reads. Without it, a feature that
#: is nearly always read once would seem to be predicted perfectly.
_READING_NOISE = 0.05


class HurdleDesign:
    """With `adjust_depth`, nothing that a regression sees of a sample includes its response."""

    def __init__(self, adjustment: Adjustment, presence_only: bool, reading_noise: bool) -> None:
        data = adjustment.data
        self.adjustment, self.domain, self.presence_only = adjustment, data.domain, presence_only
        self.adjust_depth = adjustment.settings.adjust_depth
        self.added_variance = _READING_NOISE if reading_noise else 1e-6
        #: Features by samples, as is `values`.
        self.present = np.ascontiguousarray(data.counts.T > 0)
        self.values = np.zeros(self.present.shape)
        self.n_present = self.present.sum(axis=1)
        self.baselines = [self._fill_values(block.counts, own) for block, own in data.located()]
        self.richness = np.array([self.present[own].sum(axis=0) for own in data.domains()])
        self.predictors = self._predictors()

    def _fill_values(self, counts: Floats, columns: slice) -> Floats:
        """Store one table's centred log-ratios; gives each sample's baseline."""
        present = self.present[columns]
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

    def _predictors(self) -> Predictors:
        n = self.present.shape[1]
        prevalence = self.n_present / n
        values = self.values * (not self.presence_only)
        spread = np.column_stack([(values**2).mean(axis=1), prevalence * (1 - prevalence)])
        return Predictors(
            start=np.concatenate([[0], np.cumsum(self.n_present)]),
            row=np.nonzero(self.present)[1].astype(np.uint32),
            value=values[self.present].astype(np.float32),
            prevalence=prevalence,
            spread=spread,
            group=self.domain,
            exempt=self.adjustment.dominant,
            fisher_share=0.0 if self.presence_only else 1.0,
            added_weight=1.0 if self.presence_only else 0.1,
        )

    def nodes(self, features: Ints) -> list[Node]:
        n = self.present.shape[1]
        v = self.present[features].astype(float)
        y, shift = self.values[features], np.zeros(v.shape)
        if self.adjust_depth:
            others = self.richness[self.domain[features]] - v
            shift = y / np.maximum(others, 1)  # how far each response moved its samples' baseline
            y = y + shift
        fixed = [np.broadcast_to(row, v.shape) for row in self.adjustment.shared.T]
        first, blocks = len(fixed), self.adjustment.deep_blocks
        fixed += self.adjustment.depth_directions(
            (self.baselines[block] - own * shift, self.richness[block] - own * v)
            for block, own in zip(blocks, np.equal.outer(blocks, self.domain[features])[..., None])
        )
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
        noise = self.added_variance
        return [
            Node(
                int(feature),
                Response(y[k] * valued[k], v[k], bool(0 < count[k] < n), bool(valued[k]), noise),
                columns[k],
                shift[k],
                removed[k, : len(fixed) * dominant[k]],
            )
            for k, feature in enumerate(features)
        ]


def _mean_where(values: Floats, present: np.ndarray, axis: int) -> Floats:
    totals = values.sum(axis=axis, keepdims=True)
    return totals / np.maximum(present.sum(axis=axis, keepdims=True), 1)
