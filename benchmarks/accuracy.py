"""Every single-network estimator, with its defaults, on noise and on known graphs.

python benchmarks/accuracy.py [--replicates 10] [--only cozine,cdtr] [noise] [graphs] [shared]
"""

import argparse

import numpy as np
import pandas as pd
from common import HAS_SHARED, report, shared_data

from q2_micronet.analysis.comparison import accuracy
from q2_micronet.analysis.consensus import consensus
from q2_micronet.inference import infer
from q2_micronet.network import Network
from q2_micronet.record import Record
from q2_micronet.simulation.models import sequence
from q2_micronet.simulation.tables import simulate
from q2_micronet.workers import Workers, single_threaded_blas

ESTIMATORS = {
    "cozine": {},
    "partial_correlation": {"estimator": "partial_correlation"},
    "cdtr": {"estimator": "cdtr"},
    "mb": {"estimator": "spiec_easi"},
    "glasso": {"estimator": "spiec_easi", "variant": "glasso"},
    "gcoda": {"estimator": "gcoda"},
    "ising": {"estimator": "ising"},
    "sparcc": {"estimator": "sparcc"},
    "cclasso": {"estimator": "cclasso"},
}
VOTERS = ("cozine", "partial_correlation", "mb")
SHARED_GRAPHS = ("band-100", "random-300", "scale-free-300", "random-1000", "copula-250")


def simulated(n, p, graph, template=None, **settings):
    def draw(seed):
        real = template and shared_data.table(template)
        table, _, truth = simulate(
            real, n_samples=n, n_features=p, graph=graph, random_seed=seed, **settings
        )
        return table, truth, {}

    return draw


def independent(n=300, p=100, spread=0.9, lead=0.0, batch=0.0):
    """Noise in which one feature may lead by `lead` logs, and a batch shift every feature."""

    def draw(seed):
        rng = np.random.default_rng(seed)
        batches = rng.integers(0, 2, n)
        logs = rng.normal(0, 1.7, p) + rng.normal(0, 1.3, (n, p))
        logs[:, 0] = logs[:, 0] if not lead else lead + rng.normal(0, 1.3, n)
        logs += np.outer(batches, rng.normal(0, batch, p))
        table = pd.DataFrame(sequence(np.exp(logs), 8000 * rng.lognormal(0, spread, n), rng))
        metadata = pd.DataFrame({"batch": batches.astype(str)})
        return table, None, {"metadata": metadata, "covariates": ["batch"]} if batch else {}

    return draw


def shuffled(name):
    def draw(seed):
        table = shared_data.table(name)
        values = np.random.default_rng(seed).permuted(table.to_numpy(), axis=0)
        return pd.DataFrame(values, table.index, table.columns), None, {}

    return draw


def stored(name):
    def draw(seed):
        table = shared_data.table(f"simulated/{name}")
        edges = shared_data.read(f"data/simulated/{name}/truth.tsv").assign(weight=1.0)
        return table, Network.build(pd.DataFrame(index=table.columns), edges, Record("truth")), {}

    return draw


NOISE = {
    "n 100, p 60": simulated(100, 60, "none"),
    "n 300, p 100": simulated(300, 100, "none"),
    "n 1,000, p 100": simulated(1000, 100, "none", absence=0),
    "n 1,000, p 20": simulated(1000, 20, "none"),
    "n 40, p 400": simulated(40, 400, "none", depth=30_000),
    "shallow": simulated(500, 150, "none", depth=1000, absence=0),
    "very uneven depth": independent(n=600, spread=2),
    "even depth": independent(spread=0),
    "one dominant": independent(lead=7.5),
    "dominant, even depth": independent(spread=0, lead=7.5),
    "batch as covariate": independent(batch=1),
}
GRAPHS = {
    "band, n 100, p 60": simulated(100, 60, "band"),
    "random, n 300, p 100": simulated(300, 100, "random"),
    "scale-free, n 300, p 100": simulated(300, 100, "scale-free"),
    "random, n 1,000, p 100": simulated(1000, 100, "random", absence=0),
    "random, n 300, even depth": simulated(300, 100, "random", depth_spread=0),
    "band, n 150, p 400": simulated(150, 400, "band", depth=30_000),
}
if HAS_SHARED:
    NOISE |= {f"shuffled {name}": shuffled(name) for name in ("oral", "amgut", "crc", "metaphlan")}
    GRAPHS["band, n 250, amgut's marginals"] = simulated(250, 127, "band", "amgut")


def networks(draw, seed, names):
    table, truth, extra = draw(seed)
    counts = table.to_numpy().max() > 1
    fitted = {
        name: infer(table, **ESTIMATORS[name], **extra)
        for name in names
        if counts or name != "sparcc"
    }
    if set(VOTERS) <= fitted.keys():
        fitted["consensus"] = consensus({name: fitted[name] for name in VOTERS})
    return fitted, truth


def summarise(draw, replicates, names):
    """Per estimator: mean false edges on noise; else mean MCC, its error, and the false share."""
    runs = Workers.of("auto").map(lambda seed: networks(draw, seed, names), range(replicates))
    row = {}
    for name in runs[0][0]:
        if runs[0][1] is None or runs[0][1].edges.empty:
            row[name] = f"{np.mean([len(fitted[name].edges) for fitted, _ in runs]):.1f}"
            continue
        scores = pd.DataFrame([accuracy(fitted[name], truth) for fitted, truth in runs])
        false = (1 - scores["precision"].astype(float).fillna(1)).mean()
        error = f" ±{scores['mcc'].sem():.2f}" if replicates > 1 else ""
        row[name] = f"{scores['mcc'].mean():.2f}{error} ({false:.0%})"
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["noise", "graphs", "shared"])
    parser.add_argument("--replicates", type=int, default=10)
    parser.add_argument("--only", default=",".join(ESTIMATORS))
    arguments = parser.parse_args()
    given = (*SHARED_GRAPHS, "noise-300", "noise-1000", "noise-narrow") if HAS_SHARED else ()
    parts = {
        "noise": ("False edges on noise", NOISE, arguments.replicates),
        "graphs": ("MCC (share of edges that are false)", GRAPHS, arguments.replicates),
        "shared": ("The same on stored tables", {name: stored(name) for name in given}, 1),
    }
    for part in arguments.parts:
        title, scenarios, replicates = parts[part]
        with single_threaded_blas():
            rows = {
                name: summarise(draw, replicates, arguments.only.split(","))
                for name, draw in scenarios.items()
            }
        report(title, pd.DataFrame(rows).T.fillna("").rename_axis("Table"), f"accuracy-{part}")


if __name__ == "__main__":
    main()
