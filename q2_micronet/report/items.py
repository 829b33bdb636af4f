"""A page is sections of items; an item is a dict that `assets/page.js` turns into a figure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from q2_micronet.files.folder import write_tsv

Item = dict[str, Any]

_FORMULA = re.compile(r"\s*[=+\-@]")


@dataclass(frozen=True)
class Section:
    """`text` says how to read the items. `downloads` maps link texts to file names."""

    title: str
    text: str
    items: Sequence[Item] = ()
    downloads: dict[str, str] | None = None


def table(frame: pd.DataFrame, file: str) -> Item:
    """Sortable on the page, and downloadable as `file`. The index is left out."""
    return {"kind": "table", "data": frame, "file": file}


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return "undefined"
    return f"{value:,.0f}" if value == round(value) or abs(value) >= 100 else f"{value:.3g}"


def write_spreadsheet(frame: pd.DataFrame, path: Path) -> None:
    """A TSV file in which no text can be taken for a formula."""
    safe = frame.copy()
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        safe[name] = frame[name].map(_neutralised)
    write_tsv(safe.rename(columns=_neutralised), path)


def _neutralised(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
