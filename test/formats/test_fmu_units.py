"""A tire FMU's units are what their BaseUnit says, whatever they are called."""

import math
from pathlib import Path

import pytest
from pytest import approx

from support.fmu import PARAMETERS, build_fmu
from vdsim_ros import InputError
from vdsim_ros.formats.fmu import Fmu
from vdsim_ros.sim.vehicle.fmu_tire import FmuVariables, FmuWheel
from vdsim_ros.spec.vehicle.tire import FMU_INPUTS, FMU_OUTPUTS

NEWTON = 'kg="1" m="1" s="-2"'
ROLLING = dict(zip(FMU_INPUTS, [4000, 0.03, 0.04, 0.01, 20, 0.8, 68, 0.9, 1], strict=True))


def response(version=2, inputs=ROLLING, variables=None, parameters=PARAMETERS, **units):
    build_fmu(version, **units)
    wiring = FmuVariables(Fmu(Path("tire.fmu")), variables or {}, parameters)
    values = list(inputs.values())
    return dict(zip(FMU_OUTPUTS, FmuWheel(wiring, values).forces(values, 1e-3), strict=True))


def declared(version, name, unit, base, by_type=False, more=""):
    """Return the arguments of `build_fmu` that give one variable a unit."""
    real, attributes = "Real" if version == 2 else "Float64", f'unit="{unit}" {more}'
    base = "" if base is None else f"<BaseUnit {base}/>"
    definitions = f'<UnitDefinitions><Unit name="{unit}">{base}</Unit></UnitDefinitions>'
    if by_type:
        old = f'<SimpleType name="T"><Real {attributes}/></SimpleType>'
        kind = old if version == 2 else f'<{real}Type name="T" {attributes}/>'
        definitions += f"<TypeDefinitions>{kind}</TypeDefinitions>"
        attributes = 'declaredType="T"'
    return {"attributes": {name: attributes}, "definitions": definitions}


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("by_type", [False, True])
def test_an_output_is_converted_by_its_factor_and_offset(version, by_type):
    plain, base = response(version), f'{NEWTON} factor="1000" offset="5"'
    unit = declared(version, "fy", "N", base, by_type)
    assert response(version, **unit) == approx(plain | {"fy": 1000 * plain["fy"] + 5})
    flipped = response(version, variables={"fy": "-fy"}, **unit)
    assert flipped["fy"] == approx(-1000 * plain["fy"] - 5)
    relative = declared(version, "fy", "N", base, True, 'relativeQuantity="true"')
    assert response(version, **relative)["fy"] == approx(1000 * plain["fy"])


@pytest.mark.parametrize(
    ("name", "base", "seen"),
    [
        ("fz", f'{NEWTON} factor="1000" offset="500"', 3.5),
        ("kappa", 'factor="0.01"', 3),
        ("alpha", f'rad="1" factor="{math.pi / 180}"', math.degrees(0.04)),
        ("camber", f'factor="{math.pi / 180}"', math.degrees(0.01)),
        ("vx", f'm="1" s="-1" factor="{1 / 3.6}"', 72),
        ("omega", f's="-1" rad="1" factor="{math.pi / 30}"', 68 * 30 / math.pi),
    ],
)
def test_an_input_reaches_the_fmu_in_its_own_unit(name, base, seen):
    parameters = PARAMETERS | ({"radius": 0.3} if name in ("vx", "omega") else {})
    expected = response(inputs=ROLLING | {name: seen}, parameters=parameters)
    assert expected != approx(response(parameters=parameters))
    assert response(parameters=parameters, **declared(2, name, "u7", base)) == approx(expected)


@pytest.mark.parametrize(
    ("name", "unit", "base"),
    [
        ("fz", "kN", NEWTON),
        ("fz", "Newton", None),
        ("fz", "N", ""),
        ("mz", "N*m", None),
        ("kappa", "slip", ""),
        ("alpha", "radian", None),
        ("omega", "per second", 's="-1"'),
    ],
)
def test_si_units_change_nothing(name, unit, base):
    assert response(**declared(2, name, unit, base)) == response()


@pytest.mark.parametrize(
    ("name", "unit", "base", "message"),
    [
        ("fz", "N", 'kg="1"', "whose BaseUnit is 1 kg; expected a force in N"),
        ("mz", "Nm", NEWTON, r"1 kg m s\^-2; expected a moment"),
        ("kappa", "rad", 'rad="1"', "expected a plain number"),
        ("omega", "1/min", 's="-1" factor="0.0166667"', "expected a spin in rad/s"),
        ("fx", "N", f'{NEWTON} factor="0"', "a factor other than 0"),
        ("fz", "kilonewton", None, "or a BaseUnit that defines kilonewton"),
        ("fz", "m", None, "expected SI units"),
        ("alpha", "deg", "", "expected SI units"),
    ],
)
def test_another_quantity_or_an_undefined_unit_is_refused(name, unit, base, message):
    with pytest.raises(InputError, match=rf"tire\.fmu: '{name}' is in {unit}.*{message}"):
        response(3, **declared(3, name, unit, base))
