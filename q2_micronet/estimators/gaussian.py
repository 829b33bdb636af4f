"""What the methods on a clr covariance matrix share: their input, and our `ebic`."""

from functools import cached_property
from typing import TypeVar

import numpy as np
from scipy.special import gammaln

from q2_micronet.arrays import Floats, Ints
from q2_micronet.estimators.closure import null_skew, unbiased_correlation
from q2_micronet.estimators.problem import Problem, Score, Solution, at, upper_pairs
from q2_micronet.estimators.task import Task
from q2_micronet.settings import methods
from q2_micronet.solvers.conditional import residual_variances
from q2_micronet.solvers.regression import covariance

WEIGHT = "Partial correlation, shrunk toward zero by the penalty."
#: Added to the price of each edge. benchmarks/constants.py shows the error rates around it.
_EDGE_CHARGE = 2.0


Own = TypeVar("Own", bound=methods.Gaussian, covariant=True)


class GaussianProblem(Problem[Own]):
    def __init__(self, task: Task[Own]) -> None:
        super().__init__(task)
        self.freedom = task.adjustment.freedom
        self.values = adjusted_clr(task)
        self.s = covariance(self.values)
        self.s[np.diag_indices_from(self.s)] += 1e-10  # a feature may be constant in a subsample
        self.begin()

    def begin(self) -> None:
        """Set `top`, and whatever else the method derives from the covariance."""

    def score(self, solution: Solution) -> Score:
        if self.settings.selection == "bic":
            return self.bic(solution)
        return Score(self.refitted_misfit(solution.pairs), self._extended_charge(solution))

    def bic(self, solution: Solution) -> Score:
        charge = len(solution.pairs) * np.log(self.data.n_samples)
        return Score(self.refitted_misfit(solution.pairs), charge)

    @cached_property
    def _unbiased(self) -> Floats:
        return unbiased_correlation(self.s, self.data)

    @cached_property
    def _skew(self) -> Floats:
        return null_skew(self.values)

    def refitted_misfit(self, pairs: Ints) -> float:
        """Half the sum over nodes of n log(residual variance), with Bartlett's n."""
        nodes, neighbours = np.vstack([pairs, pairs[:, ::-1]]).T
        degree = np.bincount(nodes, minlength=len(self.s))
        if degree.max() > max(self.freedom - 3, 0):
            return np.inf
        start, order = np.r_[0, np.cumsum(degree)], np.argsort(nodes, kind="stable")
        left = residual_variances(self._unbiased, start, neighbours[order])
        return float((self.freedom - 1 - degree / 2) @ np.log(left) / 2)

    def _extended_charge(self, solution: Solution) -> float:
        """Chen and Chen's 2 log C(pairs, edges), with more for edges between rare features."""
        edges, pairs = len(solution.pairs), len(self.s) * (len(self.s) - 1) // 2
        if edges == 0:
            return 0.0
        chosen = min(edges, pairs // 2)
        ways = gammaln(pairs + 1) - gammaln(chosen + 1) - gammaln(pairs - chosen + 1)
        z = np.sqrt(2 * ways / edges + _EDGE_CHARGE)
        skew = self._skew[solution.pairs].prod(axis=1) * np.sign(solution.weight)
        return float(((z + np.maximum(skew, 0) * (z**2 - 1) / 6) ** 2).sum())


def adjusted_clr(task: Task[methods.Zeros]) -> Floats:
    return task.adjustment.clr(logs_of(task))


def logs_of(task: Task[methods.Zeros]) -> Floats:
    return task.data.logs(task.settings.pseudocount, task.settings.zero_replacement)


def from_precision(penalty: float, precision: Floats, converged: bool, state: object) -> Solution:
    """Edges weighted by -T_ij / sqrt(T_ii T_jj)."""
    pairs = upper_pairs(precision)
    scale = np.sqrt(np.maximum(np.diag(precision), 1e-12))[pairs].prod(axis=1)
    return Solution(penalty, pairs, np.clip(-at(precision, pairs) / scale, -1, 1), converged, state)
