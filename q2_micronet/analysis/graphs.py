"""Networks as igraph graphs, and repeatable randomness for igraph."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

import igraph

from q2_micronet.arrays import Ints

_GENERATOR_IN_USE = RLock()


def graph_of(n_nodes: int, pairs: Ints) -> igraph.Graph:
    # Pair by pair: a list of thousands of small lists keeps the garbage collector busy.
    return igraph.Graph(n_nodes, zip(*pairs.T.tolist()))


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """igraph has one generator for the whole process; its default is the `random` module."""
    with _GENERATOR_IN_USE:
        igraph.set_random_number_generator(random.Random(int(seed)))
        try:
            yield
        finally:
            igraph.set_random_number_generator(random)
