"""The D-trace losses for one composition (He and Deng 2019; Yuan et al. 2019)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import eigh

from q2_micronet.arrays import Floats
from q2_micronet.estimators import gaussian
from q2_micronet.estimators.gaussian import GaussianProblem, from_precision
from q2_micronet.estimators.problem import (
    Estimate,
    Score,
    Solution,
    largest_off_diagonal,
    pair_keys,
)
from q2_micronet.estimators.selection import select
from q2_micronet.estimators.task import Task
from q2_micronet.messages import note
from q2_micronet.prepare.log_ratios import centre_domains
from q2_micronet.record import Selection
from q2_micronet.settings import methods
from q2_micronet.solvers import dtrace

WEIGHT = gaussian.WEIGHT
#: The least eigenvalue of a result, as a share of its mean diagonal.
_LEAST_EIGENVALUE = 1e-4


class Cdtr(GaussianProblem[methods.Cdtr]):
    bounded_misfit = True

    def begin(self) -> None:
        linear: Floats = np.eye(len(self.s))
        if self.settings.variant != "acdtr":
            linear = centre_domains(linear, self.data)
        centred = self.settings.variant == "cd-trace"
        weights = np.ones_like(linear)
        if self.settings.standardise:
            # Features near the detection limit barely vary. The gradient of a pair is its
            # correlation times this factor, so without it their chance edges come first.
            ratios = np.sqrt(np.divide.outer(np.diag(self.s), np.diag(self.s)))
            weights = (ratios + ratios.T) / 2
        penalised = weights - np.eye(len(weights))
        self.loss = dtrace.SingleLoss(self.s, linear, penalised, self.data.domain, centred)
        zero = dtrace.Minimum(np.zeros_like(linear), -linear, True)
        self.empty = dtrace.minimise(self.loss, 1e30, zero, 1e-8) or zero
        self.top = largest_off_diagonal(self.empty.gradient / weights)

    def path(self, penalties: Sequence[float], start: Solution | None = None) -> Iterator[Solution]:
        fit = self.empty if start is None else start.state
        for penalty in penalties:
            fit = dtrace.minimise(
                self.loss,
                penalty,
                fit,
                self.tolerance(penalty),
                self.workers.check,
                self.most_neighbours(penalty),
            )
            # Just above the unbounded region, the minimum is too far away to reach or to use.
            if fit is None or not (fit.converged or penalty == self.settings.penalty):
                return
            yield from_precision(penalty, fit.matrix, fit.converged, fit)

    def bic(self, solution: Solution) -> Score:
        n = self.data.n_samples
        misfit = n * np.abs(solution.state.gradient).sum(axis=0).max()
        return Score(misfit, np.log(n) * len(solution.pairs))

    def describe(self, solution: Solution, selection: Selection) -> Estimate:
        precision = positive_definite(solution.state.matrix)
        if precision is solution.state.matrix:
            return super().describe(solution, selection)
        raised = from_precision(solution.penalty, precision, solution.converged, None)
        kept = np.isin(
            pair_keys(raised.pairs, len(precision)), pair_keys(solution.pairs, len(precision))
        )
        raised = replace(raised, pairs=raised.pairs[kept], weight=raised.weight[kept])
        message = "The estimate was not positive definite, so its diagonal was raised until it was."
        return replace(super().describe(raised, selection), notes=[note("fit", message)])


def positive_definite(matrix: Floats) -> Floats:
    """The matrix itself, or with a larger diagonal: unlike a projection, that keeps its zeros."""
    floor = _LEAST_EIGENVALUE * np.abs(np.diag(matrix)).mean()
    try:
        np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        lowest = eigh(matrix, eigvals_only=True, subset_by_index=[0, 0])[0]
        return matrix + (floor - lowest) * np.eye(len(matrix))
    return matrix


def estimate(task: Task[methods.Cdtr]) -> Estimate:
    return select(Cdtr(task))
