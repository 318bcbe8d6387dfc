"""The drafts of all scenes, parts and blueprints, and keeping them in step with what is stored."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from vdsim_ros.errors import VdsimError
from vdsim_ros.spec.catalog.index import pack_folder, reserved_scene_names, saved_scenes
from vdsim_ros.spec.catalog.managing import renamed_references
from vdsim_ros.spec.catalog.references import DocumentKind
from vdsim_ros.spec.catalog.usage import Item
from vdsim_ros.web import library, store
from vdsim_ros.web.editing.edits import Edits, draft_files
from vdsim_ros.web.editing.scene_changes import free_name


def _stored_entry(identifier: str) -> store.Draft:
    document, revision, _ = library.written(identifier)
    return store.Draft(identifier, document, revision)


_READERS: dict[DocumentKind, Callable[[str], store.Draft]] = {
    "scene": store.open_draft,
    "entry": _stored_entry,
}


def edits_of(item: Item, first: store.Draft | None = None) -> Edits:
    """Return the draft of a scene, a part or a blueprint. One that is new begins as `first`."""
    return Edits(item.kind, item.name, _READERS[item.kind], first)


def _drafts(kind: DocumentKind) -> Iterator[Edits]:
    for name in draft_files(kind):
        with suppress(VdsimError):
            yield Edits(kind, name, _READERS[kind])


def unsaved_names(kind: DocumentKind) -> list[str]:
    """Return the names of the scenes, or of the entries, that have unsaved changes."""
    return [edits.name for edits in _drafts(kind) if edits.unsaved]


def latest_scene() -> str | None:
    """Return the name of the scene that was saved or edited last, if there is one."""
    drafts = draft_files("scene")
    files = [*saved_scenes().items(), *((name, drafts[name]) for name in unsaved_names("scene"))]
    return max(files, key=lambda each: each[1].stat().st_mtime_ns)[0] if files else None


def under_a_free_name(draft: store.Draft) -> store.Draft:
    """Return a scene that is not stored yet under a name that no other has.

    If a draft has begun from the very same text, it gets that draft's name, and so its edits.
    """
    for edits in _drafts("scene"):
        if draft.text and edits.draft.text == draft.text and not edits.is_stored:
            return replace(draft, name=edits.name)
    taken = [*reserved_scene_names(), *saved_scenes(), *draft_files("scene")]
    name = free_name(draft.name[:55], taken, 2) if draft.name in taken else draft.name
    return replace(draft, name=name)


def follow_renaming(item: Item, name: str | None) -> None:
    """Have the drafts follow an item that was given a new name, or was removed if that is None.

    The draft of a removed item stays if it has unsaved changes.
    """
    if item.kind in _READERS and item.name in draft_files(item.kind):
        edits = edits_of(item)
        if name is not None:
            edits.move(name)
            edits.rewrite(lambda each: each | ({"id": name} if item.kind == "entry" else {}))
        elif not edits.unsaved:
            edits.discard()
    if name is not None:
        for edits in (each for kind in _READERS for each in _drafts(kind)):
            edits.rewrite(
                partial(renamed_references, kind_of_document=edits.kind, item=item, new_name=name)
            )


def stored_files_state() -> list[tuple[str, int]]:
    """Return a value that changes whenever a pack's file or an upload does."""
    found = []
    for path in (*pack_folder().glob("**/*"), *store.scene_folder().glob("files/**/*")):
        with suppress(OSError):  # it was removed meanwhile
            found.append((str(path), path.stat().st_mtime_ns))
    return found
