"""One network from several cohorts.

Each cohort is scored and adjusted on its own. Neighbours are chosen from all cohorts together,
since one is seldom large enough, and each cohort's partial correlation is then taken given them.
Those are pooled with random effects (DerSimonian and Laird 1986).
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from q2_micronet.arrays import Bools, Floats, Ints
from q2_micronet.estimators import evidence
from q2_micronet.estimators.problem import Estimate, pair_keys
from q2_micronet.estimators.task import Task
from q2_micronet.estimators.testing import LARGEST_RATE, discoveries
from q2_micronet.network import effect_columns
from q2_micronet.prepare.adjustment import Adjustment
from q2_micronet.prepare.data import MIN_FEATURES
from q2_micronet.prepare.levelling import can_be_tested
from q2_micronet.prepare.redundant import Redundancy
from q2_micronet.settings import methods
from q2_micronet.solvers.conditional import Correlations

WEIGHT = "Partial correlation of normal scores within cohorts, pooled with random effects."


class Cohort(NamedTuple):
    #: Per feature of the whole study.
    tested: Bools
    adjustment: Adjustment
    correlations: Correlations

    def spread(self, values: Floats) -> Floats:
        """Its features, which are the last axis, among those of the study; zero for the others."""
        whole = np.zeros((*values.shape[:-1], len(self.tested)))
        whole[..., self.tested] = values
        return whole

    def effects(self, pairs: Ints, neighbours: list[Ints]) -> Floats:
        """Fisher's z of each pair, and its variance; NaN for one that this cohort cannot test."""
        own, position = self.correlations, np.cumsum(self.tested) - 1
        most = max(int(own.freedom) // 4, 1)
        near: list[Ints] = [
            position[one[self.tested[one]][:most]]
            for one in map(neighbours.__getitem__, np.flatnonzero(self.tested))
        ]
        known, result = self.tested[pairs].all(axis=1), np.full((2, len(pairs)), np.nan)
        ends = position[pairs[known]]
        freedom = own.freedom - 2 - np.array(list(map(len, near)))[ends].mean(axis=1)
        uneven = np.maximum(np.prod(own.uneven[ends], axis=1).sum(axis=1), 0)
        result[:, known] = (
            np.arctanh(evidence.test_given(own, ends, near)[0]),
            (1 + uneven) / np.maximum(freedom, 1),
        )
        return result


def estimate(task: Task[methods.MetaAnalysis]) -> Estimate:
    data, alpha = task.data, task.settings.alpha
    testable = can_be_tested(data, task.min_prevalence)
    cohorts = task.workers.map(
        lambda group: _cohort(task, group, testable[group]), range(len(testable)), "Cohorts"
    )
    tests = evidence.test_pairs(
        _together(cohorts, task), data, max(alpha, LARGEST_RATE), task.workers
    )
    z, variances = np.stack([own.effects(tests.pairs, tests.neighbours) for own in cohorts], axis=1)
    known = ~np.isnan(z).all(axis=0)
    pairs, z, variances = tests.pairs[known], z[:, known], variances[:, known]

    pooled = Pooled.of(z, variances)
    # The shared test allows for skew and closure. It loses what the cohorts' disagreement costs.
    scores = tests.z[known] * pooled.evidence_kept * (tests.z[known] * pooled.effect > 0)
    keys = pair_keys(pairs, data.n_features)

    def rows(chosen: Ints) -> Ints:
        return np.searchsorted(keys, pair_keys(chosen, data.n_features))

    p_values = evidence.p_values(scores, pairs, data)
    found = discoveries(
        pairs, p_values, data.n_features, alpha, lambda own: np.tanh(pooled.effect[rows(own)])
    )
    own = rows(found.pairs)
    weights = np.tanh(z[:, own])
    columns = {"standard_error": pooled.error[own] / np.cosh(pooled.effect[own]) ** 2}
    columns |= {"i_squared": pooled.i_squared[own], "n_studies": (~np.isnan(weights)).sum(axis=0)}
    columns |= effect_columns(task.groups, weights, np.sqrt(variances[:, own]) * (1 - weights**2))
    return replace(
        found, columns=found.columns | columns, adjustments=tuple(own.adjustment for own in cohorts)
    )


def _cohort(task: Task, group: int, testable: Bools) -> Cohort:
    data = task.data.samples(task.data.design.groups == group)
    data = replace(data, design=replace(data.design, groups=0 * data.design.groups))
    tested = testable & Redundancy.of(data, False, task.adjustment.settings.adjust_depth).used
    if tested.sum() < MIN_FEATURES:
        raise ValueError(
            f"Only {tested.sum()} features are common in the cohort {task.groups[group]!r}; a "
            f"network needs {MIN_FEATURES}. Leave its samples out, or set level."
        )
    # A table that has too few features here has no ratios to show.
    tested &= (np.bincount(data.domain, tested) >= MIN_FEATURES)[data.domain]
    adjustment = Adjustment(data.features(tested), task.adjustment.settings, task.workers.nested)
    return Cohort(tested, adjustment, evidence.of_scores(adjustment, task.data.n_samples))


def _together(cohorts: list[Cohort], task: Task) -> Correlations:
    """Of all samples, with a feature at its mean wherever its cohort cannot test it."""
    freedoms = np.array([own.correlations.freedom for own in cohorts])
    shares, parts = freedoms / freedoms.sum(), []
    for own, freedom in zip(cohorts, freedoms):
        values = own.adjustment(own.adjustment.scores.values, log_ratios=False).values
        parts.append(own.spread(values * np.sqrt(freedom / ((values**2).sum(axis=0) + 1e-12))))
    tested = np.array([own.tested for own in cohorts])
    weights = shares[:, None] * tested / np.maximum(shares @ tested, 1e-9)

    def mean(rows: list[Floats]) -> Floats:
        return (weights * [own.spread(row) for own, row in zip(cohorts, rows)]).sum(axis=0)

    slopes = mean([own.adjustment.scores.slopes for own in cohorts])
    together = evidence.correlations(
        np.vstack(parts), task.data.indicators() * slopes[:, None], freedoms.sum()
    )
    # Two features that the same cohorts lack have fewer samples in which to agree by chance.
    uneven = [(weights - shares[:, None]) / np.sqrt(shares)[:, None]]
    uneven += [
        own.spread(own.correlations.uneven.T) * row / np.sqrt(share)
        for own, row, share in zip(cohorts, weights, shares)
    ]
    return together._replace(
        noise=mean([own.correlations.noise for own in cohorts]),
        uneven=np.ascontiguousarray(np.vstack(uneven).T),
    )


class Pooled(NamedTuple):
    effect: Floats
    error: Floats
    i_squared: Floats
    #: Its z score, as a share of what it would be if all cohorts had one true effect.
    evidence_kept: Floats

    @classmethod
    def of(cls, effects: Floats, variances: Floats) -> "Pooled":
        """From cohorts by pairs, with NaN where a cohort has no effect."""
        freedom, effects = (~np.isnan(effects)).sum(axis=0) - 1, np.nan_to_num(effects)
        weights = np.nan_to_num(1 / variances)
        total = weights.sum(axis=0)
        fixed = (weights * effects).sum(axis=0) / total
        excess = np.maximum((weights * (effects - fixed) ** 2).sum(axis=0) - freedom, 0) * (
            freedom > 0
        )
        between = excess / (total - (weights**2).sum(axis=0) / total + 1e-12)
        weights = np.nan_to_num(1 / (variances + between))
        effect, error = (
            (weights * effects).sum(axis=0) / weights.sum(axis=0),
            weights.sum(axis=0) ** -0.5,
        )
        kept = np.minimum(np.abs(effect) / error / (np.abs(fixed) * np.sqrt(total) + 1e-12), 1)
        return cls(effect, error, excess / np.maximum(excess + freedom, 1e-12), kept)
