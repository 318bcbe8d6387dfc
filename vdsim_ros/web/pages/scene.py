"""The page on which a scene is edited and played."""

import asyncio
from collections.abc import Awaitable, Callable

from nicegui import ui

from vdsim_ros.errors import Taken
from vdsim_ros.spec.catalog import managing
from vdsim_ros.spec.catalog.editing import revision_of
from vdsim_ros.spec.catalog.index import YAML_SUFFIXES, built_in, check_scene_name, saved_scenes
from vdsim_ros.spec.catalog.usage import Item
from vdsim_ros.spec.scene.keys import Scene
from vdsim_ros.spec.scene.scenario import SCENARIO_SUFFIX
from vdsim_ros.web import store
from vdsim_ros.web.editing.drafts import edits_of, under_a_free_name, unsaved_names
from vdsim_ros.web.pages.editor import DocumentEditor, add_shortcuts
from vdsim_ros.web.pages.fields.inputs import ValueList
from vdsim_ros.web.pages.fields.sheet import Sheet
from vdsim_ros.web.pages.frame import box, button, frame, notifying_errors, upload_button
from vdsim_ros.web.pages.scene_form import Picked, SceneForm
from vdsim_ros.web.pages.uploads import show_uploads
from vdsim_ros.web.pages.view import LiveView
from vdsim_ros.web.session import FIRST_SCENE, WorkbenchSession

_NEW = {"duration": 120, "fleet": [{"name": "ego", "blueprint": "sedan", "level": "L3"}]}
_NOT_SHOWN = "Until the error is mended, this is the last scene that could be built."
_USUAL_DURATION = 30  # s


class SceneDraftEditor(DocumentEditor):
    """The editor of the session's scene. `show` has the page show whichever scene that is now."""

    def __init__(
        self,
        session: WorkbenchSession,
        view: LiveView,
        outdated: ui.label,
        show: Callable[[], Awaitable[None]],
    ) -> None:
        self._session, self._view, self._outdated, self._show = session, view, outdated, show
        edits = session.edits
        self._form = SceneForm(lambda: edits.document, self._start, self._built, self._pick)
        super().__init__(edits, self._form.rules, is_own=edits.name not in built_in("scene"))

    def _start(self) -> tuple[float, float, float]:
        car = next(iter(self._session.now.player.simulation.cars.values()), None)
        body = car and car.state.outputs.body
        return (body.x, body.y, body.yaw) if body else (0, 0, 0)

    def _built(self) -> Scene | None:
        now = self._session.now
        return now.player.simulation.scene if now.draft.name == self.edits.name else None

    async def _pick(self, prompt: str) -> Picked | None:
        place = await self._view.pick(prompt)
        return place and (place.x, place.y, place.yaw)

    def fill(self, sheet: Sheet) -> None:
        self._form.fill(sheet)

    async def check(self) -> list[str]:
        """Build the scene off the event loop, since a level's first use compiles its kernel."""
        try:
            return (await asyncio.to_thread(self._session.build, self.edits)).warnings
        finally:
            self._outdated.visible = self._session.now.draft.document != self.edits.document
            self._form.show_vehicles(self.sheet)

    def write(self, name: str, replace: bool) -> str:
        draft = self.edits.draft
        revision = draft.revision if name == draft.name else None
        if replace:
            revision = revision_of(store.scene_path(check_scene_name(name, to_save=True)))
        return self._session.save(name, draft.document, revision, draft.text).draft.name

    def rename(self, name: str | None, replace: bool = False) -> None:
        item = Item("scene", self.edits.name)
        if item.name in saved_scenes():
            managing.rename(item, name, replace) if name else managing.remove(item, force=True)
        elif name and check_scene_name(name, to_save=True) in saved_scenes():
            raise Taken(f"{name} exists already; to replace it, use Save as")
        self._session.follow(item, name)

    async def open(self, name: str | None) -> None:
        if name is None:
            self._session.edits = edits_of(Item("scene", FIRST_SCENE))
        await self._show()

    @property
    def origin(self) -> str:
        return store.scene_place().origin

    @property
    def state_when_saved(self) -> str:
        if self.sheet.problems:
            return "saved, with an error"
        is_endless = self._session.now.player.simulation.scene.batch_duration is None
        command = f"vdsim run {self.edits.name}" + f" --duration {_USUAL_DURATION}" * is_endless
        return f"{'saved' if self._is_own else 'built in'}; also runs as: {command}"


class ScenePage:
    """The page that edits the session's scene, beside the view of its simulation."""

    def __init__(self, session: WorkbenchSession) -> None:
        self._session = session
        self._shown: tuple[object, ...] = ()
        self._listed: object = None
        self._editor: SceneDraftEditor | None = None
        add_shortcuts()
        with frame("Drive"):
            self._picker = box("picker")
            button("New", "add", lambda: self._begin(store.Draft("my_scene", _NEW)))
            suffixes = (*YAML_SUFFIXES, ".json", SCENARIO_SUFFIX, ".zip")
            upload_button("Import", suffixes, self._import)
            button("Export", "download", self._export)
            button("Files", "folder_open", show_uploads)
        self._bar = box("bars")
        with box("workspace"):
            self._side = box("side editor")
            with box("viewing"):
                self._view = LiveView(controls=True)
                self._outdated = ui.label(_NOT_SHOWN).classes("outdated")
        self._outdated.visible = False
        self._show()
        ui.timer(0.5, self._follow)

    def _show(self) -> None:
        """Show the session's scene, if another page or the API may have opened a different one."""
        edits = self._session.edits
        if self._shown != (edits, edits.name):
            if self._shown:
                self._view.follow()
            self._shown = edits, edits.name
            editor = SceneDraftEditor(self._session, self._view, self._outdated, self._follow)
            with self._bar.clear(), editor.add_bar():
                pass
            with self._side.clear():
                editor.add_form(self._editor)
            self._editor = editor
        if self._listed != (listed := (edits.name, edits.unsaved, list(saved_scenes()))):
            self._listed = listed
            self._list()

    async def _follow(self) -> None:
        self._show()

    def _list(self) -> None:
        names = {name: name for name in (*saved_scenes(), *built_in("scene"))}
        unsaved = {name: f"{name} (unsaved)" for name in unsaved_names("scene")}
        with self._picker.clear():
            ValueList("scene", unsaved | names | unsaved, self._session.edits.name, self._open)

    def _open(self, name: str, first: store.Draft | None = None) -> None:
        with self._picker.client.content, notifying_errors():
            self._session.edits = edits_of(Item("scene", name), first)
        self._listed = None
        asyncio.get_running_loop().call_soon(self._show)  # the list is still handling its event

    def _begin(self, draft: store.Draft) -> None:
        draft = under_a_free_name(draft)
        self._open(draft.name, draft)

    async def _import(self, filename: str, content: bytes) -> None:
        self._begin(await asyncio.to_thread(store.imported, filename, content))

    def _export(self) -> None:
        draft = self._session.edits.draft
        ui.download.content(store.scene_text(draft), f"{draft.name}.yaml")
