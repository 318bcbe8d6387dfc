"""The page on which parts and blueprints are browsed and edited."""

import asyncio
from functools import partial
from urllib.parse import quote

from nicegui import ui

from vdsim_ros.errors import VdsimError
from vdsim_ros.spec.catalog.index import BLUEPRINT, OWN_PACK, SHIPPED, YAML_SUFFIXES
from vdsim_ros.spec.vehicle.parts import PART_TYPES
from vdsim_ros.web import library
from vdsim_ros.web.pages.detail import EntryEditor
from vdsim_ros.web.pages.forms import FIELD, choice
from vdsim_ros.web.pages.frame import box, frame, may_discard, upload_button

_KINDS = (BLUEPRINT, *PART_TYPES)
_SCROLL = "document.querySelector('.entry.current')?.scrollIntoView({block: 'nearest'})"


class PartsPage:
    """A searchable list of the catalog, beside the editor of the chosen entry."""

    def __init__(self, identifier: str) -> None:
        self._chosen = identifier
        self._kind: str | None = None
        self._detail: EntryEditor | None = None
        with frame("Parts"):
            upload_button("Upload YAML or .tir", (*YAML_SUFFIXES, ".tir"), self._upload)
        with box("workspace"):
            with box("side narrow"):
                with box("search"):
                    self._words = ui.input("search", on_change=self._list)
                    self._words.props(f"{FIELD} clearable debounce=200")
                    kinds = {None: "all"} | {kind: kind for kind in _KINDS}
                    choice("type", kinds, None, self._filter)
                self._rows = box("rows")
            self._main = box("detail")
        self._show(identifier)

    def _filter(self, kind: str | None) -> None:
        self._kind = kind
        self._list()

    def _list(self) -> None:
        found = library.search(self._kind, self._words.value or "")
        rows = [row for row in found if row["type"] in _KINDS]
        rows.sort(key=lambda row: (row["pack"] != OWN_PACK, row["pack"] == SHIPPED))
        self._items: dict[str, ui.item] = {}
        heading = None
        with self._rows.clear():
            for row in rows:
                name = row["id"]
                group = row["type"] if row["pack"] == SHIPPED else f"pack {row['pack']}"
                if group != heading:
                    ui.label(heading := group).classes("group")
                self._items[name] = ui.item(on_click=partial(self._choose, name))
                with self._items[name].classes("entry" + " current" * (name == self._chosen)):
                    ui.label(name)
                    ui.label(row["description"]).classes("muted")
            if not rows:
                ui.label("Nothing matches.").classes("muted group")

    async def _choose(self, identifier: str) -> None:
        if await may_discard(bool(self._detail and self._detail.unsaved), self._chosen):
            self._show(identifier)

    def _show(self, identifier: str) -> None:
        earlier, self._chosen = self._chosen, identifier
        self._detail = None
        if earlier != identifier and {earlier, identifier} <= self._items.keys():
            self._items[earlier].classes(remove="current")
            self._items[identifier].classes("current")
        else:
            self._list()
        with self._main.clear():
            try:
                self._detail = EntryEditor(identifier, self._choose)
            except VdsimError as error:
                ui.label(str(error)).classes("problem")
            ui.navigate.history.replace(f"/parts?id={quote(identifier)}")
            ui.run_javascript(_SCROLL)

    async def _upload(self, filename: str, content: bytes) -> None:
        await self._choose(await asyncio.to_thread(library.upload, filename, content))
