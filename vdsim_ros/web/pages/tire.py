"""The tire panel: steady curves at three loads."""

from collections.abc import Callable

import numpy as np
from nicegui import ui

from vdsim_ros.analysis.tire_curves import envelope, steady_forces, usual_load
from vdsim_ros.spec.vehicle.tire import TireKeys
from vdsim_ros.web.pages.charts import InteractiveChart

_LOAD_SHARES = (0.5, 1.0, 1.5)
_KAPPA, _ALPHA_DEG = np.linspace(-1, 1, 121) ** 3, np.linspace(-20, 20, 81)


def conditions_of(tire: TireKeys) -> str:
    """Return the conditions that the curves hold for, where a vehicle's may differ."""
    notes = ["The curves are for steady rolling, upright, on a road with a friction factor of 1."]
    if tire.backend == "mf96" and tire.load_sensitivity and not tire.nominal_load:
        notes.append(
            f"They take {usual_load(tire):.5g} N as the nominal load, where a vehicle takes its "
            "static wheel load."
        )
    if tire.temperature.enabled and tire.temperature.grip_loss:
        notes.append("The tread is at its optimum temperature; a colder or hotter one grips less.")
    if tire.lugre.enabled:
        notes.append("LuGre's viscous friction adds to them while the tire slides.")
    return " ".join(notes)


def tire_panel() -> Callable[[TireKeys], None]:
    """Add a tire's four charts, and return the function that draws a tire in them."""
    lateral = InteractiveChart("Side force (N)", "Slip angle (°)")
    longitudinal = InteractiveChart("Forward force (N)", "Slip ratio")
    aligning = InteractiveChart("Aligning moment (N·m)", "Slip angle (°)")
    combined = InteractiveChart("Limit of forward force (N)", "Side force (N)")
    conditions = ui.label().classes("muted wide")

    def draw(tire: TireKeys) -> None:
        conditions.text = conditions_of(tire)
        loads = {f"{(load := share * usual_load(tire)):.5g} N": load for share in _LOAD_SHARES}
        turned = {
            name: steady_forces(tire, loads[name], 0, np.radians(_ALPHA_DEG)) for name in loads
        }
        lateral.draw({name: (_ALPHA_DEG, forces.fy) for name, forces in turned.items()})
        aligning.draw({name: (_ALPHA_DEG, forces.mz) for name, forces in turned.items()})
        longitudinal.draw(
            {name: (_KAPPA, steady_forces(tire, loads[name], _KAPPA).fx) for name in loads}
        )
        combined.draw({name: envelope(tire, load, points=60)[::-1] for name, load in loads.items()})

    return draw
