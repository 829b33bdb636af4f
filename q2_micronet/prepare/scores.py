"""Zero-aware normal scores, and how much of each is only the noise of reading."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from q2_micronet.arrays import Bools, Floats, Ints
from q2_micronet.prepare.data import Block, Data, side_by_side
from q2_micronet.workers import Workers, chunks

#: The expected number of reads at which a zero has even odds.
_DETECTION_LIMIT = np.log(2)


class Scores(NamedTuple):
    #: Samples by features.
    values: Floats
    #: Per feature: the share of its scores' variance that is the noise of reading, and
    #: how far they move when its log abundance moves by one.
    noise: Floats
    slopes: Floats


def normal_scores(data: Data, workers: Workers) -> Scores:
    """Ranks of the log-ratios as normal scores, with each zero read as 'below this sample's limit'.

    The distribution comes from Kaplan and Meier's estimator for left-censored values. A zero
    gets the mean score below its limit, so it says more in a deep sample than in a shallow one.
    """
    parts = []
    for block in data.blocks:
        if not block.kind.is_composition:
            ones = np.ones(block.counts.shape[1])
            parts.append(Scores(block.logs(0.0), 0 * ones, ones))
            continue
        baseline = block.logs(pseudocount=1.0).mean(axis=1)
        parts += workers.map(partial(_scores, block, baseline), chunks(block.counts.shape[1], 128))
    values, noise, slopes = zip(*parts)
    return Scores(side_by_side(list(values)), np.concatenate(noise), np.concatenate(slopes))


def _scores(block: Block, baseline: Floats, features: Ints) -> Scores:
    counts = np.ascontiguousarray(block.counts[:, features[0] : features[-1] + 1].T)
    ratios = np.log(np.where(counts > 0, counts, _DETECTION_LIMIT)) - baseline
    order = np.argsort(-ratios, axis=1, kind="stable")
    counts, ratios = (np.take_along_axis(own, order, axis=1) for own in (counts, ratios))
    present = counts > 0
    at_risk = np.arange(len(baseline), 0, -1) + 0.5
    below = np.cumprod(1 - present / at_risk, axis=1)
    quantile = ndtri(np.minimum(below * (1 + present / (2 * at_risk - 2)), 1 - 1e-9))
    tail_mean = -np.exp(-(quantile**2) / 2) / (np.sqrt(2 * np.pi) * below)
    ordered = np.where(present, quantile, tail_mean)

    # A log count has a variance of about one over the count. Where there is none, the score is
    # a mean over the values that it might have had, which hides their variance.
    slopes = _slopes(ratios, ordered, present)
    reading = np.divide(1, counts + 0.5, out=np.zeros(counts.shape), where=present).mean(axis=1)
    blurred = slopes**2 * reading * block.reveals_depth
    variance = ordered.var(axis=1)
    hidden = np.where(present, 0, 1 + quantile * tail_mean - tail_mean**2).mean(axis=1)
    reliability = variance / (variance + hidden + 1e-12) / (1 + blurred)
    scores = np.empty_like(ordered)
    np.put_along_axis(scores, order, ordered, axis=1)
    return Scores(scores.T, 1 - reliability, slopes)


def _slopes(ratios: Floats, scores: Floats, present: Bools) -> Floats:
    """By least squares over the present samples, drawn a little toward the usual 0.7."""
    count = np.maximum(present.sum(axis=1, keepdims=True), 1)
    centred = present * (ratios - (present * ratios).sum(axis=1, keepdims=True) / count)
    return ((centred * scores).sum(axis=1) + 0.7) / ((centred**2).sum(axis=1) + 1)
