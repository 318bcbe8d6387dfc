"""What a story's conditions know of each entity over some ticks.

Whatever depends on earlier ticks is carried in the progress, so no result depends on how many ticks
are judged at once.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.errors import InputError
from vdsim_ros.formats.roads.road_map import NO_LANE
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.sensing.objects import COLUMNS, YAW, X, Y, Z
from vdsim_ros.sim.environment.plan_curve import PlanCurve, PlanPoints
from vdsim_ros.sim.environment.roads.coordinates import (
    LaneSequence,
    s_sign,
    sequence_ahead,
    sequence_through,
)
from vdsim_ros.sim.environment.roads.network import RoadNetwork
from vdsim_ros.sim.environment.roads.routes import find_route
from vdsim_ros.sim.scenario.history import TickHistory
from vdsim_ros.sim.scenario.progress import Progress
from vdsim_ros.sim.scenario.story.places import MapPlace
from vdsim_ros.sim.scenario.story.stage import Stage
from vdsim_ros.spec.scene.road import Waypoint

Ticks = NDArray[np.bool_] | slice
Codes = NDArray[np.int64]
"""Each is twice the index of a lane, plus 1 for facing against its traffic; or -2 for no lane."""


class Carried(NamedTuple):
    """What is worked out from one tick to the next. The progress keeps each field's last value."""

    velocity: PlanPoints
    acceleration: PlanPoints
    traveled: Doubles
    lane: Codes
    """The last lane that it was near."""


_AT_FIRST = Carried(np.array([np.nan + 0j]), np.zeros(1, complex), np.zeros(1), np.array([-2]))


class Observation:
    """One entity's motion at each tick of a history. All is NaN while it is not present."""

    def __init__(self, who: str, history: TickHistory, stage: Stage) -> None:
        self.who, self._history, self._stage = who, history, stage
        rows = history.table_rows(who)
        self.is_present = rows is not None
        self.rows = np.full((len(history), COLUMNS), np.nan) if rows is None else rows
        """Its rows of the object table."""
        self.carried = _AT_FIRST

    @cached_property
    def in_own_axes(self) -> PlanPoints:
        """Its velocity along its own axis, plus i times that to its left."""
        signal, who = self._history.signal, self.who
        if who in self._stage.actors:
            return np.asarray(signal(who, "speed") * np.exp(1j * signal(who, "drift")))
        return np.asarray(signal(who, "vx") + 1j * signal(who, "vy"))

    @cached_property
    def speed(self) -> Doubles:
        """Its speed, which is below 0 in reverse."""
        if self.who in self._stage.actors:
            return self._history.signal(self.who, "speed")
        return np.copysign(abs(self.in_own_axes), self.in_own_axes.real)

    @cached_property
    def axis(self) -> PlanPoints:
        """The unit vector along its heading."""
        return np.asarray(np.exp(1j * self.rows[:, YAW]))

    @cached_property
    def velocity(self) -> PlanPoints:
        """Its velocity in the map."""
        return np.asarray(self.in_own_axes * self.axis)

    @cached_property
    def located(self) -> Doubles:
        """The rows of `RoadNetwork.locate_all` for its poses."""
        environment = self._stage.environment
        if not (environment.road and self.is_present):
            return np.full((len(self.rows), 5), float(NO_LANE))
        poses = self.rows[:, [X, Y, Z, YAW]]
        poses[:, 2] = poses[:, 2] if environment.road_is_ground else np.nan
        return environment.road.locate_all(poses)

    def place_at(self, tick: int, progress: Progress) -> MapPlace:
        """Return its pose at one tick."""
        x, y, yaw, z = self.rows[tick, [X, Y, YAW, Z]].tolist()
        route = self._stage.guiding(self.who, progress.story).route
        return MapPlace(complex(x, y), yaw, z, None, route)

    def carry_on(self, last: Carried | None, needs_lanes: bool) -> Carried:
        """Work out `carried` from its last values, and return the new last values."""
        last, rate = last or _AT_FIRST, self._stage.rate
        change = np.diff(self.velocity, prepend=last.velocity)
        steps = np.where(np.isnan(change), 0.0, abs(self.velocity - change / 2)) / rate
        lanes = np.r_[last.lane, np.full(len(steps), -2)]
        if needs_lanes:
            against = np.cos(self.rows[:, YAW] - self.located[:, 4]) < 0
            lanes[1:] = 2 * self.located[:, 0].astype(int) + against
        latest = np.maximum.accumulate(np.where(lanes >= 0, np.arange(len(lanes)), 0))
        acceleration = np.where(np.isnan(change), 0 * self.velocity, change * rate)
        traveled = np.cumsum(np.r_[last.traveled, steps])[1:]
        self.carried = Carried(self.velocity, acceleration, traveled, lanes[latest[1:]])
        return Carried._make(each[-1:].copy() for each in self.carried)

    def lines(
        self, system: str, progress: Progress, toward: Codes | None = None
    ) -> Iterator[tuple[Ticks, PlanCurve | None]]:
        """Yield groups of ticks, each with the line that is its axis in a coordinate system.

        Lanes are those that it goes along, or else others that lead to the lanes `toward`.
        """
        network, guide = self._stage.environment.road, self._stage.guiding(self.who, progress.story)
        if system == "trajectory" and guide.trajectory:
            yield slice(None), guide.trajectory
            return
        if system in ("entity", "world") or network is None:
            yield slice(None), None
            return
        own = self.carried.lane
        others = own if toward is None else toward
        for lane, its in sorted(set(zip(own.tolist(), others.tolist(), strict=True))):
            line = None
            if max(lane, its) >= 0:
                lanes = _lanes_toward(network, its if lane < 0 else lane, its, guide.route)
                line = lanes.reference if system == "road" else lanes.centre
            yield (own == lane) & (others == its), line

    def runs_backward(self, system: str, progress: Progress) -> NDArray[np.bool_]:
        """Tell at each tick whether its line runs against its road's `s`, or its lane's traffic."""
        network, codes = self._stage.environment.road, self.carried.lane
        has_trajectory = self._stage.guiding(self.who, progress.story).trajectory
        if (
            not network
            or system in ("entity", "world")
            or (system == "trajectory" and has_trajectory)
        ):
            return np.zeros(len(codes), bool)
        is_turned = [system == "road" and s_sign(network.lanes[each // 2]) < 0 for each in codes]
        return np.asarray((codes >= 0) & ((codes % 2 == 1) != is_turned))


@lru_cache(maxsize=256)
def _lanes_toward(
    network: RoadNetwork, own: int, other: int, route: tuple[int, ...]
) -> LaneSequence:
    """Return the lanes between two entities. `own` and `other` are as in `Codes`."""
    (lane, is_against), roads = divmod(own, 2), {network.lanes[each].road for each in route}
    on_route = network.lanes[lane].junction or network.lanes[lane].road in roads
    if route and on_route and lane not in route:
        return sequence_through(network, route, 1)
    lanes = sequence_ahead(network, lane, -1 if is_against else 1, route)
    if other < 0 or is_against or network.lanes[other // 2].road in lanes.signs:
        return lanes
    ways = []
    for first, last in ((lane, other // 2), (other // 2, lane)):  # it is ahead, or it is behind
        with suppress(InputError):
            ways.append(find_route(network, first, [Waypoint(road=network.lanes[last].road)]))
    shortest = min(ways, key=lambda way: network.lines["length"][way].sum(), default=None)
    return sequence_through(network, tuple(shortest), 1) if shortest else lanes


class Observer:
    """The maker of observations, which knows for which entities something must be carried on."""

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.carried: dict[str, bool] = {}
        """Whether each of those entities needs its lanes too."""

    def of(self, who: str, history: TickHistory, progress: Progress) -> Observation:
        """Return an entity's observation. One of the present alone has the values last carried."""
        if who not in history.observations:
            history.observations[who] = observation = Observation(who, history, self.stage)
            last = progress.story.carried.get(who, _AT_FIRST)
            observation.carried = Carried._make(np.repeat(each, len(history)) for each in last)
        found: Observation = history.observations[who]
        return found

    def carry_on(self, history: TickHistory, progress: Progress) -> None:
        """Take in the next ticks, before any condition is judged on them."""
        last = progress.story.carried
        for who, needs_lanes in self.carried.items():
            last[who] = self.of(who, history, progress).carry_on(last.get(who), needs_lanes)
