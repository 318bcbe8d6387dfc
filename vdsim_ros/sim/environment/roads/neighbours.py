"""The lanes beside a lane, to which a vehicle or an actor can move."""

from typing import Any, NamedTuple

import numpy as np

from vdsim_ros.formats.roads.road_map import NO_LANE
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.params import MOST_LANES_ASIDE
from vdsim_ros.sim.environment.roads.network import RoadNetwork

LANES_ASIDE = sorted(range(-MOST_LANES_ASIDE, MOST_LANES_ASIDE + 1), key=abs)
"""The lanes that a vehicle's line knows of, counted to the left, with the nearest first."""


class LaneShare(NamedTuple):
    """A place along a lane, and a direction of travel."""

    lane: int
    direction: int
    """This is 1 with the lane's traffic, and -1 against it."""
    share: Any
    """The share of the lane's length from where its traffic enters it, or an array of them."""


def next_lane(network: RoadNetwork, place: LaneShare, side: int) -> LaneShare | None:
    """Return the same place in the lane to the traveller's left (above 0) or right (below 0).

    There is none if it would lead from the carriageway off it.
    """
    lane = network.lanes[place.lane]
    is_left = side * place.direction > 0
    index, opposes = (lane.left, lane.left_opposes) if is_left else (lane.right, lane.right_opposes)
    if index == NO_LANE or (lane.carriageway and not network.lanes[index].carriageway):
        return None
    if opposes:
        return LaneShare(index, -place.direction, 1 - place.share)
    return LaneShare(index, place.direction, place.share)


def _half_width(network: RoadNetwork, place: LaneShare) -> Any:
    distances = network.sections_of(place.lane)["distance"]
    return np.interp(place.share * distances[-1], distances, network.lanes[place.lane].width) / 2


def lane_at_offset(network: RoadNetwork, place: LaneShare, offset: float) -> LaneShare:
    """Return the same place in the lane that is `offset` metres left of this one's centre."""
    side, beyond = 1 if offset > 0 else -1, abs(offset) - _half_width(network, place)
    for _ in network.lanes:  # a faulty map's neighbours may form a ring
        if beyond <= 0 or not (following := next_lane(network, place, side)):
            break
        place, beyond = following, beyond - 2 * _half_width(network, following)
    return place


def lanes_aside(network: RoadNetwork, index: int, shares: Doubles, side: int) -> list[Doubles]:
    """Return the offsets of the next lanes' centres to the left (1) or right (-1) of a lane.

    They are at these shares of its length. Beyond the last lane, that one repeats.
    """
    offsets, offset, place = [], np.zeros(len(shares)), LaneShare(index, 1, shares)
    for _ in range(MOST_LANES_ASIDE):
        if following := next_lane(network, place, side):
            offset = offset + side * (_half_width(network, place) + _half_width(network, following))
            place = following
        offsets.append(offset)
    return offsets
