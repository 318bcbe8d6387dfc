"""The random vehicles, terrains and commands of the endurance run, each from a seed alone."""

import math
from functools import cache, lru_cache

import numpy as np
import sharp_ground

from vdsim_ros import Tire, Vehicle

BLUEPRINTS = ("sedan", "sports", "suv", "van", "formula_student", "robot", "f1tenth")
LEVELS = ("K", "L1", "L2", "L3", "L4", "L5")
GROUNDS = ("flat", "inclined", "ramp", "curved", "loop", "heightmap", "mesh")
SHARP = (*(f"sharp {kind}" for kind in sharp_ground.KINDS), "blocks", "blocks as a mesh", "cobbles")
TERRAINS = 400  # cases share them, since a rough one takes longer to make than to drive on
SPREADS = {  # each key is scaled by up to this factor, either way
    "chassis": {
        **dict.fromkeys(("inertia_roll", "inertia_pitch", "inertia_yaw", "drag_area"), 2),
        **dict.fromkeys(("downforce_area_front", "downforce_area_rear", "cg_height"), 1.6),
        **dict.fromkeys(("mass", "cg_to_front_axle", "length", "width", "height"), 1.3),
    },
    "steering": {"delay": 3, "time_constant": 3},
    "brakes": {"delay": 3, "time_constant": 3, "max_torque": 4},
    "drivetrain": {"final_drive_ratio": 2, "engine_rotational_inertia": 3, "shift_time": 3},
    "tire": {"spin_inertia": 2, "vertical_stiffness": 2, "vertical_damping": 4, "width": 1.5},
    "suspension": dict.fromkeys(
        ("spring_rate", "damping_compression", "damping_rebound", "anti_roll_rate"), 3
    )
    | {"unsprung_mass": 1.5, "roll_center_height": 2},
}
GEOMETRY = ("wheelbase", "track_front", "track_rear")


class Dice:
    """The seeded random numbers of one case."""

    def __init__(self, *seed):
        self.generator = np.random.default_rng(seed)

    def between(self, low, high):
        return float(self.generator.uniform(low, high))

    def factor(self, spread):
        """Return a factor between 1/`spread` and `spread`, uniform in its logarithm."""
        return spread ** self.between(-1, 1)

    def chance(self, share):
        return self.between(0, 1) < share

    def pick(self, *choices):
        return choices[self.generator.integers(len(choices))]

    def level(self, low, high):
        """Return a value that is often an end or exactly zero, since divisions fail there."""
        return self.pick(low, high, 0.0, self.between(low, high), self.between(low, high) / 10)


@cache
def shipped(blueprint):
    """Return a shipped blueprint's parts as plain values."""
    return Vehicle.preset(blueprint).checked().model_dump()


def hills(dice, cells):
    """Return a square of random heights, which may have holes away from the start."""
    heights = dice.generator.normal(0, dice.pick(0.02, 0.2, 1), (cells, cells))
    if dice.chance(0.3):
        heights[dice.generator.random(heights.shape) < 0.03] = np.nan
    middle = slice(cells // 2 - 3, cells // 2 + 4)
    heights[middle, middle] = np.nan_to_num(heights[middle, middle])
    return heights


def blocks(dice, size, spacing):
    """Return level ground with slabs, posts, pits and holes at any angle, clear of the start."""
    x, y = np.meshgrid(*[sharp_ground.cell_middles(60 * spacing, spacing)] * 2)
    heights = dice.level(-0.2, 0.2) * x
    for _ in range(25):
        middle = complex(*dice.generator.uniform(-60, 60, 2)) * spacing
        turned = (x + 1j * y - middle) * np.exp(1j * dice.between(0, math.pi)) / spacing
        inside = (abs(turned.real) < dice.between(0.5, 8)) & (
            abs(turned.imag) < dice.pick(1, 9, 99)
        )
        rise = dice.pick(math.nan, *[size * dice.between(-1, 1)] * 9)
        heights = heights + np.where(inside & ~(math.isnan(rise) & (np.hypot(x, y) < 5)), rise, 0)
    return heights


def sharp(dice, kind, name):
    """Return a sharp terrain's keys. Shapes are 3 mm to 60 cm high, for wheels of 5 to 37 cm."""
    size = 0.04 * dice.factor(15)
    if kind == "cobbles":
        spacing = dice.pick(0.01, 0.01, 0.025)
        heights = sharp_ground.cobbles(14, 6, spacing, dice.pick(*range(99))) * dice.factor(3)
        return sharp_ground.as_heightmap(name, heights, spacing)
    if kind.startswith("blocks"):
        spacing = 0.1 * dice.factor(3)
        write = sharp_ground.as_heightmap if kind == "blocks" else sharp_ground.grid_as_mesh
        return write(name, blocks(dice, size, spacing), spacing)
    shape, width, spacing = (
        dice.pick(*sharp_ground.SHAPES),
        0.15 * dice.factor(8),
        dice.pick(0.01, 0.05),
    )
    return sharp_ground.across_the_road(kind.split()[1], shape, size, width, spacing, name)


def ground_kind(number):
    return (GROUNDS + SHARP)[number % len(GROUNDS + SHARP)]


@lru_cache(maxsize=1)
def ground(number):
    """Return the keys of terrain `number`, and write any file of it into the working folder."""
    dice, kind = Dice(0, number), ground_kind(number)
    keys = {"type": kind, "mu": dice.pick(1, 1, 1, 0, 0.1, 0.5, 2)}
    if kind == "inclined":
        keys |= {"grade": dice.level(-0.8, 0.8), "bank": dice.level(-0.8, 0.8)}
    elif kind == "ramp":
        keys |= {"profile": dice.pick("half_cosine", "linear"), "start": dice.between(0, 8)}
        keys |= {"length": 3 * dice.factor(4), "height": dice.level(-2, 2), "lip": dice.level(0, 2)}
    elif kind == "curved":
        keys |= {"radius": 30 * dice.factor(3), "straight": dice.level(0, 50)}
        keys |= {"bank_angle": dice.level(-0.8, 0.8)}
    elif kind == "loop":
        keys |= {"start": dice.between(4, 12), "radius": 5 * dice.factor(2)}
        keys |= {"rail_guide": dice.chance(0.5)}
    elif kind == "heightmap":
        keys |= {"file": f"ground_{number}.npy", "resolution": dice.between(2, 6)}
        np.save(keys["file"], hills(dice, 40))
    elif kind == "mesh":
        keys |= sharp_ground.grid_as_mesh(f"ground_{number}", hills(dice, 16), dice.between(3, 8))
    elif kind in SHARP:
        keys |= sharp(dice, kind, f"ground_{number}")
    if dice.chance(0.3):
        half = [[-99, 0], [99, 0], [99, 99], [-99, 99]]
        keys["patches"] = [{"polygon": half, "mu": dice.level(0, 2)}]
    if kind != "loop" and dice.chance(0.2):
        keys |= {"roughness": dice.pick(*"ABCDE"), "seed": number}
    return keys


def tire_changes(dice, parts):
    """Return random tire overrides. Only wheels of a road car's size get the one .tir file."""
    road_car = parts["tire_front"]["radius"] > 0.28
    backend = dice.pick("mf96", "linear", *["magic_formula"] * 2 * road_car)
    contact = dice.pick("lugre", "lugre", "legacy", "unified")
    changes = {"backend": backend, "lugre.enabled": contact == "lugre"}
    changes |= {"tir_path": str(tir_file())} if backend == "magic_formula" else {}
    changes |= {} if contact == "lugre" else {"dynamic_mode": contact}
    for switch in ("belt", "turn_slip", "temperature", "rolling_radius"):
        changes[f"{switch}.enabled"] = dice.chance(0.3)
    if dice.chance(0.3):
        changes["inflation.pressure"] = 240e3 * dice.factor(1.6)
    if contact != "lugre" and dice.chance(0.3):
        for way in ("lat", "long"):
            changes[f"relaxation_length_{way}"] = parts["tire_front"]["radius"] * dice.factor(2)
    return {f"tire.{key}": value for key, value in changes.items()}


@cache
def tir_file():
    return Tire.preset("magic_formula").checked().tir_path


def vehicle(dice, level):
    """Return a fleet entry, less its name: a shipped blueprint with random overrides."""
    blueprint = dice.pick(*BLUEPRINTS)
    parts = shipped(blueprint)
    changes = {
        f"{slot}.{key}": parts[slot][key] * dice.factor(spread)
        for slot in parts
        for key, spread in SPREADS.get(slot.partition("_")[0], {}).items()
    }
    if level not in ("L4", "L5"):  # the hardpoints were made for the shipped size and lock
        changes["steering.max_angle"] = parts["steering"]["max_angle"] * dice.factor(1.6)
        size = dice.factor(1.5)
        changes |= {f"chassis.{key}": parts["chassis"][key] * size for key in GEOMETRY}
        for key in ("cg_to_front_axle", "length", "width"):
            changes[f"chassis.{key}"] *= size
    for axle in ("tire_front", "tire_rear"):
        for curve in ("longitudinal", "lateral"):
            for key in "BD":
                changes[f"{axle}.{curve}.{key}"] = parts[axle][curve][key] * dice.factor(1.5)
    changes |= tire_changes(dice, parts) | {
        "steering.ackermann": dice.level(-1, 1.5),
        "brakes.front_share": dice.level(0, 1),
        "drivetrain.layout": dice.pick("fwd", "rwd", "awd"),
        "drivetrain.differential": dice.pick("open", "locked", "lsd", "independent"),
    }
    speed = dice.level(-1, 3) * 6 * math.sqrt(parts["chassis"]["wheelbase"])
    start = {"speed": speed, "yaw": dice.pick(0, 0, dice.between(-3.2, 3.2))}
    start |= {"y": dice.level(-1, 1)}
    return {"blueprint": blueprint, "level": level, "overrides": changes, "start": start}


def command(dice, by_wheel, coasting):
    """Return a random command's kind and values. `by_wheel` allows wheel torques."""
    steer, speed = dice.level(-1.5, 1.5), dice.level(-30, 60)
    if coasting:  # with no work done, the energy account is at its strictest
        return dice.pick(*[("brake", [0.0])] * 6, ("brake", [dice.level(0, 1)]), ("steer", [steer]))
    return dice.pick(
        *[("throttle", [dice.level(0, 1)]), ("steer", [steer])] * 3,
        ("brake", [dice.level(0, 1)]),
        ("gear", [dice.pick(-1, 0, 1, 1)]),
        ("ackermann", [steer, dice.level(0, 5), speed, dice.level(0, 9), dice.level(0, 50)]),
        ("twist", [speed, dice.level(-5, 5)]),
        ("autoware", [steer, dice.level(-12, 12)]),
        *[("wheel_torques", [dice.level(-3000, 3000) for _ in range(4)])] * 2 * by_wheel,
    )


def case(seed, seconds):
    """Return a seed's scene, and its commands as (time until the next, kind, values)."""
    dice, terrain = Dice(1, seed), ground(seed % TERRAINS)
    entry = vehicle(dice, "L5" if terrain["type"] == "loop" else dice.pick(*LEVELS))
    scene = {"rate": dice.pick(20, 50, 200), "step": dice.pick(0.001, 0.002, 0.02)}
    scene |= {"terrain": terrain, "fleet": [{"name": "ego", **entry}]}
    by_wheel = entry["overrides"]["drivetrain.differential"] == "independent"
    pauses = dice.generator.dirichlet(np.ones(math.ceil(4 * seconds))) * seconds
    coasting = dice.chance(0.5)
    commands = [(float(pause), *command(dice, by_wheel, coasting)) for pause in pauses]
    if ground_kind(seed % TERRAINS).startswith("sharp"):
        start, wheelbase = entry["start"], shipped(entry["blueprint"])["chassis"]["wheelbase"]
        start |= {"x": -dice.between(0, 2) * wheelbase, "yaw": dice.pick(0, 0.5, 1.5, start["yaw"])}
        start["speed"] = start["speed"] * dice.pick(0.03, 0.2, 1)
    return scene, [(0.0, "gear", [0])] * coasting + commands
