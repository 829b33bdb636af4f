"""Summarise refits as each edge's stability and each node's range of degree."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from q2_micronet.analysis.resampling import Refitter
from q2_micronet.arrays import Bools, Floats, Ints
from q2_micronet.estimators.problem import pair_keys
from q2_micronet.messages import note
from q2_micronet.network import Network
from q2_micronet.prepare.tables import AnyTable
from q2_micronet.replicates import Edges, Replicate, successes
from q2_micronet.workers import Workers

_INTERVAL = (2.5, 97.5)
_HUB_PERCENTILE = 95
_MOST_MISSED = 1000


def bootstrap(
    network: Network,
    tables: Sequence[AnyTable],
    n_replicates: int = 100,
    resampling: str = "subsample",
    metadata: pd.DataFrame | None = None,
    subject_column: str | None = None,
    random_seed: int = 0,
    n_threads: int | str = 1,
) -> Network:
    """Refit and summarise in one process. The QIIME 2 pipeline does the same in batches."""
    refitter = Refitter.of(network, tables, metadata, subject_column)
    workers = Workers.of(n_threads)
    replicates = refitter.replicates(resampling, range(n_replicates), random_seed, workers)
    return with_stability(network, replicates, resampling)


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


def with_stability(network: Network, replicates: Sequence[Replicate], scheme: str) -> Network:
    """A pair counts only the replicates in which both of its features could be used."""
    fits, notes = successes(replicates)
    p, ids = len(network.nodes), network.nodes.index
    usable = np.ones((len(fits), p), dtype=bool)
    for row, replicate in zip(usable, fits):
        row[replicate.unused] = False
    pairs = np.sort(network.pairs)
    keys, weights = weight_matrix([fit.networks[0] for fit in fits], pair_keys(pairs, p))
    own = np.searchsorted(keys, pair_keys(pairs, p))

    values, counted = weights[:, own].toarray(), usable[:, pairs[:, 0]] & usable[:, pairs[:, 1]]
    chosen, trials = (values != 0).sum(axis=0), counted.sum(axis=0)
    agreeing = (values * network.edges["weight"].to_numpy() > 0).sum(axis=0)
    low, high = _interval(values, counted)
    edges = network.edges.assign(
        stability=(chosen / np.maximum(trials, 1)).round(6),
        sign_agreement=(agreeing / np.maximum(chosen, 1)).round(6),
        weight_low=low,
        weight_high=high,
        n_replicates=trials,
    )

    degree = np.array([fit.networks[0].degrees(p) for fit in fits])
    hubs = degree >= np.maximum(np.percentile(degree, _HUB_PERCENTILE, axis=1, keepdims=True), 2)
    low, high = _interval(degree, usable)
    share = hubs.sum(axis=0) / np.maximum(usable.sum(axis=0), 1)
    nodes = network.nodes.assign(degree_low=low, degree_high=high, hub_share=share.round(6))

    times = np.asarray((weights != 0).sum(axis=0)).ravel()
    sums = np.asarray(weights.sum(axis=0)).ravel()
    times[own] = 0
    missed = []
    for column in np.argsort(-times, kind="stable")[: min(np.count_nonzero(times), _MOST_MISSED)]:
        ends = list(divmod(keys[column], p))
        missed.append(
            {
                "source": ids[ends[0]],
                "target": ids[ends[1]],
                "stability": round(times[column] / usable[:, ends].all(axis=1).sum(), 6),
                "weight": round(sums[column] / times[column], 6),
            }
        )
    if (partial := usable.any(axis=0) & ~usable.all(axis=0)).any():
        message = (
            "These features vanished, were constant or copied another in some replicates. Their "
            "edges count only the other replicates: see the column n_replicates."
        )
        notes.append(note(message, ids[partial]))
    if scheme == "bootstrap":
        message = (
            "A bootstrap repeats samples, which looks like signal: its replicates have more edges "
            "than the network, and stability is flattered. Subsampling avoids that."
        )
        notes.append(note(message))
    summary = {
        "scheme": scheme,
        "requested": len(replicates),
        "succeeded": len(fits),
        "n_edges": [len(fit.networks[0].keys) for fit in fits],
        "reproducibility": round(float((values != 0).mean()), 6) if len(pairs) else None,
        "missed": missed,
    }
    return Network.build(nodes, edges, network.model_with(notes, resampling=summary))


def _interval(values: Floats | Ints, counted: Bools) -> Floats:
    """Per column, over the rows that count; zero where none does."""
    bounds = np.zeros((2, values.shape[1]))
    whole = counted.all(axis=0)
    if whole.any():
        bounds[:, whole] = np.percentile(values[:, whole], _INTERVAL, axis=0)
    for column in np.flatnonzero(counted.any(axis=0) & ~whole):
        bounds[:, column] = np.percentile(values[counted[:, column], column], _INTERVAL)
    return bounds.round(6) + 0.0
