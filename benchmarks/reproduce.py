"""Rerun the experiments of Ha et al. 2020 (COZINE) and He and Deng 2019 (D-trace).

python benchmarks/reproduce.py [--quick]

Tables and the ROC figure go to benchmark-results/. Cells are means with standard errors.
"""

import argparse
import time

import numpy as np
import pandas as pd
import roc
from common import HAS_SHARED, RESULTS, in_processes, mean_and_error, report, shared_data
from matplotlib.figure import Figure

from q2_micronet.analysis.assortativity import assortativity
from q2_micronet.analysis.comparison import accuracy
from q2_micronet.analysis.stability import bootstrap
from q2_micronet.inference import infer
from q2_micronet.prepare.taxonomy import groups_by_level
from q2_micronet.settings.simulation import Simulation
from q2_micronet.simulation import graphs
from q2_micronet.simulation.tables import simulate, simulate_groups, strengths_of

HURDLE_METHODS = ("COZINE", "Ising", "SPIEC-MB", "SPIEC-GL")
DIRECT_METHODS = ("CDTr", "aCDTr", "CD-trace", "gCoda", "SPIEC-MB", "SPIEC-GL")
DIFFERENTIAL_METHODS = ("DCDTr", "FGL", "GGL", "l1-min")


def shape(graph, low, high, **more):
    return {"graph": graph, "min_strength": low, "max_strength": high, "n_features": 50} | more


EXCHANGEABLE = {
    f"{graph}-{suffix}": shape(f"exchangeable-{graph}", *strength)
    for graph in ("band", "cluster")
    for suffix, strength in (("e", (0.1, 0.1)), ("a1", (0.05, 0.15)), ("a2", (0, 0.2)))
}
GENERAL = {
    "random": shape("random", 0.1, 0.2, density=0.1),
    "band": shape("band", 0.2, 0.25, width=4),
    "neighbour": shape("neighbour", 0.05, 0.15, width=5),
    "scale-free": shape("scale-free", 0.1, 0.2),
    "hub": shape("hub", 0.1, 0.2),
    "block": shape("block", 0.1, 0.2, density=0.3),
}
REWIRED = {
    "random": shape("random", 0.2, 0.4, density=0.5),
    "band": GENERAL["band"],
    "neighbour": shape("neighbour", 0.2, 0.4, width=10),
    "scale-free": shape("scale-free", 0.2, 0.4, rewiring=0.4),
    "hub": shape("hub", 0.2, 0.4, rewiring=0.4),
    "block": shape("block", 0.2, 0.4, density=0.5),
}


def tabulate(title, name, rows, keys, value):
    """Methods across, and the mean of `value` over replicates in each cell."""
    frame = pd.DataFrame([row for run in rows for row in run]).dropna(subset=value)
    cells = frame.pivot_table(value, keys, "method", aggfunc=mean_and_error, sort=False).fillna("")
    report(title, cells.rename_axis(columns=None), name)


def hurdle_run(graph, setting, p, strongest, seed):
    settings = shape(graph, 0, strongest, n_features=p, model=f"hurdle-{setting}")
    table, _, truth = simulate(n_samples=200, random_seed=seed, **settings)
    rows = []
    for method in HURDLE_METHODS:
        points = roc.curve(method, table, truth, until=30 / p)
        mcc = accuracy(infer(table, **roc.published(method)), truth)["mcc"]
        row = {"graph": graph, "setting": setting.upper(), "method": method, "points": points}
        rows.append(row | {"auc": roc.area(points), "mcc": mcc})
    return rows


def cozine_simulations(replicates, large):
    settings = [(g, s) for g in ("band", "scale-free") for s in ("g", "g-k", "g-h-k")]
    jobs = [(*setting, 60, 0.1, seed) for setting in settings for seed in range(replicates)]
    runs = in_processes(hurdle_run, jobs)
    tabulate("COZINE figure 2: AUC", "cozine-auc", runs, ["graph", "setting"], "auc")
    tabulate("COZINE figure 3: MCC", "cozine-mcc", runs, ["graph", "setting"], "mcc")
    draw_curves(pd.DataFrame([row for run in runs for row in run]))
    one = pd.DataFrame(hurdle_run("band", "g-h-k", large, 0.1, 0))
    report(f"G-H-K band at p = {large:,}", one[["method", "auc", "mcc"]].round(3), "cozine-large")


def draw_curves(rows):
    figure, rates = Figure((9, 6), layout="constrained"), np.linspace(0, 1, 201)
    panels = figure.subplots(2, 3, sharex=True, sharey=True).ravel()
    colours = dict(zip(HURDLE_METHODS, ("#0072B2", "#E69F00", "#009E73", "#CC79A7")))
    for axes, (names, own) in zip(panels, rows.groupby(["graph", "setting"], sort=False)):
        for method, curves in own.groupby("method", sort=False)["points"]:
            mean = np.mean([np.interp(rates, *points) for points in curves], axis=0)
            axes.plot(rates, mean, label=method, color=colours[method])
        axes.plot([0, 1], [0, 1], ":", color="grey")
        axes.set_title(", ".join(names))
    panels[0].legend()
    figure.supxlabel("False positive rate")
    figure.supylabel("True positive rate")
    figure.savefig(RESULTS / "cozine-roc.png", dpi=100)


def oral_case_study(replicates):
    table, taxonomy = shared_data.table("oral"), shared_data.taxonomy("oral")
    rows = []
    for method in HURDLE_METHODS:
        network = infer(table, taxonomy=taxonomy, **roc.published(method))
        network = bootstrap(network, [table], replicates, "bootstrap", n_threads="auto")
        stability, groups = network.edges["stability"], groups_by_level(network.nodes["taxon"])
        row = {"method": method, "edges": len(stability)}
        row["edges per replicate"] = round(np.mean(network.model["resampling"]["n_edges"]))
        row["lower quartile of stability"] = round(stability.quantile(0.25), 2)
        for level, rank in enumerate(("phylum", "class", "order", "family"), 2):
            test = assortativity(network.pairs, groups[level])
            row[rank] = f"{test.coefficient:.2f} (p {test.p_value:.1g})" if len(stability) else ""
        rows.append(row)
        if method == "COZINE":
            stable = network.edges[stability >= 0.9].sort_values("stability", ascending=False)
            columns = stable[["source", "target", "stability", "weight"]].round(2)
            report("COZINE table 1", columns.reset_index(drop=True), "cozine-stable")
            print("Highest degree:", network.nodes["degree"].nlargest(3).to_dict(), "\n")
    report("COZINE table 2", pd.DataFrame(rows), "cozine-oral")


def deviation(precision):
    """|G Sigma - Sigma G|_F: how far a graph is from the exchangeable condition."""
    means = np.linalg.inv(precision).mean(axis=0)
    return np.linalg.norm(np.subtract.outer(means, means))


def deviations(name, settings, seed):
    own = {key: value for key, value in settings.items() if key != "rewiring"}
    before = strengths_of(Simulation(random_seed=seed, **own))
    after = graphs.rewired(before, settings.get("rewiring", 0.1), np.random.default_rng(seed))
    sides = {"deviation": before} | ({"after rewiring": after} if "two" in name else {})
    return [
        {"graph": name, "method": side, "value": deviation(graphs.precision(matrix))}
        for side, matrix in sides.items()
    ]


def direct_run(name, settings, n, seed):
    table, _, truth = simulate(n_samples=n, model="logistic-normal", random_seed=seed, **settings)
    areas = {method: roc.area(roc.curve(method, table, truth, 0.9)) for method in DIRECT_METHODS}
    return [{"graph": name, "n": n, "method": method, "auc": auc} for method, auc in areas.items()]


def differential_run(name, settings, n, seed):
    table, _, truth, groups = simulate_groups(
        n_samples=n, model="logistic-normal", random_seed=seed, **settings
    )
    rows = []
    for method in DIFFERENTIAL_METHODS:
        # Dense linear programs are slow, so l1-min is followed only through the sparse end.
        until = 0.1 if method == "l1-min" else 0.9
        own = {"group_column": "group", "sparsity_penalty": 0.02}
        points = roc.curve(method, table, truth, until, groups.to_frame(), **own)
        row = {"graph": name, "n": n, "method": method, "early": roc.area(points, 0.1)}
        rows.append(row | {"auc": roc.area(points) if until > 0.1 else None})
    return rows


def dtrace_simulations(replicates, sizes):
    two = {f"{name}, two groups": settings for name, settings in REWIRED.items()}
    every = (EXCHANGEABLE | GENERAL | two).items()
    runs = [deviations(*graph, seed) for graph in every for seed in range(replicates)]
    tabulate("D-trace tables 1, 3 and 5", "dtrace-deviation", runs, "graph", "value")

    def run(function, shapes, ns):
        seeds = range(replicates)
        jobs = [(*graph, n, seed) for graph in shapes.items() for n in ns[sizes] for seed in seeds]
        return in_processes(function, jobs)

    for number, shapes in ((2, EXCHANGEABLE), (4, GENERAL)):
        runs = run(direct_run, shapes, (50, 100, 150, 200))
        tabulate(f"D-trace table {number}: AUC", f"dtrace-{number}", runs, ["graph", "n"], "auc")
    runs = run(differential_run, REWIRED, (100, 200, 300, 400))
    tabulate("D-trace table 6: AUC", "dtrace-6", runs, ["graph", "n"], "auc")
    title = "D-trace table 6: mean true positive rate up to 10% false positives"
    tabulate(title, "dtrace-6-early", runs, ["graph", "n"], "early")


def reproducibility(method, groups, rule, replicates):
    table, metadata = shared_data.table("crc"), shared_data.metadata("crc")
    table = table.loc[metadata["dx"][table.index].isin(groups), (table > 0).mean() >= 0.5]
    settings = roc.published(method) if rule == "paper's" else roc.METHODS[method][1]
    if len(groups) == 2:
        settings = settings | {"group_column": "dx", "reference": groups[0]}
    network = infer(table, metadata=metadata, zero_replacement="multiplicative", **settings)
    share = bootstrap(network, [table], replicates, "half").model["resampling"]["reproducibility"]
    cell = "no edges" if share is None else f"{share:.2f} of {len(network.edges)}"
    return {"groups": " and ".join(groups), "settings": rule, "method": method, "cell": cell}


def dtrace_case_study(replicates):
    single = [("normal",), ("adenoma",), ("cancer",)]
    paired = [("normal", "adenoma"), ("normal", "cancer")]
    for number, methods, samples, rules in (
        (7, DIRECT_METHODS, single, ("paper's", "ours")),
        (8, DIFFERENTIAL_METHODS, paired, ("paper's",)),
    ):
        jobs = [
            (m, groups, rule, replicates) for rule in rules for groups in samples for m in methods
        ]
        rows = pd.DataFrame(in_processes(reproducibility, jobs))
        cells = rows.pivot_table("cell", ["settings", "groups"], "method", "first", sort=False)
        report(f"D-trace table {number}: share of edges found again", cells, f"dtrace-{number}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one replicate of each, as a check")
    quick, start = parser.parse_args().quick, time.perf_counter()
    cozine_simulations(*((1, 80) if quick else (25, 1000)))
    dtrace_simulations(*((1, slice(1, 2)) if quick else (10, slice(None))))
    if HAS_SHARED:
        oral_case_study(2 if quick else 100)
        dtrace_case_study(1 if quick else 20)
    print(f"Finished in {(time.perf_counter() - start) / 60:.1f} minutes.")


if __name__ == "__main__":
    main()
