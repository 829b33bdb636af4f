"""A network with only the edges that pass a test."""

from dataclasses import replace

import numpy as np
import pandas as pd

from q2_micronet.arrays import Bools, Floats
from q2_micronet.messages import NoteKind, counted, listed, note
from q2_micronet.network import Network
from q2_micronet.settings.analyses import EdgeFilter

#: Steps that describe the whole set of edges, with their actions and node columns.
_DERIVED: dict[NoteKind, tuple[str, list[str]]] = {
    "topology": (
        "topology",
        ["module", "strength", "betweenness", "closeness", "eigenvector", "zi", "pi", "role"],
    ),
    "resampling": ("bootstrap", ["degree_low", "degree_high", "hub_share"]),
}


def has_stability(network: Network) -> bool:
    """An imported edge list may have a column of that name which holds something else."""
    values = network.edges.get("stability")
    if values is None:
        return network.edges.empty and network.record.resampling is not None
    return values.empty or (pd.api.types.is_numeric_dtype(values) and values.between(0, 1).all())


def passes(weights: Floats, conditions: EdgeFilter) -> Bools:
    """Whether each weight meets the conditions on strength and sign."""
    signs = {"both": np.isfinite(weights), "positive": weights > 0, "negative": weights < 0}
    return (np.abs(weights) >= conditions.min_weight) & signs[conditions.sign]


def filter_edges(
    network: Network,
    min_stability: float = EdgeFilter.min_stability,
    min_weight: float = EdgeFilter.min_weight,
    sign: str = EdgeFilter.sign,
) -> Network:
    """Keep every node, and the edges that meet all three conditions.

    Args:
        network: Any network.
        min_stability: The least share of `bootstrap`'s replicates that found an edge.
        min_weight: The least strength of an edge, whatever its sign.
        sign: 'both', 'positive' or 'negative'.
    """
    conditions, edges = EdgeFilter(min_stability, min_weight, sign), network.edges
    if conditions == EdgeFilter():
        return network
    if min_stability > 0 and not has_stability(network):
        raise ValueError(
            f"min_stability is {min_stability:g}, but this network's edges have no stability. Run "
            "`qiime micronet bootstrap` on it first, or leave min_stability at 0."
        )
    kept = passes(edges["weight"].to_numpy(), conditions)
    if min_stability > 0 and not edges.empty:
        kept &= edges["stability"].to_numpy() >= min_stability
    message = f"Kept {kept.sum():,} of {counted(len(edges), 'edge')}: {_described(conditions)}."
    record = replace(
        network.record,
        filters=(*network.record.filters, conditions),
        notes=(*network.notes, note("filter", message)),
    )
    filtered = network.but(edges=edges[kept], record=record)
    return filtered if kept.all() else _without_derived(filtered)


def _described(conditions: EdgeFilter) -> str:
    rules = {
        f"stability at least {conditions.min_stability:g}": conditions.min_stability > 0,
        f"absolute weight at least {conditions.min_weight:g}": conditions.min_weight > 0,
        f"{conditions.sign} weight": conditions.sign != "both",
    }
    return ", ".join(rule for rule, applies in rules.items() if applies)


def _without_derived(network: Network) -> Network:
    nodes, record = network.nodes, network.record
    for step, (action, columns) in _DERIVED.items():
        # GraphML carries the columns but not the summary.
        if getattr(record, step) is not None or set(columns) <= set(nodes):
            message = (
                f"Filtering removed the summary that {action} made, and the node columns "
                f"{listed(columns, len(columns))}. Run {action} again to have them back."
            )
            record = record.after(step, [note(step, message)], **{step: None})
            nodes = nodes.drop(columns=columns, errors="ignore")
    return network.but(nodes=nodes, record=record)
