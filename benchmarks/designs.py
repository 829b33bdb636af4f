"""The simulated study designs, and the real tables with swapped halves."""

import numpy as np
from common import shared_data

from q2_micronet import accuracy, infer, sample_metadata, simulate

#: These strengths give true edges the sizes that they have in the stored tables of each design.
BASE = {
    "n_samples": 300,
    "n_features": 100,
    "graph": "random",
    "min_strength": 1.3,
    "max_strength": 2.3,
    "absence": 0,
    "spread": 1.6,
}
_SERIES = {"memory": 0.7, "subject_share": 0}
#: The first six can be seen in the table alone.
DESIGNS = {
    "subjects-25x12": {"n_subjects": 25},
    "subjects-100x3": {"n_subjects": 100},
    "series-1x300": _SERIES,
    "series-10x30": _SERIES | {"n_subjects": 10},
    "habitats": {"n_habitats": 3},
    "gradient": {"gradient": 0.9},
    "batches": {"n_habitats": 8, "habitat_shift": 0.5},
    "everything": {"n_subjects": 60, "n_habitats": 3, "habitat_shift": 0.6, "gradient": 0.55},
}
#: Independent samples, like the five stored tables with a graph.
INDEPENDENT = {
    "band, n 100": {"n_samples": 100, "n_features": 60, "graph": "band", "absence": 0.2},
    "random, n 300": {"absence": 0.2},
    "scale-free, n 300": {"graph": "scale-free", "absence": 0.2},
    "random, n 1,000": {"n_samples": 1000},
    "amgut's marginals, n 250": {"n_samples": 250, "n_features": 127, "template": "amgut"},
}
#: Each real table's subject and time columns.
REAL = {"baboons": ("host", "day"), "mice": ("subject", "time"), "estuary/18S": ("Date", None)}


def naming(metadata):
    """The arguments that name every column of a simulated study."""
    roles = {f"{name}_column": name for name in ("subject", "time") if name in metadata}
    return roles | {"metadata": metadata, "covariates": list(metadata.filter(["habitat", "ph"]))}


def simulated(design, seed, **settings):
    settings = BASE | (DESIGNS | INDEPENDENT).get(design, {}) | settings
    if "template" in settings:
        settings["template"] = shared_data.table(settings["template"])
    table, _, truth = simulate(random_seed=seed, **settings)
    return table, truth, sample_metadata(truth)


def halves(name, seed):
    """The 160 commonest features as tables A and B; the B of each subject's partner; metadata.

    Subjects are paired at random, and their samples matched in time order. Zeros, depths, guilds
    and dependence are all real, but every edge between A and the partner's B is false.
    """
    rng, (subject, time) = np.random.default_rng(seed), REAL[name]
    table = shared_data.table(name)
    metadata = (
        shared_data.metadata(name).loc[table.index].sort_values(time or subject, kind="stable")
    )
    features = rng.permutation((table > 0).sum().nlargest(160).index)
    subjects = rng.permutation(metadata[subject].unique())
    own, partners = [], []
    for pair in subjects[: len(subjects) // 2 * 2].reshape(-1, 2):
        first, second = (metadata.index[metadata[subject] == member] for member in pair)
        size = min(len(first), len(second))
        own += [*first[:size], *second[:size]]
        partners += [*second[:size], *first[:size]]
    a, b = table.loc[own, features[::2]], table.loc[own, features[1::2]]
    return a, b, table.loc[partners, b.columns].set_axis(own), metadata.loc[own]


def scored(estimator, design, named, seed, settings):
    """MCC, and the numbers of false and of all edges, on one simulated table."""
    table, truth, metadata = simulated(design, seed, **settings)
    network = infer(table, **estimator, **naming(metadata) if named else {})
    score = accuracy(network, truth)
    return score["mcc"], score["false_positives"], len(network.edges)


def edges_across(estimator, name, named, seed):
    """The edges between A and the partner's B, which are false; and between A and its own B."""
    a, own, partners, metadata = halves(name, seed)
    columns = dict(zip(("subject_column", "time_column"), REAL[name])) if named else {}
    counts = []
    for b in (partners, own):
        network = infer(a, extra_tables={"B": b}, metadata=metadata, **estimator, **columns)
        counts.append(
            np.count_nonzero(np.not_equal(*network.nodes["domain"].to_numpy()[network.pairs].T))
        )
    return counts
