"""The first step: turn the tables that were given into compositions, each with its own name."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy import sparse

from q2_micronet.arrays import Bools
from q2_micronet.caching import cached_property
from q2_micronet.messages import Note, counted, listed, note
from q2_micronet.network import ENVIRONMENT, MEASUREMENT
from q2_micronet.prepare import taxonomy
from q2_micronet.prepare.markers import read_apart
from q2_micronet.prepare.nesting import redundant_rows
from q2_micronet.prepare.scale import Scale
from q2_micronet.prepare.tables import AnyTable, Table
from q2_micronet.settings.recipe import Preparation, Recipe


@dataclass(frozen=True)
class Input:
    """One composition, such as 16S or ITS."""

    name: str
    table: Table
    #: Of the whole table that it came in.
    digest: str
    #: Each feature's lineage, if a taxonomy was given.
    taxonomy: pd.Series | None
    level: int | None
    #: How a message says that it concerns this table.
    where: str
    #: The rows that are no part of the composition, by the reason for it.
    left_out: dict[str, pd.Index] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    #: If `table` holds a profile's clades at some level: its deepest rows, which show the scale.
    finest: Table | None = None

    @cached_property
    def scale(self) -> Scale:
        return Scale.of((self.finest or self.table).values)

    @cached_property
    def reads(self) -> sparse.csr_matrix:
        return self.scale.reads(self.table.values)

    @cached_property
    def depth(self) -> pd.Series:
        """Each sample's reads."""
        return pd.Series(np.asarray(self.reads.sum(axis=1)).ravel(), self.table.samples)

    @cached_property
    def taxa(self) -> list[str]:
        return taxonomy.known(list(self.table.features), self.taxonomy)


def read_inputs(
    recipe: Recipe,
    table: AnyTable,
    taxonomy: pd.Series | None = None,
    extra_tables: Mapping[str, AnyTable] | None = None,
    extra_taxonomies: Mapping[str, pd.Series] | None = None,
) -> list[Input]:
    settings, extra_tables = recipe.preparation, extra_tables or {}
    tables = [Table.read(own) for own in (table, *extra_tables.values())]
    taxonomies = [taxonomy, *_paired(list(extra_tables), extra_taxonomies or {})]
    names, levels = _names(list(extra_tables), settings), _levels(len(extra_tables), settings)
    named = len(tables) > 1 or bool(settings.table_names)
    inputs = [
        Input(name, own, own.digest(), lineages, level, f" in {name if named else 'the table'}")
        for name, own, lineages, level in zip(names, tables, taxonomies, levels)
    ]
    inputs = [_without_redundant_rows(own) for own in _with_possible_levels(inputs)]
    if not recipe.adjusting.adjust_depth:
        return inputs
    return [part for own in inputs for part in _by_marker(own, settings.min_prevalence, named)]


def _paired(keys: list[str], taxonomies: Mapping[str, pd.Series]) -> list[pd.Series | None]:
    """Each extra table's taxonomy: by name where the names agree, else by position."""
    if taxonomies.keys() <= set(keys):
        return [taxonomies.get(key) for key in keys]
    if len(taxonomies) != len(keys):
        raise ValueError(
            f"There are {counted(len(keys), 'extra table')} but {len(taxonomies)} extra "
            "taxonomies. Give one per table, in the same order or under the same names."
        )
    return list(taxonomies.values())


def _names(keys: list[str], settings: Preparation) -> list[str]:
    # QIIME 2 numbers the members of a collection that has no names.
    names = [name.strip() for name in settings.table_names] or [
        f"table-{number + 2}" if str(key) == str(number) else str(key)
        for number, key in enumerate([-1, *keys], -1)
    ]
    if len(names) != len(keys) + 1:
        raise ValueError(
            f"table_names has {counted(len(names), 'name')} for {counted(len(keys) + 1, 'table')}. "
            "Give one for each, the main table's first."
        )
    if len(set(names) - {"", ENVIRONMENT, MEASUREMENT}) < len(names):
        raise ValueError(
            f"The tables are named {listed(names)}. Give each a name of its own, and "
            f"neither {ENVIRONMENT!r} nor {MEASUREMENT!r}."
        )
    return names


def _levels(n_extra: int, settings: Preparation) -> list[int | None]:
    extra = settings.extra_levels or [settings.level] * n_extra
    if len(extra) != n_extra:
        raise ValueError(
            f"extra_levels has {counted(len(extra), 'level')} for "
            f"{counted(n_extra, 'extra table')}. Give one for each, or 0 to leave a table as it is."
        )
    return [level or None for level in (settings.level, *extra)]


def _with_possible_levels(inputs: list[Input]) -> Iterator[Input]:
    """A table with no lineages is left as it is, as long as another can be summed."""
    blocked = [bool(own.level) and own.taxonomy is None and not any(own.taxa) for own in inputs]
    if any(blocked) and sum(blocked) == sum(bool(own.level) for own in inputs):
        raise ValueError(
            f"level needs a taxonomy, and there is none for the features"
            f"{inputs[blocked.index(True)].where}. Give one, or leave level out."
        )
    for own, lacking in zip(inputs, blocked):
        message = f"The features{own.where} have no taxonomy, so they were not summed to a level."
        yield replace(own, level=None, notes=(note("input", message),)) if lacking else own


def _without_redundant_rows(own: Input) -> Input:
    features = own.table.features
    by_id = own.taxonomy is not None and taxonomy.are_lineages(list(features))
    taxa = list(features) if by_id else own.taxa
    reasons = redundant_rows(own.table, taxa, own.level)
    if not reasons:
        return own
    if own.level:
        taxonomy.look_up(list(features[_others(reasons)]), own.taxonomy)
        # The rows that are left might number their ranks otherwise, so they are cut here.
        lineages = pd.Series(taxonomy.collapse(own.taxa, own.level, own.where), features)
        finest = own.table.only(_others(redundant_rows(own.table, taxa, None)))
        own = replace(own, taxonomy=lineages, finest=finest)
    left_out = {reason: features[rows] for reason, rows in reasons.items()}
    notes = [
        note("input", f"Left out {counted(len(rows), 'row')} {reason}{own.where}.", rows)
        for reason, rows in left_out.items()
    ]
    table = own.table.only(_others(reasons))
    return replace(own, table=table, left_out=left_out, notes=(*own.notes, *notes))


def _others(reasons: dict[str, Bools]) -> Bools:
    return ~np.any(list(reasons.values()), axis=0)


def _by_marker(own: Input, min_prevalence: float, named: bool) -> Iterator[Input]:
    # A shotgun profile, known by its redundant rows, has read all kingdoms together.
    parts = {} if own.left_out else read_apart(own.table.values, own.taxa, min_prevalence)
    if not parts:
        yield own
    message = (
        f"The kingdoms {listed(parts)}{own.where} rise and fall as wholes, as markers that were "
        "read apart do. Each was taken as a composition of its own."
    )
    notes: tuple[Note, ...] = (*own.notes, note("input", message))
    for kingdom, features in parts.items():
        name = f"{own.name} {kingdom}" if named else kingdom
        yield replace(
            own, name=name, table=own.table.only(features), where=f" in {name}", notes=notes
        )
        notes = ()
