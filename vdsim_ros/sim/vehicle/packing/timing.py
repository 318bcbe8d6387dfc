"""How finely a tick is divided, so that no valid vehicle is unstable.

The estimates are our own. Each stiff mode is taken as one mass on a spring or a damper, which gives
a frequency in rad/s or a decay rate in 1/s. A mobility is the inverse of the effective mass.
"""

import math

import numpy as np

from vdsim_ros.errors import InputError
from vdsim_ros.physics.body.gym_model import PERIOD
from vdsim_ros.physics.body.spatial.guide_rail import RAIL_STIFFNESS
from vdsim_ros.physics.chassis.drivetrain import REV_FADE, reflected_inertia
from vdsim_ros.physics.constants import GRAVITY
from vdsim_ros.physics.params import TerrainParams, VehicleParams
from vdsim_ros.physics.tire.contact_force import DAMPING_FADE, LEGACY_BLEND_SPEED, REST_SPEED
from vdsim_ros.physics.tire.steady_curve import tire_grip
from vdsim_ros.sim.vehicle.packing.parts import RPM
from vdsim_ros.sim.vehicle.packing.spatial import sprung_inertias
from vdsim_ros.spec.scene.keys import Clock, VehicleSpec
from vdsim_ros.spec.vehicle.levels import SPATIAL

CONTROL_PERIOD = 0.005
"""The longest time in s between two runs of the controllers, whatever the scene's rate."""
SHORTEST_STEP = 1e-6
"""A vehicle that would need a shorter step than this, in s, is refused."""

# The midpoint rule is stable to 2 on a decay, and barely at all on an undamped oscillation.
_DECAY_PER_STEP, _RADIANS_PER_STEP = 1.3, 0.4
_LEAST_ROLLING_SPEED = max(3 * REST_SPEED, 1.5 * LEGACY_BLEND_SPEED)  # well clear of sticking
_FASTEST = 200.0  # m/s, the speed at which the drag is judged
_MOST_LOAD = 1.5  # in static loads; the stand-in for an FMU does not stiffen with load
# The names of some modes, as the message about too short a step gives them.
_HOP = "the springs and tires against unsprung_mass"
_BRISTLES = "lugre.sigma0 against spin_inertia"
_DAMPING = "LuGre's damping against spin_inertia"
_SLIP = "the tires' stiffness against inertia"
_KERB = "its wheels' radius against a kerb"
_GYM = "the gym's own step"
_SHELL = "the body's size against its inertias"
# With an extrapolated midpoint, a decay is stable to half the step, and an oscillation grows twice
# as fast, with the step's fourth power. Nothing is extrapolated while the last three are stiff.
_EXTRAPOLATED_SHARE = {_HOP: 0.84, _BRISTLES: 0.84, _DAMPING: 1.0, _SLIP: 1.0, _SHELL: 1.0}
_DECAY_SHARE = 0.5


def controls_per_tick(clock: Clock) -> int:
    """Return the fewest control periods in a tick that are no longer than `CONTROL_PERIOD`."""
    return math.ceil(1 / clock.rate / CONTROL_PERIOD - 1e-9)


def _longest_steps(vehicle: VehicleParams, spec: VehicleSpec) -> dict[str, float]:
    """Return the longest step that each mode of the drivetrain and the tires allows, by cause."""
    chassis, tire, drivetrain = vehicle.chassis, vehicle.tire, vehicle.drivetrain
    keys = spec.parts.drivetrain
    ratio = max(keys.gear_ratios[0] * keys.final_drive_ratio, drivetrain.reverse_ratio)
    peak_torque = min(
        max(row[1] for row in keys.torque_curve),
        drivetrain.max_power / ((1 - REV_FADE) * drivetrain.rev_limit),
    )
    inertia = tire.spin_inertia + reflected_inertia(drivetrain, ratio)
    # Torque that falls with speed, along the curve or at the rev limit, acts as a damper.
    speed_steps, torque_steps = np.diff(keys.torque_curve, axis=0).T
    steepest = -np.min(torque_steps / speed_steps) / RPM
    torque_slope = max(peak_torque / (REV_FADE * drivetrain.rev_limit), steepest)
    wheel_damping = torque_slope * ratio**2 * drivetrain.torque_share
    decays = {"drag_area against mass": 2 * chassis.drag * _FASTEST / chassis.mass}
    if spec.level == "K":
        inertia = inertia + chassis.mass * tire.radius**2 * drivetrain.torque_share
    decays["the drive torque against spin_inertia"] = float(np.max(wheel_damping / inertia))
    frequency = 0.0
    if spec.level != "K":
        arms = (chassis.wheel_x - chassis.cg_x) ** 2 + chassis.force_y**2
        body_mobility = 1 / chassis.mass + arms / chassis.inertia_yaw
        if spec.level in SPATIAL:
            least_inertia = min(sprung_inertias(spec.parts, vehicle)[:2])  # of roll and pitch
            body_mobility = body_mobility + chassis.cg_z**2 / least_inertia
        has_lag = np.maximum(tire.lugre, tire.belted)
        mobility = has_lag * (tire.radius**2 / tire.spin_inertia + body_mobility.sum())
        under_load = np.where(tire.lugre, 1, 1.5)
        sigma0 = np.array([tire.sigma0_x, tire.sigma0_y]) * under_load
        damping = sigma0 * [tire.damping_time_x, tire.damping_time_y] + tire.sigma2
        decays[_DAMPING] = float(np.max(damping * mobility))
        frequency = math.sqrt(np.max(sigma0 * mobility))
        grip = tire_grip(tire, 1.5 * chassis.static_load, 1.0)
        stiffness = tire.legacy * np.maximum(grip.stiffness_x, grip.stiffness_y)
        decays[_SLIP] = np.sum(stiffness * body_mobility) / LEGACY_BLEND_SPEED
        if spec.on_fmu:  # a held force gets none of the implicit solution for the wheels' spin
            mobility = tire.radius**2 / tire.spin_inertia + body_mobility.sum()
            decays["the FMU's slip stiffness against spin_inertia"] = (
                _MOST_LOAD * np.max(grip.stiffness_x * mobility) / LEGACY_BLEND_SPEED
            )
    steps = {cause: _DECAY_PER_STEP / max(rate, 1e-9) for cause, rate in decays.items()}
    return steps | {_BRISTLES: _RADIANS_PER_STEP / max(frequency, 1e-9)}


def _vertical_steps(vehicle: VehicleParams, spec: VehicleSpec, guided: bool) -> dict[str, float]:
    """Return the longest steps for a wheel between its tire and its stop, and for the shell.

    `guided` tells whether a loop's guide rail adds its stiffness to the tires'.
    """
    chassis, tire, springs, shell = vehicle.chassis, vehicle.tire, vehicle.suspension, vehicle.shell
    roll, pitch, _ = sprung_inertias(spec.parts, vehicle)
    mass = chassis.mass - springs.unsprung_mass.sum()
    body_mobility = 4 * max(
        1 / mass,
        np.max(chassis.wheel_y**2) / roll,
        np.max((chassis.wheel_x - chassis.cg_x) ** 2) / pitch,
    )
    wheel_mobility = 1 / springs.unsprung_mass
    strut_mobility = wheel_mobility + body_mobility
    tire_factor = 1 + RAIL_STIFFNESS * guided
    strut = springs.spring_rate + 2 * springs.anti_roll_rate + springs.stop_stiffness
    damper = np.maximum(springs.damping_compression, springs.damping_rebound)
    tire_term = tire_factor * tire.vertical_stiffness * wheel_mobility
    frequency = math.sqrt(np.max(strut * strut_mobility + tire_term))
    decay = np.max(damper * strut_mobility + tire_factor * tire.vertical_damping * wheel_mobility)
    steps = {
        _HOP: _RADIANS_PER_STEP / frequency,
        "the dampers against unsprung_mass": _DECAY_PER_STEP / max(float(decay), 1e-9),
    }
    if shell.supports_body:
        height_squared = max(chassis.height - chassis.cg_z, chassis.cg_z) ** 2
        turning = (
            (np.max(shell.y**2) + height_squared) / roll,
            (np.max((shell.x - chassis.cg_x) ** 2) + height_squared) / pitch,
        )
        mobility = 4 * (1 / mass + max(turning))
        steps[_SHELL] = _DECAY_PER_STEP / (shell.damping * mobility)
    return steps


def _rolling_speed(vehicle: VehicleParams, steps: dict[str, float]) -> float:
    """Return the speed from which the tires are soft enough for an extrapolated midpoint.

    `steps` are the longest that each mode allows at rest. Where a tire's force has no lag, its
    wheel's spin follows the trapezoidal rule, which must not overshoot in a step.
    """
    tire, step = vehicle.tire, vehicle.timing.step
    if _DAMPING not in steps:  # the body has no tires that slip
        return _LEAST_ROLLING_SPEED
    damping, slip = (step / (_DECAY_SHARE * steps[mode]) for mode in (_DAMPING, _SLIP))
    stiffness = tire_grip(tire, _MOST_LOAD * vehicle.chassis.static_load, 1.0).stiffness_x
    without_lag = (tire.lugre == 0) & (tire.belt_rate_x == 0)
    spin = np.max(without_lag * 0.5 * step * stiffness * tire.radius**2 / tire.spin_inertia)
    faded = math.sqrt(max(damping - 1, 0) / DAMPING_FADE)
    return max(_LEAST_ROLLING_SPEED, faded, slip * LEGACY_BLEND_SPEED, float(spin))


def pack_timing(
    vehicle: VehicleParams, spec: VehicleSpec, clock: Clock, terrain: TerrainParams | bool
) -> None:
    """Fill in `vehicle.timing` with a step that the clock and the stiffest mode both allow.

    This needs the other records, except those of the actuators and the driver. It raises an
    `InputError` if the step would be shorter than `SHORTEST_STEP`. A truth value in place of the
    terrain stands for smooth ground, and says whether that has a guide rail.
    """
    if not isinstance(terrain, TerrainParams):
        guided, terrain = terrain, TerrainParams()
        terrain.loop.rail_guide = guided
    steps = {_GYM: PERIOD} if spec.as_gym else _longest_steps(vehicle, spec)
    if spec.level in SPATIAL:
        vertical = _vertical_steps(vehicle, spec, bool(terrain.loop.rail_guide))
        vehicle.timing.settling_step = 2 * vertical[_HOP]
        steps |= vertical
    elif terrain.relief.bend > vehicle.ring.sharp_bend.min():
        steps[_KERB] = _RADIANS_PER_STEP * math.sqrt(vehicle.ring.sag.min() / GRAVITY)
    cause, longest = min(steps.items(), key=lambda item: item[1])
    if not longest >= SHORTEST_STEP:
        raise InputError(
            f"{spec.where}: {spec.name} would need steps of {longest:.1e} s, because of {cause}; "
            f"the shortest is {SHORTEST_STEP:g} s. Check the units of those values"
        )
    timing = vehicle.timing
    timing.rate = clock.rate
    timing.controls_per_tick = controls_per_tick(clock)
    timing.control_period = 1 / clock.rate / timing.controls_per_tick
    timing.steps_per_control = math.ceil(timing.control_period / min(clock.step, longest) - 1e-9)
    timing.step = timing.control_period / timing.steps_per_control
    longest_extrapolated = min(
        _EXTRAPOLATED_SHARE.get(mode, _DECAY_SHARE) * steps[mode] for mode in steps
    )
    short_enough = timing.step <= longest_extrapolated * (1 + 1e-9)
    own_stages = spec.on_fmu or spec.as_gym
    timing.may_extrapolate = not own_stages and short_enough
    timing.rolling_speed = _rolling_speed(vehicle, steps)
    if spec.on_fmu:  # the kernel returns after each step, and runs the controllers on each entry
        timing.controls_per_tick *= timing.steps_per_control
        timing.control_period, timing.steps_per_control = timing.step, 1
