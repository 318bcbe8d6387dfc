"""A road map's lanes and marks as coloured quadrilaterals, for rviz and for the web page.

Lanes overlap in junctions. Those that look alike may share a plane, since nobody can see which of
them is drawn. Those that differ are layers a little apart, and the marks lie above them all.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from vdsim_ros.formats.roads.road_map import MapLane, RoadMark
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.topics.rviz.geometry import ASPHALT, ICE, PAINT
from vdsim_ros.topics.rviz.ribbons import (
    Indices,
    Mask,
    Ribbons,
    dashed,
    needed_sections,
    owners,
    unit,
)
from vdsim_ros.topics.rviz.starts import start_places

MOST_QUADS = 30_000
"""Of a map that needs more quadrilaterals, those nearest to the vehicles are drawn."""

_USUAL_WIDTH = 3.5  # m of a lane; the next five lengths shrink with a map's narrower lanes
_ASIDE, _LIFT = 0.04, 0.004  # m by which an edge may be off its place, and off its surface
_LAYER = 0.01  # m between two uses of lanes
_PAINT_LIFT = 0.02  # m
_SHORTEST_PERIOD = 0.2  # m; a line with closer dashes is drawn solid
_HEADROOM = 1.0  # m above a lane, below which its own storey of the ground is found
_SHADES = 10  # between full grip and none
_FOR_WALKING = {"sidewalk", "walking", "curb", "walkway", "shared_walkway", "stairs"}
# These are the colours of the carriageway, sidewalks and other lanes, from the top layer down.
_USE_COLORS = np.array([ASPHALT, (0.6, 0.59, 0.56), (0.42, 0.43, 0.33)])
_MARK_COLORS = {
    "white": PAINT,
    "yellow": (0.95, 0.78, 0.15),
    "blue": (0.2, 0.4, 0.9),
    "green": (0.2, 0.7, 0.35),
    "red": (0.85, 0.2, 0.18),
    "orange": (0.95, 0.5, 0.1),
}
_FROM_THE_START = 0.1  # the weight of the distance from a start, beside that from a vehicle's line
_TRIANGLES = [[0, 1, 2], [0, 2, 3]]


class RoadPart(NamedTuple):
    """All the lanes, or all the marks, of one colour."""

    name: str
    """This is `lanes` or `marks`."""
    color: Doubles
    quads: Doubles
    """This is indexed by quadrilateral, corner and axis."""

    @property
    def triangles(self) -> Doubles:
        """The same surface, indexed by triangle, corner and axis."""
        return self.quads[:, _TRIANGLES].reshape(-1, 3, 3)


def _use(lane: MapLane) -> int:
    """Return a lane's index into `_USE_COLORS`. A crosswalk lies under the carriageway."""
    if lane.carriageway:
        return 0
    return 1 if lane.type in _FOR_WALKING or (lane.number is None and not lane.drivable) else 2


def _sideways(points: Doubles, owner: Indices) -> Doubles:
    """Return the level unit vector to the left at each point of some lines."""
    steps = unit(np.diff(points, axis=0) * [1, 1, 0]) * (np.diff(owner) == 0)[:, None]
    forward = np.pad(steps, ((1, 0), (0, 0))) + np.pad(steps, ((0, 1), (0, 0)))
    return unit(np.cross([0, 0, 1], forward))


def _divided(mark: RoadMark, longest: float) -> Doubles:
    """Return a mark's points, with more between those that are over `longest` metres apart."""
    pieces = np.ceil(np.linalg.norm(np.diff(mark.points, axis=0), axis=1) / longest)
    if pieces.max() <= 1:
        return mark.points
    known = np.r_[0, np.cumsum(pieces)]
    wanted = np.arange(known[-1] + 1)
    return np.column_stack([np.interp(wanted, known, axis) for axis in mark.points.T])


class DrawnRoad:
    """The road of an environment that `has_road`, as it is drawn around these vehicles.

    If the scene has a terrain of its own, the road is laid on that.
    """

    def __init__(self, environment: Environment, cars: Sequence[Car]) -> None:
        self._terrain = environment.terrain
        network = environment.road or self._terrain.road
        assert network is not None
        self._is_ground = environment.road_is_ground or environment.road is None
        lanes = [lane for lane in network.lanes if not lane.is_reverse]
        widths = [lane.width.max() for lane in lanes if lane.drivable] or [_USUAL_WIDTH]
        self.scale = float(np.clip(np.median(widths) / _USUAL_WIDTH, 0.05, 1))
        """This is 1 for a road of full size, and less for a model car's."""
        marks = [mark for mark in network.map.marks if len(mark.points) > 1]
        parts = [*self._lanes(lanes), *(self._marks(marks) if marks else ())]
        self.parts = [part for part in _nearest(parts, environment, cars) if len(part.quads)]

    def _ground_under(self, points: Doubles) -> tuple[Doubles, Doubles]:
        """Return the height and the friction of the ground that belongs to points of the road."""
        below = points[..., 2] + _HEADROOM if self._is_ground else None
        return self._terrain.sample(points[..., 0], points[..., 1], below)

    def _needed(self, ribbons: Ribbons, given: Mask) -> Mask:
        """Return the cross-sections to draw, which include those over and next to holes."""
        over_hole = np.isnan(ribbons.edges).any(axis=(1, 2))
        given = given | over_hole | np.roll(over_hole, 1) | np.roll(over_hole, -1)
        return needed_sections(ribbons, given, _ASIDE * self.scale, _LIFT * self.scale)

    def _lanes(self, lanes: list[MapLane]) -> Iterator[RoadPart]:
        """Yield the lanes by use and friction. They are a little wide, so that no cracks show."""
        centre = np.vstack([lane.centre for lane in lanes])
        reach = np.concatenate([lane.width for lane in lanes]) / 2 + _ASIDE * self.scale
        to_left = np.vstack([lane.across for lane in lanes]) * reach[:, None]
        edges = np.stack([centre + to_left, centre - to_left], axis=1)
        ribbons = Ribbons(edges, owners([len(lane.s) for lane in lanes]))
        middles = (centre + np.roll(centre, -1, axis=0)) / 2  # of the span after each section
        friction = np.nan_to_num(self._ground_under(middles)[1], nan=1.0)
        shades = np.rint(_SHADES * np.clip(1 - friction, 0, 1)).astype(int)
        if not self._is_ground:
            edges[..., 2] = self._ground_under(edges)[0]
        changes = np.diff(shades, prepend=0) != 0
        kept = self._needed(ribbons, changes)
        thinned = ribbons.only(kept)
        spans = thinned.spans
        uses = np.array(list(map(_use, lanes)))[thinned.owner[spans]]
        quads, shades = thinned.quads(spans), shades[kept][spans]
        for use, shade in np.unique(np.column_stack([uses, shades]), axis=0):
            slippery, color = shade / _SHADES, _USE_COLORS[use]
            lift = (0.8 * slippery - use) * _LAYER * self.scale
            own = quads[(uses == use) & (shades == shade)] + [0, 0, lift]
            yield RoadPart("lanes", color + slippery * (ICE - color), own)

    def _marks(self, marks: list[RoadMark]) -> Iterator[RoadPart]:
        """Yield the marks by colour. They take their bank from the ground."""
        lines = [_divided(mark, 2.5) for mark in marks]
        points, owner = np.vstack(lines), owners(list(map(len, lines)))
        width, dash, space = np.transpose([(each.width, each.dash, each.space) for each in marks])
        to_left = _sideways(points, owner) * width[owner, None] / 2
        edges = np.stack([points + to_left, points - to_left], axis=1)
        edges[..., 2] = self._ground_under(edges)[0]
        if self._is_ground:  # the ground is rounded at a kerb, and a mark must not sink there
            edges[..., 2] += np.maximum(points[:, 2] - edges[..., 2].mean(axis=1), 0)[:, None]
        ribbons = Ribbons(edges, owner)
        kept = self._needed(ribbons, np.zeros(len(owner), bool))
        is_dashed = (dash > 0) & (space > 0) & (dash + space >= _SHORTEST_PERIOD * self.scale)
        quads, of_quad = dashed(ribbons, kept, dash, (dash + space) * is_dashed)
        names = np.array([mark.colour for mark in marks])[of_quad]
        for layer, (name, color) in enumerate(_MARK_COLORS.items()):
            lift = (_PAINT_LIFT + min(layer, 1) * _LAYER / 2) * self.scale
            own = quads[names == name] + [0, 0, lift]
            yield RoadPart("marks", np.array(color), own)

    def surface_points(self, spacing: float) -> Doubles:
        """Return points on the drawn lanes' edges and middles, at most `spacing` metres apart."""
        lanes = [part.quads for part in self.parts if part.name == "lanes"]
        quads = np.vstack([np.zeros((0, 4, 3)), *lanes])
        first, last = quads[:, :2], quads[:, :1:-1]
        counts = np.ceil(np.linalg.norm(last - first, axis=2).max(axis=1) / spacing).astype(int) + 1
        quad = owners(counts.tolist())
        number = np.arange(len(quad)) - (np.cumsum(counts) - counts)[quad]
        share = number / np.maximum(counts - 1, 1)[quad]
        edges = first[quad] + share[:, None, None] * (last - first)[quad]
        return np.vstack([edges[:, 0], edges[:, 1], edges.mean(axis=1)])


def _nearest(
    parts: list[RoadPart], environment: Environment, cars: Sequence[Car]
) -> list[RoadPart]:
    """Return the parts without what is over holes, and with at most `MOST_QUADS` in all."""
    parts = [
        part._replace(quads=part.quads[np.isfinite(part.quads).all(axis=(1, 2))]) for part in parts
    ]
    if sum(len(part.quads) for part in parts) <= MOST_QUADS:
        return parts
    starts = np.array(start_places(environment, cars))
    tracks = dict.fromkeys(car.track for car in cars if car.track)
    lines = [np.column_stack([track.x, track.y])[::10] for track in tracks]
    to_start, to_line = KDTree(starts), KDTree(np.vstack([starts, *lines]))
    distances = []
    for part in parts:
        middles = part.quads[..., :2].mean(axis=1)
        reach = np.linalg.norm(part.quads[:, 0, :2] - middles, axis=1)  # a straight span is long
        from_line = np.maximum(to_line.query(middles)[0] - reach, 0)
        distances.append(from_line + _FROM_THE_START * (to_start.query(middles)[0] - reach))
    farthest = np.partition(np.concatenate(distances), MOST_QUADS)[MOST_QUADS]
    pairs = zip(parts, distances, strict=True)
    return [part._replace(quads=part.quads[own < farthest]) for part, own in pairs]
