"""Checks 20 to 22: a round wheel against steps, ridges, grooves and half-rounds."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from support.driving import (
    LEVELS,
    NO_ALIGNMENT,
    NO_LOSSES,
    SEDAN,
    drive,
    every_level,
    experiment,
    recorded,
    slipping_levels,
    wheels,
)
from support.energy import greatest_rise, total_energy
from support.maps import ground
from support.scripts import sharp_ground

CHASSIS, RADIUS = SEDAN.chassis, SEDAN.tire_front.radius
SPACING = {"coarse heightmap": 0.05}
KINDS = (*sharp_ground.KINDS, *SPACING)
STIFF = {"tire.vertical_stiffness": 4e6}
every_kind = pytest.mark.parametrize("kind", KINDS)
both_ways = pytest.mark.parametrize("way", [1, -1], ids=["forwards", "backwards"])


def across(kind, shape, size, width=0.2):
    spacing = SPACING.get(kind, 0.01)
    return sharp_ground.across_the_road(kind.split()[-1], shape, size, width, spacing)


def start_before(gap, speed, yaw=0.0):
    """Moving along +x, forwards or backwards, with the leading axle's middle so far short of 0."""
    ahead = CHASSIS.wheelbase * math.cos(yaw) * (speed >= 0)
    return {"x": -gap - ahead, "yaw": yaw + math.pi * (speed < 0), "speed": speed}


def coasted(level, terrain, speed, yaw, step=0.001):
    """The greatest rise of energy and what is left of it, as shares of the kinetic at the start."""
    start = start_before(0.45 + 0.9 * math.sin(yaw), speed, yaw)
    # A damped tire's load would not tell the energy that it holds.
    keys = {"step": step, "rate": 1000, "tire.vertical_damping": 0}
    sim = experiment(level, NO_LOSSES, keys, terrain=terrain, start=start, gear=0).simulation()
    found = []
    for _ in range(120):
        found.append(total_energy(sim))
        sim.advance(min(0.3 + 6 / abs(speed), 8) / 120)
    kinetic = CHASSIS.mass * speed**2 / 2
    return greatest_rise(np.array(found)) / kinetic, (found[-1] - found[0]) / kinetic


@every_kind
@settings(max_examples=30)
@given(
    st.sampled_from(LEVELS[1:]),
    st.sampled_from(sharp_ground.SHAPES),
    st.sampled_from([0.005, 0.02, 0.06, 0.15, 0.25, 0.4]),
    st.sampled_from([0.1, -0.1, 0.5, -1, 2, -4, 10, 30, -30]),
    st.sampled_from([0, math.radians(30)]),
)
def test_coasting_into_sharp_ground_never_gains_energy(kind, level, shape, size, speed, yaw):
    assert coasted(level, across(kind, shape, size), speed, yaw)[0] < 1e-3


@pytest.mark.parametrize("level", ["L2", "L3"])
@every_kind
@pytest.mark.parametrize(
    ("shape", "size", "speed", "yaw"),
    [("step", 0.1, 3, 0), ("ridge", 0.05, -15, 0.52), ("groove", 0.1, 30, 0)],
)
def test_half_the_step_changes_little(level, kind, shape, size, speed, yaw):
    terrain = across(kind, shape, size)
    whole, half = (coasted(level, terrain, speed, yaw, step)[1] for step in (0.001, 0.0005))
    assert whole == approx(half, rel=0.05, abs=1e-3)


def push_at_a_step(height, load):
    return load * math.sqrt(2 * RADIUS * height - height**2) / (RADIUS - height)


@slipping_levels
@pytest.mark.parametrize("kind", ["ramp", "heightmap", "mesh", "crg"])
@both_ways
@pytest.mark.parametrize("height", [0.01, 0.03])
def test_creeping_up_a_step_takes_the_push_of_statics(level, kind, way, height, record_property):
    pushing, load = ("r", CHASSIS.axle_loads[0]) if way > 0 else ("f", CHASSIS.axle_loads[1])
    layout = {"drivetrain.layout": f"{pushing}wd"}
    gap = math.sqrt(2 * RADIUS * height - height**2) + 0.006
    start, terrain = start_before(gap, way) | {"speed": 0}, across(kind, "step", height)
    throttle = [[0, 0], [12, 1]]
    keys = {"terrain": terrain, "start": start, "throttle": throttle, "gear": way}
    sim = experiment(level, NO_LOSSES, NO_ALIGNMENT, STIFF, layout, **keys).simulation()
    pushes = []
    while sim.state("ego")["x"] < start["x"] + 0.02:  # once it moves, the push falls
        assert sim.time < 12
        sim.advance(0.01)
        pushes.append(abs(sim.state("ego")[f"fx_{pushing}l"] + sim.state("ego")[f"fx_{pushing}r"]))
    record_property("error", float(max(pushes) / push_at_a_step(height, load) - 1))
    assert max(pushes) == approx(push_at_a_step(height, load), rel=0.15)


@every_level
@every_kind
@pytest.mark.parametrize("brake", [0, 1])
def test_parked_against_a_kerb_it_is_still(level, kind, brake):
    """A little throttle presses it against the kerb, and then the brake may hold it there."""
    pedals = {"throttle": [[0, 0], [3, 0.08]], "brake": [[5, 0], [6, brake]]}
    start = start_before(0.29, 0)
    run = drive(25, level, terrain=across(kind, "step", 0.12), start=start, **pedals)
    late = run["t"] > 20
    assert run["x"][-1] + CHASSIS.wheelbase == approx(-math.sqrt(0.64 * 0.12 - 0.12**2), abs=0.035)
    assert np.ptp(run["x"][late]) < 1e-4
    assert run["speed"][late].max() < 1e-3


def rear_hub(sim):
    """The x and z of the left one in the map."""
    now, hub = sim.state("ego"), sim.cars["ego"].state.outputs.frames.hub
    turned = complex(hub.x[2], hub.z[2]) * np.exp(-1j * now["pitch"])
    return now["x"] + turned.real, now["z"] + turned.imag


@every_level
@pytest.mark.parametrize("kind", sharp_ground.KINDS)
@pytest.mark.parametrize("width", [0.04, 0.1])
def test_a_hub_sinks_into_a_groove_and_moves_off(level, kind, width, record_property):
    terrain = across(kind, "groove", 0.05, width)
    # A ramp's fall is 1 mm long. The last cells beside a groove are half a cell from its edges.
    left, right = {"ramp": (0, 0.001), "mesh": (0, 0)}.get(kind, (-0.005, 0.005))
    middle, width = (left + width + right) / 2, width + right - left

    def height(x):
        return rear_hub(experiment(level, terrain=terrain, start={"x": x}, gear=0).simulation())[1]

    sunk, sagitta = height(-9) - height(middle), width**2 / (8 * RADIUS)
    record_property("error", float(sunk / sagitta - 1))
    assert sunk == approx(sagitta, rel=0.1)
    for speed in (0.2, -2):
        run = drive(5, level, terrain=terrain, start={"x": middle}, speed=speed)
        assert (run["x"][-1] - middle) / speed > 3.5


@every_level
@every_kind
def test_a_slow_hub_follows_the_arc_around_an_edge(level, kind):
    terrain = across(kind, "step", 0.08)
    start = {"x": 0.5, "speed": -0.1}
    sim, hubs = experiment(level, STIFF, terrain=terrain, start=start, speed=-0.1).simulation(), []
    while sim.state("ego")["x"] > -0.3:
        hubs.append(rear_hub(sim))
        sim.advance(0.05)
    hub_x, hub_z = np.transpose(hubs)
    x = np.linspace(-1, 1, 4001)
    within = np.sqrt(np.maximum(RADIUS**2 - (hub_x[:, None] - x) ** 2, 0))
    path = np.where(within > 0, ground(**terrain).sample(x, 0)[0] + within, 0).max(axis=1)
    assert hub_z == approx(path, abs=0.1 * 0.08)


@every_level
@pytest.mark.parametrize("kind", ["heightmap", "mesh"])
@pytest.mark.parametrize("angle", [0.02, 0.1])
def test_grazing_a_kerb_creates_no_speed(level, kind, angle):
    start = {"x": -1.2, "yaw": math.pi / 2 - angle, "speed": 8}
    run = drive(6, level, terrain=across(kind, "step", 0.15), start=start, gear=0)
    assert run["speed"].max() < 8.001
    assert run["x"].max() > -0.95  # the wheels have come to it
    assert not run["collision"].any()


@pytest.mark.parametrize("level", ["L2", "L3"])
@pytest.mark.parametrize("kind", ["heightmap", "mesh"])
def test_flat_ground_beside_a_kerb_is_as_any_flat_ground(level, kind):
    keys = {"start": {"x": 0.9, "yaw": math.pi / 2, "speed": 3}, "speed": 4}
    beside, alone = (
        drive(3, level, terrain=across(kind, "step", -0.1), **keys),
        drive(3, level, **keys),
    )
    assert beside["y"] == approx(alone["y"], abs=1e-3)
    assert beside["z"] == approx(alone["z"] - 0.1, abs=1e-5)
    assert wheels(beside, "fz") == approx(wheels(alone, "fz"), abs=5)


@every_level
def test_cobbles_are_the_same_as_a_heightmap_and_as_triangles(level):
    """The quick search of a fine heightmap finds what the search of every triangle does."""
    heights = sharp_ground.cobbles(4.6, 2.4, spacing=0.02)
    as_grid = sharp_ground.as_heightmap("grid", heights[::-1], 0.02)
    as_mesh = sharp_ground.grid_as_mesh("mesh", heights, 0.02)
    runs = [
        drive(2, level, terrain=terrain, start={"x": -1.9 - shift, "y": -shift}, speed=0.5)
        for terrain, shift in ((as_grid, 0.0), (as_mesh, 0.01))
    ]
    assert np.ptp(runs[0]["z"]) > 0.004
    assert runs[0]["z"] == approx(runs[1]["z"], abs=2e-4)


@every_level
def test_watching_changes_nothing_and_a_snapshot_holds_the_rings(level):
    terrain = sharp_ground.as_heightmap("cobbles", sharp_ground.cobbles(8, 3), 0.01)
    setup = experiment(level, terrain=terrain, start={"x": -3.5, "speed": 3}, speed=3, steer=0.05)
    watched, unwatched = setup.simulation(), setup.simulation()
    recorded(watched, 1)
    unwatched.advance(0.4)
    snapshot = unwatched.snapshot()
    unwatched.advance(0.3)
    unwatched.restore(snapshot)
    unwatched.advance(0.6)
    assert watched.state("ego") == unwatched.state("ego")
