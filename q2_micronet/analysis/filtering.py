"""A network with only the edges that pass a test."""

import pandas as pd

from q2_micronet.messages import counted, listed, note
from q2_micronet.network import Network

#: Entries of the model that describe the whole set of edges, with their node columns.
_DERIVED = {
    "topology": [
        "module",
        "strength",
        "betweenness",
        "closeness",
        "eigenvector",
        "zi",
        "pi",
        "role",
    ],
    "resampling": ["degree_low", "degree_high", "hub_share"],
}


def has_stability(network: Network) -> bool:
    """An imported edge list may have a column of that name which holds something else."""
    values = network.edges.get("stability")
    if values is None:
        return network.edges.empty and "resampling" in network.model
    return values.empty or (pd.api.types.is_numeric_dtype(values) and values.between(0, 1).all())


def filter_edges(
    network: Network, min_stability: float = 0.0, min_weight: float = 0.0, sign: str = "both"
) -> Network:
    """Keep every node, and the edges that meet all three conditions."""
    if sign not in ("both", "positive", "negative"):
        raise ValueError(f"{sign!r} is not a sign. Choose 'both', 'positive' or 'negative'.")
    if min_stability > 0 and not has_stability(network):
        raise ValueError(
            f"min_stability is {min_stability:g}, but this network's edges have no stability. Run "
            "`qiime micronet bootstrap` on it first, or leave min_stability at 0."
        )
    edges, rules = network.edges, []
    if min_stability > 0:
        edges = edges if edges.empty else edges[edges["stability"] >= min_stability]
        rules.append(f"stability at least {min_stability:g}")
    if min_weight > 0:
        edges = edges[edges["weight"].abs() >= min_weight]
        rules.append(f"absolute weight at least {min_weight:g}")
    if sign != "both":
        edges = edges[edges["weight"] > 0 if sign == "positive" else edges["weight"] < 0]
        rules.append(f"{sign} weight")
    kept = f"Kept {len(edges):,} of {counted(len(network.edges), 'edge')}"
    notes = [note(f"{kept}: {', '.join(rules) or 'no condition was set'}.")]

    stale = [
        name
        for name, columns in _DERIVED.items()
        # GraphML carries the columns but not the model's entry.
        if (name in network.model or set(columns) <= set(network.nodes))
        and len(edges) < len(network.edges)
    ]
    columns = [column for name in stale for column in _DERIVED[name] if column in network.nodes]
    if stale:
        also = f", with the node columns {listed(columns, len(columns))}" if columns else ""
        remedy = " Run topology again for the filtered network." if "topology" in stale else ""
        message = f"Removed what no longer holds: the record of {' and '.join(stale)}{also}."
        notes.append(note(message + remedy))
    model = {name: entry for name, entry in network.model_with(notes).items() if name not in stale}
    return Network.build(network.nodes.drop(columns=columns), edges, model)
