"""Writing a resolved scene back as a file that depends on no catalog and no other folder."""

import filecmp
import shutil
from collections.abc import Callable, Iterator
from itertools import chain, count
from pathlib import Path
from typing import Any

from vdsim_ros.spec.catalog.tir_values import is_shipped_tir, values_of
from vdsim_ros.spec.core.keys import Model
from vdsim_ros.spec.core.yaml_text import dump_yaml
from vdsim_ros.spec.scene.keys import VERSION, Scene, VehicleSpec
from vdsim_ros.spec.scene.obstacles import WALL_HEIGHT
from vdsim_ros.spec.scene.road import RoadKeys
from vdsim_ros.spec.scene.terrain import RoadSurface
from vdsim_ros.spec.vehicle.parts import Parts
from vdsim_ros.spec.vehicle.tire import TireKeys

FILES = "files"


def _without_empty(mapping: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in mapping.items() if value not in (None, "")}


def _body(part: Model, file: Callable[[Path], str]) -> dict[str, Any]:
    """Return the keys to write for a part.

    Tire data is often confidential, so a user's .tir file is recorded only by path and hash, and
    the values that came from it are left out.
    """
    body = part.model_dump(exclude_none=True)
    if isinstance(part, TireKeys):
        body = {name: value for name, value in body.items() if not _unused(part, name)}
        tir = part.tir()
        if tir and (part.tir_copy or is_shipped_tir(tir.path)):
            body["tir_path"] = file(tir.path)
        elif tir:
            body = _differing(body, values_of(tir))
    return body


def _differing(values: dict[str, Any], implied: dict[str, Any]) -> dict[str, Any]:
    """Return those of the nested `values` that differ from the `implied` ones."""
    return {
        name: _differing(value, implied.get(name, {})) if isinstance(value, dict) else value
        for name, value in values.items()
        if value != implied.get(name)
    }


def _unused(tire: TireKeys, name: str) -> bool:
    """Tell whether a tire's group of keys is still at its default, and can be left out."""
    value, default = getattr(tire, name), TireKeys.model_fields[name].default
    return isinstance(value, Model | dict) and value == default and name != "lugre"


def entry_of(vehicle: VehicleSpec, file: Callable[[Path], str] = str) -> dict[str, Any]:
    """Return a fleet entry that needs no catalog. `file` gives the name to write for a file."""
    parts = {
        slot: _without_empty(
            {
                "id": vehicle.part_ids[slot],
                "body": _body(getattr(vehicle.parts, slot), file),
            }
        )
        for slot in Parts.model_fields
        if slot in vehicle.part_ids
    }
    return _without_empty(
        {
            "name": vehicle.name,
            "level": vehicle.level,
            "autostart": vehicle.autostart,
            "start": None
            if vehicle.in_scenario
            else vehicle.start.model_dump(exclude_defaults=True),
            "track": vehicle.track and file(vehicle.track),
            "route": [each.model_dump(exclude_none=True) for each in vehicle.route] or None,
            "driver": vehicle.driver and vehicle.driver.plain(file),
            **vehicle.rig.model_dump(exclude_defaults=True),
            **({"commands": vehicle.rig.commands} if vehicle.parts.steering.skids else {}),
            "sensors": [each.model_dump(exclude_defaults=True) for each in vehicle.sensors] or None,
            "blueprint": _without_empty({"id": vehicle.blueprint, "parts": parts}),
        }
    )


def files_needed(scene: Scene) -> set[Path]:
    """Return the files that are read to run or to export a scene."""
    tires = [tire for each in scene.fleet for tire in (each.parts.tire_front, each.parts.tire_rear)]
    needed = {Path(tire.tir_path) for tire in tires if tire.tir_path}

    def note(file: Path) -> str:
        needed.add(file)
        return file.name

    document_of(scene, note, lambda name, text: None)
    return {file.resolve() for file in needed}


def export_scene(scene: Scene, path: Path) -> list[str]:
    """Write a scene to `path`, with copies of the files that it names in `files/` beside it.

    A copy never replaces another file. Return the names of the files that are new there.
    """
    copies: dict[Path, str] = {}
    new: list[str] = []

    def names_for(name: str) -> Iterator[str]:
        prefixes = chain([""], (f"{number}_" for number in count(len(copies))))
        return (f"{FILES}/{prefix}{name}" for prefix in prefixes)

    def is_free(name: str, original: Path) -> bool:
        target = path.parent / name
        alike = not target.exists() or filecmp.cmp(original, target, shallow=False)
        return alike and name not in copies.values()

    def copied(original: Path) -> str:
        if original not in copies:
            name = next(each for each in names_for(original.name) if is_free(each, original))
            copies[original] = name
            if not (target := path.parent / name).exists():
                target.parent.mkdir(exist_ok=True)
                shutil.copyfile(original, target)
                new.append(name)
        return copies[original]

    def write(wanted: str, text: str) -> str:
        for name in names_for(Path(wanted).name):
            if not (target := path.parent / name).exists():
                target.parent.mkdir(exist_ok=True)
                target.write_bytes(text.encode())
                new.append(name)
            if target.read_bytes() == text.encode():
                break
        return name

    path.write_text(dump_yaml(document_of(scene, copied, write)), encoding="utf-8")
    return new


def _road_keys(road: RoadKeys | None, copied: Callable[[Path], str]) -> dict[str, Any] | None:
    if road is None:
        return None
    return road.model_dump(exclude_none=True) | {"file": copied(Path(road.file))}


def document_of(
    scene: Scene, copied: Callable[[Path], str], write: Callable[[str, str], str | None]
) -> dict[str, Any]:
    """Return a scene as the plain values of its file.

    `copied` gives the name of a file's copy. `write` takes a new file's name and text, and gives
    the name if it had to use another.
    """
    terrain = scene.terrain.model_dump(exclude_none=True)
    if "file" in terrain:
        terrain["file"] = copied(Path(terrain["file"]))
    road = _road_keys(scene.road, copied)
    if isinstance(scene.terrain, RoadSurface):
        own = None if scene.terrain.road == scene.road else _road_keys(scene.terrain.road, copied)
        terrain = _without_empty(terrain | {"road": own})
    obstacles = scene.obstacles
    occupancy = None
    if obstacles.map:
        image = copied(Path(obstacles.map.image))
        occupancy = f"{image}.yaml"
        keys = obstacles.map.model_dump() | {"image": Path(image).name}
        occupancy = write(occupancy, dump_yaml(keys)) or occupancy
    scenery = [
        each.model_dump(exclude_defaults=True) | {"file": copied(Path(each.file))}
        for each in obstacles.scenery
    ]
    lockstep = scene.lockstep or scene.idle_lockstep
    entities = scene.scenario.actor_specs if scene.scenario else {}
    actors = [each for each in scene.actors if each.name not in entities]
    document = {
        "version": VERSION,
        "description": scene.description,
        **scene.clock.model_dump(),
        "seed": scene.seed,
        "road": road,
        "terrain": terrain,
        "scenario": scene.scenario and scene.scenario.plain(write),
        "fleet": [entry_of(each, copied) for each in scene.fleet],
        "actors": [each.plain(copied(each.file) if each.file else None) for each in actors] or None,
        "events": [each.written.plain() for each in scene.events] or None,
        "safety_signals": scene.safety_signals or None,
        "clock": "wall" if scene.wall_clock else None,
        "lockstep": lockstep and lockstep.model_dump(exclude_none=True),
        "map": occupancy,
        "wall_threshold": obstacles.wall_threshold,
        "wall_height": None if obstacles.wall_height == WALL_HEIGHT else obstacles.wall_height,
        "cones": obstacles.cones and copied(obstacles.cones),
        "obstacles": [{"box": each.model_dump()} for each in obstacles.boxes] or None,
        "scenery": scenery or None,
        "traffic": None if scene.traffic else False,
        "origin": scene.origin.model_dump(exclude_defaults=True) or None,
        "expect": [each.plain() for each in scene.expect] or None,
        "gui": scene.gui or None,
    }
    return _without_empty(document)
