"""Shuffle group labels in the ways that a study's design allows."""

import numpy as np

from q2_micronet.arrays import Bools, Ints
from q2_micronet.messages import Note, note
from q2_micronet.prepare.data import Data
from q2_micronet.recipe import Recipe


def _units(data: Data) -> tuple[Ints, Bools, Bools, Ints]:
    """Each sample's subject; and per subject, its group, whether it is in both, and its stratum."""
    _, first, subject = np.unique(data.subjects, return_index=True, return_inverse=True)
    share = np.bincount(subject, data.groups) / np.bincount(subject)
    return subject, share == 1, (share > 0) & (share < 1), data.strata[first]


def relabel(data: Data, rng: np.random.Generator) -> Bools:
    """Whole subjects trade groups within their stratum; one sampled in both may swap its own."""
    subject, group, paired, strata = _units(data)
    movable = np.flatnonzero(~paired)
    places = movable[np.argsort(strata[movable], kind="stable")]
    shuffled = group.copy()
    shuffled[places] = group[movable[np.lexsort((rng.random(len(movable)), strata[movable]))]]
    swapped = rng.random(len(group)) < 0.5
    return np.where(paired[subject], data.groups ^ swapped[subject], shuffled[subject])


def log_relabellings(data: Data) -> float:
    """The logarithm of the number of different results that `relabel` can give."""
    _, group, paired, strata = _units(data)
    total = paired.sum() * np.log(2)
    for stratum in np.unique(strata):
        own = group[~paired & (strata == stratum)]
        steps = np.arange(own.sum())
        total += np.log((len(own) - steps) / (steps + 1)).sum()
    return float(total)


def check_relabelling(data: Data, recipe: Recipe, notes: list[Note]) -> None:
    """Refuse a design in which the labels cannot move, and note one in which they barely can."""
    ways = log_relabellings(data)
    if ways == 0:
        raise ValueError(
            f"The strata in {recipe.strata_column!r} coincide with the groups, so no labels can be "
            "exchanged within one. Leave strata_column out."
        )
    if ways < -np.log(recipe.alpha):
        message = (
            f"Strata and subjects allow only {np.exp(ways):.0f} labellings: too few for anything "
            f"to be significant at {recipe.alpha:g}."
        )
        notes.append(note(message))
