"""The Ising model: a logistic lasso of each feature's presence on the others' (Ravikumar 2010).

It is COZINE's regression with the abundance terms left out and a plain penalty.
"""

from q2_micronet.estimators import cozine
from q2_micronet.estimators.problem import Estimate
from q2_micronet.estimators.task import Task
from q2_micronet.settings import methods

WEIGHT = (
    "Signed strength of co-occurrence: sqrt(1 - exp(-D/n)), where D is the deviance that one "
    "feature's presence explains in the other's, given their other neighbours."
)


def estimate(task: Task[methods.Ising]) -> Estimate:
    return cozine.estimate(task)
