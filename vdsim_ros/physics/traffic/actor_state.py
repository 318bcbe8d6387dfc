"""The records of actors, which move by rule and have no tires."""

from vdsim_ros.physics.jit.records import Record, Table
from vdsim_ros.physics.transition import Transition

ON_LANE, ON_PATH, ON_HEADING, RECORDED, ON_TRAJECTORY = range(5)  # `ActorState.guidance`
SPEED_CHANGE, LATERAL_CHANGE = 1, 2
RECORDING_COLUMNS = 5
"""A recording has rows of t, x, y, z and yaw. The z is NaN where the ground decides it.

A trajectory has the same rows with a distance in place of t. Its first and its last span lie beyond
its ends.
"""


class ActorSignals(Record):
    """What an actor reports at each tick."""

    x: float  # m, of its origin in the map
    y: float
    z: float
    yaw: float  # rad, not wrapped
    speed: float  # m/s
    traveled: float  # m that it has moved
    changing: float  # the sum of `SPEED_CHANGE` and `LATERAL_CHANGE` for those under way
    gap: float  # these three are as a vehicle's, and are kept up only if `ActorState.reports_gap`
    ttc: float
    headway: float
    drift: float  # rad from its axis to its motion, which is 0 unless poses are given for it


class FollowingParams(Record):
    """The parameters of the Intelligent Driver Model."""

    enabled: int  # flag
    headway: float  # s
    min_gap: float  # m
    acceleration: float  # m/s²
    deceleration: float  # m/s², the comfortable one
    max_deceleration: float  # m/s²


class ActorState(Record):
    """Everything about one actor."""

    signals: ActorSignals
    yaw_rate: float  # rad/s
    vx: float  # m/s, of its origin in its own axes
    vy: float
    front_axle: float  # m ahead of its origin, a second point that keeps to its line; or 0
    age: float  # s since it appeared
    has_yaw: int  # flag: its yaw has been set since it was put at its place
    guidance: int
    line: int  # this and the next four fields are its `LinePlace`
    section: int
    distance: float
    direction: int
    route_step: int
    first: int  # where its route or its recording begins in `Guides`
    count: int  # the number of lanes or rows in that
    start_x: float  # m; with `ON_HEADING`, where the distance counts from
    start_y: float
    heading: float  # rad
    stops_at_end: int  # flag: it stops at the end of its path
    speed: Transition  # m/s; a follower takes this as the speed that it wants
    offset: Transition  # m to the left of its line, over `lateral_time`
    lateral_time: float  # s; this clock runs slow while the actor is too slow to keep up
    lateral_by_distance: int  # flag: that clock counts the metres along its line instead
    may_turn_square: int  # flag: it may move at any angle to its line
    following: FollowingParams
    acceleration: float  # m/s², the follower's choice
    decides_in: float  # s until it chooses again
    reports_gap: int  # flag


class Guides(Record):
    """The routes of the vehicles and the actors, and the actors' recordings."""

    routes: Table  # lanes' indices, one route after another
    recordings: Table  # rows, one recording after another
