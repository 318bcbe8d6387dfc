"""The unit of an FMU's variable, as the `BaseUnit` in its model description defines it."""

import math
import re
from dataclasses import dataclass
from typing import Any

from vdsim_ros.errors import InputError
from vdsim_ros.formats.fmu import Fmu

_BASE_UNITS = ("kg", "m", "s", "A", "K", "mol", "cd", "rad")
_NOT_SI = {"deg", "°", "kN", "daN", "km/h", "mph", "rpm", "1/min", "%", "N.mm", "Nmm", "lbf"}
_ANGLE_FACTORS = (1.0, math.pi / 180, math.pi / 30, math.tau)  # rad, deg, rpm and revolutions


@dataclass(frozen=True)
class Quantity:
    """A kind of physical quantity, which is known by the exponents of its base units."""

    name: str
    exponents: dict[str, int]
    spelling: str
    """A pattern for the names of its SI unit, by which a unit without a definition is known."""


FORCE = Quantity("a force in N", {"kg": 1, "m": 1, "s": -2}, r"N|(?i:newtons?)")
MOMENT = Quantity(
    "a moment in N.m", {"kg": 1, "m": 2, "s": -2}, r"N[.*· -]?m|(?i:newton[ -]?met(er|re)s?)"
)
SPEED = Quantity("a speed in m/s", {"m": 1, "s": -1}, r"m/s(ec)?|m[.*· ]s\^?-1|mps")
ANGLE = Quantity("an angle in rad", {"rad": 1}, r"(?i:rad(ians?)?)|1|-")
SPIN = Quantity("a spin in rad/s", {"s": -1, "rad": 1}, r"(rad|1)/s(ec)?|(rad[.*· ])?s\^?-1")
RATIO = Quantity("a plain number", {}, r"1|-+|m/m|(?i:none|ratio|(unit|dimension)less)")


@dataclass(frozen=True)
class Conversion:
    """A conversion to SI units: a variable's value times `factor`, plus `offset`."""

    factor: float = 1.0
    offset: float = 0.0


def conversion_of(fmu: Fmu, name: str, quantity: Quantity) -> Conversion:
    """Return how the variable converts to SI units, or refuse it if it is another quantity."""
    variable = fmu.variables[name]
    unit = _attribute(variable, "unit")
    if not unit:
        return Conversion()
    prefix = f"{fmu.path}: {name!r} is in {unit}"
    definitions = {entry.name: entry.baseUnit for entry in fmu.description.unitDefinitions}
    base = definitions.get(unit)
    exponents = {symbol: power for symbol in _BASE_UNITS if (power := getattr(base, symbol, 0))}

    # Some exporters write an empty BaseUnit for every unit, which then says nothing about it.
    if base is None or (not exponents and (base.factor, base.offset) == (1, 0)):
        is_number = base is not None and quantity in (RATIO, ANGLE) and unit not in _NOT_SI
        if is_number or re.fullmatch(quantity.spelling, unit.strip("[] ")):
            return Conversion()
        raise InputError(
            f"{prefix}; expected SI units ({quantity.name}), or a BaseUnit that defines {unit} "
            "in the UnitDefinitions of its modelDescription.xml"
        )
    if not (0 < abs(base.factor) < math.inf and math.isfinite(base.offset)):
        raise InputError(
            f"{prefix}, whose BaseUnit needs a finite offset and a factor other than 0"
        )

    # The radian may be left out. The factor must then show an angle: 1/min may count revolutions.
    counts_radians = any(math.isclose(base.factor, angle, rel_tol=1e-3) for angle in _ANGLE_FACTORS)
    if "rad" in quantity.exponents and counts_radians:
        exponents.setdefault("rad", 1)
    if exponents != quantity.exponents:
        powers = [f"{symbol}^{power}".removesuffix("^1") for symbol, power in exponents.items()]
        defined = " ".join([f"{base.factor:g}", *powers])
        raise InputError(f"{prefix}, whose BaseUnit is {defined}; expected {quantity.name}")
    return Conversion(base.factor, 0.0 if _attribute(variable, "relativeQuantity") else base.offset)


def _attribute(variable: Any, name: str) -> Any:
    """Return a variable's own attribute, or else that of its declared type."""
    value = getattr(variable, name)
    return getattr(variable.declaredType, name, None) if value in (None, "") else value
