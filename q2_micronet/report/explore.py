"""The network explorer, with its downloads."""

from pathlib import Path

import pandas as pd

from q2_micronet.files.graphml import write_graphml
from q2_micronet.network import Network
from q2_micronet.report import charts
from q2_micronet.report.annotation import (
    edge_meaning,
    labelled_pairs,
    overview,
    ranks,
    with_metadata,
    with_taxonomy,
)
from q2_micronet.report.colours import is_numeric
from q2_micronet.report.drawing import by_node_column, by_rank, drawing, uniform
from q2_micronet.report.layout import layout
from q2_micronet.report.node_roles import hub_sections, topology_sections
from q2_micronet.report.page import Section, as_text, table, write_page
from q2_micronet.report.print_figure import write_figures

_DOWNLOADS = {
    "Figure (SVG)": "network.svg",
    "Figure (PDF)": "network.pdf",
    "GraphML, for Cytoscape and Gephi": "network.graphml",
    "Edges (TSV)": "edges.tsv",
    "Nodes (TSV)": "nodes.tsv",
}


def explore(
    output_dir: str | Path,
    network: Network,
    taxonomy: pd.Series | None = None,
    feature_metadata: pd.DataFrame | None = None,
    random_seed: int = 0,
) -> None:
    if network.nodes.empty:
        raise ValueError(
            "The network has no nodes: its edge list had no rows. Import GraphML instead, which "
            "keeps isolated nodes."
        )
    network, _ = with_metadata(with_taxonomy(network, taxonomy), feature_metadata)
    nodes, levels = network.nodes, ranks(network)
    columns = nodes.drop(columns=["label", "taxon"]).dropna(axis=1, how="all")
    by_column = [by_node_column(name, values) for name, values in columns.items()]
    by_module = [colouring for colouring in by_column if colouring["name"] == "module"]
    first = by_rank(levels) or by_module or [uniform(network)]
    colourings = first + [other for other in by_column if other is not first[0]]
    sizes = dict.fromkeys(["degree", *(name for name in columns if is_numeric(columns[name]))])
    places = layout(len(nodes), network.pairs, random_seed)
    drawn = drawing(network, places, colourings, size_columns=list(sizes))

    edges = network.edges.sort_values("weight", key=abs, ascending=False, kind="stable")
    by_degree = nodes.sort_values("degree", ascending=False, kind="stable")
    sections = [
        Section("Network", _how_to_read(network), [drawn], _DOWNLOADS),
        *topology_sections(network, levels),
        *hub_sections(network),
        Section(
            "Edges",
            f"Strongest first; click a heading to sort. Weight: {network.model.get('weight', '')}",
            [table(labelled_pairs(nodes, edges), "edges.tsv")],
        ),
        Section(
            "Nodes",
            "Prevalence is the share of samples with the feature; degree is its number of edges.",
            [table(by_degree.reset_index(), "nodes.tsv")],
        ),
        *_fit_sections(network),
    ]
    write_page(output_dir, "Network explorer", overview(network), sections, network.notes)
    write_figures(network, drawn, Path(output_dir))
    write_graphml(network, Path(output_dir, "network.graphml"))


def _how_to_read(network: Network) -> str:
    if network.edges.empty:
        return (
            "This network has no edges, so its features are shown in rows. That is a result: with "
            "few samples, or little association, no pair may stand out from chance."
        )
    text = f"{edge_meaning(network)} Wider lines are stronger; distances have no meaning."
    if "driver" in network.edges:
        text += " Colour edges by driver to see whether they come from presence or abundance."
    return text


def _fit_sections(network: Network) -> list[Section]:
    """The selection curve and the settings; imported networks have neither."""
    sections = []
    selection = network.model.get("selection") or {}
    if selection.get("path"):
        path = pd.DataFrame(selection["path"]).sort_values("x")
        chosen = selection.get("chosen")
        marks = [charts.rule("x", chosen, f"chosen: {as_text(chosen)}")] if chosen else []
        x = charts.axis(selection["x_label"], type="log", minorloglabels="complete")
        curves = [
            charts.line(path["x"], path[column]) | {"mode": "lines+markers"}
            for column in ("y", "edges")
        ]
        text = (
            f"The rule that set the number of edges was '{selection['rule']}'. The curves show "
            "its criterion, and the size of the network, at each value that was tried."
        )
        figures = [
            charts.figure([curve], x, title, shapes=marks)
            for curve, title in zip(curves, (selection["y_label"], "Edges"))
        ]
        sections.append(Section("Selection", text, [charts.chart(shown) for shown in figures]))
    used = {
        name: ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        for name, value in network.model.get("recipe", {}).items()
        # The design holds each sample's covariates, and pages get passed around.
        if name != "design" and value not in (None, [], ())
    }
    if used:
        settings = pd.DataFrame({"setting": list(used), "value": list(used.values())})
        text = "The settings stored with the network. Not every method uses all of them."
        sections.append(Section("Settings", text, [table(settings, "settings.tsv")]))
    return sections
