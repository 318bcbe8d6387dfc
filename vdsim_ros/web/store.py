"""Scenes in the user's data folder. A scene's paths start from its `scenes/`."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from vdsim_ros.errors import InputError, NotFound, unknown
from vdsim_ros.folders import share_folder
from vdsim_ros.formats.text import read_text
from vdsim_ros.spec.catalog.editing import replace_file, revision_of, text_to_update
from vdsim_ros.spec.catalog.index import built_in, check_scene_name, saved_scenes
from vdsim_ros.spec.catalog.index import scene_folder as scene_folder
from vdsim_ros.spec.catalog.references import Reference, with_references
from vdsim_ros.spec.core.source import PACKAGE_URL, Source, from_python, portable_path
from vdsim_ros.spec.core.yaml_text import read_yaml
from vdsim_ros.spec.core.yaml_update import updated_yaml
from vdsim_ros.spec.scene.keys import VERSION
from vdsim_ros.spec.scene.scenario import NO_EGO, SCENARIO_SUFFIX
from vdsim_ros.web.files.kinds import FILE_KEYS as FILE_KEYS
from vdsim_ros.web.files.kinds import FILE_KINDS as FILE_KINDS
from vdsim_ros.web.files.named import files_in, played_tree
from vdsim_ros.web.files.uploads import ARCHIVE_SUFFIX, name_in_scene, store_copies, store_upload
from vdsim_ros.web.files.uploads import add_file as add_file
from vdsim_ros.web.files.uploads import files_of as files_of
from vdsim_ros.web.files.uploads import uploaded as uploaded

Document = dict[str, Any]
_IN_AN_INSTALLATION = re.compile(r"/.*/share/vdsim_ros/((?:config|catalog)/.+)")


@dataclass(frozen=True)
class Draft:
    """A scene's name and its unchecked document."""

    name: str
    document: Document
    revision: str | None = None
    """The revision of the saved file that the draft came from, if there is one."""
    text: str = ""
    """The YAML text that it came from, whose comments and order are kept when it is written."""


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


def _portable(document: Source) -> Document:
    """Return a scene's values, with a `PACKAGE_URL` for each path into an installation.

    That may be this installation, or one that is gone.
    """

    def spelling(reference: Reference) -> str:
        if reference.id is not None:
            return reference.text
        if os.path.isfile(path := reference.path(document.folder)):
            return url if (url := portable_path(path)).startswith(PACKAGE_URL) else reference.text
        found = _IN_AN_INSTALLATION.fullmatch(reference.text)
        is_shipped = found and os.path.isfile(share_folder() / found[1])
        return PACKAGE_URL + found[1] if found and is_shipped else reference.text

    return with_references(_plain(document), "scene", spelling)


def stored_scene(name: str) -> Path:
    """Return the file of a built-in or a saved scene."""
    known = saved_scenes() | built_in("scene")
    if name not in known:
        raise NotFound(f"scene: name: {unknown('scene', name, known)}")
    return known[name]


def open_draft(name: str) -> Draft:
    """Read a built-in or a saved scene by its name."""
    path = stored_scene(name)
    # The revision is taken first, so that a change meanwhile is a conflict later.
    revision = revision_of(path) if path == scene_path(name) else None
    return Draft(name, _portable(read_yaml(path)), revision, text_to_update(path))


def _name_for(path: Path) -> str:
    """Return a name like that of a file, under which a scene can be saved."""
    name = re.sub(r"[^\w-]+", "_", path.stem).lstrip("-")[:60] or "scene"
    return f"my_{name}" if name in built_in("scene") else name


def _playing(name: str, scenario: Path) -> Draft:
    """Return a scene that plays a stored scenario. Without an Ego, every entity is an actor."""
    entities = played_tree(scenario).all("Entities", "ScenarioObject")
    has_ego = any(each.text("name").lower() == "ego" for each in entities)
    keys = {"file": name_in_scene(scenario)} | ({} if has_ego else {"ego": NO_EGO})
    return Draft(name, {"version": VERSION, "scenario": keys})


def imported(filename: str, content: bytes) -> Draft:
    """Return the draft of an uploaded scene, or one that plays a .xosc file, alone or in a .zip.

    A scenario is stored at once. It never replaces another, which a saved scene may name.
    """
    with uploaded(filename, content) as path:
        name = _name_for(path)
        if path.suffix.lower() in (SCENARIO_SUFFIX, ARCHIVE_SUFFIX):
            return _playing(name, store_upload(filename, content, "number", "scenario"))
        document, text = read_document(filename, content), read_text(path)
    is_json = text.lstrip().startswith("{")
    return Draft(
        name, _portable(from_python(document, scene_place())), None, "" if is_json else text
    )


def draft_from_path(path: Path) -> Draft:
    """Return the draft of a scene or a scenario anywhere on this machine.

    The files that it needs are copied into the data folder, since the server reads no others.
    """
    path = Path(os.path.abspath(path.expanduser()))
    name = _name_for(path)
    if not os.path.isfile(path):
        raise NotFound(f"{path}: no such file")
    if path.parent == scene_folder() and path.name == f"{name}.yaml":
        return open_draft(name)
    if path.suffix.lower() == ARCHIVE_SUFFIX:
        return imported(path.name, path.read_bytes())
    if path.suffix.lower() == SCENARIO_SUFFIX:
        played_tree(path)  # so that an error names the user's file, and nothing is copied
        return _playing(name, store_copies(name, {path})[path])
    document = _portable(read_yaml(path))
    copies = store_copies(name, files_in(document, "scene", path.parent))

    def copy_of(reference: Reference) -> str:
        copy = copies.get(reference.path(path.parent)) if reference.id is None else None
        return name_in_scene(copy) if copy else reference.text

    return Draft(name, with_references(document, "scene", copy_of), None, read_text(path))


def scene_text(draft: Draft) -> str:
    """Return a draft as a scene file's text, with the comments of the text that it came from."""
    document = _portable(from_python(draft.document, scene_place()))
    return updated_yaml(draft.text, {"version": VERSION} | document)


def save_draft(draft: Draft) -> Draft:
    """Write a draft over the revision that it came from, and return it with the new one.

    A draft without a text keeps the comments of the file that it replaces.
    """
    path = scene_path(check_scene_name(draft.name, to_save=True))
    if draft.revision and not draft.text:
        with suppress(InputError):
            draft = replace(draft, text=text_to_update(path))
    text = scene_text(draft)
    return replace(draft, revision=replace_file(path, text.encode(), draft.revision), text=text)


def scene_path(name: str) -> Path:
    return scene_folder() / f"{name}.yaml"
