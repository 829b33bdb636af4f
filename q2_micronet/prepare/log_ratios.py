"""Log-ratio transforms."""

import numpy as np
from scipy import sparse

from q2_micronet.arrays import Floats
from q2_micronet.prepare.data import Data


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
    for block, columns in data.located():
        if block.kind.is_composition:
            centred[:, columns] -= values[:, columns].mean(axis=1, keepdims=True)
    return centred
