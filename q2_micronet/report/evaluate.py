"""The page that scores networks against the truth of a simulation."""

from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd

from q2_micronet.analysis.comparison import (
    accuracy,
    judged_pairs,
    merged_notes,
    named,
    require_common_nodes,
)
from q2_micronet.messages import Note, counted, note
from q2_micronet.network import Network
from q2_micronet.report import charts, colours
from q2_micronet.report.charts import Part
from q2_micronet.report.items import Item, Section, table
from q2_micronet.report.page import write_page
from q2_micronet.report.side_by_side import edge_classes, panels, union_of

_SCORES = {
    "precision": "Precision",
    "recall": "Recall",
    "mcc": "MCC",
    "sign_agreement": "Sign agreement",
}


def evaluate(output_dir: str | Path, networks: dict[str, Network], true_network: Network) -> None:
    networks = named(networks)
    truth = "truth"
    while truth in networks:
        truth += "*"
    notes = merged_notes(networks | {truth: true_network})
    for name, network in networks.items():
        require_common_nodes({name: network, truth: true_network})
        notes += _mismatches(name, network, true_network)
    scores = pd.DataFrame(
        {"network": name, "edges": len(network.edges), **accuracy(network, true_network)}
        for name, network in networks.items()
    )
    sections = [
        Section(
            "Scores",
            "Precision is the share of a network's edges that are true, and recall the share of "
            "true edges that it found. MCC weighs both: 1 is perfect and 0 is chance. Sign "
            "agreement is among the true edges found. A curve adds a network's edges from the "
            "strongest down and ends at the whole network.",
            [
                charts.chart(_bars(scores), "Scores against the truth"),
                charts.chart(_curves(networks, true_network), "Precision and recall"),
                table(scores, "evaluation.tsv"),
            ],
        ),
        Section(
            "Found, false and missed",
            "Each network over the truth, with every feature in the same place in each panel.",
            [_panels(networks, truth, true_network)],
        ),
    ]
    facts = {"networks": len(networks), "features": len(true_network.nodes)}
    facts["true edges"] = len(true_network.edges)
    write_page(output_dir, "Accuracy against the truth", facts, sections, notes, networks)


def _mismatches(name: str, network: Network, truth: Network) -> list[Note]:
    notes = []
    if len(lacking := truth.nodes.index.difference(network.nodes.index)):
        message = f"{name} lacks {counted(len(lacking), 'feature')}; their edges count as missed."
        notes.append(note("page", message, lacking))
    if len(extra := network.nodes.index.difference(truth.nodes.index)):
        message = f"The truth lacks {counted(len(extra), 'feature')} of {name}, left unjudged."
        notes.append(note("page", message, extra))
    if network.is_differential != truth.is_differential:
        notes.append(note("page", f"Of {name} and the truth, only one is a differential network."))
    return notes


def _bars(scores: pd.DataFrame) -> Part:
    values = scores[list(_SCORES)].to_numpy(dtype=float)
    traces = [
        charts.bars(np.arange(len(_SCORES)), row, colour, name)
        for name, row, colour in zip(scores["network"], values, cycle(colours.LINE_PALETTE))
    ]
    y = charts.axis("Score", range=[min(np.nanmin(values), 0), 1.03])
    return charts.figure(traces, charts.named_axis(list(_SCORES.values())), y)


def _curves(networks: dict[str, Network], truth: Network) -> Part:
    true, traces = truth.signed_pairs(), []
    for (name, network), colour in zip(networks.items(), cycle(colours.LINE_PALETTE)):
        found = judged_pairs(network, truth)
        strength = pd.Series(list(found.values()), dtype=float).abs()
        # Edges of equal weight enter together.
        steps = pd.Series([pair in true for pair in found], dtype=int).groupby(-strength)
        hits, count = steps.sum().cumsum(), steps.size().cumsum()
        recall, precision = hits / max(len(true), 1), hits / count
        traces.append(charts.line(recall, precision, colour, name))
        traces.append(charts.points(recall.tail(1), precision.tail(1), name, colour))
    return charts.figure(traces, charts.share_axis("Recall"), charts.share_axis("Precision"))


def _panels(networks: dict[str, Network], truth: str, true_network: Network) -> Item:
    union, weights = union_of({truth: true_network} | networks)
    judged = union.nodes.index.isin(true_network.nodes.index)[union.pairs].all(axis=1)
    true, colourings = weights[truth].notna(), []
    for name in networks:
        found = weights[name].notna() & judged
        classes = {
            "found": (found & true, colours.EDGE_PALETTE[0]),
            "false": (found, colours.EDGE_PALETTE[1]),
            "missed": (true, colours.FAINT),
        }
        colourings.append(edge_classes(name, classes))
    return panels(union, networks, colourings, seed=0)
