"""Time the vector environment with a lidar and resets, beside the F1TENTH gym on the same map.

The gym takes part if `f110_gym` can be imported, or is in the folder that $VDSIM_F1TENTH_GYM names.

One step is one car's 10 ms: its motion, the check for a collision, a noisy scan of 1,080 beams, and
the observation. Both follow the hall's line at 4 m/s by the same law. An episode starts at a random
place and ends at a collision or after 5 s. The CPU time of `step` and `reset` counts, on one
thread, and that of the law does not. The gym integrates by one step of RK4, and we by two of 5 ms.
The row for two threads has wall time instead, needs two idle cores, and is no part of the ratio.
"""

import importlib.util
import os
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from vdsim_ros.spec.catalog.index import built_in

PERIOD, EPISODE, SPEED = 0.01, 500, 4.0  # s, steps, m/s
COUNT, ROUNDS = 128, 5  # vehicles of the vector environment; timings, of which the best counts
LOCK, WHEELBASE, AHEAD = 0.4189, 0.3302, 1.0  # rad, m, m


class Stopwatch:
    """The time of the calls that pass through it, by default this thread's CPU time."""

    def __init__(self, clock: Callable[[], float] = time.thread_time) -> None:
        self.clock, self.seconds = clock, 0.0

    def __call__(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        began = self.clock()
        result = function(*arguments, **keywords)
        self.seconds += self.clock() - began
        return result


def pursuit(track: Any, stations: Any, x: Any, y: Any, yaw: Any) -> Any:
    """Return the steering angle of pure pursuit."""
    goal = np.interp((stations + AHEAD) % track.length, track.stations, track.x + 1j * track.y)
    to_goal = (goal - (x + 1j * y)) * np.exp(-1j * yaw)
    return np.arctan(2 * WHEELBASE * to_goal.imag / np.abs(to_goal) ** 2).clip(-LOCK, LOCK)


def environments(count: int, threads: int) -> Any:
    return gymnasium.make_vec(
        "vdsim_ros:Track-v0",
        count,
        scene="f1tenth_gym",
        observation="lidar",
        period=PERIOD,
        max_speed=SPEED,
        threads=threads,
        time_limit=EPISODE * PERIOD,
        autoreset_mode="SameStep",
        settings={"rate": 1 / PERIOD, "step": PERIOD / 2},
    )


def ours(envs: Any, clock: Callable[[], float] = time.thread_time) -> float:
    """Return the microseconds per step, over the length of one episode."""
    watch, task = Stopwatch(clock), envs.task
    actions = np.ones((envs.num_envs, 2))
    pose = [task.batch.signals.index(name) for name in ("x", "y", "yaw")]
    for _ in range(EPISODE):
        steer = pursuit(task.track, task.batch.stations, *task.batch.observe()[:, pose].T)
        actions[:, 0] = steer / LOCK
        watch(envs.step, actions)
    return float(1e6 * watch.seconds / EPISODE / envs.num_envs)


def staggered(count: int, threads: int = 1) -> Any:
    """Return environments whose episodes have begun at evenly spread steps."""
    envs = environments(count, threads)
    envs.reset(seed=0)
    for row in range(count):
        for _ in range(EPISODE // count):
            envs.step(np.tile([0.0, -1.0], (count, 1)))
        envs.reset(options={"reset_mask": np.arange(count) == row})
    return envs


def theirs(env: Any, track: Any, random: np.random.Generator, steps: int = 4 * EPISODE) -> float:
    """Return the gym's microseconds per step."""
    watch, age, done = Stopwatch(), 0, True
    for _ in range(steps):
        if done or age == EPISODE:
            start = track.pose_at(random.uniform(0, track.length), 0.0)
            seen, age = watch(env.reset, np.array([start]))[0], 0
        pose = [seen[f"poses_{name}"][0] for name in ("x", "y", "theta")]
        steer = pursuit(track, track.nearest_station(*pose), *pose)
        seen, _, done, _ = watch(env.step, np.array([[steer, SPEED]]))
        age += 1
    assert len(seen["scans"][0]) == 1080
    return 1e6 * watch.seconds / steps


def f1tenth_gym() -> Any:
    """Return the gym's environment with one car in our hall, or None if it is not there."""
    if folder := os.environ.get("VDSIM_F1TENTH_GYM"):
        sys.path.append(folder)
    elif not importlib.util.find_spec("f110_gym"):
        return None
    hall = built_in("scene")["f1tenth_gym"].parents[1] / "maps" / "hall"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        make = importlib.import_module("f110_gym.envs").F110Env
        return make(map=str(hall), num_agents=1, timestep=PERIOD)


def shares(envs: Any) -> dict[str, float]:
    """Return the microseconds per step of the batch's own calls, and of all else."""
    batch = envs.task.batch
    watches = {name: Stopwatch() for name in ("step", "write_scan_shares", "reset")}
    for name, watch in watches.items():
        call = getattr(batch, name)
        setattr(batch, name, lambda *a, watch=watch, call=call, **k: watch(call, *a, **k))
    whole = ours(envs)
    parts = {name: 1e6 * each.seconds / EPISODE / len(batch) for name, each in watches.items()}
    parts["the environment"] = whole - sum(parts.values())
    return {name: round(each, 2) for name, each in parts.items()}


def report() -> dict[str, Any]:
    many, one, gym = staggered(COUNT), staggered(1), f1tenth_gym()
    cases = {f"{COUNT} vehicles": lambda: ours(many), "1 vehicle": lambda: ours(one)}
    if gym:
        random = np.random.default_rng(0)
        cases["f1tenth_gym"] = lambda: theirs(gym, many.task.track, random)
    rounds = [[run() for run in cases.values()] for _ in range(ROUNDS)]
    best = dict(zip(cases, np.min(rounds, axis=0).round(1).tolist(), strict=True))
    ratio = round(best["f1tenth_gym"] / best[f"{COUNT} vehicles"], 1) if gym else None
    threaded = staggered(COUNT, threads=2)
    wall = min(ours(threaded, time.perf_counter) for _ in range(ROUNDS))
    return {
        "cpu_us_per_step": best,
        "times f1tenth_gym": ratio,
        "us_in": shares(many),
        "wall_us_per_step": {f"{COUNT} vehicles on two threads": round(wall, 1)},
    }
