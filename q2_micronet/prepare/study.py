"""From tables to a study, in four steps: read, choose samples, choose features, code the design.

`prepare` writes its choices down as an inventory. `restore` builds the same data from that and
the tables alone, which is how a network is refitted later.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from q2_micronet.arrays import Floats
from q2_micronet.messages import Note, note
from q2_micronet.network import NODE_ID, SAMPLE_ID, Inventory
from q2_micronet.prepare.adjustment import Adjustment
from q2_micronet.prepare.data import Block, Data, side_by_side
from q2_micronet.prepare.design import code_design, design_values
from q2_micronet.prepare.features import choose_features, join_nodes, summed
from q2_micronet.prepare.findings import findings
from q2_micronet.prepare.limits import check_size
from q2_micronet.prepare.metadata import rows_for
from q2_micronet.prepare.sampler import Sampler
from q2_micronet.prepare.samples import SampleChoice
from q2_micronet.prepare.tables import Input, Table
from q2_micronet.record import Origin, Record, Source, StructureSummary
from q2_micronet.settings.recipe import Recipe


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

    def described(self, adjustment: Adjustment) -> "Study":
        """With the structure that a fit found in it."""
        found, samples = findings(adjustment, self.metadata), self.inventory.samples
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
            n_samples=self.data.n_samples,
            origin=self.origin,
            structure=self.structure,
        )


def prepare(inputs: Sequence[Input], metadata: pd.DataFrame | None, recipe: Recipe) -> Study:
    samples = SampleChoice(inputs, recipe.preparation)
    if recipe.contrast:
        recipe = replace(recipe, contrast=samples.keep_groups(metadata, recipe.contrast))
    if recipe.preparation.missing_values == "drop":
        samples.keep_complete(metadata, recipe.named_columns())

    choices = [choose_features(own, samples.kept, recipe.preparation) for own in inputs]
    check_size(len(samples.kept), sum(len(choice.ids) for choice in choices), recipe.method)
    empty = ~np.all([choice.has_reads for choice in choices], axis=0)
    samples.drop(empty, "with no reads in the features that were kept")
    samples.check_enough()
    nodes = join_nodes(inputs, choices)

    design = design_values(metadata, samples.kept, recipe)
    inventory = Inventory(samples.table(design), nodes.dropped, nodes.members)
    data, design_notes = restore({own.name: own.table for own in inputs}, inventory, recipe)
    if recipe.contrast and Sampler.of(data.design).log_relabellings == 0:
        raise ValueError(
            f"The strata in {recipe.contrast.strata_column!r} coincide with the groups, so no "
            "labels can be exchanged within one. Leave strata_column out."
        )

    sources = (Source(own.name, own.table.digest(), recipe.preparation.level) for own in inputs)
    return Study(
        data,
        pd.DataFrame(nodes.columns | abundances(data), nodes.ids),
        recipe,
        Origin(recipe.used(), tuple(sources)),
        inventory,
        [*samples.notes, *_check_kinds(inputs, data, recipe), *nodes.notes, *design_notes],
        rows_for(metadata, samples.kept),
    )


def restore(
    tables: dict[str, Table], inventory: Inventory, recipe: Recipe
) -> tuple[Data, list[Note]]:
    """The data, with nodes in the order of `inventory.members`; and notes on its design."""
    used, members, blocks = inventory.used, inventory.members, []
    for name, table in tables.items():
        own = members["table"].to_numpy() == name
        values = table.counts()[table.samples.get_indexer(used[SAMPLE_ID])]
        nodes = pd.factorize(members["node"].to_numpy()[own])[0]
        counts = summed(table, values, members[NODE_ID].to_numpy()[own], nodes)
        depth = np.asarray(values.sum(axis=1)).ravel()
        blocks.append(Block(table.kind_of(counts.data), counts.toarray(), depth))
    design, notes = code_design(used, recipe)
    return Data(tuple(blocks), design), notes


def abundances(data: Data) -> dict[str, Floats]:
    """The node columns that describe these samples."""
    shares = side_by_side([block.counts / block.depth[:, None] for block in data.blocks])
    return {"prevalence": (data.counts > 0).mean(axis=0), "mean_abundance": shares.mean(axis=0)}


def _check_kinds(inputs: Sequence[Input], data: Data, recipe: Recipe) -> list[Note]:
    """Refuse a kind of table that the estimator does not take, and say how the others were read."""
    notes = []
    for own, block in zip(inputs, data.blocks):
        if block.kind not in recipe.method.takes:
            raise ValueError(
                f"{recipe.method.name} needs read counts, but the values{own.where} are "
                f"{block.kind.value}. Give the counts, or use cclasso."
            )
        if own.table.holds_proportions:
            message = (
                f"The values{own.where} are proportions, so each sample was rescaled by its "
                "smallest step, which stands for one read."
            )
            notes.append(note("input", message))
    return notes
