"""What an estimator is given."""

from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from q2_micronet.arrays import Ints
from q2_micronet.caching import cached_property
from q2_micronet.estimators.evidence import of_scores
from q2_micronet.prepare.adjustment import Adjustment
from q2_micronet.prepare.data import Data
from q2_micronet.prepare.sampler import Sampler
from q2_micronet.settings.methods import Method
from q2_micronet.solvers.conditional import Correlations
from q2_micronet.workers import Workers

Own = TypeVar("Own", bound=Method, covariant=True)


@dataclass(frozen=True)
class Task(Generic[Own]):
    """One fit. An estimator sees its own settings, and no others."""

    adjustment: Adjustment
    settings: Own
    seed: int
    workers: Workers
    #: The groups' names, and the setting by which a feature is too rare in one.
    groups: tuple[str, ...] = ()
    min_prevalence: float = 0.0

    @property
    def data(self) -> Data:
        return self.adjustment.data

    @property
    def sampler(self) -> Sampler:
        return self.adjustment.sampler

    @cached_property
    def evidence(self) -> Correlations:
        """What the default rules judge edges by."""
        return of_scores(self.adjustment)

    def on(self, rows: Ints) -> "Task[Own]":
        """The same fit on some of the samples, as one item of `workers.map`."""
        adjustment = Adjustment(self.data.samples(rows), self.adjustment.settings)
        return replace(self, adjustment=adjustment, workers=self.workers.nested)
