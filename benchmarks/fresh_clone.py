#!/usr/bin/env python3
"""Measure the time from `scripts/run` in a new clone until a car of the demo moves over ROS.

The clone has no .venv, and the caches of the kernel and of the installers are empty. The starts
that follow in the same clone are measured too. Each commit takes a minute or two, and downloads
what it installs, so `run.py` leaves this out.
"""

import argparse
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from vdsim_ros.ros.startup.discovery import keep_dds_local
from vdsim_ros.ros.startup.domains import claim_domain
from vdsim_ros.topics.processes import adopt_orphans

ROOT = Path(__file__).resolve().parents[1]
ONE_TICK = ("two_vehicle_race", "--duration=0.005", "--overwrite", "--output=out")
WARM = {"--help": ("--help",), "run": ("run", *ONE_TICK), "up": ("up", *ONE_TICK)}
# Through these the clone would find this program's packages, or a cache that is not empty.
LEFT_OUT = ("PYTHONPATH", "LD_LIBRARY_PATH", "PIP_CACHE_DIR", "_ROS_WHEELS_BOOTSTRAP_COMPLETE")


def start(clone: Path, *arguments: str) -> subprocess.Popen[bytes]:
    """Start the clone's `scripts/run`, with a cache of the clone's own."""
    env = {name: value for name, value in os.environ.items() if name not in LEFT_OUT}
    env |= {"XDG_CACHE_HOME": f"{clone}-cache", "PYTHON": os.path.realpath(sys.executable)}
    return subprocess.Popen(
        ["scripts/run", *arguments], cwd=clone, env=env, stdout=subprocess.DEVNULL
    )


def children_cpu() -> float:
    """Return the CPU time of all the children that have ended."""
    return os.times().children_user + os.times().children_system


def first_drive(clone: Path) -> dict[str, float]:
    """Return the seconds until .venv is ready, and until the sedan's odometry shows it moving."""
    import rclpy
    from nav_msgs.msg import Odometry

    speeds = [0.0]
    node = rclpy.create_node("fresh_clone")
    node.create_subscription(
        Odometry, "/sedan/odom", lambda heard: speeds.append(heard.twist.twist.linear.x), 1
    )
    began, cpu = time.time(), children_cpu()
    demo = start(clone)
    try:
        while speeds[-1] < 0.1:
            if demo.poll() is not None:
                sys.exit(f"the demo of {clone.name} ended before a car moved")
            rclpy.spin_once(node, timeout_sec=0.5)
        drives = time.time() - began
    finally:
        demo.send_signal(signal.SIGINT)
        demo.wait()
        with suppress(ChildProcessError):  # a process's CPU time counts once it is waited for
            while True:
                os.wait()
        node.destroy_node()
    installed = (clone / ".venv/installed-core").stat().st_mtime - began
    figures = {"installed after": installed, "drives after": drives, "CPU": children_cpu() - cpu}
    return {name: round(each, 1) for name, each in figures.items()}


def warm_cpu(clone: Path, arguments: tuple[str, ...]) -> float:
    """Return the CPU time of one later start."""
    before = children_cpu()
    if start(clone, *arguments).wait():
        sys.exit(f"{arguments[0]} failed in {clone.name}")
    return children_cpu() - before


def report(commits: list[str]) -> dict[str, Any]:
    """Return the figures of each commit, in seconds. The later starts take turns."""
    import rclpy

    keep_dds_local()
    adopt_orphans()
    domain, lock = claim_domain() or sys.exit("no ROS domain is free")
    with tempfile.TemporaryDirectory() as folder, lock:
        os.environ["ROS_DOMAIN_ID"] = str(domain)
        rclpy.init()
        clones = {commit: Path(folder, f"clone-{n}") for n, commit in enumerate(commits)}
        figures: dict[str, Any] = {}
        for commit, clone in clones.items():
            subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, clone], check=True)
            subprocess.run(["git", "-C", clone, "checkout", "--quiet", commit], check=True)
            figures[commit] = first_drive(clone)
        rclpy.shutdown()
        for name, arguments in WARM.items():
            rounds = [[warm_cpu(clone, arguments) for clone in clones.values()] for _ in range(3)]
            for commit, times in zip(commits, zip(*rounds, strict=True), strict=True):
                figures[commit][f"CPU of a later {name}"] = round(statistics.median(times), 2)
    return figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", metavar="COMMIT", help="measure this commit too, after HEAD")
    peer = parser.parse_args().peer
    print(json.dumps(report(["HEAD", *filter(None, [peer])]), indent=1))
