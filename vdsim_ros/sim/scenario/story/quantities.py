"""The quantities of an entity that a story's conditions test. Each kind is one class."""

from abc import ABC, abstractmethod
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from vdsim_ros.errors import InputError
from vdsim_ros.formats.openscenario.triggers import EUCLIDEAN, LATERAL_AXIS, EntityTest
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.sensing.objects import (
    HALF_LENGTH,
    HALF_WIDTH,
    HEIGHT,
    MIDDLE,
    YAW,
    X,
    Y,
)
from vdsim_ros.sim.environment.plan_curve import PlanPoints
from vdsim_ros.sim.scenario.history import TickHistory
from vdsim_ros.sim.scenario.progress import Progress
from vdsim_ros.sim.scenario.story.distances import axes_between, points_of, signed_distance
from vdsim_ros.sim.scenario.story.observations import Codes, Observation, Observer
from vdsim_ros.sim.scenario.story.places import nearest_lane
from vdsim_ros.sim.traffic.overlaps import separations

_LEAST_SPEED = 1e-6  # m/s
_ON_LANES = ("road", "lane", "trajectory")


class EntityQuantity(ABC):
    """One quantity of one entity. It is NaN at a tick at which it has no meaning."""

    def __init__(self, test: EntityTest, who: str, observer: Observer) -> None:
        self._test, self._who, self._observer = test, who, observer
        on_lanes = test.kind.system in _ON_LANES or test.quantity == "end_of_road"
        if on_lanes or test.quantity in ("acceleration", "traveled"):
            for name in (who, *test.others):
                observer.carried[name] = observer.carried.get(name) or on_lanes

    def values(self, history: TickHistory, progress: Progress) -> Doubles:
        """Return the value at each tick."""
        own = self._observer.of(self._who, history, progress)
        others = [self._observer.of(name, history, progress) for name in self._test.others]
        if not own.is_present:
            return np.full(len(history), np.nan)
        return np.asarray(self._of(own, others, history, progress), float)

    @abstractmethod
    def _of(
        self, own: Observation, others: list[Observation], history: TickHistory, progress: Progress
    ) -> Doubles:
        """Return the values for an entity that is present."""

    def _part(self, vector: PlanPoints, own: Observation) -> Doubles:
        """Return the part of a vector in the test's direction, as the entity sees it."""
        in_own_axes = vector / own.axis
        return in_own_axes.imag if self._test.direction == LATERAL_AXIS else in_own_axes.real


class _Speed(EntityQuantity):
    """The speed, less that of another entity if there is one."""

    def _of(
        self, own: Observation, others: list[Observation], history: TickHistory, progress: Progress
    ) -> Doubles:
        if self._test.direction:
            return self._part(own.velocity - sum(each.velocity for each in others), own)
        return np.asarray(own.speed - sum(each.speed for each in others))


class _Pace(EntityQuantity):
    """The speed without its sign."""

    def _of(
        self, own: Observation, others: list[Observation], history: TickHistory, progress: Progress
    ) -> Doubles:
        return np.abs(own.speed)


class _Acceleration(EntityQuantity):
    """The change of the velocity since the last tick: its size, or its part in a direction."""

    def _of(
        self, own: Observation, others: list[Observation], history: TickHistory, progress: Progress
    ) -> Doubles:
        acceleration = own.carried.acceleration
        return self._part(acceleration, own) if self._test.direction else np.abs(acceleration)


class _Traveled(EntityQuantity):
    """The distance that it has moved since the start."""

    def _of(
        self, own: Observation, others: list[Observation], history: TickHistory, progress: Progress
    ) -> Doubles:
        return own.carried.traveled


class _Overlap(EntityQuantity):
    """This is 1 while its box overlaps that of any of some others, and else 0."""

    def _of(
        self, own: Observation, others: list[Observation], history: TickHistory, progress: Progress
    ) -> Doubles:
        overlaps = np.zeros(len(history))
        for other in (each for each in others if each.is_present and each is not own):
            overlaps[separations(own.rows, other.rows) == 0] = 1.0
        return overlaps


class _OffRoad(EntityQuantity):
    """This is 1 while its origin is on no lane of a carriageway, and else 0."""

    def _of(
        self, own: Observation, others: list[Observation], history: TickHistory, progress: Progress
    ) -> Doubles:
        lanes, _, _, outside, _ = own.located.T
        if (network := self._observer.stage.environment.road) is None:
            return np.ones(len(history))
        is_on = (
            (lanes >= 0) & (outside == 0) & (network.lines["carriageway"][lanes.astype(int)] > 0)
        )
        return np.asarray(~is_on, float)


class _EndOfRoad(EntityQuantity):
    """This is 1 once its origin has passed an end of its lanes that leads nowhere, and else 0."""

    def _of(
        self, own: Observation, others: list[Observation], history: TickHistory, progress: Progress
    ) -> Doubles:
        has_passed = np.zeros(len(history))
        for ticks, line in own.lines("lane", progress):
            if line and not line.is_loop:
                stations = line.locate(points_of(own.rows[ticks])).real
                is_reversing = own.speed[ticks] < 0
                has_passed[ticks] = (stations >= line.length) | (is_reversing & (stations <= 0))
        return has_passed


class _AngleError(EntityQuantity):
    """How far its heading, less that of any other entity, is from the test's angle."""

    def _heading(self, each: Observation, progress: Progress) -> Doubles:
        headings = each.rows[:, YAW] + np.pi * each.runs_backward(self._test.kind.system, progress)
        for ticks, line in each.lines(self._test.kind.system, progress) if each.is_present else ():
            if line:
                headings[ticks] -= line.at(line.locate(points_of(each.rows[ticks])).real)[1]
        return headings

    def _of(
        self, own: Observation, others: list[Observation], history: TickHistory, progress: Progress
    ) -> Doubles:
        angle = self._heading(own, progress) - sum(self._heading(e, progress) for e in others)
        angle = angle * bool(others or self._test.kind.system != "entity")
        return np.asarray(abs(np.angle(np.exp(1j * (angle - self._test.angle)))))


class _Far(NamedTuple):
    """An entity or a position to which a distance is measured, at each tick."""

    rows: Doubles
    velocity: PlanPoints
    lanes: Codes


class _Measured(NamedTuple):
    """A signed distance at some ticks, with the speeds of its two ends along its axis."""

    distance: Doubles
    own_speed: Doubles
    its_speed: Doubles


class _Distance(EntityQuantity):
    """The distance to another entity or to a position."""

    NEEDS_SPEEDS = False

    def _of(
        self, own: Observation, others: list[Observation], history: TickHistory, progress: Progress
    ) -> Doubles:
        kind, values = self._test.kind, np.full(len(history), np.nan)
        if others:
            far = _Far(others[0].rows, others[0].velocity, others[0].carried.lane)
        else:
            far = self._position(own, history, progress)
        if not (is_known := ~np.isnan(far.rows[:, X])).any():
            return values
        system = "entity" if kind.axis == EUCLIDEAN else kind.system
        rows = np.where(is_known[:, None], far.rows, own.rows)
        for ticks, line in own.lines(system, progress, far.lanes):
            mine, its = own.rows[ticks], rows[ticks]
            distance = signed_distance(mine, its, kind, line)
            if self.NEEDS_SPEEDS:
                own_axis, its_axis = axes_between(mine, its, kind, line)
                speeds = (
                    (own.velocity[ticks] / own_axis).real,
                    (far.velocity[ticks] / its_axis).real,
                )
                distance = self._time(_Measured(distance, *speeds), own.speed[ticks])
            values[ticks] = abs(distance)
        return np.where(is_known, values, np.nan)

    def _position(self, own: Observation, history: TickHistory, progress: Progress) -> _Far:
        """Return the position as a point. One that depends on an entity may have no place."""
        position, stage, rows = self._test.position, self._observer.stage, own.rows.copy()
        assert position is not None
        rows[:, [MIDDLE, HALF_LENGTH, HALF_WIDTH, HEIGHT]] = 0.0
        lanes = np.full(len(history), -2)
        origins = [self._observer.of(name, history, progress) for name in position.references()]
        for tick in range(len(history) if origins else 1):
            rows[tick:, X], lanes[tick:] = np.nan, -2
            if all(each.is_present for each in origins):
                places = {each.who: each.place_at(tick, progress) for each in origins}
                with suppress(InputError):
                    place = stage.finder.find(position, places.__getitem__)
                    rows[tick:, X], rows[tick:, Y] = place.point.real, place.point.imag
                    lane = nearest_lane(stage.environment, place)
                    lanes[tick:] = 2 * lane.lane if lane else -2
        return _Far(rows, np.zeros(len(history), complex), lanes)

    def _time(self, measured: _Measured, speed: Doubles) -> Doubles:
        """Return the time that a kind which `NEEDS_SPEEDS` stands for. `speed` is the whole one."""
        return measured.distance


def _time_to_cover(distance: Doubles, speed: Doubles) -> Doubles:
    """Return the seconds that a signed distance takes, or NaN if the speed does not lead there."""
    is_closing = np.copysign(1, distance) * speed > _LEAST_SPEED
    is_closing |= (distance == 0) & (abs(speed) > _LEAST_SPEED)
    return np.asarray(abs(distance) / np.where(is_closing, abs(speed), np.nan))


class _Headway(_Distance):
    """The time that it takes to reach the present place of an entity ahead."""

    NEEDS_SPEEDS = True

    def _time(self, measured: _Measured, speed: Doubles) -> Doubles:
        is_straight = self._test.kind.axis == EUCLIDEAN
        return _time_to_cover(measured.distance, speed if is_straight else measured.own_speed)


class _TimeToCollision(_Distance):
    """The distance over the speed at which it closes."""

    NEEDS_SPEEDS = True

    def _time(self, measured: _Measured, speed: Doubles) -> Doubles:
        distance = (
            abs(measured.distance) if self._test.kind.axis == EUCLIDEAN else measured.distance
        )
        return _time_to_cover(distance, measured.own_speed - measured.its_speed)


QUANTITIES: dict[str, type[EntityQuantity]] = {
    "speed": _Speed,
    "pace": _Pace,
    "acceleration": _Acceleration,
    "traveled": _Traveled,
    "overlap": _Overlap,
    "off_road": _OffRoad,
    "end_of_road": _EndOfRoad,
    "angle": _AngleError,
    "distance": _Distance,
    "headway": _Headway,
    "time_to_collision": _TimeToCollision,
}
"""Each kind's class, by the word for it in an `EntityTest`."""
