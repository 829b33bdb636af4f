"""With the papers' settings, we agree with the authors' own programs."""

import numpy as np
import pandas as pd
import pytest
import shared_data
from studies import problem

from q2_micronet.estimators.cdtr import Cdtr
from q2_micronet.estimators.hurdle import HurdleProblem
from q2_micronet.estimators.selection import solve_at
from q2_micronet.inference import infer


def published(name, **settings):
    return infer(shared_data.table(name), adjust_depth=False, min_prevalence=0, **settings)


@pytest.mark.parametrize(
    ("reference", "least", "settings"),
    [
        ("cozine-oral", 0.9, {"selection": "bic"}),
        ("cozine-amgut", 0.9, {"selection": "bic"}),
        ("spiec-easi-mb-amgut", 0.95, {"estimator": "spiec_easi", "penalty": 0.29195}),
        ("spiec-easi-mb-amgut", 0.95, {"estimator": "spiec_easi", "selection": "stars"}),
        (
            "spiec-easi-glasso-amgut",
            0.95,
            {"estimator": "spiec_easi", "variant": "glasso", "penalty": 0.37202},
        ),
        ("gcoda-amgut", 0.95, {"estimator": "gcoda", "pseudocount": 0.5, "penalty": 0.67659}),
    ],
)
def test_edges(reference, least, settings):
    network = published(reference.rsplit("-")[-1], **settings)
    expected = shared_data.read(f"reference/{reference}-edges.tsv")
    assert shared_data.jaccard(network.edges, expected) >= least
    assert network.model["convergence"]["converged"]


def test_cozine_null_models():
    table = shared_data.table("oral")
    expected = shared_data.read("reference/cozine-oral-null.tsv").set_index("feature")

    own = problem(HurdleProblem, table.to_numpy(), "cozine")

    def summary(start):
        state = start.null.fit.state
        return own.null_scores(start).max(), -len(table) * (state.presence_loss + state.value_loss)

    ours = own.each_node(summary)
    np.testing.assert_allclose(ours, expected.loc[table.columns], rtol=1e-3)


def test_cozine_coefficients():
    table = shared_data.table("oral")
    ours, theirs = np.zeros((2, 63, 63, 4))
    fits = solve_at(problem(HurdleProblem, table.to_numpy(), "cozine", penalty=0.42), 0.42).state
    for node, fit in enumerate(fits):
        ours[node, fit.members] = fit.theta[5:].reshape(-1, 4)
    expected = shared_data.read("reference/cozine-oral-coefficients.tsv")
    cells = tuple(table.columns.get_indexer(expected[end]) for end in ("response", "predictor"))
    theirs[cells] = expected[["a_y", "b_y", "a_v", "b_v"]]
    np.testing.assert_allclose(ours, theirs, atol=1e-2)


def test_cdtr_precision():
    table = shared_data.table("oral")
    expected, theirs = shared_data.read("reference/cdtr-oral-precision.tsv"), np.zeros((63, 63))
    cells = tuple(table.columns.get_indexer(expected[end]) for end in ("row", "column"))
    theirs[cells] = theirs[cells[::-1]] = expected["theta"]
    ours = solve_at(problem(Cdtr, table.to_numpy(), "cdtr", penalty=0.2), 0.2).state.matrix
    np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_the_cdtr_papers_rule_finds_nothing_in_oral_as_in_the_authors_program():
    assert published("oral", estimator="cdtr", selection="bic").edges.empty


@pytest.mark.parametrize(
    ("name", "pseudocount", "least"), [("sparcc", 1, 0.99), ("cclasso", 0.5, 0.95)]
)
def test_correlations(name, pseudocount, least):
    edges = published(
        "amgut", estimator=name, pseudocount=pseudocount, alpha=1, permutations=1
    ).edges
    theirs = pd.read_csv(
        shared_data.path(f"reference/{name}-amgut-correlation.tsv.gz"), sep="\t", index_col=0
    )
    ours = np.zeros(theirs.shape)
    cells = tuple(theirs.columns.get_indexer(edges[end]) for end in ("source", "target"))
    ours[cells] = ours[cells[::-1]] = edges["weight"]
    upper = np.triu_indices(len(ours), 1)
    assert np.corrcoef(ours[upper], theirs.to_numpy()[upper])[0, 1] >= least
