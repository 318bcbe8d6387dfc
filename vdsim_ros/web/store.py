"""Scenes and uploads in the user's data folder. A scene's paths start from its `scenes/`."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from vdsim_ros.errors import InputError, NotFound, unknown
from vdsim_ros.folders import home_folder, share_folder
from vdsim_ros.formats.terrain.heightmap import read_heightmap
from vdsim_ros.formats.terrain.mesh import read_mesh
from vdsim_ros.formats.tracks.track_file import read_track
from vdsim_ros.spec.catalog.editing import replace_file, revision_of
from vdsim_ros.spec.catalog.index import built_in, is_path, saved_scenes
from vdsim_ros.spec.core.source import Source
from vdsim_ros.spec.core.yaml_text import dump_yaml, read_yaml
from vdsim_ros.spec.scene.keys import VERSION

Document = dict[str, Any]
FILE_KINDS: dict[str, tuple[tuple[str, ...], Callable[[Path], object]]] = {
    "heightmap": (
        (".npy", ".asc", ".tif", ".tiff", ".png", ".bmp", ".pgm", ".jpg"),
        read_heightmap,
    ),
    "mesh": ((".obj", ".stl", ".ply"), read_mesh),
    "track": ((".csv",), read_track),
}
"""The suffixes and the reader of each kind of upload. No such file can name another."""


@dataclass(frozen=True)
class Draft:
    """A scene's name and its unchecked document."""

    name: str
    document: Document
    revision: str | None = None
    """The revision of the saved file that the draft came from, if there is one."""


def scene_folder() -> Path:
    return home_folder().absolute() / "scenes"


def scene_place() -> Source:
    """Return the place at which a draft counts as written, for messages and relative paths."""
    return Source(None, "scene", scene_folder())


def _plain(document: Source) -> Document:
    return {name: value.plain() for name, value in document.entries().items()}


def read_document(filename: str, content: bytes) -> Document:
    """Parse uploaded YAML or JSON, as its file would be read."""
    with suppress(ValueError, RecursionError):  # YAML cannot read JSON's escapes of emoji
        content = json.dumps(
            json.loads(content, object_pairs_hook=_unique), ensure_ascii=False
        ).encode()
    with uploaded(filename, content) as path:
        return _plain(read_yaml(path))


def _unique(pairs: list[tuple[str, Any]]) -> Document:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a repeated key, which the YAML reader names")
    return dict(pairs)


def check_name(name: str) -> str:
    """Return `name`, and refuse one that a scene cannot be saved under."""
    if not re.fullmatch(r"\w[\w-]{0,59}", name):
        raise InputError(
            f"scene: name: expected up to 60 letters, digits, _ and -, got {name[:70]!r}"
        )
    return name


def _anchored(value: Source) -> Any:
    """Return a built-in scene's values with absolute paths, which hold from any folder."""
    if isinstance(value.content, dict):
        return {name: _anchored(each) for name, each in value.content.items()}
    if isinstance(value.content, list):
        return list(map(_anchored, value.content))
    named = isinstance(value.content, str) and is_path(value.content) and value.path().is_file()
    return os.path.normpath(value.path()) if named else value.content


def open_draft(name: str) -> Draft:
    """Read a built-in or a saved scene by its name."""
    shipped, saved = built_in("scene"), saved_scenes()
    if name in shipped:
        return Draft(name, _anchored(read_yaml(shipped[name])))
    if name not in saved:
        raise NotFound(f"scene: name: {unknown('scene', name, shipped | saved)}")
    revision = revision_of(saved[name])  # first, so that a change meanwhile is a conflict later
    return Draft(name, _plain(read_yaml(saved[name])), revision)


def save_draft(draft: Draft) -> Draft:
    """Write a draft over the revision that it came from, and return it with the new one."""
    if check_name(draft.name) in (*built_in("scene"), "list"):  # /api/scene/list is no scene
        raise InputError(f"scene: name: {draft.name} is a built-in name; choose another")
    text = dump_yaml({"version": VERSION} | draft.document)
    revision = replace_file(scene_path(draft.name), text.encode(), draft.revision)
    return replace(draft, revision=revision)


def scene_path(name: str) -> Path:
    return scene_folder() / f"{name}.yaml"


@contextmanager
def uploaded(filename: str, content: bytes) -> Iterator[Path]:
    """Yield a temporary file under a harmless form of `filename`. Errors omit its folder."""
    name = re.sub(r"[^\w.-]+", "_", re.split(r"[/\\]", filename)[-1])[-60:].lstrip(".")
    with TemporaryDirectory() as folder:
        (path := Path(folder, name or "upload")).write_bytes(content)
        try:
            yield path
        except InputError as error:
            raise type(error)(str(error).replace(f"{folder}/", "")) from None


def add_file(filename: str, content: bytes) -> str:
    """Check and store a heightmap, a mesh or a track; return the path that scenes name it by."""
    readers = {suffix: read for suffixes, read in FILE_KINDS.values() for suffix in suffixes}
    with uploaded(filename, content) as path:
        if path.suffix.lower() not in readers:
            raise InputError(f"{path}: file: expected one of {' '.join(readers)}")
        readers[path.suffix.lower()](path)
    target = scene_folder() / "files" / path.name
    if not (target.is_file() and target.read_bytes() == content):
        replace_file(target, content, None)
    return f"files/{path.name}"


def files_of(kind: str) -> dict[str, str]:
    """Return the names of the shipped and uploaded files of a kind, by their path for a scene."""
    shipped = [] if kind == "track" else sorted((share_folder() / "config" / "terrain").iterdir())
    found = {str(path): path for path in shipped}
    found |= {f"files/{path.name}": path for path in sorted(scene_folder().glob("files/*"))}
    suffixes = FILE_KINDS[kind][0]
    return {name: path.name for name, path in found.items() if path.suffix.lower() in suffixes}
