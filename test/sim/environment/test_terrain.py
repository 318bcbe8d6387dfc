"""The ground as the kernel finds it."""

import math

import numpy as np
import pytest
import trimesh
from pytest import approx
from scipy.interpolate import LinearNDInterpolator
from scipy.signal import welch
from scipy.spatial import Delaunay

from support.commands import write
from support.driving import G, drive, every_level, experiment, spatial_levels, wheels
from support.maps import MAPS, SURFACES, ground, loop_mesh, saved, spot_heights
from vdsim_ros import InputError


@pytest.mark.parametrize("name", [*MAPS, *SURFACES])
def test_spot_heights_of_real_maps(name, record_property):
    terrain, spots = spot_heights(name)
    x, y, heights = np.array(spots).T
    found = ground(**terrain).sample(x, y)[0]
    record_property("error", float(np.nanmax(np.abs(found - heights))))
    assert found == approx(heights, abs=1e-3, nan_ok=True)


@every_level
def test_the_sedan_drives_over_a_lidar_map(level):
    terrain, _ = spot_heights("lidar_crop_16bit.png")
    run = drive(50, level, terrain=terrain, start={"x": -130, "y": 80}, speed=5)
    surface = ground(**terrain).sample(run["x"], run["y"])[0]
    assert np.hypot(run["x"][-1] + 130, run["y"][-1] - 80) > 200
    assert np.ptp(run["z"]) > 3
    assert np.abs(run["z"] - surface).max() < 0.1  # the axle spans the ground between its wheels
    assert wheels(run, "fz").sum(axis=1).mean() == approx(1500 * G, rel=0.05)


def test_heights_between_cells_follow_a_smooth_surface_and_the_border_continues():
    def bowl(x, y):
        return 0.002 * x * x - 0.001 * x * y + 0.05 * y

    terrain = ground(**saved(bowl), z_scale=2, z_offset=1, center=[10, 20])
    x, y = np.random.default_rng(0).uniform(-59, 59, (2, 500))
    assert terrain.sample(x + 10, y + 20)[0] == approx(2 * bowl(x, y) + 1, abs=1e-5)
    assert terrain.sample([500, 1e30], [20, 20])[0] == approx(2 * bowl(60, 0) + 1, abs=1e-5)


@every_level
def test_attitude_and_its_rates_follow_the_ground(level):
    terrain = saved(lambda x, y: 1.5 * np.sin(x / 12) * np.cos(y / 15))
    run = drive(8, level, terrain=terrain, start={"speed": 8}, speed=8, steer=0.1)
    roll, pitch, yaw = (np.gradient(run[name], run["t"]) for name in ("roll", "pitch", "yaw"))
    sin, cos = np.sin(run["roll"]), np.cos(run["roll"])
    expected = {
        "roll_rate": roll - yaw * np.sin(run["pitch"]),
        "pitch_rate": pitch * cos + yaw * sin * np.cos(run["pitch"]),
        "yaw_rate": yaw * cos * np.cos(run["pitch"]) - pitch * sin,
    }
    for name, rate in expected.items():
        assert np.abs(run[name][100:-1]).max() > 0.03
        assert run[name][100:-1] == approx(rate[100:-1], abs=2e-3)


@every_level
def test_a_banked_turn_adds_to_the_load(level):
    radius, slope, speed = 40, 0.3, 12
    terrain = saved(lambda x, y: slope * np.hypot(x, y - radius), size=100)
    run = experiment(level, terrain=terrain, start={"speed": speed}, speed=speed, steer="auto")
    run = run.track("skidpad").duration(15).run()
    bank = math.atan(slope)
    expected = 1500 * (G * math.cos(bank) + speed**2 / radius * math.sin(bank))
    assert wheels(run, "fz")[-1].sum() == approx(expected, rel=0.005)


def test_patches_may_be_concave_and_the_last_one_counts():
    hook = {"polygon": [[0, 0], [4, 0], [4, 1], [1, 1], [1, 4], [0, 4]], "mu": 0.5}
    corner = {"polygon": [[3, -1], [5, -1], [3, 3]], "mu": 0.1}
    friction = ground(mu=0.8, patches=[hook, corner]).sample(
        [0.5, 2, 2, 3.5, 9], [3, 0.5, 2, 0.5, 9]
    )[1]
    assert friction == approx([0.4, 0.4, 0.8, 0.08, 0.8])


@every_level
def test_terrain_patch_and_driver_friction_multiply_per_wheel(level):
    left = {"polygon": [[-9, 0], [9, 0], [9, 9], [-9, 9]], "mu": 0.5}
    run = drive(2, level, terrain={"mu": 0.8, "patches": [left]}, brake=1, mu=[[0, 1], [2, 0.5]])
    assert wheels(run, "mu")[[0, -1]] == approx(np.array([[0.4, 0.8] * 2, [0.2, 0.4] * 2]))


def pothole(x, y):
    return np.where((abs(x - 10) < 1.1) & (y > 0.1), np.nan, 0.0)


def test_a_wheel_over_a_hole_makes_no_force_and_the_others_carry_its_load():
    run = drive(4, terrain=saved(pothole), start={"speed": 4}, speed=4)
    over = np.abs(run["x"] + 2.7 - 10) < 1
    assert over.any()
    for signal in ("fx", "fy", "fz", "contact"):
        assert not run[f"{signal}_fl"][over].any()
    assert wheels(run, "fz").sum(axis=1) == approx(1500 * G)


def test_a_start_over_a_hole_is_refused():
    with pytest.raises(InputError, match=r"ego starts at \(10, 5\), over a hole"):
        drive(1, terrain=saved(pothole), start={"x": 10, "y": 5})


def test_a_slope_past_the_stated_one_is_reported_once(caplog):
    drive(1, terrain={"type": "inclined", "grade": 0.45}, brake=1)
    assert not caplog.text
    drive(500, terrain={"type": "inclined", "grade": 0.55}, brake=1)
    assert caplog.text.count("ego is on a slope of more than 50%") == 1


@spatial_levels
def test_the_suv_crosses_a_lidar_survey(level):
    terrain, _ = spot_heights("lidar_dem.tif")
    setup = experiment(level, blueprint="suv", terrain=terrain, steer="auto", speed=6)
    run = setup.track(write("line.csv", "x,y\n-195,20\n195,20")).duration(68).run()
    assert run["x"][-1] > 185
    assert np.ptp(run["z"]) > 10
    assert np.abs(run["z"] - ground(**terrain).sample(run["x"], run["y"])[0]).max() < 0.2


@spatial_levels
def test_the_suv_crosses_the_horstwalde_twist_track(level, caplog):
    terrain, _ = spot_heights("Horstwalde.crg")
    setup = experiment(level, blueprint="suv", terrain=terrain, steer="auto", speed=2)
    run = setup.track(write("line.csv", "x,y\n85,0\n200,0")).duration(42).run()
    fl, fr, rl, rr = wheels(run, "travel").T
    assert not caplog.text
    assert run["x"][-1] > 160
    assert run["z"].max() > 1.2
    assert np.abs(fl - fr - rl + rr).max() > 0.2  # the axles twist against each other
    assert np.abs(run["path_error"]).max() < 0.5


@pytest.mark.parametrize(("road", "level"), [("A", 16e-6), ("C", 256e-6), ("E", 4096e-6)])
@pytest.mark.parametrize("heading", [0, 1.0, math.pi / 2])
def test_roughness_has_its_classs_spectrum(road, level, heading, record_property):
    along = np.arange(200_000) * 0.02
    line = along * math.cos(heading), along * math.sin(heading)
    heights = ground(roughness=road).sample(*line)[0]
    frequency, density = welch(heights, fs=50, nperseg=2**13, detrend="linear")
    for low in 2.0 ** np.arange(-5, 1):  # octaves from 0.03 to 2 cycles per metre
        band = (frequency >= low) & (frequency < 2 * low)
        found = np.mean(density[band] * (frequency[band] / 0.1) ** 2) / level
        record_property(f"from {low}", float(found))
        assert 0.75 < found < 1.33  # the class itself spans 0.5 to 2


def test_roughness_follows_the_seed_and_adds_to_any_terrain():
    x = np.linspace(0, 40, 300)
    bumps = ground(roughness="C", seed=3).sample(x, 1)[0]
    assert np.abs(bumps - ground(roughness="C", seed=4).sample(x, 1)[0]).max() > 0.01
    shapes = [{"type": kind} for kind in ("ramp", "curved", "loop")]
    for keys in (
        *shapes,
        saved(np.hypot),
        loop_mesh({"start": 99, "radius": 9, "width": 5, "offset": 6}),
    ):
        rough, smooth = ground(**keys, roughness="C", seed=3), ground(**keys)
        assert rough.sample(x, 1)[0] - smooth.sample(x, 1)[0] == approx(bumps, abs=1e-9)


def test_ramps_and_banks_have_their_stated_shape():
    x = [19, 22, 24, 28.3, 28.5]
    assert ground(type="ramp").sample(x, 5)[0] == approx([0, 0.3 - 0.3 * 0.5**0.5, 0.3, 0.6, 0])
    assert ground(type="ramp", profile="linear").sample(x, 5)[0] == approx([0, 0.15, 0.3, 0.6, 0])
    oval = ground(type="curved", radius=30, straight=80, width=10, bank_angle=math.atan(0.25))
    x, y = [0, 20, 72, -68, 0, 0], [0, -2, 30, 30, 30, 99]
    assert oval.sample(x, y)[0] == approx([0, 0.5, 0.5, -0.5, -1.25, 1.25])


@every_level
def test_a_vehicle_keeps_to_its_own_storey_of_a_mesh(level):
    corners = [(-50, -9), (50, -9), (50, 9), (-50, 9)]
    vertices = "".join(f"v {x} {y} {z}\n" for z in (0, 5) for x, y in corners)
    terrain = {"type": "mesh", "file": write("bridge.obj", vertices + "f 1 2 3 4\nf 5 6 7 8\n")}
    for start, height in (({}, 5), ({"z": 2}, 0)):
        run = drive(3, level, terrain=terrain, start=start | {"speed": 5}, speed=5)
        assert run["z"] == approx(height, abs=0.01)


def test_a_mesh_gives_the_heights_of_linear_interpolation():
    points = np.random.default_rng(1).uniform(-20, 20, (3000, 3)) * [1, 1, 0.02]
    mesh = Delaunay(points[:, :2])
    trimesh.Trimesh(points, mesh.simplices).export("scatter.ply")
    at = np.random.default_rng(2).uniform(-18, 18, (2000, 2))
    expected = LinearNDInterpolator(mesh, points[:, 2])(at)
    assert ground(type="mesh", file="scatter.ply").sample(*at.T)[0] == approx(expected, abs=1e-3)
