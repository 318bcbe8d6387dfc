"""The 3D view with its plots. It runs in the browser, fed by `web/live.py`."""

from nicegui import ui
from nicegui.elements import scene

from vdsim_ros.web.pages.charts import PALETTE

_ = scene  # importing it offers its copy of three.js to the page


class LiveView(
    ui.element,
    component="view.js",
    dependencies=["vdsim_world.js", "vdsim_vehicle.js", "vdsim_actors.js", "vdsim_plots.js"],
):
    """The element of the 3D view. With `controls` it has play buttons and keyboard driving."""

    def __init__(self, controls: bool) -> None:
        super().__init__()
        self.props.update({"controls": controls, "palette": PALETTE})
