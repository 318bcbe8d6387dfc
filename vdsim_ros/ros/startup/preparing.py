"""The compiling of the kernel and the message packages in parallel, ahead of their first use."""

import importlib
import multiprocessing
import pkgutil
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

from vdsim_ros import physics
from vdsim_ros.gc_control import no_collection
from vdsim_ros.machine import cores
from vdsim_ros.physics.jit.cache import EntryPoint
from vdsim_ros.ros.startup.ros_setup import prepare_ros
from vdsim_ros.ros.startup.stand_in.prefix import on_wheels
from vdsim_ros.topics.processes import end_with_parent

_MESSAGES = ("", "message packages")  # the one job that is not an entry point's module and name


def _entries() -> list[tuple[str, str]]:
    """Return the module and name of each kernel entry point, with the slowest to compile first."""
    found = {
        id(value): (module.name, name)
        for module in pkgutil.walk_packages(physics.__path__, f"{physics.__name__}.")
        for name, value in vars(importlib.import_module(module.name)).items()
        if isinstance(value, EntryPoint)
    }
    return sorted(found.values(), key=lambda entry: (entry[1] != "SPATIAL", entry[1] != "PLANAR"))


def _prepare(job: tuple[str, str]) -> str:
    """Do one job, and return its name in words."""
    module, name = job
    if job == _MESSAGES:
        prepare_ros()
    else:
        getattr(importlib.import_module(module), name).load()
    return name.lower().replace("_", " ")


def prepare_all() -> Iterator[str]:
    """Compile everything, and yield the name of each part when it is ready."""
    jobs = _entries()
    if on_wheels():
        jobs.insert(2, _MESSAGES)
    workers = min(cores(), 4)  # each takes up to 700 MB
    with ProcessPoolExecutor(
        workers, multiprocessing.get_context("spawn"), end_with_parent
    ) as pool:
        yield from pool.map(_prepare, jobs)


def prepare_demo() -> None:
    """Compile the body of the demo's cars. `scripts/run` starts this beside the first demo."""
    end_with_parent()
    with no_collection():
        _prepare((f"{physics.__name__}.entry_points", "PLANAR"))
