"""The positions, routes and trajectories of a scenario, as plain data."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from vdsim_ros.formats.openscenario.elements import ScenarioElement

LONGEST_TRAJECTORY = 100_000.0  # m


class Orientation(NamedTuple):
    """A heading in rad, which is in the map or relative to what the position's kind says."""

    heading: float
    is_relative: bool


@dataclass(frozen=True, kw_only=True)
class Position:
    """A place. One with an `entity` is relative to where that is when the position is used."""

    where: str
    orientation: Orientation | None = None
    entity: str | None = None

    def references(self) -> Iterator[str]:
        """Yield the entities on which the place depends."""
        yield from filter(None, [self.entity])


@dataclass(frozen=True)
class InWorld(Position):
    """A point of the map. With an entity it is a shift from that, in its axes if `turns_with`."""

    x: float
    y: float
    z: float | None
    turns_with: bool = False


@dataclass(frozen=True)
class OnRoad(Position):
    """A place in a road's coordinates, or a shift in them from an entity.

    With a `lane`, which for an entity is a change of lane id, `t` counts from that lane's centre.
    """

    road: str
    s: float
    t: float
    lane: int | None = None
    along_lane: bool = False
    """Whether `s` runs along the entity's lane, the way that it faces."""


@dataclass(frozen=True)
class OnRoute(Position):
    """A place along a route. With an entity, it is that entity's own place."""

    route: RoutePlan
    s: float = 0.0
    t: float = 0.0
    lane: int | None = None

    def references(self) -> Iterator[str]:
        yield from super().references()
        yield from self.route.references()


@dataclass(frozen=True)
class OnTrajectory(Position):
    """A place along a trajectory."""

    trajectory: TrajectoryPlan
    s: float
    t: float

    def references(self) -> Iterator[str]:
        return self.trajectory.references()


class RoutePlan(NamedTuple):
    """The places that a route passes, in order."""

    waypoints: tuple[Position, ...]
    closed: bool
    where: str

    def references(self) -> Iterator[str]:
        """Yield the entities on which the route depends."""
        return (name for each in self.waypoints for name in each.references())


class TrajectoryKnot(NamedTuple):
    """A vertex of a polyline, a control point of a NURBS, or the start of a clothoid."""

    position: Position | None
    """A clothoid without one begins where the last ends, or where the entity is."""
    time: float | None
    weight: float = 1.0
    length: float = 0.0
    curvatures: tuple[float, float] = (0.0, 0.0)
    turn: float = 0.0
    """The angle by which a clothoid's first heading differs from that of its start."""


class TrajectoryPlan(NamedTuple):
    """A trajectory, whose `shape` is `Polyline`, `ClothoidSpline` or `Nurbs`."""

    shape: str
    knots: tuple[TrajectoryKnot, ...]
    where: str
    closed: bool = False
    end_time: float | None = None
    """The time at the end of the last clothoid."""
    knot_vector: tuple[float, ...] = ()
    """That of a NURBS, whose order is the number by which these outnumber its control points."""

    @property
    def is_timed(self) -> bool:
        """Whether it has a time at each of its knots."""
        has_end = self.shape != "ClothoidSpline" or self.end_time is not None
        return has_end and all(knot.time is not None for knot in self.knots)

    def references(self) -> Iterator[str]:
        """Yield the entities on which the trajectory depends."""
        return (name for each in self.knots if each.position for name in each.position.references())


def _note_tilt(element: ScenarioElement) -> None:
    if element.number("p", 0.0) or element.number("r", 0.0):
        element.warn("pitch and roll are ignored, since the ground decides them")


def _world(element: ScenarioElement) -> Position:
    _note_tilt(element)
    z = element.number("z") if element.has("z") else None
    heading = Orientation(element.number("h"), False) if element.has("h") else None
    return InWorld(element.number("x"), element.number("y"), z, where="", orientation=heading)


def _beside_entity(element: ScenarioElement) -> Position:
    dx, dy, dz = element.number("dx"), element.number("dy"), element.number("dz", 0.0)
    turns_with = element.tag == "RelativeObjectPosition"
    return InWorld(dx, dy, dz, turns_with, where="", entity=element.entity())


def _road(element: ScenarioElement) -> Position:
    return OnRoad(element.text("roadId"), element.number("s"), element.number("t"), where="")


def _lane(element: ScenarioElement) -> Position:
    s, offset = element.number("s"), element.number("offset", 0.0)
    return OnRoad(element.text("roadId"), s, offset, element.whole("laneId"), where="")


def _relative_road(element: ScenarioElement) -> Position:
    return OnRoad("", element.number("ds"), element.number("dt"), where="", entity=element.entity())


def _relative_lane(element: ScenarioElement) -> Position:
    if (along_lane := element.has("dsLane")) == element.has("ds"):
        element.fail("expected either ds or dsLane")
    s, offset = element.number("dsLane" if along_lane else "ds"), element.number("offset", 0.0)
    lanes = element.whole("dLane")
    return OnRoad("", s, offset, lanes, along_lane, where="", entity=element.entity())


def _on_route(element: ScenarioElement) -> Position:
    route = read_route(element.child("RouteRef", "Route"))
    place = element.child("InRoutePosition").only_child()
    if place.tag == "FromCurrentEntity":
        return OnRoute(route, where="", entity=place.entity())
    if place.tag == "FromRoadCoordinates":
        return OnRoute(route, place.number("pathS"), place.number("t"), where="")
    if place.tag != "FromLaneCoordinates":
        place.refuse()
    s, offset = place.number("pathS"), place.number("laneOffset", 0.0)
    return OnRoute(route, s, offset, place.whole("laneId"), where="")


def _on_trajectory(element: ScenarioElement) -> Position:
    trajectory = read_trajectory(element.child("TrajectoryRef", "Trajectory"))
    if trajectory.knots[0].position is None:
        element.fail("its trajectory has no start position, so it has no place in the map")
    return OnTrajectory(trajectory, element.number("s"), element.number("t", 0.0), where="")


_POSITIONS: dict[str, Callable[[ScenarioElement], Position]] = {
    "WorldPosition": _world,
    "RelativeWorldPosition": _beside_entity,
    "RelativeObjectPosition": _beside_entity,
    "RoadPosition": _road,
    "LanePosition": _lane,
    "RelativeRoadPosition": _relative_road,
    "RelativeLanePosition": _relative_lane,
    "RoutePosition": _on_route,
    "TrajectoryPosition": _on_trajectory,
}


def read_position(holder: ScenarioElement) -> Position:
    """Read an element such as `<Position>`, which holds one kind of position."""
    element = holder.only_child()
    position = replace(element.read_as(_POSITIONS), where=element.where)
    if not (orientation := element.optional("Orientation")):
        return position
    _note_tilt(orientation)
    usual = "relative" if element.log.minor_version >= 3 else "absolute"
    is_relative = orientation.word("type", ("relative", "absolute"), usual) == "relative"
    return replace(position, orientation=Orientation(orientation.number("h", 0.0), is_relative))


def read_route(element: ScenarioElement) -> RoutePlan:
    """Read a `<Route>`."""
    waypoints = []
    for waypoint in element.each("Waypoint"):
        strategies = "shortest", "fastest", "leastIntersections", "random"
        if waypoint.word("routeStrategy", strategies, "shortest") != "shortest":
            waypoint.warn("routeStrategy: the shortest route is taken between two waypoints")
        waypoints.append(read_position(waypoint.child("Position")))
    if len(waypoints) < 2:
        element.fail("expected at least two waypoints")
    return RoutePlan(tuple(waypoints), element.flag("closed", False), element.where)


def _time(element: ScenarioElement, name: str) -> float | None:
    return element.number(name) if element.has(name) else None


def _points(element: ScenarioElement) -> TrajectoryPlan:
    """Read a polyline or a NURBS."""
    knots = tuple(
        TrajectoryKnot(
            read_position(each.child("Position")),
            _time(each, "time"),
            each.number("weight", 1.0, least=1e-9),
        )
        for each in element.each("Vertex" if element.tag == "Polyline" else "ControlPoint")
    )
    if len(knots) < 2:
        element.fail("expected at least two points")
    if element.tag == "Polyline":
        return TrajectoryPlan(element.tag, knots, element.where)
    vector, order = [each.number("value") for each in element.each("Knot")], element.whole("order")
    if not 2 <= order <= len(knots) or len(vector) != len(knots) + order:
        element.fail("expected an order from 2 to the number of points, and as many knots as both")
    if vector != sorted(vector) or vector[order - 1] == vector[-order]:
        element.fail("expected knots that rise")
    return TrajectoryPlan(element.tag, knots, element.where, knot_vector=tuple(vector))


def _clothoid(element: ScenarioElement) -> TrajectoryPlan:
    length, curvature = element.number("length", least=1e-6), element.number("curvature")
    rate = element.number("curvaturePrime", element.number("curvatureDot", 0.0))
    start, time = read_position(element.child("Position")), _time(element, "startTime")
    knot = TrajectoryKnot(start, time, 1.0, length, (curvature, curvature + rate * length))
    return TrajectoryPlan(
        "ClothoidSpline", (knot,), element.where, False, _time(element, "stopTime")
    )


def _clothoid_spline(element: ScenarioElement) -> TrajectoryPlan:
    knots = tuple(
        TrajectoryKnot(
            read_position(start) if (start := each.optional("PositionStart")) else None,
            _time(each, "timeStart"),
            length=each.number("length", least=0.0),
            curvatures=(each.number("curvatureStart"), each.number("curvatureEnd")),
            turn=each.number("hOffset", 0.0),
        )
        for each in element.each("ClothoidSplineSegment")
    )
    if not any(knot.length for knot in knots):
        element.fail("expected at least one segment with a length")
    if knots[0].time is None:
        knots = (knots[0]._replace(time=0.0), *knots[1:])
    return TrajectoryPlan(element.tag, knots, element.where, False, _time(element, "timeEnd"))


_SHAPES = {
    "Polyline": _points,
    "Nurbs": _points,
    "Clothoid": _clothoid,
    "ClothoidSpline": _clothoid_spline,
}


def read_trajectory(element: ScenarioElement) -> TrajectoryPlan:
    """Read a `<Trajectory>`."""
    plan = element.child("Shape").only_child().read_as(_SHAPES)
    if sum(knot.length for knot in plan.knots) > LONGEST_TRAJECTORY:
        element.fail(f"it is longer than the limit of {LONGEST_TRAJECTORY / 1000:g} km")
    return plan._replace(closed=element.flag("closed", False))
