"""The joint graphical lasso (Danaher et al. 2014) on each group's clr correlations."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from q2_micronet.arrays import Bools, Floats
from q2_micronet.estimators import differential, gaussian
from q2_micronet.estimators.differential import (
    DifferentialProblem,
    from_difference,
    select_difference,
)
from q2_micronet.estimators.problem import Estimate, Score, Solution, at, largest_off_diagonal
from q2_micronet.estimators.task import Task
from q2_micronet.record import Selection
from q2_micronet.settings import methods
from q2_micronet.solvers import joint
from q2_micronet.solvers.regression import correlation

WEIGHT = differential.WEIGHT
GROUP_WEIGHT = gaussian.WEIGHT


class JointGlasso(DifferentialProblem[methods.JointGlasso]):
    """The path is over the coupling penalty. A solution's state is both precision matrices."""

    #: The real groups' fit, from which relabelled ones start.
    anchor: Floats | None = None

    def begin(self) -> None:
        self.r = np.stack([correlation(own) for own in self.s])
        if self.anchor is None:
            self.sparsity = self.settings.sparsity_penalty or self._chance_correlation()
            self.anchor, self.top = self._first_difference()

    def _chance_correlation(self) -> float:
        """The largest mean of two correlations that unrelated features show by chance."""
        p = self.data.n_features
        return float(min(np.sqrt(np.log(p * (p - 1) / 2) * np.mean(1 / self.sizes)), 0.95))

    def _first_difference(self) -> tuple[Floats, float]:
        """The fit in which the groups are the same, and the coupling at which they part."""
        if self.settings.variant == "group":
            excess = np.hypot(*np.maximum(np.abs(self.r) - self.sparsity, 0))
            return np.stack([np.eye(len(excess))] * 2), largest_off_diagonal(excess)
        t, _ = self.solve(self.sparsity, 10.0, None)
        gradient = self.r - np.linalg.inv(t)
        # An entry parts when its two gradients differ, or when one of them alone is too steep.
        apart = np.abs(gradient[0] - gradient[1]) / 2
        alone = np.abs(gradient).max(axis=0) - self.sparsity
        return t, 1.001 * largest_off_diagonal(np.where(t[0] != 0, apart, np.maximum(alone, 0)))

    def solve(self, sparsity: float, coupling: float, start: Floats | None) -> tuple[Floats, bool]:
        penalty = joint.Penalty(sparsity, coupling, self.settings.variant == "fused")
        tolerance = (
            self.tolerance(coupling) if coupling == self.settings.penalty else 5e-3 * sparsity
        )
        return joint.minimise(self.r, penalty, start, tolerance, self.workers.check)

    def path(self, penalties: Sequence[float], start: Solution | None = None) -> Iterator[Solution]:
        t = self.anchor if start is None else start.state
        for penalty in penalties:
            t, converged = self.solve(self.sparsity, penalty, t)
            yield from_difference(penalty, t[1] - t[0], np.ones(len(t[0])), converged, t)

    def score(self, solution: Solution) -> Score:
        t = solution.state
        losses = (self.r * t).sum(axis=(1, 2)) - np.linalg.slogdet(t)[1]
        distinct = np.triu(t[0] != 0, 1).sum() + np.triu((t[1] != 0) & (t[1] != t[0]), 1).sum()
        return Score(self.sizes @ losses, np.log(self.data.n_samples) * distinct)

    def associations(self, solution: Solution) -> tuple[Floats, Bools]:
        values = np.array([-at(correlation(t), solution.pairs) for t in solution.state]) + 0.0
        return values, values != 0

    def describe(self, solution: Solution, selection: Selection) -> Estimate:
        selection = replace(selection, sparsity_penalty=self.sparsity)
        own = (gaussian.from_precision(0.0, t, True, None) for t in solution.state)
        groups = tuple(
            Estimate(fit.pairs, {"weight": fit.weight}, selection, solution.converged)
            for fit in own
        )
        return replace(super().describe(solution, selection), groups=groups)


class ThresholdedGroupGlasso(JointGlasso):
    """The group penalty shares edges but never makes them equal, so nearly every edge differs.

    For the permutation rule it is fitted once, and the path is over a threshold on the difference.
    """

    def begin(self) -> None:
        self.r = np.stack([correlation(own) for own in self.s])
        if self.anchor is None:
            self.sparsity = self.settings.sparsity_penalty or self._chance_correlation() / 2
        self.fit = self.solve(self.sparsity, np.sqrt(2) * self.sparsity, self.anchor)
        self.anchor = self.fit[0]
        self.top = largest_off_diagonal(self.anchor[1] - self.anchor[0])

    def path(self, penalties: Sequence[float], start: Solution | None = None) -> Iterator[Solution]:
        t, converged = self.fit
        for threshold in penalties:
            difference = np.where(np.abs(t[1] - t[0]) > threshold, t[1] - t[0], 0.0)
            yield from_difference(threshold, difference, np.ones(len(t[0])), converged, t)

    def describe(self, solution: Solution, selection: Selection) -> Estimate:
        selection = replace(selection, x_label="Least difference", penalty=None)
        return super().describe(solution, selection)


def estimate(task: Task[methods.JointGlasso]) -> Estimate:
    thresholded = task.settings.permutes and task.settings.variant == "group"
    problem = ThresholdedGroupGlasso if thresholded else JointGlasso
    return select_difference(problem(task))
