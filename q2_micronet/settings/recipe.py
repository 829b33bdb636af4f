"""All the settings that decide a network."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from q2_micronet.messages import listed
from q2_micronet.settings.methods import METHODS, Cozine, Method
from q2_micronet.settings.rules import (
    COUNT,
    COUNT_OR_ZERO,
    FLAG,
    SHARE,
    Choice,
    Each,
    Names,
    Settings,
    one_of,
    setting,
)

DEFAULT_ESTIMATOR = Cozine.name
#: Our departures from the papers. Left unset, they are off when `adjust_depth` is.
_AS_ADJUST_DEPTH = ("adjust_structure", "standardise", "reading_noise", "match_depths")
#: These ask for another network than an estimator without them can give.
_NEVER_IGNORED = ("variant", "selection", "penalty")
_GROUPINGS = ("group_column", "trend_column", "study_column")


@dataclass(frozen=True)
class Preparation(Settings):
    """Which of a table's samples and features are used."""

    level: int | None = setting(None, COUNT)
    min_prevalence: float = setting(0.2, SHARE)
    min_depth: int = setting(1, COUNT_OR_ZERO)
    missing_values: str = one_of("refuse", "drop")
    extra_levels: tuple[int, ...] = setting((), Each(COUNT_OR_ZERO))
    table_names: tuple[str, ...] = setting((), Each())


@dataclass(frozen=True)
class Adjusting(Settings):
    """What is taken out of the data."""

    covariates: tuple[str, ...] = setting((), Names())
    environment: tuple[str, ...] = setting((), Names())
    subject_column: str | None = None
    time_column: str | None = None
    adjust_depth: bool = setting(True, FLAG)
    adjust_structure: bool = setting(True, FLAG)
    hidden_factors: int | None = setting(None, COUNT_OR_ZERO)

    @property
    def seeks_structure(self) -> bool:
        named = self.subject_column is not None or self.time_column is not None
        return named or self.adjust_structure or bool(self.hidden_factors)


@dataclass(frozen=True)
class Contrast(Settings):
    """The groups that are compared, or the cohorts that are pooled."""

    group_column: str | None = None
    trend_column: str | None = None
    study_column: str | None = None
    reference: str | None = None
    comparison: str | None = None
    #: All of them, the reference first, once the samples have been seen.
    groups: tuple[str, ...] = setting((), Each())
    strata_column: str | None = None
    match_depths: bool = setting(True, FLAG)

    @property
    def column(self) -> str:
        return self.group_column or self.trend_column or self.study_column or ""

    @property
    def labels(self) -> tuple[str, ...]:
        """Version 1 stored only the two."""
        return self.groups or (self.reference or "", self.comparison or "")

    def used(self) -> dict[str, Any]:
        """The groups are no setting: a network's record has them."""
        found = ["groups", *(["reference", "comparison"] if self.trend_column else [])]
        return {name: value for name, value in super().used().items() if name not in found}


@dataclass(frozen=True)
class Seeded(Settings):
    random_seed: int = setting(0, COUNT_OR_ZERO)


@dataclass(frozen=True)
class Recipe:
    method: Method
    preparation: Preparation
    adjusting: Adjusting
    contrast: Contrast | None
    random_seed: int

    @classmethod
    def of(cls, estimator: str = DEFAULT_ESTIMATOR, **given: Any) -> "Recipe":
        """From settings by name. None stands for the default."""
        method = METHODS[Choice(tuple(METHODS)).checked("estimator", estimator)]
        given = {name: value for name, value in given.items() if value is not None}
        for name in sorted(given.keys() - _names_for(method)):
            _pass_over(name, given[name], estimator)
        columns = [name for name in _GROUPINGS if name in given]
        _check_grouping(method, columns, given)
        given = dict.fromkeys(_AS_ADJUST_DEPTH, Adjusting.among(given).adjust_depth) | given
        adjusting = Adjusting.among(given)
        contrast = Contrast.among(given) if columns else None
        seed = Seeded.among(given).random_seed
        return cls(method.among(given), Preparation.among(given), adjusting, contrast, seed)

    @classmethod
    def restored(cls, stored: Mapping[str, Any]) -> "Recipe":
        """From what `used` gave. A refit that passed over a setting would be another analysis."""
        known = {"estimator", *_names_for(METHODS.get(stored.get("estimator", ""), Method))}
        if unknown := sorted(stored.keys() - known):
            raise ValueError(
                f"The network was made with settings that this q2-micronet does not know: "
                f"{listed(unknown)}. Upgrade q2-micronet, or estimate the network again."
            )
        return cls.of(**stored)

    @property
    def levels_groups(self) -> bool:
        return bool(self.contrast and self.contrast.match_depths and not self.contrast.study_column)

    def named_columns(self) -> list[str]:
        """The metadata columns that the design uses."""
        names = [
            self.adjusting.subject_column,
            self.adjusting.time_column,
            *self.adjusting.covariates,
        ]
        if self.contrast:
            names += [self.contrast.column, self.contrast.strata_column]
        return [name for name in dict.fromkeys(names) if name is not None]

    def used(self) -> dict[str, Any]:
        """By name, the settings that bear on the result."""
        settings: dict[str, Any] = {"estimator": self.method.name}
        for group in (self.method, self.preparation, self.adjusting, self.contrast):
            settings |= group.used() if group else {}
        return settings | {"random_seed": self.random_seed}


def _check_grouping(method: type[Method], columns: list[str], given: Mapping[str, Any]) -> None:
    """An estimator of one network may have groups too, inside a permutation test."""
    possible = _GROUPINGS[: 1 + (method.many_groups or not method.grouped)]
    if method.grouped and not method.compares:
        possible = _GROUPINGS[2:]
    if len(columns) > 1 or not set(columns) <= set(possible) or (method.grouped and not columns):
        raise ValueError(
            f"{method.name} needs {' or '.join(possible)}, and was given "
            f"{' and '.join(columns) or 'none'}. Give one."
        )
    if columns == ["trend_column"] and given.keys() & {"reference", "comparison"}:
        raise ValueError("A trend has no reference or comparison. Leave those out.")


def _names_for(method: type[Method]) -> set[str]:
    groups = method, Preparation, Adjusting, Contrast, Seeded
    return {name for group in groups for name in group.names()}


def _pass_over(name: str, value: Any, estimator: str) -> None:
    """Another estimator's setting is checked all the same, and has no effect."""
    owners = [method for method in METHODS.values() if name in method.names()]
    if not owners or name in _NEVER_IGNORED:
        raise ValueError(f"{estimator} has no {name}. Leave it out.")
    if owners[0].rule(name).checked(name, value) != getattr(owners[0], name):
        warnings.warn(f"{estimator} does not use {name}.", stacklevel=2)
