"""Edge lists as people, spreadsheets and R save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from q2_micronet.files.delimited import Row, Sheet, apparent_kind, fault, read_text, split_rows
from q2_micronet.files.imported import IMPORTED, imported_edges, imported_network, weight_column
from q2_micronet.messages import counted, note
from q2_micronet.network import Network

_SEPARATORS = "\t,;"
#: Headers of an edge's two ends, in lower case and without punctuation.
_ENDS = (("source", "target"), ("from", "to"), ("node1", "node2"), ("v1", "v2"), ("var1", "var2"))
_LATEST_HEADER_LINE = 50


def read_edge_list(path: Path | str) -> Network:
    """The nodes are those that the edges name, sorted by ID."""
    path = Path(path)
    lines = io.StringIO(read_text(path), newline="").readlines()
    skipped, separator = _find_header(path, lines)
    header, *rows = split_rows(path, "".join(lines[skipped:]), separator, skipped + 1)
    sheet = _named_columns(path, header, rows)
    _check_lookalikes(sheet)

    kinds = {"source": "text", "target": "text"}
    weight = weight_column(sheet.columns)
    if weight is not None:
        kinds[weight] = "number"
    sheet = _with_plain_numbers(sheet, weight, separator)
    columns = {name: sheet.values(name, kinds.get(name)) for name in sheet.columns}
    edges, notes = imported_edges(columns, sheet.place)
    if any(line.strip(_SEPARATORS + " \r\n") for line in lines[:skipped]):
        notes.append(note("import", f"Skipped {counted(skipped, 'line')} above the header."))
    ids = pd.Index(sorted({*edges["source"], *edges["target"]}), dtype=object)
    return imported_network(pd.DataFrame(index=ids), edges, IMPORTED.after("import", notes))


def _find_header(path: Path, lines: list[str]) -> tuple[int, str]:
    """How many lines precede the first that names both ends, and the separator in that line."""
    for skipped, line in enumerate(lines[:_LATEST_HEADER_LINE]):
        for separator in _SEPARATORS:
            if _end_positions(next(csv.reader([line[:10_000]], delimiter=separator))):
                return skipped, separator
    raise fault(
        path,
        1,
        "no header names the columns 'source' and 'target' (or 'from' and 'to'). Add one, and "
        "separate the columns by tabs, commas or semicolons.",
    )


def _end_positions(header: list[str]) -> list[int]:
    bare = [re.sub(r"[\W_]", "", name.lower()) for name in header]
    found = ([bare.index(end) for end in ends] for ends in _ENDS if set(ends) <= set(bare))
    return next(found, [])


def _named_columns(path: Path, header: Row, rows: list[Row]) -> Sheet:
    """With the ends named source and target, and without row names or empty margins."""
    line, cells = header
    names = [name.strip() for name in cells]
    if names != cells:  # Spaces in the header show that this file's spaces are only layout.
        rows = [(number, [cell.strip() for cell in row]) for number, row in rows]
    for position, end in zip(_end_positions(names), ("source", "target")):
        names[position] = end
    if _has_row_names(names, rows):
        names.insert(0, "")
    # Nameless columns at the left are row names or margin; any other is kept if it holds anything.
    first = next(position for position, name in enumerate(names) if name)
    filled = [name or f"column {position + 1}" for position, name in enumerate(names)]
    sheet = Sheet.from_rows(path, (line, filled), [_fit(row, len(names)) for row in rows])
    kept = {
        name: column
        for position, (name, column) in enumerate(sheet.columns.items())
        if names[position] or (position > first and any(column))
    }
    return replace(sheet, columns=kept)


def _has_row_names(names: list[str], rows: list[Row]) -> bool:
    """R's write.table gives every row a name of its own, and the header no cell for it."""
    firsts = {cells[0] for _, cells in rows if len(cells) == len(names) + 1}
    ends = [cells[-2:] for _, cells in rows]
    # A separator at the end of each row, or an unquoted decimal comma, also adds a cell.
    split_numbers = all(re.fullmatch(r"-?[01],\d+", ",".join(end)) for end in ends)
    return len(firsts) == len(rows) and any(end[-1] for end in ends) and not split_numbers


def _fit(row: Row, width: int) -> Row:
    """Without surplus empty cells at its end, or with those that an editor trimmed."""
    line, cells = row
    if any(cell.strip() for cell in cells[width:]):
        return row
    return line, (cells + [""] * width)[:width]


def _with_plain_numbers(sheet: Sheet, weight: str | None, separator: str) -> Sheet:
    """A weight is at most 1, so its comma is a decimal comma; elsewhere '1,234' needs evidence."""
    decimal_commas = separator == ";" or "," in "".join(sheet.columns.get(weight or "", ()))

    def plain(name: str, cells: Sequence[str]) -> Sequence[str]:
        numbers = [cell.strip().replace("\N{MINUS SIGN}", "-") for cell in cells]
        if decimal_commas:
            numbers = [number.replace(",", ".") for number in numbers]
        return numbers if name == weight or apparent_kind(numbers) != "text" else cells

    others = sheet.columns.keys() - {"source", "target"}
    return replace(sheet, columns=sheet.columns | {n: plain(n, sheet.columns[n]) for n in others})


def _check_lookalikes(sheet: Sheet) -> None:
    """IDs are kept as written, so a stray space would silently make a second node."""
    first_rows: dict[str, int] = {}
    for row, pair in enumerate(zip(sheet.columns["source"], sheet.columns["target"])):
        for id_ in pair:
            first_rows.setdefault(id_, row)
    spellings: dict[str, str] = {}
    for id_, row in first_rows.items():
        other = spellings.setdefault(as_seen(id_), id_)
        if other != id_:
            raise ValueError(
                f"{sheet.place(row)}: the IDs {id_!a} and {other!a} differ only in spaces or "
                "invisible characters. Spell each node in one way."
            )


def as_seen(text: str) -> str:
    """The same for two texts that look the same in a spreadsheet."""
    spaced = " ".join(unicodedata.normalize("NFC", text).split())
    return "".join(filter(str.isprintable, spaced))
