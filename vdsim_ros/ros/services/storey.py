"""The storey of a road map for a pose that has no height, such as one that is drawn in rviz."""

import math

from vdsim_ros.sim.environment.environment import Environment

HEADROOM = 1.0
"""A start takes the highest storey that is below so many metres over its pose."""
_ALIGNED = math.cos(math.pi / 4)


def on_its_storey(start: dict[str, float], environment: Environment) -> dict[str, float]:
    """Return the keys of a start, with a `z` if they have none and the ground is a road.

    The storey is that of the lane which runs the way of the start's yaw. Of several such lanes, one
    at a height of 0 comes first, since that is what the pose has said.
    """
    network = environment.road
    if "z" in start or network is None or not environment.road_is_ground:
        return start
    poses = [[start["x"], start["y"], z, start["yaw"]] for z in (0.0, math.nan)]
    for lane, distance, _, _, heading in network.locate_all(poses, drivable=True).tolist():
        if lane >= 0 and abs(math.cos(heading - start["yaw"])) >= _ALIGNED:
            return start | {"z": float(network.point(int(lane), distance).z) + HEADROOM}
    return start
