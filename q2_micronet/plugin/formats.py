"""The file formats. Validation is the same at both levels: a network is checked whole."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from qiime2.plugin import ValidationError, model

from q2_micronet.files import folder
from q2_micronet.files.importing import read_as
from q2_micronet.files.model_json import read_model
from q2_micronet.network import Network
from q2_micronet.replicates import Batch


def _validate(check: Callable[..., object], stored: object, *arguments: str) -> None:
    try:
        check(Path(str(stored)), *arguments)
    except ValueError as error:
        raise ValidationError(str(error)) from error


class MicronetModelFormat(model.TextFileFormat):
    """How a network was made, and its notes, as JSON."""

    def _validate_(self, level: str) -> None:
        _validate(read_model, self)


class MicronetNodesFormat(model.TextFileFormat):
    """A network's features, one to a row."""

    def _validate_(self, level: str) -> None:
        _validate(folder.check_header, self, folder.NODES)


class MicronetEdgesFormat(model.TextFileFormat):
    """A network's associations, one pair to a row."""

    def _validate_(self, level: str) -> None:
        _validate(folder.check_header, self, folder.EDGES)


class MicronetSamplesFormat(model.TextFileFormat):
    """The samples that a network was given, one to a row, with their values in its design."""

    def _validate_(self, level: str) -> None:
        _validate(folder.check_header, self, folder.SAMPLES)


class MicronetDroppedFormat(model.TextFileFormat):
    """The features that were left out of a network, one to a row."""

    def _validate_(self, level: str) -> None:
        _validate(folder.check_header, self, folder.DROPPED)


class MicronetMembersFormat(model.TextFileFormat):
    """The features that were kept, one to a row, each with its node."""

    def _validate_(self, level: str) -> None:
        _validate(folder.check_header, self, folder.MEMBERS)


class MicronetNetworkDirectoryFormat(model.DirectoryFormat):
    """A folder with nodes.tsv, edges.tsv, model.json and, from version 2, an inventory."""

    # First, so that a newer format_version is reported before whatever else it changed.
    description = model.File(folder.MODEL, format=MicronetModelFormat)
    nodes = model.File(folder.NODES, format=MicronetNodesFormat)
    edges = model.File(folder.EDGES, format=MicronetEdgesFormat)
    samples = model.File(folder.SAMPLES, format=MicronetSamplesFormat, optional=True)
    dropped = model.File(folder.DROPPED, format=MicronetDroppedFormat, optional=True)
    members = model.File(folder.MEMBERS, format=MicronetMembersFormat, optional=True)

    def _validate_(self, level: str) -> None:
        _validate(folder.read_checked, self)

    def read(self) -> Network:
        return folder.read_network(str(self))


class MicronetDifferentialDirectoryFormat(MicronetNetworkDirectoryFormat):
    """The same files, for a network whose edges are changes."""

    def read(self) -> Network:
        """Actions see no semantic type, and an imported file does not say that it holds changes."""
        network = super().read()
        return replace(network, record=replace(network.record, differential=True))


class _ImportedFormat(model.TextFileFormat):
    def _validate_(self, level: str) -> None:
        _validate(partial(read_as, type(self).__name__), self)

    def read(self) -> Network:
        return read_as(type(self).__name__, Path(str(self)))


class MicronetEdgeListFormat(_ImportedFormat):
    """A table of edges with the columns source, target and, optionally, weight and others."""


class MicronetGraphMLFormat(_ImportedFormat):
    """GraphML, as Cytoscape, Gephi, igraph and networkx read and write it."""


class MicronetGMLFormat(_ImportedFormat):
    """GML, as FlashWeave, igraph and Gephi write it."""


class MicronetMatrixFormat(_ImportedFormat):
    """A square matrix of weights, with the IDs in its first row and column. Zero is no edge."""


class MicronetFlashWeaveFormat(_ImportedFormat):
    """FlashWeave's .edgelist file."""


IMPORTED_FORMATS = _ImportedFormat.__subclasses__()


class MicronetReplicatesFormat(model.TextFileFormat):
    """A batch of refits, as JSON."""

    def _validate_(self, level: str) -> None:
        _validate(Batch.read, self)


MicronetReplicatesDirectoryFormat = model.SingleFileDirectoryFormat(
    "MicronetReplicatesDirectoryFormat", "replicates.json", MicronetReplicatesFormat
)

FORMATS = (
    MicronetReplicatesFormat,
    MicronetReplicatesDirectoryFormat,
    MicronetModelFormat,
    MicronetNodesFormat,
    MicronetEdgesFormat,
    MicronetSamplesFormat,
    MicronetDroppedFormat,
    MicronetMembersFormat,
    MicronetNetworkDirectoryFormat,
    MicronetDifferentialDirectoryFormat,
    *IMPORTED_FORMATS,
)
