"""Stability by refitting, and the permutation test."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from example_networks import small_network
from studies import SINGLE, STRONG, every_estimator, messages, noted, run, study

from q2_micronet import filter_edges, read_network, topology, write_network
from q2_micronet.analysis.permutation_test import permutation_test, plan_test
from q2_micronet.analysis.resampling import Refitter
from q2_micronet.analysis.stability import bootstrap, with_stability
from q2_micronet.inference import infer_all
from q2_micronet.prepare.inputs import read_inputs
from q2_micronet.prepare.study import prepare
from q2_micronet.replicates import Edges, Replicate
from q2_micronet.settings.recipe import Recipe
from q2_micronet.simulation.tables import simulate_groups
from q2_micronet.workers import Workers


@every_estimator
def test_a_network_is_refitted_from_its_table_alone(estimator):
    table, taxonomy, metadata = study()
    metadata["age"] = np.arange(160.0) % 9
    other = table.iloc[:, 10:].add_prefix("x")
    options = {"taxonomy": taxonomy, "covariates": ["age"], "extra_tables": {"ITS": other}}
    network = run(estimator, table.iloc[:, :10], metadata, **options)
    one, two = (bootstrap(network, [table.iloc[::-1, :10], other], 4, n_threads=n) for n in (1, 2))
    pd.testing.assert_frame_equal(one.edges, two.edges, check_exact=True)
    assert one.model["resampling"]["succeeded"] == 4
    assert one.edges.empty or one.edges["stability"].max() >= 0.5


def test_each_groups_network_from_a_joint_fit_is_refitted_as_itself():
    table, _, metadata = study()
    options = {"estimator": "joint_glasso", "group_column": "group", "penalty": 0.01}
    networks = infer_all(table, metadata=metadata, **options)[1:]
    for network, other in (networks, networks[::-1]):
        own, swapped = (
            bootstrap(replace(network, record=source.record), [table], 10).edges["stability"].mean()
            for source in (network, other)
        )
        assert own > swapped + 0.1


def test_stability_as_worked_out_by_hand():
    ab, bc, cd = 1, 6, 11
    replicates = [
        Replicate(0, [Edges([ab, bc], [0.4, 0.2])], [], None),
        Replicate(1, [Edges([ab, cd], [0.6, -0.3])], [], None),
        Replicate(2, [Edges([ab], [0.5])], [2], None),
        Replicate(3, [], [], "It broke."),
    ]
    network = with_stability(small_network(), replicates, "subsample")
    assert network.edges["stability"].tolist() == [1, 0.5]
    assert network.edges["n_replicates"].tolist() == [3, 2]
    assert network.edges["sign_agreement"].tolist() == [1, 0]
    assert network.edges["weight_high"].tolist() == pytest.approx([0.595, 0.195])
    assert network.nodes["hub_share"].tolist() == pytest.approx([0, 1 / 3, 0, 0], abs=1e-6)
    summary = network.model["resampling"]
    assert summary["missed"] == [{"source": "c", "target": "d", "stability": 0.5, "weight": -0.3}]
    assert (summary["requested"], summary["succeeded"], summary["n_edges"]) == (4, 3, [2, 2, 1])
    assert noted(network) == {"c"}
    assert "1 replicate of 4 failed and did not count: It broke." in messages(network)


@pytest.mark.parametrize("estimator", SINGLE)
def test_a_feature_that_vanishes_or_a_replicate_that_fails_does_not_end_the_run(estimator):
    table = study()[0].iloc[:30, :2].add(1).assign(rare=np.eye(30)[0] * 4)
    network = bootstrap(run(estimator, table, min_prevalence=0), [table], 12, "half")
    assert 0 < network.model["resampling"]["succeeded"] < 12
    assert "failed and did not count" in messages(network)


def test_another_table_or_an_imported_network_is_refused():
    table = study()[0]
    with pytest.raises(ValueError, match="not the one that this network was estimated from"):
        Refitter.of(run("cdtr", table), [table.assign(F01=table["F01"] + 1)])
    with pytest.raises(ValueError, match="no recipe"):
        Refitter.of(small_network(), [table])


def differential(permutations, seed=0, **settings):
    table, _, truth, groups = simulate_groups(n_features=20, random_seed=seed, **STRONG | settings)
    recipe = Recipe.of("partial_correlation", group_column="group")
    plan = plan_test(prepare(read_inputs(recipe, table), groups.to_frame(), recipe))
    refitter = Refitter.of(plan, [table])
    fits = refitter.replicates("permutation", range(permutations + 1), seed, Workers())
    return permutation_test(plan, fits), truth


def test_the_test_finds_a_rewired_network_and_its_nodes():
    result, truth = differential(99, n_samples=600, rewiring=0.15, absence=0)
    assert result.statistics.loc["network", "p_value"] == result.smallest_p == 0.01
    called = result.nodes.index[result.nodes["q_value"] <= 0.05]
    assert len(called) >= 3
    assert (truth.nodes.loc[called, "degree"] > 0).mean() >= 0.75


def test_groups_of_39_and_190_at_different_depths_keep_the_level():
    sizes = {"n_samples": 39, "n_comparison": 190, "depth_ratio": 3, "rewiring": 0}
    p = [
        differential(9, seed, **sizes)[0].statistics.loc["network", "p_value"] for seed in range(60)
    ]
    assert np.mean(np.array(p) <= 0.1) <= 0.2
    assert 0.45 < np.mean(p) < 0.65


@pytest.mark.parametrize(
    "conditions", [{"sign": "positive"}, {"min_weight": 0.4}, {"min_stability": 1}], ids=str
)
def test_replicates_of_a_filtered_network_are_filtered_too(conditions):
    table = study()[0]
    whole = bootstrap(run("partial_correlation", table), [table], 40)
    again = bootstrap(filter_edges(whole, **conditions), [table], 40)
    assert 0 < len(again.edges) < len(whole.edges)
    assert (
        again.nodes["degree"].between(again.nodes["degree_low"], again.nodes["degree_high"]).all()
    )
    assert np.mean(again.record.resampling.n_edges) == pytest.approx(len(again.edges), abs=1.5)
    assert again.record.resampling.missed is None


def test_a_step_that_is_run_again_replaces_its_notes():
    table = study()[0]
    network = topology(bootstrap(run("cdtr", table), [table], 3, "bootstrap"))
    assert "A bootstrap repeats" in messages(network)
    assert "A bootstrap repeats" not in messages(bootstrap(network, [table], 3))
    assert topology(network).notes == network.notes
    filtered = filter_edges(network, sign="positive")
    assert "Modules leave out" in messages(network)
    assert "Modules leave out" not in messages(filtered)
    assert "Run topology again" not in messages(topology(filtered))


def test_each_groups_network_describes_its_own_samples():
    table, _, metadata = study()
    table = table.iloc[30:]
    options = {"estimator": "joint_glasso", "group_column": "group", "penalty": 5}
    changes, *networks = infer_all(table, metadata=metadata, **options)
    for network, (_, own) in zip(networks, table.groupby(metadata["group"])):
        assert network.record.n_samples == len(own)
        np.testing.assert_allclose(network.nodes["prevalence"], (own > 0).mean())
        assert "no edges" not in messages(network)
    assert "no edges" in messages(changes)


def test_a_stored_setting_that_is_unknown_stops_a_refit(tmp_path):
    table = study()[0]
    write_network(run("cdtr", table), tmp_path)
    model = tmp_path / "model.json"
    model.write_text(model.read_text().replace('"estimator":', '"despeckle": 3, "estimator":'))
    with pytest.raises(ValueError, match="does not know: 'despeckle'"):
        bootstrap(read_network(tmp_path), [table], 2)


def test_a_folder_that_was_shared_without_its_samples_opens_but_is_not_refitted(tmp_path):
    table = study()[0]
    write_network(run("cdtr", table), tmp_path)
    (tmp_path / "samples.tsv").unlink()
    with pytest.raises(ValueError, match=r"samples\.tsv or members\.tsv was removed"):
        bootstrap(read_network(tmp_path), [table], 2)
