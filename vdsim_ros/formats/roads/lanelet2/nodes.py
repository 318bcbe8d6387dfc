"""Where the nodes of a Lanelet2 map lie in the map's frame."""

import math
from collections.abc import Sequence

import numpy as np

from vdsim_ros.errors import InputError
from vdsim_ros.formats.roads.lanelet2.heights import missing_heights
from vdsim_ros.formats.roads.lanelet2.osm_file import OsmElement, OsmFile
from vdsim_ros.formats.roads.projector import MGRS_SQUARE, MapProjector, mgrs_square
from vdsim_ros.formats.roads.road_map import MOST_EXTENT, Array

NodeIds = tuple[str, ...]

_LOCAL_TAGS = ("local_x", "local_y")
_LOCAL_TOLERANCE = 0.5
"""How far `local_x` and `local_y` may be from the projected place without a warning, in metres."""
_MOST_HEIGHT = 20_000.0
_MOST_FROM_ORIGIN = 1_000_000.0
_NEARLY_ALL, _BRIDGE_HEIGHT = 0.9, 5.0
"""A map lies at 0 if more than this share of its heights is missing, and one is this near to 0."""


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
        places = projector.to_map(degrees[:, 0], degrees[:, 1], projector.alt)
        _check_projection(osm, nodes, places, projector)
        plan = places[:, :2]
    _check_extent(nodes, plan)

    heights = np.array([_height(node) for node in nodes])
    is_missing = np.isnan(heights)
    if is_missing.all():
        heights[:] = projector.alt if projector and degrees is not None else 0.0
    elif is_missing.any():
        first = nodes[int(is_missing.argmax())]
        remark = f"{is_missing.sum()} of {len(nodes)} nodes have no ele, so they are"
        # The lanelet2 library writes no ele where it is 0.
        if is_missing.mean() > _NEARLY_ALL and np.nanmin(np.abs(heights)) <= _BRIDGE_HEIGHT:
            heights[is_missing] = 0.0
            osm.note(first, f"{remark} at height 0")
        else:
            line_rows = {line: [rows[node] for node in line] for line in lines}
            pairs = [(line_rows[left], line_rows[right]) for left, right in borders]
            heights[is_missing] = missing_heights(plan, heights, list(line_rows.values()), pairs)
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
    osm: OsmFile, nodes: list[OsmElement], places: Array, projector: MapProjector
) -> None:
    """Refuse a projector that is for another place, and note if `local_x` and `local_y` differ."""
    plan = places[:, :2]
    if projector.type == "MGRS":
        is_near = ((plan >= 0) & (plan < MGRS_SQUARE)).all(axis=1)
    else:
        is_near = np.linalg.norm(places, axis=1) < _MOST_FROM_ORIGIN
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
