"""`fit`: the one way from data to edges, for actions, resamples and permutations alike.

Each name in `recipe.METHODS` is a module here with `estimate(data, recipe, workers)` and `WEIGHT`.
"""

from dataclasses import dataclass, replace
from importlib import import_module
from types import ModuleType

import numpy as np

from q2_micronet.arrays import Bools, Ints
from q2_micronet.estimators.problem import Estimate
from q2_micronet.prepare.data import MIN_FEATURES, Data
from q2_micronet.recipe import Recipe
from q2_micronet.workers import Workers, single_threaded_blas


@dataclass(frozen=True)
class Fitted:
    estimate: Estimate
    #: Per feature: whether it was constant, and the first feature with the same counts.
    constant: Bools
    original: Ints

    @property
    def used(self) -> Bools:
        return ~self.constant & (self.original == np.arange(len(self.original)))


def estimator(recipe: Recipe) -> ModuleType:
    return import_module(f"{__package__}.{recipe.estimator}")


def fit(data: Data, recipe: Recipe, workers: Workers | None = None) -> Fitted:
    """Fit the recipe's estimator.

    Constant features and exact copies are set aside first. They have no associations of their
    own, and a copy makes several of the losses unbounded.
    """
    recipe = recipe.resolved()
    sides = [data.groups, ~data.groups] if recipe.method.two_groups else [slice(None)]
    constant = np.any([np.ptp(data.counts[side], axis=0) == 0 for side in sides], axis=0)
    first: dict[tuple[int, bytes], int] = {}
    keys = zip(data.domain.tolist(), map(np.ndarray.tobytes, data.counts.T))
    original = np.array([first.setdefault(key, index) for index, key in enumerate(keys)])
    used = np.flatnonzero(~constant & (original == np.arange(data.n_features)))
    fewest = np.bincount(data.domain[used], minlength=data.domain.max() + 1).min()
    if fewest < MIN_FEATURES:
        raise ValueError(
            f"Only {fewest} features of a table vary among the samples and differ from each "
            f"other; a network needs {MIN_FEATURES}. Lower min_prevalence, or change level."
        )
    with single_threaded_blas():
        estimate = estimator(recipe).estimate(data.features(used), recipe, workers or Workers())
    return Fitted(_renumbered(estimate, used), constant, original)


def _renumbered(estimate: Estimate, used: Ints) -> Estimate:
    groups = tuple(_renumbered(group, used) for group in estimate.groups)
    return replace(estimate, pairs=used[estimate.pairs], groups=groups)
