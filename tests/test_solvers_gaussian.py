"""The solvers on covariance matrices, against optimality conditions and independent solvers."""

import numpy as np
import pytest
import studies
from studies import counts, problem

from q2_micronet import simulate
from q2_micronet.estimators.cclasso import Cclasso
from q2_micronet.estimators.cdtr import Cdtr, positive_definite
from q2_micronet.estimators.dcdtr import Dcdtr
from q2_micronet.estimators.gcoda import Gcoda
from q2_micronet.estimators.joint_glasso import JointGlasso
from q2_micronet.estimators.selection import solve_at
from q2_micronet.estimators.spiec_easi import GraphicalLasso, Neighbourhoods
from q2_micronet.solvers import cclasso, conditional, sparcc

cp = pytest.importorskip("cvxpy")
P = 10
OFF = 1 - np.eye(P)
both_layouts = pytest.mark.parametrize("domain", [[0] * P, [0] * 6 + [1] * 4], ids=["one", "two"])


def data_of(domain=(0,) * P, grouped=0):
    tables = np.split(counts(120, P, absence=0), np.flatnonzero(np.diff(domain)) + 1, axis=1)
    return studies.data_of(*tables, groups=(np.arange(120) % 3 == 0) * grouped)


def centring(data):
    same = np.equal.outer(data.domain, data.domain)
    return np.eye(P) - same / same.sum(axis=0)


def clr_covariance(data, rows=slice(None)):
    return np.cov((np.log1p(data.counts[rows]) @ centring(data)).T, bias=True)


def unit(s):
    return s / np.sqrt(np.outer(np.diag(s), np.diag(s)))


def root(matrix):
    values, vectors = np.linalg.eigh(matrix)
    return vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T


def solve(kind, data, estimator, penalty, **settings):
    solution = solve_at(problem(kind, data, estimator, penalty=penalty, **settings), penalty)
    assert solution.converged
    assert 0 < len(solution.pairs) <= P * (P - 1) / 2
    return solution.state


def minimum(objective, *constraints):
    return cp.Problem(cp.Minimize(objective), constraints).solve(solver="CLARABEL")


def l1(matrix, weights=1):
    return cp.sum(cp.abs(cp.multiply(weights * np.ones((P, P)), matrix)))


def assert_optimal(gradient, solution, penalties, tolerance=1e-4):
    distance = np.where(
        solution != 0,
        np.abs(gradient + penalties * np.sign(solution)),
        np.abs(gradient) - penalties,
    )
    assert distance.max() < tolerance


def test_neighbourhood_lasso():
    data = data_of()
    r, (batch,) = unit(clr_covariance(data)), solve(Neighbourhoods, data, "spiec_easi", 0.1)
    betas = batch.betas
    assert_optimal((betas @ r - r) * OFF, betas, 0.1)
    b = cp.Variable((P, P))
    minimum(cp.sum_squares((np.eye(P) - b) @ root(r)) / 2 + 0.1 * l1(b), cp.diag(b) == 0)
    np.testing.assert_allclose(betas, b.value, atol=1e-4)


def test_neighbourhoods_are_the_same_without_the_whole_correlation_matrix(monkeypatch):
    table = simulate(n_samples=60, n_features=200, graph="band", max_strength=1)[0].to_numpy()
    held = solve_at(problem(Neighbourhoods, table, "spiec_easi", penalty=0.25), 0.25)
    monkeypatch.setattr("q2_micronet.estimators.spiec_easi._MOST_HELD", 0)
    apart = solve_at(problem(Neighbourhoods, table, "spiec_easi", penalty=0.25), 0.25)
    assert len(held.pairs) > 200
    np.testing.assert_array_equal(apart.pairs, held.pairs)
    np.testing.assert_allclose(apart.weight, held.weight, atol=1e-5)


def test_graphical_lasso():
    data = data_of()
    r, ours = (
        unit(clr_covariance(data)),
        solve(GraphicalLasso, data, "spiec_easi", 0.15).precision(),
    )
    assert_optimal(r - np.linalg.inv(ours), ours, 0.15)
    t = cp.Variable((P, P), symmetric=True)
    minimum(-cp.log_det(t) + cp.trace(r @ t) + 0.15 * l1(t))
    np.testing.assert_allclose(ours, t.value, atol=1e-3)


def test_graphical_lasso_is_optimal_when_split_into_components():
    own = problem(GraphicalLasso, counts(80, 400, depth=100_000), "spiec_easi", penalty=0.38)
    t = solve_at(own, 0.38).state.precision()
    assert np.count_nonzero(t) > 600
    assert_optimal(own.r - np.linalg.inv(t), t, 0.38)


@both_layouts
def test_gcoda_is_stationary_and_the_minimum_of_its_own_majoriser(domain):
    data = data_of(domain)
    s, ones = clr_covariance(data), data.indicators()
    ours = solve(Gcoda, data, "gcoda", 0.2).precision()

    def loss(t):
        total = ones.T @ t @ ones
        fit = np.trace(t @ s) - np.trace(np.linalg.solve(total, ones.T @ t @ s @ t @ ones))
        return fit + np.linalg.slogdet(total)[1] - np.linalg.slogdet(t)[1]

    steps = 1e-6 * np.eye(P * P).reshape(-1, P, P)
    gradient = np.reshape([loss(ours + d) - loss(ours - d) for d in steps], (P, P)) / 2e-6
    gradient = (gradient + gradient.T) / 2
    assert_optimal(gradient, ours, 0.2)
    t = cp.Variable((P, P), symmetric=True)
    minimum(-cp.log_det(t) + cp.trace((gradient + np.linalg.inv(ours)) @ t) + 0.2 * l1(t))
    np.testing.assert_allclose(ours, t.value, atol=1e-3)


@both_layouts
@pytest.mark.parametrize("loss", ["cdtr", "acdtr", "cd-trace"])
def test_d_trace_losses(loss, domain):
    data = data_of(domain)
    s, g = clr_covariance(data), centring(data)
    a, c = (g if loss == "cd-trace" else np.eye(P)), (np.eye(P) if loss == "acdtr" else g)
    penalty = 0.4 if loss == "acdtr" else 0.15
    ours = solve(Cdtr, data, "cdtr", penalty, variant=loss).matrix
    assert_optimal((a @ ours @ s + s @ ours @ a) / 2 - c, ours, penalty * OFF, 1e-6)
    t = cp.Variable((P, P), symmetric=True)
    objective = cp.sum_squares(a @ t @ root(s)) / 2 - cp.trace(c @ t) + penalty * l1(t, OFF)
    best, t.value = minimum(objective), ours  # a small table's minimiser need not be unique
    assert objective.value == pytest.approx(best, abs=1e-6)


def test_the_d_trace_path_ends_where_the_loss_is_unbounded():
    own = problem(Cdtr, counts(12, 30, absence=0), "cdtr")
    penalties = list(own.top * np.geomspace(1, 0.01, 40))
    reached = [solution.penalty for solution in own.path(penalties)]
    # The loss is unbounded exactly where a direction with no curvature beats its penalty.
    values, vectors = np.linalg.eigh(own.s)
    flat, inner = vectors[:, values < 1e-8], cp.Variable((19, 19), symmetric=True)
    d = flat @ inner @ flat.T
    size = cp.sum(cp.abs(cp.multiply(1 - np.eye(30), d)))
    threshold = -minimum(-cp.trace(own.loss.c @ d), size <= 1)
    assert threshold < reached[-1] < 1.4 * threshold
    with pytest.raises(ValueError, match="no minimum at penalty"):
        solve_at(own, threshold / 2)


def test_an_indefinite_estimate_is_made_positive_definite_with_its_zeros():
    matrix = np.array([[1.0, 2, 0], [2, 1, 0.5], [0, 0.5, 1]])
    raised = positive_definite(matrix)
    assert 0 < np.linalg.eigvalsh(raised)[0] < 1e-3
    np.testing.assert_array_equal(np.triu(raised, 1), np.triu(matrix, 1))


@both_layouts
def test_cclasso(domain):
    data = data_of(domain)
    s, g = clr_covariance(data), centring(data)
    loss = problem(Cclasso, data, "cclasso").whole
    ours, converged = cclasso.minimise(loss, 0.05, np.diag(np.diag(s)), 1e-9)
    weighted = (g @ ours @ g - s) / np.diag(s)
    assert converged
    assert_optimal(g @ (weighted + weighted.T) @ g / 2, ours, 0.05 * OFF, 1e-6)
    c = cp.Variable((P, P), symmetric=True)
    error = (g @ c @ g - s) @ np.diag(np.diag(s) ** -0.5)
    best = minimum(cp.sum_squares(error) / 2 + 0.05 * l1(c, OFF))
    assert loss.value(ours) + 0.05 * np.abs(ours * OFF).sum() == pytest.approx(best, rel=1e-6)


def group_covariances(data):
    return [clr_covariance(data, data.design.groups == group) for group in (0, 1)]


def test_dcdtr():
    data = data_of(grouped=1)
    (a, b), ours = group_covariances(data), solve(Dcdtr, data, "dcdtr", 0.1).matrix
    assert_optimal((a @ ours @ b + b @ ours @ a) / 2 - (a - b), ours, 0.1, 1e-6)
    d = cp.Variable((P, P), symmetric=True)
    minimum(cp.sum_squares(root(a) @ d @ root(b)) / 2 - cp.trace((a - b) @ d) + 0.1 * l1(d))
    np.testing.assert_allclose(ours, d.value, atol=1e-3)


def test_l1_minimisation():
    data = data_of(grouped=1)
    a, b = group_covariances(data)
    ours = solve(Dcdtr, data, "dcdtr", 0.1, variant="l1-min").matrix
    assert np.abs((a @ ours @ b + b @ ours @ a) / 2 - (a - b)).max() <= 0.1 + 1e-6
    d = cp.Variable((P, P), symmetric=True)
    best = minimum(l1(d), cp.abs((a @ d @ b + b @ d @ a) / 2 - (a - b)) <= 0.1)
    assert np.abs(ours).sum() == pytest.approx(best, rel=1e-5)


def joint(variant):
    data = data_of(grouped=1)
    ours = solve(JointGlasso, data, "joint_glasso", 0.04, variant=variant, sparsity_penalty=0.08)
    return np.array([unit(s) for s in group_covariances(data)]), ours


@pytest.mark.parametrize("variant", ["fused", "group"])
def test_joint_graphical_lasso_matches_cvxpy(variant):
    r, ours = joint(variant)
    t = [cp.Variable((P, P), symmetric=True) for _ in r]
    own = sum(-cp.log_det(x) + cp.trace(s @ x) + 0.08 * l1(x, OFF) for x, s in zip(t, r))
    stacked = cp.vstack([cp.vec(cp.multiply(OFF, x), order="C") for x in t])
    tie = l1(t[0] - t[1], OFF) if variant == "fused" else cp.sum(cp.norm(stacked, axis=0))
    minimum(own + 0.04 * tie)
    np.testing.assert_allclose(ours, [x.value for x in t], atol=1e-3)


@pytest.mark.parametrize(("variant", "name"), [("fused", "FGL"), ("group", "GGL")])
def test_joint_graphical_lasso_matches_gglasso(variant, name):
    admm = pytest.importorskip("gglasso.solver.admm_solver")
    r, ours = joint(variant)
    theirs = admm.ADMM_MGL(r, 0.08, 0.04, name, np.stack([np.eye(P)] * 2), tol=1e-10, rtol=1e-9)
    np.testing.assert_allclose(ours, theirs[0]["Theta"], atol=1e-5)


def test_sparcc_recovers_basis_variances_once_the_correlated_pair_is_excluded():
    truth, g = np.diag(np.linspace(1, 3, P)), centring(data_of())
    truth[1, 4] = truth[4, 1] = 1.2
    np.testing.assert_allclose(sparcc.basis_variances(g @ truth @ g), np.diag(truth))


def known(matrix, noise=0.0):
    odds = np.full(P, noise)
    return conditional.Correlations(
        matrix.astype(np.float32), np.zeros(P), odds, np.empty((P, 0)), 5e4, 0.0, 0.0, 1.0
    )


CHAIN = 0.6 ** np.abs(np.subtract.outer(np.arange(P), np.arange(P)))


def test_stepwise_finds_a_chain_and_its_partial_correlations():
    scores = np.empty(P, dtype=np.float32)
    chosen = conditional.score_node(known(CHAIN), 4, scores, 0.0)
    assert sorted(chosen) == [3, 5]
    np.testing.assert_allclose(np.delete(scores, chosen), 0, atol=1e-3)
    expected = -unit(np.linalg.inv(CHAIN[3:6, 3:6]))[0, 1]
    assert conditional.test_pair(known(CHAIN), 4, 3, chosen)[0] == pytest.approx(expected, 1e-4)


def test_what_leaks_through_a_noisy_neighbour_is_subtracted():
    noisy, middle = unit(CHAIN + 0.15 * np.eye(P)), np.array([4])
    assert conditional.test_pair(known(noisy), 3, 5, middle)[1] > 10
    assert conditional.test_pair(known(noisy, 0.15), 3, 5, middle)[1] == pytest.approx(0, abs=0.1)


def test_a_whole_row_of_scores_is_that_of_its_pairs():
    own, scores = (
        known(np.corrcoef(counts(60, P).T), 0.1)._replace(freedom=60.0),
        np.empty(P, np.float32),
    )
    chosen = conditional.score_node(own, 2, scores, 0.0)
    pairs = [conditional.test_pair(own, 2, other, chosen)[1] for other in range(P) if other != 2]
    assert len(chosen)
    np.testing.assert_allclose(np.delete(scores, 2), pairs, atol=1e-4)
