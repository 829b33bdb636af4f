"""A network: its nodes, its edges, and the record of how it was made."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from q2_micronet.arrays import Bools, Floats, Ints
from q2_micronet.messages import Note
from q2_micronet.record import Record

NODE_ID, SAMPLE_ID = "feature-id", "sample-id"
NODE_COLUMNS = ["label", "taxon", "prevalence", "mean_abundance", "degree"]
EDGE_COLUMNS = ["source", "target", "weight"]
SAMPLE_COLUMNS = [SAMPLE_ID, "used", "reason"]
DROPPED_COLUMNS = [NODE_ID, "taxon", "table", "prevalence", "reason"]
MEMBER_COLUMNS = ["node", "table", NODE_ID]
#: The kinds of node.
TAXON, ENVIRONMENT, MEASUREMENT = KINDS = "taxon", "environment", "measurement"
#: These begin the names of the edge columns that each describe one group.
GROUP_WEIGHT, GROUP_ERROR = "weight_", "se_"
#: COZINE's two edge columns that trade places when an edge's ends do.
MIXED_COLUMNS = ("source_presence_target_abundance", "source_abundance_target_presence")


def _no_rows(columns: list[str]) -> Callable[[], pd.DataFrame]:
    return partial(pd.DataFrame, np.empty((0, len(columns)), dtype=object), columns=columns)


@dataclass(frozen=True, eq=False)
class Inventory:
    """What became of the input. A network that was not fitted to a table has no rows here."""

    #: Every sample: whether it was used, why not, and its values in the study's design.
    samples: pd.DataFrame = field(default_factory=_no_rows(SAMPLE_COLUMNS))
    #: Every feature that was left out, and why.
    dropped: pd.DataFrame = field(default_factory=_no_rows(DROPPED_COLUMNS))
    #: Every feature that was kept, and the node that it is or was summed into.
    members: pd.DataFrame = field(default_factory=_no_rows(MEMBER_COLUMNS))

    @property
    def used(self) -> pd.DataFrame:
        return self.samples[self.samples["used"].to_numpy(dtype=bool)]


@dataclass(frozen=True, eq=False)
class Network:
    """`nodes` is indexed by feature ID, and `edges` lists each pair once."""

    nodes: pd.DataFrame
    edges: pd.DataFrame
    record: Record
    inventory: Inventory = field(default_factory=Inventory)

    @classmethod
    def build(
        cls,
        nodes: pd.DataFrame,
        edges: pd.DataFrame,
        record: Record,
        inventory: Inventory | None = None,
    ) -> "Network":
        """Complete a network: count degrees, and leave blank what is unknown of a node."""
        ends = nodes.index.get_indexer(np.concatenate([edges["source"], edges["target"]]))
        unknown = {"label": nodes.index, "taxon": "", "prevalence": np.nan}
        unknown["mean_abundance"] = np.nan
        nodes = nodes.assign(
            **{name: value for name, value in unknown.items() if name not in nodes},
            degree=np.bincount(ends, minlength=len(nodes)),
        )
        others = [name for name in nodes if name not in NODE_COLUMNS]
        return cls(
            nodes[NODE_COLUMNS + others].rename_axis(NODE_ID),
            edges.reset_index(drop=True).astype({"weight": float}),
            record,
            inventory or Inventory(),
        )

    def but(self, **parts: Any) -> "Network":
        """With other `nodes`, `edges` or `record`. Degrees are counted again."""
        changed = replace(self, **parts)
        return Network.build(changed.nodes, changed.edges, changed.record, self.inventory)

    @property
    def model(self) -> dict[str, Any]:
        """A copy of `record` in plain lists and dicts, as model.json holds it."""
        from q2_micronet.files.model_json import as_model

        return as_model(self.record)

    @property
    def is_differential(self) -> bool:
        return self.record.differential

    @property
    def notes(self) -> tuple[Note, ...]:
        return self.record.notes

    @property
    def is_taxon(self) -> Bools:
        """Per node."""
        kinds = self.nodes.get("kind", pd.Series(TAXON, self.nodes.index))
        return ~kinds.isin([ENVIRONMENT, MEASUREMENT]).to_numpy()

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


def sample_metadata(network: Network) -> pd.DataFrame:
    """The samples that a network used, by ID: their design, and any structure that was found."""
    if network.inventory.samples.empty:
        raise ValueError(
            f"This network ({network.record.method}) lists no samples. Give the output of an "
            "estimator, or the true network of a simulation."
        )
    return network.inventory.used.drop(columns=SAMPLE_COLUMNS[1:]).set_index(SAMPLE_ID)


def effect_columns(
    groups: Sequence[str] | np.ndarray, weights: Floats, errors: Floats
) -> dict[str, Floats]:
    """Each group's or cohort's own weight, and its standard error."""
    parts = {GROUP_WEIGHT: weights, GROUP_ERROR: errors}
    return {prefix + name: own for prefix, rows in parts.items() for name, own in zip(groups, rows)}


def sided_columns(edges: pd.DataFrame) -> list[tuple[str, str]]:
    """The pairs of columns that each describe one end of an edge, beside the ends themselves."""
    own = (name for name in map(str, edges) if name.startswith("source_"))
    pairs = [MIXED_COLUMNS, *((name, name.replace("source", "target", 1)) for name in own)]
    return [pair for pair in pairs if all(name in edges for name in pair)]


def turned(edges: pd.DataFrame, which: Any) -> pd.DataFrame:
    """With the ends of these edges swapped, and with them every column that describes an end."""
    swapped = {}
    for one, other in [("source", "target"), *sided_columns(edges)]:
        swapped[one] = edges[one].mask(which, edges[other])
        swapped[other] = edges[other].mask(which, edges[one])
    return edges.assign(**swapped)
