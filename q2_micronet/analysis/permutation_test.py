"""Whether groups' networks differ by more than relabelled groups' networks do."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from q2_micronet.analysis.stability import weight_matrix
from q2_micronet.analysis.topology import statistics
from q2_micronet.arrays import Floats
from q2_micronet.estimators.registry import too_rare
from q2_micronet.messages import Note, note
from q2_micronet.network import EDGE_COLUMNS, Network
from q2_micronet.prepare.adjustment import Adjustment
from q2_micronet.prepare.design import grouping, with_found_subjects
from q2_micronet.prepare.redundant import Redundancy
from q2_micronet.prepare.sampler import Sampler, few_labellings
from q2_micronet.prepare.study import Study
from q2_micronet.replicates import Edges, Replicate, successes
from q2_micronet.settings.analyses import Permuting
from q2_micronet.workers import single_threaded_blas

_TIE = 1e-9


@dataclass(frozen=True)
class PermutationTest:
    #: Each group's, by its name.
    networks: dict[str, Network]
    #: Per statistic: its value in each group, the difference, and the p_value.
    statistics: pd.DataFrame
    #: Per permutation: each statistic's difference.
    null: pd.DataFrame
    nodes: pd.DataFrame
    permutations: int
    smallest_p: float
    alpha: float
    notes: list[Note]


def plan_test(study: Study) -> Network:
    """A network without edges that carries the study, from which workers refit each group."""
    with single_threaded_blas():
        study = study.described(Adjustment(study.data, study.recipe.adjusting))
    size = np.bincount(study.data.design.groups).min()
    message = (
        f"Every network was fitted to {size:,} samples, the size of the smallest group, drawn at "
        "random where a group has more."
    )
    nodes = study.nodes
    notes: list[Note] = []
    if study.recipe.levels_groups:
        message += " Reads were first thinned to the same depths, and features to the same rarity."
        nodes, notes = Redundancy.of(
            study.data, False, False, too_rare(study.data, study.recipe)
        ).marked(nodes)
    record = study.record("Association within one group.", [note("design", message), *notes])
    return Network.build(nodes, pd.DataFrame(columns=EDGE_COLUMNS), record, study.inventory)


def permutation_test(
    plan: Network, replicates: Sequence[Replicate], alpha: float = Permuting.alpha
) -> PermutationTest:
    """Replicate 0 has the real labels."""
    real = next(replicate for replicate in replicates if replicate.number == 0)
    if real.error is not None:
        raise ValueError(f"A group's network could not be estimated. {real.error}")
    fits, notes = successes(replicates)
    used = plan.inventory.used
    sampler = Sampler.of(with_found_subjects(grouping(used, plan.record.groups), used))
    p, ways = len(plan.nodes), sampler.log_relabellings
    names = plan.record.groups
    # Along a trend, only the two ends are compared.
    compared = (
        [(0, len(names) - 1)] if plan.record.trend else list(combinations(range(len(names)), 2))
    )
    by_node = np.array([_change_by_node(fit.networks, compared, p) for fit in fits])
    sides = [
        pd.DataFrame([_statistics(fit.networks[side], p) for fit in fits], dtype=float)
        for side in range(len(names))
    ]
    gaps = [sides[second] - sides[first] for first, second in compared]
    differences = gaps[0].copy()
    if len(gaps) > 1:
        differences[:] = np.abs(gaps).max(axis=0)
    differences.insert(0, "network", by_node.sum(axis=1) / 2)
    roles = ("reference", "comparison") if len(names) == 2 else [f"group_{name}" for name in names]
    summary = pd.DataFrame(
        {role: own.iloc[0] for role, own in zip(roles, sides)}
        | {
            "difference": differences.iloc[0],
            "p_value": differences.abs().apply(lambda values: _p_value(values.to_numpy())),
        },
        differences.columns.rename("statistic"),
        dtype=float,
    )
    nodes = plan.nodes[["label"]].assign(
        **{f"{role}_degree": own.degrees(p) for role, own in zip(roles, real.networks)},
        difference=by_node[0],
        p_value=[_p_value(values) for values in by_node.T],
        q_value=_pooled_q_values(by_node),
    )
    return PermutationTest(
        {name: _network(plan, edges) for name, edges in zip(names, real.networks)},
        summary,
        differences.iloc[1:].reset_index(drop=True),
        nodes.join(plan.nodes.filter(regex="^(prevalence_|set_aside$)")),
        len(fits) - 1,
        max(1 / len(fits), float(np.exp(-ways))),
        alpha,
        notes + few_labellings(ways, alpha),
    )


def _statistics(edges: Edges, n_nodes: int) -> dict[str, float | None]:
    return statistics(n_nodes, edges.pairs(n_nodes), np.array(edges.weights))


def _network(plan: Network, edges: Edges) -> Network:
    ends = plan.nodes.index.to_numpy()[edges.pairs(len(plan.nodes))]
    table = pd.DataFrame(ends, columns=EDGE_COLUMNS[:2]).assign(weight=edges.weights)
    return plan.but(edges=table)


def _change_by_node(networks: list[Edges], compared: list[tuple[int, int]], n_nodes: int) -> Floats:
    keys, weights = weight_matrix(networks)
    change = np.abs(np.subtract(*weights.toarray()[np.transpose(compared)])).mean(axis=0)
    ends = np.concatenate(np.divmod(keys, n_nodes))
    return np.bincount(ends, np.tile(change, 2), n_nodes).astype(float)


def _p_value(sizes: Floats) -> float:
    """The first is the real one. Labellings for which a statistic is undefined do not count."""
    if np.isnan(sizes[0]):
        return np.nan
    return float((sizes[~np.isnan(sizes)] >= sizes[0] - _TIE).mean())


def _pooled_q_values(by_node: Floats) -> Floats:
    """The false discovery rate, estimated from all nodes' standardised permutations together.

    Adjusting each node's own p-value would need about twenty permutations per node to reach 0.05.
    """
    spread = by_node.std(axis=0)
    scores = (by_node - by_node.mean(axis=0)) / (spread + spread.mean() + _TIE)
    real, chance = np.sort(scores[0]), np.sort(scores[1:].ravel())
    expected = (1 + len(chance) - np.searchsorted(chance, real - _TIE)) / len(scores)
    rates = np.minimum(expected / (len(real) - np.searchsorted(real, real - _TIE)), 1.0)
    return np.minimum.accumulate(rates)[np.searchsorted(real, scores[0])]
