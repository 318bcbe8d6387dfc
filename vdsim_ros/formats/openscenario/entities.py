"""The entities of a scenario, as plain data."""

from collections.abc import Mapping
from typing import NamedTuple

from vdsim_ros.formats.openscenario.action_plans import MotionLimits
from vdsim_ros.formats.openscenario.actions import read_limits
from vdsim_ros.formats.openscenario.elements import ScenarioElement
from vdsim_ros.formats.openscenario.triggers import entities_of_type

_TYPES = {"Vehicle": "vehicle", "Pedestrian": "pedestrian", "MiscObject": "miscellaneous"}
_KINDS = {
    **{kind: kind for kind in ("car", "van", "truck", "bus", "bicycle")},
    **dict.fromkeys(("semitrailer", "trailer"), "truck"),
    **dict.fromkeys(("train", "tram"), "bus"),
    "motorbike": "motorcycle",
}
_SMALLEST, _LARGEST_SIZE = 0.01, 100.0  # m
_OFF_CENTRE = 0.005  # m


class EntityAxles(NamedTuple):
    """A vehicle's wheelbase and tracks in metres, and its steering lock in rad."""

    wheelbase: float
    track_front: float
    track_rear: float
    max_steering: float


class EntityPlan(NamedTuple):
    """One object of a scenario. Its `kind` and its box are as an actor's keys have them."""

    name: str
    kind: str
    center: float
    length: float
    width: float
    height: float
    limits: MotionLimits
    axles: EntityAxles | None
    has_controller: bool
    where: str


def _axles(element: ScenarioElement | None) -> EntityAxles | None:
    if element is None:
        return None
    for each in element.each("FrontAxle", "RearAxle", "AdditionalAxle"):
        each.skip()
    if not ((front := element.optional("FrontAxle")) and (rear := element.optional("RearAxle"))):
        return None
    wheelbase = front.number("positionX") - rear.number("positionX")
    tracks = front.number("trackWidth"), rear.number("trackWidth")
    return EntityAxles(wheelbase, *tracks, front.number("maxSteering"))


def _box(element: ScenarioElement) -> list[float]:
    """Return the centre, the length, the width and the height of a `<BoundingBox>`."""
    center, dimensions = element.child("Center"), element.child("Dimensions")
    if abs(center.number("y")) > _OFF_CENTRE:
        center.refuse("a box whose centre lies beside the entity's axis")
    center.has("z")  # a box stands on the ground
    size = [dimensions.number(name, least=0.0) for name in ("length", "width", "height")]
    if max(abs(center.number("x")), *size) > _LARGEST_SIZE:
        element.fail(f"it is larger than the limit of {_LARGEST_SIZE:g} m")
    return [center.number("x"), *(max(each, _SMALLEST) for each in size)]


def _entity(holder: ScenarioElement) -> tuple[str, EntityPlan]:
    """Return the type and the data of a `<ScenarioObject>`."""
    controllers = list(holder.each("ObjectController"))
    for controller in controllers:
        controller.skip()
    element = next((each for each in holder.each() if each.tag != "ObjectController"), None)
    if element is None:
        holder.fail("expected a vehicle, a pedestrian or an object in it")
    if element.tag not in _TYPES:
        element.refuse()
    for each in element.each("TrailerHitch", "TrailerCoupler"):
        each.skip()
    for trailer in (each for holder in element.each("Trailer") for each in holder.each()):
        if trailer.tag != "TrailerRef" or trailer.text("entityRef"):  # an empty one is none
            trailer.refuse("a trailer")
    kind = "object"
    if element.tag == "Vehicle":
        kind = _KINDS[element.word("vehicleCategory", _KINDS)]
    elif element.has("pedestrianCategory") or element.tag == "Pedestrian":
        kind = "pedestrian"
    element.has("miscObjectCategory")
    center, length, width, height = _box(element.child("BoundingBox"))
    return _TYPES[element.tag], EntityPlan(
        holder.entity("name"),
        kind,
        center,
        length,
        width,
        height,
        read_limits(element.optional("Performance")) or MotionLimits(),
        _axles(element.optional("Axles")),
        bool(controllers),
        holder.where,
    )


def read_entities(element: ScenarioElement, names: Mapping[str, str]) -> tuple[EntityPlan, ...]:
    """Read `<Entities>`, and note in the log what the name of each object or selection means."""
    log, plans = element.log, []
    for each in element.each("ScenarioObject", "EntitySelection"):
        if (name := each.text("name")) in log.entities:
            each.fail(f"name: there is an entity named {name!r:.60} already")
        log.entities[name] = (names.get(name, name),) * (each.tag == "ScenarioObject")
    for holder in element.each("ScenarioObject"):
        type_name, plan = _entity(holder)
        log.types[type_name] = (*log.types.get(type_name, ()), plan.name)
        plans.append(plan)
    for selection in element.each("EntitySelection"):
        members: list[str] = []
        for each in selection.child("Members").each():
            is_named = each.tag == "EntityRef"
            if is_named and not each.entities():
                each.fail("expected an object, or a selection with members that is written earlier")
            members += each.entities() if is_named else entities_of_type(each, "objectType")
        log.entities[selection.text("name")] = tuple(dict.fromkeys(members))
    return tuple(plans)
