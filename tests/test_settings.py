"""Settings are checked, stand once, and are stored only where they were used."""

import inspect
import pickle

import numpy as np
import pytest
from studies import grouping, run, study

import q2_micronet
from q2_micronet import bootstrap, filter_edges, infer, simulate, topology
from q2_micronet.settings.methods import METHODS
from q2_micronet.settings.recipe import Recipe


@pytest.mark.parametrize("estimator", ["cozine", "cclasso", "dcdtr"])
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("alpha", 5),
        ("alpha", 0),
        ("pseudocount", 0),
        ("pseudocount", np.nan),
        ("zero_replacement", "multiplikative"),
        ("penalty", np.inf),
        ("permutations", 0),
        ("min_prevalence", 20),
        ("min_depth", 1.5),
        ("level", "genus"),
        ("adjust_depth", "no"),
        ("random_seed", -1),
        ("n_threads", -2),
    ],
)
def test_a_value_that_cannot_be_right_is_refused_by_name(estimator, name, value):
    with pytest.raises(ValueError, match=name):
        run(estimator, study()[0], **{name: value})


def test_later_steps_check_their_settings_too():
    table = study()[0]
    network = run("cdtr", table)
    for name, step in {
        "n_replicates": lambda: bootstrap(network, [table], 0),
        "resampling": lambda: bootstrap(network, [table], 2, "permutation"),
        "min_weight": lambda: filter_edges(network, min_weight=np.nan),
        "zi_threshold": lambda: topology(network, zi_threshold=np.nan),
        "absence": lambda: simulate(absence=2),
    }.items():
        with pytest.raises(ValueError, match=name):
            step()


def test_an_infinite_covariate_is_refused():
    table, _, metadata = study()
    metadata["age"] = [np.inf, *range(159)]
    with pytest.raises(ValueError, match="'age' is infinite for 1 sample: 'S001'"):
        run("cozine", table, metadata, covariates=["age"])


def test_a_recipe_lists_only_what_its_method_used():
    assert not {"pseudocount", "alpha", "permutations", "reference"} & Recipe.of().used().keys()
    assert "selection" not in Recipe.of("cdtr", penalty=0.1).used()
    assert "pseudocount" not in Recipe.of("cdtr", zero_replacement="multiplicative").used()
    assert "alpha" not in Recipe.of("dcdtr", group_column="g", selection="bic").used()
    with pytest.warns(UserWarning, match="cozine does not use alpha"):
        assert Recipe.of(alpha=0.2) == Recipe.of()


@pytest.mark.parametrize("estimator", METHODS)
def test_a_recipe_is_restored_as_it_was(estimator):
    recipe = Recipe.of(estimator, **grouping(estimator), covariates=["age"], adjust_depth=False)
    assert Recipe.restored(recipe.used()) == recipe
    assert recipe.used().keys() <= inspect.signature(infer).parameters.keys()


def test_departures_from_the_papers_follow_adjust_depth_unless_they_are_set():
    def switches(**settings):
        recipe = Recipe.of("dcdtr", group_column="g", **settings)
        return recipe.method.standardise, recipe.contrast.match_depths

    assert switches() == (True, True)
    assert switches(adjust_depth=False) == (False, False)
    assert switches(adjust_depth=False, match_depths=True) == (False, True)


@pytest.mark.parametrize("name", q2_micronet.__all__)
def test_each_public_name_has_a_real_signature_and_a_docstring(name):
    public = getattr(q2_micronet, name)
    kinds = {parameter.kind for parameter in inspect.signature(public).parameters.values()}
    assert inspect.Parameter.VAR_KEYWORD not in kinds
    assert public.__doc__
    assert pickle.loads(pickle.dumps(public)) is public
