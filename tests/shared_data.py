"""The public tables and the peers' output, read in place from beside the checkout."""

from functools import cache
from pathlib import Path

import pandas as pd
import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def path(name):
    if not (SHARED / name).exists():
        pytest.skip(f"../shared/{name} is absent; it is not part of the repository")
    return SHARED / name


def read(name, text=(), **options):
    types = dict.fromkeys(["#OTU ID", "sample-id", "Feature ID", "source", "target", *text], str)
    return pd.read_csv(path(name), sep="\t", dtype=types, **options)


@cache
def table(name):
    """Samples in rows."""
    features = read(f"data/{name}/table.tsv.gz", ["feature-id"])
    return features.set_index(features.columns[0]).T


def taxonomy(name):
    return read(f"data/{name}/taxonomy.tsv").set_index("Feature ID")["Taxon"]


def metadata(name):
    return read(f"data/{name}/metadata.tsv").set_index("sample-id")


def pairs(edges):
    return {frozenset(pair) for pair in zip(edges["source"], edges["target"])}


def jaccard(first, second):
    return len(pairs(first) & pairs(second)) / len(pairs(first) | pairs(second))
