"""Abundances and reads drawn from a graph."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import expit, ndtr

from q2_micronet.arrays import Bools, Floats

_GIBBS_SWEEPS = 100


class Hurdle(NamedTuple):
    """The density exp(v'Gv + v'Hy - y'Ky/2) of Ha et al. 2020, eq. 6."""

    g: Floats
    h: Floats
    k: Floats


def hurdle_parameters(strengths: Floats, setting: str, rng: np.random.Generator) -> Hurdle:
    """The COZINE paper's settings: 'g-h-k' names the matrices that carry the graph.

    Where G carries it, K has only the edges among the second half of the nodes.
    """
    p, letters = len(strengths), setting.split("-")
    late = np.arange(p) >= p // 2
    matrices = []
    for letter in "ghk":
        entries = np.triu(np.abs(strengths) * rng.choice([-1.0, 1.0], (p, p))) * (letter in letters)
        if letter == "k" and "g" in letters:
            entries *= np.outer(late, late)
        entries += entries.T
        matrices.append(entries + np.diag(np.abs(entries).sum(axis=0) + 0.1))
    return Hurdle(*matrices)


def hurdle_sample(model: Hurdle, n: int, rng: np.random.Generator) -> Floats:
    """Log abundances, zero where absent, from n independent Gibbs chains."""
    p = len(model.g)
    v, y = np.zeros((p, n)), np.zeros((p, n))
    linked = [np.flatnonzero(row) for row in np.abs(np.array(model)).sum(axis=0)]
    for _ in range(_GIBBS_SWEEPS):
        for i, near in enumerate(linked):
            v[i] = y[i] = 0.0
            g = model.g[i, i] + 2 * model.g[i, near] @ v[near] + model.h[i, near] @ y[near]
            h = model.h[i, i] + model.h[near, i] @ v[near] - model.k[i, near] @ y[near]
            k = model.k[i, i]
            v[i] = rng.random(n) < expit(g + h**2 / (2 * k) - np.log(k / (2 * np.pi)) / 2)
            y[i] = v[i] * rng.normal(h / k, k**-0.5)
    return y.T


def gaussian_sample(precision: Floats, n: int, rng: np.random.Generator) -> Floats:
    factor = np.linalg.cholesky(precision)
    return solve_triangular(factor.T, rng.standard_normal((len(precision), n))).T


class Marginals(NamedTuple):
    """Per feature: the mean and spread of log abundance, and the chance of true absence."""

    mean: Floats
    spread: Floats
    absence: Floats

    @classmethod
    def draw(cls, p: int, absence: float, rng: np.random.Generator) -> "Marginals":
        return cls(rng.normal(0, 1.7, p), rng.uniform(1.0, 1.7, p), rng.uniform(0, 2 * absence, p))

    def abundances(self, scores: Floats) -> Floats:
        """A feature is absent where its latent score is lowest."""
        return np.exp(self.mean + self.spread * scores) * (ndtr(scores) >= self.absence)


def steady_states(interactions: Floats, growth: Floats, pool: Bools) -> Floats:
    """Per row, where dx/dt = x (growth - interactions x) settles among the species of its pool.

    The interactions are positive definite, so there is one stable state. It minimises a quadratic
    over x >= 0, which coordinate descent solves for all samples at once.
    """
    sizes, change = np.zeros(growth.shape), np.inf
    while change > 1e-9:
        before = sizes.copy()
        for species, row in enumerate(interactions):
            step = (growth[:, species] - sizes @ row) / row[species]
            sizes[:, species] = np.maximum(sizes[:, species] + step, 0) * pool[:, species]
        change = np.abs(sizes - before).max()
    return sizes


def template_abundances(shares: Floats, scores: Floats) -> Floats:
    """Give each column of normal scores the distribution of a real feature's proportions."""
    ranks = np.minimum(ndtr(scores) * len(shares), len(shares) - 1).astype(int)
    return np.take_along_axis(np.sort(shares, axis=0), ranks, axis=0)


def proportions(abundances: Floats) -> Floats:
    return abundances / np.maximum(abundances.sum(axis=1, keepdims=True), 1e-300)


def sequence(abundances: Floats, depths: Floats, rng: np.random.Generator) -> Floats:
    """Multinomial reads. A sample in which everything is absent has none."""
    reads = np.maximum(np.round(depths), 1).astype(int) * abundances.any(axis=1)
    return rng.multinomial(reads, proportions(abundances)).astype(float)
