"""Roads, actors, assists and faults, drawn into a case of the endurance run in any combination.

Half of these cases start at 1.5 to 8 m/s, where the integrator begins to extrapolate its midpoint.
Some carry a heavy load, and some lock their wheels.
"""

import math
from copy import deepcopy

from vdsim_ros.physics.constants import GRAVITY
from vdsim_ros.spec.scene.actors import USUAL_ACTORS

LANES = {"straight": (-2, -1, 1, 2), "motorway": (-3, -2, -1, 2, 3, 4), "crossing": (-1, -1, 1)}
STARTS = {"straight": (500, 1500), "motorway": (500, 4500), "crossing": (150, 199)}  # m along s
CLEAR_ROAD = 400  # m, which an actor can drive on the first two before it may pass their ends
ARM = 200  # m, the length of each of the crossing's four roads
SURFACES = (  # few, since each road's ground is kept with each of them
    {},
    {"mu": 0.15},
    {"mu": 0.7, "roughness": "C", "verge_mu": 0.1},
    {"mu": 1.5, "roughness": "E"},
)
ASSISTS = ("abs", "traction", "stability")
SENSORS = ("imu", "gnss", "wheel_odometry", "objects", "lidar")


def chassis_changes(dice, entry):
    """Return overrides with random assists, steering errors, rear steer and regeneration."""
    changes = {f"assists.{name}.enabled": True for name in ASSISTS if dice.chance(0.6)}
    weight = entry["overrides"]["chassis.mass"] * GRAVITY
    steering = {
        "gain": dice.factor(1.5),
        "offset": dice.level(-0.05, 0.05),
        "backlash": dice.level(0, 0.1),
        "compliance": dice.level(0, 0.2) / weight,
        "rear_ratio": dice.pick(dice.level(-1, 1), [[2, -0.5], [8, 0.3]]),
    }
    changes |= {f"steering.{key}": value for key, value in steering.items() if dice.chance(0.25)}
    if dice.chance(0.3):
        changes["drivetrain.electric.enabled"] = True
        changes["drivetrain.electric.regen_power"] = weight * dice.level(0, 10)
    return changes


def chassis_fault(dice, entry, actuators=("steering", "throttle", "brake")):
    """Return a fault of one of `actuators`, or of a tire if the vehicle's level has four."""
    if entry["level"] not in ("K", "L1") and dice.chance(0.4):
        return {"tire": dice.pick("fl", "fr", "rl", "rr"), "flat": True}
    actuator = dice.pick(*actuators)
    least, most = (-0.2, 0.2) if actuator == "steering" else (0, 1)
    return {"actuator": actuator} | dice.pick(
        {"stuck": dice.pick(True, dice.level(least, most))},
        {"scale": dice.level(10 * least, 3), "offset": dice.level(-most, most)},
        {"delay": dice.level(0, 1)},
    )


def _fault(dice, entry, actuators):
    """Return a fault of any kind that the vehicle can have."""
    lossy = {"drop": dice.level(0, 1)}, {"delay": dice.level(0, 1)}
    wrong = {"freeze": True}, {"bias": dice.level(-50, 50)}, {"noise": dice.level(0, 50)}
    return dice.pick(
        *[chassis_fault(dice, entry, actuators)] * 3,
        {"sensor": dice.pick(*entry["sensors"])["topic"]} | dice.pick(*lossy, *wrong),
        *[{"commands": dice.pick(*lossy)}] * ("driver" not in entry),
    )


def _faults(dice, entry, commands, seconds):
    """Return the actions of some faults. Most end after a duration, or are cleared."""
    by_wheel = any(kind == "wheel_torques" for _, kind, _ in commands)
    has_table = isinstance(entry.get("driver", {}).get("speed"), float)
    actuators = ["steering"]
    if not (entry["level"] == "K" and has_table):
        actuators += ["brake", *["throttle"] * (not by_wheel)]
    actions = [
        {"who": "ego", "fault": _fault(dice, entry, actuators)}
        | dice.pick({}, *[{"duration": 0.1 + dice.level(0, seconds / 2)}] * 3)
        for _ in range(dice.pick(1, 2, 6))
    ]
    return actions + [{"who": "ego", "fault": {"clear": True}}] * dice.chance(0.3)


def _onto_a_road(dice, scene):
    """Make a road the ground, and start the vehicle in a lane, which a driver may then follow."""
    entry, road = scene["fleet"][0], dice.pick(*LANES)
    scene |= {"road": road, "terrain": dice.pick(*SURFACES)}
    start = {"road": dice.pick(0, 1, 2, 3) * (road == "crossing"), "lane": dice.pick(*LANES[road])}
    start |= {"s": dice.between(*STARTS[road]), "offset": dice.level(-1.5, 1.5)}
    entry["start"] = start | {"speed": entry["start"]["speed"]}
    if dice.chance(0.5):
        entry["start"]["speed"] = speed = abs(entry["start"]["speed"])
        pedals = {"throttle": dice.level(0, 1), "brake": [[1, 0], [1.1, dice.level(0, 1)]]}
        entry["driver"] = {"steer": "auto"} | dice.pick(
            pedals,
            {"speed": "auto", "grip": dice.between(0.2, 1)},
            # At K this is an exact speed, which takes work that no signal shows.
            *[{"speed": speed * dice.factor(2)}] * (entry["level"] != "K"),
        )
        if road == "crossing" and start["lane"] < 0:
            entry["route"] = [(start["road"] + dice.pick(1, 2, 3)) % 4]
    elif dice.chance(0.5):  # it heads for the verge
        entry["start"]["yaw"] = dice.between(-math.pi, math.pi)


def _in_a_lane(dice, scene, ahead):
    """Return a place in some lane, so far along the road from the vehicle."""
    own, road = scene["fleet"][0]["start"], scene["road"]
    place = {"road": own["road"], "s": own["s"] - ahead * math.copysign(1, own["lane"])}
    if road == "crossing" and place["s"] > ARM:
        place = {"road": (own["road"] + dice.pick(1, 2, 3)) % 4, "s": 2 * ARM - place["s"]}
    return place | {"lane": dice.pick(own["lane"], dice.pick(*LANES[road]))}


def _actor(dice, scene, name, ahead, seconds):
    """Return an actor that starts `ahead` metres from the vehicle, and actions for it."""
    entry = scene["fleet"][0]
    own, size = entry["start"], entry["overrides"]["chassis.length"]
    speed = (abs(own["speed"]) + 1) * dice.level(0, 2)
    actor = {"name": name, "kind": dice.pick(*USUAL_ACTORS), "length": size * dice.between(0.1, 1)}
    actor |= {"width": size * dice.between(0.05, 0.3), "follow": dice.chance(0.4)}
    timing = dice.pick({}, {"duration": dice.level(0, 3)}, {"rate": 3 * dice.factor(10)})
    timing |= {"shape": dice.pick("linear", "sinusoidal", "cubic")}
    actions = [{"speed": dice.level(0, 30)} | timing, {"delete": True}]
    if "road" in scene:
        actor["start"] = _in_a_lane(dice, scene, ahead) | {"speed": speed}
        actions.append({"offset": dice.level(-6, 6)} | timing)
        if dice.chance(0.25):  # it crosses the road, or drives the wrong way
            actor["start"]["yaw"] = math.pi / 2 * dice.pick(-1, 0, 1, 2)
            actions.pop()
        elif scene["road"] != "crossing" and max(speed, 30) * seconds < CLEAR_ROAD:
            by_median = scene["road"] == "motorway" and actor["start"]["lane"] in (-1, 2)
            actions += [{"lane_change": -1 if by_median else dice.pick(-1, 1)} | timing] * 2
    else:
        origin, heading = complex(own.get("x", 0), own["y"]), math.e ** (1j * own["yaw"])
        aside = dice.pick(0, dice.between(-2, 2) * size)
        place = origin + heading * complex(ahead, aside)
        actor["start"] = {"x": place.real, "y": place.imag, "speed": speed}
        if dice.chance(0.3):
            corners = origin, origin + heading * 2j * size
            actor["path"] = [[corner.real, corner.imag] for corner in corners]
            actor["stop_at_end"] = dice.chance(0.5)
            actions.append({"offset": dice.level(-6, 6)} | timing)
        else:
            turn = -math.copysign(math.pi / 2, aside) if aside else dice.pick(0, 0, math.pi)
            actor["start"]["yaw"] = own["yaw"] + turn
    actions = [dice.pick(*actions), {"follow": dice.chance(0.5)}][: dice.pick(0, 1, 1, 2)]
    if dice.chance(0.15):
        actor["present"], actions = False, [{"spawn": True}]
    return actor, [{"who": name} | action for action in actions]


def _cue(dice, seconds):
    """Return a trigger: mostly a time, and otherwise a bound on one of the vehicle's signals."""
    bounds = {"gap": {"max": 10}}, {"ttc": {"max": 3}}, {"clearance": {"max": 2}}
    return dice.pick(
        *[{"t": dice.pick(0.0, *[dice.between(0, 0.8 * seconds)] * 4)}] * 3,
        dice.pick(*bounds, {"speed": {"max": 3}}, {"collision": {"min": 1}}),
    )


def _stress(dice, entry, commands):
    """Perhaps slow the start and load the vehicle. Return the commands, perhaps with a stop."""
    if dice.chance(0.5):
        entry["start"]["speed"] = dice.between(1.5, 8) * dice.pick(1, 1, 1, -1)
    if dice.chance(0.25):
        load = dice.between(1, 2.5)
        for key in ("mass", "inertia_roll", "inertia_pitch", "inertia_yaw"):
            entry["overrides"][f"chassis.{key}"] *= load
    if dice.chance(0.4):
        at = dice.generator.integers(len(commands))
        return [*commands[:at], (0.0, "brake", [1.0]), *commands[at:]]
    return commands


def with_features(dice, scene, commands, seconds):
    """Return a copy of a case's scene with new features drawn in, and the commands for it."""
    scene = deepcopy(scene) | {"safety_signals": True, "seed": dice.pick(*range(99))}
    entry, actions = scene["fleet"][0], []
    commands = _stress(dice, entry, commands)
    if dice.chance(0.7):
        entry["overrides"] |= chassis_changes(dice, entry)
    if dice.chance(0.5):
        _onto_a_road(dice, scene)
    if "driver" in entry:
        commands = [(pause, None, []) for pause, _, _ in commands]
        sideways = {"offset": dice.level(-6, 6), "duration": dice.level(0, 3)}
        actions += [{"who": "ego"} | sideways] * dice.chance(0.4)
    if dice.chance(0.6):
        scene["actors"], spacing = [], 2.2 * entry["overrides"]["chassis.length"]
        entry["on_collision"] = dice.pick("report", "report", "stop")
        for number, slot in enumerate((1, -1, 2, 3)[: dice.pick(1, 2, 4)]):
            actor, its_actions = _actor(dice, scene, f"actor_{number}", slot * spacing, seconds)
            scene["actors"].append(actor)
            actions += its_actions
    if dice.chance(0.6):
        kinds = dict.fromkeys(dice.pick(*SENSORS) for _ in range(2))
        entry["sensors"] = [{"type": kind, "topic": kind, "rate": 20} for kind in kinds]
        actions += _faults(dice, entry, commands, seconds)
    actions += [{"mu": dice.level(0, 2)}] * dice.chance(0.15)
    scene["events"] = [{"when": _cue(dice, seconds), "do": action} for action in actions]
    return scene, commands
