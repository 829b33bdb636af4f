"""How often the two-group methods see a difference where the networks are the same.

python benchmarks/calibration.py [--runs 60] [--test-runs 300] [--only WORD]
"""

import argparse

import numpy as np
import pandas as pd
from common import in_processes, report, shared_data

from q2_micronet.analysis.permutation_test import permutation_test, plan_test
from q2_micronet.analysis.resampling import Refitter
from q2_micronet.inference import infer
from q2_micronet.prepare.inputs import read_inputs
from q2_micronet.prepare.study import prepare
from q2_micronet.settings.recipe import Recipe
from q2_micronet.simulation.tables import simulate_groups
from q2_micronet.workers import Workers

#: The fewest with which a test has level 0.05 exactly; more would change its power, not its level.
PERMUTATIONS = 19
SPLITS = ("equal", "1 to 4", "thinned to a third", "means differ", "prevalences differ")
SCENARIOS = [
    ("simulated", "three times deeper"),
    ("simulated/unchanged", "as stored"),
    *(("amgut", split) for split in SPLITS),
    *(("crc", split) for split in ("1 to 4", "means differ", "prevalences differ")),
]


def draw(name, split, seed):
    """A table, and whether each sample is in the second group."""
    rng = np.random.default_rng(seed)
    if name == "simulated":
        settings = {"n_samples": 300, "n_features": 50, "graph": "random", "absence": 0}
        table, _, _, groups = simulate_groups(
            rewiring=0, depth_ratio=3, random_seed=seed, **settings
        )
        return table, groups == "treated"
    table = shared_data.table(name).copy()
    if name == "crc":
        table = table[(table > 0).sum().nlargest(100).index]
    if split == "as stored":
        return table, shared_data.metadata(name)["group"] == "b"
    second = rng.permutation(len(table)) < len(table) * (0.2 if split == "1 to 4" else 0.5)
    counts = table[second].to_numpy()
    if split == "thinned to a third":
        table.loc[second] = rng.binomial(counts, 1 / 3)
    if split == "means differ":
        # A fifth of the features become four times rarer; the other reads stay as they were.
        table.loc[second] = rng.binomial(
            counts, np.where(rng.random(table.shape[1]) < 0.2, 0.25, 1)
        )
    if split == "prevalences differ":
        # A fifth of the features vanish from half of the samples.
        lost = (rng.random(table.shape[1]) < 0.2) & (rng.random(counts.shape) < 0.5)
        table.loc[second] = counts * ~lost
    return table, pd.Series(second, table.index)


def settings(name, split, seed):
    table, second = draw(name, split, seed)
    return table, second.map({False: "a", True: "b"}).to_frame("group")


def any_edge(name, split, estimator, seed):
    table, metadata = settings(name, split, seed)
    own = {"group_column": "group", "permutations": 2 * PERMUTATIONS + 1, "random_seed": seed}
    network = infer(table, metadata=metadata, estimator=estimator, **own)
    return len(network.edges) > 0


def rejections(name, split, seed):
    table, metadata = settings(name, split, seed)
    recipe = Recipe.of("partial_correlation", group_column="group", random_seed=seed)
    plan = plan_test(prepare(read_inputs(recipe, table), metadata, recipe))
    replicates = Refitter.of(plan, [table]).replicates(
        "permutation", range(PERMUTATIONS + 1), seed, Workers()
    )
    result = permutation_test(plan, replicates)
    rejected = (result.statistics["p_value"] <= 0.05).to_dict()
    return rejected | {"any node": (result.nodes["q_value"] <= 0.05).any()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=60)
    parser.add_argument("--test-runs", type=int, default=300)
    parser.add_argument("--only", default="")
    arguments = parser.parse_args()
    rows = {}
    for scenario in SCENARIOS:
        if arguments.only not in (label := ", ".join(scenario)):
            continue
        row = {}
        for estimator in ("differential_edges", "dcdtr", "joint_glasso"):
            jobs = [(*scenario, estimator, seed) for seed in range(arguments.runs)]
            row[f"{estimator}: any edge"] = np.mean(in_processes(any_edge, jobs))
        jobs = [(*scenario, seed) for seed in range(arguments.test_runs)]
        row |= pd.DataFrame(in_processes(rejections, jobs)).mean().add_prefix("test: ").to_dict()
        rows[label] = {name: f"{share:.1%}" for name, share in row.items()}
        print(label, *rows[label].values(), sep="\t", flush=True)
    report(
        "Share of runs with a finding", pd.DataFrame(rows).T.rename_axis("Groups"), "calibration"
    )


if __name__ == "__main__":
    main()
