"""Time a sweep's cases with and without a controller, and follow its memory over many cases."""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from vdsim_ros.machine import cores
from vdsim_ros.ros.startup.discovery import local_setting

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
CONTROLLED_CASES, SHORT_CASES = 9, 3000
SHORT = "single_vehicle", "--set=driver=step_steer", "--duration=1"
# This is the example, which also notes when it began, was ready, and gave its first and last
# answers. The start of its interpreter and its exit therefore count as the sweep's cost.
CONTROLLER = f"""
import time
began, answered = time.monotonic(), []
import sys
sys.path.insert(0, {str(EXAMPLES)!r})
from emergency_brake import *

class Timed(EmergencyBrake):
    def answer(self, odometry):
        answered.append(time.monotonic())
        super().answer(odometry)

rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
with suppress(KeyboardInterrupt, RuntimeError):  # rclpy makes the second of the first at times
    node, ready = Timed(), time.monotonic()
    while True:
        rclpy.spin_once(node, timeout_sec=0.1)
with open("times", "a") as file:
    print(began, ready, answered[0], answered[-1], file=file)
"""
COMMAND = "--", sys.executable, "-c", CONTROLLER
VDSIM = sys.executable, "-m", "vdsim_ros"


def start(folder: str, *arguments: str) -> "subprocess.Popen[bytes]":
    """Start a sweep in a folder, with its results in `out` there."""
    command = *VDSIM, "sweep", "--output=out", *arguments
    return subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


def controller_start() -> float:
    """Return the least seconds that the controller takes to be ready, beside a running scene.

    In a sweep it starts while the nodes do, and any wait for those is the sweep's cost.
    """
    env = os.environ | dict([local_setting()], ROS_DOMAIN_ID="16")
    up = "up", "lead_brakes", "--lockstep", "--duration=0.1", "--set=expect=[]"
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(3):
            subprocess.run([*VDSIM, *up, *COMMAND], cwd=folder, env=env, capture_output=True)
        began, ready, _, _ = np.loadtxt(Path(folder, "times")).T
    return float(min(ready - began))


def with_controller(frictions: str, status: int, own_start: float) -> dict[str, float]:
    """Return the seconds of the parts of a case, from one controller's start to the next."""
    with tempfile.TemporaryDirectory() as folder:
        grid = f"--grid=terrain.mu={frictions}:{CONTROLLED_CASES}"
        assert start(folder, "lead_brakes", grid, "--threads=1", *COMMAND).wait() == status
        began, ready, first, last = np.loadtxt(Path(folder, "times")).T
    lockstep = (last - first)[:-1]
    overhead = np.diff(began) - own_start - lockstep
    figures = {
        "controller's own start": own_start,
        "median lockstep": np.median(lockstep),
        "median overhead": np.median(overhead),
        "of that, lockstep's wait for the controller to settle": np.median(first - ready),
        "largest overhead": overhead.max(),
    }
    return {name: round(float(each), 2) for name, each in figures.items()}


def short_cases(count: int, threads: int) -> float:
    """Return the seconds that a sweep of cases takes, which are so short that Python bounds it."""
    with tempfile.TemporaryDirectory() as folder:
        began = time.monotonic()
        grid = f"--grid=terrain.mu=0.3:1:{count}"
        assert start(folder, *SHORT, grid, f"--threads={threads}").wait() == 0
        return time.monotonic() - began


def side_by_side() -> float:
    """Return the seconds that the short cases take as one separate sweep for each core.

    That is the most that the cores can give, which is less than their number if they share units.
    """
    with ThreadPoolExecutor(cores()) as pool:
        return max(pool.map(short_cases, [SHORT_CASES // cores()] * cores(), [1] * cores()))


def memory() -> dict[str, float]:
    """Return the MB of the sweep and of its largest worker, and their growth in 1,000 cases.

    The growth is that between the last sample and the one 1,000 cases before it.
    """
    samples = []
    with tempfile.TemporaryDirectory() as folder:
        sweep = start(folder, *SHORT, f"--grid=terrain.mu=0.3:1:{SHORT_CASES}")
        process = psutil.Process(sweep.pid)
        while sweep.poll() is None:
            time.sleep(0.1)
            with suppress(psutil.Error, FileNotFoundError):
                workers = [each.memory_info().rss for each in process.children()]
                sizes = process.memory_info().rss, max(workers, default=0)
                done = Path(folder, "out/cases.jsonl").read_bytes().count(b"\n")
                if done < SHORT_CASES:  # the report is not yet being made
                    samples.append((done, *sizes))
    counts, *series = np.transpose(samples)
    figures = {}
    for name, size in zip(("sweep", "worker"), series, strict=True):
        before = np.interp(counts[-1] - 1000, counts, size)
        figures |= {name: size[-1], f"{name}'s growth in 1,000 cases": size[-1] - before}
    return {name: round(float(each) / 2**20, 1) for name, each in figures.items()}


def report() -> dict[str, Any]:
    """Return the figures."""
    own_start = controller_start()
    one, every = (short_cases(SHORT_CASES, threads) for threads in (1, cores()))
    return {
        "s per passed case with the emergency brake": with_controller("0.9:1", 0, own_start),
        "s per failed case with the emergency brake": with_controller("0.2:0.3", 1, own_start),
        f"{SHORT_CASES} short cases": {
            "s, one at a time": round(one, 1),
            f"s, {cores()} at a time": round(every, 1),
            "speed-up": round(one / every, 2),
            "speed-up of separate sweeps": round(one / side_by_side(), 2),
        },
        "s for a sweep of 4 short cases": round(short_cases(4, cores()), 2),
        "MB": memory(),
    }
