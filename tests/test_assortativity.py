from itertools import permutations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import shared_data
from graph_examples import network, planted

from q2_micronet.analysis import assortativity as analysis
from q2_micronet.analysis.assortativity import assortativity
from q2_micronet.network import Network
from q2_micronet.record import Record
from q2_micronet.report.assortativity import assortativity as write_page


def by_networkx(pairs, groups):
    graph = nx.Graph(pairs.tolist())
    nx.set_node_attributes(graph, dict(enumerate(groups)), "group")
    return nx.attribute_assortativity_coefficient(graph, "group")


def results(folder, net, **options):
    write_page(folder, net, **options)
    return pd.read_csv(folder / "assortativity.tsv", sep="\t", dtype={"level": str})


def test_the_reference_oral_graph_gives_the_papers_coefficients(tmp_path):
    taxonomy = shared_data.taxonomy("oral")
    edges = shared_data.read("reference/cozine-oral-edges.tsv").assign(weight=0.5)
    oral = Network.build(pd.DataFrame(index=taxonomy.index), edges, Record("test"))
    table = results(tmp_path, oral, taxonomy=taxonomy).set_index("rank")
    table = table.loc[["phylum", "class", "order", "family"]]
    expected = [0.264279967819791, 0.221379082810953, 0.148902067639045, 0.102870442]
    assert list(table["coefficient"]) == pytest.approx(expected, abs=1e-9)
    assert table["p_value"].between(1 / 100_001, 2e-4).all()


def test_coefficient_matches_networkx():
    pairs, groups = planted(60, 150).pairs, pd.Series(np.arange(60) % 4)
    assert assortativity(pairs, groups, 1).coefficient == pytest.approx(by_networkx(pairs, groups))


def test_p_value_matches_every_permutation_with_isolated_nodes_included():
    pairs, groups = network("ab bc cd de ac", isolated="yz").pairs, list("AAABBCC")
    exact = np.array([by_networkx(pairs, order) for order in set(permutations(groups))])
    test = assortativity(pairs, pd.Series(groups), 200_000)
    assert test.p_value == pytest.approx((exact >= test.coefficient - 1e-12).mean(), abs=0.003)
    assert (test.null.mean(), test.null.std()) == pytest.approx((exact.mean(), exact.std()), 0.01)


def test_unclassified_nodes_are_left_out_with_their_edges():
    test = assortativity(network("ab cd be").pairs, pd.Series(["A", "A", "B", "B", None]), 99)
    assert (test.coefficient, test.n_nodes, test.n_groups, test.n_edges) == (1, 4, 2, 2)
    assert test.mixing.to_numpy().tolist() == [["A", "A", 1, 0.5], ["B", "B", 1, 0.5]]


@pytest.mark.parametrize(
    ("edges", "groups", "reason"),
    [("", "ABC", "no edge"), ("ab bc", "AAA", "one group"), ("ab", "AAB", "one group")],
)
def test_undefined_coefficients_say_why(edges, groups, reason):
    test = assortativity(network(edges, "abc").pairs, pd.Series(list(groups)))
    assert test.coefficient is None and test.p_value is None and reason in test.reason


def test_shuffles_depend_on_the_seed_and_not_on_the_batches(monkeypatch):
    pairs, groups = planted(60, 70).pairs, pd.Series(np.arange(60) % 6)
    first = assortativity(pairs, groups, 1_000, 3)
    assert len(first.null) == 1_000 and first.p_value == 1 / 1_001
    monkeypatch.setattr(analysis, "_WORK_PER_CALL", 1)
    assert np.array_equal(first.null, assortativity(pairs, groups, 1_000, 3).null)
    assert not np.array_equal(first.null, assortativity(pairs, groups, 1_000, 4).null)


def test_metadata_columns_are_tested_like_levels(tmp_path):
    net = planted(60, 120)
    metadata = pd.DataFrame(
        {"guild": list("uvwxyz") * 10, "length": np.arange(60.0), "blank": np.nan},
        index=net.nodes.index,
    )
    table = results(tmp_path, net, feature_metadata=metadata[::-1], permutations=99)
    assert list(table)[:6] == ["level", "coefficient", "p_value", "n_nodes", "n_groups", "rank"]
    table = table.set_index("level")
    assert table.loc["guild", "coefficient"] == pytest.approx(table.loc["2", "coefficient"])
    assert table.loc[["length", "blank"], "n_groups"].tolist() == [4, 0]


def test_without_a_taxonomy_the_page_says_so(tmp_path):
    assert results(tmp_path, network("ab")).empty
    assert "no taxonomy" in (tmp_path / "index.html").read_text()
