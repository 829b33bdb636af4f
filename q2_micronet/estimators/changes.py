"""The columns that every differential network's edges have."""

from typing import Any

import numpy as np

from q2_micronet.arrays import Bools, Floats

WEIGHT = (
    "Half the change in the partial correlation. Positive means that the two go together more in "
    "the comparison group than in the reference."
)
#: An association, or its change, is there when it is this many standard errors. Chance passes
#: that for about one pair in a hundred.
STANDARD_ERRORS = 2.5


def change_columns(associations: Floats, present: Bools) -> dict[str, Any]:
    """From two rows each: the reference's, and the comparison's."""
    (before, after), (was, now) = associations, present
    change = np.select(
        [now & ~was, was & ~now, before * after < 0, abs(after) > abs(before)],
        ["gained", "lost", "reversed", "stronger"],
        "weaker",
    )
    columns = {"weight": (after - before) / 2, "reference_weight": before}
    return columns | {"comparison_weight": after, "change": change}
