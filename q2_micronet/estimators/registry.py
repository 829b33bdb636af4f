"""`fit`: the one way from data to edges, for actions, resamples and permutations alike.

Each name in `settings.methods.METHODS` is a module here with `estimate(task)` and `WEIGHT`.
"""

from dataclasses import dataclass, replace
from importlib import import_module
from types import ModuleType

import numpy as np

from q2_micronet.arrays import Bools, Ints, generator
from q2_micronet.estimators.problem import Estimate
from q2_micronet.estimators.task import Task
from q2_micronet.messages import Note, note
from q2_micronet.prepare.adjustment import Adjustment
from q2_micronet.prepare.data import MIN_FEATURES, Data
from q2_micronet.prepare.depth import match_depths
from q2_micronet.settings.recipe import Recipe
from q2_micronet.workers import Workers, single_threaded_blas


@dataclass(frozen=True)
class Fitted:
    estimate: Estimate
    adjustment: Adjustment
    #: Per feature: whether it took part, whether it was constant, and the first feature with the
    #: same counts.
    used: Bools
    constant: Bools
    original: Ints
    #: On what was done to the data.
    notes: list[Note]


def estimator(recipe: Recipe) -> ModuleType:
    return import_module(f"{__package__}.{recipe.method.name}")


def fit(data: Data, recipe: Recipe, workers: Workers) -> Fitted:
    """Fit the recipe's estimator.

    Constant features and exact copies are set aside first. They have no associations of their
    own, and a copy makes several of the losses unbounded.
    """
    constant, original = _constant(data, recipe.method.two_groups), _originals(data)
    used = ~constant & (original == np.arange(data.n_features))
    fewest = np.bincount(data.domain[used], minlength=len(data.blocks)).min()
    if fewest < MIN_FEATURES:
        raise ValueError(
            f"Only {fewest} features of a table vary among the samples and differ from each "
            f"other; a network needs {MIN_FEATURES}. Lower min_prevalence, or change level."
        )
    data, notes = data.features(used), []
    if recipe.method.two_groups and recipe.contrast and recipe.contrast.match_depths:
        before, data = _reads(data), match_depths(data, generator(recipe.random_seed, 0))
        kept = _reads(data) / before
        message = f"Both groups were thinned to the same depths, which kept {kept:.0%} of reads."
        notes.append(note("design", message))
    with single_threaded_blas():
        adjustment = Adjustment(data, recipe.adjusting, workers)
        task = Task(adjustment, recipe.method, recipe.random_seed, workers)
        estimate = estimator(recipe).estimate(task)
    return Fitted(
        _renumbered(estimate, np.flatnonzero(used)),
        task.adjustment,
        used,
        constant,
        original,
        notes,
    )


def _constant(data: Data, in_any_group: bool) -> Bools:
    groups = data.design.groups
    sides = [groups == group for group in np.unique(groups)] if in_any_group else [slice(None)]
    return np.any([np.ptp(data.counts[side], axis=0) == 0 for side in sides], axis=0)


def _originals(data: Data) -> Ints:
    first: dict[tuple[int, bytes], int] = {}
    keys = zip(data.domain.tolist(), map(np.ndarray.tobytes, data.counts.T))
    return np.array([first.setdefault(key, index) for index, key in enumerate(keys)])


def _reads(data: Data) -> float:
    return sum(block.depth.sum() for block in data.blocks)


def _renumbered(estimate: Estimate, used: Ints) -> Estimate:
    groups = tuple(_renumbered(group, used) for group in estimate.groups)
    return replace(estimate, pairs=used[estimate.pairs], groups=groups)
