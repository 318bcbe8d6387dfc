"""The drafts of all scenes, parts and blueprints, and keeping them in step with what is stored."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from vdsim_ros.errors import Taken, VdsimError
from vdsim_ros.spec.catalog.editing import listing_of, revision_of
from vdsim_ros.spec.catalog.index import Catalog, pack_folder, reserved_scene_names, saved_scenes
from vdsim_ros.spec.catalog.managing import renamed_references
from vdsim_ros.spec.catalog.references import DocumentKind
from vdsim_ros.spec.catalog.usage import UPLOADS, Item
from vdsim_ros.spec.core.yaml_text import read_yaml
from vdsim_ros.web import store
from vdsim_ros.web.editing.edits import Edits, draft_files
from vdsim_ros.web.editing.scene_changes import free_name

FilesState = tuple[tuple[str, int, int, int], ...]
"""The path, the inode, the time of change and the size of each of some files."""


def state_of(paths: Iterable[str | Path]) -> FilesState:
    """Return a value that changes whenever one of these files does."""
    found = []
    for path in paths:
        with suppress(OSError):  # there is no such file
            status = os.stat(path)
            found.append((str(path), status.st_ino, status.st_mtime_ns, status.st_size))
    return tuple(sorted(found))


def _files_under(folder: Path) -> Iterator[str]:
    """Yield the files in a folder and below it, and those in a folder that it links to."""
    for top in (folder, *filter(Path.is_symlink, folder.glob("*"))):
        for parent, _, names in os.walk(top):
            yield from (os.path.join(parent, name) for name in names if name[0] != ".")


def stored_files_state(below_scenes: str = UPLOADS) -> FilesState:
    """Return the state of the packs' files and of a folder in `scenes/`, without saved scenes."""
    files = {*_files_under(pack_folder()), *_files_under(store.scene_folder() / below_scenes)}
    return state_of(files - set(map(str, saved_scenes().values())))


# Each page asks for its stored document twice a second, so that is parsed only after a change.
@lru_cache(maxsize=1)
def _catalog_at(packs: FilesState) -> Catalog:
    return Catalog()


@lru_cache(maxsize=256)
def _stored_at(item: Item, path: Path, revision: str | None) -> store.Draft:
    if item.kind == "scene":
        return store.open_draft(item.name)
    return store.Draft(item.name, read_yaml(path).plain(), revision)


def _stored_scene(name: str) -> store.Draft:
    path = store.stored_scene(name)
    return _stored_at(Item("scene", name), path, revision_of(path))


def _stored_entry(identifier: str) -> store.Draft:
    path = listing_of(_catalog_at(state_of(_files_under(pack_folder()))), identifier).path
    return _stored_at(Item("entry", identifier), path, revision_of(path))


_READERS: dict[DocumentKind, Callable[[str], store.Draft]] = {
    "scene": _stored_scene,
    "entry": _stored_entry,
}


def edits_of(item: Item, first: store.Draft | None = None) -> Edits:
    """Return the draft of a scene, a part or a blueprint. One that is new begins as `first`."""
    return Edits(item.kind, item.name, _READERS[item.kind], first)


def _drafts(kind: DocumentKind, only: str | None = None) -> Iterator[Edits]:
    for name in (each for each in draft_files(kind) if only in (None, each)):
        with suppress(VdsimError):
            yield Edits(kind, name, _READERS[kind])


def unsaved_names(kind: DocumentKind) -> list[str]:
    """Return the names of the scenes, or of the entries, that have unsaved changes."""
    return [edits.name for edits in _drafts(kind) if edits.unsaved]


def latest_scene() -> str | None:
    """Return the name of the scene that was saved or edited last, if there is one."""
    drafts = draft_files("scene")
    files = [*saved_scenes().items(), *((name, drafts[name]) for name in unsaved_names("scene"))]
    times = [(time, name) for name, path in files for _, _, time, _ in state_of([path])]
    return max(times)[1] if times else None


def under_a_free_name(draft: store.Draft) -> store.Draft:
    """Return a scene that is not stored yet under a name that no other has.

    If a draft has begun from the very same text and files, it gets that draft's name and edits.
    """
    for edits in _drafts("scene"):
        if draft.text and edits.began_as(draft) and not edits.is_stored:
            return replace(draft, name=edits.name)
    taken = [*reserved_scene_names(), *saved_scenes(), *draft_files("scene")]
    name = free_name(draft.name[:55], taken, 2) if draft.name in taken else draft.name
    return replace(draft, name=name)


def check_not_drafted(item: Item) -> None:
    """Refuse a new name under which unsaved edits are kept, since renaming would drop those."""
    if item.kind in _READERS and item.name in unsaved_names(item.kind):
        raise Taken(f"{item.kind}: name: {item.name} has unsaved changes", item.name)


def follow_renaming(item: Item, name: str | None) -> None:
    """Have the drafts follow an item that was given a new name, or was removed if that is None.

    The draft of a removed item stays if it has unsaved changes.
    """
    for edits in _drafts(item.kind, item.name) if item.kind in _READERS else ():
        if name is not None:
            edits.move(name)
            edits.rewrite(lambda each: each | ({"id": name} if item.kind == "entry" else {}))
        elif not edits.unsaved:
            edits.discard()
    if name is not None and item.kind != "scene":  # nothing names a scene
        for edits in (each for kind in _READERS for each in _drafts(kind)):
            edits.rewrite(
                partial(renamed_references, kind_of_document=edits.kind, item=item, new_name=name)
            )
