"""Warnings about vehicles that are legal but unlikely to be what was meant."""

from collections.abc import Iterator

from vdsim_ros.physics.constants import GRAVITY
from vdsim_ros.spec.scene.driver import Driver
from vdsim_ros.spec.vehicle.parts import Chassis, Parts
from vdsim_ros.spec.vehicle.tire import TireKeys


def chassis_warnings(chassis: Chassis) -> Iterator[str]:
    """Yield a warning for each implausible inertia or dimension of a chassis."""
    usual_inertia = chassis.mass * chassis.cg_to_front_axle * chassis.cg_to_rear_axle
    if not 0.3 < chassis.inertia_yaw / usual_inertia < 3:
        yield (
            f"inertia_yaw is {chassis.inertia_yaw:g} kg·m², where mass and axle positions "
            f"suggest about {usual_inertia:.3g}"
        )
    half_track = min(chassis.track_front, chassis.track_rear) / 2
    if chassis.cg_height > 2 * half_track:
        yield f"with its cg_height it would tip over at {half_track / chassis.cg_height:.2f} g"
    if chassis.cg_height > chassis.height:
        yield "cg_height is above the roof (height)"
    if chassis.wheelbase > chassis.length:
        yield "wheelbase is longer than the body (length)"


def tire_warnings(tire: TireKeys) -> Iterator[str]:
    """Yield a warning for each implausible coefficient of a tire."""
    if tire.rolling_resistance > 0.1:
        yield f"rolling_resistance is {tire.rolling_resistance:g}; on a road it is near 0.01"
    if tire.load_sensitivity > 0:
        yield "load_sensitivity is positive, so friction rises with load; in real tires it falls"
    for curve in (tire.longitudinal, tire.lateral):
        if tire.backend == "mf96" and curve and curve.D > 3:
            yield f"D is {curve.D:g}; it is a friction coefficient, near 1"


def plausibility_warnings(parts: Parts, driver: Driver | None = None) -> Iterator[str]:
    """Yield the warnings about a vehicle's parts, alone and together, and about its driver."""
    chassis, drivetrain = parts.chassis, parts.drivetrain
    yield from chassis_warnings(chassis)
    radius = (parts.tire_front if drivetrain.layout == "fwd" else parts.tire_rear).radius
    gearing = drivetrain.gear_ratios[0] * drivetrain.final_drive_ratio / radius
    reflected_mass = drivetrain.engine_rotational_inertia * gearing**2
    if reflected_mass > chassis.mass:
        yield (
            f"engine_rotational_inertia acts as {reflected_mass:.4g} kg in first gear, more than "
            f"the vehicle's mass of {chassis.mass:g} kg; it is meant at the crank"
        )
    weight = chassis.mass * GRAVITY
    if (pull := max(row[1] for row in drivetrain.torque_curve) * gearing / weight) < 0.05:
        yield f"the drivetrain gives only {pull:.3f} g in first gear"
    if (braking := parts.brakes.max_torque / radius / weight) < 0.3:
        yield f"the brakes give only {braking:.2f} g; max_torque is for all four wheels"

    tires = {"tire_front": parts.tire_front, "tire_rear": parts.tire_rear}
    for (slot, tire), axle_load in zip(tires.items(), chassis.axle_loads, strict=True):
        yield from (f"{slot}: {warning}" for warning in tire_warnings(tire))
        load = axle_load / 2
        if tire.backend == "mf96" and not 1 / 3 < load / (tire.nominal_load or load) < 3:
            yield f"{slot} carries {load:.4g} N, far from its nominal_load of {tire.nominal_load:g}"
        if load / tire.vertical_stiffness > 0.3 * tire.radius:
            yield f"{slot} is pressed flat by {load / tire.vertical_stiffness:.3g} m at rest"
        if tire.radius > chassis.wheelbase / 2:
            yield f"{slot}: with a radius of {tire.radius:g} m, front and rear wheels overlap"

    if driver and not isinstance(driver.steer, str):
        rows = driver.steer if isinstance(driver.steer, list) else [[0.0, driver.steer]]
        if (most := max(abs(row[1]) for row in rows)) > parts.steering.max_angle:
            yield (
                f"the driver steers {most:g} rad, which is clamped to the lock of "
                f"{parts.steering.max_angle:.3g}; for degrees, write steer_deg"
            )
