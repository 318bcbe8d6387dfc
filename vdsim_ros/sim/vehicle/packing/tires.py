"""A vehicle's tires as the kernel's record."""

from functools import partial

import numpy as np

from vdsim_ros.formats.tir import Tir
from vdsim_ros.physics.constants import GRAVITY
from vdsim_ros.physics.jit.lanes import Lanes
from vdsim_ros.physics.params import CurveParams, MagicCoefficients, MagicParams, TireParams
from vdsim_ros.physics.state import EffectSignals
from vdsim_ros.physics.tire.steady_curve import friction_scale, tire_grip
from vdsim_ros.sim.vehicle.fmu_tire import stand_in
from vdsim_ros.sim.vehicle.per_wheel import SIDE, of_parts, per_axle
from vdsim_ros.spec.vehicle.tire import Curve, TireKeys

Tires = tuple[TireKeys, TireKeys]

_PLAIN_KEYS = (
    *("radius", "spin_inertia", "vertical_damping", "rolling_resistance"),
    *("rolling_resistance_speed", "load_sensitivity", "pneumatic_trail"),
)
# LuGre values that a tire leaves out are scaled from these.
_REFERENCE_LOAD, _REFERENCE_RADIUS = 1500 * GRAVITY / 4, 0.32
_SIGMA0, _SIGMA2, _M_EFF = 300e3, 120.0, 40.0
_BELT_RADII = {"long": 0.5, "lat": 1.5}
_NOMINAL_PRESSURE, _USUAL_CAMBER = 240e3, 0.2


def _pressures(tire: TireKeys) -> tuple[float, float]:
    """Its own, and its change from the nominal one as a share of that."""
    nominal = tire.inflation.nominal_pressure or _NOMINAL_PRESSURE
    pressure = tire.inflation.pressure or nominal
    return pressure, pressure / nominal - 1


def vertical_stiffness(tire: TireKeys) -> float:
    return tire.vertical_stiffness * (1 + tire.inflation.vertical * _pressures(tire)[1])


def _is(tires: Tires, backend: str) -> Lanes:
    return per_axle(*(tire.backend == backend for tire in tires))


def pack_tires(record: TireParams, tires: Tires, load: Lanes) -> None:
    """`load` is the static one."""
    tires = stand_in(tires[0], float(load[0])), stand_in(tires[1], float(load[2]))
    for name in _PLAIN_KEYS:
        setattr(record, name, of_parts(tires, name))
    record.vertical_stiffness = per_axle(*map(vertical_stiffness, tires))
    change = per_axle(*(_pressures(tire)[1] for tire in tires))
    rolling = (1 + change) ** of_parts(tires, "inflation.rolling")
    record.rolling_resistance = record.rolling_resistance * rolling
    record.rolling_resistance_speed = record.rolling_resistance_speed * rolling
    cornering = np.maximum(1 + of_parts(tires, "inflation.cornering") * change, 0.1)
    _pack_own_curves(record, tires, load, cornering)
    _pack_files(record, tires, change, cornering)
    _pack_contact(record, tires, load)
    _pack_effects(record, tires, load)


def _pack_own_curves(record: TireParams, tires: Tires, load: Lanes, cornering: Lanes) -> None:
    record.inverse_nominal_load = 1 / of_parts(tires, "nominal_load", load)
    scaled_load = load * friction_scale(load, record)
    record.linear, mf96 = _is(tires, "linear"), _is(tires, "mf96")
    _pack_curve(record.longitudinal, tires, "longitudinal", "slip_stiffness", scaled_load)
    _pack_curve(record.lateral, tires, "lateral", "cornering_stiffness", scaled_load)
    record.lateral.stiffness = record.lateral.stiffness * cornering
    record.lateral.stiffness_per_load = record.lateral.stiffness_per_load * cornering
    record.load_sensitivity = mf96 * record.load_sensitivity
    record.pneumatic_trail = mf96 * record.pneumatic_trail
    slope = np.where(mf96, record.lateral.stiffness_per_load, 1.0)
    record.camber_slip = mf96 * of_parts(tires, "camber_stiffness") / slope


def _pack_curve(
    record: CurveParams, tires: Tires, curve: str, slope: str, scaled_load: Lanes
) -> None:
    front, rear = (getattr(tire, curve) or Curve(B=1, C=1, D=1) for tire in tires)
    b, c, d, e = (of_parts((front, rear), name) for name in "BCDE")
    linear = _is(tires, "linear") > 0
    record.C, record.inverse_C, record.E = c, 1 / c, e
    record.friction = np.where(linear, of_parts(tires, "friction"), d)
    record.stiffness_per_load = np.where(linear, 0.0, b * c * d)
    record.stiffness = np.where(linear, of_parts(tires, slope, b * c * d * scaled_load), 0.0)


def _pack_files(record: TireParams, tires: Tires, change: Lanes, cornering: Lanes) -> None:
    record.magic = _is(tires, "magic_formula")
    record.any_magic, record.any_own_curve = bool(record.magic.any()), not record.magic.all()
    if files := [
        tir for tire in tires if (tir := tire.tir())
    ]:  # an axle without one borrows the other's
        formula = record.formula
        _pack_formula(formula, (files[0], files[-1]))
        formula.pressure_change = change * formula.modern
        formula.of.LKY = formula.of.LKY * np.where(formula.modern, 1.0, cornering)


def _pack_formula(record: MagicParams, files: tuple[Tir, Tir]) -> None:
    front, rear = (tir.coefficients() for tir in files)
    p = {name: per_axle(front[name], rear[name]) for name in front}
    for name in MagicCoefficients.FIELDS:
        setattr(record.of, name, p[name])
    record.nominal_load = of_parts(files, "nominal_load")
    record.inverse_nominal_load, record.radius = 1 / record.nominal_load, p["UNLOADED_RADIUS"]
    record.most_load = np.where(p["FZMAX"] > p["FNOMIN"], p["FZMAX"], 2.5 * record.nominal_load)
    camber = np.maximum(np.abs(p["CAMMIN"]), np.abs(p["CAMMAX"]))
    record.most_camber = np.where(camber > 0, np.minimum(camber, 1.0), _USUAL_CAMBER)
    record.side = SIDE * (1 - 2 * of_parts(files, "right_side"))
    record.modern, record.ellipse = of_parts(files, "modern"), of_parts(files, "ellipse")


def _belt_length(tire: TireKeys, direction: str) -> float:
    usual: float = getattr(tire.belt, f"sigma_{direction}") or _BELT_RADII[direction] * tire.radius
    if tire.belt.enabled or tire.lugre.enabled:
        return usual * tire.belt.enabled
    plain: float = getattr(tire, f"relaxation_length_{direction}")
    return plain or usual * (tire.dynamic_mode == "unified")


def _pack_contact(record: TireParams, tires: Tires, load: Lanes) -> None:
    """Bristles bend in proportion to the tire's size, or a model car would feel like jelly."""
    of, share, grip = partial(of_parts, tires), load / _REFERENCE_LOAD, tire_grip(record, load, 1.0)
    record.lugre = lugre = of("lugre.enabled")
    record.legacy = (1 - lugre) * per_axle(*(tire.dynamic_mode == "legacy" for tire in tires))
    bristles = of("lugre.sigma0", _SIGMA0 * share * _REFERENCE_RADIUS / record.radius)
    record.sigma2, mass = of("lugre.sigma2", _SIGMA2 * share), of("lugre.m_eff", _M_EFF * share)
    for axis, direction, slope in (("x", "long", grip.stiffness_x), ("y", "lat", grip.stiffness_y)):
        length = per_axle(*(_belt_length(tire, direction) for tire in tires))
        belted, sigma1 = length > 0, lugre * of("lugre.sigma1")
        in_series = 1 / np.maximum(lugre / bristles + length / slope, 1e-300)
        stiffness = np.where(belted, in_series, bristles)
        sigma1 = np.where(sigma1 > 0, sigma1, 2 * np.sqrt(stiffness * mass))
        setattr(record, f"sigma0_{axis}", stiffness)
        setattr(record, f"damping_time_{axis}", sigma1 / stiffness)
        setattr(record, f"belt_rate_{axis}", belted * (1 - lugre) / np.maximum(length, 1e-9))
        record.belted = np.maximum(record.belted, belted)
    record.any_belt = bool((record.belted * (1 - lugre)).any())


def _pack_effects(record: TireParams, tires: Tires, load: Lanes) -> None:
    of, effects, radius = partial(of_parts, tires), record.effects, record.radius
    turning, warming, rolling = (
        of(f"{each}.enabled") for each in ("turn_slip", "temperature", "rolling_radius")
    )
    sag = load / record.vertical_stiffness
    length = of("turn_slip.contact_length", 2 * np.sqrt(radius * sag))
    effects.turn_lever, effects.twist_decay = turning * length / 6, 2 / length
    effects.parking_arm = turning * of("turn_slip.parking_arm", 0.19 * (length + of("width")))
    peak = tire_grip(record, load, 1.0).peak_y
    effects.twist_stiffness = effects.parking_arm * peak / of("turn_slip.twist_angle")

    effects.pressure = per_axle(*(_pressures(tire)[0] for tire in tires))
    effects.ambient, effects.optimum = of("temperature.ambient"), of("temperature.optimum")
    effects.inverse_window = 1 / of("temperature.window")
    effects.grip_loss = warming * of("temperature.grip_loss")
    tread = of("temperature.tread_capacity", load)
    carcass = np.maximum(of("temperature.carcass_capacity", 3 * tread), 0.01 * tread)
    effects.tread_warming, effects.carcass_warming = warming / tread, warming / carcass
    effects.conductance = tread / of("temperature.conduction_time")
    effects.cooling = tread / of("temperature.cooling_time")
    effects.cooling_speed = effects.cooling / of("temperature.cooling_speed")

    nominal = np.where(record.magic, record.formula.nominal_load, 1 / record.inverse_nominal_load)
    effects.radius_B = of("rolling_radius.B") / nominal
    effects.radius_D = rolling * of("rolling_radius.D") * nominal / record.vertical_stiffness
    effects.radius_F = rolling * of("rolling_radius.F") / record.vertical_stiffness
    effects.growth = rolling * of("rolling_radius.growth") * radius**3

    inflated = of("inflation.pressure", 0.0)
    shown = [each.any() for each in (turning, turning, inflated, warming, warming, rolling)]
    effects.shown = sum(int(on) << bit for bit, on in enumerate(shown))
    record.any_effect = any(shown)


def effect_signals(record: TireParams) -> list[str]:
    """The per-wheel signals of the effects that are on."""
    shown = record.effects.shown * record.any_effect
    return [name for bit, name in enumerate(EffectSignals.FIELDS) if shown >> bit & 1]
