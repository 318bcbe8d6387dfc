"""Where the nodes of a Lanelet2 map lie in the map's frame."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.errors import InputError
from vdsim_ros.formats.roads.osm_file import OsmElement, OsmFile
from vdsim_ros.formats.roads.projector import MGRS_SQUARE, MapProjector, mgrs_square
from vdsim_ros.formats.roads.road_map import MOST_EXTENT, Array

NodeIds = tuple[str, ...]

_LOCAL_TAGS = ("local_x", "local_y")
_LOCAL_TOLERANCE = 0.5
"""How far `local_x` and `local_y` may be from the projected place without a warning, in metres."""
_MOST_HEIGHT = 20_000.0
_MOST_FROM_ORIGIN = 1_000_000.0
_BRIDGE_HEIGHT = 5.0
"""A map that mostly lacks heights is taken to lie at 0 if any height is this near to 0."""


def place_nodes(
    osm: OsmFile,
    borders: Sequence[tuple[NodeIds, NodeIds]],
    marks: Sequence[NodeIds],
    projector: MapProjector | None,
) -> tuple[dict[str, int], Array]:
    """Return the row of each node of the borders and the marks, and the rows of x, y and z."""
    lines = dict.fromkeys([*(border for pair in borders for border in pair), *marks])
    ids = dict.fromkeys(node for line in lines for node in line)
    rows = {node: row for row, node in enumerate(ids)}
    nodes = [osm.nodes[node] for node in ids]

    degrees = None
    if projector is None or not _is_projected(osm, nodes, projector):
        plan = _local_places(nodes)
    else:
        degrees = _degrees(nodes)
        plan = projector.to_map(*degrees.T, projector.alt)[:, :2]
        _check_projection(osm, nodes, plan, projector)
    _check_extent(nodes, plan)

    heights = np.array([_height(node) for node in nodes])
    is_missing = np.isnan(heights)
    if is_missing.all():
        heights[:] = projector.alt if projector and degrees is not None else 0.0
    elif is_missing.any():
        first = nodes[int(is_missing.argmax())]
        remark = f"{is_missing.sum()} of {len(nodes)} nodes have no ele, so they are"
        # The lanelet2 library writes no ele where it is 0.
        if is_missing.mean() > 0.5 and np.nanmin(np.abs(heights)) <= _BRIDGE_HEIGHT:
            heights[is_missing] = 0.0
            osm.note(first, f"{remark} at height 0")
        else:
            line_rows = {line: [rows[node] for node in line] for line in lines}
            pairs = [(line_rows[left], line_rows[right]) for left, right in borders]
            links = _height_links(plan, is_missing, list(line_rows.values()), pairs)
            heights[is_missing] = _interpolated_heights(plan, heights, links)
            osm.note(first, f"{remark} given heights between those of their neighbours")

    if projector is None or degrees is None:
        return rows, np.column_stack([plan, heights])
    return rows, projector.to_map(degrees[:, 0], degrees[:, 1], heights)


def _has_local_place(node: OsmElement) -> bool:
    return "local_x" in node.tags and "local_y" in node.tags


def _has_degrees(node: OsmElement) -> bool:
    """Tell whether a node has a place on the Earth. Maps without one write nothing, or zeros."""
    return any(node.xml.text(name, "").strip("-0.") for name in ("lat", "lon"))


def _tag_number(node: OsmElement, key: str) -> float:
    try:
        if math.isfinite(value := float(node.tags[key])):
            return value
    except ValueError:
        pass
    node.tag_element(key).fail(f"{key}: expected a number, got {node.tags[key]!r:.60}")


def _height(node: OsmElement) -> float:
    """Return a node's `ele`, or NaN if it has none."""
    if "ele" not in node.tags:
        return math.nan
    if abs(height := _tag_number(node, "ele")) > _MOST_HEIGHT:
        node.tag_element("ele").fail(f"ele: {height:g} m is beyond the limit of {_MOST_HEIGHT:g} m")
    return height


def _is_projected(osm: OsmFile, nodes: list[OsmElement], projector: MapProjector) -> bool:
    """Tell whether latitude and longitude are used. Autoware uses them unless the type is Local."""
    if projector.type == "Local":
        return False
    if _has_local_place(nodes[0]) and not any(map(_has_degrees, nodes)):
        remark = "the nodes have no lat and lon to project, so their local_x and local_y are used"
        osm.note(nodes[0], remark)
        return False
    return True


def _local_places(nodes: list[OsmElement]) -> Array:
    """Return rows of `local_x` and `local_y`, which every node must have."""
    for node in nodes:
        if _has_local_place(node):
            continue
        problem = f"node {node.id} has no local_x and local_y"
        if any(map(_has_local_place, nodes)):
            problem += ", though other nodes have"
        elif _has_degrees(node):
            lat, lon = node.xml.number("lat"), node.xml.number("lon")
            problem += (
                ", so its latitude and longitude need a projection. Give the scene an origin, such "
                f"as `origin: {{lat: {lat:.6f}, lon: {lon:.6f}}}`, or put a "
                "map_projector_info.yaml whose projector_type is not Local beside the map"
            )
        node.xml.fail(problem)
    return np.array([[_tag_number(node, key) for key in _LOCAL_TAGS] for node in nodes])


def _degrees(nodes: list[OsmElement]) -> Array:
    """Return rows of latitude and longitude."""
    degrees = np.array([(node.xml.number("lat"), node.xml.number("lon")) for node in nodes])
    if (is_off := (np.abs(degrees) > (90, 180)).any(axis=1)).any():
        lat, lon = degrees[row := int(is_off.argmax())]
        nodes[row].xml.fail(f"lat {lat:g} and lon {lon:g} are no place on the Earth")
    return degrees


def _check_projection(
    osm: OsmFile, nodes: list[OsmElement], plan: Array, projector: MapProjector
) -> None:
    """Refuse a projector that is for another place, and note if `local_x` and `local_y` differ."""
    if projector.type == "MGRS":
        is_near = ((plan >= 0) & (plan < MGRS_SQUARE)).all(axis=1)
    else:
        is_near = np.hypot(*plan.T) < _MOST_FROM_ORIGIN
    if not is_near.all():
        node = nodes[int(is_near.argmin())]
        lat, lon = node.xml.number("lat"), node.xml.number("lon")
        problem = (
            f"is more than {_MOST_FROM_ORIGIN / 1000:g} km from the origin at "
            f"lat {projector.lat:g}, lon {projector.lon:g}"
        )
        if projector.type == "MGRS":
            try:
                square = f"in {mgrs_square(lat, lon)}"
            except InputError:
                square = "near a pole"
            problem = f"is {square}, outside the mgrs_grid {projector.mgrs_grid}"
        node.xml.fail(f"node {node.id} at lat {lat:g}, lon {lon:g} {problem}")
    if _has_local_place(first := nodes[0]):
        apart = math.dist(plan[0], _local_places([first])[0])
        if apart > _LOCAL_TOLERANCE:
            remark = f"lat and lon are projected by {projector.type}, which gives a place"
            osm.note(first, f"{remark} {apart:.1f} m from the ignored local_x and local_y")


def _check_extent(nodes: list[OsmElement], plan: Array) -> None:
    """Refuse a map that is too large, and name the node that is farthest from its middle."""
    if (plan.max(axis=0) > plan.min(axis=0) + MOST_EXTENT).any():
        middle = np.sort(plan, axis=0)[len(plan) // 2]
        node = nodes[int(np.abs(plan / 2 - middle / 2).max(axis=1).argmax())]
        limit = f"{MOST_EXTENT / 1000:g} km"
        node.xml.fail(f"with node {node.id}, the map is wider than the limit of {limit}")


def _height_links(
    plan: Array,
    is_missing: NDArray[np.bool_],
    lines: list[list[int]],
    borders: list[tuple[list[int], list[int]]],
) -> list[tuple[int, int]]:
    """Return the pairs of nodes between which heights are interpolated.

    These are the neighbours along each line. A node that does not lie between two known heights
    of its own border is also paired with the nearest node of the lanelet's other border.
    """
    from scipy.spatial import KDTree

    links = [link for line in lines for link in pairwise(line)]
    for pair in borders:
        for border, other in (pair, pair[::-1]):
            known = np.flatnonzero(~is_missing[border])
            loose = border[: known[0]] + border[known[-1] + 1 :] if len(known) else border
            if loose:
                _, nearest = KDTree(plan[other]).query(plan[loose])
                links += [(node, other[at]) for node, at in zip(loose, nearest, strict=True)]
    return links


def _interpolated_heights(plan: Array, heights: Array, links: list[tuple[int, int]]) -> Array:
    """Return the heights that are NaN, each as the mean of those that it is linked to.

    The weights are the inverse distances, so the height is linear along a line. Nodes that no
    chain of links joins to a known height take that of the nearest nodes that have one.
    """
    from scipy import sparse
    from scipy.sparse.linalg import spsolve
    from scipy.spatial import KDTree

    shortest_link, nearest_weight = 0.01, 1e-8
    missing, known = np.flatnonzero(np.isnan(heights)), np.flatnonzero(~np.isnan(heights))
    first, second = np.array(links, dtype=int).reshape(-1, 2).T
    lengths = np.maximum(np.hypot(*(plan[first] - plan[second]).T), shortest_link)
    one_way = sparse.csr_matrix((1 / lengths, (first, second)), shape=(len(plan), len(plan)))
    weights = (one_way + one_way.T)[missing]
    _, nearest = KDTree(plan[known]).query(plan[missing])

    total_weights = sparse.diags(weights @ np.ones(len(plan)) + nearest_weight)
    known_part = weights[:, known] @ heights[known] + nearest_weight * heights[known[nearest]]
    return np.asarray(spsolve((total_weights - weights[:, missing]).tocsc(), known_part))
