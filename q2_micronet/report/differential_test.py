"""The page of a permutation test between two groups' networks."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from q2_micronet.analysis.comparison import merged_notes
from q2_micronet.messages import counted
from q2_micronet.network import NODE_ID
from q2_micronet.report import charts, colours
from q2_micronet.report.drawing import by_sign
from q2_micronet.report.page import Section, as_text, table, write_page
from q2_micronet.report.samples import ordinations
from q2_micronet.report.side_by_side import edge_classes, panels, titles, union_of

if TYPE_CHECKING:
    from q2_micronet.analysis.permutation_test import PermutationTest


def differential_test(output_dir: str | Path, result: "PermutationTest") -> None:
    networks = result.networks
    union, weights = union_of(networks)
    positive, negative = by_sign(union)["keys"]
    colourings = [
        edge_classes(
            name,
            {
                positive["name"]: (weights[name] > 0, positive["colour"]),
                negative["name"]: (weights[name] < 0, negative["colour"]),
            },
        )
        for name in networks
    ]
    drawn = Section(
        "The two networks",
        "Each group's network, with every feature in the same place. Two networks always look "
        "somewhat different; only the tests say whether these differ by more than chance.",
        [panels(union, colourings, titles(networks), seed=0)],
    )
    facts = {
        "reference": list(result.networks)[0],
        "comparison": list(result.networks)[1],
        "permutations": result.permutations,
        "smallest possible p": result.smallest_p,
        "whole-network p": result.statistics.loc["network", "p_value"],
    }
    notes = merged_notes(networks)
    notes += [entry for entry in result.notes if entry not in notes]
    sections = [_whole(result), _nodes(result), drawn]
    write_page(
        output_dir, "Test of two groups' networks", facts, sections, notes, ordinations(networks)
    )


def _whole(result: "PermutationTest") -> Section:
    items = [table(result.statistics.rename_axis("statistic").reset_index(), "tests.tsv")]
    for name, row in result.statistics.dropna(subset="difference").iterrows():
        x = "Summed absolute difference of weights" if name == "network" else "Difference"
        shown = charts.against_null(result.null[name], row["difference"], x, "Permutations")
        title = f"{name.replace('_', ' ').capitalize()}: p = {as_text(row['p_value'])}"
        items.append(charts.chart(shown, title))
    text = (
        f"The group labels were shuffled {counted(result.permutations, 'time')} and both networks "
        f"refitted each time, so no p-value can be below {as_text(result.smallest_p)}. 'network' "
        "is the main test: it sums the absolute differences of all weights. The others set "
        f"{list(result.networks)[1]} against {list(result.networks)[0]}, and are not corrected for multiple testing. "
        "A dashed line outside the bars is more than chance; blanks are undefined."
    )
    return Section("Whole network", text, items)


def _nodes(result: "PermutationTest") -> Section:
    nodes = result.nodes.sort_values(["p_value", "difference"], ascending=[True, False])
    changed = nodes["q_value"] <= result.alpha
    traces = [
        charts.points(own["difference"], -np.log10(own["p_value"]), own["label"], colour, name)
        for own, colour, name in (
            (nodes[~changed], colours.GREY, f"q > {result.alpha:g}"),
            (nodes[changed], colours.RED, f"q ≤ {result.alpha:g}"),
        )
    ]
    ceiling = -np.log10(result.smallest_p)
    shown = charts.figure(
        traces,
        "Summed absolute change in the feature's weights",
        charts.axis("-log10(p)", range=[-0.1, ceiling + 0.2]),
        shapes=[charts.rule("y", ceiling, "smallest possible p", colours.DARK)],
    )
    text = (
        f"Each feature is tested for a change in its edges: {changed.sum():,} of {len(nodes):,} "
        f"pass at a false discovery rate of {result.alpha:g}. The q-values pool the permutations "
        "of all features, so they need not follow the order of the p-values."
    )
    items = [charts.chart(shown), table(nodes.reset_index(names=NODE_ID), "nodes.tsv")]
    return Section("Features", text, items)
