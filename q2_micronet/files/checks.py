"""What must hold of a network from any file. `place` says where a row came from."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from q2_micronet.arrays import Floats
from q2_micronet.files.delimited import MISSING

Place = Callable[[int], str]


def repeats(keys: Iterable[Any]) -> Iterator[tuple[int, int]]:
    """Each row whose key was seen before, with the first row that had it."""
    seen: dict[Any, int] = {}
    for row, key in enumerate(keys):
        first = seen.setdefault(key, row)
        if first != row:
            yield row, first


def repeated_pairs(edges: Any) -> Iterator[tuple[int, int]]:
    """The `repeats` among edges, whichever way round they are written."""
    return repeats((a, b) if a < b else (b, a) for a, b in zip(edges["source"], edges["target"]))


def as_numbers(values: Any, name: str, place: Place) -> Floats:
    """With NaN for a blank."""
    cells = pd.Series(values, dtype=object)
    cells = cells.mask(cells.isna() | cells.isin(MISSING), np.nan)
    for row in np.flatnonzero(
        pd.to_numeric(cells, errors="coerce").isna() & cells.notna()
    ).tolist():
        raise ValueError(f"{place(row)}: {name} is {cells[row]!r}, which is no number. Correct it.")
    return cells.to_numpy(dtype=float)


def check_names(names: Any, what: str, place: Place) -> None:
    """IDs and labels are unique and not blank."""
    for row, name in enumerate(names):
        if not name.strip():
            raise ValueError(f"{place(row)}: the {what} is blank. Fill it in.")
    for row, first in repeats(names):
        raise ValueError(
            f"{place(row)}: the {what} {names[row]!r} is repeated from {place(first)}. "
            "Give each its own."
        )


def check_edges(edges: Any, place: Place) -> None:
    """Each edge joins two different nodes, with a weight from -1 to 1."""
    for row, (source, target) in enumerate(zip(edges["source"], edges["target"])):
        if not (source.strip() and target.strip()):
            raise ValueError(f"{place(row)}: the source or target is blank. Name both nodes.")
        if source == target:
            raise ValueError(
                f"{place(row)}: {source!r} is joined to itself. Remove this self-loop."
            )
    for row in np.flatnonzero(~(np.abs(edges["weight"]) <= 1)).tolist():
        weight = edges["weight"][row]
        if np.isnan(weight):
            raise ValueError(
                f"{place(row)}: the weight is missing or not a number. Give one from -1 to 1."
            )
        raise ValueError(
            f"{place(row)}: the weight {weight} is outside [-1, 1]. Rescale the weights."
        )
