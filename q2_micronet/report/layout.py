"""Where nodes go. Units are typical edge lengths; the same graph and seed give the same places."""

import math

import igraph
import numpy as np
from scipy.spatial import KDTree

from q2_micronet.analysis.graphs import graph_of, seeded
from q2_micronet.arrays import Floats, Ints, generator

_ASPECT = 1.35
_CLEARANCE = 0.6
_COMPONENT_GAP = np.array([1.5, 1.1])
_ISOLATED_GAP = 0.8
#: Kamada-Kawai untangles sparse graphs best, but is cubic and hides modules in dense ones.
_SPRINGS_UP_TO = 250
#: Above this, only near nodes repel each other.
_ALL_PAIRS_UP_TO = 3_000


def layout(n_nodes: int, pairs: Ints, seed: int = 0) -> Floats:
    """Components from the largest down, packed without overlap, and isolated nodes below them."""
    graph = graph_of(n_nodes, pairs)
    components = sorted(graph.connected_components(), key=len, reverse=True)
    linked = [members for members in components if len(members) > 1]
    shapes = [_component(graph.induced_subgraph(members), seed) for members in linked]
    places = np.zeros((n_nodes, 2))
    boxes = np.array([np.ptp(shape, axis=0) + _COMPONENT_GAP for shape in shapes]).reshape(-1, 2)
    for members, shape, corner in zip(linked, shapes, _pack(boxes)):
        places[members] = shape + corner

    isolated = [members[0] for members in components[len(linked) :]]
    width, height = places.max(axis=0, initial=0)
    per_row = int(max(width / _ISOLATED_GAP + 1, math.sqrt(len(isolated) * _ASPECT)))
    rows, columns = np.divmod(np.arange(len(isolated)), per_row)
    places[isolated] = np.column_stack([columns, rows]) * _ISOLATED_GAP + [0, height + 1.3]
    return (places * [1, -1]).round(3)


def _component(graph: igraph.Graph, seed: int) -> Floats:
    """One component, lying on its side with its corner at the origin."""
    size = graph.vcount()
    if size == 2:
        return np.array([[0.0, 0.0], [0.9, 0.45]])  # slanted, so that both labels have room
    random = generator(seed)
    with seeded(seed):
        if size <= _SPRINGS_UP_TO and graph.ecount() <= 2 * size:
            start = np.array(graph.layout_mds().coords) + random.normal(0, 0.05, (size, 2))
            start *= math.sqrt(size) / graph.diameter()  # the scale on which igraph works
            found = graph.layout_kamada_kawai(seed=start.tolist())
        else:
            start = random.uniform(-0.5, 0.5, (size, 2)) * math.sqrt(size)
            found = graph.layout_fruchterman_reingold(
                seed=start.tolist(),
                niter=500 if size < 1_000 else 200,
                grid=size > _ALL_PAIRS_UP_TO,
            )
    points = np.array(found.coords)
    points -= points.mean(axis=0)
    points = points @ np.linalg.eigh(points.T @ points)[1][:, ::-1]
    ends = points[np.array(graph.get_edgelist())]
    edge = np.median(np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1))
    nearest = np.median(KDTree(points).query(points, 2)[0][:, 1])
    points = _spread(points / max(min(edge, nearest / _CLEARANCE), 1e-9))
    return points - points.min(axis=0)


def _spread(points: Floats) -> Floats:
    """Push apart nodes that would hide each other."""
    for _ in range(30):
        close = KDTree(points).query_pairs(_CLEARANCE * 0.95, output_type="ndarray")
        if not len(close):
            break
        apart = points[close[:, 0]] - points[close[:, 1]] + 1e-6
        distance = np.linalg.norm(apart, axis=1, keepdims=True)
        push = apart / distance * (_CLEARANCE - distance) / 2
        np.add.at(points, close[:, 0], push)
        np.add.at(points, close[:, 1], -push)
    return points


def _pack(boxes: Floats) -> Floats:
    """Each box's corner: as near the top, then the left, as the boxes before it allow."""
    cells = np.ceil(boxes * 4).astype(int)
    width = max(math.sqrt(cells.prod(axis=1).sum() * _ASPECT), cells[:, 0].max(initial=0))
    skyline = np.zeros(math.ceil(width), dtype=int)
    corners = np.zeros_like(boxes)
    for box, (across, down) in enumerate(cells):
        tops = np.lib.stride_tricks.sliding_window_view(skyline, across).max(axis=1)
        left = int(tops.argmin())
        corners[box] = left, tops[left]
        skyline[left : left + across] = tops[left] + down
    return corners / 4
