"""Where a scenario's positions and routes lie in the map."""

import cmath
import logging
import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from vdsim_ros.errors import InputError, naming
from vdsim_ros.formats.openscenario.positions import (
    InWorld,
    OnRoad,
    OnRoute,
    OnTrajectory,
    Position,
    RoutePlan,
    TrajectoryPlan,
)
from vdsim_ros.formats.roads.road_map import NO_LANE
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.environment.roads.coordinates import (
    road_position,
    s_sign,
    sequence_ahead,
    sequence_through,
    shifted_lane,
    t_of,
)
from vdsim_ros.sim.environment.roads.network import LanePosition, RoadNetwork
from vdsim_ros.sim.environment.roads.routes import find_route
from vdsim_ros.sim.scenario.story.trajectories import Trajectory, build_trajectory
from vdsim_ros.spec.scene.road import Waypoint

_log = logging.getLogger(__name__)


class MapPlace(NamedTuple):
    """A pose in the map, with the lane that it is in or beside, if that is known."""

    point: complex
    yaw: float
    z: float | None = None
    """This picks the storey. Without it, the highest counts."""
    lane: LanePosition | None = None
    route: Sequence[int] = ()
    """The route of the entity that is there."""


PlaceOf = Callable[[str], MapPlace]
"""This returns where an entity is."""


def nearest_lane(environment: Environment, place: MapPlace) -> LanePosition | None:
    """Return a place's own lane, or else the lane that holds it or passes within a few metres."""
    if place.lane or not (network := environment.road):
        return place.lane
    z = place.z if place.z is not None and environment.road_is_ground else math.nan
    pose = [[place.point.real, place.point.imag, z, place.yaw]]
    found = network.locate_all(pose, drivable=True)[0]
    if found[0] == NO_LANE or found[3] > 0:
        found = network.locate_all(pose)[0]
    return None if found[0] == NO_LANE else LanePosition(int(found[0]), *found[1:3].tolist())


def facing(network: RoadNetwork, position: LanePosition, yaw: float) -> int:
    """Return 1 if a yaw is with a lane's traffic or square to it, and else -1."""
    return 1 if math.cos(yaw - network.pose(position).yaw) >= -1e-9 else -1


def roads_of(network: RoadNetwork, lanes: Sequence[int]) -> list[Waypoint]:
    """Return the roads of some lanes in order, as waypoints that leave the choice of lane open."""
    return [Waypoint(road=road) for road, _ in groupby(network.lanes[each].road for each in lanes)]


class PlaceFinder:
    """The finder of positions in one environment. It keeps those that depend on no entity."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._places: dict[Position, MapPlace] = {}
        self._trajectories: dict[TrajectoryPlan, Trajectory] = {}

    def check_map(self) -> RoadNetwork:
        """Return the road map, or raise an `InputError` unless it is one of OpenDRIVE."""
        network = self._environment.road
        if network is None or network.of_lanelets:
            raise InputError("this needs an OpenDRIVE map, as the scenario's <LogicFile>")
        return network

    @property
    def network(self) -> RoadNetwork:
        """The road map, for what cannot do without one."""
        return self.check_map()

    def find(self, position: Position, place_of: PlaceOf) -> MapPlace:
        """Return the pose of a position."""
        if position in self._places:
            return self._places[position]
        with naming(position.where):
            place = self._unturned(position, place_of)
        if orientation := position.orientation:
            place = place._replace(yaw=orientation.heading + place.yaw * orientation.is_relative)
        if not any(position.references()):
            self._places[position] = place
        return place

    def _unturned(self, position: Position, place_of: PlaceOf) -> MapPlace:
        """Return the place of a position, with the heading to which an orientation is relative."""
        origin = place_of(position.entity) if position.entity else None
        if isinstance(position, InWorld):
            shift = complex(position.x, position.y)
            if origin is None:
                return self._on_its_storey(shift, position.z)
            shift *= cmath.rect(1, origin.yaw * position.turns_with)
            return MapPlace(origin.point + shift, origin.yaw, (origin.z or 0) + (position.z or 0))
        if isinstance(position, OnRoad):
            if origin is None:
                return self._on_road(position.road, position.s, position.t, position.lane)
            return self._from_entity(position, origin)
        if isinstance(position, OnRoute):
            return self._on_route(position, origin, place_of)
        assert isinstance(position, OnTrajectory)
        trajectory = self.trajectory(position.trajectory, place_of)
        point, heading = trajectory.at(position.s)
        return MapPlace(
            point + cmath.rect(position.t, heading + math.pi / 2), heading, trajectory.z
        )

    def _on_its_storey(self, point: complex, z: float | None) -> MapPlace:
        """Return a point of the map. Many files give z as 0 on any road, so it may pick no lane."""
        place = MapPlace(point, 0.0, z)
        return (
            place if z is None or nearest_lane(self._environment, place) else MapPlace(point, 0.0)
        )

    def _on_road(self, road: str, s: float, t: float, lane: int | None) -> MapPlace:
        """Return a place with the heading of its road, or with a `lane` that of its traffic."""
        network, heading = self.network, None
        if lane is None:
            position, heading = road_position(network, road, s, t)
        else:
            position = network.position(road, lane, s)
            position = position._replace(offset=t * s_sign(network.lanes[position.lane]))
        x, y, z, yaw, _ = network.pose(position)
        return MapPlace(complex(x, y), yaw if heading is None else heading, z, position)

    def lane_of(self, place: MapPlace, name: str | None) -> LanePosition:
        """Return the lane of a place, or raise an `InputError` about the entity of this name."""
        self.check_map()
        if (lane := nearest_lane(self._environment, place)) is None:
            at = f"({place.point.real:g}, {place.point.imag:g})"
            raise InputError(f"{name or 'this place'} is on no road, at {at}")
        return lane

    def _from_entity(self, position: OnRoad, origin: MapPlace) -> MapPlace:
        """Return a place from an entity's road coordinates. It may be on a road that follows."""
        network, own = self.network, self.lane_of(origin, position.entity)
        lane, direction = network.lanes[own.lane], facing(network, own, origin.yaw)
        lanes, sign = sequence_ahead(network, own.lane, direction, origin.route), s_sign(lane)
        if position.along_lane:
            there = lanes.lane_at(lanes.station_of(own, of_road=False) + position.s)[0]
            station = lanes.station_of(there, of_road=True)
        else:
            station = lanes.station_of(own, of_road=True) + position.s * sign * direction
            abeam = lanes.centre.locate(lanes.reference.at(station)[0])
            there = lanes.lane_at(float(abeam.real))[0]
        road, s, its_sign = lanes.road_at(station)
        flip = its_sign * sign * direction  # it is -1 where that road runs the other way
        if position.lane is None:
            place = self._on_road(road, s, flip * (t_of(network, own) + position.t), None)
            return place._replace(yaw=place.yaw + math.pi * (flip < 0))
        onward = network.lanes[there.lane]
        number = (onward.number or 0) if onward.road == road else flip * (lane.number or 0)
        place = self._on_road(
            road, s, flip * position.t, shifted_lane(number, flip * position.lane)
        )
        if position.along_lane and position.orientation:
            return place
        # An orientation counts from `s`. Without one, it faces the way that the entity does.
        wanted = flip if position.orientation else its_sign
        is_turned = place.lane and s_sign(network.lanes[place.lane.lane]) != wanted
        return place._replace(yaw=place.yaw + math.pi * bool(is_turned))

    def route(self, plan: RoutePlan, place_of: PlaceOf) -> tuple[LanePosition, list[int]]:
        """Return where a route begins, and its lanes."""
        network = self.network
        places = [self.find(each, place_of) for each in plan.waypoints]
        with naming(plan.where):
            start, *others = [self.lane_of(each, "a waypoint") for each in places]
            roads = roads_of(network, [each.lane for each in (start, *others)])
            roads += roads[:1] * (plan.closed and roads[-1] != roads[0])
            wanted = facing(network, start, places[0].yaw)
            if len(roads) == 1:
                first, last = (network.coordinates(each).s for each in (start, others[-1]))
                wanted = s_sign(network.lanes[start.lane]) * (1 if last >= first else -1)
            starts = [start, _across_the_road(network, start)][::wanted]
            problems = []
            for each in filter(None, starts):
                try:
                    return each, find_route(network, each.lane, roads)
                except InputError as problem:
                    problems.append(problem)
            raise problems[0]

    def _on_route(self, position: OnRoute, origin: MapPlace | None, place_of: PlaceOf) -> MapPlace:
        """Return a place along a route.

        The axes of its first road go on along it, and so does the side of the road that it begins
        on. The Euro NCAP suite needs that where a later road runs the other way.
        """
        start, route = self.route(position.route, place_of)
        lanes = sequence_through(self.network, tuple(route), 1)
        if origin:
            station = lanes.reference.locate(origin.point).real
            return origin._replace(yaw=float(lanes.reference.at(station)[1]))
        network, pose = self.network, self.network.pose(start._replace(offset=0.0))
        first = float(lanes.reference.locate(complex(pose.x, pose.y)).real)
        road, s, sign = lanes.road_at(first + position.s)
        flip = sign * s_sign(network.lanes[start.lane])
        if position.lane is None:
            place = self._on_road(road, s, flip * position.t, None)
            return place._replace(yaw=place.yaw + math.pi * (sign < 0))
        if flip > 0 or position.lane * (network.lanes[start.lane].number or 0) < 0:
            return self._on_road(road, s, position.t, position.lane)
        _note_mirrored_lane(position.where, position.lane, road)
        return self._on_road(road, s, -position.t, -position.lane)

    def trajectory(
        self, plan: TrajectoryPlan, place_of: PlaceOf, own: MapPlace | None = None
    ) -> Trajectory:
        """Return a trajectory. One without a start position begins at the place `own`."""
        if plan in self._trajectories:
            return self._trajectories[plan]
        places = [self.find(k.position, place_of) if k.position else None for k in plan.knots]
        if not (first := places[0] or own):
            raise InputError(f"{plan.where}: it has no start position")
        poses = [(each.point, each.yaw) if each else None for each in (first, *places[1:])]
        with naming(plan.where):
            trajectory = build_trajectory(plan, poses, first.z)
        if places[0] and not any(plan.references()):
            self._trajectories[plan] = trajectory
        return trajectory


@lru_cache(maxsize=100)
def _note_mirrored_lane(where: str, number: int, road: str) -> None:
    """Warn of a lane id that is not taken as it stands, once for each place."""
    _log.warning(
        "%s: lane %d is taken to go on along the route, so on road %s it is lane %d",
        *(where, number, road, -number),
    )


def _across_the_road(network: RoadNetwork, position: LanePosition) -> LanePosition | None:
    """Return the same `s` in the innermost lane whose traffic runs the other way, if any."""
    own, s = network.lanes[position.lane], network.coordinates(position).s
    lanes = [network.lanes[index] for index in network.lanes_of(own.road)]
    opposing = [
        each
        for each in lanes
        if each.drivable and s_sign(each) != s_sign(own) and each.s.min() <= s <= each.s.max()
    ]
    innermost = min(opposing, key=lambda each: abs(each.number or 0), default=None)
    return network.position(own.road, innermost.number, s) if innermost else None
