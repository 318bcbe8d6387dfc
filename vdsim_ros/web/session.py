"""The one scene that the server has open. Every page and the API share it."""

import threading
from dataclasses import dataclass, replace

from vdsim_ros.analysis.checking import vehicle_warnings
from vdsim_ros.errors import VdsimError
from vdsim_ros.sim.simulation import Simulation
from vdsim_ros.spec.catalog.index import check_scene_name, saved_scenes
from vdsim_ros.spec.catalog.managing import renamed_references
from vdsim_ros.spec.catalog.usage import Item
from vdsim_ros.spec.core.source import fenced, from_python
from vdsim_ros.spec.scene.keys import Scene
from vdsim_ros.spec.scene.resolve import load_scene
from vdsim_ros.spec.scene.terrain import CrgFile
from vdsim_ros.web.editing.drafts import edits_of, follow_renaming, stored_files_state
from vdsim_ros.web.editing.edits import Edits
from vdsim_ros.web.player import Player
from vdsim_ros.web.store import Document, Draft, open_draft, save_draft, scene_place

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


def _build(draft: Draft) -> OpenScene:
    check_scene_name(draft.name)
    scene = resolve(draft.document)
    simulation = Simulation(replace(scene, notes=()))  # the page shows them, not the terminal
    warnings = vehicle_warnings(scene, simulation.cars)
    return OpenScene(draft, Player(simulation), [each.removeprefix("scene: ") for each in warnings])


class WorkbenchSession:
    """The holder of the draft that the pages edit, `edits`, and of the open scene, `now`.

    A draft may be invalid. It becomes the open scene only once its simulation has been built.
    """

    def __init__(self, draft: Draft) -> None:
        self._lock = threading.RLock()
        self._built_from = stored_files_state()
        self.now = _build(draft)
        self.edits = edits_of(Item("scene", draft.name), draft)
        if not self.edits.unsaved:
            self.edits.change(draft.document)

    def _switch_to(self, opened: OpenScene) -> OpenScene:
        """Make `opened` the open scene. A new player keeps the pace of the one it replaces."""
        earlier, self.now = self.now.player, opened
        if earlier is not opened.player:
            earlier.pause()
            opened.player.factor = earlier.factor
        return opened

    def _built(self, draft: Draft) -> OpenScene:
        """Return a draft with its simulation, which is the open one if nothing in it differs."""
        stored_files = stored_files_state()
        if draft.document == self.now.draft.document and stored_files == self._built_from:
            check_scene_name(draft.name)
            return replace(self.now, draft=draft)
        opened, self._built_from = _build(draft), stored_files
        return opened

    def _edit(self, draft: Draft) -> None:
        """Have the pages edit this draft's scene."""
        if draft.name != self.edits.name:
            self.edits = edits_of(Item("scene", draft.name), draft)
        self.edits.follow()

    def build(self, edits: Edits) -> OpenScene:
        """Make a draft the open scene, unless the pages have gone on to another meanwhile."""
        with self._lock:
            return self._switch_to(self._built(edits.draft)) if edits is self.edits else self.now

    def open(self, draft: Draft) -> OpenScene:
        """Build a draft's simulation, and make it the open scene. The pages can undo that."""
        with self._lock:
            opened = self._switch_to(_build(draft))
            self._edit(draft)
            self.edits.change(draft.document)
            return opened

    def change(self, document: Document) -> OpenScene:
        """Replace the open scene's document, without saving it."""
        with self._lock:
            return self.open(replace(self.now.draft, document=document))

    def refresh(self) -> OpenScene:
        """Rebuild the open scene if a part or an uploaded file has changed."""
        with self._lock:
            return self._switch_to(self._built(self.now.draft))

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
                document, text = self.now.draft.document, self.now.draft.text
                if revision is None and self.now.draft.name == name:
                    revision = self.now.draft.revision
            built_from = self._built_from
            try:
                opened = self._built(Draft(name, document, revision, text))
                saved = save_draft(opened.draft)
            except VdsimError:
                self._built_from = built_from
                raise
            self._edit(saved)
            return self._switch_to(replace(opened, draft=saved))

    def follow(self, item: Item, name: str | None) -> None:
        """Go on after an item was given a new name, or was removed if that is None."""
        with self._lock:
            follow_renaming(item, name)
            draft = self.now.draft
            if item == Item("scene", draft.name):
                draft = replace(draft, name=name) if name else replace(draft, revision=None)
            elif name:
                draft = replace(
                    draft, document=renamed_references(draft.document, "scene", item, name)
                )
            if name and draft.revision and draft.name in saved_scenes():  # it may be rewritten
                stored = open_draft(draft.name)
                draft = stored if stored.document == draft.document else draft
            self.now = replace(self.now, draft=draft)
            if item == Item("scene", self.edits.name) and (name or not self.edits.unsaved):
                self.edits = edits_of(Item("scene", name or FIRST_SCENE))
