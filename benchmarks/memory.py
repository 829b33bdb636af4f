"""Each estimator's peak memory, beside the estimate by which a table is refused.

python benchmarks/memory.py [ESTIMATOR ...]
"""

import argparse
import tracemalloc

import numpy as np
import pandas as pd
from common import report, studies
from large import blocks

from q2_micronet.prepare.limits import bytes_needed
from q2_micronet.settings.recipe import Recipe

#: Samples, features, threads, and whether subjects repeat.
CASES = [(200, 1200, 1, False), (200, 1200, 2, False), (8000, 500, 2, False), (8000, 500, 2, True)]


def measured(estimator, variant, n, p, threads, repeated):
    table, own = blocks(n, p), {"variant": variant} | studies.grouping(estimator)
    metadata = pd.DataFrame(
        {"group": np.arange(n) // 4 % 2, "subject": np.arange(n) // 4}, table.ids()
    )
    estimate = bytes_needed((n, p), Recipe.of(estimator, **own).method, threads, repeated)
    own |= {"subject_column": "subject"} if repeated else {}
    tracemalloc.start()
    studies.run(estimator, table, metadata, min_prevalence=0, n_threads=threads, **own)
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{most / 1e6:.0f} of {estimate / 1e6:.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("estimators", nargs="*", default=list(studies.METHODS))
    rows = []
    for estimator, variant in studies.variants_of(parser.parse_args().estimators):
        measured(estimator, variant, 100, 100, 1, False)  # to compile
        rows.append(
            [estimator, variant or "", *(measured(estimator, variant, *own) for own in CASES)]
        )
        print(*rows[-1], sep="\t", flush=True)
    columns = ["Estimator", "Variant", *map(str, CASES)]
    report("Peak MB, of the estimate", pd.DataFrame(rows, columns=columns), "memory")


if __name__ == "__main__":
    main()
