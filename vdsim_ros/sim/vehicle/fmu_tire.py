"""A tire that is an FMU: its variables, and the built-in tire that stands in for it."""

import logging
import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from vdsim_ros.errors import InputError, SimulationError
from vdsim_ros.formats import fmu_units
from vdsim_ros.formats.fmu import Fmu, FmuInstance, open_fmu
from vdsim_ros.spec.vehicle.tire import FMU_INPUTS, FMU_OUTPUTS, TireKeys

_REQUIRED = ("fz", "kappa", "alpha", "fx", "fy")
_QUANTITIES = {
    **dict.fromkeys(("fz", "fx", "fy"), fmu_units.FORCE),
    **dict.fromkeys(("kappa", "mu", "side"), fmu_units.RATIO),
    **dict.fromkeys(("alpha", "camber"), fmu_units.ANGLE),
    **dict.fromkeys(("vx", "vy"), fmu_units.SPEED),
    "omega": fmu_units.SPIN,
    "mz": fmu_units.MOMENT,
}
# The virtual test rig's speed in m/s and its step in s. It rolls 3 m, for a belt to settle.
_RIG_SPEED, _RIG_STEP, _RIG_STEPS = 10.0, 1e-3, 300
_SMALL_SLIP = 0.002  # the slopes are measured at this slip to either side
_PEAK_SLIPS = (0.05, 0.1, 0.15, 0.2, 0.3)  # rad, the slip angles at which the peak is looked for
_LEFT_TO_THE_FMU = ("lugre", "belt", "turn_slip", "temperature")  # these are off in the stand-in
_log = logging.getLogger(__name__)


class FmuVariables:
    """The mapping between an FMU's variables and ours, with the sign and the unit of each.

    `inputs` and `outputs` are keyed by the FMU's value references. Each entry is the index in
    `FMU_INPUTS` or `FMU_OUTPUTS`, and the sign. `parameters` has values by reference.
    """

    def __init__(
        self, fmu: Fmu, variables: Mapping[str, str], parameters: Mapping[str, float]
    ) -> None:
        self.fmu, self._variables = fmu, variables
        self.parameters = {
            fmu.reference(name, "parameter"): parameters[name] for name in parameters
        }
        self._conversions: dict[int, fmu_units.Conversion] = {}
        self.inputs = self._connect(FMU_INPUTS, "input")
        self.outputs = self._connect(FMU_OUTPUTS, "output")

    def _connect(self, ours: Sequence[str], causality: str) -> dict[int, tuple[int, float]]:
        """Return the index among `ours` and the sign of each connected variable, by reference."""
        theirs, connected = self.fmu.names(causality), {}
        for index, name in enumerate(ours):
            written = self._variables.get(name, name)
            if name in self._variables or name in _REQUIRED or name in theirs:
                variable = written.removeprefix("-")
                try:
                    reference = self.fmu.reference(variable, causality)
                except InputError as error:
                    raise InputError(f"{error}\nname its {name} in `fmu_variables`") from None
                if reference in connected:
                    raise InputError(f"{self.fmu.path}: `fmu_variables` names {written!r} twice")
                connected[reference] = index, -1.0 if written.startswith("-") else 1.0
                self._conversions[reference] = fmu_units.conversion_of(
                    self.fmu, variable, _QUANTITIES[name]
                )
        return connected

    def scaled(self, connected: Mapping[int, tuple[int, float]]) -> list[tuple[int, float, float]]:
        """Return each variable's index, and the gain and offset that turn its value into ours."""
        scalings = []
        for reference, (index, sign) in connected.items():
            conversion = self._conversions[reference]
            scalings.append((index, sign * conversion.factor, sign * conversion.offset))
        return scalings


def fmu_variables_of(tire: TireKeys) -> FmuVariables:
    """Open a tire's FMU, and return the mapping of its variables."""
    return FmuVariables(open_fmu(Path(str(tire.fmu_path))), tire.fmu_variables, tire.fmu_parameters)


class FmuWheel:
    """One running instance of a tire FMU. Its inputs are given in the order of `FMU_INPUTS`."""

    def __init__(self, wiring: FmuVariables, first: Sequence[float]) -> None:
        self._path = wiring.fmu.path
        self._inputs, self._outputs = wiring.scaled(wiring.inputs), wiring.scaled(wiring.outputs)
        start = dict(zip(wiring.inputs, self._converted(first), strict=True))
        self._instance = FmuInstance(wiring.fmu, start, list(wiring.outputs), wiring.parameters)

    def _converted(self, inputs: Sequence[float]) -> list[float]:
        """Return the connected inputs in the FMU's own signs and units."""
        return [(inputs[index] - offset) / gain for index, gain, offset in self._inputs]

    def forces(self, inputs: Sequence[float], span: float) -> list[float]:
        """Step the instance by `span` seconds, and return its fx and fy in N and its mz in N·m."""
        outputs = self._instance.step(self._converted(inputs), span)
        if not math.isfinite(sum(outputs)):
            raise SimulationError(f"{self._path} gave a force that is not finite")
        forces = [0.0, 0.0, 0.0]
        for (index, gain, offset), value in zip(self._outputs, outputs, strict=True):
            forces[index] = gain * value + offset
        return forces


def stand_in(tire: TireKeys, load: float) -> TireKeys:
    """Return a linear tire with an FMU's slopes and peak at `load`, or any other tire as it is.

    Spawning, the drivers' plans and the choice of step need a curve that the kernel can read.
    """
    if tire.backend != "fmu":
        return tire
    keys = tuple(tire.fmu_variables.items()), tuple(tire.fmu_parameters.items())
    fmu = open_fmu(Path(str(tire.fmu_path)))
    slip_stiffness, cornering_stiffness, friction = _measure(fmu, *keys, tire.radius, load)
    disabled = {
        name: getattr(tire, name).model_copy(update={"enabled": False}) for name in _LEFT_TO_THE_FMU
    }
    linear = {
        "slip_stiffness": slip_stiffness,
        "cornering_stiffness": cornering_stiffness,
        "friction": friction,
    }
    no_lag = {"dynamic_mode": "legacy", "relaxation_length_lat": 0, "relaxation_length_long": 0}
    inflation = tire.inflation.model_copy(update={"cornering": 0.0})
    return tire.model_copy(
        update={"backend": "linear", "inflation": inflation, **linear, **no_lag, **disabled}
    )


@lru_cache(maxsize=64)
def _measure(
    fmu: Fmu,
    variables: tuple[tuple[str, str], ...],
    parameters: tuple[tuple[str, float], ...],
    radius: float,
    load: float,
) -> tuple[float, float, float]:
    """Return an FMU's slip stiffness, cornering stiffness and friction, from a virtual rig."""
    wiring = FmuVariables(fmu, dict(variables), dict(parameters))
    if unconnected := [name for name in fmu.names("input") if not _is_connected(wiring, name)]:
        _warn_once(f"{fmu.path}: nothing feeds {', '.join(unconnected)}; see `fmu_variables`")

    def rig_inputs(kappa: float, alpha: float) -> list[float]:
        spin, sideways = _RIG_SPEED * (1 + kappa) / radius, _RIG_SPEED * math.tan(alpha)
        return [load, kappa, alpha, 0.0, _RIG_SPEED, sideways, spin, 1.0, 1.0]

    wheel = FmuWheel(wiring, rig_inputs(0, 0))

    def settled_forces(kappa: float, alpha: float) -> list[float]:
        inputs = rig_inputs(kappa, alpha)
        return [wheel.forces(inputs, _RIG_STEP) for _ in range(_RIG_STEPS)][-1]

    fx_change = settled_forces(_SMALL_SLIP, 0)[0] - settled_forces(-_SMALL_SLIP, 0)[0]
    fy_change = settled_forces(0, -_SMALL_SLIP)[1] - settled_forces(0, _SMALL_SLIP)[1]
    along, across = fx_change / (2 * _SMALL_SLIP), fy_change / (2 * _SMALL_SLIP)
    for slope, rule in ((along, "kappa > 0 to give fx > 0"), (across, "alpha > 0 to give fy < 0")):
        if slope <= 0:
            raise InputError(
                f"{fmu.path}: expected {rule}; a `-` before a name in `fmu_variables` flips it"
            )
    return along, across, max(abs(settled_forces(0, alpha)[1]) for alpha in _PEAK_SLIPS) / load


def _is_connected(wiring: FmuVariables, name: str) -> bool:
    return wiring.fmu.variables[name].valueReference in wiring.inputs


@lru_cache(maxsize=64)
def _warn_once(text: str) -> None:
    _log.warning("%s", text)
