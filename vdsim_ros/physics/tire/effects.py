"""The extended effects: turn slip and parking torque, temperature, and the rolling radius."""

from vdsim_ros.physics.constants import TINY
from vdsim_ros.physics.jit.lanes import Lanes, Real, clip, inline, maximum, minimum, routine, where
from vdsim_ros.physics.jit.records import Doubles, doubles, store
from vdsim_ros.physics.numerics.elementary import atan, exp
from vdsim_ros.physics.numerics.relaxation import relaxed
from vdsim_ros.physics.params import EffectParams, TireParams, VehicleParams
from vdsim_ros.physics.state import STEER, VehicleState
from vdsim_ros.physics.tire.rolling_resistance import rolling_torque
from vdsim_ros.physics.tire.steady_curve import Grip

_ROAD_SHARE = 0.5  # of the heat of sliding goes into the road
_SLOWEST = 0.1  # m/s; turn slip is never measured against less


@routine
def rolling_radius(tire: TireParams, load: Lanes, spin: Lanes) -> Lanes:
    of = tire.effects
    pressed = of.radius_D * atan(of.radius_B * load) + of.radius_F * load
    grown = minimum(of.growth * spin * spin, 0.1 * tire.radius)
    radius: Lanes = tire.radius + grown - minimum(pressed, 0.3 * tire.radius)
    return radius


@inline
def twist_rate(vehicle: VehicleParams, state: VehicleState) -> Lanes:
    """How fast each wheel turns about the road's normal."""
    steering: float = state.controls.change[STEER] * 2.0 / vehicle.timing.step
    return state.now.yaw_rate + vehicle.steering.steered * steering


@inline
def thermal_grip(effects: EffectParams, tread: Lanes) -> Real:
    away = (tread - effects.optimum) * effects.inverse_window
    return 1.0 - effects.grip_loss * (1.0 - exp(-minimum(away * away, 100.0)))


@routine
def advance_effects(
    vehicle: VehicleParams, state: VehicleState, grip: Grip, vx: Lanes, sliding_power: Lanes
) -> None:
    """By one step."""
    of, tires, step = vehicle.tire.effects, state.tires, vehicle.timing.step
    twisting = of.twist_stiffness * twist_rate(vehicle, state)
    most = maximum(of.parking_arm * grip.peak_y, TINY)
    decay = abs(twisting) / most + of.twist_decay * abs(vx)
    twisted = clip(tires.held_mz, -most, most)
    tires.held_mz = where(
        vehicle.tire.external > 0.0, tires.held_mz, relaxed(twisted, -twisting, decay, step)
    )

    inward = of.conductance * (tires.tread - tires.carcass)
    outward = (of.cooling + of.cooling_speed * abs(vx)) * (tires.tread - of.ambient)
    flexing = rolling_torque(vehicle, grip.load, vx) * abs(state.now.spin)
    tires.tread = tires.tread + step * of.tread_warming * (
        (1.0 - _ROAD_SHARE) * sliding_power - inward - outward
    )
    tires.carcass = tires.carcass + step * of.carcass_warming * (flexing + inward)
    tires.grip = thermal_grip(of, tires.tread)


@routine
def observe_effects(vehicle: VehicleParams, state: VehicleState) -> None:
    of, tires, outputs = vehicle.tire.effects, state.tires, doubles(state.outputs, 0)
    turn_slip = twist_rate(vehicle, state) / maximum(abs(state.last_evaluation.hub_speed), _SLOWEST)
    radius = rolling_radius(vehicle.tire, state.outputs.wheels.fz, state.now.spin)
    at = _show(of, outputs, of.first_signal, 1, turn_slip)
    at = _show(of, outputs, at, 2, tires.held_mz)
    at = _show(of, outputs, at, 4, of.pressure)
    at = _show(of, outputs, at, 8, tires.tread)
    at = _show(of, outputs, at, 16, tires.carcass)
    _show(of, outputs, at, 32, radius)


@inline
def _show(effects: EffectParams, outputs: Doubles, at: int, bit: int, values: Lanes) -> int:
    if not effects.shown & bit:
        return at
    store(outputs, at, values)
    return at + 4
