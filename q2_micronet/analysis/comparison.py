"""Several networks against each other, and one against the truth."""

import math
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from q2_micronet.messages import Note, listed
from q2_micronet.network import NODE_COLUMNS, Network


def accuracy(network: Network, truth: Network) -> dict[str, Any]:
    """Edge recovery over all pairs of the truth's nodes; edges to other nodes are not judged."""
    true, found = truth.signed_pairs(), judged_pairs(network, truth)
    shared = found.keys() & true.keys()
    hits, extra, missed = len(shared), len(found) - len(shared), len(true) - len(shared)
    absent = math.comb(len(truth.nodes), 2) - hits - extra - missed
    spread = math.sqrt(len(found) * len(true) * (absent + extra) * (absent + missed))
    same_sign = sum(bool(np.sign(found[pair]) == np.sign(true[pair])) for pair in shared)
    return {
        "true_positives": hits,
        "false_positives": extra,
        "false_negatives": missed,
        "precision": share(hits, len(found)),
        "recall": share(hits, len(true)),
        "mcc": (hits * absent - extra * missed) / spread if spread else 0.0,
        "sign_agreement": share(same_sign, hits),
    }


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def judged_pairs(network: Network, truth: Network) -> dict[tuple[str, str], float]:
    """The network's weights between nodes that the truth has too."""
    known = set(truth.nodes.index)
    return {pair: w for pair, w in network.signed_pairs().items() if known.issuperset(pair)}


def named(networks: dict[str, Network]) -> dict[str, Network]:
    """QIIME 2 numbers the members of an unnamed collection; their methods are better names."""
    if not networks:
        raise ValueError("No network was given. Give at least one.")
    if not all(str(key).isdigit() for key in networks) or min(map(int, networks)) != 0:
        return {str(key): network for key, network in networks.items()}
    methods = [network.record.method for network in networks.values()]
    uses = Counter(methods)
    return {
        method if uses[method] == 1 else f"{method}-{methods[: place + 1].count(method)}": network
        for place, (method, network) in enumerate(zip(methods, networks.values()))
    }


def require_common_nodes(networks: dict[str, Network]) -> pd.Index:
    first, *others = (network.nodes.index for network in networks.values())
    for other in others:
        first = first.intersection(other)
    if first.empty:
        raise ValueError(
            f"The networks {listed(networks)} have no feature in common. Give networks made from "
            "the same features, at the same taxonomic level."
        )
    return first


def all_nodes(networks: dict[str, Network]) -> pd.DataFrame:
    """Every node once, described by the first network that knows its taxon."""
    stacked = pd.concat(
        [network.nodes.filter([*NODE_COLUMNS, "kind", "domain"]) for network in networks.values()]
    )
    informed_first = stacked.sort_values("taxon", key=lambda taxa: taxa == "", kind="stable")
    nodes = informed_first[~informed_first.index.duplicated()].loc[stacked.index.unique()]
    clashing = nodes["label"].duplicated(keep=False)
    return nodes.assign(label=nodes["label"].mask(clashing, nodes["label"] + " " + nodes.index))


def weights_by_network(networks: dict[str, Network]) -> pd.DataFrame:
    """One row per pair that any network has, one column per network; NaN where it lacks it."""
    weights = {name: network.signed_pairs() for name, network in networks.items()}
    pairs = sorted(set().union(*weights.values()))
    return pd.DataFrame(
        {name: [own.get(pair, np.nan) for pair in pairs] for name, own in weights.items()},
        index=pd.MultiIndex.from_tuples(pairs, names=["source", "target"]),
        dtype=float,
    )


def overlap(first: Network, second: Network) -> dict[str, Any]:
    """Edges in both networks or in only one, their Jaccard index, and agreement in sign."""
    one, other = first.signed_pairs(), second.signed_pairs()
    shared = one.keys() & other.keys()
    same_sign = sum(np.sign(one[pair]) == np.sign(other[pair]) for pair in shared)
    return {
        "shared": len(shared),
        "only_first": len(one) - len(shared),
        "only_second": len(other) - len(shared),
        "jaccard": share(len(shared), len(one.keys() | other.keys())),
        "sign_agreement": share(same_sign, len(shared)),
    }


def merged_notes(networks: dict[str, Network]) -> list[Note]:
    """Each distinct note once, led by the networks that it concerns unless that is all."""
    owners: dict[Note, dict[str, None]] = {}
    for name, network in networks.items():
        for own in network.record.notes_for():
            owners.setdefault(own, {})[name] = None
    return [
        own
        if len(names) == len(networks)
        else replace(own, message=f"{', '.join(names)}: {own.message}")
        for own, names in owners.items()
    ]
