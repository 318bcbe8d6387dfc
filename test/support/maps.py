"""These helpers make terrain, and read the reference maps with their spot heights."""

import csv
import math

import numpy as np
import trimesh

from support.driving import reference
from vdsim_ros.sim.environment.terrain import Terrain
from vdsim_ros.spec.core.source import Source, from_python
from vdsim_ros.spec.scene.terrain import load_terrain

MAPS = {
    # columns, rows, cell size, and height per value of the spot list
    "west_bijou_gully.asc": (43, 89, 3.0, 1.0, {}),
    "lidar_dem.tif": (400, 400, 1.0, 1.0, {}),
    "lidar_crop_16bit.png": (
        300,
        200,
        1.0,
        1e-3,
        {"resolution": 1, "z_scale": 65.535, "z_offset": 379},
    ),
    "terrain3.bmp": (400, 400, 0.5, 0.1, {"resolution": 0.5, "z_scale": 25.5, "center": [30, -12]}),
}
SURFACES = {
    "bump.obj": "mesh",
    "test_terrain_irregular.obj": "mesh",
    "handmade_curved_banked_sloped.crg": "crg",
    "Horstwalde.crg": "crg",
}


def ground(**keys):
    return Terrain(load_terrain(from_python(keys, Source(None, "test"))))


def saved(height_at, size=60, resolution=0.5):
    """Save a function as a heightmap with cells at multiples of `resolution`; return its keys."""
    axis = np.arange(-size, size + resolution / 2, resolution)
    np.save("map.npy", height_at(*np.meshgrid(axis, -axis)))
    return {"type": "heightmap", "file": "map.npy", "resolution": resolution}


def loop_mesh(loop):
    """Save a loop terrain's floor and band as triangles, and return the keys of that mesh."""
    side, angle = np.meshgrid([-0.5, 0.5], np.linspace(0, math.tau, 721))
    x, z = loop["start"] + loop["radius"] * np.sin(angle), loop["radius"] * (1 - np.cos(angle))
    y = loop["offset"] * angle / math.tau + loop["width"] * side
    floor = [(-200, -200, 0), (200, -200, 0), (-200, 200, 0), (200, 200, 0)]
    points = np.vstack([floor, np.dstack([x, y, z]).reshape(-1, 3)])
    strips = [0, 1, *range(4, len(points) - 2)]
    trimesh.Trimesh(points, [(n, n + 1, n + 2) for n in strips]).export("loop.stl")
    return {"type": "mesh", "file": "loop.stl"}


def spot_heights(name):
    """Return a reference file's terrain keys, and its known points as x, y and z in the map."""
    with reference("terrain/spot_heights.csv").open() as file:
        listed = [row for row in csv.DictReader(file) if row["file"] == name]
    assert len(listed) >= 5
    if name in SURFACES:
        spots = [tuple(float(row[key]) for key in ("x", "y", "value")) for row in listed]
        return {"type": SURFACES[name], "file": str(reference(f"terrain/{name}"))}, spots
    columns, rows, size, scale, keys = MAPS[name]
    east, north = keys.get("center", (0, 0))
    spots = [
        (
            east + (int(row["col"]) - (columns - 1) / 2) * size,
            north - (int(row["row"]) - (rows - 1) / 2) * size,
            math.nan
            if row["value"] == "nodata"
            else keys.get("z_offset", 0) + scale * float(row["value"]),
        )
        for row in listed
    ]
    return {"type": "heightmap", "file": str(reference(f"terrain/{name}")), **keys}, spots
