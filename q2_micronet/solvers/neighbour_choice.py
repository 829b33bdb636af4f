"""Choose one response's neighbours by their own evidence, and measure that evidence."""

from typing import NamedTuple

import numpy as np

from q2_micronet.arrays import Bools, Floats, Ints
from q2_micronet.solvers.compiling import kernel
from q2_micronet.solvers.hurdle import derivatives
from q2_micronet.solvers.neighbourhood import (
    Model,
    Node,
    Predictors,
    fit_members,
    gather,
    n_free,
    ridge_of,
    solve,
    with_best,
)
from q2_micronet.solvers.newton import block_losses

#: A refit stops when a step promises less deviance than this.
_REFIT_TOLERANCE = 0.2
#: A member's Wald statistic stands in for a refit without it beyond this many members, or if it
#: is below this much per sample, where the loss is nearly quadratic.
_MOST_REFITS, _QUADRATIC = 40, 0.05
_PATH_SLACK = 0.03
_PATIENCE = 2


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
def walk_path(
    predictors: Predictors,
    node: Node,
    null: Model,
    scores: Floats,
    weights: Floats,
    prices: Floats,
    most: int,
) -> tuple[Model, float]:
    """Lower the penalty until new members stop looking worth their price.

    Each step is sized to admit a few members. Gives the last model to which a promising member
    was added, and its penalty.
    """
    best = model = null
    seen = np.zeros(len(scores), dtype=np.bool_)
    penalty = chosen = scores.max()
    idle = steps = 0
    while idle < _PATIENCE and len(model.members) < most and steps < 50:
        size = len(model.members)
        ahead = with_best(model.members, scores, 1e-6, min(2 + size // 2, most - size))
        if len(ahead) == size:
            break
        penalty = min(0.9 * penalty, max(0.95 * scores[ahead[-1]], 0.4 * penalty))
        model, scores = solve(predictors, node, model, scores, weights, penalty, _PATH_SLACK)
        steps += 1
        statistics = wald_statistics(predictors, node, model)
        grew = promising = False
        for m, j in enumerate(model.members):
            if not seen[j]:
                seen[j] = grew = True
                promising |= statistics[m] > 0.75 * prices[j]
        if promising:
            best, chosen, idle = model, penalty, 0
        elif grew:
            idle += 1
    return best, chosen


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
    predictors: Predictors, node: Node, start: Model, weights: Floats, prices: Floats
) -> Evidence:
    """Refit, then drop members that explain less than their price, weakest first."""
    model = refit(predictors, node, start.members, start, weights)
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
