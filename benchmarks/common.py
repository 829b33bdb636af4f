"""What the benchmarks share: the public tables, and how results are printed."""

import multiprocessing
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from q2_micronet import infer, simulate
from q2_micronet.workers import Workers, single_threaded_blas

ROOT = Path(__file__).resolve().parents[1]
RESULTS = Path("benchmark-results")
sys.path.append(str(ROOT / "tests"))

import shared_data  # noqa: E402
import studies  # noqa: E402

HAS_SHARED = shared_data.SHARED.exists()


def risk_star():
    """`risk` with samples of at least 1,000 reads and features in 5% of them."""
    table = shared_data.table("risk")
    table = table[table.sum(axis=1) >= 1000]
    return table.loc[:, (table > 0).mean() >= 0.05]


def mean_and_error(values):
    values = np.asarray(values, dtype=float)
    error = values.std(ddof=1) / np.sqrt(len(values)) if len(values) > 1 else 0.0
    return f"{values.mean():.3f} ({error:.3f})"


def report(title, frame, name):
    """Print a table in Markdown, and keep it in the results folder."""
    frame = frame if isinstance(frame.index, pd.RangeIndex) else frame.reset_index()
    rows = [list(frame.columns), ["---"] * frame.shape[1], *frame.to_numpy().tolist()]
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in rows]
    text = "\n".join([f"### {title}", "", *lines, ""])
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / f"{name}.md").write_text(text)
    print(text, flush=True)


def warm_up():
    """Load the compiled code once, so that every pool of workers inherits it."""
    table = simulate(n_samples=100, n_features=20, max_strength=1)[0]
    for estimator in studies.SINGLE:
        infer(table, estimator=estimator)


def in_processes(function, jobs):
    """`function(*job)` for each job, on every core."""
    with single_threaded_blas(), multiprocessing.Pool(Workers.of("auto").threads) as pool:
        return pool.starmap(function, jobs, chunksize=1)
