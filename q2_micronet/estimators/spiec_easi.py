"""SPIEC-EASI (Kurtz et al. 2015): neighbourhood or graphical lasso on clr correlations."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from q2_micronet.arrays import Floats, Ints
from q2_micronet.caching import cached_property
from q2_micronet.estimators import gaussian
from q2_micronet.estimators.gaussian import GaussianProblem, from_precision
from q2_micronet.estimators.problem import (
    Estimate,
    Solution,
    largest_off_diagonal,
    pair_keys,
)
from q2_micronet.estimators.selection import select
from q2_micronet.estimators.task import Task
from q2_micronet.settings import methods
from q2_micronet.solvers.glasso import Glasso, glasso
from q2_micronet.solvers.lasso import regress_nodes
from q2_micronet.solvers.regression import correlation, covariance
from q2_micronet.workers import chunks

WEIGHT = gaussian.WEIGHT + " For mb, the mean of the pair's two standardised coefficients."


#: Up to this many features, `mb` holds all of their correlations.
_MOST_HELD = 2000


class _Batch(NamedTuple):
    """Some nodes' regressions: a row for each, over the features that any of them has needed."""

    nodes: Ints
    features: Ints
    betas: Floats
    converged: bool = True


class Neighbourhoods(GaussianProblem[methods.SpiecEasi]):
    def begin(self) -> None:
        centred, p = self.values - self.values.mean(axis=0), self.data.n_features
        self.units = (
            np.ascontiguousarray(centred.T) / (np.linalg.norm(centred, axis=0) + 1e-5)[:, None]
        )
        self.r = correlation(self.s) if p <= _MOST_HELD else None
        self.empty = [_Batch(own, own, np.zeros((len(own), len(own)))) for own in chunks(p, 64)]
        #: Per node, the penalty below which it has a neighbour.
        self.tops = np.concatenate(self.workers.map(self._tops, chunks(p, 64)))
        self.top = max(float(self.tops.max()), 1e-9)

    @cached_property
    def _rough(self) -> Floats:
        return self.units.astype(np.float32)

    def _slopes(self, nodes: Ints, left: Floats) -> Floats:
        """How fast every other feature would lower each of these nodes' residuals."""
        slopes = np.abs(left.astype(np.float32) @ self._rough.T)
        slopes[np.arange(len(nodes)), nodes] = 0.0
        return slopes

    def _tops(self, nodes: Ints) -> Floats:
        best = self._slopes(nodes, self.units[nodes]).argmax(axis=1)
        return np.abs((self.units[nodes] * self.units[best]).sum(axis=1))

    def _solved(self, penalty: float, batch: _Batch) -> _Batch:
        """Adds the features that break the optimality conditions, until none does."""
        active = np.flatnonzero((self.tops[batch.nodes] > penalty) | batch.betas.any(axis=1))
        nodes, solved = batch.nodes[active], False
        while len(nodes) and not (solved and self.r is not None):
            features, gram = np.arange(len(self.units)), self.r
            if gram is None:
                left = self.units[nodes] - batch.betas[active] @ self.units[batch.features]
                wanted = self._slopes(nodes, left).max(axis=0) > 0.999 * penalty
                features = np.union1d(batch.features, np.flatnonzero(wanted))
                if solved and len(features) == len(batch.features):
                    break
                gram = correlation(covariance(self.units[features].T))
            betas = np.zeros((len(batch.nodes), len(features)))
            betas[:, np.searchsorted(features, batch.features)] = batch.betas
            rows, places = betas[active], np.searchsorted(features, nodes)
            converged = regress_nodes(gram, places, rows, penalty, self.tolerance(penalty))
            betas[active] = rows
            batch, solved = _Batch(batch.nodes, features, betas, converged), True
        return batch

    def path(self, penalties: Sequence[float], start: Solution | None = None) -> Iterator[Solution]:
        batches, p = self.empty if start is None else start.state, self.data.n_features
        for penalty in penalties:
            batches = self.workers.map(partial(self._solved, penalty), batches)
            ends, betas = map(np.concatenate, zip(*map(_links, batches)))
            keys, edge = np.unique(pair_keys(np.sort(ends), p), return_inverse=True)
            weight = np.clip(np.bincount(edge, betas) / 2, -1, 1)
            converged = all(own.converged for own in batches)
            yield Solution(penalty, np.column_stack(np.divmod(keys, p)), weight, converged, batches)


def _links(batch: _Batch) -> tuple[Ints, Floats]:
    rows, columns = np.nonzero(batch.betas != 0)
    return np.column_stack([batch.nodes[rows], batch.features[columns]]), batch.betas[rows, columns]


class GraphicalLasso(GaussianProblem[methods.SpiecEasi]):
    def begin(self) -> None:
        self.r = correlation(self.s)
        self.top = largest_off_diagonal(self.r)

    def path(self, penalties: Sequence[float], start: Solution | None = None) -> Iterator[Solution]:
        fit = Glasso.cold(len(self.r)) if start is None else start.state
        for penalty in penalties:
            fit = glasso(self.r, penalty, fit, 5 * self.tolerance(penalty), self.workers.check)
            yield from_precision(penalty, fit.precision(), fit.converged, fit)


def estimate(task: Task[methods.SpiecEasi]) -> Estimate:
    problem = Neighbourhoods if task.settings.variant == "mb" else GraphicalLasso
    return select(problem(task))
