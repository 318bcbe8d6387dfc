"""Where the keys of a `start` put a vehicle or an actor on a road map."""

import math

from vdsim_ros.errors import InputError
from vdsim_ros.sim.environment.roads.network import LanePosition, RoadNetwork
from vdsim_ros.spec.scene.start import Start

_DEFAULT_DISTANCE = 1.0  # m into the first lane, so that all wheels are on it


def named_lane(network: RoadNetwork | None, start: Start) -> LanePosition | None:
    """Return the place that a start names by its lane, or None if it names none.

    In a lane that is driven both ways, the start's yaw picks the direction.
    """
    if start.map_id is None:
        return None
    if network is None:
        raise InputError("expected a `road` in the scene, since this names a lane")
    if network.of_lanelets and start.road is not None:
        raise InputError(f"{network.map.path.name} has lanelets; give `lanelet` instead of `road`")
    position = network.position(start.map_id, start.lane, start.s, start.offset)
    if runs_along(network, position, start.yaw, math.pi / 2) < 0:
        stations = network.lanes[position.lane].s
        for index in network.lanes_of(start.map_id, start.lane):
            other = network.lanes[index]
            if other.is_reverse and (network.of_lanelets or other.s[0] == stations[-1]):
                distance = float(network.lines["length"][index]) - position.distance
                return LanePosition(index, distance, -position.offset)
    return position


def default_position(network: RoadNetwork) -> LanePosition:
    """Return where a vehicle starts that is given no place."""
    length = float(network.lines["length"][network.first_lane])
    return LanePosition(network.first_lane, min(_DEFAULT_DISTANCE, length / 2))


def runs_along(
    network: RoadNetwork, position: LanePosition, yaw: float | None, within: float
) -> int:
    """Return 1 or -1 if a yaw is `within` some radians of the lane's or its opposite, else 0."""
    along = 1.0 if yaw is None else math.cos(yaw - network.pose(position).yaw)
    return int(math.copysign(1, along)) if abs(along) >= math.cos(within) else 0
