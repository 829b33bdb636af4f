"""Time whichever peers are installed. Each function gives seconds, or None without the peer."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np

LIMIT = 120
_THREADS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS")


def _write(table, path):
    table.T.rename_axis("#OTU ID").to_csv(path, sep="\t")
    return str(path)


def in_r(job, *tables):
    """Infinity if the peer needs more than LIMIT seconds."""
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        paths = [_write(table, Path(folder, f"{k}.tsv")) for k, table in enumerate(tables)]
        command = ["Rscript", str(Path(__file__).with_name("peers.R")), job, *paths]
        # Peers that fork two processes are several times slower if BLAS starts threads in each.
        forks = job.startswith(("cozine", "stars"))
        environment = os.environ | dict.fromkeys(_THREADS, "1" if forks else "2")
        try:
            done = subprocess.run(
                command, capture_output=True, text=True, timeout=LIMIT, cwd=folder, env=environment
            )
        except subprocess.TimeoutExpired:
            return np.inf
    found = re.search(r"^seconds (\S+)", done.stdout, re.MULTILINE)
    return found and float(found[1])


def fastspar(table):
    if not shutil.which("fastspar"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        path = _write(table, Path(folder, "table.tsv"))
        options = ["--correlation", "r.tsv", "--covariance", "c.tsv", "--threads", "2", "--yes"]
        start = time.perf_counter()
        subprocess.run(
            ["fastspar", "--otu_table", path, *options], cwd=folder, check=True, capture_output=True
        )
        return time.perf_counter() - start


def gglasso(correlations, sparsity, couplings):
    """The fused path with warm starts, at the package's own tolerances, once it has compiled."""
    if not find_spec("gglasso"):
        return None
    from gglasso.solver.admm_solver import ADMM_MGL

    omega = np.stack([np.eye(correlations.shape[1])] * 2)
    ADMM_MGL(correlations, sparsity, couplings[0], "FGL", omega, max_iter=2)
    start = time.perf_counter()
    for coupling in couplings:
        omega = ADMM_MGL(correlations, sparsity, coupling, "FGL", omega)[0]["Omega"]
    return time.perf_counter() - start
