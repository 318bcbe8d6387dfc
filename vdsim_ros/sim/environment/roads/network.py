"""A road map's lanes for the kernel, and the conversion between lane coordinates and the map."""

import logging
import math
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vdsim_ros.errors import InputError, unknown
from vdsim_ros.formats.roads.road_map import NO_LANE, MapLane, RoadMap
from vdsim_ros.physics.jit.records import Doubles, with_tables
from vdsim_ros.physics.roads.lines import LinePoint, Lines, Section, abeam_of, beside, point_in_span
from vdsim_ros.physics.roads.locating import LOCATE
from vdsim_ros.sim.environment.roads.sections import (
    Rows,
    as_table,
    joined,
    line_tables,
    sections_along,
)
from vdsim_ros.sim.environment.roads.tiling import tile_lanes
from vdsim_ros.spec.scene.road import RoadKeys

NO_LINES = Lines().array
"""The kernel's array for a scene that has no road."""
_LARGEST_CELL, _SMALLEST_CELL = 0.5, 0.0625  # m, of the ground's tiles
_CELLS_PER_LANE = 4  # the least across a usual lane, as on a model car's roads
_MOST_CELLS = 4e8
_S_SLACK = 1e-3  # m; a file's lengths and a user's are rounded differently
_PROJECTION_ROUNDS = 4
_NARROWEST_SLOPED = 0.2  # the least cosine of a bank

_log = logging.getLogger(__name__)


class LanePosition(NamedTuple):
    """A place on a road map."""

    lane: int
    """The lane's index in the map's `lanes`."""
    distance: float
    """The metres along the lane's centre from where its traffic enters it."""
    offset: float = 0.0
    """The metres to the left of the centre, as that traffic sees it."""


class LaneCoordinates(NamedTuple):
    """A place on a road map, as a scene's `start` names it."""

    road: str
    """The id of the road or of the lanelet."""
    lane: int | None
    """The lane's id, or None for a lanelet."""
    s: float
    offset: float


class LanePose(NamedTuple):
    """A point of a lane in the map, with the heading of the traffic and the lane's width there."""

    x: float
    y: float
    z: float
    yaw: float
    width: float


def _lane_sections(lane: MapLane) -> Rows:
    sections = sections_along(lane.centre, lane.tangent)
    in_plan = np.maximum(np.hypot(lane.across[:, 0], lane.across[:, 1]), _NARROWEST_SLOPED)
    sections["across_x"], sections["across_y"], slope = lane.across.T / in_plan
    sections["cross_slope"] = slope
    sections["cross_slope_rate"] = np.gradient(slope, sections["distance"])
    sections["half_width"], sections["friction"] = 0.5 * lane.width * in_plan, lane.friction
    return sections


def is_closed_at(lane: MapLane, end: int) -> bool:
    """Tell whether a lane narrows to almost nothing at its start (0) or its end (-1)."""
    return bool(lane.width[end] < 0.3 * lane.width.max())


def _straightest(lanes: tuple[MapLane, ...], own: MapLane, others: list[int], end: int) -> int:
    """Return the one of `others` whose far `end`, 0 or -1, runs most like the lane `own`."""
    direction = own.tangent[-1 - end]
    ranks = [
        (lanes[each].drivable == own.drivable, lanes[each].tangent[end] @ direction)
        for each in others
    ]
    return others[ranks.index(max(ranks))] if others else NO_LANE


class RoadNetwork:
    """The lanes of one road map. Vehicles, actors and the terrain share it."""

    def __init__(self, road_map: RoadMap) -> None:
        self.map, self.lanes = road_map, road_map.lanes
        self.lines, self.sections = joined([_lane_sections(lane) for lane in self.lanes])
        """These are the kernel's `Line` of each lane, and the `Section` rows of all."""
        self._link()
        self.by_road: dict[str, list[int]] = {}
        """The indices of the lanes of each road or lanelet, by its id."""
        for index, lane in enumerate(self.lanes):
            self.by_road.setdefault(lane.road, []).append(index)
        self.of_lanelets = self.lanes[0].number is None
        self.tiling = tile_lanes(self.lines, self.sections, self._cell_size())
        self.params = cache(self._pack)
        """This returns the array of the kernel's `Lines`, given whether the road is the ground."""

    def _link(self) -> None:
        """Give each line its neighbours, and the lines on which traffic goes on by default."""
        lanes, lines = self.lanes, self.lines
        predecessors: list[list[int]] = [[] for _ in lanes]
        for index, lane in enumerate(lanes):
            for successor in lane.successors:
                predecessors[successor].append(index)
        lines["next"] = [_straightest(lanes, lane, [*lane.successors], -1) for lane in lanes]
        pairs = zip(lanes, predecessors, strict=True)
        lines["previous"] = [_straightest(lanes, lane, before, 0) for lane, before in pairs]
        lines["left"] = [NO_LANE if lane.left_opposes else lane.left for lane in lanes]
        lines["right"] = [NO_LANE if lane.right_opposes else lane.right for lane in lanes]
        lines["drivable"] = [lane.drivable for lane in lanes]
        lines["carriageway"] = [lane.carriageway for lane in lanes]
        for index, lane in enumerate(lanes):  # a lane that narrows to nothing joins its neighbour
            if lane.drivable and not lane.successors and is_closed_at(lane, -1):
                sides = (int(lines[side][index]) for side in ("left", "right"))
                onward = [each for each in sides if each != NO_LANE and lanes[each].drivable]
                lines["next"][index] = max(
                    (lines["next"][each] for each in onward), default=NO_LANE
                )

    def _cell_size(self) -> float:
        """Return the size of the ground's cells, which is smaller for a model car's roads."""
        widths = [lane.width.max() for lane in self.lanes if lane.drivable] or [math.inf]
        cell = _LARGEST_CELL
        while cell > _SMALLEST_CELL and cell * _CELLS_PER_LANE > np.median(widths):
            cell /= 2
        spans = np.maximum(np.diff(self.sections["distance"]), 0.0)
        area = float(np.sum(spans * 2 * self.sections["half_width"][1:]))
        if (area + 10 * float(self.lines["length"].sum())) / cell**2 > _MOST_CELLS:
            raise InputError(
                f"{self.map.path}: its ground would have more than the limit of "
                f"{_MOST_CELLS / 1e6:g} million cells of {cell:g} m"
            )
        return cell

    def _pack(self, is_ground: bool) -> Doubles:
        record, tiling = Lines(), self.tiling
        record.is_ground = is_ground
        tiling.describe(record.tiles, 0)
        tables = line_tables(record, self.lines, self.sections)
        index = [(record.first_spans, tiling.first_spans), (record.spans, tiling.spans)]
        return with_tables(record, [*tables, (record.directory, tiling.directory), *index])

    def sections_of(self, lane: int) -> Rows:
        """Return the sections of a lane."""
        return self.sections[self.lines["first"][lane] : self.lines["last"][lane] + 1]

    def lanes_of(self, road: str | int, number: int | None = None) -> list[int]:
        """Return the indices of a road's or a lanelet's lanes, or of those with one id."""
        if (road := str(road)) not in self.by_road:
            what = "lanelet" if self.of_lanelets else "road"
            known = list(self.by_road)
            some = known if len(known) <= 30 else []
            hint = "" if some else f"; `vdsim road show` lists the {len(known)} that it has"
            listed = f"; it has {', '.join(some)}" if some else hint
            raise InputError(f"{unknown(what, road, [])} in {self.map.path.name}{listed}")
        own = self.by_road[road]
        chosen = [index for index in own if number in (None, self.lanes[index].number)]
        if not chosen:
            numbers = sorted({self.lanes[index].number or 0 for index in own})
            has = (
                "it is a lanelet" if self.of_lanelets else f"it has {', '.join(map(str, numbers))}"
            )
            raise InputError(f"unknown lane {number} of road {road} in {self.map.path.name}; {has}")
        return chosen

    def position(
        self,
        road: str | int,
        number: int | None = None,
        s: float | None = None,
        offset: float = 0.0,
    ) -> LanePosition:
        """Return the place that lane coordinates name. Without `s`, it is where the lane begins."""
        indices = [each for each in self.lanes_of(road, number) if not self.lanes[each].is_reverse]
        lanes = [self.lanes[index] for index in indices]
        if number is None and not self.of_lanelets:
            raise InputError(f"{self.map.path.name} has roads and lanes, and no lanelets")
        low, high = min(lane.s.min() for lane in lanes), max(lane.s.max() for lane in lanes)
        s = float(low if lanes[0].s[-1] > lanes[0].s[0] else high) if s is None else s
        # At a joint, the lane section that begins there counts, as in OpenDRIVE.
        for index in sorted(indices, key=lambda each: -self.lanes[each].s.min()):
            stations, distances = self.lanes[index].s, self.sections_of(index)["distance"]
            if stations.min() - _S_SLACK <= s <= stations.max() + _S_SLACK:
                order = slice(None, None, 1 if stations[-1] > stations[0] else -1)
                distance = np.interp(s, stations[order], distances[order])
                return LanePosition(index, float(distance), offset)
        problem = "is in a stretch that lacks" if low < s < high else "is beyond the end of"
        raise InputError(f"s = {s:g} {problem} {lanes[0].name}, which has s = {low:g} to {high:g}")

    def coordinates(self, position: LanePosition) -> LaneCoordinates:
        """Return the coordinates of a place."""
        lane, distances = self.lanes[position.lane], self.sections_of(position.lane)["distance"]
        s = float(np.interp(position.distance, distances, lane.s))
        offset = -position.offset if lane.is_reverse else position.offset
        return LaneCoordinates(lane.road, lane.number, s, offset)

    def point(self, lane: int, distance: float) -> LinePoint:
        """Return the point of a lane's centre at a distance along it."""
        sections = self.sections_of(lane)
        index = min(max(int(np.searchsorted(sections["distance"], distance)), 1), len(sections) - 1)
        a, b = (Section(row) for row in as_table(sections[index - 1 : index + 1]))
        return point_in_span(a, b, (distance - a.distance) / (b.distance - a.distance))

    def pose(self, position: LanePosition) -> LanePose:
        """Return a place in the map."""
        point = self.point(position.lane, position.distance)
        distances = self.sections_of(position.lane)["distance"]
        width = float(np.interp(position.distance, distances, self.lanes[position.lane].width))
        x, y, z = map(float, beside(point, position.offset))
        return LanePose(x, y, z, math.atan2(point.sin, point.cos), width)

    def abeam(self, lane: int, near: float, x: float, y: float) -> LanePosition:
        """Return the place of (x, y) relative to one lane, searching from the distance `near`."""
        for _ in range(_PROJECTION_ROUNDS):
            point = self.point(lane, near)
            along, aside = abeam_of(point, x, y)
            near += float(along)
        return LanePosition(lane, near, float(aside))

    def locate(
        self,
        x: float,
        y: float,
        z: float | None = None,
        yaw: float | None = None,
        drivable: bool = False,
    ) -> LanePosition | None:
        """Return the place in the lane that holds a point, or None if no lane does.

        Where lanes overlap, `z` picks the storey and `yaw` the lane that runs that way.
        """
        found = self.locate_all(
            [[x, y, math.nan if z is None else z, math.nan if yaw is None else yaw]], drivable
        )
        lane, distance, offset, outside, _ = found[0].tolist()
        return LanePosition(int(lane), distance, offset) if outside == 0 else None

    def locate_all(self, poses: ArrayLike, drivable: bool = False) -> Doubles:
        """Return the results of `physics/roads/locating.py` for rows of x, y, z and yaw."""
        rows = np.array(poses, float, order="C").reshape(-1, 4)
        results = np.empty((len(rows), 5))
        LOCATE.load()(self.params(True), rows, results, not drivable)
        return results

    @cached_property
    def first_lane(self) -> int:
        """The lane in which a vehicle starts by default: the innermost along the first road."""
        ranks = [
            (
                not each.drivable,
                bool(each.junction),
                each.s[0] > each.s[-1],
                self.by_road[each.road][0],
                each.s[0],
                abs(each.number or 0),
            )
            for each in self.lanes
        ]
        return ranks.index(min(ranks))

    @cached_property
    def extent(self) -> tuple[tuple[float, float], tuple[float, float]]:
        """The least x and y of the lanes and their verges, and the greatest."""
        corners, side = self.tiling.corners, self.tiling.side
        (west, south), (east, north) = corners.min(axis=0), corners.max(axis=0) + side
        return (float(west), float(south)), (float(east), float(north))


@lru_cache(maxsize=2)
def _network_of(road_map: RoadMap) -> RoadNetwork:
    if road_map.warning:
        _log.warning("%s", road_map.warning)
    return RoadNetwork(road_map)


def road_network(keys: RoadKeys) -> RoadNetwork:
    """Return the network of a scene's road. It is built, and warned of, once for each file."""
    return _network_of(keys.read())
