"""The reader of a scenario's actions."""

from collections.abc import Callable

from vdsim_ros.formats.openscenario.action_plans import (
    ActionPlan,
    ChangeDynamics,
    ControllerPlan,
    DeletePlan,
    DestinationPlan,
    DistancePlan,
    FollowPlan,
    FrictionPlan,
    IdlePlan,
    LaneChangePlan,
    LaneOffsetPlan,
    MotionLimits,
    PlacePlan,
    SpeedPlan,
    SpeedProfilePlan,
    SpeedTarget,
    SynchronizePlan,
    TrajectoryTiming,
    VariablePlan,
)
from vdsim_ros.formats.openscenario.elements import LARGEST, ScenarioElement
from vdsim_ros.formats.openscenario.positions import (
    read_position,
    read_route,
    read_trajectory,
)
from vdsim_ros.formats.openscenario.triggers import (
    COORDINATE_SYSTEMS,
    LATERAL_AXIS,
    LONGITUDINAL_AXIS,
    DistanceKind,
)
from vdsim_ros.formats.openscenario.values import read_variable

_SHAPES = ("step", "linear", "sinusoidal", "cubic")
_HARMLESS_SWITCHES = (
    *("animation", "lighting", "activateAnimation", "activateLighting"),
    *("controllerRef", "objectControllerRef"),
)
_MOST_FRICTION = 10.0
_SIDES = {
    "any": 0,
    "trailingReferencedEntity": -1,
    "leadingReferencedEntity": 1,
    "rightToReferencedEntity": -1,
    "leftToReferencedEntity": 1,
}


def read_limits(element: ScenarioElement | None) -> MotionLimits | None:
    """Read a `<Performance>` or a `<DynamicConstraints>`."""
    names = "Speed", "Acceleration", "Deceleration", "AccelerationRate", "DecelerationRate"
    return MotionLimits(*(element.limit(f"max{name}") for name in names)) if element else None


def _dynamics(element: ScenarioElement) -> ChangeDynamics:
    mode = element.word("followingMode", ("position", "follow"), "position")
    dimension = element.word("dynamicsDimension", ("time", "distance", "rate"))
    # The ALKS suite writes a rate with the sign of its change.
    value = (
        abs(element.number("value")) if dimension == "rate" else element.number("value", least=0)
    )
    return ChangeDynamics(
        element.word("dynamicsShape", _SHAPES), dimension, value, mode == "follow"
    )


def _speed_target(element: ScenarioElement, entity: str | None) -> SpeedTarget:
    is_factor = (
        bool(entity) and element.word("speedTargetValueType", ("delta", "factor")) != "delta"
    )
    return SpeedTarget(element.number("value"), entity, is_factor)


def _is_relative(element: ScenarioElement, absolute: str, relative: str) -> bool:
    return element.read_as({absolute: lambda _: False, relative: lambda _: True})


def _speed(element: ScenarioElement) -> ActionPlan:
    target = element.child("SpeedActionTarget").only_child()
    dynamics = _dynamics(element.child("SpeedActionDynamics"))
    if _is_relative(target, "AbsoluteTargetSpeed", "RelativeTargetSpeed"):
        is_spread = dynamics.shape != "step" and dynamics.dimension != "rate" and dynamics.value
        if target.flag("continuous") and is_spread:
            target.fail("continuous: expected a step or a rate, and no time or distance")
        return SpeedPlan(
            _speed_target(target, target.entity()), dynamics, target.flag("continuous")
        )
    return SpeedPlan(_speed_target(target, None), dynamics)


def _speed_profile(element: ScenarioElement) -> ActionPlan:
    if element.word("followingMode", ("position", "follow")) == "follow":
        element.refuse("followingMode: follow")
    entity = element.entity() if element.has("entityRef") else None
    entries = tuple(
        (
            SpeedTarget(each.number("speed"), entity),
            each.number("time", least=0.0) if each.has("time") else None,
        )
        for each in element.each("SpeedProfileEntry")
    )
    return SpeedProfilePlan(entries, read_limits(element.optional("DynamicConstraints")))


def _distance(element: ScenarioElement) -> ActionPlan:
    is_lateral = element.tag == "LateralDistanceAction"
    is_time = element.has("timeGap")
    if is_time == element.has("distance") and not is_lateral:
        element.fail("expected either distance or timeGap")
    system = element.word("coordinateSystem", COORDINATE_SYSTEMS, "entity")
    if system == "world":
        element.refuse("coordinateSystem: world")
    axis = LATERAL_AXIS if is_lateral else LONGITUDINAL_AXIS
    sides = [*_SIDES][:1] + ([*_SIDES][3:] if is_lateral else [*_SIDES][1:3])
    side = _SIDES[element.word("displacement", sides, sides[not is_lateral])]
    # OpenSCENARIO 1.0 has no displacement, and its files give the other side a sign instead.
    least = 0.0 if element.text("displacement", "any") != "any" else -LARGEST
    amount = element.number("timeGap" if is_time else "distance", 0.0, least)
    return DistancePlan(
        element.entity(),
        DistanceKind(system, axis, element.flag("freespace")),
        abs(amount),
        is_time,
        -side if amount < 0 else side,
        element.flag("continuous"),
        read_limits(element.optional("DynamicConstraints")),
    )


def _synchronize(element: ScenarioElement) -> ActionPlan:
    master, final_speed, distance, time = element.entity("masterEntityRef"), None, 0.0, 0.0
    if holder := element.optional("FinalSpeed"):
        speed = holder.only_child()
        is_relative = _is_relative(speed, "AbsoluteSpeed", "RelativeSpeedToMaster")
        final_speed = _speed_target(speed, master if is_relative else None)
        if steady := speed.optional("TargetDistanceSteadyState"):
            distance = steady.number("distance", least=0.0)
        elif steady := speed.optional("TargetTimeSteadyState"):
            time = steady.number("time", least=0.0)
    tolerance = element.number("targetTolerance", 0.0, least=0.0)
    return SynchronizePlan(
        master,
        read_position(element.child("TargetPositionMaster")),
        read_position(element.child("TargetPosition")),
        (element.number("targetToleranceMaster", 0.0, least=0.0), tolerance),
        final_speed,
        distance,
        time,
    )


def _lane_change(element: ScenarioElement) -> ActionPlan:
    target = element.child("LaneChangeTarget").only_child()
    is_relative = _is_relative(target, "AbsoluteTargetLane", "RelativeTargetLane")
    return LaneChangePlan(
        target.whole("value"),
        target.entity() if is_relative else None,
        element.number("targetLaneOffset", 0.0),
        _dynamics(element.child("LaneChangeActionDynamics")),
    )


def _lane_offset(element: ScenarioElement) -> ActionPlan:
    target = element.child("LaneOffsetTarget").only_child()
    is_relative = _is_relative(target, "AbsoluteTargetLaneOffset", "RelativeTargetLaneOffset")
    given = element.child("LaneOffsetActionDynamics")
    shape = given.word("dynamicsShape", _SHAPES)
    return LaneOffsetPlan(
        target.number("value"),
        target.entity() if is_relative else None,
        ChangeDynamics(shape, "acceleration", given.limit("maxLateralAcc")),
        element.flag("continuous"),
    )


def _follow(element: ScenarioElement) -> ActionPlan:
    holder = element.optional("TrajectoryRef") or element
    trajectory, timing = read_trajectory(holder.child("Trajectory")), None
    element.child("TrajectoryFollowingMode").word("followingMode", ("position", "follow"))
    reference = element.child("TimeReference")
    if given := reference.optional("Timing"):
        if not trajectory.is_timed:
            given.fail("expected a time at each point of the trajectory")
        if trajectory.closed:
            given.refuse("a closed trajectory with times")
        domain = given.word("domainAbsoluteRelative", ("absolute", "relative"))
        scale, offset = given.number("scale", least=1e-6), given.number("offset")
        timing = TrajectoryTiming(scale, offset, domain == "absolute")
    reference.optional("None")
    return FollowPlan(trajectory, timing, element.number("initialDistanceOffset", 0.0, least=0.0))


def _switch(element: ScenarioElement, name: str) -> bool | None:
    return element.flag(name) if element.has(name) else None


def _controller(element: ScenarioElement) -> ActionPlan:
    """Read a `<ControllerAction>` or an `<ActivateControllerAction>`."""
    lateral = longitudinal = None
    for each in element.each() if element.tag == "ControllerAction" else [element]:
        if each.tag == "OverrideControllerValueAction":
            if active := [child for child in each.each() if child.flag("active")]:
                active[0].refuse("an active override")
        elif each.tag == "AssignControllerAction":
            lateral = _switch(each, "activateLateral")
            longitudinal = _switch(each, "activateLongitudinal")
        elif each.tag == "ActivateControllerAction":
            lateral, longitudinal = _switch(each, "lateral"), _switch(each, "longitudinal")
        else:
            each.refuse()
        each.refuse_other_attributes(_HARMLESS_SWITCHES)
        is_override = each.tag == "OverrideControllerValueAction"
        for child in each.each() if is_override else each.each("Controller", "ObjectController"):
            child.skip()
    return IdlePlan() if lateral is longitudinal is None else ControllerPlan(lateral, longitudinal)


def _idle(what: str) -> Callable[[ScenarioElement], ActionPlan]:
    """Return a reader for an action that changes no motion."""

    def read(element: ScenarioElement) -> ActionPlan:
        element.warn(f"{what} are ignored, since they change no motion")
        element.skip()
        return IdlePlan(element.number("transitionTime", element.number("animationDuration", 0.0)))

    return read


def _visibility(element: ScenarioElement) -> ActionPlan:
    if not (element.flag("sensors") and element.flag("traffic")):
        element.refuse("hiding an entity from sensors or from traffic")
    return _idle("changes of visibility in graphics")(element)


def _environment(element: ScenarioElement) -> ActionPlan:
    environment = element.child("Environment")
    for each in environment.each("TimeOfDay", "Weather"):
        _idle("the weather and the time of day")(each)
    if not (road := environment.optional("RoadCondition")):
        return IdlePlan()
    if road.text("wetness", "dry") != "dry":
        road.warn("wetness is ignored; frictionScaleFactor alone sets the friction")
    if (factor := road.number("frictionScaleFactor", least=0.0)) > _MOST_FRICTION:
        road.fail(f"frictionScaleFactor: expected at most {_MOST_FRICTION:g}, got {factor:g}")
    return FrictionPlan(factor)


def _variable(element: ScenarioElement) -> ActionPlan:
    variable = read_variable(element, element.tag.removesuffix("Action").lower())
    if given := element.optional("SetAction"):
        return VariablePlan(variable, "set", variable.value_in(given))
    rule = element.child("ModifyAction", "Rule").only_child()
    if isinstance(variable.initial, str | bool):
        rule.fail("only a number can be added to or multiplied")
    operation = rule.read_as({"AddValue": lambda _: "add", "MultiplyByValue": lambda _: "multiply"})
    return VariablePlan(variable, operation, rule.number("value"))


def _inner(element: ScenarioElement) -> ActionPlan:
    return read_action(element.only_child())


_GROUPS = "Private", "Global", "Longitudinal", "Lateral", "Routing", "Appearance", "Entity"
_ACTIONS: dict[str, Callable[[ScenarioElement], ActionPlan]] = {
    **{f"{group}Action": _inner for group in _GROUPS},
    "SpeedAction": _speed,
    "SpeedProfileAction": _speed_profile,
    "LongitudinalDistanceAction": _distance,
    "LateralDistanceAction": _distance,
    "SynchronizeAction": _synchronize,
    "LaneChangeAction": _lane_change,
    "LaneOffsetAction": _lane_offset,
    "FollowTrajectoryAction": _follow,
    "AssignRouteAction": lambda each: read_route(each.child("Route")),
    "AcquirePositionAction": lambda each: DestinationPlan(read_position(each.child("Position"))),
    "TeleportAction": lambda each: PlacePlan(read_position(each.child("Position"))),
    "AddEntityAction": lambda each: PlacePlan(read_position(each.child("Position")), adds=True),
    "DeleteEntityAction": lambda each: DeletePlan(),
    "ControllerAction": _controller,
    "ActivateControllerAction": _controller,
    "EnvironmentAction": _environment,
    "VariableAction": _variable,
    "ParameterAction": _variable,
    "VisibilityAction": _visibility,
    "LightStateAction": _idle("lights"),
    "AnimationAction": _idle("animations"),
    "InfrastructureAction": _idle("traffic signals"),
    "SetMonitorAction": _idle("monitors"),
}


def read_action(element: ScenarioElement) -> ActionPlan:
    """Read a `<PrivateAction>`, a `<GlobalAction>`, or an action within one."""
    return element.read_as(_ACTIONS)
