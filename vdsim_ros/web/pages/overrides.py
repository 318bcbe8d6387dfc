"""The form for a vehicle's or a blueprint's `overrides`."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from nicegui import ui

from vdsim_ros.spec.core.keys import all_keys, note
from vdsim_ros.spec.core.source import Source, from_python
from vdsim_ros.spec.vehicle.parts import PART_TYPES, SLOTS, part_type
from vdsim_ros.web.pages.forms import FIELD, as_text, from_text
from vdsim_ros.web.pages.frame import box


def overrides_form(
    written: Mapping[str, Any], take: Callable[[dict[str, Any] | None], object]
) -> None:
    """Add the form. After each change, `take` gets all overrides by dotted key, or None."""
    values = {key: each.plain() for key, each in from_python(written, Source(None, "")).leaves()}
    fields = {
        f"{slot}.{name}": field
        for slot in SLOTS
        for name, field in all_keys(PART_TYPES[part_type(slot)]).items()
    }

    def change(key: str, event: Any) -> object:
        values[key] = from_text(event.value)
        if values[key] is None:
            del values[key]
        return take(dict(values) or None)

    def add_row(key: str, focus: bool = False) -> None:
        with rows:
            entry = ui.input(key, value=as_text(values.get(key)), on_change=partial(change, key))
        entry.props(f"{FIELD} stack-label clearable debounce=350").props["autofocus"] = focus
        if key in fields:
            entry.props.update(suffix=note(fields[key]).unit, hint=fields[key].description)

    def picked() -> None:
        key, picker.value = picker.value, None
        if key and key not in values:
            add_row(key, focus=True)

    rows = box("form single")
    for key in values:
        add_row(key)
    keys = [key for key in sorted(fields) if not any(each.startswith(f"{key}.") for each in fields)]
    picker = ui.select(keys, label="add a key", with_input=True, on_change=picked).props(FIELD)
