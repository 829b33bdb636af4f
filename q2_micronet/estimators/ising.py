"""The Ising model: a logistic lasso of each feature's presence on the others' (Ravikumar 2010).

It is COZINE's regression with the abundance terms left out and a plain penalty.
"""

from q2_micronet.estimators.cozine import Cozine
from q2_micronet.estimators.problem import Estimate
from q2_micronet.prepare.data import Data
from q2_micronet.recipe import Recipe
from q2_micronet.workers import Workers

WEIGHT = (
    "Signed strength of co-occurrence: sqrt(1 - exp(-D/n)), where D is the deviance that one "
    "feature's presence explains in the other's, given their other neighbours."
)


class Ising(Cozine):
    presence_only = True


def estimate(data: Data, recipe: Recipe, workers: Workers) -> Estimate:
    return Ising(data, recipe, workers).estimate()
