"""Refit a network's recipe on resampled or relabelled samples.

Replicate i draws from its own random stream, so neither batching nor threads change it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from q2_micronet.arrays import Ints, generator
from q2_micronet.estimators.problem import Estimate, pair_keys
from q2_micronet.estimators.registry import fit
from q2_micronet.network import Network
from q2_micronet.prepare import metadata as sample_metadata
from q2_micronet.prepare.data import Data
from q2_micronet.prepare.depth import match_depths
from q2_micronet.prepare.relabelling import relabel
from q2_micronet.prepare.study import restore
from q2_micronet.prepare.tables import AnyTable, Table
from q2_micronet.recipe import Recipe
from q2_micronet.replicates import Edges, Replicate
from q2_micronet.workers import Workers, single_threaded_blas

_SHARE_KEPT = {"subsample": 0.8, "half": 0.5, "bootstrap": 1.0}


@dataclass(frozen=True)
class Refitter:
    data: Data
    recipe: Recipe
    #: Which group's own network this is, if it came from a joint fit.
    group_network: int | None

    @classmethod
    def of(
        cls,
        network: Network,
        tables: Sequence[AnyTable],
        metadata: pd.DataFrame | None = None,
        subject_column: str | None = None,
    ) -> "Refitter":
        """Rebuild the data that the network was fitted to, or refuse."""
        stored: dict[str, Any] = network.model.get("recipe") or {}
        if "design" not in stored:
            raise ValueError(
                f"This network ({network.model.get('method')}) was not estimated from a table by "
                "this plugin, so it has no recipe to refit. Give the output of an estimator."
            )
        design, read = stored["design"], [Table.read(table) for table in tables]
        by_digest = {table.digest(): table for table in read}
        if by_digest.keys() != set(design["table_digests"]):
            several = len(design["table_digests"]) > 1
            raise ValueError(
                "The table is not the one that this network was estimated from. Give that same "
                f"table, unfiltered{', and the same extra_tables' if several else ''}."
            )
        data = restore([by_digest[digest] for digest in design["table_digests"]], design)
        if subject_column is not None:
            subjects = sample_metadata.codes(metadata, subject_column, pd.Index(design["samples"]))
            data = replace(data, subjects=subjects)
        return cls(data, Recipe.from_json(stored), stored.get("group_network"))

    def replicates(
        self, scheme: str, numbers: Sequence[int], seed: int, workers: Workers
    ) -> list[Replicate]:
        """`scheme` is a resampling, or 'permutation', whose replicate 0 has the real labels."""
        data = self.data
        if scheme == "permutation" and self.recipe.adjust_depth:
            data = match_depths(data, generator(seed))

        def one(number: int) -> Replicate:
            rng = generator(seed, number)
            if scheme == "permutation":
                parts = _equal_groups(data, number > 0, rng)
            else:
                parts = [data.samples(resample(data, scheme, rng))]
            try:
                fits = [fit(part, self.recipe, workers.nested) for part in parts]
            except (ValueError, ArithmeticError, MemoryError) as error:
                return Replicate(number, [], [], str(error) or type(error).__name__)
            unused = np.flatnonzero(~np.all([fitted.used for fitted in fits], axis=0))
            return Replicate(number, [self._edges(f.estimate) for f in fits], unused.tolist(), None)

        with single_threaded_blas():
            return workers.map(one, numbers, "Replicates")

    def _edges(self, estimate: Estimate) -> Edges:
        if self.group_network is not None:
            estimate = estimate.groups[self.group_network]
        keys = pair_keys(estimate.pairs, self.data.n_features)
        return Edges(keys.tolist(), estimate.columns["weight"].round(6).tolist())


def resample(data: Data, scheme: str, rng: np.random.Generator) -> Ints:
    """Rows of one resample: whole subjects, drawn within each group."""
    subject = np.unique(data.subjects, return_inverse=True)[1]
    # -1 or 1 for a subject of one group, and 0 for a subject sampled in both.
    kind = np.sign(np.bincount(subject, data.groups)) - np.sign(np.bincount(subject, ~data.groups))
    drawn = []
    for own in (np.flatnonzero(kind == value) for value in np.unique(kind)):
        size = max(round(_SHARE_KEPT[scheme] * len(own)), 1)
        drawn.append(rng.choice(own, size, replace=scheme == "bootstrap"))
    times = np.bincount(np.concatenate(drawn), minlength=len(kind))
    return np.repeat(np.arange(data.n_samples), times[subject])


def _equal_groups(data: Data, shuffled: bool, rng: np.random.Generator) -> list[Data]:
    """Both groups at the size of the smaller, since more samples reveal more edges.

    The real group stays a covariate, so that mixing two groups' means makes no associations.
    """
    groups = relabel(data, rng) if shuffled else data.groups
    sides = [np.flatnonzero(~groups), np.flatnonzero(groups)]
    size, adjusted = min(map(len, sides)), data.with_groups_as_covariate()
    return [adjusted.samples(np.sort(rng.choice(side, size, replace=False))) for side in sides]
