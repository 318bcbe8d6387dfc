"""The part of a scene that an environment drives: one vehicle, with a track and no driver."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from vdsim_ros.errors import InputError, unknown
from vdsim_ros.spec.catalog.index import built_in
from vdsim_ros.spec.scene.keys import Scene
from vdsim_ros.spec.scene.options import Options
from vdsim_ros.spec.scene.resolve import SceneLike, load_scene


def learning_scene(
    scene: SceneLike, vehicle: str | None, level: str | None, settings: Mapping[str, Any] | None
) -> Scene:
    """Return a scene with only the named vehicle, or else the first that has a track."""
    loaded = load_scene(scene, Options(level=level, settings=settings or {}))
    if loaded.scenario:
        raise InputError(f"{loaded.name}: an environment cannot play a scenario")
    fleet = {spec.name: spec for spec in loaded.fleet}
    if vehicle is not None and vehicle not in fleet:
        raise InputError(f"{loaded.name}: {unknown('vehicle', vehicle, fleet)}")
    candidates = loaded.fleet if vehicle is None else [fleet[vehicle]]
    spec = next((each for each in candidates if each.track), candidates[0])
    track = spec.track or _line_of_map(loaded)
    if track is None:
        raise InputError(
            f"{spec.where}: {spec.name} has no `track` to follow; give it one, as with "
            "settings={'track': 'circuit'}"
        )
    # A collision ends the episode, so nothing needs to stop the vehicle.
    rig = spec.rig.model_copy(update={"on_collision": "report"})
    return replace(loaded, fleet=(replace(spec, track=track, driver=None, rig=rig),))


def _line_of_map(scene: Scene) -> Path | None:
    """Return the built-in track `NAME_line`, if the scene's map is the built-in `NAME`."""
    if not scene.obstacles.map:
        return None
    image = Path(scene.obstacles.map.image).resolve()
    line = built_in("track").get(f"{image.stem}_line")
    return line if line and line.resolve().parents[1] == image.parents[1] else None
