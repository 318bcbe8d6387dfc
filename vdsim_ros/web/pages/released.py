"""Forms for a program's own pages, which edit a plain dict and keep no draft.

The workbench does not use these. They have the interfaces that were released with it.
"""

from collections.abc import Awaitable, Callable, Collection, Mapping
from typing import Any

from nicegui import background_tasks

from vdsim_ros.spec.core.keys import Model
from vdsim_ros.spec.core.source import Source, from_python, twin_of
from vdsim_ros.spec.scene.keys import FleetEntry
from vdsim_ros.web.editing.shapes import KeyShape, shape_of
from vdsim_ros.web.pages.dialogs import confirmed
from vdsim_ros.web.pages.fields.groups import add_group
from vdsim_ros.web.pages.fields.sheet import FormRules, Sheet
from vdsim_ros.web.pages.scene_form import SceneForm
from vdsim_ros.web.store import Document

OnChange = Callable[[str, Any], object]
"""A function that gets a dotted key and its new value, which is None once it is emptied."""


def put(document: dict[str, Any], dotted: str, value: Any, keep_none: bool = False) -> None:
    """Set a nested key, in place of its twin in radians or degrees. None removes it."""
    *outer, last = dotted.split(".")
    for name in outer:
        if not isinstance(document.get(name), dict):
            document[name] = {}
        document = document[name]
    document.pop(twin_of(last), None)
    document[last] = value
    if value is None and not keep_none:
        del document[last]


def _leaves(document: Mapping[str, Any]) -> Document:
    return {key: each.plain() for key, each in from_python(document, Source(None, "")).leaves()}


def _called(result: object) -> None:
    """Let the coroutine run that a callback may have returned."""
    if isinstance(result, Awaitable):
        background_tasks.create(result)


def _add_sheet(
    document: Document,
    changed: Callable[[Document], object],
    fill: Callable[[Sheet], object],
    rules: FormRules | None = None,
    locked: bool = False,
) -> Sheet:
    """Add a form that changes `document` in place, and then passes its earlier keys on."""

    def change(new: Document, typed_in: str) -> None:
        before = dict(document)
        document.clear()
        document.update(new)
        _called(changed(before))

    sheet = Sheet(lambda: document, change, fill, rules, locked)
    sheet.draw()
    return sheet


def _filling(shape: KeyShape, skip: Collection[str] = ()) -> Callable[[Sheet], None]:
    return lambda sheet: add_group(sheet, sheet.root, shape, skip)


class Form:
    """A form with a control for each key of a model: its unit, bounds and, on hover, meaning."""

    def __init__(
        self,
        model: type[Model],
        values: Mapping[str, Any],
        change: OnChange,
        skip: Collection[str] = (),
        locked: bool = False,
    ) -> None:
        def changed(before: Document) -> None:
            old, new = _leaves(before), _leaves(document)
            for key in old | new:
                if old.get(key) != new.get(key) and (key in new or twin_of(key) not in new):
                    _called(change(key, new.get(key)))

        document = dict(values)
        self._sheet = _add_sheet(document, changed, _filling(shape_of(model), skip), None, locked)

    def show_those_in_force(self, part: Model) -> None:
        """Show the controls of the keys that act in this part, and hide the others."""
        self._sheet.hide_idle_keys({"": part})
        self._sheet.refresh()

    def reveal(self, keys: Collection[str]) -> None:
        """Show the controls of these keys and of the keys inside them, as after an error."""
        self._sheet.show_keys(keys)


class SceneEditor:
    """The forms that change a scene's `document` in place, and call `changed` each time."""

    def __init__(
        self, document: Document, changed: Callable[[], Awaitable[None]], has_road: bool = False
    ) -> None:
        form = SceneForm(lambda: document)
        _add_sheet(document, lambda before: changed(), form.fill, form.rules)


def overrides_form(
    written: Mapping[str, Any], take: Callable[[dict[str, Any] | None], object]
) -> None:
    """Add the form of overrides. After each change, `take` gets all by dotted key, or None."""
    values, shape = _leaves(written), shape_of(FleetEntry).keys["overrides"]
    _add_sheet(values, lambda before: take(dict(values) or None), _filling(shape))


async def may_discard(unsaved: bool, name: str) -> bool:
    """Tell whether to go on, after asking the user if `name` has unsaved changes."""
    question = f"{name} has unsaved changes"
    return not unsaved or await confirmed(question, "", "Discard them", "delete_outline")
