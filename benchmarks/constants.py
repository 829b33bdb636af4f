"""How the results move when each constant that sets an error rate is changed.

python benchmarks/constants.py [--replicates 4] [WORD ...]

Each constant is tried on the tables that it bears on, below and above its value.
"""

import argparse
import multiprocessing
from importlib import import_module
from unittest.mock import patch

import numpy as np
import pandas as pd
from accuracy import ESTIMATORS, NOISE
from common import in_processes, report, warm_up
from designs import scored
from real_studies import cell

from q2_micronet import infer

PC = "partial_correlation"
RELATED = [("subjects-25x12", {}), ("subjects-100x3", {}), ("series-10x30", {})]
PLACES = [("habitats", {}), ("gradient", {}), ("scale-free, n 300", {})]
PLAIN = [("random, n 300", {}), ("band, n 100", {})]
LARGE = [(None, {"n_samples": 5000}), (None, {"n_samples": 1000, "n_features": 25})]
#: Module and name; the estimator; the tables; the lower and higher values.
CONSTANTS = [
    ("estimators.evidence._LEAST_ERROR", PC, LARGE, 0.004, 0.016),
    ("estimators.evidence._CLOSURE_DOUBT", PC, LARGE, 1, 2),
    ("estimators.evidence._LEAK_DOUBT", PC, LARGE, 0.25, 1.0),
    ("estimators.evidence._LEAK_FROM", PC, LARGE, 500, 2000),
    ("estimators.evidence._CONFOUNDING_ODDS", PC, PLAIN, 0.5, 2.0),
    ("estimators.closure._OUTLYING", PC, LARGE, 2, 5),
    ("estimators.gaussian._FALSE_SHARE", "mb", PLAIN, 0.05, 0.15),
    ("estimators.hurdle_selection._FALSE_SHARE", "cozine", PLAIN, 0.03, 0.08),
    ("estimators.hurdle_selection._COMMON_SHARE", "cozine", PLAIN, 0.7, 0.95),
    ("estimators.hurdle_selection._CHANCE_NEIGHBOURS", "cozine", PLAIN, 0.1, 0.4),
    ("estimators.hurdle_selection._MISFIT", "cozine", LARGE, 0.2, 0.7),
    ("estimators.hurdle_selection._HIDDEN_DOUBT", "cozine", PLACES, 1.5, 6),
    ("prepare.unevenness._UNEVEN_SHARE", PC, PLACES, 0.35, 1),
    ("prepare.structure._LEAST_INFLATION", PC, RELATED, 1.1, 1.3),
    ("prepare.structure._FLATTENED", PC, RELATED, 0.5, 1.4),
    ("prepare.relatives._FALSE_SHARE", PC, RELATED, 0.05, 0.2),
    ("prepare.places._LEAST_GAP", PC, PLACES, 4, 6),
    ("prepare.places._GRADIENT_SHARE", PC, PLACES, 0.12, 0.2),
    ("prepare.places._GRADIENT_LEAD", PC, PLACES, 2.8, 4),
    ("prepare.places._GRADIENT_REACH", PC, PLACES, 0.3, 0.5),
    ("prepare.places._LEADING_REACH", PC, PLACES, 0.45, 0.65),
    ("prepare.depth._DOMINANT_SHARE", PC, None, 0.01, 0.04),
    ("prepare.depth._CURVED_FROM", PC, None, 75, 300),
]


def edges_on_noise(estimator, kind, seed):
    return len(infer(NOISE[kind](seed)[0], **estimator).edges)


def measured(estimator, tables, seeds):
    if tables is None:
        kinds = ("one dominant", "dominant, even depth", "very uneven depth", "n 100, p 60")
        jobs = [(estimator, kind, seed) for kind in kinds for seed in seeds]
        return f"{np.mean(in_processes(edges_on_noise, jobs)):.1f} on noise"
    jobs = [(estimator, design, False, seed, own) for design, own in tables for seed in seeds]
    return cell(np.array(in_processes(scored, jobs)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--replicates", type=int, default=4)
    arguments, rows = parser.parse_args(), []
    multiprocessing.set_start_method("fork")  # so that workers see the changed constant
    warm_up()
    for path, name, tables, low, high in CONSTANTS:
        if any(word in path for word in arguments.words):
            module, constant = f"q2_micronet.{path}".rsplit(".", 1)
            values, cells = (low, getattr(import_module(module), constant), high), []
            for value in values:
                with patch(f"{module}.{constant}", value):
                    cells.append(
                        measured(ESTIMATORS[name], tables, range(100, 100 + arguments.replicates))
                    )
            rows.append([f"`{path}`", ", ".join(f"{value:g}" for value in values), *cells])
    columns = ["Constant", "Values", "Lower", "As set", "Higher"]
    report("MCC (share of edges that are false)", pd.DataFrame(rows, columns=columns), "constants")


if __name__ == "__main__":
    main()
