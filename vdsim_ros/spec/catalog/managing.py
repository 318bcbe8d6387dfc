"""Removing and renaming the user's parts, blueprints, saved scenes and uploads."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vdsim_ros.errors import Conflict, InputError, InUse, Taken
from vdsim_ros.folders import home_lock
from vdsim_ros.spec.catalog.editing import broken_entries, text_to_update
from vdsim_ros.spec.catalog.index import (
    OWN_PACK,
    YAML_SUFFIXES,
    Catalog,
    check_id,
    check_own,
    check_scene_name,
    full_id,
    pack_folder,
    scene_folder,
    type_of,
)
from vdsim_ros.spec.catalog.references import EMPTY_SLOT, DocumentKind, Reference, with_references
from vdsim_ros.spec.catalog.transaction import changing_files, check_no_link
from vdsim_ros.spec.catalog.usage import (
    UPLOADS,
    Item,
    files_of_item,
    naming_files,
    path_of,
    place_within,
    users_of,
)
from vdsim_ros.spec.core.source import describe
from vdsim_ros.spec.core.yaml_update import updated_yaml


def own_files(item: Item, catalog: Catalog) -> list[Path]:
    """Return an item's files, and refuse an item that is not the user's own to change."""
    files = files_of_item(item, catalog)
    if item.kind == "entry":
        check_own(item.name, files[0])
    elif not files[0].is_relative_to(scene_folder()):
        raise Conflict(f"scene: name: {item.name} is built in, and cannot be changed")
    for path in files:
        check_no_link(path)
    return files


def remove(item: Item, force: bool = False) -> None:
    """Delete an item. It takes `force` to delete one that others name."""
    with home_lock():
        files = own_files(item, Catalog())
        if not force and (users := users_of(item)):
            raise InUse(f"{item} is used by {', '.join(map(str, users))}")
        with changing_files({}, removed=files):
            pass


def renamed(item: Item, new_name: str) -> Item:
    """Return what an item is called once it is renamed, and refuse a name that it cannot have.

    A part's new name may leave out its type, and an upload's may leave out `files/`.
    """
    if item.kind == "scene":
        return Item("scene", check_scene_name(new_name, to_save=True))
    if item.kind == "upload":
        name = new_name.removeprefix(UPLOADS)
        if not re.fullmatch(r"\w[\w.-]{0,59}", name):
            rule = "up to 60 letters, digits, dots, _ and -"
            raise InputError(f"upload: name: expected {rule}, got {describe(new_name)}")
        return Item("upload", UPLOADS + name)
    kind = type_of(new_name if item.is_left_out else item.name)
    if item.is_left_out:
        catalog = Catalog()
        with suppress(InputError):  # without a valid id, the new one tells the type
            kind = type_of(check_id(catalog.read(path_of(item, catalog))["id"]))
    return Item("entry", full_id(kind, new_name))


def _moves(new: Item, files: list[Path]) -> dict[Path, Path]:
    """Return the new path of each of the `files` of an item that becomes `new`."""
    if new.kind == "upload":
        return {files[0]: scene_folder() / new.name}
    suffixes = ".yaml", ".tir"
    return {
        path: path.with_name(new.name + end) for path, end in zip(files, suffixes, strict=False)
    }


@dataclass(frozen=True)
class _Renaming:
    """An item, what it becomes, and the new path of each of its files."""

    old: Item
    new: Item
    moves: Mapping[Path, Path]

    def moved(self, path: Path) -> Path:
        """Return where a file is afterwards."""
        for source, target in self.moves.items():
            if (rest := place_within(path, source)) is not None:
                return target / rest
        return path

    def _spelling(self, reference: Reference, folder: Path) -> str:
        if reference.id is not None:
            if Item("entry", reference.id) != self.old:
                return reference.text
            short = self.new.name.rpartition(".")[2]
            return self.new.name if "." in reference.text or short == EMPTY_SLOT else short
        target, folder = self.moved(reference.path(folder)).absolute(), self.moved(folder)
        if target == reference.path(folder):
            return reference.text
        is_absolute = reference.text.startswith(("/", "~"))
        return str(target) if is_absolute else os.path.relpath(target, folder)

    def applied(self, document: dict[str, Any], kind: DocumentKind, folder: Path) -> dict[str, Any]:
        """Return a document that is in `folder`, with its references as they are afterwards."""
        return with_references(document, kind, lambda each: self._spelling(each, folder))


def renamed_references(
    document: dict[str, Any], kind_of_document: str, item: Item, new_name: str
) -> dict[str, Any]:
    """Return an unsaved document as it reads once an item is renamed. Its own `id` is not changed.

    The document is a `scene`, or else an entry in the user's own pack.
    """
    new, own = renamed(item, new_name), pack_folder(OWN_PACK)
    if item.kind == "scene":  # nothing names a scene
        files = []
    elif item.kind == "upload":
        files = [scene_folder() / item.name]
    else:
        path = pack_folder() / item.name if item.is_left_out else own / f"{item.name}.yaml"
        files = [path, path.with_suffix(".tir")]
    renaming = _Renaming(item, new, _moves(new, files))
    if kind_of_document == "scene":
        return renaming.applied(document, "scene", scene_folder())
    return renaming.applied(document, "entry", own)


def _replaced_files(renaming: _Renaming, catalog: Catalog, replace: bool) -> list[Path]:
    """Return the files that are in the way, and refuse unless all of them may be replaced."""
    new, files = renaming.new, []
    targets = [each for each in renaming.moves.values() if each not in renaming.moves]
    if new.kind == "entry" and new.name in catalog.listings:
        if not replace:
            raise Taken(f"{new.name!r} is already the id of {catalog.listings[new.name].path}")
        files = own_files(new, catalog)
    for path in (each for each in targets if os.path.lexists(each) and each not in files):
        catalog.check_holds_no_entry(path)
        if not replace:
            raise Taken(f"{new.kind}: name: {path.name} exists already")
        check_no_link(path)
        files.append(path)
    return [each for each in files if each not in renaming.moves]


def _rewritten(
    renaming: _Renaming, catalog: Catalog, replaced: list[Path]
) -> dict[Path, tuple[Item, bytes]]:
    """Return the item and the new content of each file that names the item or holds its id."""
    found, own_file = {}, next(iter(renaming.moves))
    for file in naming_files(catalog):
        if any(map(file.path.is_relative_to, replaced)):
            continue
        holds_id = file.item.kind == "entry" and file.path == own_file
        if not (holds_id or file.names(renaming.old, list(renaming.moves))):
            continue
        try:
            if file.path.suffix.lower() not in YAML_SUFFIXES:
                if file.item == renaming.old:  # it moves together with what it names
                    continue
                raise Conflict("a scenario's file is never rewritten")
            own_files(file.item, catalog)
            check_no_link(file.path)
        except Conflict as error:
            raise InUse(f"{renaming.old} is used by {file.item}, but {error}") from None
        written = catalog.read(file.path).plain()
        values = renaming.applied(written, file.item.kind, file.path.parent)
        if holds_id:
            values["id"] = renaming.new.name
        if values != written:
            found[file.path] = file.item, updated_yaml(text_to_update(file.path), values).encode()
    return found


def rename(item: Item, new_name: str, replace: bool = False) -> list[Item]:
    """Rename an item and every reference to it, all or nothing. Return the users that changed.

    With `replace`, it takes the place of an item of the user's that has the new name.
    """
    with home_lock():
        catalog = Catalog()
        files, new = own_files(item, catalog), renamed(item, new_name)
        if new == item:
            return []
        suffix = files[0].suffix.lower()
        if item.kind == "upload" and files[0].is_file() and Path(new.name).suffix.lower() != suffix:
            raise InputError(f"upload: name: expected a name that ends in {suffix or 'no suffix'}")
        if item.kind == "entry":
            catalog.read(files[0]).entries()  # a file that cannot be parsed can only be removed
        renaming = _Renaming(item, new, _moves(new, files))
        replaced = _replaced_files(renaming, catalog, replace)
        rewritten = _rewritten(renaming, catalog, replaced)
        is_listed = item.kind == "entry" and not item.is_left_out
        worked = is_listed and not broken_entries(catalog, [item.name])
        written = {renaming.moved(path): content for path, (_, content) in rewritten.items()}
        with changing_files(written, renaming.moves, replaced):
            if worked and (broken := broken_entries(Catalog(), [new.name])):
                raise Conflict(f"{item} needs {new}, and cannot replace it: {broken[new.name]}")
        return list(dict.fromkeys(user for user, _ in rewritten.values() if user != item))
