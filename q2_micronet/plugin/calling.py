"""Call the library with an action's arguments, importing it only then."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import pandas as pd
import qiime2
from q2_types.feature_data import TSVTaxonomyFormat


def plain(value: Any) -> Any:
    """A QIIME 2 view as the library takes it."""
    if isinstance(value, qiime2.Metadata):
        return value.to_dataframe()
    if isinstance(value, TSVTaxonomyFormat):
        # The usual view would turn an ID such as NA into a missing value.
        rows = pd.read_csv(str(value), sep="\t", dtype=str, keep_default_na=False)
        return pd.Series(rows.iloc[:, 1].to_numpy(), rows.iloc[:, 0].str.strip())
    if isinstance(value, dict | qiime2.sdk.ResultCollection):
        return {str(key): plain(member) for key, member in value.items()}
    return value


def library(path: str) -> Callable[..., Any]:
    """The function at this dotted path under q2_micronet, taking QIIME 2's views."""

    def call(*first: Any, **arguments: Any) -> Any:
        module, name = path.rsplit(".", 1)
        function = getattr(import_module(f"q2_micronet.{module}"), name)
        return function(*first, **{key: plain(value) for key, value in arguments.items()})

    return call
