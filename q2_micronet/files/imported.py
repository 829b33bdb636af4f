"""Completing a network that another program made."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from q2_micronet.files.checks import Place, check_edges, repeated_pairs
from q2_micronet.messages import Note, counted, listed, note
from q2_micronet.network import EDGE_COLUMNS, Inventory, Network
from q2_micronet.prepare import taxonomy
from q2_micronet.record import Record

IMPORTED = Record("imported", "The weight as given in the imported network.")
#: What other programs call the weight. The first that a file has is taken.
_WEIGHT_NAMES = ("weight", "weights", "value", "association", "asso", "correlation", "cor", "rho")


def weight_column(names: Iterable[str]) -> str | None:
    spelled = {name.lower(): name for name in names}
    return next((spelled[name] for name in _WEIGHT_NAMES if name in spelled), None)


def imported_edges(columns: Mapping[str, Any], place: Place) -> tuple[pd.DataFrame, list[Note]]:
    """Checked edges with a weight, each pair once; and notes on what was assumed."""
    columns, notes = dict(columns), []
    weight = weight_column(columns)
    if weight is not None:
        columns["weight"] = columns.pop(weight)
        if weight.lower() != "weight":
            notes.append(note("import", f"The column {weight!r} was taken as the weight."))
    else:
        columns["weight"] = np.ones(len(columns["source"]))
        notes.append(
            note("import", "No weights were given: every edge has weight 1, and no known sign.")
        )
    check_edges(columns, place)
    repeated = _agreeing_repeats(columns, place)
    if repeated:
        notes.append(
            note("import", f"Left out {counted(len(repeated), 'repeat')} of an earlier edge.")
        )
    others = [name for name in columns if name not in EDGE_COLUMNS]
    return pd.DataFrame(columns)[EDGE_COLUMNS + others].drop(index=repeated), notes


def _agreeing_repeats(edges: Mapping[str, Any], place: Place) -> list[int]:
    weights, repeated = edges["weight"], []
    for row, first in repeated_pairs(edges):
        # The two halves of a computed matrix may differ by rounding.
        if not math.isclose(weights[row], weights[first], rel_tol=1e-9):
            raise ValueError(
                f"{place(row)}: the pair {listed([edges['source'][row], edges['target'][row]])} "
                f"has weight {weights[row]} here but {weights[first]} at {place(first)}. "
                "Edges have no direction, so keep one."
            )
        repeated.append(row)
    return repeated


def imported_network(
    nodes: pd.DataFrame, edges: pd.DataFrame, record: Record, inventory: Inventory | None = None
) -> Network:
    """With taxa from IDs that are lineages, unique labels, and no recipe."""
    ids = list(nodes.index)
    if "taxon" not in nodes:
        nodes = nodes.assign(taxon=np.array(taxonomy.look_up(ids, None), dtype=object))
    if "label" in nodes and not (nodes["label"].is_unique and all(map(str.strip, nodes["label"]))):
        nodes = nodes.rename(columns={"label": "imported_label"})
    if "label" not in nodes:
        labels = taxonomy.labels(ids, list(nodes["taxon"]))
        nodes = nodes.assign(label=np.array(labels, dtype=object))
    return Network.build(nodes, edges, record, inventory)
