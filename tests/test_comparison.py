"""Accuracy, consensus and filtering."""

import numpy as np
import pytest
from graph_examples import differential, network, planted

from q2_micronet.analysis.comparison import accuracy, named, overlap
from q2_micronet.analysis.consensus import consensus
from q2_micronet.analysis.filtering import filter_edges
from q2_micronet.analysis.topology import topology


def test_accuracy_by_hand():
    found = network("ba bc- ae az")  # the truth knows nothing of z
    assert accuracy(found, network("ab bc cd de")) == pytest.approx(
        {
            "true_positives": 2,
            "false_positives": 1,
            "false_negatives": 2,
            "precision": 2 / 3,
            "recall": 1 / 2,
            "mcc": (2 * 5 - 1 * 2) / np.sqrt(3 * 4 * 6 * 7),
            "sign_agreement": 1 / 2,
        }
    )


def test_mcc_is_the_correlation_of_the_adjacency_matrices():
    nets = planted(40, 90, seed=1), planted(40, 60, seed=2)
    matrices = np.zeros((2, 40, 40))
    for matrix, net in zip(matrices, nets):
        matrix[tuple(net.pairs.T)] = 1
    expected = np.corrcoef([matrix[np.triu_indices(40, 1)] for matrix in matrices])[0, 1]
    assert accuracy(*nets)["mcc"] == pytest.approx(expected)


def test_scores_of_empty_networks_are_blank():
    scores = accuracy(network("", "abc"), network("", "abc"))
    assert [scores[name] for name in ("precision", "recall", "mcc")] == [None, None, 0]


def test_overlap_by_hand():
    assert list(overlap(network("ab bc cd"), network("ba cb- de ef")).values()) == [
        2,
        1,
        2,
        0.4,
        0.5,
    ]


def test_only_an_unnamed_collection_is_renamed():
    nets = [network("ab", method=method) for method in ("cozine", "cdtr", "cozine")]
    assert list(named(dict(zip("012", nets)))) == ["cozine-1", "cdtr", "cozine-2"]
    assert list(named(dict(zip(["2019", "2020"], nets)))) == ["2019", "2020"]


VOTERS = {"x": network("ab bc cd"), "y": network("ba bc- de"), "z": network("ab- cb- ef")}


def test_consensus_needs_a_majority_with_one_sign():
    result = consensus(VOTERS)
    assert result.signed_pairs() == {("a", "b"): 0.5, ("b", "c"): -0.5}
    assert result.edges.iloc[0, 3:].to_dict() == {
        "votes": 2,
        **{"x_vote": 1, "x_sign": 1, "y_vote": 1, "y_sign": 1, "z_vote": 0, "z_sign": -1},
    }
    assert list(result.nodes["degree"]) == [1, 2, 1, 0, 0, 0]
    assert list(result.notes[0].ids) == ["d", "e", "f"]


def test_min_votes_runs_from_the_union_to_the_intersection():
    assert [len(consensus(VOTERS, votes).edges) for votes in (1, 2, 3)] == [5, 2, 0]


def test_a_tie_between_signs_is_no_edge():
    result = consensus({"x": network("ab"), "y": network("ab-")}, min_votes=1)
    assert result.edges.empty and "1 pair" in result.notes[-1].message


def test_consensus_keeps_the_groups_but_no_recipe():
    changes = differential(planted(20, 10))
    model = consensus({"0": changes, "1": changes}).model
    assert model["differential"] and model["comparison"] == "ill" and "recipe" not in model


@pytest.mark.parametrize(
    ("others", "votes", "message"),
    [
        ([], None, "at least 2"),
        ([differential(planted(9, 5))], 3, "from 1 to 2"),
        ([network("xy", differential=True, reference="healthy", comparison="ill")], 1, "in common"),
        ([planted(9, 5)], None, "one kind"),
        ([differential(planted(9, 5), "ill", "healthy")], None, "different groups"),
    ],
)
def test_consensus_refuses(others, votes, message):
    with pytest.raises(ValueError, match=message):
        consensus(dict(zip("xy", [differential(planted(9, 5)), *others])), votes)


def test_filters_combine_and_degrees_are_recounted():
    net = planted(60, 200)
    kept = filter_edges(net, min_stability=0.6, min_weight=0.3, sign="negative")
    expected = net.edges.query("stability >= 0.6 and weight <= -0.3").reset_index(drop=True)
    assert len(expected) and kept.edges.equals(expected)
    assert len(kept.nodes) == 60 and kept.nodes["degree"].sum() == 2 * len(expected)


def test_filtering_removes_what_it_makes_stale_and_nothing_else():
    net = topology(planted(60, 70))
    kept = filter_edges(net, sign="positive")
    assert list(kept.nodes) == ["label", "taxon", "prevalence", "mean_abundance", "degree"]
    assert set(net.model) - set(kept.model) == {"topology", "resampling"}
    assert "'module'" in next(note.message for note in kept.notes if note.kind == "topology")
    assert filter_edges(net, min_weight=0.001).nodes.equals(net.nodes)


def test_filtering_by_stability_needs_bootstrap():
    with pytest.raises(ValueError, match="micronet bootstrap"):
        filter_edges(network("ab"), min_stability=0.5)
    assert filter_edges(planted(5, 0), min_stability=0.5).edges.empty
