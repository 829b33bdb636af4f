"""The page on whether related features are joined more often than chance would have it."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap, to_hex

from q2_micronet.analysis.assortativity import Assortativity
from q2_micronet.analysis.assortativity import assortativity as test_groups
from q2_micronet.network import Network
from q2_micronet.report import charts, colours
from q2_micronet.report.annotation import overview, ranks, with_metadata, with_taxonomy
from q2_micronet.report.charts import Part
from q2_micronet.report.items import Section, as_text, table
from q2_micronet.report.methods import cite
from q2_micronet.report.page import write_page
from q2_micronet.settings.analyses import Mixing
from q2_micronet.settings.recipe import Seeded

_COLUMNS = [
    *("level", "coefficient", "p_value", "n_nodes", "n_groups", "rank"),
    *("n_edges", "n_unclassified", "null_low", "null_high", "undefined_because"),
]
_MOST_GROUPS, _SHADES = 20, (colours.ORANGE, "#f2f2f2", colours.SKY)
_MENU = "Edges between groups, by"
#: A numeric column with more values than this is a measurement, not a set of categories.
_MOST_NUMERIC_CATEGORIES = 10


def assortativity(
    output_dir: str | Path,
    network: Network,
    taxonomy: pd.Series | None = None,
    feature_metadata: pd.DataFrame | None = None,
    permutations: int = Mixing.permutations,
    random_seed: int = Seeded.random_seed,
) -> None:
    network, columns = with_metadata(with_taxonomy(network, taxonomy), feature_metadata)
    groupings: list[tuple[int | str, str, pd.Series]]
    groupings = [(level, str(rank.name), rank) for level, rank in ranks(network).items()]
    groupings += [(name, name, _groups(network.nodes[name])) for name in columns]
    pairs = network.pairs
    tests = [test_groups(pairs, groups, permutations, random_seed) for *_, groups in groupings]
    rows = [
        _row(level, name, test, len(network.nodes))
        for (level, name, _), test in zip(groupings, tests)
    ]
    results = pd.DataFrame(rows, columns=_COLUMNS)
    defined = [(name, test) for (_, name, _), test in zip(groupings, tests) if not test.reason]

    items = [table(results, "assortativity.tsv")]
    if defined:
        items.insert(
            0,
            charts.chart(
                _coefficients(results.dropna(subset="coefficient")), "Assortativity at each level"
            ),
        )
    text = _how_to_read(network, permutations)
    if not groupings:
        text = (
            "There is nothing to test: the network's features have no taxonomy, and no feature "
            "metadata was given. Give a taxonomy or feature metadata."
        )
    sections = [Section("Coefficients", text, items), *_details(defined)]
    facts = overview(network) | {"shuffles": permutations}
    write_page(
        output_dir,
        "Assortativity",
        facts,
        sections,
        network.record.notes_for(),
        network,
        account=(
            f"Assortativity {cite('newman2003mixing')} was computed on the unweighted graph, and "
            f"tested against {permutations:,} shuffles of the labels."
        ),
    )


def _groups(values: pd.Series) -> pd.Series:
    if colours.is_numeric(values):
        count = values.nunique()
        values = colours.number_classes(values, count if count <= _MOST_NUMERIC_CATEGORIES else 4)
    return values.astype(object).map(str, na_action="ignore").mask(values == "")


def _row(level: int | str, name: str, test: Assortativity, n_nodes: int) -> tuple[object, ...]:
    low, high = np.quantile(test.null, [0.025, 0.975]) if len(test.null) else (None, None)
    result = level, test.coefficient, test.p_value, test.n_nodes, test.n_groups, name
    return *result, test.n_edges, n_nodes - test.n_nodes, low, high, test.reason


def _how_to_read(network: Network, permutations: int) -> str:
    edges = "changes in association" if network.is_differential else "edges"
    return (
        f"Newman's coefficient is 1 if {edges} only join features of the same group, about 0 if "
        "they ignore groups, and negative if they avoid their own. Weights and signs play no part. "
        "The p-value is the share of shuffles of the labels that reach the coefficient; it cannot "
        f"fall below {as_text(1 / (permutations + 1))}. Features with no group are left out, and "
        f"numeric metadata with over {_MOST_NUMERIC_CATEGORIES} values is cut into quartiles."
    )


def _coefficients(results: pd.DataFrame) -> Part:
    places, low = np.arange(len(results)), results["null_low"].astype(float)
    null = charts.bars(
        places, results["null_high"].astype(float) - low, colours.GREY, "middle 95% of shuffles"
    )
    hover = [f"p = {as_text(p_value)}" for p_value in results["p_value"]]
    observed = charts.points(places, results["coefficient"], hover, colours.RED, "observed")
    observed["marker"] |= {"size": 11, "opacity": 1}
    return charts.figure(
        [null | {"base": low, "width": 0.25, "hoverinfo": "skip"}, observed],
        charts.named_axis(list(results["rank"]), range=[-0.6, len(results) - 0.4]),
        charts.axis("Assortativity coefficient", zeroline=True),
    )


def _details(defined: list[tuple[str, Assortativity]]) -> list[Section]:
    if not defined:
        return []
    nulls = [
        charts.chart(
            charts.against_null(test.null, test.coefficient or 0, "Coefficient", "Shuffles"),
            f"{name}: r = {as_text(test.coefficient)}, p = {as_text(test.p_value)}",
        )
        for name, test in defined
    ]
    mixing = pd.concat([test.mixing.assign(rank=name) for name, test in defined])
    mixing = mixing.sort_values("edges", ascending=False, kind="stable")
    return [
        Section(
            "Null distributions",
            "The coefficient after each shuffle. The further the dashed line lies to the right of "
            "the bars, the less likely it is to be chance.",
            nulls,
        ),
        Section(
            "Mixing",
            f"Edges within (on the diagonal) and between groups, for up to {_MOST_GROUPS} groups "
            "with the most edges. Colour is their ratio to the number expected if every group kept "
            "its edges but chose partners at random. The table follows the menu, and has them all.",
            [
                charts.chooser(_MENU, [(name, _matrix(test.mixing)) for name, test in defined]),
                table(mixing[["rank", "first", "second", "edges", "expected"]], "mixing.tsv")
                | {"follows": {"menu": _MENU, "column": "rank", "first": defined[0][0]}},
            ],
        ),
    ]


def _matrix(mixing: pd.DataFrame) -> Part:
    mirrored = mixing.rename(columns={"first": "second", "second": "first"})
    cells = pd.concat([mixing, mirrored]).drop_duplicates()
    names = cells.groupby("first")["edges"].sum().nlargest(_MOST_GROUPS).index
    cells = cells[cells["first"].isin(names) & cells["second"].isin(names)]
    across, down = (names.get_indexer(cells[side]) for side in ("first", "second"))
    ratios = np.log2(cells["edges"] / cells["expected"])
    shades = LinearSegmentedColormap.from_list("", _SHADES)((ratios + 3) / 6)
    rows = cells[["first", "second", "edges", "expected"]].to_numpy()
    # Plotly saves its own heatmaps as bitmaps, so each cell is a bar.
    heatmap = charts.bars(across, np.full(len(cells), 0.94), base=down - 0.47, width=0.94) | {
        "marker": {"color": list(map(to_hex, shades))},
        "hovertext": [f"{a} and {b}: {n} edges, {chance:.1f} expected" for a, b, n, chance in rows],
        "hoverinfo": "text",
    }
    ticks = {"tickvals": list(range(-3, 4)), "ticktext": ["1/8", "1/4", "1/2", "1", "2", "4", "8"]}
    bar = {"title": {"text": "Observed / expected", "side": "right"}, "thickness": 14, **ticks}
    scale = {"cmin": -3, "cmax": 3, "colorscale": list(zip((0, 0.5, 1), _SHADES)), "colorbar": bar}
    numbers = charts.points(across, down, None) | {
        "mode": "markers+text",
        "text": cells["edges"].astype(str),
        "marker": {"color": ratios, "opacity": 0, **scale},
        "hoverinfo": "skip",
    }
    return charts.figure(
        [heatmap, numbers],
        charts.named_axis(
            list(names), tickangle=-45, constrain="domain", range=[-0.5, len(names) - 0.5]
        ),
        charts.named_axis(
            list(names), range=[len(names) - 0.5, -0.5], scaleanchor="x", constrain="domain"
        ),
        barmode="overlay",
        height=300 + 20 * len(names),
    )
