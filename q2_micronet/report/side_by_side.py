"""Several networks on one layout."""

import numpy as np
import pandas as pd

from q2_micronet.analysis.comparison import all_nodes, weights_by_network
from q2_micronet.messages import counted
from q2_micronet.network import Network
from q2_micronet.record import Record
from q2_micronet.report import colours
from q2_micronet.report.annotation import with_taxonomy
from q2_micronet.report.colours import Colouring
from q2_micronet.report.drawing import drawing, uniform
from q2_micronet.report.layout import layout
from q2_micronet.report.page import Item


def union_of(networks: dict[str, Network]) -> tuple[Network, pd.DataFrame]:
    """Every node and edge of the networks; and, edge by edge, the weight in each or NaN."""
    weights = weights_by_network(networks)
    edges = weights.add_prefix("weight in ").reset_index()
    edges.insert(2, "weight", weights.abs().max(axis=1).to_numpy())
    union = with_taxonomy(Network.build(all_nodes(networks), edges, Record("union")), None)
    return union, weights.reset_index(drop=True)


def panels(union: Network, colourings: list[Colouring], titles: list[str], seed: int) -> Item:
    """One panel per edge colouring. Lines and nodes are of one size, since colour is the point."""
    places = layout(len(union.nodes), union.pairs, seed)
    even = union.but(nodes=union.nodes.assign(size=0), edges=union.edges.assign(width=1))
    drawn = drawing(even, places, [uniform(union)], colourings, ["size"], "width")
    drawn["sizes"][0]["diameters"] *= 1.5
    edges = drawn["edges"].drop(columns=["weight", "width"])
    return drawn | {
        "kind": "panels",
        "titles": titles,
        "edges": edges,
        "widths": drawn["widths"] * 0.6,
    }


def edge_classes(name: str, classes: dict[str, tuple[pd.Series, str]]) -> Colouring:
    """An edge takes the first class that it is in, and is left out if it is in none."""
    codes = np.select([members for members, _ in classes.values()], range(len(classes)), -1)
    keys = [
        colours.key(f"{text} ({(codes == code).sum():,})", colour)
        for code, (text, (_, colour)) in enumerate(classes.items())
    ]
    return {"name": name, "keys": keys, "codes": codes}


def titles(networks: dict[str, Network]) -> list[str]:
    return [f"{name}: {counted(len(network.edges), 'edge')}" for name, network in networks.items()]
