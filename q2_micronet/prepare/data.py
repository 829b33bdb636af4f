"""The arrays that an estimator sees."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from q2_micronet.arrays import Bools, Floats, Ints

MIN_SAMPLES = 10
MIN_FEATURES = 3


@dataclass(frozen=True)
class Data:
    #: Samples by features.
    counts: Floats
    #: The table that each feature came from, in order. Each table is its own composition.
    domain: Ints
    #: Samples by tables: all reads, those of filtered features included.
    depth: Floats
    #: Samples by coded covariates, without an intercept.
    covariates: Floats
    #: Per sample: whether it is in the comparison group, its stratum, and its subject.
    groups: Bools
    strata: Ints
    subjects: Ints

    @classmethod
    def of(cls, counts: Floats) -> "Data":
        """One table of independent samples, with no covariates."""
        n, p = counts.shape
        counts = counts.astype(float)
        return cls(
            counts,
            np.zeros(p, dtype=int),
            counts.sum(axis=1, keepdims=True),
            np.empty((n, 0)),
            np.zeros(n, dtype=bool),
            np.zeros(n, dtype=int),
            np.arange(n),
        )

    @property
    def n_samples(self) -> int:
        return self.counts.shape[0]

    @property
    def n_features(self) -> int:
        return self.counts.shape[1]

    def domains(self) -> list[slice]:
        """The columns of each table."""
        return [slice(*ends) for ends in pairwise(np.cumsum([0, *np.bincount(self.domain)]))]

    def indicators(self) -> Floats:
        """Features by tables: one where the feature is of that table."""
        return np.eye(self.domain.max() + 1)[self.domain]

    def samples(self, rows: Ints | Bools) -> "Data":
        per_sample = ("counts", "depth", "covariates", "groups", "strata", "subjects")
        return replace(self, **{name: getattr(self, name)[rows] for name in per_sample})

    def features(self, columns: Ints) -> "Data":
        return replace(self, counts=self.counts.take(columns, axis=1), domain=self.domain[columns])

    def with_groups_as_covariate(self) -> "Data":
        return replace(self, covariates=np.column_stack([self.covariates, self.groups]))
