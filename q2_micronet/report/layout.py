"""Where nodes go. Units are typical edge lengths; the same graph and seed give the same places."""

import math

import igraph
import numpy as np
from scipy.spatial import KDTree

from q2_micronet.analysis.graphs import graph_of, seeded
from q2_micronet.arrays import Floats, Ints, generator

_ASPECT = 1.4
#: How far a drawing may be stretched sideways to reach that shape; labels gain by it.
_MOST_STRETCH = 1.6
_CLEARANCE = 0.6
_COMPONENT_GAP = np.array([1.2, 0.9])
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

    width, height = np.maximum(places.max(axis=0, initial=0), 1e-9)
    places[:, 0] *= np.clip(_ASPECT * (height + 1) / width, 1, _MOST_STRETCH)

    isolated = [members[0] for members in components[len(linked) :]]
    width = places[:, 0].max(initial=0)
    gap = np.array([max(1.3, width / 40), max(0.6, height / 40)])
    per_row = int(max(width / gap[0] + 1, math.sqrt(len(isolated) * _ASPECT * gap[1] / gap[0])))
    rows, columns = np.divmod(np.arange(len(isolated)), per_row)
    places[isolated] = np.column_stack([columns, rows + 1.7]) * gap + [0, height]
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
            # Springs can leave a cycle folded flat; a little repulsion opens it.
            found = graph.layout_fruchterman_reingold(seed=found, niter=40, start_temp=0.15)
            points = np.array(graph.layout_kamada_kawai(seed=found).coords)
        else:
            start = random.uniform(-0.5, 0.5, (size, 2)) * math.sqrt(size)
            rounds, grid = 500 if size < 1_000 else 150, size > _ALL_PAIRS_UP_TO
            found = graph.layout_fruchterman_reingold(seed=start.tolist(), niter=rounds, grid=grid)
            points = _rein_in(np.array(found.coords))
    points -= points.mean(axis=0)
    points = points @ np.linalg.eigh(points.T @ points)[1][:, ::-1]
    ends = points[np.array(graph.get_edgelist())]
    edge = np.median(np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1))
    nearest = np.median(KDTree(points).query(points, 2)[0][:, 1])
    points = _spread(points / max(min(edge, nearest / _CLEARANCE), 1e-9))
    return points - points.min(axis=0)


def _rein_in(points: Floats) -> Floats:
    """Repulsion flings leaves far out, which would leave the core little of the picture."""
    points = points - np.median(points, axis=0)
    radii = np.linalg.norm(points, axis=1, keepdims=True) + 1e-9
    reach = 1.25 * np.quantile(radii, 0.85)
    return points * reach * np.tanh(radii / reach) / radii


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
    """Each box's corner, in the tightest of a few packings on a grid of quarter units."""
    cells = np.ceil(boxes * 4).astype(int)
    narrowest = max(math.sqrt(cells.prod(axis=1).sum()), cells[:, 0].max(initial=0))
    trials = [_pack_into(cells, math.ceil(narrowest * wider)) for wider in np.linspace(1, 1.6, 7)]
    return min(trials, key=lambda corners: ((corners + cells) / [_ASPECT, 1]).max(initial=0)) / 4


def _pack_into(cells: Ints, width: int) -> Ints:
    """Each box goes as near the top, then the left, as the boxes before it allow."""
    skyline = np.zeros(width, dtype=int)
    corners = np.zeros_like(cells)
    for box, (across, down) in enumerate(cells):
        tops = np.lib.stride_tricks.sliding_window_view(skyline, across).max(axis=1)
        left = int(tops.argmin())
        corners[box] = left, tops[left]
        skyline[left : left + across] = tops[left] + down
    return corners
