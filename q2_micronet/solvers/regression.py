"""Least-squares adjustment."""

from collections.abc import Iterable

import numpy as np

from q2_micronet.arrays import Floats


def basis(columns: Floats) -> Floats:
    """Orthonormal columns that span an intercept, which comes first, and the given columns."""
    n = len(columns)
    varying = columns[:, np.ptp(columns, axis=0) > 1e-12 * np.abs(columns).max(axis=0, initial=0)]
    centred = varying - varying.mean(axis=0)
    vectors, sizes, _ = np.linalg.svd(centred / centred.std(axis=0), full_matrices=False)
    return np.column_stack([np.full(n, n**-0.5), vectors[:, sizes > 1e-7 * n**0.5]])


def residuals(values: Floats, span: Floats) -> Floats:
    """What an orthonormal `span` leaves unexplained in each column of `values`."""
    fitted = span @ (span.T @ values)
    return np.subtract(values, fitted, out=fitted)


def added_directions(span: Floats, columns: Iterable[Floats]) -> list[Floats]:
    """What each column adds to an orthonormal span, by Gram-Schmidt; zero if it adds nothing.

    Samples run along the last axis, so each of many regressions may have columns of its own.
    """
    found: list[Floats] = []
    for column in columns:
        new = residuals(column.T, span).T
        for unit in found:
            new = new - unit * (new * unit).sum(axis=-1, keepdims=True)
        size, before = (np.linalg.norm(own, axis=-1, keepdims=True) for own in (new, column))
        found.append(np.divide(new, size, out=np.zeros(new.shape), where=size > 1e-7 * before))
    return found


def covariance(values: Floats) -> Floats:
    """With divisor n, as in the papers."""
    centred = values - values.mean(axis=0)
    return centred.T @ centred / len(values)


def correlation(matrix: Floats) -> Floats:
    """A covariance matrix on the unit scale. A constant column correlates with nothing."""
    scale = 1 / np.sqrt(np.maximum(np.diag(matrix), 1e-12))
    scaled = matrix * scale[:, None]
    scaled *= scale
    np.fill_diagonal(scaled, 1.0)
    return scaled
