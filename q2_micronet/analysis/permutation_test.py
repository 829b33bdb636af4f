"""Whether two groups' networks differ by more than relabelled groups' networks do."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_micronet.analysis.stability import weight_matrix
from q2_micronet.analysis.topology import statistics
from q2_micronet.arrays import Floats
from q2_micronet.messages import Note, note
from q2_micronet.network import EDGE_COLUMNS, Network
from q2_micronet.prepare.adjustment import Adjustment
from q2_micronet.prepare.design import grouping, with_found_subjects
from q2_micronet.prepare.sampler import Sampler, few_labellings
from q2_micronet.prepare.study import Study
from q2_micronet.replicates import Edges, Replicate, successes
from q2_micronet.settings.analyses import Permuting
from q2_micronet.workers import single_threaded_blas

_TIE = 1e-9


@dataclass(frozen=True)
class PermutationTest:
    reference: Network
    comparison: Network
    names: tuple[str, str]
    #: Per statistic: reference, comparison, difference and p_value.
    statistics: pd.DataFrame
    #: Per permutation: each statistic's difference.
    null: pd.DataFrame
    nodes: pd.DataFrame
    permutations: int
    smallest_p: float
    alpha: float
    notes: list[Note]


def plan_test(study: Study) -> Network:
    """A network without edges that carries the study, from which workers refit both groups."""
    with single_threaded_blas():
        study = study.described(Adjustment(study.data, study.recipe.adjusting))
    size = np.bincount(study.data.design.groups).min()
    message = (
        f"Every network was fitted to {size:,} samples, the size of the smaller group, drawn at "
        "random where a group has more."
    )
    if study.recipe.contrast and study.recipe.contrast.match_depths:
        message += " Reads were first thinned to the same depths in both groups."
    record = study.record("Association within one group.", [note("design", message)])
    return Network.build(study.nodes, pd.DataFrame(columns=EDGE_COLUMNS), record, study.inventory)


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
    by_node = np.array([_change_by_node(fit.networks, p) for fit in fits])
    sides = [pd.DataFrame(_statistics(fit.networks[side], p) for fit in fits) for side in (0, 1)]
    differences = sides[1].astype(float) - sides[0].astype(float)
    differences.insert(0, "network", by_node.sum(axis=1) / 2)
    summary = pd.DataFrame(
        {
            "reference": sides[0].iloc[0],
            "comparison": sides[1].iloc[0],
            "difference": differences.iloc[0],
            "p_value": differences.abs().apply(lambda values: _p_value(values.to_numpy())),
        },
        differences.columns.rename("statistic"),
        dtype=float,
    )
    nodes = plan.nodes[["label"]].assign(
        reference_degree=real.networks[0].degrees(p),
        comparison_degree=real.networks[1].degrees(p),
        difference=by_node[0],
        p_value=[_p_value(values) for values in by_node.T],
        q_value=_pooled_q_values(by_node),
    )
    reference, comparison = (_network(plan, edges) for edges in real.networks)
    return PermutationTest(
        reference,
        comparison,
        plan.record.groups,
        summary,
        differences.iloc[1:].reset_index(drop=True),
        nodes,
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


def _change_by_node(networks: list[Edges], n_nodes: int) -> Floats:
    keys, weights = weight_matrix(networks)
    change = np.abs(np.diff(weights.toarray(), axis=0)[0])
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
