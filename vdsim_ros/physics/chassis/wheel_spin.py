"""Wheel spin over one stage: sticking brakes, engine inertia and the differential, together.

Torques enter as impulses. Solving wheel by wheel would chatter, because the engine's inertia
couples the two wheels of an axle.
"""

from vdsim_ros.physics.chassis.drivetrain import WheelTorques
from vdsim_ros.physics.constants import TINY
from vdsim_ros.physics.jit.lanes import (
    Lanes,
    any_lane,
    axle_sum,
    clip,
    inline,
    maximum,
    partner,
    where,
)
from vdsim_ros.physics.params import VehicleParams
from vdsim_ros.physics.state import VehicleState
from vdsim_ros.physics.tire.contact_force import Contact


@inline
def spin_wheels(
    vehicle: VehicleParams,
    state: VehicleState,
    torques: WheelTorques,
    contact: Contact,
    hub_speed: Lanes,
    span: float,
) -> tuple[Lanes, Lanes]:
    """The spins at `span` after the step's start, and the tire force that gives them.

    A tire without lag stiffens as 1/|vx|, so its force is taken at the new slip. The first stage
    is a backward Euler half step. The second corrects the midpoint force by the slip's second
    difference, which keeps the order and damps the stiff limit in one step.
    """
    drivetrain, radius, step = vehicle.drivetrain, contact.radius, vehicle.timing.step
    before, spin = state.start.spin, state.now.spin
    own, shared = vehicle.tire.spin_inertia, torques.engine_inertia
    if drivetrain.independent:
        own, shared = own + shared, 0.0 * shared
    momentum = own * before + span * (torques.drive - radius * contact.fx)

    inertia, drag, rim = own, contact.spin_damping, spin * radius
    if any_lane(drag > 0.0):
        drag = drag * (0.5 * step)
        inertia = own + drag * radius * radius
        memory = own / inertia * (1.0 if span == step else 0.0)
        rim = rim + memory * (spin - before) * radius
        rim = rim + (1.0 - memory) * (hub_speed - state.last_evaluation.hub_speed)
        momentum = momentum + drag * radius * rim

    lock = span * (drivetrain.lock_preload + drivetrain.lock_share * abs(torques.drive))
    spin = solve_axles(momentum, inertia, span * torques.friction, shared, before, lock)
    return spin, contact.fx + drag * (1.0 / span) * (spin * radius - rim)


@inline
def _shrink(momentum: Lanes, friction: Lanes) -> Lanes:
    """What is left of a momentum after friction has taken as much as it can."""
    left: Lanes = momentum - clip(momentum, -friction, friction)
    return left


@inline
def solve_axles(
    momentum: Lanes, inertia: Lanes, friction: Lanes, shared: Lanes, before: Lanes, lock: Lanes
) -> Lanes:
    """The spins that result when each wheel would have `momentum` if nothing else acted.

    `shared` is half of the inertia that resists a change in the axle's mean spin from `before`.
    The differential may pass up to `lock` from one wheel to the other.
    """
    if not any_lane(lock > 0.0):
        return _open_axles(momentum, inertia, friction, shared, before)
    joint, braking = axle_sum(momentum + shared * before), axle_sum(friction)
    together = _shrink(joint, braking) / axle_sum(inertia + shared)
    braked = friction * clip(joint / maximum(braking, TINY), -1.0, 1.0)
    lacking = inertia * together + braked - momentum
    needed = 0.5 * (lacking - partner(lacking))
    limit = 0.5 * axle_sum(lock)
    apart = _open_axles(momentum + clip(needed, -limit, limit), inertia, friction, shared, before)
    spin: Lanes = where(abs(needed) < limit, together, apart)
    return spin


@inline
def _open_axles(
    momentum: Lanes, inertia: Lanes, friction: Lanes, shared: Lanes, before: Lanes
) -> Lanes:
    """Each spin is piecewise linear in the impulse that the engine takes from both wheels.

    A wheel tries its own two breakpoints to learn whether it ends turning forward, backward or
    stuck. With that known for both wheels the equation is linear.
    """
    mobility, coupling, start = 1.0 / inertia, 0.5 * shared, axle_sum(before)
    other, other_friction, other_mobility = partner(momentum), partner(friction), partner(mobility)
    low, high = momentum - friction, momentum + friction
    forward = low > coupling * (_shrink(other - low, other_friction) * other_mobility - start)
    backward = high < coupling * (_shrink(other - high, other_friction) * other_mobility - start)
    free = where(forward | backward, mobility, 0.0)
    net = where(forward, low, high)
    taken = coupling * (axle_sum(free * net) - start) / (1.0 + coupling * axle_sum(free))
    spin: Lanes = free * (net - taken)
    return spin
