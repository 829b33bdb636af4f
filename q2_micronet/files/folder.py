"""The stored form of a network: nodes.tsv, edges.tsv and model.json in one folder."""

from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from q2_micronet.files.checks import Place, check_edges, check_names, repeated_pairs
from q2_micronet.files.delimited import Sheet, fault, kinds_of, read_text, split_rows
from q2_micronet.files.model_json import TABLES, read_model, write_model
from q2_micronet.messages import counted, listed
from q2_micronet.network import EDGE_COLUMNS, FORMAT_VERSION, NODE_COLUMNS, NODE_ID, Network

NODES, EDGES, MODEL = "nodes.tsv", "edges.tsv", "model.json"

#: The columns that each file must have, and their kinds.
REQUIRED = {
    NODES: dict(
        zip([NODE_ID, *NODE_COLUMNS], ["text", "text", "text", "number", "number", "integer"])
    ),
    EDGES: dict(zip(EDGE_COLUMNS, ["text", "text", "number"])),
}

Columns = dict[str, Any]


def write_tsv(frame: pd.DataFrame, path: Path | str) -> None:
    """Without the index, with blanks for NaN, and with floats that read back equal."""
    single = {name: float for name, dtype in frame.dtypes.items() if dtype == "float32"}
    frame = frame.astype(single) if single else frame
    frame.to_csv(path, sep="\t", index=False, encoding="utf-8", lineterminator="\n")


def write_network(network: Network, folder: Path | str) -> None:
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    tables = {}
    for name, frame in ((NODES, network.nodes.reset_index(names=NODE_ID)), (EDGES, network.edges)):
        write_tsv(frame, folder / name)
        # TSV can show neither that '001' is text nor that its last rows are lost.
        tables[name] = {"rows": len(frame), "columns": kinds_of(frame) | REQUIRED[name]}
    write_model({"format_version": FORMAT_VERSION, **network.model, TABLES: tables}, folder / MODEL)


def read_network(folder: Path | str) -> Network:
    nodes, edges, model = read_checked(Path(folder))
    index = pd.Index(nodes.pop(NODE_ID), dtype=object, name=NODE_ID)
    return Network(pd.DataFrame(nodes, index=index), pd.DataFrame(edges), model)


def read_checked(folder: Path) -> tuple[Columns, Columns, dict[str, Any]]:
    """The nodes, edges and model. A fault is a ValueError that names the file and the line."""
    model = read_model(folder / MODEL)
    tables = model.pop(TABLES, {})
    nodes, node_place = _read_columns(folder / NODES, tables.get(NODES))
    edges, edge_place = _read_columns(folder / EDGES, tables.get(EDGES))
    check_names(nodes[NODE_ID], "feature ID", node_place)
    check_names(nodes["label"], "label", node_place)
    check_edges(edges, edge_place)
    _check_pairs(edges, set(nodes[NODE_ID]), edge_place)
    _check_nodes(nodes, edges, node_place)
    return nodes, edges, model


def check_header(path: Path, name: str) -> None:
    """That the file has the columns of `NODES` or of `EDGES`."""
    line, header = next(split_rows(path, read_text(path)), (1, []))
    _require_columns(path, line, header, REQUIRED[name])


def _require_columns(path: Path, line: int, header: list[str], kinds: dict[str, str]) -> None:
    missing = [name for name in kinds if name not in header]
    if missing:
        problem = f"the header lacks {listed(missing, 6)}. Give every column, separated by tabs."
        raise fault(path, line, problem)


def _read_columns(path: Path, recorded: dict[str, Any] | None) -> tuple[Columns, Place]:
    text = read_text(path)
    header, *rows = list(split_rows(path, text)) or [(1, [])]
    kinds = REQUIRED[path.name]
    _require_columns(path, *header, kinds)
    if recorded:
        _check_whole(path, text, len(rows), recorded["rows"])
        kinds = recorded["columns"] | kinds
    sheet = Sheet.from_rows(path, header, rows)
    return {name: sheet.values(name, kinds.get(name)) for name in sheet.columns}, sheet.place


def _check_whole(path: Path, text: str, rows: int, recorded_rows: int) -> None:
    if not text.endswith("\n"):
        problem = "the file is truncated in the middle of this line"
    elif rows != recorded_rows:
        problem = f"the file ends after {counted(rows, 'row')}, but {MODEL} records {recorded_rows}"
        problem += ", so it is truncated" if rows < recorded_rows else ""
    else:
        return
    remedy = f'Copy it again or, if you edited it, remove "{TABLES}" from {MODEL}.'
    raise fault(path, text.removesuffix("\n").count("\n") + 1, f"{problem}. {remedy}")


def _check_pairs(edges: Columns, known: set[str], place: Place) -> None:
    for row, pair in enumerate(zip(edges["source"], edges["target"])):
        if not known.issuperset(pair):
            unknown = listed(end for end in pair if end not in known)
            raise ValueError(
                f"{place(row)}: {NODES} has no node {unknown}. Add the node, or remove the edge."
            )
    for row, first in repeated_pairs(edges):
        pair_text = listed([edges["source"][row], edges["target"][row]])
        raise ValueError(
            f"{place(row)}: the pair {pair_text} is repeated from {place(first)}. List it once."
        )


def _check_nodes(nodes: Columns, edges: Columns, place: Place) -> None:
    degrees = Counter([*edges["source"], *edges["target"]])
    rows = zip(nodes[NODE_ID], nodes["degree"].tolist(), nodes["prevalence"].tolist())
    for row, (id_, degree, prevalence) in enumerate(rows):
        if degree is pd.NA or degree != degrees[id_]:
            raise ValueError(
                f"{place(row)}: the degree of {id_!r} is {degree}, but {EDGES} gives it "
                f"{counted(degrees[id_], 'edge')}. Restore the edges, or correct the degree."
            )
        if prevalence < 0 or prevalence > 1:
            raise ValueError(
                f"{place(row)}: the prevalence {prevalence} is outside [0, 1]. Give it as a share."
            )
