"""Fleets on sharp ground and at low rates under `vdsim up`, in several processes."""

import json
from pathlib import Path

import numpy as np
from pytest import approx

from support.commands import read_log
from support.scripts import sharp_ground

UNPACED = ("--realtime-factor", "0", "-o", "up")


def same_without_ros(vdsim, *names):
    status = vdsim("run", "scene_0.yaml", "-o", "run").status
    for name in names:
        assert Path(f"up/{name}.csv").read_bytes() == Path(f"run/{name}.csv").read_bytes()
    return status


def test_a_fleet_drives_over_cobbles_and_a_kerb_and_a_halt_in_any_process_fails_it(graph, vdsim):
    heights = sharp_ground.cobbles(20, 12, spacing=0.02)
    heights[:, 600:] += 0.1  # a kerb at x = 2
    heights[:100, 700:] += 0.5  # a wall at x = 4, from y = 4 on
    fleet = [
        {"name": name, "level": level, "process": process, "start": {"x": -8, "y": y, "speed": 4}}
        | {"blueprint": "sedan", "driver": {"speed": 4}}
        for name, level, process, y in [
            ("ego", "L2", None, -4),
            ("riding", "L4", "other", 0),
            ("walled", "L3", "other", 5),
        ]
    ]
    terrain = sharp_ground.as_heightmap("street", heights, 0.02)
    up = graph.scene(*fleet, duration=4, rate=50, terrain=terrain, flags=UNPACED)
    assert up.ended() == 1, up.output
    checks = json.loads(Path("up/summary.json").read_text())["verdict"]["checks"]
    assert [(each["name"], each["vehicle"]) for each in checks] == [("is not halted", "walled")]
    for name in ("ego", "riding"):
        log = read_log(f"up/{name}.csv")
        assert (log["z"][-1], log["collision"].max()) == (approx(0.1, abs=0.03), 0)
        assert np.abs(log["vx"] - 4).max() < 1
    assert same_without_ros(vdsim, "ego", "riding", "walled") == 1


def test_at_five_ticks_a_second_a_vehicle_in_another_process_stops_at_a_thin_wall(graph, vdsim):
    entry = {"blueprint": "f1tenth", "driver": {"speed": 8}}
    stopping = entry | {"name": "ego", "process": "other", "on_collision": "stop"}
    passing = entry | {"name": "passing", "start": {"y": 1, "speed": 8}}
    wall = [{"box": {"x": 8.6, "y": 0, "length": 0.05, "width": 4}}]
    keys = {"duration": 2, "rate": 5, "obstacles": wall, "flags": UNPACED}
    up = graph.scene(stopping | {"start": {"speed": 8}}, passing, **keys)
    assert up.ended() == 0, up.output
    assert read_log("up/ego.csv")["x"][-1] == approx(8.6 - 0.44, abs=0.026)
    assert read_log("up/passing.csv")["collision"].sum() == 1
    assert same_without_ros(vdsim, "ego", "passing") == 0


def test_a_vehicle_in_another_process_is_judged_between_its_ticks(graph, vdsim):
    """It is in the wall from 1.02 s to 1.09 s, and the ticks are at 1 s and 1.2 s."""
    ego = {"name": "ego", "blueprint": "f1tenth", "process": "other", "start": {"speed": 8}}
    wall = [{"box": {"x": 8.6, "y": 0, "length": 0.05, "width": 4}}]
    clear = {"always": {"collision": 0}}
    expect = [
        clear | {"until": 1.01},
        clear | {"from": 1.12},
        {"finally": {"x": {"max": 9.3}}},
        clear,
    ]
    keys = {"duration": 1.15, "rate": 5, "obstacles": wall, "expect": expect, "flags": UNPACED}
    up = graph.scene(ego | {"driver": {"speed": 8}}, **keys)
    assert (up.ended(), same_without_ros(vdsim, "ego")) == (1, 1), up.output
    live, batch = (json.loads(Path(f"{each}/summary.json").read_text()) for each in ("up", "run"))
    assert [each["passed"] for each in live["verdict"]["checks"]] == [True, True, True, False]
    assert live["verdict"] == batch["verdict"]
