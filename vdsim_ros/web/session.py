"""The one scene that the server has open. Every page and the API share it."""

import threading
from dataclasses import dataclass, replace

from vdsim_ros.analysis.checking import vehicle_warnings
from vdsim_ros.sim.simulation import Simulation
from vdsim_ros.spec.core.source import fenced, from_python
from vdsim_ros.spec.scene.keys import Scene
from vdsim_ros.spec.scene.resolve import load_scene
from vdsim_ros.spec.scene.terrain import CrgFile
from vdsim_ros.web.player import Player
from vdsim_ros.web.store import Document, Draft, check_name, save_draft, scene_place


def resolve(document: Document) -> Scene:
    source = from_python(document, scene_place())
    with fenced():
        scene = load_scene(source)
    # Such a file may include others, so no upload may pass for one.
    if isinstance(scene.terrain, CrgFile) and not scene.terrain.file.lower().endswith(".crg"):
        source["terrain"]["file"].fail("expected a .crg file")
    for vehicle, written in zip(scene.fleet, source["fleet"].content, strict=True):
        if vehicle.on_fmu:
            written.fail("an FMU tire is code, which the server never loads; use `vdsim run`")
    return scene


@dataclass(frozen=True)
class Opened:
    draft: Draft
    player: Player
    warnings: list[str]


def _build(draft: Draft) -> Opened:
    check_name(draft.name)
    scene = resolve(draft.document)
    simulation = Simulation(replace(scene, notes=()))  # the page shows them, not the terminal
    warnings = vehicle_warnings(scene, simulation.cars)
    return Opened(draft, Player(simulation), [each.removeprefix("scene: ") for each in warnings])


class WorkbenchSession:
    """A scene is taken only once it is known to run. Until then the earlier one stays."""

    def __init__(self, draft: Draft) -> None:
        self._lock = threading.RLock()
        self.now = _build(draft)

    def _take(self, opened: Opened) -> Opened:
        earlier, self.now = self.now.player, opened
        if earlier is not opened.player:
            earlier.pause()
            opened.player.factor = earlier.factor
        return opened

    def open(self, draft: Draft) -> Opened:
        with self._lock:
            return self._take(_build(draft))

    def change(self, document: Document) -> Opened:
        with self._lock:
            return self.open(replace(self.now.draft, document=document))

    def refresh(self) -> Opened:
        """Take up what has changed in the catalog."""
        with self._lock:
            draft, fleet = self.now.draft, self.now.player.simulation.scene.fleet
            return self.now if resolve(draft.document).fleet == fleet else self.open(draft)

    def save(
        self, name: str, document: Document | None = None, revision: str | None = None
    ) -> Opened:
        """Save `document`, or the open scene. Only the revision that is named is replaced."""
        with self._lock:
            opened = self.refresh() if document in (None, self.now.draft.document) else None
            opened = opened or _build(Draft(name, document or {}))
            if document is None and revision is None and opened.draft.name == name:
                revision = opened.draft.revision
            saved = save_draft(Draft(name, opened.draft.document, revision))
            return self._take(replace(opened, draft=saved))
