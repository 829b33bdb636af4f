"""From tables to a network: the entry point of the plain Python library."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import wraps
from typing import ParamSpec

import biom
import numpy as np
import pandas as pd

from q2_micronet.estimators.problem import Estimate
from q2_micronet.estimators.registry import Fitted, estimator, fit
from q2_micronet.messages import Note, counted, note
from q2_micronet.network import Network
from q2_micronet.prepare.inputs import read_inputs
from q2_micronet.prepare.log_ratios import zero_preserving_clr
from q2_micronet.prepare.study import Study, abundances, prepare
from q2_micronet.prepare.tables import AnyTable, Table
from q2_micronet.record import Convergence, Record
from q2_micronet.settings.recipe import DEFAULT_ESTIMATOR, Adjusting, Preparation, Recipe, Seeded
from q2_micronet.workers import Workers, single_threaded_blas

Arguments = ParamSpec("Arguments")

_FEW_SAMPLES = 50
_DIGITS = 6


def infer_all(
    table: AnyTable,
    taxonomy: pd.Series | None = None,
    extra_tables: Mapping[str, AnyTable] | None = None,
    extra_taxonomies: Mapping[str, pd.Series] | None = None,
    metadata: pd.DataFrame | None = None,
    n_threads: int | str = 1,
    progress: bool = False,
    *,
    estimator: str = DEFAULT_ESTIMATOR,
    variant: str | None = None,
    level: int | None = Preparation.level,
    extra_levels: Sequence[int] | None = None,
    table_names: Sequence[str] | None = None,
    min_prevalence: float = Preparation.min_prevalence,
    min_depth: int = Preparation.min_depth,
    covariates: Sequence[str] | None = None,
    environment: Sequence[str] | None = None,
    measurements: pd.DataFrame | None = None,
    subject_column: str | None = None,
    time_column: str | None = None,
    missing_values: str = Preparation.missing_values,
    adjust_depth: bool = Adjusting.adjust_depth,
    adjust_structure: bool | None = None,
    hidden_factors: int | None = None,
    group_column: str | None = None,
    trend_column: str | None = None,
    study_column: str | None = None,
    reference: str | None = None,
    comparison: str | None = None,
    strata_column: str | None = None,
    match_depths: bool | None = None,
    pseudocount: float | None = None,
    zero_replacement: str | None = None,
    standardise: bool | None = None,
    reading_noise: bool | None = None,
    selection: str | None = None,
    penalty: float | None = None,
    sparsity_penalty: float | None = None,
    alpha: float | None = None,
    permutations: int | None = None,
    random_seed: int = Seeded.random_seed,
) -> list[Network]:
    """Estimate a network. `infer_all` adds each group's own, if the estimator fits those too.

    A setting that is None takes the estimator's default, as in the action of the same name.

    Args:
        table: Counts or proportions: a `biom.Table`, or a DataFrame with samples in rows.
        taxonomy: Each feature's lineage, by ID.
        extra_tables: Other domains of the same samples, by name. Each is its own composition.
        extra_taxonomies: Their taxonomies, under the same names or in the same order.
        metadata: The samples' values in the columns that are named below, by sample ID.
        n_threads: How many threads to use, or 'auto'. It never changes the result.
        progress: Whether to show progress bars.
        estimator: The name of the action, such as 'cozine' or 'partial_correlation'.
        variant: That action's `loss` or `method`.
        level: Sum the counts to this taxonomic level first.
        extra_levels: A level for each extra table, or 0 for none. By default, `level`.
        table_names: A name for each table, the main one first.
        min_prevalence: Keep features that are present in this share of the samples.
        min_depth: Keep samples that have this many reads.
        covariates: Columns to adjust for. A numeric one gets a smooth curve.
        environment: Columns that become nodes. The other edges are conditional on them.
        measurements: Samples by things that were measured, each of which becomes a node.
        subject_column: The column that says whom each sample came from.
        time_column: The column that says when, in numbers or ISO dates.
        missing_values: 'refuse' or 'drop' samples that are blank in a named column.
        adjust_depth: Allow for how deeply each sample was read.
        adjust_structure: Find related samples, separate communities and a dominant gradient in the
            table, and adjust for them. By default, as `adjust_depth`.
        hidden_factors: Take out this many principal components, not communities and gradients.
        group_column: For estimators that compare groups, the column that holds them.
        trend_column: For 'differential_edges', a column of numbers in place of groups.
        study_column: For 'meta_analysis', the column that holds the cohorts.
        reference: The group to compare against.
        comparison: The group of interest.
        strata_column: A column within whose values the groups are shuffled.
        match_depths: Thin reads until the groups are equally deep, and each feature is equally
            common in them. By default, as `adjust_depth`.
        pseudocount: Added to each count before logarithms are taken.
        zero_replacement: 'pseudocount' or 'multiplicative'.
        standardise: For D-trace, put features on one scale. By default, as `adjust_depth`.
        reading_noise: For COZINE, allow for noise in low counts. By default, as `adjust_depth`.
        selection: The rule that chooses the penalty.
        penalty: Use this penalty, and skip selection.
        sparsity_penalty: For 'joint_glasso', the penalty on each group's own edges.
        alpha: The false discovery rate, for estimators that test their edges.
        permutations: How many shuffles those tests use.
        random_seed: The same seed gives the same network.

    Raises:
        ValueError: The input or a setting cannot be used. The message says why.
    """
    settings = dict(locals())
    inputs = [settings.pop(name) for name in ("table", "taxonomy", "extra_tables")]
    inputs.append(settings.pop("extra_taxonomies"))
    del settings["metadata"], settings["measurements"], settings["n_threads"], settings["progress"]
    recipe, workers = Recipe.of(**settings), Workers.of(n_threads, progress)
    if recipe.contrast and not recipe.method.grouped:
        raise ValueError(
            f"{estimator} does not compare groups. Leave them out, or use differential_edges."
        )
    study = prepare(read_inputs(recipe, *inputs), metadata, recipe, measurements)
    with single_threaded_blas():
        fitted = fit(study.data, study.recipe, workers)
        return _networks(study.described(fitted.adjustment, fitted.estimate.adjustments), fitted)


def _first(function: Callable[Arguments, list[Network]]) -> Callable[Arguments, Network]:
    @wraps(function, assigned=("__doc__", "__module__"))
    def infer(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Network:
        return function(*arguments, **keywords)[0]

    infer.__qualname__ = infer.__name__  # pickle looks a function up by this name
    return infer


infer = _first(infer_all)


def transform(table: biom.Table) -> biom.Table:
    """The zero-preserving clr of a table, in the table's own order."""
    read = Table.read(table)
    rows = read.samples.get_indexer(table.ids("sample"))
    columns = read.features.get_indexer(table.ids("observation"))
    values = zero_preserving_clr(read.values)[rows][:, columns]
    return biom.Table(values.T, table.ids("observation"), table.ids("sample"))


def _networks(study: Study, fitted: Fitted) -> list[Network]:
    module, estimate = estimator(study.recipe), fitted.estimate
    nodes, notes = fitted.redundancy.marked(study.nodes)
    record = study.record(module.WEIGHT, [*fitted.notes, *notes])
    differential = replace(record, differential=study.recipe.method.compares)
    networks = [_network(study, nodes, estimate, differential)]
    for group, own in enumerate(estimate.groups):
        data = study.data.samples(study.data.design.groups == group)
        origin = replace(study.origin, group_network=group)
        record = replace(record, weight=module.GROUP_WEIGHT, n_samples=data.n_samples)
        own_nodes = nodes.assign(**abundances(data))
        networks.append(_network(study, own_nodes, own, replace(record, origin=origin)))
    return networks


def _network(study: Study, nodes: pd.DataFrame, estimate: Estimate, record: Record) -> Network:
    estimate = estimate.named(nodes.index.to_numpy())
    ends = {"source": estimate.pairs[:, 0], "target": estimate.pairs[:, 1]}
    columns = {name: rounded(values) for name, values in estimate.columns.items()}
    record = replace(
        record,
        selection=estimate.selection,
        responses=estimate.responses,
        convergence=Convergence(bool(estimate.converged)),
        notes=(*record.notes, *_cautions(estimate, record.n_samples or 0), *estimate.notes),
    )
    return Network.build(nodes, pd.DataFrame(ends | columns), record, study.inventory)


def rounded(values: np.ndarray) -> np.ndarray:
    """To significant digits, so that a tiny weight or p-value does not become zero."""
    if values.dtype.kind != "f":
        return values.astype(object) if values.dtype.kind == "U" else values
    return np.array([float(f"{value:.{_DIGITS}g}") for value in values.tolist()])


def _cautions(estimate: Estimate, n_samples: int) -> list[Note]:
    messages = []
    if n_samples < _FEW_SAMPLES:
        messages.append(
            f"With {counted(n_samples, 'sample')}, only strong associations can be seen."
        )
    if not estimate.converged:
        messages.append(
            "The solver stopped before it met its tolerance, so weak edges may be inexact. A "
            "higher penalty or min_prevalence makes the problem easier."
        )
    if not len(estimate.pairs):
        messages.append("No association had enough evidence, so the network has no edges.")
    return [note("fit", message) for message in messages]
