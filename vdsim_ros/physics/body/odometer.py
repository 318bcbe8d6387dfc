"""Dead reckoning, as a vehicle's own encoders would do it. It drifts as the wheels slip."""

from vdsim_ros.physics.chassis.steering import wheel_headings
from vdsim_ros.physics.jit.lanes import inline, maximum, pack, routine, total
from vdsim_ros.physics.numerics.elementary import cos_sin, hypot, wrap_angle
from vdsim_ros.physics.params import VehicleParams
from vdsim_ros.physics.state import STEER, VehicleState


@routine
def update_odometer(vehicle: VehicleParams, state: VehicleState) -> None:
    """Count what the wheels have turned since the last call."""
    odometer, steer = state.outputs.odometer, state.controls.value[STEER]
    forward = wheel_headings(vehicle.steering, steer).cos * vehicle.tire.radius
    forward = forward * vehicle.drivetrain.torque_share
    c, s = cos_sin(steer)
    curvature = s / (c * vehicle.chassis.wheelbase)
    distance = total(forward * (state.spin_angle - odometer.rolled))
    c, s = cos_sin(odometer.yaw + 0.5 * curvature * distance)
    odometer.x, odometer.y = odometer.x + c * distance, odometer.y + s * distance
    odometer.yaw, odometer.rolled = odometer.yaw + curvature * distance, state.spin_angle
    odometer.speed = total(forward * state.now.spin)
    odometer.yaw_rate = curvature * odometer.speed
    _measure_drift(state)


@inline
def _measure_drift(state: VehicleState) -> None:
    """Follow the true motion in the odometer's frame, which a teleport does not disturb."""
    odometer, true = state.outputs.odometer, pack(state.now.x, state.now.y, state.now.yaw, 0.0)
    moved = true - odometer.last
    c, s = cos_sin(odometer.exact[2] - odometer.last[2])
    turned = pack(
        c * moved[0] - s * moved[1], s * moved[0] + c * moved[1], wrap_angle(moved[2]), 0.0
    )
    exact = odometer.exact + turned
    odometer.exact, odometer.last = exact, true
    odometer.drift = maximum(odometer.drift, hypot(odometer.x - exact[0], odometer.y - exact[1]))
    odometer.yaw_drift = maximum(odometer.yaw_drift, abs(odometer.yaw - exact[2]))
