"""Turn QIIME 2's views into what the library takes."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import qiime2
from q2_types.feature_data import TSVTaxonomyFormat

from q2_micronet.settings.methods import Penalised


def plain(value: Any) -> Any:
    if isinstance(value, qiime2.Metadata):
        return value.to_dataframe()
    if isinstance(value, TSVTaxonomyFormat):
        # The usual view would turn an ID such as NA into a missing value.
        rows = pd.read_csv(str(value), sep="\t", dtype=str, keep_default_na=False)
        return pd.Series(rows.iloc[:, 1].to_numpy(), rows.iloc[:, 0].str.strip())
    if isinstance(value, dict | qiime2.sdk.ResultCollection):
        return {str(key): plain(member) for key, member in value.items()}
    return value


def plain_all(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {name: plain(value) for name, value in arguments.items()}


def chosen_rule(selection: str) -> str | None:
    """For actions that take any estimator: the default is no choice, since some have no rule."""
    return None if selection == Penalised.selection else selection
