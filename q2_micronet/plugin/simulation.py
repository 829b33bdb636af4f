"""The actions that make tables with a known network."""

import biom
import pandas as pd
from q2_types.feature_data import FeatureData, Taxonomy
from q2_types.feature_table import FeatureTable, Frequency
from q2_types.metadata import ImmutableMetadata
from qiime2 import Metadata
from qiime2.plugin import Choices, Str

import q2_micronet as library
from q2_micronet.network import Network
from q2_micronet.plugin.arguments import AnyTable, Argument, described
from q2_micronet.plugin.declaring import Actions
from q2_micronet.plugin.types import DifferentialNetwork, MicrobialNetwork
from q2_micronet.settings.recipe import Seeded
from q2_micronet.settings.simulation import PRECISION_MODELS, Rewiring, Simulation

ACTIONS = Actions()
_MODEL_HELP = (
    "realistic gives read counts with uneven depth and true absences. logistic-normal gives the "
    "D-trace paper's exact proportions. lotka-volterra gives counts from the steady states of "
    "population dynamics, each sample with its own pool of species."
)
_SETTINGS = {
    "template": Argument(
        AnyTable,
        "A real table whose most prevalent features and depths the realistic model imitates.",
    ),
    **described(
        Simulation,
        n_samples="How many samples.",
        n_features="How many features.",
        graph="The shape of the true network; none gives pure noise.",
        min_strength="The weakest edge, in the precision matrix.",
        max_strength="The strongest edge.",
        width="A band's reach (1 by default), or the number of nearest neighbours (2).",
        density="The chance of an edge in a random graph, or within a block.",
        depth="The median number of reads in a sample.",
        depth_spread="The standard deviation of log depth; 0 gives even depth.",
        absence="The mean share of samples from which a feature is truly absent.",
        spread="The standard deviation of a feature's log abundance. By default, each has its "
        "own, from 1 to 1.7.",
        n_subjects="How many subjects share the samples. By default, none is sampled twice.",
        subject_share="With n_subjects, the mean share of a feature's variance that lies between "
        "subjects.",
        memory="Makes each subject's samples a time series, in which successive samples have "
        "this correlation on average. Without n_subjects, all samples are one series.",
        n_habitats="How many habitats, or batches, the samples fall into.",
        habitat_shift="How far a habitat moves each feature, in standard deviations.",
        gradient="How strongly each feature prefers its own pH. At 1, pH holds about a quarter "
        "of the variance.",
        model=f"{_MODEL_HELP} The hurdle models are the COZINE paper's, named for the matrices "
        "that carry the graph.",
    ),
}
_OUTPUTS = {
    "table": Argument(FeatureTable[Frequency], "The simulated table."),
    "taxonomy": Argument(FeatureData[Taxonomy], "Made-up lineages that follow the graph."),
}


@ACTIONS.add(
    _OUTPUTS | {"true_network": Argument(MicrobialNetwork, "The true associations.")},
    _SETTINGS,
    ["ha2020cozine", "he2019dtrace"],
    {"n_samples": 50, "n_features": 12},
)
def simulate(
    template: biom.Table = None,
    n_samples: int = Simulation.n_samples,
    n_features: int = Simulation.n_features,
    graph: str = Simulation.graph,
    min_strength: float = Simulation.min_strength,
    max_strength: float = Simulation.max_strength,
    width: int | None = Simulation.width,
    density: float | None = Simulation.density,
    depth: int = Simulation.depth,
    depth_spread: float = Simulation.depth_spread,
    absence: float = Simulation.absence,
    model: str = Simulation.model,
    random_seed: int = Seeded.random_seed,
    spread: float | None = Simulation.spread,
    n_subjects: int | None = Simulation.n_subjects,
    subject_share: float = Simulation.subject_share,
    memory: float = Simulation.memory,
    n_habitats: int | None = Simulation.n_habitats,
    habitat_shift: float = Simulation.habitat_shift,
    gradient: float = Simulation.gradient,
) -> tuple[pd.DataFrame, pd.Series, Network]:
    """Plan: simulate a table with a known network.

    Use it with evaluate to learn which method suits a design, and how many samples it needs.
    sample-metadata gives the subject, time, habitat and ph of the true network's samples.
    """
    return library.simulate(**locals())


@ACTIONS.add(
    _OUTPUTS
    | {
        "true_network": Argument(DifferentialNetwork, "The true changes."),
        "metadata": Argument(
            ImmutableMetadata,
            "The column group (control, treated), and any of subject, time, habitat and ph.",
        ),
    },
    _SETTINGS
    | {"model": Argument(Str % Choices(PRECISION_MODELS), _MODEL_HELP)}
    | described(
        Rewiring,
        rewiring="The share of edges that move; 0 gives identical groups.",
        n_comparison="Samples in the treated group; n_samples by default.",
        depth_ratio="How many times deeper the treated group is read.",
    ),
    ["he2019dtrace"],
    {"n_samples": 30, "n_features": 12},
)
def simulate_groups(
    template: biom.Table = None,
    n_samples: int = Simulation.n_samples,
    n_features: int = Simulation.n_features,
    graph: str = Simulation.graph,
    min_strength: float = Simulation.min_strength,
    max_strength: float = Simulation.max_strength,
    width: int | None = Simulation.width,
    density: float | None = Simulation.density,
    depth: int = Simulation.depth,
    depth_spread: float = Simulation.depth_spread,
    absence: float = Simulation.absence,
    model: str = Simulation.model,
    rewiring: float = Rewiring.rewiring,
    n_comparison: int | None = Rewiring.n_comparison,
    depth_ratio: float = Rewiring.depth_ratio,
    random_seed: int = Seeded.random_seed,
    spread: float | None = Simulation.spread,
    n_subjects: int | None = Simulation.n_subjects,
    subject_share: float = Simulation.subject_share,
    memory: float = Simulation.memory,
    n_habitats: int | None = Simulation.n_habitats,
    habitat_shift: float = Simulation.habitat_shift,
    gradient: float = Simulation.gradient,
) -> tuple[pd.DataFrame, pd.Series, Network, Metadata]:
    """Plan: simulate two groups whose networks differ.

    The treated group's network is the control's with some edges moved.
    """
    table, taxonomy, truth, _ = library.simulate_groups(**locals())
    return table, taxonomy, truth, Metadata(library.sample_metadata(truth))
