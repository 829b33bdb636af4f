"""False discovery control."""

import numpy as np

from q2_micronet.arrays import Floats


def q_values(p_values: Floats) -> Floats:
    """Benjamini and Hochberg's adjusted p-values."""
    order = np.argsort(p_values)[::-1]
    scaled = p_values[order] * len(order) / np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum.accumulate(np.minimum(scaled, 1.0))
    return adjusted
