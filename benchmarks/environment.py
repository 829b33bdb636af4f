"""Environment nodes, measurements and explained edges, on fresh simulated tables.

python benchmarks/environment.py [--replicates 20] [--first-seed 200]
"""

import argparse

import numpy as np
import pandas as pd
from accuracy import ESTIMATORS
from common import in_processes, report, warm_up
from designs import simulated

from q2_micronet import accuracy, explain_edges, infer

NAMES = ("partial_correlation", "cozine", "mb")


def random_columns(metadata, count, seed):
    """Numbers and categories in turn."""
    rng, n = np.random.default_rng(seed), len(metadata)
    columns = (rng.choice(list("abcd"), n) if k % 2 else rng.normal(size=n) for k in range(count))
    return metadata.join(
        pd.DataFrame(dict(enumerate(columns)), metadata.index).add_prefix("random-")
    )


def gradient(name, seed, blank):
    table, truth, metadata = simulated("gradient", seed)
    metadata = random_columns(metadata, 1, seed)
    metadata["ph"] = metadata["ph"].mask(np.random.default_rng(seed).random(len(table)) < blank)
    network = infer(table, metadata=metadata, environment=["ph", "random-0"], **ESTIMATORS[name])
    degree = network.nodes["degree"]
    return {
        "MCC among taxa": accuracy(network, truth)["mcc"],
        "linked to ph": degree["ph"],
        "to the random column": degree["random-0"],
    }


def measured(name, seed, design, blank):
    """Twenty of the features come as measurements, from a second reading of the same samples."""
    table, truth, metadata = simulated(design, seed, depth=10**7, depth_spread=0)
    rng, (taxa, others) = np.random.default_rng(seed), np.split(table.to_numpy(), [80], axis=1)
    values = np.log((others + 0.5) / np.exp(np.log(table + 0.5).mean(axis=1).to_numpy())[:, None])
    values = np.maximum(values, np.quantile(values, 0.2, axis=0))  # a limit of detection
    values[rng.random(len(table)) < blank] = np.nan
    depths = 10_000 * rng.lognormal(0, 0.9, (len(table), 1))
    reads = rng.poisson(depths * taxa / taxa.sum(axis=1, keepdims=True))
    network = infer(
        pd.DataFrame(reads, table.index, table.columns[:80]),
        metadata=metadata,
        subject_column="subject" if "subject" in metadata else None,
        measurements=pd.DataFrame(values, table.index, table.columns[80:]),
        **ESTIMATORS[name],
    )
    own = network.but(edges=network.edges[~network.is_taxon[network.pairs].all(axis=1)])
    score = accuracy(own, truth)
    return {
        "MCC": accuracy(network, truth)["mcc"],
        "true edges at measurements": score["true_positives"],
        "false": score["false_positives"],
    }


def explained(name, seed):
    table, truth, metadata = simulated("batches", seed)
    network = infer(table, adjust_structure=False, **ESTIMATORS[name])
    named = explain_edges(network, [table], random_columns(metadata, 10, seed)).edges[
        "explained_by"
    ]
    true = np.array([pair in truth.signed_pairs() for pair in network.signed_pairs()])
    return {
        "false edges named habitat": (named[~true] == "habitat").mean(),
        "true edges named anything": (named[true] != "").mean(),
        "named a random column": named.str.startswith("random").mean(),
    }


PARTS = {
    "Environment": (gradient, {"gradient": (0,), "a fifth of ph blank": (0.2,)}),
    "Measurements": (
        measured,
        {"independent": (None, 0), "half blank": (None, 0.5), "subjects": ("subjects-25x12", 0)},
    ),
    "Explained edges": (explained, {"batches": ()}),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=200)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.replicates)
    warm_up()
    for title, (run, cases) in PARTS.items():
        rows = {
            f"{case}, {name}": pd.DataFrame(in_processes(run, [(name, s, *own) for s in seeds]))
            for case, own in cases.items()
            for name in NAMES
        }
        means = pd.DataFrame({row: own.mean() for row, own in rows.items()}).T
        report(title, means.round(2).rename_axis("Table"), run.__name__)


if __name__ == "__main__":
    main()
