"""The form and the charts of one part or blueprint."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from nicegui import ui

from vdsim_ros.errors import VdsimError
from vdsim_ros.folders import home_folder
from vdsim_ros.spec.catalog import managing
from vdsim_ros.spec.catalog.blueprint import BlueprintFile, PartFile
from vdsim_ros.spec.catalog.browse import CatalogEntry
from vdsim_ros.spec.catalog.index import BLUEPRINT, OWN_PACK, Catalog, type_of
from vdsim_ros.spec.catalog.usage import Item
from vdsim_ros.spec.core.keys import Model
from vdsim_ros.spec.core.yaml_text import dump_yaml
from vdsim_ros.spec.vehicle.parts import PART_TYPES, SLOTS, Parts
from vdsim_ros.web import library
from vdsim_ros.web.editing.drafts import edits_of, follow_renaming
from vdsim_ros.web.editing.hardpoints import OPTIONAL_POINTS
from vdsim_ros.web.editing.in_force import blueprint_in_force
from vdsim_ros.web.editing.scene_changes import keys_of
from vdsim_ros.web.editing.shapes import shape_of
from vdsim_ros.web.pages.editor import DocumentEditor
from vdsim_ros.web.pages.fields.groups import add_group
from vdsim_ros.web.pages.fields.sheet import FormRules, Sheet
from vdsim_ros.web.pages.frame import box
from vdsim_ros.web.pages.plots.panels import Draw, panel_for
from vdsim_ros.web.pages.vehicle_form import vehicle_controls

_SENDING = 0.1  # s in which new controls are sent to the browser


class EntryEditor(DocumentEditor):
    """The editor of one catalog entry. Changes show in the charts at once; Save writes them.

    `choose` opens another entry by its id.
    """

    COPY = "Clone"

    def __init__(self, identifier: str, choose: Callable[[str], Awaitable[None]]) -> None:
        self._choose, self._kind = choose, type_of(identifier)
        edits = edits_of(Item("entry", identifier))
        listing = Catalog().listings.get(identifier)
        pack = listing.pack if listing else OWN_PACK
        names = {"Kinematics.hardpoints": lambda: OPTIONAL_POINTS}
        rules = FormRules(vehicle_controls(choose), names=names)
        super().__init__(edits, rules, is_own=pack == OWN_PACK, locked=pack != OWN_PACK)
        self._draw: Draw | None = None
        self._acting: dict[str, Any] = {}
        with suppress(VdsimError):  # the first check reports it
            self._acting = self._values_of(self._preview())
        with self.add_bar():
            ui.label(identifier).classes("title")
            ui.label(pack).classes("badge")
        with box("columns"):
            with box("card keys"):
                self.add_form()
            self._charts = box("charts")

    def fill(self, sheet: Sheet) -> None:
        sheet.in_force = self._acting
        sheet.add_problem_label("")
        is_blueprint = self._kind == BLUEPRINT
        shape = shape_of(BlueprintFile if is_blueprint else PartFile)
        skip = ["id", "body"] + ["version"] * (sheet.root["version"].value in (None, 1))
        skip += ["fit"] * (not sheet.root["fit"].value)
        add_group(sheet, sheet.root, shape, skip, order=("description", "source"))
        if not is_blueprint:
            sheet.add_problem_label("body")
            add_group(sheet, sheet.root["body"], shape_of(PART_TYPES[self._kind]))

    def _preview(self) -> CatalogEntry:
        return library.preview_document(self.edits.name, self.edits.document)

    def _values_of(self, entry: CatalogEntry) -> dict[str, Any]:
        """Return the values that act, in the shape of the entry's document."""
        if not isinstance(entry.values, Parts):
            return {"body": entry.values.model_dump()}
        level = entry.heading["level"]
        return blueprint_in_force(self.edits.document, level, entry.values, entry.part_ids)

    def _parts_in_place(self, entry: CatalogEntry) -> dict[str, Model]:
        written = keys_of(self.edits.document.get("parts"))
        in_place = (name for name, each in written.items() if isinstance(each, dict))
        return {name: getattr(entry.values, SLOTS[name][0]) for name in in_place}

    async def check(self) -> list[str]:
        self._charts.classes("stale")
        entry = self._preview()
        before, self._acting = self._acting, self._values_of(entry)
        self.sheet.in_force = self._acting
        parts = {f"parts.{name}.body": part for name, part in self._parts_in_place(entry).items()}
        self.sheet.hide_idle_keys(parts if self._kind == BLUEPRINT else {"body": entry.values})
        if _layout_of(before) != _layout_of(self._acting):
            self.sheet.draw()
            # The charts can take a second, in which a click on a replaced control would be lost.
            await asyncio.sleep(_SENDING)
            if self._charts.is_deleted:
                return []
        with self._charts:
            self._draw = self._draw or panel_for(entry.values)
        self._draw(entry.values)
        self._charts.classes(remove="stale")
        return library.warnings_of(entry)

    @property
    def _is_listed(self) -> bool:
        """Whether the entry is in the catalog. A draft outlasts a file that others remove."""
        return self.edits.name in Catalog().listings

    def breaks(self) -> list[str]:
        broken = library.broken_by(self.edits.name, self.edits.document) if self._is_listed else {}
        lines = (f"It breaks {item}: {error}" for item, error in broken.items())
        return [line.replace(f"{home_folder()}/", "") for line in lines]

    def write(self, name: str, replace: bool) -> str:
        draft = self.edits.draft
        if not self._is_listed:
            text = dump_yaml(draft.document).encode()
            return library.upload(f"{draft.name}.yaml", text, name, replace=replace)
        if name != draft.name:
            return library.clone(draft.name, name, replace=replace, document=draft.document)
        revision = library.written(name)[1] if replace else str(draft.revision)
        library.save(name, draft.document, revision)
        return name

    def rename(self, name: str | None, replace: bool = False) -> None:
        item = Item("entry", self.edits.name)
        if name:
            managing.rename(item, name, replace)
        elif self._is_listed:
            managing.remove(item, force=True)
        follow_renaming(item, name)

    async def open(self, name: str | None) -> None:
        await self._choose(name or "sedan")

    def full_name(self, name: str) -> str:
        return name if "." in name or self._kind == BLUEPRINT else f"{self._kind}.{name}"

    @property
    def origin(self) -> str:
        return str(library.file_of(Catalog(), self.edits.name))

    @property
    def state_when_saved(self) -> str:
        return "Clone it to edit it." if self._locked else "saved"


def _layout_of(acting: dict[str, Any]) -> list[object]:
    """Return those of the acting values that decide which controls a form has, or what they say."""
    body = keys_of(acting.get("body"))
    fitted = [each for each in keys_of(acting.get("parts")).values() if isinstance(each, str)]
    return [bool(acting), body.get("backend"), list(keys_of(body.get("hardpoints"))), fitted]
