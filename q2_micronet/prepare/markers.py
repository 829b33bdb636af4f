"""Find the parts of a merged table that were read apart, such as 16S and ITS."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import fdtrc

from q2_micronet.arrays import Bools, Floats
from q2_micronet.prepare import taxonomy
from q2_micronet.prepare.data import MIN_FEATURES
from q2_micronet.prepare.scale import Scale
from q2_micronet.settings.methods import Kind

_PROKARYOTES = ("Bacteria", "Archaea")
#: Two kingdoms were read apart if their ratio varies this many times as much as their features'
#: own variation explains, and chance would seldom give that. A needless split does little harm.
_LEAST_EXCESS, _CHANCE = 1.2, 0.01
_MOST_COMPARED = 200


def read_apart(
    values: sparse.csr_matrix, taxa: Sequence[str], min_prevalence: float
) -> dict[str, Bools]:
    """Each part's features, by its kingdom; empty if the table is one composition."""
    tops = {taxon: taxonomy.names(taxonomy.split(taxon)[:1])[0] for taxon in set(taxa)}
    kingdoms = pd.Series(taxa, dtype=object).map(tops)
    bacteria = kingdoms.isin(_PROKARYOTES).to_numpy()
    others = sorted(set(tops.values()) - {"", *_PROKARYOTES})
    if not (others and bacteria.any()):
        return {}
    logs = _common_logs(values[:, bacteria], min_prevalence)
    candidates = {name: (kingdoms == name).to_numpy() for name in others}
    parts = {
        name: own
        for name, own in candidates.items()
        if _differ_in_depth(logs, _common_logs(values[:, own], min_prevalence))
    }
    return {_PROKARYOTES[0]: ~np.any(list(parts.values()), axis=0)} | parts if parts else {}


def _common_logs(values: sparse.csr_matrix, min_prevalence: float) -> Floats:
    """Of the commonest features' counts. There are none if the reads cannot be worked out."""
    scale, seen_in = Scale.of(values), values.getnnz(axis=0)
    order = np.argsort(-seen_in, kind="stable")[:_MOST_COMPARED]
    common = order[seen_in[order] >= max(min_prevalence * values.shape[0], 1)]
    usable = scale.kind is not Kind.PROPORTIONS
    return np.log1p(scale.reads(values)[:, common if usable else []].toarray())


def _differ_in_depth(*parts: Floats) -> bool:
    both = np.all([logs.any(axis=1) for logs in parts], axis=0)
    # A kingdom that most samples lack is a stray part of one marker's reads.
    if min(logs.shape[1] for logs in parts) < MIN_FEATURES or both.mean() < 0.5 or both.sum() < 3:
        return False
    means, expected = [], 0.0
    for logs in parts:
        centred = logs[both] - logs[both].mean(axis=0)
        own = (centred - centred.mean(axis=1, keepdims=True)).var(axis=0) + 1e-6
        weights = 1 / own / (1 / own).sum()
        means.append(centred @ weights)
        # The variance of a weighted mean, from the features' disagreement with it.
        expected += weights @ (centred - means[-1][:, None]).var(axis=0) / (len(own) - 1)
    # Rare features follow depth less than common ones, so one part may be a multiple of the other.
    excess = 2 * np.linalg.eigvalsh(np.cov(means))[0] / (expected + 1e-12)
    return bool(excess > _LEAST_EXCESS and fdtrc(both.sum(), 2 * both.sum(), excess) < _CHANCE)
