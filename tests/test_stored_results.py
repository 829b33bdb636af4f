"""No default result moves by accident."""

import pandas as pd
import pytest
from stored_results import CASES, FILE, results


@pytest.mark.parametrize("case", CASES)
def test_the_default_result_is_the_stored_one(case):
    stored = pd.read_csv(FILE, sep="\t")
    expected = stored[stored["case"] == case].reset_index(drop=True)
    assert len(expected)
    # Solvers stop at a tolerance, and processors round differently on the way there.
    pd.testing.assert_frame_equal(results(case), expected, atol=2e-3, rtol=0)
