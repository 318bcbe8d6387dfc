"""Trials for a random vehicle: that it climbs what it can, and that `rate` changes no verdict.

Each takes its case's random numbers and a fleet entry, and returns what went wrong, or None.
"""

import math
from copy import deepcopy
from pathlib import Path

import numpy as np
import sharp_ground
from endurance_features import chassis_changes, chassis_fault

from vdsim_ros import InputError, Simulation
from vdsim_ros.physics.chassis.drivetrain import full_drive
from vdsim_ros.physics.jit.records import rows as table_rows
from vdsim_ros.runs.run import Run

RATES = (200, 5, 8, 30, 50, 1000)
_MOST_DRAWS = 20
_OF_ITS_PUSH = 0.5  # the greatest share of the vehicle's tractive force that a shape may need
_OF_ITS_RADIUS = 0.4  # the height of the highest shape, in wheel radii


def _greatest_push(car, direction):
    """Return the force that a car's drive and its weaker driven axle's grip allow at rest."""
    params = car.params
    drivetrain, tire, chassis = params.drivetrain, params.tire, params.chassis
    ratio = table_rows(drivetrain.ratios)[0] if direction > 0 else drivetrain.reverse_ratio
    drive = (full_drive(drivetrain, np.zeros(4), ratio) / tire.radius).sum()
    driven = drivetrain.torque_share > 0
    grip = (car.state.last_evaluation.peak_x[driven] / drivetrain.torque_share[driven]).min()
    shed = 1 + grip / chassis.static_load[driven].sum() * chassis.cg_z / chassis.wheelbase
    return min(drive, grip / shed) - (tire.rolling_resistance * chassis.static_load).sum()


def climb(dice, entry):
    """Check that the vehicle climbs, from rest, a shape that needs at most half of its push."""
    car = Simulation({"fleet": [entry | {"start": {}}]}).cars["ego"]
    chassis, radius, direction = (
        car.params.chassis,
        car.params.tire.radius.min(),
        dice.pick(1, 1, -1),
    )
    # The push at a step of height h is W·tan(θ), where cos(θ) = 1 - h/R.
    steepest = math.atan(
        _OF_ITS_PUSH * _greatest_push(car, direction) / 2 / chassis.static_load.max()
    )
    size = radius * min(1 - math.cos(max(steepest, 0)), _OF_ITS_RADIUS) * dice.between(0.3, 1)
    kind, shape = dice.pick(*sharp_ground.KINDS), dice.pick(*sharp_ground.SHAPES)
    width = dice.between(0.1, 3) * radius
    terrain = sharp_ground.across_the_road(
        kind, shape, max(size, 1e-5), width, radius / 32, "climb"
    )
    touching = width / 2 if shape == "groove" else -math.sqrt(2 * radius * size) - 0.02 * radius
    start = {"x": touching - chassis.wheelbase * (direction > 0), "yaw": math.pi * (direction < 0)}
    speed = dice.pick(0.3, 1) * math.sqrt(chassis.wheelbase / 2.7)
    fleet = [entry | {"start": start, "driver": {"speed": direction * speed}}]
    simulation = Simulation({"terrain": terrain, "fleet": fleet})
    goal = width + 2 * radius + chassis.wheelbase * (direction < 0)
    while simulation.state("ego")["x"] < goal:
        if simulation.halts or simulation.time > 10 + 3 * (goal - start["x"]) / speed:
            where = f"x = {simulation.state('ego')['x']:.3f} m"
            return f"it is stuck at {where}, on a {shape} of {size:.4f} m in a {kind}"
        simulation.advance(1)
    return None


def _judged(scene, rate, growth=0.0):
    """Return the verdict and the counts, and the path. `growth` is added around every body."""
    scene = deepcopy(scene) | {"rate": rate}
    for entry in scene["fleet"]:
        for key in ("chassis.length", "chassis.width"):
            entry["overrides"][key] += 2 * growth
    simulation, path = Simulation(scene), []
    with Run(simulation) as run:
        for piece in simulation.record(scene["duration"]):
            for name, rows in piece.items():
                run.add(name, rows)
            path.append(piece["ego"])
    counts = [simulation.state(name)["cones_hit"] for name in simulation.names]
    return (run.passed, [each.passed for each in run.outcomes], counts), np.concatenate(path)


def _swerve(dice, entry, **keys):
    """Return a scene with a swerve past cones, thin walls and a crossing car, and the path.

    `keys` are further keys of the scene.
    """
    size = entry["overrides"]["chassis.length"]
    speed, seconds = dice.between(2, 14) * math.sqrt(size), 2.0
    steer = [[time, dice.between(-2, 2) * size / speed**2] for time in (0, 0.7, 1.4)]
    entry = entry | {"start": {"speed": speed}, "driver": {"steer": steer, "gear": 0}}
    scene = {"duration": seconds, "fleet": [entry], **keys}
    path = _judged(scene, 200)[1][:, 1:3]

    def beside():
        x, y = path[dice.generator.integers(len(path) // 4, len(path))]
        return float(x), float(y + dice.between(-0.6, 0.6) * size)

    cones = [f"orange,{x},{y}" for x, y in (beside() for _ in range(dice.pick(1, 8)))]
    Path("cones.csv").write_text("\n".join(["tag,x,y", *cones]))
    walls = [dict(zip("xy", beside(), strict=True)) for _ in range(dice.pick(0, 1))]
    keys = {"length": 0.01, "width": 0.2 * size, "yaw": dice.between(-1, 1)}
    scene |= {"cones": "cones.csv", "obstacles": [{"box": wall | keys} for wall in walls]}
    if dice.chance(0.5):
        x, y = path[len(path) // 2].tolist()
        start = {"x": x, "y": y - speed + dice.between(-3, 3) * size, "yaw": math.pi / 2}
        crossing = {"name": "other", "start": start | {"speed": speed}, "driver": {"gear": 0}}
        scene["fleet"] = [entry, deepcopy(entry) | crossing]
    entry["on_collision"] = dice.pick("report", "report", "stop", "end")
    scene["expect"] = [{"always": {"collision": 0}}, {"finally": {"cones_hit": {"max": 2}}}]
    return scene, path


def _verdict_problem(scene):
    """Return how a scene's verdict depends on the rate, or None.

    Above 200 Hz the driver updates more often, which moves the path a little. A case whose verdict
    so small a shift would change is skipped.
    """
    found = {rate: _judged(scene, rate)[0] for rate in RATES}
    if (odd := next((rate for rate in RATES if found[rate] != found[200]), None)) is None:
        return None
    free = {key: scene[key] for key in scene.keys() - {"cones", "obstacles", "expect"}}
    free["traffic"] = False
    apart = np.abs(_judged(free, odd)[1][-1, 1:3] - _judged(free, 200)[1][-1, 1:3]).max()
    doubt = 2e-3 + 2 * apart
    if any(_judged(scene, 200, growth)[0] != found[200] for growth in (-doubt, doubt)):
        return None
    return f"at {odd} Hz the verdict and counts are {found[odd]}, and at 200 Hz {found[200]}"


def rates(dice, entry):
    """Check that a swerve past cones, thin walls and a crossing car has one verdict at any rate."""
    return _verdict_problem(_swerve(dice, entry)[0])


def _swerve_in_traffic(dice, entry):
    """Return a swerve with assists, a fault and a crossing actor, which is often on a road.

    Events fire at ticks, so their times are whole seconds, at which every rate has one.
    """
    entry = entry | {"overrides": entry["overrides"] | chassis_changes(dice, entry)}
    failing = {"who": "ego", "fault": chassis_fault(dice, entry), "duration": 1}
    events = [{"when": {"t": dice.pick(0, 1)}, "do": failing}]
    scene, path = _swerve(dice, entry, events=events, **dice.pick({}, {"road": "straight"}))
    size, speed = entry["overrides"]["chassis.length"], dice.between(5, 30)
    x, y = path[len(path) * 3 // 4].tolist()
    start = {"x": x, "y": y - 1.5 * speed + dice.between(-1, 1) * size, "yaw": math.pi / 2}
    box = {"length": dice.pick(0.01, 0.5 * size), "width": dice.pick(0.01, 0.3 * size)}
    scene["actors"] = [
        {"name": "runner", "kind": "object", "start": start | {"speed": speed}} | box
    ]
    change = {"who": "runner", "speed": speed * dice.factor(1.3), "duration": dice.pick(0, 0.37)}
    events.append({"when": {"t": 1}, "do": change})
    return scene


def _stops_among_cones(scene):
    """Tell whether a collision stops the vehicle, with a further cone less than 5 ms away.

    A vehicle only has to stop within that time, so it may or may not touch that cone.
    """
    ego, *others = scene["fleet"]
    if ego["on_collision"] == "report":
        return False
    fleet = [ego | {"on_collision": "report"}, *others]
    signals = Simulation(scene).cars["ego"].signals
    rows = _judged(scene | {"fleet": fleet}, 1000)[1]
    hit, cones = (rows[:, signals.index(name)] for name in ("collision", "cones_hit"))
    return bool(hit.any() and np.ptp(cones[hit.argmax() :][:6]))


def rates_in_traffic(dice, entry):
    """Check that a swerve with assists, a fault and an actor has one verdict at any rate.

    A scene is drawn anew if something overlaps at its start, which traffic does not allow, or if
    it has no one count of cones. Both happen where a stuck brake has shortened the path.
    """
    for _ in range(_MOST_DRAWS):
        scene = _swerve_in_traffic(dice, entry)
        try:
            if not _stops_among_cones(scene):
                return _verdict_problem(scene)
        except InputError as error:
            if "starts overlapping" not in str(error):
                raise
    return f"none of {_MOST_DRAWS} scenes in traffic could be judged"
