"""Where each feature's variance lies, which sets how much two features agree by chance."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from q2_micronet.arrays import Floats
from q2_micronet.prepare.adjustment import Adjustment
from q2_micronet.prepare.places import components
from q2_micronet.solvers.regression import residuals

#: The rank to which `unevenness` is cut.
_UNEVEN_COLUMNS = 24
#: The share of it that is believed. The rest is chance, and the pair's own association, which
#: also makes their squares agree. benchmarks/constants.py varies it.
_UNEVEN_SHARE = 0.7


def unevenness(adjustment: Adjustment, values: Floats) -> Floats:
    """Features by a few columns, from adjusted values.

    Two features that vary only in the same habitat, or the same weeks, have fewer samples to
    agree in by chance. The variance of their correlation is one plus their rows' product.
    """
    parts = [np.empty((values.shape[1], 0)), *_uneven_measurements(adjustment, values)]
    if not adjustment.is_slight:
        parts.append(_uneven_squares(adjustment, values))
    return np.ascontiguousarray(np.hstack(parts))


def _uneven_measurements(adjustment: Adjustment, values: Floats) -> Iterator[Floats]:
    """From blanks in the same samples, and from varying only between subjects."""
    measured = adjustment.data.measured
    if adjustment.partly_known:
        weights = np.array([known / known.mean() - 1 for _, known in adjustment.partly_known])
        vectors, sizes, _ = np.linalg.svd(weights / len(values) ** 0.5, full_matrices=False)
        part = np.zeros((len(measured), min(len(sizes), _UNEVEN_COLUMNS)))
        for (features, _), row in zip(adjustment.partly_known, vectors * sizes):
            part[features] = row[:_UNEVEN_COLUMNS]
        yield part
    if measured.any():
        yield profiles(adjustment, values)


def profiles(adjustment: Adjustment, values: Floats) -> Floats:
    """A row for each adjusted column: how much more of it lies between subjects than is usual.

    No whitening can spread out what is the same in all of a subject's samples. The variance
    of a correlation grows by the product of two rows.
    """
    units, n = adjustment.subjects, len(values)
    sizes = np.bincount(units)
    if not (adjustment.structure.stages and len(sizes) < n):
        return np.empty((values.shape[1], 0))
    means = sparse.csr_matrix((sizes[units] ** -0.5, (units, np.arange(n))))
    expected = max(len(sizes) - ((means @ adjustment.span) ** 2).sum(), 1) / (
        n - adjustment.span.shape[1]
    )
    between = ((means @ values) ** 2).sum(axis=0) / ((values**2).sum(axis=0) + 1e-12)
    return ((between - expected) / np.sqrt(expected * max(1 - expected, 1 / n)))[:, None]


def _uneven_squares(adjustment: Adjustment, values: Floats) -> Floats:
    squares = values**2
    squares = squares / (squares.mean(axis=0) + 1e-12) - 1
    left = residuals(squares, adjustment.span)
    slow = (stage.slow_parts(left) for stage in adjustment.structure.stages[:1])
    parts = np.vstack([adjustment.span.T @ squares, *slow]).T * np.sqrt(_UNEVEN_SHARE / len(values))
    if parts.shape[1] > _UNEVEN_COLUMNS:
        parts = parts @ components(parts, _UNEVEN_COLUMNS).loadings
    return parts
