"""Draws and shuffles of samples follow the study's design."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from studies import TWO_GROUP, run, study

from q2_micronet.prepare.data import Design
from q2_micronet.prepare.sampler import Sampler


def sampler(**parts):
    parts = {name: np.array(values) for name, values in parts.items()}
    return Sampler.of(replace(Design.independent(len(next(iter(parts.values())))), **parts))


def labellings(own, draws=500):
    rng = np.random.default_rng(0)
    return np.unique([own.relabelled(rng) for _ in range(draws)], axis=0)


@pytest.mark.parametrize(("share", "repeats"), [(0.8, False), (0.5, False), (1, True)])
def test_subjects_are_drawn_whole_and_within_groups(share, repeats):
    own = sampler(subjects=np.arange(80) // 2, groups=[1] * 20 + [0] * 60)
    times = np.bincount(own.draw(share, np.random.default_rng(0), repeats), minlength=80)
    assert (times[::2] == times[1::2]).all()
    assert (times[:20].sum(), times[20:].sum()) == (20 * share, 60 * share)
    assert (times.max() > 1) == repeats


def test_folds_keep_subjects_whole():
    folds = sampler(subjects=np.arange(60) // 2).folds(3, np.random.default_rng(0))
    assert (folds[::2] == folds[1::2]).all()
    assert np.bincount(folds).tolist() == [20, 20, 20]


def test_few_series_are_drawn_in_blocks_of_time_and_two_dates_one_by_one():
    units = sampler(subjects=np.arange(200) % 2, times=np.arange(200) // 4 * 1.0).units
    assert len(set(units)) == 20
    assert all(np.ptp(np.flatnonzero(units == unit) // 4) == 4 for unit in range(20))
    assert len(set(sampler(subjects=[0] * 40, times=[1.0, 2.0] * 20).units)) == 40


def test_relabelling_respects_strata_and_subjects_and_reaches_every_labelling():
    own = sampler(
        subjects=[0, 0, 1, 2, 3, 4, 4, 5, 6, 6],
        strata=[0, 0, 0, 0, 0, 1, 1, 1, 1, 1],
        groups=[1, 1, 1, 0, 0, 0, 0, 1, 0, 1],
    )
    seen = labellings(own)
    assert len(seen) == 6 * 2 * 2 == round(np.exp(own.log_relabellings))
    assert (seen[:, [0, 5]] == seen[:, [1, 6]]).all()
    assert (seen[:, [5, 8]] != seen[:, [7, 9]]).all()
    assert (seen[:, 1:5].sum(axis=1) == 2).all()


def test_subjects_in_a_crossover_trade_their_sequences():
    own = sampler(subjects=[0, 0, 1, 1, 2, 2], strata=[0, 1] * 3, groups=[0, 1, 0, 1, 1, 0])
    expected = [[0, 1, 0, 1, 1, 0], [0, 1, 1, 0, 0, 1], [1, 0, 0, 1, 0, 1]]
    assert labellings(own).tolist() == expected


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(*map(st.integers, [0] * 3, [3, 1, 2])), min_size=2, max_size=8))
def test_no_label_ever_leaves_its_stratum(samples):
    subjects, strata, groups = np.array(samples).T
    own = sampler(subjects=subjects, strata=strata, groups=groups)
    seen = labellings(own, 100)

    def held(labels):
        return (
            pd.Series(list(zip(strata, labels, subjects))).drop_duplicates().str[:2].sort_values()
        )

    for labels in seen:
        assert held(labels).tolist() == held(groups).tolist()
    assert (len(seen) == 1) == (own.log_relabellings == 0)


@pytest.mark.parametrize("estimator", TWO_GROUP)
def test_a_batch_that_coincides_with_the_groups_is_refused_with_paired_subjects_too(estimator):
    table, _, metadata = study()
    metadata = metadata.assign(batch=metadata["group"], person=np.arange(160) % 80)
    with pytest.raises(ValueError, match="coincide with the groups"):
        run(estimator, table, metadata, strata_column="batch", subject_column="person")
