"""Least-squares adjustment."""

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
    return values - span @ (span.T @ values)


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
