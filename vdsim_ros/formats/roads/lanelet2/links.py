"""How lanelets are linked.

One lanelet follows another if its borders begin at the nodes where the other's end. Two are
neighbours if they share a border.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import product

from vdsim_ros.formats.roads.lanelet2.nodes import NodeIds
from vdsim_ros.formats.roads.lanelet2.osm_file import OsmFile
from vdsim_ros.formats.roads.road_map import NO_LANE, Array, MapLane

_Gate = tuple[str, str]
"""The left and the right node between which traffic enters or leaves a lanelet."""

BARRIERS = {"curbstone", "road_border", "guard_rail", "wall", "fence", "jersey_barrier"}
"""The types of border across which lanelets are not neighbours."""
_LEAST_COSINE = math.cos(math.radians(80))
"""A greater angle between two lanelets is a corner of the road, and is not rounded."""
_MOST_AT_GATE = 100
"""The most lanelets that may end between the same two nodes."""


@dataclass(frozen=True)
class LaneletBorder:
    """The nodes of a lanelet's border, and the type of its way."""

    nodes: NodeIds
    type: str

    def reversed(self) -> "LaneletBorder":
        return LaneletBorder(self.nodes[::-1], self.type)


@dataclass(frozen=True)
class BorderedLane:
    """A lane that is not yet linked to others, with its borders in the direction of its traffic."""

    lane: MapLane
    left: LaneletBorder
    right: LaneletBorder

    @property
    def entry(self) -> _Gate:
        return self.left.nodes[0], self.right.nodes[0]

    @property
    def exit(self) -> _Gate:
        return self.left.nodes[-1], self.right.nodes[-1]

    def reversed(self) -> "BorderedLane":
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
        return BorderedLane(reverse, self.right.reversed(), self.left.reversed())


@dataclass(frozen=True, slots=True)
class _LaneEnd:
    """One end of a lane."""

    tangent: Array
    """The row of the lane's tangents, as a view that can be written."""
    span: Array
    """The vector out of the lane, from the centre of the cross-section before to this one's."""


def round_joints(osm: OsmFile, lanes: list[BorderedLane]) -> None:
    """Give the lanes that meet between two nodes one tangent there, by changing their arrays."""
    ends: dict[_Gate, list[_LaneEnd]] = defaultdict(list)
    for each in lanes:
        tangent, centre = each.lane.tangent, each.lane.centre
        ends[each.exit].append(_LaneEnd(tangent[-1], centre[-1] - centre[-2]))
        ends[each.entry[::-1]].append(_LaneEnd(tangent[0], centre[0] - centre[1]))
    for (left, right), near_side in ends.items():
        if len(near_side) > _MOST_AT_GATE:
            osm.nodes[left].xml.fail(
                f"more than the limit of {_MOST_AT_GATE} lanelets end at the nodes "
                f"{left} and {right}"
            )
    for (left, right), near_side in ends.items():
        if left <= right and (right, left) in ends:
            _share_tangent(near_side, ends[right, left])


def _share_tangent(near_side: list[_LaneEnd], far_side: list[_LaneEnd]) -> None:
    """Turn the ends at a joint to the direction across the two that run on most nearly straight.

    A turn that branches off therefore does not bend the through lane.
    """

    def straightness(pair: tuple[_LaneEnd, _LaneEnd]) -> float:
        near, far = pair[0].span, pair[1].span
        return -float(near @ far) / math.hypot(*near) / math.hypot(*far)

    near, far = max(product(near_side, far_side), key=straightness)
    if straightness((near, far)) < _LEAST_COSINE:
        return
    shared = near.span - far.span
    shared /= math.hypot(*shared)
    for end in near_side + far_side:
        if abs(cosine := end.tangent @ shared) > _LEAST_COSINE:
            end.tangent[:] = math.copysign(1, cosine) * shared


def linked_lanes(
    lanes: list[BorderedLane], skipped: list[tuple[LaneletBorder, LaneletBorder]]
) -> tuple[MapLane, ...]:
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

    def successors(each: BorderedLane) -> tuple[int, ...]:
        lefts, rights = (sorted(same_place.get(node, {node})) for node in each.exit)
        gates = [(left, right) for left in lefts for right in rights]
        return tuple(
            index
            for gate in gates
            for index in entered_at.get(gate, ())
            if _leads_into(each.lane, lanes[index].lane)
        )

    def neighbour(
        lane: MapLane,
        border: LaneletBorder,
        alongside: dict[NodeIds, list[int]],
        oncoming: dict[NodeIds, list[int]],
    ) -> tuple[int, bool]:
        """Return the lane beyond a border, and whether it opposes. One for cars is preferred."""
        if border.type in BARRIERS:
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


def _leads_into(lane: MapLane, following: MapLane) -> bool:
    """Tell whether traffic goes on into a lane that begins where `lane` ends."""
    turns_back = lane.road == following.road and lane.is_reverse != following.is_reverse
    return lane.drivable == following.drivable and not turns_back
