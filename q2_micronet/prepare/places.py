"""Find what sets samples apart as different places: separate communities, and a gradient.

Guilds of features also make principal components, and they are what users want to see. So a
component is not taken out for its size alone. The thresholds lie between what independent real
cohorts and studies of several places show; benchmarks/constants.py varies them.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from scipy.cluster.vq import vq
from scipy.linalg import eigh

from q2_micronet.arrays import Floats, Ints

#: The least distance between two communities, in standard deviations within them. Cutting one
#: normal cloud in two gives 2.7, and a uniform one 3.5.
_LEAST_GAP = 5.0
_FEWEST_IN_COMMUNITY = 8
_MOST_COMMUNITIES, _MOST_AXES = 12, 8
#: A gradient holds this share of the variance beyond what chance gives, or this many times the
#: variance of the third component.
_GRADIENT_SHARE, _GRADIENT_LEAD = 0.16, 3.3
#: It moves the median feature by this share of the mean, in variance. Normal loadings give 0.45,
#: and the first component of a tree of strong edges 0.2 to 0.5. Such a tree can lead the third
#: component but does not dominate, so a gradient that only leads must reach further.
_GRADIENT_REACH, _LEADING_REACH = 0.4, 0.55
#: With fewer features, one chain of edges can look like something that moves them all.
FEWEST_FEATURES = 20


class Components(NamedTuple):
    #: In units of the mean variance of a feature, falling.
    variances: Floats
    #: Features by components, of unit length.
    loadings: Floats
    #: The largest variance that independent features would give (Marchenko and Pastur).
    chance: float


def components(values: Floats, count: int) -> Components:
    """The leading principal components of columns with mean zero."""
    n, p = values.shape
    gram = values.T @ values if p <= n else values @ values.T
    count = min(count, len(gram))
    variances, vectors = eigh(gram, subset_by_index=[len(gram) - count, len(gram) - 1])
    loadings = (vectors if p <= n else values.T @ vectors)[:, ::-1]
    loadings = loadings / (np.linalg.norm(loadings, axis=0) + 1e-12)
    loadings *= np.where((loadings**3).sum(axis=0) < 0, -1, 1)  # the same sign on every machine
    return Components(
        variances[::-1] * p / (gram.trace() + 1e-12), loadings, (1 + (p / n) ** 0.5) ** 2
    )


def flattened(values: Floats, leading: Components, share: float) -> Floats:
    """With each leading component scaled down to this share of the most that chance gives."""
    kept = np.sqrt(share * leading.chance / np.maximum(leading.variances, share * leading.chance))
    return values - (values @ leading.loadings * (1 - kept)) @ leading.loadings.T


def find_communities(values: Floats, leading: Components) -> Ints | None:
    """Each sample's community, numbered by falling size; None if there is only one.

    The samples are cut into many clusters, and the two with the narrowest gap are joined until
    every gap is wide.
    """
    points = values @ leading.loadings[:, leading.variances > 1.5 * leading.chance][:, :_MOST_AXES]
    if not points.shape[1] or len(points) < 2 * _FEWEST_IN_COMMUNITY:
        return None
    clusters = _fine_clusters(points)
    while len(clusters) > 1:
        gaps = _gaps(clusters)
        small = [len(own.rows) < _FEWEST_IN_COMMUNITY for own in clusters]
        if gaps.min() >= _LEAST_GAP:
            if not any(small):
                break
            gaps[np.logical_not(small)] = np.inf
        pair = np.unravel_index(gaps.argmin(), gaps.shape)
        joined = _Cluster.of(points, np.concatenate([clusters[own].rows for own in pair]))
        clusters = [own for place, own in enumerate(clusters) if place not in pair] + [joined]
    labels = np.empty(len(points), dtype=int)
    for label, own in enumerate(sorted(clusters, key=lambda own: -len(own.rows))):
        labels[own.rows] = label
    return labels if len(clusters) > 1 and _moves_most_features(values, labels) else None


@dataclass(frozen=True)
class _Cluster:
    rows: Ints
    centre: Floats
    scatter: Floats

    @classmethod
    def of(cls, points: Floats, rows: Ints) -> "_Cluster":
        centre = points[rows].mean(axis=0)
        centred = points[rows] - centre
        return cls(rows, centre, centred.T @ centred)


def _fine_clusters(points: Floats) -> list[_Cluster]:
    """Ward's clusters of some of the points; then all go to the nearest centre, a few times."""
    some = points[:: -(-len(points) // 500)]
    count = min(_MOST_COMMUNITIES, len(points) // _FEWEST_IN_COMMUNITY)
    labels = fcluster(ward(some), count, "maxclust")
    for _ in range(3):
        members = np.equal.outer(np.unique(labels), labels)
        centres = members @ some / members.sum(axis=1, keepdims=True)
        some, labels = points, vq(points, centres, check_finite=False)[0]
    return [_Cluster.of(points, np.flatnonzero(labels == label)) for label in np.unique(labels)]


def _gaps(clusters: list[_Cluster]) -> Floats:
    """Between each two centres, over the spread of both clusters along the line that joins them."""
    centres, scatters = (
        np.array([getattr(own, name) for own in clusters]) for name in ("centre", "scatter")
    )
    sizes = np.array([len(own.rows) for own in clusters])
    lines = centres[:, None] - centres
    along = np.einsum("abi,aij,abj->ab", lines, scatters, lines) / np.maximum(sizes - 1, 1)[:, None]
    gaps = (lines**2).sum(axis=2) / np.sqrt((along + along.T) / 2 + 1e-12)
    np.fill_diagonal(gaps, np.inf)
    return gaps


def _moves_most_features(values: Floats, labels: Ints) -> bool:
    """One guild that is there or not also splits the samples, but leaves the others alone."""
    sizes = np.bincount(labels)
    means = np.array([values[labels == label].mean(axis=0) for label in range(len(sizes))])
    between = sizes @ means**2 / (len(sizes) - 1)
    return bool(np.median(between / (values.var(axis=0) + 1e-12)) > 2)


def is_gradient(values: Floats, leading: Components) -> bool:
    """Whether the first component dominates, and the median pair of features follows it."""
    first, _, third, *_ = leading.variances
    dominant = first - leading.chance >= _GRADIENT_SHARE * values.shape[1]
    if first < 2 * leading.chance or not (dominant or first >= _GRADIENT_LEAD * third):
        return False
    reach = np.median(leading.loadings[:, 0] ** 2) * values.shape[1]
    if reach < (_GRADIENT_REACH if dominant else _LEADING_REACH):
        return False
    loadings, upper = leading.loadings[:, 0], np.triu_indices(values.shape[1], 1)
    products = np.outer(loadings, loadings)[upper] * (first - 1) * np.mean(values**2)
    covariances = (values.T @ values)[upper] / len(values)
    return bool(np.median(covariances * np.sign(products)) >= 0.75 * np.median(np.abs(products)))
