"""The keys of a tire."""

from pathlib import Path
from typing import Any, Literal

from pydantic import model_validator

from vdsim_ros.errors import unknown
from vdsim_ros.formats.tir import Tir, read_tir
from vdsim_ros.spec.core.keys import KeyProblem, Model, Switch, key

FMU_INPUTS = ("fz", "kappa", "alpha", "camber", "vx", "vy", "omega", "mu", "side")
FMU_OUTPUTS = ("fx", "fy", "mz")

_MF96, _LINEAR, _FMU = ("backend", "mf96"), ("backend", "linear"), ("backend", "fmu")
_MAGIC, _LUGRE, _NO_LUGRE = (
    ("backend", "magic_formula"),
    ("lugre.enabled", True),
    ("lugre.enabled", False),
)


def _of(group: str, meaning: str, unit: str, default: float | None, **bounds: float) -> Any:
    """A key that acts while its group is enabled."""
    return key(meaning, unit, default, since="L1", when=(f"{group}.enabled", True), **bounds)


class Curve(Model):
    B: float = key("Stiffness factor.", "", gt=0, le=1000, since="L1", when=_MF96)
    C: float = key("Shape factor.", "", gt=0, le=2, since="L1", when=_MF96)
    D: float = key("Peak force per load, at the nominal load.", "", gt=0, le=10, when=_MF96)
    E: float = key("Curvature factor.", "", 0.0, ge=-20, le=1, since="L1", when=_MF96)


class Lugre(Model):
    enabled: Switch = key("Bristle friction; off selects `dynamic_mode`.", "", True, since="L1")
    sigma0: float | None = key(
        "Bristle stiffness; from wheel load and radius if left out.",
        "N/m",
        None,
        gt=0,
        since="L1",
        when=_LUGRE,
    )
    sigma1: float = key(
        "Bristle damping; 0 means 2·√(sigma0·m_eff).", "N·s/m", 0.0, ge=0, since="L1", when=_LUGRE
    )
    sigma2: float | None = key(
        "Viscous friction; from wheel load if left out.",
        "N·s/m",
        None,
        ge=0,
        since="L1",
        when=_LUGRE,
    )
    m_eff: float | None = key(
        "The mass that sets sigma1; from wheel load if left out.",
        "kg",
        None,
        gt=0,
        since="L1",
        when=_LUGRE,
    )


class Belt(Model):
    enabled: Switch = key("Slip builds up over a rolled distance.", "", False, since="L1")
    sigma_lat: float | None = _of(
        "belt", "That distance; else the file's, or 1.5 radii.", "m", None, ge=1e-4, le=20
    )
    sigma_long: float | None = _of(
        "belt", "The same; else the file's, or 0.5 radii.", "m", None, ge=1e-4, le=20
    )


class TurnSlip(Model):
    enabled: Switch = key("Turn slip, and the torque of steering at rest.", "", False, since="L1")
    contact_length: float | None = _of(
        "turn_slip", "From the static deflection if left out.", "m", None, gt=0, le=5
    )
    parking_arm: float | None = _of(
        "turn_slip",
        "The greatest torque per peak side force; 0.19·(length + width) if left out.",
        "m",
        None,
        gt=0,
        le=5,
    )
    twist_angle: float = _of(
        "turn_slip", "Twisted so far at rest, it has 63 % of that.", "rad", 0.07, ge=1e-3, le=1
    )


class Inflation(Model):
    pressure: float | None = key(
        "Gauge pressure; the file's, or the nominal one.", "Pa", None, ge=1e3, le=1e7
    )
    nominal_pressure: float | None = key(
        "At which the other keys hold; the file's, or 240000.", "Pa", None, ge=1e3, le=1e7
    )
    vertical: float = key(
        "Relative change in vertical stiffness per that in pressure.",
        "",
        0.8,
        ge=0,
        le=1,
        since="L2",
    )
    cornering: float = key(
        "The same for cornering stiffness. MF 6.1 has its own terms.",
        "",
        0.0,
        ge=-1,
        le=1,
        since="L1",
    )
    rolling: float = key(
        "Rolling resistance goes with pressure to this power.", "", -0.4, ge=-2, le=2
    )


class Temperature(Model):
    enabled: Switch = key(
        "Tread and carcass warm up, and the tread's grip follows.", "", False, since="L1"
    )
    ambient: float = _of("temperature", "Of the air.", "°C", 20.0, ge=-100, le=100)
    initial: float | None = _of("temperature", "Ambient if left out.", "°C", None, ge=-100, le=300)
    optimum: float = _of("temperature", "Where the grip is full.", "°C", 70.0, ge=-100, le=300)
    window: float = _of(
        "temperature", "So far from it, 63 % of `grip_loss` is lost.", "K", 50.0, ge=1
    )
    grip_loss: float = _of(
        "temperature", "The share that is lost far from it.", "", 0.2, ge=0, le=0.9
    )
    tread_capacity: float | None = _of(
        "temperature", "1 J/K per N of static load if left out.", "J/K", None, gt=0
    )
    carcass_capacity: float | None = _of(
        "temperature", "Three times the tread's if left out.", "J/K", None, gt=0
    )
    conduction_time: float = _of("temperature", "Of the tread, into the carcass.", "s", 40.0, ge=1)
    cooling_time: float = _of("temperature", "Of the tread, into still air.", "s", 200.0, ge=10)
    cooling_speed: float = _of(
        "temperature", "Each such speed cools as much again.", "m/s", 8.0, ge=1
    )


class RollingRadius(Model):
    enabled: Switch = key("It shrinks with load and grows with speed.", "", False, since="L1")
    B: float = _of("rolling_radius", "BREFF; the file's by default.", "", 8.0, ge=0, le=100)
    D: float = _of("rolling_radius", "DREFF.", "", 0.25, ge=-2, le=2)
    F: float = _of("rolling_radius", "FREFF.", "", 0.05, ge=-2, le=2)
    growth: float = _of(
        "rolling_radius", "Its share, per squared rim speed.", "s²/m²", 2e-6, ge=0, le=1e-2
    )


class TireKeys(Model):
    """Both tires of an axle. Another backend's keys may stay, so one override switches it."""

    backend: Literal["mf96", "magic_formula", "linear", "fmu"] = key(
        "The steady curve.", "", "mf96"
    )
    radius: float = key("Unloaded; also the rolling radius and the lever arm.", "m", gt=0, le=5)
    width: float = key("Of the tire.", "m", gt=0, le=5)
    spin_inertia: float = key("Of one wheel with its tire and brake.", "kg·m²", gt=0, le=1e6)
    vertical_stiffness: float = key("Of one tire.", "N/m", gt=0, le=1e10, since="L2")
    vertical_damping: float = key("Of one tire.", "N·s/m", 0.0, ge=0, since="L3")
    rolling_resistance: float = key("As a share of the load.", "", 0.0, ge=0, le=1)
    rolling_resistance_speed: float = key("The same, per speed.", "s/m", 0.0, ge=0, le=1)
    longitudinal: Curve | None = key("The curve over kappa.", "", None, when=_MF96)
    lateral: Curve | None = key("The curve over -alpha.", "", None, since="L1", when=_MF96)
    nominal_load: float | None = key(
        "Where D holds; the static load if left out.", "N", None, gt=0, when=_MF96
    )
    load_sensitivity: float = key(
        "D is scaled by (load / nominal_load) to this power.", "", 0.0, ge=-0.9, le=0.5, when=_MF96
    )
    camber_stiffness: float = key(
        "Side force per load and camber.", "1/rad", 0.0, ge=0, le=20, since="L1", when=_MF96
    )
    pneumatic_trail: float = key("At small slip.", "m", 0.0, ge=0, le=1, since="L1", when=_MF96)
    cornering_stiffness: float | None = key(
        "Per tire; the slope of `lateral` if left out.",
        "N/rad",
        None,
        gt=0,
        since="L1",
        when=_LINEAR,
    )
    slip_stiffness: float | None = key(
        "Per tire; the slope of `longitudinal` if left out.",
        "N",
        None,
        gt=0,
        since="L1",
        when=_LINEAR,
    )
    friction: float = key("Where the force saturates, per load.", "", 1.0, gt=0, when=_LINEAR)
    tir_path: str | None = key(
        "A .tir file. It gives the sizes and rates that are left out.", "", None, when=_MAGIC
    )
    tir_overrides: dict[str, float] = key("Its coefficients by name, in SI.", "", {}, when=_MAGIC)
    tir_sha256: str | None = key(
        "The file is refused unless it has this hash.", "", None, when=_MAGIC
    )
    tir_copy: Switch = key("Copy the file into run folders and bags.", "", False, when=_MAGIC)
    fmu_path: str | None = key("An FMI 2 or 3 co-simulation unit.", "", None, when=_FMU)
    fmu_variables: dict[str, str] = key(
        "Its names, by ours; a `-` before one turns its sign.", "", {}, when=_FMU
    )
    fmu_parameters: dict[str, float] = key("Values of its real parameters.", "", {}, when=_FMU)
    relaxation_length_lat: float = key(
        "A belt, without LuGre only; 0 is none.", "m", 0.0, ge=0, le=20, since="L1", when=_NO_LUGRE
    )
    relaxation_length_long: float = key(
        "The same along the wheel.", "m", 0.0, ge=0, le=20, since="L1", when=_NO_LUGRE
    )
    dynamic_mode: Literal["legacy", "unified"] = key(
        "The low-speed model without LuGre.", "", "legacy", since="L1", when=_NO_LUGRE
    )
    lugre: Lugre = key("The contact patch's bristles.", "", Lugre.model_construct(), since="L1")
    belt: Belt = key("The belt transient.", "", Belt.model_construct(), since="L1")
    turn_slip: TurnSlip = key("An extended effect.", "", TurnSlip.model_construct(), since="L1")
    inflation: Inflation = key("An extended effect.", "", Inflation.model_construct())
    temperature: Temperature = key(
        "An extended effect.", "", Temperature.model_construct(), since="L1"
    )
    rolling_radius: RollingRadius = key(
        "An extended effect.", "", RollingRadius.model_construct(), since="L1"
    )

    def tir(self) -> Tir | None:
        """Its file with the overrides, if that is its backend."""
        if self.backend != "magic_formula" or self.tir_path is None:
            return None
        return read_tir(Path(self.tir_path), self.tir_overrides)

    @model_validator(mode="after")
    def _has_curves(self) -> "TireKeys":
        for name in self.fmu_variables:
            if name not in (ours := FMU_INPUTS + FMU_OUTPUTS):
                raise KeyProblem(unknown("variable", name, ours), "fmu_variables")
        if self.backend in ("magic_formula", "fmu"):
            return self
        for curve, slope in (
            ("longitudinal", "slip_stiffness"),
            ("lateral", "cornering_stiffness"),
        ):
            needed = curve if self.backend == "mf96" else slope
            if getattr(self, curve) is None and getattr(self, needed) is None:
                raise KeyProblem(f"the {self.backend} backend needs {needed}", needed)
        return self
