"""Names for array types, and the one way to make a random generator."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def generator(seed: int, *stream: int) -> np.random.Generator:
    """An independent generator per stream, so that batching and threads change no result."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=stream))
