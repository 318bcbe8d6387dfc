"""The questions that the pages ask: for a name, before replacing, and before removing."""

from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager

from nicegui import ui

from vdsim_ros.errors import NotFound, Taken, VdsimError
from vdsim_ros.spec.catalog.usage import Item, users_of
from vdsim_ros.web.editing.problems import in_words
from vdsim_ros.web.pages.frame import box, button

_MOST_NAMED = 12


@contextmanager
def dialog(title: str, classes: str = "ask") -> Iterator[ui.dialog]:
    """Open a dialog that holds the elements made within this block."""
    with ui.context.client.content, ui.dialog(value=True) as opened, ui.card().classes(classes):
        ui.label(title).classes("title")
        yield opened


def listed(items: Iterable[object]) -> str:
    """Return some names as one text, which counts those that are too many to name."""
    names = list(map(str, items))
    rest = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + f" and {rest} more" * (rest > 0)


def usage(item: Item) -> str:
    """Return a sentence that names what uses an item."""
    try:
        users = users_of(item)
    except NotFound:  # it is only a draft
        users = []
    return f"It is used by {listed(users)}." if users else "Nothing else that is saved uses it."


def renaming_note(item: Item) -> str:
    """Return what to tell a user who is about to rename an item."""
    return f"{usage(item)} Whatever uses it is changed to the new name."


def ask_name(
    title: str,
    label: str,
    value: str,
    take: Callable[[str], Awaitable[None]],
    replace: Callable[[str], Awaitable[None]] | None = None,
    holder: Callable[[str], Item] | None = None,
    note: str = "",
    problem: VdsimError | None = None,
) -> None:
    """Ask for a name in a dialog, which stays open for as long as `take` refuses the answer.

    If the name is taken, it offers to `replace` what has it, and names what uses that `holder`.
    `problem` is why `value` itself has been refused already.
    """

    def name() -> str:
        return str(answer.value or "").strip()

    def show(error: VdsimError | None) -> None:
        replacing.visible = isinstance(error, Taken) and replace is not None
        refusal.text = in_words(str(error or ""))
        if replacing.visible and holder:
            refusal.text = f"There is {holder(name())} already. {usage(holder(name()))}"

    async def attempt(action: Callable[[str], Awaitable[None]] | None) -> None:
        try:
            await (action or take)(name())
        except VdsimError as error:
            show(error)
        else:
            opened.close()

    with dialog(title) as opened:
        ui.label(note).classes("muted").set_visibility(bool(note))
        answer = ui.input(label, value=value).props("outlined dense autofocus")
        answer.on_value_change(lambda: show(None)).on("keydown.enter", lambda: attempt(take))
        refusal = ui.label().classes("problem")
        with box("line end"):
            button("Cancel", "close", opened.close)
            replacing = button("Replace it", "swap_horiz", lambda: attempt(replace))
            button("OK", "check", lambda: attempt(take), main=True)
    show(problem)


async def confirmed(title: str, text: str, verb: str, icon: str) -> bool:
    """Tell whether the user agrees to what `verb` does, after reading `text`."""
    with dialog(title) as opened:
        ui.label(text).classes("sentences")
        with box("line end"):
            button(verb, icon, lambda: opened.submit(True))
            button("Cancel", "close", lambda: opened.submit(False), main=True)
    return bool(await opened)


async def may_remove(item: Item) -> bool:
    """Tell whether the user wants an item removed, after learning what uses it."""
    text = f"{usage(item)} This cannot be undone."
    return await confirmed(f"Remove {item}?", text, "Remove it", "delete_outline")
