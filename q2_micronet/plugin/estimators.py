"""One action per published method."""

from collections.abc import Callable, Sequence
from typing import Any

import biom
from q2_types.feature_data import TSVTaxonomyFormat
from q2_types.feature_table import FeatureTable
from qiime2 import Metadata

import q2_micronet as library
from q2_micronet.network import Network
from q2_micronet.plugin.arguments import (
    Argument,
    described,
)
from q2_micronet.plugin.calling import plain_all
from q2_micronet.plugin.declaring import Actions, Function
from q2_micronet.plugin.examples import Sample
from q2_micronet.plugin.types import (
    DifferentialNetwork,
    MicrobialNetwork,
    ZeroPreservingCLR,
)
from q2_micronet.settings.methods import (
    Cclasso,
    Cdtr,
    Cozine,
    Dcdtr,
    Differential,
    Gcoda,
    Ising,
    JointGlasso,
    Method,
    PartialCorrelation,
    Sparcc,
    SpiecEasi,
)
from q2_micronet.settings.recipe import Adjusting, Preparation, Seeded

ACTIONS = Actions()
Arguments = dict[str, Argument]

_NETWORK = {"network": Argument(MicrobialNetwork, "The associations that were found.")}
_CHANGES = {"network": Argument(DifferentialNetwork, "The associations that changed.")}
_BOTH = _CHANGES | {
    f"{side}_network": Argument(MicrobialNetwork, f"The {side} group's network.")
    for side in ("reference", "comparison")
}
_CALIBRATED = described(
    Differential,
    selection="permutation keeps the share of chance edges below alpha, by shuffling the groups. "
    "bic, the Bayesian information criterion, finds some edges even between identical groups.",
)
_SPARSITY = described(
    JointGlasso,
    sparsity_penalty="The penalty on each group's own edges. By default, about the largest "
    "correlation that unrelated features would show by chance in groups of this size.",
)


def _estimator(
    method: type[Method],
    citations: Sequence[str],
    own: Arguments | None = None,
    outputs: Arguments | None = None,
) -> Callable[[Function], Function]:
    example: dict[str, Any] = {"table": Sample.TABLE, "taxonomy": Sample.TAXONOMY}
    if method.two_groups:
        example |= {"metadata": Sample.METADATA, "group_column": "group", "permutations": 39}
    outputs = outputs or (_CHANGES if method.two_groups else _NETWORK)
    limit = f"Takes up to {method.max_features:,} features after filtering."
    return ACTIONS.add(outputs, own, citations, example, limit)


def _variant(method: type[Method], name: str, help_: str) -> Arguments:
    return {name: described(method, variant=help_)["variant"]}


def _estimate(
    estimator: type[Method], loss: str | None = None, method: str | None = None, **arguments: Any
) -> list[Network]:
    return library.infer_all(
        estimator=estimator.name, variant=loss or method, progress=True, **plain_all(arguments)
    )


@_estimator(Cozine, ["ha2020cozine", "mcdavid2019hurdle"])
def cozine(
    table: biom.Table,
    taxonomy: TSVTaxonomyFormat = None,
    extra_tables: biom.Table = None,
    extra_taxonomies: TSVTaxonomyFormat = None,
    level: int | None = Preparation.level,
    min_prevalence: float = Preparation.min_prevalence,
    min_depth: int = Preparation.min_depth,
    metadata: Metadata = None,
    covariates: list = None,
    adjust_depth: bool = Adjusting.adjust_depth,
    selection: str = Cozine.selection,
    penalty: float | None = Cozine.penalty,
    reading_noise: bool = None,
    subject_column: str = None,
    time_column: str = None,
    missing_values: str = Preparation.missing_values,
    adjust_structure: bool = None,
    hidden_factors: int | None = Adjusting.hidden_factors,
    extra_levels: list = None,
    table_names: list = None,
    environment: list = None,
    measurements: Metadata = None,
    random_seed: int = Seeded.random_seed,
    n_threads: int = 1,
) -> Network:
    """Infer a network from presence and abundance (COZINE).

    Links two features if the presence or abundance of one predicts that of the other, given all the
    rest. Zeros are kept as zeros, and each edge says whether it comes from presence or from
    abundance.
    """
    return _estimate(Cozine, **locals())[0]


@_estimator(PartialCorrelation, ["benjamini1995fdr"])
def partial_correlation(
    table: biom.Table,
    taxonomy: TSVTaxonomyFormat = None,
    extra_tables: biom.Table = None,
    extra_taxonomies: TSVTaxonomyFormat = None,
    level: int | None = Preparation.level,
    min_prevalence: float = Preparation.min_prevalence,
    min_depth: int = Preparation.min_depth,
    metadata: Metadata = None,
    covariates: list = None,
    adjust_depth: bool = Adjusting.adjust_depth,
    alpha: float = PartialCorrelation.alpha,
    subject_column: str = None,
    time_column: str = None,
    missing_values: str = Preparation.missing_values,
    adjust_structure: bool = None,
    hidden_factors: int | None = Adjusting.hidden_factors,
    extra_levels: list = None,
    table_names: list = None,
    environment: list = None,
    measurements: Metadata = None,
    random_seed: int = Seeded.random_seed,
    n_threads: int = 1,
) -> Network:
    """Infer a network with a q-value for each edge.

    Tests each pair of features for a direct association, given their other neighbours. It works on
    ranks, and reads a zero as 'below this sample's detection limit'. This method is the plugin's
    own.
    """
    return _estimate(PartialCorrelation, **locals())[0]


@_estimator(
    Cdtr,
    ["he2019dtrace", "yuan2019cdtrace"],
    own=_variant(
        Cdtr,
        "loss",
        "cdtr is the paper's loss, acdtr its approximation, and cd-trace its forerunner.",
    ),
)
def cdtr(
    table: biom.Table,
    taxonomy: TSVTaxonomyFormat = None,
    extra_tables: biom.Table = None,
    extra_taxonomies: TSVTaxonomyFormat = None,
    level: int | None = Preparation.level,
    min_prevalence: float = Preparation.min_prevalence,
    min_depth: int = Preparation.min_depth,
    metadata: Metadata = None,
    covariates: list = None,
    adjust_depth: bool = Adjusting.adjust_depth,
    loss: str = Cdtr.variant,
    pseudocount: float = Cdtr.pseudocount,
    zero_replacement: str = Cdtr.zero_replacement,
    selection: str = Cdtr.selection,
    penalty: float | None = Cdtr.penalty,
    standardise: bool = None,
    subject_column: str = None,
    time_column: str = None,
    missing_values: str = Preparation.missing_values,
    adjust_structure: bool = None,
    hidden_factors: int | None = Adjusting.hidden_factors,
    extra_levels: list = None,
    table_names: list = None,
    environment: list = None,
    measurements: Metadata = None,
    random_seed: int = Seeded.random_seed,
    n_threads: int = 1,
) -> Network:
    """Infer a network by the D-trace loss (CDTr).

    Estimates direct associations between log abundances, allowing for the compositional nature of
    the data.
    """
    return _estimate(Cdtr, **locals())[0]


@_estimator(
    SpiecEasi,
    ["kurtz2015spieceasi", "meinshausen2006lasso", "friedman2008glasso"],
    own=_variant(
        SpiecEasi,
        "method",
        "mb regresses each feature on the others; glasso fits all features at once.",
    ),
)
def spiec_easi(
    table: biom.Table,
    taxonomy: TSVTaxonomyFormat = None,
    extra_tables: biom.Table = None,
    extra_taxonomies: TSVTaxonomyFormat = None,
    level: int | None = Preparation.level,
    min_prevalence: float = Preparation.min_prevalence,
    min_depth: int = Preparation.min_depth,
    metadata: Metadata = None,
    covariates: list = None,
    adjust_depth: bool = Adjusting.adjust_depth,
    method: str = SpiecEasi.variant,
    pseudocount: float = SpiecEasi.pseudocount,
    zero_replacement: str = SpiecEasi.zero_replacement,
    selection: str = SpiecEasi.selection,
    penalty: float | None = SpiecEasi.penalty,
    subject_column: str = None,
    time_column: str = None,
    missing_values: str = Preparation.missing_values,
    adjust_structure: bool = None,
    hidden_factors: int | None = Adjusting.hidden_factors,
    extra_levels: list = None,
    table_names: list = None,
    environment: list = None,
    measurements: Metadata = None,
    random_seed: int = Seeded.random_seed,
    n_threads: int = 1,
) -> Network:
    """Infer a network by SPIEC-EASI.

    Estimates direct associations between centred log-ratios.
    """
    return _estimate(SpiecEasi, **locals())[0]


@_estimator(Gcoda, ["fang2017gcoda"])
def gcoda(
    table: biom.Table,
    taxonomy: TSVTaxonomyFormat = None,
    extra_tables: biom.Table = None,
    extra_taxonomies: TSVTaxonomyFormat = None,
    level: int | None = Preparation.level,
    min_prevalence: float = Preparation.min_prevalence,
    min_depth: int = Preparation.min_depth,
    metadata: Metadata = None,
    covariates: list = None,
    adjust_depth: bool = Adjusting.adjust_depth,
    pseudocount: float = Gcoda.pseudocount,
    zero_replacement: str = Gcoda.zero_replacement,
    selection: str = Gcoda.selection,
    penalty: float | None = Gcoda.penalty,
    subject_column: str = None,
    time_column: str = None,
    missing_values: str = Preparation.missing_values,
    adjust_structure: bool = None,
    hidden_factors: int | None = Adjusting.hidden_factors,
    extra_levels: list = None,
    table_names: list = None,
    environment: list = None,
    measurements: Metadata = None,
    random_seed: int = Seeded.random_seed,
    n_threads: int = 1,
) -> Network:
    """Infer a network by gCoda.

    Estimates direct associations by the likelihood of logistic-normal proportions.
    """
    return _estimate(Gcoda, **locals())[0]


@_estimator(Ising, ["ravikumar2010ising"])
def ising(
    table: biom.Table,
    taxonomy: TSVTaxonomyFormat = None,
    extra_tables: biom.Table = None,
    extra_taxonomies: TSVTaxonomyFormat = None,
    level: int | None = Preparation.level,
    min_prevalence: float = Preparation.min_prevalence,
    min_depth: int = Preparation.min_depth,
    metadata: Metadata = None,
    covariates: list = None,
    adjust_depth: bool = Adjusting.adjust_depth,
    selection: str = Ising.selection,
    penalty: float | None = Ising.penalty,
    subject_column: str = None,
    time_column: str = None,
    missing_values: str = Preparation.missing_values,
    adjust_structure: bool = None,
    hidden_factors: int | None = Adjusting.hidden_factors,
    extra_levels: list = None,
    table_names: list = None,
    environment: list = None,
    measurements: Metadata = None,
    random_seed: int = Seeded.random_seed,
    n_threads: int = 1,
) -> Network:
    """Infer a network from presence and absence alone.

    Links two features if one's presence predicts the other's, given all the rest. A feature that is
    always present can have no edges.
    """
    return _estimate(Ising, **locals())[0]


@_estimator(Sparcc, ["friedman2012sparcc"])
def sparcc(
    table: biom.Table,
    taxonomy: TSVTaxonomyFormat = None,
    extra_tables: biom.Table = None,
    extra_taxonomies: TSVTaxonomyFormat = None,
    level: int | None = Preparation.level,
    min_prevalence: float = Preparation.min_prevalence,
    min_depth: int = Preparation.min_depth,
    metadata: Metadata = None,
    covariates: list = None,
    adjust_depth: bool = Adjusting.adjust_depth,
    pseudocount: float = Sparcc.pseudocount,
    alpha: float = Sparcc.alpha,
    permutations: int = Sparcc.permutations,
    subject_column: str = None,
    time_column: str = None,
    missing_values: str = Preparation.missing_values,
    adjust_structure: bool = None,
    hidden_factors: int | None = Adjusting.hidden_factors,
    extra_levels: list = None,
    table_names: list = None,
    environment: list = None,
    measurements: Metadata = None,
    random_seed: int = Seeded.random_seed,
    n_threads: int = 1,
) -> Network:
    """Find correlated features by SparCC.

    Estimates correlations between absolute abundances, and keeps those that a permutation test
    confirms. It also links features that only share a neighbour. It needs counts.
    """
    return _estimate(Sparcc, **locals())[0]


@_estimator(Cclasso, ["fang2015cclasso"])
def cclasso(
    table: biom.Table,
    taxonomy: TSVTaxonomyFormat = None,
    extra_tables: biom.Table = None,
    extra_taxonomies: TSVTaxonomyFormat = None,
    level: int | None = Preparation.level,
    min_prevalence: float = Preparation.min_prevalence,
    min_depth: int = Preparation.min_depth,
    metadata: Metadata = None,
    covariates: list = None,
    adjust_depth: bool = Adjusting.adjust_depth,
    pseudocount: float = Cclasso.pseudocount,
    zero_replacement: str = Cclasso.zero_replacement,
    penalty: float | None = Cclasso.penalty,
    alpha: float = Cclasso.alpha,
    permutations: int = Cclasso.permutations,
    subject_column: str = None,
    time_column: str = None,
    missing_values: str = Preparation.missing_values,
    adjust_structure: bool = None,
    hidden_factors: int | None = Adjusting.hidden_factors,
    extra_levels: list = None,
    table_names: list = None,
    environment: list = None,
    measurements: Metadata = None,
    random_seed: int = Seeded.random_seed,
    n_threads: int = 1,
) -> Network:
    """Find correlated features by CCLasso.

    Estimates sparse correlations between absolute abundances by cross-validation, and keeps those
    that a permutation test confirms. It also links features that only share a neighbour.
    """
    return _estimate(Cclasso, **locals())[0]


@_estimator(
    Dcdtr,
    ["he2019dtrace", "zhao2014differential"],
    own=_variant(
        Dcdtr,
        "loss",
        "dcdtr is the D-trace paper's loss; l1-min is the slower method of Zhao et al.",
    )
    | _CALIBRATED,
)
def dcdtr(
    table: biom.Table,
    metadata: Metadata,
    group_column: str,
    taxonomy: TSVTaxonomyFormat = None,
    extra_tables: biom.Table = None,
    extra_taxonomies: TSVTaxonomyFormat = None,
    level: int | None = Preparation.level,
    min_prevalence: float = Preparation.min_prevalence,
    min_depth: int = Preparation.min_depth,
    covariates: list = None,
    adjust_depth: bool = Adjusting.adjust_depth,
    reference: str = None,
    comparison: str = None,
    strata_column: str = None,
    subject_column: str = None,
    permutations: int = Dcdtr.permutations,
    alpha: float = Dcdtr.alpha,
    loss: str = Dcdtr.variant,
    pseudocount: float = Dcdtr.pseudocount,
    zero_replacement: str = Dcdtr.zero_replacement,
    selection: str = Dcdtr.selection,
    penalty: float | None = Dcdtr.penalty,
    standardise: bool = None,
    match_depths: bool = None,
    time_column: str = None,
    missing_values: str = Preparation.missing_values,
    adjust_structure: bool = None,
    hidden_factors: int | None = Adjusting.hidden_factors,
    extra_levels: list = None,
    table_names: list = None,
    environment: list = None,
    measurements: Metadata = None,
    random_seed: int = Seeded.random_seed,
    n_threads: int = 1,
) -> Network:
    """Find the associations that differ between two groups (DCDTr).

    Estimates the difference between two groups' networks directly. Each edge shows the association
    in both groups, and whether it was gained, lost, reversed or changed in strength.
    """
    return _estimate(Dcdtr, **locals())[0]


@_estimator(
    JointGlasso,
    ["danaher2014joint"],
    own=_variant(
        JointGlasso,
        "method",
        "fused pulls the groups' weights to be equal; group only makes them share edges.",
    )
    | _CALIBRATED
    | _SPARSITY,
    outputs=_BOTH,
)
def joint_glasso(
    table: biom.Table,
    metadata: Metadata,
    group_column: str,
    taxonomy: TSVTaxonomyFormat = None,
    extra_tables: biom.Table = None,
    extra_taxonomies: TSVTaxonomyFormat = None,
    level: int | None = Preparation.level,
    min_prevalence: float = Preparation.min_prevalence,
    min_depth: int = Preparation.min_depth,
    covariates: list = None,
    adjust_depth: bool = Adjusting.adjust_depth,
    reference: str = None,
    comparison: str = None,
    strata_column: str = None,
    subject_column: str = None,
    permutations: int = JointGlasso.permutations,
    alpha: float = JointGlasso.alpha,
    method: str = JointGlasso.variant,
    pseudocount: float = JointGlasso.pseudocount,
    zero_replacement: str = JointGlasso.zero_replacement,
    selection: str = JointGlasso.selection,
    penalty: float | None = JointGlasso.penalty,
    sparsity_penalty: float | None = JointGlasso.sparsity_penalty,
    match_depths: bool = None,
    time_column: str = None,
    missing_values: str = Preparation.missing_values,
    adjust_structure: bool = None,
    hidden_factors: int | None = Adjusting.hidden_factors,
    extra_levels: list = None,
    table_names: list = None,
    environment: list = None,
    measurements: Metadata = None,
    random_seed: int = Seeded.random_seed,
    n_threads: int = 1,
) -> tuple[Network, Network, Network]:
    """Infer two groups' networks together, and their difference.

    Fits both groups at once, so that an edge which is clear in one is more easily found in the
    other. penalty sets how strongly the groups are tied together.
    """
    changes, in_reference, in_comparison = _estimate(JointGlasso, **locals())
    return changes, in_reference, in_comparison


@ACTIONS.add(
    {"transformed_table": Argument(FeatureTable[ZeroPreservingCLR], "The log-ratios.")},
    citations=["ha2020cozine"],
    example={"table": Sample.TABLE},
)
def transform(table: biom.Table) -> biom.Table:
    """Take centred log-ratios and keep the zeros.

    Replaces each non-zero count by its logarithm, less the sample's mean logarithm over its present
    features. Zeros stay zero, and no pseudocount is needed. The estimators take the raw table, not
    this one.
    """
    return library.transform(table)
