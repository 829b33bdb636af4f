"""Wall time and peak memory of the largest jobs, through the `qiime` command on two threads.

python benchmarks/large.py [WORD ...]
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import biom
import numpy as np
import pandas as pd
from common import in_processes, report, shared_data
from scipy import sparse

from q2_micronet import simulate

JOBS = [
    ("core-analysis", "crc"),
    ("partial-correlation", (25_000, 3_000)),
    ("partial-correlation", (300, 20_000)),
    ("spiec-easi", (300, 20_000)),
    ("cozine", (2_000, 300)),
    ("cozine", (20_000, 300)),
    ("cozine", (25_000, 3_000)),
]


def blocks(n_samples, n_features):
    """Independent simulated communities of 100 features, read together, with about 70% zeros."""
    rng, parts = np.random.default_rng(0), []
    depths = rng.lognormal(0, 0.5, (n_samples, 1))
    for seed in range(n_features // 100):
        settings = {"graph": "random", "max_strength": 1, "depth": 10**7, "random_seed": seed}
        amounts = simulate(n_samples=n_samples, n_features=100, depth_spread=0, **settings)[
            0
        ].to_numpy()
        amounts = (amounts / np.quantile(amounts, 0.75, axis=0)) ** 2 * rng.lognormal(-0.5, 1, 100)
        parts.append(sparse.csr_matrix(rng.poisson(amounts * depths).T))
    features, samples = ([f"x{k}" for k in range(size)] for size in (n_features, n_samples))
    return biom.Table(sparse.vstack(parts), features, samples)


def save(table, path):
    import qiime2

    own = shared_data.table(table) if isinstance(table, str) else blocks(*table)
    qiime2.Artifact.import_data("FeatureTable[Frequency]", own).save(path)


def measured(action, path):
    command = (
        f"qiime micronet {action} --i-table {path} --p-n-threads 2 --output-dir {path}-{action}"
    )
    command += " --p-min-prevalence 0" * (action != "core-analysis")
    start, process = time.perf_counter(), subprocess.Popen(command.split(), stdout=subprocess.PIPE)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return f"{time.perf_counter() - start:.1f}", f"{usage.ru_maxrss / 1e6:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    words, rows = parser.parse_args().words, []
    with tempfile.TemporaryDirectory() as folder:
        for action, table in JOBS:
            size = table if isinstance(table, str) else "{:,} x {:,}".format(*table)
            if any(word in f"{action}, {size}" for word in words):
                if not (path := Path(folder, f"{size.replace(' ', '')}.qza")).exists():
                    in_processes(save, [(table, path)])  # A child's peak starts at its parent's.
                rows.append([f"`{action}`, {size}", *measured(action, path)])
                print(*rows[-1], sep="\t", flush=True)
    report("Large jobs", pd.DataFrame(rows, columns=["Job", "Seconds", "GB"]), "large")


if __name__ == "__main__":
    main()
