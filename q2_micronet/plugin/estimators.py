"""One action per published method."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import biom
from q2_types.feature_table import FeatureTable
from qiime2.plugin import Plugin

from q2_micronet.network import Network
from q2_micronet.plugin import arguments as shared
from q2_micronet.plugin.arguments import choice, positive
from q2_micronet.plugin.calling import library
from q2_micronet.plugin.declaring import Action, Argument, Output
from q2_micronet.plugin.examples import Sample
from q2_micronet.plugin.types import DifferentialNetwork, MicrobialNetwork, ZeroPreservingCLR
from q2_micronet.recipe import METHODS

_NETWORK = Output("network", MicrobialNetwork, Network, "The associations that were found.")
_DIFFERENCE = Output("network", DifferentialNetwork, Network, "The associations that changed.")
_PENALISED = [shared.SELECTION, shared.PENALTY]
_ZEROS = [
    shared.PSEUDOCOUNT,
    choice(
        "zero_replacement",
        ("pseudocount", "multiplicative"),
        "multiplicative replaces only the zeros, by the Bayesian rule of the D-trace paper.",
    ),
]
_CALIBRATED = [
    choice(
        "selection",
        METHODS["dcdtr"].selections,
        "permutation keeps the share of chance edges below alpha, by shuffling the groups. bic is "
        "the source paper's rule, which finds some edges even between identical groups.",
    ),
    shared.PENALTY,
]


def _estimate(estimator: str, **arguments: Any) -> Network | tuple[Network, ...]:
    variant = arguments.pop("loss", None) or arguments.pop("method", None)
    networks = library("inference.infer_all")(
        estimator=estimator, variant=variant, progress=True, **arguments
    )
    return networks[0] if len(networks) == 1 else tuple(networks)


def _estimator(
    name: str,
    title: str,
    description: str,
    own: Sequence[Argument],
    citations: Sequence[str],
    more_outputs: Sequence[Output] = (),
) -> Action:
    example: dict[str, Any] = {"table": Sample.TABLE, "taxonomy": Sample.TAXONOMY}
    preparation, output = shared.PREPARATION, _NETWORK
    if METHODS[name].two_groups:
        preparation, output = shared.TWO_GROUP_PREPARATION, _DIFFERENCE
        example |= {"metadata": Sample.METADATA, "group_column": "group", "permutations": 39}
    return Action(
        name,
        partial(_estimate, name),
        title,
        f"{description} Takes up to {METHODS[name].max_features:,} features after filtering.",
        [*preparation, *own, *shared.RUNNING],
        [output, *more_outputs],
        citations=citations,
        example=example,
    )


ESTIMATORS = [
    _estimator(
        "cozine",
        "Infer a network from presence and abundance (COZINE)",
        "Links two features if the presence or abundance of one predicts that of the other, given "
        "all the rest. Zeros are kept as zeros, and each edge says whether it comes from presence "
        "or from abundance.",
        _PENALISED,
        ["ha2020cozine", "mcdavid2019hurdle"],
    ),
    _estimator(
        "partial_correlation",
        "Infer a network with a q-value for each edge",
        "Tests each pair of features for a direct association, given their other neighbours. It "
        "works on ranks, and reads a zero as 'below this sample's detection limit'. This method "
        "is the plugin's own.",
        [shared.ALPHA],
        ["benjamini1995fdr"],
    ),
    _estimator(
        "cdtr",
        "Infer a network by the D-trace loss (CDTr)",
        "Estimates direct associations between log abundances, allowing for the compositional "
        "nature of the data.",
        [
            choice(
                "loss",
                METHODS["cdtr"].variants,
                "cdtr is the paper's loss, acdtr its approximation, and cd-trace its forerunner.",
            ),
            *_ZEROS,
            *_PENALISED,
        ],
        ["he2019dtrace", "yuan2019cdtrace"],
    ),
    _estimator(
        "spiec_easi",
        "Infer a network by SPIEC-EASI",
        "Estimates direct associations between centred log-ratios.",
        [
            choice(
                "method",
                METHODS["spiec_easi"].variants,
                "mb regresses each feature on the others; glasso fits all features at once.",
            ),
            *_ZEROS,
            *_PENALISED,
        ],
        ["kurtz2015spieceasi", "meinshausen2006lasso", "friedman2008glasso"],
    ),
    _estimator(
        "gcoda",
        "Infer a network by gCoda",
        "Estimates direct associations by the likelihood of logistic-normal proportions.",
        [*_ZEROS, *_PENALISED],
        ["fang2017gcoda"],
    ),
    _estimator(
        "ising",
        "Infer a network from presence and absence alone",
        "Links two features if one's presence predicts the other's, given all the rest. A feature "
        "that is always present can have no edges.",
        _PENALISED,
        ["ravikumar2010ising"],
    ),
    _estimator(
        "sparcc",
        "Find correlated features by SparCC",
        "Estimates correlations between absolute abundances, and keeps those that a permutation "
        "test confirms. Unlike the other methods, it also links features that only share a "
        "neighbour. It needs counts.",
        [shared.PSEUDOCOUNT, shared.ALPHA, shared.PERMUTATIONS.but(default=40)],
        ["friedman2012sparcc"],
    ),
    _estimator(
        "cclasso",
        "Find correlated features by CCLasso",
        "Estimates sparse correlations between absolute abundances by cross-validation, and keeps "
        "those that a permutation test confirms. It also links features that only share a "
        "neighbour.",
        [*_ZEROS, shared.PENALTY, shared.ALPHA, shared.PERMUTATIONS.but(default=40)],
        ["fang2015cclasso"],
    ),
    _estimator(
        "dcdtr",
        "Find the associations that differ between two groups (DCDTr)",
        "Estimates the difference between two groups' networks directly. Each edge shows the "
        "association in both groups, and whether it was gained, lost, reversed or changed in "
        "strength.",
        [
            choice(
                "loss",
                METHODS["dcdtr"].variants,
                "dcdtr is the D-trace paper's loss; l1-min is the slower method of Zhao et al.",
            ),
            *_ZEROS,
            *_CALIBRATED,
        ],
        ["he2019dtrace", "zhao2014differential"],
    ),
    _estimator(
        "joint_glasso",
        "Infer two groups' networks together, and their difference",
        "Fits both groups at once, so that each borrows strength from the other. penalty is the "
        "one that ties the groups together.",
        [
            choice(
                "method",
                METHODS["joint_glasso"].variants,
                "fused pulls the groups' weights to be equal; group only makes them share edges.",
            ),
            *_ZEROS,
            *_CALIBRATED,
            positive(
                "sparsity_penalty",
                None,
                "The penalty on each group's own edges. By default, the level of chance.",
            ),
        ],
        ["danaher2014joint"],
        [
            Output(f"{side}_network", MicrobialNetwork, Network, f"The {side} group's network.")
            for side in ("reference", "comparison")
        ],
    ),
]

TRANSFORM = Action(
    "transform",
    library("inference.transform"),
    "Take centred log-ratios and keep the zeros",
    "Replaces each non-zero count by its logarithm, less the sample's mean logarithm over its "
    "present features. Zeros stay zero, and no pseudocount is needed. The estimators take the raw "
    "table, not this one.",
    [shared.TABLE],
    [Output("transformed_table", FeatureTable[ZeroPreservingCLR], biom.Table, "The log-ratios.")],
    citations=["ha2020cozine"],
    example={"table": Sample.TABLE},
)


def register(plugin: Plugin) -> None:
    for action in (*ESTIMATORS, TRANSFORM):
        action.register(plugin)
