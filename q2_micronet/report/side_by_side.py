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
from q2_micronet.report.drawing import drawing, dropped_features
from q2_micronet.report.items import Item


def union_of(networks: dict[str, Network]) -> tuple[Network, pd.DataFrame]:
    """Every node and edge of the networks; and, edge by edge, the weight in each or NaN."""
    weights = weights_by_network(networks)
    edges = weights.add_prefix("weight in ").reset_index()
    edges.insert(2, "weight", weights.abs().max(axis=1).to_numpy())
    union = with_taxonomy(Network.build(all_nodes(networks), edges, Record("union")), None)
    return union, weights.reset_index(drop=True)


def panels(
    union: Network, networks: dict[str, Network], colourings: list[Colouring], seed: int
) -> Item:
    """One panel per network. Lines and nodes are of one size, since colour is the point."""
    drawn = drawing(union.but(edges=union.edges.assign(width=1)), seed=seed, width_column="width")
    drawn["widths"]["keys"] = [
        own | {"width": own["width"] * 0.8} for own in drawn["widths"]["keys"]
    ]
    drawn["style"] |= {"labels": 14, "insisted": 5, "labelRoom": 0, "height": 620}
    return drawn | {
        "panels": [f"{name}: {counted(len(own.edges), 'edge')}" for name, own in networks.items()],
        "edges": drawn["edges"].drop(columns=["weight", "width"]),
        "edgeColourings": colourings,
        "nodeColourings": sorted(
            drawn["nodeColourings"], key=lambda own: own["name"] != colours.NOTHING
        ),
        "sizes": [None],
        "largest": drawn["largest"] * 0.9,
        "groupings": [],
        "dropped": dropped_features(networks.values()),
        "opening": drawn["opening"] | {"labels": drawn["style"]["labels"]},
    }


def edge_classes(name: str, classes: dict[str, tuple[pd.Series, str]]) -> Colouring:
    """An edge takes the first class that it is in, and is left out if it is in none."""
    codes = np.select([members for members, _ in classes.values()], range(len(classes)), -1)
    keys = [
        colours.key(f"{text} ({(codes == code).sum():,})", colour)
        for code, (text, (_, colour)) in enumerate(classes.items())
    ]
    return {"name": name, "keys": keys, "codes": codes}
