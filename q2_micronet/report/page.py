"""A page is sections of items; an item is a dict that `assets/page.js` turns into a figure."""

import json
import math
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from q2_micronet.files.folder import write_tsv
from q2_micronet.messages import Note

Item = dict[str, Any]

_HERE = Path(__file__).parent
_FORMULA = re.compile(r"\s*[=+\-@]")


@dataclass(frozen=True)
class Section:
    """`text` says how to read the items. `downloads` maps link texts to file names."""

    title: str
    text: str
    items: Sequence[Item] = ()
    downloads: dict[str, str] | None = None


def write_page(
    output_dir: str | Path,
    title: str,
    facts: dict[str, Any],
    sections: Sequence[Section],
    notes: Sequence[Note],
    ordinations: Sequence[Item] = (),
) -> None:
    """Write `index.html`, its scripts, and the spreadsheet behind every table.

    The page opens with the notes on the samples' structure, beside their `ordinations`.
    """
    folder, findings = Path(output_dir), [own for own in notes if own.kind == "structure"]
    ordinations = ordinations if findings else ()
    (folder / "assets").mkdir(parents=True, exist_ok=True)
    plotly = files("plotly") / "package_data" / "plotly.min.js"
    for asset in (Path(str(plotly)), *(_HERE / "assets").iterdir()):
        shutil.copyfile(asset, folder / "assets" / asset.name)
    items = [*ordinations, *(item for section in sections for item in section.items)]
    for item in items:
        if item["kind"] == "table":
            write_spreadsheet(item["data"], folder / item["file"])
    # With no '<' in it, no text can end the script element that holds the data.
    data = json.dumps(_plain(items), allow_nan=False, separators=(",", ":")).replace("<", r"\u003c")
    templates = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    html = templates.get_template("page.html").render(
        title=title,
        facts={name: as_text(value) for name, value in facts.items()},
        sections=sections,
        findings=findings,
        ordinations=ordinations,
        notes=[own for own in notes if own.kind != "structure"],
        data=data,
    )
    (folder / "index.html").write_text(html, encoding="utf-8")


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


def _plain(value: Any) -> Any:
    """As JSON can hold it: tables by column, blanks as null, six significant digits."""
    if isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return float(f"{value:.6g}") if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    if isinstance(value, pd.DataFrame):
        return [{"name": str(name), "values": _plain(values)} for name, values in value.items()]
    if isinstance(value, np.ndarray | np.generic | pd.Series | pd.Index):
        return _plain(value.tolist())
    return None if pd.isna(value) else str(value)
