"""Sections on modules, roles and hubs, for the networks that have those columns."""

import numpy as np
import pandas as pd

from q2_micronet.analysis.topology import UNASSIGNED
from q2_micronet.messages import counted
from q2_micronet.network import Network
from q2_micronet.record import TopologySummary
from q2_micronet.report import charts, colours
from q2_micronet.report.channels import by_node_column, telling_first
from q2_micronet.report.charts import Part
from q2_micronet.report.items import Section, table

_MOST_MODULES = 20
_MOST_HUBS = 15
_STATISTICS = (
    "density",
    "clustering",
    "modularity",
    "positive_share",
    "path_length",
    "natural_connectivity",
    "n_modules",
    "n_components",
    "largest_component",
    "n_isolated",
)


def topology_sections(network: Network, levels: dict[int, pd.Series]) -> list[Section]:
    summary = network.record.topology
    if summary is None:
        return []
    text = "Blank where undefined. Path length is the mean over the pairs that some path joins."
    if summary.natural_connectivity_estimated:
        text += " Natural connectivity is an estimate, because the network is large."
    statistics = pd.DataFrame([vars(summary)])[list(_STATISTICS)]
    whole = Section("Whole network", text, [table(statistics, "statistics.tsv")])
    nodes = network.nodes[network.nodes["module"] != UNASSIGNED]
    if nodes.empty:
        return [whole]

    basis = "positive edges" if summary.negative_edges == "ignore" else "edges of either sign"
    text = (
        f"Modules are groups of features densely joined by {basis}. Zi says how well a feature is "
        "connected within its module, and Pi how evenly its edges spread over modules; features "
        "beyond a dashed line are candidate keystones."
    )
    items = [charts.chart(_zi_pi(nodes, summary), "Roles of the features")]
    if levels:
        make_up = [(str(rank.name), _make_up(nodes, rank)) for rank in telling_first(levels)]
        items.append(charts.chooser("Make-up of modules by", make_up))
        text += f" The bars show the taxa in each module, up to the {_MOST_MODULES} largest."
    return [Section("Modules and roles", text, items), whole]


def _zi_pi(nodes: pd.DataFrame, summary: TopologySummary) -> Part:
    colouring, traces = by_node_column("role", nodes["role"]), []
    for code in np.unique(colouring["codes"]):
        key, own = colouring["keys"][code], nodes[colouring["codes"] == code]
        hover = own["label"] + "\n" + own["module"]
        traces.append(charts.points(own["pi"], own["zi"], hover, key["colour"], key["name"]))
    zi = [*nodes["zi"], summary.zi_threshold]
    return charts.figure(
        traces,
        charts.share_axis("Participation among modules (Pi)"),
        charts.axis("Within-module degree (Zi)", range=[min(zi) - 0.5, max(zi) + 0.7]),
        shapes=[
            charts.rule("x", summary.pi_threshold, colour=colours.DARK),
            charts.rule("y", summary.zi_threshold, colour=colours.DARK),
        ],
        height=400,
    )


def _make_up(nodes: pd.DataFrame, rank: pd.Series) -> Part:
    """Stacked bars in the colours that the drawing gives this rank."""
    colouring = colours.by_category("", rank, "unclassified")
    codes = pd.Series(colouring["codes"], index=rank.index)[nodes.index]
    modules = sorted(nodes["module"].unique(), key=lambda name: (len(name), name))[:_MOST_MODULES]
    traces = []
    for code, counts in pd.crosstab(nodes["module"], codes).loc[modules].items():
        key = colouring["keys"][code]
        marker = {"color": key["colour"], "line": {"color": colours.DARK, "width": 0.5}}
        traces.append(charts.bars(np.arange(len(modules)), counts, name=key["name"], marker=marker))
    return charts.figure(
        traces,
        charts.named_axis(modules, "Module"),
        "Features",
        barmode="stack",
        legend={"font": {"size": 11}, "traceorder": "reversed"},
        height=400,
    )


def hub_sections(network: Network) -> list[Section]:
    if not {"hub_share", "degree_low", "degree_high"} <= set(network.nodes) or network.edges.empty:
        return []
    nodes = network.nodes[(network.nodes["degree"] > 0) | (network.nodes["hub_share"] > 0)]
    top = nodes.sort_values(["hub_share", "degree"], ascending=False).head(_MOST_HUBS)
    rows, names = np.arange(len(top)), charts.named_axis(list(top["label"]), autorange="reversed")
    spread = charts.whiskers(top["degree"], top["degree_low"], top["degree_high"])
    degrees = charts.points(top["degree"], rows, top["label"]) | {"error_x": spread}
    shares = charts.bars(top["hub_share"], rows, orientation="h")
    axes = (
        charts.share_axis("Share of replicates as a hub"),
        charts.axis("Degree", rangemode="tozero"),
    )
    figures = [
        charts.figure([trace], x, names, height=100 + 20 * len(top))
        for trace, x in zip((shares, degrees), axes)
    ]
    text = (
        f"The {counted(len(top), 'feature')} most often a hub: in the top 5% by degree, with at "
        "least 2 edges. Points are degrees in the network, and lines span the middle 95% of the "
        "replicates. Call a feature a hub only if it is one in most replicates."
    )
    return [
        Section(
            "Hubs",
            text,
            list(
                map(charts.chart, figures, ("How often each is a hub", "Degree in the replicates"))
            ),
        )
    ]
