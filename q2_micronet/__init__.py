"""Microbial association networks from count tables.

Every `qiime` command imports this package, so each name below is loaded on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from q2_micronet.analysis.comparison import accuracy as accuracy
    from q2_micronet.analysis.consensus import consensus as consensus
    from q2_micronet.analysis.explanation import explain_edges as explain_edges
    from q2_micronet.analysis.filtering import filter_edges as filter_edges
    from q2_micronet.analysis.stability import bootstrap as bootstrap
    from q2_micronet.analysis.topology import topology as topology
    from q2_micronet.files.edge_list import read_edge_list as read_edge_list
    from q2_micronet.files.flashweave import read_flashweave as read_flashweave
    from q2_micronet.files.folder import read_network as read_network
    from q2_micronet.files.folder import write_network as write_network
    from q2_micronet.files.graphml import read_gml as read_gml
    from q2_micronet.files.graphml import read_graphml as read_graphml
    from q2_micronet.files.graphml import write_graphml as write_graphml
    from q2_micronet.files.matrix import read_matrix as read_matrix
    from q2_micronet.inference import infer as infer
    from q2_micronet.inference import infer_all as infer_all
    from q2_micronet.inference import transform as transform
    from q2_micronet.network import Network as Network
    from q2_micronet.network import sample_metadata as sample_metadata
    from q2_micronet.simulation.tables import simulate as simulate
    from q2_micronet.simulation.tables import simulate_groups as simulate_groups

_EXPORTS = {
    "analysis.comparison": ["accuracy"],
    "analysis.consensus": ["consensus"],
    "analysis.explanation": ["explain_edges"],
    "analysis.filtering": ["filter_edges"],
    "analysis.stability": ["bootstrap"],
    "analysis.topology": ["topology"],
    "files.edge_list": ["read_edge_list"],
    "files.folder": ["read_network", "write_network"],
    "files.graphml": ["read_gml", "read_graphml", "write_graphml"],
    "files.flashweave": ["read_flashweave"],
    "files.matrix": ["read_matrix"],
    "inference": ["infer", "infer_all", "transform"],
    "network": ["Network", "sample_metadata"],
    "simulation.tables": ["simulate", "simulate_groups"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOMES)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]


if not TYPE_CHECKING:  # so that a type checker still reports a misspelt name

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
