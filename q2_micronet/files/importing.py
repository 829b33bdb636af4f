"""The formats that a network can be imported from."""

from contextlib import suppress
from pathlib import Path

from q2_micronet.files.edge_list import read_edge_list
from q2_micronet.files.flashweave import read_flashweave
from q2_micronet.files.graphml import read_gml, read_graphml
from q2_micronet.files.matrix import read_matrix
from q2_micronet.network import Network

_READERS = {
    "MicronetGraphMLFormat": read_graphml,
    "MicronetGMLFormat": read_gml,
    "MicronetEdgeListFormat": read_edge_list,
    "MicronetMatrixFormat": read_matrix,
    "MicronetFlashWeaveFormat": read_flashweave,
}


def read_as(format_: str, path: Path) -> Network:
    """A file in another of the formats is refused with the name of that one."""
    try:
        return _READERS[format_](path)
    except ValueError as error:
        fitting = next((name for name in _READERS if _can_read(name, path)), None)
        if fitting is None:
            raise
        raise ValueError(
            f"{path.name} is in another format. Import it with --input-format {fitting}."
        ) from error


def _can_read(format_: str, path: Path) -> bool:
    with suppress(ValueError):
        _READERS[format_](path)
        return True
    return False
