"""What pages know of a network's nodes and edges, and the words that they use for them."""

from collections import Counter
from typing import Any

import pandas as pd

from q2_micronet.messages import counted, listed, note
from q2_micronet.network import Network
from q2_micronet.prepare.labels import labels
from q2_micronet.prepare.taxonomy import are_lineages, groups_by_level, look_up, rank_name


def with_taxonomy(network: Network, taxonomy: pd.Series | None) -> Network:
    """Lineages from `taxonomy`, else the nodes' own, else their IDs if those are lineages."""
    ids, own = list(network.nodes.index), network.nodes["taxon"].fillna("")
    origin = network.record.origin
    collapsed = are_lineages(ids) or any(own.level for own in (origin.sources if origin else ()))
    if collapsed:
        own = own.mask((own == "") & network.is_taxon, network.nodes.index.to_series())
    taxa = list(own)
    if taxonomy is not None:
        if collapsed or "domain" in network.nodes:
            taxonomy = pd.concat([own[own != ""], taxonomy])  # in `look_up`, the last one wins
        others = pd.Series("", network.nodes.index[~network.is_taxon], dtype=object)
        taxa = look_up(ids, pd.concat([taxonomy, others]))
    if taxa == list(network.nodes["taxon"]):
        return network
    return network.but(nodes=network.nodes.assign(taxon=taxa, label=labels(ids, taxa)))


def with_metadata(network: Network, metadata: pd.DataFrame | None) -> tuple[Network, list[str]]:
    """The network with feature metadata as node columns, and the names of those columns."""
    if metadata is None:
        return network, []
    metadata = metadata.set_axis(metadata.index.astype(str))
    missing = network.nodes.index.difference(metadata.index)
    if len(missing) == len(network.nodes):
        raise ValueError(
            f"The feature metadata has none of the network's features, such as "
            f"{listed(missing, 3)}. Give metadata whose IDs are those of the nodes, or none."
        )
    taken = {*network.nodes, network.nodes.index.name}
    metadata = metadata.rename(columns=lambda name: f"{name}{' (metadata)' * (name in taken)}")
    message = f"The feature metadata lacks {counted(len(missing), 'feature')}, left blank here."
    record = network.record.after("page", [note("page", message, missing)] if len(missing) else [])
    nodes = network.nodes.join(metadata.reindex(network.nodes.index))
    return network.but(nodes=nodes, record=record), list(metadata)


def ranks(network: Network) -> dict[int, pd.Series]:
    """Each level's groups under short, distinct names. A series is named for its rank."""
    taxa = network.nodes["taxon"]
    distinct = taxa.drop_duplicates()
    return {
        level: groups.map(_short_names(list(groups.dropna().unique()))).rename(
            rank_name(distinct, level)
        )
        for level, groups in groups_by_level(taxa).items()
    }


def _short_names(lineages: list[str]) -> dict[str, str]:
    """The last name of each lineage, with as many of its parents as it takes to be unique."""
    names: dict[str, str] = {}
    depth = 1
    while left := [lineage for lineage in lineages if lineage not in names]:
        tails = [tuple(lineage.split(";")[-depth:]) for lineage in left]
        uses = Counter(tails)
        for lineage, (*parents, name) in zip(left, tails):
            if uses[(*parents, name)] == 1:
                names[lineage] = f"{name} ({'; '.join(parents)})" if parents else name
        depth += 1
    return names


def labelled_pairs(nodes: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """A table of pairs, with the labels of both ends after their IDs."""
    ends = {f"{end}_label": pairs[end].map(nodes["label"]) for end in ("source", "target")}
    return pairs.assign(**ends)[list(dict.fromkeys(["source", "target", *ends, *pairs]))]


def sign_names(network: Network) -> tuple[str, str]:
    """What a positive and a negative weight are called."""
    if not network.is_differential:
        return "positive", "negative"
    record = network.record
    if record.trend:
        return f"rises with {record.trend}", f"falls with {record.trend}"
    if len(record.groups) > 2:
        return (
            f"more positive than in {record.groups[0]}",
            f"more negative than in {record.groups[0]}",
        )
    _, comparison = record.groups
    return f"more positive in {comparison}", f"more negative in {comparison}"


def edge_meaning(network: Network) -> str:
    if not network.is_differential:
        return "An edge joins two features that go together (positive) or apart (negative)."
    return f"An edge joins two features whose association changes {_compared(network)}."


def _compared(network: Network) -> str:
    groups = network.record.groups
    if network.record.trend:
        return f"along {network.record.trend}"
    return f"from {groups[0]} to {groups[1]}" if len(groups) == 2 else f"among {', '.join(groups)}"


def overview(network: Network) -> dict[str, Any]:
    """The facts at the top of a page about one network."""
    record, weights = network.record, network.edges["weight"]
    facts: dict[str, Any] = {"method": record.method}
    if network.is_differential:
        facts["change"] = _compared(network)
    elif record.all_groups and record.origin and record.origin.group_network is None:
        facts["cohorts"] = len(record.all_groups)
    if record.origin and record.origin.group_network is not None:
        facts["group"] = record.groups[record.origin.group_network]
    if record.n_samples is not None:
        facts["samples"] = record.n_samples
    if record.structure and "group" not in facts:
        facts["effective samples"] = record.structure.effective_samples
    positive, negative = sign_names(network)
    facts |= {"features": len(network.nodes), "edges": len(weights)}
    facts |= {positive: (weights > 0).sum(), negative: (weights < 0).sum()}
    if record.convergence and not record.convergence.converged:
        facts["converged"] = "no"
    return facts
