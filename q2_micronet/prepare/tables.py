"""The first step: read feature tables into a checked, sparse form, in a canonical order."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import biom
import numpy as np
import pandas as pd
from scipy import sparse

from q2_micronet.arrays import Floats
from q2_micronet.messages import counted, listed
from q2_micronet.settings.methods import Kind

#: A DataFrame has samples in rows, as in QIIME 2's own view of a table.
AnyTable: TypeAlias = biom.Table | pd.DataFrame
_MOST_READS_AT_LIMIT = 30


@dataclass(frozen=True)
class Table:
    """Samples by features, both sorted by ID so that the order in a file changes nothing."""

    values: sparse.csr_matrix
    samples: pd.Index
    features: pd.Index

    @classmethod
    def read(cls, table: AnyTable) -> "Table":
        if isinstance(table, pd.DataFrame):
            values = sparse.csr_matrix(table.to_numpy(dtype=float))
            samples, features = table.index.astype(str), table.columns.astype(str)
        else:
            values = sparse.csr_matrix(table.matrix_data.T, dtype=float)
            samples, features = (
                pd.Index(table.ids(axis), dtype=object) for axis in ("sample", "observation")
            )
        for kind, ids in (("sample", samples), ("feature", features)):
            if ids.empty:
                raise ValueError(f"The table has no {kind}s. Check the step that made it.")
            if ids.has_duplicates:
                raise ValueError(
                    f"The table repeats {kind} IDs: {listed(ids[ids.duplicated()].unique())}. "
                    "Give each its own ID."
                )
        invalid = ~np.isfinite(values.data) | (values.data < 0)
        if invalid.any():
            raise ValueError(
                "The table has negative, missing or infinite values, in features "
                f"{listed(features[np.unique(values.indices[invalid])])}. Give raw counts or "
                "proportions, not log-ratios."
            )
        rows, columns = samples.argsort(), features.argsort()
        values = values[rows][:, columns]
        values.eliminate_zeros()
        values.sort_indices()
        return cls(values, samples[rows], features[columns])

    @cached_property
    def totals(self) -> Floats:
        return np.asarray(self.values.sum(axis=1)).ravel()

    @cached_property
    def holds_proportions(self) -> bool:
        """Fractions that sum to at most 100, or to one common total such as a million."""
        if is_whole(self.values.data):
            return bool(self.totals.max() == 1)
        totals = self.totals[self.totals > 0]
        return bool(totals.max() <= 101 or totals.min() > 0.99 * totals.max())

    def counts(self) -> sparse.csr_matrix:
        """The values in reads; proportions are divided by what one read is worth in each sample."""
        if not self.holds_proportions:
            return self.values
        samples = [row for row in np.split(self.values.data, self.values.indptr[1:-1]) if row.size]
        reads = [_whole_multiples(shares) for shares in samples]
        smallest = [row.min() for row in reads if row is not None]
        # Shares printed to a few decimals are multiples of their last digit, which is not a read.
        if len(smallest) >= 0.9 * len(samples) and np.median(smallest) <= _MOST_READS_AT_LIMIT:
            rows = [np.round(s / s.min()) if r is None else r for s, r in zip(samples, reads)]
        else:
            # Each sample's smallest value is its detection limit.
            rows = [np.round(shares / shares.min(), 6) for shares in samples]
        counts = self.values.copy()
        counts.data = np.concatenate(rows)
        return counts

    def kind_of(self, counts: Floats) -> Kind:
        """Of any part of `counts()`."""
        if self.holds_proportions:
            return Kind.RECOVERED_COUNTS if is_whole(counts) else Kind.PROPORTIONS
        return Kind.COUNTS if is_whole(counts) else Kind.FRACTIONAL_COUNTS

    def digest(self) -> str:
        digest = hashlib.sha256("\0".join([*self.samples, "", *self.features]).encode())
        digest.update(self.values.indptr.astype("<i8").tobytes())
        digest.update(self.values.indices.astype("<i8").tobytes())
        digest.update(self.values.data.astype("<f8").tobytes())
        return digest.hexdigest()


@dataclass(frozen=True)
class Input:
    """One table as it was given, such as 16S or ITS, with its taxonomy."""

    name: str
    table: Table
    taxonomy: pd.Series | None = None
    #: How a message says that it concerns this table: '' if there is no other.
    where: str = ""


def read_inputs(
    table: AnyTable,
    taxonomy: pd.Series | None = None,
    extra_tables: Mapping[str, AnyTable] | None = None,
    extra_taxonomies: Mapping[str, pd.Series] | None = None,
) -> list[Input]:
    """Pair each table with its taxonomy: by name where the names agree, else by position."""
    tables, taxonomies = extra_tables or {}, extra_taxonomies or {}
    if not taxonomies.keys() <= tables.keys():
        if len(taxonomies) != len(tables):
            raise ValueError(
                f"There are {counted(len(tables), 'extra table')} but {len(taxonomies)} extra "
                "taxonomies. Give one per table, in the same order or under the same names."
            )
        taxonomies = dict(zip(tables, taxonomies.values()))
    inputs = [Input("table-1", Table.read(table), taxonomy, " in table-1" if tables else "")]
    for number, (key, extra) in enumerate(tables.items(), 2):
        # QIIME 2 numbers the members of a collection that has no names.
        name = f"table-{number}" if str(key) == str(number - 2) else str(key)
        if name in (own.name for own in inputs):
            raise ValueError(f"Two tables are named {name!r}. Rename the extra one.")
        inputs.append(Input(name, Table.read(extra), taxonomies.get(key), f" in {name}"))
    return inputs


def is_whole(values: Floats) -> bool:
    return bool((values == np.round(values)).all())


def _whole_multiples(shares: Floats) -> Floats | None:
    """Shares that came from counts are multiples of one unit, which divides their smallest gap."""
    gaps = np.diff(np.unique(shares), prepend=0.0)
    candidates = np.arange(1, 33)[:, None] * shares / gaps[gaps > 1e-9 * shares.max()].min()
    whole = (np.abs(candidates - np.round(candidates)) < 1e-3).all(axis=1)
    whole &= candidates.min(axis=1) > 0.5
    return np.round(candidates[whole.argmax()]) if whole.any() else None
