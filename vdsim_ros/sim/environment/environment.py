"""All of a scene that its vehicles share."""

import hashlib
from functools import cached_property
from pathlib import Path

from vdsim_ros.sim.environment.obstacles import Obstacles
from vdsim_ros.sim.environment.terrain import Terrain
from vdsim_ros.sim.environment.track import Track
from vdsim_ros.spec.scene.keys import Scene


class Environment:
    def __init__(self, scene: Scene, terrain: Terrain | None = None) -> None:
        self.scene, self.clock = scene, scene.clock
        self.terrain = terrain or Terrain(scene.terrain)
        self.obstacles = Obstacles(scene.obstacles)
        self._tracks: dict[tuple[Path, int], Track] = {}

    @cached_property
    def digest(self) -> bytes:
        digest = hashlib.sha256(self.terrain.params.tobytes() + self.obstacles.params.tobytes())
        digest.update(self.terrain.cells.data)
        return digest.digest()

    @property
    def tracks(self) -> list[Track]:
        """Those that have been read."""
        return list(self._tracks.values())

    def track(self, path: Path) -> Track:
        """Read once, unless the file changes."""
        version = path, path.stat().st_mtime_ns
        if version not in self._tracks:
            self._tracks[version] = Track(path)
        return self._tracks[version]
