"""The class that pythonfmu's wrapper calls for each function of FMI 2.0."""

import logging
import sys
import threading
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from pythonfmu import Fmi2Causality, Fmi2Slave, Fmi2Variability, Integer, Real, String
from pythonfmu.enums import Fmi2Status

from vdsim_ros.errors import SimulationError, explained
from vdsim_ros.fmi.contents import FmuVariable
from vdsim_ros.fmi.description import complete_description
from vdsim_ros.fmi.unit import VehicleUnit
from vdsim_ros.fmi.wrapper_defects import add_reference, release_before_exit

_PACKAGE_LOG = logging.getLogger("vdsim_ros")


def _announced(instance: str, kind: str, text: str) -> str:
    """Print a message to stderr, and return it as the printf format that an FMI logger takes.

    The wrapper passes nothing to the logger, not even an error, unless debug logging is on.
    """
    print(f"{instance}: {kind}: {text}", file=sys.stderr, flush=True)
    return text.replace("%", "%%")


def _failure(instance: str, error: Exception) -> SimulationError:
    """Report an error, and return the exception whose text the wrapper is to log."""
    return SimulationError(_announced(instance, "error", str(explained(error) or repr(error))))


class _WarningCollector(logging.Handler):
    """A handler that keeps the warnings of the thread that has made it."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.texts: list[str] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self.texts.append(record.getMessage())


def _reporting(method: Callable[..., Any]) -> Callable[..., Any]:
    """Make a method pass its warnings and its error on to the importer.

    An exception becomes fmi2Fatal. The wrapper's only other status is fmi2Discard, which importers
    take for a regular early end.
    """

    @wraps(method)
    def call(slave: "VehicleSlave", *arguments: Any) -> Any:
        collector, name = _WarningCollector(), slave.instance_name
        _PACKAGE_LOG.addHandler(collector)
        try:
            result = method(slave, *arguments)
        except Exception as error:
            add_reference(slave, type(slave), slave.log_queue)
            raise _failure(name, error) from None
        finally:
            _PACKAGE_LOG.removeHandler(collector)
            warnings = [_announced(name, "warning", text) for text in collector.texts]
        for text in warnings:
            slave.log(text, Fmi2Status.warning)
        return result

    return call


class VehicleSlave(Fmi2Slave):
    """An instance of an exported vehicle. At a reset, the wrapper makes a new one."""

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        resources = Path(self.resources)
        for library in resources.parent.glob("binaries/linux64/*.so"):
            release_before_exit(library)
        try:
            self._unit = VehicleUnit(resources)
        except Exception as error:
            raise _failure(self.instance_name, error) from None
        contents = self._unit.contents
        self.modelName, self.guid = contents.name, contents.guid
        self.description = contents.description
        for variable in contents.variables:
            self._register(variable)

    def _register(self, variable: FmuVariable) -> None:
        kind = {int: Integer, str: String}.get(type(variable.start), Real)
        varying = "continuous" if kind is Real else "discrete"
        self.register_variable(
            kind(
                variable.name,
                causality=Fmi2Causality[variable.causality],
                variability=Fmi2Variability[
                    "fixed" if variable.causality == "parameter" else varying
                ],
                description=variable.description,
                getter=partial(self._unit.get, variable.name),
                setter=partial(self._unit.set, variable.name),
            )
        )

    def to_xml(self, *options: Any) -> Element:
        root: Element = super().to_xml(*options)
        complete_description(root, self._unit.contents)
        return root

    @_reporting
    def setup_experiment(self, start_time: float, *stop_time_and_tolerance: float | None) -> None:
        self._unit.start_at(start_time)

    @_reporting
    def exit_initialization_mode(self) -> None:
        self._unit.initialize()

    @_reporting
    def do_step(self, current_time: float, step_size: float) -> bool:
        self._unit.step(current_time, step_size)
        return True

    @_reporting
    def _get_fmu_state(self) -> dict[str, Any]:
        return self._unit.saved()

    @_reporting
    def _set_fmu_state(self, state: dict[str, Any]) -> None:
        self._unit.restore(state)

    get_real, set_real = _reporting(Fmi2Slave.get_real), _reporting(Fmi2Slave.set_real)
    get_integer, set_integer = _reporting(Fmi2Slave.get_integer), _reporting(Fmi2Slave.set_integer)
    get_boolean, set_boolean = _reporting(Fmi2Slave.get_boolean), _reporting(Fmi2Slave.set_boolean)
    get_string, set_string = _reporting(Fmi2Slave.get_string), _reporting(Fmi2Slave.set_string)
