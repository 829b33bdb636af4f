"""Choose one response's neighbours by their own evidence, and measure that evidence."""

from typing import NamedTuple

import numpy as np

from q2_micronet.arrays import Bools, Floats, Ints
from q2_micronet.solvers.compiling import kernel
from q2_micronet.solvers.hurdle import Fit, derivatives
from q2_micronet.solvers.neighbourhood import (
    Model,
    Node,
    Predictors,
    entry_scores,
    fit_members,
    gather,
    n_free,
    ridge_of,
    with_best,
)
from q2_micronet.solvers.newton import BLOCK, block_losses

#: A refit stops when a step promises less deviance than this.
_REFIT_TOLERANCE = 0.2
#: A member's Wald statistic stands in for a refit without it beyond this many members, or if it
#: is below this much per sample, where the loss is nearly quadratic.
_MOST_REFITS, _QUADRATIC = 40, 0.05
#: So many predictors are tried at a time, and added if they reach this share of their price.
_TRIED, _PROMISING = 3, 0.85


class Evidence(NamedTuple):
    model: Model
    #: Per member: the deviance that it explains, and the same corrected for few samples.
    deviance: Floats
    corrected: Floats


@kernel
def wald_statistics(predictors: Predictors, node: Node, model: Model) -> Floats:
    theta = model.fit.theta
    columns = gather(predictors, node, model.members)
    ridge = ridge_of(node, len(theta), False)
    hessian, gradient = derivatives(columns, model.fit.state, theta, ridge)
    losses = block_losses(hessian, gradient, theta, n_free(node))
    for m in range(len(losses)):
        losses[m] *= len(node.shift)
    return losses


@kernel
def refit(
    predictors: Predictors, node: Node, members: Ints, start: Model, weights: Floats
) -> Model:
    tolerance = _REFIT_TOLERANCE / len(node.shift)
    return fit_members(predictors, node, members, start, weights, 0.0, tolerance)


@kernel
def choose(
    predictors: Predictors,
    node: Node,
    model: Model,
    members: Ints,
    weights: Floats,
    prices: Floats,
    most: int,
) -> tuple[Evidence, float]:
    """Refit on these members, and add what the group lasso would admit next while that looks worth
    its price. Also gives the penalty above which it would admit no other."""
    while True:
        size = len(members)
        if size:
            model = refit(predictors, node, members, model, weights)
        scores = entry_scores(predictors, node, model.fit.state, weights)
        tried = with_best(members, scores, 1e-6, max(min(_TRIED, most - size), 0))
        penalty = scores[tried[size]] if len(tried) > size else 0.0
        # At coefficients of zero these are score statistics, which need no fit.
        theta = np.zeros(n_free(node) + BLOCK * len(tried))
        for i in range(len(model.fit.theta)):
            theta[i] = model.fit.theta[i]
        padded = Model(tried, Fit(theta, model.fit.state, model.fit.converged))
        statistics, count = wald_statistics(predictors, node, padded), size
        for m in range(size, len(tried)):
            if statistics[m] > _PROMISING * prices[tried[m]]:
                tried[count] = tried[m]
                count += 1
        if count == size:
            return weigh_members(predictors, node, model, weights, prices), penalty
        members = tried[:count]


@kernel
def explained(node: Node, full: Model, reduced: Model) -> tuple[float, float]:
    """The deviance between two refits, as it is and with Bartlett's correction to each part."""
    n, present = len(node.shift), 0.0
    for s in range(n):
        present += node.response.v[s]
    used = len(node.fixed) + 2 * len(full.members) - 1
    by_presence = 2 * n * (reduced.fit.state.presence_loss - full.fit.state.presence_loss)
    by_value = 2 * n * (reduced.fit.state.value_loss - full.fit.state.value_loss)
    corrected = by_presence * max(1 - used / n, 0.0) + by_value * max(1 - used / present, 0.0)
    return max(by_presence + by_value, 0.0), max(corrected, 0.0)


@kernel
def weigh_members(
    predictors: Predictors, node: Node, model: Model, weights: Floats, prices: Floats
) -> Evidence:
    """Drop the members of a refit that explain less than their price, weakest first."""
    while True:
        deviance = wald_statistics(predictors, node, model)
        hopeful = with_hope(model.members, deviance, prices)
        if len(hopeful) < len(deviance) - 1:
            model = refit(predictors, node, hopeful, model, weights)
            continue
        corrected = deviance.copy()
        size = len(deviance)
        untested = np.ones(size, dtype=np.bool_)
        for _ in range(size):
            m = weakest(model.members, deviance, prices, untested)
            untested[m] = False
            near_enough = size > _MOST_REFITS or deviance[m] < _QUADRATIC * len(node.shift)
            if near_enough and deviance[m] >= 2 * prices[model.members[m]]:
                continue
            reduced = refit(predictors, node, all_but(model.members, m), model, weights)
            deviance[m], corrected[m] = explained(node, model, reduced)
            if corrected[m] < prices[model.members[m]]:
                model = reduced
                break
        if len(model.members) == size:
            return Evidence(model, deviance, corrected)


@kernel
def with_hope(members: Ints, statistics: Floats, prices: Floats) -> Ints:
    """Without those so far below their price that they can go together, in one refit."""
    kept, size = np.empty(len(members), dtype=np.int64), 0
    for m, j in enumerate(members):
        if statistics[m] >= prices[j] / 2:
            kept[size] = j
            size += 1
    return kept[:size]


@kernel
def weakest(members: Ints, statistics: Floats, prices: Floats, untested: Bools) -> int:
    found, lowest = 0, np.inf
    for m, j in enumerate(members):
        if untested[m] and statistics[m] - prices[j] < lowest:
            found, lowest = m, statistics[m] - prices[j]
    return found


@kernel
def all_but(members: Ints, position: int) -> Ints:
    others = np.empty(len(members) - 1, dtype=np.int64)
    for m in range(len(others)):
        others[m] = members[m if m < position else m + 1]
    return others
