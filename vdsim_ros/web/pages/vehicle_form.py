"""The controls of what a vehicle is made of, which blueprints and a scene's fleet share."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from vdsim_ros.spec.catalog.index import BLUEPRINT
from vdsim_ros.spec.vehicle.kinematics import Kinematics
from vdsim_ros.spec.vehicle.parts import SLOTS, Parts, part_type
from vdsim_ros.web import library
from vdsim_ros.web.editing.hardpoints import points_for
from vdsim_ros.web.editing.scene_changes import keys_of
from vdsim_ros.web.pages.fields import inputs
from vdsim_ros.web.pages.fields.groups import add_section
from vdsim_ros.web.pages.fields.sheet import FormKey
from vdsim_ros.web.pages.frame import box, icon_button

IN_PLACE = "written here"


def ids_of(kind: str) -> dict[Any, str]:
    """Return the ids of the catalog's entries of one type, as the options of a list."""
    return {row["id"]: row["id"] for row in library.search(kind)}


def add_reference(
    key: FormKey,
    options: Callable[[], Mapping[Any, str]],
    written_out: Callable[[], dict[str, Any]],
    beside: Callable[[], object] | None = None,
) -> None:
    """Add the list of a key that names something, or else holds its keys, which are then shown.

    `written_out` returns those keys at first. `beside` adds something next to the list.
    """
    value = key.cursor.value
    label = options().get(IN_PLACE, IN_PLACE)
    shown = replace(
        key.group, read=lambda: {key.name: IN_PLACE if isinstance(value, dict) else value}
    )

    def take(chosen: Any) -> None:
        key.sheet.choose(key.cursor, written_out() if chosen == IN_PLACE else chosen)

    with box("line wide" if beside else "line"):
        inputs.add_select(replace(key, group=shown), lambda: {**options(), IN_PLACE: label}, take)
        if beside:
            beside()
    if isinstance(value, dict):
        add_section(key, f"{key.name}: {label}")


def _extending(key: FormKey, kind: str) -> dict[str, Any]:
    """Return a part or a blueprint in place that is like the one that the key names now."""
    places = key.cursor, *(key.group[slot] for slot in SLOTS.get(key.name, ()))
    named = (each.effective for each in places if isinstance(each.effective, str))
    return {"extends": next((each for each in named if each != "none"), next(iter(ids_of(kind))))}


def _add_slot(open_part: Callable[[str], object] | None, key: FormKey) -> None:
    kind, slots = part_type(key.name), SLOTS[key.name]
    is_needed = any(Parts.model_fields[slot].is_required() for slot in slots)
    options = ({} if is_needed else {"none": "none"}) | ids_of(kind)

    def add_link() -> None:
        if open_part and isinstance(part := key.cursor.effective, str) and part != "none":
            identifier = part if "." in part else f"{kind}.{part}"
            icon_button(f"Open {key.name}", "arrow_forward", partial(open_part, identifier))

    add_reference(
        key, lambda: inputs.left_out(key) | options, partial(_extending, key, kind), add_link
    )


def _add_blueprint(key: FormKey) -> None:
    options = ({} if key.cursor.value else inputs.left_out(key)) | ids_of(BLUEPRINT)
    add_reference(key, lambda: options, partial(_extending, key, BLUEPRINT))


def _add_parent(key: FormKey) -> None:
    """Add the list of what a blueprint or a part extends. A part's slot or id gives its type."""
    slot, own_id = key.group.key.rpartition(".")[2], str(key.group["id"].value)
    kind = part_type(slot) if slot in SLOTS else own_id.partition(".")[0]
    others = ids_of(BLUEPRINT if key.model == "BlueprintFile" else kind)
    others.pop(own_id, None)
    inputs.add_select(key, {None: "nothing"} | others).classes("wide")


def _add_layout(key: FormKey) -> None:
    """Add the list of a suspension's layouts. Choosing one also gives the points that it needs."""

    def take(layout: str) -> None:
        keys = keys_of(key.group.value) | {"layout": layout}
        if acting := key.group.in_force():
            present = Kinematics.model_validate(acting)
            points: dict[str, Any] = points_for(layout, present)
            if key.sheet.root["extends"].value or key.group.key != "body":
                points = dict.fromkeys(present.hardpoints) | points  # null removes an inherited one
            keys |= {"hardpoints": points}
            keys |= {"spring_mount": None} if present.spring_mount else {}
        key.sheet.choose(key.group, keys)

    words = {word: word for word in key.shape.words}
    inputs.add_select(
        key, lambda: ({} if key.cursor.value else inputs.left_out(key)) | words, take
    ).classes("wide")


def vehicle_controls(
    open_part: Callable[[str], object] | None = None,
) -> dict[str, Callable[[FormKey], object]]:
    """Return the controls of a blueprint and its slots. `open_part` shows a part by its id."""
    return {
        "FleetEntry.blueprint": _add_blueprint,
        "BlueprintFile.extends": _add_parent,
        "PartFile.extends": _add_parent,
        "Kinematics.layout": _add_layout,
        **{f"Slots.{slot}": partial(_add_slot, open_part) for slot in SLOTS},
    }
