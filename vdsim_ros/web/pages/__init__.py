"""The workbench's pages. NiceGUI keeps them in globals, so a process has one set."""

from fastapi import FastAPI
from nicegui import ui

from vdsim_ros.web.pages.frame import LOGO, frame
from vdsim_ros.web.pages.parts import PartsPage
from vdsim_ros.web.pages.scene import ScenePage
from vdsim_ros.web.pages.view import LiveView
from vdsim_ros.web.session import WorkbenchSession


def _mount(app: FastAPI) -> None:
    ui.run_with(
        app,
        title="vdsim",
        favicon=LOGO,
        dark=True,
        tailwind=False,
        reconnect_timeout=30,
        binding_refresh_interval=None,
        show_welcome_message=False,
    )


def add_workbench(app: FastAPI, session: WorkbenchSession) -> None:
    """Add the pages that edit and play scenes and edit parts."""

    @ui.page("/")
    def scene() -> None:
        ScenePage(session)

    @ui.page("/parts")
    def parts(id: str = "tire.default_pacejka") -> None:
        PartsPage(id)

    _mount(app)


def add_watcher(app: FastAPI, name: str) -> None:
    """Add the single page that shows the running scene `name`, with no controls."""

    @ui.page("/")
    def watch() -> None:
        with frame(None):
            ui.label(f"{name}, live from ROS").classes("muted")
        with ui.element().classes("workspace"):
            LiveView(controls=False)

    _mount(app)
