"""The hurdle regression against finite differences, optimality conditions and other solvers."""

import numpy as np
import pytest
from studies import counts, problem

from q2_micronet.estimators.hurdle import HurdleProblem
from q2_micronet.solvers import hurdle, newton


def design(table, node):
    """The response and the predictors' columns, straight from the paper's definitions."""
    v = (table > 0).astype(float)
    logs = np.log(np.where(table > 0, table, 1))
    y = v * (logs - logs.sum(axis=1, keepdims=True) / v.sum(axis=1, keepdims=True))
    y = v * (y - y.sum(axis=0) / v.sum(axis=0))
    columns = np.stack([y, v - v.mean(axis=0)], axis=2)
    share, variance = v[:, node].mean(), (y[:, node] ** 2).sum() / v[:, node].sum()
    information = columns.var(axis=0)[:, :, None] * [share * (1 - share), share * variance]
    return y[:, node], v[:, node], columns.reshape(len(y), -1), information.reshape(-1, 4) + 0.1


def loss(y, v, g, h, k):
    logit = g + h**2 / (2 * k) - np.log(k / (2 * np.pi)) / 2
    return -np.mean(v * g + y * h - k * y**2 / 2 - np.logaddexp(0, logit))


def solved(estimator, table, penalty):
    """Per node: its first three parameters, and a row of four for every predictor."""
    fits = next(problem(HurdleProblem, table, estimator, penalty=penalty).path([penalty])).state
    for fit in fits:
        assert fit.converged
        blocks = np.zeros((table.shape[1], 4))
        blocks[fit.members] = fit.theta[5:].reshape(-1, 4)
        yield fit.theta[:3], blocks


def numeric_gradient(function, x, step=1e-6):
    steps = step * np.eye(x.size).reshape(-1, *x.shape)
    return np.array([function(x + d) - function(x - d) for d in steps]) / (2 * step)


def test_derivatives_match_finite_differences():
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(4, 50)).astype(np.float32)
    v = (rng.random(50) < 0.6).astype(float)
    y, theta = v * rng.normal(size=50), np.r_[1.3, rng.normal(0, 0.3, 8)]
    response = hurdle.Response(y, v, True, True, 0.0)

    def expected(t):
        return loss(y, v, t[1::2] @ columns, t[2::2] @ columns, t[0])

    state = hurdle.evaluate(columns, response, theta)
    hessian, gradient = hurdle.derivatives(columns, state, theta, np.zeros(9))
    assert state.presence_loss + state.value_loss == pytest.approx(expected(theta))
    np.testing.assert_allclose(gradient, numeric_gradient(expected, theta), atol=1e-7)
    second = numeric_gradient(lambda t: numeric_gradient(expected, t, 1e-4), theta, 1e-4)
    np.testing.assert_allclose(hessian, second, atol=1e-5)


@pytest.mark.parametrize("penalty", [0.3, 0.1])
def test_solution_meets_the_optimality_conditions(penalty):
    table = counts(120, 10)
    for node, ((k, g, h), blocks) in enumerate(solved("cozine", table, penalty)):
        y, v, columns, weights = design(table, node)

        def objective(t, y=y, v=v, columns=columns, k=k, g=g, h=h):
            linear = columns @ t.reshape(-1, 2)
            return loss(y, v, g + linear[:, 0], h + linear[:, 1], k)

        if v.all():
            continue
        gradient = numeric_gradient(objective, blocks).reshape(-1, 4)
        for j in set(range(10)) - {node}:
            if norm := np.sqrt(weights[j] @ blocks[j] ** 2):
                pull = penalty * weights[j] * blocks[j] / norm
                np.testing.assert_allclose(gradient[j], -pull, atol=1e-4)
            else:
                assert np.sqrt((gradient[j] ** 2 / weights[j]).sum()) <= penalty * 1.001


def test_solution_matches_cvxpy():
    cp = pytest.importorskip("cvxpy")
    table, penalty = counts(50, 5, absence=0.3), 0.12
    node = int(np.abs((table > 0).mean(axis=0) - 0.6).argmin())
    y, v, columns, weights = design(table, node)
    t, base, k = cp.Variable((10, 2)), cp.Variable(2), cp.Variable(pos=True)
    g, h = base[0] + columns @ t[:, 0], base[1] + columns @ t[:, 1]
    squares = cp.hstack([cp.quad_over_lin(h[s], 2 * k) for s in range(50)])
    logit = g + squares - cp.log(k / (2 * np.pi)) / 2
    fit = (cp.sum(cp.logistic(logit)) - v @ g - y @ h + k * (y @ y) / 2) / 50
    scaled = cp.multiply(np.sqrt(weights), cp.reshape(t, (5, 4), order="C"))
    objective = cp.Minimize(fit + penalty * cp.sum(cp.norm(scaled, axis=1)))
    cp.Problem(objective, [t[2 * node : 2 * node + 2] == 0]).solve()
    ours = list(solved("cozine", table, penalty))[node][1]
    assert ours.any()
    np.testing.assert_allclose(ours, t.value.reshape(5, 4), atol=2e-3)


def test_ising_matches_cvxpy():
    cp = pytest.importorskip("cvxpy")
    table, penalty = counts(200, 6, absence=0.4), 0.01
    present = (table > 0).astype(float)
    for node, (_, blocks) in enumerate(solved("ising", table, penalty)):
        slopes, intercept = cp.Variable(6), cp.Variable()
        logit = intercept + present @ slopes
        fit = (cp.sum(cp.logistic(logit)) - present[:, node] @ logit) / 200
        cp.Problem(cp.Minimize(fit + penalty * cp.norm1(slopes)), [slopes[node] == 0]).solve()
        np.testing.assert_allclose(blocks[:, 2], slopes.value, atol=2e-3)
        assert not blocks[:, [0, 1, 3]].any()


def test_block_losses_are_wald_statistics():
    rng = np.random.default_rng(1)
    root = rng.normal(size=(30, 11))
    hessian, gradient, theta = root.T @ root, rng.normal(size=11), rng.normal(size=11)
    estimate, covariance = theta - np.linalg.solve(hessian, gradient), np.linalg.inv(hessian)
    blocks = slice(3, 7), slice(7, 11)
    expected = [estimate[b] @ np.linalg.solve(covariance[b, b], estimate[b]) for b in blocks]
    np.testing.assert_allclose(newton.block_losses(hessian, gradient, theta, 3), expected)
