"""The speeds that `speed: auto` aims for: a lap solved on the driver's lane, over the terrain."""

import math

import numpy as np

from vdsim_ros.physics.driver.path_control import lane_curvature
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.params import VehicleParams
from vdsim_ros.sim.environment.terrain import Terrain
from vdsim_ros.sim.environment.track import Track
from vdsim_ros.sim.vehicle.lap_solver import Road, solve_lap
from vdsim_ros.spec.scene.driver import Driver
from vdsim_ros.spec.vehicle.parts import Parts

_STEER_RATE_SHARE = 0.8  # the share of the steering's `max_rate` that the plan may use


def _smoothed(slopes: Doubles, points: float) -> Doubles:
    """Smooth slopes over about a wheelbase of `points`, since a vehicle follows nothing shorter."""
    from scipy.ndimage import gaussian_filter1d

    smooth: Doubles = gaussian_filter1d(np.nan_to_num(slopes), min(points, 200.0), mode="nearest")
    return smooth


def _steer_per_metre(track: Track, steer: Doubles, wheelbase: float) -> Doubles:
    """Return how fast the steering angle changes along the track, over a wheelbase or more.

    Where an arc meets a straight, the change between two points depends only on their spacing.
    """
    reach = max(wheelbase / 2, track.spacing)
    period = track.length if track.closed else None
    behind, ahead = (
        np.interp(track.stations + shift, track.stations, steer, period=period)
        for shift in (-reach, reach)
    )
    return np.asarray(np.abs(ahead - behind) / (2 * reach))


def lane_road(parts: Parts, driver: Driver, track: Track, terrain: Terrain) -> Road:
    """Return the driver's lane as a lap solver's road, with the terrain's slopes and friction.

    The speed is also limited by the road's limit, and to that at which the steering can follow
    the lane's changes of curvature.
    """
    wheelbase, half_track = parts.chassis.wheelbase, parts.chassis.track_front / 2
    x, y = track.beside(driver.offset)
    storey = track.storey() if terrain.road else None
    curvature = lane_curvature(track.curvature, driver.offset)
    heights, friction = terrain.sample(x, y, storey)
    grade = _smoothed(np.gradient(heights, track.spacing), wheelbase / track.spacing)
    left = terrain.sample(*track.beside(driver.offset + half_track), storey)[0]
    right = terrain.sample(*track.beside(driver.offset - half_track), storey)[0]
    steer_per_metre = _steer_per_metre(track, np.arctan(wheelbase * curvature), wheelbase)
    steer_rate = _STEER_RATE_SHARE * (parts.steering.max_rate or math.inf)
    steering_limit = steer_rate / np.maximum(steer_per_metre, 1e-9)
    return Road(
        stations=np.r_[0.0, np.cumsum(np.hypot(np.diff(x), np.diff(y)))],
        curvature=curvature,
        closed=track.closed,
        grade=grade,
        bank=_smoothed((left - right) / (2 * half_track), wheelbase / track.spacing),
        dip=np.gradient(grade, track.spacing),
        mu=driver.grip * np.nan_to_num(friction, nan=1.0),
        max_speed=np.minimum(
            np.minimum(steering_limit, track.speed_limit), driver.max_speed or math.inf
        ),
    )


def plan_speeds(
    vehicle: VehicleParams, parts: Parts, driver: Driver, track: Track, terrain: Terrain
) -> Doubles:
    """Return the squared speed at each of the track's points. An open track ends at rest."""
    return solve_lap(vehicle, lane_road(parts, driver, track, terrain), end_speed=0.0).speed ** 2
