"""The fourth step: the samples' metadata, as samples.tsv stores it and as numbers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from q2_micronet.arrays import Floats
from q2_micronet.messages import Note, note
from q2_micronet.prepare.curves import SAMPLES_PER_COLUMN, curve, usual_size
from q2_micronet.prepare.data import Block, Design
from q2_micronet.prepare.groups import trend_values
from q2_micronet.prepare.metadata import as_labels, as_numbers_or_labels, as_times, column
from q2_micronet.prepare.variables import Variable
from q2_micronet.settings.recipe import Recipe
from q2_micronet.solvers.regression import basis, residuals

#: Samples that must remain once the covariates have used theirs up.
_SPARE_SAMPLES = 8
#: Chance gives `_unevenness` about 1, and subjects that hold a third of the variance 1.5 or more.
_NAMES_FROM = 1.5
RELATED_SET, COVARIATE = "related_set", "covariate:"


def design_values(
    metadata: pd.DataFrame | None, samples: pd.Index, recipe: Recipe
) -> dict[str, pd.Series]:
    """Each column that the recipe names, under the name of its role: as floats or as text."""
    categories = {"subject": recipe.adjusting.subject_column}
    if recipe.contrast:
        categories["stratum"] = recipe.contrast.strata_column
    values = {
        role: as_labels(column(metadata, name, samples))
        for role, name in categories.items()
        if name is not None
    }
    if recipe.contrast and recipe.contrast.trend_column:
        values["trend"] = trend_values(column(metadata, recipe.contrast.trend_column, samples))
    if recipe.adjusting.time_column is not None:
        values["time"] = as_times(column(metadata, recipe.adjusting.time_column, samples))
    for name in recipe.adjusting.covariates:
        values[COVARIATE + name] = as_numbers_or_labels(column(metadata, name, samples))
    return values


def with_names_as_categories(
    values: dict[str, pd.Series], blocks: Sequence[Block]
) -> tuple[dict[str, pd.Series], list[Note]]:
    """Subjects and batches are often numbered. The table shows whether whole numbers are names."""
    values, notes = dict(values), []
    for role, own in values.items():
        if role.startswith(COVARIATE) and _could_be_names(own):
            name = role.removeprefix(COVARIATE)
            if _unevenness(own.to_numpy(), blocks) > _NAMES_FROM:
                values[role] = as_labels(own)
                message = (
                    f"The numbers in {name!r} were taken as {own.nunique():,} categories, since "
                    "the samples that share one are alike in a way that no curve follows. If they "
                    "are subjects, subject_column finds more edges."
                )
            else:
                message = (
                    f"The numbers in {name!r} were taken as a quantity. If they name subjects, "
                    "give the column as subject_column."
                )
            notes.append(note("design", message))
    return values, notes


def _could_be_names(values: pd.Series) -> bool:
    if not (pd.api.types.is_float_dtype(values) and (values % 1 == 0).all()):
        return False
    return 2 < values.nunique() <= min(2 * len(values) / 3, len(values) - 2 * _SPARE_SAMPLES)


def _unevenness(numbers: Floats, blocks: Sequence[Block]) -> float:
    """The median feature's F ratio for what categories explain beyond a curve."""
    logs = np.log1p(blocks[0].counts[:, :: -(-blocks[0].counts.shape[1] // 200)])
    span = basis(curve(numbers, usual_size(len(numbers))))
    left = pd.DataFrame(residuals(logs - logs.mean(axis=1, keepdims=True), span))
    means, count = left.groupby(numbers).transform("mean"), len(np.unique(numbers))
    between = (means**2).sum() / max(count - span.shape[1], 1)
    return float(np.median(between / (((left - means) ** 2).sum() / (len(left) - count) + 1e-12)))


def grouping(used: pd.DataFrame, groups: Sequence[str]) -> Design:
    """The design without its covariates, from the rows of samples.tsv whose samples are used."""
    design = Design.independent(len(used))
    if "time" in used:  # Without subjects, all samples are one series.
        design = replace(design, subjects=design.strata, times=used["time"].to_numpy(dtype=float))
    if "trend" in used:
        design = replace(design, trend=used["trend"].to_numpy(dtype=float))
    for role, field in (("subject", "subjects"), ("stratum", "strata")):
        if role in used:
            design = replace(design, **{field: pd.factorize(used[role])[0]})
    return replace(design, groups=pd.Index(groups).get_indexer(used["group"])) if groups else design


def with_found_subjects(design: Design, used: pd.DataFrame) -> Design:
    """For resampling: the sets of related samples that the fit found, where it had none named."""
    if RELATED_SET not in used or "subject" in used or "time" in used:
        return design
    return replace(design, subjects=pd.factorize(used[RELATED_SET])[0])


def code_design(used: pd.DataFrame, recipe: Recipe) -> tuple[Design, list[Note]]:
    contrast = recipe.contrast
    design = grouping(used, contrast.labels if contrast else ())
    covariates = {name: used[COVARIATE + name] for name in recipe.adjusting.covariates}
    coded, notes = _code_covariates(covariates, design)
    return replace(design, covariates=np.column_stack([design.covariates, *coded])), notes


def check_room(design: Design, environment: Sequence[Variable]) -> None:
    n, needed = len(design.groups), sum(own.columns.shape[1] for own in environment)
    if needed and design.covariates.shape[1] + needed > n - _SPARE_SAMPLES:
        raise ValueError(
            f"The environment needs more columns than {n} samples can support. Name fewer, or give "
            "those that are numbers as measurements."
        )


def _code_covariates(
    covariates: dict[str, pd.Series], design: Design
) -> tuple[list[Floats], list[Note]]:
    """Numeric columns as curves and categories as indicators, without those that add nothing."""
    coded: list[Floats] = []
    notes, span, n = [], basis(design.covariates), len(design.groups)
    n_numeric = sum(map(pd.api.types.is_numeric_dtype, covariates.values()))
    # All the curves together cost at most a tenth of the samples.
    size = max(min(usual_size(n), 2 * n // SAMPLES_PER_COLUMN // max(n_numeric, 1)), 1)
    for name, values in covariates.items():
        numeric, before = pd.api.types.is_numeric_dtype(values), len(coded)
        needed = size if numeric else values.nunique() - 1
        if needed and before + needed > n - _SPARE_SAMPLES:
            raise ValueError(
                f"The covariates up to {name!r} need more columns than {n} samples can "
                "support. Leave out some, first those with many categories."
            )
        if not numeric:
            candidates = pd.get_dummies(values, drop_first=True).to_numpy(dtype=float)
        else:
            candidates = curve(values.to_numpy(), 1 if _within(values.to_numpy(), span) else size)
        for candidate in candidates.T:
            if not _within(candidate, span):
                coded.append(candidate)
                new = residuals(candidate - candidate.mean(), span)
                span = np.column_stack([span, new / np.linalg.norm(new)])
        if len(coded) == before:
            reason = "constant" if values.nunique() == 1 else "determined by earlier covariates"
            notes.append(note("design", f"Dropped the covariate {name!r}: it is {reason}."))
        if any(_within(group, span) for group in design.group_indicators().T):
            raise ValueError(
                f"The covariate {name!r} coincides with the groups, alone or with the covariates "
                "before it, so its effect cannot be told from theirs. Leave it out."
            )
    return coded, notes


def _within(values: Floats, span: Floats) -> bool:
    return bool(np.ptp(values) == 0 or residuals(values, span).std() <= 1e-7 * values.std())
