"""What a study like a given table could detect, by simulating studies with known edges."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_micronet.arrays import Floats, Ints, generator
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
    """Features are joined in chains of three, each edge with one of the strengths at random.

    The features are those that pass the filters in the table itself.
    """
    study = prepare(read_inputs(recipe, table, taxonomy), None, recipe)
    template, workers = study.data, Workers.of(n_threads, progress=True)
    p = template.n_features
    per_study = 2 * (p // 3) / len(plan.strengths)
    n_studies = int(np.clip(np.ceil(_EDGES / per_study), 2, _MOST_STUDIES))

    def trial(job: tuple[int, int]) -> pd.DataFrame:
        size, rng = job[0], generator(recipe.random_seed, *job)
        chains = rng.permutation(p)[: p // 3 * 3].reshape(-1, 3)
        strengths = rng.choice(plan.strengths, (len(chains), 2))
        scores = _scores(chains, strengths * rng.choice([-1, 1], strengths.shape), size, p, rng)
        pairs = np.sort(np.stack([chains[:, :2], chains[:, 1:]], axis=1).reshape(-1, 2))
        found = fit(_read(template, scores, rng), recipe, workers.nested).estimate.pairs
        return pd.DataFrame(
            {
                "n_samples": size,
                "strength": strengths.ravel(),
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


def _scores(chains: Ints, partial: Floats, n: int, p: int, rng: np.random.Generator) -> Floats:
    """Standard normal columns in which each chain's two edges have these partial correlations."""
    precisions = np.tile(np.eye(3), (len(chains), 1, 1))
    precisions[:, [0, 1], [1, 2]] = precisions[:, [1, 2], [0, 1]] = -partial
    factors = np.linalg.cholesky(np.linalg.inv(precisions))
    factors /= np.linalg.norm(factors, axis=2, keepdims=True)
    scores = rng.standard_normal((n, p))
    scores[:, chains] = np.einsum("cij,ncj->nci", factors, scores[:, chains])
    return scores


def _read(template: Data, scores: Floats, rng: np.random.Generator) -> Data:
    """Reads with the template's own distributions of abundance and of depth."""
    blocks = []
    for block, own in template.located():
        abundances = models.template_abundances(models.proportions(block.counts), scores[:, own])
        counts = models.sequence(abundances, rng.choice(block.counts.sum(axis=1), len(scores)), rng)
        blocks.append(Block(Kind.COUNTS, counts, counts.sum(axis=1)))
    return Data(tuple(blocks), Design.independent(len(scores)))
