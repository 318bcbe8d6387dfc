"""One entity as an action changes it.

An actor's entity is a view of its state. A vehicle's is an actor that stands in for it while the
action runs, after which `vehicles.py` passes the changes on to its driver.
"""

import cmath
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from vdsim_ros.errors import InputError
from vdsim_ros.formats.openscenario.entities import EntityPlan
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.roads.lines import NO_LINE
from vdsim_ros.physics.roads.locating import ALONG_LANE
from vdsim_ros.physics.traffic.actor_state import (
    ON_HEADING,
    ON_LANE,
    ON_TRAJECTORY,
    RECORDED,
    ActorState,
)
from vdsim_ros.physics.transition import LINEAR, begin_transition, is_under_way, transition_at
from vdsim_ros.sim.driving_logs import EVENT_LOG
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.environment.plan_curve import PlanCurve
from vdsim_ros.sim.environment.roads.coordinates import LaneSequence, sequence_ahead
from vdsim_ros.sim.environment.roads.network import LanePosition
from vdsim_ros.sim.environment.roads.placing import runs_along
from vdsim_ros.sim.environment.roads.routes import find_route, waypoints_ahead
from vdsim_ros.sim.scenario.story.places import MapPlace, nearest_lane
from vdsim_ros.sim.traffic.actor import MOST_ANGLE_TO_LANE, Actor, put_on_lane
from vdsim_ros.spec.scene.road import Waypoint

_PREVIEW = 0.5  # s over which a vehicle's driver takes up a planned speed
_MOVING_OFF = 1e-3  # m/s
_ABOVE_STOREY = 1.0  # m


class Entity:
    """An entity with its state, and with the `actor` that says what guides it.

    Only one that `can_jump` is put at a distance or a speed at once. A vehicle has to drive there.
    """

    def __init__(
        self, plan: EntityPlan, actor: Actor, state: ActorState, environment: Environment
    ) -> None:
        self.plan, self.name, self.actor, self.state = plan, plan.name, actor, state
        self._environment = environment
        self.is_vehicle, self.can_jump = False, True
        self.was_put = self.has_new_line = self.has_new_offset = self.has_new_speed = False
        """These say what has been changed."""

    @property
    def speed(self) -> float:
        """Its speed in m/s, which is below 0 in reverse."""
        return float(self.state.signals.speed)

    @property
    def point(self) -> complex:
        """The place of its origin in plan view."""
        return complex(self.state.signals.x, self.state.signals.y)

    @property
    def velocity(self) -> complex:
        """The velocity of its origin in plan view."""
        return cmath.rect(self.speed, self.state.signals.yaw + self.state.signals.drift)

    @property
    def offset(self) -> float:
        """How far it is to the left of its lane's centre or of its heading's line."""
        return float(transition_at(self.state.offset, self.state.lateral_time)[0])

    @property
    def lane(self) -> LanePosition | None:
        """Its place from the lane that it keeps to or is changing to, if there is one."""
        state = self.state
        if state.guidance != ON_LANE:
            return None
        return LanePosition(state.line, state.distance, state.direction * self.offset)

    @property
    def place(self) -> MapPlace:
        """Its pose. While it moves sideways, its lane is left to be the one that holds it."""
        signals, state = self.state.signals, self.state
        lane = None if is_under_way(state.offset, state.lateral_time) else self.lane
        return MapPlace(self.point, signals.yaw, signals.z, lane, self.actor.route)

    def lanes(self) -> LaneSequence | None:
        """Return the lanes that it goes along, the way that it faces, if it keeps to any."""
        state, network = self.state, self._environment.road
        if network is None or state.guidance != ON_LANE:
            return None
        return sequence_ahead(network, state.line, state.direction, self.actor.route)

    def way(self) -> PlanCurve:
        """Return its trajectory, or its lanes' centre, or else the line of its heading."""
        if lanes := self.lanes():
            return lanes.centre
        state = self.state
        start = complex(state.start_x, state.start_y)
        return self.actor.trajectory or PlanCurve.straight(start, state.heading)

    def station(self, way: PlanCurve) -> float:
        """Return its station on its own `way`, which may cross itself."""
        state, lanes, lane = self.state, self.lanes(), self.lane
        if lanes and lane:
            return lanes.station_of(lane, of_road=False)
        if state.guidance == RECORDED and (rows := self.actor.poses) is not None:
            steps = np.hypot(*np.diff(rows[:, 1:3], axis=0).T)
            return float(np.interp(state.age, rows[:, 0], np.r_[0.0, np.cumsum(steps)]))
        return float(state.distance % way.length if way.is_loop else state.distance)

    def put(self, place: MapPlace) -> None:
        """Put it at a place, with its speed."""
        signals, environment = self.state.signals, self._environment
        signals.x, signals.y, signals.yaw = place.point.real, place.point.imag, place.yaw
        lane = nearest_lane(environment, place)
        below = None if place.z is None else place.z + _ABOVE_STOREY
        if lane and environment.road and environment.road_is_ground:
            below = environment.road.pose(lane._replace(offset=0.0)).z + abs(lane.offset)
            below += _ABOVE_STOREY
        signals.z = float(np.nan_to_num(environment.terrain.sample(signals.x, signals.y, below)[0]))
        self.state.yaw_rate, self.was_put = 0.0, True
        self.keep_lane(lane)

    def keep_lane(self, near: LanePosition | None = None) -> None:
        """Have it go on from its pose along a lane, or straight on if it runs along none."""
        state, signals, network = self.state, self.state.signals, self._environment.road
        lane = nearest_lane(self._environment, MapPlace(self.point, signals.yaw, signals.z, near))
        direction = 0
        if network and lane:
            lane = network.abeam(lane.lane, lane.distance, signals.x, signals.y)
            # One that is amid a steep lane change goes on along the lanes.
            is_on_lanes = state.guidance == ON_LANE and not self.was_put
            widest = math.pi / 2 if is_on_lanes else math.acos(ALONG_LANE)
            if not (is_on_lanes or self.actor.spec.keys.usual.has_wheels):
                widest = MOST_ANGLE_TO_LANE
            direction = runs_along(network, lane, signals.yaw, widest)
        if lane and direction:
            self.enter_lane(lane, direction)
        else:
            self._guide_by(Actor(self.actor.spec))
            state.guidance, state.line, state.distance, state.direction = (
                ON_HEADING,
                NO_LINE,
                0.0,
                1,
            )
            state.start_x, state.start_y, state.heading = signals.x, signals.y, signals.yaw
            self.change_offset(0.0, start=0.0)
        state.has_yaw, signals.drift = 1, 0.0

    def enter_lane(self, position: LanePosition, direction: int) -> None:
        """Have it keep to a lane from its present place there, and to what is left of its route."""
        actor, state, network = self.actor, self.state, self._environment.road
        assert network is not None
        waypoints: Sequence[Waypoint] = ()
        if actor.route and direction > 0:
            road = network.lanes[position.lane].road
            passed = next((each for each in actor.route if network.lanes[each].road == road), None)
            if passed is not None:
                waypoints = waypoints_ahead(network, actor.route, actor.waypoints, passed, 0)
        put_on_lane(state, network, position, direction)
        self.change_offset(direction * position.offset, start=direction * position.offset)
        if position.lane in actor.route and direction > 0:
            state.route_step = actor.route.index(position.lane)
            return
        try:
            self.take_route(waypoints, keeps_lane=True)
        except InputError as problem:
            EVENT_LOG.warning("%s leaves its route, since %s", self.name, problem)
            self.take_route(())

    def take_route(self, waypoints: Sequence[Waypoint], keeps_lane: bool = False) -> None:
        """Give it the shortest route from its lane past some roads, or with none no route."""
        network, state, route = self._environment.road, self.state, []
        if waypoints:
            if network is None or state.guidance != ON_LANE or state.direction < 0:
                raise InputError(f"{self.name} is not on a lane, in the direction of its traffic")
            route = find_route(network, state.line, waypoints, keeps_lane)
        state.route_step = 0
        self._guide_by(Actor(self.actor.spec, tuple(route), tuple(waypoints)))

    def _guide_by(self, actor: Actor) -> None:
        if actor.route or self.actor.route or self.actor.poses is not None:
            self.actor = actor
        self.has_new_line = True

    def follow(self, curve: PlanCurve, rows: Doubles, direction: int, start: float | None) -> None:
        """Have it follow rows of poses by distance from `start`, or with None by its own clock."""
        state = self.state
        self.actor = replace(Actor(self.actor.spec), poses=rows, trajectory=curve)
        state.guidance = RECORDED if start is None else ON_TRAJECTORY
        state.line, state.section, state.direction = NO_LINE, 0, direction
        state.distance = start or 0.0
        self.change_offset(0.0, start=0.0)
        if self.can_jump:
            self._set_pose()

    def slide(self, metres: float) -> None:
        """Move it forward along its way at once."""
        state = self.state
        if (lanes := self.lanes()) and (lane := self.lane) and (network := self._environment.road):
            position, direction = lanes.lane_at(lanes.station_of(lane, of_road=False) + metres)
            put_on_lane(state, network, position, direction)
        else:
            state.distance += state.direction * metres
        self._set_pose()

    def _set_pose(self) -> None:
        """Work out its pose from the rest of its state, as the kernel will."""
        state, signals, network = self.state, self.state.signals, self._environment.road
        if (rows := self.actor.poses) is not None:
            now = state.age if state.guidance == RECORDED else state.distance
            x, y, yaw = (float(np.interp(now, rows[:, 0], rows[:, each])) for each in (1, 2, 4))
        elif network and (lane := self.lane):
            x, y, z, yaw, _ = network.pose(lane)
            yaw += math.pi * (state.direction < 0)
            signals.z = z if self._environment.road_is_ground else signals.z
        else:
            shift = complex(state.distance, self.offset) * cmath.rect(1, yaw := state.heading)
            x, y = state.start_x + shift.real, state.start_y + shift.imag
        signals.x, signals.y = x, y
        is_posed = rows is not None
        signals.yaw = yaw if is_posed else signals.yaw + math.remainder(yaw - signals.yaw, math.tau)

    def change_speed(
        self,
        target: float,
        duration: float = 0.0,
        shape: int = LINEAR,
        since: float = 0.0,
        start: float | None = None,
    ) -> None:
        """Begin a change from its present speed or from `start`, as if `since` seconds ago."""
        state, present = self.state, self.speed if start is None else start
        begin_transition(state.speed, present, target, state.age - since, duration, shape)
        if not duration and self.can_jump:
            state.signals.speed = target
        self.has_new_speed = True

    def follow_speeds(self, speed_after: Callable[[float], float], period: float) -> None:
        """Have it follow a speed that is planned over the seconds from now, for one period."""
        span = max(period, _PREVIEW) if self.is_vehicle else period
        most = self.plan.limits.speed
        target, start = min(max(speed_after(span), -most), most), self.speed
        if self.is_vehicle and abs(start) < _MOVING_OFF < abs(target):
            start = math.copysign(_MOVING_OFF, target)  # its driver holds the brake at a speed of 0
        self.change_speed(target, span, start=start)

    def time_offset(
        self, start: float, target: float, duration: float, shape: int, since: float
    ) -> None:
        """Give a vehicle a change of offset from its present line, begun `since` seconds ago."""
        state, self.has_new_offset = self.state, True
        begin_transition(state.offset, start, target, state.lateral_time - since, duration, shape)

    def change_offset(
        self,
        target: float,
        duration: float = 0.0,
        shape: int = LINEAR,
        by_distance: bool = False,
        start: float | None = None,
    ) -> None:
        """Begin a change of its offset, over seconds or `by_distance` over metres."""
        state, present = self.state, self.offset if start is None else start
        begin_transition(state.offset, present, target, state.lateral_time, duration, shape)
        state.lateral_by_distance, self.has_new_line = by_distance, True
        if not duration and target != present and self.can_jump:
            self._set_pose()
