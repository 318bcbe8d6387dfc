"""A road map as the ground: what its slope, bank, friction and storeys do to a vehicle."""

import math

import numpy as np
import pytest

from support import opendrive as xodr
from support.driving import reference
from support.lanelet_map import LaneletMap
from support.traffic import (
    actor,
    bend,
    bridge,
    drive,
    ego,
    elevation,
    on,
    outline_of,
    simulate,
    superelevation,
)
from vdsim_ros import Simulation
from vdsim_ros.physics.constants import GRAVITY, WHEELS

LEVELS = ("K", "L1", "L2", "L3", "L4", "L5")


def load(log):
    return sum(log[f"fz_{wheel}"] for wheel in WHEELS)


def mass(sim):
    return sim.cars["ego"].spec.parts.chassis.mass


def test_the_ground_of_a_banked_climbing_bend_is_the_surface_of_the_standard(tmp_path):
    terrain = simulate(road=bend(tmp_path, 80, elevation(300, 0.06), superelevation(-0.3))).terrain
    s, t = np.random.default_rng(0).uniform((0, -7), (400, 3.5), (2000, 2)).T
    radius = 80 - t * math.cos(0.3)
    heights, friction = terrain.sample(radius * np.sin(s / 80), 80 - radius * np.cos(s / 80))
    assert heights == pytest.approx(300 + 0.06 * s - t * math.sin(0.3), abs=3e-4)
    assert (friction == 1).all()


@pytest.mark.parametrize("level", LEVELS)
def test_slope_and_bank_reach_every_level(tmp_path, level):
    road = xodr.write_map(tmp_path / "a.xodr", xodr.road(elevation(20, 0.1), superelevation(0.05)))
    sim = simulate(road=road, vehicle=ego(on(-1, 10, 5), level))
    log = drive(sim, 6)["ego"]
    assert log["z"] == pytest.approx(20 + 0.1 * log["x"] + math.tan(0.05) * log["y"], abs=0.03)
    assert (log["pitch"][-1], log["roll"][-1]) == pytest.approx((-0.1, 0.05), abs=0.01)
    normal_z = 1 / math.hypot(1, 0.1, math.tan(0.05))
    assert load(log)[-1] == pytest.approx(mass(sim) * GRAVITY * normal_z, rel=2e-3)


@pytest.mark.parametrize("level", LEVELS)
def test_each_wheel_has_the_friction_of_its_lane_or_of_the_verge(tmp_path, level):
    icy = xodr.lane(-1, xodr.tag("material", sOffset=0, friction=0.2))
    road = xodr.write_map(tmp_path / "a.xodr", xodr.road(lanes=xodr.section(xodr.lane(1), icy)))
    for y, left, right, off_road in ((0, 1, 0.2, 0), (3.5, 0.4, 1, 1), (300, 0.4, 0.4, 1)):
        terrain = {"mu": 0.9, "verge_mu": 0.4}
        state = simulate(road=road, terrain=terrain, vehicle=ego({"x": 50, "y": y}, level)).state(
            "ego"
        )
        assert (state["mu_fl"], state["mu_rr"]) == pytest.approx((0.9 * left, 0.9 * right))
        assert state["off_road"] == off_road


def test_a_terrain_with_a_type_replaces_the_road_as_the_ground_and_one_without_does_not():
    start, other = on(-1, 1200, 10), actor("a", on(-1, 1250, 10))
    hill = simulate(other, road="motorway", terrain={"mu": 0.5}, vehicle=ego(start))
    flat = simulate(other, road="motorway", terrain={"type": "flat"}, vehicle=ego(start))
    assert min(hill.state(name)["z"] for name in ("ego", "a")) > 2
    assert [flat.state(name)["z"] for name in ("ego", "a")] == [0, 0]
    assert flat.state("ego")["gap"] == pytest.approx(hill.state("ego")["gap"], abs=0.05)
    assert flat.state("ego")["off_road"] == 0


@pytest.mark.parametrize("level", ["K", "L2", "L3", "L5"])
def test_a_bridge_stays_above_what_it_crosses(tmp_path, level):
    below = ego(on(-1, 51.75, 10), level)
    above = ego(on(-1, 98.25, 10, road=1), level) | {"name": "above"}
    standing = actor("a", on(1, 152, road=1))
    sim = simulate(standing, road=bridge(tmp_path), fleet=[below, above])
    logs = drive(sim, 10)
    assert np.abs(logs["ego"]["z"]).max() < 0.02
    s = logs["above"]["y"] + 150
    assert logs["above"]["z"] == pytest.approx(0.08 * s * (1 - s / 300), abs=0.02)
    assert np.hypot(*(logs["ego"][name] - logs["above"][name] for name in "xy")).min() < 0.1
    for log in (logs["ego"], logs["above"]):
        assert np.abs(log["cg_az"]).max() < 0.1
        assert (log["gap"].min(), log["collision"].max(), log["off_road"].max()) == (250, 0, 0)
    assert logs["ego"]["min_clearance"][-1] == pytest.approx(
        6 - sim.cars["ego"].spec.parts.chassis.height, abs=0.02
    )


def test_a_small_gap_and_step_between_two_roads_is_smoothed_and_is_not_off_the_road(tmp_path):
    lanes = xodr.section(xodr.lane(-1, before=-1, after=-1))
    first = xodr.road(lanes=lanes, links=xodr.link("successor", 1, "start"))
    second = xodr.road(
        elevation(0.01),
        id=1,
        x=100.1,
        y=0.03,
        lanes=lanes,
        links=xodr.link("predecessor", 0, "end"),
    )
    sim = simulate(
        road=xodr.write_map(tmp_path / "a.xodr", first, second), vehicle=ego(on(-1, 70, 10), "L3")
    )
    heights = sim.terrain.sample(np.arange(95, 105, 0.01), -1.75)[0]
    assert np.abs(np.diff(heights)).max() < 0.02 * 0.01
    log = drive(sim, 6)["ego"]
    assert not log["off_road"].any()
    assert min(log[f"mu_{wheel}"].min() for wheel in WHEELS) == 1
    assert np.abs(log["steer"]).max() < 0.005


def test_a_vehicle_that_leaves_a_hilly_road_rolls_on_over_the_land():
    leaving = ego(
        on(-3, 1200, 15), "L5", driver={"steer": [[0, -0.03], [2, -0.03], [2.5, 0]], "speed": 15}
    )
    sim = simulate(road="motorway", vehicle=leaving)
    log = drive(sim, 20)["ego"]
    assert not sim.halts
    assert (log["off_road"][-1], log["mu_fl"][-1], log["lane_offset"][-1]) == (1, 0.5, 10)
    assert np.abs(log["cg_az"]).max() < GRAVITY


@pytest.mark.parametrize("speed", [35.0, 46.5])
def test_l3_laps_the_velodrome_with_the_loads_of_a_banked_turn(speed):
    car = ego(on(-2, 10, speed, road=1), "L3", overrides={"chassis.drag_area": 0})
    sim = simulate(road=reference("roads/velodrome.xodr"), vehicle=car)
    log = drive(sim, 2060 / speed)["ego"]
    assert (log["lap"][-1], log["off_road"].max(), sim.halts) == (1, 0, [])
    half_track = sim.cars["ego"].spec.parts.chassis.track_front / 2
    assert np.abs(log["lane_offset"]).max() + half_track < 1.5  # every wheel stays in the lane

    steady, bank = (log["progress"] > 750) & (log["progress"] < 880), math.pi / 3
    radius = np.hypot(log["cg_x"] - 553.3205, log["cg_y"] - 128.8127)[steady]
    centripetal = sum(log[f"cg_v{axis}"][steady] ** 2 for axis in "xyz") / radius
    normal = GRAVITY * math.cos(bank) + centripetal * math.sin(bank)
    sideways = centripetal * math.cos(bank) - GRAVITY * math.sin(bank)
    # The body still bounces a little from the entry, so the means are compared.
    assert load(log)[steady].mean() / mass(sim) == pytest.approx(normal.mean(), rel=2e-3)
    side_force = sum(log[f"fy_{wheel}"] for wheel in WHEELS)[steady]
    assert side_force.mean() / mass(sim) == pytest.approx(sideways.mean(), abs=0.05)


@pytest.mark.parametrize("to", [0, 1, 3])
def test_l3_crosses_fabriksgatan_on_a_route_without_a_jolt(to):
    car = ego(on(-1, 270, 5, road=2), "L3", route=[to])
    sim = simulate(road=reference("roads/fabriksgatan.xodr"), vehicle=car)
    log = drive(sim, 11.5)["ego"]
    roads, last = sim.environment.road, sim.state("ego")
    assert roads.coordinates(roads.locate(last["x"], last["y"])).road == str(to)
    assert (log["off_road"].max(), min(log[f"mu_{wheel}"].min() for wheel in WHEELS)) == (0, 1)
    assert np.abs(log["lane_offset"]).max() < 0.3
    assert load(log) == pytest.approx(mass(sim) * GRAVITY, rel=0.01)


def test_the_joints_of_a_hilly_banked_road_leave_no_trace_in_the_loads(tmp_path):
    def piece(number, count):
        length, s = 240 / count, number * 240 / count
        place = {"x": 100 * math.sin(s / 100), "y": 100 * (1 - math.cos(s / 100)), "hdg": s / 100}
        links = xodr.link("successor", number + 1, "start") if number < count - 1 else ""
        return xodr.road(
            elevation(0.05 * s - 2e-4 * s**2, 0.05 - 4e-4 * s, -2e-4),
            superelevation(-0.1),
            id=number,
            length=length,
            plan=xodr.geometry(xodr.tag("arc", curvature=0.01), length, **place),
            lanes=xodr.section(xodr.lane(-1, after=-1 if links else None)),
            links=links,
        )

    roads = [
        xodr.write_map(tmp_path / f"{n}.xodr", *(piece(i, n) for i in range(n))) for n in (1, 9)
    ]
    whole, cut = (
        drive(simulate(road=road, vehicle=ego(on(-1, 5, 18), "L3")), 12)["ego"] for road in roads
    )
    assert cut["fz_fr"] == pytest.approx(whole["fz_fr"], rel=0.01)


def test_speed_auto_keeps_to_the_limit_and_stops_where_its_route_ends():
    driver = {"steer": "auto", "speed": "auto", "grip": 0.4}
    sim = simulate(road="crossing", vehicle=ego(on(-1, 5), "L2", route=[3], driver=driver))
    log = drive(sim, 50)["ego"]
    assert log["y"][-1] + outline_of(sim)[0] == pytest.approx(212, abs=0.1)
    assert not log["off_road"].any()
    cruising = (log["x"] > 90) & (log["x"] < 140)
    assert log["speed"][cruising] == pytest.approx(50 / 3.6, abs=0.02)
    assert (log["x"][-1], log["speed"][-1], log["lap"][-1]) == pytest.approx(
        (213.75, 0, 1), abs=0.05
    )


def test_a_lanelet_map_far_from_its_origin_is_driven_at_its_heights(tmp_path):
    lanelets = LaneletMap()
    for number in range(2):
        xs = 80_000 + 50 * number + np.linspace(0, 50, 6)
        left, right = (
            [(x, 40_000 + side, 20 + 0.04 * (x - 80_000)) for x in xs] for side in (2, -2)
        )
        lanelets.lanelet(number + 1, left, right)
    road = lanelets.write(tmp_path / "map.osm")
    scene = {"road": road, "fleet": [ego({"lanelet": 1, "s": 3, "speed": 8}, "L3")]}
    log = drive(Simulation(scene | {"actors": [actor("a", {"lanelet": 2, "s": 40})]}), 9)["ego"]
    assert log["z"] == pytest.approx(20 + 0.04 * (log["x"] - 80_000), abs=0.02)
    assert np.diff(log["gap"]) == pytest.approx(-8 / 200, rel=0.01)
