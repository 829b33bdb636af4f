"""The samplers against exact distributions, and the graphs against their definitions."""

from itertools import product

import networkx as nx
import numpy as np
import pytest
from scipy import stats
from scipy.integrate import solve_ivp
from studies import study

from q2_micronet import sample_metadata
from q2_micronet.settings.simulation import GRAPHS, HURDLE_MODELS, PRECISION_MODELS
from q2_micronet.simulation import graphs, models
from q2_micronet.simulation.tables import simulate, simulate_groups

N = 40_000


def test_the_gibbs_sampler_has_the_exact_hurdle_distribution():
    g = np.array([[-0.8, 0.4, 0], [0.4, -1.2, -0.3], [0, -0.3, -0.5]])
    h = np.array([[0.3, -0.5, 0], [0.2, -0.4, 0.6], [0, 0.1, 0.2]])
    k = np.array([[1.5, -0.6, 0], [-0.6, 2.0, 0.5], [0, 0.5, 1.0]])
    y = models.hurdle_sample(models.Hurdle(g, h, k), N, np.random.default_rng(0))
    masses, seen = [], []
    for v in map(np.array, product([False, True], repeat=3)):
        # Given the pattern, the density is a normal one, whose integral is known.
        covariance, pull = np.linalg.inv(k[v][:, v]), (v @ h)[v]
        exponent = v @ g @ v + pull @ covariance @ pull / 2
        masses.append(np.exp(exponent) * np.sqrt(np.linalg.det(2 * np.pi * covariance)))
        own = y[((y != 0) == v).all(axis=1)][:, v]
        seen.append(len(own))
        if v.any():
            np.testing.assert_allclose(own.mean(axis=0), covariance @ pull, atol=0.06)
            np.testing.assert_allclose(np.cov(own.T), covariance.squeeze(), atol=0.08)
    assert stats.chisquare(seen, N * np.array(masses) / sum(masses)).pvalue > 0.001


def test_logistic_normal_log_ratios_have_the_exact_covariance():
    settings = {
        "n_features": 3,
        "graph": "exchangeable-band",
        "min_strength": 0.3,
        "max_strength": 0.3,
    }
    table = simulate(n_samples=N, model="logistic-normal", **settings)[0]
    centring = np.eye(3) - 1 / 3
    exact = centring @ np.linalg.inv(0.3 * np.ones((3, 3)) + 0.3 * np.eye(3)) @ centring
    np.testing.assert_allclose(np.cov((np.log(table) @ centring).T), exact, atol=0.05)


def test_gaussian_samples_have_the_inverse_precision():
    precision = np.array([[2.0, -0.8], [-0.8, 1.0]])
    sample = models.gaussian_sample(precision, N, np.random.default_rng(0))
    np.testing.assert_allclose(np.cov(sample.T), np.linalg.inv(precision), atol=0.03)


def test_realistic_counts_have_their_absences_and_multinomial_reads():
    rng = np.random.default_rng(0)
    marginals = models.Marginals(np.zeros(2), np.ones(2), np.array([0.1, 0.4]))
    absent = (marginals.abundances(rng.normal(size=(N, 2))) == 0).mean(axis=0)
    np.testing.assert_allclose(absent, [0.1, 0.4], atol=0.01)
    reads = models.sequence(np.tile([1.0, 3.0], (N, 1)), np.full(N, 4), rng)[:, 0].astype(int)
    assert (
        stats.chisquare(np.bincount(reads), N * stats.binom.pmf(range(5), 4, 0.25)).pvalue > 0.001
    )


def test_a_template_lends_its_prevalences_and_depths():
    template = study()[0]
    table = simulate(template, n_samples=3000, n_features=16)[0]
    assert set(table.sum(axis=1)) <= set(template.sum(axis=1))
    np.testing.assert_allclose(*(np.sort((t > 0).mean()) for t in (table, template)), atol=0.12)


def test_graphs_have_their_shapes():
    def shape(name, **settings):
        return nx.Graph(graphs.graph(name, 50, np.random.default_rng(0), **settings) != 0)

    assert nx.is_isomorphic(shape("band"), nx.path_graph(50))
    assert shape("band", width=4).size() == 49 + 48 + 47 + 46
    assert nx.is_tree(shape("scale-free"))
    assert sorted(dict(shape("hub").degree).values())[-4:] == [1, 15, 16, 16]
    assert min(dict(shape("neighbour", width=5).degree).values()) == 5
    assert nx.density(shape("random", density=0.5)) == pytest.approx(0.5, abs=0.05)
    assert nx.density(shape("block", density=0.3)) == pytest.approx(0.137, abs=0.03)


@pytest.mark.parametrize("name", ["exchangeable-band", "exchangeable-cluster"])
def test_exchangeable_graphs_commute_with_centring(name):
    strengths = graphs.graph(name, 50, np.random.default_rng(0), (0.1, 0.1))
    sigma, centring = np.linalg.inv(graphs.precision(strengths)), np.eye(50) - 1 / 50
    assert np.count_nonzero(strengths) == {"exchangeable-band": 200}.get(name, 450)
    np.testing.assert_allclose(centring @ sigma, sigma @ centring, atol=1e-12)


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("model", [*PRECISION_MODELS, HURDLE_MODELS[2]])
def test_the_smallest_study_is_valid_and_repeats_with_its_seed(graph, model):
    first, again = (simulate(n_samples=5, n_features=3, graph=graph, model=model) for _ in "12")
    assert first[0].equals(again[0])
    assert (first[0] >= 0).all(axis=None)
    assert first[2].edges["weight"].abs().between(1e-9, 1).all()


@pytest.mark.parametrize("model", HURDLE_MODELS)
def test_hurdle_settings_put_the_graph_in_the_named_matrices(model):
    rng, letters = np.random.default_rng(0), model.split("-")[1:]
    matrices = models.hurdle_parameters(graphs.graph("band", 10, rng), "-".join(letters), rng)
    edges = {name: np.count_nonzero(np.triu(m, 1)) for name, m in zip("ghk", matrices)}
    in_k = 4 if "g" in letters else 9
    assert edges == {name: (name in letters) * (in_k if name == "k" else 9) for name in "ghk"}


def test_rewiring_moves_the_stated_share_of_edges():
    truth = simulate_groups(n_features=41, graph="band", rewiring=0.25)[2]
    lost = abs(np.diff(truth.pairs).ravel()) == 1
    assert (lost.sum(), (~lost).sum()) == (10, 10)


def log_ratios(**settings):
    table, _, truth = simulate(n_samples=6000, model="logistic-normal", graph="none", **settings)
    logs = np.log(table)
    return logs.sub(logs.mean(axis=1), axis=0).apply(stats.zscore), sample_metadata(truth)


def test_subjects_hold_their_share_and_series_their_memory():
    values, metadata = log_ratios(n_subjects=600, subject_share=0.4)
    assert values.groupby(metadata["subject"]).var().mean(axis=None) == pytest.approx(0.6, abs=0.04)
    values, metadata = log_ratios(memory=0.6)
    assert (values * values.shift()).mean(axis=None) == pytest.approx(0.6, abs=0.04)
    assert metadata["time"].tolist() == list(range(6000))


def test_habitats_and_a_gradient_move_the_features():
    values, metadata = log_ratios(n_habitats=30, habitat_shift=1)
    assert values.groupby(metadata["habitat"]).var().mean(axis=None) == pytest.approx(0.5, abs=0.05)
    values, metadata = log_ratios(gradient=2)
    fitted = np.vander(metadata["ph"], 3) @ np.polyfit(metadata["ph"], values, 2)
    assert 0.4 < fitted.var(axis=0).mean() < 0.6


def test_a_steady_state_is_where_the_dynamics_end():
    rng = np.random.default_rng(0)
    interactions = graphs.precision(graphs.graph("band", 8, rng, (0.7, 1)))
    growth, pool = rng.lognormal(0, 0.6, (5, 8)), rng.random((5, 8)) < 0.8
    for rates, members, state in zip(
        growth, pool, models.steady_states(interactions, growth, pool)
    ):
        path = solve_ivp(
            lambda _, x, r=rates: x * (r - interactions @ x),
            (0, 2000),
            0.1 * members,
            "LSODA",
            rtol=1e-8,
        )
        np.testing.assert_allclose(state, path.y[:, -1], atol=1e-3)


def test_two_groups_have_subjects_of_their_own():
    metadata = sample_metadata(simulate_groups(n_samples=20, n_subjects=5, memory=0.5)[2])
    assert metadata.groupby("subject")["group"].nunique().tolist() == [1] * 10
