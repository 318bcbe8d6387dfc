"""These helpers drive one vehicle, and find the data that it is compared with."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from vdsim_ros import Experiment, Simulation, Vehicle

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "test" / "data"
G = 9.81
WHEELS = ("fl", "fr", "rl", "rr")
LEVELS = ("K", "L1", "L2", "L3", "L4", "L5")
SPATIAL = LEVELS[3:]
BLUEPRINTS = ("sedan", "sports", "suv", "van", "formula_student", "robot", "f1tenth")
TIRE_MODES = {
    f"{backend}-{'lugre' if lugre else 'legacy'}": {
        "tire.backend": backend,
        "tire.lugre.enabled": lugre,
    }
    for backend in ("mf96", "linear")
    for lugre in (True, False)
}
SYNTHETIC_TIR = ROOT / "catalog/parts/tire/synthetic.tir"
BACKENDS = {name: {"tire.backend": name} for name in ("mf96", "linear", "magic_formula")}
BACKENDS["magic_formula"] |= {"tire.tir_path": SYNTHETIC_TIR}
CONTACTS = {
    "lugre": {},
    "legacy": {"tire.lugre.enabled": False},
    "lugre-belt": {"tire.belt.enabled": True},
    "legacy-belt": {"tire.lugre.enabled": False, "tire.belt.enabled": True},
    "unified": {"tire.lugre.enabled": False, "tire.dynamic_mode": "unified"},
}
TIRE_STACK = {f"{a}-{b}": BACKENDS[a] | CONTACTS[b] for a in BACKENDS for b in CONTACTS}
NO_LOSSES = {
    "chassis.drag_area": 0,
    "chassis.downforce_area_front": 0,
    "chassis.downforce_area_rear": 0,
    "tire.rolling_resistance": 0,
    "drivetrain.engine_braking_torque": 0,
}
NO_LAG = {
    "steering.time_constant": 0,
    "steering.max_rate": None,
    "brakes.time_constant": 0,
    "drivetrain.time_constant": 0,
}
NO_HARDPOINTS = {"parts.kinematics": "none"}
NO_ALIGNMENT = {"suspension.camber": 0, "suspension.toe": 0} | NO_HARDPOINTS

SEDAN = Vehicle.preset("sedan").checked()

every_level = pytest.mark.parametrize("level", LEVELS)
slipping_levels = pytest.mark.parametrize("level", LEVELS[1:])
ground_hugging_levels = pytest.mark.parametrize("level", LEVELS[:3])
spatial_levels = pytest.mark.parametrize("level", SPATIAL)
every_blueprint = pytest.mark.parametrize("blueprint", BLUEPRINTS)
every_tire = pytest.mark.parametrize("tire", TIRE_MODES.values(), ids=TIRE_MODES)


def whole_tire_stack(levels=LEVELS):
    """Parametrize a test with every tire combination at L2 and L3, and the plain ones elsewhere."""
    cases = [
        pytest.param(level, tire, id=f"{level}-{name}")
        for level in levels
        for name, tire in (TIRE_STACK if level in ("L2", "L3") else TIRE_MODES).items()
    ]
    return pytest.mark.parametrize(("level", "tire"), cases)


@cache
def _shipped(blueprint):
    """Return a shipped vehicle, checked once here. Each simulation reads and checks it again."""
    return Vehicle.preset(blueprint)


def experiment(level="L2", *settings, blueprint="sedan", start=None, terrain=None, **driver):
    """Return an experiment. `settings` are dicts for `--set`; other keywords go to the driver."""
    vehicle = _shipped(blueprint) if blueprint in BLUEPRINTS else blueprint
    setup = Experiment().vehicle(vehicle).level(level).start(**start or {})
    for each in settings:
        setup = setup.set(each)
    return (setup.maneuver(driver) if driver else setup).terrain(**terrain or {})


def drive(seconds, *args, **kwargs):
    """Run an `experiment` for some seconds, and return its signals."""
    return experiment(*args, **kwargs).duration(seconds).run()


def lone(scene=None, blueprint="sedan", **entry):
    """Return a simulation of `ego` alone, from the keys of its fleet entry."""
    return Simulation(
        {**(scene or {}), "fleet": [{"name": "ego", "blueprint": blueprint, **entry}]}
    )


def recorded(sim, seconds, name="ego"):
    """Advance a simulation, and return a vehicle's signals over that time by name."""
    rows = np.concatenate([piece[name] for piece in sim.record(seconds)])
    return dict(zip(sim.cars[name].signals, rows.T, strict=True))


def wheels(result, signal):
    """Return a per-wheel signal as rows of fl, fr, rl and rr."""
    return np.stack([result[f"{signal}_{wheel}"] for wheel in WHEELS], axis=-1)


def at(result, signal, time):
    """Return the value of a signal at a time, interpolated between ticks."""
    return float(np.interp(time, result["t"], result[signal]))


def travelled(result):
    """Return each row's distance from the position in the first row."""
    return np.sqrt(sum((result[axis] - result[axis][0]) ** 2 for axis in "xyz"))


def reference(name):
    """Return the path of a file of other people's data, which is never copied into the project."""
    folder = Path(os.environ.get("VDSIM_REFERENCE_DATA", ROOT.parent / "shared" / "reference"))
    if not (folder / name).exists():
        problem = f"no reference data at {folder / name}; set VDSIM_REFERENCE_DATA"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(problem)
    return folder / name
