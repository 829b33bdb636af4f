"""CCLasso (Fang et al. 2015): a sparse covariance of the unseen absolute abundances."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from q2_micronet.arrays import Floats, generator
from q2_micronet.estimators import sparcc
from q2_micronet.estimators.gaussian import GaussianProblem
from q2_micronet.estimators.problem import (
    Estimate,
    Score,
    Solution,
    at,
    largest_off_diagonal,
    upper_pairs,
)
from q2_micronet.estimators.selection import select
from q2_micronet.estimators.testing import correlated_pairs
from q2_micronet.prepare.data import Data
from q2_micronet.prepare.log_ratios import log_counts
from q2_micronet.recipe import Recipe
from q2_micronet.solvers import cclasso
from q2_micronet.solvers.regression import correlation, covariance
from q2_micronet.workers import Workers

WEIGHT = sparcc.WEIGHT
_FOLDS = 3


class Cclasso(GaussianProblem):
    """A solution's state is the covariance from all samples, then from each training set."""

    step = 0.6

    def begin(self) -> None:
        members = np.equal.outer(self.data.domain, np.unique(self.data.domain))
        loss = cclasso.Loss(self.s, 1 / np.diag(self.s), self.data.domain, members / members.sum(0))
        self.top = largest_off_diagonal(self.s * np.add.outer(loss.w, loss.w) / 2)
        fold = generator(self.recipe.random_seed, 0).permutation(len(self.values)) % _FOLDS
        folds = range(_FOLDS if self.recipe.penalty is None else 0)
        self.losses = [loss, *(loss._replace(s=covariance(self.values[fold != k])) for k in folds)]
        self.held_out = [loss._replace(s=covariance(self.values[fold == k])) for k in folds]

    def path(self, penalties: Sequence[float], start: Solution | None = None) -> Iterator[Solution]:
        fits = [np.diag(np.diag(self.s))] * len(self.losses) if start is None else start.state
        for penalty in penalties:
            solve = partial(self._solve, penalty)
            fits, converged = zip(*self.workers.map(solve, list(zip(self.losses, fits))))
            pairs = upper_pairs(fits[0])
            weight = np.clip(at(correlation(fits[0]), pairs), -1, 1)
            yield Solution(penalty, pairs, weight, converged[0], fits)

    def _solve(self, penalty: float, job: tuple[cclasso.Loss, Floats]) -> tuple[Floats, bool]:
        return cclasso.minimise(job[0], penalty, job[1], self.tolerance(penalty))

    def score(self, solution: Solution) -> Score:
        losses = [loss.value(fit) for loss, fit in zip(self.held_out, solution.state[1:])]
        return Score(float(np.mean(losses)), 0.0)

    def describe(self, solution: Solution, selection: dict[str, Any]) -> Estimate:
        """Cross-validation keeps many weak entries, so each must also pass a test."""
        logs = log_counts(self.data, self.recipe)
        matrix = correlation(solution.state[0])
        tested = correlated_pairs(matrix, logs, self.data, self.recipe, self.workers)
        return replace(tested, selection=selection, converged=solution.converged)


def estimate(data: Data, recipe: Recipe, workers: Workers) -> Estimate:
    return select(Cclasso(data, replace(recipe, selection="cross-validation"), workers))
