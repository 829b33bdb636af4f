"""Summarise refits as each edge's stability and each node's range of degree."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from q2_micronet.analysis.filtering import passes
from q2_micronet.analysis.resampling import Refitter
from q2_micronet.arrays import Bools, Floats, Ints
from q2_micronet.estimators.problem import pair_keys
from q2_micronet.messages import Note, note
from q2_micronet.network import GROUP_WEIGHT, Network
from q2_micronet.prepare.design import RELATED_SET
from q2_micronet.prepare.sampler import ENOUGH_SUBJECTS
from q2_micronet.prepare.tables import AnyTable
from q2_micronet.record import MissedPair, ResamplingSummary
from q2_micronet.replicates import Edges, Replicate, successes
from q2_micronet.settings.analyses import Resampling
from q2_micronet.settings.recipe import Seeded
from q2_micronet.workers import Workers

_INTERVAL = (2.5, 97.5)
_HUB_PERCENTILE = 95
_MOST_MISSED = 1000


def bootstrap(
    network: Network,
    tables: Sequence[AnyTable],
    n_replicates: int = Resampling.n_replicates,
    resampling: str = Resampling.resampling,
    metadata: pd.DataFrame | None = None,
    subject_column: str | None = None,
    random_seed: int = Seeded.random_seed,
    n_threads: int | str = 1,
) -> Network:
    """Estimate a network again on resampled data, and add each edge's stability.

    Args:
        network: The output of an estimator, filtered or not.
        tables: The table that it was estimated from, and any extra tables.
        n_replicates: How many times to estimate it again.
        resampling: 'subsample' draws 80% of the samples, 'half' half, and 'bootstrap' as many as
            there are, with replacement.
        metadata: Holds `subject_column`.
        subject_column: Draw whole subjects, if the network was estimated without naming them.
        random_seed: The same seed gives the same result.
        n_threads: How many threads to use, or 'auto'.
    """
    n_replicates = Resampling(n_replicates, resampling).n_replicates
    random_seed = Seeded(random_seed).random_seed
    refitter = Refitter.of(network, tables, metadata, subject_column)
    workers = Workers.of(n_threads)
    replicates = refitter.replicates(resampling, range(n_replicates), random_seed, workers)
    return with_stability(network, replicates, resampling, subject_column is not None)


def weight_matrix(
    networks: Sequence[Edges], more: Ints | tuple[()] = ()
) -> tuple[Ints, sparse.csc_matrix]:
    """Every pair that occurs, or is in `more`, and a matrix of networks by those pairs."""
    found = np.array([key for edges in networks for key in edges.keys], dtype=np.int64)
    keys = np.union1d(found, np.array(more, dtype=np.int64))
    rows = np.repeat(np.arange(len(networks)), [len(edges.keys) for edges in networks])
    weights = [weight for edges in networks for weight in edges.weights]
    cells = rows, np.searchsorted(keys, found)
    return keys, sparse.csc_matrix((weights, cells), (len(networks), len(keys)), dtype=float)


def with_stability(
    network: Network, replicates: Sequence[Replicate], scheme: str, subjects_named: bool = False
) -> Network:
    """A pair counts only the replicates in which both of its features could be used."""
    fits, notes = successes(replicates)
    p, pairs = len(network.nodes), np.sort(network.pairs)
    usable = np.ones((len(fits), p), dtype=bool)
    for row, replicate in zip(usable, fits):
        row[replicate.unused] = False
    own_keys = pair_keys(pairs, p)
    found = [_filtered(fit.networks[0], network, own_keys) for fit in fits]
    keys, weights = weight_matrix(found, own_keys)
    own = np.searchsorted(keys, own_keys)
    values = weights[:, own].toarray()

    summary = ResamplingSummary(
        scheme,
        len(replicates),
        len(fits),
        tuple(len(edges.keys) for edges in found),
        round(float((values != 0).mean()), 6) if len(pairs) else None,
        None
        if network.record.filters
        else _missed(network.nodes.index, keys, weights, own, usable),
        len(keys) - len(own_keys),
        _units(network, subjects_named),
    )
    notes += _cautions(network, usable, scheme)
    if network.record.resampling is None:  # Groups named low and high make way for the interval.
        clashing = {"low", "high"}.intersection(network.record.all_groups)
        names = {GROUP_WEIGHT + own: f"{GROUP_WEIGHT}group_{own}" for own in clashing}
        network = network.but(
            edges=network.edges.rename(
                columns={a: b for a, b in names.items() if b not in network.edges}
            )
        )
    return network.but(
        nodes=_with_degrees(network.nodes, np.array([edges.degrees(p) for edges in found]), usable),
        edges=_with_shares(network.edges, values, usable[:, pairs[:, 0]] & usable[:, pairs[:, 1]]),
        record=network.record.after("resampling", notes, resampling=summary),
    )


def _units(network: Network, subjects_named: bool) -> str:
    used = network.inventory.used
    if "time" in used and not subjects_named:
        return (
            "subjects"
            if "subject" in used and used["subject"].nunique() >= ENOUGH_SUBJECTS
            else "blocks of time"
        )
    if subjects_named or "subject" in used:
        return "subjects"
    return "sets of related samples" if RELATED_SET in used else "samples"


def _filtered(edges: Edges, network: Network, own_keys: Ints) -> Edges:
    """A replicate passes the filters that the network has passed."""
    for conditions in network.record.filters:
        kept = passes(np.array(edges.weights), conditions)
        if not conditions.goes_by_weight:  # A replicate keeps nothing else to judge a pair by.
            kept &= np.isin(edges.keys, own_keys)
        edges = edges.only(kept)
    return edges


def _with_shares(edges: pd.DataFrame, weights: Floats, counted: Bools) -> pd.DataFrame:
    chosen, trials = (weights != 0).sum(axis=0), counted.sum(axis=0)
    agreeing = (weights * edges["weight"].to_numpy() > 0).sum(axis=0)
    low, high = _interval(weights, counted)
    return edges.assign(
        stability=(chosen / np.maximum(trials, 1)).round(6),
        sign_agreement=(agreeing / np.maximum(chosen, 1)).round(6),
        weight_low=low,
        weight_high=high,
        n_replicates=trials,
    )


def _with_degrees(nodes: pd.DataFrame, degree: Ints, usable: Bools) -> pd.DataFrame:
    hubs = degree >= np.maximum(np.percentile(degree, _HUB_PERCENTILE, axis=1, keepdims=True), 2)
    low, high = _interval(degree, usable)
    share = hubs.sum(axis=0) / np.maximum(usable.sum(axis=0), 1)
    return nodes.assign(degree_low=low, degree_high=high, hub_share=share.round(6))


def _missed(
    ids: pd.Index, keys: Ints, weights: sparse.csc_matrix, own: Ints, usable: Bools
) -> tuple[MissedPair, ...]:
    times = np.asarray((weights != 0).sum(axis=0)).ravel()
    sums = np.asarray(weights.sum(axis=0)).ravel()
    times[own] = 0
    columns = np.argsort(-times, kind="stable")[: min(np.count_nonzero(times), _MOST_MISSED)]
    ends = np.column_stack(np.divmod(keys[columns], len(ids)))
    stability = times[columns] / usable[:, ends].all(axis=2).sum(axis=0)
    figures = stability.round(6).tolist(), (sums[columns] / times[columns]).round(6).tolist()
    return tuple(map(MissedPair, ids[ends[:, 0]], ids[ends[:, 1]], *figures))


def _cautions(network: Network, usable: Bools, scheme: str) -> list[Note]:
    notes = []
    if (partial := usable.any(axis=0) & ~usable.all(axis=0)).any():
        message = (
            "These features vanished, were constant or copied another in some replicates. Their "
            "edges count only the other replicates: see the column n_replicates."
        )
        notes.append(note("resampling", message, network.nodes.index[partial]))
    if scheme == "bootstrap":
        message = (
            "A bootstrap repeats samples, and repeats look like evidence. Its replicates have "
            "more edges than the network, so every stability is too high. Subsampling avoids that."
        )
        notes.append(note("resampling", message))
    if network.record.filters:
        message = "Each replicate was filtered by weight and sign as the network was."
        if not all(conditions.goes_by_weight for conditions in network.record.filters):
            message += " After a filter by anything else, only the network's own edges are counted."
        notes.append(note("resampling", message))
    return notes


def _interval(values: Floats | Ints, counted: Bools) -> Floats:
    """Per column, over the rows that count; zero where none does."""
    bounds = np.zeros((2, values.shape[1]))
    whole = counted.all(axis=0)
    if whole.any():
        bounds[:, whole] = np.percentile(values[:, whole], _INTERVAL, axis=0)
    for column in np.flatnonzero(counted.any(axis=0) & ~whole):
        bounds[:, column] = np.percentile(values[counted[:, column], column], _INTERVAL)
    return bounds.round(6) + 0.0
