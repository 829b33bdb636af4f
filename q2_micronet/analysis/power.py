"""What a study like a given table could detect, by simulating studies with known edges."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_micronet.arrays import Floats, generator
from q2_micronet.estimators.problem import pair_keys
from q2_micronet.estimators.registry import fit
from q2_micronet.messages import Note
from q2_micronet.prepare.data import Block, Data, Design
from q2_micronet.prepare.inputs import read_inputs
from q2_micronet.prepare.study import prepare
from q2_micronet.prepare.tables import AnyTable
from q2_micronet.settings.analyses import Power
from q2_micronet.settings.methods import Kind
from q2_micronet.settings.recipe import Recipe
from q2_micronet.simulation import models
from q2_micronet.workers import Workers, single_threaded_blas

#: So many edges of each strength give a power a standard error of at most 0.025.
_EDGES, _MOST_STUDIES = 400, 40
#: A chain ends before strong edges would make its features nearly copies of each other: this is the
#: least pivot of its precision matrix.
_LEAST_PIVOT = 0.6


@dataclass(frozen=True)
class Trials:
    #: One row per planted edge: n_samples, strength, the prevalence of its rarer end, and found.
    edges: pd.DataFrame
    recipe: Recipe
    n_features: int
    n_studies: int
    notes: list[Note]

    def power(self, *by: str) -> pd.DataFrame:
        found = self.edges.groupby(["n_samples", "strength", *by], observed=True)["found"]
        return found.agg(power="mean", n_edges="size").reset_index()


def simulated_edges(
    table: AnyTable,
    taxonomy: pd.Series | None,
    recipe: Recipe,
    plan: Power,
    n_threads: int | str = 1,
) -> Trials:
    """Features are joined in chains, each edge with one of the strengths at random.

    The features are those that pass the filters in the table itself.
    """
    study = prepare(read_inputs(recipe, table, taxonomy), None, recipe)
    template, workers = study.data, Workers.of(n_threads, progress=True)
    p = template.n_features
    per_study = 0.8 * p / len(plan.strengths)
    n_studies = int(np.clip(np.ceil(_EDGES / per_study), 2, _MOST_STUDIES))

    def trial(job: tuple[int, int]) -> pd.DataFrame:
        size, rng = job[0], generator(recipe.random_seed, *job)
        links, scores = _chains(plan.strengths, size, p, rng)
        order, linked = rng.permutation(p), np.flatnonzero(links)
        scores[:, order] = scores.copy()
        pairs = np.sort(np.column_stack([order[linked], order[linked + 1]]))
        found = fit(_read(template, scores, rng), recipe, workers.nested).estimate.pairs
        return pd.DataFrame(
            {
                "n_samples": size,
                "strength": np.abs(links[linked]),
                "prevalence": template.n_present[pairs].min(axis=1) / template.n_samples,
                "found": np.isin(pair_keys(pairs, p), pair_keys(found, p)),
            }
        )

    jobs = [
        (size, number) for size in sorted(set(plan.sample_sizes)) for number in range(n_studies)
    ]
    with single_threaded_blas():
        edges = pd.concat(workers.map(trial, jobs, "Studies"), ignore_index=True)
    return Trials(edges, recipe, p, n_studies, study.notes)


def _chains(
    strengths: Sequence[float], n: int, p: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Each column's partial correlation with the next, and standard normal columns with those."""
    links, pivots, strength = np.zeros(p), np.ones(p), rng.choice(strengths)
    for k in range(p - 1):
        pivot = 1 - strength**2 / pivots[k]
        if pivot >= _LEAST_PIVOT or pivots[k] == 1:
            links[k], pivots[k + 1] = strength * rng.choice([-1, 1]), pivot
            strength = rng.choice(strengths)
    scores, variances = rng.standard_normal((n, p)) / np.sqrt(pivots), 1 / pivots
    for k in reversed(range(p - 1)):
        scores[:, k] += links[k] / pivots[k] * scores[:, k + 1]
        variances[k] += (links[k] / pivots[k]) ** 2 * variances[k + 1]
    return links, scores / np.sqrt(variances)


def _read(template: Data, scores: Floats, rng: np.random.Generator) -> Data:
    """Reads with the template's own distributions of abundance and of depth."""
    blocks = []
    for block, own in template.located():
        abundances = models.template_abundances(models.proportions(block.counts), scores[:, own])
        counts = models.sequence(abundances, rng.choice(block.counts.sum(axis=1), len(scores)), rng)
        blocks.append(Block(Kind.COUNTS, counts, counts.sum(axis=1)))
    return Data(tuple(blocks), Design.independent(len(scores)))
