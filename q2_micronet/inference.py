"""From tables to a network: the entry point of the plain Python library."""

from collections.abc import Mapping
from typing import Any

import biom
import numpy as np
import pandas as pd

from q2_micronet.estimators.problem import Estimate
from q2_micronet.estimators.registry import Fitted, estimator, fit
from q2_micronet.messages import Note, counted, note
from q2_micronet.network import Network
from q2_micronet.prepare.log_ratios import zero_preserving_clr
from q2_micronet.prepare.study import Study, as_domains, prepare
from q2_micronet.prepare.tables import AnyTable, Table
from q2_micronet.recipe import Recipe
from q2_micronet.workers import Workers

_FEW_SAMPLES = 50
_DECIMALS = 6


def infer(table: AnyTable, **arguments: Any) -> Network:
    """One network. Takes what `infer_all` takes."""
    return infer_all(table, **arguments)[0]


def infer_all(
    table: AnyTable,
    taxonomy: pd.Series | None = None,
    extra_tables: Mapping[str, AnyTable] | None = None,
    extra_taxonomies: Mapping[str, pd.Series] | None = None,
    metadata: pd.DataFrame | None = None,
    n_threads: int | str = 1,
    progress: bool = False,
    **settings: Any,
) -> list[Network]:
    """The network, followed by each group's own if the estimator fits those too.

    `settings` are the fields of `Recipe`, such as `estimator="cdtr"` or `level=6`.
    """
    domains = as_domains(table, taxonomy, extra_tables, extra_taxonomies)
    study = prepare(domains, metadata, Recipe(**settings))
    fitted = fit(study.data, study.recipe, Workers.of(n_threads, progress))
    estimate, recipe, module = fitted.estimate, study.recipe, estimator(study.recipe)
    model: dict[str, Any] = study.model() | {
        "weight": module.WEIGHT,
        "selection": estimate.selection,
        "convergence": {"converged": bool(estimate.converged)},
        "notes": study.notes + _cautions(study, fitted) + estimate.notes,
    }
    is_penalty = estimate.selection["x_label"] == "Penalty"
    model["recipe"]["chosen_penalty"] = estimate.selection["chosen"] if is_penalty else None
    networks = [_network(study, estimate, model | {"differential": recipe.method.two_groups})]
    for side, group in enumerate(estimate.groups):
        own = {"weight": module.GROUP_WEIGHT, "recipe": model["recipe"] | {"group_network": side}}
        networks.append(_network(study, group, model | own))
    return networks


def transform(table: biom.Table) -> biom.Table:
    """The zero-preserving clr of a table, in the table's own order."""
    read = Table.read(table)
    rows = read.samples.get_indexer(table.ids("sample"))
    columns = read.features.get_indexer(table.ids("observation"))
    values = zero_preserving_clr(read.values)[rows][:, columns]
    return biom.Table(values.T, table.ids("observation"), table.ids("sample"))


def _network(study: Study, estimate: Estimate, model: dict[str, Any]) -> Network:
    ids = study.nodes.index.to_numpy()
    ends = {"source": ids[estimate.pairs[:, 0]], "target": ids[estimate.pairs[:, 1]]}
    columns = {name: rounded(values) for name, values in estimate.columns.items()}
    return Network.build(study.nodes, pd.DataFrame(ends | columns), model)


def rounded(values: np.ndarray) -> np.ndarray:
    """To significant digits, so that a tiny weight or p-value does not become zero."""
    if values.dtype.kind != "f":
        return values.astype(object) if values.dtype.kind == "U" else values
    return np.array([float(f"{value:.{_DECIMALS}g}") for value in values])


def _cautions(study: Study, fitted: Fitted) -> list[Note]:
    ids, data, notes = study.nodes.index, study.data, []
    if fitted.constant.any():
        where = " of a group" if study.recipe.method.two_groups else ""
        message = f"These features have the same count in every sample{where}, and so no edges."
        notes.append(note(message, ids[fitted.constant]))
    copies = ~fitted.used & ~fitted.constant
    for original in np.unique(fitted.original[copies]):
        message = (
            f"These features are identical to {ids[original]!r} in every sample. It stands for "
            "them, and they have no edges of their own."
        )
        notes.append(note(message, ids[copies & (fitted.original == original)]))
    if data.n_samples < _FEW_SAMPLES:
        notes.append(
            note(f"With {counted(data.n_samples, 'sample')}, only strong associations can be seen.")
        )
    if not fitted.estimate.converged:
        message = (
            "The solver stopped before it met its tolerance, so weak edges may be inexact. A "
            "higher penalty or min_prevalence makes the problem easier."
        )
        notes.append(note(message))
    if not len(fitted.estimate.pairs):
        notes.append(note("No association had enough evidence, so the network has no edges."))
    return notes
