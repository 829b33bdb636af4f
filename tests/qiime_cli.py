"""Run the real `qiime` command, and make its inputs."""

import contextlib
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryFile

import pytest
from qiime2 import Artifact

QIIME = str(Path(sys.executable).with_name("qiime"))


def qiime(command, folder, succeeds=True, **options):
    """Gives all that it printed, with each run of white space as one space."""
    done = subprocess.run(
        [QIIME, *command.split()], cwd=folder, capture_output=True, text=True, **options
    )
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return " ".join((done.stdout + done.stderr).split())


def invoke(command, folder, succeeds=True):
    """The same command in this process, which saves the seconds that QIIME 2 takes to start."""
    from q2cli.__main__ import qiime as main

    # The CLI redirects file descriptors, so its streams must be real files.
    with TemporaryFile("a+") as log, contextlib.chdir(folder):
        with (
            contextlib.redirect_stdout(log),
            contextlib.redirect_stderr(log),
            pytest.raises(SystemExit) as done,
        ):
            main(shlex.split(command))
        log.seek(0)
        printed = log.read()
    assert (done.value.code == 0) == succeeds, printed
    return " ".join(printed.split())


def table_artifact(table, kind="Frequency"):
    return Artifact.import_data(f"FeatureTable[{kind}]", table)


def taxonomy_artifact(taxonomy):
    return Artifact.import_data("FeatureData[Taxonomy]", taxonomy)


def stored_file(path, name):
    with zipfile.ZipFile(path) as archive:
        return archive.read(
            next(file for file in archive.namelist() if file.endswith(f"/data/{name}"))
        )
