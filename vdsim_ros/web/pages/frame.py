"""What the pages share: the style, the header, buttons and error notices."""

from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from nicegui import events, ui

from vdsim_ros.errors import VdsimError
from vdsim_ros.web.guard import TOO_LARGE, UPLOAD_LIMIT

UNSAVED = "unsaved changes"
FIELD = "outlined dense options-dense hide-bottom-space"
ACCENT = "#4cc2ff"
LOGO = f"""<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" fill="none"
stroke="{ACCENT}" stroke-width="2.6" stroke-linecap="round">
<path d="M2 18C6 21 9 22 12 12S18 3 22 6"/></svg>"""
"""The logo, which is the curve of a tire's force over its slip."""
_STYLE = Path(__file__).with_name("style.css")
_PAGES = {"Drive": "/", "Parts": "/parts"}
_FIRST_CLICK = "(event) => event.detail < 2 && emit()"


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
    """Add a button. It ignores a double click's second, which may hit what has taken its place."""
    look = "unelevated text-color=dark" if main else "flat color=grey-4"
    made = ui.button(text, icon=icon).props(f"dense no-caps {look}")
    return made.on("click", lambda: on_click(), js_handler=_FIRST_CLICK)


def icon_button(
    name: str, icon: str, on_click: Callable[..., object], repeats: bool = False
) -> ui.button:
    """Add a button that shows its name only on hover. With `repeats`, every quick click counts."""
    made = button("", icon, (lambda: None) if repeats else on_click).classes("icon")
    made.props["aria-label"] = name
    return made.on_click(lambda: repeats and on_click()).tooltip(name)


def upload_button(
    text: str, suffixes: Iterable[str], take: Callable[[str, bytes], Awaitable[None]]
) -> None:
    """Add a button that uploads a file, and passes its name and content to `take`."""

    async def arrived(event: events.UploadEventArguments) -> None:
        content = await event.file.read()
        picker.reset()
        with ui.context.client.content, notifying_errors():
            await take(event.file.name, content)

    def refused(event: events.GenericEventArguments) -> None:
        name, check = event.args
        expected = f"type: expected one of {', '.join(accepted)}"
        notify_error(f"{name}: {expected if check == 'accept' else f'size: it is {TOO_LARGE}'}")

    accepted = list(dict.fromkeys(suffixes))
    picker = ui.upload(auto_upload=True, max_file_size=UPLOAD_LIMIT, on_upload=arrived)
    picker.props(f'accept="{",".join(accepted)}"').style("display: none")
    reason = "([first]) => emit(first.file.name, first.failedPropValidation)"
    picker.on("rejected", refused, js_handler=reason)
    # A browser opens its file dialog only within the click itself.
    click = f"() => getElement({picker.id}).$refs.qRef.pickFiles()"
    button(text, "upload", lambda: None).on("click", js_handler=click)


def notify_error(problem: object) -> None:
    """Show an error as a notification, which stays until it is dismissed."""
    dismiss = {"label": "Dismiss", "color": "dark", "noCaps": True}
    ui.notify(
        str(problem),
        type="negative",
        multi_line=True,
        timeout=0,
        textColor="dark",
        actions=[dismiss],
    )


@contextmanager
def notifying_errors() -> Iterator[None]:
    """Show any `VdsimError` from this block as a notification, instead of raising it."""
    try:
        yield
    except VdsimError as error:
        notify_error(error)
