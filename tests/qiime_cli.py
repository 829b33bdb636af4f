"""Run the real `qiime` command, and make its inputs."""

import subprocess
import sys
import zipfile
from pathlib import Path

from qiime2 import Artifact

QIIME = str(Path(sys.executable).with_name("qiime"))


def qiime(command, folder, succeeds=True, **options):
    """Gives all that it printed, with each run of white space as one space."""
    done = subprocess.run(
        [QIIME, *command.split()], cwd=folder, capture_output=True, text=True, **options
    )
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return " ".join((done.stdout + done.stderr).split())


def table_artifact(table, kind="Frequency"):
    return Artifact.import_data(f"FeatureTable[{kind}]", table)


def taxonomy_artifact(taxonomy):
    return Artifact.import_data("FeatureData[Taxonomy]", taxonomy)


def stored_file(path, name):
    with zipfile.ZipFile(path) as archive:
        return archive.read(
            next(file for file in archive.namelist() if file.endswith(f"/data/{name}"))
        )
