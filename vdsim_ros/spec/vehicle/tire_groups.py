"""The groups of a tire's keys that can be switched on: contact models and extended effects."""

from typing import Any

from vdsim_ros.spec.core.keys import Model, Switch, key

_LUGRE = ("lugre.enabled", True)


def _group_key(group: str, meaning: str, unit: str, default: float | None, **bounds: float) -> Any:
    """Declare a key that acts only while its group is enabled."""
    return key(meaning, unit, default, since="L1", when=(f"{group}.enabled", True), **bounds)


class Lugre(Model):
    """The keys of the LuGre model of the contact patch."""

    enabled: Switch = key(
        "Whether to use LuGre's bristle friction; if not, `dynamic_mode` selects the model.",
        "",
        True,
        since="L1",
    )
    sigma0: float | None = key(
        "The bristles' stiffness; scaled from wheel load and radius if left out.",
        "N/m",
        None,
        gt=0,
        since="L1",
        when=_LUGRE,
    )
    sigma1: float = key(
        "The bristles' damping; 0 means 2·√(sigma0·m_eff).",
        "N·s/m",
        0.0,
        ge=0,
        since="L1",
        when=_LUGRE,
    )
    sigma2: float | None = key(
        "The viscous friction; scaled from wheel load if left out.",
        "N·s/m",
        None,
        ge=0,
        since="L1",
        when=_LUGRE,
    )
    m_eff: float | None = key(
        "The mass from which sigma1 is computed; scaled from wheel load if left out.",
        "kg",
        None,
        gt=0,
        since="L1",
        when=_LUGRE,
    )


class Belt(Model):
    """The keys of the belt, which makes the tire's force lag behind its slip."""

    enabled: Switch = key(
        "Whether slip builds up over a rolled distance, the relaxation length.",
        "",
        False,
        since="L1",
    )
    sigma_lat: float | None = _group_key(
        "belt",
        "The lateral relaxation length; if left out, the .tir file's, or 1.5 radii.",
        "m",
        None,
        ge=1e-4,
        le=20,
    )
    sigma_long: float | None = _group_key(
        "belt",
        "The longitudinal relaxation length; if left out, the .tir file's, or 0.5 radii.",
        "m",
        None,
        ge=1e-4,
        le=20,
    )


class TurnSlip(Model):
    """The keys of turn slip, the effect of a wheel's yaw rate on its contact patch."""

    enabled: Switch = key(
        "Whether to model turn slip and the torque of steering at rest.", "", False, since="L1"
    )
    contact_length: float | None = _group_key(
        "turn_slip",
        "The length of the contact patch; from the static deflection if left out.",
        "m",
        None,
        gt=0,
        le=5,
    )
    parking_arm: float | None = _group_key(
        "turn_slip",
        "The greatest twisting torque per unit of peak side force; 0.19·(contact length + width) "
        "if left out.",
        "m",
        None,
        gt=0,
        le=5,
    )
    twist_angle: float = _group_key(
        "turn_slip",
        "The twist at which a tire at rest has 63 % of its greatest twisting torque.",
        "rad",
        0.07,
        ge=1e-3,
        le=1,
    )


class Inflation(Model):
    """The keys of the inflation pressure and its effects."""

    pressure: float | None = key(
        "The gauge pressure; if left out, the .tir file's, or the nominal one.",
        "Pa",
        None,
        ge=1e3,
        le=1e7,
    )
    nominal_pressure: float | None = key(
        "The pressure at which the tire's other keys hold; if left out, the .tir file's, or "
        "240000.",
        "Pa",
        None,
        ge=1e3,
        le=1e7,
    )
    vertical: float = key(
        "The relative change in vertical stiffness per relative change in pressure.",
        "",
        0.8,
        ge=0,
        le=1,
        since="L2",
    )
    cornering: float = key(
        "The relative change in cornering stiffness per relative change in pressure. MF 6.1 has "
        "its own terms.",
        "",
        0.0,
        ge=-1,
        le=1,
        since="L1",
    )
    rolling: float = key(
        "The power of the pressure to which rolling resistance is proportional.",
        "",
        -0.4,
        ge=-2,
        le=2,
    )


class Temperature(Model):
    """The keys of the tire's heating and cooling, and of their effect on grip."""

    enabled: Switch = key(
        "Whether tread and carcass warm up, and the grip follows the tread's temperature.",
        "",
        False,
        since="L1",
    )
    ambient: float = _group_key(
        "temperature", "The temperature of the air.", "°C", 20.0, ge=-100, le=100
    )
    initial: float | None = _group_key(
        "temperature",
        "The tire's temperature at the start; `ambient` if left out.",
        "°C",
        None,
        ge=-100,
        le=300,
    )
    optimum: float = _group_key(
        "temperature", "The tread temperature that gives full grip.", "°C", 70.0, ge=-100, le=300
    )
    window: float = _group_key(
        "temperature",
        "The distance from `optimum` at which 63 % of `grip_loss` is lost.",
        "K",
        50.0,
        ge=1,
    )
    grip_loss: float = _group_key(
        "temperature",
        "The share of the grip that is lost far from `optimum`.",
        "",
        0.2,
        ge=0,
        le=0.9,
    )
    tread_capacity: float | None = _group_key(
        "temperature",
        "The tread's heat capacity; 1 J/K per N of static load if left out.",
        "J/K",
        None,
        gt=0,
    )
    carcass_capacity: float | None = _group_key(
        "temperature",
        "The carcass's heat capacity; three times the tread's if left out.",
        "J/K",
        None,
        gt=0,
    )
    conduction_time: float = _group_key(
        "temperature",
        "The time constant with which the tread's heat flows into the carcass.",
        "s",
        40.0,
        ge=1,
    )
    cooling_time: float = _group_key(
        "temperature",
        "The time constant with which the tread cools in still air.",
        "s",
        200.0,
        ge=10,
    )
    cooling_speed: float = _group_key(
        "temperature",
        "The speed that adds as much cooling as still air gives; cooling rises linearly with "
        "speed.",
        "m/s",
        8.0,
        ge=1,
    )


class RollingRadius(Model):
    """The keys of a rolling radius that depends on load and speed."""

    enabled: Switch = key(
        "Whether the rolling radius shrinks with load and grows with speed.", "", False, since="L1"
    )
    B: float = _group_key(
        "rolling_radius",
        "The Magic Formula's BREFF; a .tir file's value replaces the default.",
        "",
        8.0,
        ge=0,
        le=100,
    )
    D: float = _group_key("rolling_radius", "The Magic Formula's DREFF.", "", 0.25, ge=-2, le=2)
    F: float = _group_key("rolling_radius", "The Magic Formula's FREFF.", "", 0.05, ge=-2, le=2)
    growth: float = _group_key(
        "rolling_radius",
        "The radius's relative growth per squared rim speed.",
        "s²/m²",
        2e-6,
        ge=0,
        le=1e-2,
    )
