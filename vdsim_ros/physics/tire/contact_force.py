"""The force on a tire, from its wheel's motion, at any speed down to rest.

The motion gives the slips, `steady_curve.py` gives the force that they settle to, and a contact
state leads from that to the force of the moment. There are three contact states. LuGre and `legacy`
store a force in the contact patch; `unified` has only the belt's deflection (`belt.py`). Forces and
speeds are in the contact frame: x along the wheel, y to its left.
"""

import math
from typing import Any, NamedTuple

from vdsim_ros.physics.jit.lanes import (
    Lanes,
    Real,
    all_lanes,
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
from vdsim_ros.physics.params import VehicleParams
from vdsim_ros.physics.state import Motion, VehicleState
from vdsim_ros.physics.tire.belt import Slip, belt_slip
from vdsim_ros.physics.tire.effects import advance_effects, rolling_radius, twist_rate
from vdsim_ros.physics.tire.flat import flat_load_and_friction
from vdsim_ros.physics.tire.load_sensitivity import keep_scale, scale_at
from vdsim_ros.physics.tire.steady_curve import (
    Grip,
    SteadyForce,
    grip_with,
    steady_force,
)
from vdsim_ros.physics.tire_params import TireParams

REST_SPEED = 0.5  # m/s; below it the bristles start to stick
SLIP_FLOOR = 0.1  # m/s; slip is never measured against a lower speed
LEGACY_BLEND_SPEED = 1.0  # m/s; below it `legacy` starts to hold; also that mode's slip floor
LEGACY_HOLD_RATE = 20.0  # 1/s, at which `legacy` builds up and releases its held force
DAMPING_FADE = 0.25  # 1/(m/s)²; the damping is halved at 2 m/s


class Contact(NamedTuple):
    """Forces on the tire in its contact frame, and what the integrator needs with them."""

    fx: Lanes  # N
    fy: Lanes  # N
    mz: Lanes  # N·m, the aligning moment
    kappa: Lanes  # the slip ratio, without lag
    alpha: Lanes  # rad, the slip angle, without lag
    radius: Lanes  # m, the rolling radius
    spin_damping: Lanes  # N·s/m, fx per slip speed, where it acts without lag
    patch: Relaxation  # the equation of `Motion.held_x` and `held_y`
    belt: Relaxation  # the equation of `Motion.belt_x` and `belt_y`


@inline
def grip_in_step(
    vehicle: VehicleParams, state: VehicleState, load: Lanes, mu: Lanes, first_stage: bool
) -> Grip:
    """Return the tires' grip for one stage of a step, with their temperature and any flat.

    The first stage only has to be of first order, so it reuses the last stage's `friction_scale`.
    """
    scale = state.last_evaluation.friction_scale
    if not first_stage:
        scale = scale_at(vehicle.tire, state.load_sensitivity, load)
    if state.faults.any_flat:
        load, mu = flat_load_and_friction(state.faults.flat, load, mu)
    return grip_with(vehicle.tire, load, mu * state.tires.grip, scale)


@inline
def contact_force(
    vehicle: VehicleParams, state: VehicleState, grip: Grip, vx: Lanes, vy: Lanes, camber: Lanes
) -> Contact:
    """Return the force on each tire in the present state.

    `vx` and `vy` are the hub's velocity in the contact frame. The floors under the slips' reference
    speed, and the fades toward rest, are our own.
    """
    tire, now = vehicle.tire, state.now
    legacy = tire.legacy > 0.0
    radius = rolling_radius(tire, grip.load, now.spin) if tire.any_effect else tire.radius
    rim_speed = now.spin * radius
    slide_x = rim_speed - vx

    # Three weights that fade with speed. `rolling` is signed, and the others are 1 at rest.
    speed_squared = maximum(vx * vx + vy * vy, rim_speed * rim_speed)
    fade = speed_squared * where(legacy, LEGACY_BLEND_SPEED**-2, REST_SPEED**-2)
    resting = maximum(1.0 - fade, 0.0)
    resting = resting * resting
    rolling = copysign(1.0 - resting, vx)
    slowness = 1.0 / (1.0 + DAMPING_FADE * speed_squared)
    # A belt's damping fades faster, or it would shorten the lag.
    slowness = where(tire.belted > 0.0, slowness * slowness, slowness)

    reference_speed = maximum(abs(vx), where(legacy, LEGACY_BLEND_SPEED, SLIP_FLOOR))
    alpha = curve_alpha = atan(vy / reference_speed)
    # Sliding sideways, alpha stops growing at π/2; kappa must too, or it would take all the grip.
    per_speed = 1.0 / maximum(reference_speed, abs(vy) * (2 / math.pi))
    kappa = curve_kappa = slide_x * per_speed
    if tire.any_effect:  # turn slip acts as side slip, as in the textbook brush model
        vy = vy + (1.0 - resting) * tire.effects.turn_lever * twist_rate(vehicle, state)
        curve_alpha = atan(vy / reference_speed)
    slip = Slip(vx, slide_x, vy, kappa, curve_alpha, resting, slowness)
    zero = broadcast(0.0)
    unlagged_share, belt = broadcast(1.0), Relaxation(zero, zero, zero, zero)
    if tire.any_belt:
        curve_kappa, curve_alpha, unlagged_share, belt = belt_slip(tire, grip, now, slip)
    curve_camber = camber * (1.0 - resting)
    steady = steady_force(tire, grip, curve_kappa, curve_alpha, curve_camber, rolling)

    fx, fy, patch = _lugre(tire, grip, steady, now, slip)
    damping = zero
    if any_lane(tire.lugre < 1.0):
        lugre = tire.lugre > 0.0
        legacy_patch = _legacy(grip, steady, resting * tire.legacy)
        fx, fy = where(lugre, fx, steady.fx + now.held_x), where(lugre, fy, steady.fy + now.held_y)
        damping = where(lugre, 0.0, steady.secant_x * per_speed * unlagged_share)
        patch = _either(lugre, patch, legacy_patch)
    ellipse_size = broadcast(1.0)
    if tire.any_magic:  # real tires exceed the ellipse
        ellipse_size = maximum(_share_of_grip(grip, steady.fx, steady.fy), 1.0)
    fx, fy = within_ellipse(grip, fx, fy, ellipse_size)
    mz = rolling * (steady.residual - steady.trail * fy)
    if tire.any_effect:
        mz = mz + state.tires.held_mz
        external = tire.external > 0.0  # an FMU has put its forces into the held states
        fx, fy = where(external, now.held_x, fx), where(external, now.held_y, fy)
        mz, damping = where(external, state.tires.held_mz, mz), where(external, 0.0, damping)
        patch = _either(external, Relaxation(zero, zero, zero, zero), patch)
    if tire.any_magic:
        mz = where(grip.load > 0.0, mz, 0.0)
    return Contact(fx, fy, mz, kappa, alpha, radius, damping, patch, belt)


@inline
def _either(mask: Any, a: Relaxation, b: Relaxation) -> Relaxation:
    """Return `a` in the lanes where the mask is true, and `b` in the others."""
    return Relaxation(
        where(mask, a.source_x, b.source_x),
        where(mask, a.source_y, b.source_y),
        where(mask, a.decay_x, b.decay_x),
        where(mask, a.decay_y, b.decay_y),
    )


@inline
def _share_of_grip(grip: Grip, x: Lanes, y: Lanes) -> Lanes:
    """Return the length of a vector whose components are each divided by their peak force."""
    share: Lanes = hypot(x * (1.0 / grip.peak_x), y * (1.0 / grip.peak_y))
    return share


@inline
def within_ellipse(grip: Grip, fx: Lanes, fy: Lanes, size: Real) -> tuple[Lanes, Lanes]:
    """Scale a force back to the friction ellipse, or to exactly zero where there is no grip.

    The ellipse's half axes are the peak forces times `size`.
    """
    x, y = fx * (1.0 / grip.peak_x), fy * (1.0 / grip.peak_y)
    if all_lanes((x * x + y * y <= size * size) & (grip.peak_x > 1e-8)):
        return fx, fy
    scale = where(grip.peak_x > 1e-8, size / maximum(hypot(x, y), size), 0.0)
    return fx * scale, fy * scale


@routine
def preload_tires(
    tire: TireParams, grip: Grip, now: Motion, hub_speed: Lanes, fx: Lanes, fy: Lanes
) -> tuple[Lanes, Lanes]:
    """Set a new vehicle's state so that its tires carry these forces, and return what they can.

    At rest the tires carry them by sticking. In motion they do so by slip, which sets the wheels'
    spin and the body's side speed. A belt at rest comes closer to the forces with each call.
    """
    fx, fy = within_ellipse(grip, fx, fy, 1.0)
    stored = tire.lugre if now.vx != 0.0 else tire.lugre + tire.legacy
    zero = broadcast(0.0)
    now.held_x, now.held_y = stored * fx, stored * fy
    if now.vx != 0.0:
        rim_speed = hub_speed + abs(hub_speed) * fx / grip.stiffness_x
        now.spin = rim_speed / rolling_radius(tire, grip.load, rim_speed / tire.radius)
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
    """Return a LuGre tire's fx and fy, and the equation of its held force, which is sigma0·z.

    The force is sigma0·z + sigma1·dz/dt + sigma2·v for a bristle deflection z and a sliding
    velocity v. That is the LuGre model of Canudas de Wit et al. (1995), as given in the notes of
    github.com/auralius/LuGre. At rest z follows that model too, so the bristles stick.

    The equation of a rolling tire is our own: the force relaxes to the steady curve, over a
    distance of the curve's slope divided by sigma0. So are the fades of sigma1 and sigma2 with
    speed. With the plain model shaped by the curve, a parked car would creep, camber thrust would
    be lost, and sigma2 would add to a locked wheel's force.
    """
    slide_x, slide_y, resting = slip.slide_x, -slip.slide_y, slip.resting
    sliding = _share_of_grip(grip, slide_x, slide_y)
    stick_x, stick_y = tire.sigma0_x * resting, tire.sigma0_y * resting
    rate_x = tire.sigma0_x * (1.0 - resting) * hypot(slip.vx / grip.stiffness_x, sliding)
    rate_y = tire.sigma0_y * (1.0 - resting) * hypot(slip.vx / grip.stiffness_y, sliding)
    patch = Relaxation(
        stick_x * slide_x + rate_x * steady.fx,
        stick_y * slide_y + rate_y * steady.fy,
        stick_x * sliding + rate_x,
        stick_y * sliding + rate_y,
    )
    lead_x, lead_y = tire.damping_time_x * slip.slowness, tire.damping_time_y * slip.slowness
    if any_lane(maximum(lead_x * patch.decay_x, lead_y * patch.decay_y) > 1.0):
        # In a slide the damping would carry the force past its steady value, and it would chatter.
        lead_x = lead_x / maximum(lead_x * patch.decay_x, 1.0)
        lead_y = lead_y / maximum(lead_y * patch.decay_y, 1.0)
    viscous = tire.sigma2 * resting
    fx = now.held_x + viscous * slide_x + lead_x * (patch.source_x - patch.decay_x * now.held_x)
    fy = now.held_y + viscous * slide_y + lead_y * (patch.source_y - patch.decay_y * now.held_y)
    return fx, fy, patch


@inline
def _legacy(grip: Grip, steady: SteadyForce, resting: Lanes) -> Relaxation:
    """Return the equation of the held force in the `legacy` contact state.

    This model is our own. Near rest the held force takes over from the curve until no slip is left.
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
    """Advance the tires' states to `span` seconds after the step's start, and record the forces.

    `velocity` is the hub's vx and vy in the contact frame. The extended effects advance only in the
    stage that spans the whole step.
    """
    start, now, last_evaluation = state.start, state.now, state.last_evaluation
    patch, belt = contact.patch, contact.belt
    now.held_x = relaxed(start.held_x, patch.source_x, patch.decay_x, span)
    now.held_y = relaxed(start.held_y, patch.source_y, patch.decay_y, span)
    last_evaluation.fx, last_evaluation.fy, last_evaluation.mz = contact.fx, contact.fy, contact.mz
    if vehicle.tire.any_belt:
        now.belt_x = relaxed(start.belt_x, belt.source_x, belt.decay_x, span)
        now.belt_y = relaxed(start.belt_y, belt.source_y, belt.decay_y, span)
    if span == vehicle.timing.step and not state.faults.any_flat:
        keep_scale(vehicle.tire, state.load_sensitivity, grip.load, grip.scale)
    if vehicle.tire.any_effect and span == vehicle.timing.step:
        vx, vy = velocity
        sliding_power = abs(contact.fx * (now.spin * contact.radius - vx)) + abs(contact.fy * vy)
        advance_effects(vehicle, state, grip, vx, sliding_power)
