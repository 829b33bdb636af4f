"""A network: its nodes, its edges, and the record of how it was made."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from q2_micronet.arrays import Ints
from q2_micronet.messages import Note

FORMAT_VERSION = 1
NODE_ID = "feature-id"
NODE_COLUMNS = ["label", "taxon", "prevalence", "mean_abundance", "degree"]
EDGE_COLUMNS = ["source", "target", "weight"]


@dataclass(frozen=True, eq=False)
class Network:
    """`nodes` is indexed by feature ID; `edges` lists each pair once; `model` is plain JSON."""

    nodes: pd.DataFrame
    edges: pd.DataFrame
    model: dict[str, Any]

    @classmethod
    def build(cls, nodes: pd.DataFrame, edges: pd.DataFrame, model: dict[str, Any]) -> "Network":
        """Complete a network: count degrees, and leave blank what is unknown of a node."""
        degree = pd.concat([edges["source"], edges["target"]]).value_counts()
        unknown = {"label": nodes.index, "taxon": "", "prevalence": np.nan}
        unknown["mean_abundance"] = np.nan
        nodes = nodes.assign(
            **{name: value for name, value in unknown.items() if name not in nodes},
            degree=degree.reindex(nodes.index, fill_value=0).astype(int),
        )
        others = [name for name in nodes if name not in NODE_COLUMNS]
        return cls(
            nodes[NODE_COLUMNS + others].rename_axis(NODE_ID),
            edges.reset_index(drop=True).astype({"weight": float}),
            {"format_version": FORMAT_VERSION, "notes": [], **model},
        )

    @property
    def is_differential(self) -> bool:
        return bool(self.model.get("differential"))

    @property
    def notes(self) -> list[Note]:
        return self.model.get("notes", [])

    @property
    def pairs(self) -> Ints:
        """Each edge as two positions in `nodes`."""
        return np.column_stack(
            [self.nodes.index.get_indexer(self.edges[end]) for end in ("source", "target")]
        )

    def signed_pairs(self) -> dict[tuple[str, str], float]:
        """Weights by sorted pair of IDs: the form in which networks are compared."""
        rows = self.edges[EDGE_COLUMNS].itertuples(index=False)
        return {(min(a, b), max(a, b)): weight for a, b, weight in rows}

    def model_with(self, notes: Iterable[Note] = (), **entries: Any) -> dict[str, Any]:
        return {**self.model, **entries, "notes": [*self.notes, *notes]}
