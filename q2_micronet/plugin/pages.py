"""The visualizers."""

from collections.abc import Mapping, Sequence
from typing import Any

from qiime2.plugin import Plugin

from q2_micronet.plugin import arguments as shared
from q2_micronet.plugin.arguments import count
from q2_micronet.plugin.calling import library
from q2_micronet.plugin.declaring import Action, Argument
from q2_micronet.plugin.examples import Sample

_ABOUT_FEATURES = [
    shared.NETWORK,
    shared.TAXONOMY.but(help="Replaces the taxonomy that the network carries, if any."),
    shared.METADATA.but(
        name="feature_metadata", help="Columns about the features, such as traits or guilds."
    ),
]


def _page(
    name: str,
    title: str,
    description: str,
    arguments: Sequence[Argument],
    example: Mapping[str, Any] | None = None,
    citations: Sequence[str] = (),
) -> Action:
    return Action(
        name,
        library(f"report.{name}.{name}"),
        title,
        description,
        arguments,
        kind="visualizer",
        citations=citations,
        example=example or {"network": Sample.NETWORK},
    )


PAGES = [
    _page(
        "explore",
        "Explore a network",
        "An interactive drawing to search, colour and filter, with downloads for Cytoscape, Gephi, "
        "spreadsheets and print.",
        [*_ABOUT_FEATURES, shared.SEED],
    ),
    _page(
        "stability",
        "See which edges to trust",
        "Shows how often each edge was found again in resampled data, and which pairs the "
        "replicates chose that the network lacks.",
        [shared.NETWORK.but(help="The output of bootstrap.")],
        citations=["ha2020cozine"],
    ),
    _page(
        "assortativity",
        "Test whether related features go together",
        "At each taxonomic level, and for each column of feature metadata, measures how much "
        "edges stay within groups, and tests that against shuffled labels.",
        [*_ABOUT_FEATURES, shared.PERMUTATIONS.but(default=100_000), shared.SEED],
        citations=["newman2003mixing", "ha2020cozine"],
    ),
    _page(
        "robustness",
        "See how a network holds up as features are lost",
        "Removes nodes at random and by importance, and compares the network's statistics with "
        "those of random graphs in which every node keeps its degree.",
        [
            shared.NETWORK,
            count("n_removals", 20, "How many random orders of removal to try."),
            count("n_nulls", 100, "How many random graphs to compare with."),
            shared.SEED,
        ],
    ),
    _page(
        "compare",
        "See networks side by side",
        "Draws networks from different groups or methods on one layout, with the edges that they "
        "share. This describes; differential-test tests.",
        [shared.NETWORKS, shared.SEED],
        {"networks": Sample.NETWORKS},
        ["he2019dtrace"],
    ),
    _page(
        "evaluate",
        "Score networks against a known truth",
        "Precision, recall, Matthews correlation and sign agreement of each network.",
        [shared.NETWORKS, shared.NETWORK.but(name="true_network", help="The output of simulate.")],
        {"networks": Sample.NETWORKS, "true_network": Sample.TRUTH},
    ),
]


def register(plugin: Plugin) -> None:
    for page in PAGES:
        page.register(plugin)
