"""A vehicle dynamics simulator for ROS 2."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from vdsim_ros import gym_registration, old_imports
from vdsim_ros.errors import InputError, SimulationError, VdsimError

if TYPE_CHECKING:
    from vdsim_ros.analysis.fit.fitting import compare, fit
    from vdsim_ros.sim.batch import Batch
    from vdsim_ros.sim.experiment import Experiment, Result, Tire, Vehicle
    from vdsim_ros.sim.simulation import Simulation

__version__ = "0.3.0"
__all__ = [
    "Batch",
    "Experiment",
    "InputError",
    "Result",
    "Simulation",
    "SimulationError",
    "Tire",
    "VdsimError",
    "Vehicle",
    "compare",
    "fit",
]

old_imports.install()
gym_registration.install()


def __getattr__(name: str) -> Any:
    """Import numba only when a class that needs it is asked for."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name in ("compare", "fit"):
        return getattr(import_module(f"{__name__}.analysis.fit.fitting"), name)
    module = name.lower() if name in ("Batch", "Simulation") else "experiment"
    return getattr(import_module(f"{__name__}.sim.{module}"), name)
