"""Wheel odometry: dead reckoning from the driven wheels' rotation and the steering angle.

The pose is that of the textbook kinematic bicycle, integrated at the heading halfway along each
arc. Like a real odometer's, it drifts as the wheels slip. The measure of that drift is our own.
"""

from vdsim_ros.physics.chassis.steering import wheel_headings
from vdsim_ros.physics.jit.lanes import inline, maximum, pack, routine, total
from vdsim_ros.physics.numerics.elementary import cos_sin, hypot, wrap_angle
from vdsim_ros.physics.params import VehicleParams
from vdsim_ros.physics.state import STEER, VehicleState


@routine
def update_odometer(vehicle: VehicleParams, state: VehicleState) -> None:
    """Advance the odometer by the distance that the wheels have rolled since the last call."""
    odometer, steer = state.outputs.odometer, state.controls.value[STEER]
    # Each driven wheel counts by its share of the drive torque.
    metres_per_radian = wheel_headings(vehicle.steering, steer).cos * vehicle.tire.radius
    metres_per_radian = metres_per_radian * vehicle.drivetrain.torque_share
    c, s = cos_sin(steer)
    curvature = s / (c * vehicle.chassis.wheelbase)
    distance = total(metres_per_radian * (state.spin_angle - odometer.rolled))
    c, s = cos_sin(odometer.yaw + 0.5 * curvature * distance)
    odometer.x, odometer.y = odometer.x + c * distance, odometer.y + s * distance
    odometer.yaw = odometer.yaw + curvature * distance
    odometer.rolled = state.spin_angle
    odometer.speed = total(metres_per_radian * state.now.spin)
    odometer.yaw_rate = curvature * odometer.speed
    _measure_drift(state)


@inline
def _measure_drift(state: VehicleState) -> None:
    """Update the greatest errors of the odometer's position and yaw.

    The true motion is accumulated in the odometer's frame, which a teleport does not disturb.
    """
    odometer = state.outputs.odometer
    true_pose = pack(state.now.x, state.now.y, state.now.yaw, 0.0)
    moved_in_map = true_pose - odometer.last
    c, s = cos_sin(odometer.exact[2] - odometer.last[2])
    moved_in_odom = pack(
        c * moved_in_map[0] - s * moved_in_map[1],
        s * moved_in_map[0] + c * moved_in_map[1],
        wrap_angle(moved_in_map[2]),
        0.0,
    )
    exact = odometer.exact + moved_in_odom
    odometer.exact, odometer.last = exact, true_pose
    odometer.drift = maximum(odometer.drift, hypot(odometer.x - exact[0], odometer.y - exact[1]))
    odometer.yaw_drift = maximum(odometer.yaw_drift, abs(odometer.yaw - exact[2]))
