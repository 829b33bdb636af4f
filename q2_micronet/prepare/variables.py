"""Things that were measured beside the table, and are no part of any composition."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri
from scipy.stats import rankdata

from q2_micronet.arrays import Bools, Floats, Ints
from q2_micronet.caching import cached_property
from q2_micronet.prepare.curves import curve, usual_size

#: A category with fewer samples counts as blank: one odd sample would decide its mean.
_FEWEST_IN_CATEGORY = 3


@dataclass(frozen=True)
class Variable:
    """A column of metadata that features may follow: numbers along a curve, or categories."""

    #: Per sample; NaN is a blank, and categories are numbered.
    values: Floats
    categories: tuple[str, ...] | None = None

    @classmethod
    def of(cls, values: pd.Series) -> "Variable":
        """From floats or text."""
        if pd.api.types.is_numeric_dtype(values):
            return cls(values.to_numpy(dtype=float))
        common = values.map(values.value_counts()) >= _FEWEST_IN_CATEGORY
        codes, names = pd.factorize(values.where(common & (values != "")), sort=True)
        return cls(np.where(codes < 0, np.nan, codes), tuple(names))

    def samples(self, rows: Ints | Bools) -> "Variable":
        return replace(self, values=self.values[rows])

    @cached_property
    def known(self) -> Bools:
        return ~np.isnan(self.values)

    @cached_property
    def distinct(self) -> Floats:
        return np.unique(self.values[self.known])

    @cached_property
    def columns(self) -> Floats:
        """Samples by coded columns, which are zero where the value is blank."""
        coded = self.coded(self.values[self.known])
        columns = np.zeros((len(self.values), coded.shape[1]))
        columns[self.known] = coded - coded.sum(axis=0) / max(len(coded), 1)
        return columns

    def coded(self, values: Floats) -> Floats:
        """A curve runs along the ranks, so that no scale or outlier bends it."""
        if self.categories is not None or len(self.distinct) < 3:
            return np.equal.outer(values, self.distinct[1:]).astype(float)
        own = self.values[self.known]
        ranks = np.interp(values, self.distinct, np.unique(rankdata(own))) / len(own)
        return curve(ranks, usual_size(len(own)) + 1, among=np.unique(rankdata(own)) / len(own))

    def for_blanks(self, leading: Floats) -> Floats:
        """Columns that stand in for it where it is blank: what the table's `leading` components,
        with an intercept, say that it was."""
        blank = ~self.known[:, None]
        if blank.sum() <= 2 * self.columns.shape[1]:
            return blank[:, : int(blank.any())].astype(float)
        slopes = np.linalg.lstsq(leading[self.known], self.columns[self.known], rcond=None)[0]
        return blank * np.column_stack([blank, leading @ slopes])


def measured_scores(values: Floats) -> Floats:
    """Normal scores by column, zero for a blank. Ties share the mean score of their ranks."""
    frame = pd.DataFrame(values)
    counts = frame.count().to_numpy()
    ends = frame.rank(method="min").to_numpy() - 1, frame.rank(method="max").to_numpy()
    below, above = (np.exp(-(ndtri(own / np.maximum(counts, 1)) ** 2) / 2) for own in ends)
    return np.nan_to_num((below - above) * counts / (ends[1] - ends[0]) / np.sqrt(2 * np.pi))
