"""The handling figures that follow from a vehicle's parts without driving it."""

import math
from dataclasses import dataclass

from vdsim_ros.physics.constants import GRAVITY
from vdsim_ros.physics.params import VehicleParams
from vdsim_ros.physics.tire.steady_curve import tire_grip


@dataclass(frozen=True)
class Handling:
    """A vehicle's handling figures, at its static loads on level ground.

    A pair is the front and the rear axle. Loads are in N, and stiffnesses in N/rad per axle.
    """

    axle_loads: tuple[float, float]
    cornering_stiffnesses: tuple[float, float]
    understeer: float
    """The understeer gradient, in rad per m/s², from the tires' slopes alone."""
    turning_radius: float
    """The radius in m of the path of the rear axle's centre, at full lock and walking pace."""
    kerb_radius: float
    """The radius in m of the outer front wheel's path in the same turn."""


def handling_of(vehicle: VehicleParams) -> Handling:
    """Return the figures by the textbook linear single-track model and Ackermann geometry."""
    chassis = vehicle.chassis
    load = 2 * chassis.static_load
    stiffness = 2 * tire_grip(vehicle.tire, chassis.static_load, 1.0).stiffness_y
    radius = chassis.wheelbase / math.tan(vehicle.steering.max_angle)
    return Handling(
        axle_loads=(float(load[0]), float(load[2])),
        cornering_stiffnesses=(float(stiffness[0]), float(stiffness[2])),
        understeer=float(load[0] / stiffness[0] - load[2] / stiffness[2]) / GRAVITY,
        turning_radius=radius,
        kerb_radius=math.hypot(radius + chassis.wheel_y[0], chassis.wheelbase),
    )
