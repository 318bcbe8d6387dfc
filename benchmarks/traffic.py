"""Time roads and actors: an L3 sedan in traffic, a step on a road, and loading a large map."""

import json
import subprocess
import sys
import tempfile
import time
from collections import deque
from pathlib import Path
from typing import Any

from kernel import SPEED, STEER, rolling_ground
from peer_speed import STEP_S, Peer, in_turns

from vdsim_ros import Simulation

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
from make_roads import write_long_map

LANE_KILOMETRES, ROAD_LENGTH = 100, 100.0
SENSOR_PERIOD = 0.05  # s
SPACING, TRAFFIC_SPEED = 60.0, 20.0  # m between two actors in a lane, and m/s
ALONE = {"L2": ("L2", False), "L3": ("L3", False), "L3 with rows": ("L3", True)}
LOADING = """
import json, re, sys, time
from vdsim_ros import Simulation
def load(road):
    Simulation({"road": road, "fleet": [{"name": "ego", "blueprint": "sedan", "level": "L3"}]})
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
before, began = load("motorway"), time.monotonic()
after = load(sys.argv[1])
print(json.dumps([time.monotonic() - began, after - before, after]))
"""


def on_lane(lane: int, distance: float, speed: float) -> dict[str, float]:
    """Return the start at a distance along the long map."""
    road, s = divmod(distance, ROAD_LENGTH)
    return {"road": int(road), "lane": lane, "s": s, "speed": speed}


def among_actors(road: Path, count: int) -> Peer:
    """Return a sedan in the midst of followers in all four lanes, which reads its object list."""
    first = 3000.0
    middle = first + SPACING * (count // 8 + 0.5)
    actors = [
        {
            "name": f"actor{number}",
            "kind": "truck" if number % 7 == 0 else "car",
            "start": on_lane((-1, -2, 1, 2)[number % 4], first + SPACING * (number // 4), speed),
            "follow": True,
        }
        for number in range(count)
        for speed in [TRAFFIC_SPEED + number % 5]
    ]
    ego = {
        "name": "ego",
        "blueprint": "sedan",
        "level": "L3",
        "start": on_lane(-1, middle, 0.8 * TRAFFIC_SPEED),
        "driver": {"steer": "auto", "speed": 0.8 * TRAFFIC_SPEED},
        "sensors": [{"type": "objects", "rate": 1 / SENSOR_PERIOD, "range": 120}],
    }
    sim = Simulation({"road": road, "fleet": [ego], "actors": actors})

    def advance(steps: int) -> None:
        for _ in range(round(steps * STEP_S / SENSOR_PERIOD)):
            sim.advance(SENSOR_PERIOD)
            sim.sense("ego", "objects")

    return Peer(
        advance, lambda: (sim.state("ego")["vx"], 0.0), 0.8 * TRAFFIC_SPEED, 0.0, 5000, 5000
    )


def stepped(sim: Simulation, with_rows: bool) -> Peer:
    """Return a lone sedan at its speed, which may also give a row of signals for each tick."""

    def advance(steps: int) -> None:
        if with_rows:
            deque(sim.record(steps * STEP_S), maxlen=0)
        else:
            sim.advance(steps * STEP_S)

    return Peer(advance, lambda: (sim.state("ego")["vx"], 0.0), SPEED, 0.0, 8000, 60_000)


def on_road_and_heightmap(
    road: Path, ground: dict[str, Any], level: str, with_rows: bool
) -> tuple[Peer, Peer]:
    """Return a sedan that follows a lane of a hilly road, and one that circles on a heightmap."""
    ego = {"name": "ego", "blueprint": "sedan", "level": level}
    along = {"start": on_lane(-1, 10, SPEED), "driver": {"steer": "auto", "speed": SPEED}}
    around = {"start": {"y": -26, "speed": SPEED}, "driver": {"steer": STEER, "speed": SPEED}}
    return (
        stepped(Simulation({"road": road, "fleet": [ego | along]}), with_rows),
        stepped(Simulation({"terrain": ground, "fleet": [ego | around]}), with_rows),
    )


def loading(road: Path) -> dict[str, float]:
    """Return the time and the memory of loading a map, in a process that has loaded a small one."""
    printed = subprocess.check_output([sys.executable, "-c", LOADING, road])
    names = "seconds", "MB more at the peak", "MB of the whole process"
    return {name: round(value, 1) for name, value in zip(names, json.loads(printed), strict=True)}


def report() -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        write_long_map(road := Path(folder, "long.xodr"), LANE_KILOMETRES, ROAD_LENGTH)
        figures: dict[str, Any] = {f"loading {LANE_KILOMETRES} km of lanes": loading(road)}
        began = time.monotonic()
        cases = {"1,000 actors": among_actors(road, 1000)}
        figures["seconds to build the scene of 1,000"] = round(time.monotonic() - began, 1)
        cases |= {"100 actors": among_actors(road, 100)}
        for name, settings in ALONE.items():
            pair = on_road_and_heightmap(road, rolling_ground(folder), *settings)
            cases[f"{name} on a road"], cases[f"{name} on a heightmap"] = pair
    costs = in_turns(cases, repeats=15)
    return figures | {
        "us_per_step": {name: round(cost, 3) for name, cost in costs.items()},
        "times real time among 100 actors": round(1e6 * STEP_S / costs["100 actors"], 1),
        "1,000 actors over 100": round(costs["1,000 actors"] / costs["100 actors"], 1),
        **{
            f"{name}, road over heightmap": round(
                costs[f"{name} on a road"] / costs[f"{name} on a heightmap"], 2
            )
            for name in ALONE
        },
    }
