"""Changed edges across groups and along trends, pooled cohorts, and power."""

import numpy as np
import pandas as pd
import pytest
import shared_data
from scipy.stats import false_discovery_control
from studies import STRONG, TWO_GROUP, messages, run, study

from q2_micronet import accuracy, bootstrap, consensus, infer, sample_metadata, simulate
from q2_micronet.analysis.permutation_test import permutation_test, plan_test
from q2_micronet.analysis.power import simulated_edges
from q2_micronet.analysis.resampling import Refitter
from q2_micronet.estimators.differential_edges import Products
from q2_micronet.estimators.meta_analysis import Pooled
from q2_micronet.prepare.inputs import read_inputs
from q2_micronet.prepare.study import prepare
from q2_micronet.settings.analyses import Power
from q2_micronet.settings.recipe import Recipe
from q2_micronet.workers import Workers

CHANGES = {"estimator": "differential_edges"}
comparers = pytest.mark.parametrize("estimator", [*TWO_GROUP, "differential_edges"])


def cohort(link, seed=0):
    """Twenty taxa; `link` is the correlation of t0 and t1 in each sample. t2 and t3 have 0.7."""
    rng, n = np.random.default_rng(seed), len(link)
    logs = rng.normal(size=(n, 20))
    for first, own in ((0, link), (2, 0.7)):
        logs[:, first + 1] = own * logs[:, first] + np.sqrt(1 - own**2) * logs[:, first + 1]
    return pd.DataFrame(rng.poisson(80 * np.exp(1.3 * logs))).add_prefix("t").rename(index=str)


def column(**values):
    return pd.DataFrame(values).rename(index=str)


THREE = np.repeat(["low", "mid", "high"], 120)


def test_three_groups_say_which_differ():
    table, metadata = cohort(0.7 * (THREE == "high")), column(dose=THREE)
    network = infer(table, metadata=metadata, group_column="dose", reference="low", **CHANGES)
    (edge,) = network.edges.to_dict("records")
    assert (edge["source"], edge["target"], edge["change"]) == ("t0", "t1", "gained")
    assert (edge["comparison"], edge["differs"]) == ("high", "low vs high; high vs mid")
    assert edge["weight"] == pytest.approx((edge["weight_high"] - edge["weight_low"]) / 2, abs=1e-5)
    assert edge["weight_high"] == pytest.approx(0.65, abs=0.15) and edge["q_value"] <= 0.01
    stable = bootstrap(network, [table], n_replicates=3).edges.iloc[0]
    assert (stable["weight_group_high"], stable["stability"]) == (edge["weight_high"], 1)


def test_a_trend_is_found_between_subjects_and_within_them():
    ages = np.repeat(np.linspace(20, 80, 120), 3)
    for age in (ages, np.tile([20.0, 50, 80], 120)):
        metadata = column(age=age, who=np.arange(360) // 3)
        options = {"trend_column": "age", "subject_column": "who"}
        edges = infer(cohort((50 - age) / 45), metadata=metadata, **options, **CHANGES).edges
        top = edges.nsmallest(1, "p_value").iloc[0]
        assert (top["source"], top["target"]) == ("t0", "t1") and top["weight"] < -0.3
        assert len(edges) <= 2


@pytest.mark.parametrize("role", [{"strata_column": "site"}, {"covariates": ["site"]}])
def test_a_change_between_sites_is_not_given_to_groups_that_go_with_them(role):
    site = np.arange(600) >= 300
    metadata = column(site=site.astype(str), group=(np.arange(600) % 10 == 0) ^ site)
    options = {"metadata": metadata, "group_column": "group", **CHANGES}
    assert len(infer(cohort(0.8 * site), **options).edges) == 1
    assert infer(cohort(0.8 * site), **options, **role).edges.empty


def test_groups_of_whole_subjects_keep_the_error_rate():
    found = 0
    for seed in range(12):
        table, _, truth = simulate(
            n_samples=180, n_features=24, n_subjects=30, random_seed=seed, **STRONG
        )
        metadata = sample_metadata(truth).assign(group=np.arange(180) // 6 % 3)
        options = {"group_column": "group", "subject_column": "subject", "permutations": 39}
        found += len(infer(table, metadata=metadata, **options, **CHANGES).edges) > 0
    assert found <= 2


def test_the_statistic_is_the_regression_of_each_pairs_products():
    rng, groups = np.random.default_rng(0), np.arange(90) % 3
    neighbours = [np.array(own, dtype=int) for own in ([1], [0, 2], [1], [])]
    products = Products(rng.normal(size=(90, 4)).cumsum(axis=1), neighbours, groups)
    centred = np.eye(3)[groups, 1:] - 1 / 3
    labels = rng.permutation(90)
    found = products.statistics(np.linalg.qr(centred[labels])[0])
    pulls = pd.DataFrame(products.influences(products.pairs)[0])
    expected = 90 * pulls.groupby(groups[labels]).transform("mean").var(ddof=0) / pulls.var(ddof=0)
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-4)


@comparers
@pytest.mark.parametrize("how", ["scarcer", "absent more often"])
def test_a_difference_in_abundance_is_no_change(estimator, how):
    table, second, rng = cohort(np.full(800, 0.8)), np.arange(800) >= 400, np.random.default_rng(1)
    own = table.loc[second, "t0"]
    table.loc[second, "t0"] = (
        rng.binomial(own, 0.004) if how == "scarcer" else own * (rng.random(400) < 0.4)
    )
    metadata = column(group=second.astype(str))
    assert ("t0", "t1") in run(
        "differential_edges", table, metadata, match_depths=False
    ).signed_pairs()
    assert run(estimator, table, metadata).edges.empty


@comparers
def test_a_feature_too_rare_in_a_group_is_listed_and_not_tested(estimator):
    table, _, metadata = study()
    table["F03"] *= (metadata["group"] == "treated") | (np.arange(160) < 4)
    network = run(estimator, table)
    node = network.nodes.loc["F03"]
    assert (node["set_aside"], node["degree"]) == ("differs in abundance", 0)
    assert node["prevalence_control"] <= 0.05 < 0.5 < node["prevalence_treated"]
    assert "differ in abundance" in messages(network)
    halves = (network.edges["comparison_weight"] - network.edges["reference_weight"]) / 2
    assert len(halves) and np.allclose(network.edges["weight"], halves, atol=1e-5)


def test_porphyromonas_is_not_the_hub_of_change_in_crc():
    options = {"group_column": "dx", "reference": "normal", "comparison": "cancer"}
    network = run("dcdtr", shared_data.table("crc"), shared_data.metadata("crc"), **options)
    assert network.nodes.loc["Otu000105", "set_aside"] == "differs in abundance"
    chosen = min(
        network.record.selection.path, key=lambda own: abs(own.x - network.record.selection.chosen)
    )
    assert chosen.edges == len(network.edges)


@pytest.mark.parametrize("role", ["group_column", "trend_column"])
def test_the_whole_network_test_takes_three_groups_or_a_trend(role):
    dose = np.repeat([1.0, 2, 3], 120)
    table, recipe = cohort(0.85 * (dose == 3)), Recipe.of("partial_correlation", **{role: "dose"})
    plan = plan_test(prepare(read_inputs(recipe, table), column(dose=dose), recipe))
    result = permutation_test(
        plan, Refitter.of(plan, [table]).replicates("permutation", range(40), 0, Workers())
    )
    assert list(result.networks) == ["1", "2", "3"]
    assert set(result.nodes["difference"].nlargest(2).index) == {"t0", "t1"}
    assert result.nodes.loc["t0", "p_value"] <= 0.05


def test_pooling_matches_a_worked_example():
    effects, variances = (
        np.array([[0.1, 0.5, np.nan, 0.9]]).T,
        np.array([[0.01, 0.01, np.nan, 0.01]]).T,
    )
    # Q is 32 on 2 degrees of freedom, so the variance between cohorts is 30 / 200.
    expected = 0.5, np.sqrt(0.16 / 3), 30 / 32, 0.25
    np.testing.assert_allclose(np.ravel(Pooled.of(effects, variances)), expected)


def test_cohorts_are_pooled_and_a_missing_taxon_costs_only_its_own_pairs():
    table, _, truth = simulate(n_samples=360, n_features=30, n_habitats=6, absence=0, **STRONG)
    metadata, options = (
        sample_metadata(truth),
        {"estimator": "meta_analysis", "study_column": "habitat"},
    )
    table.loc[metadata["habitat"] == "habitat-2", "F05"] = 0
    network = infer(table, metadata=metadata, **options)
    edges = network.edges
    assert accuracy(network, truth)["mcc"] > 0.85
    lacking = (edges[["source", "target"]] == "F05").any(axis=1)
    assert lacking.any() and edges["weight_habitat-2"].isna().equals(lacking)
    assert (edges["n_studies"] == 6 - lacking).all()
    everything = np.pad(edges["p_value"], (0, 435 - len(edges)), constant_values=1)
    np.testing.assert_allclose(
        edges["q_value"], false_discovery_control(everything)[: len(edges)], rtol=1e-4
    )


def test_an_edge_of_one_cohort_alone_is_not_pooled():
    study_of = np.repeat(list("abcd"), 100)
    network = infer(
        cohort(0.9 * (study_of == "a")),
        metadata=column(s=study_of),
        estimator="meta_analysis",
        study_column="s",
    )
    assert list(network.signed_pairs()) == [("t2", "t3")]


def test_a_consensus_tells_untested_from_absent():
    table = study()[0]
    whole, lacking = (run("partial_correlation", own) for own in (table, table.drop(columns="F03")))
    edges = consensus({"a": whole, "b": whole, "c": lacking}).edges
    assert edges["c_sign"].isna().equals((edges[["source", "target"]] == "F03").any(axis=1))


def test_power_is_what_fresh_simulations_find():
    template = simulate(n_samples=300, n_features=45, graph="none", absence=0.1, depth=20_000)[0]
    settings = {"graph": "band", "min_strength": 0.3, "max_strength": 0.3, "n_features": 45}
    studies = [simulate(template, n_samples=150, random_seed=seed, **settings) for seed in range(8)]
    found = np.mean(
        [
            accuracy(infer(own, estimator="partial_correlation"), truth)["recall"]
            for own, _, truth in studies
        ]
    )
    plan = Power((150,), (studies[0][2].edges["weight"].abs().mean(),))
    power = simulated_edges(template, None, Recipe.of("partial_correlation"), plan).power()["power"]
    assert 0.2 < found < 0.9 and power.item() == pytest.approx(found, abs=0.1)
