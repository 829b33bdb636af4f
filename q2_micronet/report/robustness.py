"""The page on how a network stands up to losing nodes, and how far it is from random."""

from pathlib import Path

import pandas as pd

from q2_micronet.analysis.connectivity import PATH_SOURCES
from q2_micronet.analysis.robustness import (
    EXACT_UP_TO,
    against_nulls,
    null_statistics,
    removal_curves,
    removal_summary,
)
from q2_micronet.messages import counted, note
from q2_micronet.network import Network
from q2_micronet.report import charts, colours
from q2_micronet.report.annotation import overview
from q2_micronet.report.charts import Part
from q2_micronet.report.items import Section, as_text, table, write_spreadsheet
from q2_micronet.report.methods import cite
from q2_micronet.report.page import write_page
from q2_micronet.settings.analyses import Removal
from q2_micronet.settings.recipe import Seeded

_MEASURES = {
    "largest_component": "Largest component (share of nodes)",
    "natural_connectivity": "Natural connectivity",
}
_ORDERS = {
    "random": ("at random", colours.BLUE, "solid"),
    "degree": ("highest degree first", colours.RED, "dash"),
    "betweenness": ("highest betweenness first", colours.GREEN, "dot"),
}


def robustness(
    output_dir: str | Path,
    network: Network,
    n_removals: int = Removal.n_removals,
    n_nulls: int = Removal.n_nulls,
    random_seed: int = Seeded.random_seed,
) -> None:
    Removal(n_removals, n_nulls)
    linked, notes = int((network.nodes["degree"] > 0).sum()), network.record.notes_for()
    if network.edges.empty:
        empty = Section("No edges", "This network has no edges, so it has nothing to lose.")
        write_page(output_dir, "Robustness", overview(network), [empty], notes, network)
        return
    if linked > EXACT_UP_TO:
        message = (
            f"With over {EXACT_UP_TO} connected features, natural connectivity is estimated from "
            f"random probes, and path length from {PATH_SOURCES} starting nodes."
        )
        notes.append(note("page", message))
    if network.is_differential:
        notes.append(
            note("page", "Edges here are changes: this page describes how those are arranged.")
        )
    curves = removal_curves(network, n_removals, random_seed)
    summary = removal_summary(curves)
    removal = Section(
        "Removing nodes",
        f"The {linked:,} features that have edges are removed one after another; weights and signs "
        "play no part. Natural connectivity measures alternative routes between nodes. A curve "
        "that falls far below the random one means that a few features hold the network together. "
        f"The band spans the middle 95% of {counted(n_removals, 'random order')}. Robustness is "
        "the area under the largest component's curve: 0.5 if the network never splits.",
        [
            charts.chart(_curves(curves, own), f"{title} as nodes are removed")
            for own, title in _MEASURES.items()
        ]
        + [table(summary.reset_index(), "robustness.tsv")],
        {"removal.tsv": "removal.tsv"},
    )
    sections = [removal, _nulls(*null_statistics(network, n_nulls, random_seed))]
    random, targeted = summary.loc[["random", "degree"], "robustness"]
    headline = (
        f"Robustness is {random:.2f} when nodes are lost at random, and {targeted:.2f} when the "
        "best connected go first, out of a possible 0.5."
    )
    account = (
        f"Nodes were removed in {counted(n_removals, 'random order')}, by degree and by "
        "betweenness, following the largest component and natural connectivity "
        f"{cite('wu2010connectivity')}. Statistics were set against {n_nulls:,} graphs with the "
        f"same degrees {cite('maslov2002specificity')}."
    )
    write_page(
        output_dir, "Robustness", overview(network), sections, notes, network, headline, account
    )
    write_spreadsheet(curves, Path(output_dir, "removal.tsv"))


def _curves(curves: pd.DataFrame, measure: str) -> Part:
    random = curves[curves["order"] == "random"].groupby("removed")[measure]
    outline = pd.concat([random.quantile(0.025), random.quantile(0.975).iloc[::-1]])
    band = charts.line(outline.index, outline) | {"fill": "toself", "hoverinfo": "skip"}
    traces = [band | {"line": {"width": 0, "color": colours.BLUE}, "opacity": 0.4}]
    for order, (name, colour, dash) in _ORDERS.items():
        mean = curves[curves["order"] == order].groupby("removed")[measure].mean()
        traces.append(charts.line(mean.index, mean, colour, name, dash))
    y = charts.axis(_MEASURES[measure], rangemode="tozero")
    return charts.figure(traces, "Share of nodes removed", y, height=400)


def _nulls(observed: pd.Series, nulls: pd.DataFrame) -> Section:
    tests, items = against_nulls(observed, nulls), []
    for name, value in observed.dropna().items():
        title = name.replace("_", " ").capitalize()
        shown = charts.against_null(nulls[name], value, title, "Random graphs")
        items.append(charts.chart(shown, f"{title}: p = {as_text(tests.loc[name, 'p_value'])}"))
    return Section(
        "Against random graphs",
        f"Edges are swapped to make {counted(len(nulls), 'random graph')} in which every feature "
        "keeps its degree. A small p-value marks structure that degrees alone do not explain. All "
        "edges count alike, in modularity too. The p-values are two-sided, and cannot be below "
        f"{as_text(min(2 / (len(nulls) + 1), 1))}: raise n_nulls for smaller ones.",
        [*items, table(tests.reset_index(), "nulls.tsv")],
    )
