"""What a setting may be. The library checks by these rules, and the plugin's types follow them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any, TypeVar

from q2_micronet.messages import listed

Group = TypeVar("Group", bound="Settings")


@dataclass(frozen=True)
class Number:
    """A finite number from `low` to `high`; with `above`, `low` itself is not allowed."""

    low: float | None = None
    high: float | None = None
    above: bool = False
    whole: bool = False

    def checked(self, name: str, value: Any) -> float:
        if not self._allows(value):
            raise ValueError(f"{name} cannot be {value!r}. Give {self._described()}.")
        return int(value) if self.whole else float(value)

    def _allows(self, value: Any) -> bool:
        if not (isinstance(value, Real) and math.isfinite(value)):
            return False
        number = float(value)
        too_low = self.low is not None and (number <= self.low if self.above else number < self.low)
        too_high = self.high is not None and number > self.high
        return not (too_low or too_high or (self.whole and not number.is_integer()))

    def _described(self) -> str:
        ends = {"above" if self.above else "of at least": self.low, "up to": self.high}
        limits = ", ".join(f"{words} {end:g}" for words, end in ends.items() if end is not None)
        return f"a {'whole' if self.whole else 'finite'} number {limits}".strip()


@dataclass(frozen=True)
class Choice:
    options: tuple[Any, ...]

    def checked(self, name: str, value: Any) -> Any:
        if value not in self.options:
            raise ValueError(
                f"{value!r} is not a possible {name} here. Choose from {listed(self.options, 20)}."
            )
        return self.options[self.options.index(value)]


@dataclass(frozen=True)
class Names:
    """Metadata columns, each once."""

    def checked(self, name: str, value: Any) -> tuple[str, ...]:
        return tuple(dict.fromkeys([value] if isinstance(value, str) else value))


@dataclass(frozen=True)
class Each:
    """A list, of numbers by one rule or else of text."""

    rule: Number | None = None

    def checked(self, name: str, value: Any) -> tuple[Any, ...]:
        values = [value] if isinstance(value, str | Real) else value
        return tuple(self.rule.checked(name, own) if self.rule else str(own) for own in values)


@dataclass(frozen=True)
class Either:
    """A number, or one of a few words."""

    number: Number
    words: Choice

    def checked(self, name: str, value: Any) -> Any:
        return (self.words if isinstance(value, str) else self.number).checked(name, value)


Rule = Number | Choice | Names | Each | Either

SHARE = Number(0, 1)
RATE = Number(0, 1, above=True)
POSITIVE = Number(0, above=True)
COUNT = Number(1, whole=True)
COUNT_OR_ZERO = Number(0, whole=True)
FLAG = Choice((True, False))


def setting(default: Any, rule: Rule) -> Any:
    """A field of `Settings`. One whose default is None may be left so."""
    return field(default=default, metadata={"rule": rule})


def one_of(*options: str) -> Any:
    """The first option is the default."""
    return setting(options[0], Choice(options))


@dataclass(frozen=True)
class Settings:
    """A small group of settings that cannot hold a value which breaks its rule."""

    def __post_init__(self) -> None:
        for own in fields(self):
            value = getattr(self, own.name)
            if "rule" in own.metadata and not (value is None and own.default is None):
                object.__setattr__(self, own.name, own.metadata["rule"].checked(own.name, value))

    @classmethod
    def names(cls) -> list[str]:
        return [own.name for own in fields(cls)]

    @classmethod
    def rule(cls, name: str) -> Rule:
        return cls.__dataclass_fields__[name].metadata["rule"]

    @classmethod
    def among(cls: type[Group], given: Mapping[str, Any]) -> Group:
        """From those of the given values that are its own. None stands for the default."""
        return cls(**{name: given[name] for name in cls.names() if given.get(name) is not None})

    def used(self) -> dict[str, Any]:
        """The settings that bear on the result, in the form that they are stored in."""
        values = {name: getattr(self, name) for name in self.names()}
        return {name: list(own) if isinstance(own, tuple) else own for name, own in values.items()}
