import math

import igraph
import numpy as np
import pandas as pd
import pytest
from graph_examples import network, planted

from q2_micronet.analysis.connectivity import natural_connectivity, path_length
from q2_micronet.analysis.graphs import graph_of
from q2_micronet.analysis.robustness import against_nulls, null_statistics, removal_curves

STAR = "ab ac ad ae"


def test_a_star_falls_apart_with_its_centre():
    curves = removal_curves(network(STAR, isolated="z"), n_removals=3)
    for order in ("degree", "betweenness"):
        curve = curves[curves["order"] == order]
        assert list(curve["removed"]) == pytest.approx([0, 0.2, 0.4, 0.6, 0.8, 1])
        assert list(curve["largest_component"]) == pytest.approx([1, 0.2, 0.2, 0.2, 0.2, 0])
        whole = math.log((2 * math.cosh(2) + 3) / 5)
        assert list(curve["natural_connectivity"]) == pytest.approx([whole, 0, 0, 0, 0, 0])


def test_random_removal_hits_the_centre_one_time_in_five():
    curves = removal_curves(network(STAR), n_removals=400)
    first = curves.query("order == 'random' and removed == 0.2")["largest_component"]
    assert set(first) == {0.2, 0.8}
    assert (first == 0.2).mean() == pytest.approx(0.2, abs=0.06)


def test_curves_never_rise():
    steps = removal_curves(planted(60, 120), 5).drop(columns="order").groupby("run").diff()
    assert steps[["largest_component", "natural_connectivity"]].max(axis=None) < 1e-12


LARGE = {
    "sparse": lambda: planted(600, 500).pairs,
    "modular": lambda: planted(600, 3_000).pairs,
    "lone pairs": lambda: np.arange(600).reshape(-1, 2),
    "ring": lambda: np.array(igraph.Graph.Ring(600).get_edgelist()),
    "star": lambda: np.array(igraph.Graph.Star(600).get_edgelist()),
    "cliques": lambda: np.array((igraph.Graph.Full(20) * 30).get_edgelist()),
}


@pytest.mark.parametrize("shape", LARGE)
def test_estimates_are_close_to_exact_values(shape):
    pairs = LARGE[shape]()
    exact = natural_connectivity(600, pairs, exact_up_to=600)
    assert natural_connectivity(600, pairs, exact_up_to=0) == pytest.approx(exact, abs=0.06)
    graph = graph_of(600, pairs)
    assert path_length(graph, exact_up_to=0) == pytest.approx(path_length(graph), rel=0.05)


def test_natural_connectivity_does_not_overflow():
    complete = np.column_stack(np.triu_indices(800, 1))
    assert natural_connectivity(800, complete, 0) == pytest.approx(799 - math.log(800))


def test_planted_modules_stand_out_from_rewired_graphs():
    summary = against_nulls(*null_statistics(planted(90, 270), n_nulls=39))
    assert summary.loc["modularity", "z_score"] > 5
    assert summary.loc["modularity", "p_value"] == pytest.approx(2 / 40)


def test_nulls_keep_degrees_so_a_star_has_only_itself():
    summary = against_nulls(*null_statistics(network(STAR), n_nulls=9))
    assert list(summary["null_mean"]) == pytest.approx(list(summary["observed"]))
    assert (summary["p_value"] == 1).all() and summary["z_score"].isna().all()


def test_nulls_are_uniform_over_graphs_with_these_degrees():
    # Of the 70 labelled graphs on 6 nodes of degree 2, 10 are two triangles and 60 are rings.
    _, nulls = null_statistics(network("ab bc ca de ef fd"), n_nulls=500)
    assert nulls["clustering"].mean() == pytest.approx(1 / 7, abs=0.05)


def test_results_repeat_with_the_seed():
    net = planted(300, 600)
    pd.testing.assert_frame_equal(removal_curves(net, 1, 4), removal_curves(net, 1, 4))
    first, again, other = (null_statistics(net, 3, seed)[1] for seed in (4, 4, 5))
    assert first.equals(again) and not first.equals(other)
