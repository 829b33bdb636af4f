"""Accuracy on repeated subjects, series, habitats, large studies and real tables.

python benchmarks/real_studies.py [--replicates 20] [--first-seed 200] [PART ...]

The defaults' constants were chosen on seeds below 200.
"""

import argparse

import numpy as np
import pandas as pd
from accuracy import ESTIMATORS
from common import HAS_SHARED, in_processes, report, shared_data, warm_up
from designs import DESIGNS, INDEPENDENT, REAL, edges_across, scored

from q2_micronet import infer

MAIN = ("partial_correlation", "cozine", "mb", "cdtr")
ROWS = [(design, False) for design in list(DESIGNS)[:6]] + [(design, True) for design in DESIGNS]


def runs(name, design, named, seeds, unadjusted=False, **settings):
    estimator = ESTIMATORS[name] | ({"adjust_structure": False} if unadjusted else {})
    return np.array(
        in_processes(scored, [(estimator, design, named, seed, settings) for seed in seeds])
    )


def cell(results):
    return f"{results[:, 0].mean():.3f} ({results[:, 1].sum() / max(results[:, 2].sum(), 1):.1%})"


def label(design, named):
    return f"{design}, {'named' if named else 'alone'}"


def with_means(results, groups):
    """Cells for each row of results, and for each named group of rows together."""
    together = {name: np.vstack([results[row] for row in rows]) for name, rows in groups.items()}
    return {row: cell(own) for row, own in (results | together).items()}


def designs(seeds):
    groups = {
        label("mean", named): [label(*row) for row in ROWS if row[1] == named]
        for named in (False, True)
    }
    columns = {
        name: with_means({label(*row): runs(name, *row, seeds) for row in ROWS}, groups)
        for name in MAIN
    }
    columns["unadjusted"] = {
        label(*row): cell(runs(MAIN[0], *row, seeds, unadjusted=True)) for row in ROWS if not row[1]
    }
    return "MCC (share of edges that are false)", columns


def noise(seeds):
    columns = {
        name: {
            design: f"{runs(name, design, False, seeds[:10], graph='none')[:, 2].mean():.1f}"
            for design in list(DESIGNS)[:6]
        }
        for name in ESTIMATORS
    }
    return "Edges where there is no graph", columns


def small(seeds):
    extra = {
        "random, n 100": {"n_samples": 100},
        "random, n 200": {"n_samples": 200},
        "lotka-volterra": {
            "model": "lotka-volterra",
            "n_features": 60,
            "absence": 0.15,
            "min_strength": 0.25,
            "max_strength": 0.45,
        },
    }
    columns = {}
    for name in MAIN:
        results = {design: runs(name, design, False, seeds) for design in INDEPENDENT}
        columns[name] = with_means(results, {"mean of those": list(INDEPENDENT)})
        columns[name] |= {
            row: cell(runs(name, None, False, seeds, **own)) for row, own in extra.items()
        }
    return "Independent samples: MCC (share of edges that are false)", columns


def large(seeds):
    sizes = {1000: seeds, 5000: seeds[:6], 20_000: seeds[:4], 50_000: seeds[:2]}
    columns = {
        name: {
            f"{n:,} samples": cell(runs(name, None, False, own, n_samples=n))
            for n, own in sizes.items()
        }
        for name in MAIN
    }
    return "Large studies: MCC (share of edges that are false)", columns


def swapped(seeds):
    def one(name, table, named):
        jobs = [
            (ESTIMATORS[name], table, named, seed)
            for seed in seeds[: 2 if table == "baboons" else 10]
        ]
        false, true = np.mean(in_processes(edges_across, jobs), axis=0)
        return f"{false:.1f} of {true:.1f} ({false / true:.0%})"

    columns = {
        name: {
            label(table, named): one(name, table, named)
            for table in REAL
            for named in (False, True)
        }
        for name in MAIN[:2]
    }
    return "Edges between swapped halves, of those between true halves", columns


def hosts(_):
    host = shared_data.metadata("baboons")["host"]
    table = shared_data.table("baboons").loc[host.index[host.isin(host.unique()[:12])]]
    networks = {name: infer(table, **ESTIMATORS[name]) for name in ESTIMATORS}
    columns = {
        name: {
            "baboons, 12 hosts": f"{2 * len(own.edges) / len(own.nodes) / (len(own.nodes) - 1):.1%}"
        }
        for name, own in networks.items()
    }
    return "Share of all pairs that are edges", columns


def main():
    parts = {part.__name__: part for part in (designs, noise, small, large, swapped, hosts)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", default=list(parts) if HAS_SHARED else ["designs", "noise", "large"]
    )
    parser.add_argument("--replicates", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=200)
    arguments = parser.parse_args()
    warm_up()
    for name in arguments.parts:
        title, columns = parts[name](
            range(arguments.first_seed, arguments.first_seed + arguments.replicates)
        )
        report(title, pd.DataFrame(columns).fillna("").rename_axis("Table"), f"studies-{name}")


if __name__ == "__main__":
    main()
