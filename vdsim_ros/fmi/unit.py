"""One instance of an exported vehicle: its values, its steps and its saved states."""

import base64
import math
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from vdsim_ros.errors import InputError, SimulationError
from vdsim_ros.fmi.contents import COMMAND, VEHICLE, FmuContents
from vdsim_ros.sim.simulation import Simulation

_LONGEST_COMMUNICATION_STEP = 1e9  # s, as for a scene's duration


class VehicleUnit:
    """A `Simulation` of one vehicle that is used by the rules of FMI co-simulation."""

    def __init__(self, resources: Path) -> None:
        self.contents, self._resources = FmuContents.read(resources), resources
        self._parameters = self.contents.starts("parameter")
        self._inputs = self.contents.starts("input")
        self._start_time = 0.0
        self._initialized = False

    @cached_property
    def _simulation(self) -> Simulation:
        """The simulation, which is made when it is first needed after a parameter has changed."""
        return Simulation(self.contents.scene(self._resources, self._parameters))

    @cached_property
    def _columns(self) -> dict[str, int]:
        """The place of each signal in the vehicle's outputs."""
        return {name: index for index, name in enumerate(self._simulation.car(VEHICLE).signals)}

    @property
    def time(self) -> float:
        """The importer's time that the vehicle has reached, in seconds."""
        return self._start_time + self._simulation.time

    def get(self, name: str) -> Any:
        """Return the value of a variable."""
        if name in self._inputs:
            return self._inputs[name]
        if name in self._parameters:
            return self._parameters[name]
        if name == "t":
            return self.time
        return self._simulation.car(VEHICLE).outputs[self._columns[name]]

    def set(self, name: str, value: Any) -> None:
        """Set an input, or a parameter before initialization has ended."""
        if name in self._inputs:
            self._inputs[name] = value
        elif name not in self._parameters:
            raise InputError(f"{name} is an output; the inputs are {', '.join(self._inputs)}")
        elif value != self._parameters[name]:
            if self._initialized:
                raise InputError(
                    f"parameter {name}: cannot change after initialization; reset first"
                )
            self._use_parameters(self._parameters | {name: value})

    def _use_parameters(self, parameters: dict[str, Any]) -> None:
        self._parameters = parameters
        vars(self).pop("_simulation", None)

    def start_at(self, time: float) -> None:
        """Take the importer's start time."""
        if not math.isfinite(time):
            raise InputError(f"expected a finite start time, got {time}")
        self._start_time = time

    def initialize(self) -> None:
        """Check the parameters, fix them, and load the kernel."""
        self._simulation.car(VEHICLE).compile()
        self._initialized = True

    def step(self, time: float, size: float) -> None:
        """Hold the inputs from `time` for `size` seconds. A refused step moves nothing."""
        if not self._initialized:
            raise InputError("expected fmi2ExitInitializationMode before the first step")
        ticks = self._ticks_of(time, size)
        for name, value in self._inputs.items():
            if not math.isfinite(value):
                raise InputError(f"{name}: expected a finite number, got {value} at t = {time:g} s")
        simulation = self._simulation
        commands = {name.removeprefix(COMMAND): value for name, value in self._inputs.items()}
        simulation.command(VEHICLE, **commands)
        simulation.advance(ticks / simulation.scene.clock.rate)
        if halts := simulation.halts:
            halt = replace(halts[0], t=self._start_time + halts[0].t)
            level = self.contents.entry["level"]
            raise SimulationError(f"level {level} cannot model the vehicle further: {halt.text}")

    def _ticks_of(self, time: float, size: float) -> int:
        """Return the number of internal steps in a communication step, or refuse that step.

        The tolerances forgive the rounding of an importer that adds up or subtracts its times.
        """
        step = self._parameters["step"]
        if not 0 < size <= _LONGEST_COMMUNICATION_STEP:
            raise InputError(
                "expected a communication step above 0 and at most "
                f"{_LONGEST_COMMUNICATION_STEP:g} s, got {size:g}"
            )
        if not abs(time - self.time) <= min(1e-3 * step + 1e-8 * abs(self.time), step / 4):
            raise InputError(
                f"the step begins at t = {time:.12g} s, but the vehicle is at {self.time:.12g} s"
            )
        ticks: int = round(size / step)
        if not ticks or abs(size - ticks * step) > 1e-6 * step + 4 * math.ulp(abs(time) + size):
            raise InputError(
                f"the communication step of {size:.12g} s at t = {time:g} s is no whole multiple "
                f"of the internal step of {step:.12g} s; change it, or the parameter `step`"
            )
        return ticks

    def saved(self) -> dict[str, Any]:
        """Return the whole state as values that JSON can hold. None of them is a part's."""
        motion = None
        if self._initialized:
            snapshot = self._simulation.snapshot()
            memory = base64.b64encode(snapshot.memories[VEHICLE].tobytes()).decode()
            motion = [snapshot.fingerprint, snapshot.ticks, memory]
        return {
            "guid": self.contents.guid,
            "parameters": dict(self._parameters),
            "inputs": dict(self._inputs),
            "start_time": self._start_time,
            "motion": motion,
        }

    def restore(self, state: dict[str, Any]) -> None:
        """Return to a state that any instance of this FMU has `saved`."""
        if state.get("guid") != self.contents.guid:
            raise InputError("expected a state of this very FMU, not of another")
        if state["parameters"] != self._parameters or not state["motion"]:
            self._use_parameters(dict(state["parameters"]))
        self._inputs, self._start_time = dict(state["inputs"]), state["start_time"]
        self._initialized = bool(state["motion"])
        if self._initialized:
            fingerprint, ticks, memory = state["motion"]
            memories = {VEHICLE: np.frombuffer(base64.b64decode(memory))}
            present = self._simulation.snapshot()
            self._simulation.restore(
                replace(present, fingerprint=fingerprint, ticks=ticks, memories=memories, hits=())
            )
