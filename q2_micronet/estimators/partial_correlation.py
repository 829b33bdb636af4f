"""Our own estimator: partial correlations of zero-aware normal scores, with a q-value per edge."""

import numpy as np
from scipy.special import gammaln, ndtr, ndtri

from q2_micronet.arrays import Floats
from q2_micronet.estimators.closure import null_skew, unbiased_correlation
from q2_micronet.estimators.problem import Estimate
from q2_micronet.estimators.task import Task
from q2_micronet.estimators.testing import discoveries
from q2_micronet.prepare.data import Data
from q2_micronet.prepare.log_ratios import centre_domains
from q2_micronet.settings import methods
from q2_micronet.solvers.conditional import score_nodes
from q2_micronet.solvers.regression import covariance
from q2_micronet.workers import chunks

WEIGHT = "Partial correlation of normal scores, given each feature's other neighbours."
#: The expected number of reads at which a zero has even odds.
_DETECTION_LIMIT = np.log(2)


def normal_scores(data: Data) -> Floats:
    """Ranks of the log-ratios as normal scores, with each zero read as 'below this sample's limit'.

    The distribution comes from Kaplan and Meier's estimator for left-censored values. A zero
    gets the mean score below its limit, so it says more in a deep sample than in a shallow one.
    """
    logs = data.logs(pseudocount=1.0)
    baseline = logs - centre_domains(logs, data)
    values = (np.log(np.where(data.counts > 0, data.counts, _DETECTION_LIMIT)) - baseline).T
    order = np.argsort(-values, axis=1, kind="stable")
    present = np.take_along_axis(data.counts.T > 0, order, axis=1)
    at_risk = np.arange(data.n_samples, 0, -1) + 0.5
    below = np.cumprod(1 - present / at_risk, axis=1)
    quantile = ndtri(np.minimum(below * (1 + present / (2 * at_risk - 2)), 1 - 1e-9))
    tail_mean = -np.exp(-(quantile**2) / 2) / (np.sqrt(2 * np.pi) * below)
    scores = np.empty_like(values)
    np.put_along_axis(scores, order, np.where(present, quantile, tail_mean), axis=1)
    return scores.T


def estimate(task: Task[methods.PartialCorrelation]) -> Estimate:
    """Test each pair from both ends, given that end's stepwise neighbours, and average."""
    data, adjustment, workers = task.data, task.adjustment, task.workers
    p = data.n_features
    values = adjustment(normal_scores(data), log_ratios=False)
    matrix = unbiased_correlation(covariance(values), data)
    correlations, scores = np.empty((2, p, p))
    settings = null_skew(values), float(max(adjustment.freedom, 3)), correlations, scores
    workers.map(lambda nodes: score_nodes(matrix, nodes, *settings), chunks(p, 64), "Features")
    upper = np.triu_indices(p, 1)
    z, weight = ((both[upper] + both.T[upper]) / 2 for both in (scores, correlations))
    # A feature seen in k samples can fall in only n!/(n - k)! ways, one of which is the best.
    seen = (data.counts > 0).sum(axis=0)
    least = np.exp(gammaln(data.n_samples - seen + 1) - gammaln(data.n_samples + 1))
    p_values = np.maximum(2 * ndtr(-np.abs(z)), np.maximum(least[upper[0]], least[upper[1]]))
    return discoveries(np.column_stack(upper), weight, p_values, task.settings.alpha)
