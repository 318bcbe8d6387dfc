"""The controls of one document on one page, and the problems that stand at them."""

import asyncio
import re
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from nicegui import ui

from vdsim_ros.spec.catalog.browse import in_force
from vdsim_ros.spec.core.keys import Model, all_keys
from vdsim_ros.spec.core.source import join
from vdsim_ros.web.editing.cursor import Cursor
from vdsim_ros.web.editing.problems import FieldProblem, is_within, plain_key
from vdsim_ros.web.editing.shapes import KeyShape
from vdsim_ros.web.pages.frame import box
from vdsim_ros.web.store import Document

_STILL_TYPING = 3.0  # s after a keystroke
_SCROLL = "document.querySelector('.at-fault')?.scrollIntoView({block: 'center'})"


@dataclass(frozen=True)
class FormKey:
    """The key `name` of the mapping at `group`, as a sheet shows it."""

    sheet: "Sheet"
    group: Cursor
    name: str
    shape: KeyShape
    model: str = ""
    """The name of the model that declares the key."""

    @property
    def cursor(self) -> Cursor:
        return self.group[self.name]

    def rule(self, rules: Mapping[str, Any]) -> Any:
        """Return the entry for this key, by `Model.key` or as in `fleet[].track`, or None."""
        pattern = re.sub(r"\[\d+]", "[]", self.cursor.key)
        return rules.get(f"{self.model}.{self.name}") or rules.get(pattern)


@dataclass(frozen=True)
class FormRules:
    """What a page knows beyond the declarations. `FormKey.rule` says how keys are named here."""

    controls: Mapping[str, Callable[[FormKey], object]] = field(default_factory=dict)
    """The functions that add a key's control in place of the usual one."""
    headers: Mapping[str, Callable[["Sheet", Cursor], object]] = field(default_factory=dict)
    """By model, the functions that add something before a group's keys."""
    first_values: Mapping[str, Callable[[], Any]] = field(default_factory=dict)
    """The functions that return a list's new item, or the value of a group that is added."""
    names: Mapping[str, Callable[[], Sequence[str]]] = field(default_factory=dict)
    """The functions that return the names to offer, where the user chooses a group's keys."""
    type_changes: Callable[[str, dict[str, Any]], dict[str, Any]] = lambda key, group: group
    """This completes the group at a key, whose `type` has just been chosen."""


class Sheet:
    """A form that `fill` adds the controls of, again after each change that may alter those.

    `read` returns the present document. `change` gets the next one, and the key that was typed in.
    """

    def __init__(
        self,
        read: Callable[[], Document],
        change: Callable[[Document, str], object],
        fill: Callable[["Sheet"], object],
        rules: FormRules | None = None,
        locked: bool = False,
    ) -> None:
        self.rules, self.locked, self._fill = rules or FormRules(), locked, fill
        self.in_force: Document = {}
        """The values that act, in the document's shape. They show where a key is left out."""
        self.root = Cursor("", read, lambda each: self._write(change, each), lambda: self.in_force)
        self.opened: dict[str, bool] = {}
        """Whether each section that the user has opened or closed is open, by its key."""
        self.added: set[str] = set()
        """The keys that the user has asked for a control of, which may still have no value."""
        self.focus = ""
        """The key whose control gets the focus when it is next added."""
        self.problems: Sequence[FieldProblem] = ()
        self.tab = ""
        """The name of the chosen tab, if there are tabs."""
        self._typed_in, self._last_typed = "", ("", 0.0)
        self._tabs: Mapping[str, Sequence[str]] = {}
        self._idle: set[str] = set()
        self._spots: dict[str, tuple[ui.element, Callable[[str], object]]] = {}
        self._holders: list[tuple[Sequence[str], ui.element]] = []
        self._refreshers: list[Callable[[], object]] = []
        self.element = box("sheet")

    def _write(self, change: Callable[[Document, str], object], document: Document) -> None:
        typed_in, self._typed_in = self._typed_in, ""
        change(document, typed_in)

    def type(self, cursor: Cursor, value: Any) -> None:
        """Set a value that the user is typing, and leave the controls as they are."""
        self._typed_in, self._last_typed = cursor.key, (cursor.key, time.monotonic())
        cursor.write(value)

    def choose(self, cursor: Cursor, value: Any) -> None:
        """Set a value on which other controls may depend."""
        cursor.write(value)
        self.draw_soon()

    def draw_soon(self) -> None:
        """Call `draw` once the control that is handling an event no longer needs to exist."""
        self._last_typed = "", 0.0
        asyncio.get_running_loop().call_soon(self.draw)

    def draw(self) -> None:
        """Add all controls anew, from the present document. A user who is typing can go on."""
        if time.monotonic() < self._last_typed[1] + _STILL_TYPING:
            self.focus = self.focus or self._last_typed[0]
        self._spots, self._holders, self._refreshers = {}, [], []
        with self.element.clear():
            self._fill(self)
        self.focus = ""
        self.refresh()

    def on_refresh(self, update: Callable[[], object]) -> None:
        """Have `update` called after each check, for as long as the present controls stand."""
        self._refreshers.append(update)

    def mark(self, key: str, element: ui.element, show: Callable[[str], object]) -> None:
        """Make an element the place of a key's problems, whose text `show` gets."""
        element.props["data-key"] = key
        self._spots[plain_key(key)] = element, show

    def mark_field(self, key: str, element: ui.element) -> None:
        """Show a key's problems beneath its input field or its drop-down list."""

        def show(text: str) -> None:
            set_prop(element, "error", bool(text))
            set_prop(element, "error-message", text)

        self.mark(key, element, show)

    def add_problem_label(self, key: str) -> ui.label:
        """Add a label for the problems of a key that has no field of its own."""
        label = ui.label().classes("problem wide")
        self.mark(key, label, label.set_text)
        return label

    def section(
        self, key: str, title: Callable[[], str], fill: Callable[[], object], opened: bool
    ) -> ui.expansion:
        """Add a section that is filled when it is first opened, so a large scene is no large page.

        It opens without animation, since a list dropped down meanwhile could end up off the screen.
        """
        section = ui.expansion(title(), value=self.opened.setdefault(key, opened))
        section.props("dense :duration=0").classes("section wide")
        self.mark(key, section, partial(set_prop, section, "caption"))
        self._holders.append(([plain_key(key)], section))
        self.on_refresh(lambda: section.set_text(title()))

        def toggled() -> None:
            self.opened[key] = section.value
            if section.value and not section.default_slot.children:
                with section:
                    fill()

        section.on_value_change(toggled).on_value_change(self.refresh)
        toggled()
        return section

    def tabs(self, keys: Mapping[str, Sequence[str]]) -> str:
        """Add a strip of tabs, each of which holds some top keys. Return the name of the chosen."""
        self._tabs, self.tab = keys, self.tab or next(iter(keys))

        def switch(event: Any) -> None:
            self.tab = event.value
            self.draw_soon()

        chosen: Any = self.tab  # NiceGUI takes a tab's name too
        with ui.tabs(value=chosen, on_change=switch).props("dense no-caps align=justify"):
            self._holders += [(owned, ui.tab(name)) for name, owned in keys.items()]
        return self.tab

    def hide_idle_keys(self, parts: Mapping[str, Model]) -> None:
        """Hide the keys that do not act in these parts, which are given by their keys."""
        self._idle = {
            join(prefix, name)
            for prefix, part in parts.items()
            for name, declared in all_keys(type(part)).items()
            if not in_force(part, declared)
        }

    def show_keys(self, keys: Collection[str]) -> None:
        """Show the controls of these keys and of those inside them, even if they do not act."""
        self._idle = {name for name in self._idle if not any(is_within(name, key) for key in keys)}
        self.refresh()

    def refresh(self) -> None:
        """Show each problem at the nearest control that holds its key, and mark what holds that."""
        for update in self._refreshers:
            update()
        problems = [replace(each, key=plain_key(each.key)) for each in self.problems]
        texts: dict[str, list[str]] = {}
        for problem in problems:
            spot = max(filter(partial(is_within, problem.key), self._spots), key=len, default="")
            inner = problem.key.removeprefix(spot).lstrip(".")
            if self._tab_of(problem.key) == self.tab:
                texts.setdefault(spot, []).append(f"{inner}: " * bool(inner) + problem.cause)

        def has_problem(*keys: str) -> bool:
            return any(is_within(problem.key, key) for problem in problems for key in keys)

        for key, (element, show) in self._spots.items():
            show("\n".join(texts.get(key, ())))
            _set_class(element, "at-fault", key in texts)
            element.set_visibility(key not in self._idle or has_problem(key))
        for keys, element in self._holders:
            _set_class(element, "invalid", has_problem(*keys))

    def reveal_problem(self) -> None:
        """Open the tab and the sections of the first problem, and scroll to it."""
        key = self.problems[0].key
        self.tab = self._tab_of(key)
        ends = [found.start() for found in re.finditer(r"[.\[]|$", key)]
        self.opened |= {key[:end]: True for end in ends}
        self.draw()
        self.element.client.run_javascript(f"setTimeout(() => {_SCROLL}, 200)")

    def _tab_of(self, key: str) -> str:
        owners = (tab for tab, tops in self._tabs.items() if any(is_within(key, t) for t in tops))
        return next(owners, self.tab)


def set_prop(element: ui.element, name: str, value: object) -> None:
    """Set an element's property, and send nothing to the browser if it has that value already."""
    if element.props.get(name, "") != value:
        element.props[name] = value


def _set_class(element: ui.element, name: str, present: bool) -> None:
    if present != (name in element.classes):
        element.classes(toggle=name)
