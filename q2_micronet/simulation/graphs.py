"""The graphs of both papers, as symmetric matrices of signed strengths."""

import numpy as np

from q2_micronet.arrays import Floats

Range = tuple[float, float]


def graph(
    name: str,
    p: int,
    rng: np.random.Generator,
    strength: Range = (0.25, 0.45),
    width: int | None = None,
    density: float | None = None,
) -> Floats:
    """Off-diagonal entries of a precision matrix.

    `width` is a band's reach or the number of nearest neighbours; `density` is the chance of an
    edge in a random graph, or within a block.
    """
    first, second = np.triu_indices(p, 1)
    apart = second - first
    size = rng.uniform(*strength, len(first))
    signs = rng.choice([-1.0, 1.0], len(first))
    if name == "band":
        width = width or 1
        # Each further diagonal is weaker by the width of the strength range (He and Deng 2019).
        weaker = min(strength[1] - strength[0], strength[0] / width) * (apart - 1)
        linked, size = apart <= width, size - weaker
    elif name == "random":
        linked = rng.random(len(first)) < (2 / (p - 1) if density is None else density)
    elif name == "scale-free":
        linked = _preferential_parents(p, rng)[second] == first
    elif name == "neighbour":
        linked = _nearest(p, width or 2, rng)[first, second]
    elif name == "hub":
        group = np.arange(p) * 3 // p
        linked = first == np.searchsorted(group, group)[second]
    elif name == "block":
        inside = min(10 / p, 1.0) if density is None else density
        between = max(inside - 0.2, inside / 20)
        same = first * 5 // p == second * 5 // p
        linked = rng.random(len(first)) < np.where(same, inside, between)
    elif name == "exchangeable-band":
        around = np.minimum(apart, p - apart)
        linked, signs = around <= 2, np.where(around == 1, 1.0, -1.0)
    elif name == "exchangeable-cluster":
        linked = first * 5 // p == second * 5 // p
        signs = np.where(first * 10 // p == second * 10 // p, -1.0, 1.0)
    elif name == "none":
        linked = np.zeros(len(first), dtype=bool)
    else:
        raise ValueError(f"There is no graph named {name!r}.")
    matrix = np.zeros((p, p))
    matrix[first, second] = linked * signs * size
    return matrix + matrix.T


def _preferential_parents(p: int, rng: np.random.Generator) -> np.ndarray:
    """Barabasi-Albert: each new node joins one earlier node, chosen in proportion to degree."""
    parents, ends = [-1, 0], [0, 1]
    for node in range(2, p):
        parents.append(ends[rng.integers(len(ends))])
        ends += [parents[-1], node]
    return np.array(parents)


def _nearest(p: int, count: int, rng: np.random.Generator) -> np.ndarray:
    points = rng.random(p) + 1j * rng.random(p)
    ranks = np.abs(points[:, None] - points).argsort(axis=1).argsort(axis=1)
    return (ranks <= count) | (ranks <= count).T


def precision(strengths: Floats, *others: Floats) -> Floats:
    """Positive definite by the D-trace paper's rule; `others` get a say in the shared diagonal."""
    lowest = min(np.linalg.eigvalsh(matrix)[0] for matrix in (strengths, *others))
    return strengths + (abs(lowest) + 0.3) * np.eye(len(strengths))


def rewired(strengths: Floats, share: float, rng: np.random.Generator) -> Floats:
    """Move this share of the edges, with their strengths, to pairs that had none."""
    upper = np.triu_indices(len(strengths), 1)
    values = strengths[upper]
    present, absent = np.flatnonzero(values), np.flatnonzero(values == 0)
    count = min(round(share * len(present)), len(absent))
    lost = rng.choice(present, count, replace=False)
    values[rng.choice(absent, count, replace=False)] = values[lost]
    values[lost] = 0
    matrix = np.zeros_like(strengths)
    matrix[upper] = values
    return matrix + matrix.T
