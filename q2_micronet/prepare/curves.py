"""Smooth curves in a numeric column: a covariate, a gradient, or time."""

import numpy as np
from scipy.interpolate import BSpline

from q2_micronet.arrays import Floats, Ints
from q2_micronet.solvers.regression import basis, residuals

#: Samples that each column of a curve needs, so that a curve never costs over 5% of them.
SAMPLES_PER_COLUMN = 20
_MOST_TREND_COLUMNS = 96
#: A part of a trend is shared if its variance is about four standard errors above that of chance.
_SHARED = 4 * 2**0.5


def usual_size(n_samples: int) -> int:
    """The columns of one curve. A cubic spline's bias falls as their fourth power."""
    return int(max(min(n_samples**0.25, n_samples / SAMPLES_PER_COLUMN), 1))


def curve(values: Floats, size: int, among: Floats | None = None) -> Floats:
    """Up to `size` columns: a line, a parabola, or a cubic spline with knots at quantiles.

    The knots are those of the values themselves, or of the ones that they lie `among`.
    """
    distinct = np.unique(values if among is None else among)
    size = min(size, len(distinct) - 1)
    if size <= 1:
        return values[:, None]
    degree = min(size, 3)
    inner = np.quantile(distinct, np.linspace(0, 1, size - degree + 2))
    knots = np.r_[[inner[0]] * degree, inner, [inner[-1]] * degree]
    return BSpline.design_matrix(values, knots, degree).toarray()[:, 1:]


def shared_trend(times: Floats, subjects: Ints, values: Floats) -> Floats:
    """A curve in time, as flexible as the subjects' agreement with each other shows it to be.

    Each subject's own samples are correlated in time, so only agreement between subjects counts:
    along a direction that they do not share, the square of their sum is the sum of their squares.
    """
    size, most = min(usual_size(len(times)), 3), min(len(times) // 3, _MOST_TREND_COLUMNS)
    span = basis(curve(times, size))
    order = np.argsort(subjects, kind="stable")
    rows = np.split(order, np.flatnonzero(np.diff(subjects[order])) + 1)
    while len(rows) > 1 and size < min(most, len(np.unique(times)) - 1):
        size = min(2 * size, most)
        wider = basis(curve(times, size))
        vectors, lengths, _ = np.linalg.svd(residuals(wider, span), full_matrices=False)
        new = vectors[:, : wider.shape[1] - span.shape[1]]
        new = new[:, lengths[: new.shape[1]] > 0.5]
        left = residuals(values, span)
        apart = sum(((new[own].T @ left[own]) ** 2).sum(axis=0) for own in rows)
        together = ((new.T @ left) ** 2).sum(axis=0)
        margin = _SHARED / np.sqrt(max(new.shape[1], 1) * values.shape[1])
        if together.sum() <= (1 + margin) * np.sum(apart):
            break
        span = wider
    return span[:, 1:]
