#!/usr/bin/env python3
"""Print the benchmarks as JSON; use a quiet machine: run.py [NAME...]"""

import importlib
import json
import sys
from typing import Any

import psutil

ALL = (
    "kernel",
    "assists",
    "many",
    "learning",
    "terrain",
    "cobbles",
    "traffic",
    "scenario",
    "lap",
    "fit",
    "linkage",
    "fleet",
    "stack",
    "lidar",
    "lidar_odometry",
    "sweep",
    "start",
    "reports",
    "bag",
    "readers",
    "web",
)


def measured(name: str) -> dict[str, Any]:
    """Return a benchmark's figures, with the share of CPU time that a VM's host withheld."""
    before = psutil.cpu_times()
    figures = importlib.import_module(name).report()
    after = psutil.cpu_times()
    stolen, *used = (
        getattr(after, k, 0) - getattr(before, k, 0) for k in ("steal", "user", "system")
    )
    return figures | {"share stolen": round(stolen / max(stolen + sum(used), 1), 2)}


if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(ALL):
        sys.exit(f"{__doc__}\nnames: {' '.join(ALL)}")
    chosen = sys.argv[1:] or ALL
    print(json.dumps({name: measured(name) for name in chosen}, indent=1))
