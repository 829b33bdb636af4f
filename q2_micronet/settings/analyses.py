"""The settings of what is done with a network once it exists."""

from dataclasses import dataclass

from q2_micronet.settings.methods import Differential, PartialCorrelation, Tested
from q2_micronet.settings.rules import (
    COUNT,
    COUNT_OR_ZERO,
    FLAG,
    RATE,
    SHARE,
    Choice,
    Each,
    Either,
    Number,
    Settings,
    one_of,
    setting,
)


@dataclass(frozen=True)
class Resampling(Settings):
    n_replicates: int = setting(100, COUNT)
    resampling: str = one_of("subsample", "bootstrap", "half")


@dataclass(frozen=True)
class Batches(Settings):
    batch_size: int = setting(50, COUNT)


@dataclass(frozen=True)
class Permuting(Settings):
    """A permutation test's own settings. The estimator inside it never sees them."""

    permutations: int = setting(Differential.permutations, COUNT)
    alpha: float = setting(Tested.alpha, RATE)


TESTED_ESTIMATOR = PartialCorrelation.name


@dataclass(frozen=True)
class EdgeFilter(Settings):
    min_stability: float = setting(0.0, SHARE)
    min_weight: float = setting(0.0, SHARE)
    sign: str = one_of("both", "positive", "negative")
    max_q_value: float = setting(1.0, SHARE)
    between_domains: bool = setting(False, FLAG)
    #: How many nodes were chosen, if any were.
    n_nodes: int | None = setting(None, COUNT_OR_ZERO)
    ends: str = one_of("both", "either")

    @property
    def goes_by_weight(self) -> bool:
        """Whether weights alone say which edges pass."""
        return self == EdgeFilter(min_weight=self.min_weight, sign=self.sign)


@dataclass(frozen=True)
class Roles(Settings):
    """How nodes get their modules and roles (Guimerà and Amaral 2005)."""

    zi_threshold: float = setting(2.5, Number())
    pi_threshold: float = setting(0.62, SHARE)
    negative_edges: str = one_of("ignore", "absolute")


@dataclass(frozen=True)
class Figure(Settings):
    """How a drawing opens, and is printed."""

    color_by: str | None = None
    shape_by: str | None = None
    size_by: str | None = None
    min_stability: float = setting(0.0, SHARE)
    labels: int | str = setting("auto", Either(COUNT_OR_ZERO, Choice(("auto", "all", "none"))))
    #: In millimetres.
    width: float = setting(180.0, Number(50, 1000))


@dataclass(frozen=True)
class Power(Settings):
    sample_sizes: tuple[int, ...] = setting(
        (25, 50, 100, 200, 400, 800), Each(Number(10, whole=True))
    )
    strengths: tuple[float, ...] = setting(
        (0.1, 0.2, 0.3, 0.4, 0.5, 0.6), Each(Number(0, 0.7, above=True))
    )


@dataclass(frozen=True)
class Mixing(Settings):
    permutations: int = setting(100_000, COUNT)


@dataclass(frozen=True)
class Removal(Settings):
    n_removals: int = setting(20, COUNT)
    n_nulls: int = setting(100, COUNT)
