"""What the colour, shape, size and width of a drawing can stand for. The first of each opens."""

from typing import Any

import numpy as np
import pandas as pd

from q2_micronet.analysis.filtering import has_stability
from q2_micronet.analysis.topology import ROLES, UNASSIGNED
from q2_micronet.network import Network
from q2_micronet.report import colours
from q2_micronet.report.annotation import sign_names
from q2_micronet.report.colours import EDGE_PALETTE, NOTHING, Colouring

Levels = dict[int, pd.Series]

_DRIVERS = dict(zip(("abundance", "presence", "mixed"), EDGE_PALETTE))
_CHANGES = dict(zip(("gained", "lost", "weaker", "stronger", "reversed"), EDGE_PALETTE))
_ROLES = dict(zip(ROLES, (colours.PALE, *colours.NODE_PALETTE)))
#: Each is a number of sides, or 0 for a circle, and a turn in degrees.
_SHAPES = ((0, 0), (4, 0), (4, 45), (3, 0), (3, 180), (5, 0), (6, 30))
_WIDTHS = np.array([0.25, 0.5, 1.0])


def telling_first(levels: Levels, fewest: int = 3) -> list[pd.Series]:
    """The levels, from the first with so many groups; those above it come last."""
    found = list(levels.values())
    first = next((place for place, rank in enumerate(found) if rank.nunique() >= fewest), 0)
    return found[first:] + found[:first]


def _varying(network: Network) -> pd.DataFrame:
    nodes = network.nodes.drop(columns=["label", "taxon", "degree"])
    return nodes.loc[:, (nodes.nunique(dropna=False) > 1) | (nodes.columns == "module")]


def _n_tables(network: Network) -> int:
    return (
        int(network.nodes["domain"][network.is_taxon].nunique()) if "domain" in network.nodes else 1
    )


def _by_ranks(network: Network, levels: Levels) -> list[Colouring]:
    """Other nodes than taxa must not pass for unclassified."""
    found = []
    for rank in telling_first(levels, 2 + _n_tables(network)):
        own = colours.by_category(str(rank.name), rank, "unclassified")
        own["codes"][~network.is_taxon] = len(own["keys"])
        own["keys"].append(colours.key("not a taxon", colours.OUTSIDER))
        found.append(own)
    return found


def by_node_column(name: str, values: pd.Series) -> Colouring:
    if name == "role" and values.isin([*ROLES, UNASSIGNED]).all():
        return colours.fixed(name, values, _ROLES | {UNASSIGNED: colours.WHITE})
    if name == "module":
        return colours.by_category(name, values.mask(values == UNASSIGNED), UNASSIGNED)
    return colours.by_value(name, values)


def node_colourings(network: Network, levels: Levels) -> list[Colouring]:
    columns = _varying(network).assign(degree=network.nodes["degree"])
    by_column = {name: by_node_column(name, values) for name, values in columns.items()}
    plain = colours.fixed(NOTHING, [""] * len(columns), {"": colours.NODE_PALETTE[0]})
    lead = next((name for name in ("module", "domain") if name in by_column), None)
    first = _by_ranks(network, levels) or [by_column.pop(lead) if lead else plain]
    return [*first, *by_column.values(), *([] if first[0] is plain else [plain])]


def groupings(network: Network, levels: Levels) -> list[Colouring]:
    """What the network can be summed by."""
    columns = _varying(network).filter(["module", "domain"])
    found = _by_ranks(network, levels) + [by_node_column(*own) for own in columns.items()]
    return found if len(network.edges) else []


def shapings(network: Network, levels: Levels) -> list[dict[str, Any]]:
    """By table or kind if there are several, and otherwise by nothing."""
    columns = _varying(network).select_dtypes(exclude="number")
    leading = [
        name
        for name in ("domain", "kind")[:: 1 if _n_tables(network) > 1 else -1]
        if name in columns
    ]
    series = [columns[name] for name in dict.fromkeys([*leading, *columns])] + telling_first(levels)
    found = []
    for values in series:
        own = colours.by_category(
            str(values.name), values, limit=len(_SHAPES) - 2, in_order=values.name in leading
        )
        keys = [
            {"name": key["name"], "sides": a, "turn": b}
            for key, (a, b) in zip(own["keys"], _SHAPES)
        ]
        found.append(own | {"keys": keys})
    plain = {
        "name": NOTHING,
        "keys": [{"name": "", "sides": 0, "turn": 0}],
        "codes": np.zeros(len(columns), dtype=int),
    }
    return [*([] if leading else [plain]), *found, *([plain] if leading else [])]


def size_columns(network: Network) -> list[str | None]:
    return [
        "degree",
        *(name for name, own in _varying(network).items() if colours.is_numeric(own)),
        None,
    ]


def by_sign(network: Network) -> Colouring:
    positive, negative = sign_names(network)
    signs = pd.Series(np.where(network.edges["weight"] >= 0, positive, negative))
    return colours.fixed("sign", signs, {positive: colours.POSITIVE, negative: colours.NEGATIVE})


def explanations(network: Network) -> pd.Series:
    """The number of edges that each column accounts for, falling."""
    names = network.edges.get("explained_by", pd.Series(dtype=object)).astype(str)
    return names[names != ""].value_counts(sort=False).sort_values(ascending=False, kind="stable")


def edge_colourings(network: Network) -> list[Colouring]:
    """By sign or change, and by whichever of the columns that say more of an edge there are."""
    edges, found = network.edges, [by_sign(network)]
    for name, known in (("driver", _DRIVERS), ("change", _CHANGES)):
        if name in edges and edges[name].isin([*known, ""]).all():
            own = colours.fixed(
                name, edges[name].replace("", "none"), known | {"none": colours.FAINT}
            )
            found.insert(0 if name == "change" else len(found), own)
    if len(counts := explanations(network)):
        known = {"nothing": colours.FAINT} | dict(zip(counts.index, EDGE_PALETTE[:-1]))
        names = edges["explained_by"].replace("", "nothing")
        others = {"another column": EDGE_PALETTE[-1]}
        found.append(
            colours.fixed(
                "explained_by", names.where(names.isin(known), "another column"), known | others
            )
        )
    if has_stability(network) and not edges.empty:
        found.append(
            colours.by_number(
                "stability", edges["stability"], (0.2, 0.4, 0.6, 0.8), colours.EDGE_RAMP
            )
        )
    for name in ("votes", "i_squared"):
        if name in edges and colours.is_numeric(edges[name]):
            found.append(colours.by_number(name, edges[name], ramp=colours.EDGE_RAMP))
    return found


def widths(network: Network, column: str) -> dict[str, Any]:
    """A few widths only: a key can name each, and browsers draw lines of one style quickly."""
    values = network.edges[column].abs()
    cuts = np.linspace(values.min(), values.max(), len(_WIDTHS) + 1)[1:-1].tolist()
    classes = colours.number_classes(values.round(2), len(_WIDTHS), cuts)
    widest, count = np.clip(70 / np.sqrt(len(values) + 1), 1.2, 3.6), len(classes.cat.categories)
    sizes = _WIDTHS[[1] if count == 1 else np.linspace(0, 2, count).astype(int)] * widest
    keys = [{"name": name, "width": size} for name, size in zip(classes.cat.categories, sizes)]
    return {
        "name": "absolute weight" if column == "weight" else column,
        "keys": keys,
        "codes": classes.cat.codes.to_numpy(),
    }
