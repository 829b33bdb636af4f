"""What one read is worth in each sample, for tables that were rescaled after counting.

Proportions, counts per million and qPCR-scaled tables multiply each sample's counts by one number.
The values are then whole multiples of that unit, to within the digits that were kept, and dividing
by it gives the counts back. Depth and the limit of detection can then be allowed for as usual.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from q2_micronet.arrays import Bools, Floats
from q2_micronet.settings.methods import Kind

#: A sample's smallest value is tried as each of these numbers of reads, in stages.
_STAGES = (np.arange(1, 3), np.arange(3, 17), np.arange(17, 129))
#: In a table of reads with zeros, the median sample's smallest count is at most this.
_MOST_READS_AT_LIMIT = 30
#: Where some values are zero, a median smallest value above this is not reads. Whole numbers must
#: also have a total that few runs reach, since a handful of deep features can be that large.
_NO_READS_ABOVE, _DEEP = 300, 1e7
#: A unit is believed if chance gives so good a fit less often than this, in this share of samples.
_CHANCE, _LEAST_SHARE = 0.005, 0.25
_PROBES, _SMALLEST, _SPREAD = 100, 32, 16
#: Tables often pass through single precision.
_LEAST_ERROR = 2e-7


@dataclass(frozen=True)
class Scale:
    kind: Kind
    #: Per sample: the value of one read or, failing that, of the least that was detected.
    units: Floats

    @classmethod
    def of(cls, values: sparse.csr_matrix) -> "Scale":
        if (recovered := _recovered(values)) is not None:
            # Rounded proportions that were then scaled are multiples of their last digit first.
            again = _recovered(recovered.reads(values))
            scale = cls(recovered.kind, recovered.units * again.units) if again else recovered
            if _look_like_reads(scale.reads(values)):
                return scale
        if recovered or _are_shares(values):
            return cls(Kind.PROPORTIONS, _smallest(values))
        kind = Kind.COUNTS if _is_whole(values.data) else Kind.FRACTIONAL_COUNTS
        return cls(kind, np.ones(values.shape[0]))

    def reads(self, values: sparse.csr_matrix) -> sparse.csr_matrix:
        """Of any of the table's features."""
        if not self.kind.is_rescaled:
            return values
        reads = values.copy()
        reads.data /= np.repeat(self.units, np.diff(values.indptr))
        # What is present was read at least once.
        reads.data = np.maximum(reads.data.round(0 if self.kind.is_whole else 6), 1)
        return reads


def _is_whole(values: Floats) -> bool:
    return bool((values == np.round(values)).all())


def _smallest(values: sparse.csr_matrix) -> Floats:
    """Per sample; 1 for an empty one."""
    smallest, filled = np.ones(values.shape[0]), np.diff(values.indptr) > 0
    smallest[filled] = np.minimum.reduceat(values.data, values.indptr[:-1][filled])
    return smallest


def _look_like_reads(steps: sparse.csr_matrix) -> bool:
    """Percentages that were printed and then rescaled have a step too, but it is their last digit:
    they sum to a power of ten of it, and the rarest feature has many."""
    total, smallest = np.quantile(np.asarray(steps.sum(axis=1)), 0.9), np.median(_smallest(steps))
    return bool(smallest <= (3 if _near_power_of_ten(total) else _MOST_READS_AT_LIMIT))


def _near_power_of_ten(totals: Floats) -> bool:
    power = 10 ** np.round(np.log10(np.max(totals) + 1))
    return bool((np.abs(totals - power) <= 0.01 * power).all())


def _are_shares(values: sparse.csr_matrix) -> bool:
    """Whether values with no unit are too even, too small or too large to be reads."""
    totals = np.asarray(values.sum(axis=1)).ravel()
    totals = totals[totals > 0]
    if not len(totals):
        return False
    has_zeros = np.median(np.diff(values.indptr)) < values.shape[1]
    too_large = has_zeros and np.median(_smallest(values)) > _NO_READS_ABOVE
    if not _is_whole(values.data):
        even = totals.min() > 0.99 * totals.max()
        return bool(too_large or even or totals.max() <= 101 or np.median(values.data) < 1)
    if too_large and np.median(totals) > _DEEP:
        return True
    # Rarefied counts have one total exactly; rounded shares miss theirs by the rounding.
    return bool(totals.max() == 1 or (_near_power_of_ten(totals) and np.ptp(totals) > 0))


def _recovered(values: sparse.csr_matrix) -> Scale | None:
    rows = np.flatnonzero(np.diff(values.indptr))
    if not len(rows):
        return None
    precision = _Precision.of(values.data[:: -(-values.nnz // 20_000)])
    probes = _ladders(values[rows[:: -(-len(rows) // _PROBES)]])
    if np.isfinite(_units(probes, precision)).mean() < _LEAST_SHARE:
        return None
    ladders, units = _ladders(values[rows]), np.ones(values.shape[0])
    found = _units(ladders, precision)
    # A sample shows no unit if it has too few values, or if its unit is as fine as the last digit.
    guessed = ladders[:, 0] / np.nanmedian(np.round(ladders[:, 0] / found))
    fine = (np.diff(ladders, prepend=0.0) <= 2.5 * precision.step).any(axis=1)
    units[rows] = np.where(np.isnan(found), np.where(fine, precision.step, guessed), found)
    return Scale(Kind.RECOVERED_COUNTS, units)


@dataclass(frozen=True)
class _Precision:
    """The last decimal place that any value uses, and the most significant digits."""

    step: float
    digits: int

    @classmethod
    def of(cls, values: Floats) -> "_Precision":
        def on_grid(steps: Floats | float) -> bool:
            return bool((np.abs(values - np.round(values / steps) * steps) <= 1e-7 * values).all())

        first = 10 ** np.floor(np.log10(values))
        step = next((10.0**-places for places in range(16) if on_grid(10.0**-places)), 0.0)
        return cls(step, next(own for own in range(2, 10) if on_grid(first * 10.0 ** (1 - own))))

    def bounds(self, values: Floats) -> tuple[Floats, Floats]:
        """What each value was before it was rounded, or cut short."""
        last = np.maximum(self.step, 10 ** (np.floor(np.log10(values)) + 1 - self.digits))
        return values * (1 - _LEAST_ERROR) - last / 2, values * (1 + _LEAST_ERROR) + last


def _ladders(values: sparse.csr_matrix) -> Floats:
    """Per sample, rising: its smallest distinct values and a few larger ones; then NaN."""
    ladders = np.full((values.shape[0], _SMALLEST + _SPREAD), np.nan)
    for ladder, row in zip(ladders, np.split(values.data, values.indptr[1:-1])):
        distinct = np.unique(row)
        if len(distinct) > len(ladder):
            larger = np.linspace(_SMALLEST, len(distinct) - 1, _SPREAD).astype(int)
            distinct = np.r_[distinct[:_SMALLEST], distinct[larger]]
        ladder[: len(distinct)] = distinct
    return ladders


def _units(ladders: Floats, precision: _Precision) -> Floats:
    """Per sample, the largest unit of which all its values are multiples; NaN if none is sure."""
    units, left = np.full(len(ladders), np.nan), np.arange(len(ladders))
    low, high = precision.bounds(ladders)
    for reads in _STAGES:
        fits, chance, last_reads = _narrowed(low[left], high[left], reads)
        rows = np.flatnonzero(fits.any(axis=1))
        first = rows, fits[rows].argmax(axis=1)
        sure = chance[first] * reads[first[1]] < _CHANCE
        rung, count = (own[first] for own in last_reads)
        units[left[rows]] = np.where(sure, ladders[left[rows], rung] / count, np.nan)
        left = np.delete(left, rows)
    return units


def _narrowed(low: Floats, high: Floats, reads: np.ndarray) -> tuple[Bools, Floats, np.ndarray]:
    """Samples by guesses at the reads of the smallest value: whether the guess fits every value,
    the chance of such a fit, and the place and reads of the last value whose reads are certain.

    Each value that can be only one multiple of the unit narrows the unit's interval.
    """
    least, most = low[:, :1] / reads, high[:, :1] / reads
    fits, chance = np.ones(least.shape, dtype=bool), np.ones(least.shape)
    last = np.stack(np.broadcast_arrays(np.zeros(least.shape, dtype=int), reads))
    for rung in range(1, low.shape[1]):
        below, above = low[:, rung, None] / most, high[:, rung, None] / least
        multiple, choices = np.ceil(below), np.floor(above) - np.ceil(below) + 1
        fits &= choices != 0
        if not fits.any():
            break
        certain = fits & (choices == 1)
        chance = np.where(certain, chance * np.minimum(above - below, 1), chance)
        least = np.where(certain, np.maximum(least, low[:, rung, None] / multiple), least)
        most = np.where(certain, np.minimum(most, high[:, rung, None] / multiple), most)
        last[0, certain], last[1, certain] = rung, multiple[certain]
    return fits, chance, last
