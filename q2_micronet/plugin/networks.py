"""Actions from networks to a network."""

from qiime2.plugin import Collection, Float, Plugin, TypeMatch

from q2_micronet.network import Network
from q2_micronet.plugin import arguments as shared
from q2_micronet.plugin.arguments import choice, count, share
from q2_micronet.plugin.calling import library
from q2_micronet.plugin.declaring import Action, Argument, Output
from q2_micronet.plugin.examples import Sample
from q2_micronet.plugin.types import DifferentialNetwork, MicrobialNetwork


def register(plugin: Plugin) -> None:
    same = TypeMatch([MicrobialNetwork, DifferentialNetwork])
    actions = [
        Action(
            "filter_edges",
            library("analysis.filtering.filter_edges"),
            "Keep edges by stability, weight or sign",
            "Keeps the edges that meet every condition. All nodes stay.",
            [
                shared.NETWORK.but(type=same),
                share("min_stability", 0.0, "The least share of replicates that found an edge."),
                share("min_weight", 0.0, "The least strength of an edge, whatever its sign."),
                choice("sign", ("both", "positive", "negative"), "Which signs to keep."),
            ],
            [Output("filtered_network", same, Network, "The network with fewer edges.")],
            example={"network": Sample.NETWORK, "min_stability": 0.8},
        ),
        Action(
            "topology",
            library("analysis.topology.topology"),
            "Find modules, hubs and centralities",
            "Adds node columns for module, centralities, and the role of each feature within and "
            "between modules. The result can serve as feature metadata in other plugins.",
            [
                shared.NETWORK.but(type=same),
                Argument(
                    "zi_threshold",
                    Float,
                    float,
                    2.5,
                    "Above this zi, a node is a hub of its module.",
                ),
                share("pi_threshold", 0.62, "Above this pi, a node connects modules."),
                choice(
                    "negative_edges",
                    ("ignore", "absolute"),
                    "Whether modules and roles leave out negative edges, or count their strength.",
                ),
                shared.SEED,
            ],
            [Output("annotated_network", same, Network, "The network with the new columns.")],
            citations=["guimera2005cartography"],
            example={"network": Sample.NETWORK},
        ),
        Action(
            "consensus",
            library("analysis.consensus.consensus"),
            "Keep the edges that several methods agree on",
            "Keeps each pair that enough of the networks link with the same sign, and records "
            "every network's vote.",
            [
                shared.NETWORKS.but(type=Collection[MicrobialNetwork]),
                count("min_votes", None, "How many networks must agree. By default, most of them."),
            ],
            [Output("network", MicrobialNetwork, Network, "The edges that were agreed on.")],
            example={"networks": Sample.NETWORKS},
        ),
    ]
    for action in actions:
        action.register(plugin)
