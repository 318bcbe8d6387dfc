"""The path of a round wheel's hub over sharp ground, for the bodies that have no suspension.

Each wheel carries its share of the weight on a ring. The height that it reports includes the energy
in the ring's sideways shift, so the slope that it reports is continuous and is that height's own.
"""

from typing import NamedTuple

from vdsim_ros.physics.ground.heights import Ground, friction_at, ground_at, roughness_at
from vdsim_ros.physics.jit.lanes import (
    Lanes,
    any_lane,
    broadcast,
    clip,
    greatest,
    inline,
    lane_bits,
    minimum,
    pack,
    routine,
    sqrt,
    where,
)
from vdsim_ros.physics.numerics.vectors import Vector, cross, in_lane
from vdsim_ros.physics.params import Surroundings, VehicleParams
from vdsim_ros.physics.round_wheel.ring import (
    SOFTNESS,
    RoundWheel,
    relief_of,
    reliefs_around,
    rest_ring,
    ring_of,
    rings_in_use,
    rings_to_move,
    start_ring,
)
from vdsim_ros.physics.state import Rings, RingState, VehicleState

_UP = (0.0, 0.0, 1.0)


class HubPath(NamedTuple):
    ground: Ground  # as a point would have to find it, for the hub to be where it is
    twist: Lanes  # the ground's moment about the vertical through each hub, per newton of load
    in_use: bool  # some wheel is on sharp ground
    blocked: bool  # a wheel is moving against ground that reaches its hub


@inline
def _stand_off(wheel: RoundWheel, slope_x: float, slope_y: float) -> float:
    """Return how far above a plane of this slope the hub's path runs."""
    x, y = clip(slope_x, -1.0, 1.0), clip(slope_y, -1.0, 1.0)
    across, along = wheel.axle[0] * x + wheel.axle[1] * y, wheel.axle[1] * x - wheel.axle[0] * y
    rigid = sqrt(wheel.radius**2 * (1.0 + along * along) + (wheel.half_width * across) ** 2)
    height: float = rigid - 0.5 * wheel.sag * (along * along + across * across)
    return height


@inline
def _path_of(ring: RingState, wheel: RoundWheel) -> Lanes:
    """Return the height, its two slopes and the twist."""
    x, y, per_sag = ring.shift[0], ring.shift[1], 1.0 / wheel.sag
    highest = greatest(where(pack(0.0, 1.0, 2.0, 3.0) < ring.points, ring.z, -1e30))
    height = minimum(ring.center[2] + 0.5 * (x * x + y * y) * per_sag, highest + wheel.radius)
    return pack(height - ring.stand_off, -x * per_sag, -y * per_sag, ring.moment[2] * per_sag)


@inline
def _point_ground(
    vehicle: VehicleParams,
    state: VehicleState,
    around: Surroundings,
    x: Lanes,
    y: Lanes,
    on_rings: bool,
) -> Ground:
    """Return the ground under the hubs, of which only the friction matters if all are on rings."""
    terrain, last, zero = around.terrain, state.last_evaluation.ground, broadcast(0.0)
    if on_rings and not state.nearby_ground.holes:
        return Ground(last, zero, zero, friction_at(terrain, around.cells, x, y), zero + 1.0)
    return ground_at(terrain, around.cells, x, y, last, vehicle.chassis.height)


@routine
def follow_hubs(
    vehicle: VehicleParams,
    state: VehicleState,
    around: Surroundings,
    hub: tuple[Lanes, Lanes],
    axle: Vector,
    keep: bool,
) -> HubPath:
    """Find the ground under each wheel: by its ring near sharp ground, unless it is over a hole."""
    shape, rings, (x, y) = vehicle.ring, rings_to_move(state, Rings(), keep), hub
    reliefs = reliefs_around(around, rings, shape, x, y, axle)
    sharp = reliefs.bend > shape.sharp_bend
    ground = _point_ground(
        vehicle, state, around, x, y, lane_bits(sharp & (rings_in_use(rings) > 0.0)) == 15
    )
    bump = rise_x = rise_y = broadcast(0.0)
    if around.terrain.roughness.cells > 0:  # it lifts the ring as a whole
        bump, rise_x, rise_y = roughness_at(around.terrain, around.cells, x, y)
    height = slope_x = slope_y = twist = broadcast(0.0)
    wanted, blocked = lane_bits(sharp & (ground.valid > 0.0)), False
    for at in range(4):
        ring, radius = ring_of(rings, at), shape.radius[at]
        if not wanted >> at & 1:
            ring.in_use = 0
            continue
        center, lift = (x[at], y[at], ground.height[at] - bump[at] + radius), (0.0, 0.0, SOFTNESS)
        wheel = RoundWheel(
            center, in_lane(axle, at), _UP, radius, shape.half_width[at], lift, shape.sag[at]
        )
        if not ring.in_use:
            start_ring(ring, center)
            east, north = ground.slope_x[at], ground.slope_y[at]
            if not state.placed:  # a wheel may start on an edge, whose own slope says nothing
                east, north = _plane_through(x, y, ground.height)
            ring.stand_off = _stand_off(wheel, east - rise_x[at], north - rise_y[at])
        blocked |= rest_ring(around, ring, wheel, relief_of(reliefs, at), 0.0)
        ring.in_use = ring.points > 0  # or it has gone over a drop that is too deep to follow
        path, here = _path_of(ring, wheel), abs(pack(0.0, 1.0, 2.0, 3.0) - at) < 0.5
        height, twist = where(here, path[0], height), where(here, path[3], twist)
        slope_x, slope_y = where(here, path[1], slope_x), where(here, path[2], slope_y)
    on_ring = rings_in_use(rings) > 0.0
    followed = Ground(
        where(on_ring, height + bump, ground.height),
        where(on_ring, slope_x + rise_x, ground.slope_x),
        where(on_ring, slope_y + rise_y, ground.slope_y),
        ground.mu,
        ground.valid,
    )
    return HubPath(followed, twist, any_lane(on_ring), blocked)


@inline
def _plane_through(x: Lanes, y: Lanes, z: Lanes) -> tuple[float, float]:
    """Return the slopes of the plane that is parallel to both diagonals between the wheels."""
    normal = cross((x[0] - x[3], y[0] - y[3], z[0] - z[3]), (x[1] - x[2], y[1] - y[2], z[1] - z[2]))
    return -normal[0] / normal[2], -normal[1] / normal[2]
