"""A square matrix of associations, as SparCC, FastSpar and R's `cor` write it."""

import io
from pathlib import Path

import numpy as np
import pandas as pd

from q2_micronet.files.checks import as_numbers, check_names
from q2_micronet.files.delimited import MISSING, SEPARATORS, read_text
from q2_micronet.files.imported import network_of_edges
from q2_micronet.messages import listed
from q2_micronet.network import Network


def read_matrix(path: Path | str) -> Network:
    """Every cell off the diagonal that is not zero or blank is an edge. One triangle is enough."""
    path = Path(path)
    cells = _cells(path)
    ids = cells.index.to_numpy()

    def place(cell: int) -> str:
        return f"{path.name}, row {ids[cell // len(ids)]!r}, column {ids[cell % len(ids)]!r}"

    text = pd.Series(cells[ids].to_numpy().ravel()).str.replace("\N{MINUS SIGN}", "-")
    numbers = text.str.replace(",", ".").mask(text.str.strip().isin(MISSING), "0")
    values = as_numbers(numbers.to_numpy(), "the weight", place).reshape(len(ids), -1)
    if not np.isin(values.diagonal().round(3), (0, 1)).all():
        raise ValueError(
            f"{path.name}: the diagonal is not all 0 or 1, so these may be covariances, or "
            "precisions with reversed signs. Give correlations or partial correlations."
        )
    np.fill_diagonal(values, 0)
    # An edge is listed once, unless its two cells disagree and have to be refused.
    values[np.tril(np.isclose(values, values.T, rtol=1e-9, atol=0))] = 0
    linked = np.flatnonzero(values)
    rows, columns = np.divmod(linked, len(ids))
    edges = {"source": ids[rows], "target": ids[columns], "weight": values.flat[linked]}
    return network_of_edges(edges, lambda row: place(linked[row]), ids)


def _cells(path: Path) -> pd.DataFrame:
    text = read_text(path).lstrip("\r\n")
    separator = max(SEPARATORS, key=text.partition("\n")[0].count)
    try:
        cells = pd.read_csv(
            io.StringIO(text, newline=None), sep=separator, dtype=str, na_filter=False
        )
    except ValueError as error:
        raise ValueError(
            f"{path.name} is no table ({str(error).strip()}). Start it with the row of IDs, and "
            "give every row as many cells."
        ) from None
    if isinstance(cells.index, pd.RangeIndex):  # R leaves the corner out, and pandas notices.
        cells = cells.set_index(cells.columns[0])
    cells = cells.rename(index=lambda id_: str(id_).strip(), columns=str.strip)
    filled = cells != ""
    margin = cells.columns.str.startswith("Unnamed: ") & ~filled.any(axis=0)
    cells = cells.loc[(cells.index != "") | filled.any(axis=1), ~margin]
    odd = set(cells.index) ^ set(cells.columns)
    if odd or cells.empty:
        raise ValueError(
            f"{path.name} is not a square matrix: {listed(sorted(map(str, odd)), 3) or 'no ID'} "
            "names a row or a column, but not both. Put the same IDs in the first row and "
            "column, with nothing above or beside them."
        )
    check_names(cells.index, "feature ID", lambda row: f"{path.name}, row {row + 1}")
    return cells
