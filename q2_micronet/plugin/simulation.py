"""The actions that make tables with a known network."""

from typing import Any

import pandas as pd
import qiime2
from q2_types.feature_data import FeatureData, Taxonomy
from q2_types.feature_table import FeatureTable, Frequency
from q2_types.metadata import ImmutableMetadata
from qiime2.plugin import Float, Plugin, Range

from q2_micronet.network import Network
from q2_micronet.plugin import arguments as shared
from q2_micronet.plugin.arguments import choice, count, positive, share
from q2_micronet.plugin.calling import library
from q2_micronet.plugin.declaring import Action, Argument, Output
from q2_micronet.plugin.types import DifferentialNetwork, MicrobialNetwork
from q2_micronet.simulation.settings import GAUSSIAN_MODELS, GRAPHS, HURDLE_MODELS, Simulation

_MODEL_HELP = (
    "realistic gives read counts with uneven depth and true absences. logistic-normal gives the "
    "D-trace paper's exact proportions."
)
_SETTINGS = [
    shared.TABLE.but(
        name="template",
        default=None,
        help="A real table whose most prevalent features and depths the realistic model imitates.",
    ),
    count("n_samples", Simulation.n_samples, "How many samples."),
    count("n_features", Simulation.n_features, "How many features.", 3),
    choice("graph", GRAPHS, "The shape of the true network; none gives pure noise."),
    positive("min_strength", Simulation.min_strength, "The weakest edge, in the precision matrix."),
    positive("max_strength", Simulation.max_strength, "The strongest edge."),
    count("width", None, "A band's reach (1 by default), or the number of nearest neighbours (2)."),
    share("density", None, "The chance of an edge in a random graph, or within a block."),
    count("depth", Simulation.depth, "The median number of reads in a sample."),
    Argument(
        "depth_spread",
        Float % Range(0, 5),
        float,
        Simulation.depth_spread,
        "The standard deviation of log depth; 0 gives even depth.",
    ),
    Argument(
        "absence",
        Float % Range(0, 0.5, inclusive_end=True),
        float,
        Simulation.absence,
        "The mean share of samples from which a feature is truly absent.",
    ),
]
_OUTPUTS = [
    Output("table", FeatureTable[Frequency], pd.DataFrame, "The simulated table."),
    Output("taxonomy", FeatureData[Taxonomy], pd.Series, "Made-up lineages that follow the graph."),
]


def _simulate_groups(**arguments: Any) -> tuple[pd.DataFrame, pd.Series, Network, qiime2.Metadata]:
    table, taxonomy, truth, groups = library("simulation.tables.simulate_groups")(**arguments)
    return table, taxonomy, truth, qiime2.Metadata(groups.rename_axis("sample-id").to_frame())


SIMULATORS = [
    Action(
        "simulate",
        library("simulation.tables.simulate"),
        "Simulate a table with a known network",
        "Use it with evaluate to learn which method suits a design, and how many samples it needs.",
        [
            *_SETTINGS,
            choice(
                "model",
                GAUSSIAN_MODELS + HURDLE_MODELS,
                f"{_MODEL_HELP} The hurdle models are the COZINE paper's, named for the matrices "
                "that carry the graph.",
            ),
            shared.SEED,
        ],
        [*_OUTPUTS, Output("true_network", MicrobialNetwork, Network, "The true associations.")],
        citations=["ha2020cozine", "he2019dtrace"],
        example={"n_samples": 50, "n_features": 12},
    ),
    Action(
        "simulate_groups",
        _simulate_groups,
        "Simulate two groups whose networks differ",
        "The treated group's network is the control's with some edges moved.",
        [
            *_SETTINGS,
            choice("model", GAUSSIAN_MODELS, _MODEL_HELP),
            share("rewiring", 0.1, "The share of edges that move; 0 gives identical groups."),
            count("n_comparison", None, "Samples in the treated group; n_samples by default."),
            positive("depth_ratio", 1.0, "How many times deeper the treated group is read."),
            shared.SEED,
        ],
        [
            *_OUTPUTS,
            Output("true_network", DifferentialNetwork, Network, "The true changes."),
            Output(
                "metadata",
                ImmutableMetadata,
                qiime2.Metadata,
                "The column group: control, treated.",
            ),
        ],
        citations=["he2019dtrace"],
        example={"n_samples": 30, "n_features": 12},
    ),
]


def register(plugin: Plugin) -> None:
    for action in SIMULATORS:
        action.register(plugin)
