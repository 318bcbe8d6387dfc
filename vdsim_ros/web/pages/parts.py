"""The page on which parts and blueprints are browsed and edited."""

import asyncio
from functools import partial
from urllib.parse import quote

from nicegui import ui

from vdsim_ros.errors import Taken, VdsimError
from vdsim_ros.spec.catalog.index import BLUEPRINT, OWN_PACK, SHIPPED, YAML_SUFFIXES, pack_folder
from vdsim_ros.spec.catalog.usage import Item
from vdsim_ros.spec.vehicle.parts import PART_TYPES
from vdsim_ros.web import library
from vdsim_ros.web.editing.drafts import stored_files_state, unsaved_names
from vdsim_ros.web.pages.detail import EntryEditor
from vdsim_ros.web.pages.dialogs import ask_name
from vdsim_ros.web.pages.editor import add_shortcuts
from vdsim_ros.web.pages.fields.inputs import ValueList
from vdsim_ros.web.pages.frame import FIELD, box, frame, upload_button
from vdsim_ros.web.pages.uploads import add_stored_file

_KINDS = (BLUEPRINT, *PART_TYPES)
_SCROLL = "document.querySelector('.entry.current')?.scrollIntoView({block: 'nearest'})"


class PartsPage:
    """A searchable list of the catalog, beside the editor of the chosen entry."""

    def __init__(self, identifier: str) -> None:
        self._chosen = identifier
        self._kind: str | None = None
        self._detail: EntryEditor | None = None
        self._listed: object = None
        add_shortcuts()
        with frame("Parts"):
            upload_button("Upload YAML or .tir", (*YAML_SUFFIXES, ".tir"), self._upload)
        with box("workspace"):
            with box("side narrow"):
                with box("search"):
                    self._words = ui.input("search", on_change=self._list)
                    self._words.props(f"{FIELD} clearable debounce=200")
                    kinds = {None: "all"} | {kind: kind for kind in _KINDS}
                    ValueList("type", kinds, None, self._filter)
                self._rows = box("rows")
            self._main = box("detail")
        self._items: dict[str, ui.item] = {}
        self._show(identifier)
        ui.timer(0.5, self._follow)

    def _follow(self) -> None:
        """List the catalog again if a file has changed, or the chosen entry's state."""
        state = stored_files_state(), self._detail is not None and self._detail.unsaved
        if state != self._listed:
            self._listed = state
            self._list()

    def _filter(self, kind: str | None) -> None:
        self._kind = kind
        self._list()

    def _list(self) -> None:
        found = library.search(self._kind, self._words.value or "")
        rows = [row for row in found if row["type"] in _KINDS]
        rows.sort(key=lambda row: (row["pack"] != OWN_PACK, row["pack"] == SHIPPED))
        unsaved, heading = unsaved_names("entry"), None
        lost = set(unsaved) - {row["id"] for row in library.search()}
        rows[:0] = ({"id": name, "pack": OWN_PACK, "description": ""} for name in sorted(lost))
        self._items = {}
        with self._rows.clear():
            for item, reason in library.left_out().items():
                with box("warning"):
                    add_stored_file(item, reason.replace(f"{pack_folder()}/", ""), self._list)
            for row in rows:
                name = row["id"]
                group = row["type"] if row["pack"] == SHIPPED else f"pack {row['pack']}"
                if group != heading:
                    ui.label(heading := group).classes("group")
                self._items[name] = ui.item(on_click=partial(self._choose, name))
                with self._items[name].classes("entry" + " current" * (name == self._chosen)):
                    ui.label(name + " (unsaved)" * (name in unsaved))
                    ui.label(row["description"]).classes("muted")
            if not rows:
                ui.label("Nothing matches.").classes("muted group")

    async def _choose(self, identifier: str) -> None:
        self._show(identifier)

    def _show(self, identifier: str) -> None:
        for name, item in self._items.items():
            if name in (self._chosen, identifier):
                item.classes(replace="entry" + " current" * (name == identifier))
        self._chosen, self._detail = identifier, None
        with self._main.clear():
            try:
                self._detail = EntryEditor(identifier, self._choose)
            except VdsimError as error:
                ui.label(str(error)).classes("problem")
            self._follow()
            ui.navigate.history.replace(f"/parts?id={quote(identifier)}")
            ui.run_javascript(_SCROLL)

    async def _upload(self, filename: str, content: bytes) -> None:
        async def keep(replace: bool, name: str | None) -> None:
            add = partial(library.upload, filename, content, name, replace=replace)
            self._show(await asyncio.to_thread(add))

        try:
            await keep(False, None)
        except Taken as error:
            take, over = partial(keep, False), partial(keep, True)
            holder = partial(Item, "entry")
            ask_name("That id is taken", "id", error.name, take, over, holder, problem=error)
