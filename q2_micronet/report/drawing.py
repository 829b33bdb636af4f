"""A network made ready to draw, once, for both the browser and the printed figure."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from q2_micronet.analysis.filtering import has_stability
from q2_micronet.analysis.topology import ROLES, UNASSIGNED
from q2_micronet.arrays import Floats
from q2_micronet.network import Network
from q2_micronet.report import colours
from q2_micronet.report.annotation import sign_names
from q2_micronet.report.colours import Colouring
from q2_micronet.report.labelling import FONT_SIZE, MARGIN, SIDES, Labeller
from q2_micronet.report.page import Item

#: In pixels: the plot that the first labels are chosen for.
_SMALLEST_PLOT = (420, 320)
_ZOOMS = np.r_[1.12 ** np.arange(9), 2.5 * 1.35 ** np.arange(1, 8)]
_WIDTH_CLASSES = 4
_DRIVERS = {"presence": colours.ORANGE, "abundance": colours.GREEN, "mixed": colours.DARK}
_CHANGES = {
    "gained": colours.BLUE,
    "stronger": colours.SKY,
    "lost": colours.RED,
    "weaker": colours.ORANGE,
    "reversed": colours.DARK,
}
_ROLES = dict(zip(ROLES, (colours.GREY, colours.SKY, colours.ORANGE, colours.RED)))


def drawing(
    network: Network,
    places: Floats,
    node_colourings: Sequence[Colouring],
    edge_colourings: Sequence[Colouring] = (),
    size_columns: Sequence[str] = ("degree",),
    width_column: str = "weight",
) -> Item:
    """The item that `assets/network.js` draws. The first of each list is shown first."""
    nodes, edges = network.nodes, network.edges
    degree = nodes["degree"].to_numpy()
    drawn = (degree > 0) | edges.empty
    largest = float(np.clip(300 / np.sqrt(drawn.sum()), 12, 22))
    sizes = {name: _diameters(nodes[name], largest) for name in size_columns}
    labeller = Labeller(network, places, sizes[size_columns[0]])
    zooms = []
    for scale in fitted_scale(places[drawn], *_SMALLEST_PLOT) * _ZOOMS:
        sides = labeller.sides(scale)
        zooms.append({"scale": scale, "nodes": list(sides), "sides": list(sides.values())})
    return {
        "kind": "network",
        "nodes": nodes.reset_index(),
        "edges": edges.drop(columns=["source", "target"]),
        "places": places,
        "pairs": network.pairs,
        "labels": {"zooms": zooms, "sides": list(SIDES), "size": FONT_SIZE, "margin": MARGIN},
        "sizes": [{"name": name, "diameters": sized} for name, sized in sizes.items()],
        "widths": _widths(edges[width_column].abs()),
        "opacity": float(np.clip(14 / np.sqrt(len(edges) + 1), 0.25, 0.8)),
        "nodeColourings": list(node_colourings),
        "edgeColourings": list(edge_colourings) or by_edge_columns(network),
        "signs": sign_names(network),
        "hasStability": has_stability(network) and not edges.empty,
    }


def fitted_scale(places: Floats, width: float, height: float) -> float:
    """The pixels per unit at which these places, and their margins, fill a plot."""
    room = np.array([width - 2 * MARGIN, height - MARGIN])
    return float((room / np.maximum(np.ptp(places, axis=0), 3)).min())


def _diameters(values: pd.Series, largest: float) -> Floats:
    """Area grows in step with the value."""
    values = colours.finite(values)
    above = (values - min(values.min(), 0)).fillna(0).to_numpy()
    return largest * np.sqrt(0.07 + 0.93 * above / (above.max() or 1))


def _widths(values: pd.Series) -> Floats:
    """A few widths only: browsers draw many lines quickly if they share a style."""
    widest = np.clip(50 / np.sqrt(len(values) + 1), 1.0, 3.4)
    classes = np.ceil(values.to_numpy(float) / (values.max() or 1) * _WIDTH_CLASSES).clip(1)
    return classes / _WIDTH_CLASSES * widest


def by_sign(network: Network) -> Colouring:
    positive, negative = sign_names(network)
    signs = pd.Series(np.where(network.edges["weight"] >= 0, positive, negative))
    return colours.fixed("sign", signs, {positive: colours.BLUE, negative: colours.RED})


def by_edge_columns(network: Network) -> list[Colouring]:
    """By sign, and by whichever of the columns that say more of an edge the network has."""
    edges, found = network.edges, [by_sign(network)]
    for name, known in (("driver", _DRIVERS), ("change", _CHANGES)):
        if name in edges and edges[name].isin(list(known)).all():
            found.append(colours.fixed(name, edges[name], known))
    if has_stability(network) and not edges.empty:
        found.append(colours.by_number("stability", edges["stability"], (0.2, 0.4, 0.6, 0.8)))
    if "votes" in edges:
        found.append(colours.by_value("votes", edges["votes"]))
    return found


def telling_first(levels: dict[int, pd.Series]) -> list[pd.Series]:
    """The levels, from the first with more than two groups; those above it come last."""
    found = list(levels.values())
    first = next((place for place, rank in enumerate(found) if rank.nunique() > 2), 0)
    return found[first:] + found[:first]


def by_rank(levels: dict[int, pd.Series]) -> list[Colouring]:
    return [
        colours.by_category(str(rank.name), rank, "unclassified") for rank in telling_first(levels)
    ]


def by_node_column(name: str, values: pd.Series) -> Colouring:
    if name == "role" and values.isin([*ROLES, UNASSIGNED]).all():
        return colours.fixed(name, values, _ROLES | {UNASSIGNED: colours.WHITE})
    if name == "module":
        return colours.by_category(name, values.mask(values == UNASSIGNED), UNASSIGNED)
    return colours.by_value(name, values)


def uniform(network: Network) -> Colouring:
    return colours.fixed("nothing", ["feature"] * len(network.nodes), {"feature": colours.GREY})
