"""One actor: what guides it, and the state in which its keys start it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vdsim_ros.errors import InputError, naming
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.roads.lines import NO_LINE
from vdsim_ros.physics.sensing.objects import (
    CLASS,
    COLUMNS,
    HALF_LENGTH,
    HALF_WIDTH,
    HEIGHT,
    ID,
    MIDDLE,
)
from vdsim_ros.physics.traffic.actor_state import (
    ON_HEADING,
    ON_LANE,
    ON_PATH,
    RECORDED,
    ActorState,
    FollowingParams,
)
from vdsim_ros.physics.transition import LINEAR
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.environment.obstacles import OBJECT_CLASSES, object_id
from vdsim_ros.sim.environment.plan_curve import PlanCurve
from vdsim_ros.sim.environment.roads.network import LanePosition, RoadNetwork
from vdsim_ros.sim.environment.roads.placing import named_lane, runs_along
from vdsim_ros.sim.environment.roads.routes import find_route
from vdsim_ros.sim.environment.roads.sections import Rows
from vdsim_ros.sim.traffic.paths import path_sections
from vdsim_ros.spec.scene.actors import ActorSpec, Following
from vdsim_ros.spec.scene.road import Waypoint
from vdsim_ros.spec.scene.start import Start

MOST_ANGLE_TO_LANE = math.radians(10)  # an actor at a greater one keeps its own heading


@dataclass(frozen=True, eq=False)
class Actor:
    """An actor's keys and what guides it now. Its `ActorState` is a row of `ActorSet.states`."""

    spec: ActorSpec
    route: tuple[int, ...] = ()
    waypoints: tuple[Waypoint, ...] = ()
    """What its route was asked to pass."""
    path: Rows | None = None
    is_loop: bool = False
    poses: Doubles | None = None
    """The rows of the recording or the trajectory that it is on."""
    trajectory: PlanCurve | None = None
    """The line through those rows, if they are a trajectory's."""

    @property
    def name(self) -> str:
        """The actor's name."""
        return self.spec.name

    @cached_property
    def table_row(self) -> Doubles:
        """Its row of the object table, without its motion."""
        row, keys = np.zeros(COLUMNS), self.spec.keys
        center, length, width, height = keys.box
        row[[MIDDLE, HALF_LENGTH, HALF_WIDTH, HEIGHT]] = center, length / 2, width / 2, height
        row[[CLASS, ID]] = OBJECT_CLASSES.index(keys.kind), object_id(keys.name)
        return row


def set_following(record: FollowingParams, keys: Following | None) -> None:
    """Write the settings of `follow` into the kernel's record, or switch it off with None."""
    record.enabled = keys is not None
    for name in record.FIELDS.keys() - {"enabled"} if keys else ():
        setattr(record, name, getattr(keys, name))


def put_on_lane(
    state: ActorState, network: RoadNetwork, position: LanePosition, direction: int
) -> None:
    """Have an actor go on from a place, with the lane's traffic (1) or against it (-1)."""
    state.guidance, state.line, state.distance = ON_LANE, position.lane, position.distance
    state.section, state.direction = int(network.lines["first"][position.lane]), direction
    state.route_step = 0


def with_route(
    actor: Actor, state: ActorState, network: RoadNetwork | None, waypoints: list[Waypoint]
) -> Actor:
    """Return the actor with a route from its present lane."""
    if network is None or state.guidance != ON_LANE or state.direction < 0:
        raise InputError(
            f"{actor.name} is not on a lane of a road, in the direction of its traffic"
        )
    route = find_route(network, state.line, waypoints)
    state.route_step = 0
    return replace(actor, route=tuple(route), waypoints=tuple(waypoints))


def place(state: ActorState, spec: ActorSpec, start: Start, environment: Environment) -> None:
    """Put an actor at a start, on a lane if it runs along one and else on its own heading."""
    network, signals = environment.road, state.signals
    position = named_lane(network, start)
    x, y, yaw = start.x or 0.0, start.y or 0.0, start.yaw
    if network and position:
        x, y, signals.z, lane_yaw, _ = network.pose(position)
        yaw = lane_yaw if yaw is None else yaw
    else:
        signals.z = float(np.nan_to_num(environment.terrain.sample(x, y, start.z)[0]))
        if network and spec.keys.usual.has_wheels:
            z = signals.z if environment.road_is_ground else None
            position = network.locate(x, y, z, yaw, drivable=True)
    direction = (
        runs_along(network, position, yaw, MOST_ANGLE_TO_LANE) if network and position else 0
    )
    signals.x, signals.y, signals.yaw = x, y, yaw or 0.0
    state.offset.duration = state.offset.target = state.stops_at_end = state.has_yaw = 0
    if network and position and direction:
        put_on_lane(state, network, position, direction)
        state.offset.target = direction * position.offset
    else:
        state.guidance, state.line, state.distance, state.direction = ON_HEADING, NO_LINE, 0.0, 1
        state.start_x, state.start_y, state.heading = x, y, signals.yaw
    signals.speed = state.speed.target = start.speed or 0.0
    state.speed.duration = state.acceleration = state.decides_in = state.yaw_rate = state.vy = 0.0


def new_actor(spec: ActorSpec, environment: Environment) -> tuple[Actor, Doubles]:
    """Return an actor at its start, and the array of its state."""
    keys, state, actor = spec.keys, ActorState(), Actor(spec, poses=spec.poses)
    start = keys.start
    first = spec.poses[0, 1:3].tolist() if spec.poses is not None else keys.path and keys.path[0]
    if first and not start.has_place:
        start = start.model_copy(update={"x": first[0], "y": first[1]})
    with naming(spec.written["start"].where):
        place(state, spec, start, environment)
    if spec.poses is not None:
        state.guidance, state.line, state.section = RECORDED, NO_LINE, 0
        state.distance = state.offset.target = 0.0
    elif keys.path:
        points = np.array([[state.signals.x, state.signals.y], *keys.path])
        with naming(spec.written["path"].where):
            if len(keys.path) > 2 and keys.path[0] == keys.path[-1] != points[0].tolist():
                raise InputError("a loop starts at its first point; leave the start's place out")
            sections, is_loop = path_sections(points, rounding=keys.box[1])
        actor = Actor(spec, path=sections, is_loop=is_loop)
        state.guidance, state.direction, state.offset.target = ON_PATH, 1, 0.0
        state.distance = -math.dist(points[0], (sections["x"][0], sections["y"][0]))
        state.stops_at_end = keys.stop_at_end
    elif keys.route:
        with naming(spec.written["route"].where):
            actor = with_route(actor, state, environment.road, keys.route)
    state.front_axle = keys.guided_length
    set_following(state.following, keys.follow)
    if keys.follow and keys.follow.speed is not None:
        want_speed(state, keys.follow.speed)
    return actor, state.array


def want_speed(state: ActorState, speed: float) -> None:
    """Give a follower the speed that it wants. It slows down to that at its comfortable rate."""
    change, excess = state.speed, max(state.signals.speed - speed, 0.0)
    change.start, change.target, change.began = state.signals.speed, speed, state.age
    change.duration, change.shape = excess / state.following.deceleration, LINEAR
