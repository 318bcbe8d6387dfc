"""Measure the wall time that commands take to start, beside a bare `import numba`."""

import os
import subprocess
import sys
import tempfile
import time
from typing import Any


def seconds(*arguments: str, repeats: int = 5, **env: str) -> float:
    """Return the median wall time of Python with these arguments and environment variables."""
    times = []
    for _ in range(repeats):
        began = time.monotonic()
        command = [sys.executable, *arguments]
        subprocess.run(command, check=True, capture_output=True, env=os.environ | env)
        times.append(time.monotonic() - began)
    return sorted(times)[repeats // 2]


def report() -> dict[str, Any]:
    """Return the figures. Each run takes one tick, so it bounds the time to the first step."""
    with tempfile.TemporaryDirectory() as folder:
        run = (
            "-m",
            "vdsim_ros",
            "run",
            "--duration=0.005",
            "--overwrite",
            f"--output={folder}/out",
        )
        cache = {"XDG_CACHE_HOME": folder}
        peer = seconds("-c", "import numba")
        times = {
            "import numba": peer,
            "vdsim --help": seconds("-m", "vdsim_ros", "--help"),
            "first run": seconds(*run, "two_vehicle_race", repeats=1, **cache),
            "second run": seconds(*run, "two_vehicle_race", **cache),
            "first run at L3": seconds(*run, "jump_ramp_demo", repeats=1, **cache),
            "second run at L3": seconds(*run, "jump_ramp_demo", **cache),
        }
    return {
        name: {"seconds": round(each, 2), "times import numba": round(each / peer, 1)}
        for name, each in times.items()
    }
