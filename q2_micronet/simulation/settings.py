"""What can be simulated."""

from dataclasses import dataclass

#: The first of each is the default.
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
GAUSSIAN_MODELS = ("realistic", "logistic-normal")
HURDLE_MODELS = ("hurdle-g", "hurdle-g-k", "hurdle-g-h-k", "hurdle-k", "hurdle-h-k")


@dataclass(frozen=True)
class Simulation:
    """What to simulate. The plugin's help explains each setting."""

    n_samples: int = 400
    n_features: int = 60
    graph: str = GRAPHS[0]
    model: str = GAUSSIAN_MODELS[0]
    min_strength: float = 0.25
    max_strength: float = 0.45
    width: int | None = None
    density: float | None = None
    depth: int = 8000
    depth_spread: float = 0.9
    absence: float = 0.15
    random_seed: int = 0
