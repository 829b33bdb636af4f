"""Edge lists as people, spreadsheets and R save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from q2_micronet.files.delimited import (
    SEPARATORS,
    Row,
    Sheet,
    apparent_kind,
    fault,
    read_text,
    split_rows,
)
from q2_micronet.files.imported import network_of_edges
from q2_micronet.messages import counted, note
from q2_micronet.network import Network

#: Headers of an edge's two ends, in lower case and without punctuation.
_STEMS = ("node", "v", "var", "taxon", "taxa", "otu", "asv", "feature", "species")
_ENDS = (("source", "target"), ("from", "to"), *((f"{own}1", f"{own}2") for own in _STEMS))
#: Cytoscape's edge table has the ends only in the edge's name: 'A (interacts with) B'.
_CYTOSCAPE = {"name", "interaction"}
_LATEST_HEADER_LINE = 50
_DECIMAL_COMMA = re.compile(r"\s*[-\N{MINUS SIGN}]?0,\d")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(\.\d{3})+")


def read_edge_list(path: Path | str) -> Network:
    """The nodes are those that the edges name, sorted by ID."""
    path = Path(path)
    lines = io.StringIO(read_text(path), newline="").readlines()
    skipped, separator = _find_header(path, lines)
    header, *rows = split_rows(path, "".join(lines[skipped:]), separator, skipped + 1)
    sheet = _named_columns(path, header, rows)
    if "source" not in sheet.columns:
        sheet = _with_ends_from_names(sheet)
    _check_lookalikes(sheet)
    sheet, ambiguous = _with_plain_numbers(sheet, separator)
    kinds = dict.fromkeys(["source", "target", *ambiguous], "text")
    columns = {name: sheet.values(name, kinds.get(name)) for name in sheet.columns}
    notes = []
    if any(line.strip(SEPARATORS + " \r\n") for line in lines[:skipped]):
        notes.append(note("import", f"Skipped {counted(skipped, 'line')} above the header."))
    return network_of_edges(columns, sheet.place, notes=notes)


def _find_header(path: Path, lines: list[str]) -> tuple[int, str]:
    """How many lines precede the first that names both ends, and the separator in that line."""
    for skipped, line in enumerate(lines[:_LATEST_HEADER_LINE]):
        for separator in SEPARATORS:
            names = next(csv.reader([line[:10_000]], delimiter=separator))
            if _end_positions(names) or _CYTOSCAPE.issubset(names):
                return skipped, separator
    raise fault(
        path,
        1,
        "no header names the columns 'source' and 'target' (or 'from' and 'to'). Add one, and "
        "separate the columns by tabs, commas or semicolons.",
    )


def _end_positions(header: list[str]) -> list[int]:
    bare = [re.sub(r"[\W_]", "", name.lower()) for name in header]
    for first, second in _ENDS:
        if {first, second} <= set(bare) and not _numbers_a_matrix(second, bare):
            return [bare.index(first), bare.index(second)]
    return []


def _numbers_a_matrix(second: str, names: list[str]) -> bool:
    """V1 and V2 are not an edge's ends if V3 and V4 follow, with no column of another name."""
    stem = second.removesuffix("2")
    return len(names) > 3 and all(re.fullmatch(rf"{stem}\d+", name) for name in names[1:])


def _with_ends_from_names(sheet: Sheet) -> Sheet:
    names = zip(sheet.columns["name"], sheet.columns["interaction"])
    ends = [name.split(f" ({interaction}) ") for name, interaction in names]
    for row in (row for row, own in enumerate(ends) if len(own) != 2):
        raise ValueError(
            f"{sheet.place(row)}: the name is not 'source (interaction) target'. Add the columns "
            "source and target, or export GraphML from Cytoscape."
        )
    columns = {end: [own[side] for own in ends] for side, end in enumerate(("source", "target"))}
    return replace(sheet, columns=sheet.columns | columns)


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


def _with_plain_numbers(sheet: Sheet, separator: str) -> tuple[Sheet, set[str]]:
    """'1,234' and '1.234' are decimals only where the file's other numbers allow. Also gives the
    columns that must stay text."""
    others = {name: own for name, own in sheet.columns.items() if name not in ("source", "target")}
    commas = any(_DECIMAL_COMMA.match(cell) for cells in others.values() for cell in cells)

    def plain(cells: Sequence[str]) -> Sequence[str]:
        numbers = [cell.strip().replace("\N{MINUS SIGN}", "-") for cell in cells]
        if commas or separator == ";":
            numbers = [re.sub(r"^(-?\d+),(?=\d)", r"\1.", number) for number in numbers]
        return numbers if apparent_kind(numbers) != "text" else cells

    grouped = {name for name in others if commas and any(map(_THOUSANDS.fullmatch, others[name]))}
    numbers = {name: plain(cells) for name, cells in others.items() if name not in grouped}
    return replace(sheet, columns=sheet.columns | numbers), grouped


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
