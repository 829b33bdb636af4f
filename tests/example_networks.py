"""Small networks for the tests of files and formats."""

import numpy as np
import pandas as pd

from q2_micronet.messages import note
from q2_micronet.network import DROPPED_COLUMNS, Inventory, Network
from q2_micronet.record import Origin, Record, Source

ODD_IDS = [
    *["001", "NA", "1e5", "nan", "True", "ACGT" * 100, "k__Bacteria; p__Firmicutes;__"],
    *["two words", '"quoted"', "it's", "Müller é 菌", "<script>&amp;", "=1+1", "a,b", "#1"],
]


def chain(ids, weight):
    edges = pd.DataFrame({"source": ids[:-1], "target": ids[1:], "weight": weight})
    return Network.build(pd.DataFrame(index=ids), edges, Record("test"))


def small_network():
    edges = pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"], "weight": [0.5, -0.25]})
    return Network.build(pd.DataFrame(index=list("abcd")), edges, Record("test"))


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
    record = Record(
        "test",
        "A made-up number.",
        (note("features", "Dropped é.", ids),),
        origin=Origin({"estimator": "test"}, (Source("table-1", "digest"),)),
        others={"later": {"entry": [1, None]}},
    )
    samples = {"sample-id": ["patient-17", "NA"], "used": [True, False], "reason": ["", "gone"]}
    inventory = Inventory(
        pd.DataFrame(samples | {"covariate:age": [61.5, np.nan], "subject": ["007", ""]}),
        pd.DataFrame([("1e5", "", "table-1", 0.1, "rare")], columns=DROPPED_COLUMNS),
        pd.DataFrame({"node": ids, "table": "table-1", "feature-id": ids}),
    )
    return Network.build(nodes, table, record, inventory)


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found.nodes, expected.nodes, check_exact=True)
    pd.testing.assert_frame_equal(found.edges, expected.edges, check_exact=True)
