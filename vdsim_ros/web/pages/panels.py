"""The panels of charts beside a part's form. Each returns the function that draws new values."""

import math
from collections.abc import Callable
from typing import Any

from nicegui import ui

from vdsim_ros.analysis.engine_curves import full_load_curve, regeneration_limit
from vdsim_ros.physics.constants import GRAVITY
from vdsim_ros.runs.summary import ASSIST_NAMES
from vdsim_ros.sim.vehicle.handling import handling_of
from vdsim_ros.sim.vehicle.packing.parts import RPM, packed_parts
from vdsim_ros.spec.core.keys import Model
from vdsim_ros.spec.vehicle.kinematics import Kinematics
from vdsim_ros.spec.vehicle.parts import Drivetrain, Parts
from vdsim_ros.spec.vehicle.tire import TireKeys
from vdsim_ros.web.pages.charts import InteractiveChart
from vdsim_ros.web.pages.frame import box
from vdsim_ros.web.pages.suspension import axle_panel, corner_panel
from vdsim_ros.web.pages.tire import tire_panel

Draw = Callable[[Any], None]


def _drivetrain_panel() -> Draw:
    torque_chart = InteractiveChart("Torque at the crank (N·m)", "rpm")
    power_chart = InteractiveChart("Power at the crank (kW)", "rpm")

    def draw(part: Drivetrain) -> None:
        rpm, full_load = full_load_curve(part)
        torques = {"full load": full_load}
        if part.electric.enabled:
            torques["regeneration"] = -regeneration_limit(part, rpm)
        torque_chart.draw({name: (rpm, each) for name, each in torques.items()})
        power_chart.draw({name: (rpm, each * rpm * RPM / 1000) for name, each in torques.items()})

    return draw


def _vehicle_panel() -> Draw:
    facts = box("card facts wide")
    draw_axles = axle_panel()

    def draw(parts: Parts) -> None:
        found = handling_of(packed_parts(parts, "L2"))
        rows = {
            "Axle loads": "{:.0f} N front, {:.0f} N rear".format(*found.axle_loads),
            "Cornering stiffness": "{:.0f} and {:.0f} N/rad".format(*found.cornering_stiffnesses),
            "Understeer gradient": f"{math.degrees(found.understeer * GRAVITY):.2f} °/g, from "
            "the tires' slopes "
            "and steering compliance alone",
            "Turning radius": f"{found.kerb_radius:.2f} m at the outer front wheel",
        }
        if parts.steering.skids:
            rows["Turning radius"] = "0 m, since it turns on the spot"
            del rows["Understeer gradient"]
        rows["Assists"] = ", ".join(ASSIST_NAMES[each] for each in parts.assists.enabled) or "none"
        with facts.clear():
            for name, text in rows.items():
                ui.label(name).classes("muted")
                ui.label(text)
        draw_axles(parts)

    return draw


_PANELS: dict[type[Model], Callable[[], Draw]] = {
    Parts: _vehicle_panel,
    Drivetrain: _drivetrain_panel,
    Kinematics: corner_panel,
    TireKeys: tire_panel,
}


def panel_for(values: Model) -> Draw:
    """Add the panel that suits a part or a blueprint, and return the function that draws it."""
    panel = _PANELS.get(type(values))
    return panel() if panel else lambda values: None
