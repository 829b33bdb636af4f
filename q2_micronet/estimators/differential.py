"""What the two-group estimators share: their input, selection by permutation, and edge columns."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import TypeVar

import numpy as np

from q2_micronet.arrays import Bools, Floats, Ints, generator
from q2_micronet.caching import cached_property
from q2_micronet.estimators import changes
from q2_micronet.estimators.evidence import correlations, stepwise_neighbours
from q2_micronet.estimators.gaussian import adjusted_clr, logs_of
from q2_micronet.estimators.problem import (
    Estimate,
    Problem,
    Solution,
    at,
    at_penalty,
    upper_pairs,
)
from q2_micronet.estimators.selection import grid, in_batches, select
from q2_micronet.estimators.task import Task
from q2_micronet.prepare.sampler import few_labellings
from q2_micronet.record import Selection
from q2_micronet.settings import methods
from q2_micronet.solvers.conditional import Correlations, test_pair
from q2_micronet.solvers.regression import covariance

WEIGHT = changes.WEIGHT
_STEP = 0.93


Own = TypeVar("Own", bound=methods.Differential, covariant=True)


class DifferentialProblem(Problem[Own]):
    """Works on residuals without the groups' means, so relabelling mixes only covariances."""

    def __init__(self, task: Task[Own]) -> None:
        super().__init__(task)
        self.adjusted, self.sampler = adjusted_clr(task), task.sampler
        self.values = self.adjusted.values
        self.split(self.data.design.groups)

    def split(self, groups: Ints) -> None:
        #: The reference's covariance, then the comparison's; and their sizes.
        self.s = np.stack([covariance(self.values[groups == group]) for group in (0, 1)])
        self.s += 1e-10 * np.eye(self.data.n_features)
        self.sizes = np.bincount(groups)
        self.begin()

    @abstractmethod
    def begin(self) -> None:
        """Set `top`, and whatever else the method derives from the covariances."""

    @cached_property
    def _correlations(self) -> list[Correlations]:
        """Of each real group."""
        logs, (values, _, freedom, _) = logs_of(self.task), self.adjusted
        hidden = self.task.adjustment.hidden_directions(logs, np.ones(logs.shape[1]))
        sides = (self.data.design.groups == group for group in (0, 1))
        return [correlations(values[own], hidden, freedom * own.mean()) for own in sides]

    @cached_property
    def _neighbours(self) -> list[list[Ints]]:
        return [stepwise_neighbours(own, self.workers) for own in self._correlations]

    def refitted(self, pairs: Ints) -> Floats:
        """Groups by pairs: partial correlations, given both ends' stepwise neighbours there."""
        values = np.empty((2, len(pairs)))
        for side, own in enumerate(self._correlations if len(pairs) else ()):
            near = self._neighbours[side]
            values[side] = [test_pair(own, i, j, np.union1d(near[i], near[j]))[0] for i, j in pairs]
        return values

    def associations(self, solution: Solution) -> tuple[Floats, Bools]:
        """Groups by edges: each edge's association in each group, and whether it is there."""
        values = self.refitted(solution.pairs)
        return values, np.abs(values) * np.sqrt(self.sizes)[:, None] > changes.STANDARD_ERRORS

    def confirmed(self, solution: Solution) -> Solution:
        """Without the edges that only make up for the shrinkage of strong changes beside them."""
        if not self.settings.permutes:
            return solution
        before, after = np.arctanh(self.refitted(solution.pairs))
        z = np.sign(solution.weight) * (after - before) / np.sqrt((1 / self.sizes).sum())
        kept = z > changes.STANDARD_ERRORS
        return replace(solution, pairs=solution.pairs[kept], weight=solution.weight[kept])

    def relabelled(self, permutation: int) -> "DifferentialProblem":
        other = copy(self)
        other.workers = self.workers.nested
        other.split(self.sampler.relabelled(generator(self.task.seed, 1, permutation)))
        return other

    def describe(self, solution: Solution, selection: Selection) -> Estimate:
        weights, present = self.associations(solution)
        columns = changes.change_columns(weights, present)
        errors = (1 - weights**2) / np.sqrt([[own.freedom] for own in self._correlations])
        columns |= zip(("reference_se", "comparison_se"), errors)
        columns["coefficient"] = solution.weight
        return Estimate(solution.pairs, columns, selection, solution.converged)


def from_difference(
    penalty: float, difference: Floats, scale: Floats, converged: bool, state: object
) -> Solution:
    """Edges from T2 - T1, for features with these standard deviations."""
    pairs = upper_pairs(difference)
    weight = np.tanh(-at(difference, pairs) * scale[pairs].prod(axis=1))
    return Solution(penalty, pairs, weight, converged, state)


def select_difference(problem: DifferentialProblem) -> Estimate:
    """`permutation`: the smallest penalty at which relabelled data give at most `alpha` times as
    many edges as the real groups."""
    settings = problem.settings
    if not settings.permutes:
        return select(problem)
    penalties = grid(0.998 * problem.top, _STEP)
    solutions = problem.path([1.0001 * problem.top, *penalties])
    chosen, tried = next(solutions), []
    for solution, chance in zip(solutions, _chance_edges(problem, penalties)):
        edges = len(solution.pairs)
        share = chance / max(edges, 1)
        tried.append((solution.penalty, min(share, 1.0), len(problem.confirmed(solution).pairs)))
        if share <= settings.alpha:
            chosen = solution
        elif share > 2 * settings.alpha + 0.05 and chance > 1:
            break
    record = at_penalty("permutation", chosen.penalty, "Share expected by chance", tried)
    notes = few_labellings(problem.sampler.log_relabellings, settings.alpha)
    return replace(problem.describe(problem.confirmed(chosen), record), notes=notes)


def _chance_edges(problem: DifferentialProblem, penalties: list[float]) -> Iterator[float]:
    """Per penalty, the mean number of edges between relabelled groups."""
    count = problem.settings.permutations

    def means(batch: Sequence[float]) -> Sequence[float]:
        def edges(permutation: int) -> Ints:
            found = [
                len(solution.pairs) for solution in problem.relabelled(permutation).path(batch)
            ]
            # Where there is no solution, as many edges as features is a fair guess.
            return np.array(found + [problem.data.n_features] * (len(batch) - len(found)))

        totals = np.sum(problem.workers.map(edges, range(count), "Permutations"), axis=0)
        return ((1 + totals) / (1 + count)).tolist()

    return (chance for _, chance in in_batches(means, penalties))
