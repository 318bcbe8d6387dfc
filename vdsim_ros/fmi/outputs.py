"""The meaning of each signal that a vehicle can report without a track or traffic."""

from vdsim_ros.physics.constants import WHEELS

_OF_VEHICLE = {
    "t": "The simulated time",
    "roll": "The roll angle; the order of rotation is yaw, pitch, roll",
    "pitch": "The pitch angle, negative with the nose up",
    "yaw": "The heading, anticlockwise from +x and not wrapped",
    "speed": "The magnitude of the velocity of base_link",
    "sideslip": "The sideslip angle at the centre of gravity",
    "steer": "The steering angle after the actuator, positive to the left",
    "throttle": "The throttle after the actuator, from 0 to 1",
    "brake": "The brake pedal after the actuator, from 0 to 1",
    "gear": "The gear: -1 in reverse, 0 in neutral, or the forward gear from 1",
    "engine_speed": "The crankshaft's speed, never below idle",
    "collision": "1 if the body has touched the ground in the last internal step",
    "cones_hit": "The number of cones touched, of which an FMU has none",
    "abs_active": "1 if ABS has acted in the last internal step",
    "traction_active": "1 if traction control has acted in the last internal step",
    "stability_active": "1 if stability control has acted in the last internal step",
    "energy_used": "The energy taken from the battery",
    "energy_recovered": "The energy returned to the battery",
}
_PER_AXIS = {
    "{}": "The {} of base_link, on the ground under the rear axle, in the map",
    "v{}": "The velocity of base_link along the body's {} axis",
    "cg_{}": "The {} of the centre of gravity in the map",
    "cg_v{}": "The velocity of the centre of gravity along the body's {} axis",
    "cg_a{}": "The acceleration of the centre of gravity along the body's {} axis",
}
_PER_WHEEL = {
    "fx": "The force on the tire along the wheel",
    "fy": "The force on the tire across the wheel",
    "fz": "The force on the tire normal to the ground",
    "mz": "The aligning moment",
    "kappa": "The slip ratio",
    "alpha": "The slip angle",
    "camber": "The camber, right-handed about x",
    "omega": "The wheel's spin",
    "steer": "The wheel's own steering angle",
    "brake_torque": "The most torque that the friction brake applies at present",
    "travel": "The suspension's compression",
    "mu": "The road's friction factor",
    "contact": "1 if the wheel carries load",
    "turn_slip": "The wheel's yaw rate divided by its speed",
    "twist_torque": "The part of mz that comes from twisting the contact patch",
    "pressure": "The inflation pressure",
    "tread_temperature": "The temperature of the tread",
    "carcass_temperature": "The temperature of the carcass",
    "rolling_radius": "The effective rolling radius",
}
_CORNERS = dict(zip(WHEELS, ("front left", "front right", "rear left", "rear right"), strict=True))

OUTPUTS: dict[str, str] = {
    **{name: f"{text}." for name, text in _OF_VEHICLE.items()},
    **{
        name.format(axis): f"{text.format(axis)}."
        for name, text in _PER_AXIS.items()
        for axis in "xyz"
    },
    **{
        f"{angle}_rate": f"The angular velocity about the body's {axis} axis."
        for angle, axis in zip(("roll", "pitch", "yaw"), "xyz", strict=True)
    },
    **{
        f"{name}_{wheel}": f"{text}, at the {corner}."
        for name, text in _PER_WHEEL.items()
        for wheel, corner in _CORNERS.items()
    },
}
"""The description of each signal, by its name."""
