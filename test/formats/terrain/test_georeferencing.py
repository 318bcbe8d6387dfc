"""Georeferenced heightmaps come out in true metres, whatever their projection and units."""

import csv
import math
from pathlib import Path

import numpy as np
import pytest
import rasterio
from pytest import approx
from rasterio.crs import CRS
from rasterio.transform import Affine
from rasterio.warp import transform

from support.commands import write
from support.driving import DATA, reference
from support.maps import ground
from vdsim_ros import InputError
from vdsim_ros.formats.terrain import heightmap
from vdsim_ros.sim.environment.geodesy import to_local
from vdsim_ros.sim.environment.terrain import Terrain
from vdsim_ros.spec.scene.export import export_scene
from vdsim_ros.spec.scene.resolve import load_scene

FOOT, US_FOOT = 0.3048, 1200 / 3937
NEW_YORK = (40.7, -73.9)
ROWS, COLUMNS = 30, 40
STATE_PLANE = (
    "Projection STATEPLANE\nFipszone 3104\nDatum NAD83\nZunits {}\nUnits FEET\nParameters\n"
)


def hill(east, north):
    return 0.1 * east - 0.04 * north + 5e-4 * east * north


def survey(crs, place, cell, turned=0):
    """Return the heights of `hill` around a latitude and longitude, and their transform."""
    (x,), (y,) = transform("EPSG:4326", crs, [place[1]], [place[0]])
    cells = Affine.translation(x, y) @ Affine.rotation(turned) @ Affine.scale(cell[0], -cell[1])
    cells @= Affine.translation(-COLUMNS / 2, -ROWS / 2)
    column, row = np.meshgrid(np.arange(COLUMNS) + 0.5, np.arange(ROWS) + 0.5)
    lon, lat = transform(crs, "EPSG:4326", *(cells @ (column.ravel(), row.ravel())))
    return hill(*to_local(*place, np.column_stack([lat, lon])).T).reshape(ROWS, COLUMNS), cells


def tiff(heights, cells, crs, options=None, **band):
    shape = {"height": len(heights), "width": heights.shape[1], "count": 1, "dtype": heights.dtype}
    with rasterio.open("dem.tif", "w", transform=cells, crs=crs, **shape, **options or {}) as file:
        file.write(heights, 1)
        for name, value in band.items():
            setattr(file, name, [value])
    return {"type": "heightmap", "file": "dem.tif"}


def asc(heights, cells, prj=None, prj_name="dem.prj"):
    west, south = cells @ (0, len(heights))
    size = f"cellsize {cells.a}" if cells.a == -cells.e else f"dx {cells.a}\ndy {-cells.e}"
    header = f"ncols {heights.shape[1]}\nnrows {len(heights)}\nxllcorner {west}\nyllcorner {south}"
    np.savetxt("dem.asc", heights, header=f"{header}\n{size}", comments="")
    if prj:
        write(prj_name, prj)
    return {"type": "heightmap", "file": "dem.asc"}


def esri(crs):
    return CRS.from_user_input(crs).to_wkt(version="WKT1_ESRI")


def assert_is_the_hill(terrain):
    x, y = np.random.default_rng(0).uniform(-15, 15, (2, 200))
    assert ground(**terrain).sample(x, y)[0] == approx(hill(x, y), abs=2e-3)


def test_a_car_on_web_mercator_stands_on_the_true_grade(vdsim):
    assert vdsim("run", DATA / "mercator.yaml").status == 0


# Each place is on its projection's central meridian, where the file's north is true north.
@pytest.mark.parametrize(
    ("crs", "place", "cell", "turned"),
    [
        ("EPSG:3857", (60, 10), (4, 4), 0),
        ("EPSG:3857", (0, 37), (2, 2), 0),
        ("EPSG:3395", (-45, 170), (3, 3), 0),
        ("EPSG:4087", (52, 5), (3, 3), 0),  # plate carrée in metres
        ("EPSG:6933", (55, 0), (3, 2), 0),  # equal areas
        ("EPSG:5070", (38, -96), (2, 2), 0),
        ("EPSG:3031", (-89, 0), (2, 2), 0),
        ("EPSG:4326", (48, 11), (3e-5, 3e-5), 0),
        ("EPSG:4326", (-17, 180), (3e-5, 2e-5), 0),
        ("EPSG:4807", (47, 3), (3e-5, 3e-5), 0),  # grads from Paris
        ("EPSG:4326", (70, 20), (6e-5, -2e-5), 0),
        ("EPSG:32632", (48, 9), (1.5, 2.5), 0),
        ("EPSG:32632", (48, 9), (-2, -2), 0),
        ("EPSG:32632", (48, 9), (2, 2), 30),
        ("EPSG:32632", (48, 9), (2, 2), 90),
        ("EPSG:3857", (60, 10), (4, 5), -110),
    ],
)
def test_a_geotiff_has_its_true_shape(crs, place, cell, turned):
    assert_is_the_hill(tiff(*survey(crs, place, cell, turned), crs))


@pytest.mark.parametrize(
    ("crs", "unit", "options", "band"),
    [
        ("EPSG:2263+6360", US_FOOT, {}, {}),
        ("EPSG:2263+6360", US_FOOT, {"geotiff_version": "1.0"}, {}),
        ("EPSG:2263+5703", 1, {}, {}),
        ("EPSG:2263", US_FOOT, {}, {"units": "ftUS"}),
        ("EPSG:2263", 1, {}, {"units": "Meters above NAVD88"}),
        ("EPSG:32118+8228", FOOT, {}, {}),
        ("EPSG:32118+5715", -1, {}, {}),  # depths
        ("EPSG:32118", 0.01, {}, {"units": "cm"}),
        ("EPSG:32118", FOOT, {}, {"units": "ft"}),
        ("EPSG:32118", 2 * FOOT, {}, {"units": "feet", "scales": 2}),
    ],
)
def test_heights_take_the_unit_that_the_file_states(crs, unit, options, band):
    heights, cells = survey(crs, (40.7, -74), (5, 5))
    terrain = tiff(heights / unit, cells, crs, options, **band)
    assert_is_the_hill(terrain)
    if "scales" not in band:  # a scene that does the conversion itself gets it once
        assert_is_the_hill(terrain | {"z_scale": round(unit, 4)})


def test_us_survey_feet_differ_from_international_feet():
    for crs, foot in (("EPSG:2263+6360", US_FOOT), ("EPSG:2223+8228", FOOT)):
        read = heightmap.read_heightmap(
            Path(tiff(np.ones((2, 2)), Affine(1, 0, 9e5, 0, -1, 2e5), crs)["file"])
        )
        assert (read.resolution, read.values[0, 0]) == approx((foot, foot), rel=1e-9)


@pytest.mark.parametrize(("unit", "z_scale"), [(FOOT, "0.3048"), (1, "1")])
def test_heights_without_a_unit_on_a_grid_in_feet_need_a_z_scale(unit, z_scale):
    heights, cells = survey("EPSG:2263", (40.7, -74), (5, 5))
    grids = [(heights / unit, cells)] * 2
    for terrain in (tiff(*grids[0], "EPSG:2263"), asc(*grids[1], STATE_PLANE.format("NO"))):
        with pytest.raises(InputError, match=rf"dem\.\w+: .* no unit; .*`z_scale: {z_scale}`"):
            ground(**terrain)
        assert_is_the_hill(terrain | {"z_scale": float(z_scale)})


def test_a_band_that_contradicts_its_projection_needs_a_z_scale():
    heights, cells = survey("EPSG:32118", (40.7, -74), (2, 2))
    terrain = tiff(heights, cells, "EPSG:32118+6360", units="m")
    with pytest.raises(InputError, match=r"1 m by its band and 0\.3048.* `z_scale: 1`"):
        ground(**terrain)
    assert_is_the_hill(terrain | {"z_scale": 1})


@pytest.mark.parametrize(
    ("crs", "cell", "unit", "prj"),
    [
        ("EPSG:3857", (3, 3), 1, esri("EPSG:3857")),
        ("EPSG:3857", (3, 2), 1, CRS.from_epsg(3857).to_wkt(version="WKT2_2019")),
        ("EPSG:4326", (2e-5, 2e-5), 1, "\ufeff" + esri("EPSG:4326") + "\r\n"),
        ("EPSG:2263", (5, 5), US_FOOT, esri("EPSG:2263+6360")),
        ("EPSG:2263", (5, 5), US_FOOT, STATE_PLANE.format("FEET")),
        ("EPSG:2263", (5, 5), 1, STATE_PLANE.format("METERS").replace("\n", "\r\n")),
        ("EPSG:2263", (5, 5), 0.01, STATE_PLANE.format("100.0")),
        ("EPSG:2263", (5, 5), US_FOOT, "Projection UNKNOWN\nUnits FEET\nZunits FEET"),
        ("EPSG:32118", (1, 2.5), 1, None),
    ],
    ids=range(9),
)
def test_an_esri_grid_is_read_with_its_prj(crs, cell, unit, prj):
    heights, cells = survey(crs, (40.7, -74), cell)
    assert_is_the_hill(asc(heights / unit, cells, prj))


def test_a_prj_may_count_seconds_of_arc():
    heights, cells = survey("EPSG:4326", NEW_YORK, (2e-5, 2e-5))
    prj = "Projection GEOGRAPHIC\nDatum WGS84\nUnits DS\nParameters"
    assert_is_the_hill(asc(heights, Affine.scale(3600) @ cells, prj, "dem.PRJ"))


def test_a_prj_serves_a_geotiff_only_if_that_names_no_projection():
    write("dem.prj", esri("EPSG:3857"))
    assert_is_the_hill(tiff(*survey("EPSG:3857", NEW_YORK, (3, 3)), None))
    assert_is_the_hill(tiff(*survey("EPSG:32632", (48, 9), (2, 2)), "EPSG:32632"))


def test_the_projection_goes_with_an_exported_scene():
    asc(*survey("EPSG:3857", (60, 10), (4, 4)), esri("EPSG:3857"))
    text = "terrain: {type: heightmap, file: dem.asc}\nfleet: [{name: ego, blueprint: sedan}]"
    Path("run").mkdir()
    export_scene(load_scene(write("scene.yaml", text)), Path("run/scene.yaml"))
    terrain = Terrain(load_scene(Path("run/scene.yaml")).terrain)
    assert terrain.sample(10, 0)[0] == approx(1, abs=1e-3)


@pytest.mark.parametrize("crs", ["EPSG:32632", "EPSG:25832", None])
@pytest.mark.parametrize("east", [5e5, 1.7e5, 9e5])
def test_utm_and_plain_grids_keep_their_cells(crs, east):
    heights = np.random.default_rng(0).random((5, 6), np.float32)
    grid = ground(**tiff(heights, Affine(0.5, 0, east, 0, -0.5, 5e6), crs)).grid
    assert grid.window.resolution == 0.5
    assert (grid.heights == heights[::-1]).all()


def test_resolution_replaces_the_cells_of_the_file():
    heights, cells = survey("EPSG:4326", NEW_YORK, (2e-5, 2e-5))
    grid = ground(**tiff(heights, cells, "EPSG:4326"), resolution=7).grid
    assert (grid.window.resolution, grid.heights) == (7, approx(heights[::-1]))


def test_resampling_keeps_holes_and_does_not_ripple_at_a_kerb():
    heights = np.repeat([0.15, 0.0], 6)[:, None] * np.ones(9)  # y from 16.5 to -16.5, x to ±4
    heights[2, 2], heights[9, 6] = -9999, -3.4e38
    grid = ground(**asc(heights, Affine(1, 0, 5e5, 0, -3, 5e6))).grid
    (x, y), holes = grid.window.axes, np.isnan(grid.heights)
    assert (np.nanmin(grid.heights), np.nanmax(grid.heights)) == approx((0, 0.15))
    found = {(x[column], y[row]) for row, column in np.argwhere(holes)}
    assert found == {(-2 * side, side * up) for side in (1, -1) for up in (9.5, 10.5, 11.5)}


def test_a_real_map_in_arc_seconds_has_its_spot_heights_in_their_true_places():
    name = "west_bijou_escarpment_snippet.asc"
    with reference("terrain/spot_heights.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["file"] == name]
    lat, lon, heights = np.array([[row["y"], row["x"], row["value"]] for row in rows], float).T
    middle = 39.505972222219 + 67 / 7200, -104.341805555546 + 129 / 7200
    terrain = ground(type="heightmap", file=reference(f"terrain/{name}"))
    found = terrain.sample(*to_local(*middle, np.column_stack([lat, lon])).T)[0]
    assert len(rows) >= 5
    assert found == approx(heights, abs=0.5)  # the file has whole metres


def test_small_cells_without_a_projection_need_a_crs():
    heights, cells = survey("EPSG:4326", NEW_YORK, (2e-5, 2e-5))
    for terrain in (asc(heights, cells), tiff(heights, cells, None)):
        with pytest.raises(InputError, match=r"dem\.\w+: .*`crs: EPSG:4326`.*`crs: local`"):
            ground(**terrain)
        assert_is_the_hill(terrain | {"crs": "EPSG:4326"})
    scan = asc(heights, Affine(0.005, 0, 1, 0, -0.005, 2))
    assert ground(**scan, crs="local").grid.window.resolution == 0.005
    at_origin = asc(heights / 400, Affine(0.005, 0, 0, 0, -0.005, 0.15))
    assert ground(**at_origin).grid.window.rows == ROWS


LANDS = {
    "hills": lambda east: 300 + 200 * np.sin(east / 9000),
    "a plain in whole metres": lambda east: np.round(4 + 1e-4 * east),
    "a coast": lambda east: np.maximum(0.01 * (east - 0.9 * east.max()), 0),
}


@pytest.mark.parametrize("land", LANDS.values(), ids=LANDS)
@pytest.mark.parametrize("cell", [0.01, 1 / 60, 0.05, 0.1])
@pytest.mark.parametrize("corner", [(8, 47), (0, 0)], ids=str)
def test_cells_that_are_too_steep_for_metres_need_a_crs(land, cell, corner):
    heights = land(1e5 * cell * np.indices((ROWS, COLUMNS))[1])
    cells = Affine(cell, 0, corner[0], 0, -cell, corner[1] + ROWS * cell)
    for terrain in (asc(heights, cells), tiff(heights, cells, None)):
        with pytest.raises(InputError, match=r"dem\.\w+: .*`crs: EPSG:4326`.*`crs: local`"):
            ground(**terrain)
        assert ground(**terrain, crs="local").grid.window.resolution == approx(cell)


def test_hundredths_of_a_degree_have_their_true_grade_with_a_crs():
    heights, cells = survey("EPSG:4326", (47, 8), (0.01, 0.01))
    assert_is_the_hill(asc(heights / 1000, cells) | {"crs": "EPSG:4326", "z_scale": 1000})


@pytest.mark.parametrize("corner", [(0, 0), (-2, -0.5), (12, 3)], ids=str)
@pytest.mark.parametrize(("step", "unit"), [(0.15, 1), (1, 1), (0.15, 0.001)])
def test_a_road_scan_in_centimetre_cells_keeps_them(corner, step, unit):
    y, x = 0.01 * np.indices((60, 150))
    cobbles = 0.02 * ((x % 0.12 > 0.015) & (y % 0.12 > 0.015))
    heights = 412 + 0.1 * x + cobbles + step * (x > 1)
    terrain = asc(heights / unit, Affine(0.01, 0, corner[0], 0, -0.01, corner[1] + 0.6))
    grid = ground(**terrain, z_scale=unit).grid
    assert (grid.window.resolution, grid.heights) == (approx(0.01), approx(heights[::-1]))


@pytest.mark.parametrize(
    ("prj", "message"),
    [
        ("PROJCS[cut off", "cannot be read"),
        ("EPSG:1", "cannot be read"),
        ("Projection ROBINSON\nUnits METERS", "no known projection"),
        (STATE_PLANE.format("0"), "cannot be read"),
        (esri("EPSG:4326"), "do not fit its projection"),
    ],
    ids=range(5),
)
def test_a_projection_that_does_not_fit_is_refused_with_the_key_that_replaces_it(prj, message):
    terrain = asc(*survey("EPSG:32632", (48, 9), (2, 2)), prj)
    with pytest.raises(InputError, match=rf"(?s)dem\.asc: .*{message}.*`crs: local`"):
        ground(**terrain)
    assert_is_the_hill(terrain | {"crs": "local"})


def test_a_map_of_another_planet_uses_that_planets_radius():
    crs = CRS(proj="longlat", R=1737400)
    grid = ground(**tiff(np.ones((9, 9)), Affine(1e-4, 0, 20, 0, -1e-4, 0), crs)).grid
    assert grid.window.resolution == approx(1737400 * math.radians(1e-4))


def test_what_cannot_become_flat_square_cells_is_refused():
    with pytest.raises(InputError, match="more than 500 km from its middle"):
        ground(**tiff(np.ones((20, 20)), Affine(1, 0, 0, 0, -1, 50), "EPSG:4326"))
    with pytest.raises(InputError, match=f"the limit is {heightmap.MAX_CELLS} cells"):
        ground(**asc(np.ones((20, 20)), Affine(0.001, 0, 5e5, 0, -1000, 5e6)))
    np.save("dem.npy", np.ones((2, 2)))
    with pytest.raises(InputError, match=r"crs: dem\.npy has no coordinates"):
        ground(type="heightmap", file="dem.npy", resolution=1, crs="EPSG:4326")


def test_a_road_given_as_a_heightmap_is_not_asked_for_a_resolution():
    Path("road.crg").write_text("$ROAD_CRG\n")
    with pytest.raises(InputError, match=r"road\.crg: a heightmap is one of \.npy"):
        ground(type="heightmap", file="road.crg")
