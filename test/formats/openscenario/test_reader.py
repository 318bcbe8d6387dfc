"""What the reader refuses, by element, file and line, and what it only warns of."""

import re

import pytest

from support import xosc
from support.stories import act, box, car, declared, does, entity, event, group, line_of, write
from support.xosc import follow, lane, nested, of, polyline, private, speed, tag, world
from vdsim_ros.errors import InputError
from vdsim_ros.formats.openscenario.reader import read_scenario
from vdsim_ros.formats.openscenario.templates.resolving import resolve_scenario

CAR = car("a", lane(-1, 20), 10)
POINTS = (0, 0), (9, 0), (9, 9)


def read(path):
    return read_scenario(resolve_scenario(path, {}))


def assert_refused(path, culprit, cause):
    """Check that the error names the last line that has `culprit`, its element, and a cause."""
    with pytest.raises(InputError, match=cause) as refusal:
        read(path)
    element = re.match(r"<\w+", culprit)[0]
    assert f"{line_of(path, culprit)}{element}>" in str(refusal.value)


def short(value):
    return "" if "\n" in str(value) else None


@pytest.mark.parametrize(
    ("action", "culprit"),
    [
        (nested("UserDefinedAction/CustomCommandAction", type="x"), "<UserDefinedAction"),
        (nested("GlobalAction/TrafficAction/TrafficStopAction"), "<TrafficAction"),
        (private("TrailerAction/DisconnectTrailerAction"), "<TrailerAction"),
        (private("RoutingAction/RandomRouteAction"), "<RandomRouteAction"),
        (
            private("VisibilityAction", graphics=True, traffic=True, sensors=False),
            "<VisibilityAction",
        ),
        (private("ControllerAction/OverrideControllerValueAction/Brake", active=True), "<Brake"),
        (xosc.teleport(tag("GeoPosition", latitudeDeg=48, longitudeDeg=11)), "<GeoPosition"),
        (follow(polyline(*POINTS, times=(0, 1, 2), closed=True), "relative"), "<Timing"),
        (xosc.keep_distance("Lateral", "a", coordinateSystem="world"), "<LateralDistanceAction"),
    ],
    ids=short,
)
def test_an_action_that_is_not_supported_is_refused_however_late_it_comes(action, culprit):
    assert_refused(write(CAR, does("a", action, when=500)), culprit, "not supported")


@pytest.mark.parametrize(
    ("when", "culprit"),
    [
        (xosc.by_value("TimeOfDay", rule="lessThan"), "<TimeOfDayCondition"),
        (xosc.by_value("TrafficSignal", name="s", state="red"), "<TrafficSignalCondition"),
        (xosc.by_value("TrafficSignalController", phase="go"), "<TrafficSignalControllerCondition"),
        (xosc.by_value("UserDefinedValue", name="n", value=1), "<UserDefinedValueCondition"),
        (of("a", "RelativeClearance", freeSpace=True), "<RelativeClearanceCondition"),
        (of("a", "Speed", rule="lessThan", value=1, direction="vertical"), "<SpeedCondition"),
        (of("a", "Angle", angleType="roll", angle=0, angleTolerance=1), "<AngleCondition"),
    ],
    ids=short,
)
def test_a_condition_that_is_not_supported_is_refused(when, culprit):
    assert_refused(write(CAR, stop=when), culprit, "not supported")


def towing(trailer):
    return tag("Vehicle", box(), tag("Trailer", trailer), vehicleCategory="car")


@pytest.mark.parametrize(
    ("body", "culprit"),
    [
        (tag("ExternalObjectReference", name="pole"), "<ExternalObjectReference"),
        (towing(tag("TrailerRef", entityRef="e")), "<TrailerRef"),
        (towing(tag("Trailer", name="inline")), "<Trailer "),
        (tag("MiscObject", box().replace('y="0"', 'y="0.5"')), "<Center"),
    ],
    ids=short,
)
def test_an_entity_that_is_not_supported_is_refused(body, culprit):
    assert_refused(write(entity("e", body)), culprit, "not supported")


def everything():
    """Write a scenario with most of the elements that can change a motion."""
    way = xosc.route(lane(-1, 0), xosc.road(50, -1, h=0))
    steady = tag("AbsoluteSpeed", tag("TargetTimeSteadyState", time=1), value=3)
    target = tag("TimeToCollisionConditionTarget", tag("EntityRef", entityRef="a"))
    actions = (
        xosc.lane_change(1, of="a", offset=1, time=1),
        xosc.lane_offset(1, most=1),
        xosc.speed_profile((1, 1), maxSpeed=9),
        xosc.synchronize(
            "a", world(0, 0), xosc.on_route(way, "LaneCoordinates", pathS=0, laneId=1), steady
        ),
        follow(polyline(*POINTS[:2], times=(0, 1)), "relative", skip=1),
        follow(xosc.spline(xosc.segment(5, start=world(0, 0)))),
        xosc.friction(0.5),
        xosc.change("v", 1, "AddValue"),
        xosc.activate(lateral=True, longitudinal=True),
    )
    when = of("a", "TimeToCollision", target, rule="lessThan", value=1, freespace=True)
    return write(declared("Variable", v=1), CAR, act(does("a", *actions, when=when), until=5))


def test_a_scenario_with_every_kind_of_element_is_read_without_a_warning():
    assert read(everything()).warnings == ()


def test_no_misspelt_element_is_skipped():
    path = everything()
    text, skipped = path.read_text(), []
    for name in sorted(set(re.findall(r"<(\w+)", text))):
        path.write_text(re.sub(rf"(</?{name})\b", r"\1x", text))
        try:
            read(path)
            skipped.append(name)
        except InputError as refusal:
            assert re.search(r"test.xosc:\d+: <\w+>", str(refusal)), name
    assert skipped == []


def test_no_misspelt_attribute_that_can_change_a_motion_goes_unmentioned():
    path = everything()
    text, unmentioned = path.read_text(), []
    labels = {"date", "description", "author", "wheelDiameter", "positionZ"}
    for name in sorted(set(re.findall(r" (\w+)=", text)) - labels):
        path.write_text(text.replace(f" {name}=", f" {name}x="))
        try:
            unmentioned += [name] * (f"{name}x" not in "".join(read(path).warnings))
        except InputError as refusal:
            assert re.search(r"test.xosc:\d+: <\w+>", str(refusal)), name
    assert unmentioned == []


@pytest.mark.parametrize(
    ("action", "culprit", "cause"),
    [
        (speed("fast"), "<AbsoluteTargetSpeed", "value"),
        (speed("NaN"), "<AbsoluteTargetSpeed", "value"),
        (speed(1e300), "<AbsoluteTargetSpeed", "value"),
        (speed(5, "sinusoid", time=1), "<SpeedActionDynamics", "sinusoidal"),
        (speed(5, time=-1), "<SpeedActionDynamics", "value"),
        (speed(5, of="A"), "<RelativeTargetSpeed", "unknown entity 'A'"),
        (xosc.lane_change(1.5), "<AbsoluteTargetLane", "whole number"),
        (xosc.delete("b"), "<EntityAction", "unknown entity 'b'"),
        (xosc.teleport(lane(-1, 0) + lane(-1, 9)), "<Position", "one element"),
        (
            xosc.teleport(xosc.relative("Lane", "a", dLane=0)),
            "<RelativeLanePosition",
            "ds or dsLane",
        ),
        (
            xosc.keep_distance("Longitudinal", "a", distance=1, timeGap=1),
            "<LongitudinalDistanceAction",
            "either",
        ),
        (xosc.assign_route(lane(-1, 0)), "<Route ", "two waypoints"),
        (follow(polyline((0, 0))), "<Polyline", "two points"),
        (follow(polyline(*POINTS), "relative"), "<Timing", "a time at each"),
        (follow(polyline(*POINTS, times=(0, 1, 2)), "relative", scale=0), "<Timing", "scale"),
        (follow(xosc.nurbs(*POINTS, order=3, knots=(0, 0, 1, 1))), "<Nurbs", "knots"),
        (follow(xosc.nurbs(*POINTS, order=3, knots=(1, 1, 1, 0, 0, 0))), "<Nurbs", "knots"),
        (follow(xosc.clothoid(world(0, 0), 1e6, 0)), "<Trajectory ", "100 km"),
        (xosc.friction(-1), "<RoadCondition", "frictionScaleFactor"),
        (xosc.change("w", 1), "<VariableAction", "unknown variable 'w'"),
        (xosc.change("text", 1, "AddValue"), "<AddValue", "only a number"),
        (xosc.change("flag", "yes"), "<SetAction", "value"),
    ],
    ids=short,
)
def test_a_wrong_action_is_named(action, culprit, cause):
    variables = declared("Variable", text="red", flag=False)
    assert_refused(write(variables, CAR, does("a", action)), culprit, cause)


@pytest.mark.parametrize(
    ("part", "culprit", "cause"),
    [
        (CAR, "<ScenarioObject", "named 'a' already"),
        (car("b", outline=box(length=500)), "<BoundingBox", "limit of 100 m"),
        (car("b", category="hovercraft"), "<Vehicle", "vehicleCategory"),
        (does("b", speed(1)), "<EntityRef", "unknown entity 'b'"),
        (does("", speed(1)), "<PrivateAction", "no actors"),
        (does("a", count=0), "<Event", "at least 1"),
        (does("a", priority="first"), "<Event", "priority"),
        (does("a", when=of("b", "StandStill", duration=1)), "<EntityRef", "unknown entity 'b'"),
        (does("a", when=xosc.time(1, "above")), "<SimulationTimeCondition", "rule"),
        (does("a", when=xosc.condition(xosc.time(1), "up")), "<Condition ", "conditionEdge"),
        (does("a", when=xosc.condition(xosc.time(1), delay=-1)), "<Condition ", "delay"),
        (does("a", when=xosc.all_of()), "<ConditionGroup", "at least one"),
        (does("a", when=xosc.variable("v", 1)), "<VariableCondition", "unknown variable 'v'"),
        (
            does("a", when=xosc.state("event", "da", "runningState")),
            "<StoryboardElementStateCondition",
            "'da'",
        ),
        (
            does("a", when=xosc.state("act", "do", "runningState")),
            "<StoryboardElementStateCondition",
            "'do'",
        ),
        (
            does("a", when=xosc.state("event", "x::do", "runningState")),
            "<StoryboardElementStateCondition",
            "'x::do'",
        ),
        (
            does("a", when=xosc.state("event", "do", "running")),
            "<StoryboardElementStateCondition",
            "runningState",
        ),
    ],
    ids=short,
)
def test_a_wrong_entity_event_or_condition_is_named(part, culprit, cause):
    assert_refused(write(CAR, part, stop=None), culprit, cause)


def test_actors_that_depend_on_which_entity_fires_a_trigger_are_refused():
    own = act(
        group("", event("do", speed(0)), triggering=True), when=of("a b", "Offroad", duration=0)
    )
    assert_refused(write(CAR, car("b"), own), "<Actors", "not supported")


@pytest.mark.parametrize(
    ("action", "culprit", "subject"),
    [
        (xosc.light(), "<LightStateAction", "lights"),
        (xosc.environment(tag("Weather", tag("Fog", visualRange=9))), "<Weather", "weather"),
        (xosc.environment(tag("TimeOfDay", animation=False)), "<TimeOfDay", "time of day"),
        (private("AppearanceAction/AnimationAction"), "<AnimationAction", "animations"),
        (xosc.teleport(tag("WorldPosition", x=0, y=0, p=0.1)), "<WorldPosition", "pitch"),
    ],
    ids=short,
)
def test_what_changes_no_motion_is_warned_of_once(action, culprit, subject):
    first = line_of(write(CAR, does("a", action)), culprit)
    (warning,) = read(write(CAR, does("a", action, action), does("a", action, name="2"))).warnings
    assert first in warning
    assert subject in warning


def test_a_newer_minor_version_is_read_with_a_warning():
    (warning,) = read(write(CAR, minor=4)).warnings
    assert "1.3" in warning
