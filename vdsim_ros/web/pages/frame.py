"""What the pages share: the style, the header, buttons, dialogs and error notices."""

from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from nicegui import events, ui

from vdsim_ros.errors import VdsimError
from vdsim_ros.web.guard import TOO_LARGE, UPLOAD_LIMIT

UNSAVED = "unsaved changes"
ACCENT = "#4cc2ff"
LOGO = f"""<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" fill="none"
stroke="{ACCENT}" stroke-width="2.6" stroke-linecap="round">
<path d="M2 18C6 21 9 22 12 12S18 3 22 6"/></svg>"""
"""The logo, which is the curve of a tire's force over its slip."""
_STYLE = Path(__file__).with_name("style.css")
_PAGES = {"Drive": "/", "Parts": "/parts"}


@contextmanager
def frame(page: str | None) -> Iterator[None]:
    """Add the style and the header, which holds the elements made within this block.

    `page` is the current tab; with None there are no tabs for pages.
    """
    ui.add_css(_STYLE.read_text())
    ui.colors(primary=ACCENT, dark="#1a1f27", dark_page="#0f1217", negative="#ff7b72")
    with ui.element("header").classes("top"):
        ui.html(LOGO, sanitize=False).classes("logo")
        ui.label("vdsim").classes("brand")
        for name, target in _PAGES.items() if page else ():
            ui.link(name, target).classes("tab current" if name == page else "tab")
        ui.link("API", "/api/docs", new_tab=True).classes("tab")
        ui.space()
        yield


def box(classes: str) -> ui.element:
    """Add a plain container with these CSS classes."""
    return ui.element().classes(classes)


def button(text: str, icon: str, on_click: Callable[..., object], main: bool = False) -> ui.button:
    look = "unelevated text-color=dark" if main else "flat color=grey-4"
    return ui.button(text, icon=icon, on_click=on_click).props(f"dense no-caps {look}")


def upload_button(
    text: str, suffixes: Iterable[str], take: Callable[[str, bytes], Awaitable[None]]
) -> None:
    """Add a button that uploads a file, and passes its name and content to `take`."""

    async def arrived(event: events.UploadEventArguments) -> None:
        content = await event.file.read()
        picker.reset()
        with notifying_errors():
            await take(event.file.name, content)

    accepted = ",".join(suffixes)
    picker = ui.upload(
        auto_upload=True,
        max_file_size=UPLOAD_LIMIT,
        on_upload=arrived,
        on_rejected=lambda: notify_error(f"expected one of {accepted}, and not {TOO_LARGE}"),
    )
    picker.props(f'accept="{accepted}"').style("display: none")
    # A browser opens its file dialog only within the click itself.
    click = f"() => getElement({picker.id}).$refs.qRef.pickFiles()"
    button(text, "upload", lambda: None).on("click", js_handler=click)


def notify_error(problem: object) -> None:
    """Show an error as a notification."""
    ui.notify(str(problem), type="negative", multi_line=True, timeout=10_000, text_color="dark")


@contextmanager
def notifying_errors() -> Iterator[None]:
    """Show any `VdsimError` from this block as a notification, instead of raising it."""
    try:
        yield
    except VdsimError as error:
        notify_error(error)


def ask_name(title: str, label: str, value: str, take: Callable[[str], Awaitable[None]]) -> None:
    """Ask for a name in a dialog, which stays open for as long as `take` refuses the answer."""

    async def confirm() -> None:
        try:
            await take((answer.value or "").strip())
        except VdsimError as error:
            problem.text = str(error)
        else:
            dialog.close()

    with ui.context.client.content, ui.dialog(value=True) as dialog, ui.card().classes("ask"):
        ui.label(title).classes("title")
        answer = ui.input(label, value=value).props("outlined dense autofocus")
        answer.on("keydown.enter", confirm)
        problem = ui.label().classes("problem")
        with box("line end"):
            button("Cancel", "close", dialog.close)
            button("OK", "check", confirm, main=True)


async def may_discard(unsaved: bool, name: str) -> bool:
    """Tell whether to go on, after asking the user if `name` has unsaved changes."""
    if not unsaved:
        return True
    with ui.context.client.content, ui.dialog() as dialog, ui.card().classes("ask"):
        ui.label(f"{name} has unsaved changes.")
        with box("line end"):
            button("Discard them", "delete_outline", lambda: dialog.submit(True))
            button("Keep editing", "edit", lambda: dialog.submit(False), main=True)
    return bool(await dialog)
