"""A network with only the edges that pass a test."""

from collections.abc import Collection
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
    max_q_value: float = EdgeFilter.max_q_value,
    between_domains: bool = EdgeFilter.between_domains,
    nodes: Collection[str] | None = None,
    ends: str = EdgeFilter.ends,
) -> Network:
    """Keep every node, and the edges that meet all the conditions.

    Args:
        network: Any network.
        min_stability: The least share of `bootstrap`'s replicates that found an edge.
        min_weight: The least strength of an edge, whatever its sign.
        sign: 'both', 'positive' or 'negative'.
        max_q_value: The highest q-value. An edge whose q-value is blank stays.
        between_domains: Keep only edges between two tables, or two kinds of node.
        nodes: Keep only edges at these nodes, by ID.
        ends: Whether 'both' of an edge's ends must be among `nodes`, or 'either'.
    """
    chosen = None if nodes is None else network.nodes.index.isin(nodes)
    n_nodes = None if chosen is None else int(chosen.sum())
    conditions = EdgeFilter(
        min_stability, min_weight, sign, max_q_value, between_domains, n_nodes, ends
    )
    if replace(conditions, ends=EdgeFilter.ends) == EdgeFilter():
        return network
    edges = network.edges
    kept = passes(edges["weight"].to_numpy(), conditions) & _trusted(network, conditions)
    if between_domains:
        kept &= np.not_equal(*_domains(network)[network.pairs].T)
    if chosen is not None:
        if not chosen.any():
            raise ValueError(
                f"None of the network's nodes, such as {listed(network.nodes.index, 3)}, was "
                "chosen. Check the IDs in the feature metadata, and the where clause."
            )
        kept &= chosen[network.pairs].sum(axis=1) >= (2 if ends == "both" else 1)
    message = f"Kept {kept.sum():,} of {counted(len(edges), 'edge')}: {described(conditions)}."
    record = replace(
        network.record,
        filters=(*network.record.filters, conditions),
        notes=(*network.notes, note("filter", message)),
    )
    filtered = network.but(edges=edges[kept], record=record)
    return filtered if kept.all() else _without_derived(filtered)


def _trusted(network: Network, conditions: EdgeFilter) -> Bools:
    edges, kept = network.edges, np.ones(len(network.edges), dtype=bool)
    if conditions.min_stability > 0:
        if not has_stability(network):
            raise ValueError(
                f"min_stability is {conditions.min_stability:g}, but this network's edges have no "
                "stability. Run `qiime micronet bootstrap` on it first, or leave that out."
            )
        kept &= edges.get("stability", kept) >= conditions.min_stability
    if conditions.max_q_value < 1:
        if "q_value" not in edges.select_dtypes("number"):
            raise ValueError(
                f"max_q_value is {conditions.max_q_value:g}, but {network.record.method} gives no "
                "q-values. Use partial-correlation, or filter by stability."
            )
        kept &= ~(edges["q_value"] > conditions.max_q_value)
    return np.asarray(kept)


def _domains(network: Network) -> np.ndarray:
    for name in ("domain", "kind"):
        if name in network.nodes and network.nodes[name].nunique() > 1:
            return network.nodes[name].to_numpy()
    raise ValueError(
        "between_domains needs nodes from several tables, and this network has one. Estimate it "
        "with extra_tables, measurements or environment."
    )


def described(conditions: EdgeFilter) -> str:
    rules = {
        f"stability at least {conditions.min_stability:g}": conditions.min_stability > 0,
        f"absolute weight at least {conditions.min_weight:g}": conditions.min_weight > 0,
        f"{conditions.sign} weight": conditions.sign != "both",
        f"q-value at most {conditions.max_q_value:g}": conditions.max_q_value < 1,
        "between domains": conditions.between_domains,
        f"{'both ends' if conditions.ends == 'both' else 'an end'} among "
        f"{counted(conditions.n_nodes or 0, 'chosen node')}": conditions.n_nodes is not None,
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
