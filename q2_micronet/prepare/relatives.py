"""Find related samples in the table itself: pairs that are more alike than chance allows."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from q2_micronet.arrays import Floats, Ints
from q2_micronet.prepare.whitening import MOST_IN_BLOCK, Relatedness, sets_of
from q2_micronet.workers import chunks

#: The share of the joined pairs that may be due to chance.
_FALSE_SHARE = 0.1
#: Each sample keeps its closest relatives only, which bounds the memory.
_MOST_RELATIVES = 30
#: So many samples are compared with all the others, to set the threshold.
_PROBES = 1000
_BINS = 200


@dataclass(frozen=True)
class Relatives:
    n_samples: int
    #: The most alike first.
    pairs: Ints
    likeness: Floats

    def subjects(self) -> Ints:
        """Sets that can stand in for subjects: small enough that there are ten or more."""
        return self.sets(max(self.n_samples // 10, 2))

    def sets(self, largest: int) -> Ints:
        """Each sample's set. Pairs are joined, closest first, while no set outgrows `largest`."""
        labels = connected_components(self._graph(), directed=False)[1]
        too_large = (np.bincount(labels) > largest)[labels]
        parent, size = list(range(self.n_samples)), [1] * self.n_samples

        def root(sample: int) -> int:
            while parent[sample] != sample:
                parent[sample] = sample = parent[parent[sample]]
            return sample

        for pair in self.pairs[too_large[self.pairs[:, 0]]].tolist():
            first, second = map(root, pair)
            if first != second and size[first] + size[second] <= largest:
                parent[second] = first
                size[first] += size[second]
        labels[too_large] = [
            labels.size + root(sample) for sample in np.flatnonzero(too_large).tolist()
        ]
        return np.unique(labels, return_inverse=True)[1]

    def _graph(self) -> sparse.csr_matrix:
        # The precision that one pair would have alone: near copies are tied far more tightly.
        weights = self.likeness / (1.02 - self.likeness**2)
        half = sparse.csr_matrix((weights, tuple(self.pairs.T)), (self.n_samples,) * 2)
        return half + half.T

    def relatedness(self) -> Relatedness | None:
        """Values that diffuse along the pairs, by the eigenvectors of their Laplacian."""
        graph = self._graph()

        def decompose(rows: Ints) -> tuple[Floats, Floats]:
            count, size = rows.shape
            links = graph[rows.ravel()][:, rows.ravel()].tocoo()
            inside = links.row // size == links.col // size
            laplacians = np.zeros((count * size, size))
            laplacians[links.row[inside], links.col[inside] % size] = -links.data[inside]
            laplacians = laplacians.reshape(count, size, size)
            laplacians[:, range(size), range(size)] = -laplacians.sum(axis=2)
            roughness, bases = np.linalg.eigh(laplacians)
            variances = 1 / (1 + np.multiply.outer([0.3, 2, 15, 1000], np.abs(roughness)))
            return bases, variances / variances.mean(axis=2, keepdims=True)

        sets = sets_of(self.sets(MOST_IN_BLOCK), np.arange(self.n_samples))
        return Relatedness.of(sets, self.n_samples, decompose)


def find_relatives(values: Floats, groups: Ints) -> Relatives | None:
    """Correlate the samples over their features. Samples of different groups are never joined.

    Chance, and guilds of features, make pairs unlike as often as alike. So the negative tail shows
    how many of the positive one are false.
    """
    n = len(values)
    units = (values / (np.linalg.norm(values, axis=1, keepdims=True) + 1e-12)).astype(np.float32)

    def likeness(rows: Ints) -> Floats:
        block = units[rows] @ units.T
        block[np.arange(len(rows)), rows] = 0
        return block * np.equal.outer(groups[rows], groups) if groups.any() else block

    probes, counts = np.linspace(0, n - 1, min(n, _PROBES)).astype(int), np.zeros(2 * _BINS + 2)
    batch = max(2_000_000 // n, 1)
    for rows in chunks(len(probes), batch):
        bins = ((likeness(probes[rows]).ravel() + 1) * _BINS).astype(np.int32)
        counts += np.bincount(bins, minlength=len(counts))
    counts /= 1 + len(probes) / n  # a pair of two probes was counted twice
    alike, unlike = np.cumsum(counts[_BINS:][::-1])[::-1][:_BINS], np.cumsum(counts[:_BINS])[::-1]
    passing = np.flatnonzero(1 + unlike <= _FALSE_SHARE * alike)
    if not len(passing):
        return None
    threshold, found = max(passing[0], 1) / _BINS, []
    for rows in chunks(n, batch):
        block = likeness(rows)
        for row in np.flatnonzero((block >= threshold).sum(axis=1) > _MOST_RELATIVES):
            least = np.partition(block[row], -_MOST_RELATIVES)[-_MOST_RELATIVES]
            block[row] *= block[row] >= least
        own, other = np.nonzero(block >= threshold)
        found.append((np.sort([rows[own], other], axis=0).T, block[own, other]))
    pairs, sizes = map(np.concatenate, zip(*found))
    first = np.unique(pairs[:, 0] * n + pairs[:, 1], return_index=True)[1]
    first = first[np.argsort(-sizes[first], kind="stable")]
    return Relatives(n, pairs[first], sizes[first].astype(float))
