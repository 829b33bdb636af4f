"""The types, formats and views, through the real framework and the real `qiime tools`."""

import subprocess
import sys

import biom
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from example_networks import ODD_IDS, assert_same, odd_network, small_network
from qiime2 import Artifact, Metadata
from qiime2.plugin import ValidationError
from qiime_cli import qiime

from q2_micronet.files.folder import write_network
from q2_micronet.network import Network
from q2_micronet.plugin import formats

TYPES = ["MicrobialNetwork", "DifferentialNetwork"]


@pytest.mark.parametrize("type_", TYPES)
@pytest.mark.parametrize("edges", [slice(None), slice(0)])
def test_a_saved_network_loads_whole(tmp_path, type_, edges):
    network = odd_network(edges)
    loaded = Artifact.load(Artifact.import_data(type_, network).save(str(tmp_path / "n.qza")))
    loaded.validate("max")
    assert_same(loaded.view(Network), network)
    assert loaded.view(Network).model | {"differential": False} == network.model
    pd.testing.assert_frame_equal(loaded.view(pd.DataFrame), network.edges)
    assert list(loaded.view(nx.Graph)) == ODD_IDS


@pytest.mark.parametrize("type_", TYPES)
@pytest.mark.parametrize(
    "view",
    [
        nx.Graph,
        pd.DataFrame,
        formats.MicronetEdgeListFormat,
        formats.MicronetGraphMLFormat,
        formats.MicronetNetworkDirectoryFormat,
    ],
)
def test_each_view_imports_as_either_type(type_, view):
    network = odd_network()
    exported = Artifact.import_data("MicrobialNetwork", network).view(view)
    imported = Artifact.import_data(type_, exported).view(Network)
    assert imported.signed_pairs() == network.signed_pairs()
    assert imported.is_differential == (type_ == "DifferentialNetwork")


def test_nodes_are_metadata_whatever_their_columns():
    network = odd_network(ids=[id_ for id_ in ODD_IDS if not id_.startswith("#")])
    nodes = network.nodes.assign(id="x", far=np.inf, none="", group=pd.Categorical(["a"] * 14))
    stored = Artifact.import_data(TYPES[0], network.but(nodes=nodes))
    metadata = stored.view(Metadata)
    assert metadata.ids == tuple(nodes.index)
    kinds = {name: column.type for name, column in metadata.columns.items()}
    assert (kinds["code"], kinds["count"]) == ("categorical", "numeric")
    assert metadata.get_ids("[flag]='True' AND [degree]=0") == {"001"}


@pytest.mark.parametrize("level", ["min", "max"])
@pytest.mark.parametrize(("name", "line"), [("nodes.tsv", 4), ("edges.tsv", 2), ("model.json", 8)])
def test_a_lost_last_line_fails_validation(tmp_path, level, name, line):
    write_network(small_network(), tmp_path)
    lines = (tmp_path / name).read_text().splitlines(keepends=True)
    (tmp_path / name).write_text("".join(lines[:-1]))
    with pytest.raises(ValidationError, match=f"{name}, line {line}: "):
        formats.MicronetNetworkDirectoryFormat(str(tmp_path), "r").validate(level)


def test_a_newer_version_is_reported_before_its_other_differences(tmp_path):
    (tmp_path / "model.json").write_text('{"format_version": 3}')
    with pytest.raises(ValidationError, match=r"format_version is 3, .* version 2"):
        Artifact.import_data(TYPES[0], str(tmp_path))


@pytest.mark.parametrize("format_", ["MicronetEdgeListFormat", "MicronetGraphMLFormat"])
def test_a_file_of_another_kind_fails_validation(tmp_path, format_):
    (tmp_path / "table.tsv").write_text("#OTU ID\ts1\na\t3\n")
    with pytest.raises(ValidationError, match=r"table\.tsv, line 1: "):
        Artifact.import_data(TYPES[0], str(tmp_path / "table.tsv"), format_)


def test_a_clr_table_keeps_negative_values():
    table = biom.Table(np.array([[-1.5, 0], [1.5, 0.25]]), ["a", "b"], ["s1", "s2"])
    stored = Artifact.import_data("FeatureTable[ZeroPreservingCLR]", table).view(biom.Table)
    assert stored.get_value_by_ids("a", "s1") == -1.5


@pytest.mark.cli
def test_loading_the_plugin_loads_no_compiler_or_plotting():
    script = """
import sys, q2_types.feature_table, q2_types.feature_data
before = set(sys.modules)
import q2_micronet.plugin_setup
print(*{name.split('.')[0] for name in set(sys.modules) - before})
"""
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "q2_micronet" in loaded
    assert not loaded & {"numba", "matplotlib", "plotly", "igraph"}


@pytest.mark.cli
@pytest.mark.parametrize("format_", ["MicronetEdgeListFormat", "MicronetGraphMLFormat"])
def test_qiime_tools_export_and_import(tmp_path, format_):
    network = odd_network()
    Artifact.import_data(TYPES[0], network).save(str(tmp_path / "n.qza"))
    qiime(f"tools export --input-path n.qza --output-path file --output-format {format_}", tmp_path)
    paths = "--input-path file --output-path back.qza"
    qiime(f"tools import --type {TYPES[0]} --input-format {format_} {paths}", tmp_path)
    imported = Artifact.load(tmp_path / "back.qza").view(Network)
    assert imported.signed_pairs() == network.signed_pairs()


@pytest.mark.cli
def test_a_network_filters_a_table_as_feature_metadata(tmp_path):
    pytest.importorskip("q2_feature_table")
    counts = pd.DataFrame(1, index=["s1", "s2"], columns=list("abcde"))
    Artifact.import_data("FeatureTable[Frequency]", counts).save(str(tmp_path / "t.qza"))
    Artifact.import_data(TYPES[0], small_network()).save(str(tmp_path / "n.qza"))
    inputs = "--i-table t.qza --m-metadata-file n.qza --p-where [degree]>0"
    qiime(f"feature-table filter-features {inputs} --o-filtered-table f.qza", tmp_path)
    assert list(Artifact.load(tmp_path / "f.qza").view(pd.DataFrame)) == ["a", "b", "c"]
