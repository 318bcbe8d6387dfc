"""The path of a round wheel's hub over sharp ground, for the bodies that have no suspension.

Each wheel carries a constant load on the ring of `ring.py`. The height that is reported for the
wheel includes the energy in the ring's sideways shift, divided by the load. The reported slope is
therefore continuous, and is the gradient of the reported height. This model is our own.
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
    """The ground that the four hubs follow, as a body without suspension is to see it."""

    ground: Ground  # the ground on which a point contact would put the hub where the ring does
    twist: Lanes  # the ground's moment about the vertical through each hub, per newton of load
    in_use: bool  # some wheel is on sharp ground
    blocked: bool  # a wheel is moving against ground that reaches its hub


@inline
def _stand_off(wheel: RoundWheel, slope_x: float, slope_y: float) -> float:
    """Return how far above a plane of this slope the hub's path runs, in m."""
    x, y = clip(slope_x, -1.0, 1.0), clip(slope_y, -1.0, 1.0)
    across, along = wheel.axle[0] * x + wheel.axle[1] * y, wheel.axle[1] * x - wheel.axle[0] * y
    rigid = sqrt(wheel.radius**2 * (1.0 + along * along) + (wheel.half_width * across) ** 2)
    height: float = rigid - 0.5 * wheel.sag * (along * along + across * across)
    return height


@inline
def _path_of(ring: RingState, wheel: RoundWheel) -> Lanes:
    """Return, as four lanes, the reported height under a ring, its two slopes and the twist."""
    x, y = ring.shift[0], ring.shift[1]
    per_sag = 1.0 / wheel.sag
    highest_support = greatest(where(pack(0.0, 1.0, 2.0, 3.0) < ring.points, ring.z, -1e30))
    energy_per_load = 0.5 * (x * x + y * y) * per_sag
    height = minimum(ring.center[2] + energy_per_load, highest_support + wheel.radius)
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
    """Return the ground straight under the hubs.

    If all the wheels are on rings and no hole is near, only the friction is looked up.
    """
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
    """Return the ground under each wheel, found by its ring where the ground is sharp.

    A wheel over a hole has no ring. `hub` is the hubs' x and y, and `axle` their spin axes, both in
    the map. Without `keep`, no state changes.
    """
    shape = vehicle.ring
    rings = rings_to_move(state, Rings(), keep)
    x, y = hub
    reliefs = reliefs_around(around, rings, shape, x, y, axle)
    sharp = reliefs.bend > shape.sharp_bend
    all_on_rings = lane_bits(sharp & (rings_in_use(rings) > 0.0)) == 0b1111
    ground = _point_ground(vehicle, state, around, x, y, all_on_rings)
    bump = rise_x = rise_y = broadcast(0.0)
    if around.terrain.roughness.cells > 0:  # roughness lifts the ring as a whole
        bump, rise_x, rise_y = roughness_at(around.terrain, around.cells, x, y)
    height = slope_x = slope_y = twist = broadcast(0.0)
    needs_ring = lane_bits(sharp & (ground.valid > 0.0))
    blocked = False
    for lane in range(4):
        ring, radius = ring_of(rings, lane), shape.radius[lane]
        if not needs_ring >> lane & 1:
            ring.in_use = 0
            continue
        center = x[lane], y[lane], ground.height[lane] - bump[lane] + radius
        lift = 0.0, 0.0, SOFTNESS
        wheel = RoundWheel(
            center, in_lane(axle, lane), _UP, radius, shape.half_width[lane], lift, shape.sag[lane]
        )
        if not ring.in_use:
            start_ring(ring, center)
            plane_x, plane_y = ground.slope_x[lane], ground.slope_y[lane]
            if not state.placed:  # a wheel may start on an edge, whose own slope says nothing
                plane_x, plane_y = _plane_through(x, y, ground.height)
            ring.stand_off = _stand_off(wheel, plane_x - rise_x[lane], plane_y - rise_y[lane])
        blocked |= rest_ring(around, ring, wheel, relief_of(reliefs, lane), 0.0)
        ring.in_use = ring.points > 0  # it has none over a drop that is too deep to follow
        path = _path_of(ring, wheel)
        here = abs(pack(0.0, 1.0, 2.0, 3.0) - lane) < 0.5  # true in this wheel's lane only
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
