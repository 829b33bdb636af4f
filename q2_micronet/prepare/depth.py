"""What sequencing depth does to a table.

A deeper sample detects more features, so rare features rise and fall together. Conditioning on
each sample's baseline, its mean log count, removes that. But the baseline also falls whenever an
abundant feature blooms and takes the others' reads. Conditioning abundant features on it would
make them look like competitors, so they are treated apart. docs/mathematics.md has the details.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from q2_micronet.arrays import Bools, Floats
from q2_micronet.prepare.data import Block

#: A feature that explains this share of the variation in the baselines is dominant.
#: benchmarks/constants.py shows the error rates around it.
_DOMINANT_SHARE = 0.02
#: From this many samples, the baseline's square is conditioned on too.
_CURVED_FROM = 150


def response_to_depth(counts: Floats) -> Floats:
    """Per feature, the slope of the mean of log(count + 1) in log depth, under Poisson reading."""
    return (counts * np.log1p(1 / np.maximum(counts, 1))).mean(axis=0)


def dominant_features(block: Block) -> Bools:
    """Features whose blooms visibly lower the counts of all the others."""
    if not block.kind.is_composition:
        return np.zeros(block.counts.shape[1], dtype=bool)
    n = len(block.counts)

    def sums(own: Block) -> Floats:
        ratios = np.log1p(own.counts) - own.baseline[:, None]
        slopes = response_to_depth(own.counts) * len(ratios)
        return np.array([slopes, ratios.sum(axis=0), np.einsum("ij,ij->j", ratios, ratios)])

    slopes, means, squares = sum(block.by_samples(sums), np.zeros((3, 1))) / n
    log_depth = block.baseline / max(slopes.mean(), 1e-9)
    shares = 1 / np.maximum(block.depth, 1) @ block.counts / n
    # By Stein's lemma, a feature moves the baseline by its mean share times its own change.
    own = squares - means**2
    return shares**2 * own > _DOMINANT_SHARE * log_depth.var()


def depth_columns(summaries: Iterable[tuple[Floats, Floats]]) -> Iterator[Floats]:
    """What to condition on, from each block's baselines and richness. Samples are the last axis."""
    for baseline, richness in summaries:
        yield from (baseline, richness)
        if baseline.shape[-1] >= _CURVED_FROM:
            yield (baseline - baseline.mean(axis=-1, keepdims=True)) ** 2
