"""DCDTr (He and Deng 2019) and l1-minimisation (Zhao et al. 2014): T2 - T1, estimated directly."""

from collections.abc import Iterator, Sequence

import numpy as np

from q2_micronet.estimators import differential
from q2_micronet.estimators.differential import (
    DifferentialProblem,
    from_difference,
    select_difference,
)
from q2_micronet.estimators.problem import Estimate, Score, Solution
from q2_micronet.estimators.task import Task
from q2_micronet.settings import methods
from q2_micronet.solvers import dantzig, dtrace

WEIGHT = differential.WEIGHT


class Dcdtr(DifferentialProblem[methods.Dcdtr]):
    bounded_misfit = True

    def begin(self) -> None:
        first, second = self.s
        self.scale = self.values.std(axis=0) + 1e-5
        if self.settings.standardise:
            # Features near the detection limit barely vary, and would never be seen to change.
            first, second = self.s / np.outer(self.scale, self.scale)
            self.scale = np.ones_like(self.scale)
        self.loss = dtrace.PairLoss(first, second, first - second)
        self.top = max(float(np.abs(self.loss.c).max()), 1e-9)

    def path(self, penalties: Sequence[float], start: Solution | None = None) -> Iterator[Solution]:
        empty = dtrace.Minimum(np.zeros_like(self.loss.c), -self.loss.c, True)
        fit = empty if start is None else start.state
        for penalty in penalties:
            check, most = self.workers.check, self.most_neighbours(penalty)
            if self.settings.variant == "l1-min":
                fit = dantzig.minimise(self.loss, penalty, fit, check, 4 * most)
            else:
                fit = dtrace.minimise(self.loss, penalty, fit, self.tolerance(penalty), check, most)
            if fit is None:
                return
            yield from_difference(penalty, fit.matrix, self.scale, fit.converged, fit)

    def score(self, solution: Solution) -> Score:
        n = self.data.n_samples
        non_zeros = np.count_nonzero(np.triu(solution.state.matrix))
        return Score(n * np.abs(solution.state.gradient).max(), np.log(n) * non_zeros)


def estimate(task: Task[methods.Dcdtr]) -> Estimate:
    return select_difference(Dcdtr(task))
