"""The mathematics that is our own, against its definitions and exact distributions."""

import numpy as np
import pytest
import shared_data
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from studies import counts, data_of, problem

from q2_micronet.arrays import generator
from q2_micronet.estimators.closure import unbiased_correlation
from q2_micronet.estimators.evidence import null_skew, of_scores
from q2_micronet.estimators.selection import select
from q2_micronet.estimators.spiec_easi import Neighbourhoods
from q2_micronet.prepare.adjustment import Adjustment
from q2_micronet.prepare.depth import dominant_features, response_to_depth
from q2_micronet.prepare.scores import normal_scores
from q2_micronet.settings.recipe import Adjusting
from q2_micronet.simulation.models import sequence
from q2_micronet.solvers.conditional import z_score
from q2_micronet.workers import Workers


def left_by(columns, values):
    columns = np.column_stack([np.ones(len(values)), columns])
    return values - columns @ np.linalg.lstsq(columns, values, rcond=None)[0]


@pytest.mark.parametrize("n", [100, 200])
def test_the_adjustment_is_least_squares_on_covariates_groups_and_depth(n):
    rng = np.random.default_rng(0)
    table = rng.poisson(rng.lognormal(1, 1, (n, 1)) * rng.lognormal(0, 0.5, (n, 40)))
    covariates, groups, values = rng.normal(size=(n, 2)), np.arange(n) % 3, rng.normal(size=(n, 40))
    adjustment = Adjustment(
        data_of(table, covariates=covariates, groups=groups), Adjusting(adjust_structure=False)
    )
    baseline = np.log1p(table).mean(axis=1)
    columns = [*covariates.T, groups == 1, groups == 2, baseline, (table > 0).sum(axis=1)]
    columns += [baseline**2] * (n >= 150)
    np.testing.assert_allclose(
        adjustment(values).values, left_by(np.transpose(columns), values), atol=1e-9
    )
    assert adjustment(values).freedom == n - 1 - len(columns)


def test_the_response_to_depth_is_the_slope_of_the_mean_log_count():
    rates, reads = np.array([0.1, 1, 5, 80]), np.arange(400)[:, None]

    def mean_log(scale):
        return (stats.poisson.pmf(reads, scale * rates) * np.log1p(reads)).sum(axis=0)

    drawn = np.random.default_rng(0).poisson(rates, (200_000, 4))
    exact = (mean_log(1.001) - mean_log(1)) / np.log(1.001)
    np.testing.assert_allclose(response_to_depth(drawn), exact, atol=0.003)


def test_only_a_feature_that_takes_most_reads_is_dominant_and_keeps_its_blooms():
    rng = np.random.default_rng(0)
    logs = rng.normal(0, 1, (300, 50)) + 5 * (np.arange(50) == 7)
    data = data_of(sequence(np.exp(logs), np.full(300, 5000), rng))
    assert np.flatnonzero(dominant_features(data.blocks[0])).tolist() == [7]
    adjusted = Adjustment(data, Adjusting(adjust_structure=False)).clr(data.logs(1)).values
    assert np.corrcoef(adjusted[:, 7], logs[:, 7])[0, 1] > 0.95


def test_normal_scores_without_zeros_are_those_of_the_ranks():
    table = counts(200, 12, absence=0, depth=10**7) + 1
    ratios = np.log(table) - np.log1p(table).mean(axis=1, keepdims=True)
    expected = stats.norm.ppf(stats.rankdata(ratios, axis=0) / 200.5)
    np.testing.assert_allclose(
        normal_scores(data_of(table), Workers()).values, expected, atol=0.05, rtol=0.1
    )


def test_a_zero_gets_the_mean_score_below_its_samples_limit():
    rng = np.random.default_rng(0)
    latent, depth = rng.normal(size=4000), rng.choice([1.0, 20.0], 4000)
    others = np.round(np.outer(depth, np.full(60, 1000)))
    reads = 0.2 * depth * np.exp(2 * latent)
    table = np.column_stack([np.where(reads > np.log(2), reads, 0), others])
    scores = normal_scores(data_of(table), Workers()).values[:, 0]
    for own in (1, 20):
        zeros = (table[:, 0] == 0) & (depth == own)
        assert scores[zeros].mean() == pytest.approx(latent[zeros].mean(), abs=0.06)


@pytest.mark.parametrize("sizes", [[20], [12, 8]])
def test_closure_is_taken_out_of_an_exact_covariance(sizes):
    spread = np.linspace(0.7, 2, 20)
    truth = np.eye(20)
    truth[2, 5] = truth[5, 2] = 0.5
    truth[3, 15] = truth[15, 3] = -0.4
    data = data_of(*(np.ones((500, size)) for size in sizes))
    same = np.equal.outer(data.domain, data.domain)
    centring = np.eye(20) - same / same.sum(axis=0)
    exact = np.linalg.qr(stats.zscore(np.random.default_rng(0).normal(size=(5000, 20))))[0]
    closed = exact @ np.linalg.cholesky(truth).T * spread @ centring
    assert np.abs(np.corrcoef(closed.T) - truth).max() > 0.09
    np.testing.assert_allclose(
        unbiased_correlation(closed, data.indicators(), 5000), truth, atol=0.01
    )


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(10, 200), st.integers(3, 40), st.floats(0, 5), st.integers(1, 3))
def test_the_correlation_matrix_is_valid_however_the_community_covaries(n, p, strength, factors):
    rng = np.random.default_rng(n * p)
    logs = rng.normal(size=(n, p)) + strength * rng.normal(size=(n, factors)) @ rng.exponential(
        size=(factors, p)
    )
    values = logs - logs.mean(axis=1, keepdims=True)
    matrix = unbiased_correlation(values - values.mean(axis=0), np.ones((p, 1)), n - 1)
    assert np.linalg.eigvalsh(matrix.astype(float))[0] > -1e-5
    np.testing.assert_array_equal(np.diag(matrix), 1)


@pytest.mark.parametrize("name", ["crc", "mice", "baboons"])
def test_the_correlation_matrix_of_a_real_table_is_positive_definite(name):
    table = shared_data.table(name).iloc[:1200]
    data = data_of(table.loc[:, (table > 0).mean() >= 0.2].to_numpy())
    matrix = of_scores(Adjustment(data, Adjusting(adjust_structure=False))).matrix
    assert np.linalg.eigvalsh(matrix.astype(float))[0] > 1e-3


def test_the_estimated_noise_of_a_score_is_what_two_readings_of_the_same_samples_show():
    rng = np.random.default_rng(0)
    abundances = np.exp(np.linspace(-3, 3, 60) + 1.6 * rng.normal(size=(3000, 60)))
    first, second = (
        normal_scores(data_of(sequence(abundances, np.full(3000, 4000), rng)), Workers())
        for _ in "12"
    )
    agreement = np.diag(np.corrcoef(first.values.T, second.values.T), 60)
    assert np.corrcoef(first.noise, 1 - agreement)[0, 1] > 0.95
    assert first.noise.mean() == pytest.approx(1 - agreement.mean(), rel=0.35)


def shuffled_correlations(values, count):
    rng, (first, second) = np.random.default_rng(1), stats.zscore(values).T
    return rng.permuted(np.tile(first, (count, 1)), axis=1) @ second / len(first)


def test_the_null_skew_is_that_of_the_correlation_under_shuffling():
    values = stats.zscore(np.random.default_rng(0).random((150, 2)) < [0.08, 0.12])
    found = stats.skew(shuffled_correlations(values, 100_000))
    assert null_skew(values).prod() == pytest.approx(found, rel=0.06)


def test_the_skew_correction_makes_the_upper_tail_normal():
    values = stats.zscore(np.random.default_rng(0).exponential(size=(100, 2)) ** 1.3)
    r = np.quantile(shuffled_correlations(values, 100_000), stats.norm.cdf(3))
    assert z_score(r, 99.0, 0.0) > 3.3
    assert z_score(r, 99.0, null_skew(values).prod()) == pytest.approx(3, abs=0.2)


def test_stars_chooses_the_last_penalty_that_an_independent_lasso_finds_stable():
    lasso_path = pytest.importorskip("sklearn.linear_model").lasso_path
    table = counts(100, 12, absence=0)
    selection = select(problem(Neighbourhoods, table, "spiec_easi", selection="stars")).selection
    penalties = [point.x for point in selection.path]
    linked = np.zeros((20, 12, 12, len(penalties)), dtype=bool)
    for number, found in enumerate(linked):
        logs = np.log1p(table[generator(0, number).choice(100, 80, replace=False)])
        scaled = stats.zscore(logs - logs.mean(axis=1, keepdims=True))
        for node in range(12):
            others = scaled * (np.arange(12) != node)
            found[node] = lasso_path(others, scaled[:, node], alphas=penalties, tol=1e-10)[1] != 0
    shares = (linked | linked.transpose(0, 2, 1, 3)).mean(axis=0)[np.triu_indices(12, 1)]
    instability = (4 * shares * (1 - shares)).mean(axis=0)
    np.testing.assert_allclose([point.y for point in selection.path], instability, atol=0.004)
    assert selection.penalty == pytest.approx(penalties[(instability > 0.05).argmax() - 1])
