"""The inputs and parameters that several actions share, with their help."""

from typing import Any

import biom
import qiime2
from q2_types.feature_data import FeatureData, Taxonomy, TSVTaxonomyFormat
from q2_types.feature_table import FeatureTable, Frequency, RelativeFrequency
from qiime2.plugin import (
    Bool,
    Choices,
    Collection,
    Float,
    Int,
    List,
    Metadata,
    Range,
    Str,
    Threads,
)

from q2_micronet.network import Network
from q2_micronet.plugin.declaring import REQUIRED, Argument
from q2_micronet.plugin.types import DifferentialNetwork, MicrobialNetwork
from q2_micronet.recipe import Recipe


def choice(name: str, options: tuple[str, ...], help_: str) -> Argument:
    """The first option is the default."""
    return Argument(name, Str % Choices(options), str, options[0], help_)


def count(name: str, default: int | None, help_: str, least: int = 1) -> Argument:
    return Argument(name, Int % Range(least, None), int, default, help_)


def share(name: str, default: float | None, help_: str) -> Argument:
    return Argument(name, Float % Range(0, 1, inclusive_end=True), float, default, help_)


def positive(name: str, default: float | None, help_: str) -> Argument:
    return Argument(name, Float % Range(0, None, inclusive_start=False), float, default, help_)


def column(name: str, help_: str, default: Any = None) -> Argument:
    return Argument(name, Str, str, default, help_)


AnyNetwork = MicrobialNetwork | DifferentialNetwork
_Table = FeatureTable[Frequency | RelativeFrequency]

TABLE = Argument(
    "table", _Table, biom.Table, REQUIRED, "Raw counts or proportions. There is no need to rarefy."
)
TAXONOMY = Argument(
    "taxonomy", FeatureData[Taxonomy], TSVTaxonomyFormat, None, "Names the features in the results."
)
EXTRA_TABLES = Argument(
    "extra_tables",
    Collection[_Table],
    biom.Table,
    None,
    "Other domains of the same samples, such as ITS or 18S. Each table is its own composition. "
    "Name one as in ITS:table.qza; a name cannot start with a digit.",
)
NETWORK = Argument("network", AnyNetwork, Network, REQUIRED, "A network.")
NETWORKS = Argument(
    "networks",
    Collection[AnyNetwork],
    Network,
    REQUIRED,
    "Networks on the same features. Name one as in cases:network.qza.",
)
METADATA = Argument(
    "metadata", Metadata, qiime2.Metadata, None, "Sample metadata that holds the named columns."
)
SUBJECT_COLUMN = column(
    "subject_column",
    "The metadata column that says whom each sample came from, if some gave several. A "
    "subject's samples then stay together.",
)
SEED = count("random_seed", 0, "The same seed gives the same result, at any number of threads.", 0)
THREADS = Argument("n_threads", Threads, int, 1, "Threads to use; 'auto' uses every allowed core.")
RUNNING = [SEED, THREADS]

#: What every estimator takes to turn tables into data.
PREPARATION = [
    TABLE,
    TAXONOMY,
    EXTRA_TABLES,
    Argument(
        "extra_taxonomies",
        Collection[FeatureData[Taxonomy]],
        TSVTaxonomyFormat,
        None,
        "The taxonomies of the extra tables, in the same order or under the same names.",
    ),
    count(
        "level",
        None,
        "First sum the counts to this taxonomic level, numbered as in `qiime taxa collapse`: "
        "6 is usually genus.",
    ),
    share(
        "min_prevalence",
        Recipe.min_prevalence,
        "Keep features that are present in at least this share of the samples, after level.",
    ),
    count("min_depth", Recipe.min_depth, "Keep samples that have at least this many reads.", 0),
    METADATA,
    Argument(
        "covariates",
        List[Str],
        list,
        None,
        "Metadata columns to adjust for, such as batch or age, so that features are not linked "
        "only because both follow one of them.",
    ),
    Argument(
        "adjust_depth",
        Bool,
        bool,
        Recipe.adjust_depth,
        "Allow for how deeply each sample was read. Without this, rare features look linked "
        "because deep samples detect them all. Turn it off to reproduce a paper's method.",
    ),
]
PSEUDOCOUNT = positive(
    "pseudocount", Recipe.pseudocount, "Added to every count before logarithms are taken."
)
SELECTION = choice(
    "selection",
    ("ebic", "bic", "stars"),
    "How the number of edges is chosen. ebic keeps what the evidence supports, and next to "
    "nothing on noise. bic is the source paper's rule. stars keeps what is stable in subsamples.",
)
PENALTY = positive(
    "penalty", None, "Use this penalty and skip selection. A higher one gives fewer edges."
)
ALPHA = Argument(
    "alpha",
    Float % Range(0, 1, inclusive_start=False, inclusive_end=True),
    float,
    Recipe.alpha,
    "The false discovery rate: the share of the edges that may be due to chance.",
)
PERMUTATIONS = count(
    "permutations", Recipe.permutations, "How many shuffles show what chance alone gives."
)
GROUPS = [
    METADATA.but(default=REQUIRED),
    column("group_column", "The metadata column that holds the groups.", REQUIRED),
    column("reference", "The group to compare against. Optional if there are only two."),
    column("comparison", "The group of interest. Optional if there are only two."),
    column(
        "strata_column",
        "A metadata column, such as site or batch, within which labels are shuffled.",
    ),
    SUBJECT_COLUMN,
    PERMUTATIONS,
    ALPHA,
]
TWO_GROUP_PREPARATION = [argument for argument in PREPARATION if argument is not METADATA] + GROUPS
