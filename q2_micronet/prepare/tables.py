"""A feature table in a checked, sparse form, in a canonical order."""

import hashlib
from dataclasses import dataclass
from typing import TypeAlias

import biom
import numpy as np
import pandas as pd
from scipy import sparse

from q2_micronet.arrays import Bools
from q2_micronet.messages import check_printable, listed

#: A DataFrame has samples in rows, as in QIIME 2's own view of a table.
AnyTable: TypeAlias = biom.Table | pd.DataFrame


@dataclass(frozen=True)
class Table:
    """Samples by features, both sorted by ID so that the order in a file changes nothing."""

    values: sparse.csr_matrix
    samples: pd.Index
    features: pd.Index

    @classmethod
    def read(cls, table: AnyTable) -> "Table":
        if isinstance(table, pd.DataFrame):
            values = sparse.csr_matrix(table.to_numpy(dtype=float).T)
            samples, features = table.index.astype(str), table.columns.astype(str)
        else:
            values = sparse.csr_matrix(table.matrix_data, dtype=float)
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
            check_printable(ids, f"{kind} ID")
        invalid = ~np.isfinite(values.data) | (values.data < 0)
        if invalid.any():
            raise ValueError(
                "The table has negative, missing or infinite values, in features "
                f"{listed(features[np.unique(values.tocoo().row[invalid])])}. Give raw counts or "
                "proportions, not log-ratios."
            )
        rows, columns = samples.argsort(), features.argsort()
        values = values[columns].T.tocsr()[rows]
        values.eliminate_zeros()
        values.sort_indices()
        return cls(values, samples[rows], features[columns])

    def only(self, features: Bools) -> "Table":
        return Table(self.values[:, features], self.samples, self.features[features])

    def digest(self) -> str:
        digest = hashlib.sha256("\0".join([*self.samples, "", *self.features]).encode())
        digest.update(self.values.indptr.astype("<i8").tobytes())
        digest.update(self.values.indices.astype("<i8").tobytes())
        digest.update(self.values.data.astype("<f8").tobytes())
        return digest.hexdigest()
