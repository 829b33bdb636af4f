"""Delimited text as columns of cells that remember their lines, and the cells' types."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from q2_micronet.messages import counted, listed

#: A row's line number and its cells.
Row = tuple[int, list[str]]

SEPARATORS = "\t,;"
MISSING = {"", "NA", "NaN", "nan", "N/A", "#N/A"}
_BOOLEANS = {"true": True, "false": False}
# No leading zeros and at most 15 digits: '001' and long accessions are names, not numbers.
_WHOLE = r"(?:0|[1-9]\d{0,14})"
_LOOKS = {
    "integer": re.compile(rf"[-+]?{_WHOLE}"),
    "number": re.compile(rf"[-+]?(?:(?:{_WHOLE}(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|inf)", re.I),
    "boolean": re.compile("true|false", re.I),
}
KINDS = ("text", *_LOOKS)


def fault(path: Path, line: int, problem: str) -> ValueError:
    return ValueError(f"{path.name}, line {line}: {problem}")


def read_text(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise fault(path, line, "this is not UTF-8 text. Save the file as UTF-8.") from None


def split_rows(path: Path, text: str, delimiter: str = "\t", start: int = 1) -> Iterator[Row]:
    """The rows of `text`, which begins on line `start` of the file. Blank rows are left out."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
    line = start
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield line, cells
            line = start + reader.line_num
    except csv.Error as error:
        problem = f'a quoted cell is broken ({error}). Close it, and write a quote in it as "".'
        raise fault(path, line, problem) from None


@dataclass(frozen=True)
class Sheet:
    """The cells of a file by column name, and the line on which each row begins."""

    path: Path
    columns: dict[str, Sequence[str]]
    lines: list[int]

    @classmethod
    def from_rows(cls, path: Path, header: Row, rows: list[Row]) -> "Sheet":
        header_line, names = header
        repeated = sorted({name for name in names if names.count(name) > 1})
        if repeated:
            raise fault(path, header_line, f"the header repeats {listed(repeated)}. Rename one.")
        for line, cells in rows:
            if len(cells) != len(names):
                raise fault(
                    path,
                    line,
                    f"the row has {counted(len(cells), 'cell')} but the header has {len(names)}. "
                    "Complete a row that was cut short, or quote a cell that holds the separator.",
                )
        columns = list(zip(*(cells for _, cells in rows))) or [()] * len(names)
        return cls(path, dict(zip(names, columns)), [line for line, _ in rows])

    def place(self, row: int) -> str:
        return f"{self.path.name}, line {self.lines[row]}"

    def values(self, name: str, kind: str | None = None) -> Any:
        """A column as an array of that kind; by default, of the kind that its cells look like."""
        cells = self.columns[name]
        kind = kind or apparent_kind(cells)
        if kind == "text":
            return np.array(cells, dtype=object)
        parse = {"integer": int, "number": float}.get(kind, lambda cell: _BOOLEANS[cell.lower()])
        values: list[Any] = []
        try:
            for cell in cells:
                values.append(None if cell in MISSING else parse(cell))
        except (ValueError, KeyError):
            raise ValueError(
                f"{self.place(len(values))}: {name} is {cell!r}, which is no {kind}. Correct it."
            ) from None
        return typed(values, kind)


def apparent_kind(cells: Sequence[str]) -> str:
    given = set(cells) - MISSING
    fitting = (kind for kind, look in _LOOKS.items() if all(map(look.fullmatch, given)))
    return next(fitting, "text") if given else "text"


def typed(values: list[Any], kind: str) -> Any:
    """An array of one kind. None is '' in text, NaN in numbers, and pandas' NA in the others."""
    if kind == "text":
        return np.array(["" if value is None else str(value) for value in values], dtype=object)
    if kind == "number":
        return np.array(values, dtype=float)
    plain, nullable = ("int64", "Int64") if kind == "integer" else ("bool", "boolean")
    return pd.array(values, dtype=nullable) if None in values else np.array(values, dtype=plain)


def kind_of(values: Any) -> str:
    """Which of `KINDS` a column or a list is."""
    kinds = {"integer": "integer", "boolean": "boolean", "floating": "number"}
    kinds["mixed-integer-float"] = "number"
    return kinds.get(pd.api.types.infer_dtype(values, skipna=True), "text")


def kinds_of(frame: pd.DataFrame) -> dict[str, str]:
    return {str(name): kind_of(column) for name, column in frame.items()}
