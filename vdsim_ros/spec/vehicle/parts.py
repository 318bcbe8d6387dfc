"""The keys of each type of part, each declared once with its unit, bounds and meaning."""

from itertools import pairwise
from typing import Annotated, Literal

from pydantic import Field, model_validator

from vdsim_ros.physics.constants import GRAVITY
from vdsim_ros.spec.core.keys import KeyProblem, Model, Pair, key
from vdsim_ros.spec.vehicle.kinematics import KINEMATICS, Kinematics
from vdsim_ros.spec.vehicle.tire import TireKeys

_LSD = ("differential", "lsd")


class Chassis(Model):
    """The whole vehicle at rest, wheels included. Inertias are about its centre of gravity."""

    mass: float = key("Mass of the whole vehicle.", "kg", gt=0, le=1e6)
    wheelbase: float = key("From the rear axle to the front axle.", "m", gt=0, le=50)
    cg_to_front_axle: float = key("From the centre of gravity (CG) to the front axle.", "m", gt=0)
    cg_height: float = key("Of the CG above the ground.", "m", ge=0, le=20)
    track_front: float = key("Between the front contact points.", "m", gt=0, le=20, since="L2")
    track_rear: float = key("Between the rear contact points.", "m", gt=0, le=20, since="L2")
    inertia_roll: float = key("About x.", "kg·m²", gt=0, le=1e9, since="L3")
    inertia_pitch: float = key("About y.", "kg·m²", gt=0, le=1e9, since="L3")
    inertia_yaw: float = key("About z.", "kg·m²", gt=0, le=1e9, since="L1")
    length: float = key("Of the body, centred on the axles.", "m", gt=0, le=100)
    width: float = key("Of the body.", "m", gt=0, le=50)
    height: float = key("Of the roof.", "m", gt=0, le=50)
    drag_area: float = key("Drag coefficient times frontal area.", "m²", 0.0, ge=0, le=100)
    downforce_area_front: float = key("The same for downforce.", "m²", 0.0, ge=-100, le=100)
    downforce_area_rear: float = key("Negative values lift.", "m²", 0.0, ge=-100, le=100)
    single_track: Literal["tires", "f1tenth_gym"] = key(
        "Level L1's equations: ours on the tires, or the F1TENTH gym's.", "", "tires", since="L1"
    )

    @property
    def cg_to_rear_axle(self) -> float:
        return self.wheelbase - self.cg_to_front_axle

    @property
    def axle_loads(self) -> tuple[float, float]:
        """Front and rear, at rest on level ground."""
        per_metre = self.mass * GRAVITY / self.wheelbase
        return per_metre * self.cg_to_rear_axle, per_metre * self.cg_to_front_axle

    @model_validator(mode="after")
    def _cg_between_axles(self) -> "Chassis":
        if self.cg_to_front_axle >= self.wheelbase:
            raise KeyProblem(
                f"expected the CG between the axles, but cg_to_front_axle is "
                f"{self.cg_to_front_axle:g} m and wheelbase is {self.wheelbase:g} m",
                "cg_to_front_axle",
                "wheelbase",
            )
        return self


class Actuated(Model):
    delay: float = key("Dead time before a command starts to act.", "s", 0.0, ge=0, le=5)
    time_constant: float = key("Of the first-order lag after that.", "s", 0.0, ge=0, le=10)


class Steering(Actuated):
    """Angles are those of an imagined wheel in the middle of the front axle."""

    max_angle: float = key("Full lock.", "rad", gt=0, le=1.5)
    max_rate: float | None = key("Fastest steering; no limit if left out.", "rad/s", None, gt=0)
    ackermann: float = key("0 is parallel, 1 is ideal.", "", 1.0, ge=-1, le=1.5, since="L2")
    ratio: float = key("Steering wheel angle per steering angle.", "", 1.0, gt=0, since=None)


class Brakes(Actuated):
    """Torque is proportional to the pedal."""

    max_torque: float = key("At full pedal, all four wheels together.", "N·m", ge=0, le=1e8)
    front_share: float = key("The front axle's share of it.", "", ge=0, le=1)


class Drivetrain(Actuated):
    """With a motor per wheel, torque, power and inertia are those of all motors together."""

    layout: Literal["fwd", "rwd", "awd"] = key("The driven axles.")
    front_torque_share: float = key(
        "The front axle's share of the torque.", "", 0.5, ge=0, le=1, when=("layout", "awd")
    )
    torque_curve: list[Pair] = key(
        "Rows of [rpm, N·m] at full throttle. The first is idle and the last is the rev limit.",
        min_length=2,
        max_length=1000,
    )
    max_power: float | None = key("A cap on the curve; none if left out.", "W", None, gt=0)
    engine_braking_torque: float = key("At the crank, off the throttle.", "N·m", 0.0, ge=0, le=1e6)
    gear_ratios: list[Annotated[float, Field(gt=0, le=1000)]] = key(
        "From first gear up.", "", [1.0], min_length=1, max_length=30
    )
    reverse_ratio: float | None = key("First gear's if left out.", "", None, gt=0, le=1000)
    final_drive_ratio: float = key("Between gearbox and wheels.", "", 1.0, gt=0, le=1000)
    shift_time: float = key("Without torque, at each change of gear.", "s", 0.0, ge=0, le=5)
    efficiency: float = key("The share of the torque that reaches the wheels.", "", 1.0, gt=0, le=1)
    engine_rotational_inertia: float = key("At the crank.", "kg·m²", 0.0, ge=0, le=1e4)
    differential: Literal["open", "locked", "lsd", "independent"] = key(
        "On each driven axle; `independent` is a motor per wheel.", "", "open", since="L2"
    )
    lsd_preload: float = key(
        "Torque difference that it holds at no load.", "N·m", 0.0, ge=0, since="L2", when=_LSD
    )
    lsd_locking: float = key(
        "Further difference per axle torque.", "", 0.25, ge=0, le=1, since="L2", when=_LSD
    )

    @property
    def share_to_front(self) -> float:
        """Of the torque, whatever the layout."""
        return {"fwd": 1.0, "rwd": 0.0, "awd": self.front_torque_share}[self.layout]

    @model_validator(mode="after")
    def _ordered(self) -> "Drivetrain":
        speeds = [row[0] for row in self.torque_curve]
        if speeds[0] < 0 or any(low >= high for low, high in pairwise(speeds)):
            raise KeyProblem(
                "expected rpm that rise from row to row, from 0 or more", "torque_curve"
            )
        if not all(0 <= row[1] <= 1e6 for row in self.torque_curve):
            raise KeyProblem("expected torques from 0 to 1e6 N·m", "torque_curve")
        if any(low <= high for low, high in pairwise(self.gear_ratios)):
            raise KeyProblem("expected each ratio to be below the one before", "gear_ratios")
        return self


class Suspension(Model):
    """One axle. Rates are at the wheel. At L2 the rates and the roll centre share out the load."""

    spring_rate: float = key("Per wheel.", "N/m", gt=0, le=1e10, since="L2")
    damping_compression: float = key("Per wheel.", "N·s/m", ge=0, since="L3")
    damping_rebound: float = key("Per wheel.", "N·s/m", ge=0, since="L3")
    anti_roll_rate: float = key(
        "Wheel force per left-right travel difference.", "N/m", 0.0, ge=0, le=1e10, since="L2"
    )
    roll_center_height: float = key("Above the ground.", "m", 0.0, ge=-5, le=5, since="L2")
    unsprung_mass: float = key("Per wheel; part of the chassis's mass.", "kg", gt=0, since="L3")
    camber: float = key("Negative: top in.", "rad", 0.0, ge=-0.5, le=0.5, since="L1")
    toe: float = key("Per wheel; positive: in.", "rad", 0.0, ge=-0.2, le=0.2, since="L1")
    spring_travel_compression_max: float = key("To the bump stop.", "m", 0.1, gt=0, since="L3")
    spring_travel_extension_max: float = key("To the droop stop.", "m", 0.1, gt=0, since="L3")
    bump_stop_stiffness: float | None = key(
        "Of both stops; ten spring rates if left out.", "N/m", None, gt=0, since="L3"
    )


PART_TYPES: dict[str, type[Model]] = {
    "chassis": Chassis,
    "steering": Steering,
    "brakes": Brakes,
    "drivetrain": Drivetrain,
    "tire": TireKeys,
    "suspension": Suspension,
    KINEMATICS: Kinematics,
}


class Parts(Model):
    """One part in each slot. An axle may go without hardpoints."""

    chassis: Chassis
    steering: Steering
    brakes: Brakes
    drivetrain: Drivetrain
    tire_front: TireKeys
    tire_rear: TireKeys
    suspension_front: Suspension
    suspension_rear: Suspension
    kinematics_front: Kinematics | None = None
    kinematics_rear: Kinematics | None = None


SLOTS = {slot: (slot,) for slot in Parts.model_fields} | {
    both: (f"{both}_front", f"{both}_rear") for both in ("tire", "suspension", "kinematics")
}
"""Each name that addresses parts, and the slots that it means."""


def part_type(slot: str) -> str:
    kind = slot.partition("_")[0]
    return KINEMATICS if kind == "kinematics" else kind
