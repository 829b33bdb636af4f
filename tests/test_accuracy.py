"""With default settings: quiet on noise, right on signal. benchmarks/ measures this at length."""

import numpy as np
import pandas as pd
import pytest
import shared_data
from studies import SINGLE, STRONG, TWO_GROUP, every_single_estimator, variants

from q2_micronet.analysis.comparison import accuracy
from q2_micronet.inference import infer
from q2_micronet.simulation.models import sequence
from q2_micronet.simulation.tables import simulate, simulate_groups


def noise(seed, p=60, spread=0.9, lead=0, batch=0):
    rng = np.random.default_rng(seed)
    batches = rng.integers(0, 2, 300)
    logs = rng.normal(0, 1.7, p) + rng.normal(0, 1.3, (300, p))
    logs += np.outer(batches, rng.normal(0, batch, p)) + lead * (np.arange(p) == 0)
    table = pd.DataFrame(sequence(np.exp(logs), 5000 * rng.lognormal(0, spread, 300), rng))
    return table, pd.DataFrame({"batch": batches.astype(str)})


@variants(SINGLE)
@pytest.mark.parametrize("kind", [{}, {"p": 15}, {"spread": 0}, {"lead": 7}, {"batch": 1}], ids=str)
def test_noise_gives_next_to_no_edges(estimator, variant, kind):
    settings = {"estimator": estimator, "variant": variant}
    found = [
        len(infer(table, metadata=metadata, covariates=["batch"], **settings).edges)
        for table, metadata in (noise(seed, **kind) for seed in range(3))
    ]
    assert np.mean(found) <= 2


@pytest.mark.parametrize("estimator", ["cozine", "cdtr"])
def test_without_the_adjustments_depth_and_batch_do_make_edges(estimator):
    table, _ = noise(0, batch=1)
    assert len(infer(table, estimator=estimator, adjust_structure=False).edges) > 10
    paper = {"adjust_depth": False, "selection": "bic" if estimator == "cozine" else "stars"}
    assert len(infer(noise(0, spread=2)[0], estimator=estimator, **paper).edges) > 5


@variants(SINGLE)
def test_a_clear_graph_is_found_with_its_signs(estimator, variant):
    table, _, truth = simulate(n_samples=600, n_features=30, absence=0.25, **STRONG)
    score = accuracy(infer(table, estimator=estimator, variant=variant), truth)
    marginal = estimator in ("sparcc", "cclasso")
    assert score["recall"] > (0.6 if estimator in ("ising", "gcoda") else 0.85)
    assert score["precision"] > (0.3 if marginal else 0.8)
    assert score["sign_agreement"] == 1


@every_single_estimator
def test_links_between_two_domains_are_found(estimator):
    table, _, truth = simulate(n_samples=600, n_features=40, absence=0.25, depth=50_000, **STRONG)
    rng = np.random.default_rng(0)
    # Alternate features go to each table, which is read at depths of its own.
    first, second = (
        pd.DataFrame(
            rng.binomial(part.astype(int), rng.random((600, 1)) ** 2), part.index, part.columns
        )
        for part in (table.iloc[:, ::2], table.iloc[:, 1::2])
    )
    network = infer(first, extra_tables={"ITS": second}, estimator=estimator)
    assert network.nodes["domain"].value_counts().keys().sort_values().tolist() == [
        "ITS",
        "table-1",
    ]
    score = accuracy(network, truth)
    assert score["recall"] > 0.5
    assert score["precision"] > (0.3 if estimator in ("sparcc", "cclasso", "gcoda") else 0.6)


def test_cozine_says_whether_an_edge_comes_from_presence_or_abundance():
    rng = np.random.default_rng(0)
    logs, present = rng.normal(5, 1, (500, 20)), rng.random((500, 20)) < 0.7
    present[:, 1] = present[:, 0] ^ (rng.random(500) < 0.85)
    logs[:, 3] = logs[:, 2] + rng.normal(0, 0.5, 500)
    logs[:, 5] += 1.5 * present[:, 4]
    table = pd.DataFrame(np.round(np.exp(logs)) * present).rename(columns="{:02}".format)
    edges = infer(table).edges.set_index(["source", "target"])
    presence, abundance, mixed = (
        edges.loc[pair] for pair in [("00", "01"), ("02", "03"), ("04", "05")]
    )
    assert [presence["driver"], abundance["driver"], mixed["driver"]] == [
        "presence",
        "abundance",
        "mixed",
    ]
    assert max(presence["weight"], presence["presence_presence"]) < 0
    assert min(abundance["weight"], abundance["abundance_abundance"], mixed["weight"]) > 0
    assert mixed["source_presence_target_abundance"] > 3 * abs(
        mixed["source_abundance_target_presence"]
    )


@variants(TWO_GROUP)
@pytest.mark.parametrize("name", ["rewired", "unchanged"])
def test_the_stored_two_group_tables(estimator, variant, name):
    network = infer(
        shared_data.table(f"simulated/{name}"),
        metadata=shared_data.metadata(f"simulated/{name}"),
        estimator=estimator,
        variant=variant,
        group_column="group",
        permutations=39,
    )
    found = shared_data.pairs(network.edges)
    true = shared_data.pairs(shared_data.read(f"data/simulated/{name}/truth.tsv"))
    assert len(found & true) >= 0.9 * len(true)
    assert len(found - true) <= (4 if true else 0)


@variants(TWO_GROUP)
def test_changes_have_the_right_sign_and_kind(estimator, variant):
    table, _, truth, groups = simulate_groups(
        n_samples=1500, n_features=20, rewiring=0.2, absence=0, depth=50_000, **STRONG
    )
    settings = {"estimator": estimator, "variant": variant, "permutations": 39}
    network = infer(table, metadata=groups.to_frame(), group_column="group", **settings)
    score, edges = accuracy(network, truth), network.edges
    assert score["recall"] >= 0.75
    assert score["sign_agreement"] == 1
    assert (edges["weight"] * (edges["comparison_weight"] - edges["reference_weight"]) > 0).all()
    gained, lost = (edges[edges["change"] == change] for change in ("gained", "lost"))
    assert len(gained)
    assert (gained["comparison_weight"].abs() > gained["reference_weight"].abs()).all()
    assert (lost["comparison_weight"].abs() < lost["reference_weight"].abs()).all()
