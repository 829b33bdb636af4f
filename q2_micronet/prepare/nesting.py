"""Shotgun profiles list a clade beside its members, or a pathway beside each organism's part of it.

Such rows go together by arithmetic. Only rows of which none contains another are kept.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from q2_micronet.arrays import Bools, Ints
from q2_micronet.prepare import taxonomy
from q2_micronet.prepare.tables import Table

#: The profilers' own rows for the reads that they could not place.
_UNPLACED = ["UNCLASSIFIED", "UNKNOWN", "UNMAPPED", "READS_UNMAPPED", "UNINTEGRATED", "UNGROUPED"]
#: Rounding may leave a clade this far below the sum of its members.
_ROUNDING = 0.05


def redundant_rows(table: Table, taxa: Sequence[str], level: int | None) -> dict[str, Bools]:
    """The rows to leave out, by the reason for it. `taxa` are the rows' lineages."""
    strata = pd.Series(table.features).str.extract(f"^{taxonomy.STRATUM.pattern}$")[0]
    unplaced = table.features.isin(_UNPLACED) | strata.isin(_UNPLACED).to_numpy()
    reasons = {
        "of reads that the profiler could not place": unplaced,
        "of one organism's part of a total that is also listed": (
            strata.isin(table.features).to_numpy() & ~unplaced
        ),
    }
    parents = _parents(taxa)
    if parents is not None and _parents_hold_their_members(table.values, parents):
        contains, inside = _above_and_below(parents, taxa, level)
        reasons["of a higher rank, whose members are also listed"] = contains
        reasons["of a rank below level, whose clade is also listed"] = inside
    return {reason: rows for reason, rows in reasons.items() if rows.any()}


def _parents(taxa: Sequence[str]) -> Ints | None:
    """Each row's nearest ancestor among the rows, or -1. None unless most rows have one."""
    if len(set(taxa)) < 0.9 * len(taxa):  # several variants of one taxon
        return None
    lineages = [_without_padding(taxonomy.split(taxon)) for taxon in taxa]
    rows = {lineage: row for row, lineage in enumerate(lineages) if lineage}
    ancestors = ((own[:size] for size in range(len(own) - 1, 0, -1)) for own in lineages)
    parents = np.array([next((rows[one] for one in own if one in rows), -1) for own in ancestors])
    return parents if np.mean(parents >= 0) >= 0.5 else None


def _without_padding(levels: list[str]) -> tuple[str, ...]:
    while levels and not taxonomy.PREFIX.sub("", levels[-1]):
        levels.pop()
    return tuple(levels)


def _parents_hold_their_members(values: sparse.csr_matrix, parents: Ints) -> bool:
    """A collapsed table also has short lineages, but they hold only what no longer one took."""
    members = np.flatnonzero(parents >= 0)
    links = np.ones(len(members)), (members, parents[members])
    sums = values @ sparse.csr_matrix(links, shape=(len(parents),) * 2)
    short = (sums * (1 - _ROUNDING) > values).getnnz(axis=0)
    seen = sums.getnnz(axis=0)
    return bool(seen.any() and np.mean((short <= 0.1 * seen)[seen > 0]) >= 0.8)


def _above_and_below(parents: Ints, taxa: Sequence[str], level: int | None) -> tuple[Bools, Bools]:
    """The rows that contain a kept one, and those that a kept one contains."""
    inside = np.zeros(len(parents), dtype=bool)
    if level:
        # A row that skips the rank has no clade at `level` to stand for it, so it stays.
        cut = np.array(taxonomy.collapse(taxa, level), dtype=object)
        inside = (parents >= 0) & (cut == cut[parents])
    return np.isin(np.arange(len(parents)), parents[~inside]), inside
