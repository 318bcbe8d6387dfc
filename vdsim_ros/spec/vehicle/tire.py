"""The keys of a tire."""

from pathlib import Path
from typing import Literal

from pydantic import model_validator

from vdsim_ros.errors import unknown
from vdsim_ros.formats.tir import Tir, read_tir
from vdsim_ros.spec.core.keys import KeyProblem, Model, Switch, key
from vdsim_ros.spec.vehicle.tire_groups import (
    Belt,
    Inflation,
    Lugre,
    RollingRadius,
    Temperature,
    TurnSlip,
)

FMU_INPUTS = ("fz", "kappa", "alpha", "camber", "vx", "vy", "omega", "mu", "side")
FMU_OUTPUTS = ("fx", "fy", "mz")

# These are conditions under which a key acts.
_MF96, _LINEAR, _FMU = ("backend", "mf96"), ("backend", "linear"), ("backend", "fmu")
_MAGIC, _NO_LUGRE = ("backend", "magic_formula"), ("lugre.enabled", False)


class Curve(Model):
    """The coefficients of one force curve of the `mf96` backend."""

    B: float = key("The curve's stiffness factor.", "", gt=0, le=1000, since="L1", when=_MF96)
    C: float = key("The curve's shape factor.", "", gt=0, le=2, since="L1", when=_MF96)
    D: float = key(
        "The peak force per unit of load, at the nominal load.", "", gt=0, le=10, when=_MF96
    )
    E: float = key("The curve's curvature factor.", "", 0.0, ge=-20, le=1, since="L1", when=_MF96)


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
