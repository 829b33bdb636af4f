"""Choose the columns that become nodes: `measurements`, and `environment`."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_micronet.messages import Note, counted, listed, note
from q2_micronet.network import ENVIRONMENT, MEASUREMENT
from q2_micronet.prepare.data import MIN_SAMPLES
from q2_micronet.prepare.features import FeatureChoice
from q2_micronet.prepare.metadata import as_quantities, column, rows_for
from q2_micronet.prepare.variables import Variable
from q2_micronet.settings.methods import METHODS, Kind, Method
from q2_micronet.settings.recipe import Recipe


@dataclass(frozen=True)
class Measured:
    """The nodes of one kind."""

    kind: str
    #: Samples by nodes, as floats or text.
    values: pd.DataFrame
    dropped: pd.DataFrame
    notes: list[Note]

    def choice(self) -> FeatureChoice:
        ids, reason = self.values.columns, f"with fewer than {MIN_SAMPLES} values"
        rows = [
            (id_, "", self.kind, own.notna().mean(), reason) for id_, own in self.dropped.items()
        ]
        message = f"Dropped {counted(len(rows), 'measurement')} {reason}."
        notes = self.notes + [note("features", message, self.dropped.columns)] * bool(rows)
        return FeatureChoice(
            self.kind, self.kind, ids, [""] * len(ids), ids, np.arange(len(ids)), rows, notes
        )

    def stored(self) -> dict[str, pd.Series]:
        """Columns for samples.tsv, in which blank text is ''."""
        return {
            f"{self.kind}:{name}": own.fillna("") if own.dtype == object else own
            for name, own in self.values.items()
        }


def measured_nodes(
    measurements: pd.DataFrame | None,
    metadata: pd.DataFrame | None,
    samples: pd.Index,
    recipe: Recipe,
) -> Iterator[Measured]:
    if measurements is not None:
        _check_taken(recipe.method, Kind.MEASUREMENTS in recipe.method.takes, "measurements")
        yield _measurements(measurements, samples)
    if names := recipe.adjusting.environment:
        _check_taken(recipe.method, not recipe.contrast, "environment")
        if both := set(names) & set(recipe.named_columns()):
            raise ValueError(
                f"The column {listed(sorted(both))} is both a node and part of the design. Keep it "
                "in environment alone: edges are conditional on that too."
            )
        values = pd.DataFrame({name: _environment(metadata, name, samples) for name in names})
        yield Measured(ENVIRONMENT, values, pd.DataFrame(), _blanks(values))


def _check_taken(method: Method, taken: bool, what: str) -> None:
    if not taken:
        *others, last = (name for name, own in METHODS.items() if Kind.MEASUREMENTS in own.takes)
        raise ValueError(
            f"{method.name} cannot take {what} as nodes. Use {', '.join(others)} or {last}, or "
            "adjust for a few such columns with covariates."
        )


def _measurements(measurements: pd.DataFrame, samples: pd.Index) -> Measured:
    found = samples.isin(measurements.index.astype(str))
    if found.sum() < MIN_SAMPLES:
        raise ValueError(
            f"The measurements have only {found.sum()} of the table's samples, such as "
            f"{listed(samples, 2)}; their own IDs are {listed(measurements.index, 2)}. Give them "
            "with one row for each sample, and one column for each thing that was measured."
        )
    measurements = measurements.rename(columns=str)
    columns = (column(measurements, name, samples[found], True) for name in sorted(measurements))
    values = rows_for(pd.concat(map(as_quantities, columns), axis=1), samples)
    if len(text := values.select_dtypes(object).columns):
        raise ValueError(
            f"The measurements hold words in {listed(text)}. Remove those columns, and name any "
            "category as environment."
        )
    enough = values.count() >= MIN_SAMPLES
    if not enough.any():
        raise ValueError(f"No measurement has {MIN_SAMPLES} values among these samples. Add some.")
    kept = values.loc[:, enough]
    return Measured(MEASUREMENT, kept, values.loc[:, ~enough], _blanks(kept))


def _environment(metadata: pd.DataFrame | None, name: str, samples: pd.Index) -> pd.Series:
    values = as_quantities(column(metadata, name, samples, allow_blank=True))
    if reason := unusable(Variable.of(values), values, 0.0):
        raise ValueError(f"The column {name!r} cannot be a node: {reason}. Leave it out.")
    return values


def unusable(variable: Variable, values: pd.Series, least_share: float) -> str:
    """Why features could not be seen to follow it, or ''."""
    least = max(least_share * len(values), MIN_SAMPLES)
    if values.count() < least:
        return "it is mostly blank"
    if variable.known.sum() < max(least, values.count() / 2):
        return "nearly every sample has a value of its own, as IDs do"
    return "it hardly varies" if len(variable.distinct) < 2 else ""


def _blanks(values: pd.DataFrame) -> list[Note]:
    partial = values.columns[values.isna().any()]
    message = "These nodes are blank in some samples. Their own edges rest on the other samples."
    return [note("features", message, partial)] if len(partial) else []
