"""The page that sets networks side by side."""

from itertools import combinations, cycle
from pathlib import Path

import numpy as np
import pandas as pd

from q2_micronet.analysis.comparison import merged_notes, named, overlap, require_common_nodes
from q2_micronet.analysis.topology import statistics
from q2_micronet.messages import counted, note
from q2_micronet.network import Network
from q2_micronet.report import charts, colours
from q2_micronet.report.annotation import edge_meaning, labelled_pairs
from q2_micronet.report.colours import Colouring
from q2_micronet.report.items import Section, table
from q2_micronet.report.page import write_page
from q2_micronet.report.side_by_side import edge_classes, panels, union_of
from q2_micronet.settings.recipe import Seeded

_MOST_PATTERNS = 12


def compare(
    output_dir: str | Path, networks: dict[str, Network], random_seed: int = Seeded.random_seed
) -> None:
    networks = named(networks)
    if len(networks) < 2:
        raise ValueError("A comparison needs at least 2 networks, but 1 was given. Give more.")
    common = require_common_nodes(networks)
    union, weights = union_of(networks)
    notes = merged_notes(networks)
    if len(partial := union.nodes.index.difference(common)):
        message = f"Some networks lack {counted(len(partial), 'feature')}, and so all their edges."
        notes.append(note("page", message, partial))
    notes += [
        note("page", f"{name}: {edge_meaning(network)}")
        for name, network in networks.items()
        if network.is_differential
    ]
    colourings = [_by_sharing(name, weights) for name in networks]
    edges = union.edges.drop(columns="weight").assign(networks=weights.count(axis=1))
    edges = edges.sort_values("networks", ascending=False, kind="stable")
    sections = [
        Section(
            "Networks",
            "Each feature has the same place in every panel, and the panels move together. An edge "
            "that only one network has need not be a real difference, since weak edges come and go "
            "by chance: to test groups, use differential-edges.",
            [panels(union, networks, colourings, random_seed)],
        ),
        _overlap(networks, weights),
        _statistics(networks, random_seed),
        _degrees(networks, union),
        Section(
            "Edges",
            "Every edge with its weight in each network, blank where a network lacks it.",
            [table(labelled_pairs(union.nodes, edges), "edges.tsv")],
        ),
    ]
    facts = {
        "networks": len(networks),
        "features that all have": len(common),
        "distinct edges": len(weights),
        "edges that all share": len(weights.dropna()),
    }
    write_page(output_dir, "Network comparison", facts, sections, notes, networks)


def _by_sharing(name: str, weights: pd.DataFrame) -> Colouring:
    here, count = weights[name].notna(), weights.count(axis=1)
    opposed = (weights > 0).any(axis=1) & (weights < 0).any(axis=1)
    classes = {
        "signs differ": (here & opposed, colours.EDGE_PALETTE[1]),
        "shared by all": (here & (count == weights.shape[1]), colours.FAINT),
        "shared by some": (here & (count > 1), colours.EDGE_PALETTE[3]),
        "only here": (here, colours.EDGE_PALETTE[2]),
    }
    return edge_classes(name, classes)


def _overlap(networks: dict[str, Network], weights: pd.DataFrame) -> Section:
    rows = [
        {"first": first, "second": second, **overlap(networks[first], networks[second])}
        for first, second in combinations(networks, 2)
    ]
    items = [table(pd.DataFrame(rows), "overlap.tsv")]
    if len(weights):
        patterns = weights.notna().value_counts().head(_MOST_PATTERNS)
        names = [
            "all" if all(has) else "only " + ", ".join(weights.columns[list(has)])
            for has in patterns.index
        ]
        shown = charts.figure(
            [charts.bars(patterns, np.arange(len(names)), orientation="h", texttemplate="%{x}")],
            "Edges",
            charts.named_axis(names, autorange="reversed"),
            height=100 + 28 * len(names),
        )
        items.insert(0, charts.chart(shown, "Edges by the networks that have them"))
    text = (
        "Edges by the networks that have them. The Jaccard index is the share of two networks' "
        "edges that both have; sign agreement is among those."
    )
    return Section("Overlap", text, items)


def _statistics(networks: dict[str, Network], seed: int) -> Section:
    rows = [
        {"network": name, "features": len(network.nodes), "edges": len(network.edges)}
        | statistics(len(network.nodes), network.pairs, network.edges["weight"].to_numpy(), seed)
        for name, network in networks.items()
    ]
    text = (
        "Blank where undefined; modularity is that of the positive edges. More samples find more "
        "edges, so these depend on the number of samples as well as on the community."
    )
    return Section("Statistics", text, [table(pd.DataFrame(rows), "statistics.tsv")])


def _degrees(networks: dict[str, Network], union: Network) -> Section:
    nodes, traces = union.nodes.sort_values("degree", ascending=False, kind="stable"), []
    nodes = nodes[["label", "taxon"]].copy()
    for (name, network), colour in zip(networks.items(), cycle(colours.LINE_PALETTE)):
        own = network.nodes
        nodes[f"degree in {name}"] = own["degree"].astype("Int64")
        if own["prevalence"].notna().any():
            nodes[f"prevalence in {name}"] = own["prevalence"]
            traces.append(
                charts.points(own["prevalence"], own["degree"], own["label"], colour, name)
            )
    items = [table(nodes.reset_index(), "nodes.tsv")]
    if traces:
        shown = charts.figure(traces, charts.share_axis("Prevalence"), "Degree")
        items.insert(0, charts.chart(shown, "Degree by prevalence"))
    text = (
        "Each feature's number of edges, and the share of samples that have it. If a network's "
        "best connected features are its rarest, suspect that shared zeros made their edges."
    )
    return Section("Degree and prevalence", text, items)
