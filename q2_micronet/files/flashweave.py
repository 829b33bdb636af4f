"""FlashWeave's .edgelist: two comment lines that list the nodes, then edges with no header."""

from pathlib import Path

from q2_micronet.files.delimited import Sheet, fault, read_text, split_rows
from q2_micronet.files.imported import network_of_edges
from q2_micronet.network import EDGE_COLUMNS, Network

_IDS, _MASK = "# header", "# meta mask"


def read_flashweave(path: Path | str) -> Network:
    """With its isolated nodes."""
    path = Path(path)
    rows = list(split_rows(path, read_text(path)))
    lists = {
        cells[0]: "".join(cells[1:]).strip().split(",")
        for _, cells in rows
        if cells[0] in (_IDS, _MASK)
    }
    if not rows:
        raise fault(path, 1, "the file is empty. Save the network again from FlashWeave.")
    sheet = Sheet.from_rows(
        path, (1, EDGE_COLUMNS), [row for row in rows if row[1][0] not in lists]
    )
    columns = {name: sheet.values(name, "text") for name in EDGE_COLUMNS}
    # FlashWeave does not quote the commas in an ID, and then the list cannot be read.
    ids = lists.get(_IDS, [])
    return network_of_edges(
        columns, sheet.place, ids if len(ids) == len(lists.get(_MASK, ids)) else ()
    )
