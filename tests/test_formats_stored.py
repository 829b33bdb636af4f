"""Artifacts saved by version 1 of the formats, from simulated data.

Every later release must open them whole. Never make them again: add a folder for a new version.
"""

import json
import zipfile
from pathlib import Path

import biom
import numpy as np
import pandas as pd
import pytest
from qiime2 import Artifact
from qiime2.sdk import PluginManager

from q2_micronet.network import Network
from q2_micronet.recipe import Recipe

STORED = Path(__file__).parent / "stored" / "version-1"


def member(name, file):
    with zipfile.ZipFile(STORED / name) as archive:
        return archive.open(next(path for path in archive.namelist() if path.endswith(file)))


@pytest.mark.parametrize(
    ("name", "type_", "estimator"),
    [
        ("network.qza", "MicrobialNetwork", "cozine"),
        ("differential-network.qza", "DifferentialNetwork", "dcdtr"),
    ],
)
def test_a_version_1_network_opens_whole(name, type_, estimator):
    artifact = Artifact.load(STORED / name)
    artifact.validate("max")
    network = artifact.view(Network)
    assert str(artifact.type) == type_
    assert network.is_differential == (type_ == "DifferentialNetwork")

    for file, frame in (("nodes", network.nodes.reset_index()), ("edges", network.edges)):
        expected = pd.read_csv(member(name, f"/data/{file}.tsv"), sep="\t")
        assert len(expected) > 1
        found = frame[list(expected)].mask(lambda cells: cells == "")
        pd.testing.assert_frame_equal(found, expected, check_dtype=False)
    model = json.load(member(name, "/data/model.json"))
    del model["tables"]
    assert network.model.items() >= model.items()
    assert Recipe.from_json(network.model["recipe"]).estimator == estimator


@pytest.mark.parametrize("name", ["network.qza", "differential-network.qza"])
def test_a_version_1_network_is_explored(name, tmp_path):
    artifact = Artifact.load(STORED / name)
    (page,) = PluginManager().get_plugin(id="micronet").actions["explore"](artifact)
    page.export_data(tmp_path)
    assert artifact.view(Network).nodes["label"].iloc[0] in (tmp_path / "index.html").read_text()


def test_a_version_1_clr_table_opens_whole():
    artifact = Artifact.load(STORED / "zero-preserving-clr.qza")
    artifact.validate("max")
    values = artifact.view(biom.Table).matrix_data.toarray()
    assert (str(artifact.type), values.shape) == ("FeatureTable[ZeroPreservingCLR]", (8, 12))
    assert values.min() < 0
    np.testing.assert_allclose(values.sum(axis=0), 0, atol=1e-9)
