"""What follows from a vehicle's parts without driving it."""

import math
from dataclasses import dataclass

from vdsim_ros.physics.constants import GRAVITY
from vdsim_ros.physics.params import VehicleParams
from vdsim_ros.physics.tire.steady_curve import tire_grip


@dataclass(frozen=True)
class Handling:
    """At rest on level ground. Pairs are the front and the rear axle."""

    axle_loads: tuple[float, float]
    cornering_stiffnesses: tuple[float, float]
    understeer: float
    """Extra steering per lateral acceleration, in rad per m/s², from the tires' slopes alone."""
    turning_radius: float
    """Of the rear axle's centre, at full lock and walking pace."""
    kerb_radius: float
    """The same, of the outer front wheel."""


def handling_of(vehicle: VehicleParams) -> Handling:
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
