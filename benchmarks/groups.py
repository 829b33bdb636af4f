"""What `differential_edges` and `meta_analysis` find, and what they find where there is nothing.

python benchmarks/groups.py [--replicates 20] [--first-seed 200] [PART ...]
"""

import argparse

import numpy as np
import pandas as pd
from common import HAS_SHARED, in_processes, report, shared_data, warm_up
from designs import BASE, DESIGNS, simulated

from q2_micronet import accuracy, consensus, infer, simulate_groups

CHANGES = {"estimator": "differential_edges"}
RARE = "Otu000105"


def in_two(groups, name, seed):
    """With one group split at random."""
    half = (groups == name) & (np.random.default_rng(seed).random(len(groups)) < 0.5)
    return groups.mask(half, f"{name}2").to_frame("group")


def stored_rewired(seed):
    name = "simulated/rewired"
    metadata = in_two(shared_data.metadata(name)["group"], "a", seed)
    network = infer(
        shared_data.table(name),
        metadata=metadata,
        group_column="group",
        random_seed=seed,
        **CHANGES,
    )
    found, true = (
        shared_data.pairs(network.edges),
        shared_data.pairs(shared_data.read(f"data/{name}/truth.tsv")),
    )
    return {"changes": len(true), "found": len(found & true), "false": len(found - true)}


def fresh_rewired(seed):
    settings = BASE | {"n_features": 50, "rewiring": 0.1, "depth_ratio": 3}
    table, _, truth, groups = simulate_groups(random_seed=seed, **settings)
    network = infer(
        table, metadata=in_two(groups, "control", seed), group_column="group", **CHANGES
    )
    score = accuracy(network, truth)
    return {
        "changes": len(truth.edges),
        "found": score["true_positives"],
        "false": score["false_positives"],
    }


def null_edges(design, compared, seed):
    """`compared` is three groups or a trend, drawn for each subject if there are subjects."""
    table, _, metadata = simulated(design, seed, n_features=50)
    units = pd.factorize(metadata["subject"])[0] if "subject" in metadata else np.arange(len(table))
    values = np.random.default_rng(seed).permutation(units.max() + 1)[units]
    if compared == "time":
        values = metadata["time"]
    roles = {f"{name}_column": name for name in ("subject", "time") if name in metadata}
    roles["group_column" if compared == "groups" else "trend_column"] = "x"
    metadata["x"] = values % 3 if compared == "groups" else values
    return {"any edge": len(infer(table, metadata=metadata, **roles, **CHANGES).edges) > 0}


def shuffled_feature(estimator, seed):
    """`crc`, with a feature that is far commoner in cancer shuffled within each group."""
    table, metadata, rng = (
        shared_data.table("crc").copy(),
        shared_data.metadata("crc"),
        np.random.default_rng(seed),
    )
    table[RARE] = table[RARE].groupby(metadata["dx"]).transform(lambda own: rng.permutation(own))
    groups = {"group_column": "dx", "reference": "normal", "comparison": "cancer"}
    network = infer(
        table,
        metadata=metadata,
        estimator=estimator,
        min_prevalence=0.15,
        permutations=39,
        random_seed=seed,
        **groups,
    )
    return {"any edge": network.nodes.loc[RARE, "degree"] > 0}


def pooled(seed, missing):
    """`missing` is the share of features that each cohort lacks."""
    table, truth, metadata = simulated("batches", seed, n_samples=480)
    cohort = pd.factorize(metadata["habitat"])[0]
    table *= (
        np.random.default_rng(seed).random((DESIGNS["batches"]["n_habitats"], 100)) >= missing
    )[cohort]
    network = infer(table, metadata=metadata, estimator="meta_analysis", study_column="habitat")
    score = accuracy(network, truth)
    return {"MCC": score["mcc"], "false share": 1 - score["precision"]}


def replicated(left_out):
    """Of the edges from four studies that the fifth can test: how many have the same sign there,
    and a one-sided p-value below 0.05."""
    table, metadata = shared_data.table("metaphlan"), shared_data.metadata("metaphlan")
    study, own = metadata["studyID"], {"estimator": "meta_analysis", "study_column": "studyID"}
    others = study[study != left_out]
    networks = {
        "meta_analysis": infer(table.loc[others.index], metadata=metadata, **own),
        "consensus": consensus(
            {name: infer(table.loc[rows.index]) for name, rows in others.groupby(others)}
        ),
    }
    # A judge that shares no code with either: Spearman's correlation of centred log-ratios.
    fifth = table.loc[study.index[study == left_out]]
    fifth = fifth.loc[:, (fifth > 0).mean() >= 0.1]
    logs = np.log(fifth + fifth[fifth > 0].min(axis=1).to_numpy()[:, None] / 2)
    ranks = logs.sub(logs.mean(axis=1), axis=0).where(fifth > 0, -np.inf).rank()
    richness = np.column_stack([np.ones(len(fifth)), (fifth > 0).sum(axis=1)])
    z = (ranks - richness @ np.linalg.lstsq(richness, ranks, rcond=None)[0]).corr() * np.sqrt(
        len(fifth) - 3
    )
    row = {}
    for name, network in networks.items():
        scores = [
            z.loc[a, b] * np.sign(w)
            for (a, b), w in network.signed_pairs().items()
            if a in z and b in z
        ]
        row |= {
            f"{name}: edges": len(scores),
            f"{name}: replicated": np.sum(np.array(scores) > 1.645),
        }
    return row


def parts(seeds):
    """Each part's rows: a function, and the arguments of its runs."""
    many = range(seeds.start, seeds.start + 5 * len(seeds))
    nulls = [
        (None, "groups"),
        (None, "trend"),
        ("subjects-25x12", "groups"),
        ("subjects-100x3", "groups"),
    ]
    nulls += [("subjects-100x3", "trend"), ("series-10x30", "time")]
    found = {
        "changes": {"fresh tables": (fresh_rewired, [(seed,) for seed in seeds])},
        "null": {
            f"{a or 'independent'}, {b}": (null_edges, [(a, b, s) for s in many]) for a, b in nulls
        },
        "pooled": {
            row: (pooled, [(seed, share) for seed in seeds])
            for row, share in (("8 cohorts of 60", 0), ("each lacks a fifth of the features", 0.2))
        },
    }
    if HAS_SHARED:
        found["changes"]["rewired"] = stored_rewired, [(seed,) for seed in seeds]
        found["shuffled"] = {
            name: (shuffled_feature, [(name, seed) for seed in seeds[:10]])
            for name in ("differential_edges", "dcdtr", "joint_glasso")
        }
        studies = shared_data.metadata("metaphlan")["studyID"].unique()
        found["replicated"] = {name.partition(".")[0]: (replicated, [(name,)]) for name in studies}
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--replicates", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=200)
    arguments = parser.parse_args()
    warm_up()
    for part, rows in parts(
        range(arguments.first_seed, arguments.first_seed + arguments.replicates)
    ).items():
        if part in (arguments.parts or [part]):
            means = {row: pd.DataFrame(in_processes(*own)).mean() for row, own in rows.items()}
            report(
                part.capitalize(),
                pd.DataFrame(means).T.round(3).rename_axis("Table"),
                f"groups-{part}",
            )


if __name__ == "__main__":
    main()
