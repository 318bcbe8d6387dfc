"""The signals that say how safely a vehicle drives. `docs/reference/signals.md` defines them."""

import math

from vdsim_ros.physics.jit.lanes import clip, inline, minimum, pack, routine
from vdsim_ros.physics.numerics.elementary import exp
from vdsim_ros.physics.output_records import SafetySignals, Signals
from vdsim_ros.physics.params import ChassisParams
from vdsim_ros.physics.roads.lines import NO_LINE, Course, LinePlace, point_at, projected
from vdsim_ros.physics.roads.locating import find_lane, on_carriageway
from vdsim_ros.physics.sensing.shapes import Shape
from vdsim_ros.physics.state import SafetyState
from vdsim_ros.physics.traffic.lead import MOST_GAP, PathAhead, find_lead, times_to
from vdsim_ros.physics.traffic.nearby import NearbyObjects, clearance_of

MOST_CLEARANCE = 100.0
"""The clearance in metres if nothing is within that distance."""
MOST_LANE_OFFSET = 10.0
"""The lane offset in metres of a vehicle that is near no lane."""
JERK_TIME_CONSTANT = 0.1
"""The time constant in seconds of the first-order filter on the acceleration, for `jerk`."""
_ALONG_LANE = math.cos(math.pi / 4)  # a vehicle at a greater angle to its lane is crossing it


@inline
def remember_leg(memory: SafetyState, signals: Signals, span: float, impact: float) -> None:
    """Update a vehicle's memory for a leg of `span` seconds. `impact` is NaN without a hit."""
    memory.least = minimum(memory.least, memory.latest)
    change = (1.0 - exp(-span / JERK_TIME_CONSTANT)) * (signals.cg_ax - memory.smooth_ax)
    memory.smooth_ax, memory.jerk = memory.smooth_ax + change, change / span
    if not (memory.has_hit or math.isnan(impact)):
        memory.has_hit, memory.impact_speed = 1, impact


@inline
def begin_memory(memory: SafetyState, signals: Signals) -> None:
    """Give the memory of a vehicle that has just been spawned its first values."""
    memory.begun, memory.lane, memory.smooth_ax = 1, NO_LINE, signals.cg_ax
    memory.least = memory.latest = pack(math.inf, math.inf, math.inf, 0.0)


@routine
def _is_off_road(course: Course, chassis: ChassisParams, signals: Signals) -> bool:
    cos_pitch, cos_roll = math.cos(signals.pitch), math.cos(signals.roll)
    for wheel in range(4):
        ahead, aside = chassis.wheel_x[wheel] * cos_pitch, chassis.wheel_y[wheel] * cos_roll
        x = signals.x + course.cos * ahead - course.sin * aside
        y = signals.y + course.sin * ahead + course.cos * aside
        if not on_carriageway(course.lines, x, y, signals.z):
            return True
    return False


@routine
def observe_lane(
    course: Course,
    chassis: ChassisParams,
    signals: Signals,
    memory: SafetyState,
    out: SafetySignals,
) -> tuple[LinePlace, float]:
    """Write `lane_offset` and `off_road`, and return the place and offset of the path ahead.

    The course's heading is the vehicle's pose. The path follows that heading unless the vehicle is
    on a lane and runs along it, either way.
    """
    last = LinePlace(memory.lane, 0, 0.0, 1, memory.route_step)
    place, outside = find_lane(course, signals.x, signals.y, signals.z, last, False)
    memory.lane, memory.route_step = place.line, place.route_step
    out.off_road, out.lane_offset = _is_off_road(course, chassis, signals), MOST_LANE_OFFSET
    if place.line != NO_LINE:
        place, _, offset = projected(course, place, signals.x, signals.y)
        out.lane_offset = clip(offset, -MOST_LANE_OFFSET, MOST_LANE_OFFSET) + 0.0
        point = point_at(course, place)
        is_on_road = outside == 0.0 or on_carriageway(course.lines, signals.x, signals.y, signals.z)
        if is_on_road and point.cos * course.cos + point.sin * course.sin > _ALONG_LANE:
            return place, offset
    return LinePlace(NO_LINE, 0, 0.0, 1, 0), 0.0


@routine
def observe_safety(
    objects: NearbyObjects,
    path: PathAhead,
    body: Shape,
    colliding: bool,
    memory: SafetyState,
    out: SafetySignals,
) -> None:
    """Write the signals that need no road, for the vehicle with this path and outline."""
    lead = find_lead(objects, path, body, MOST_GAP)
    out.gap, (out.ttc, out.headway) = lead.gap, times_to(lead)
    out.clearance = clearance_of(objects, body, path.own, path.ignored, MOST_CLEARANCE)
    # A vehicle may have passed through a corner of something within the leg.
    memory.latest = pack(out.gap, out.ttc, 0.0 if colliding else out.clearance, 0.0)
    least = minimum(memory.least, memory.latest)
    out.min_gap, out.min_ttc, out.min_clearance = least[0], least[1], least[2]
    out.jerk, out.impact_speed = memory.jerk, memory.impact_speed
