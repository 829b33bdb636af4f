"""Our own estimator: partial correlations of zero-aware normal scores, with a q-value per edge."""

from q2_micronet.estimators.evidence import test_given, test_pairs
from q2_micronet.estimators.problem import Estimate
from q2_micronet.estimators.task import Task
from q2_micronet.estimators.testing import LARGEST_RATE, discoveries
from q2_micronet.settings import methods

WEIGHT = "Partial correlation of normal scores, given each feature's other neighbours."


def estimate(task: Task[methods.PartialCorrelation]) -> Estimate:
    own, alpha = task.evidence, task.settings.alpha
    tests = test_pairs(own, task.data, max(alpha, LARGEST_RATE), task.workers)
    return discoveries(
        tests.pairs,
        tests.p_values,
        task.data.n_features,
        alpha,
        lambda pairs: test_given(own, pairs, tests.neighbours)[0],
    )
