"""Correlations of the absolute abundances, from values that have lost some directions.

Closure hides each sample's total, so the values say nothing along one direction per table. A
hidden factor that was regressed out takes one more. Their covariances are then biased by about one
over the number of features. Both steps here give a valid correlation matrix by construction.
"""

import numpy as np

from q2_micronet.arrays import Floats, slices, variances
from q2_micronet.solvers.regression import correlation

_POLISHES = 12
#: A correlation this many typical sizes away from zero has a quarter of the weight in the polish.
_OUTLYING = 3
#: Beyond this many features, the bias that the polish removes is too small to matter.
_MOST_POLISHED = 1000
#: The polish leaves at least this share of the variance in every direction.
_KEPT_SHARE = 0.1


def unbiased_correlation(values: Floats, hidden: Floats, freedom: float) -> Floats:
    """In single precision. `hidden` has a column for each direction that the values have lost."""
    n, p = values.shape
    spread: Floats = np.sqrt(variances(values)) + 1e-6
    units, spread = _completed(values, hidden, _completed(values, hidden, spread)[1])
    matrix: Floats = units.T @ units
    np.fill_diagonal(matrix, 1)
    if p <= min(n / 2, _MOST_POLISHED):
        matrix = _polished(matrix.astype(float), hidden / spread[:, None], freedom)
    return matrix.astype(np.float32, copy=False)


def _completed(values: Floats, hidden: Floats, spread: Floats) -> tuple[Floats, Floats]:
    """Rows whose products sum to the correlation, if independent features have this spread; and
    the spread that they then have.

    Each sample's place along the hidden directions is estimated by weighted least squares and
    taken out. The error of that estimate, which every pair has then lost, comes back as new rows.
    """
    vectors, sizes, _ = np.linalg.svd(hidden / spread[:, None], full_matrices=False)
    vectors = vectors[:, sizes > 1e-7 * sizes[0]]
    directions, weights = vectors.T * spread, vectors / spread[:, None]
    n, p = values.shape
    rows, squares = np.empty((n + len(directions), p), np.float32), (directions**2).sum(axis=0)
    for own in slices(n, p):
        rest = (values[own] - values[own] @ weights @ directions) / np.sqrt(n)
        squares += np.einsum("ij,ij->j", rest, rest)
        rows[:n][own] = rest
    rows[n:], spread = directions, np.sqrt(squares) + 1e-6
    rows /= spread.astype(np.float32)
    return rows, spread


def _polished(matrix: Floats, hidden: Floats, freedom: float) -> Floats:
    """Features are not independent, so a bias a_i b_j + b_i a_j is left along each direction b.

    Most pairs are unrelated, so a fit that passes over large correlations finds a. If taking it
    all out would not leave a valid matrix, then the community really does vary as a whole, and
    little is taken out.
    """
    hidden = np.linalg.qr(hidden)[0]
    (p, count), left = hidden.shape, matrix
    shifts, squares = np.zeros(hidden.shape), (hidden[:, :, None] * hidden[:, None]).reshape(p, -1)
    scale = _OUTLYING * max(np.median(np.abs(matrix)) / 0.6745, freedom**-0.5)
    for step in range(_POLISHES):
        if step % 4 == 3:
            scale = _OUTLYING * max(np.median(np.abs(left)) / 0.6745, freedom**-0.5)
        weights = 1 / (1 + (left / scale) ** 2) ** 2
        np.fill_diagonal(weights, 0)
        grams = (weights @ squares).reshape(p, count, count) + 1e-3 * np.eye(count)
        change = np.linalg.solve(grams, ((weights * left) @ hidden)[..., None])[..., 0]
        # Half of what all features share belongs to each end of a pair.
        shifts -= change - hidden @ (hidden.T @ change) / 2
        left = matrix + shifts @ hidden.T + hidden @ shifts.T
    # The largest share of the variance, in any direction, that the whole change would remove.
    both = np.hstack([shifts, hidden])
    inner = both.T @ np.linalg.solve(matrix + 1e-6 * np.eye(p), both)
    removed = -np.linalg.eigvals(np.roll(inner, count, axis=0)).real.min()
    allowed = (1 - _KEPT_SHARE) / max(removed, 1 - _KEPT_SHARE)
    return correlation(matrix + allowed**3 * (left - matrix))
