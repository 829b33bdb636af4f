"""The tables and metadata that people really bring, through every estimator."""

import numpy as np
import pandas as pd
import pytest
from example_networks import ODD_IDS
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from studies import (
    TWO_GROUP,
    every_estimator,
    every_single_estimator,
    messages,
    noted,
    run,
    study,
    variants,
)

from q2_micronet.files.folder import read_network, write_network
from q2_micronet.settings.methods import METHODS
from q2_micronet.simulation.tables import simulate

every_two_group_estimator = pytest.mark.parametrize("estimator", TWO_GROUP)
unused_settings = pytest.mark.filterwarnings("ignore:.* does not use permutations")


def assert_sound(network):
    for frame in (network.nodes, network.edges):
        frame = frame.filter(regex="^(?!weight_|se_)")  # blank where a cohort has no such pair
        assert np.isfinite(frame.select_dtypes("number").to_numpy(dtype=float)).all()
    assert network.edges["weight"].abs().between(0, 1).all()
    assert network.nodes["label"].is_unique


def assert_same(first, second):
    assert len(first.edges)
    pd.testing.assert_frame_equal(first.edges, second.edges, check_exact=True)


@every_estimator
def test_empty_samples_and_features_are_dropped_and_noted(estimator):
    table = study()[0]
    padded = table.assign(nowhere=0.0, once=np.arange(len(table)) == 3).astype(float)
    padded.loc["blank"] = 0.0
    network = run(estimator, padded)
    assert {"blank", "nowhere", "once"} <= noted(network)
    assert list(network.nodes.index) == list(table.columns)
    assert network.model["n_samples"] == len(table)


@variants(METHODS)
def test_always_present_constant_and_identical_features(estimator, variant):
    table = study()[0]
    table = table.assign(always=table["F01"] + table["F09"] + 1, constant=7.0, twin=table["F02"])
    network = run(estimator, table, variant=variant, random_seed=1)
    assert_sound(network)
    assert len(network.edges)
    assert {"constant", "twin"} <= noted(network)
    assert network.nodes.loc["twin", "set_aside"] == "copy of F02"


@every_estimator
def test_samples_with_one_feature_or_equal_counts_stay_present(estimator):
    table = study()[0]
    table.iloc[0], table.iloc[1] = 0.0, 5.0
    table.iloc[0, 0] = 9.0
    network = run(estimator, table)
    assert_sound(network)
    np.testing.assert_allclose(network.nodes["prevalence"], (table > 0).mean())


@every_estimator
@unused_settings
def test_far_more_features_than_samples(estimator):
    table = simulate(n_samples=22, n_features=500, graph="band", depth=50_000)[0]
    metadata = pd.DataFrame({"group": ["a", "b"] * 11}, table.index)
    network = run(estimator, table, metadata, permutations=20)
    assert_sound(network)
    assert network.model["convergence"]["converged"]
    assert len(network.edges) < 50


@every_estimator
@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.iloc[72:88:2], {}, r"^Only \d samples can be used.*needs 10"),
        (lambda t: t, {"min_depth": 10**6}, r"^Only 0 samples.*1,000,000 reads.*Lower min_depth"),
        (lambda t: t.iloc[:, :2], {}, r"^There are only 2 features with reads"),
        (lambda t: t * 0 + 3, {}, r"^Only 0 features of a table vary"),
        (lambda t: t.assign(F03=-1.0), {}, r"^The table has negative.*'F03'.*raw counts"),
        (lambda t: t.assign(F03=np.nan), {}, r"missing or infinite.*'F03'"),
        (lambda t: t.assign(F03=np.inf), {}, r"missing or infinite.*'F03'"),
        (lambda t: t, {"level": 3}, r"^level needs a taxonomy"),
        (lambda t: t, {"level": 9, "taxonomy": study()[1]}, r"only 6 levels"),
        (
            lambda t: t,
            {"taxonomy": study()[1][2:]},
            r"^The taxonomy lacks 2 features: 'F01', 'F02'",
        ),
        (lambda t: t, {"covariates": ["age"], "metadata": study()[2]}, r"no column 'age'.*'group'"),
    ],
)
def test_refusals_name_the_cause(estimator, change, options, message):
    with pytest.raises(ValueError, match=message):
        run(estimator, change(study()[0]), **options)


@every_estimator
def test_too_many_features_are_refused(estimator):
    limit = METHODS[estimator].size.max_features
    table = pd.DataFrame(np.ones((20, limit + 1)) * 2, study()[0].index[70:90])
    with pytest.raises(ValueError, match=f"at most {limit:,}.*min_prevalence.*level"):
        run(estimator, table)


@every_estimator
@pytest.mark.parametrize("total", [1, 100, 1e6])
def test_proportions_give_the_network_of_their_counts(estimator, total):
    table = simulate(n_samples=160, n_features=40, graph="band", max_strength=1, depth=2000)[0]
    shares = total * table.div(table.sum(axis=1), axis=0)
    if estimator == "sparcc":
        with pytest.raises(ValueError, match="needs read counts"):
            run(estimator, shares)
    else:
        options = {"selection": "bic"} if estimator in TWO_GROUP else {}
        pd.testing.assert_frame_equal(
            *(run(estimator, t, **options).edges for t in (table, shares))
        )


@every_estimator
def test_order_threads_and_extra_rows_change_nothing(estimator):
    table, taxonomy, metadata = study()
    metadata["age"] = np.random.default_rng(0).normal(size=len(table))
    plain = run(estimator, table, metadata, taxonomy=taxonomy, covariates=["age"])
    metadata.loc["other"], taxonomy["other"] = ["third", 1.0], "k__Archaea"
    table = table.sample(frac=1, random_state=1).sample(frac=1, axis=1, random_state=2)
    options = {"taxonomy": taxonomy[::-1], "covariates": ["age"], "n_threads": 2}
    assert_same(plain, run(estimator, table, metadata[::-1], **options))


@every_estimator
def test_odd_ids_survive_saving(estimator, tmp_path):
    table = study()[0].set_axis([*ODD_IDS, "last"], axis=1)
    network = run(estimator, table)
    write_network(network, tmp_path)
    assert set(read_network(tmp_path).nodes.index) == set(table.columns)
    assert_same(network, read_network(tmp_path))


@every_estimator
def test_a_collapsed_table_is_its_own_taxonomy(estimator):
    table, taxonomy, _ = study()
    by_level = run(estimator, table, taxonomy=taxonomy, level=5)
    collapsed = run(estimator, table.rename(columns=taxonomy), level=5)
    pd.testing.assert_frame_equal(by_level.nodes, collapsed.nodes)
    assert set(collapsed.nodes["label"]) == {f"Family{number}" for number in range(1, 9)}


@every_estimator
def test_covariates_are_coded_or_dropped_with_a_note(estimator):
    table, _, metadata = study()
    metadata = metadata.assign(site=list("abcd") * 40, age=np.arange(160.0) % 7, kit="same")
    metadata["months"] = 12 * metadata["age"]
    network = run(estimator, table, metadata, covariates=["site", "age", "kit", "months"])
    assert_same(network, run(estimator, table, metadata, covariates=["site", "age"]))
    assert "'kit': it is constant" in messages(network)
    assert "'months': it is determined by" in messages(network)


@every_estimator
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m[1:], r"^The metadata lacks 1 sample: 'S001'.*filter-samples"),
        (
            lambda m: m.assign(x=m["x"].mask(m.index == "S002")),
            r"blank for 1 sample: 'S002'.*missing_values",
        ),
        (lambda m: m.assign(x=m.index), "more columns than 160 samples"),
    ],
)
def test_incomplete_metadata_is_refused(estimator, change, message):
    table, _, metadata = study()
    with pytest.raises(ValueError, match=message):
        run(estimator, table, change(metadata.assign(x=np.arange(160.0) % 5)), covariates=["x"])


@every_estimator
def test_two_domains_that_share_ids_and_only_some_samples(estimator):
    table = study()[0]
    other = simulate(n_samples=150, n_features=10, random_seed=3)[0]
    network = run(estimator, table, extra_tables={"18S": other}, min_prevalence=0.1)
    assert_sound(network)
    assert network.model["n_samples"] == 150
    assert {"S151", "S160", "F01"} <= noted(network)
    assert {"table-1:F01", "18S:F01", "F16"} <= set(network.nodes.index)


@every_two_group_estimator
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group_column": "grup"}, r"no column 'grup'\. Choose from 'group'"),
        ({"reference": "Control"}, r"no group 'Control'.*'control', 'treated'"),
        ({"group_column": "three", "reference": "0"}, r"3 groups.*'0', '1', '2'.*comparison"),
        ({"reference": "control", "comparison": "control"}, "both 'control'"),
        ({"covariates": ["copy"]}, r"^The covariate 'copy' coincides with the groups"),
        ({"strata_column": "copy"}, r"^The strata in 'copy' coincide with the groups"),
        ({"group_column": "few"}, r"^Only 9 samples can be used in group 'True'"),
        ({"permutations": 10}, "Use at least 19"),
    ],
)
def test_impossible_groups_are_refused(estimator, options, message):
    table, _, metadata = study()
    numbers = np.arange(160.0)
    metadata = metadata.assign(copy=metadata["group"], three=numbers % 3, few=numbers < 9)
    with pytest.raises(ValueError, match=message):
        run(estimator, table, metadata, **options)


@every_two_group_estimator
@pytest.mark.parametrize("reference", ["1", "1.0"])
def test_number_like_groups_work(estimator, reference):
    table, _, metadata = study()
    numbered = metadata["group"].map({"control": 1.0, "treated": 0.0}).to_frame()
    assert_same(run(estimator, table), run(estimator, table, numbered, reference=reference))


@every_single_estimator
def test_one_sample_that_is_read_a_million_times_deeper(estimator):
    table = study()[0]
    table.iloc[0] *= 1e6
    assert_sound(run(estimator, table))


@variants(METHODS)
@unused_settings
@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    arrays(
        float,
        st.tuples(st.integers(20, 26), st.integers(3, 7)),
        elements=st.sampled_from([0, 0, 1, 2, 9, 400, 1e7]),
    ),
    st.booleans(),
)
def test_any_valid_table_gives_finite_output_or_a_plain_refusal(estimator, variant, values, adjust):
    metadata = pd.DataFrame({"group": np.arange(len(values)) % 2})
    options = {"variant": variant, "adjust_depth": adjust, "permutations": 19, "min_prevalence": 0}
    try:
        network = run(estimator, pd.DataFrame(values), metadata, **options)
    except ValueError as error:
        assert str(error).startswith("Only ")
    else:
        assert_sound(network)
