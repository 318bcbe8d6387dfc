"""Uploading a scene's files, and the dialog in which they are renamed and removed."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from pathlib import PurePath

from nicegui import ui

from vdsim_ros.errors import Taken
from vdsim_ros.spec.catalog import managing
from vdsim_ros.spec.catalog.usage import Item, users_of
from vdsim_ros.web import store
from vdsim_ros.web.editing.drafts import follow_renaming
from vdsim_ros.web.pages.dialogs import ask_name, dialog, listed, may_remove, usage
from vdsim_ros.web.pages.frame import box, button, icon_button, notifying_errors, upload_button


def _upload(name: str) -> Item:
    return Item("upload", f"files/{name}")


async def offering_to_replace(
    name: str, keep: Callable[[bool, str], Awaitable[None]], holder: Callable[[str], Item]
) -> None:
    """Call `keep` without replacing. If the name is taken, ask whether to replace or to rename."""
    try:
        await keep(False, name)
    except Taken as error:
        take, over = partial(keep, False), partial(keep, True)
        ask_name("That name is taken", "name", name, take, over, holder, problem=error)


def add_upload_button(kinds: Iterable[str], take: Callable[[str], object]) -> None:
    """Add a button that stores a file of one of these kinds, and passes its path to `take`."""

    async def arrived(filename: str, content: bytes) -> None:
        async def keep(replace: bool, name: str) -> None:
            take(await asyncio.to_thread(store.add_file, name, content, replace))

        await offering_to_replace(filename, keep, _upload)

    upload_button("Upload", [each for kind in kinds for each in store.FILE_KINDS[kind][0]], arrived)


def show_uploads() -> None:
    """Open the dialog that lists the uploads with what uses them."""

    def fill() -> None:
        with rows.clear():
            for item in managing.uploads():
                with box("line upload"):
                    with box("about"):
                        ui.label(PurePath(item.name).name)
                        ui.label(listed(users_of(item)) or "not used").classes("muted")
                    icon_button(f"Rename {item.name}", "edit", partial(ask_rename, item))
                    icon_button(f"Remove {item.name}", "delete_outline", partial(remove, item))
            if not rows.default_slot.children:
                ui.label("Nothing has been uploaded.").classes("muted")

    def ask_rename(item: Item) -> None:
        async def rename(replace: bool, name: str) -> None:
            managing.rename(item, _upload(name).name, replace)
            follow_renaming(item, _upload(name).name)
            fill()

        take, over = partial(rename, False), partial(rename, True)
        note = f"{usage(item)} Whatever uses it is changed to the new name."
        ask_name(f"Rename {item}", "name", PurePath(item.name).name, take, over, _upload, note)

    async def remove(item: Item) -> None:
        with rows.client.content, notifying_errors():
            if await may_remove(item):
                managing.remove(item, force=True)
                fill()

    with dialog("Uploaded files", "ask uploads") as opened:
        ui.label("To replace a file, upload another of the same name.").classes("muted")
        rows = box("rows")
        with box("line end"):
            add_upload_button(store.FILE_KINDS, lambda path: fill())
            button("Close", "close", opened.close, main=True)
    fill()
