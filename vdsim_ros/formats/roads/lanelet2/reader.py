"""The reader of Lanelet2 maps. A lanelet is a relation of two ways, its left and right borders."""

from functools import cache
from pathlib import Path

import numpy as np

from vdsim_ros.errors import InputError
from vdsim_ros.formats.roads.lanelet2 import rules
from vdsim_ros.formats.roads.lanelet2.links import (
    BARRIERS,
    BorderedLane,
    LaneletBorder,
    linked_lanes,
    round_joints,
)
from vdsim_ros.formats.roads.lanelet2.marks import is_painted, way_marks, zebra_mark
from vdsim_ros.formats.roads.lanelet2.nodes import NodeIds, place_nodes
from vdsim_ros.formats.roads.lanelet2.osm_file import OsmElement, OsmFile, read_osm
from vdsim_ros.formats.roads.lanelet2.shape import BorderLine, lanelet_shape, side_of
from vdsim_ros.formats.roads.projector import MapProjector
from vdsim_ros.formats.roads.road_map import MOST_LANE_METRES, Array, MapLane, RoadMap
from vdsim_ros.gc_control import no_collection

_MOST_WAYS = 100
"""The most ways that one border may consist of."""
_MOST_OVERLAP = 0.1
"""How far a lanelet's borders may cross without a warning, in metres."""


def read_lanelet2(path: Path, projector: MapProjector | None) -> RoadMap:
    """Read a Lanelet2 map. Without a `projector`, its nodes need `local_x` and `local_y`."""
    with no_collection():
        return _road_map(read_osm(path), projector)


def _road_map(osm: OsmFile, projector: MapProjector | None) -> RoadMap:
    lanelets = [each for each in osm.relations.values() if each.tags.get("type") == "lanelet"]
    if not lanelets:
        raise InputError(
            f"{osm.path}: not a Lanelet2 map, since no relation has the tag type=lanelet. "
            "A plain OpenStreetMap file has no lane borders, and must be converted first"
        )
    borders = [(_border(osm, each, "left"), _border(osm, each, "right")) for each in lanelets]
    painted = _painted_ways(osm)
    pairs = [(left.nodes, right.nodes) for left, right in borders]
    rows, points = place_nodes(osm, pairs, list(painted.values()), projector)

    def points_of(nodes: NodeIds) -> Array:
        return points[[rows[node] for node in nodes]]

    @cache
    def line_of(nodes: NodeIds) -> BorderLine:
        return BorderLine(points_of(nodes))

    _check_length(lanelets, [(line_of(a).length + line_of(b).length) / 2 for a, b in pairs])
    lanes, two_way, skipped = [], set(), []
    for lanelet, (left, right) in zip(lanelets, borders, strict=True):
        # A way may be stored in either direction. The lanelet runs so that `left` is on its left.
        if side_of(line_of(left.nodes), line_of(right.nodes)) >= 0:
            left = left.reversed()
        if side_of(line_of(right.nodes), line_of(left.nodes)) <= 0:
            right = right.reversed()
        if lane := _lane(osm, lanelet, line_of(left.nodes), line_of(right.nodes)):
            lanes.append(BorderedLane(lane, left, right))
            if rules.is_two_way(lanelet, lane.drivable):
                two_way.add(lanelet.id)
        else:
            osm.note(lanelet, "a lanelet without length is left out")
            skipped.append((left, right))
    if not lanes:
        lanelets[0].xml.fail("no lanelet of the map has any length")

    round_joints(osm, lanes)
    marks = [mark for way, nodes in painted.items() for mark in way_marks(way, points_of(nodes))]
    marks += [zebra_mark(each.lane) for each in lanes if _is_zebra(each)]
    lanes += [each.reversed() for each in lanes if each.lane.road in two_way]
    return RoadMap(osm.path, linked_lanes(lanes, skipped), tuple(marks), osm.warning)


def _border(osm: OsmFile, lanelet: OsmElement, role: str) -> LaneletBorder:
    """Return a lanelet's left or right border. If that is several ways, they are joined."""
    ways = [osm.way(member) for member in lanelet.members(role)]
    if not ways:
        lanelet.xml.fail(f"lanelet {lanelet.id} has no member with the role {role}")
    pieces = []
    for way in dict.fromkeys(ways):
        pieces.append(osm.node_ids(way))
        if not pieces[-1]:
            way.xml.fail(f"way {way.id} has no nodes, but is a border of lanelet {lanelet.id}")
    if len(pieces) > _MOST_WAYS:
        lanelet.xml.fail(f"the {role} border has more than the limit of {_MOST_WAYS} ways")
    if (nodes := _joined(pieces)) is None:
        lanelet.xml.fail(f"the {role} ways of lanelet {lanelet.id} do not join end to end")
    types = [way.tags.get("type", "") for way in ways]
    return LaneletBorder(nodes, max(types, key=BARRIERS.__contains__))


def _joined(pieces: list[NodeIds]) -> NodeIds | None:
    """Return ways of any order and direction as one line, or None if they do not make one."""
    line, *loose = pieces
    while loose:
        for piece in loose:
            ends = (piece[0], piece[-1])
            if line[0] in ends or line[-1] in ends:
                break
        else:
            return None
        loose.remove(piece)
        line = line if line[-1] in ends else line[::-1]
        line += (piece if piece[0] == line[-1] else piece[::-1])[1:]
    return line


def _painted_ways(osm: OsmFile) -> dict[OsmElement, NodeIds]:
    """Return the painted lines with their nodes."""
    painted = {}
    for way in filter(is_painted, osm.ways.values()):
        try:
            if nodes := osm.node_ids(way):
                painted[way] = nodes
        except InputError:
            osm.note(way, "a road mark whose nodes are not all in the file is left out")
    return painted


def _is_zebra(crossing: BorderedLane) -> bool:
    types = crossing.left.type, crossing.right.type
    return crossing.lane.type == "crosswalk" and "zebra_marking" in types


def _check_length(lanelets: list[OsmElement], lengths: list[float]) -> None:
    """Refuse a map whose lanes are too long in total."""
    is_over = np.cumsum(lengths) > MOST_LANE_METRES
    if is_over.any():
        lanelet = lanelets[int(is_over.argmax())]
        limit = f"{MOST_LANE_METRES / 1000:g} km"
        lanelet.xml.fail(f"with lanelet {lanelet.id}, the lanes pass the limit of {limit} in all")


def _lane(osm: OsmFile, lanelet: OsmElement, left: BorderLine, right: BorderLine) -> MapLane | None:
    """Return a lanelet as a lane without links, or None if it has no length."""
    if (shape := lanelet_shape(left, right)) is None:
        return None
    if shape.overlap > _MOST_OVERLAP:
        osm.note(lanelet, "a lanelet has no width where its borders cross")
    drivable = rules.is_drivable(osm, lanelet)
    return MapLane(
        road=lanelet.id,
        number=None,
        type=rules.subtype(lanelet),
        s=shape.s,
        centre=shape.centre,
        tangent=shape.tangent,
        across=shape.across,
        width=shape.width,
        friction=np.ones(len(shape.s)),
        speed_limit=np.full(len(shape.s), rules.speed_limit(osm, lanelet)),
        drivable=drivable,
        carriageway=drivable or rules.is_carriageway(lanelet),
        line=lanelet.xml.line,
    )
