"""The text of OpenSCENARIO's positions, actions and conditions, with each tag on a line."""

import numpy as np

from support import opendrive

SHAPES = {
    "linear": (lambda u: np.clip(u, 0, 1), 1, None),
    "sinusoidal": (lambda u: np.sin(np.clip(u, 0, 1) * np.pi / 2) ** 2, np.pi / 2, np.pi**2 / 2),
    "cubic": (lambda u: np.polyval([-2, 3, 0, 0], np.clip(u, 0, 1)), 1.5, 6),
}
"""Each dynamics shape from (0, 0) to (1, 1), with its greatest first and second derivatives."""


def tag(element, /, *children, **attributes):
    """Return an element's text. An attribute that is None is left out."""
    written = {
        name: str(value).lower() if isinstance(value, bool) else value
        for name, value in attributes.items()
        if value is not None
    }
    return opendrive.tag(element, *children, **written)


def nested(path, /, *children, **attributes):
    """Return elements within each other, such as `A/B`. The innermost has the rest."""
    *outer, inner = path.split("/")
    text = tag(inner, *children, **attributes)
    for element in reversed(outer):
        text = tag(element, text)
    return text


def _oriented(element, *children, h=None, type="relative", **attributes):
    orientation = "" if h is None else tag("Orientation", h=h, type=type)
    return tag(element, orientation, *children, **attributes)


def world(x, y, h=None, z=None):
    return tag("WorldPosition", x=x, y=y, z=z, h=h)


def lane(number, s, offset=None, road=0, **orientation):
    return _oriented("LanePosition", roadId=road, laneId=number, s=s, offset=offset, **orientation)


def road(s, t, road=0, **orientation):
    return _oriented("RoadPosition", roadId=road, s=s, t=t, **orientation)


def relative(kind, who, **keys):
    """Return a position of the kind `World`, `Object`, `Road` or `Lane` from an entity."""
    return _oriented(f"Relative{kind}Position", entityRef=who, **keys)


def route(*positions, closed=False):
    points = (tag("Waypoint", tag("Position", p), routeStrategy="shortest") for p in positions)
    return tag("Route", *points, name="route", closed=closed)


def on_route(its_route, kind, h=None, **keys):
    """Return a position along a route, from `RoadCoordinates`, `LaneCoordinates` and so on."""
    place = nested(f"InRoutePosition/From{kind}", **keys)
    return _oriented("RoutePosition", tag("RouteRef", its_route), place, h=h)


def _trajectory(shape, closed):
    return nested("TrajectoryRef/Trajectory", tag("Shape", shape), name="line", closed=closed)


def on_trajectory(trajectory, s, t=None, **orientation):
    return _oriented("TrajectoryPosition", trajectory, s=s, t=t, **orientation)


def _points(element, points, times, weights=None):
    for index, point in enumerate(points):
        position = tag("Position", point if isinstance(point, str) else world(*point))
        yield tag(element, position, time=times and times[index], weight=weights and weights[index])


def polyline(*points, times=None, closed=False):
    """Return a trajectory through positions, or through the arguments of `world`."""
    return _trajectory(tag("Polyline", *_points("Vertex", points, times)), closed)


def nurbs(*points, order, knots, weights=None, times=None, closed=False):
    vector = (tag("Knot", value=each) for each in knots)
    controls = _points("ControlPoint", points, times, weights)
    return _trajectory(tag("Nurbs", *controls, *vector, order=order), closed)


def clothoid(start, length, curvature, rate=0, times=(None, None), closed=False):
    keys = {"curvature": curvature, "curvaturePrime": rate, "length": length}
    shape = tag("Clothoid", tag("Position", start), **keys, startTime=times[0], stopTime=times[1])
    return _trajectory(shape, closed)


def segment(length, first=0, last=None, start=None, **keys):
    """Return a segment of a clothoid spline, which is an arc unless it has a `last` curvature."""
    curvatures = {"curvatureStart": first, "curvatureEnd": first if last is None else last}
    position = tag("PositionStart", start) if start else ""
    return tag("ClothoidSplineSegment", position, length=length, **curvatures, **keys)


def spline(*segments, end=None):
    return _trajectory(tag("ClothoidSpline", *segments, timeEnd=end), False)


def private(path, /, *children, **attributes):
    return nested(f"PrivateAction/{path}", *children, **attributes)


def teleport(position):
    return private("TeleportAction/Position", position)


def _dynamics(element, shape, dynamics, mode=None):
    ((dimension, value),) = dynamics.items() or [("time", 0)]
    keys = {"dynamicsShape": shape or ("linear" if dynamics else "step"), "followingMode": mode}
    return tag(element, **keys, dynamicsDimension=dimension, value=value)


def speed(value, shape=None, of=None, kind="delta", continuous=False, mode=None, **dynamics):
    """Return a change of speed, which is a step unless it has a `time`, `distance` or `rate`."""
    keys = {"entityRef": of, "speedTargetValueType": kind, "continuous": continuous} if of else {}
    target = tag(f"{'Relative' if of else 'Absolute'}TargetSpeed", value=value, **keys)
    change = _dynamics("SpeedActionDynamics", shape, dynamics, mode)
    return private("LongitudinalAction/SpeedAction", change, tag("SpeedActionTarget", target))


def _constraints(limits):
    return tag("DynamicConstraints", **limits) if limits else ""


def speed_profile(*entries, of=None, mode="position", **limits):
    """Return a speed profile. Each entry is a speed, and a time or None."""
    rows = (tag("SpeedProfileEntry", speed=value, time=time) for value, time in entries)
    path = "LongitudinalAction/SpeedProfileAction"
    return private(path, _constraints(limits), *rows, entityRef=of, followingMode=mode)


def keep_distance(axis, who, limits=None, freespace=False, continuous=False, **keys):
    """Return a `Longitudinal` or a `Lateral` distance action."""
    keys |= {"entityRef": who, "freespace": freespace, "continuous": continuous}
    return private(f"{axis}Action/{axis}DistanceAction", _constraints(limits), **keys)


def synchronize(master, its_target, target, final="", **keys):
    targets = tag("TargetPositionMaster", its_target), tag("TargetPosition", target)
    final = final and tag("FinalSpeed", final)
    return private("SynchronizeAction", *targets, final, masterEntityRef=master, **keys)


def lane_change(value, shape=None, of=None, offset=None, **dynamics):
    kind = "Relative" if of else "Absolute"
    target = nested(f"LaneChangeTarget/{kind}TargetLane", value=value, entityRef=of)
    change = _dynamics("LaneChangeActionDynamics", shape, dynamics)
    return private("LateralAction/LaneChangeAction", change, target, targetLaneOffset=offset)


def lane_offset(value, shape="step", most=None, of=None, continuous=False):
    kind = "Relative" if of else "Absolute"
    target = nested(f"LaneOffsetTarget/{kind}TargetLaneOffset", value=value, entityRef=of)
    change = tag("LaneOffsetActionDynamics", dynamicsShape=shape, maxLateralAcc=most)
    return private("LateralAction/LaneOffsetAction", change, target, continuous=continuous)


def follow(trajectory, timing=None, scale=1, offset=0, skip=None):
    """Return the action that follows a trajectory, with a `relative` or an `absolute` timing."""
    times = tag("Timing", domainAbsoluteRelative=timing, scale=scale, offset=offset)
    return private(
        "RoutingAction/FollowTrajectoryAction",
        tag("TimeReference", times if timing else tag("None")),
        tag("TrajectoryFollowingMode", followingMode="position"),
        trajectory,
        initialDistanceOffset=skip,
    )


def assign_route(*positions, closed=False):
    return private("RoutingAction/AssignRouteAction", route(*positions, closed=closed))


def acquire(position):
    return private("RoutingAction/AcquirePositionAction/Position", position)


def activate(**domains):
    return private("ControllerAction/ActivateControllerAction", **domains)


def light(seconds=None):
    kind = nested("LightType/VehicleLight", vehicleLightType="brakeLights")
    state = tag("LightState", mode="on")
    return private("AppearanceAction/LightStateAction", kind, state, transitionTime=seconds)


def add(who, position):
    inner = nested("AddEntityAction/Position", position)
    return nested("GlobalAction/EntityAction", inner, entityRef=who)


def delete(who):
    return nested("GlobalAction/EntityAction", tag("DeleteEntityAction"), entityRef=who)


def environment(*children):
    return nested("GlobalAction/EnvironmentAction/Environment", *children, name="now")


def friction(factor):
    return environment(tag("RoadCondition", frictionScaleFactor=factor))


def change(name, value, by=None, kind="Variable"):
    """Return an action that sets a variable, or changes it `by` AddValue or MultiplyByValue."""
    inner = nested(f"ModifyAction/Rule/{by}" if by else "SetAction", value=value)
    return nested(f"GlobalAction/{kind}Action", inner, **{f"{kind.lower()}Ref": name})


def by_value(kind, **keys):
    return nested(f"ByValueCondition/{kind}Condition", **keys)


def time(value, rule="greaterOrEqual"):
    return by_value("SimulationTime", value=value, rule=rule)


def variable(name, value, rule="equalTo", kind="Variable"):
    return by_value(kind, value=value, rule=rule, **{f"{kind.lower()}Ref": name})


def state(kind, name, its_state):
    keys = {"storyboardElementType": kind, "storyboardElementRef": name, "state": its_state}
    return by_value("StoryboardElementState", **keys)


def entity_refs(names):
    return "".join(tag("EntityRef", entityRef=name) for name in names.split())


def of(who, kind, *children, every=False, **keys):
    """Return a condition on any or `every` one of the entities whose names `who` lists."""
    rule = "all" if every else "any"
    triggering = tag("TriggeringEntities", entity_refs(who), triggeringEntitiesRule=rule)
    test = nested(f"EntityCondition/{kind}Condition", *children, **keys)
    return tag("ByEntityCondition", triggering, test)


def condition(test, edge="none", delay=0):
    return tag("Condition", test, name="condition", conditionEdge=edge, delay=delay)


def all_of(*tests):
    """Return a group of conditions. A number stands for the time from which one holds."""
    texts = (each if isinstance(each, str) else time(each) for each in tests)
    conditions = (each if each.startswith("<Condition ") else condition(each) for each in texts)
    return tag("ConditionGroup", *conditions)


def trigger(element, when):
    """Return a trigger from one argument of `all_of`, or from the text of whole groups."""
    if when is None:
        return ""
    return tag(element, when if str(when).startswith("<ConditionGroup") else all_of(when))
