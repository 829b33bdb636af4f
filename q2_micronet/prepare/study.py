"""Choose the samples and features of a study, and build its data.

`prepare` makes the choices and writes them down as a design; `restore` builds the same data
from the tables and that design alone, which is how a network is refitted later.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from q2_micronet.arrays import Bools
from q2_micronet.messages import Note, counted, listed, note
from q2_micronet.prepare import metadata as sample_metadata
from q2_micronet.prepare import taxonomy
from q2_micronet.prepare.data import MIN_FEATURES, MIN_SAMPLES, Data
from q2_micronet.prepare.limits import check_size
from q2_micronet.prepare.relabelling import check_relabelling
from q2_micronet.prepare.tables import AnyTable, Table
from q2_micronet.recipe import Recipe

#: Node IDs, each with the table's features that are summed into it.
Members = dict[str, list[str]]


@dataclass(frozen=True)
class Domain:
    """One table, such as 16S or ITS, with its taxonomy."""

    name: str
    table: Table
    taxonomy: pd.Series | None = None


@dataclass(frozen=True)
class Study:
    data: Data
    nodes: pd.DataFrame
    recipe: Recipe
    #: JSON: with the tables, enough to `restore` the data.
    design: dict[str, Any]
    notes: list[Note]

    def model(self) -> dict[str, Any]:
        """The part of a network's model.json that does not depend on the fit."""
        return {
            "method": self.recipe.estimator,
            "n_samples": self.data.n_samples,
            "recipe": self.recipe.to_json() | {"design": self.design},
            "notes": self.notes,
        }


def as_domains(
    table: AnyTable,
    taxonomy: pd.Series | None = None,
    extra_tables: Mapping[str, AnyTable] | None = None,
    extra_taxonomies: Mapping[str, pd.Series] | None = None,
) -> list[Domain]:
    """Pair each table with its taxonomy: by name where the names agree, else by position."""
    tables, taxonomies = extra_tables or {}, extra_taxonomies or {}
    if not taxonomies.keys() <= tables.keys():
        if len(taxonomies) != len(tables):
            raise ValueError(
                f"There are {counted(len(tables), 'extra table')} but {len(taxonomies)} extra "
                "taxonomies. Give one per table, in the same order or under the same names."
            )
        taxonomies = dict(zip(tables, taxonomies.values()))
    domains = [Domain("table-1", Table.read(table), taxonomy)]
    for number, (key, extra) in enumerate(tables.items(), 2):
        # QIIME 2 numbers the members of a collection that has no names.
        name = f"table-{number}" if str(key) == str(number - 2) else str(key)
        domains.append(Domain(name, Table.read(extra), taxonomies.get(key)))
    return domains


def prepare(domains: Sequence[Domain], metadata: pd.DataFrame | None, recipe: Recipe) -> Study:
    recipe = recipe.resolved()
    notes: list[Note] = []
    samples = _deep_enough(domains, recipe, notes)
    groups = None
    if recipe.group_column is not None:
        _check_samples(samples, None, recipe, notes)
        groups, recipe = _in_groups(metadata, recipe.group_column, samples, recipe, notes)
        samples = groups.index
    _check_samples(samples, groups, recipe, notes)

    members = [_common_enough(domain, samples, recipe, notes) for domain in domains]
    check_size(len(samples), sum(map(len, members)), recipe)
    for domain, nodes in zip(domains, members):
        empty = _sum_members(domain.table, domain.table.values, samples, nodes).getnnz(axis=1) == 0
        samples = _drop(samples, empty, "with no reads in the features that were kept", notes)
    groups = None if groups is None else groups[samples]
    _check_samples(samples, groups, recipe, notes)

    design: dict[str, Any] = {
        "table_digests": [domain.table.digest() for domain in domains],
        "samples": list(samples),
        "members": members,
    }
    flags = None if groups is None else groups.to_numpy()
    design["covariates"], dropped = sample_metadata.code_covariates(
        metadata, recipe.covariates, samples, flags
    )
    if flags is not None:
        design["groups"] = flags.astype(int).tolist()
    for key, name in (("strata", recipe.strata_column), ("subjects", recipe.subject_column)):
        if name is not None:
            design[key] = sample_metadata.codes(metadata, name, samples).tolist()
    data = restore([domain.table for domain in domains], design)
    if flags is not None:
        check_relabelling(data, recipe, notes)
    nodes = _describe_nodes(domains, members, data, recipe, notes)
    return Study(data, nodes, recipe, design, notes + dropped)


def restore(tables: Sequence[Table], design: Mapping[str, Any]) -> Data:
    samples = pd.Index(design["samples"])
    blocks, depths = [], []
    for table, members in zip(tables, design["members"]):
        counts = table.counts()
        blocks.append(_sum_members(table, counts, samples, members).toarray())
        depths.append(np.asarray(counts.sum(axis=1)).ravel()[table.samples.get_indexer(samples)])
    covariates = np.array(list(design["covariates"].values()), dtype=float)
    data = Data.of(np.hstack(blocks))
    return replace(
        data,
        domain=np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks]),
        depth=np.column_stack(depths),
        covariates=covariates.reshape(-1, len(samples)).T,
        groups=np.array(design.get("groups", data.groups), dtype=bool),
        strata=np.array(design.get("strata", data.strata)),
        subjects=np.array(design.get("subjects", data.subjects)),
    )


def _sum_members(
    table: Table, values: sparse.csr_matrix, samples: pd.Index, members: Members
) -> sparse.csr_matrix:
    features = table.features.get_indexer([id_ for ids in members.values() for id_ in ids])
    nodes = np.repeat(np.arange(len(members)), [len(ids) for ids in members.values()])
    summing = sparse.csr_matrix(
        (np.ones(len(nodes)), (features, nodes)), shape=(len(table.features), len(members))
    )
    return values[table.samples.get_indexer(samples)] @ summing


def _drop(
    ids: pd.Index, dropped: Bools, reason: str, notes: list[Note], kind: str = "sample"
) -> pd.Index:
    if dropped.any():
        notes.append(note(f"Dropped {counted(int(dropped.sum()), kind)} {reason}.", ids[dropped]))
    return ids[~dropped]


def _deep_enough(domains: Sequence[Domain], recipe: Recipe, notes: list[Note]) -> pd.Index:
    samples = pd.Index(sorted({id_ for domain in domains for id_ in domain.table.samples}))
    for domain in domains:
        table = domain.table
        where = f" in {domain.name}" if len(domains) > 1 else ""
        samples = _drop(samples, ~samples.isin(table.samples), f"not found{where}", notes)
        totals = pd.Series(table.totals, table.samples)
        samples = _drop(samples, totals[samples].to_numpy() == 0, f"with no reads{where}", notes)
        if table.holds_proportions:
            _check_proportions(recipe, where)
            message = (
                f"The values{where} are proportions, so each sample was rescaled by its smallest "
                "step, which stands for one read."
            )
            notes.append(note(message))
        else:
            reason = f"with fewer than {recipe.min_depth:,} reads{where} (min_depth)"
            samples = _drop(samples, totals[samples].to_numpy() < recipe.min_depth, reason, notes)
    return samples


def _check_proportions(recipe: Recipe, where: str) -> None:
    if recipe.method.needs_counts:
        raise ValueError(
            f"{recipe.estimator} needs read counts, but the values{where} are proportions. Give "
            "the counts, or use cclasso."
        )
    if recipe.min_depth > 1:
        raise ValueError(
            f"min_depth counts reads, but the values{where} are proportions. Leave min_depth at 1."
        )


def _in_groups(
    metadata: pd.DataFrame | None, name: str, samples: pd.Index, recipe: Recipe, notes: list[Note]
) -> tuple[pd.Series, Recipe]:
    """For the samples of the two groups, whether each is in the comparison group."""
    values = sample_metadata.column(metadata, name, samples, allow_blank=True)
    labels, reference, comparison = sample_metadata.two_groups(values, recipe)
    if recipe.reference is None and recipe.comparison is None:
        notes.append(
            note(f"{reference!r} is the reference group, being first in alphabetical order.")
        )
    outside = ~labels.isin([reference, comparison]).to_numpy()
    samples = _drop(samples, outside, f"in neither {reference!r} nor {comparison!r}", notes)
    named = replace(recipe, reference=reference, comparison=comparison)
    return labels[samples] == comparison, named


def _check_samples(
    samples: pd.Index, groups: pd.Series | None, recipe: Recipe, notes: list[Note]
) -> None:
    sizes = {"": len(samples)}
    if groups is not None:
        sizes = {
            f" in group {recipe.reference!r}": int((~groups).sum()),
            f" in group {recipe.comparison!r}": int(groups.sum()),
        }
    for where, size in sizes.items():
        if size < MIN_SAMPLES:
            causes = [entry["message"] for entry in notes if " sample" in entry["message"][:25]]
            remedy = "Lower min_depth, or add" if recipe.min_depth > 1 else "Add"
            raise ValueError(
                f"Only {counted(size, 'sample')} can be used{where}; a network needs "
                f"{MIN_SAMPLES}. {' '.join([*causes, remedy])} samples."
            )


def _common_enough(domain: Domain, samples: pd.Index, recipe: Recipe, notes: list[Note]) -> Members:
    table = domain.table
    unseen = table.values[table.samples.get_indexer(samples)].getnnz(axis=0) == 0
    features = list(_drop(table.features, unseen, "with no reads", notes, "feature"))
    ids = features
    if recipe.level is not None:
        taxa = taxonomy.look_up(features, domain.taxonomy)
        if domain.taxonomy is None and not any(taxa):
            raise ValueError(
                f"level needs a taxonomy, and {domain.name} has none. Give one, or leave level out."
            )
        ids = taxonomy.collapse(taxa, recipe.level)
    members: Members = {}
    for id_, feature in sorted(zip(ids, features)):
        members.setdefault(id_, []).append(feature)

    seen_in = _sum_members(table, table.values, samples, members).getnnz(axis=0)
    rare = seen_in < recipe.min_prevalence * len(samples) - 1e-9
    share = f"{100 * recipe.min_prevalence:g}% of the samples"
    reason = f"present in fewer than {share} (min_prevalence)"
    kept = _drop(pd.Index(list(members)), rare, reason, notes, "feature")
    if len(kept) < MIN_FEATURES:
        change = "set level to sum features by taxonomy" if recipe.level is None else "change level"
        raise ValueError(
            f"Only {len(kept)} of {counted(len(members), 'feature')} in {domain.name} are present "
            f"in at least {share}; a network needs {MIN_FEATURES}. Lower min_prevalence, or "
            f"{change}."
        )
    return {id_: members[id_] for id_ in kept}


def _describe_nodes(
    domains: Sequence[Domain], members: list[Members], data: Data, recipe: Recipe, notes: list[Note]
) -> pd.DataFrame:
    ids = pd.Index([id_ for nodes in members for id_ in nodes])
    taxa = [
        taxon
        for domain, nodes in zip(domains, members)
        for taxon in (nodes if recipe.level else taxonomy.look_up(list(nodes), domain.taxonomy))
    ]
    nodes = pd.DataFrame(
        {
            "label": taxonomy.labels(list(ids), taxa),
            "taxon": taxa,
            "prevalence": (data.counts > 0).mean(axis=0),
            "mean_abundance": (data.counts / data.depth[:, data.domain]).mean(axis=0),
        },
        index=ids,
    )
    if len(domains) == 1:
        return nodes
    nodes["domain"] = [domains[index].name for index in data.domain]
    shared = ids.duplicated(keep=False)
    if shared.any():
        message = "Some feature IDs occur in several tables, so they start with their table's name."
        notes.append(note(message, ids[shared].unique()))
        nodes.index = pd.Index(np.where(shared, nodes["domain"] + ":" + ids, ids))
    if nodes.index.has_duplicates:
        clashes = listed(nodes.index[nodes.index.duplicated()])
        raise ValueError(f"The tables' feature IDs cannot be kept apart: {clashes}. Rename them.")
    return nodes
