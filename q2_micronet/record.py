"""How a network was made. `files/model_json.py` stores this as model.json."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from q2_micronet.messages import Note, NoteKind
from q2_micronet.settings.analyses import EdgeFilter


@dataclass(frozen=True)
class Source:
    """One of the compositions that a network was fitted to, and the table that it came in."""

    name: str
    digest: str
    #: The taxonomic level that its features were summed to.
    level: int | None = None
    #: What its values were taken for: a `Kind`'s value. Version 1 did not store it.
    kind: str | None = None


@dataclass(frozen=True)
class Origin:
    """What a refit needs, beside the network's samples and members."""

    #: As `Recipe.used` gives them. They are checked only for a refit, so any network opens.
    settings: dict[str, Any]
    sources: tuple[Source, ...]
    #: Which group's own network this is, if it came from a joint fit: 0 is the reference's.
    group_network: int | None = None


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    edges: int


@dataclass(frozen=True)
class Selection:
    """How the number of edges was chosen: a criterion `y` along `x`, and the `chosen` x."""

    rule: str
    x_label: str = "Penalty"
    y_label: str = ""
    chosen: float | None = None
    path: tuple[Point, ...] = ()
    #: The penalty of the fit, if all nodes share one; or else each node's own.
    penalty: float | None = None
    node_penalties: tuple[float, ...] | None = None
    sparsity_penalty: float | None = None


@dataclass(frozen=True)
class Convergence:
    converged: bool


@dataclass(frozen=True)
class StructureSummary:
    """Its notes say what was found, and samples.tsv has each sample's part in it."""

    effective_samples: int
    #: What the samples would be worth if their relatedness were ignored.
    unadjusted_samples: int
    #: The share of the variance along each axis of the ordination.
    axis_shares: tuple[float, ...]


@dataclass(frozen=True)
class Curve:
    """One node's abundance at each place, and its standard error, in standard deviations."""

    node: str
    means: tuple[float, ...]
    errors: tuple[float, ...]


@dataclass(frozen=True)
class Response:
    """How the nodes that are linked to one environment node follow it."""

    environment: str
    #: Its values at which the curves are given, or else its categories.
    places: tuple[float, ...]
    categories: tuple[str, ...]
    curves: tuple[Curve, ...]


@dataclass(frozen=True)
class MissedPair:
    source: str
    target: str
    stability: float
    weight: float


@dataclass(frozen=True)
class ResamplingSummary:
    scheme: str
    requested: int
    succeeded: int
    n_edges: tuple[int, ...]
    reproducibility: float | None
    #: The pairs that replicates chose although the network lacks them. None after a filter.
    missed: tuple[MissedPair, ...] | None
    #: How many there were, since only the commonest are kept; and what was drawn.
    n_missed: int | None = None
    units: str = "samples"


@dataclass(frozen=True)
class TopologySummary:
    density: float | None
    clustering: float | None
    modularity: float | None
    positive_share: float | None
    path_length: float | None
    natural_connectivity: float
    natural_connectivity_estimated: bool
    n_modules: int
    n_components: int
    n_isolated: int
    largest_component: int
    zi_threshold: float
    pi_threshold: float
    negative_edges: str
    random_seed: int


@dataclass(frozen=True)
class Record:
    method: str
    #: A sentence on what the weight means.
    weight: str = ""
    notes: tuple[Note, ...] = ()
    #: Whether the edges are changes, and between which groups.
    differential: bool = False
    reference: str | None = None
    comparison: str | None = None
    #: Every group or cohort, the reference first; and the column whose classes they are, if any.
    all_groups: tuple[str, ...] = ()
    trend: str | None = None
    n_samples: int | None = None
    origin: Origin | None = None
    #: The versions that it was fitted with.
    software: dict[str, str] = field(default_factory=dict)
    structure: StructureSummary | None = None
    selection: Selection | None = None
    convergence: Convergence | None = None
    responses: tuple[Response, ...] = ()
    filters: tuple[EdgeFilter, ...] = ()
    resampling: ResamplingSummary | None = None
    topology: TopologySummary | None = None
    #: Entries that no later action reads, such as another program's. They are kept as they are.
    others: dict[str, Any] = field(default_factory=dict)

    @property
    def groups(self) -> tuple[str, ...]:
        return self.all_groups or (self.reference or "reference", self.comparison or "comparison")

    def after(self, step: NoteKind, notes: Iterable[Note], **entries: Any) -> "Record":
        """With one step's entries and notes in place of those from its last run."""
        others = (own for own in self.notes if own.kind != step)
        return replace(self, notes=(*others, *notes), **entries)

    def notes_for(self, *steps: NoteKind) -> list[Note]:
        """The notes on the edges themselves, and on those of the later steps that are named."""
        hidden = {"resampling", "topology", "explanation"}.difference(steps)
        return [own for own in self.notes if own.kind not in hidden]
