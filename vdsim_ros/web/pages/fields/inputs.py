"""The controls of single values: fields, switches, drop-down lists, and rows of numbers."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import yaml
from nicegui import ui

from vdsim_ros.errors import InputError
from vdsim_ros.spec.core.keys import SWITCHES, angles_converted
from vdsim_ros.spec.core.source import Source
from vdsim_ros.spec.core.yaml_text import parse_yaml, scalar
from vdsim_ros.web.editing.cursor import Cursor
from vdsim_ros.web.pages.fields.sheet import FormKey, Sheet, set_prop
from vdsim_ros.web.pages.frame import FIELD, box, button, icon_button

Options = Mapping[Any, str] | Callable[[], Mapping[Any, str]]
"""The labels of a drop-down list by value, or a function that returns the present ones."""
MOST_ROWS = 60
"""A longer table is edited as text."""
_FAR = 1e3  # a bound of this size only guards the arithmetic, and is left to the tooltip
_TURN = 361  # degrees; an angle's bound beyond a whole turn is left to the tooltip too
_DEGREES = {"rad": "°", "rad/s": "°/s"}
_SHORT = 14  # characters that fit a field of half the form's width


def as_text(value: Any) -> str:
    """Return a value as one line of YAML for an input field."""
    if isinstance(value, float):
        return f"{value:.10g}"
    if isinstance(value, list) and not any(isinstance(each, dict) for each in value):
        return f"[{', '.join(map(as_text, value))}]"
    if isinstance(value, list | dict):
        return yaml.safe_dump(
            value, default_flow_style=True, sort_keys=False, width=math.inf
        ).strip()
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def from_text(text: str | None) -> Any:
    """Return the value in an input field. Only an empty field is None.

    What is neither a number, a list nor a mapping stays text, which the key's check then refuses.
    """
    text = (text or "").strip()
    try:
        is_yaml = text.startswith(("[", "{", "'", '"'))
        value = parse_yaml(text, Source(None, "")).plain() if is_yaml else scalar(text)
    except InputError:
        return text
    return text if text and value is None else value


class ValueList(ui.select):
    """A drop-down list of labels by value, which passes the chosen value to `take`.

    A `value` that is not among the options is added to them.
    """

    def __init__(
        self, label: str, options: Mapping[Any, str], value: Any, take: Callable[[Any], object]
    ) -> None:
        self._known = [value]  # options go by their place here, as None would mean no choice
        super().__init__(self._numbered(options, 0), label=label, value=0)
        self.on_value_change(lambda event: take(self._known[event.value])).props(FIELD)

    def _numbered(self, options: Mapping[Any, str], chosen: int) -> dict[int, str]:
        self._known += [each for each in options if each not in self._known]
        numbered = {self._known.index(value): label for value, label in options.items()}
        return numbered | {chosen: numbered.get(chosen, as_text(self._known[chosen]))}

    def offer(self, options: Mapping[Any, str]) -> None:
        """Replace the options, and keep the chosen value."""
        if (numbered := self._numbered(options, self.value)) != self.options:
            self.set_options(numbered)


def _explain(element: ui.element, text: str) -> None:
    if text:
        with element:
            # It stands above its field, whose error is beneath.
            ui.tooltip(text).props('delay=500 anchor="top middle" self="bottom middle"')


def add_select(
    key: FormKey, options: Options, take: Callable[[Any], object] | None = None
) -> ui.select:
    """Add a key's drop-down list. `take` sets the chosen value, if more than this key changes.

    If `options` is a function, it is asked again after each check.
    """
    take = take or partial(key.sheet.choose, key.cursor)
    select = ValueList(
        key.name, options() if callable(options) else options, key.cursor.value, take
    )
    if callable(options):
        key.sheet.on_refresh(lambda: select.offer(options()))
    select.props["readonly"] = key.sheet.locked
    key.sheet.mark_field(key.cursor.key, select)
    _explain(select, key.shape.meaning)
    return select


def left_out(key: FormKey) -> dict[Any, str]:
    """Return the option that leaves a key out, named for the value that then acts."""
    acting = key.cursor.in_force() if key.cursor.value is None else None
    acting = key.shape.default if acting is None else acting
    return {None: "left out" if acting is None else f"({as_text(acting)})"}


def add_words(key: FormKey) -> None:
    """Add the drop-down list of a key that takes one of some words."""
    words = [word for word in key.shape.words if not str(word).startswith("Ld")]  # Ld0 spells K
    add_select(key, lambda: left_out(key) | {word: as_text(word) for word in words})


def add_switch(key: FormKey, is_on: bool | None = None) -> None:
    """Add the switch of a key. `is_on` is its position, if the key's value is a group."""

    def flip(event: Any) -> None:
        key.sheet.opened[key.cursor.key] = True
        key.sheet.choose(key.cursor, event.value)

    if is_on is None:
        value = key.shape.default if key.cursor.effective is None else key.cursor.effective
        is_on = bool(SWITCHES.get(str(value).lower(), value))
    with box("switch") as holder:
        switch = ui.switch(key.name, value=is_on).props("dense" + " disable" * key.sheet.locked)
        switch.on_value_change(flip)
        key.sheet.mark(key.cursor.key, holder, ui.label().classes("problem").set_text)
    _explain(switch, key.shape.meaning)


def _in_degrees(key: FormKey) -> Cursor:
    """Return the place of an angle, which is read and written in degrees however it is stored."""
    radians, degrees = key.cursor, key.group[f"{key.name}_deg"]

    def shown(value: Any) -> Any:
        return angles_converted(value, lambda angle: round(math.degrees(angle), 6))

    def write(value: Any) -> None:
        is_word = isinstance(value, bool) or value in key.shape.words
        (radians if is_word else degrees).write(value)

    return replace(
        radians,
        read=lambda: shown(radians.value) if degrees.value is None else degrees.value,
        write=write,
        in_force=lambda: shown(key.shape.default if (now := radians.in_force()) is None else now),
    )


def add_cell(sheet: Sheet, cursor: Cursor, label: str = "", is_text: bool = False) -> ui.input:
    """Add an input field that sets a value at each keystroke, so that none is ever lost."""
    entry = ui.input(label or None, value=as_text(cursor.value)).props(f"{FIELD} stack-label")
    entry.on_value_change(
        lambda event: sheet.type(cursor, event.value or None if is_text else from_text(event.value))
    )
    entry.props.update(readonly=sheet.locked, autofocus=sheet.focus == cursor.key)
    sheet.mark_field(cursor.key, entry)
    return entry


def add_input(key: FormKey, may_be_angle: bool = True) -> ui.input:
    """Add a key's input field, with its unit and bounds. An empty one shows the value that acts."""
    shape, cursor, unit, scale = key.shape, key.cursor, key.shape.unit, 1.0
    if unit in _DEGREES and may_be_angle:
        cursor, unit, scale = _in_degrees(key), _DEGREES[unit], math.degrees(1)
    elif unit in _DEGREES:
        unit = ""
    entry = add_cell(
        key.sheet, cursor, key.name, shape.takes_only("string") and shape.takes("string")
    )
    far = _TURN if unit == "°" else _FAR * scale
    entry.props.update(suffix=unit, hint=shape.bounds(scale, far) or None)

    def show_what_acts() -> None:
        acting = shape.default if cursor.in_force() is None else cursor.in_force()
        set_prop(entry, "placeholder", as_text(acting))

    key.sheet.on_refresh(show_what_acts)
    allowed = f" Allowed: {bounds} {unit}" if (bounds := shape.bounds(scale)) else ""
    _explain(entry, shape.meaning + allowed)
    if key.name in ("description", "source"):
        entry.props("autogrow").classes("wide")
    return entry.classes("wide" * (max(len(as_text(cursor.effective)), len(key.name) - 6) > _SHORT))


def is_row(value: Any, length: int) -> bool:
    """Tell whether a value can be shown as so many fields side by side."""
    return isinstance(value, list) and len(value) == length


def _with_what_acts(cursor: Cursor) -> Cursor:
    """Return the place of a list that shows the acting one, and writes all of it at a change."""
    return replace(cursor, read=lambda: cursor.effective)


def add_row(key: FormKey, length: int) -> None:
    """Add the fields of a point or of another list of fixed length. Emptying all leaves it out."""

    def whole(row: list[Any]) -> list[Any] | None:
        return row if any(each is not None for each in row) else None

    def show_what_acts(entry: ui.input, cell: Cursor) -> None:
        set_prop(entry, "placeholder", as_text(cell.value))

    row = _with_what_acts(key.cursor).converted(lambda row: row or [None] * length, whole)
    with box("wide numbers") as holder:
        _explain(ui.label(key.name).classes("muted"), key.shape.meaning)
        with box("line"):
            for index, name in zip(range(length), key.shape.columns or "xyz", strict=False):
                entry = add_cell(key.sheet, row[index], name)
                entry.props["suffix"] = key.shape.unit
                key.sheet.on_refresh(partial(show_what_acts, entry, row[index]))
        key.sheet.mark(row.key, holder, ui.label().classes("problem").set_text)


def add_table(key: FormKey, length: int) -> None:
    """Add a table of rows of so many numbers, which can be inserted and removed."""
    sheet, table = key.sheet, _with_what_acts(key.cursor)

    def insert(at: int) -> None:
        rows = list(table.value or ())
        sheet.choose(table, [*rows[:at], _row_at(rows, at, length), *rows[at:]])

    def remove(at: int) -> None:
        sheet.choose(table, [row for index, row in enumerate(table.value) if index != at])

    names = key.shape.columns or [key.shape.unit] * length
    with box("wide numbers") as holder:
        _explain(ui.label(key.name).classes("muted"), key.shape.meaning)
        sheet.mark(table.key, holder, ui.label().classes("problem").set_text)
        for index in range(len(table.value or ())):
            with box("line"):
                for column, name in enumerate(names[:length]):
                    add_cell(sheet, table[index][column]).props["suffix"] = name
                if not sheet.locked:
                    icon_button("Insert a row below", "add", partial(insert, index + 1))
                    icon_button("Remove the row", "close", partial(remove, index))
        if not (table.value or sheet.locked):
            button("Add a row", "add", partial(insert, 0))


def _row_at(rows: list[list[Any]], at: int, length: int) -> list[Any]:
    """Return a row to insert: midway between its neighbours, or one more step after the last."""
    near = rows[at - 1 : at + 1] if at < len(rows) else rows[-2:]
    if len(near) < 2 or not all(isinstance(each, int | float) for row in near for each in row):
        return list(near[-1]) if near else [0] * length
    share = 0.5 if at < len(rows) else 2
    return [round(first + share * (second - first), 6) for first, second in zip(*near, strict=True)]
