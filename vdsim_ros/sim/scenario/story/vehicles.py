"""A scenario's vehicles, whose built-in driver carries out the actions until commands take over."""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vdsim_ros.errors import InputError
from vdsim_ros.formats.openscenario.entities import EntityPlan
from vdsim_ros.formats.tracks.track_file import TrackLine
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.state import DriverState
from vdsim_ros.physics.traffic.actor_state import ON_HEADING, ON_TRAJECTORY, ActorState
from vdsim_ros.physics.transition import Transition, begin_transition, transition_at
from vdsim_ros.sim.environment.plan_curve import PlanCurve
from vdsim_ros.sim.environment.roads.lane_track import LaneTrack, smoothed
from vdsim_ros.sim.environment.track import Track
from vdsim_ros.sim.scenario.story.entity import Entity
from vdsim_ros.sim.scenario.story.places import MapPlace, nearest_lane
from vdsim_ros.sim.traffic.actor import Actor
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.lane_start import track_from
from vdsim_ros.sim.vehicle.script_changes import script_time
from vdsim_ros.spec.scene.start import Start

_BEHIND, _STRAIGHT_ON = 50.0, 2000.0  # m of line for a vehicle that goes straight on
_SPACING = 0.5  # m between the points of a line that is not along lanes with their traffic
_ABOVE_GROUND = 1.0  # m; a start takes the highest storey below this height over its own
_SHARPEST = math.radians(150)


class VehicleGuide(NamedTuple):
    """What the scenario has last given a vehicle to follow."""

    actor: Actor
    direction: int
    """This is -1 if the vehicle faces against its trajectory, and else 1."""
    track: Track


def trajectory_stations(guide: VehicleGuide, stations: ArrayLike) -> Doubles:
    """Return about how far along its trajectory a vehicle is at some stations of its line."""
    assert guide.actor.trajectory is not None
    shares = np.asarray(stations) / guide.track.length
    shares = shares if guide.direction > 0 else 1 - shares
    return np.asarray(
        (shares % 1 if guide.track.closed else shares) * guide.actor.trajectory.length
    )


def stand_in(car: Car, plan: EntityPlan, guide: VehicleGuide) -> Entity:
    """Return an entity that has a vehicle's present motion."""
    state, body = ActorState(), car.state.outputs.body
    signals, entity = state.signals, Entity(plan, guide.actor, state, car.environment)
    entity.is_vehicle, entity.can_jump = True, False
    state.age = state.lateral_time = script_time(car)
    signals.x, signals.y, signals.z, signals.yaw = body.x, body.y, body.z, body.yaw
    state.speed.target = signals.speed = math.copysign(math.hypot(body.vx, body.vy), body.vx)
    if guide.actor.trajectory:
        state.guidance, state.direction = ON_TRAJECTORY, guide.direction
        near = float(trajectory_stations(guide, car.state.track.station))
        state.distance = float(guide.actor.trajectory.locate(entity.point, near).real)
    else:
        lane, state.guidance = None, ON_HEADING
        if car.state.driver.has_new_lane and _has_reached_its_offset(car):
            # Its lane is the one that the driver keeps to, however far beside it.
            beside = cmath.rect(car.state.track.offset, body.yaw + math.pi / 2)
            lane = nearest_lane(car.environment, MapPlace(entity.point - beside, body.yaw, body.z))
        entity.keep_lane(lane)
    entity.has_new_line = False
    return entity


def _has_reached_its_offset(car: Car) -> bool:
    offset = car.state.driver.offset
    return bool(transition_at(offset, script_time(car))[0] == offset.target)


def _track_of(entity: Entity, car: Car) -> Track:
    """Return the line that a driver follows for an entity, in the direction that it faces."""
    network, state = car.environment.road, entity.state
    if network and (lane := entity.lane) and state.direction > 0:
        route = entity.actor.route[state.route_step :]
        return track_from(car.spec, network, lane, route)
    way = entity.way()
    first, last = 0.0, way.length
    if not (entity.actor.trajectory or way.is_loop):
        here = entity.station(way)
        first, last = here - _BEHIND, max(here + _STRAIGHT_ON, min(last, here + 10 * _STRAIGHT_ON))
    check_drivable(way, entity.name)
    stations = np.linspace(first, last, max(math.ceil((last - first) / _SPACING), 3) + 1)
    points = way.at(stations[:-1] if way.is_loop else stations)[0]
    points = points[:: state.direction if entity.actor.trajectory else 1]
    rows: Doubles = np.column_stack([points.real, points.imag])
    return Track(TrackLine(smoothed(rows, way.is_loop), None, way.is_loop))


def check_drivable(way: PlanCurve, name: str) -> None:
    """Refuse a line that turns back at a point, since a driver follows one in a single gear."""
    turns = np.diff(way.headings, append=way.headings[0 if way.is_loop else -1])
    if (is_back := np.cos(turns) < math.cos(_SHARPEST)).any():
        point = way.points[is_back.argmax()]
        raise InputError(
            f"the vehicle {name} cannot drive a line that turns back, as at "
            f"({point.real:g}, {point.imag:g}); give it a trajectory for each direction"
        )


def start_of(entity: Entity) -> Start:
    """Return an entity's pose and speed as the keys of a start."""
    signals = entity.state.signals
    yaw, z = math.remainder(signals.yaw, math.tau), signals.z + _ABOVE_GROUND
    return Start(x=signals.x, y=signals.y, z=z, yaw=yaw, speed=min(max(entity.speed, -200), 200))


def guide_of(entity: Entity, car: Car) -> VehicleGuide:
    """Return what a vehicle is to follow in an entity's place."""
    return VehicleGuide(entity.actor, entity.state.direction, _track_of(entity, car))


def _copy(change: Transition, into: Transition, duration: float) -> None:
    begin_transition(into, change.start, change.target, change.began, duration, change.shape)


def instruct(driver: DriverState, entity: Entity) -> None:
    """Give a driver the changes of speed and of offset that an entity has begun."""
    state = entity.state
    if entity.has_new_speed:
        _copy(state.speed, driver.speed, state.speed.duration)
    if entity.has_new_line or entity.has_new_offset:
        _copy(state.offset, driver.offset, state.offset.duration)


def withhold(driver: DriverState, active: tuple[bool, bool]) -> None:
    """Keep from commands the steering or the speed, unless the controller is `active` in it."""
    driver.steering_withheld, driver.speed_withheld = not active[0], not active[1]


def is_same_line(one: Track | None, other: Track) -> bool:
    """Tell whether two tracks are the same line along lanes."""
    return one is other or (
        isinstance(one, LaneTrack) and isinstance(other, LaneTrack) and one.route == other.route
    )
