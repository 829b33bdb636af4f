"""Whitening against exact covariances, and the search for relatives against known ones."""

import numpy as np
import pytest

from q2_micronet.prepare.curves import curve, shared_trend
from q2_micronet.prepare.relatives import Relatives, find_relatives
from q2_micronet.prepare.whitening import by_design
from q2_micronet.solvers.regression import basis, residuals

SUBJECTS, TIMES = np.repeat(np.arange(12), 25), np.tile(np.cumsum([1, 1, 2, 1, 3] * 5), 12) * 1.0
SAME = np.equal.outer(SUBJECTS, SUBJECTS)
COVARIANCES = {
    "subjects": (None, 0.6 * SAME + 0.4 * np.eye(300)),
    "series": (TIMES, SAME * (0.3 + 0.6 * 0.8 ** abs(TIMES - TIMES[:, None])) + 0.1 * np.eye(300)),
}
INTERCEPT = basis(np.empty((300, 0)))


def drawn(covariance, count=400):
    return np.linalg.cholesky(covariance) @ np.random.default_rng(0).normal(size=(300, count))


def chance_variance(values):
    """Of the correlation between two independent features, times the number of samples."""
    return len(values) * np.corrcoef(values.T)[np.triu_indices(values.shape[1], 1)].var()


@pytest.mark.parametrize("name", COVARIANCES)
def test_whitened_features_correlate_as_independent_samples_do(name):
    times, covariance = COVARIANCES[name]
    values, related = drawn(covariance), by_design(SUBJECTS, times)
    assert chance_variance(values) > 4
    assert chance_variance(
        related.whiten(values, np.zeros(400), INTERCEPT).values
    ) == pytest.approx(1, abs=0.06)
    assert related.inflation(values) == pytest.approx((covariance**2).sum() / 300, rel=0.15)


@pytest.mark.parametrize("name", COVARIANCES)
def test_a_prediction_is_the_exact_conditional_mean_and_does_not_use_its_own_sample(name):
    times, covariance = COVARIANCES[name]
    values, precision = drawn(covariance), np.linalg.inv(covariance)
    exact = values - precision @ values / np.diag(precision)[:, None]
    predicted = by_design(SUBJECTS, times).predict(values)
    assert (values - predicted).var() == pytest.approx((values - exact).var(), rel=0.08)
    assert np.corrcoef(predicted.ravel(), exact.ravel())[0, 1] > 0.98


def test_columns_are_taken_out_by_generalised_least_squares():
    values, column = drawn(COVARIANCES["series"][1]), np.random.default_rng(1).normal(size=(300, 1))
    related, span = by_design(SUBJECTS, TIMES), basis(column)
    plain, shifted = (
        related.whiten(residuals(own, span), np.zeros(400), span)
        for own in (values, values + 9 * column)
    )
    np.testing.assert_allclose(plain.values, shifted.values, atol=1e-8)
    assert chance_variance(shifted.values) == pytest.approx(1, abs=0.06)


def test_relatives_are_found_and_strangers_are_not():
    groups = np.zeros(300, dtype=int)
    found = find_relatives(drawn(COVARIANCES["subjects"][1], 100), groups)
    assert SAME[tuple(found.pairs.T)].mean() > 0.8
    assert len(set(zip(found.sets(25), SUBJECTS))) == 12
    assert find_relatives(drawn(np.eye(300), 100), groups) is None


def test_sets_are_cut_at_their_weakest_links():
    chain = Relatives(
        7, np.array([[0, 1], [3, 4], [1, 2], [4, 5], [2, 3]]), np.linspace(0.9, 0.5, 5)
    )
    assert [len(set(chain.sets(3)[own])) for own in (slice(3), slice(3, 6), slice(7))] == [1, 1, 3]


@pytest.mark.parametrize("size", [2, 3, 6])
def test_a_curve_holds_any_parabola(size):
    x = np.random.default_rng(0).exponential(size=100)
    np.testing.assert_allclose(residuals((x - 1) ** 2, basis(curve(x, size))), 0, atol=1e-8)


def test_a_trend_is_flexible_only_where_subjects_share_it():
    own = drawn(COVARIANCES["series"][1], 100)
    shared = own + np.outer(np.sin(TIMES / 2), np.random.default_rng(1).normal(size=100))
    assert shared_trend(TIMES, SUBJECTS, own).shape[1] == 3
    assert residuals(np.sin(TIMES / 2), basis(shared_trend(TIMES, SUBJECTS, shared))).std() < 0.15
