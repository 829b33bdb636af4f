"""Which metadata column, if any, goes with a structure that was found in the table."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from q2_micronet.arrays import Floats, Ints
from q2_micronet.prepare.curves import curve, usual_size
from q2_micronet.solvers.regression import basis, residuals

#: A column matches if it accounts for this share of the structure, beyond chance.
_LEAST_SHARE = 0.5


def column_for_values(values: Floats, metadata: pd.DataFrame) -> str | None:
    """By the adjusted share of the values' variance that a column explains."""

    def share(column: pd.Series) -> float:
        known = column.notna().to_numpy()
        own, column = values[known] - values[known].mean(axis=0), column[known]
        if pd.api.types.is_float_dtype(column) and column.nunique() > len(column) / 10:
            span = basis(curve(column.rank().to_numpy(), usual_size(len(column))))
            left, used = residuals(own, span), span.shape[1]
        else:
            codes = pd.factorize(column)[0]
            left = own - pd.DataFrame(own).groupby(codes).transform("mean").to_numpy()
            used = codes.max() + 1
        if used > len(own) / 2 or not own.any():
            return 0.0
        unexplained = (left**2).sum() / (len(own) - used) / ((own**2).sum() / (len(own) - 1))
        # A little is charged for each category, so that a subject does not beat its habitat.
        return float(1 - unexplained - 0.002 * np.sqrt(used))

    return _best(metadata, share)


def column_for_pairs(pairs: Ints, metadata: pd.DataFrame) -> str | None:
    """By how much more often than chance the pairs share a value, or lie close in a number."""

    def share(column: pd.Series) -> float:
        codes = pd.factorize(column)[0]
        own = pairs[(codes[pairs] >= 0).all(axis=1)]
        if not len(own):
            return 0.0
        chance = np.sum((np.bincount(codes[codes >= 0]) / (codes >= 0).sum()) ** 2)
        # A coarse column, such as sex, is shared whenever the subject is, and says less.
        same = np.equal(*codes[own].T).mean() - chance
        if not pd.api.types.is_float_dtype(column):
            return float(same)
        gaps = np.abs(np.subtract(*column.rank(pct=True).to_numpy()[own].T))
        return float(max(same, 0.8 * (1 - chance - 3 * gaps.mean())))  # chance gives gaps of 1/3

    return _best(metadata, share)


def _best(metadata: pd.DataFrame, share: Callable[[pd.Series], float]) -> str | None:
    shares = {
        str(name): share(column)
        for name, column in metadata.items()
        if column.count() >= len(column) / 2 and column.nunique() > 1
    }
    best = max(shares, key=shares.__getitem__, default=None)
    return best if best is not None and shares[best] >= _LEAST_SHARE else None
