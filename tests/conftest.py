"""QIIME 2 keeps one cache in TMPDIR, and a process that tidies it can take another's files."""

import os
import tempfile


def pytest_configure(config):
    if hasattr(config, "workerinput"):
        folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        os.environ["TMPDIR"] = tempfile.tempdir = folder.name
        config.own_tmp = folder  # It is removed at exit, after QIIME 2 has finished with it.
