"""What the methods on a clr covariance matrix share: their input, and our `ebic`."""

import math
from dataclasses import replace
from typing import TypeVar

import numpy as np
from scipy.special import gammaln

from q2_micronet.arrays import Floats, Ints
from q2_micronet.caching import cached_property
from q2_micronet.estimators.evidence import p_values, q_values, stepwise_neighbours, test_given
from q2_micronet.estimators.problem import Problem, Score, Solution, at, neighbours_in, upper_pairs
from q2_micronet.estimators.task import Task
from q2_micronet.prepare.adjustment import Adjusted
from q2_micronet.settings import methods
from q2_micronet.solvers.conditional import residual_variances
from q2_micronet.solvers.regression import covariance

WEIGHT = "Partial correlation, shrunk toward zero by the penalty."
#: The false discovery rate of the test that follows `ebic`. The criterion has already removed most
#: chance pairs, so the share that is left is lower; benchmarks/constants.py shows it.
_FALSE_SHARE = 0.09

Own = TypeVar("Own", bound=methods.Gaussian, covariant=True)


class GaussianProblem(Problem[Own]):
    def __init__(self, task: Task[Own]) -> None:
        super().__init__(task)
        self.values = adjusted_clr(task).values
        self.begin()

    @cached_property
    def s(self) -> Floats:
        matrix = covariance(self.values)
        matrix[np.diag_indices_from(matrix)] += 1e-10  # a feature may be constant in a subsample
        return matrix

    def begin(self) -> None:
        """Set `top`, and whatever else the method derives from the covariance."""

    def score(self, solution: Solution) -> Score:
        if self.settings.selection == "bic":
            return self.bic(solution)
        return Score(self.refitted_misfit(solution.pairs), self._extended_charge(solution))

    def bic(self, solution: Solution) -> Score:
        charge = len(solution.pairs) * np.log(self.data.n_samples)
        return Score(self.refitted_misfit(solution.pairs), charge)

    def refitted_misfit(self, pairs: Ints) -> float:
        """Half the sum over nodes of n log(residual variance), with Bartlett's n."""
        own, neighbours = self.task.evidence, neighbours_in(pairs, self.data.n_features)
        degree = np.array([len(near) for near in neighbours])
        if degree.max() > max(own.freedom - 3, 0):
            return np.inf
        left = residual_variances(
            own.matrix, np.r_[0, np.cumsum(degree)], np.concatenate(neighbours)
        )
        if left.min() <= 0:  # a feature is an exact sum of its neighbours
            return np.inf
        misfit = (own.freedom - 1 - degree / 2) @ np.log(left) / 2
        return float(misfit / (1 + own.freedom * own.least_variance))

    def confirmed(self, solution: Solution) -> Solution:
        """Our `ebic` keeps an edge only if it also passes a lenient test of its own."""
        if self.settings.selection != "ebic":
            return solution
        pairs, p = solution.pairs, self.data.n_features
        z = test_given(
            self.task.evidence, pairs, stepwise_neighbours(self.task.evidence, self.workers)
        )[1]
        kept = (q_values(p_values(z, pairs, self.data), p) <= _FALSE_SHARE) & (
            z * solution.weight > 0
        )
        return replace(solution, pairs=pairs[kept], weight=solution.weight[kept])

    def _extended_charge(self, solution: Solution) -> float:
        """Chen and Chen's 2 log C(pairs, edges), with more for edges between rare features."""
        edges, pairs = len(solution.pairs), math.comb(self.data.n_features, 2)
        if edges == 0:
            return 0.0
        chosen = min(edges, pairs // 2)
        ways = gammaln(pairs + 1) - gammaln(chosen + 1) - gammaln(pairs - chosen + 1)
        z = np.sqrt(2 * ways / edges)
        skew = self.task.evidence.skew[solution.pairs].prod(axis=1) * np.sign(solution.weight)
        return float(((z + np.maximum(skew, 0) * (z**2 - 1) / 6) ** 2).sum())


def adjusted_clr(task: Task[methods.Zeros]) -> Adjusted:
    return task.adjustment.clr(logs_of(task))


def logs_of(task: Task[methods.Zeros]) -> Floats:
    return task.data.logs(task.settings.pseudocount, task.settings.zero_replacement)


def from_precision(penalty: float, precision: Floats, converged: bool, state: object) -> Solution:
    """Edges weighted by -T_ij / sqrt(T_ii T_jj)."""
    pairs = upper_pairs(precision)
    scale = np.sqrt(np.maximum(np.diag(precision), 1e-12))[pairs].prod(axis=1)
    return Solution(penalty, pairs, np.clip(-at(precision, pairs) / scale, -1, 1), converged, state)
