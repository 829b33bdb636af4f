"""The page of a permutation test between groups' networks."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from q2_micronet.analysis.comparison import merged_notes
from q2_micronet.messages import counted
from q2_micronet.network import NODE_ID, Network
from q2_micronet.report import charts, colours
from q2_micronet.report.annotation import labelled_pairs
from q2_micronet.report.channels import by_sign
from q2_micronet.report.items import Section, as_text, table
from q2_micronet.report.page import write_page
from q2_micronet.report.side_by_side import edge_classes, panels, union_of

if TYPE_CHECKING:
    from q2_micronet.analysis.permutation_test import PermutationTest

_MOST_NAMED = 12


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
        "The networks",
        "Each group's network, with every feature in the same place. Two networks always look "
        "somewhat different; only the tests say whether these differ by more than chance.",
        [panels(union, networks, colourings, seed=0)],
    )
    first = next(iter(networks.values()))
    sizes = first.inventory.used.get("group", pd.Series(dtype=object)).value_counts()
    groups = ", ".join(f"{name} ({sizes[name]:,})" if name in sizes else name for name in networks)
    facts = {
        "method": first.record.method,
        (
            f"classes of {first.record.trend} (samples)"
            if first.record.trend
            else "groups (samples)"
        ): groups,
        "permutations": result.permutations,
        "smallest possible p": result.smallest_p,
        "whole-network p": result.statistics.loc["network", "p_value"],
    }
    notes = merged_notes(networks)
    notes += [entry for entry in result.notes if entry not in notes]
    p_value, n_changed = (
        result.statistics.loc["network", "p_value"],
        (result.nodes["q_value"] <= result.alpha).sum(),
    )
    verdict = "differ by more than chance" if p_value <= result.alpha else "cannot be told apart"
    headline = (
        f"The networks {verdict} (p = {as_text(p_value)}). The links of "
        f"{counted(n_changed, 'feature')} changed."
    )
    account = (
        "Each group's network was fitted to as many samples as the smallest group has. The summed "
        "absolute difference of their weights, in all and at each feature, was tested against "
        f"{counted(result.permutations, 'permutation')} of the groups, and features were marked at "
        f"a false discovery rate of {result.alpha:g}."
    )
    sections = [_whole(result), _nodes(result), *_changed_edges(result, union), drawn]
    write_page(
        output_dir,
        "Test of the groups' networks",
        facts,
        sections,
        notes,
        networks,
        headline,
        account,
    )


def _whole(result: "PermutationTest") -> Section:
    items = [table(result.statistics.rename_axis("statistic").reset_index(), "tests.tsv")]
    for name, row in result.statistics.dropna(subset="difference").iterrows():
        x = "Summed absolute difference of weights" if name == "network" else "Difference"
        shown = charts.against_null(result.null[name], row["difference"], x, "Permutations")
        title = f"{name.replace('_', ' ').capitalize()}: p = {as_text(row['p_value'])}"
        items.append(charts.chart(shown, title))
    names, is_trend = list(result.networks), next(iter(result.networks.values())).record.trend
    others = (
        f"set {names[-1]} against {names[0]}"
        if is_trend or len(names) == 2
        else "take the widest gap between groups"
    )
    text = (
        f"The group labels were shuffled {counted(result.permutations, 'time')} and every network "
        f"refitted each time, so no p-value can be below {as_text(result.smallest_p)}. 'network' "
        f"is the main test: it sums the absolute differences of all weights. The others {others}, "
        "and are not corrected for multiple testing. Judge by the p-value, which is the share of "
        "shuffles at least as far from zero as the dashed line. Blanks are undefined."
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
    # Many features share the smallest p-value, so their names are spread out below it.
    named = nodes[changed].nlargest(_MOST_NAMED, "difference")
    names = [
        {
            "x": x,
            "y": -np.log10(p_value),
            "text": label,
            "ax": -12,
            "ay": 24 + 17 * row,
            "xanchor": "right",
        }
        | {"arrowhead": 0, "arrowwidth": 0.7, "arrowcolor": colours.GREY, "bgcolor": "#ffffffcc"}
        for row, (x, p_value, label) in enumerate(
            named[["difference", "p_value", "label"]].to_numpy()[::-1]
        )
    ]
    ceiling = -np.log10(result.smallest_p)
    shown = charts.figure(
        traces,
        "Summed absolute change in the feature's weights",
        charts.axis("-log10(p)", range=[-0.1, ceiling + 0.2]),
        shapes=[charts.rule("y", ceiling, "smallest possible p", colours.DARK)],
        annotations=names,
        height=400,
    )
    text = (
        f"Each feature is tested for a change in its edges: {changed.sum():,} of {len(nodes):,} "
        f"pass at a false discovery rate of {result.alpha:g}. The q-values pool the permutations "
        "of all features, so they need not follow the order of the p-values."
    )
    items = [
        charts.chart(shown, "Change in each feature's links"),
        table(nodes.reset_index(names=NODE_ID), "nodes.tsv"),
    ]
    return Section("Features", text, items)


def _changed_edges(result: "PermutationTest", union: Network) -> list[Section]:
    changed = result.nodes.index[result.nodes["q_value"] <= result.alpha]
    edges = union.edges[union.edges[["source", "target"]].isin(changed.to_list()).any(axis=1)]
    if edges.empty:
        return []
    edges = edges.drop(columns="weight").fillna(0.0)
    edges["gap"] = np.ptp(edges.drop(columns=["source", "target"]).to_numpy(), axis=1)
    text = (
        "The edges of the features that changed, with the widest gap between groups first; 0 is no "
        "edge. The test is of the features: differential-edges tests each edge."
    )
    shown = labelled_pairs(union.nodes, edges.sort_values("gap", ascending=False, kind="stable"))
    return [Section("Their edges", text, [table(shown, "changed-edges.tsv")])]
