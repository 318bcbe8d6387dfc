"""The one scene that the server has open. Every page and the API share it."""

import json
import threading
from dataclasses import dataclass, replace

from vdsim_ros.analysis.checking import vehicle_warnings
from vdsim_ros.errors import InputError
from vdsim_ros.sim.simulation import Simulation
from vdsim_ros.spec.catalog.index import check_scene_name, saved_scenes, scene_folder
from vdsim_ros.spec.catalog.usage import Item
from vdsim_ros.spec.core.source import fenced, from_python
from vdsim_ros.spec.scene.keys import Scene
from vdsim_ros.spec.scene.resolve import load_scene
from vdsim_ros.spec.scene.terrain import CrgFile
from vdsim_ros.web.editing.drafts import edits_of, follow_renaming, state_of, stored_files_state
from vdsim_ros.web.editing.edits import Edits
from vdsim_ros.web.files.named import files_in
from vdsim_ros.web.player import Player
from vdsim_ros.web.store import Document, Draft, save_draft, scene_place

FIRST_SCENE = "two_vehicle_race"
"""The scene that is open if the user has none."""


def resolve(document: Document) -> Scene:
    """Load a scene that came over the network. It may use no FMU and no file outside our data."""
    source = from_python(document, scene_place())
    with fenced():
        scene = load_scene(source)
    # A CRG file may include other files, so no uploaded file may pass for one.
    if isinstance(scene.terrain, CrgFile) and not scene.terrain.file.lower().endswith(".crg"):
        source["terrain"]["file"].fail("expected a .crg file")
    entries = {entry["name"].content: entry for entry in source["fleet"].content or ()}
    for vehicle in scene.fleet:
        if vehicle.on_fmu:
            entries.get(vehicle.name, source).fail(
                "an FMU tire is code, which the server never loads; use `vdsim run`"
            )
    return scene


@dataclass(frozen=True)
class OpenScene:
    """An open scene: its document, the player of its simulation, and its warnings."""

    draft: Draft
    player: Player
    warnings: list[str]
    built_from: object = None
    """The value of `_inputs_of` for which the simulation was built."""


def _inputs_of(document: Document) -> object:
    """Return a value that changes with a scene's document, and with any file that it may read."""
    named = files_in(document, "scene", scene_folder())
    return json.dumps(document, sort_keys=True), state_of(named), stored_files_state(".")


def _build(draft: Draft) -> OpenScene:
    check_scene_name(draft.name)
    inputs = _inputs_of(draft.document)
    scene = resolve(draft.document)
    simulation = Simulation(replace(scene, notes=()))  # the page shows them, not the terminal
    warnings = [each.removeprefix("scene: ") for each in vehicle_warnings(scene, simulation.cars)]
    return OpenScene(draft, Player(simulation), warnings, inputs)


class WorkbenchSession:
    """The holder of the draft that the pages edit, `edits`, and of the scene built last, `now`.

    A draft may be invalid, and `now` is then an earlier scene, or even another. So whatever reads,
    saves or plays the user's scene starts from `draft`.
    """

    def __init__(self, draft: Draft) -> None:
        self._lock = threading.RLock()
        self.now = _build(draft)
        self.edits = edits_of(Item("scene", draft.name), draft)
        if not self.edits.unsaved:
            self.edits.change(draft.document)
        self._edits_then = self.edits.draft
        """What the pages' draft was when `now` was set."""

    @property
    def draft(self) -> Draft:
        """The open scene: that of `now`, or the pages' draft if that has changed since."""
        with self._lock:
            edited, then = self.edits.draft, self._edits_then
            is_same = edited.name == then.name and edited.document is then.document
            return self.now.draft if is_same else edited

    def _switch_to(self, opened: OpenScene, edited: Draft) -> OpenScene:
        """Make `opened` the open scene. A new player keeps the pace of the one it replaces."""
        earlier, self.now, self._edits_then = self.now.player, opened, edited
        if earlier is not opened.player:
            earlier.pause()
            opened.player.factor = earlier.factor
        return opened

    def _built(self, draft: Draft) -> OpenScene:
        """Return a draft with its simulation, which is the open one if nothing in it differs."""
        if _inputs_of(draft.document) != self.now.built_from:
            return _build(draft)
        check_scene_name(draft.name)
        return replace(self.now, draft=draft)

    def _edit(self, draft: Draft) -> None:
        """Have the pages edit this draft's scene."""
        if draft.name != self.edits.name:
            self.edits = edits_of(Item("scene", draft.name), draft)
        self.edits.follow()

    def build(self, edits: Edits) -> OpenScene:
        """Make a draft the open scene, unless the pages have gone on to another meanwhile."""
        with self._lock:
            draft = edits.draft
            return self._switch_to(self._built(draft), draft) if edits is self.edits else self.now

    def open(self, draft: Draft) -> OpenScene:
        """Build a draft's simulation, and make it the open scene. The pages can undo that."""
        with self._lock:
            opened = _build(draft)
            self._edit(draft)
            self.edits.change(draft.document)
            return self._switch_to(opened, self.edits.draft)

    def change(self, document: Document) -> OpenScene:
        """Replace the open scene's document, without saving it."""
        with self._lock:
            return self.open(replace(self.draft, document=document))

    def latest(self) -> Draft:
        """Return `draft`, after taking up what a text editor or another server has changed."""
        with self._lock:
            self.edits.follow()
            return self.draft

    def refresh(self) -> OpenScene:
        """Rebuild the open scene if it, a part or one of its files has changed."""
        with self._lock:
            draft, edited = self.latest(), self.edits.draft
            return self._switch_to(self._built(draft), edited)

    def player(self) -> Player:
        """Return the player of a run that goes on, or else that of the open scene as it is now.

        While unsaved edits have an error, the same scene is played as it was last built.
        """
        if not self.now.player.is_under_way:
            try:
                self.refresh()
            except InputError:
                is_edited = self.draft is not self.now.draft and self.edits.unsaved
                if not (is_edited and self.edits.name == self.now.draft.name):
                    raise
        return self.now.player

    def save(
        self,
        name: str,
        document: Document | None = None,
        revision: str | None = None,
        text: str = "",
    ) -> OpenScene:
        """Save `document`, or the open scene. A file is replaced only if it is at `revision`.

        The file keeps the comments of `text`.
        """
        with self._lock:
            if document is None:
                draft = self.draft
                document, text = draft.document, draft.text
                if revision is None and draft.name == name and name in saved_scenes():
                    revision = draft.revision
            opened = self._built(Draft(name, document, revision, text))
            saved = save_draft(opened.draft)
            self._edit(saved)
            return self._switch_to(replace(opened, draft=saved), self.edits.draft)

    def follow(self, item: Item, name: str | None) -> None:
        """Go on after an item was given a new name, or was removed if that is None."""
        with self._lock:
            follow_renaming(item, name)
            if name and item == Item("scene", self.edits.name):
                self.edits = edits_of(Item("scene", name))
            self.edits.follow()
