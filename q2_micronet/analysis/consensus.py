"""The edges on which several networks agree."""

from typing import Any

import numpy as np
import pandas as pd

from q2_micronet.analysis.comparison import (
    all_nodes,
    merged_notes,
    named,
    require_common_nodes,
    weights_by_network,
)
from q2_micronet.messages import counted, listed, note
from q2_micronet.network import Network
from q2_micronet.record import Record


def consensus(networks: dict[str, Network], min_votes: int | None = None) -> Network:
    """Pairs that `min_votes` networks join with one sign; by default, a strict majority.

    Args:
        networks: Two or more networks on the same features, by name.
        min_votes: How many of them must have an edge, with the same sign.
    """
    networks = named(networks)
    if len(networks) < 2:
        raise ValueError("A consensus needs at least 2 networks, but 1 was given. Give more.")
    needed = len(networks) // 2 + 1 if min_votes is None else min_votes
    if not 1 <= needed <= len(networks):
        raise ValueError(
            f"min_votes is {needed}, but there are {len(networks)} networks. Choose a number "
            f"from 1 to {len(networks)}."
        )
    kind = _shared_kind(networks)
    common, nodes = require_common_nodes(networks), all_nodes(networks)

    weights = weights_by_network(networks)
    signs = np.sign(weights.fillna(0)).astype(int)
    majority = np.sign(signs.sum(axis=1))
    agrees = signs.mul(majority, axis=0) > 0
    columns = {"weight": weights.where(agrees).mean(axis=1), "votes": agrees.sum(axis=1)}
    for name in networks:
        tested = np.all(
            [weights.index.isin(_tested(networks[name]), end) for end in (0, 1)], axis=0
        )
        own = {f"{name}_vote": agrees[name], f"{name}_sign": signs[name]}
        columns |= {
            key: one.astype(int) if tested.all() else one.astype("Int64").where(tested)
            for key, one in own.items()
        }
    edges = pd.DataFrame(columns)[columns["votes"] >= needed].reset_index()

    notes = merged_notes(networks)
    if len(partial := nodes.index.difference(common)):
        message = (
            f"Some networks lack {counted(len(partial), 'feature')}; a network casts no vote for "
            "the edges of a feature that it lacks, and its columns are blank there."
        )
        notes.append(note("consensus", message, partial))
    if tied := int(((majority == 0) & ((signs > 0).sum(axis=1) >= needed)).sum()):
        notes.append(
            note("consensus", f"Left out {counted(tied, 'pair')} with as many votes for each sign.")
        )
    record = Record(
        "consensus",
        "The mean weight in the networks that agree on the edge and its sign.",
        tuple(notes),
        others={"consensus": {"networks": list(networks), "min_votes": needed}},
        **kind,
    )
    return Network.build(nodes, edges, record)


def _tested(network: Network) -> pd.Index:
    nodes = network.nodes
    return nodes.index[nodes["set_aside"] == ""] if "set_aside" in nodes else nodes.index


def _shared_kind(networks: dict[str, Network]) -> dict[str, Any]:
    """Votes can only be added up if a positive weight means the same in each network."""
    differential = [name for name, network in networks.items() if network.is_differential]
    if not differential:
        return {}
    if len(differential) < len(networks):
        raise ValueError(
            f"Only some of the networks are differential: {listed(differential)}. Give networks "
            "of one kind."
        )
    contrasts = sorted({network.record.groups for network in networks.values()})
    if len(contrasts) > 1:
        raise ValueError(
            f"The networks compare different groups: {listed(map(' to '.join, contrasts))}. Fit "
            "them with the same reference and comparison."
        )
    first = next(iter(networks.values())).record
    kept = ("differential", "reference", "comparison", "all_groups", "trend")
    return {name: getattr(first, name) for name in kept}
