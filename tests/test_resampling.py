"""Stability by refitting, and the permutation test."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from example_networks import small_network
from studies import SINGLE, STRONG, every_estimator, noted, run, study

from q2_micronet.analysis.permutation_test import permutation_test, plan_test
from q2_micronet.analysis.resampling import Refitter, resample
from q2_micronet.analysis.stability import bootstrap, with_stability
from q2_micronet.inference import infer_all
from q2_micronet.prepare.data import Data
from q2_micronet.prepare.study import as_domains, prepare
from q2_micronet.recipe import Recipe
from q2_micronet.replicates import Edges, Replicate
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
            bootstrap(replace(network, model=source.model), [table], 10).edges["stability"].mean()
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
    assert {"3", "c"} <= noted(network)


@pytest.mark.parametrize("estimator", SINGLE)
def test_a_feature_that_vanishes_or_a_replicate_that_fails_does_not_end_the_run(estimator):
    table = study()[0].iloc[:30, :2].add(1).assign(rare=np.eye(30)[0] * 4)
    network = bootstrap(run(estimator, table, min_prevalence=0), [table], 12, "half")
    assert 0 < network.model["resampling"]["succeeded"] < 12
    assert any("failed and did not count" in note["message"] for note in network.notes)


def test_another_table_or_an_imported_network_is_refused():
    table = study()[0]
    with pytest.raises(ValueError, match="not the one that this network was estimated from"):
        Refitter.of(run("cdtr", table), [table.assign(F01=table["F01"] + 1)])
    with pytest.raises(ValueError, match="no recipe"):
        Refitter.of(small_network(), [table])


@pytest.mark.parametrize(("scheme", "share"), [("subsample", 0.8), ("half", 0.5), ("bootstrap", 1)])
def test_subjects_are_drawn_whole_and_within_groups(scheme, share):
    samples = np.arange(80)
    data = replace(Data.of(np.ones((80, 3))), subjects=samples // 2, groups=samples < 20)
    times = np.bincount(resample(data, scheme, np.random.default_rng(0)), minlength=80)
    assert (times[::2] == times[1::2]).all()
    assert (times[:20].sum(), times[20:].sum()) == (20 * share, 60 * share)
    assert (times.max() > 1) == (scheme == "bootstrap")


def differential(permutations, seed=0, **settings):
    table, _, truth, groups = simulate_groups(n_features=20, random_seed=seed, **STRONG | settings)
    recipe = Recipe("partial_correlation", group_column="group")
    plan = plan_test(prepare(as_domains(table), groups.to_frame(), recipe))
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
