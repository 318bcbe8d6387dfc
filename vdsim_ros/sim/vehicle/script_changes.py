"""The changes that an event makes to what a scripted driver does."""

from functools import partial

from vdsim_ros.errors import InputError
from vdsim_ros.physics.driver.path_control import lane_centre
from vdsim_ros.physics.params import MOST_LANES_ASIDE, TrackParams
from vdsim_ros.physics.time_tables import vehicle_time
from vdsim_ros.physics.transition import transition_at
from vdsim_ros.sim.environment.roads.neighbours import LANES_ASIDE
from vdsim_ros.sim.vehicle.car import Car

_LEAST_LANE_STEP = 0.05  # m between two lanes' centres


def script_time(car: Car) -> float:
    """Return the seconds that a vehicle has driven, which is the clock of its script."""
    return vehicle_time(car.params, car.state)


def enter_lane(car: Car, lanes: int) -> float:
    """Have the driver aim at the lane that is so many to the left of the one that it aims at.

    Return how far to the left of that lane's centre it has been aiming until now.
    """
    driver = car.state.driver
    centre_of = partial(lane_centre, TrackParams(car.arrays[-1]), car.state.track.station)
    offset = target = car.params.driver.lane_offset
    if driver.has_new_lane:
        offset, target = transition_at(driver.offset, script_time(car))[0], driver.offset.target
    lane = driver.lane
    if lanes:  # its offset may have taken it into another lane
        aim = centre_of(driver.lane) + target
        lane = lanes + min(LANES_ASIDE, key=lambda each: abs(centre_of(each) - aim))
    if abs(lane) > MOST_LANES_ASIDE:
        raise InputError(f"{car.name} can move at most {MOST_LANES_ASIDE} lanes from its first")
    inner = lane - 1 if lane > 0 else lane + 1
    if lanes and lane and abs(centre_of(lane) - centre_of(inner)) < _LEAST_LANE_STEP:
        raise no_lane_error(car.name, lanes)
    offset += centre_of(driver.lane) - centre_of(lane)
    driver.has_new_lane, driver.lane = 1, lane
    return float(offset)


def no_lane_error(name: str, lanes: int) -> InputError:
    """Return the error for a change by so many lanes to the left, where there is no such lane."""
    how_far = "" if abs(lanes) == 1 else f" that is {abs(lanes)} lanes"
    return InputError(f"{name} has no lane{how_far} to its {'left' if lanes > 0 else 'right'}")
