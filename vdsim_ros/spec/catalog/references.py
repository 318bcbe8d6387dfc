"""The places at which a part, a blueprint or a scene names an entry of the catalog or a file.

Documents are walked by their keys and not checked, so one that is invalid still has references.
"""

import copy
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from vdsim_ros.spec.catalog.index import BLUEPRINT, built_in, is_path, type_of
from vdsim_ros.spec.core.source import PACKAGE_URL
from vdsim_ros.spec.vehicle.parts import part_type

DocumentKind = Literal["entry", "scene", "upload"]
Keys = tuple[str | int, ...]
EMPTY_SLOT = "none"
_PART_FILES = ("tir_path", "fmu_path", "hardpoints")


@dataclass(frozen=True)
class Reference:
    """A name in a document, with the chain of keys and list indices that leads to it."""

    keys: Keys
    text: str
    id: str | None = None
    """The full id that the text stands for, or None if it is a file's path."""

    def path(self, folder: Path) -> Path:
        """Return the absolute path that is meant, if the document is in `folder`."""
        return Path(os.path.abspath(folder / os.path.expanduser(self.text)))


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _listed(value: Any) -> Iterator[tuple[int, dict[str, Any]]]:
    return enumerate(map(_mapping, value if isinstance(value, list) else []))


def _file(value: Any, keys: Keys, shipped: str | None = None) -> Iterator[Reference]:
    """Yield a file that is named alone or under `file`, unless it is shipped.

    `shipped` is the kind of built-in name that the key also takes.
    """
    if isinstance(value, dict):
        value, keys = value.get("file"), (*keys, "file")
    is_name = isinstance(value, str) and value and "\0" not in value
    is_name = is_name and not value.startswith(PACKAGE_URL)
    if is_name and not (shipped and value in built_in(shipped)):
        yield Reference(keys, value)


def _part_files(values: Any, keys: Keys) -> Iterator[Reference]:
    """Yield the files in a part's body, or in overrides with dotted or nested keys."""
    for key, value in _mapping(values).items():
        if isinstance(value, dict):
            yield from _part_files(value, (*keys, key))
        elif str(key).rpartition(".")[2] in _PART_FILES:
            yield from _file(value, (*keys, key))


def _fitted(holder: dict[str, Any], keys: Keys) -> Iterator[Reference]:
    """Yield what the `parts` and `overrides` of a blueprint or a fleet entry name."""
    for slot, part in _mapping(holder.get("parts")).items():
        if part != EMPTY_SLOT:
            yield from _entry(part, (*keys, "parts", slot), part_type(str(slot)))
    yield from _part_files(holder.get("overrides"), (*keys, "overrides"))


def _entry(value: Any, keys: Keys, kind: str) -> Iterator[Reference]:
    """Yield an entry of the type `kind` that is named, or what one that is in place names."""
    if isinstance(value, str) and is_path(value):
        yield from _file(value, keys)
    elif isinstance(value, str):
        is_full = "." in value or kind == BLUEPRINT
        yield Reference(keys, value, value if is_full else f"{kind}.{value}")
    elif isinstance(value, dict):
        kind = type_of(value["id"]) if isinstance(value.get("id"), str) else kind
        yield from _entry(value.get("extends"), (*keys, "extends"), kind)
        yield from _part_files(value.get("body"), (*keys, "body"))
        yield from _fitted(value, keys)


def _scene(scene: dict[str, Any]) -> Iterator[Reference]:
    for index, vehicle in _listed(scene.get("fleet")):
        at = "fleet", index
        yield from _entry(vehicle.get("blueprint"), (*at, "blueprint"), BLUEPRINT)
        yield from _fitted(vehicle, at)
        yield from _file(vehicle.get("track"), (*at, "track"), "track")
        yield from _file(vehicle.get("driver"), (*at, "driver"), "maneuver")
    for index, actor in _listed(scene.get("actors")):
        yield from _file(actor.get("recorded"), ("actors", index, "recorded"))
    terrain, scenery = _mapping(scene.get("terrain")), scene.get("scenery")
    yield from _file(terrain, ("terrain",))
    yield from _file(terrain.get("road"), ("terrain", "road"), "road")
    yield from _file(scene.get("road"), ("road",), "road")
    for key in ("scenario", "map", "cones", "scenery"):
        yield from _file(scene.get(key), (key,))
    for index, mesh in enumerate(scenery if isinstance(scenery, list) else []):
        yield from _file(mesh, ("scenery", index))


def references(document: Any, kind: DocumentKind) -> Iterator[Reference]:
    """Yield every id and file that a document names.

    An uploaded YAML file may be a part, a blueprint, an occupancy map or a driver.
    """
    document = _mapping(document)
    yield from _scene(document) if kind == "scene" else _entry(document, (), BLUEPRINT)
    if kind == "upload":
        yield from _file(document, ())
        yield from _file(document.get("image"), ("image",))


def with_references(
    document: dict[str, Any], kind: DocumentKind, new_text: Callable[[Reference], str]
) -> dict[str, Any]:
    """Return a copy of a document, with each reference as `new_text` spells it."""
    changed = copy.deepcopy(document)
    for reference in references(document, kind):
        holder: Any = changed
        for key in reference.keys[:-1]:
            holder = holder[key]
        holder[reference.keys[-1]] = new_text(reference)
    return changed
