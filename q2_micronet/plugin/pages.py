"""The visualizers. Each imports its page when it runs, since pages load the plotting code."""

from q2_types.feature_data import TSVTaxonomyFormat
from qiime2 import Metadata

from q2_micronet.network import Network
from q2_micronet.plugin.arguments import SHARED, AnyNetwork, Argument, described
from q2_micronet.plugin.calling import plain
from q2_micronet.plugin.declaring import Actions
from q2_micronet.plugin.examples import Sample
from q2_micronet.settings.analyses import Mixing, Removal
from q2_micronet.settings.recipe import Seeded

ACTIONS = Actions()
_ONE = {"network": Sample.NETWORK}
_TAXONOMY = {
    "taxonomy": SHARED["taxonomy"]._replace(
        help="Replaces the taxonomy that the network carries, if any."
    )
}


@ACTIONS.add(own=_TAXONOMY, example=_ONE)
def explore(
    output_dir: str,
    network: Network,
    taxonomy: TSVTaxonomyFormat = None,
    feature_metadata: Metadata = None,
    random_seed: int = Seeded.random_seed,
) -> None:
    """Explore a network.

    An interactive drawing to search, colour and filter, with downloads for Cytoscape, Gephi,
    spreadsheets and print.
    """
    from q2_micronet.report.explore import explore

    explore(output_dir, network, plain(taxonomy), plain(feature_metadata), random_seed)


@ACTIONS.add(
    own={"network": Argument(AnyNetwork, "The output of bootstrap.")},
    citations=["ha2020cozine"],
    example=_ONE,
)
def stability(
    output_dir: str,
    network: Network,
) -> None:
    """See which edges to trust.

    Shows how often each edge was found again in resampled data, and which pairs the replicates
    chose that the network lacks.
    """
    from q2_micronet.report.stability import stability

    stability(output_dir, network)


@ACTIONS.add(own=_TAXONOMY, citations=["newman2003mixing", "ha2020cozine"], example=_ONE)
def assortativity(
    output_dir: str,
    network: Network,
    taxonomy: TSVTaxonomyFormat = None,
    feature_metadata: Metadata = None,
    permutations: int = Mixing.permutations,
    random_seed: int = Seeded.random_seed,
) -> None:
    """Test whether related features go together.

    At each taxonomic level, and for each column of feature metadata, measures how much edges stay
    within groups, and tests that against shuffled labels.
    """
    from q2_micronet.report.assortativity import assortativity

    assortativity(
        output_dir, network, plain(taxonomy), plain(feature_metadata), permutations, random_seed
    )


@ACTIONS.add(
    own=described(
        Removal,
        n_removals="How many random orders of removal to try.",
        n_nulls="How many random graphs to compare with.",
    ),
    example=_ONE,
)
def robustness(
    output_dir: str,
    network: Network,
    n_removals: int = Removal.n_removals,
    n_nulls: int = Removal.n_nulls,
    random_seed: int = Seeded.random_seed,
) -> None:
    """See how a network holds up as features are lost.

    Removes nodes at random and by importance, and compares the network's statistics with those of
    random graphs in which every node keeps its degree.
    """
    from q2_micronet.report.robustness import robustness

    robustness(output_dir, network, n_removals, n_nulls, random_seed)


@ACTIONS.add(citations=["he2019dtrace"], example={"networks": Sample.NETWORKS})
def compare(
    output_dir: str,
    networks: Network,
    random_seed: int = Seeded.random_seed,
) -> None:
    """See networks side by side.

    Draws networks from different groups or methods on one layout, with the edges that they share.
    To learn whether two groups differ by more than chance, use differential-test.
    """
    from q2_micronet.report.compare import compare

    compare(output_dir, plain(networks), random_seed)


@ACTIONS.add(
    own={"true_network": Argument(AnyNetwork, "The output of simulate.")},
    example={"networks": Sample.NETWORKS, "true_network": Sample.TRUTH},
)
def evaluate(
    output_dir: str,
    networks: Network,
    true_network: Network,
) -> None:
    """Score networks against a known truth.

    Precision, recall, Matthews correlation and sign agreement of each network.
    """
    from q2_micronet.report.evaluate import evaluate

    evaluate(output_dir, plain(networks), true_network)
