"""The reader of Lanelet2 maps.

A lanelet is a relation of two ways, its left and its right border. One lanelet follows another if
its borders begin at the nodes where the other's end, and two are neighbours if they share a border.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from vdsim_ros.errors import InputError
from vdsim_ros.formats.roads import lanelet_rules as rules
from vdsim_ros.formats.roads.lanelet_marks import is_painted, way_marks, zebra_mark
from vdsim_ros.formats.roads.lanelet_nodes import NodeIds, place_nodes
from vdsim_ros.formats.roads.lanelet_shape import BorderLine, lanelet_shape, side_of
from vdsim_ros.formats.roads.osm_file import OsmElement, OsmFile, read_osm
from vdsim_ros.formats.roads.projector import MapProjector
from vdsim_ros.formats.roads.road_map import MOST_LANE_METRES, NO_LANE, Array, Lane, RoadMap
from vdsim_ros.gc_control import no_collection

_Gate = tuple[str, str]
"""The left and the right node between which traffic enters or leaves a lanelet."""

_BARRIERS = {"curbstone", "road_border", "guard_rail", "wall", "fence", "jersey_barrier"}
_MOST_KINK = math.radians(45)
"""A greater angle between two lanelets is a corner of the road, and is not rounded."""
_MOST_OVERLAP = 0.1
"""How far a lanelet's borders may cross without a warning, in metres."""
_MOST_AT_GATE = 100
"""The most lanes that may begin between the same two nodes."""


@dataclass(frozen=True)
class _Border:
    nodes: NodeIds
    type: str

    def reversed(self) -> "_Border":
        return _Border(self.nodes[::-1], self.type)


@dataclass(frozen=True)
class _BorderedLane:
    """A lane that is not yet linked to others, with its borders in the direction of its traffic."""

    lane: Lane
    left: _Border
    right: _Border

    @property
    def entry(self) -> _Gate:
        return self.left.nodes[0], self.right.nodes[0]

    @property
    def exit(self) -> _Gate:
        return self.left.nodes[-1], self.right.nodes[-1]

    def reversed(self) -> "_BorderedLane":
        """Return the other direction of a lanelet that is used both ways."""
        lane = self.lane
        reverse = replace(
            lane,
            s=lane.s[::-1].copy(),
            centre=lane.centre[::-1].copy(),
            tangent=-lane.tangent[::-1],
            across=-lane.across[::-1],
            width=lane.width[::-1].copy(),
            is_reverse=True,
        )
        return _BorderedLane(reverse, self.right.reversed(), self.left.reversed())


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
            lanes.append(_BorderedLane(lane, left, right))
            if rules.is_two_way(lanelet, lane.drivable):
                two_way.add(lanelet.id)
        else:
            osm.note(lanelet, "a lanelet without length is left out")
            skipped.append((left, right))
    if not lanes:
        lanelets[0].xml.fail("no lanelet of the map has any length")

    _round_joints(osm, lanes)
    marks = [mark for way, nodes in painted.items() for mark in way_marks(way, points_of(nodes))]
    marks += [zebra_mark(each.lane) for each in lanes if _is_zebra(each)]
    lanes += [each.reversed() for each in lanes if each.lane.road in two_way]
    return RoadMap(osm.path, _linked(lanes, skipped), tuple(marks), osm.warning)


def _border(osm: OsmFile, lanelet: OsmElement, role: str) -> _Border:
    """Return a lanelet's left or right border. If that is several ways, they are joined."""
    ways = [osm.way(member) for member in lanelet.members(role)]
    if not ways:
        lanelet.xml.fail(f"lanelet {lanelet.id} has no member with the role {role}")
    nodes: NodeIds = ()
    for way in dict.fromkeys(ways):
        if not (piece := osm.node_ids(way)):
            way.xml.fail(f"way {way.id} has no nodes, but is a border of lanelet {lanelet.id}")
        if nodes and nodes[-1] not in (piece[0], piece[-1]):
            nodes = nodes[::-1]
        if nodes and nodes[-1] not in (piece[0], piece[-1]):
            lanelet.xml.fail(f"the {role} ways of lanelet {lanelet.id} do not join end to end")
        nodes = nodes[:-1] + (piece[::-1] if nodes and nodes[-1] != piece[0] else piece)
    types = [way.tags.get("type", "") for way in ways]
    return _Border(nodes, max(types, key=_BARRIERS.__contains__))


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


def _is_zebra(crossing: _BorderedLane) -> bool:
    types = crossing.left.type, crossing.right.type
    return crossing.lane.type == "crosswalk" and "zebra_marking" in types


def _check_length(lanelets: list[OsmElement], lengths: list[float]) -> None:
    """Refuse a map whose lanes are too long in total."""
    is_over = np.cumsum(lengths) > MOST_LANE_METRES
    if is_over.any():
        lanelet = lanelets[int(is_over.argmax())]
        limit = f"{MOST_LANE_METRES / 1000:g} km"
        lanelet.xml.fail(f"with lanelet {lanelet.id}, the lanes pass the limit of {limit} in all")


def _lane(osm: OsmFile, lanelet: OsmElement, left: BorderLine, right: BorderLine) -> Lane | None:
    """Return a lanelet as a lane without links, or None if it has no length."""
    if (shape := lanelet_shape(left, right)) is None:
        return None
    if shape.overlap > _MOST_OVERLAP:
        osm.note(lanelet, "a lanelet has no width where its borders cross")
    drivable = rules.is_drivable(osm, lanelet)
    return Lane(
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


def _round_joints(osm: OsmFile, lanes: list[_BorderedLane]) -> None:
    """Give the lanes that meet at a gate one tangent there, by changing their arrays.

    It is the mean of the two that run on most nearly straight, so a turn that branches off does not
    bend the through lane. Each lane is entered at a gate in both its directions, with a sign.
    """
    arriving: dict[_Gate, list[tuple[Array, int]]] = defaultdict(list)
    for each in lanes:
        arriving[each.exit].append((each.lane.tangent[-1], 1))
        arriving[each.entry[::-1]].append((each.lane.tangent[0], -1))
    least_cosine = math.cos(_MOST_KINK)
    for gate, near_side in arriving.items():
        if len(near_side) > _MOST_AT_GATE:
            osm.nodes[gate[0]].xml.fail(
                f"more than the limit of {_MOST_AT_GATE} lanelets end at the nodes "
                f"{gate[0]} and {gate[1]}"
            )
        if gate > gate[::-1] or gate[::-1] not in arriving:
            continue
        far_side = [(tangent, -sign) for tangent, sign in arriving[gate[::-1]]]
        before = np.array([sign * tangent for tangent, sign in near_side])
        after = np.array([sign * tangent for tangent, sign in far_side])
        cosines = before @ after.T
        first, second = divmod(int(cosines.argmax()), len(after))
        if cosines[first, second] < least_cosine:
            continue
        shared = before[first] + after[second]
        shared /= math.hypot(*shared)
        for tangent, _ in near_side + far_side:
            if abs(cosine := tangent @ shared) > least_cosine:
                tangent[:] = math.copysign(1, cosine) * shared


def _linked(lanes: list[_BorderedLane], skipped: list[tuple[_Border, _Border]]) -> tuple[Lane, ...]:
    """Return the lanes with successors and neighbours. Traffic passes over `skipped` lanelets."""
    entered_at: dict[_Gate, list[int]] = defaultdict(list)
    with_left: dict[NodeIds, list[int]] = defaultdict(list)
    with_right: dict[NodeIds, list[int]] = defaultdict(list)
    for index, each in enumerate(lanes):
        entered_at[each.entry].append(index)
        with_left[each.left.nodes].append(index)
        with_right[each.right.nodes].append(index)
    # Borders without length have no direction, so each of their nodes stands for all the others.
    same_place: dict[str, set[str]] = defaultdict(set)
    for border in (border for pair in skipped for border in pair):
        for node in (border.nodes[0], border.nodes[-1]):
            same_place[node] |= {border.nodes[0], border.nodes[-1]}

    def successors(each: _BorderedLane) -> tuple[int, ...]:
        lefts, rights = (sorted(same_place.get(node, {node})) for node in each.exit)
        gates = [(left, right) for left in lefts for right in rights]
        return tuple(
            index
            for gate in gates
            for index in entered_at.get(gate, ())
            if _leads_into(each.lane, lanes[index].lane)
        )

    def neighbour(
        lane: Lane,
        border: _Border,
        alongside: dict[NodeIds, list[int]],
        oncoming: dict[NodeIds, list[int]],
    ) -> tuple[int, bool]:
        """Return the lane beyond a border, and whether it opposes. One for cars is preferred."""
        if border.type in _BARRIERS:
            return NO_LANE, False
        found = [(index, False) for index in alongside.get(border.nodes, ())]
        found += [(index, True) for index in oncoming.get(border.nodes[::-1], ())]
        found = [each for each in found if lanes[each[0]].lane.road != lane.road]
        return max(found, key=lambda each: lanes[each[0]].lane.drivable, default=(NO_LANE, False))

    linked = []
    for each in lanes:
        left, left_opposes = neighbour(each.lane, each.left, with_right, with_left)
        right, right_opposes = neighbour(each.lane, each.right, with_left, with_right)
        linked.append(
            replace(
                each.lane,
                successors=successors(each),
                left=left,
                right=right,
                left_opposes=left_opposes,
                right_opposes=right_opposes,
            )
        )
    return tuple(linked)


def _leads_into(lane: Lane, following: Lane) -> bool:
    """Tell whether traffic goes on into a lane that begins where `lane` ends."""
    turns_back = lane.road == following.road and lane.is_reverse != following.is_reverse
    return lane.drivable == following.drivable and not turns_back
