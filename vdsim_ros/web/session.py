"""The one scene that the server has open. Every page and the API share it."""

import threading
from dataclasses import dataclass, replace

from vdsim_ros.analysis.checking import vehicle_warnings
from vdsim_ros.sim.simulation import Simulation
from vdsim_ros.spec.catalog.managing import renamed_references
from vdsim_ros.spec.catalog.usage import Item
from vdsim_ros.spec.core.source import fenced, from_python
from vdsim_ros.spec.scene.keys import Scene
from vdsim_ros.spec.scene.resolve import load_scene
from vdsim_ros.spec.scene.terrain import CrgFile
from vdsim_ros.web.player import Player
from vdsim_ros.web.store import Document, Draft, check_name, save_draft, scene_place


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
    check_name(draft.name)
    scene = resolve(draft.document)
    simulation = Simulation(replace(scene, notes=()))  # the page shows them, not the terminal
    warnings = vehicle_warnings(scene, simulation.cars)
    return OpenScene(draft, Player(simulation), [each.removeprefix("scene: ") for each in warnings])


class WorkbenchSession:
    """The holder of the open scene, which is `now`.

    A new scene replaces it only once that scene's simulation has been built.
    """

    def __init__(self, draft: Draft) -> None:
        self._lock = threading.RLock()
        self.now = _build(draft)

    def _switch_to(self, opened: OpenScene) -> OpenScene:
        """Make `opened` the open scene. A new player keeps the pace of the one it replaces."""
        earlier, self.now = self.now.player, opened
        if earlier is not opened.player:
            earlier.pause()
            opened.player.factor = earlier.factor
        return opened

    def open(self, draft: Draft) -> OpenScene:
        """Build a draft's simulation, and make it the open scene."""
        with self._lock:
            return self._switch_to(_build(draft))

    def change(self, document: Document) -> OpenScene:
        """Replace the open scene's document, without saving it."""
        with self._lock:
            return self.open(replace(self.now.draft, document=document))

    def refresh(self) -> OpenScene:
        """Rebuild the open scene if a change in the catalog has changed its vehicles."""
        with self._lock:
            draft, fleet = self.now.draft, self.now.player.simulation.scene.fleet
            return self.now if resolve(draft.document).fleet == fleet else self.open(draft)

    def save(
        self, name: str, document: Document | None = None, revision: str | None = None
    ) -> OpenScene:
        """Save `document`, or the open scene. A file is replaced only if it is at `revision`."""
        with self._lock:
            opened = self.refresh() if document in (None, self.now.draft.document) else None
            opened = opened or _build(Draft(name, document or {}))
            if document is None and revision is None and opened.draft.name == name:
                revision = opened.draft.revision
            saved = save_draft(Draft(name, opened.draft.document, revision))
            return self._switch_to(replace(opened, draft=saved))

    def follow(self, item: Item, new_name: str | None) -> None:
        """Bring the open scene up to date after an item was renamed, or removed if None."""
        with self._lock:
            draft = self.now.draft
            if item == Item("scene", draft.name):
                draft = replace(draft, name=new_name) if new_name else replace(draft, revision=None)
            elif new_name:
                document = renamed_references(draft.document, "scene", item, new_name)
                draft = replace(draft, document=document)
            self.now = replace(self.now, draft=draft)
