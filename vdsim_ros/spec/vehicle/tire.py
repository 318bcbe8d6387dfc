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


def _group_key(group: str, meaning: str, unit: str, default: float | None, **bounds: float) -> Any:
    """Declare a key that acts only while its group is enabled."""
    return key(meaning, unit, default, since="L1", when=(f"{group}.enabled", True), **bounds)


class Curve(Model):
    """The coefficients of one force curve of the `mf96` backend."""

    B: float = key("The curve's stiffness factor.", "", gt=0, le=1000, since="L1", when=_MF96)
    C: float = key("The curve's shape factor.", "", gt=0, le=2, since="L1", when=_MF96)
    D: float = key(
        "The peak force per unit of load, at the nominal load.", "", gt=0, le=10, when=_MF96
    )
    E: float = key("The curve's curvature factor.", "", 0.0, ge=-20, le=1, since="L1", when=_MF96)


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


class TireKeys(Model):
    """A tire part stands for both tires of an axle.

    The keys of other backends may stay in it, so one override switches the backend.
    """

    backend: Literal["mf96", "magic_formula", "linear", "fmu"] = key(
        "The model of the steady force curve.", "", "mf96"
    )
    radius: float = key(
        "The unloaded radius, which is also the rolling radius and the torque's lever arm.",
        "m",
        gt=0,
        le=5,
    )
    width: float = key("The width of the tire.", "m", gt=0, le=5)
    spin_inertia: float = key(
        "The moment of inertia of one wheel about its axle, with its tire and brake.",
        "kg·m²",
        gt=0,
        le=1e6,
    )
    vertical_stiffness: float = key(
        "The vertical stiffness of one tire.", "N/m", gt=0, le=1e10, since="L2"
    )
    vertical_damping: float = key(
        "The vertical damping of one tire.", "N·s/m", 0.0, ge=0, since="L3"
    )
    rolling_resistance: float = key(
        "The rolling resistance as a share of the load.", "", 0.0, ge=0, le=1
    )
    rolling_resistance_speed: float = key(
        "The rise in `rolling_resistance` per unit of speed.", "s/m", 0.0, ge=0, le=1
    )
    longitudinal: Curve | None = key(
        "The curve of longitudinal force over the slip ratio, kappa.", "", None, when=_MF96
    )
    lateral: Curve | None = key(
        "The curve of side force over the negated slip angle, -alpha.",
        "",
        None,
        since="L1",
        when=_MF96,
    )
    nominal_load: float | None = key(
        "The load at which the curves' D holds; the static load if left out.",
        "N",
        None,
        gt=0,
        when=_MF96,
    )
    load_sensitivity: float = key(
        "The power of (load / nominal_load) by which D is scaled.",
        "",
        0.0,
        ge=-0.9,
        le=0.5,
        when=_MF96,
    )
    camber_stiffness: float = key(
        "The side force per unit of load and of camber.",
        "1/rad",
        0.0,
        ge=0,
        le=20,
        since="L1",
        when=_MF96,
    )
    pneumatic_trail: float = key(
        "The pneumatic trail at small slip.", "m", 0.0, ge=0, le=1, since="L1", when=_MF96
    )
    cornering_stiffness: float | None = key(
        "The cornering stiffness of one tire; the slope of `lateral` if left out.",
        "N/rad",
        None,
        gt=0,
        since="L1",
        when=_LINEAR,
    )
    slip_stiffness: float | None = key(
        "The longitudinal slip stiffness of one tire; the slope of `longitudinal` if left out.",
        "N",
        None,
        gt=0,
        since="L1",
        when=_LINEAR,
    )
    friction: float = key(
        "The force per unit of load at which the linear tire saturates.",
        "",
        1.0,
        gt=0,
        when=_LINEAR,
    )
    tir_path: str | None = key(
        "A .tir file, which also gives the sizes and rates that are left out.",
        "",
        None,
        when=_MAGIC,
    )
    tir_overrides: dict[str, float] = key(
        "Coefficients that replace the .tir file's, by name and in SI units.", "", {}, when=_MAGIC
    )
    tir_sha256: str | None = key(
        "The SHA-256 hash that the .tir file must have.", "", None, when=_MAGIC
    )
    tir_copy: Switch = key(
        "Whether to copy the .tir file into run folders and bags.", "", False, when=_MAGIC
    )
    fmu_path: str | None = key(
        "The .fmu file of an FMI 2 or 3 co-simulation unit.", "", None, when=_FMU
    )
    fmu_variables: dict[str, str] = key(
        "The FMU's name for each of our variables; a `-` before a name turns its sign.",
        "",
        {},
        when=_FMU,
    )
    fmu_parameters: dict[str, float] = key(
        "Values for the FMU's real parameters, by name.", "", {}, when=_FMU
    )
    relaxation_length_lat: float = key(
        "The lateral relaxation length of a belt, without LuGre only; 0 is none.",
        "m",
        0.0,
        ge=0,
        le=20,
        since="L1",
        when=_NO_LUGRE,
    )
    relaxation_length_long: float = key(
        "The longitudinal relaxation length of a belt, without LuGre only; 0 is none.",
        "m",
        0.0,
        ge=0,
        le=20,
        since="L1",
        when=_NO_LUGRE,
    )
    dynamic_mode: Literal["legacy", "unified"] = key(
        "The low-speed model without LuGre.", "", "legacy", since="L1", when=_NO_LUGRE
    )
    lugre: Lugre = key(
        "The LuGre model of the contact patch.", "", Lugre.model_construct(), since="L1"
    )
    belt: Belt = key("The lag of the tire's belt.", "", Belt.model_construct(), since="L1")
    turn_slip: TurnSlip = key(
        "The effect of turn slip and of steering at rest.",
        "",
        TurnSlip.model_construct(),
        since="L1",
    )
    inflation: Inflation = key("The effect of inflation pressure.", "", Inflation.model_construct())
    temperature: Temperature = key(
        "The effect of temperature.", "", Temperature.model_construct(), since="L1"
    )
    rolling_radius: RollingRadius = key(
        "The effect of load and speed on the rolling radius.",
        "",
        RollingRadius.model_construct(),
        since="L1",
    )

    def tir(self) -> Tir | None:
        """Return the .tir file with its overrides, or None if the backend uses no such file."""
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
