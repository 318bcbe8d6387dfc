"""The page on which a scene is edited and played."""

import asyncio
import re
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import Any

from nicegui import ui

from vdsim_ros.errors import VdsimError
from vdsim_ros.spec.catalog.index import YAML_SUFFIXES, built_in
from vdsim_ros.spec.core.yaml_text import dump_yaml
from vdsim_ros.spec.scene.keys import VERSION
from vdsim_ros.web import library, store
from vdsim_ros.web.pages.editor import SceneEditor
from vdsim_ros.web.pages.forms import choice
from vdsim_ros.web.pages.frame import (
    UNSAVED,
    ask_name,
    box,
    button,
    frame,
    may_discard,
    notifying_errors,
    upload_button,
)
from vdsim_ros.web.pages.view import LiveView
from vdsim_ros.web.session import OpenScene, WorkbenchSession

_NEW = {"duration": 120, "fleet": [{"name": "ego", "blueprint": "sedan", "level": "L3"}]}


class ScenePage:
    """The page that edits a copy of the open scene, and opens that copy after each change."""

    def __init__(self, session: WorkbenchSession) -> None:
        self._session, self._opened = session, session.now
        self._document: dict[str, Any] = {}
        self._lock = asyncio.Lock()
        with frame("Drive"):
            self._state = ui.label().classes("muted")
            self._picker = box("picker")
            button("New", "add", lambda: self._open(lambda: store.Draft("my_scene", _NEW)))
            upload_button("Import", (*YAML_SUFFIXES, ".json"), self._import)
            button("Export", "download", self._export)
            button("Save as", "save_as", self._save_as)
            button("Save", "save", self._save, main=True)
        with box("workspace"):
            with box("side"):
                self._editor = box("editor")
                self._busy = ui.linear_progress(show_value=False).props("indeterminate size=2px")
                self._problem = ui.label().classes("problem")
                self._warnings = ui.label().classes("warning")
            LiveView(controls=True)
        self._busy.visible = False
        self._show(session.now)
        ui.timer(0, self._refresh, once=True)
        ui.timer(0.5, self._follow)

    def _show(self, opened: OpenScene) -> None:
        self._opened, self._document = opened, deepcopy(opened.draft.document)
        self._problem.text = ""
        with self._editor.clear():
            SceneEditor(self._document, self._changed, bool(opened.player.simulation.scene.road))
        self._show_name()
        self._show_state()

    def _show_name(self) -> None:
        names = {row["id"]: row["id"] for row in library.search("scene")}
        with self._picker.clear():
            name = self._opened.draft.name
            choice("scene", names, name, lambda name: self._open(lambda: store.open_draft(name)))

    def _show_state(self) -> None:
        draft = self._opened.draft
        self._warnings.text = "\n".join(self._opened.warnings)
        try:
            stored, version = store.open_draft(draft.name).document, {"version": VERSION}
            same = version | stored == version | self._document
        except VdsimError:
            same = False
        saved = f"saved; also runs as: vdsim run {draft.name}" if draft.revision else "built in"
        self._state.text = saved if same else UNSAVED

    def _follow(self) -> None:
        """Show the session's scene if another page, or the API, has opened a different one."""
        if not self._lock.locked() and self._session.now is not self._opened:
            self._show(self._session.now)

    async def _work(self, action: Callable[[], OpenScene]) -> OpenScene:
        """Run an action off the event loop, since a level's first use compiles its kernel."""
        async with self._lock:
            self._busy.visible = True
            try:
                self._opened = await asyncio.to_thread(action)
            finally:
                self._busy.visible = False
            return self._opened

    async def _attempt(self, action: Callable[[], OpenScene]) -> None:
        """Run an action, and show its error beside the forms."""
        try:
            await self._work(action)
            self._problem.text = ""
        except VdsimError as error:
            self._problem.text = str(error).replace("scene: ", "")
        self._show_state()

    async def _refresh(self) -> None:
        """Take up the parts that may have been edited since the scene was opened."""
        self._follow()
        await self._attempt(self._session.refresh)

    async def _changed(self) -> None:
        document = deepcopy(self._document)
        await self._attempt(
            lambda: self._session.open(replace(self._opened.draft, document=document))
        )

    async def _open(self, draft: Callable[[], store.Draft]) -> None:
        edited = self._state.text == UNSAVED and self._document != _NEW
        if await may_discard(edited, self._opened.draft.name):
            with notifying_errors():
                return self._show(await self._work(lambda: self._session.open(draft())))
        self._show_name()

    async def _import(self, filename: str, content: bytes) -> None:
        name = re.sub(r"\W+", "_", filename.rpartition(".")[0])[:60] or "my_scene"
        await self._open(lambda: store.Draft(name, store.read_document(filename, content)))

    def _export(self) -> None:
        ui.download.content(dump_yaml(self._document), f"{self._opened.draft.name}.yaml")

    async def _save_under(self, name: str) -> None:
        document, draft = deepcopy(self._document), self._opened.draft
        revision = draft.revision if name == draft.name else None
        await self._work(lambda: self._session.save(name, document, revision))
        self._show_name()
        self._show_state()

    def _save_as(self) -> None:
        name = self._opened.draft.name
        offer = f"my_{name}" if name in built_in("scene") else name
        ask_name("Save the scene", "name", offer, self._save_under)

    async def _save(self) -> None:
        if self._opened.draft.revision is None:
            return self._save_as()
        with notifying_errors():
            await self._save_under(self._opened.draft.name)
