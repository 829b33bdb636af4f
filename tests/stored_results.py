"""The default result of every estimator on a few seeded tables.

`python tests/stored_results.py` stores them again. Do that only for a change that is meant to
move results, and say why in the commit.
"""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from studies import SINGLE, TWO_GROUP, variants_of

from q2_micronet.analysis.stability import bootstrap
from q2_micronet.inference import infer_all
from q2_micronet.network import sample_metadata
from q2_micronet.simulation.tables import simulate, simulate_groups

FILE = Path(__file__).parent / "stored" / "results.tsv"
COLUMNS = ["case", "network", "source", "target", "weight", "stability"]
_CHAIN = {"graph": "band", "min_strength": 0.5, "max_strength": 0.9}


def _counts():
    return {"table": simulate(n_samples=200, n_features=18, random_seed=1, **_CHAIN)[0]}


def _two_tables_and_covariates():
    table = simulate(n_samples=170, n_features=20, absence=0.3, random_seed=2, **_CHAIN)[0]
    rng = np.random.default_rng(2)
    metadata = pd.DataFrame({"age": rng.normal(size=170), "site": rng.choice(list("abc"), 170)})
    return {
        "table": table.iloc[:, :12],
        "extra_tables": {"ITS": table.iloc[:, 12:]},
        "metadata": metadata.set_axis(table.index),
        "covariates": ["age", "site"],
    }


def _proportions():
    table = simulate(n_samples=120, n_features=14, depth=50_000, random_seed=3, **_CHAIN)[0]
    table *= np.random.default_rng(3).uniform(0.9, 1.1, table.shape)
    return {"table": table.div(table.sum(axis=1), axis=0)}


def _series_in_habitats():
    design = {"n_subjects": 8, "memory": 0.6, "n_habitats": 2, "absence": 0.3, "depth": 30_000}
    table, _, truth = simulate(n_samples=320, n_features=24, random_seed=5, **design, **_CHAIN)
    named = {"subject_column": "subject", "time_column": "time"}
    return {"table": table, "metadata": sample_metadata(truth), **named}


def _groups():
    table, _, _, groups = simulate_groups(
        n_samples=400, n_features=14, rewiring=0.25, depth_ratio=2, random_seed=4, **_CHAIN
    )
    metadata = groups.to_frame().assign(site=np.arange(800) % 3)
    return {
        "table": table,
        "metadata": metadata,
        "group_column": "group",
        "strata_column": "site",
        "permutations": 39,
    }


_STUDIES = {
    "counts": (_counts, SINGLE),
    "two tables": (_two_tables_and_covariates, SINGLE),
    "proportions": (_proportions, [name for name in SINGLE if name != "sparcc"]),
    "series": (_series_in_habitats, ["cozine", "partial_correlation", "cdtr", "sparcc"]),
    "groups": (_groups, TWO_GROUP),
}
CASES = {
    f"{study}: {variant or ''} {estimator}".replace("  ", " "): (study, estimator, variant)
    for study, (_, estimators) in _STUDIES.items()
    for estimator, variant in variants_of(estimators)
}


@cache
def _arguments(study):
    return _STUDIES[study][0]()


def results(case):
    """One row per edge of each network, with its stability in four replicates."""
    study, estimator, variant = CASES[case]
    arguments = _arguments(study)
    tables = [arguments["table"], *arguments.get("extra_tables", {}).values()]
    edges = [
        bootstrap(network, tables, n_replicates=4).edges.assign(case=case, network=number)
        for number, network in enumerate(
            infer_all(estimator=estimator, variant=variant, **arguments)
        )
    ]
    return pd.concat([own[COLUMNS] for own in edges if len(own)], ignore_index=True)


if __name__ == "__main__":
    pd.concat(map(results, CASES)).to_csv(FILE, sep="\t", index=False)
