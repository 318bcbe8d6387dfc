"""The wheels' spin over one stage, with sticking brakes, engine inertia and the differential.

The brakes and a differential's lock are Coulomb friction, and the rest is the balance of angular
momentum. The way of solving them together is our own. Torques enter as impulses, in N·m·s. Solving
wheel by wheel would chatter, because the engine's inertia couples an axle's two wheels.
"""

from vdsim_ros.physics.chassis.drivetrain import WheelTorques
from vdsim_ros.physics.constants import TINY
from vdsim_ros.physics.jit.lanes import (
    Lanes,
    all_lanes,
    any_lane,
    axle_sum,
    broadcast,
    clip,
    copysign,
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
    """Return the spins at `span` seconds after the step's start, and the fx that gives them.

    A tire without lag stiffens as 1/|vx|, so its force is taken at the new slip. The first stage is
    a backward Euler half step. The second corrects the midpoint force by the slip's second
    difference, which keeps the order and damps the stiff limit in one step. After an extrapolated
    midpoint it is the trapezoidal rule, which needs no first stage to be stable.
    """
    drivetrain, radius, step = vehicle.drivetrain, contact.radius, vehicle.timing.step
    start_spin, spin = state.start.spin, state.now.spin
    wheel_inertia, engine_inertia = vehicle.tire.spin_inertia, torques.engine_inertia
    if drivetrain.independent:
        wheel_inertia, engine_inertia = wheel_inertia + engine_inertia, 0.0 * engine_inertia
    momentum = wheel_inertia * start_spin + span * (torques.drive - radius * contact.fx)

    inertia, damping, rim_speed = wheel_inertia, contact.spin_damping, spin * radius
    if any_lane(damping > 0.0):
        damping = damping * (0.5 * step)
        inertia = wheel_inertia + damping * radius * radius
        spin_weight = broadcast(1.0) if state.extrapolating else wheel_inertia / inertia
        spin_weight = spin_weight * (1.0 if span == step else 0.0)
        # Predict the rim speed at which the tire would keep its present force.
        rim_speed = rim_speed + spin_weight * (spin - start_spin) * radius
        rim_speed = rim_speed + (1.0 - spin_weight) * (hub_speed - state.last_evaluation.hub_speed)
        momentum = momentum + damping * radius * rim_speed

    lock = span * (drivetrain.lock_preload + drivetrain.lock_share * abs(torques.drive))
    friction = span * torques.friction
    spin = solve_axles(momentum, inertia, friction, engine_inertia, start_spin, lock)
    return spin, contact.fx + damping * (1.0 / span) * (spin * radius - rim_speed)


@inline
def _after_friction(momentum: Lanes, friction: Lanes) -> Lanes:
    """Return what is left of a momentum after friction has taken as much as it can."""
    left: Lanes = momentum - clip(momentum, -friction, friction)
    return left


@inline
def solve_axles(
    momentum: Lanes, inertia: Lanes, friction: Lanes, shared: Lanes, before: Lanes, lock: Lanes
) -> Lanes:
    """Return the spins that result when each wheel would have `momentum` if nothing else acted.

    `friction` is the greatest impulse that can oppose a wheel's spin. `shared` is half of the
    inertia that resists a change in the axle's mean spin from `before`. The differential may pass
    an impulse of up to `lock` from one wheel to the other. If that suffices the two turn together,
    and otherwise they turn as on an open differential that passes all of it.
    """
    if not any_lane(lock > 0.0):
        return _open_axles(momentum, inertia, friction, shared, before)
    axle_momentum, axle_friction = axle_sum(momentum + shared * before), axle_sum(friction)
    locked_spin = _after_friction(axle_momentum, axle_friction) / axle_sum(inertia + shared)
    friction_used = friction * clip(axle_momentum / maximum(axle_friction, TINY), -1.0, 1.0)
    shortfall = inertia * locked_spin + friction_used - momentum
    needed = 0.5 * (shortfall - partner(shortfall))
    limit = 0.5 * axle_sum(lock)
    passed = clip(needed, -limit, limit)
    slipping_spin = _open_axles(momentum + passed, inertia, friction, shared, before)
    spin: Lanes = where(abs(needed) < limit, locked_spin, slipping_spin)
    return spin


@inline
def _open_axles(
    momentum: Lanes, inertia: Lanes, friction: Lanes, shared: Lanes, before: Lanes
) -> Lanes:
    """Return the spins on open differentials. The arguments are those of `solve_axles`.

    Each spin is piecewise linear in the impulse that the engine takes from both wheels. Testing a
    wheel's own two breakpoints tells whether it ends turning forward, turning backward or stuck.
    With that known for both wheels the equation is linear. Mostly all wheels go on turning as they
    did, so that is tried first.
    """
    mobility, coupling, start = 1.0 / inertia, 0.5 * shared, axle_sum(before)
    spin = _turning(momentum - copysign(friction, before), mobility, coupling, start)
    if all_lanes(spin * before > 0.0):
        return spin
    other, other_friction, other_mobility = partner(momentum), partner(friction), partner(mobility)
    low, high = momentum - friction, momentum + friction
    other_spin_at_low = _after_friction(other - low, other_friction) * other_mobility
    other_spin_at_high = _after_friction(other - high, other_friction) * other_mobility
    forward = low > coupling * (other_spin_at_low - start)
    backward = high < coupling * (other_spin_at_high - start)
    free = where(forward | backward, mobility, 0.0)
    return _turning(where(forward, low, high), free, coupling, start)


@inline
def _turning(net: Lanes, free: Lanes, coupling: Lanes, start: Lanes) -> Lanes:
    """Return the spins for the momenta `net` of friction. `free` is 0 for a wheel that sticks."""
    engine_share = coupling / (1.0 + coupling * axle_sum(free))
    spin: Lanes = free * (net - engine_share * (axle_sum(free * net) - start))
    return spin
