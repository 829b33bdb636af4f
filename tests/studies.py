"""Small simulated studies, and every estimator's settings."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from q2_micronet.estimators.task import Task
from q2_micronet.inference import infer
from q2_micronet.prepare.adjustment import Adjustment
from q2_micronet.prepare.data import Block, Data, Design
from q2_micronet.settings.methods import METHODS, Kind
from q2_micronet.settings.recipe import Recipe
from q2_micronet.simulation.tables import simulate, simulate_groups
from q2_micronet.workers import Workers

STRONG = {"graph": "band", "min_strength": 0.7, "max_strength": 1.0}
SINGLE = [name for name, method in METHODS.items() if not method.grouped]
TWO_GROUP = ["dcdtr", "joint_glasso"]
every_estimator = pytest.mark.parametrize("estimator", METHODS)
every_single_estimator = pytest.mark.parametrize("estimator", SINGLE)


def variants_of(names):
    return [(name, variant) for name in names for variant in METHODS[name].variants() or [None]]


def variants(names):
    return pytest.mark.parametrize(("estimator", "variant"), variants_of(names))


@cache
def _study():
    table, taxonomy, _, groups = simulate_groups(
        n_samples=80, n_features=16, depth=20_000, **STRONG
    )
    # One change that even so few samples show.
    follower = np.random.default_rng(0).poisson(table["F07"] * 0.7)
    table["F14"] = table["F14"].mask(groups == "treated", follower)
    return table, taxonomy, groups


def study():
    """A table, its taxonomy, and metadata with the column `group`: yours to change."""
    table, taxonomy, groups = _study()
    return table.copy(), taxonomy.copy(), groups.to_frame()


def grouping(estimator):
    if METHODS[estimator].compares:
        return {"group_column": "group", "permutations": 39}
    return {"study_column": "group"} if METHODS[estimator].grouped else {}


def run(estimator, table, metadata=None, **settings):
    """Any estimator; those for two groups get the study's, and few permutations."""
    if METHODS[estimator].grouped:
        settings = grouping(estimator) | settings
        metadata = study()[2] if metadata is None else metadata
    return infer(table, metadata=metadata, estimator=estimator, **settings)


def noted(network):
    """Every ID that the notes give as an example, or that is listed as left out."""
    samples = network.inventory.samples
    left_out = (
        *samples.loc[samples["reason"] != "", "sample-id"],
        *network.inventory.dropped["feature-id"],
    )
    return {*left_out, *(id_ for note in network.notes for id_ in note.ids)}


def messages(network):
    return " ".join(note.message for note in network.notes)


def counts(n, p, seed=0, **settings):
    settings = STRONG | settings
    return simulate(n_samples=n, n_features=p, random_seed=seed, **settings)[0].to_numpy()


def data_of(*tables, **design):
    """Tables of counts, with any parts of their design."""
    blocks = (Block(Kind.COUNTS, own.astype(float), own.sum(axis=1)) for own in tables)
    return Data(tuple(blocks), replace(Design.independent(len(tables[0])), **design))


def task(data, estimator, threads=1, **settings):
    """For a method as published."""
    recipe = Recipe.of(estimator, **{"adjust_depth": False, "group_column": "g"} | settings)
    data = data if isinstance(data, Data) else data_of(data)
    return Task(Adjustment(data, recipe.adjusting), recipe.method, 0, Workers(threads))


def problem(kind, data, estimator, **settings):
    """A penalised method as published, before any penalty is chosen."""
    return kind(task(data, estimator, **settings))
