"""What the methods on a clr covariance matrix share: their input, and our `ebic`."""

from functools import cached_property

import numpy as np
from scipy.special import gammaln

from q2_micronet.arrays import Floats, Ints
from q2_micronet.estimators.closure import null_skew, unbiased_correlation
from q2_micronet.estimators.problem import Problem, Score, Solution, at, upper_pairs
from q2_micronet.prepare.data import Data
from q2_micronet.prepare.depth import Adjustment
from q2_micronet.prepare.log_ratios import log_counts
from q2_micronet.recipe import Recipe
from q2_micronet.solvers.conditional import residual_variances
from q2_micronet.solvers.regression import covariance
from q2_micronet.workers import Workers

WEIGHT = "Partial correlation, shrunk toward zero by the penalty."
#: Added to the price of each edge; it holds the share of false edges near one in ten.
_EDGE_CHARGE = 2.0


class GaussianProblem(Problem):
    def __init__(self, data: Data, recipe: Recipe, workers: Workers) -> None:
        super().__init__(data, recipe, workers)
        adjustment = Adjustment(data, recipe)
        self.freedom = adjustment.freedom
        self.values = adjustment.clr(log_counts(data, recipe))
        self.s = covariance(self.values)
        self.s[np.diag_indices_from(self.s)] += 1e-10  # a feature may be constant in a subsample
        self.begin()

    def begin(self) -> None:
        """Set `top`, and whatever else the method derives from the covariance."""

    def score(self, solution: Solution) -> Score:
        if self.recipe.selection == "bic":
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


def from_precision(penalty: float, precision: Floats, converged: bool, state: object) -> Solution:
    """Edges weighted by -T_ij / sqrt(T_ii T_jj)."""
    pairs = upper_pairs(precision)
    scale = np.sqrt(np.maximum(np.diag(precision), 1e-12))[pairs].prod(axis=1)
    return Solution(penalty, pairs, np.clip(-at(precision, pairs) / scale, -1, 1), converged, state)
