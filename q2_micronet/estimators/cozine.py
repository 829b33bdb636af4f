"""COZINE (Ha et al. 2020): hurdle regressions of presence and abundance."""

from q2_micronet.estimators.hurdle import HurdleProblem
from q2_micronet.estimators.hurdle_selection import select_by_evidence
from q2_micronet.estimators.problem import Estimate
from q2_micronet.estimators.selection import select
from q2_micronet.estimators.task import Task
from q2_micronet.settings import methods

WEIGHT = (
    "Signed strength on the scale of a partial correlation: sqrt(1 - exp(-D/n)), where D is the "
    "deviance that one feature explains in the other, given their other neighbours."
)


def estimate(task: Task[methods.Hurdle]) -> Estimate:
    ours = task.settings.selection == "ebic" and task.settings.penalty is None
    return (select_by_evidence if ours else select)(HurdleProblem(task))
