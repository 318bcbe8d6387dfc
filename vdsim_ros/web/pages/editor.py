"""What editing is like on both pages: the draft, undo, errors at their fields, and saving."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from nicegui import ui

from vdsim_ros.errors import Changed, InputError, Taken, VdsimError
from vdsim_ros.spec.catalog.usage import Item
from vdsim_ros.web.editing.drafts import (
    check_not_drafted,
    edits_of,
    stored_files_state,
)
from vdsim_ros.web.editing.edits import Edits
from vdsim_ros.web.editing.problems import FieldProblem, in_words, problems_in
from vdsim_ros.web.pages.dialogs import ask_name, confirmed, may_remove, renaming_note
from vdsim_ros.web.pages.fields.sheet import FormRules, Sheet, set_prop
from vdsim_ros.web.pages.frame import UNSAVED, box, button, icon_button, notifying_errors
from vdsim_ros.web.store import Document

_TYPING = 0.3  # s after a keystroke until the document is checked
_POLL, _FOLLOW = 0.1, 0.5  # s between looks for a check that is due, and for others' changes
_SHORTCUTS = """(event) => {
    const actions = { z: event.shiftKey ? "Redo" : "Undo", y: "Redo", s: "Save" };
    const action = actions[event.key?.toLowerCase()];
    if (!action || !(event.ctrlKey || event.metaKey) || document.querySelector(".q-dialog")) return;
    if (action !== "Save" && event.target.closest?.(".search")) return;
    event.preventDefault();
    document.querySelector(`.bar [data-action=${action}]`)?.click();
}"""


def add_shortcuts() -> None:
    """Have Ctrl+Z, Ctrl+Y and Ctrl+S press the buttons of whichever editor the page shows."""
    ui.add_head_html(f"<script>addEventListener('keydown', {_SHORTCUTS})</script>")


class DocumentEditor(ABC):
    """The editor of one draft. A subclass says what its form is, and how it is checked and stored.

    `is_own` tells whether it may be stored under its own name, and `locked` forbids any edit.
    """

    COPY = "Save as"
    """The name of the button that stores a copy."""

    def __init__(self, edits: Edits, rules: FormRules, is_own: bool, locked: bool = False) -> None:
        self.edits, self._rules, self._is_own, self._locked = edits, rules, is_own, locked
        self._seen, self._stored_files = edits.changes, stored_files_state()
        self._due: float | None = 0.0
        self._lock = asyncio.Lock()
        self._followed, self._shown = 0.0, edits.document

    @abstractmethod
    def fill(self, sheet: Sheet) -> None:
        """Add the controls of the form."""

    @abstractmethod
    async def check(self) -> list[str]:
        """Check the draft, show what follows from it, and return its warnings."""

    @abstractmethod
    def write(self, name: str, replace: bool) -> str:
        """Store the draft under a name, and return the name as it is stored.

        Without `replace`, only the revision that the draft came from may be overwritten.
        """

    @abstractmethod
    def rename(self, name: str | None, replace: bool = False) -> None:
        """Give what is stored another name, or remove it if the name is None."""

    @abstractmethod
    async def open(self, name: str | None) -> None:
        """Show the editor of another name, or of whatever is left if the name is None."""

    @property
    @abstractmethod
    def origin(self) -> str:
        """What the draft's errors call its file."""

    @property
    @abstractmethod
    def state_when_saved(self) -> str:
        """What the bar says while there are no unsaved changes."""

    def full_name(self, name: str) -> str:
        """Return the name under which one that the user has typed is stored."""
        return name

    def breaks(self) -> list[str]:
        """Return a line for each thing that works now, and would not once the draft is saved."""
        return []

    @property
    def unsaved(self) -> bool:
        return self.edits.unsaved

    def _item(self, name: str) -> Item:
        return Item(self.edits.kind, self.full_name(name))

    @contextmanager
    def add_bar(self) -> Iterator[None]:
        """Add the state and the buttons, after the elements made within this block."""
        with box("bar"):
            yield
            self._state = ui.label().classes("muted state")
            self._to_problem = button("", "error_outline", lambda: self.sheet.reveal_problem())
            self._to_problem.props("color=negative")
            ui.space()
            with box("line actions"):
                self._add_buttons()
        with box("conflict") as self._conflict:
            self._conflict_text = ui.label()
            self._keep = button("Keep mine", "edit", self._keep_mine)
            self._take = button("Take the other", "sync", self._revert)
            button("Save a copy", "content_copy", self._ask_copy)

    def _add_buttons(self) -> None:
        self._buttons: dict[str, ui.button] = {}
        if not self._locked:
            for name, by in (("Undo", -1), ("Redo", 1)):
                step = partial(self._step, by)
                self._buttons[name] = icon_button(name, name.lower(), step, repeats=True)
            self._buttons["Revert"] = icon_button("Revert", "history", self._revert)
        if self._is_own:
            icon_button("Rename", "drive_file_rename_outline", self._ask_rename)
            icon_button("Remove", "delete_outline", self._remove)
        button(self.COPY, "content_copy", self._ask_copy, main=self._locked)
        if not self._locked:
            self._buttons["Save"] = button("Save", "save", self._save, main=True)
        for name, each in self._buttons.items():
            each.props["data-action"] = name

    def add_form(self, earlier: "DocumentEditor | None" = None) -> None:
        """Add the form with its warnings, and begin to check it. Call this after `add_bar`.

        If an `earlier` editor had the same document, as before Save as, its place is kept.
        """
        self._busy = ui.linear_progress(show_value=False).props("indeterminate size=2px")
        self._busy.visible = False
        self.sheet = Sheet(
            lambda: self.edits.document, self._changed, self.fill, self._rules, self._locked
        )
        if earlier and earlier._shown == self.edits.document:
            self.sheet.tab, self.sheet.opened = earlier.sheet.tab, earlier.sheet.opened
        self._warnings = ui.label().classes("warning")
        self.sheet.draw()
        self._show_state()
        ui.timer(_POLL, self._poll)

    def _changed(self, document: Document, typed_in: str) -> None:
        self.edits.change(document, typed_in)
        self._seen, self._due = self.edits.changes, time.monotonic() + _TYPING * bool(typed_in)
        self._show_state()

    def _step(self, by: int) -> None:
        self.edits.step(by)
        self._follow()

    def _revert(self) -> None:
        with notifying_errors():
            self.edits.revert()
        self._follow()

    def _follow(self) -> None:
        """Show what undo, another page, the API or a text editor has changed."""
        self.edits.follow()
        self._followed, stored_files = time.monotonic(), stored_files_state()
        if (self.edits.changes, stored_files) != (self._seen, self._stored_files):
            self._seen, self._stored_files, self._due = self.edits.changes, stored_files, 0.0
            self.sheet.draw()
        self._show_state()

    async def _poll(self) -> None:
        if self._lock.locked() or not self._busy.client.has_socket_connection:
            return
        if time.monotonic() > self._followed + _FOLLOW:
            self._follow()
        if self._due is not None and time.monotonic() >= self._due:
            await self._check_now()

    async def _check_now(self) -> None:
        async with self._lock:
            self._due, self._busy.visible, self._shown = None, True, self.edits.document
            warnings, problems = [], list[FieldProblem]()
            try:
                warnings = await self.check()
            except VdsimError as error:
                problems = problems_in(error, self.origin, self._shown)
            if self._busy.is_deleted:
                return
            self._busy.visible, self.sheet.problems = False, problems
            self._warnings.text = in_words("\n".join(filter(None, [self.edits.trouble, *warnings])))
            self.sheet.refresh()
            self._show_state()

    def _show_state(self) -> None:
        edits, count = self.edits, len(self.sheet.problems)
        is_busy = self._due is not None or self._busy.visible
        set_prop(self.sheet.element, "aria-busy", str(is_busy).lower())
        self._state.text = UNSAVED if edits.unsaved else self.state_when_saved
        self._to_problem.text = "Show the error" if count == 1 else f"Show {count} errors"
        self._to_problem.visible = bool(count)
        self._conflict.visible, self._keep.visible = bool(edits.conflict), self._is_own
        self._conflict_text.text = f"While you were editing, {edits.name} {edits.conflict}."
        self._take.visible = edits.conflict == Edits.CHANGED
        can_revert = edits.unsaved and edits.is_stored
        usable = {"Undo": edits.can_undo, "Redo": edits.can_redo, "Revert": can_revert}
        for name, each in self._buttons.items():
            each.enabled = usable.get(name, True)

    async def _is_valid(self) -> bool:
        """Check the draft now. If it has an error, lead the user to that."""
        await self._check_now()
        if self.sheet.problems:
            self.sheet.reveal_problem()
            ui.notify("Mend the marked field first. Your edits are kept meanwhile.")
        return not self.sheet.problems

    async def _off_the_loop(self, work: Callable[[], Any]) -> Any:
        """Run a change of what is stored, while no check runs and nothing is followed."""
        async with self._lock:
            return await asyncio.to_thread(work)

    async def _save(self, replace: bool = False) -> None:
        if not (self._is_own and self.edits.is_stored):
            return await self._ask_copy()
        with self._busy.client.content, notifying_errors():
            if not await self._is_valid():
                return None
            title = f"Saving {self.edits.name} breaks what uses it"
            broken = await self._off_the_loop(self.breaks)
            if broken and not await confirmed(title, "\n".join(broken), "Save anyway", "save"):
                return None
            try:
                await self._off_the_loop(partial(self.write, self.edits.name, replace))
            except Changed:
                ui.notify("Nothing was saved. Choose which version to keep.")
            self._follow()

    async def _keep_mine(self) -> None:
        await self._save(replace=True)

    def _refuse_drafted(self, name: str, replace: bool) -> None:
        """Refuse a name under which other unsaved edits are kept, unless those may be replaced."""
        if name != self.edits.name and not replace:
            check_not_drafted(self._item(name))

    def _show_as_stored(self, name: str) -> None:
        """Set aside the edits of what has just been replaced. Undo still leads to them."""
        edits_of(self._item(name)).revert()

    async def _ask_copy(self) -> None:
        async def copy(replace: bool, name: str) -> None:
            name, edits = self.full_name(name), self.edits
            if name == edits.name and edits.is_stored and self._is_own and not replace:
                raise Taken(f"{name} exists already")
            self._refuse_drafted(name, replace)
            name = await self._off_the_loop(partial(self.write, name, replace))
            if name != edits.name:
                self._show_as_stored(name)
            if name != edits.name and edits.unsaved:  # the edits have gone into the copy
                is_there = edits.is_stored and edits.conflict in ("", Edits.CHANGED)
                edits.revert() if is_there else edits.discard()
            await self.open(name)

        with self._busy.client.content:
            if await self._is_valid():
                kind, dot, name = self.edits.name.rpartition(".")
                offer = f"{kind}{dot}my_{name}" if self.edits.is_stored else self.edits.name
                take, over = partial(copy, False), partial(copy, True)
                ask_name(f"{self.COPY}: {self.edits.name}", "name", offer, take, over, self._item)

    def _ask_rename(self) -> None:
        async def rename(replace: bool, name: str) -> None:
            if (name := self.full_name(name)) == self.edits.name:
                raise InputError("That is its present name.")
            self._refuse_drafted(name, replace)
            brings_edits = self.edits.unsaved
            await self._off_the_loop(partial(self.rename, name, replace))
            if not brings_edits:
                self._show_as_stored(name)
            await self.open(name)

        item = self._item(self.edits.name)
        take, over = partial(rename, False), partial(rename, True)
        ask_name(f"Rename {item}", "name", item.name, take, over, self._item, renaming_note(item))

    async def _remove(self) -> None:
        with self._busy.client.content, notifying_errors():
            if await may_remove(self._item(self.edits.name)):
                await self._off_the_loop(partial(self.rename, None))
                self.edits.discard()
                await self.open(None)
