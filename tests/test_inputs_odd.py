"""Shotgun profiles, rescaled counts, merged markers, and features or samples that are copies."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from studies import STRONG, every_estimator, every_single_estimator, messages, run, study

from q2_micronet import bootstrap, infer, simulate
from q2_micronet.prepare.scale import Scale
from q2_micronet.settings.methods import Kind

PC = {"estimator": "partial_correlation"}


def shares(table):
    return table.div(table.sum(axis=1), axis=0)


def assert_same_edges(first, second):
    assert len(first.edges)
    pd.testing.assert_frame_equal(first.edges, second.edges)


def species():
    table = simulate(n_samples=120, n_features=24, depth=20_000, **STRONG)[0]
    names = [
        f"k__B|p__P{n // 12}|c__C{n // 6}|o__O|f__F{n // 4}|g__G{n // 2}|s__G{n // 2}_x{n}"
        for n in range(24)
    ]
    return table.set_axis(names, axis=1)


def with_all_ranks(table, separator="|"):
    ranks = (
        table.T.groupby(lambda id_, depth=depth: separator.join(id_.split("|")[:depth])).sum().T
        for depth in range(1, 8)
    )
    return pd.concat(ranks, axis=1)


@pytest.mark.parametrize("level", [None, 6, 5])
@pytest.mark.parametrize("scale", [lambda t: t, lambda t: 100 * shares(t)])
def test_a_profile_of_all_ranks_gives_the_network_of_its_species(level, scale):
    table = scale(species())
    nested = infer(with_all_ranks(table).assign(UNCLASSIFIED=table.iloc[:, 0]), level=level, **PC)
    plain = infer(table, level=level, **PC)
    pd.testing.assert_frame_equal(nested.nodes, plain.nodes)
    pd.testing.assert_frame_equal(nested.edges, plain.edges)
    assert "of a higher rank" in messages(nested)


def test_a_clade_at_level_keeps_the_reads_that_reached_no_species():
    table = species()
    nested, genus = with_all_ranks(table), table.columns[0].rpartition("|")[0]
    nested[table.columns[0]] = 0.0
    found, expected = (infer(own, level=6, **PC).nodes for own in (nested, table))
    assert found.loc[genus.replace("|", ";")].equals(expected.loc[genus.replace("|", ";")])


def test_ranks_are_found_in_the_taxonomy_of_numbered_rows_and_refit():
    nested = with_all_ranks(species(), "; ")
    numbers = [f"{1000 + number}" for number in range(nested.shape[1])]
    table = nested.set_axis(numbers, axis=1)
    network = infer(table, pd.Series(nested.columns, numbers), **PC)
    assert len(network.nodes) == 24
    assert bootstrap(network, [table], n_replicates=5).edges["stability"].mean() > 0.7


def test_the_leftovers_of_a_collapsed_table_contain_nothing():
    table = species()
    genera = [id_.rpartition("|")[0] for id_ in table.columns]
    table.columns = [genera[n] if n % 2 else id_ for n, id_ in enumerate(table.columns)]
    assert len(infer(table, **PC).nodes) == 24


def test_pathways_lose_their_strata():
    totals = species().set_axis([f"PWY-{number}: a, b" for number in range(24)], axis=1)
    parts = [(totals // 3).add_suffix("|g__A.s__A_b"), (totals // 2).add_suffix("|unclassified")]
    table = pd.concat([totals, *parts], axis=1).assign(UNMAPPED=9e5, UNINTEGRATED=totals.iloc[:, 3])
    assert_same_edges(infer(table, **PC), infer(totals, **PC))
    assert "PWY-3: a, b (A_b)" in set(infer(pd.concat(parts, axis=1), **PC).nodes["label"])


def significant(values, digits):
    return values.apply(lambda own: own.map(lambda value: float(f"{value:.{digits}g}")))


LOADS = np.random.default_rng(0).lognormal(18, 1, (160, 1))
RESCALINGS = {
    "rounded per million": lambda t: (1e6 * shares(t)).round(),
    "cut short": lambda t: np.floor(1e6 * shares(t)),
    "percent": lambda t: (100 * shares(t)).round(5),
    "times a total": lambda t: shares(t) * LOADS,
    "times a total, printed": lambda t: significant(shares(t) * LOADS, 6),
    "a feature removed": lambda t: (
        (1e6 * shares(t.assign(host=t.iloc[:, 0] * 3))).round().iloc[:, :-1]
    ),
}


@pytest.mark.parametrize("rescale", RESCALINGS.values(), ids=RESCALINGS)
@pytest.mark.parametrize("estimator", ["cozine", "gcoda", "sparcc"])
def test_rescaled_counts_give_the_network_of_the_counts(rescale, estimator):
    table = simulate(n_samples=160, n_features=40, depth=2000, **STRONG)[0]
    if estimator == "sparcc":
        with pytest.raises(ValueError, match=r"needs read counts.*rescaled counts.*cclasso"):
            run(estimator, rescale(table))
    else:
        assert_same_edges(run(estimator, rescale(table)), run(estimator, table))


def test_values_with_no_unit_do_not_depend_on_each_samples_total():
    table = simulate(n_samples=160, n_features=40, depth=2000, **STRONG)[0]
    table *= np.random.default_rng(1).uniform(0.5, 1.5, table.shape)
    assert_same_edges(infer(shares(table) * LOADS, **PC), infer(shares(table), **PC))


@settings(deadline=None, derandomize=True, max_examples=30)
@given(st.integers(0, 99), st.integers(5, 60), st.sampled_from([50, 5000, 500_000]))
def test_counts_are_never_taken_for_rescaled(seed, n_features, depth):
    table = simulate(n_samples=30, n_features=n_features, depth=depth, random_seed=seed)[0]
    assert Scale.of(sparse.csr_matrix(table.to_numpy())).kind is Kind.COUNTS


@pytest.mark.parametrize("apart", [True, False])
def test_kingdoms_are_split_only_if_they_were_read_apart(apart):
    table, other = (simulate(n_features=16, random_seed=seed, **STRONG)[0] for seed in (1, 2))
    bacteria, fungi = table.iloc[:, :9], (other if apart else table).iloc[:, 9:]
    taxonomy = pd.Series(["d__Bacteria"] * 9 + ["k__Fungi"] * 7, table.columns)
    merged = bacteria.join(fungi)
    network = infer(merged, taxonomy, **PC)
    expected = infer(bacteria, extra_tables={"x": fungi}, **PC) if apart else infer(merged, **PC)
    assert_same_edges(network, expected)
    assert ("read apart" in messages(network)) == apart
    assert bootstrap(network, [merged], n_replicates=3).edges["stability"].max() == 1


ODD_FEATURES = {
    "single reads": lambda own: (np.arange(len(own)) % 3 == 0) * 1.0,
    "off by one": lambda own: own + (np.arange(len(own)) == 0),
    "a multiple": lambda own: 3 * own,
    "half": lambda own: own // 2,
}


@every_estimator
@pytest.mark.parametrize("odd", ODD_FEATURES.values(), ids=ODD_FEATURES)
def test_one_odd_feature_leaves_the_other_edges_as_they_were(estimator, odd):
    table = study()[0]
    network = run(estimator, table.assign(odd=odd(table[table.median().idxmax()])))
    aside = network.nodes.index[network.nodes["set_aside"] != ""]
    assert len(aside) == 1
    found = {pair for pair in network.signed_pairs() if "odd" not in pair}
    assert found == {pair for pair in run(estimator, table).signed_pairs() if aside[0] not in pair}


def test_two_variants_of_one_genome_are_no_copies():
    table = study()[0]
    twin = np.random.default_rng(0).binomial(table["F03"].astype(int), 0.5)
    network = infer(table.assign(F03=table["F03"] - twin, twin=twin), **PC)
    assert network.signed_pairs()["F03", "twin"] > 0.8


@every_single_estimator
def test_the_same_samples_twice_give_the_network_of_one_copy(estimator):
    table = study()[0]
    network = run(estimator, pd.concat([table, table.rename(index="again-{}".format)]))
    assert_same_edges(network, run(estimator, table))
    assert "160 samples with exactly the values of another" in messages(network)


@pytest.mark.parametrize("blank", ["NA", "not collected", "Missing: not provided", "n/a", "-"])
def test_words_for_a_blank_among_numbers_are_blanks(blank):
    table = study()[0]
    clean = pd.DataFrame({"age": np.r_[np.nan, np.nan, np.linspace(20, 70, 158)]}, table.index)
    typed = clean.astype(str).replace("nan", blank)
    with pytest.raises(ValueError, match=r"'age' is blank for 2 samples.*missing_values"):
        infer(table, metadata=typed, covariates=["age"], **PC)
    options = {"covariates": ["age"], "missing_values": "drop", **PC}
    assert_same_edges(*(infer(table, metadata=own, **options) for own in (typed, clean)))


@pytest.mark.parametrize("odd", ["<5", "41,5", "41 years"])
def test_other_words_among_numbers_are_refused(odd):
    table = study()[0]
    metadata = pd.DataFrame({"age": [odd, *map(str, np.arange(159) % 40)]}, table.index)
    with pytest.raises(ValueError, match=f"'age' holds numbers, but also '{odd}'"):
        infer(table, metadata=metadata, covariates=["age"], **PC)


def test_numbered_subjects_are_categories_and_a_dose_is_not():
    table, _, truth = simulate(n_samples=200, n_features=30, n_subjects=20, **STRONG)
    names = truth.inventory.samples.set_index("sample-id")["subject"]
    metadata = pd.DataFrame({"name": names, "number": pd.factorize(names, sort=True)[0] + 101.0})
    metadata["dose"] = np.random.default_rng(0).integers(20, size=200).astype(float)
    fits = {own: infer(table, metadata=metadata, covariates=[own], **PC) for own in metadata}
    assert_same_edges(fits["number"], fits["name"])
    assert "'dose' were taken as a quantity" in messages(fits["dose"])


@pytest.mark.parametrize("n_subjects", [2, 4])
def test_too_few_subjects_to_resample_are_refused(n_subjects):
    table = study()[0]
    metadata = pd.DataFrame({"who": np.arange(160) % n_subjects}, table.index)
    network = infer(table, metadata=metadata, subject_column="who", **PC)
    with pytest.raises(ValueError, match=f"{n_subjects} subjects"):
        bootstrap(network, [table])


def test_each_table_has_its_own_level_name_and_notes():
    table, taxonomy, _ = study()
    other, lineages, _ = simulate(n_samples=160, n_features=12, random_seed=4)
    rare = other.assign(rare=1e5 * (np.arange(160) == 0))
    network = infer(
        table,
        taxonomy,
        {"0": other, "1": rare},
        {"0": lineages},
        level=6,
        extra_levels=[5, 6],
        table_names=["16S", "18S", "ITS"],
        **PC,
    )
    assert network.nodes["domain"].value_counts().to_dict() == {"16S": 16, "ITS": 12, "18S": 6}
    share = other.sum().sum() / rare.sum().sum()
    assert f"in ITS. The 12 that remain hold {share:.0%} of its reads" in messages(network)
    assert "in ITS have no taxonomy" in messages(network)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"extra_levels": [5]}, "extra_levels has 1 level for 0 extra tables"),
        ({"table_names": ["a", "b"]}, "table_names has 2 names for 1 table"),
        ({"extra_tables": {"x": study()[0]}, "table_names": ["a", "a"]}, "a name of its own"),
        ({"extra_tables": {"ITS": study()[0].iloc[:, :2]}}, "only 2 features with reads in ITS"),
        ({"taxonomy": study()[1], "level": 1}, "Level 1 leaves only 1 feature.*Raise level"),
        ({"extra_tables": {"x": study()[0].add_suffix("\x1b")}}, r"ID 'F01\\x1b'.* control"),
    ],
)
def test_refusals_give_a_remedy_that_can_work(options, message):
    with pytest.raises(ValueError, match=message):
        infer(study()[0], **options, **PC)
