"""What `power` predicts, beside the share of true edges that fresh simulations find.

python benchmarks/power.py
"""

import numpy as np
import pandas as pd
from common import in_processes, report, shared_data, warm_up

from q2_micronet import accuracy, infer, simulate
from q2_micronet.analysis.power import simulated_edges
from q2_micronet.settings.analyses import Power
from q2_micronet.settings.recipe import DEFAULT_ESTIMATOR, Recipe

SEEDS = range(200, 206)
GRAPHS = ("band", "random", "scale-free")


def compared(name, size):
    """Predictions are read off at each true edge's strength."""
    template = shared_data.table(name)
    template = template.loc[:, (template > 0).mean() >= 0.2]
    power = simulated_edges(template, None, Recipe.of(DEFAULT_ESTIMATOR), Power((size,))).power()
    row = [name, size]
    for graph in GRAPHS:
        own = {
            "n_samples": size,
            "n_features": template.shape[1],
            "graph": graph,
            "max_strength": 1,
        }
        studies = [simulate(template, random_seed=seed, **own) for seed in SEEDS]
        strengths = np.concatenate([truth.edges["weight"].abs() for *_, truth in studies])
        predicted = np.interp(strengths, power["strength"], power["power"]).mean()
        found = np.mean([accuracy(infer(table), truth)["recall"] for table, _, truth in studies])
        row.append(f"{predicted:.2f}, {found:.2f}")
    return row


if __name__ == "__main__":
    warm_up()
    jobs = [(name, size) for name in ("oral", "amgut", "crc") for size in (100, 200, 400)]
    rows = pd.DataFrame(in_processes(compared, jobs), columns=["Template", "Samples", *GRAPHS])
    report("Share of true edges: predicted, and found", rows, "power")
