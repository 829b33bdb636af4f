"""From tables to a study, in four steps: read, choose samples, choose features, code the design.

`prepare` writes its choices down as an inventory. `restore` builds the same data from that and
the tables alone, which is how a network is refitted later.
"""

import platform
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import scipy

from q2_micronet import __version__
from q2_micronet.arrays import Floats
from q2_micronet.messages import Note, note
from q2_micronet.network import ENVIRONMENT, MEASUREMENT, NODE_ID, SAMPLE_ID, Inventory
from q2_micronet.prepare.adjustment import Adjustment
from q2_micronet.prepare.data import Block, Data
from q2_micronet.prepare.design import (
    check_room,
    code_design,
    design_values,
    with_names_as_categories,
)
from q2_micronet.prepare.features import choose_features, join_nodes, summed
from q2_micronet.prepare.findings import by_cohort, findings
from q2_micronet.prepare.inputs import Input
from q2_micronet.prepare.levelling import prevalences
from q2_micronet.prepare.limits import check_size
from q2_micronet.prepare.measured import measured_nodes
from q2_micronet.prepare.metadata import rows_for
from q2_micronet.prepare.sampler import Sampler
from q2_micronet.prepare.samples import SampleChoice
from q2_micronet.prepare.scale import Scale
from q2_micronet.prepare.tables import Table
from q2_micronet.prepare.variables import Variable
from q2_micronet.record import Origin, Record, Source, StructureSummary
from q2_micronet.settings.methods import Kind
from q2_micronet.settings.recipe import Recipe

_READS, _UNIT = "reads:", "unit:"
_RESCALED = {
    Kind.RECOVERED_COUNTS: "are proportions, or counts that were rescaled in another way. Each "
    "sample's reads were worked out from the step between its values.",
    Kind.PROPORTIONS: "are proportions, or scaled like them. Each sample's smallest value was "
    "taken as its limit of detection, and stands for one read.",
}


@dataclass(frozen=True)
class Study:
    data: Data
    nodes: pd.DataFrame
    recipe: Recipe
    origin: Origin
    inventory: Inventory
    notes: list[Note]
    #: All of the metadata, for the samples that are used.
    metadata: pd.DataFrame
    structure: StructureSummary | None = None

    def described(self, adjustment: Adjustment, cohorts: Sequence[Adjustment] = ()) -> "Study":
        """With the structure that a fit found in it, or in each of its cohorts."""
        if cohorts and self.recipe.contrast:
            found = by_cohort(
                adjustment, dict(zip(self.recipe.contrast.labels, cohorts)), self.metadata
            )
        else:
            found = findings(adjustment, self.metadata)
        samples = self.inventory.samples
        used, columns = samples["used"].to_numpy(), {}
        for name, values in found.columns.items():
            columns[name] = np.full(
                len(used), "" if values.dtype == object else np.nan, values.dtype
            )
            columns[name][used] = values
        inventory = replace(self.inventory, samples=samples.assign(**columns))
        return replace(
            self, inventory=inventory, notes=found.notes + self.notes, structure=found.summary
        )

    def record(self, weight: str, notes: Iterable[Note] = ()) -> Record:
        """The part of a network's record that does not depend on the fit."""
        contrast = self.recipe.contrast
        return Record(
            self.recipe.method.name,
            weight,
            (*self.notes, *notes),
            reference=contrast.reference if contrast else None,
            comparison=contrast.comparison if contrast else None,
            all_groups=contrast.groups if contrast else (),
            trend=contrast.trend_column if contrast else None,
            n_samples=self.data.n_samples,
            origin=self.origin,
            software=_software(),
            structure=self.structure,
        )


def _software() -> dict[str, str]:
    versions = {"q2-micronet": __version__}
    if framework := sys.modules.get("qiime2"):
        versions["QIIME 2"] = str(framework.__version__)
    return versions | {
        "Python": platform.python_version(),
        "NumPy": np.__version__,
        "SciPy": scipy.__version__,
    }


def prepare(
    inputs: Sequence[Input],
    metadata: pd.DataFrame | None,
    recipe: Recipe,
    measurements: pd.DataFrame | None = None,
) -> Study:
    samples = SampleChoice(inputs, recipe.preparation)
    if recipe.contrast:
        many = recipe.method.many_groups or not recipe.method.grouped
        recipe = replace(recipe, contrast=samples.keep_groups(metadata, recipe.contrast, many))
    if recipe.preparation.missing_values == "drop":
        samples.keep_complete(metadata, recipe.named_columns())
    samples.keep_distinct()

    least = recipe.preparation.min_prevalence
    pooled = recipe.contrast is not None and recipe.contrast.study_column is not None
    cohorts = (
        samples.groups[samples.kept].cat.codes.to_numpy()
        if pooled and samples.groups is not None
        else None
    )
    choices = [choose_features(own, samples.kept, least, cohorts) for own in inputs]
    empty = ~np.all([choice.has_reads for choice in choices], axis=0)
    samples.drop(empty, "with no reads in the features that were kept")
    samples.check_enough()
    measured = list(measured_nodes(measurements, metadata, samples.kept, recipe))
    choices += [own.choice() for own in measured]
    check_size((len(samples.kept), sum(len(choice.ids) for choice in choices)), recipe.method)
    nodes = join_nodes(choices)

    sources = {Source(o.name, o.digest, o.level, o.scale.kind.value): o.table for o in inputs}
    reading = {name: values for own in inputs for name, values in _reading(own, samples.kept)}
    blocks = _blocks(sources, Inventory(samples.table(reading), members=nodes.members))
    values, naming = with_names_as_categories(design_values(metadata, samples.kept, recipe), blocks)
    values |= {name: column for own in measured for name, column in own.stored().items()}
    if samples.groups is not None:
        values["group"] = samples.groups[samples.kept].astype(object)
    inventory = Inventory(samples.table(values | reading), nodes.dropped, nodes.members)
    data, design_notes = _data(blocks, inventory, recipe)
    if recipe.contrast and not pooled and Sampler.of(data.design).log_relabellings == 0:
        raise ValueError(
            f"The strata in {recipe.contrast.strata_column!r} coincide with the groups, so no "
            "labels can be exchanged within one. Leave strata_column out."
        )

    read = [own for one in inputs for own in (*one.notes, *_check_kind(one, recipe))]
    return Study(
        data,
        pd.DataFrame(nodes.columns | abundances(data) | _by_group(data, recipe), nodes.ids),
        recipe,
        Origin(recipe.used(), tuple(sources)),
        inventory,
        [*read, *samples.notes, *nodes.notes, *naming, *design_notes],
        rows_for(metadata, samples.kept),
    )


def restore(tables: Mapping[Source, Table], inventory: Inventory, recipe: Recipe) -> Data:
    """The data, with nodes in the order of `inventory.members`."""
    return _data(_blocks(tables, inventory), inventory, recipe)[0]


def _data(
    blocks: tuple[Block, ...], inventory: Inventory, recipe: Recipe
) -> tuple[Data, list[Note]]:
    """The tables' blocks, with all that samples.tsv holds; and notes on the design."""
    used = inventory.used
    design, notes = code_design(used, recipe)
    if (measured := used.filter(regex=f"^{MEASUREMENT}:").to_numpy(dtype=float)).size:
        blocks = (*blocks, Block(Kind.MEASUREMENTS, measured, np.ones(len(used))))
    names = recipe.adjusting.environment
    environment = tuple(Variable.of(used[f"{ENVIRONMENT}:{name}"]) for name in names)
    check_room(design, environment)
    return Data(blocks, design, environment), notes


def _reading(own: Input, samples: pd.Index) -> Iterator[tuple[str, pd.Series]]:
    """The columns of samples.tsv that say how a table was read."""
    yield _READS + own.name, own.depth[samples]
    if own.scale.kind.is_rescaled:
        yield _UNIT + own.name, pd.Series(own.scale.units, own.table.samples)[samples]


def _blocks(tables: Mapping[Source, Table], inventory: Inventory) -> tuple[Block, ...]:
    used, members, blocks = inventory.used, inventory.members, []
    for source, table in tables.items():
        values = table.values[table.samples.get_indexer(used[SAMPLE_ID])]
        if source.kind is None:
            scale = Scale.of(values)
            depth = np.asarray(scale.reads(values).sum(axis=1)).ravel()
        else:
            scale = Scale(Kind(source.kind), np.asarray(used.get(_UNIT + source.name, 1.0)))
            depth = used[_READS + source.name].to_numpy()
        own = members[members["table"].to_numpy() == source.name]
        columns, nodes = table.features.get_indexer(own[NODE_ID]), pd.factorize(own["node"])[0]
        blocks.append(
            Block(scale.kind, summed(scale.reads(values), columns, nodes).toarray(), depth)
        )
    return tuple(blocks)


def abundances(data: Data) -> dict[str, Floats]:
    """The node columns that describe these samples."""
    prevalence, abundance = [], []
    for block in data.blocks:
        counted = block.kind.is_composition
        prevalence.append((block.present if counted else ~np.isnan(block.counts)).mean(axis=0))
        abundance.append(
            1 / block.depth @ block.counts / data.n_samples * (1 if counted else np.nan)
        )
    return {
        "prevalence": np.r_[(*prevalence, [own.known.mean() for own in data.environment])],
        "mean_abundance": np.r_[(*abundance, [np.nan] * len(data.environment))],
    }


def _by_group(data: Data, recipe: Recipe) -> dict[str, Floats]:
    if recipe.contrast is None:
        return {}
    return {
        f"prevalence_{name}": own for name, own in zip(recipe.contrast.labels, prevalences(data))
    }


def _check_kind(own: Input, recipe: Recipe) -> list[Note]:
    """Refuse a kind of table that the estimator does not take, and say how another was read."""
    kind = own.scale.kind
    if kind not in recipe.method.takes:
        raise ValueError(
            f"{recipe.method.name} needs read counts, but the values{own.where} are "
            f"{kind.value}. Give the counts, or use cclasso."
        )
    return [note("input", f"The values{own.where} {_RESCALED[kind]}")] if kind.is_rescaled else []
