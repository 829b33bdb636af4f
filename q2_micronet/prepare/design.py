"""The fourth step: the samples' metadata, as samples.tsv stores it and as numbers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from q2_micronet.arrays import Floats
from q2_micronet.messages import Note, note
from q2_micronet.prepare.curves import SAMPLES_PER_COLUMN, curve, usual_size
from q2_micronet.prepare.data import Design
from q2_micronet.prepare.metadata import as_labels, as_times, column
from q2_micronet.settings.recipe import Recipe
from q2_micronet.solvers.regression import basis, residuals

#: Samples that must remain once the covariates have used theirs up.
_SPARE_SAMPLES = 8
RELATED_SET = "related_set"


def design_values(
    metadata: pd.DataFrame | None, samples: pd.Index, recipe: Recipe
) -> dict[str, pd.Series]:
    """Each column that the recipe names, under the name of its role: as floats or as text."""
    categories = {"subject": recipe.adjusting.subject_column}
    if recipe.contrast:
        categories["group"] = recipe.contrast.group_column
        categories["stratum"] = recipe.contrast.strata_column
    values = {
        role: as_labels(column(metadata, name, samples))
        for role, name in categories.items()
        if name is not None
    }
    if recipe.adjusting.time_column is not None:
        values["time"] = as_times(column(metadata, recipe.adjusting.time_column, samples))
    for name in recipe.adjusting.covariates:
        own = column(metadata, name, samples)
        numeric = pd.api.types.is_numeric_dtype(own)
        values[f"covariate:{name}"] = own.astype(float) if numeric else as_labels(own)
    return values


def grouping(used: pd.DataFrame, groups: Sequence[str | None]) -> Design:
    """The design without its covariates, from the rows of samples.tsv whose samples are used."""
    design = Design.independent(len(used))
    if "time" in used:  # Without subjects, all samples are one series.
        design = replace(design, subjects=design.strata, times=used["time"].to_numpy(dtype=float))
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
    design = grouping(used, (contrast.reference, contrast.comparison) if contrast else ())
    covariates = {name: used[f"covariate:{name}"] for name in recipe.adjusting.covariates}
    coded, notes = _code_covariates(covariates, design)
    return replace(design, covariates=np.column_stack([design.covariates, *coded])), notes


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
