"""The page on which edges to trust."""

from pathlib import Path

import numpy as np
import pandas as pd

from q2_micronet.analysis.filtering import has_stability
from q2_micronet.network import Network
from q2_micronet.record import ResamplingSummary
from q2_micronet.report import charts, colours
from q2_micronet.report.annotation import (
    edge_meaning,
    labelled_pairs,
    overview,
    with_taxonomy,
)
from q2_micronet.report.channels import by_sign
from q2_micronet.report.charts import Part
from q2_micronet.report.drawing import drawing
from q2_micronet.report.items import Section, table
from q2_micronet.report.node_roles import hub_sections
from q2_micronet.report.page import write_page

_FIRST_COLUMNS = ["weight", "weight_low", "weight_high", "stability", "sign_agreement"]
_MOST_INTERVALS = 25
_SCHEMES = {
    "subsample": "Each replicate refits the network to a random part of the samples.",
    "half": "Each replicate refits the network to half of the samples, which is a severe test.",
    "bootstrap": (
        "Each replicate refits the network to samples drawn with replacement. Repeated samples "
        "look like evidence, so replicates have more edges and stability is too high."
    ),
}


def stability(output_dir: str | Path, network: Network) -> None:
    if not has_stability(network):
        raise ValueError(
            "This network's edges have no stability. Run `qiime micronet bootstrap` on it first."
        )
    network = with_taxonomy(network, None)
    resampling = network.record.resampling
    facts = overview(network)
    if resampling:
        facts["replicates"] = f"{resampling.succeeded:,} of {resampling.requested:,}"
        facts["reproducibility"] = resampling.reproducibility
    sections = [_distribution(network, resampling)]
    if not network.edges.empty:
        sections += [_drawn(network), _intervals(network), *hub_sections(network)]
    sections += [*_prevalence(network), *_missed(network, resampling)]
    write_page(
        output_dir,
        "Edge stability",
        facts,
        sections,
        network.record.notes_for("resampling"),
        network,
    )


def _distribution(network: Network, resampling: ResamplingSummary | None) -> Section:
    text = "An edge's stability is the share of replicates that chose it. "
    text += _SCHEMES.get(resampling.scheme, "") if resampling else ""
    items = []
    if network.edges.empty:
        text += " This network has no edges."
    else:
        signs, bins = by_sign(network), np.linspace(0, 1, 21).round(2)
        values = network.edges["stability"]
        traces = [
            charts.histogram(values[signs["codes"] == code], bins, key["colour"], key["name"])
            for code, key in enumerate(signs["keys"])
        ]
        shown = charts.figure(traces, charts.share_axis("Stability"), "Edges", barmode="stack")
        items.append(charts.chart(shown, "Stability of the network's edges"))
    if resampling:
        sizes = charts.against_null(
            resampling.n_edges, len(network.edges), "Edges", "Replicates", "the network"
        )
        items.append(charts.chart(sizes, "Size of the replicates"))
        text += " Replicates much larger than the network overstate it; smaller ones understate it."
        text += (
            " Reproducibility is the share of the network's edges that a replicate finds again, on "
            "average."
        )
    return Section("Overview", text, items)


def _drawn(network: Network) -> Section:
    return Section(
        "Network",
        f"{edge_meaning(network)} Wider lines are more stable, and larger nodes have more edges.",
        [drawing(network, width_column="stability")],
    )


def _intervals(network: Network) -> Section:
    edges = network.edges.sort_values(["stability", "weight"], key=abs, ascending=False)
    first = [name for name in _FIRST_COLUMNS if name in edges]
    edges = labelled_pairs(
        network.nodes, edges[first + [name for name in edges if name not in first]]
    )
    items = [table(edges, "stability.tsv")]
    text = "Most stable first. sign_agreement says how often replicates gave the edge its sign."
    if {"weight_low", "weight_high"} <= set(edges):
        items.insert(
            0,
            charts.chart(
                _interval_figure(network, edges.head(_MOST_INTERVALS)),
                "Weights of the most stable edges",
            ),
        )
        text += (
            " weight_low and weight_high span the middle 95% of the replicates' weights, with zero "
            "where the edge was not chosen: a spread, not a confidence interval. The figure shows "
            f"them for up to {_MOST_INTERVALS} edges."
        )
    return Section("Edges", text, items)


def _interval_figure(network: Network, edges: pd.DataFrame) -> Part:
    names = edges["source_label"] + " and " + edges["target_label"]
    signs, traces = by_sign(network.but(edges=edges)), []
    for code, key in enumerate(signs["keys"]):
        rows = np.flatnonzero(signs["codes"] == code)
        own = edges.iloc[rows]
        hover = [f"stability: {value:.2f}" for value in own["stability"]]
        spread = charts.whiskers(own["weight"], own["weight_low"], own["weight_high"])
        trace = charts.points(own["weight"], rows, hover, key["colour"], key["name"])
        traces.append(trace | {"error_x": spread})
    return charts.figure(
        traces,
        "Weight",
        charts.named_axis(list(names), range=[len(edges) - 0.3, -0.7]),
        shapes=[charts.rule("x", 0, colour=colours.DARK)],
        height=110 + 18 * len(edges),
    )


def _prevalence(network: Network) -> list[Section]:
    nodes, edges = network.nodes, network.edges
    if nodes["prevalence"].isna().any():
        return []
    x = charts.share_axis("Prevalence")
    counts = charts.histogram(nodes["prevalence"], np.linspace(0, 1, 21).round(2))
    items = [charts.chart(charts.figure([counts], x, "Features"), "Prevalence of the features")]
    text = "Prevalence is the share of samples in which a feature is present."
    if not edges.empty:
        degrees = charts.points(nodes["prevalence"], nodes["degree"], nodes["label"])
        items.append(charts.chart(charts.figure([degrees], x, "Degree"), "Degree by prevalence"))
        rarer = nodes["prevalence"].to_numpy()[network.pairs].min(axis=1)
        by_tenth = edges["stability"].groupby(np.minimum(rarer * 10 // 1, 9) / 10 + 0.05)
        middle, low, high = (by_tenth.quantile(share) for share in (0.5, 0.25, 0.75))
        medians = charts.points(middle.index, middle, [f"edges: {n}" for n in by_tenth.size()])
        shown = charts.figure(
            [medians | {"error_y": charts.whiskers(middle, low, high)}],
            charts.share_axis("Prevalence of the edge's rarer feature"),
            charts.share_axis("Stability"),
        )
        items.append(charts.chart(shown, "Stability: median and quartiles"))
        text += " Rare features carry little information, so expect their edges to be less stable."
    return [Section("Prevalence", text, items)]


def _missed(network: Network, resampling: ResamplingSummary | None) -> list[Section]:
    if resampling is None or resampling.missed is None:
        return []
    pairs = pd.DataFrame(
        map(vars, resampling.missed), columns=["source", "target", "stability", "weight"]
    )
    pairs = pairs.sort_values("stability", ascending=False, kind="stable")
    text = (
        "Pairs that replicates chose although the network lacks them. One with high stability "
        "narrowly missed being an edge."
    )
    if (resampling.n_missed or len(pairs)) > len(pairs):
        text += (
            f" Of {resampling.n_missed:,} such pairs, the {len(pairs):,} chosen most often are "
            "listed."
        )
    elif resampling.n_missed is None:
        text += " At most 1,000 are listed."
    items = [table(labelled_pairs(network.nodes, pairs), "missed.tsv")]
    return [Section("Pairs that the network lacks", text, items)]
