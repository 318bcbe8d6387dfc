"""A tire that is an FMU: its variables, and the built-in tire that stands in for it."""

import logging
import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from vdsim_ros.errors import InputError, SimulationError
from vdsim_ros.formats import fmu_units
from vdsim_ros.formats.fmu import Fmu, Instance, open_fmu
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
_RIG_SPEED, _RIG_STEP, _RIG_STEPS = 10.0, 1e-3, 300  # 3 m of rolling, for a belt to settle
_SMALL_SLIP, _PEAK_SLIPS = 0.002, (0.05, 0.1, 0.15, 0.2, 0.3)
_OWN_DYNAMICS = ("lugre", "belt", "turn_slip", "temperature")
_log = logging.getLogger(__name__)


class FmuVariables:
    """This says which of the FMU's variables is which of ours, with what sign and in what unit."""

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
        """By reference: the place among `ours`, and the sign."""
        theirs, connected = self.fmu.names(causality), {}
        for place, name in enumerate(ours):
            written = self._variables.get(name, name)
            if name in self._variables or name in _REQUIRED or name in theirs:
                variable = written.removeprefix("-")
                try:
                    reference = self.fmu.reference(variable, causality)
                except InputError as error:
                    raise InputError(f"{error}\nname its {name} in `fmu_variables`") from None
                if reference in connected:
                    raise InputError(f"{self.fmu.path}: `fmu_variables` names {written!r} twice")
                connected[reference] = place, -1.0 if written.startswith("-") else 1.0
                self._conversions[reference] = fmu_units.conversion_of(
                    self.fmu, variable, _QUANTITIES[name]
                )
        return connected

    def scaled(self, connected: Mapping[int, tuple[int, float]]) -> list[tuple[int, float, float]]:
        """Return each variable's place, and the gain and offset that turn its value into ours."""
        return [
            (at, sign * self._conversions[each].factor, sign * self._conversions[each].offset)
            for each, (at, sign) in connected.items()
        ]


def wiring_of(tire: TireKeys) -> FmuVariables:
    return FmuVariables(open_fmu(Path(str(tire.fmu_path))), tire.fmu_variables, tire.fmu_parameters)


class FmuWheel:
    """One instance. Inputs are in the order of `FMU_INPUTS`."""

    def __init__(self, wiring: FmuVariables, first: Sequence[float]) -> None:
        self._path = wiring.fmu.path
        self._inputs, self._outputs = wiring.scaled(wiring.inputs), wiring.scaled(wiring.outputs)
        start = dict(zip(wiring.inputs, self._converted(first), strict=True))
        self._instance = Instance(wiring.fmu, start, list(wiring.outputs), wiring.parameters)

    def _converted(self, inputs: Sequence[float]) -> list[float]:
        return [(inputs[at] - offset) / gain for at, gain, offset in self._inputs]

    def forces(self, inputs: Sequence[float], span: float) -> list[float]:
        """fx, fy and mz, after a step."""
        given = self._instance.step(self._converted(inputs), span)
        if not math.isfinite(sum(given)):
            raise SimulationError(f"{self._path} gave a force that is not finite")
        forces = [0.0, 0.0, 0.0]
        for (at, gain, offset), value in zip(self._outputs, given, strict=True):
            forces[at] = gain * value + offset
        return forces


def stand_in(tire: TireKeys, load: float) -> TireKeys:
    """For an FMU, a linear tire with its slopes and peak at `load`; any other tire as it is.

    Spawning, the drivers' plans and the choice of step need a curve that the kernel can read.
    """
    if tire.backend != "fmu":
        return tire
    keys = tuple(tire.fmu_variables.items()), tuple(tire.fmu_parameters.items())
    along, across, friction = _measure(open_fmu(Path(str(tire.fmu_path))), *keys, tire.radius, load)
    off = {
        name: getattr(tire, name).model_copy(update={"enabled": False}) for name in _OWN_DYNAMICS
    }
    linear = {"slip_stiffness": along, "cornering_stiffness": across, "friction": friction}
    prompt = {"dynamic_mode": "legacy", "relaxation_length_lat": 0, "relaxation_length_long": 0}
    inflation = tire.inflation.model_copy(update={"cornering": 0.0})
    return tire.model_copy(
        update={"backend": "linear", "inflation": inflation, **linear, **prompt, **off}
    )


@lru_cache(maxsize=64)
def _measure(
    fmu: Fmu,
    variables: tuple[tuple[str, str], ...],
    parameters: tuple[tuple[str, float], ...],
    radius: float,
    load: float,
) -> tuple[float, float, float]:
    """Slip stiffness, cornering stiffness and friction, as a test rig would find them."""
    wiring = FmuVariables(fmu, dict(variables), dict(parameters))
    if idle := [name for name in fmu.names("input") if not _fed(wiring, name)]:
        _warn_once(f"{fmu.path}: nothing feeds {', '.join(idle)}; see `fmu_variables`")

    def rolling(kappa: float, alpha: float) -> list[float]:
        spin, sideways = _RIG_SPEED * (1 + kappa) / radius, _RIG_SPEED * math.tan(alpha)
        return [load, kappa, alpha, 0.0, _RIG_SPEED, sideways, spin, 1.0, 1.0]

    wheel = FmuWheel(wiring, rolling(0, 0))

    def settled(kappa: float, alpha: float) -> list[float]:
        inputs = rolling(kappa, alpha)
        return [wheel.forces(inputs, _RIG_STEP) for _ in range(_RIG_STEPS)][-1]

    along = (settled(_SMALL_SLIP, 0)[0] - settled(-_SMALL_SLIP, 0)[0]) / (2 * _SMALL_SLIP)
    across = (settled(0, -_SMALL_SLIP)[1] - settled(0, _SMALL_SLIP)[1]) / (2 * _SMALL_SLIP)
    for slope, rule in ((along, "kappa > 0 to give fx > 0"), (across, "alpha > 0 to give fy < 0")):
        if slope <= 0:
            raise InputError(
                f"{fmu.path}: expected {rule}; a `-` before a name in `fmu_variables` flips it"
            )
    return along, across, max(abs(settled(0, alpha)[1]) for alpha in _PEAK_SLIPS) / load


def _fed(wiring: FmuVariables, name: str) -> bool:
    return wiring.fmu.variables[name].valueReference in wiring.inputs


@lru_cache(maxsize=64)
def _warn_once(text: str) -> None:
    _log.warning("%s", text)
