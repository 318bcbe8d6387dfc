"""A driver's eyes and hands: steering along a track, and the speed that its bends allow."""

from vdsim_ros.physics.driver.track_position import CURVATURE, between, place_on, track_value
from vdsim_ros.physics.jit.lanes import Real, clip, inline, maximum, minimum, routine, sqrt
from vdsim_ros.physics.jit.records import rows
from vdsim_ros.physics.numerics.elementary import atan
from vdsim_ros.physics.params import TrackParams, VehicleParams
from vdsim_ros.physics.state import VehicleState

_RETURN_TIME = 0.6 / 2.7**0.5  # s per √m of wheelbase: small vehicles answer sooner
_STEEPEST_APPROACH = 0.8  # rad
_SLIP_TRUST = 0.4


@inline
def lane_curvature(curvature: Real, offset: float) -> Real:
    """Of a line that runs `offset` to the left of one with this curvature."""
    return curvature / maximum(1.0 - curvature * offset, 0.2)


@routine
def steer_along(vehicle: VehicleParams, state: VehicleState, track: TrackParams) -> float:
    """Steer for the bend ahead, plus a critically damped return to the line."""
    driver, now, wheelbase = vehicle.driver, state.now, vehicle.chassis.wheelbase
    speed = maximum(abs(now.vx), 0.5)
    direction = 1.0 if state.command.direction >= 0.0 else -1.0
    ahead = place_on(track, state.track.station + now.vx * driver.steer_lag)
    bend = lane_curvature(track_value(track, ahead, CURVATURE), driver.lane_offset)

    seconds = _RETURN_TIME * sqrt(wheelbase) + 2.0 * driver.steer_lag
    reach = maximum(1.2 * wheelbase, speed * seconds)
    approach = 0.5 * (state.track.offset - driver.lane_offset) / reach
    approach = clip(approach, -_STEEPEST_APPROACH, _STEEPEST_APPROACH)
    # Trusting the real slip angle alone, the driver would not catch a sliding tail.
    usual_slip = -driver.rear_compliance * speed * speed * bend
    slip = usual_slip + _SLIP_TRUST * (atan(now.vy / speed) - usual_slip)
    course_error = direction * state.track.heading_error + slip
    curvature = bend - 2.0 * (approach + course_error) / reach

    steer: float = atan(wheelbase * curvature) + driver.understeer * speed * speed * curvature
    if now.vx > 2.0 * sqrt(wheelbase):  # slower, the tires hardly slip and this would only chatter
        steer += driver.yaw_feedback * wheelbase * (curvature - now.yaw_rate / speed)
    limit = vehicle.steering.max_angle
    clipped: float = clip(steer, -limit, limit)
    return clipped


@routine
def planned_speed(
    vehicle: VehicleParams, state: VehicleState, track: TrackParams
) -> tuple[float, float]:
    """The speed for this place and its rate of change, read as far ahead as the pedals lag."""
    driver, speed = vehicle.driver, state.now.vx
    profile, mu = rows(driver.speed_profile), minimum(state.driver.mu, 1.0)
    station = state.track.station + speed * driver.pedal_lag
    if not track.closed and station >= track.length - 0.01:
        return 0.0, 0.0
    place = place_on(track, station)
    target = sqrt(mu * between(profile, place.point, 1, place.fraction))
    slope = 0.5 * mu * (profile[place.point + 1] - profile[place.point]) / track.spacing
    return target, slope * clip(speed / maximum(target, 0.1), 0.0, 1.0)
