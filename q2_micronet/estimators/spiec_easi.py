"""SPIEC-EASI (Kurtz et al. 2015): neighbourhood or graphical lasso on clr correlations."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from q2_micronet.estimators import gaussian
from q2_micronet.estimators.gaussian import GaussianProblem, from_precision
from q2_micronet.estimators.problem import (
    Estimate,
    Solution,
    at,
    largest_off_diagonal,
    upper_pairs,
)
from q2_micronet.estimators.selection import select
from q2_micronet.estimators.task import Task
from q2_micronet.settings import methods
from q2_micronet.solvers.glasso import Glasso, glasso
from q2_micronet.solvers.lasso import regress_nodes
from q2_micronet.solvers.regression import correlation
from q2_micronet.workers import chunks

WEIGHT = gaussian.WEIGHT + " For mb, the mean of the pair's two standardised coefficients."


class _OnCorrelations(GaussianProblem[methods.SpiecEasi]):
    def begin(self) -> None:
        self.r = correlation(self.s)
        self.top = largest_off_diagonal(self.r)


class Neighbourhoods(_OnCorrelations):
    def path(self, penalties: Sequence[float], start: Solution | None = None) -> Iterator[Solution]:
        betas = np.zeros_like(self.r) if start is None else start.state
        for penalty in penalties:
            betas, tolerance = betas.copy(), self.tolerance(penalty)
            solve = partial(
                regress_nodes, self.r, betas=betas, penalty=penalty, tolerance=tolerance
            )
            converged = all(self.workers.map(solve, chunks(len(betas), 64)))
            linked = betas != 0
            pairs = upper_pairs(linked | linked.T)
            weight = np.clip((at(betas, pairs) + at(betas.T, pairs)) / 2, -1, 1)
            yield Solution(penalty, pairs, weight, converged, betas)


class GraphicalLasso(_OnCorrelations):
    def path(self, penalties: Sequence[float], start: Solution | None = None) -> Iterator[Solution]:
        fit = Glasso.cold(len(self.r)) if start is None else start.state
        for penalty in penalties:
            fit = glasso(self.r, penalty, fit, 5 * self.tolerance(penalty), self.workers.check)
            yield from_precision(penalty, fit.precision(), fit.converged, fit)


def estimate(task: Task[methods.SpiecEasi]) -> Estimate:
    problem = Neighbourhoods if task.settings.variant == "mb" else GraphicalLasso
    return select(problem(task))
