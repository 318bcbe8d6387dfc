"""The conversion of a vehicle's tires into the kernel's record.

The effects of inflation pressure, and the estimates for keys that are left out, are our own.
"""

from functools import partial

import numpy as np

from vdsim_ros.formats.tir import Tir
from vdsim_ros.physics.constants import GRAVITY
from vdsim_ros.physics.jit.lanes import Lanes
from vdsim_ros.physics.output_records import EffectSignals
from vdsim_ros.physics.tire.steady_curve import friction_scale, tire_grip
from vdsim_ros.physics.tire_params import CurveParams, MagicCoefficients, MagicParams, TireParams
from vdsim_ros.sim.vehicle.fmu_tire import stand_in
from vdsim_ros.sim.vehicle.per_wheel import SIDE, key_per_wheel, per_axle
from vdsim_ros.spec.vehicle.tire import Curve, TireKeys

Tires = tuple[TireKeys, TireKeys]
"""The front and the rear tire."""

_PLAIN_KEYS = (
    *("radius", "spin_inertia", "vertical_damping", "rolling_resistance"),
    *("rolling_resistance_speed", "load_sensitivity", "pneumatic_trail"),
)
# LuGre values that a tire leaves out are scaled from those of a wheel of a 1500 kg sedan.
_REFERENCE_LOAD, _REFERENCE_RADIUS = 1500 * GRAVITY / 4, 0.32  # N, m
_SIGMA0, _SIGMA2, _M_EFF = 300e3, 120.0, 40.0  # N/m, N·s/m, kg
# These too stand in for values that a tire or its file leaves out.
_BELT_RADII = {"long": 0.5, "lat": 1.5}  # the relaxation lengths, in tire radii
_NOMINAL_PRESSURE = 240e3  # Pa
_USUAL_CAMBER = 0.2  # rad, the range of camber of a .tir file
_USUAL_MOST_LOAD = 2.5  # the range of load of a .tir file, in nominal loads
_PARKING_ARM = 0.19  # per sum of the contact patch's length and width


def _pressures(tire: TireKeys) -> tuple[float, float]:
    """Return a tire's pressure in Pa, and its change from the nominal one as a share of that."""
    nominal = tire.inflation.nominal_pressure or _NOMINAL_PRESSURE
    pressure = tire.inflation.pressure or nominal
    return pressure, pressure / nominal - 1


def vertical_stiffness(tire: TireKeys) -> float:
    """Return a tire's vertical stiffness in N/m at its inflation pressure."""
    return tire.vertical_stiffness * (1 + tire.inflation.vertical * _pressures(tire)[1])


def _has_backend(tires: Tires, backend: str) -> Lanes:
    """Return 1 for each wheel whose tire has this backend, and 0 for the others."""
    return per_axle(*(tire.backend == backend for tire in tires))


def pack_tires(record: TireParams, tires: Tires, load: Lanes) -> None:
    """Fill in the record of the four tires. `load` is each wheel's static load in N."""
    tires = stand_in(tires[0], float(load[0])), stand_in(tires[1], float(load[2]))
    for name in _PLAIN_KEYS:
        setattr(record, name, key_per_wheel(tires, name))
    record.vertical_stiffness = per_axle(*map(vertical_stiffness, tires))
    pressure_change = per_axle(*(_pressures(tire)[1] for tire in tires))
    rolling_factor = (1 + pressure_change) ** key_per_wheel(tires, "inflation.rolling")
    record.rolling_resistance = record.rolling_resistance * rolling_factor
    record.rolling_resistance_speed = record.rolling_resistance_speed * rolling_factor
    cornering_factor = np.maximum(
        1 + key_per_wheel(tires, "inflation.cornering") * pressure_change, 0.1
    )
    _pack_built_in_curves(record, tires, load, cornering_factor)
    _pack_files(record, tires, pressure_change, cornering_factor)
    _pack_contact(record, tires, load)
    _pack_effects(record, tires, load)


def _pack_built_in_curves(record: TireParams, tires: Tires, load: Lanes, cornering: Lanes) -> None:
    """Fill in the `mf96` and `linear` curves. `cornering` scales the cornering stiffness."""
    record.inverse_nominal_load = 1 / key_per_wheel(tires, "nominal_load", load)
    scaled_load = load * friction_scale(load, record)
    record.linear, mf96 = _has_backend(tires, "linear"), _has_backend(tires, "mf96")
    _pack_curve(record.longitudinal, tires, "longitudinal", "slip_stiffness", scaled_load)
    _pack_curve(record.lateral, tires, "lateral", "cornering_stiffness", scaled_load)
    record.lateral.stiffness = record.lateral.stiffness * cornering
    record.lateral.stiffness_per_load = record.lateral.stiffness_per_load * cornering
    record.load_sensitivity = mf96 * record.load_sensitivity
    record.pneumatic_trail = mf96 * record.pneumatic_trail
    slope = np.where(mf96, record.lateral.stiffness_per_load, 1.0)
    record.camber_slip = mf96 * key_per_wheel(tires, "camber_stiffness") / slope


def _pack_curve(
    record: CurveParams, tires: Tires, curve: str, slope: str, scaled_load: Lanes
) -> None:
    """Fill in one direction, from an `mf96` tire's key `curve` or a `linear` one's `slope`."""
    front, rear = (getattr(tire, curve) or Curve(B=1, C=1, D=1) for tire in tires)
    b, c, d, e = (key_per_wheel((front, rear), name) for name in "BCDE")
    linear = _has_backend(tires, "linear") > 0
    record.C, record.inverse_C, record.E = c, 1 / c, e
    record.friction = np.where(linear, key_per_wheel(tires, "friction"), d)
    record.stiffness_per_load = np.where(linear, 0.0, b * c * d)
    record.stiffness = np.where(linear, key_per_wheel(tires, slope, b * c * d * scaled_load), 0.0)


def _pack_files(record: TireParams, tires: Tires, pressure_change: Lanes, cornering: Lanes) -> None:
    """Fill in the Magic Formula of the tires that come from .tir files."""
    record.magic = _has_backend(tires, "magic_formula")
    record.any_magic, record.any_own_curve = bool(record.magic.any()), not record.magic.all()
    files = [tir for tire in tires if (tir := tire.tir())]
    if files:  # an axle without a file gets the other's coefficients, whose forces it ignores
        formula = record.formula
        _pack_formula(formula, (files[0], files[-1]))
        formula.pressure_change = pressure_change * formula.modern
        formula.of.LKY = formula.of.LKY * np.where(formula.modern, 1.0, cornering)


def _pack_formula(record: MagicParams, files: tuple[Tir, Tir]) -> None:
    front, rear = (tir.coefficients() for tir in files)
    p = {name: per_axle(front[name], rear[name]) for name in front}
    for name in MagicCoefficients.FIELDS:
        setattr(record.of, name, p[name])
    record.nominal_load = key_per_wheel(files, "nominal_load")
    record.inverse_nominal_load, record.radius = 1 / record.nominal_load, p["UNLOADED_RADIUS"]
    usual_load = _USUAL_MOST_LOAD * record.nominal_load
    record.most_load = np.where(p["FZMAX"] > p["FNOMIN"], p["FZMAX"], usual_load)
    camber = np.maximum(np.abs(p["CAMMIN"]), np.abs(p["CAMMAX"]))
    record.most_camber = np.where(camber > 0, np.minimum(camber, 1.0), _USUAL_CAMBER)
    record.side = SIDE * (1 - 2 * key_per_wheel(files, "right_side"))
    record.modern, record.ellipse = key_per_wheel(files, "modern"), key_per_wheel(files, "ellipse")


def _belt_length(tire: TireKeys, direction: str) -> float:
    """Return the relaxation length in m in the direction `long` or `lat`, or 0 without a belt."""
    usual: float = getattr(tire.belt, f"sigma_{direction}") or _BELT_RADII[direction] * tire.radius
    if tire.belt.enabled or tire.lugre.enabled:
        return usual * tire.belt.enabled
    plain: float = getattr(tire, f"relaxation_length_{direction}")
    return plain or usual * (tire.dynamic_mode == "unified")


def _pack_contact(record: TireParams, tires: Tires, load: Lanes) -> None:
    """Fill in the contact state: LuGre's bristles and the belt.

    Default bristles bend in proportion to the tire's size, or a model car's would be far too soft.
    """
    key = partial(key_per_wheel, tires)
    load_ratio = load / _REFERENCE_LOAD
    grip = tire_grip(record, load, 1.0)
    record.lugre = lugre = key("lugre.enabled")
    record.legacy = (1 - lugre) * per_axle(*(tire.dynamic_mode == "legacy" for tire in tires))
    bristles = key("lugre.sigma0", _SIGMA0 * load_ratio * _REFERENCE_RADIUS / record.radius)
    record.sigma2 = key("lugre.sigma2", _SIGMA2 * load_ratio)
    mass = key("lugre.m_eff", _M_EFF * load_ratio)
    for axis, direction, slope in (("x", "long", grip.stiffness_x), ("y", "lat", grip.stiffness_y)):
        length = per_axle(*(_belt_length(tire, direction) for tire in tires))
        belted, sigma1 = length > 0, lugre * key("lugre.sigma1")
        in_series = 1 / np.maximum(lugre / bristles + length / slope, 1e-300)
        stiffness = np.where(belted, in_series, bristles)
        sigma1 = np.where(sigma1 > 0, sigma1, 2 * np.sqrt(stiffness * mass))
        setattr(record, f"sigma0_{axis}", stiffness)
        setattr(record, f"damping_time_{axis}", sigma1 / stiffness)
        setattr(record, f"belt_rate_{axis}", belted * (1 - lugre) / np.maximum(length, 1e-9))
        record.belted = np.maximum(record.belted, belted)
    record.any_belt = bool((record.belted * (1 - lugre)).any())


def _pack_effects(record: TireParams, tires: Tires, load: Lanes) -> None:
    """Fill in the extended effects. The gains of an effect that is off become zero."""
    key = partial(key_per_wheel, tires)
    effects, radius = record.effects, record.radius
    turning, warming, rolling = (
        key(f"{name}.enabled") for name in ("turn_slip", "temperature", "rolling_radius")
    )
    sag = load / record.vertical_stiffness
    length = key("turn_slip.contact_length", 2 * np.sqrt(radius * sag))
    effects.turn_lever = turning * length / 6  # a third of the half length, as in the brush model
    effects.twist_decay = 2 / length
    usual_arm = _PARKING_ARM * (length + key("width"))
    effects.parking_arm = turning * key("turn_slip.parking_arm", usual_arm)
    peak = tire_grip(record, load, 1.0).peak_y
    effects.twist_stiffness = effects.parking_arm * peak / key("turn_slip.twist_angle")

    effects.pressure = per_axle(*(_pressures(tire)[0] for tire in tires))
    effects.ambient, effects.optimum = key("temperature.ambient"), key("temperature.optimum")
    effects.inverse_window = 1 / key("temperature.window")
    effects.grip_loss = warming * key("temperature.grip_loss")
    tread = key("temperature.tread_capacity", load)
    carcass = np.maximum(key("temperature.carcass_capacity", 3 * tread), 0.01 * tread)
    effects.tread_warming, effects.carcass_warming = warming / tread, warming / carcass
    effects.conductance = tread / key("temperature.conduction_time")
    effects.cooling = tread / key("temperature.cooling_time")
    effects.cooling_speed = effects.cooling / key("temperature.cooling_speed")

    nominal = np.where(record.magic, record.formula.nominal_load, 1 / record.inverse_nominal_load)
    effects.radius_B = key("rolling_radius.B") / nominal
    effects.radius_D = rolling * key("rolling_radius.D") * nominal / record.vertical_stiffness
    effects.radius_F = rolling * key("rolling_radius.F") / record.vertical_stiffness
    effects.growth = rolling * key("rolling_radius.growth") * radius**3

    inflated = key("inflation.pressure", 0.0)
    per_signal = turning, turning, inflated, warming, warming, rolling  # as in `EffectSignals`
    shown = [enabled.any() for enabled in per_signal]
    effects.shown = sum(int(on) << bit for bit, on in enumerate(shown))
    record.any_effect = any(shown)


def effect_signals(record: TireParams) -> list[str]:
    """Return the names of the per-wheel signals of the effects that are on."""
    shown = record.effects.shown * record.any_effect
    return [name for bit, name in enumerate(EffectSignals.FIELDS) if shown >> bit & 1]
