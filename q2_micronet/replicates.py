"""The refits of a bootstrap or permutation test, as they pass between workers."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from q2_micronet.arrays import Bools, Ints
from q2_micronet.messages import Note, counted


class Edges(NamedTuple):
    #: For the pair of node positions i < j among p nodes: i p + j.
    keys: list[int]
    weights: list[float]

    def pairs(self, n_nodes: int) -> Ints:
        return np.column_stack(np.divmod(np.array(self.keys, dtype=np.int64), n_nodes))

    def only(self, kept: Bools) -> "Edges":
        return Edges(list(compress(self.keys, kept)), list(compress(self.weights, kept)))

    def degrees(self, n_nodes: int) -> Ints:
        return np.bincount(self.pairs(n_nodes).ravel(), minlength=n_nodes)


class Replicate(NamedTuple):
    number: int
    #: One network; in a permutation test, each group's.
    networks: list[Edges]
    #: Nodes that were constant, or copies of another, in this replicate.
    unused: list[int]
    error: str | None


class Batch(list[Replicate]):
    def write(self, path: str | Path) -> None:
        Path(path).write_text(json.dumps(self), encoding="utf-8")

    @classmethod
    def read(cls, path: str | Path) -> "Batch":
        try:
            rows = map(Replicate._make, json.loads(Path(path).read_text(encoding="utf-8")))
            return cls(row._replace(networks=[*map(Edges._make, row.networks)]) for row in rows)
        except (TypeError, ValueError) as error:
            raise ValueError(f"The file is not a batch of replicates: {error}.") from error


def successes(replicates: Iterable[Replicate]) -> tuple[list[Replicate], list[Note]]:
    """The replicates that have a result, in order, and notes on those that have none."""
    ordered: Sequence[Replicate] = sorted(replicates, key=lambda replicate: replicate.number)
    errors = Counter(replicate.error for replicate in ordered if replicate.error is not None)
    if errors.total() == len(ordered):
        raise ValueError(f"Every replicate failed. {errors.most_common(1)[0][0]}")
    notes = [
        Note(
            "resampling",
            f"{counted(count, 'replicate')} of {len(ordered):,} failed and did not count: {error}",
            count,
        )
        for error, count in errors.items()
    ]
    return [replicate for replicate in ordered if replicate.error is None], notes
