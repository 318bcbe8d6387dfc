"""The signals that say how safely a vehicle drives. `docs/reference/signals.md` defines them."""

import math

from vdsim_ros.physics.jit.lanes import clip, inline, minimum, pack, routine
from vdsim_ros.physics.output_records import SafetySignals, Signals
from vdsim_ros.physics.params import ChassisParams
from vdsim_ros.physics.roads.lines import NO_LINE, LineCourse, LinePlace, point_at, projected
from vdsim_ros.physics.roads.locating import ALONG_LANE, find_lane, on_carriageway
from vdsim_ros.physics.sensing.shapes import Shape
from vdsim_ros.physics.state import SafetyState
from vdsim_ros.physics.traffic.lead import MOST_GAP, Lead, PathAhead, find_lead, times_to
from vdsim_ros.physics.traffic.nearby import NearbyObjects, clearance_of

MOST_CLEARANCE = 100.0
"""The clearance in metres if nothing is within that distance."""
MOST_LANE_OFFSET = 10.0
"""The lane offset in metres of a vehicle that is near no lane."""


@inline
def note_impact(memory: SafetyState, speed: float) -> None:
    """Remember the speed of a collision, if it is the vehicle's first."""
    if not memory.has_hit:
        memory.has_hit, memory.impact_speed = 1, speed


@routine
def _is_off_road(course: LineCourse, chassis: ChassisParams, signals: Signals) -> bool:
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
    course: LineCourse,
    route_step: int,
    chassis: ChassisParams,
    signals: Signals,
    out: SafetySignals,
) -> tuple[LinePlace, float]:
    """Write `lane_offset` and `off_road`, and return the place and offset of the path ahead.

    The course's heading is the vehicle's pose. The path follows that heading unless the vehicle is
    on a lane and runs along it, either way.
    """
    place, outside = find_lane(course, signals.x, signals.y, signals.z, route_step, False)
    out.off_road, out.lane_offset = _is_off_road(course, chassis, signals), MOST_LANE_OFFSET
    if place.line != NO_LINE:
        place, _, offset = projected(course, place, signals.x, signals.y)
        out.lane_offset = clip(offset, -MOST_LANE_OFFSET, MOST_LANE_OFFSET) + 0.0
        point = point_at(course, place)
        is_on_road = outside == 0.0 or on_carriageway(course.lines, signals.x, signals.y, signals.z)
        if is_on_road and point.cos * course.cos + point.sin * course.sin > ALONG_LANE:
            return place, offset
    return LinePlace(NO_LINE, 0, 0.0, 1, 0), 0.0


@routine
def observe_safety(
    objects: NearbyObjects,
    path: PathAhead,
    body: Shape,
    memory: SafetyState,
    out: SafetySignals,
    ends_leg: bool,
) -> None:
    """Write the signals that need no road, for the vehicle with this path and outline.

    The least values are remembered at the start and whenever the instant `ends_leg`. So they leave
    out what lies between two actions at one tick, such as teleports of two vehicles.
    """
    lead = Lead(MOST_GAP, 0.0, 0.0, -1)
    if len(objects.rows) > max(path.ignored, 1):
        lead = find_lead(objects, path, body, MOST_GAP)
    out.gap, (out.ttc, out.headway) = lead.gap, times_to(lead)
    out.clearance = clearance_of(objects, body, path.own, path.ignored, MOST_CLEARANCE)
    least = pack(out.gap, out.ttc, out.clearance, 0.0)
    least = minimum(memory.least, least) if memory.begun else least
    if ends_leg or not memory.begun:
        memory.begun, memory.least = 1, least
    out.min_gap, out.min_ttc, out.min_clearance = least[0], least[1], least[2]
    out.impact_speed = memory.impact_speed


@inline
def note_contact(memory: SafetyState) -> None:
    """Remember that the clearance has been 0, which may have been within a leg."""
    memory.least = memory.least * pack(1.0, 1.0, 0.0, 0.0)
