"""How an actor moves over one leg.

A follower uses the Intelligent Driver Model (IDM) of Treiber, Hennecke and Helbing, with the
exponent 4.
"""

import math
from typing import NamedTuple

from vdsim_ros.physics.ground.heights import ground_at
from vdsim_ros.physics.jit.lanes import broadcast, clip, inline, routine, sqrt
from vdsim_ros.physics.jit.records import Floats, doubles
from vdsim_ros.physics.numerics.elementary import atan2, cos_sin, hypot, wrap_angle
from vdsim_ros.physics.params import TerrainParams
from vdsim_ros.physics.roads.lines import (
    LineCourse,
    LinePlace,
    Lines,
    beside,
    is_on_line,
    line_of,
    moved,
    point_at,
    projected,
    route_in,
    step_in_route,
)
from vdsim_ros.physics.roads.locating import STOREY
from vdsim_ros.physics.sensing.shapes import along_and_across, shape_at
from vdsim_ros.physics.traffic.actor_state import (
    LATERAL_CHANGE,
    ON_LANE,
    ON_TRAJECTORY,
    RECORDED,
    RECORDING_COLUMNS,
    SPEED_CHANGE,
    ActorState,
    Guides,
)
from vdsim_ros.physics.traffic.lead import Lead, PathAhead, find_lead
from vdsim_ros.physics.traffic.nearby import NearbyObjects
from vdsim_ros.physics.transition import SINUSOIDAL, begin_transition, is_under_way, transition_at

DECISION_PERIOD = 0.05
"""A follower chooses its acceleration anew after so many seconds."""
LANE_CHANGE_TIME = 3.0
"""The seconds that a lane change takes, unless an event says otherwise."""
_SIDE_MARGIN = 0.3  # m; a follower also stays behind what passes so near to its side
_LEAST_LOOK_AHEAD, _LOOK_AHEAD_GAPS = 50.0, 6.0  # m, and wanted gaps behind what stands still
_MOST_LOOK_AHEAD = 300.0  # m
_STEEPEST_CHANGE = math.sqrt(0.5)  # the sine of the greatest angle between an actor and its line
_NEARLY_SQUARE = 0.9999  # the same, with `may_turn_square`
_MOST_CURVATURE = 0.5  # 1/m on lanes, so that a kink in a map does not swing an actor round
_STOPPING_RATE = 2.0  # m/s², at the end of a path
_LEAST_JUMP = 0.02  # m; a larger step sideways between two lanes is spread over a lane change


class ActorWorld(NamedTuple):
    """What actors move on."""

    lanes: Lines
    paths: Lines
    guides: Guides
    terrain: TerrainParams
    cells: Floats


@inline
def _course_of(world: ActorWorld, actor: ActorState) -> LineCourse:
    if actor.guidance == ON_LANE:
        route = route_in(world.guides.routes, actor.first)
        return LineCourse(world.lanes, route, actor.count, 0.0, 0.0, 1.0, 0.0)
    c, s = cos_sin(actor.heading)
    no_route = route_in(world.guides.routes, 0)
    return LineCourse(world.paths, no_route, 0, actor.start_x, actor.start_y, c, s)


@inline
def _place_of(actor: ActorState) -> LinePlace:
    return LinePlace(actor.line, actor.section, actor.distance, actor.direction, actor.route_step)


@inline
def _set_place(actor: ActorState, place: LinePlace) -> None:
    actor.line, actor.section, actor.distance, actor.direction, actor.route_step = place


@routine
def lead_of(
    world: ActorWorld,
    objects: NearbyObjects,
    actor: ActorState,
    row: int,
    margin: float,
    reach: float,
) -> Lead:
    """Return the nearest object in an actor's path, which is `margin` wider to each side."""
    body, offset = shape_at(objects.shapes, row), transition_at(actor.offset, actor.lateral_time)[0]
    path = PathAhead(
        _course_of(world, actor), _place_of(actor), offset, body.half_width + margin, row, 0
    )
    lead = find_lead(objects, path, body, reach)
    if margin > 0.0 and offset != actor.offset.target:  # it also minds the lane that it enters
        path = PathAhead(path.course, path.place, actor.offset.target, path.half_width, row, 0)
        other = find_lead(objects, path, body, reach)
        return other if other.gap < lead.gap else lead
    return lead


@routine
def choose_acceleration(
    world: ActorWorld, objects: NearbyObjects, actor: ActorState, row: int
) -> None:
    """Set a follower's acceleration by the IDM, from the objects as they are now."""
    model, speed = actor.following, actor.signals.speed
    per_closing = speed / (2.0 * sqrt(model.acceleration * model.deceleration))
    behind_standing = model.min_gap + speed * (model.headway + per_closing)
    reach = clip(_LOOK_AHEAD_GAPS * behind_standing, _LEAST_LOOK_AHEAD, _MOST_LOOK_AHEAD)
    lead = lead_of(world, objects, actor, row, _SIDE_MARGIN, reach)
    wanted_speed = max(transition_at(actor.speed, actor.age)[0], actor.speed.target, 1e-3)
    share = 1.0 - min(speed / wanted_speed, 1.0) ** 4
    if lead.row >= 0:
        wanted_gap = model.min_gap + max(
            speed * model.headway + lead.closing_speed * per_closing, 0.0
        )
        share -= (wanted_gap / max(lead.gap, 1e-3)) ** 2
    actor.acceleration = max(model.acceleration * share, -model.max_deceleration)


@inline
def _next_speed(course: LineCourse, actor: ActorState, span: float) -> tuple[float, float]:
    """Return the speed at the end of a leg of `span` seconds, and the distance covered in it."""
    before = actor.signals.speed
    speed = transition_at(actor.speed, actor.age + span)[0]
    if actor.following.enabled:
        # A speed that an event raises is reached at the follower's own acceleration.
        speed = clip(before + actor.acceleration * span, 0.0, speed)
    else:
        before = transition_at(actor.speed, actor.age)[0]
    travel = 0.5 * (before + speed) * span
    if actor.stops_at_end:
        left = max(line_of(course.lines, actor.line).length - actor.distance, 0.0)
        fastest = sqrt(2.0 * _STOPPING_RATE * left)
        if before >= fastest:
            speed = min(speed, max(fastest - _STOPPING_RATE * span, 0.0))
            travel = min(0.5 * (fastest + speed) * span, left)
    return speed, travel


@routine
def _keep_pose_on(
    course: LineCourse, actor: ActorState, place: LinePlace, x: float, y: float
) -> None:
    """Put an actor that is at (x, y) on another lane, and have it move over to that smoothly."""
    place, _, offset = projected(course, place, x, y)
    _set_place(actor, place)
    target, time = actor.offset.target, actor.lateral_time
    begin_transition(actor.offset, offset, target, time, LANE_CHANGE_TIME, SINUSOIDAL)
    actor.lateral_by_distance = 0


@routine
def take_route_lanes(course: LineCourse, actor: ActorState) -> None:
    """Begin the lane changes that an actor's route has beside its present lane."""
    step = first = step_in_route(course, actor.line, actor.route_step)
    index = actor.line
    while 0 <= step < course.route_length - 1:
        line, following = line_of(course.lines, index), int(course.route[step + 1])
        if following != line.left and following != line.right:
            break
        index, step = following, step + 1
    if step != first:
        offset = transition_at(actor.offset, actor.lateral_time)[0]
        x, y, _ = beside(point_at(course, _place_of(actor)), offset)
        line = line_of(course.lines, index)
        distance = actor.distance * line.length / line_of(course.lines, actor.line).length
        place = moved(course, LinePlace(index, line.first, 0.0, 1, step), distance)
        _keep_pose_on(course, actor, place, x, y)


@routine
def _enter_lane(course: LineCourse, actor: ActorState, left: LinePlace, ahead: float) -> None:
    """Smooth the way into a new lane, which the actor has entered `ahead` of the place `left`."""
    straight_on = LinePlace(
        left.line, left.section, left.distance + left.direction * ahead, left.direction, 0
    )
    old, new = point_at(course, straight_on), point_at(course, _place_of(actor))
    if abs(along_and_across(new.cos, new.sin, old.x - new.x, old.y - new.y)[1]) > _LEAST_JUMP:
        x, y, _ = beside(old, transition_at(actor.offset, actor.lateral_time)[0])
        _keep_pose_on(course, actor, _place_of(actor), x, y)
    take_route_lanes(course, actor)


@inline
def _ground_height(world: ActorWorld, x: float, y: float, near: float) -> float:
    """Return the height of the ground at a point, on the storey nearest to `near`."""
    if world.terrain.level:
        return 0.0
    east, north = broadcast(x), broadcast(y)
    ground = ground_at(world.terrain, world.cells, east, north, broadcast(near), STOREY)
    height: float = ground.height[0] if ground.valid[0] > 0.0 else near
    return height


@inline
def _steepest(actor: ActorState) -> float:
    return _NEARLY_SQUARE if actor.may_turn_square else _STEEPEST_CHANGE


@inline
def _lateral_step(actor: ActorState, rate: float, travel: float, span: float) -> float:
    """Return how far the lateral clock moves in a leg, in which the offset has this `rate`."""
    if actor.lateral_by_distance:
        along: float = abs(travel) / hypot(1.0, rate)
        return along
    if rate == 0.0:
        return span
    return span * min(_steepest(actor) * abs(travel / span) / max(abs(rate), 1e-9), 1.0)


@routine
def _set_pose(world: ActorWorld, course: LineCourse, actor: ActorState, most_turn: float) -> None:
    """Set an actor's position from its place, and turn it toward its way by `most_turn` at most."""
    signals, point = actor.signals, point_at(course, _place_of(actor))
    offset, rate, _ = transition_at(actor.offset, actor.lateral_time)
    signals.x, signals.y, z = beside(point, offset)
    is_on_road = course.lines.is_ground != 0 and is_on_line(course.lines, _place_of(actor))
    signals.z = z if is_on_road else _ground_height(world, signals.x, signals.y, signals.z)
    cos, sin, forward, sideways = point.cos, point.sin, 1.0, 0.0
    if actor.front_axle > 0.0:
        front = beside(point_at(course, moved(course, _place_of(actor), actor.front_axle)), offset)
        chord = max(hypot(front[0] - signals.x, front[1] - signals.y), 1e-9)
        cos, sin = (front[0] - signals.x) / chord, (front[1] - signals.y) / chord
        forward, sideways = along_and_across(cos, sin, point.cos, point.sin)
    actor.vx, actor.vy = signals.speed * forward, signals.speed * sideways
    if rate != 0.0:  # at rest it keeps the steepest angle, which it had as it stopped
        pace = hypot(1.0, rate) if actor.lateral_by_distance else max(abs(signals.speed), 1e-9)
        aside = clip(rate / pace, -_steepest(actor), _steepest(actor))
        aside = -aside if signals.speed < 0.0 else aside
        cos, sin = along_and_across(sqrt(1.0 - aside * aside), -aside, cos, sin)
    signals.yaw += clip(wrap_angle(atan2(sin, cos) - signals.yaw), -most_turn, most_turn)


@routine
def _play_recording(world: ActorWorld, actor: ActorState) -> None:
    """Set an actor's pose from its recording or its trajectory, which is linear between two rows.

    A recording sets the speed too.
    """
    table, signals, is_timed = world.guides.recordings, actor.signals, actor.guidance == RECORDED
    values = doubles(table, table.offset + actor.first * RECORDING_COLUMNS)
    now = actor.age if is_timed else actor.distance
    while actor.section < actor.count - 2:
        if values[(actor.section + 1) * RECORDING_COLUMNS] > now + 1e-9:
            break
        actor.section += 1
    while actor.section > 0 and values[actor.section * RECORDING_COLUMNS] > now + 1e-9:
        actor.section -= 1
    a = actor.section * RECORDING_COLUMNS
    b = a + RECORDING_COLUMNS
    per_span = 1.0 / (values[b] - values[a])
    share = (now - values[a]) * per_span
    u = clip(share, 0.0, 1.0)
    dx, dy = values[b + 1] - values[a + 1], values[b + 2] - values[a + 2]
    signals.x, signals.y = values[a + 1] + u * dx, values[a + 2] + u * dy
    z = values[a + 3] + u * (values[b + 3] - values[a + 3])
    signals.z = _ground_height(world, signals.x, signals.y, signals.z) if math.isnan(z) else z
    signals.yaw = values[a + 4] + u * (values[b + 4] - values[a + 4])
    c, s = cos_sin(signals.yaw)
    rate = per_span if -1e-9 <= share < 1.0 else 0.0
    rate = rate if is_timed else rate * actor.direction * signals.speed
    actor.vx, actor.vy = along_and_across(c, s, dx * rate, dy * rate)
    if is_timed:
        signals.speed = math.copysign(hypot(actor.vx, actor.vy), actor.vx) + 0.0
    else:
        is_between_ends = 0 < actor.section < actor.count - 2
        signals.changing = SPEED_CHANGE * is_under_way(actor.speed, actor.age)
        signals.changing += LATERAL_CHANGE * is_between_ends
    sign = math.copysign(1.0, signals.speed)
    signals.drift = atan2(sign * actor.vy, sign * actor.vx) if rate != 0.0 else 0.0
    actor.start_x, actor.start_y, actor.heading = signals.x, signals.y, signals.yaw


@inline
def _note_changes(actor: ActorState) -> None:
    of_speed, lateral = (
        is_under_way(actor.speed, actor.age),
        is_under_way(actor.offset, actor.lateral_time),
    )
    actor.signals.changing = SPEED_CHANGE * of_speed + LATERAL_CHANGE * lateral


@routine
def place_actor(world: ActorWorld, actor: ActorState) -> None:
    """Set an actor's pose from the rest of its state, without any time passing."""
    if actor.guidance >= RECORDED:
        _play_recording(world, actor)
        return
    actor.signals.drift = 0.0
    course = _course_of(world, actor)
    _set_place(actor, moved(course, _place_of(actor), 0.0))
    if actor.guidance == ON_LANE:
        take_route_lanes(course, actor)
    _set_pose(world, course, actor, 0.0 if actor.has_yaw else math.pi)
    actor.has_yaw = 1
    _note_changes(actor)


@routine
def move_actor(world: ActorWorld, actor: ActorState, span: float) -> None:
    """Move an actor on by `span` seconds."""
    signals = actor.signals
    x, y, yaw = signals.x, signals.y, signals.yaw
    if actor.guidance == RECORDED:
        actor.age += span
        _play_recording(world, actor)
        signals.traveled += hypot(signals.x - x, signals.y - y)
    elif actor.guidance == ON_TRAJECTORY:
        signals.speed, travel = _next_speed(_course_of(world, actor), actor, span)
        actor.age += span
        actor.distance += actor.direction * travel
        signals.traveled += abs(travel)
        _play_recording(world, actor)
    else:
        _move_along(world, actor, span)
    actor.yaw_rate = (signals.yaw - yaw) / span


@inline
def _move_along(world: ActorWorld, actor: ActorState, span: float) -> None:
    signals, course, place = actor.signals, _course_of(world, actor), _place_of(actor)
    signals.speed, travel = _next_speed(course, actor, span)
    actor.age += span
    signals.traveled += abs(travel)

    half_step = 0.5 * (abs(travel) if actor.lateral_by_distance else span)
    before, rate, _ = transition_at(actor.offset, actor.lateral_time + half_step)
    before = transition_at(actor.offset, actor.lateral_time)[0] if rate != 0.0 else before
    actor.lateral_time += _lateral_step(actor, rate, travel, span)
    offset, ahead = transition_at(actor.offset, actor.lateral_time)[0], travel
    if offset != before:
        ahead = math.copysign(sqrt(max(travel * travel - (offset - before) ** 2, 0.0)), travel)
    if offset != 0.0:  # beside a bend's centre line, the way is longer or shorter than on it
        ahead /= max(1.0 - point_at(course, place).curvature * offset, 0.2)
    _set_place(actor, moved(course, place, ahead))
    if actor.guidance == ON_LANE and actor.line != place.line:
        _enter_lane(course, actor, place, ahead)
    most_turn = _MOST_CURVATURE * abs(travel) if actor.guidance == ON_LANE else math.pi
    _set_pose(world, course, actor, most_turn)
    _note_changes(actor)
