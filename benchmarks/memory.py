"""Each estimator's peak memory, beside the estimate by which a table is refused.

python benchmarks/memory.py
"""

import tracemalloc

import numpy as np
import pandas as pd
from common import report, studies
from large import blocks

from q2_micronet.prepare.limits import bytes_needed
from q2_micronet.settings.recipe import Recipe


def peak(estimator, variant, table, threads):
    """Tall tables have repeated subjects, whose adjustment takes the most memory."""
    p, n = table.shape
    metadata = pd.DataFrame({"group": np.arange(n) % 2, "subject": np.arange(n) // 4}, table.ids())
    own = {"variant": variant, "min_prevalence": 0, "n_threads": threads}
    own |= {"subject_column": "subject"} if n > p else {}
    own |= {"permutations": 20} if "permutations" in studies.grouping(estimator) else {}
    tracemalloc.start()
    studies.run(estimator, table, metadata, **own)
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most


def main():
    rows, tables = [], [(blocks(100, 100), 1), (wide := blocks(200, 1200), 1), (wide, 2), (blocks(12_000, 100), 2)]
    for estimator, variant in studies.variants_of(studies.METHODS):
        method, row = Recipe.of(estimator, variant=variant, **studies.grouping(estimator)).method, []
        for table, threads in tables:
            estimate = bytes_needed(*table.shape[::-1], method, threads)
            row.append(f"{peak(estimator, variant, table, threads) / 1e6:.0f} of {estimate / 1e6:.0f}")
        rows.append([f"{estimator} {variant or ''}".strip(), *row[1:]])  # The first only compiles.
        print(*rows[-1], sep="\t", flush=True)
    columns = ["Estimator", "200 x 1,200", "The same on two threads", "12,000 x 100, two threads"]
    report("Peak MB, of the estimate", pd.DataFrame(rows, columns=columns), "memory")


if __name__ == "__main__":
    main()
