import json
import math
from itertools import combinations, pairwise

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from graph_examples import differential, network, planted

from q2_micronet.analysis.topology import statistics, topology

TWO_TRIANGLES = "ab bc ca cd de ef fd"


def as_networkx(net):
    graph = nx.Graph()
    graph.add_nodes_from(net.nodes.index)
    graph.add_weighted_edges_from(net.edges[["source", "target", "weight"]].to_numpy())
    return graph


def test_two_bridged_triangles_by_hand():
    result = topology(network(TWO_TRIANGLES))
    nodes, summary = result.nodes, result.model["topology"]
    assert list(nodes["module"]) == ["M1"] * 3 + ["M2"] * 3
    assert list(nodes["zi"]) == [0] * 6  # all have two edges within their module
    assert nodes.loc["c", ["pi", "betweenness", "closeness", "strength"]].tolist() == pytest.approx(
        [4 / 9, 6 / 10, 5 / 7, 1.5]
    )
    expected = {"density": 7 / 15, "clustering": 0.6, "modularity": 5 / 14, "path_length": 27 / 15}
    assert {name: summary[name] for name in expected} == pytest.approx(expected)


def test_the_centre_of_a_star_is_a_module_hub():
    star = network(" ".join(f"a{leaf}" for leaf in "bcdefghij"))
    result = topology(star)
    assert result.nodes.loc["a", "zi"] == pytest.approx(3)  # the root of the number of leaves
    assert list(result.nodes["role"]) == ["module hub"] + ["peripheral"] * 9
    assert result.model["topology"]["natural_connectivity"] == pytest.approx(
        math.log((2 * math.cosh(3) + 8) / 10)
    )
    assert topology(star, zi_threshold=3.5).nodes.loc["a", "role"] == "peripheral"


def test_a_node_between_three_modules_is_a_connector():
    net = network("ab bc ca de ef fd gh hi ig xa xd xg")
    assert topology(net).nodes.loc["x", "pi"] == pytest.approx(2 / 3)
    assert topology(net).nodes.loc["x", "role"] == "connector"
    assert topology(net, pi_threshold=0.7).nodes.loc["x", "role"] == "peripheral"


@pytest.mark.parametrize("n_edges", [45, 200])
def test_values_match_networkx(n_edges):
    result = topology(planted(60, n_edges), negative_edges="absolute")
    nodes, summary, graph = result.nodes, result.model["topology"], as_networkx(result)
    assert nodes["betweenness"].to_dict() == pytest.approx(nx.betweenness_centrality(graph))
    assert nodes["closeness"].to_dict() == pytest.approx(nx.closeness_centrality(graph))
    giant = graph.subgraph(max(nx.connected_components(graph), key=len))
    leading = pd.Series(nx.eigenvector_centrality(giant, max_iter=10_000, tol=1e-12))
    assert np.allclose(nodes.loc[leading.index, "eigenvector"], leading / leading.max(), atol=1e-7)
    assert summary["clustering"] == pytest.approx(nx.transitivity(graph))
    assert summary["natural_connectivity"] == pytest.approx(math.log(nx.estrada_index(graph) / 60))
    lengths = [d for _, row in nx.all_pairs_shortest_path_length(graph) for d in row.values() if d]
    assert summary["path_length"] == pytest.approx(np.mean(lengths))

    for *_, edge in graph.edges(data=True):
        edge["weight"] = abs(edge["weight"])
    modules = nodes.groupby("module").groups.values()
    assert summary["modularity"] == pytest.approx(nx.community.modularity(graph, modules))
    theirs = nx.community.modularity(graph, nx.community.louvain_communities(graph, seed=0))
    assert summary["modularity"] > theirs - 0.02
    sizes = nodes["module"].value_counts()[[f"M{i + 1}" for i in range(summary["n_modules"])]]
    assert sizes.is_monotonic_decreasing


def test_negative_edges_join_modules_only_when_asked():
    net = network("ab bc ca cd-", isolated="z")
    ignored = topology(net)
    assert list(ignored.nodes["module"]) == ["M1"] * 3 + ["unassigned"] * 2
    assert list(ignored.notes[-1].ids) == ["d"]
    assert topology(net, negative_edges="absolute").nodes.loc["d", "module"] != "unassigned"
    with pytest.raises(ValueError, match="'ignore', 'absolute'"):
        topology(net, negative_edges="signed")


def test_changes_in_both_directions_count_in_a_differential_network():
    nodes = topology(differential(planted(60, 70))).nodes
    assert ((nodes["module"] == "unassigned") == (nodes["degree"] == 0)).all()


@pytest.mark.parametrize("edges", ["", "ab", "ab-", "ab cd", "ab bc ca de ef fd"])
def test_degenerate_graphs_give_finite_values(edges):
    result = topology(network(edges, isolated="xyz"))
    assert np.isfinite(result.nodes.loc[:, "strength":"pi"]).all(axis=None)
    assert result.nodes.loc["x", "module":"role"].tolist() == ["unassigned", *[0] * 6, "unassigned"]
    assert json.loads(json.dumps(result.model, allow_nan=False)) == result.model


def test_equal_components_get_equal_eigenvector_centrality():
    scores = topology(network("ab bc ca de ef fd gh")).nodes["eigenvector"]
    assert list(scores) == pytest.approx([1] * 6 + [0.5] * 2)


def test_statistics_are_blank_where_undefined():
    blank = {"density": 0, "clustering": None, "modularity": None, "positive_share": None}
    assert statistics(3, np.empty((0, 2), dtype=int), np.empty(0)) == blank
    one = statistics(3, np.array([[0, 1]]), np.array([-0.3]))
    assert one == blank | {"density": 1 / 3, "positive_share": 0}


def test_results_repeat_with_the_seed():
    net = planted(300, 900)
    first, again = topology(net, random_seed=5), topology(net, random_seed=5)
    assert first.nodes.equals(again.nodes) and first.model == again.model
    assert not first.nodes["module"].equals(topology(net, random_seed=6).nodes["module"])


@pytest.mark.filterwarnings("error")
def test_a_long_tail_has_vanishing_centrality_and_raises_no_warning():
    clique = [a + b for a, b in combinations("ABCDEFGHIJ", 2)]
    tail = [a + b for a, b in pairwise("Jabcdefghijklmnopqrstuvwxyz")]
    scores = topology(network(" ".join(clique + tail))).nodes["eigenvector"]
    assert (scores["J"], scores["z"]) == (1, 0)
