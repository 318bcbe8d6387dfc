"""The 3D view with its plots. It runs in the browser, fed by `web/live.py`."""

import asyncio
from pathlib import Path
from typing import NamedTuple

from nicegui import events, ui
from nicegui.elements import scene

from vdsim_ros.web.pages.plots.charts import PALETTE

_ = scene  # importing it offers its copy of three.js to the page
_STYLE = Path(__file__).with_name("live") / "view.css"


class PickedPlace(NamedTuple):
    """A point on the ground in the scene's coordinates, in metres."""

    x: float
    y: float
    z: float
    yaw: float | None
    """The heading in radians from +x, or None if the user has clicked without dragging."""


class LiveView(ui.element, component="live/view.js", dependencies=["live/vdsim_*.js"]):
    """The element of the 3D view. With `controls` it has play buttons and keyboard driving."""

    def __init__(self, controls: bool) -> None:
        super().__init__()
        ui.add_css(_STYLE.read_text())
        self.props.update({"controls": controls, "palette": PALETTE, "question": None})
        self._questions = 0
        self._answer: asyncio.Future[PickedPlace | None] | None = None
        self.on("picked", self._take_place)

    async def pick(self, prompt: str) -> PickedPlace | None:
        """Show a prompt, and return the place that the user clicks.

        The result is None if the user cancels, if the page closes, or if this is called again.
        """
        self._settle(None)
        answer: asyncio.Future[PickedPlace | None] = asyncio.Future()
        self._answer = answer
        self._questions += 1
        self.props["question"] = {"number": self._questions, "prompt": prompt}
        self.update()
        try:
            return await answer
        finally:
            if self._answer is answer and not self.is_deleted:
                self.props["question"] = None
                self.update()

    def follow(self) -> None:
        """Put the camera back at the vehicle, wherever the user has moved it."""
        self.run_method("aim")

    def _take_place(self, event: events.GenericEventArguments) -> None:
        if event.args["number"] == self._questions:
            self._settle(PickedPlace(**place) if (place := event.args["place"]) else None)

    def _settle(self, place: PickedPlace | None) -> None:
        if self._answer and not self._answer.done():
            self._answer.set_result(place)

    def _handle_delete(self) -> None:
        self._settle(None)
        super()._handle_delete()
