"""The actions of a scenario, as plain data."""

import math
from typing import NamedTuple

from vdsim_ros.formats.openscenario.positions import Position, RoutePlan, TrajectoryPlan
from vdsim_ros.formats.openscenario.triggers import DistanceKind
from vdsim_ros.formats.openscenario.values import StoredValue, Variable


class MotionLimits(NamedTuple):
    """Limits on speed, acceleration and jerk, each of which may be infinite."""

    speed: float = math.inf
    acceleration: float = math.inf
    deceleration: float = math.inf
    rising_jerk: float = math.inf
    falling_jerk: float = math.inf


class ChangeDynamics(NamedTuple):
    """A change's shape, and its `time`, `distance`, greatest `rate` or greatest `acceleration`."""

    shape: str
    dimension: str
    value: float
    is_followed: bool = False
    """Whether the shape gives way to the entity's limits on jerk."""


class SpeedTarget(NamedTuple):
    """A speed, or one that differs from an entity's by an amount or by a factor."""

    value: float
    entity: str | None = None
    is_factor: bool = False


class SpeedPlan(NamedTuple):
    """A change of speed. A `continuous` one goes on following its target."""

    target: SpeedTarget
    dynamics: ChangeDynamics
    continuous: bool = False


class SpeedProfilePlan(NamedTuple):
    """Speeds to reach in turn, each in some seconds, or else as soon as the limits allow."""

    entries: tuple[tuple[SpeedTarget, float | None], ...]
    limits: MotionLimits | None


class DistancePlan(NamedTuple):
    """A distance to take up from an entity, in metres or in seconds at that one's speed."""

    entity: str
    kind: DistanceKind
    amount: float
    is_time: bool
    side: int
    """This is 1 for ahead or left of the entity, -1 for behind or right, and 0 for either."""
    continuous: bool
    limits: MotionLimits | None


class SynchronizePlan(NamedTuple):
    """Arriving at a target when a master entity arrives at its own."""

    master: str
    master_target: Position
    target: Position
    tolerances: tuple[float, float]
    """The metres before their targets at which the master and the entity have arrived."""
    final_speed: SpeedTarget | None
    steady_distance: float
    steady_time: float


class LaneChangePlan(NamedTuple):
    """A change to the lane with an id, or to one so many lanes to the left of an entity's."""

    lane: int
    entity: str | None
    offset: float
    dynamics: ChangeDynamics


class LaneOffsetPlan(NamedTuple):
    """A change to an offset from the lane's centre, or from an entity."""

    offset: float
    entity: str | None
    dynamics: ChangeDynamics
    continuous: bool


class TrajectoryTiming(NamedTuple):
    """How the times of a trajectory become those of the run."""

    scale: float
    offset: float
    is_absolute: bool


class FollowPlan(NamedTuple):
    """Following a trajectory from some metres along it, by its times if there is a `timing`."""

    trajectory: TrajectoryPlan
    timing: TrajectoryTiming | None
    distance: float


class PlacePlan(NamedTuple):
    """Putting an entity somewhere, and with `adds` making it appear there."""

    position: Position
    adds: bool = False


class DestinationPlan(NamedTuple):
    """Taking the shortest route to a position."""

    position: Position


class DeletePlan(NamedTuple):
    """Removing an entity."""


class ControllerPlan(NamedTuple):
    """Activating or deactivating an entity's controller. None leaves a domain as it is."""

    lateral: bool | None
    longitudinal: bool | None


class VariablePlan(NamedTuple):
    """Giving a variable a value, or adding that to it or multiplying it by that."""

    variable: Variable
    operation: str
    value: StoredValue


class FrictionPlan(NamedTuple):
    """Setting the factor on the road's friction."""

    factor: float


class IdlePlan(NamedTuple):
    """An action that changes no motion, and lasts for some seconds."""

    duration: float = 0.0


ActionPlan = (
    SpeedPlan | SpeedProfilePlan | DistancePlan | SynchronizePlan | LaneChangePlan | LaneOffsetPlan
    | FollowPlan | RoutePlan | DestinationPlan | PlacePlan | DeletePlan | ControllerPlan
    | VariablePlan | FrictionPlan | IdlePlan
)  # fmt: skip
