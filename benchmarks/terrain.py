"""Time an L3 sedan on large heightmaps and meshes, beside small ones of the same ground."""

import tempfile
import time
import tracemalloc
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from kernel import microseconds_per_step, rolling_ground, sedan, waves

from vdsim_ros import Simulation


def grid_mesh(path: Path, x: np.ndarray, y: np.ndarray, heights: np.ndarray) -> dict[str, Any]:
    """Write a grid of heights as a mesh, and return the terrain's keys."""
    vertices = np.dstack([*np.meshgrid(x, y), heights]).reshape(-1, 3)
    first = np.arange(heights.size).reshape(heights.shape)[:-1, :-1].reshape(-1, 1, 1)
    faces = (first + np.array([[0, 1, len(x) + 1], [0, len(x) + 1, len(x)]])).reshape(-1, 3)
    trimesh.Trimesh(vertices, faces, process=False).export(path)
    return {"type": "mesh", "file": path}


def rolling_mesh(folder: str, points: int, suffix: str) -> dict[str, Any]:
    axis, heights = waves(points)
    return grid_mesh(Path(folder, f"waves{suffix}"), axis, axis, heights)


def loaded(terrain: dict[str, Any]) -> tuple[float, float]:
    """Return the seconds to load a terrain, and the microseconds per step on it."""
    began = time.monotonic()
    case = sedan("L3", **terrain)
    return time.monotonic() - began, microseconds_per_step(case)


def megabytes(terrain: dict[str, Any], vehicles: int) -> float:
    """Return the memory that a simulation of so many vehicles on a terrain holds."""
    fleet = [{"name": f"car{n}", "blueprint": "sedan", "level": "L3"} for n in range(vehicles)]
    tracemalloc.start()
    sim = Simulation({"terrain": terrain, "fleet": fleet})
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    del sim
    return held / 1e6


def report() -> dict[str, Any]:
    figures: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as folder:
        cases = {"4096² heightmap": (lambda points: rolling_ground(folder, points), 128, 4096)}
        for suffix in (".stl", ".ply", ".obj"):
            cases[f"a million triangles, {suffix}"] = (
                lambda points, suffix=suffix: rolling_mesh(folder, points, suffix),
                72,
                709,
            )
        for name, (make, few, many) in cases.items():
            small, (seconds, large) = loaded(make(few))[1], loaded(make(many))
            figures[name] = {
                "seconds to load": round(seconds, 2),
                "us_per_step": round(large, 2),
                "times a small one": round(large / small, 2),
            }
        terrain = rolling_ground(folder, 4096)
        figures["memory of 20 vehicles over that of 1"] = round(
            megabytes(terrain, 20) / megabytes(terrain, 1), 3
        )
    return figures
