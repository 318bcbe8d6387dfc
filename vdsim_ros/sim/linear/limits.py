"""The vehicles and motions that have no linear model, and the notes on what a model leaves out."""

import math
from collections.abc import Sequence

import numpy as np

from vdsim_ros.physics.chassis.drivetrain import OVERRUN_PEDAL
from vdsim_ros.physics.params import LOOP, TerrainParams
from vdsim_ros.physics.state import STEER, THROTTLE
from vdsim_ros.physics.tire.contact_force import REST_SPEED
from vdsim_ros.sim.linear.coordinates import CHANNELS, SMALL_PEDAL
from vdsim_ros.sim.linear.probe import dampers_at_kink
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.commands import bounds
from vdsim_ros.sim.vehicle.halts import halt_of

_MOST_SLIP_ANGLE, _MOST_SLIP_RATIO = 0.3, 0.3
_MOST_TILT = math.radians(45)


def why_not_linear(car: Car) -> str | None:
    """Return why a vehicle has no linear model at present, or None if it has one."""
    return _unsupported(car) or _bad_motion(car) or _switching(car)


def _unsupported(car: Car) -> str | None:
    if car.spec.on_fmu:
        return "it has an FMU tire, whose state cannot be copied"
    if car.spec.as_gym:
        return "it moves by the F1TENTH gym's discrete equations; use the blueprint f1tenth"
    if car.params.skid.in_use:
        return "skid steer is not supported"
    if car.command.by_torque or car.command.wheel_brakes.any():
        return "commands of wheel_torques and wheel_brakes are not supported; use the pedals"
    return None


def _bad_motion(car: Car) -> str | None:
    state, ground = car.state, TerrainParams(car.terrain.params)
    body, wheels = state.outputs.body, state.outputs.wheels
    if state.halted:
        halt = halt_of(car)
        return halt.text if halt else "a collision has halted it"
    if lifted := int(np.sum(wheels.fz <= 0)):
        return "it is airborne" if lifted == 4 else f"it is partly airborne, on {4 - lifted} wheels"
    tilted = math.cos(body.roll) * math.cos(body.pitch) < math.cos(_MOST_TILT)
    if tilted or state.last_evaluation.body_on_ground or ground.kind == LOOP:
        return "it is tilted by more than 45°, has its body on the ground, or is on a loop"
    if body.speed >= REST_SPEED and (angle := abs(wheels.alpha).max()) > _MOST_SLIP_ANGLE:
        return f"it is spinning or sliding, with a slip angle of {angle:.2f} rad"
    if abs(body.vx) < REST_SPEED:
        return f"it is slower than {REST_SPEED} m/s, where tires and brakes stick; give it a speed"
    if (ratio := abs(wheels.kappa).max()) > _MOST_SLIP_RATIO:
        return f"a wheel is spinning or locking, with a slip ratio of {ratio:.2f}"
    if ground.roughness.cells or state.nearby_ground.near:
        return "it is on rough or sharp ground; linearize it on smooth ground"
    return None


def _switching(car: Car) -> str | None:
    state = car.state
    if state.gearbox.engaged < 1:
        return "it is shifting gear; try again when the shift is over"
    if state.assists.acting or (state.hydraulics.working and state.hydraulics.modulated.any()):
        return "ABS, traction control or stability control is acting"
    if state.faults.in_force:
        return "an actuator or a tire has a fault"
    return None


def notes_on(car: Car, inputs: Sequence[str]) -> tuple[str, ...]:
    """Return a sentence for each thing about this vehicle and motion that its model leaves out."""
    params, controls, notes = car.params, car.state.controls, []
    for name in inputs:
        lane = CHANNELS[name]
        for bound, side in zip(bounds(car, name), ("above", "below"), strict=True):
            if abs(controls.delayed[lane] - bound) < SMALL_PEDAL:
                notes.append(f"The {name} is at its limit, so the model holds {side} {bound:g}.")
        if params.controls.delay[lane]:
            notes.append(f"The {name} has a dead time, which is in `delays` and in `discrete`.")
    overrun = params.drivetrain.engine_braking and controls.value[THROTTLE] < OVERRUN_PEDAL
    on_rate_limit = abs(controls.change[STEER]) >= 0.999 * params.controls.max_change[STEER]
    conditions = {
        f"Engine braking adds to the throttle's gain, up to a throttle of {OVERRUN_PEDAL} only.": (
            overrun and "throttle" in inputs
        ),
        "The steering is at its rate limit, which the model lacks.": on_rate_limit,
        "The steering's backlash counts as taken up.": params.steering.gear.half_backlash,
        f"The gearbox stays in gear {car.state.gearbox.gear}.": params.drivetrain.ratios.count > 1,
        "The assists are left out.": params.assists.enabled,
        "Dampers at rest have the mean of their two rates.": dampers_at_kink(car).any(),
        "The tires keep their present temperatures.": params.tire.effects.tread_warming.any(),
        "The ground is not level, so the model holds for this place and direction.": (
            not TerrainParams(car.terrain.params).level
        ),
    }
    return (*notes, *(note for note, applies in conditions.items() if applies))
