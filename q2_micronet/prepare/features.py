"""The third step: choose each table's features, and sum them into nodes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse

from q2_micronet.arrays import Bools, Floats, Ints
from q2_micronet.messages import Note, check_printable, counted, listed, note, percent
from q2_micronet.network import DROPPED_COLUMNS, MEMBER_COLUMNS, TAXON
from q2_micronet.prepare import taxonomy
from q2_micronet.prepare.data import MIN_FEATURES
from q2_micronet.prepare.inputs import Input
from q2_micronet.prepare.labels import labels


@dataclass(frozen=True)
class FeatureChoice:
    """Of one table."""

    name: str
    kind: str
    #: The nodes' IDs and lineages.
    ids: pd.Index
    taxa: list[str]
    #: Each kept feature, and the position of its node.
    features: pd.Index
    nodes: Ints
    #: Rows of dropped.tsv.
    dropped: list[tuple[str, str, str, float, str]]
    notes: list[Note]
    #: Per sample: whether any of its reads are in a node.
    has_reads: Bools = field(default_factory=lambda: np.ones(1, dtype=bool))


def summed(values: sparse.csr_matrix, columns: Ints, nodes: Ints) -> sparse.csr_matrix:
    """With each of these columns added to its node's."""
    shape = values.shape[1], nodes.max(initial=-1) + 1
    return values @ sparse.csr_matrix((np.ones(len(nodes)), (columns, nodes)), shape=shape)


def choose_features(
    own: Input, samples: pd.Index, min_prevalence: float, cohorts: Ints | None = None
) -> FeatureChoice:
    """With `cohorts`, a feature need be common in only one."""
    reads = own.reads[own.table.samples.get_indexer(samples)]
    seen = reads.getnnz(axis=0) > 0
    features = own.table.features[seen]
    nodes, ids = pd.factorize(_node_ids(own, features), sort=True)
    by_node = summed(reads, np.flatnonzero(seen), nodes)
    seen_in = by_node.getnnz(axis=0)
    parts = (
        [by_node] if cohorts is None else [by_node[cohorts == own] for own in np.unique(cohorts)]
    )
    common = np.any(
        [part.getnnz(axis=0) >= min_prevalence * part.shape[0] - 1e-9 for part in parts], 0
    )
    share = f"{100 * min_prevalence:g}% of the samples{' of every cohort' * (cohorts is not None)}"
    _check_enough(own, len(features), common, share)

    unseen, rare, kept = own.table.features[~seen], ids[~common], ids[common]
    too_rare, kept_reads = f"present in fewer than {share} (min_prevalence)", by_node @ common
    dropped = [
        *(
            row
            for reason, lost in own.left_out.items()
            for row in _rows(own, lost, f"a row {reason}")
        ),
        *_rows(own, unseen, "with no reads", 0.0),
        *_rows(own, rare, too_rare, seen_in[~common] / len(samples)),
    ]
    remaining = f"The {len(kept):,} that remain hold {percent(kept_reads.sum() / reads.sum())}"
    messages = (
        (unseen, f"with no reads{own.where}."),
        (rare, f"{too_rare}{own.where}. {remaining} of its reads."),
    )
    members = np.flatnonzero(common[nodes])
    members = members[np.argsort(nodes[members], kind="stable")]
    return FeatureChoice(
        own.name,
        TAXON,
        kept,
        list(kept) if own.level else taxonomy.look_up(list(kept), own.taxonomy),
        features[members],
        (np.cumsum(common) - 1)[nodes[members]],
        dropped,
        [
            note("features", f"Dropped {counted(len(lost), 'feature')} {words}", lost)
            for lost, words in messages
            if len(lost)
        ],
        kept_reads > 0,
    )


def _node_ids(own: Input, features: pd.Index) -> pd.Index:
    if own.level is None:
        return features
    taxa = taxonomy.look_up(list(features), own.taxonomy)
    return pd.Index(taxonomy.collapse(taxa, own.level, own.where), dtype=object)


def _check_enough(own: Input, n_features: int, common: Bools, share: str) -> None:
    if common.sum() >= MIN_FEATURES:
        return
    if n_features < MIN_FEATURES:
        cause = f"There are only {counted(n_features, 'feature')} with reads{own.where}"
        remedy = "Give a table with more, or give these few as measurements."
    elif len(common) < MIN_FEATURES:
        cause = f"Level {own.level} leaves only {counted(len(common), 'feature')}{own.where}"
        remedy = "Raise level, or leave it out."
    else:
        cause = (
            f"Only {common.sum()} of {counted(len(common), 'feature')}{own.where} are present in "
            f"at least {share}"
        )
        change = "lower level" if own.level else "set level to sum features by taxonomy"
        remedy = f"Lower min_prevalence, or {change}."
    raise ValueError(f"{cause}; a network needs {MIN_FEATURES}. {remedy}")


def _rows(
    own: Input, ids: pd.Index, reason: str, prevalence: Floats | float = np.nan
) -> list[tuple[str, str, str, float, str]]:
    """For dropped.tsv. With `level`, a node's ID is its lineage."""
    taxa = taxonomy.known(list(ids), own.taxonomy)
    rows = zip(ids, taxa, np.broadcast_to(prevalence, len(ids)).tolist())
    return [
        (id_, taxon or id_ * bool(own.level), own.name, share, reason) for id_, taxon, share in rows
    ]


@dataclass(frozen=True)
class Nodes:
    """Of all tables together."""

    ids: pd.Index
    #: The node columns that need no counts.
    columns: dict[str, list[str]]
    members: pd.DataFrame
    dropped: pd.DataFrame
    notes: list[Note]


def join_nodes(choices: Sequence[FeatureChoice]) -> Nodes:
    ids = pd.Index([id_ for choice in choices for id_ in choice.ids], dtype=object)
    taxa = [taxon for choice in choices for taxon in choice.taxa]
    tables = [choice.name for choice in choices for _ in choice.taxa]
    check_printable(taxa, "lineage")
    columns = {"label": labels(list(ids), taxa), "taxon": taxa}
    notes = [own for choice in choices for own in choice.notes]
    columns["kind"] = [choice.kind for choice in choices for _ in choice.taxa]
    if len(choices) > 1:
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
