"""Measure the workbench in Chromium with no GPU: ten L3 vehicles, and a lidar in traffic."""

import json
import os
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from typing import Any
from unittest.mock import patch

import psutil
from websockets.sync.client import connect

sys.path.append(str(Path(__file__).resolve().parents[1] / "test"))
from support.browser import chromium, serving

VEHICLES, ACTORS, SECONDS = 10, 100, 8.0
SCENE = {
    "fleet": [
        {
            "name": f"car{n}",
            "blueprint": "sedan",
            "level": "L3",
            "track": "circuit",
            "start": {"along": 12 * n},
            "driver": {"steer": "auto", "speed": "auto"},
        }
        for n in range(VEHICLES)
    ]
}
TRAFFIC = {
    "road": "motorway",
    "fleet": [
        {
            "name": "ego",
            "blueprint": "sedan",
            "level": "L3",
            "start": {"road": 0, "lane": -3, "s": 1000, "speed": 20},
            "driver": {"steer": "auto", "speed": 20},
            "sensors": [{"type": "lidar3d", "preset": "os1_128", "pose": {"z": 2}}],
        }
    ],
    "actors": [
        {
            "name": f"actor{n}",
            "kind": "car" if n % 7 else "truck",
            "start": {
                "road": 0,
                "lane": (-1, -2, 1, 2)[n % 4],
                "s": 500 + 40 * (n // 4),
                "speed": 20,
            },
            "follow": True,
        }
        for n in range(ACTORS)
    ],
}


def sample(page: Any, address: str, server: psutil.Process) -> dict[str, float]:
    """Return the present clocks, CPU times, and counts of frames and pictures."""
    counts = page.locator(".live").evaluate("live => [performance.now(), {...live.dataset}]")
    others = [each for each in psutil.Process().children(recursive=True) if each != server]
    return {
        "page seconds": counts[0] / 1000,
        "updates": int(counts[1].get("frames", 0)),
        "pictures": int(counts[1].get("pictures", 0)),
        "simulated": page.request.get(f"{address}/api/live").json()["time"],
        "wall": time.monotonic(),
        "server": sum(server.cpu_times()[:2]),
        "browser": sum(sum(each.cpu_times()[:2]) for each in others),
    }


def longest_gap(address: str) -> float:
    """Return the longest time between two frames on the socket, in seconds."""
    with connect(
        f"{address.replace('http', 'ws')}/api/live/frames", proxy=None, max_size=None
    ) as socket:
        times = [time.monotonic() for _ in range(100) if "frame" in json.loads(socket.recv())]
    return max(later - earlier for earlier, later in pairwise(times))


def measure(browser: Any, address: str, scene: dict[str, Any]) -> dict[str, Any]:
    """Play a scene, and return how the page and the server keep up with it."""
    server = next(each for each in psutil.Process().children() if "web" in each.cmdline())
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.set_default_timeout(300_000)
    assert page.request.post(f"{address}/api/simconfig", data=scene, timeout=0).ok
    page.goto(address)
    page.wait_for_selector(".live[data-pictures]")
    page.get_by_label("Play", exact=True).click()
    page.wait_for_timeout(3000)
    first = sample(page, address, server)
    page.wait_for_timeout(1000 * SECONDS)
    last = sample(page, address, server)
    gap = longest_gap(address)
    points = int(page.locator(".live").get_attribute("data-returns") or 0)
    page.close()
    change = {name: last[name] - first[name] for name in first}
    return {
        "updates per second": round(change["updates"] / change["page seconds"], 1),
        "longest gap between updates, s": round(gap, 3),
        "simulated per wall second": round(change["simulated"] / change["wall"], 3),
        "server cores": round(change["server"] / change["wall"], 2),
        "pictures per second, drawn by the CPU": round(
            change["pictures"] / change["page seconds"], 1
        ),
        "browser cores": round(change["browser"] / change["wall"], 2),
        "points in the cloud": points,
    }


def report() -> dict[str, Any]:
    with (
        tempfile.TemporaryDirectory() as home,
        patch.dict(os.environ, VDSIM_HOME=home),
        serving("web") as address,
        chromium() as browser,
    ):
        figures = measure(browser, address, SCENE)
        return figures | {f"{ACTORS} actors and a 3D lidar": measure(browser, address, TRAFFIC)}
