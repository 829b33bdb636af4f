"""Completing a network that another program made."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from q2_micronet.files.checks import Place, check_edges, repeated_pairs
from q2_micronet.files.weights import signed_weights
from q2_micronet.messages import Note, check_printable, counted, listed, note
from q2_micronet.network import EDGE_COLUMNS, Inventory, Network
from q2_micronet.prepare import taxonomy
from q2_micronet.prepare.labels import labels
from q2_micronet.record import Record

IMPORTED = Record("imported", "The weight as given in the imported network.")
#: Node attributes that hold one level each, in order; phyloseq numbers them where it has no names.
_RANKS = ["domain", "superkingdom", "kingdom", "supergroup", "division", *taxonomy.RANKS[1:]]
_RANKS += [f"rank{number}" for number in range(1, 10)]


def imported_edges(
    columns: Mapping[str, Any], place: Place, is_ours: bool = False
) -> tuple[pd.DataFrame, list[Note]]:
    """Checked edges with a signed weight, each pair once; and notes on what was assumed."""
    read = {n: own for n, own in columns.items() if n in EDGE_COLUMNS} if is_ours else columns
    weights, replaced, said = signed_weights(read, place)
    kept_as = {"weight": "imported_weight"}
    edges = pd.DataFrame({kept_as.get(n, n): own for n, own in columns.items() if n != replaced})
    edges = edges.assign(weight=weights)
    edges = edges[list(dict.fromkeys([*EDGE_COLUMNS, *edges]))]

    loops, absent = edges["source"] == edges["target"], (edges["weight"] == 0) & (not is_ours)
    if len(ids := {*edges["source"], *edges["target"]}) > 1 and ids == set(edges["source"][loops]):
        said.append("Every node is paired with itself, as in a matrix. That diagonal was left out.")
        edges, absent = edges[~loops], (absent | edges["weight"].isna())[~loops]
    if absent.any():
        said.append(f"Left out {counted(absent.sum(), 'pair')} of weight 0, which are no edges.")
    edges = edges[~absent]

    def original_place(row: int) -> str:
        return place(edges.index[row])

    cells = {name: edges[name].to_numpy() for name in EDGE_COLUMNS}
    check_edges(cells, original_place)
    if repeated := _agreeing_repeats(cells, original_place):
        said.append(f"Left out {counted(len(repeated), 'repeat')} of an earlier edge.")
    return edges.drop(index=edges.index[repeated]), [note("import", own) for own in said]


def _agreeing_repeats(edges: Mapping[str, Any], place: Place) -> list[int]:
    weights, repeated = edges["weight"], []
    for row, first in repeated_pairs(edges):
        # The two halves of a computed matrix may differ by rounding.
        if not math.isclose(weights[row], weights[first], rel_tol=1e-9):
            raise ValueError(
                f"{place(row)}: the pair {listed([edges['source'][row], edges['target'][row]])} "
                f"has weight {weights[row]} here but {weights[first]} at {place(first)}. "
                "Edges have no direction, so keep one, or give both their mean."
            )
        repeated.append(row)
    return repeated


def network_of_edges(
    columns: Mapping[str, Any],
    place: Place,
    more_ids: Iterable[str] = (),
    notes: Iterable[Note] = (),
) -> Network:
    """The nodes are those that any row names, and `more_ids`, sorted."""
    edges, assumed = imported_edges(columns, place)
    ids = {*columns["source"], *columns["target"], *more_ids}
    nodes = pd.DataFrame(index=pd.Index(sorted(filter(str.strip, ids)), dtype=object))
    if spaced := [id_ for id_ in nodes.index if id_ != id_.strip()]:
        assumed.append(
            note("import", "These IDs begin or end with a space, which was kept.", spaced)
        )
    return imported_network(nodes, edges, IMPORTED.after("import", [*assumed, *notes]))


def imported_network(
    nodes: pd.DataFrame, edges: pd.DataFrame, record: Record, inventory: Inventory | None = None
) -> Network:
    """With taxa, unique labels, and no recipe."""
    ids = list(nodes.index)
    check_printable(ids, "feature ID")
    if "taxon" not in nodes:
        taxa, sources = _lineages(nodes)
        nodes = nodes.assign(taxon=np.array(taxa, dtype=object))
        if sources:
            message = f"The taxa were read from the node attributes {listed(sources, 10)}."
            record = replace(record, notes=(*record.notes, note("import", message)))
    if "label" in nodes and not (nodes["label"].is_unique and all(map(str.strip, nodes["label"]))):
        nodes = nodes.rename(columns={"label": "imported_label"})
    if "label" not in nodes:
        nodes = nodes.assign(label=np.array(labels(ids, list(nodes["taxon"])), dtype=object))
    return Network.build(nodes, edges, record, inventory)


def _lineages(nodes: pd.DataFrame) -> tuple[list[str], list[str]]:
    """From one attribute, from one for each rank, or else from the IDs; and those attributes."""
    spelled = {str(name).lower(): name for name in nodes.select_dtypes(object)}
    for names in (["taxon"], ["taxonomy"], ["lineage"], _RANKS):
        if sources := [spelled[name] for name in names if name in spelled]:
            rows = nodes[sources].replace("NA", "").to_numpy()
            return [";".join(row).rstrip(";") for row in rows], sources
    return taxonomy.look_up(list(nodes.index), None), []
