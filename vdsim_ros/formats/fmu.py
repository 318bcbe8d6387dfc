"""FMI 2 and 3 co-simulation units (FMUs), loaded and stepped through FMPy.

Instantiating an FMU runs the FMU's own code in this process.
"""

import ctypes
import os
import shutil
import threading
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from vdsim_ros.errors import InputError, SimulationError, unknown
from vdsim_ros.formats.optional import import_optional
from vdsim_ros.formats.text import MEGABYTE, check_file

_load_lock = threading.Lock()  # FMPy changes the working directory while it loads a library
_last_logged = threading.local()


def _log_message(*arguments: Any) -> None:
    """Keep an FMU's latest warning or error for this thread.

    The arguments of the logger end in a status, a category and a message in both FMI versions.
    """
    status, _, message = arguments[-3:]
    if status > 0 and message:
        _last_logged.text = message.decode(errors="replace").strip()


def _cause(error: Exception) -> str:
    """Return and forget the FMU's last logged message, or else return the error's text."""
    return str(vars(_last_logged).pop("text", "") or error)


@cache
def _fmi2_callbacks() -> Any:
    """Return the FMI 2 callbacks.

    All instances share them, since FMPy's formatter of messages remembers only the latest.
    """
    from fmpy import calloc, fmi2, free

    callbacks = fmi2.fmi2CallbackFunctions()
    callbacks.logger = fmi2.fmi2CallbackLoggerTYPE(_log_message)
    callbacks.allocateMemory = fmi2.fmi2CallbackAllocateMemoryTYPE(calloc)
    callbacks.freeMemory = fmi2.fmi2CallbackFreeMemoryTYPE(free)
    with suppress(OSError):  # FMPy's logger proxy is not built for every platform
        from fmpy.logging import addLoggerProxy

        addLoggerProxy(ctypes.byref(callbacks))
    return callbacks


class Fmu:
    """An FMU's model description, and the folder into which its files are unpacked."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._fmpy = import_optional("fmpy", "fmi", path)
        try:
            self.description = self._fmpy.read_model_description(str(path), validate=False)
            self.version = int(self.description.fmiVersion.partition(".")[0])
        except Exception as error:
            raise InputError(f"{path}: not an FMU that can be read: {error}") from None
        if self.version not in (2, 3) or self.description.coSimulation is None:
            kind = f"FMI {self.version}" if self.description.coSimulation else "model exchange"
            raise InputError(f"{path}: expected FMI 2 or 3 co-simulation, but it is for {kind}")
        self.variables = {variable.name: variable for variable in self.description.modelVariables}
        self.folder = self.unpacked(self)

    def unpacked(self, owner: object) -> str:
        """Unpack the FMU into a new folder, which lasts as long as `owner`, and return it."""
        folder = mkdtemp(prefix="vdsim_ros-fmu-")
        weakref.finalize(owner, shutil.rmtree, folder, ignore_errors=True)
        try:
            self._fmpy.extract(str(self.path), folder)
        except Exception as error:
            raise InputError(f"{self.path}: cannot be unpacked: {error}") from None
        return folder

    def names(self, causality: str) -> list[str]:
        """Return the names of the scalar real variables of a causality, such as "input"."""
        return [
            name
            for name, variable in self.variables.items()
            if variable.causality == causality
            and variable.type in ("Real", "Float64")
            and not variable.dimensions
        ]

    def reference(self, name: str, causality: str) -> int:
        """Return the value reference of a scalar real variable, which must have this causality."""
        if name not in (names := self.names(causality)):
            if other := self.variables.get(name):
                raise InputError(
                    f"{self.path}: expected {name!r} to be one real {causality}, but it is "
                    f"{'an array' if other.dimensions else f'a {other.type} {other.causality}'}"
                )
            raise InputError(f"{self.path}: {unknown(causality, name, names)}")
        return int(self.variables[name].valueReference)


@lru_cache(maxsize=8)
def _cached_fmu(path: Path, modified_ns: int) -> Fmu:
    """Return the FMU. The time of modification serves only as part of the cache key."""
    return Fmu(path)


def open_fmu(path: Path) -> Fmu:
    """Return the FMU at `path`, which is unpacked only once unless the file changes."""
    check_file(path, 2048 * MEGABYTE)
    return _cached_fmu(path, path.stat().st_mtime_ns)


class FmuInstance:
    """A running instance of an FMU, initialised at time 0.

    All variables are given by value reference. `inputs` holds the initial values, and its order is
    the one in which `step` takes them.
    """

    def __init__(
        self,
        fmu: Fmu,
        inputs: Mapping[int, float],
        outputs: Sequence[int],
        parameters: Mapping[int, float],
    ) -> None:
        self._fmu = fmu
        self._inputs, self._outputs = list(inputs), list(outputs)
        self.time = 0.0
        self._unit = unit = self._load()
        is_fmi2 = fmu.version == 2
        self._set = unit.setReal if is_fmi2 else unit.setFloat64
        self._get = unit.getReal if is_fmi2 else unit.getFloat64
        self._failed = list[bool]()  # a list, so that `_release` sees it without holding `self`
        try:
            if is_fmi2:
                unit.instantiate(callbacks=_fmi2_callbacks())
            else:
                unit.instantiate(logMessage=_log_message)
            weakref.finalize(self, _release, unit, self._failed)
            if parameters:
                self._set(list(parameters), list(parameters.values()))
            if is_fmi2:
                unit.setupExperiment()
            unit.enterInitializationMode()
            self._set(self._inputs, list(inputs.values()))
            unit.exitInitializationMode()
        except Exception as error:
            self._failed.append(True)
            raise SimulationError(f"{fmu.path} failed to start: {_cause(error)}") from None

    def _load(self) -> Any:
        """Load the FMU's shared library, and return FMPy's wrapper of it."""
        from fmpy.fmi2 import FMU2Slave
        from fmpy.fmi3 import FMU3Slave

        fmu, interface = self._fmu, self._fmu.description.coSimulation
        # A separate copy of the library has its own global variables, so it can run beside others.
        folder = fmu.unpacked(self) if interface.canBeInstantiatedOnlyOncePerProcess else fmu.folder
        with _load_lock:
            working_folder = os.getcwd()
            try:
                return (FMU2Slave if fmu.version == 2 else FMU3Slave)(
                    guid=fmu.description.guid,
                    modelIdentifier=interface.modelIdentifier,
                    unzipDirectory=folder,
                )
            except Exception as error:
                cause = str(error).replace(folder + os.sep, "")
                raise InputError(f"{fmu.path}: does not load on this machine: {cause}") from None
            finally:
                os.chdir(working_folder)

    def step(self, inputs: Sequence[float], span: float) -> list[float]:
        """Advance by `span` seconds with these inputs, and return the outputs."""
        try:
            if self._failed:
                raise RuntimeError("it has failed before, and needs a reset")
            self._set(self._inputs, inputs)
            events = self._unit.doStep(self.time, span)  # only FMI 3 returns any
            if events and events[1]:  # terminateSimulation
                raise RuntimeError("it asked to end the simulation")
            self.time += span
            outputs: list[float] = self._get(self._outputs)
        except Exception as error:
            self._failed.append(True)
            raise SimulationError(f"{self._fmu.path} failed in a step: {_cause(error)}") from None
        return outputs


def _release(unit: Any, failed: list[bool]) -> None:
    """Free an instance, after terminating it unless it has failed."""
    with suppress(Exception):
        if not failed:
            unit.terminate()
    unit.freeInstance()
