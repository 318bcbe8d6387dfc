"""The drafts of all scenes, parts and blueprints, and keeping them in step with what is stored."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from vdsim_ros.errors import VdsimError
from vdsim_ros.spec.catalog.index import pack_folder
from vdsim_ros.spec.catalog.managing import renamed_references
from vdsim_ros.spec.catalog.usage import Item
from vdsim_ros.web import library, store
from vdsim_ros.web.editing.edits import Edits, draft_files


def _stored_entry(identifier: str) -> store.Draft:
    document, revision, _ = library.written(identifier)
    return store.Draft(identifier, document, revision)


_READERS = {"scene": store.open_draft, "entry": _stored_entry}


def edits_of(item: Item, first: store.Draft | None = None) -> Edits:
    """Return the draft of a scene, a part or a blueprint. One that is new begins as `first`."""
    return Edits(item.kind, item.name, _READERS[item.kind], first)


def _drafts(kind: str) -> Iterator[Edits]:
    for name in draft_files(kind):
        with suppress(VdsimError):
            yield Edits(kind, name, _READERS[kind])


def unsaved_names(kind: str) -> list[str]:
    """Return the names of the scenes, or of the entries, that have unsaved changes."""
    return [edits.name for edits in _drafts(kind) if edits.unsaved]


def follow_renaming(item: Item, name: str | None) -> None:
    """Have the drafts follow an item that was given a new name, or was removed if that is None."""
    if item.kind in _READERS and item.name in draft_files(item.kind):
        edits = edits_of(item)
        edits.discard() if name is None else edits.move(name)
    if name is not None:
        for edits in (each for kind in _READERS for each in _drafts(kind)):
            edits.rewrite(partial(renamed_references, kind=edits.kind, item=item, new_name=name))


def stored_files_state() -> list[tuple[str, int]]:
    """Return a value that changes whenever a pack's file or an upload does."""
    found = []
    for path in (*pack_folder().glob("**/*"), *store.scene_folder().glob("files/**/*")):
        with suppress(OSError):  # it was removed meanwhile
            found.append((str(path), path.stat().st_mtime_ns))
    return found
