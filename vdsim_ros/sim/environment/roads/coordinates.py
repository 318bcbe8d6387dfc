"""OpenDRIVE's coordinates `s` and `t`, on one road and along a sequence of lanes.

They count along a road's reference line and to its left. A lanelet's own centre stands for that.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from vdsim_ros.errors import InputError
from vdsim_ros.formats.roads.road_map import NO_LANE, MapLane
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.environment.plan_curve import PlanCurve, PlanPoints
from vdsim_ros.sim.environment.roads.network import LanePosition, RoadNetwork
from vdsim_ros.sim.environment.roads.routes import LONGEST_CHAIN, is_driven

_BEHIND = 2000.0  # m of lanes that a sequence has before its first


def s_sign(lane: MapLane) -> int:
    """Return 1 if a lane's traffic runs along its road's `s`, and else -1."""
    return 1 if lane.s[-1] > lane.s[0] else -1


def shifted_lane(number: int, change: int) -> int:
    """Return the id of the lane that is so many further along `t`. Lane 0 does not count."""
    shifted = number + change
    return shifted + (change > 0) - (change < 0) if shifted * number <= 0 else shifted


def _in_plan(vectors: Doubles) -> PlanPoints:
    return np.asarray(vectors[:, 0] + 1j * vectors[:, 1])


def _lane_t(lane: MapLane) -> Doubles:
    return np.zeros(len(lane.s)) if lane.t is None else lane.t


def t_of(network: RoadNetwork, position: LanePosition) -> float:
    """Return the `t` of a place."""
    lane, distances = network.lanes[position.lane], network.sections_of(position.lane)["distance"]
    centre = float(np.interp(position.distance, distances, _lane_t(lane)))
    return centre + s_sign(lane) * position.offset


def road_position(
    network: RoadNetwork, road: str, s: float, t: float
) -> tuple[LanePosition, float]:
    """Return a place of a road from the nearest lane, and the road's heading there."""
    positions, problem = [], None
    for number in dict.fromkeys(network.lanes[index].number for index in network.lanes_of(road)):
        try:
            positions.append(network.position(road, number, s))
        except InputError as error:  # this lane may be in another section only
            problem = problem or error
    if not positions and problem:
        raise problem
    nearest = min(positions, key=lambda at: abs(t - t_of(network, at)) - network.pose(at).width / 2)
    lane, centre = network.lanes[nearest.lane], network.pose(nearest)
    distances = network.sections_of(nearest.lane)["distance"]
    across = s_sign(lane) * np.interp(nearest.distance, distances, _in_plan(lane.across))
    point = complex(centre.x, centre.y) + (t - t_of(network, nearest)) * complex(across)
    heading = math.atan2(-across.real, across.imag)
    return network.abeam(nearest.lane, nearest.distance, point.real, point.imag), heading


class LaneStep(NamedTuple):
    """A lane that is passed with its traffic (1) or against it (-1)."""

    lane: int
    direction: int


class RoadStation(NamedTuple):
    """A place along a road, with 1 if the sequence that passes it runs along `s`, and else -1."""

    road: str
    s: float
    sign: int


class LaneSequence:
    """Lanes that follow each other, as two lines whose stations count from the first's start."""

    def __init__(self, network: RoadNetwork, steps: Sequence[LaneStep], is_loop: bool) -> None:
        self._network, self.steps, self._is_loop = network, steps, is_loop
        self._lanes = lanes = [network.lanes[step.lane] for step in steps]
        self._lane_starts = np.r_[0, np.cumsum(network.lines["length"][[s.lane for s in steps]])]
        self._road_starts = np.r_[0, np.cumsum([abs(lane.s[-1] - lane.s[0]) for lane in lanes])]
        self.signs = {
            lane.road: step.direction * s_sign(lane)
            for lane, step in zip(lanes, steps, strict=True)
        }
        """For each of its roads, this is 1 if it runs along `s`, and else -1."""

    def _curve(self, of_road: bool) -> PlanCurve:
        pieces = []
        starts = self._road_starts if of_road else self._lane_starts
        for (index, direction), lane, start in zip(self.steps, self._lanes, starts, strict=False):
            points, along = _in_plan(lane.centre), _in_plan(lane.tangent)
            stations = self._network.sections_of(index)["distance"]
            if of_road:
                across = _in_plan(lane.across)
                points, along = points - s_sign(lane) * _lane_t(lane) * across, -1j * across
                stations = lane.s
            stations = start + abs(stations - stations[0 if direction > 0 else -1])
            pieces.append([each[::direction] for each in (stations, points, direction * along)])
        stations, points, along = (np.concatenate(each) for each in zip(*pieces, strict=True))
        return PlanCurve(stations, points, np.angle(along), self._is_loop)

    @cached_property
    def centre(self) -> PlanCurve:
        """The line along the lanes' centres."""
        return self._curve(of_road=False)

    @cached_property
    def reference(self) -> PlanCurve:
        """The line along the roads' reference lines."""
        return self._curve(of_road=True)

    def _step_at(self, starts: Doubles, station: float) -> tuple[int, float]:
        """Return the index of the step that holds a station, and how far into it that is."""
        station = station % starts[-1] if self._is_loop else station
        index = int(starts[1:-1].searchsorted(station, "right"))
        return index, station - float(starts[index])

    def lane_at(self, station: float) -> tuple[LanePosition, int]:
        """Return the place at a station of `centre`, and the direction in its lane."""
        index, into = self._step_at(self._lane_starts, station)
        lane, direction = self.steps[index]
        length = float(self._network.lines["length"][lane])
        return LanePosition(lane, into if direction > 0 else length - into), direction

    def road_at(self, station: float) -> RoadStation:
        """Return the place at a station of `reference`."""
        index, into = self._step_at(self._road_starts, station)
        lane, direction = self._lanes[index], self.steps[index].direction
        sign = direction * s_sign(lane)
        return RoadStation(lane.road, float(lane.s[0 if direction > 0 else -1]) + sign * into, sign)

    def station_of(self, position: LanePosition, of_road: bool) -> float:
        """Return the station of a place in one of its lanes, on `reference` or else on `centre`."""
        index = [step.lane for step in self.steps].index(position.lane)
        starts = self._road_starts if of_road else self._lane_starts
        into = position.distance
        if of_road:
            into = abs(self._network.coordinates(position).s - self._lanes[index].s[0])
        is_forward = self.steps[index].direction > 0
        return float(starts[index] + into if is_forward else starts[index + 1] - into)


def _linked(
    network: RoadNetwork, lane: int, link: str, seen: set[int], most: float
) -> Iterator[int]:
    """Yield the lanes that one link leads to, as far as one that was seen or `most` metres."""
    while most > 0 and (lane := int(network.lines[link][lane])) != NO_LANE and lane not in seen:
        seen.add(lane)
        most -= float(network.lines["length"][lane])
        yield lane


@lru_cache(maxsize=64)
def sequence_through(network: RoadNetwork, lanes: tuple[int, ...], direction: int) -> LaneSequence:
    """Return a lane or a route, with the lanes that lead to it and those that follow by default."""
    driven = [lane for lane, is_so in zip(lanes, is_driven(network, lanes), strict=True) if is_so]
    onward, back = ("next", "previous")[::direction]
    seen = set(driven)
    driven += _linked(network, driven[-1], onward, seen, LONGEST_CHAIN)
    is_loop = bool(network.lines[onward][driven[-1]] == driven[0])
    before = [] if is_loop else [*_linked(network, driven[0], back, seen, _BEHIND)]
    steps = [LaneStep(lane, direction) for lane in [*before[::-1], *driven]]
    return LaneSequence(network, steps, is_loop)


def sequence_ahead(
    network: RoadNetwork, lane: int, direction: int, route: Sequence[int] = ()
) -> LaneSequence:
    """Return the sequence through a lane, which follows a route from there if that has the lane."""
    if direction < 0 or lane not in route:
        return sequence_through(network, (lane,), direction)
    rest = tuple(route[route.index(lane) :])
    return sequence_through(network, rest if is_driven(network, rest)[0] else (lane,), 1)
