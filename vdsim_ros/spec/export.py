"""A resolved scene written back as a file that depends on no catalog and no other folder."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from vdsim_ros.folders import share_folder
from vdsim_ros.spec.model import Model
from vdsim_ros.spec.parts import Parts
from vdsim_ros.spec.scene import VERSION, Scene, VehicleSpec
from vdsim_ros.spec.tir_values import values_of
from vdsim_ros.spec.tire import Tire
from vdsim_ros.spec.yaml_text import dump_yaml

FILES = "files"


def _without_empty(mapping: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in mapping.items() if value not in (None, "")}


def _body(part: Model, file: Callable[[Path], str]) -> dict[str, Any]:
    """Tire data is often confidential: a user's .tir stays where it is, known by name and hash."""
    body = part.model_dump(exclude_none=True)
    if isinstance(part, Tire):
        body = {name: value for name, value in body.items() if not _unused(part, name)}
        tir = part.tir()
        if tir and (part.tir_copy or tir.path.is_relative_to(share_folder() / "catalog")):
            body["tir_path"] = file(tir.path)
        elif tir:
            body = _beyond(body, values_of(tir))
    return body


def _beyond(values: dict[str, Any], implied: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _beyond(value, implied.get(name, {})) if isinstance(value, dict) else value
        for name, value in values.items()
        if value != implied.get(name)
    }


def _unused(tire: Tire, name: str) -> bool:
    value, default = getattr(tire, name), Tire.model_fields[name].default
    return isinstance(value, Model | dict) and value == default and name != "lugre"


def entry_of(vehicle: VehicleSpec, file: Callable[[Path], str] = str) -> dict[str, Any]:
    """A fleet entry that needs no catalog. `file` gives the name to write for a file."""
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
            "start": vehicle.start.model_dump(exclude_defaults=True),
            "track": vehicle.track and file(vehicle.track),
            "driver": vehicle.driver and vehicle.driver.model_dump(exclude_defaults=True),
            **vehicle.rig.model_dump(exclude_defaults=True),
            "sensors": [each.model_dump(exclude_defaults=True) for each in vehicle.sensors] or None,
            "blueprint": _without_empty({"id": vehicle.blueprint, "parts": parts}),
        }
    )


def export_scene(scene: Scene, path: Path) -> None:
    """Write `path`, with copies of the files that the scene names in `files/` beside it."""
    copies: dict[Path, str] = {}

    def copied(original: Path) -> str:
        if original not in copies:
            name = f"{FILES}/{original.name}"
            copies[original] = (
                f"{FILES}/{len(copies)}_{original.name}" if name in copies.values() else name
            )
            target = path.parent / copies[original]
            target.parent.mkdir(exist_ok=True)
            if not (target.exists() and target.samefile(original)):
                shutil.copyfile(original, target)
        return copies[original]

    def write(name: str, text: str) -> None:
        (path.parent / name).write_text(text, encoding="utf-8")

    write(path.name, dump_yaml(document_of(scene, copied, write)))


def document_of(
    scene: Scene, copied: Callable[[Path], str], write: Callable[[str, str], None]
) -> dict[str, Any]:
    """`copied` gives the name of a file's copy; `write` takes a new file's name and text."""
    terrain = scene.terrain.model_dump(exclude_none=True)
    if "file" in terrain:
        terrain["file"] = copied(Path(terrain["file"]))
    things, occupancy = scene.things, None
    if things.map:
        image = copied(Path(things.map.image))
        occupancy, keys = f"{image}.yaml", things.map.model_dump() | {"image": Path(image).name}
        write(occupancy, dump_yaml(keys))
    document = {
        "version": VERSION,
        "description": scene.description,
        **scene.clock.model_dump(),
        "seed": scene.seed,
        "terrain": terrain,
        "fleet": [entry_of(each, copied) for each in scene.fleet],
        "clock": "wall" if scene.wall_clock else None,
        "lockstep": scene.lockstep and scene.lockstep.model_dump(exclude_none=True),
        "map": occupancy,
        "cones": things.cones and copied(things.cones),
        "obstacles": [{"box": each.model_dump()} for each in things.boxes] or None,
        "traffic": None if scene.traffic else False,
        "origin": scene.origin.model_dump(exclude_defaults=True) or None,
        "expect": [each.plain() for each in scene.expect] or None,
        "gui": scene.gui or None,
    }
    return _without_empty(document)
