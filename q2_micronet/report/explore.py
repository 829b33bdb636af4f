"""The network explorer, with its downloads."""

from pathlib import Path

import pandas as pd

from q2_micronet.files.folder import DROPPED
from q2_micronet.files.graphml import write_graphml
from q2_micronet.network import Network
from q2_micronet.record import Origin, Selection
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
from q2_micronet.report.page import Section, as_text, table, write_page, write_spreadsheet
from q2_micronet.report.print_figure import write_figures
from q2_micronet.report.samples import ordinations
from q2_micronet.settings.recipe import Seeded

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
    random_seed: int = Seeded.random_seed,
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
    dropped = network.inventory.dropped
    downloads = _DOWNLOADS | ({"Dropped features (TSV)": DROPPED} if len(dropped) else {})
    sections = [
        Section("Network", _how_to_read(network), [drawn], downloads),
        *topology_sections(network, levels),
        *hub_sections(network),
        Section(
            "Edges",
            f"Strongest first; click a heading to sort. Weight: {network.record.weight}",
            [table(labelled_pairs(nodes, edges), "edges.tsv")],
        ),
        Section(
            "Nodes",
            "Prevalence is the share of samples with the feature; degree is its number of edges.",
            [table(by_degree.reset_index(), "nodes.tsv")],
        ),
        *_selection_sections(network.record.selection),
        *_settings_sections(network.record.origin),
    ]
    Path(output_dir).mkdir(parents=True, exist_ok=True)
    printing = write_figures(network, drawn, Path(output_dir))
    write_page(
        output_dir,
        "Network explorer",
        overview(network),
        sections,
        [*network.notes, *printing],
        ordinations(network),
    )
    if len(dropped):
        write_spreadsheet(dropped, Path(output_dir, DROPPED))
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


def _selection_sections(selection: Selection | None) -> list[Section]:
    if selection is None or not selection.path:
        return []
    path, chosen = pd.DataFrame(map(vars, selection.path)).sort_values("x"), selection.chosen
    marks = [charts.rule("x", chosen, f"chosen: {as_text(chosen)}")] if chosen else []
    x = charts.axis(selection.x_label, type="log", minorloglabels="complete")
    figures = [
        charts.figure(
            [charts.line(path["x"], path[column]) | {"mode": "lines+markers"}],
            x,
            title,
            shapes=marks,
        )
        for column, title in (("y", selection.y_label), ("edges", "Edges"))
    ]
    text = (
        f"The rule that set the number of edges was '{selection.rule}'. The curves show its "
        "criterion, and the size of the network, at each value that was tried."
    )
    return [Section("Selection", text, [charts.chart(shown) for shown in figures])]


def _settings_sections(origin: Origin | None) -> list[Section]:
    if origin is None:
        return []
    used = {
        name: ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        for name, value in origin.settings.items()
        if value not in (None, [], ())
    }
    settings = pd.DataFrame({"setting": list(used), "value": list(used.values())})
    text = "The settings that this network was estimated with."
    return [Section("Settings", text, [table(settings, "settings.tsv")])]
