"""The page on how many samples a network needs."""

from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd

from q2_micronet.analysis.power import Trials
from q2_micronet.report import charts, colours
from q2_micronet.report.charts import Part
from q2_micronet.report.items import Section, table
from q2_micronet.report.page import write_page

_ENOUGH = 0.8


def power(output_dir: str | Path, trials: Trials) -> None:
    overall = trials.power()
    needed = {strength: _needed(own) for strength, own in overall.groupby("strength")}
    middle = list(needed)[(len(needed) - 1) // 2]
    headline = (
        f"An edge of strength {middle:g} is found four times in five with {needed[middle]} samples."
    )
    edges = trials.edges
    classes = colours.number_classes(edges["prevalence"].round(2), 3)
    by_prevalence = replace(trials, edges=edges.assign(prevalence=classes)).power("prevalence")
    figures = [
        (f"{strength:g}", _curves(own, "prevalence", "in {} of samples"))
        for strength, own in sorted(
            by_prevalence.groupby("strength"), key=lambda own: own[0] != middle
        )
    ]
    summary = pd.DataFrame(
        {"strength": list(needed), "samples_for_80_percent": list(needed.values())}
    )
    sections = [
        Section(
            "Power",
            "The share of true edges that were found in simulated studies with this table's "
            "features, zeros and depths. Strength is the absolute partial correlation of the true "
            "abundances; counts blur it, so the weights that you see are smaller. The samples are "
            "independent: for a study with repeated ones, read off its effective number.",
            [
                charts.chart(_curves(overall, "strength", "{}"), "Power at each strength"),
                charts.chooser("Power by the rarer feature's prevalence, at strength", figures),
                table(summary, "samples-needed.tsv"),
                table(overall, "power.tsv"),
            ],
        )
    ]
    facts = {
        "method": trials.recipe.method.name,
        "features": trials.n_features,
        "studies of each size": trials.n_studies,
    }
    write_page(output_dir, "Power", facts, sections, trials.notes, {}, headline)


def _needed(own: pd.DataFrame) -> str:
    """Between the sizes that were tried, by a straight line in their logarithm."""
    sizes, found = own["n_samples"].to_numpy(), np.maximum.accumulate(own["power"].to_numpy())
    if not found[0] < _ENOUGH <= found[-1]:
        return f"{sizes[0]:,} or fewer" if found[0] >= _ENOUGH else f"more than {sizes[-1]:,}"
    return f"about {float(f'{np.exp(np.interp(_ENOUGH, found, np.log(sizes))):.2g}'):,.0f}"


def _curves(rows: pd.DataFrame, by: str, name: str) -> Part:
    traces = [
        charts.line(own["n_samples"], own["power"], colour, name.format(value))
        | {"mode": "lines+markers"}
        for (value, own), colour in zip(
            rows.groupby(by, observed=True), cycle(colours.LINE_PALETTE)
        )
    ]
    x = charts.axis("Samples", type="log", tickvals=rows["n_samples"].unique())
    rule = charts.rule("y", _ENOUGH, colour=colours.GREY)
    return charts.figure(
        traces, x, charts.share_axis("Chance of finding the edge"), shapes=[rule], height=400
    )
