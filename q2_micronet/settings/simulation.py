"""What can be simulated."""

from dataclasses import dataclass

from q2_micronet.settings.recipe import Seeded
from q2_micronet.settings.rules import COUNT, POSITIVE, SHARE, Number, Settings, one_of, setting

GRAPHS = (
    "scale-free",
    "band",
    "random",
    "neighbour",
    "hub",
    "block",
    "exchangeable-band",
    "exchangeable-cluster",
    "none",
)
#: The models whose graph is one precision matrix, which can be rewired for a second group.
PRECISION_MODELS = ("realistic", "logistic-normal", "lotka-volterra")
HURDLE_MODELS = ("hurdle-g", "hurdle-g-k", "hurdle-g-h-k", "hurdle-k", "hurdle-h-k")


@dataclass(frozen=True)
class Simulation(Seeded):
    n_samples: int = setting(400, COUNT)
    n_features: int = setting(60, Number(3, whole=True))
    graph: str = one_of(*GRAPHS)
    model: str = one_of(*PRECISION_MODELS, *HURDLE_MODELS)
    min_strength: float = setting(0.25, Number(0))
    max_strength: float = setting(0.45, POSITIVE)
    width: int | None = setting(None, COUNT)
    density: float | None = setting(None, SHARE)
    depth: int = setting(8000, COUNT)
    depth_spread: float = setting(0.9, Number(0, 5))
    absence: float = setting(0.15, Number(0, 0.5))
    spread: float | None = setting(None, Number(0, 5, above=True))
    n_subjects: int | None = setting(None, COUNT)
    subject_share: float = setting(0.55, Number(0, 0.99))
    memory: float = setting(0.0, Number(0, 0.99))
    n_habitats: int | None = setting(None, COUNT)
    habitat_shift: float = setting(1.0, Number(0, 10))
    gradient: float = setting(0.0, Number(0, 10))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_strength > self.max_strength:
            raise ValueError("min_strength is above max_strength. Swap them.")
        if (self.n_subjects or 0) > self.n_samples:
            raise ValueError("n_subjects is above n_samples. Lower it.")
        designed = self.n_subjects or self.memory or self.n_habitats or self.gradient
        if designed and self.model in HURDLE_MODELS:
            raise ValueError(
                f"{self.model} has no subjects, time, habitats or gradient. Use realistic."
            )


@dataclass(frozen=True)
class Rewiring(Settings):
    """How the second of two simulated groups differs from the first."""

    rewiring: float = setting(0.1, SHARE)
    n_comparison: int | None = setting(None, COUNT)
    depth_ratio: float = setting(1.0, POSITIVE)
