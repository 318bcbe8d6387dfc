"""The `vdsim` command with one more page, /view: the 3D view beside a panel that uses it."""

import json

from nicegui import ui

from vdsim_ros.cli.main import main
from vdsim_ros.web.pages.frame import box, frame
from vdsim_ros.web.pages.view import LiveView


@ui.page("/view")
def page():
    async def place():
        answer = await view.pick("Click where the vehicle is to start")
        with side:
            ui.label(json.dumps(answer and answer._asdict())).classes("answer")

    with frame(None):
        pass
    with box("workspace"):
        with box("").style("width: 370px; flex: none") as side:
            ui.input("Name")
            ui.button("Place", on_click=place)
            ui.button("Ask", on_click=lambda: dialog.open())
        view = LiveView(controls=True)
    with ui.dialog() as dialog, ui.card():
        ui.button("Close", on_click=dialog.close)


if __name__ == "__main__":
    main()
