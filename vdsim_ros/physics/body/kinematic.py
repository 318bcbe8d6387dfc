"""The kinematic body of level K: a bicycle whose wheels do not slip.

Speed is its one degree of freedom. Friction limits the force along the road, not the cornering.
"""

from typing import NamedTuple

from vdsim_ros.physics.body import planar
from vdsim_ros.physics.body.outputs import observe_stance
from vdsim_ros.physics.body.planar import Footing, footing, hub_velocity, leave_feel
from vdsim_ros.physics.body.stance import body_acceleration, move_pose
from vdsim_ros.physics.chassis.drivetrain import roll_rigidly, wheel_torques
from vdsim_ros.physics.chassis.steering import to_wheels, wheel_headings
from vdsim_ros.physics.constants import TINY
from vdsim_ros.physics.jit.lanes import (
    Lanes,
    axle_sum,
    clip,
    inline,
    maximum,
    pack,
    routine,
    total,
)
from vdsim_ros.physics.numerics.elementary import cos_sin
from vdsim_ros.physics.params import SPEED_TABLE, Surroundings, VehicleParams
from vdsim_ros.physics.state import STEER, VehicleState
from vdsim_ros.physics.time_tables import scripted_speed, vehicle_time


class Balance(NamedTuple):
    """The acceleration along the path, and the tire forces (body axes) that this motion takes."""

    acceleration: float
    cg_ax: float
    cg_ay: float
    yaw_acceleration: float
    fx: Lanes
    fy: Lanes


@inline
def advance_stage(
    vehicle: VehicleParams, state: VehicleState, around: Surroundings, span: float
) -> None:
    start, now = state.start, state.now
    feet = footing(vehicle, state, around, True)
    balance = _balance(vehicle, state, feet, start.vx, span)
    leave_feel(state, feet, balance.fy, total(balance.fx), total(balance.fy))
    move_pose(feet.stance, start, now, span)
    speed = start.vx + span * balance.acceleration
    now.vx = speed if abs(speed) > 1e-12 else 0.0  # a stop leaves only rounding


skip_stage, check_hull = planar.skip_stage, planar.check_hull


@routine
def constrain(vehicle: VehicleParams, state: VehicleState) -> None:
    """The speed and the steering dictate the yaw rate and the spins."""
    now = state.now
    if vehicle.driver.speed_mode == SPEED_TABLE:
        now.vx = scripted_speed(vehicle, state, vehicle_time(vehicle, state))[0]
    c, s = cos_sin(state.controls.value[STEER])
    now.yaw_rate = now.vx * s / (c * vehicle.chassis.wheelbase)
    headings = wheel_headings(vehicle.steering, state.controls.value[STEER])
    now.spin = hub_velocity(vehicle.chassis, now, headings)[0] / vehicle.tire.radius


@inline
def catch_up(state: VehicleState) -> None:
    """Nothing: yaw is integrated."""


@routine
def _balance(
    vehicle: VehicleParams, state: VehicleState, feet: Footing, speed: float, span: float
) -> Balance:
    """Brakes stick: if they can stop `speed` within `span`, that is all they do."""
    chassis, now = vehicle.chassis, state.now
    free_x, free_y = body_acceleration(chassis, now, feet.stance)
    c, s = cos_sin(state.controls.value[STEER])
    outside = chassis.mass * free_x
    if feet.stance.yaw_moment != 0.0:  # in a turn, what would turn the car also drives it
        about_rear_axle = feet.stance.yaw_moment + chassis.mass * free_y * chassis.cg_x
        outside += about_rear_axle * s / (c * chassis.wheelbase)
    torques = wheel_torques(vehicle, state, feet.load, feet.vx)
    lowest, low = roll_rigidly(vehicle, torques, 1.0, feet.grip.peak_x, outside)
    highest, high = roll_rigidly(vehicle, torques, -1.0, feet.grip.peak_x, outside)
    acceleration = clip(-speed / span, lowest, highest)
    fx = low + (high - low) * ((acceleration - lowest) / maximum(highest - lowest, TINY))
    if vehicle.driver.speed_mode == SPEED_TABLE:
        acceleration = scripted_speed(vehicle, state, vehicle_time(vehicle, state))[1]
        missing = chassis.mass * acceleration - outside - total(fx)
        fx = fx + feet.load * (missing / maximum(total(feet.load), TINY))

    steer_rate = state.controls.change[STEER] * 2.0 / vehicle.timing.step
    turning = (acceleration * s / c + now.vx * steer_rate / (c * c)) / chassis.wheelbase
    cg_ax = acceleration - now.yaw_rate * now.yaw_rate * chassis.cg_x
    cg_ay = now.vx * now.yaw_rate + turning * chassis.cg_x
    side = chassis.mass * (cg_ay - free_y)
    front = (side * chassis.cg_x + chassis.inertia_yaw * turning) / chassis.wheelbase
    fy = pack(front, front, side - front, side - front) * feet.load
    return Balance(acceleration, cg_ax, cg_ay, turning, fx, fy / maximum(axle_sum(feet.load), TINY))


@routine
def place(vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> None:
    constrain(vehicle, state)
    for _ in range(30):  # loads and forces depend on each other
        feet = footing(vehicle, state, around, True)
        balance = _balance(vehicle, state, feet, state.now.vx, vehicle.timing.step)
        force_x, force_y = total(balance.fx), total(balance.fy)
        state.last_evaluation.force_x.value, state.last_evaluation.force_y.value = force_x, force_y
        leave_feel(state, feet, balance.fy, force_x, force_y)


@routine
def observe(vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> None:
    out, wheels = state.outputs.body, state.outputs.wheels
    feet = footing(vehicle, state, around, False)
    balance = _balance(vehicle, state, feet, state.now.vx, vehicle.timing.step)
    observe_stance(vehicle, state, feet.stance, feet.headings, feet.load)
    out.cg_ax, out.cg_ay = balance.cg_ax, balance.cg_ay
    state.outputs.frames.angular_acceleration = pack(0.0, 0.0, balance.yaw_acceleration, 0.0)
    wheels.fx, wheels.fy = to_wheels(feet.headings, balance.fx, balance.fy)
