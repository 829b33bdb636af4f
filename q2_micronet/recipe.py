"""Every setting that decides a network, and what each estimator needs of them."""

from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from q2_micronet.messages import listed


@dataclass(frozen=True)
class Method:
    """What can be known of an estimator without importing its numerical code."""

    max_features: int
    #: Peak memory per squared feature, to refuse a table before it exhausts the machine.
    bytes_per_pair: int
    #: The first of each is the default.
    selections: tuple[str, ...] = ("ebic", "bic", "stars")
    variants: tuple[str, ...] = ()
    needs_counts: bool = False
    two_groups: bool = False


_DIFFERENTIAL = ("permutation", "bic")

METHODS = {
    "cozine": Method(25_000, 0),
    "ising": Method(25_000, 0),
    "cdtr": Method(8_000, 100, variants=("cdtr", "acdtr", "cd-trace")),
    "spiec_easi": Method(8_000, 100, variants=("mb", "glasso")),
    "gcoda": Method(6_000, 140),
    "partial_correlation": Method(8_000, 110, ()),
    "sparcc": Method(6_000, 220, (), needs_counts=True),
    "cclasso": Method(6_000, 160, ()),
    "dcdtr": Method(3_000, 300, _DIFFERENTIAL, ("dcdtr", "l1-min"), two_groups=True),
    "joint_glasso": Method(3_000, 400, _DIFFERENTIAL, ("fused", "group"), two_groups=True),
}


@dataclass(frozen=True)
class Recipe:
    """The settings of one fit. `variant` is the action's `loss` or `method`."""

    estimator: str = "cozine"
    variant: str | None = None
    level: int | None = None
    min_prevalence: float = 0.2
    min_depth: int = 1
    covariates: tuple[str, ...] = ()
    adjust_depth: bool = True
    pseudocount: float = 1.0
    zero_replacement: str = "pseudocount"
    selection: str | None = None
    penalty: float | None = None
    sparsity_penalty: float | None = None
    alpha: float = 0.05
    permutations: int = 199
    group_column: str | None = None
    reference: str | None = None
    comparison: str | None = None
    strata_column: str | None = None
    subject_column: str | None = None
    random_seed: int = 0

    @property
    def method(self) -> Method:
        return METHODS[_choose("estimator", self.estimator, tuple(METHODS)) or ""]

    def resolved(self) -> "Recipe":
        """With the estimator's own defaults filled in, and its choices checked."""
        if self.method.two_groups and self.group_column is None:
            raise ValueError(f"{self.estimator} compares two groups. Give group_column.")
        if self.penalty is not None and not self.method.selections and self.estimator != "cclasso":
            raise ValueError(f"{self.estimator} has no penalty. Leave penalty out, and set alpha.")
        return replace(
            self,
            covariates=tuple(dict.fromkeys(self.covariates or ())),
            variant=_choose("variant", self.variant, self.method.variants),
            selection=_choose("selection", self.selection, self.method.selections),
        )

    def to_json(self) -> dict[str, Any]:
        return {**asdict(self), "covariates": list(self.covariates)}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Recipe":
        known = {field.name for field in fields(cls)}
        return cls(**{name: stored[name] for name in known & stored.keys()}).resolved()


def _choose(name: str, value: str | None, choices: tuple[str, ...]) -> str | None:
    if value is None:
        return choices[0] if choices else None
    if value not in choices:
        remedy = f"Choose from {listed(choices, 20)}." if choices else "Leave it out."
        raise ValueError(f"{value!r} is not a possible {name} here. {remedy}")
    return value
