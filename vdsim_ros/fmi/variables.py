"""The parameters, inputs and outputs that a vehicle has as an FMU."""

from pydantic.fields import FieldInfo

from vdsim_ros.fmi.contents import COMMAND, LONGEST_STEP, SHORTEST_STEP, FmuVariable
from vdsim_ros.fmi.outputs import OUTPUTS
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.commands import bounds
from vdsim_ros.sim.vehicle.signal_units import signal_unit
from vdsim_ros.spec.core.keys import limits, note

_STARTS = {
    "x": "The x of base_link in the map at the start.",
    "y": "The y of base_link in the map at the start.",
    "yaw": "The heading at the start, anticlockwise from +x.",
    "speed": "The speed at the start, negative in reverse.",
}
_STEP = "The internal step, of which each communication step must be a whole multiple."
SCENE_KEYS = (*(f"start.{name}" for name in _STARTS), "terrain.mu", "step")
"""The keys of a scene that are an FMU's parameters, under the same names."""

_STEERED = {
    "throttle": ("", "The throttle pedal."),
    "brake": ("", "The brake pedal."),
    "steer": ("rad", "The steering angle at the road wheels, positive to the left."),
    "gear": ("", "The selector: 1 is forward, with automatic shifts; 0 is neutral; -1 is reverse."),
}
_SKID_STEERED = {
    "speed": ("m/s", "The speed to hold, negative in reverse."),
    "yaw_rate": ("rad/s", "The yaw rate to hold, positive to the left."),
}


def _parameter(name: str, key: FieldInfo, value: float, meaning: str = "") -> FmuVariable:
    """Return the parameter that stands for a scene's key, with that key's unit and bounds."""
    within = {sign: float(limit) for sign, limit in limits(key)}
    meaning, unit = meaning or str(key.description), note(key).unit
    return FmuVariable(name, "parameter", meaning, unit, float(value), within["≥"], within["≤"])


def _parameters(car: Car) -> list[FmuVariable]:
    start, scene = car.spec.start, car.environment.scene
    of_start = [
        _parameter(f"start.{name}", type(start).model_fields[name], getattr(start, name) or 0, text)
        for name, text in _STARTS.items()
    ]
    friction = _parameter("terrain.mu", type(scene.terrain).model_fields["mu"], scene.terrain.mu)
    step = FmuVariable(
        "step", "parameter", _STEP, "s", scene.clock.step, SHORTEST_STEP, LONGEST_STEP
    )
    return [*of_start, friction, step]


def _inputs(car: Car) -> list[FmuVariable]:
    """Return the inputs, whose start values carry on the vehicle's first motion."""
    commands = _SKID_STEERED if car.spec.parts.steering.skids else _STEERED
    speed = car.spec.start_speed
    starts = {"gear": -1 if speed < 0 else 1, "speed": float(speed)}
    inputs = []
    for name, (unit, text) in commands.items():
        start = starts.get(name, 0.0)
        low, high = map(type(start), bounds(car, name))
        inputs.append(FmuVariable(COMMAND + name, "input", text, unit, start, low, high))
    return inputs


def variables_of(car: Car) -> list[FmuVariable]:
    """Return the variables of a vehicle, with its scene's values as the parameters' starts."""
    outputs = [
        FmuVariable(name, "output", OUTPUTS[name], signal_unit(name)) for name in car.signals
    ]
    return [*_parameters(car), *_inputs(car), *outputs]
