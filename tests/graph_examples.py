"""Small networks written out by hand, and seeded large ones with every optional column."""

from dataclasses import replace

import numpy as np
import pandas as pd

from q2_micronet.messages import note
from q2_micronet.network import Inventory, Network
from q2_micronet.prepare.labels import labels
from q2_micronet.record import (
    Convergence,
    MissedPair,
    Origin,
    Point,
    Record,
    ResamplingSummary,
    Selection,
    Source,
)

HOSTILE = [
    "</script><script>window.injected=1</script>",
    "<img src=x onerror=window.injected=1>",
    "<b>bold</b> &amp; <a href='x'>link</a>",
    "=SUM(A1)",
    r"$\nosuch{$",
    "_hidden %{x} {{7*7}}",
    "001",
    "NA",
    "__proto__",
    'é "菌"',
]


def network(text, isolated="", method="example", **entries):
    """'ab bc-' joins a to b with weight 0.5, and b to c with weight -0.5."""
    rows = [(word[0], word[1], -0.5 if word.endswith("-") else 0.5) for word in text.split()]
    ids = sorted({end for row in rows for end in row[:2]} | set(isolated))
    edges = pd.DataFrame(rows, columns=["source", "target", "weight"])
    return Network.build(pd.DataFrame(index=ids), edges, Record(method, **entries))


def planted(n_nodes, n_edges, seed=0, ids=None):
    """Edges mostly within six phyla, as if from COZINE and then `bootstrap`."""
    random = np.random.default_rng(seed)
    names = ids or [f"Name{node}" for node in range(n_nodes)]
    ids = np.array(ids or [f"f{node}" for node in range(n_nodes)], dtype=object)
    taxa = [
        f"k__Bacteria; p__{names[node % 6]}; c__C{node % 12}; o__O{node % 24}; f__F{node % 48}; "
        f"g__{names[node % 480]}; s__{'' if node % 3 else f'Species {node}'}"
        for node in range(n_nodes)
    ]
    first, second = np.triu_indices(n_nodes, 1)
    pull = random.gamma(2, size=n_nodes)
    chance = np.where(first % 6 == second % 6, 25, 1) * pull[first] * pull[second]
    chosen = np.sort(random.choice(len(first), n_edges, replace=False, p=chance / chance.sum()))
    weight = random.uniform(0.05, 0.6, n_edges) * random.choice([1, 1, 1, -1], n_edges)
    edges = pd.DataFrame(
        {
            "source": ids[first[chosen]],
            "target": ids[second[chosen]],
            "weight": weight,
            "driver": random.choice(["presence", "abundance", "mixed"], n_edges),
            "stability": (np.abs(weight) + random.uniform(0.1, 0.7, n_edges)).clip(0, 1).round(2),
            "sign_agreement": 1.0,
            "weight_low": weight - 0.1,
            "weight_high": weight + 0.1,
            "n_replicates": 100,
        }
    )
    nodes = pd.DataFrame(
        {
            "label": labels(ids, taxa),
            "taxon": taxa,
            "prevalence": random.uniform(0.2, 1, n_nodes),
            "mean_abundance": random.dirichlet(np.ones(n_nodes) / 2),
        },
        index=ids,
    )
    degree = np.bincount(np.r_[first[chosen], second[chosen]], minlength=n_nodes)
    nodes = nodes.assign(
        degree_low=degree // 2, degree_high=degree + 2, hub_share=(degree / (degree.max() + 1)) ** 4
    )
    path = tuple(Point(0.8**step, (step - 6) ** 2, 9 * step) for step in range(10))
    record = Record(
        "cozine",
        "A signed strength on the scale of a partial correlation.",
        (note("features", "Dropped 2 rare features.", names[:2]),),
        n_samples=80,
        origin=Origin({"estimator": "cozine", "level": None}, (Source("table-1", "digest"),)),
        convergence=Convergence(True),
        selection=Selection("ebic", "Penalty", "Extended BIC", 0.8**6, path),
        resampling=ResamplingSummary(
            "subsample",
            100,
            100,
            tuple(random.poisson(n_edges, 100).tolist()),
            float(edges["stability"].mean()) if n_edges else None,
            (MissedPair(ids[0], ids[1], 0.4, 0.1),),
        ),
    )
    samples = pd.DataFrame({"sample-id": ["private-value"], "used": True, "reason": ""})
    return Network.build(nodes, edges, record, Inventory(samples))


def differential(base, reference="healthy", comparison="ill"):
    weight = base.edges["weight"]
    edges = base.edges.drop(columns="driver").assign(
        reference_weight=-weight.clip(upper=0),
        comparison_weight=weight.clip(lower=0),
        change=np.where(weight > 0, "gained", "lost"),
    )
    record = replace(base.record, differential=True, reference=reference, comparison=comparison)
    return base.but(edges=edges, record=record)
