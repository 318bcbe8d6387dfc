"""The contact of the spatial body's wheels with sharp ground, such as a kerb.

The ring of `ring.py` may rest on several points. Their push is reduced here to one normal, one
deflection and one contact point for each wheel, which is what the tire model takes. This model is
our own.
"""

from typing import NamedTuple

from vdsim_ros.physics.ground.heights import friction_at, roughness_at
from vdsim_ros.physics.ground.surface import beside_loop
from vdsim_ros.physics.jit.lanes import (
    Lanes,
    broadcast,
    by_wheel,
    lane_bits,
    maximum,
    routine,
    sqrt,
    where,
)
from vdsim_ros.physics.numerics.vectors import Vector, chosen, cross, dot, in_lane, minus, scaled
from vdsim_ros.physics.params import LOOP, Surroundings, VehicleParams
from vdsim_ros.physics.round_wheel.ring import (
    RoundWheel,
    relief_of,
    reliefs_around,
    rest_ring,
    ring_of,
    ring_reach,
    ring_shifts,
    rings_in_use,
    rings_to_move,
    start_ring,
)
from vdsim_ros.physics.state import Rings, VehicleState


class RingContact(NamedTuple):
    """The contacts that the rings give in place of the tangent plane. Vectors are in the map."""

    in_use: Lanes  # 1 where the wheel is on sharp ground, otherwise 0
    normal: Vector
    deflection: Lanes  # m; negative in the air
    arm: Vector  # from the hub to the point at which the ground's push acts
    twist: Lanes  # the push's moment about the normal, per newton
    mu: Lanes
    blocked: bool  # a wheel is moving against ground that reaches its hub


@routine
def find_ring_contacts(
    vehicle: VehicleParams,
    state: VehicleState,
    around: Surroundings,
    hub: Vector,
    axle: Vector,
    up: Vector,
    keep: bool,
) -> RingContact:
    """Rest the ring of each wheel that is near sharp ground, and return the contacts.

    The hubs' positions, their spin axes and the body's `up` are in the map. Without `keep`, no
    state changes.
    """
    terrain, shape = around.terrain, vehicle.ring
    rings = rings_to_move(state, Rings(), keep)
    bump = rise_x = rise_y = broadcast(0.0)
    if terrain.roughness.cells > 0 and terrain.kind != LOOP:  # roughness lifts the whole ring
        bump, rise_x, rise_y = roughness_at(terrain, around.cells, hub[0], hub[1])
    reliefs = reliefs_around(around, rings, shape, hub[0], hub[1], axle)
    sharp = reliefs.bend > shape.sharp_bend
    if terrain.kind == LOOP:
        sharp = beside_loop(terrain.loop, state.surface_tracking, hub, shape.radius) > 0.0
    blocked = False
    for lane in range(4):
        ring = ring_of(rings, lane)
        center = hub[0][lane], hub[1][lane], hub[2][lane] - bump[lane]
        if not lane_bits(sharp) >> lane & 1:
            ring.in_use = 0
            continue
        if not ring.in_use:
            start_ring(ring, center)
        radius, half_width = shape.radius[lane], shape.half_width[lane]
        lift = -rise_x[lane], -rise_y[lane], 1.0
        wheel = RoundWheel(center, in_lane(axle, lane), up, radius, half_width, lift, 0.0)
        blocked |= rest_ring(
            around, ring, wheel, relief_of(reliefs, lane), state.surface_tracking.loop_angle
        )

    fl, fr, rl, rr = ring_of(rings, 0), ring_of(rings, 1), ring_of(rings, 2), ring_of(rings, 3)
    shift = ring_shifts(rings)
    deflection = sqrt(dot(shift, shift))
    touching = deflection > 1e-30
    per_deflection = 1.0 / maximum(deflection, 1e-30)
    normal = chosen(touching, scaled(shift, per_deflection), up)
    moment = scaled(by_wheel(fl.moment, fr.moment, rl.moment, rr.moment)[:3], per_deflection)
    to_surface = ring_reach(shape, dot(axle, normal))
    # The push's moment gives its line of action. The contact point is on that line, at the tread.
    arm = minus(cross(normal, moment), scaled(normal, maximum(to_surface - deflection, 0.0)))
    return RingContact(
        rings_in_use(rings),
        normal,
        where(touching, deflection, -shape.radius),
        arm,
        dot(moment, normal),
        friction_at(terrain, around.cells, hub[0] + arm[0], hub[1] + arm[1]),
        blocked,
    )
