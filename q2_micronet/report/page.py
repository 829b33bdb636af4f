"""Write a page: its HTML, scripts, spreadsheets and methods."""

import json
import math
import shutil
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from q2_micronet.messages import Note
from q2_micronet.network import Network
from q2_micronet.report.items import Section, as_text, write_spreadsheet
from q2_micronet.report.methods import Account, methods_text
from q2_micronet.report.samples import ordinations

_HERE = Path(__file__).parent
DROPPED_SCRIPT = "dropped.js"
_SCRIPTS = (
    *("plotly.min", "elements", "saving", "search", "plot", "table", "view", "labels", "drawing"),
    *("effects", "panel", "explorer", "page"),
)


def write_page(
    output_dir: str | Path,
    title: str,
    facts: dict[str, Any],
    sections: Sequence[Section],
    notes: Sequence[Note],
    networks: Network | Mapping[str, Network],
    headline: str = "",
    account: Account | None = None,
) -> None:
    """The page opens with its `headline` and the samples' structure, and ends with the methods:
    those of the `networks`, then the page's own `account`."""
    folder, findings = Path(output_dir), [own for own in notes if own.kind == "structure"]
    named = {"": networks} if isinstance(networks, Network) else networks
    opening = ordinations(named) if findings else []
    (folder / "assets").mkdir(parents=True, exist_ok=True)
    plotly = files("plotly") / "package_data" / "plotly.min.js"
    for asset in (Path(str(plotly)), *(_HERE / "assets").iterdir()):
        shutil.copyfile(asset, folder / "assets" / asset.name)
    items = [*opening, *(item for section in sections for item in section.items)]
    for item in items:
        if item["kind"] == "table":
            write_spreadsheet(item["data"], folder / item["file"])
    if any(item.get("dropped") for item in items):
        dropped = pd.concat(own.inventory.dropped for own in named.values())
        rows = dropped[["feature-id", "taxon", "reason"]].drop_duplicates().to_numpy()
        (folder / DROPPED_SCRIPT).write_text(f"droppedFeatures.take({_json(rows)});\n")
    if methods := methods_text(named, account):
        (folder / "methods.txt").write_text(methods, encoding="utf-8")
    taxa = {
        id_: taxon for own in named.values() for id_, taxon in own.nodes["taxon"].items() if taxon
    }
    templates = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    html = templates.get_template("page.html").render(
        title=title,
        headline=headline,
        facts={name: as_text(value) for name, value in facts.items()},
        sections=sections,
        findings=findings,
        ordinations=opening,
        notes=[own for own in notes if own.kind != "structure"],
        methods=methods,
        data=_json({"items": items, "taxa": list(taxa.items())}),
        scripts=_SCRIPTS,
    )
    (folder / "index.html").write_text(html, encoding="utf-8")


def _json(value: Any) -> str:
    """With no '<' in it, no text can end the script element that holds it."""
    return json.dumps(_plain(value), allow_nan=False, separators=(",", ":")).replace("<", r"\u003c")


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
        whole = isinstance(value.dtype, np.dtype) and value.dtype.kind in "iub"
        return value.tolist() if whole else _plain(value.tolist())
    return None if pd.isna(value) else str(value)
