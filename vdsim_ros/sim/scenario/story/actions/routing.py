"""The actions that give an entity a route or a trajectory."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from vdsim_ros.errors import InputError
from vdsim_ros.formats.openscenario.action_plans import DestinationPlan, FollowPlan
from vdsim_ros.formats.openscenario.positions import Position, RoutePlan
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.traffic.actor_state import LATERAL_CHANGE, SPEED_CHANGE
from vdsim_ros.sim.environment.roads.routes import LONGEST_CHAIN
from vdsim_ros.sim.scenario.conditions import Flags
from vdsim_ros.sim.scenario.history import TickHistory
from vdsim_ros.sim.scenario.progress import ActionRun, Progress
from vdsim_ros.sim.scenario.story.actions.action import StoryAction
from vdsim_ros.sim.scenario.story.entity import Entity
from vdsim_ros.sim.scenario.story.places import MapPlace, roads_of
from vdsim_ros.sim.scenario.story.stage import Stage
from vdsim_ros.sim.scenario.story.trajectories import Trajectory
from vdsim_ros.sim.scenario.story.vehicles import check_drivable, trajectory_stations

_MOST_WAYPOINTS = 1000
_CATCHING_UP = 0.5  # 1/s, a vehicle's added speed for each metre that it is behind its time


class TakeRoute(StoryAction[RoutePlan]):
    """Following a route from the entity's own lane. A closed one repeats, up to a length."""

    def positions(self) -> Iterable[Position]:
        return self.plan.waypoints

    def check(self, actors: Sequence[str]) -> None:
        if not self.references():
            self.stage.finder.route(self.plan, self.stage.place_of)

    def begin(self, entity: Entity) -> ActionRun | None:
        network = self.stage.finder.network
        lanes = self.stage.finder.route(self.plan, self.stage.place_of)[1]
        roads = roads_of(network, lanes)
        if self.plan.closed and len(roads) > 1:
            laps = math.ceil(LONGEST_CHAIN / network.lines["length"][lanes].sum())
            roads = (roads[:-1] * laps)[:_MOST_WAYPOINTS]
        own = roads_of(network, [entity.lane.lane] if entity.lane else [])
        entity.take_route(roads[roads.index(own[0]) :] if own and own[0] in roads else roads)
        return None


class TakeWayTo(StoryAction[DestinationPlan]):
    """Taking the shortest route to the road of a position."""

    def positions(self) -> Iterable[Position]:
        return [self.plan.position]

    def begin(self, entity: Entity) -> ActionRun | None:
        finder = self.stage.finder
        place = finder.find(self.plan.position, self.stage.place_of)
        lane = finder.lane_of(place, None)
        roads, own = roads_of(finder.network, [lane.lane]), entity.lanes()
        if own and entity.lane and roads == roads_of(finder.network, [entity.lane.lane]):
            ahead = own.centre.locate(place.point).real - entity.station(own.centre)
            if ahead < 0 and not own.centre.is_loop:
                raise InputError(f"the position is behind {entity.name}, on its own road")
        entity.take_route(roads)
        return None


class FollowTrajectory(StoryAction[FollowPlan]):
    """Following a trajectory. An actor is put on it at once, and a vehicle steers toward it.

    A run remembers the trajectory, and the entity's own time at each sample if it is timed.
    """

    SETS_THE_WAY = True

    def __init__(self, plan: FollowPlan, stage: Stage) -> None:
        super().__init__(plan, stage)
        self.domains = LATERAL_CHANGE | SPEED_CHANGE * bool(plan.timing)
        self.has_own_start = plan.trajectory.knots[0].position is not None

    def positions(self) -> Iterable[Position]:
        return [knot.position for knot in self.plan.trajectory.knots if knot.position]

    def check(self, actors: Sequence[str]) -> None:
        if not self.references():
            trajectory = self._trajectory(MapPlace(0j, 0.0))
            if not self.plan.timing:
                trajectory.rows_by_distance(1)
            for name in set(actors) & set(self.stage.spec.vehicles):
                check_drivable(trajectory.curve, name)

    def _trajectory(self, own: MapPlace) -> Trajectory:
        trajectory = self.stage.finder.trajectory(self.plan.trajectory, self.stage.place_of, own)
        trajectory.check_station(self.plan.distance)
        if self.plan.timing and not (np.diff(trajectory.samples.times) > 0).all():
            raise InputError("expected times that rise along the trajectory")
        return trajectory

    def _times(self, trajectory: Trajectory, entity: Entity) -> Doubles | None:
        if not (timing := self.plan.timing):
            return None
        stations, times = trajectory.samples.stations, trajectory.samples.times
        if self.plan.distance:
            times = times - (np.interp(self.plan.distance, stations, times) - times[0])
        now = entity.state.age - self.stage.time * timing.is_absolute
        return np.asarray(now + times * timing.scale + timing.offset)

    def begin(self, entity: Entity) -> ActionRun | None:
        own, reverses = entity.place, entity.speed < -0.1 * (not entity.can_jump)
        trajectory = self._trajectory(own._replace(yaw=own.yaw + math.pi * reverses))
        times = self._times(trajectory, entity)
        if entity.can_jump:
            point, heading = trajectory.at(self.plan.distance)
            entity.put(MapPlace(point, heading, trajectory.z))
        if times is None:
            direction = -1 if reverses or (entity.speed <= 0.1 and trajectory.faces_backward) else 1
            rows = trajectory.rows_by_distance(direction)
            entity.follow(trajectory.curve, rows, direction, self.plan.distance)
            return ActionRun((trajectory, None))
        direction = -1 if trajectory.faces_backward else 1
        entity.follow(trajectory.curve, trajectory.rows_by_time(times), direction, None)
        if entity.can_jump:
            entity.change_speed(direction * self._speed_at(trajectory, times, entity.state.age))
        return self.go_on(entity, ActionRun((trajectory, times)))

    def _speed_at(self, trajectory: Trajectory, times: Doubles, time: float) -> float:
        """Return the speed of a timed trajectory just after a time. It keeps its last."""
        first = min(int(times.searchsorted(time + 1e-9)), len(times) - 1) - 1
        stations = trajectory.samples.stations[first : first + 2]
        return (
            float(np.diff(stations)[0] / (times[first + 1] - times[first])) if first >= 0 else 0.0
        )

    def is_due(self, who: str, run: ActionRun, history: TickHistory, progress: Progress) -> Flags:
        trajectory, times = run.memory
        if times is not None or (trajectory.curve.is_loop and who in self.stage.spec.vehicles):
            return np.zeros(len(history), bool)
        if who in self.stage.actors:
            return super().is_due(who, run, history, progress)
        stations = self.stage.cars[who].state.track.first_station + history.signal(who, "progress")
        return np.asarray(
            trajectory_stations(progress.story.guides[who], stations) >= trajectory.length
        )

    def go_on(self, entity: Entity, run: ActionRun) -> ActionRun | None:
        (trajectory, times), state = run.memory, entity.state
        if times is None and trajectory.curve.is_loop:
            state.distance %= trajectory.length
            return run
        if times is not None and (left := times[-1] - state.age) > 1e-9:
            if not entity.is_vehicle:
                return self.again(run.memory, left)
            wanted = np.interp(state.age, times, trajectory.samples.stations)
            behind = float(wanted - entity.station(trajectory.curve))
            speed = self._speed_at(trajectory, times, state.age) + _CATCHING_UP * behind
            entity.follow_speeds(
                lambda _: state.direction * max(speed, 0), self.stage.control_period
            )
            return self.again(run.memory)
        if times is not None and entity.is_vehicle:
            entity.change_speed(state.direction * self._speed_at(trajectory, times, state.age))
            entity.keep_lane()
            return None
        self.stop(entity)
        return None
