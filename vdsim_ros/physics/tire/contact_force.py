"""From a wheel's motion to the force on its tire, at any speed down to rest.

LuGre and `legacy` store a force in the contact patch; `unified` has only the belt's deflection.
"""

import math
from typing import Any, NamedTuple

from vdsim_ros.physics.jit.lanes import (
    Lanes,
    Real,
    any_lane,
    broadcast,
    clip,
    copysign,
    inline,
    maximum,
    routine,
    total,
    where,
)
from vdsim_ros.physics.numerics.elementary import atan, hypot
from vdsim_ros.physics.numerics.relaxation import Relaxation, relaxed
from vdsim_ros.physics.params import TireParams, VehicleParams
from vdsim_ros.physics.state import Motion, VehicleState
from vdsim_ros.physics.tire.belt import Slip, belt_slip
from vdsim_ros.physics.tire.effects import advance_effects, rolling_radius, twist_rate
from vdsim_ros.physics.tire.steady_curve import (
    Grip,
    SteadyForce,
    friction_scale,
    grip_with,
    steady_force,
)

REST_SPEED = 0.5  # m/s; below it the bristles start to stick
SLIP_FLOOR = 0.1  # m/s; slip is never measured against a lower speed
LEGACY_BLEND_SPEED = 1.0  # m/s; also the legacy mode's slip floor
LEGACY_HOLD_RATE = 20.0  # 1/s


class Contact(NamedTuple):
    """Forces on the tire in its contact frame, and what the integrator needs with them."""

    fx: Lanes
    fy: Lanes
    mz: Lanes
    kappa: Lanes
    alpha: Lanes
    radius: Lanes
    spin_damping: Lanes  # fx per slip speed, where it acts without lag
    patch: Relaxation
    belt: Relaxation


@inline
def grip_in_step(
    vehicle: VehicleParams, state: VehicleState, load: Lanes, mu: Lanes, first_stage: bool
) -> Grip:
    """The first stage only has to be of first order, so it takes the last stage's load factor."""
    scale = (
        state.last_evaluation.friction_scale if first_stage else friction_scale(load, vehicle.tire)
    )
    return grip_with(vehicle.tire, load, mu * state.tires.grip, scale)


@inline
def contact_force(
    vehicle: VehicleParams, state: VehicleState, grip: Grip, vx: Lanes, vy: Lanes, camber: Lanes
) -> Contact:
    """`vx` and `vy` are the hub's velocity in the contact frame."""
    tire, now = vehicle.tire, state.now
    legacy = tire.legacy > 0.0
    radius = rolling_radius(tire, grip.load, now.spin) if tire.any_effect else tire.radius
    rim = now.spin * radius
    slide_x = rim - vx
    speed_squared = maximum(vx * vx + vy * vy, rim * rim)
    fade = speed_squared * where(legacy, LEGACY_BLEND_SPEED**-2, REST_SPEED**-2)
    resting = maximum(1.0 - fade, 0.0)
    resting = resting * resting
    rolling = copysign(1.0 - resting, vx)
    slowness = 1.0 / (1.0 + 0.25 * speed_squared)
    slowness = where(
        tire.belted > 0.0, slowness * slowness, slowness
    )  # or it would shorten the lag

    reference = maximum(abs(vx), where(legacy, LEGACY_BLEND_SPEED, SLIP_FLOOR))
    alpha = felt_alpha = atan(vy / reference)
    # Sliding sideways, alpha stops growing at π/2; kappa must too, or it would take all the grip.
    per_speed = 1.0 / maximum(reference, abs(vy) * (2 / math.pi))
    kappa = felt_kappa = slide_x * per_speed
    if tire.any_effect:
        vy = vy + (1.0 - resting) * tire.effects.turn_lever * twist_rate(vehicle, state)
        felt_alpha = atan(vy / reference)
    slip = Slip(vx, slide_x, vy, kappa, felt_alpha, resting, slowness)
    zero = broadcast(0.0)
    prompt, belt = broadcast(1.0), Relaxation(zero, zero, zero, zero)
    if tire.any_belt:
        felt_kappa, felt_alpha, prompt, belt = belt_slip(tire, grip, now, slip)
    steady = steady_force(tire, grip, felt_kappa, felt_alpha, camber * (1.0 - resting), rolling)

    fx, fy, law = _lugre(tire, grip, steady, now, slip)
    damping = zero
    if any_lane(tire.lugre < 1.0):
        lugre, blend = tire.lugre > 0.0, _legacy(grip, steady, resting * tire.legacy)
        fx, fy = where(lugre, fx, steady.fx + now.held_x), where(lugre, fy, steady.fy + now.held_y)
        damping = where(lugre, 0.0, steady.secant_x * per_speed * prompt)
        law = _either(lugre, law, blend)
    room = broadcast(1.0)
    if tire.any_magic:  # real tires exceed the ellipse
        room = maximum(_share_of_grip(grip, steady.fx, steady.fy), 1.0)
    fx, fy = within_ellipse(grip, fx, fy, room)
    mz = rolling * (steady.residual - steady.trail * fy)
    if tire.any_effect:
        mz, given = mz + state.tires.held_mz, tire.external > 0.0
        fx, fy = where(given, now.held_x, fx), where(given, now.held_y, fy)
        mz, damping = where(given, state.tires.held_mz, mz), where(given, 0.0, damping)
        law = _either(given, Relaxation(zero, zero, zero, zero), law)
    if tire.any_magic:
        mz = where(grip.load > 0.0, mz, 0.0)
    return Contact(fx, fy, mz, kappa, alpha, radius, damping, law, belt)


@inline
def _either(first: Any, a: Relaxation, b: Relaxation) -> Relaxation:
    return Relaxation(
        where(first, a.source_x, b.source_x),
        where(first, a.source_y, b.source_y),
        where(first, a.decay_x, b.decay_x),
        where(first, a.decay_y, b.decay_y),
    )


@inline
def _share_of_grip(grip: Grip, x: Lanes, y: Lanes) -> Lanes:
    share: Lanes = hypot(x * (1.0 / grip.peak_x), y * (1.0 / grip.peak_y))
    return share


@inline
def within_ellipse(grip: Grip, fx: Lanes, fy: Lanes, size: Real) -> tuple[Lanes, Lanes]:
    """Scale a force back to the friction ellipse; to exactly zero where there is no grip."""
    scale = where(grip.peak_x > 1e-8, size / maximum(_share_of_grip(grip, fx, fy), size), 0.0)
    return fx * scale, fy * scale


@routine
def preload(
    tire: TireParams, grip: Grip, now: Motion, hub_speed: Lanes, fx: Lanes, fy: Lanes
) -> tuple[Lanes, Lanes]:
    """Make the tires carry these forces, as far as they can: by sticking, or rolling by slip.

    A belt at rest comes closer to them with each call.
    """
    fx, fy = within_ellipse(grip, fx, fy, 1.0)
    stored, zero = tire.lugre if now.vx != 0.0 else tire.lugre + tire.legacy, broadcast(0.0)
    now.held_x, now.held_y = stored * fx, stored * fy
    if now.vx != 0.0:
        rim = hub_speed + abs(hub_speed) * fx / grip.stiffness_x
        now.spin = rim / rolling_radius(tire, grip.load, rim / tire.radius)
        now.vy = -abs(now.vx) * total(fy) / total(grip.stiffness_y)
        if tire.any_belt:
            now.belt_x, now.belt_y = fx / grip.stiffness_x, zero + now.vy / abs(now.vx)
    elif tire.any_belt:
        steady = steady_force(tire, grip, now.belt_x, atan(now.belt_y), zero, zero)
        most_x, most_y = 2.0 * grip.peak_x / grip.stiffness_x, 2.0 * grip.peak_y / grip.stiffness_y
        x = clip(now.belt_x + (fx - steady.fx) / grip.stiffness_x, -most_x, most_x)
        y = clip(now.belt_y - (fy - steady.fy) / grip.stiffness_y, -most_y, most_y)
        now.belt_x, now.belt_y = (1.0 - stored) * x, (1.0 - stored) * y
    return fx, fy


@inline
def _lugre(
    tire: TireParams, grip: Grip, steady: SteadyForce, now: Motion, slip: Slip
) -> tuple[Lanes, Lanes, Relaxation]:
    """Bristles that stick at rest and relax to the steady curve while rolling. held = sigma0·z."""
    slide_x, slide_y, resting = slip.slide_x, -slip.slide_y, slip.resting
    sliding = _share_of_grip(grip, slide_x, slide_y)
    stick_x, stick_y = tire.sigma0_x * resting, tire.sigma0_y * resting
    rate_x = tire.sigma0_x * (1.0 - resting) * hypot(slip.vx / grip.stiffness_x, sliding)
    rate_y = tire.sigma0_y * (1.0 - resting) * hypot(slip.vx / grip.stiffness_y, sliding)
    law = Relaxation(
        stick_x * slide_x + rate_x * steady.fx,
        stick_y * slide_y + rate_y * steady.fy,
        stick_x * sliding + rate_x,
        stick_y * sliding + rate_y,
    )
    lead_x, lead_y = tire.damping_time_x * slip.slowness, tire.damping_time_y * slip.slowness
    viscous = tire.sigma2 * resting
    fx = now.held_x + viscous * slide_x + lead_x * (law.source_x - law.decay_x * now.held_x)
    fy = now.held_y + viscous * slide_y + lead_y * (law.source_y - law.decay_y * now.held_y)
    return fx, fy, law


@inline
def _legacy(grip: Grip, steady: SteadyForce, resting: Lanes) -> Relaxation:
    """Near rest the held force takes over from the curve until no slip is left.

    That is kinematic motion, and a braked wheel holds. At speed the curve acts alone.
    """
    gain = LEGACY_HOLD_RATE * resting
    decay = LEGACY_HOLD_RATE - gain + gain * _share_of_grip(grip, steady.fx, steady.fy)
    return Relaxation(gain * steady.fx, gain * steady.fy, decay, decay)


@inline
def advance_tires(
    vehicle: VehicleParams,
    state: VehicleState,
    grip: Grip,
    contact: Contact,
    velocity: tuple[Lanes, Lanes],
    span: float,
) -> None:
    """Move the tires' own states on, and leave what the driver and the next stage will want."""
    start, now, last_evaluation, patch, belt = (
        state.start,
        state.now,
        state.last_evaluation,
        contact.patch,
        contact.belt,
    )
    now.held_x = relaxed(start.held_x, patch.source_x, patch.decay_x, span)
    now.held_y = relaxed(start.held_y, patch.source_y, patch.decay_y, span)
    last_evaluation.fx, last_evaluation.fy, last_evaluation.mz = contact.fx, contact.fy, contact.mz
    if vehicle.tire.any_belt:
        now.belt_x = relaxed(start.belt_x, belt.source_x, belt.decay_x, span)
        now.belt_y = relaxed(start.belt_y, belt.source_y, belt.decay_y, span)
    if vehicle.tire.any_effect and span == vehicle.timing.step:
        vx, vy = velocity
        power = abs(contact.fx * (now.spin * contact.radius - vx)) + abs(contact.fy * vy)
        advance_effects(vehicle, state, grip, vx, power)
