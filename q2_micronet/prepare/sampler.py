"""Every random draw of samples: for StARS, cross-validation, permutations and `bootstrap`."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import gammaln

from q2_micronet.arrays import Bools, Floats, Ints
from q2_micronet.caching import cached_property
from q2_micronet.messages import Note, counted, note
from q2_micronet.prepare.data import Design
from q2_micronet.prepare.relatives import Relatives

#: With fewer subjects than this, series are drawn in blocks of time, about so many in all.
ENOUGH_SUBJECTS, _BLOCKS = 10, 20
#: Of fewer units, a draw of 80% is all of them or nearly so.
_FEWEST_UNITS = 5


class _Exchanges(NamedTuple):
    """How labels may move. A cell is one subject's samples in one stratum."""

    #: Per sample: its cell, and the place of its label among that cell's.
    cell: Ints
    place: Ints
    #: Per cell, in order of subject and stratum: its subject, and its labels' start and number.
    subject: Ints
    start: Ints
    size: Ints
    labels: Ints
    #: Per subject: its first cell, a number for its set of strata, and whether it has one label
    #: in each.
    first_cell: Ints
    strata: Ints
    plain: Bools


@dataclass(frozen=True)
class Sampler:
    """Related samples always stay together."""

    #: Its subjects are what a permutation moves whole.
    design: Design
    #: Per sample, the number of the unit that it is drawn with: a subject, or a block of time.
    units: Ints

    @classmethod
    def of(cls, design: Design, relatives: Relatives | None = None) -> "Sampler":
        """Relatives that were found in the table stand in for subjects, if none were named."""
        n = len(design.groups)
        subjects: Ints = np.unique(design.subjects, return_inverse=True)[1]
        if relatives and subjects.max() + 1 == n:
            subjects = relatives.subjects()
        units: Ints = subjects
        if design.times is not None and subjects.max() + 1 < ENOUGH_SUBJECTS:
            units = _blocks_of_time(subjects, design.times)
        # One series at a few times has had each time's mean taken out, and nothing else is known.
        if not subjects.any() and units.max() + 1 < _FEWEST_UNITS:
            units = np.arange(n)
        return cls(replace(design, subjects=subjects if subjects.any() else units), units)

    def check_drawable(self) -> None:
        if (count := self.units.max() + 1) < _FEWEST_UNITS:
            raise ValueError(
                f"Only {counted(count, 'subject')} can be resampled; it takes {_FEWEST_UNITS}. "
                "Give time_column, so that blocks of time can be drawn, or give the subjects as a "
                "covariate in place of subject_column."
            )

    def draw(self, share: float, rng: Generator, repeats: bool = False) -> Ints:
        """The rows of this share of each group's units. Units in several groups are one more."""
        self.check_drawable()
        units, groups = self.units, self.design.groups
        lowest, highest = np.full(units.max() + 1, groups.max()), np.zeros(units.max() + 1, int)
        np.minimum.at(lowest, units, groups)
        np.maximum.at(highest, units, groups)
        kinds = np.where(lowest == highest, lowest, 0.5)
        drawn = [
            rng.choice(own, max(round(share * len(own)), 1), repeats)
            for own in (np.flatnonzero(kinds == kind) for kind in np.unique(kinds))
        ]
        times = np.bincount(np.concatenate(drawn), minlength=len(kinds))
        return np.repeat(np.arange(len(units)), times[units])

    def folds(self, count: int, rng: Generator) -> Ints:
        """Each sample's fold. Too few units are split, which whitened values can bear."""
        few = self.units.max() + 1 < _FEWEST_UNITS
        units = np.arange(len(self.units)) if few else self.units
        return rng.permutation(units.max() + 1)[units] % count

    def equal_groups(self, groups: Ints, rng: Generator) -> list[Ints]:
        """The rows of each group, cut at random to the size of the smallest."""
        sides = [np.flatnonzero(groups == group) for group in np.unique(groups)]
        size = min(map(len, sides))
        return [np.sort(rng.choice(side, size, replace=False)) for side in sides]

    @cached_property
    def _exchanges(self) -> _Exchanges:
        design = self.design
        triples, triple = np.unique(
            np.column_stack([design.subjects, design.strata, design.groups]),
            axis=0,
            return_inverse=True,
        )
        cells, start, cell, size = np.unique(triples[:, :2], True, True, True, axis=0)
        _, first_cell, subject = np.unique(cells[:, 0], return_index=True, return_inverse=True)
        sets = [tuple(own.tolist()) for own in np.split(cells[:, 1], first_cell[1:])]
        strata = pd.factorize(pd.Series(sets), sort=True)[0]
        cell, plain = cell.ravel()[triple.ravel()], np.maximum.reduceat(size, first_cell) == 1
        place = triple.ravel() - start[cell]
        return _Exchanges(
            cell, place, subject, start, size, triples[:, 2], first_cell, strata, plain
        )

    def relabelled(self, rng: Generator) -> Ints:
        """The groups, shuffled so that no label leaves its stratum.

        Subjects that were sampled in the same strata trade their labels. A subject with several
        labels in one stratum rotates its own instead.
        """
        own = self._exchanges
        movable, donor = np.flatnonzero(own.plain), np.arange(len(own.plain))
        places = movable[np.argsort(own.strata[movable], kind="stable")]
        donor[places] = movable[np.lexsort((rng.random(len(movable)), own.strata[movable]))]
        turn = ((1 - rng.random(len(donor)))[own.subject] * own.size).astype(int)
        given = np.arange(len(own.subject)) + (own.first_cell[donor] - own.first_cell)[own.subject]
        place = (own.place + turn[own.cell]) % own.size[own.cell]
        return own.labels[own.start[given[own.cell]] + place]

    @property
    def log_relabellings(self) -> float:
        """The logarithm of the number of different results that `relabelled` can give."""
        own = self._exchanges
        patterns = np.split(own.labels[own.start], own.first_cell[1:])
        subjects = pd.DataFrame({"strata": own.strata, "labels": [p.tobytes() for p in patterns]})
        subjects = subjects[own.plain]
        trades = gammaln(subjects["strata"].value_counts().to_numpy() + 1).sum()
        trades -= gammaln(subjects.value_counts().to_numpy() + 1).sum()
        return round(trades + np.log(np.maximum.reduceat(own.size, own.first_cell)).sum(), 9)


def _blocks_of_time(subjects: Ints, times: Floats) -> Ints:
    """Runs of one subject's successive times. Samples of one time stay together."""
    earlier = pd.Series(times).groupby(subjects).rank(method="min").to_numpy() - 1
    blocks = (earlier * _BLOCKS // len(times)).astype(int)
    return np.unique(subjects * _BLOCKS + blocks, return_inverse=True)[1]


def few_labellings(log_relabellings: float, alpha: float) -> list[Note]:
    """A note, if the design allows no result to be significant."""
    if log_relabellings >= -np.log(alpha):
        return []
    message = (
        f"Strata and subjects allow only {np.exp(log_relabellings):.0f} labellings: too few for "
        f"anything to be significant at {alpha:g}."
    )
    return [note("fit", message)]
