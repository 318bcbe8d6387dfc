"""Meshes, OpenCRG roads and GeoTIFFs: their variations, and damaged ones."""

from pathlib import Path

import numpy as np
import pytest
import rasterio
import trimesh
from pytest import approx
from rasterio.transform import Affine

from support.commands import write
from support.driving import drive, reference
from support.maps import ground
from vdsim_ros import InputError
from vdsim_ros.formats.terrain import heightmap, mesh

SLOPE = np.array([(-9, -9, -0.9), (9, -9, 0.9), (9, 9, 0.9), (-9, 9, -0.9)])
FACES = [(0, 1, 2), (0, 2, 3)]
HEIGHTS = np.arange(12, dtype=np.float32).reshape(3, 4)


@pytest.mark.parametrize("kind", ["obj", "stl", "stl_ascii", "ply"])
def test_each_mesh_format_gives_the_same_ground_in_any_unit_and_up_axis(kind):
    name = f"Slope é.{kind[:3].upper()}"
    trimesh.Trimesh(SLOPE[:, [0, 2, 1]] * [1000, 1000, -1000], FACES).export(name, kind)
    terrain = ground(type="mesh", file=name, scale=0.001, up="y")
    assert terrain.sample([-4, 3, 50], [2, -7, 0])[0] == approx([-0.4, 0.3, 0.9], abs=1e-5)


def test_degenerate_triangles_are_ordinary_and_a_gap_is_a_hole():
    vertices = "".join(f"v {x} {y} {z}\n" for x, y, z in SLOPE) + "v nan 0 0\nv 0 0 0\n"
    terrain = {
        "type": "mesh",
        "file": write("a.obj", vertices + "f 1 2 3\nf 1 1 2\nf 1 6 3\nf 1 2 5"),
    }
    assert ground(**terrain).sample([3, -3], [-3, 3])[0] == approx([0.3, np.nan], nan_ok=True)
    with pytest.raises(InputError, match=r"ego starts at \(-5, 5\), over a hole in .*a\.obj"):
        drive(1, "L3", terrain=terrain, start={"x": -5, "y": 5})


def geotiff(transform, crs, values=HEIGHTS, nodata=None):
    shape = {"height": 3, "width": 4, "count": 1, "dtype": values.dtype}
    with rasterio.open(
        "dem.tif", "w", transform=transform, crs=crs, nodata=nodata, **shape
    ) as file:
        file.write(values, 1)
    return {"type": "heightmap", "file": "dem.tif"}


def test_a_geotiff_keeps_north_up_and_its_holes():
    north_up = geotiff(Affine(2, 0, 5e5, 0, -2, 5e6), "EPSG:32632", nodata=5)
    x, y, expected = [-3, 3, -1], [2, -2, 0], [0, 11, np.nan]
    assert ground(**north_up).sample(x, y)[0] == approx(expected, nan_ok=True)
    south_up = geotiff(Affine(2, 0, 5e5, 0, 2, 5e6), "EPSG:32632", HEIGHTS[::-1], 5)
    assert ground(**south_up).sample(x, y)[0] == approx(expected, nan_ok=True)


@pytest.mark.parametrize("share", [0, 0.001, 0.6])
@pytest.mark.parametrize(
    "name",
    ["lidar_dem.tif", "Horstwalde.crg", "handmade_curved_banked_sloped.crg", "x.stl", "x.ply"],
)
def test_a_truncated_file_is_named(name, share):
    if name.startswith("x"):
        trimesh.creation.icosphere().export(name)
    data = (Path(name) if name.startswith("x") else reference(f"terrain/{name}")).read_bytes()
    Path(name).write_bytes(data[: int(share * len(data))])
    kind = {"tif": "heightmap", "crg": "crg"}.get(name[-3:], "mesh")
    with pytest.raises(InputError, match=name):
        ground(type=kind, file=name)


def test_a_map_or_mesh_past_the_stated_size_is_refused_before_it_is_read():
    np.lib.format.open_memmap("big.npy", "w+", np.uint8, (8193, 8192))
    with pytest.raises(InputError, match=rf"big\.npy: .* the limit is {heightmap.MAX_CELLS}"):
        ground(type="heightmap", file="big.npy", resolution=1)
    faces = np.zeros((mesh.MAX_TRIANGLES + 1, 3), np.int64)
    with pytest.raises(InputError, match=r"big\.stl: .* triangles; the limit"):
        mesh.checked_mesh(Path("big.stl"), SLOPE, faces)
