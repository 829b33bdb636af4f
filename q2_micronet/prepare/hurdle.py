"""The responses and predictors of the hurdle regressions, one regression per feature."""

import numpy as np
from scipy import sparse

from q2_micronet.arrays import Floats, Ints
from q2_micronet.prepare.data import Data
from q2_micronet.prepare.depth import depth_columns, dominant_features, reveals_depth
from q2_micronet.prepare.log_ratios import zero_preserving_clr
from q2_micronet.solvers.hurdle import Response
from q2_micronet.solvers.neighbourhood import Node, Predictors
from q2_micronet.solvers.regression import basis

#: Present samples that must remain, after the fixed columns, to model a feature's abundance.
_SPARE_SAMPLES = 4
#: The least variance of a log count. Without it, a feature that is nearly always read once
#: would seem to be predicted perfectly.
_READING_NOISE = 0.05


class HurdleDesign:
    """With `adjust_depth`, nothing that a regression sees of a sample includes its response."""

    def __init__(self, data: Data, adjust_depth: bool, presence_only: bool) -> None:
        self.adjust_depth, self.presence_only = adjust_depth, presence_only
        self.domain = data.domain
        self.covariates = basis(data.covariates).T
        #: Features by samples, as is `values`.
        self.present = np.ascontiguousarray(data.counts.T > 0)
        self.values = np.zeros(self.present.shape)
        self.dominant = dominant_features(data) & adjust_depth
        self.n_present = self.present.sum(axis=1)
        self.levels, self.richness, self.revealing = [], [], []
        for columns in data.domains():
            counts = data.counts[:, columns]
            self.levels.append(self._fill_values(counts, columns))
            self.richness.append(self.present[columns].sum(axis=0))
            self.revealing.append(reveals_depth(counts))
        self.predictors = self._predictors()

    def _fill_values(self, counts: Floats, columns: slice) -> Floats:
        """Store one table's centred log-ratios; gives each sample's level, their reference."""
        present = self.present[columns]
        values = zero_preserving_clr(sparse.csr_matrix(counts)).T.toarray()
        level = np.log(np.maximum(counts, 1e-300)).max(axis=1) * present.any(axis=0)
        level -= np.where(present, values, -np.inf).max(axis=0, initial=0.0)
        values -= present * _mean_where(values, present, 1)
        # The plain clr also shifts with which features happen to be present. Alternating the
        # two centrings measures each sample against what is usual for those features.
        for _ in range(3 if self.adjust_depth else 0):
            shift = _mean_where(values, present, 0)
            values -= present * shift
            values -= present * _mean_where(values, present, 1)
            level += shift[0]
        self.values[columns] = values
        return level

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
            exempt=self.dominant,
            fisher_share=0.0 if self.presence_only else 1.0,
            added_weight=1.0 if self.presence_only else 0.1,
        )

    def nodes(self, features: Ints) -> list[Node]:
        n = self.present.shape[1]
        v = self.present[features].astype(float)
        y, shift = self.values[features], np.zeros(v.shape)
        fixed = [np.broadcast_to(row, v.shape) for row in self.covariates]
        if self.adjust_depth:
            others = np.array(self.richness)[self.domain[features]] - v
            shift = y / np.maximum(others, 1)  # how far each response moved its samples' level
            y = y + shift
            for domain in np.flatnonzero(self.revealing):
                own = (self.domain[features] == domain)[:, None]
                summaries = self.levels[domain] - own * shift, self.richness[domain] - own * v
                for column in depth_columns(*summaries):
                    fixed.append(_orthonormal_to(column, fixed))
        columns = np.stack([*fixed, *[np.zeros(v.shape)] * (len(fixed) % 2)], axis=1)
        dominant, first = self.dominant[features], len(self.covariates)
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
        floor = _READING_NOISE if self.adjust_depth else 1e-6
        return [
            Node(
                int(feature),
                Response(y[k] * valued[k], v[k], bool(0 < count[k] < n), bool(valued[k]), floor),
                columns[k],
                shift[k],
                removed[k, : len(fixed) * dominant[k]],
            )
            for k, feature in enumerate(features)
        ]


def _mean_where(values: Floats, present: np.ndarray, axis: int) -> Floats:
    totals = values.sum(axis=axis, keepdims=True)
    return totals / np.maximum(present.sum(axis=axis, keepdims=True), 1)


def _orthonormal_to(rows: Floats, earlier: list[Floats]) -> Floats:
    """One Gram-Schmidt step for each row; a row with nothing new in it becomes zero."""
    scale = np.linalg.norm(rows, axis=1, keepdims=True)
    for unit in earlier:
        rows = rows - unit * (rows * unit).sum(axis=1, keepdims=True)
    norms = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.divide(rows, norms, out=np.zeros(rows.shape), where=norms > 1e-7 * scale)
