"""The forms of groups of keys and of lists of groups, and the choice of a control for each key."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from nicegui import ui

from vdsim_ros.sim.vehicle.signal_units import signal_unit
from vdsim_ros.web.editing.cursor import Cursor
from vdsim_ros.web.editing.scene_changes import keys_of
from vdsim_ros.web.editing.shapes import KeyShape
from vdsim_ros.web.pages.fields import inputs
from vdsim_ros.web.pages.fields.sheet import FormKey, Sheet
from vdsim_ros.web.pages.frame import FIELD, box, button, icon_button

_USUAL = {
    "FleetEntry": "name blueprint level driver track start sensors parts overrides",
    "ActorEntry": "name kind start",
    "Start": "x y yaw speed",
    "Driver": "steer speed",
    "EventEntry": "name when do",
    "When": "who",
    "Do": "who",
    "Fault": "",
    "ExpectEntry": "vehicle",
    "RoadKeys": "file",
    "BlueprintFile": "extends level parts overrides",
    "PartFile": "extends body",
    "Overrides": "",
}
"""The keys that these models' forms always show. Others show once they are given or added."""
_NOUNS = {
    "fleet": "a vehicle",
    "actors": "an actor",
    "events": "an event",
    "expect": "an expectation",
    "obstacles": "an obstacle",
    "sensors": "a sensor",
    "do": "an action",
    "all": "a trigger",
    "any": "a trigger",
    "patches": "a patch",
    "route": "a waypoint",
    "scenery": "a mesh",
}
_PAGE = 50  # items of a list that are shown at a time


def add_control(key: FormKey) -> None:
    """Add the control that suits a key. A value that has none of its forms is edited as text."""
    (key.rule(key.sheet.rules.controls) or add_usual_control)(key)


def add_usual_control(key: FormKey) -> None:
    """Add the control that a key's declaration alone calls for."""
    shape, value = key.shape, key.cursor.effective
    rows, width = value or [], shape.item.length or 0
    is_group = isinstance(shape.long_form(key.cursor.value), dict | None)
    if shape.item.takes("object") and (
        isinstance(value, list | None) or shape.takes("object", "string")
    ):
        add_list(key)
    elif shape.takes("object") and shape.takes("boolean") and shape.keys:
        inputs.add_switch(key, is_on := is_group and key.cursor.value is not None)
        if is_on:
            add_section(key)
    elif shape.takes("object") and is_group and not shape.takes("number", "boolean", "array"):
        add_section(key)
    elif shape.takes("boolean") and not shape.takes("number") and not isinstance(value, dict):
        if key.model == "Overrides":  # a switch could not be left out again
            inputs.add_select(key, inputs.left_out(key) | {True: "true", False: "false"})
        else:
            inputs.add_switch(key)
    elif shape.words and shape.takes_only():
        inputs.add_words(key)
    elif (
        shape.length
        and shape.takes_only("array")
        and (not rows or inputs.is_row(rows, shape.length))
    ):
        inputs.add_row(key, shape.length)
    elif (
        width
        and isinstance(rows, list)
        and len(rows) <= inputs.MOST_ROWS
        and all(inputs.is_row(row, width) for row in rows)
    ):
        inputs.add_table(key, width)
    else:
        inputs.add_input(key)


def as_keys(cursor: Cursor, shape: KeyShape) -> Cursor:
    """Return the place of a group, whose keys show even while a short form stands for them."""
    return cursor.converted(shape.long_form, shape.short_form)


def add_section(key: FormKey, title: str = "", skip: Collection[str] = ()) -> None:
    """Add a group's keys in a section, which is at first open if any of them is given."""
    sheet, cursor = key.sheet, as_keys(key.cursor, key.shape)
    if key.shape.model == "Bounds":
        return _add_bounds(key, cursor)

    def fill() -> None:
        names = key.rule(sheet.rules.names)
        add_group(sheet, cursor, key.shape, skip, names() if names else ())
        if key.model in _USUAL and key.name not in _USUAL[key.model].split() and not sheet.locked:
            button(f"Remove {key.name}", "close", partial(_take_out, key))

    opened = bool(cursor.value) or cursor.key in sheet.added or key.name == "hardpoints"
    sheet.section(cursor.key, lambda: title or key.name, fill, opened)


def _take_out(key: FormKey) -> None:
    key.sheet.added.discard(key.cursor.key)
    key.sheet.choose(key.cursor, None)


def _add_bounds(key: FormKey, cursor: Cursor) -> None:
    with box("wide numbers") as holder:
        ui.label(key.name).classes("muted")
        with box("line"):
            for name in dict.fromkeys(("min", "max", *keys_of(cursor.value))):
                inputs.add_cell(key.sheet, cursor[name], name).props["suffix"] = signal_unit(
                    key.name
                )
            icon_button(f"Remove {key.name}", "close", partial(_take_out, key))
        key.sheet.mark(cursor.key, holder, ui.label().classes("problem").set_text)


def add_group(
    sheet: Sheet,
    cursor: Cursor,
    shape: KeyShape,
    skip: Collection[str] = (),
    offered: Sequence[str] = (),
    order: Sequence[str] = (),
) -> None:
    """Add the controls of a group's keys, but for `skip`, beginning with those in `order`.

    `offered` are names for further keys. A key that the group does not know gets a field too, so
    that it can be emptied.
    """
    with box("form"):
        if shape.types:
            shared = _shared_keys(shape)
            shape, skip = _add_type(sheet, cursor, shape), (*skip, "type")
            order = [name for name in shape.keys if name not in shared]
        if header := sheet.rules.headers.get(shape.model):
            header(sheet, cursor)
        usual = _USUAL[shape.model].split() if shape.model in _USUAL else list(shape.keys)
        written = keys_of(cursor.value)
        acting = () if shape.keys else keys_of(cursor.in_force())
        given = [
            plain if (plain := name.removesuffix("_deg")) in shape.keys else name
            for name in (*acting, *written)
            if written.get(name, name) is not None or not acting  # null removes an inherited key
        ]
        prefix = f"{cursor.key}."
        added = sorted(each.removeprefix(prefix) for each in sheet.added if each.startswith(prefix))
        added = [name for name in added if name in shape.keys or not {".", "["} & set(name)]
        shown = dict.fromkeys((*order, *usual, *given, *added))
        for name in (name for name in shown if name not in skip):
            add_control(_key_of(sheet, cursor, shape, name))
        left = [name for name in (*shape.keys, *offered) if name not in shown and name not in skip]
        if (left or shape.other_keys) and not sheet.locked:
            _add_picker(sheet, cursor, shape, left)


def _key_of(sheet: Sheet, cursor: Cursor, shape: KeyShape, name: str) -> FormKey:
    inner = shape.keys.get(name) or shape.other_keys or KeyShape()
    return FormKey(sheet, cursor, name, inner, shape.model)


def _add_picker(sheet: Sheet, cursor: Cursor, shape: KeyShape, names: list[str]) -> None:
    """Add the list from which a further key is chosen. Where any name may be, it can be typed."""

    def add(event: Any) -> None:
        key = _key_of(sheet, cursor, shape, event.value.strip())
        sheet.added.add(key.cursor.key)
        sheet.focus = key.cursor.key
        first = key.rule(sheet.rules.first_values)
        if first and not key.shape.takes("array") and key.cursor.value is None:
            key.cursor.write(first())
        sheet.draw_soon()

    if shape.model == "Overrides":
        names = [name for name in names if "." in name and not shape.keys[name].keys]
    mode: Any = "add-unique" if shape.other_keys else None
    picker = ui.select(names, label="add a key", with_input=True, new_value_mode=mode)
    picker.on_value_change(add).props(FIELD).classes("wide picker-of-keys")
    picker.props["data-key"] = f"{cursor.key}.+"


def _shared_keys(shape: KeyShape) -> set[str]:
    """Return the keys that a group has whatever its `type`."""
    return set.intersection(*(set(each.keys) for each in shape.types.values()))


def _add_type(sheet: Sheet, cursor: Cursor, shape: KeyShape) -> KeyShape:
    """Add the list that chooses a group's `type`, and return the shape of the chosen one."""
    types = shape.types
    shared = _shared_keys(shape) - {"type", "topic", "frame", "noise"}  # these differ with the type

    def change(kind: str) -> None:
        kept = {name: value for name, value in keys_of(cursor.value).items() if name in shared}
        sheet.choose(cursor, sheet.rules.type_changes(cursor.key, {"type": kind} | kept))

    kind = cursor["type"].effective
    chosen = types[kind] if isinstance(kind, str) and kind in types else KeyShape()
    typed = replace(cursor, read=lambda: {"type": kind})
    key = FormKey(sheet, typed, "type", chosen.keys.get("type", KeyShape()))
    inputs.add_select(key, {name: name for name in types if name != "service"}, change)
    return chosen


def add_list(key: FormKey) -> None:
    """Add a section for each item of a list of groups, and the buttons that add and remove one."""
    sheet, noun = key.sheet, _NOUNS.get(key.name, "an item")
    may_be_one = key.shape.takes("object")
    items = key.cursor.converted(
        lambda value: value if isinstance(value, list) else [value] * (value is not None),
        lambda values: values[0] if may_be_one and len(values) == 1 else values,
    )

    def set_items(values: list[Any], opened: int | None) -> None:
        def is_other(name: str) -> bool:
            return not name.startswith((f"{items.key}[", f"{items.key}."))

        sheet.added = set(filter(is_other, sheet.added))
        sheet.opened = {name: each for name, each in sheet.opened.items() if is_other(name)}
        sheet.opened |= {items[index].key: index == opened for index in range(len(values))}
        if may_be_one and len(values) == 1:  # a single item goes by the list's own key
            sheet.opened[items.key] = True
        sheet.choose(items, values)

    def add() -> None:
        first = key.rule(sheet.rules.first_values) or dict
        set_items([*items.value, first()], len(items.value))

    def remove(index: int) -> None:
        set_items([each for at, each in enumerate(items.value) if at != index], None)

    def add_items(begin: int) -> None:
        for index in range(begin, min(begin + _PAGE, len(items.value))):
            item = items[index]
            if may_be_one and not isinstance(key.cursor.value, list):
                item = replace(item, key=items.key)
            _add_item(key, as_keys(item, key.shape.item), index, partial(remove, index))

    with box("wide items") as holder:
        ui.label(key.name).classes("group")
        sheet.mark(items.key, holder, ui.label().classes("problem").set_text)
        add_items(0)
        for begin in range(_PAGE, len(items.value), _PAGE):
            last = min(begin + _PAGE, len(items.value))
            wanted = any(sheet.opened.get(items[index].key) for index in range(begin, last))
            name = f"{items.key}[{begin}:]"
            sheet.opened[name] = wanted or sheet.opened.get(name, False)
            title = partial(str, f"{begin + 1} to {last}")
            sheet.section(name, title, partial(add_items, begin), wanted)
        if not sheet.locked:
            button(f"Add {noun}", "add", add)


def _add_item(key: FormKey, item: Cursor, index: int, remove: Callable[[], None]) -> None:
    sheet, noun = key.sheet, _NOUNS.get(key.name, "an item").partition(" ")[2]

    def title() -> str:
        keys = keys_of(item.value)
        return str(keys.get("name") or keys.get("type") or f"{noun} {index + 1}")

    def fill() -> None:
        if isinstance(item.value, dict | None):
            names = key.rule(sheet.rules.names)
            add_group(sheet, item, key.shape.item, offered=names() if names else ())
        else:
            inputs.add_cell(sheet, item, noun)
        if not sheet.locked:
            button(f"Remove the {noun}", "delete_outline", remove)

    opened = key.name == "do" or (key.name == "fleet" and index == 0)
    sheet.section(item.key, title, fill, opened).classes("item")
