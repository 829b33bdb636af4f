"""Receiver operating characteristics along a method's penalty path."""

import numpy as np
from scipy.integrate import trapezoid

from q2_micronet.estimators import cdtr, dcdtr, gcoda, hurdle, joint_glasso, spiec_easi
from q2_micronet.estimators.problem import pair_keys
from q2_micronet.estimators.selection import grid
from q2_micronet.estimators.task import Task
from q2_micronet.prepare.adjustment import Adjustment
from q2_micronet.prepare.inputs import read_inputs
from q2_micronet.prepare.study import prepare
from q2_micronet.settings.recipe import Recipe
from q2_micronet.workers import Workers, single_threaded_blas

#: The papers' names: the problem, and the settings of the method as published.
METHODS = {
    "COZINE": (hurdle.HurdleProblem, {"estimator": "cozine"}),
    "Ising": (hurdle.HurdleProblem, {"estimator": "ising"}),
    "SPIEC-MB": (spiec_easi.Neighbourhoods, {"estimator": "spiec_easi", "variant": "mb"}),
    "SPIEC-GL": (spiec_easi.GraphicalLasso, {"estimator": "spiec_easi", "variant": "glasso"}),
    "CDTr": (cdtr.Cdtr, {"estimator": "cdtr", "variant": "cdtr"}),
    "aCDTr": (cdtr.Cdtr, {"estimator": "cdtr", "variant": "acdtr"}),
    "CD-trace": (cdtr.Cdtr, {"estimator": "cdtr", "variant": "cd-trace"}),
    "gCoda": (gcoda.Gcoda, {"estimator": "gcoda"}),
    "DCDTr": (dcdtr.Dcdtr, {"estimator": "dcdtr", "variant": "dcdtr"}),
    "l1-min": (dcdtr.Dcdtr, {"estimator": "dcdtr", "variant": "l1-min"}),
    "FGL": (joint_glasso.JointGlasso, {"estimator": "joint_glasso", "variant": "fused"}),
    "GGL": (joint_glasso.JointGlasso, {"estimator": "joint_glasso", "variant": "group"}),
}


def published(method):
    """The arguments of `infer` that give a method as its paper has it."""
    rule = "stars" if method.startswith("SPIEC") else "bic"
    return METHODS[method][1] | {"adjust_depth": False, "selection": rule, "min_prevalence": 0}


def curve(method, table, truth, until, metadata=None, **settings):
    """False and true positive rates, until the first passes `until`; then straight to (1, 1)."""
    # StARS asks a path for nothing but its supports.
    rule = {} if metadata is not None else {"selection": "stars"}
    recipe = Recipe.of(**published(method) | rule | settings)
    study = prepare(read_inputs(recipe, table), metadata, recipe)
    p = len(truth.nodes)
    position = truth.nodes.index.get_indexer(study.nodes.index)
    true, points = pair_keys(truth.pairs, p), [(0.0, 0.0), (1.0, 1.0)]
    with single_threaded_blas():
        adjustment = Adjustment(study.data, study.recipe.adjusting)
        problem = METHODS[method][0](Task(adjustment, study.recipe.method, 0, Workers()))
        for solution in problem.path(grid(problem.top, problem.step)):
            hits = np.isin(pair_keys(position[solution.pairs], p), true).sum()
            false_rate = (len(solution.pairs) - hits) / (p * (p - 1) / 2 - len(true))
            points.append((false_rate, hits / len(true)))
            if false_rate > until:
                break
    return np.array(sorted(points)).T


def area(points, until=1.0):
    """The mean true positive rate up to a false positive rate."""
    rates = np.linspace(0, until, 2001)
    return trapezoid(np.interp(rates, *points), rates) / until
