"""The third step: choose each table's features, and sum them into nodes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from q2_micronet.arrays import Bools, Ints
from q2_micronet.messages import Note, counted, listed, note
from q2_micronet.network import DROPPED_COLUMNS, MEMBER_COLUMNS
from q2_micronet.prepare import taxonomy
from q2_micronet.prepare.data import MIN_FEATURES
from q2_micronet.prepare.tables import Input, Table
from q2_micronet.settings.recipe import Preparation


@dataclass(frozen=True)
class FeatureChoice:
    """Of one table."""

    #: The nodes' IDs and lineages.
    ids: pd.Index
    taxa: list[str]
    #: Each kept feature, and the position of its node.
    features: pd.Index
    nodes: Ints
    #: Per sample: whether any of its reads are in a node.
    has_reads: Bools
    #: Rows of dropped.tsv.
    dropped: list[tuple[str, str, str, float, str]]
    notes: list[Note]


def summed(
    table: Table, values: sparse.csr_matrix, features: pd.Index, nodes: Ints
) -> sparse.csr_matrix:
    """Rows of the table's `values`, with each of these features added to its node's column."""
    cells = table.features.get_indexer(features), nodes
    shape = len(table.features), nodes.max(initial=-1) + 1
    return values @ sparse.csr_matrix((np.ones(len(nodes)), cells), shape=shape)


def choose_features(own: Input, samples: pd.Index, settings: Preparation) -> FeatureChoice:
    table = own.table
    values = table.values[table.samples.get_indexer(samples)]
    seen = values.getnnz(axis=0) > 0
    features = table.features[seen]
    nodes, ids = pd.factorize(_node_ids(own, features, settings.level), sort=True)
    by_node = summed(table, values, features, nodes)
    seen_in = by_node.getnnz(axis=0)
    common = seen_in >= settings.min_prevalence * len(samples) - 1e-9
    share = f"{100 * settings.min_prevalence:g}% of the samples"
    if common.sum() < MIN_FEATURES:
        change = "change level" if settings.level else "set level to sum features by taxonomy"
        raise ValueError(
            f"Only {common.sum()} of {counted(len(ids), 'feature')} in {own.name} are present "
            f"in at least {share}; a network needs {MIN_FEATURES}. Lower min_prevalence, or "
            f"{change}."
        )

    unseen, rare, kept = table.features[~seen], ids[~common], ids[common]
    rare_taxa = list(rare) if settings.level else taxonomy.known(list(rare), own.taxonomy)
    causes = {
        "with no reads": (unseen, taxonomy.known(list(unseen), own.taxonomy), [0.0] * len(unseen)),
        f"present in fewer than {share} (min_prevalence)": (
            rare,
            rare_taxa,
            (seen_in[~common] / len(samples)).tolist(),
        ),
    }
    members = np.flatnonzero(common[nodes])
    members = members[np.argsort(nodes[members], kind="stable")]
    return FeatureChoice(
        kept,
        list(kept) if settings.level else taxonomy.look_up(list(kept), own.taxonomy),
        features[members],
        (np.cumsum(common) - 1)[nodes[members]],
        by_node @ common > 0,
        [
            (id_, taxon, own.name, prevalence, reason)
            for reason, rows in causes.items()
            for id_, taxon, prevalence in zip(*rows)
        ],
        [
            note("features", f"Dropped {counted(len(lost), 'feature')} {reason}.", lost)
            for reason, (lost, *_) in causes.items()
            if len(lost)
        ],
    )


def _node_ids(own: Input, features: pd.Index, level: int | None) -> pd.Index:
    if level is None:
        return features
    taxa = taxonomy.look_up(list(features), own.taxonomy)
    if own.taxonomy is None and not any(taxa):
        raise ValueError(
            f"level needs a taxonomy, and {own.name} has none. Give one, or leave level out."
        )
    return pd.Index(taxonomy.collapse(taxa, level), dtype=object)


@dataclass(frozen=True)
class Nodes:
    """Of all tables together."""

    ids: pd.Index
    #: The node columns that need no counts.
    columns: dict[str, list[str]]
    members: pd.DataFrame
    dropped: pd.DataFrame
    notes: list[Note]


def join_nodes(inputs: Sequence[Input], choices: Sequence[FeatureChoice]) -> Nodes:
    ids = pd.Index([id_ for choice in choices for id_ in choice.ids], dtype=object)
    taxa = [taxon for choice in choices for taxon in choice.taxa]
    tables = [own.name for own, choice in zip(inputs, choices) for _ in choice.taxa]
    columns = {"label": taxonomy.labels(list(ids), taxa), "taxon": taxa}
    notes = [own for choice in choices for own in choice.notes]
    if len(inputs) > 1:
        columns["domain"] = tables
    if (shared := ids.duplicated(keep=False)).any():
        message = "Some feature IDs occur in several tables, so they start with their table's name."
        notes.append(note("features", message, ids[shared].unique()))
        ids = pd.Index(np.where(shared, pd.Index(tables) + ":" + ids, ids))
    if ids.has_duplicates:
        clashes = listed(ids[ids.duplicated()])
        raise ValueError(f"The tables' feature IDs cannot be kept apart: {clashes}. Rename them.")

    firsts = np.cumsum([0, *(len(choice.ids) for choice in choices)])
    nodes = np.concatenate([first + choice.nodes for first, choice in zip(firsts, choices)])
    features = np.concatenate([choice.features for choice in choices])
    members = ids[nodes], np.array(tables, dtype=object)[nodes], features
    dropped = [row for choice in choices for row in choice.dropped]
    return Nodes(
        ids,
        columns,
        pd.DataFrame(dict(zip(MEMBER_COLUMNS, members))),
        pd.DataFrame(dropped, columns=DROPPED_COLUMNS),
        notes,
    )
