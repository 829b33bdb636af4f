"""The arrays that an estimator sees."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from q2_micronet.arrays import Bools, Floats, Ints, slices
from q2_micronet.caching import cached_property
from q2_micronet.prepare.variables import Variable, measured_scores
from q2_micronet.settings.methods import Kind

MIN_SAMPLES = 10
MIN_FEATURES = 3


@dataclass(frozen=True)
class Block:
    """The kept features of one table, which are one composition; or the measurements."""

    kind: Kind
    #: Samples by features, in reads or in what stands for one read.
    counts: Floats
    #: Per sample: all reads, those of filtered features included.
    depth: Floats

    @property
    def reveals_depth(self) -> bool:
        """Proportions without zeros keep no trace of how deeply they were read."""
        return self.kind.is_whole or (self.kind.is_composition and not self.counts.all())

    @property
    def present(self) -> Bools:
        """A measurement is present where it is above its lowest value, which may be a limit."""
        return self.counts > (0 if self.kind.is_composition else np.fmin.reduce(self.counts))

    def by_samples(self, function: Callable[["Block"], Floats]) -> list[Floats]:
        """Of a few samples at a time."""
        runs = slices(*self.counts.shape)
        return [function(Block(self.kind, self.counts[own], self.depth[own])) for own in runs]

    @cached_property
    def baseline(self) -> Floats:
        """Each sample's mean log count."""
        return np.concatenate(self.by_samples(lambda own: np.log1p(own.counts).mean(axis=1)))

    def logs(self, pseudocount: float, zero_replacement: str = "pseudocount") -> Floats:
        """Logarithms of the counts, with their zeros replaced. Measurements get normal scores."""
        if not self.kind.is_composition:
            return measured_scores(self.counts)
        if zero_replacement == "multiplicative":
            return np.log(_bayesian_multiplicative(self.counts))
        if self.kind.is_whole:
            return np.log(self.counts + pseudocount)
        # Not read counts: adding to them would distort the smallest, so only zeros move.
        return np.log(np.where(self.counts > 0, self.counts, pseudocount / 2))


def _bayesian_multiplicative(counts: Floats) -> Floats:
    """Replace zeros by their posterior mean and keep the ratios of the rest.

    The prior is uniform, with a strength of the square root of the sample's total. A replacement
    stays below 0.65 of a read (both from Martin-Fernandez et al. 2015).
    """
    totals = np.maximum(counts.sum(axis=1, keepdims=True), 1)
    strength = np.sqrt(totals)
    share = np.minimum(strength / (counts.shape[1] * (totals + strength)), 0.65 / totals)
    zeros = counts == 0
    return np.where(zeros, share * totals, counts * (1 - share * zeros.sum(axis=1, keepdims=True)))


@dataclass(frozen=True)
class Design:
    """What is known of each sample. Categories are numbered from 0."""

    #: Samples by coded covariates, without an intercept.
    covariates: Floats
    #: 0 is the reference group.
    groups: Ints
    strata: Ints
    subjects: Ints
    times: Floats | None = None
    #: The numbers by which the samples were sorted into groups, if they were.
    trend: Floats | None = None

    @classmethod
    def independent(cls, n_samples: int) -> "Design":
        zeros = np.zeros(n_samples, dtype=int)
        return cls(np.empty((n_samples, 0)), zeros, zeros, np.arange(n_samples))

    def samples(self, rows: Ints | Bools) -> "Design":
        return replace(
            self, **{name: own[rows] for name, own in vars(self).items() if own is not None}
        )

    def group_indicators(self) -> Floats:
        """Samples by groups, without the first."""
        return np.equal.outer(self.groups, np.unique(self.groups)[1:]).astype(float)


@dataclass(frozen=True)
class Data:
    blocks: tuple[Block, ...]
    design: Design
    #: Nodes that are conditioned on, as covariates are.
    environment: tuple[Variable, ...] = ()

    @cached_property
    def counts(self) -> Floats:
        """Samples by the features of all blocks."""
        return side_by_side([block.counts for block in self.blocks])

    @cached_property
    def domain(self) -> Ints:
        """Each feature's block."""
        return np.repeat(np.arange(len(self.blocks)), [b.counts.shape[1] for b in self.blocks])

    @cached_property
    def measured(self) -> Bools:
        """Per feature: whether it is a measurement."""
        return np.array([not block.kind.is_composition for block in self.blocks])[self.domain]

    @cached_property
    def n_present(self) -> Ints:
        return np.concatenate([block.present.sum(axis=0) for block in self.blocks])

    @property
    def n_nodes(self) -> int:
        return self.n_features + len(self.environment)

    @property
    def n_samples(self) -> int:
        return len(self.design.groups)

    @property
    def n_features(self) -> int:
        return len(self.domain)

    def domains(self) -> list[slice]:
        """The columns of each block."""
        return [slice(*ends) for ends in pairwise(np.cumsum([0, *np.bincount(self.domain)]))]

    def located(self) -> Iterator[tuple[Block, slice]]:
        return zip(self.blocks, self.domains())

    def indicators(self) -> Floats:
        """Features by compositions: one where the feature is part of it."""
        own = [block.kind.is_composition for block in self.blocks]
        return np.eye(len(own))[self.domain][:, own]

    def logs(self, pseudocount: float, zero_replacement: str = "pseudocount") -> Floats:
        return side_by_side([block.logs(pseudocount, zero_replacement) for block in self.blocks])

    def samples(self, rows: Ints | Bools) -> "Data":
        blocks = (Block(b.kind, b.counts[rows], b.depth[rows]) for b in self.blocks)
        environment = tuple(own.samples(rows) for own in self.environment)
        return Data(tuple(blocks), self.design.samples(rows), environment)

    def emptied(self, features: Bools) -> "Data":
        """These features keep their places, but have no reads."""
        blocks = (replace(one, counts=one.counts * ~features[own]) for one, own in self.located())
        return replace(self, blocks=tuple(blocks))

    def features(self, kept: Bools) -> "Data":
        if kept.all():
            return self
        blocks = (
            replace(block, counts=block.counts.compress(kept[columns], axis=1))
            for block, columns in self.located()
            if kept[columns].any()
        )
        return replace(self, blocks=tuple(blocks))


def side_by_side(parts: list[Floats]) -> Floats:
    """Without a copy where there is only one."""
    return parts[0] if len(parts) == 1 else np.hstack(parts)
