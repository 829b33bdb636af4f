"""Edges to environment nodes. Every estimator has already been conditioned on those.

A feature is linked to one if it follows that node's curve or categories, and still does so once
its own neighbours are held fixed. The first test alone would link the neighbours of a feature that
follows it; the second alone, features that merely share a neighbour with it.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtrc
from scipy.stats import false_discovery_control

from q2_micronet.arrays import Floats, Ints
from q2_micronet.estimators.evidence import stepwise_neighbours
from q2_micronet.estimators.problem import Estimate
from q2_micronet.estimators.task import Task
from q2_micronet.prepare.adjustment import Adjustment
from q2_micronet.prepare.unevenness import profiles
from q2_micronet.prepare.variables import Variable, measured_scores
from q2_micronet.record import Curve, Response
from q2_micronet.settings.methods import Tested
from q2_micronet.solvers.regression import basis, residuals

_POINTS = 21
#: A curve peaks if both of its ends are this many standard errors below its top.
_TURNED = 2.5


class Following(NamedTuple):
    """Per feature: how it follows some columns."""

    #: The share of its variance that they explain, and the chance of so much.
    share: Floats
    p_values: Floats

    @classmethod
    def of(
        cls, values: Floats, span: Floats, freedom: float, widening: Floats | float = 1.0
    ) -> "Following":
        """`span` is orthonormal, and `freedom` counts it. `widening` divides samples' worth."""
        size = max(span.shape[1], 1)
        left = np.maximum(freedom / widening - size, 1.0)
        share = ((span.T @ values) ** 2).sum(axis=0) / ((values**2).sum(axis=0) + 1e-9)
        return cls(share, fdtrc(size, left, share / (1 - share) * left / size))


def clustering(adjustment: Adjustment, values: Floats, span: Floats) -> Floats:
    """Per feature: how many times more of it chance puts into a span, if both vary by subject."""
    own = profiles(adjustment, span).sum(axis=0) / max(span.shape[1], 1)
    return 1 + np.maximum(profiles(adjustment, values) @ own, 0)


def with_environment(estimate: Estimate, task: Task) -> Estimate:
    """Environment nodes are numbered after the features."""
    variables, p = task.data.environment, task.data.n_features
    if not variables:
        return estimate
    alpha = task.settings.alpha if isinstance(task.settings, Tested) else Tested.alpha
    neighbours = stepwise_neighbours(task.evidence, task.workers)
    parts = [
        pd.DataFrame({"a": estimate.pairs[:, 0], "b": estimate.pairs[:, 1], **estimate.columns})
    ]
    responses = []
    for number in range(len(variables)):
        edges, response = _edges_to(task, number, neighbours, alpha)
        parts.append(edges.assign(b=p + number))
        responses.append(response)
    if among := list(_among_variables(task.adjustment)):
        edges = pd.DataFrame(among, columns=["a", "b", "weight", "p_value"])
        edges["q_value"] = false_discovery_control(edges["p_value"])
        parts.append(edges[edges["q_value"] <= alpha])
    names = dict.fromkeys(name for part in parts for name in part)
    text = {name for part in parts for name in part.select_dtypes(object)}
    columns = {
        name: np.concatenate(
            [own.get(name, np.full(len(own), "" if name in text else np.nan)) for own in parts]
        )
        for name in names
    }
    pairs = np.column_stack([columns.pop("a"), columns.pop("b")])
    return replace(estimate, pairs=pairs, columns=columns, responses=tuple(responses))


def _edges_to(
    task: Task, number: int, neighbours: list[Ints], alpha: float
) -> tuple[pd.DataFrame, Response]:
    variable, adjustment = task.data.environment[number], task.adjustment.without(number)
    adjusted = adjustment(adjustment.scores.values, log_ratios=False)
    columns = adjusted.alike(variable.columns)
    values = _beyond_closure(adjustment, adjusted.values, columns)
    span = basis(columns)[:, 1:]
    widening = (
        clustering(adjustment, values, span) + adjusted.freedom * task.evidence.least_variance
    )
    share, chance = Following.of(values, span, adjusted.freedom, widening)
    for node in np.flatnonzero(chance <= alpha):
        if len(neighbours[node]):
            fixed = basis(values[:, neighbours[node]])
            own, freedom = (
                residuals(values[:, [node]], fixed),
                adjusted.freedom - len(neighbours[node]),
            )
            given = Following.of(own, basis(residuals(span, fixed))[:, 1:], freedom, widening[node])
            chance[node] = max(chance[node], given.p_values[0])
    q = false_discovery_control(chance)
    nodes = np.flatnonzero(q <= alpha)

    places = variable.distinct
    if variable.categories is None and len(places) > _POINTS:
        places = np.quantile(variable.values[variable.known], np.linspace(0.02, 0.98, _POINTS))
    curves = _Curves.of(variable, places, columns, values[:, nodes], share[nodes], adjusted.freedom)
    signs, described = curves.described(variable, places)
    # Blanks add variance that the node had no chance to explain.
    odds = share[nodes] / (1 - share[nodes]) / variable.known.mean()
    edges = {"a": nodes, "weight": signs * np.sqrt(odds / (1 + odds))}
    edges |= {"p_value": chance[nodes], "q_value": q[nodes]} | described
    names = variable.categories and tuple(variable.categories[int(own)] for own in places)
    stored = map(
        Curve, map(str, nodes), *(map(tuple, own.T.round(3).tolist()) for own in curves[:2])
    )
    shown = () if names else tuple(float(f"{own:.4g}") for own in places)
    return pd.DataFrame(edges), Response("", shown, names or (), tuple(stored))


def _beyond_closure(adjustment: Adjustment, values: Floats, columns: Floats) -> Floats:
    """If some features rise, all the others' shares fall. The median feature's response is that."""
    slopes, values = adjustment.scores.slopes, values.copy()
    for block, own in adjustment.data.located():
        if block.kind.is_composition:
            effects = np.linalg.lstsq(columns, values[:, own] / slopes[own], rcond=None)[0]
            values[:, own] -= np.outer(columns @ np.median(effects, axis=1), slopes[own])
    return values


class _Curves(NamedTuple):
    """Places by features, in standard deviations of each feature."""

    means: Floats
    errors: Floats
    #: Places by places: the covariance of the means, per unit of a feature's `noise`.
    covariance: Floats
    noise: Floats

    @classmethod
    def of(
        cls,
        variable: Variable,
        places: Floats,
        columns: Floats,
        values: Floats,
        share: Floats,
        freedom: float,
    ) -> "_Curves":
        coded = variable.coded(places) - variable.coded(variable.values[variable.known]).mean(
            axis=0
        )
        reading = coded @ np.linalg.pinv(columns, rcond=1e-7)
        noise = (1 - share) * len(values) / max(freedom - columns.shape[1], 1)
        covariance = reading @ reading.T
        errors = np.sqrt(np.outer(covariance.diagonal(), noise))
        return cls(reading @ (values / values.std(axis=0)), errors, covariance, noise)

    def described(self, variable: Variable, places: Floats) -> tuple[Floats, dict[str, np.ndarray]]:
        """Each edge's sign, and its columns."""
        top, rising = self.means.argmax(axis=0), self.means[-1] > self.means[0]
        if variable.categories is not None:
            names = np.array(variable.categories, dtype=object)[places.astype(int)]
            words = np.full(len(top), "differs", dtype=object)
            return np.where(rising | (len(places) > 2), 1, -1), {
                "response": words,
                "highest_in": names[top],
            }
        peaks, dips = self._turns(top), self._turns(self.means.argmin(axis=0))
        words = np.select([peaks, dips, rising], ["peaks", "dips", "rises"], "falls").astype(object)
        return np.where(rising, 1, -1), {
            "response": words,
            "peak": np.where(peaks, places[top], np.nan),
        }

    def _turns(self, extreme: Ints) -> np.ndarray:
        """Whether both ends differ from each feature's extreme."""
        features, spread = np.arange(len(extreme)), self.covariance
        gaps = np.abs(self.means[extreme, features] - self.means[[0, -1]])
        variances = (
            spread[extreme, extreme]
            + spread.diagonal()[[0, -1], None]
            - 2 * spread[[0, -1]][:, extreme]
        )
        return np.all(gaps**2 > _TURNED**2 * np.abs(variances) * self.noise + 1e-12, axis=0)


def _among_variables(adjustment: Adjustment) -> Iterator[tuple[int, int, float, float]]:
    """Each pair of environment nodes, given the others: its ends, weight and p-value."""
    variables, p = adjustment.data.environment, adjustment.data.n_features
    for pair in combinations(range(len(variables)), 2):
        # Numbers are the response where there are any.
        response, other = sorted(
            (variables[own] for own in pair), key=lambda own: bool(own.categories)
        )
        values = (
            response.columns if response.categories else measured_scores(response.values[:, None])
        )
        reduced = adjustment.without(*pair)
        adjusted = reduced.outside(values)
        span = basis(adjusted.alike(other.columns))[:, 1:]
        both = (response.known & other.known).mean() / (response.known.mean() * other.known.mean())
        widening = max(both, 1) * clustering(reduced, adjusted.values, span)
        share, chance = Following.of(adjusted.values, span, adjusted.freedom, widening)
        if len(share):
            trend = (
                adjusted.values[:, -1]
                @ adjusted.alike(measured_scores(other.values[:, None]))[:, 0]
            )
            ordered = all(not own.categories or len(own.distinct) == 2 for own in (response, other))
            weight = np.sqrt(share.max()) * (-1 if ordered and trend < 0 else 1)
            yield p + pair[0], p + pair[1], weight, min(chance.min() * len(chance), 1.0)
