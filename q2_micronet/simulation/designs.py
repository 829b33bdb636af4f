"""Study designs: repeated subjects, time, habitats and a gradient, on the latent normal scale."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.random import Generator

from q2_micronet.arrays import Floats
from q2_micronet.settings.simulation import Simulation

#: Each feature's share of subject variance, and its memory, lie this far either side of the mean.
_SHARE_RANGE, _MEMORY_RANGE = 0.25, 0.2


def designed_scores(
    plan: Simulation, draw: Callable[[int], Floats], features: Generator, samples: Generator
) -> tuple[Floats, pd.DataFrame]:
    """Each sample's latent scores, and its metadata.

    `draw(n)` gives n independent rows that follow the graph. Subjects' own means and the steps of
    a series both come from it, so the same network holds between subjects and within them.
    `features` decides what is particular to each feature, and `samples` to each sample.
    """
    n, p = plan.n_samples, plan.n_features
    scores, metadata = draw(n), pd.DataFrame(index=range(n))
    subject = np.arange(n) * (plan.n_subjects or 1) // n
    visit = np.arange(n) - np.searchsorted(subject, subject)
    if plan.memory:
        memory = _around(plan.memory, _MEMORY_RANGE, p, features)
        for row in np.flatnonzero(visit):
            scores[row] = memory * scores[row - 1] + np.sqrt(1 - memory**2) * scores[row]
        metadata["time"] = visit.astype(float)
    if plan.n_subjects:
        share = _around(plan.subject_share, _SHARE_RANGE, p, features)
        scores = np.sqrt(1 - share) * scores + np.sqrt(share) * draw(plan.n_subjects)[subject]
        metadata["subject"] = [f"subject-{number + 1}" for number in subject]
    if plan.n_habitats:
        habitat = samples.integers(plan.n_habitats, size=n)
        scores += features.normal(0, plan.habitat_shift, (plan.n_habitats, p))[habitat]
        metadata["habitat"] = [f"habitat-{number + 1}" for number in habitat]
    if plan.gradient:
        place, optimum = samples.uniform(-1, 1, n), features.uniform(-1, 1, p)
        loss = features.uniform(0.5, 1.5, p) * np.subtract.outer(place, optimum) ** 2
        scores -= plan.gradient * (loss - loss.mean(axis=0))
        metadata["ph"] = (6.5 + 2.5 * place).round(3)
    return scores, metadata


def _around(mean: float, reach: float, count: int, rng: Generator) -> Floats:
    """Uniform, over a range that is narrowed where it would leave [0, 1)."""
    return mean + min(reach, mean, 0.9 * (1 - mean)) * rng.uniform(-1, 1, count)
