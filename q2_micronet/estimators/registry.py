"""`fit`: the one way from data to edges, for actions, resamples and permutations alike.

Each name in `settings.methods.METHODS` is a module here with `estimate(task)` and `WEIGHT`.
"""

from dataclasses import dataclass, replace
from importlib import import_module
from types import ModuleType

import numpy as np

from q2_micronet.arrays import Bools, Ints, generator
from q2_micronet.estimators.environment import with_environment
from q2_micronet.estimators.problem import Estimate
from q2_micronet.estimators.task import Task
from q2_micronet.messages import Note, note
from q2_micronet.prepare.adjustment import Adjustment
from q2_micronet.prepare.data import MIN_FEATURES, Data
from q2_micronet.prepare.levelling import can_be_tested, levelled
from q2_micronet.prepare.limits import check_size
from q2_micronet.prepare.redundant import Redundancy
from q2_micronet.settings.methods import MetaAnalysis
from q2_micronet.settings.recipe import Recipe
from q2_micronet.workers import Workers, single_threaded_blas


@dataclass(frozen=True)
class Fitted:
    estimate: Estimate
    adjustment: Adjustment
    redundancy: Redundancy
    #: On what was done to the data.
    notes: list[Note]


def estimator(recipe: Recipe) -> ModuleType:
    return import_module(f"{__package__}.{recipe.method.name}")


def fit(data: Data, recipe: Recipe, workers: Workers) -> Fitted:
    """Fit the recipe's estimator."""
    with single_threaded_blas():
        adjustment, redundancy = adjusted_for(data, recipe, workers)
        whitened = not isinstance(recipe.method, MetaAnalysis) and bool(adjustment.structure.stages)
        check_size(data.counts.shape, recipe.method, workers.threads, whitened)
        groups, least = (
            recipe.contrast.labels if recipe.contrast else (),
            recipe.preparation.min_prevalence,
        )
        task = Task(adjustment, recipe.method, recipe.random_seed, workers, groups, least)
        estimate = with_environment(estimator(recipe).estimate(task), task)
    notes = []
    if _levels(recipe):
        kept = _reads(task.data) / _reads(redundancy.removed_from(data))
        message = (
            f"The groups were thinned to the same depths, which kept {kept:.0%} of reads. A "
            "feature that is rarer in one group was then made as rare in the others."
        )
        notes.append(note("design", message))
    nodes = np.r_[np.flatnonzero(redundancy.used), data.n_features : data.n_nodes]
    return Fitted(_renumbered(estimate, nodes), adjustment, redundancy, notes)


def adjusted_for(data: Data, recipe: Recipe, workers: Workers) -> tuple[Adjustment, Redundancy]:
    """Features with no associations of their own are set aside first. A copy also makes several
    of the losses unbounded."""
    rare = too_rare(data, recipe) if _levels(recipe) else False
    redundancy = Redundancy.of(data, recipe.method.compares, recipe.adjusting.adjust_depth, rare)
    fewest = int((redundancy.used @ data.indicators()).min())
    if fewest < MIN_FEATURES:
        raise ValueError(
            f"Only {fewest} features of a table vary among the samples and differ from each "
            f"other; a network needs {MIN_FEATURES}. Lower min_prevalence, or change level."
        )
    data = redundancy.removed_from(data)
    if _levels(recipe):
        data = levelled(data, generator(recipe.random_seed, 0))
    return Adjustment(data, recipe.adjusting, workers), redundancy


def too_rare(data: Data, recipe: Recipe) -> Bools:
    return np.any(~can_be_tested(data, recipe.preparation.min_prevalence), axis=0)


def _levels(recipe: Recipe) -> bool:
    return recipe.method.compares and recipe.levels_groups


def _reads(data: Data) -> float:
    return sum(block.depth.sum() for block in data.blocks)


def _renumbered(estimate: Estimate, nodes: Ints) -> Estimate:
    groups = tuple(_renumbered(group, nodes) for group in estimate.groups)
    return replace(estimate.named(nodes), groups=groups)
