"""Small networks for the tests of files and formats."""

import numpy as np
import pandas as pd

from q2_micronet.messages import note
from q2_micronet.network import Network

ODD_IDS = [
    *["001", "NA", "1e5", "nan", "True", "ACGT" * 100, "k__Bacteria; p__Firmicutes;__"],
    *["two words", '"quoted"', "it's", "Müller é 菌", "<script>&amp;", "=1+1", "a,b", "#1"],
]


def chain(ids, weight):
    edges = pd.DataFrame({"source": ids[:-1], "target": ids[1:], "weight": weight})
    return Network.build(pd.DataFrame(index=ids), edges, {"method": "test"})


def small_network():
    edges = pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"], "weight": [0.5, -0.25]})
    return Network.build(pd.DataFrame(index=list("abcd")), edges, {"method": "test"})


def odd_network(edges=slice(None), ids=ODD_IDS):
    """Every kind of ID and of column. The first node is isolated."""
    rng, size = np.random.default_rng(0), len(ids)

    def columns(size):
        return {
            "code": [str(number) for number in range(size)],
            "count": np.arange(size),
            "whole": np.arange(size, dtype=float),
            "flag": np.arange(size) % 2 == 0,
            "gaps": [np.nan, *rng.normal(size=size - 1)],
            "some": pd.array([None, *range(size - 1)], dtype="Int64"),
            "unknown": np.nan,
            "role": ["", *["hub"] * (size - 1)],
        }

    nodes = pd.DataFrame({"taxon": "NA", "prevalence": rng.random(size), **columns(size)}, ids)
    pairs = {"source": ids[1:-1], "target": ids[2:], "weight": rng.uniform(-1, 1, size - 2)}
    table = pd.DataFrame(pairs | columns(size - 2))[edges]
    if table.empty:
        table = table.astype({"some": int})
    model = {
        "method": "test",
        "weight": "A made-up number.",
        "notes": [note("Dropped é.", ids)],
        "recipe": {"design": {"patient-17": [61.5]}},
        "later": {"entry": [1, None]},
    }
    return Network.build(nodes, table, model)


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found.nodes, expected.nodes, check_exact=True)
    pd.testing.assert_frame_equal(found.edges, expected.edges, check_exact=True)
