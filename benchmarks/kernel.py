"""Time `Simulation.advance` beside peer simulators: one core, cornering, 1 ms steps, no logs."""

import math
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from gazebo import gazebo_server, shipped_world
from peer_speed import GRID_HALF_WIDTH_M, GRID_POINTS, PEERS, RELIEF_M, STEP_S, Peer, in_turns

from vdsim_ros import Experiment

SPEED, STEER, WHEELBASE = 10.0, 0.1, 2.7  # the MuJoCo car's circle
TIR = {"parts.tire": "tire.magic_formula"}


def sedan(
    level: str, settings: dict[str, Any] | None = None, speed: float = SPEED, **terrain: Any
) -> Peer:
    """Return our sedan on the MuJoCo car's circle, ready to be timed like a peer."""
    setup = Experiment().level(level).maneuver({"speed": speed, "steer": STEER})
    sim = setup.start(y=-26, speed=speed).terrain(**terrain).set(settings or {}).simulation()
    if not math.isclose(sim.cars["ego"].params.timing.step, STEP_S):
        raise RuntimeError("the sedan's step is not 1 ms")

    def motion() -> tuple[float, float]:
        return sim.state("ego")["vx"], sim.state("ego")["yaw_rate"]

    yaw_rate = speed * math.tan(STEER) / WHEELBASE
    return Peer(lambda steps: sim.advance(steps * STEP_S), motion, speed, yaw_rate, 8000, 60_000)


def waves(points: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the axis and the heights of the MuJoCo car's heightfield."""
    axis = np.linspace(-GRID_HALF_WIDTH_M, GRID_HALF_WIDTH_M, points)
    shape = np.outer(np.sin(axis * math.tau / 17), np.sin(axis * math.tau / 13))
    return axis, RELIEF_M / 2 * shape


def microseconds_per_step(case: Peer) -> float:
    return in_turns({"": case})[""]


def rolling_ground(folder: str, points: int = GRID_POINTS) -> dict[str, Any]:
    """Write `waves` as a heightmap, and return the terrain's keys."""
    axis, heights = waves(points)
    np.save(path := Path(folder, "waves.npy"), heights)
    return {"type": "heightmap", "file": path, "resolution": axis[1] - axis[0]}


def compared(more_peers: dict[str, Peer]) -> dict[str, Any]:
    """Time our cases and the peers in turns. Each of ours is also compared with `more_peers`."""
    with tempfile.TemporaryDirectory() as folder:
        ours = {
            "K": (sedan("K"), "mujoco_plane"),
            "L1": (sedan("L1"), "mujoco_plane"),
            "L2": (sedan("L2"), "mujoco_plane"),
            "L2 without LuGre": (sedan("L2", {"tire.lugre.enabled": False}), "mujoco_plane"),
            "L2 on a heightmap": (sedan("L2", **rolling_ground(folder)), "mujoco_heightfield"),
            "L3": (sedan("L3"), "mujoco_plane"),
            "L3 at 2 m/s": (sedan("L3", speed=2), "mujoco_plane"),
            "L3 at 1 m/s": (sedan("L3", speed=1), "mujoco_plane"),
            "L3 on a heightmap": (sedan("L3", **rolling_ground(folder)), "mujoco_heightfield"),
            "L2 with a .tir tire": (sedan("L2", TIR), "mujoco_plane"),
            "L3 with a .tir tire": (sedan("L3", TIR), "mujoco_plane"),
            "L4": (sedan("L4"), "mujoco_plane"),
            "L5": (sedan("L5"), "mujoco_plane"),
        }
    cases = {name: make() for name, make in PEERS.items()} | more_peers
    costs = in_turns(cases | {name: case for name, (case, _) in ours.items()}, repeats=25)
    figures: dict[str, Any] = {name: {"us_per_step": round(us, 3)} for name, us in costs.items()}
    for name, (_, peer) in ours.items():
        for other in (peer, *more_peers):
            figures[name][f"times {other}"] = round(costs[other] / costs[name], 1)
    return figures | {"L4 over L3": round(costs["L4"] / costs["L3"], 2)}


def report() -> dict[str, Any]:
    try:
        world = shipped_world()
    except FileNotFoundError as error:
        return compared({}) | {"gazebo": {"left out": str(error)}}
    with gazebo_server(world) as server:
        figures = compared({"gazebo": server.peer()})
        figures["gazebo"]["wall time over CPU time"] = round(server.wall_over_cpu(), 2)
    return figures
