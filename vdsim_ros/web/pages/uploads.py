"""Uploading a scene's files, and the dialog in which they are renamed and removed."""

import asyncio
from collections.abc import Callable, Collection
from functools import partial
from pathlib import PurePath

from nicegui import ui

from vdsim_ros.errors import Taken
from vdsim_ros.spec.catalog import managing
from vdsim_ros.spec.catalog.usage import UPLOADS, Item, uploads, users_of
from vdsim_ros.web import store
from vdsim_ros.web.editing.drafts import follow_renaming
from vdsim_ros.web.files.uploads import ARCHIVE_SUFFIX
from vdsim_ros.web.pages.dialogs import ask_name, dialog, listed, may_remove, renaming_note
from vdsim_ros.web.pages.frame import box, button, icon_button, notifying_errors, upload_button


def _upload(name: str) -> Item:
    return Item("upload", UPLOADS + name)


def add_upload_button(kinds: Collection[str], take: Callable[[str], object]) -> None:
    """Add a button that stores a file of one of these kinds, and passes its path to `take`."""

    async def arrived(filename: str, content: bytes) -> None:
        async def keep(replace: bool, name: str) -> None:
            take(await asyncio.to_thread(store.add_file, name, content, replace, kind))

        try:
            await keep(False, filename)
        except Taken as error:
            anew, over = partial(keep, False), partial(keep, True)
            ask_name("That name is taken", "name", filename, anew, over, _upload, problem=error)

    kind = next(iter(kinds)) if len(kinds) == 1 else None
    suffixes = [each for kind in kinds for each in store.FILE_KINDS[kind][0]]
    upload_button("Upload", [*suffixes, ARCHIVE_SUFFIX], arrived)


def add_stored_file(item: Item, note: str, changed: Callable[[], object]) -> None:
    """Add a row for an upload or a pack's file, with the buttons that rename and remove it."""

    async def rename(replace: bool, name: str) -> None:
        await asyncio.to_thread(managing.rename, item, name, replace)
        if item.kind == "upload":
            follow_renaming(item, managing.renamed(item, name).name)
        changed()

    def ask_rename() -> None:
        take, over = partial(rename, False), partial(rename, True)
        holder, offer = partial(managing.renamed, item), PurePath(item.name)
        name = offer.name if item.kind == "upload" else offer.stem
        ask_name(f"Rename {item}", "name", name, take, over, holder, renaming_note(item))

    async def remove() -> None:
        with ui.context.client.content, notifying_errors():
            if await may_remove(item):
                managing.remove(item, force=True)
                changed()

    with box("line stored-file"):
        with box("about"):
            ui.label(item.name.removeprefix(UPLOADS))
            ui.label(note).classes("muted")
        icon_button(f"Rename {item.name}", "drive_file_rename_outline", ask_rename)
        icon_button(f"Remove {item.name}", "delete_outline", remove)


def show_uploads() -> None:
    """Open the dialog that lists the uploads with what uses them."""

    def fill() -> None:
        with rows.clear():
            for item in (Item("upload", name) for name in uploads()):
                users = listed(users_of(item))
                add_stored_file(item, f"used by {users}" if users else "not used", fill)
            if not rows.default_slot.children:
                ui.label("Nothing has been uploaded.").classes("muted")

    with dialog("Uploaded files") as opened:
        ui.label("To replace a file, upload another of the same name.").classes("muted")
        rows = box("rows")
        with box("line end"):
            add_upload_button(store.FILE_KINDS, lambda path: fill())
            button("Close", "close", opened.close, main=True)
    fill()
