"""All that is taken out of the data before any estimator looks for edges."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from q2_micronet.arrays import Floats
from q2_micronet.prepare.data import Data
from q2_micronet.prepare.depth import depth_columns, dominant_features, response_to_depth
from q2_micronet.prepare.log_ratios import centre_domains
from q2_micronet.settings.recipe import Adjusting
from q2_micronet.solvers.regression import basis, residuals


class Adjustment:
    """The covariates, the groups' means and depth."""

    def __init__(self, data: Data, settings: Adjusting) -> None:
        self.data, self.settings = data, settings
        design = data.design
        #: Orthonormal columns that every feature is conditioned on, the intercept first.
        self.shared = basis(np.column_stack([design.covariates, design.group_indicators()]))
        #: The numbers of the blocks whose depth is taken out.
        self.deep_blocks = [
            number
            for number, block in enumerate(data.blocks)
            if settings.adjust_depth and block.reveals_depth
        ]
        #: The features that are not conditioned on depth; see depth.py.
        self.dominant = np.zeros(data.n_features, dtype=bool)
        if settings.adjust_depth:
            self.dominant = np.concatenate([dominant_features(block) for block in data.blocks])

    def depth_directions(self, summaries: Iterable[tuple[Floats, Floats]]) -> list[Floats]:
        """What each deep block's baselines and richness add to `shared`, as orthonormal vectors.

        Samples run along the last axis, so each of many responses may have summaries of its own.
        A vector that adds nothing is zero.
        """
        found: list[Floats] = []
        for column in (own for pair in summaries for own in depth_columns(*pair)):
            new = residuals(column.T, self.shared).T
            for unit in found:
                new = new - unit * (new * unit).sum(axis=-1, keepdims=True)
            size, before = (np.linalg.norm(x, axis=-1, keepdims=True) for x in (new, column))
            found.append(np.divide(new, size, out=np.zeros(new.shape), where=size > 1e-7 * before))
        return found

    @cached_property
    def baselines(self) -> list[Floats]:
        """Per deep block, each sample's mean log count."""
        return [np.log1p(self.data.blocks[own].counts).mean(axis=1) for own in self.deep_blocks]

    @cached_property
    def _span(self) -> Floats:
        richness = ((self.data.blocks[own].counts > 0).sum(axis=1) for own in self.deep_blocks)
        directions = self.depth_directions(zip(self.baselines, richness))
        return np.column_stack([self.shared, *(own for own in directions if own.any())])

    @property
    def freedom(self) -> int:
        """The degrees of freedom that are left."""
        return self.data.n_samples - self._span.shape[1]

    @cached_property
    def _expected_effects(self) -> list[tuple[np.ndarray, Floats]]:
        """Per deep block: its dominant features, and what depth alone does to their log-ratios."""
        effects = []
        for own, baseline in zip(self.deep_blocks, self.baselines):
            inside = self.data.domain == own
            slopes = response_to_depth(self.data.blocks[own].counts)
            excess = slopes[self.dominant[inside]] / max(slopes.mean(), 1e-9) - 1
            effects.append((np.flatnonzero(inside & self.dominant), np.outer(baseline, excess)))
        return effects

    def __call__(self, values: Floats, log_ratios: bool = True) -> Floats:
        """What is left of per-feature values. `log_ratios` says whether they are on that scale."""
        adjusted = residuals(values, self._span)
        for features, expected in self._expected_effects if self.dominant.any() else ():
            own = values[:, features] - log_ratios * expected
            adjusted[:, features] = residuals(own, self.shared)
        return adjusted

    def clr(self, logs: Floats) -> Floats:
        """Adjusted centred log-ratios. Their columns have mean zero."""
        return centre_domains(self(centre_domains(logs, self.data)), self.data)
