"""The pipelines that refit many times, and the hidden steps that they fan out."""

from pathlib import Path
from typing import Any

from qiime2.plugin import Choices, List, Plugin, Str, TypeMatch, Visualization

from q2_micronet.network import Network
from q2_micronet.plugin import arguments as shared
from q2_micronet.plugin import pipelines
from q2_micronet.plugin.arguments import choice, count
from q2_micronet.plugin.calling import library, plain
from q2_micronet.plugin.declaring import REQUIRED, Action, Argument, Output
from q2_micronet.plugin.examples import Sample
from q2_micronet.plugin.types import DifferentialNetwork, MicrobialNetwork, MicronetReplicates
from q2_micronet.recipe import METHODS, Recipe
from q2_micronet.replicates import Batch

_SCHEMES = ("subsample", "bootstrap", "half")
_RESAMPLING = choice(
    "resampling",
    _SCHEMES,
    "subsample draws 80% of the samples. bootstrap draws with replacement, as the COZINE paper "
    "does, which flatters edges. half draws half: the D-trace paper's reproducibility.",
)
_REPLICATES = count("n_replicates", 100, "How many times the network is estimated again.")
_BATCH_SIZE = count(
    "batch_size", 50, "Refits per task. Tasks are what Parsl spreads, and what a rerun reuses."
)
_SOURCE = [
    shared.TABLE.but(help="The table that the network was estimated from."),
    shared.EXTRA_TABLES.but(help="The extra tables that the network was estimated from."),
    shared.METADATA,
    shared.SUBJECT_COLUMN,
]
_BATCHES = Argument("batches", List[MicronetReplicates], Batch, REQUIRED, "The finished refits.")
_SINGLE = [name for name, method in METHODS.items() if not method.two_groups]


def _any_estimator(default: str) -> list[Argument]:
    """The settings of whichever single-network estimator `method` names."""
    variants = [variant for name in _SINGLE for variant in METHODS[name].variants]
    return [
        Argument("method", Str % Choices(_SINGLE), str, default, "The estimator."),
        Argument(
            "variant",
            Str % Choices(variants),
            str,
            None,
            "The loss of cdtr, or the method of spiec_easi.",
        ),
        shared.PSEUDOCOUNT,
        shared.SELECTION,
        shared.PENALTY,
    ]


def _refit(
    table: Any,
    network: Network,
    extra_tables: Any,
    metadata: Any,
    subject_column: str | None,
    resampling: str,
    first: int,
    last: int,
    random_seed: int,
    n_threads: int,
) -> Batch:
    from q2_micronet.analysis.resampling import Refitter
    from q2_micronet.workers import Workers

    tables = [table, *plain(extra_tables or {}).values()]
    refitter = Refitter.of(network, tables, plain(metadata), subject_column)
    workers = Workers.of(n_threads, progress=True)
    return Batch(refitter.replicates(resampling, range(first, last + 1), random_seed, workers))


def _add_stability(network: Network, batches: list[Batch], resampling: str) -> Network:
    replicates = [replicate for batch in batches for replicate in batch]
    return library("analysis.stability.with_stability")(network, replicates, resampling)


def _plan_test(method: str, selection: str, **arguments: Any) -> Network:
    from q2_micronet.analysis.permutation_test import plan_test
    from q2_micronet.prepare.study import as_domains, prepare

    inputs = ("table", "taxonomy", "extra_tables", "extra_taxonomies")
    domains = as_domains(*(plain(arguments.pop(name)) for name in inputs))
    metadata = plain(arguments.pop("metadata"))
    # The default rule means nothing to an estimator that tests its edges; another is refused.
    rule = None if selection == shared.SELECTION.default else selection
    return plan_test(prepare(domains, metadata, Recipe(method, selection=rule, **arguments)))


def _report_test(output_dir: str | Path, plan: Network, batches: list[Batch]) -> None:
    replicates = [replicate for batch in batches for replicate in batch]
    result = library("analysis.permutation_test.permutation_test")(plan, replicates)
    library("report.differential_test.differential_test")(output_dir, result)


def register(plugin: Plugin) -> None:
    same = TypeMatch([MicrobialNetwork, DifferentialNetwork])
    stable = Output("stable_network", same, Network, "The network, with each edge's stability.")
    tested = [*shared.TWO_GROUP_PREPARATION, *_any_estimator("partial_correlation"), shared.SEED]
    step = "A step of bootstrap or differential-test. It is not meant to be run alone."
    actions = [
        Action(
            "_refit",
            _refit,
            "Refit one batch of replicates",
            step,
            [
                *_SOURCE,
                shared.NETWORK,
                choice("resampling", (*_SCHEMES, "permutation"), "How samples are drawn."),
                count("first", 0, "The number of the first replicate.", 0),
                count("last", 0, "The number of the last replicate.", 0),
                *shared.RUNNING,
            ],
            [Output("batch", MicronetReplicates, Batch, "The refits.")],
        ),
        Action(
            "_add_stability",
            _add_stability,
            "Summarise replicates as stability",
            step,
            [shared.NETWORK.but(type=same), _BATCHES, _RESAMPLING],
            [stable],
        ),
        Action(
            "_plan_test",
            _plan_test,
            "Prepare two groups for a permutation test",
            step,
            tested,
            [Output("plan", MicrobialNetwork, Network, "The study, as a network with no edges.")],
        ),
        Action(
            "_report_test",
            _report_test,
            "Summarise permutations as a test",
            step,
            [shared.NETWORK.but(name="plan", help="The prepared study."), _BATCHES],
            kind="visualizer",
        ),
        Action(
            "bootstrap",
            pipelines.bootstrap,
            "Measure how stable each edge is",
            "Estimates the network again on resampled data, with the settings stored in it, and "
            "adds to each edge the share of replicates that found it. Runs on threads, or on "
            "Parsl with --parallel-config; a failed run resumes from its finished batches.",
            [
                _SOURCE[0],
                shared.NETWORK.but(type=same, help="The output of any estimator."),
                *_SOURCE[1:],
                _REPLICATES,
                _RESAMPLING,
                _BATCH_SIZE,
                *shared.RUNNING,
            ],
            [stable],
            "pipeline",
            ["ha2020cozine", "he2019dtrace"],
            {"table": Sample.TABLE, "network": Sample.NETWORK, "n_replicates": 10},
        ),
        Action(
            "differential_test",
            pipelines.differential_test,
            "Test whether two groups' networks differ",
            "Estimates each group's network, then again after shuffling the groups, and tests the "
            "whole network, its summary statistics and each feature's links. The groups are "
            "brought to the same size and depth first. Fans out on Parsl as bootstrap does.",
            [*tested, _BATCH_SIZE, shared.THREADS],
            [Output("visualization", Visualization, None, "The tests.")],
            "pipeline",
            example={
                "table": Sample.TABLE,
                "metadata": Sample.METADATA,
                "group_column": "group",
                "permutations": 19,
            },
        ),
        Action(
            "core_analysis",
            pipelines.core_analysis,
            "From a table to a network and its figures",
            "Infers a network, measures each edge's stability, finds modules and hubs, and makes "
            "the explorer, stability and assortativity pages.",
            [
                *shared.PREPARATION,
                *_any_estimator("cozine"),
                shared.ALPHA,
                _REPLICATES,
                _RESAMPLING,
                shared.SUBJECT_COLUMN,
                _BATCH_SIZE,
                *shared.RUNNING,
            ],
            [
                Output("network", MicrobialNetwork, None, "With stability and topology."),
                Output("explorer", Visualization, None, "The interactive network."),
                Output("stability_plot", Visualization, None, "Which edges to trust."),
                Output("assortativity_plot", Visualization, None, "Whether relatives go together."),
            ],
            "pipeline",
            example={"table": Sample.TABLE, "taxonomy": Sample.TAXONOMY, "n_replicates": 10},
        ),
    ]
    for action in actions:
        action.register(plugin)
