"""Log-ratio transforms."""

import numpy as np
from scipy import sparse

from q2_micronet.arrays import Floats
from q2_micronet.prepare.data import Data
from q2_micronet.prepare.tables import is_whole
from q2_micronet.recipe import Recipe


def zero_preserving_clr(counts: sparse.csr_matrix) -> sparse.csr_matrix:
    """Centre each sample's log counts over its present features (Ha et al. 2020, eq. 2).

    The result keeps the pattern of `counts`, so a present feature whose value is 0 is stored.
    """
    result = counts.astype(float)
    result.data = np.log(result.data)
    present = np.diff(result.indptr)
    centre = np.asarray(result.sum(axis=1)).ravel() / np.maximum(present, 1)
    result.data -= np.repeat(centre, present)
    return result


def centre_domains(values: Floats, data: Data) -> Floats:
    """Subtract each sample's mean within each table: the clr, if the values are logarithms."""
    centred = values.copy()
    for columns in data.domains():
        centred[:, columns] -= values[:, columns].mean(axis=1, keepdims=True)
    return centred


def log_counts(data: Data, recipe: Recipe) -> Floats:
    """Logarithms of the counts, with their zeros replaced as the recipe says."""
    logs = np.empty_like(data.counts)
    for columns in data.domains():
        counts = data.counts[:, columns]
        if recipe.zero_replacement == "multiplicative":
            counts = _bayesian_multiplicative(counts)
        elif is_whole(counts):
            counts = counts + recipe.pseudocount
        else:
            # Not read counts: adding to them would distort the smallest, so only zeros move.
            counts = np.where(counts > 0, counts, recipe.pseudocount / 2)
        logs[:, columns] = np.log(counts)
    return logs


def _bayesian_multiplicative(counts: Floats) -> Floats:
    """Replace zeros by their posterior mean and keep the ratios of the rest.

    The prior is uniform, with a strength of the square root of the sample's total
    (Martin-Fernandez et al. 2015). A replacement stays below the smallest observed value.
    """
    totals = np.maximum(counts.sum(axis=1, keepdims=True), 1)
    strength = np.sqrt(totals)
    share = np.minimum(strength / (counts.shape[1] * (totals + strength)), 0.65 / totals)
    zeros = counts == 0
    return np.where(zeros, share * totals, counts * (1 - share * zeros.sum(axis=1, keepdims=True)))
