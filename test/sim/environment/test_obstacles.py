"""Maps, boxes, cones, track edges and other vehicles: hitting them, and seeing them by lidar."""

import math
import random

import numpy as np
import pytest
from PIL import Image
from pytest import approx

from support.commands import write
from support.driving import ROOT, SEDAN, every_level, lone, recorded
from vdsim_ros import InputError, Simulation
from vdsim_ros.sim.environment.track import Track

NOSE = (SEDAN.chassis.wheelbase + SEDAN.chassis.length) / 2
WALL = {"obstacles": [{"box": {"x": 20.5, "y": 0, "length": 1, "width": 30}}]}
ROLLING = {"start": {"speed": 10}, "driver": {"speed": 10}}
CONES = ROOT / "config/tracks/autocross.csv"


def write_map(occupied, origin=(0, 0, 0), resolution=0.1, more=""):
    Image.fromarray(np.where(occupied[::-1], 0, 254).astype(np.uint8)).save("map.pgm")
    return write(
        "map.yaml", f"image: map.pgm\nresolution: {resolution}\norigin: {list(origin)}\n{more}"
    )


def first_hit(run):
    return int(np.argmax(run["collision"]))


@every_level
def test_a_box_is_hit_when_the_nose_reaches_it(level):
    run = recorded(lone(WALL, level=level, **ROLLING), 4)
    assert run["x"][first_hit(run)] == approx(20 - NOSE + 0.025, abs=0.026)
    assert (run["collision"][-1], run["vx"][-1]) == approx((0, 10), abs=0.05)  # nothing pushes back


@every_level
def test_stop_holds_it_at_the_wall_however_time_is_divided(level):
    whole, ticked = (lone(WALL, level=level, on_collision="stop", **ROLLING) for _ in range(2))
    whole.advance(3)
    for _ in range(600):
        ticked.advance(0.005)
    state = whole.state("ego")
    assert state == ticked.state("ego")
    assert (state["t"], state["speed"], state["collision"], state["cg_ax"]) == (3, 0, 1, 0)
    assert state["x"] == approx(20 - NOSE, abs=0.051)
    whole.teleport("ego", 0, 0, speed=10)
    whole.advance(0.5)
    assert (whole.state("ego")["x"], whole.state("ego")["collision"]) == approx((5, 0), abs=0.05)


def test_end_stops_the_whole_run_there():
    sim = lone(WALL, on_collision="end", **ROLLING)
    sim.advance(10)
    assert sim.time == approx((20 - NOSE) / 10, abs=0.006)
    assert sim.ended.what == "a box"


def test_collisions_are_part_of_a_snapshot_and_a_reset_forgets_them():
    sim = lone(WALL, on_collision="end", **ROLLING)
    before = sim.snapshot()
    sim.advance(10)
    hit, after = sim.ended, sim.snapshot()
    sim.restore(before)
    assert (sim.ended, sim.hits) == (None, [])
    sim.restore(after)
    sim.advance(1)
    assert (sim.ended, sim.hits, sim.time) == (hit, [hit], hit.t)
    sim.reset()
    assert (sim.ended, sim.hits) == (None, [])


def test_end_also_stops_the_run_at_a_step_in_the_terrain():
    cliff = {"terrain": {"type": "ramp", "start": 0, "length": 8, "height": 1, "lip": 2}}
    start = {"x": 30, "yaw": math.pi, "speed": 10}
    sim = lone(cliff, level="L3", on_collision="end", start=start, driver={"speed": 10})
    sim.advance(10)
    assert (sim.ended.what, sim.time) == ("a step", approx((20 - NOSE) / 10, abs=0.02))


@pytest.mark.parametrize(
    ("grey", "threshold", "hit"), [(128, 128, 1), (129, 128, 0), (128, None, 0)]
)
def test_a_wall_threshold_overrules_the_maps_own_but_leaves_its_cells(grey, threshold, hit):
    name, pixels = write_map(np.zeros((100, 200), bool), (0, -5, 0)), np.full((100, 200), 254)
    pixels[:, 100] = grey
    Image.fromarray(pixels.astype(np.uint8)).save("map.pgm")
    sim = lone({"map": name, "wall_threshold": threshold}, **ROLLING)
    assert recorded(sim, 4)["collision"].max() == hit
    assert set(sim.environment.obstacles.occupancy[:, 100]) == {-1}


def test_a_turned_map_is_hit_where_its_wall_is():
    occupied = np.zeros((100, 100), bool)
    occupied[40] = True  # 4 m along the map's y, which points along -x
    run = recorded(lone({"map": write_map(occupied, (24.1, -5, math.pi / 2))}, **ROLLING), 4)
    assert run["x"][first_hit(run)] == approx(20 - NOSE + 0.025, abs=0.026)


def test_each_cone_counts_once():
    beside = SEDAN.chassis.width / 2 + 0.114
    rows = [
        f"blue,10,{beside - 0.01}",
        f"yellow,12,{-beside - 0.01}",
        "orange,15,0",
        "orange,15,0.3",
    ]
    sim = lone({"cones": write("cones.csv", "\n".join(["tag,x,y", *rows]))}, **ROLLING)
    sim.advance(3)
    assert sim.state("ego")["cones_hit"] == 3
    sim.reset()
    assert sim.state("ego")["cones_hit"] == 0


def test_track_edges_are_walls_unless_turned_off():
    road = write("road.csv", "x,y,width\n-10,0,6\n200,0,6")
    for walls in (True, False):
        start = {"x": 0, "yaw": 0.05, "speed": 10}
        run = recorded(lone(track=road, track_walls=walls, start=start, driver={"speed": 10}), 6)
        assert run["collision"].any() == walls
        corner = run["y"] + NOSE * math.sin(0.05) + SEDAN.chassis.width / 2
        assert not walls or corner[first_hit(run)] == approx(3, abs=0.01)


def test_a_track_that_crosses_itself_has_no_wall_in_the_way():
    turn = np.linspace(0, math.tau, 80, endpoint=False)
    rows = [f"{80 * math.sin(each)},{40 * math.sin(2 * each)},8" for each in turn]
    sim = lone(
        track=write("eight.csv", "\n".join(["x,y,width", *rows])),
        driver={"steer": "auto", "speed": 8},
    )
    run = recorded(sim, 65)
    assert (run["lap"][-1], run["collision"].max()) == (1, 0)


@pytest.mark.parametrize("traffic", [True, False])
def test_two_vehicles_meet_nose_to_nose(traffic):
    other = {"name": "other", "blueprint": "sedan", "start": {"x": 30, "yaw": math.pi}}
    ego = {
        "name": "ego",
        "blueprint": "sedan",
        "sensors": [{"type": "lidar", "beams": 3}],
        **ROLLING,
    }
    sim = Simulation({"traffic": traffic, "fleet": [ego, other]})
    assert sim.sense("ego", "scan")[1] == approx(30 - NOSE if traffic else math.inf)
    run = recorded(sim, 2.5)
    assert [(hit.vehicle, hit.what) for hit in sim.hits] == [
        ("ego", "other"),
        ("other", "ego"),
    ] * traffic
    assert not traffic or run["x"][first_hit(run)] == approx(30 - 2 * NOSE + 0.025, abs=0.026)


def scan_from(scene, x, y, yaw, **keys):
    sim = lone(
        scene, start={"x": x, "y": y, "yaw": yaw}, level="K", sensors=[{"type": "lidar", **keys}]
    )
    return sim.sense("ego", "scan")


@pytest.mark.parametrize("seed", range(6))
def test_a_map_is_seen_as_its_cells_would_be_as_boxes(seed):
    rng, yaw = np.random.default_rng(seed), 0.7 * seed
    occupied = rng.random((70, 90)) < 0.01
    centres = (np.argwhere(occupied) + 0.5) @ [0.2j, 0.2] * np.exp(1j * yaw) + (3 - 2j)
    boxes = [
        {"x": each.real, "y": each.imag, "yaw": yaw, "length": 0.2, "width": 0.2}
        for each in centres
    ]
    spot = complex(*rng.uniform(-4, 18, 2)) * np.exp(1j * yaw) + (
        3 - 2j
    )  # some are outside the map
    pose, keys = (
        (spot.real, spot.imag, rng.uniform(-3, 3)),
        {"fov": math.tau, "beams": 999, "range": 12},
    )
    marched = scan_from({"map": write_map(occupied, (3, -2, yaw), 0.2)}, *pose, **keys)
    assert np.isfinite(marched).sum() > 30
    assert marched == approx(
        scan_from({"obstacles": [{"box": each} for each in boxes]}, *pose, **keys), abs=1e-6
    )


def test_beams_go_anticlockwise_and_read_the_distance_to_a_wall():
    keys = {"beams": 181, "fov_deg": 180, "pose": {"x": 1, "y": 0.5}, "range": 25}
    angles = np.radians(np.arange(-90, 91)) + 0.3
    across = 20 - math.cos(0.3) + 0.5 * math.sin(0.3)
    seen = np.abs(0.5 * math.cos(0.3) + math.sin(0.3) + across * np.tan(angles)) < 15
    exact = np.where(seen & (np.cos(angles) > across / 25), across / np.cos(angles), np.inf)
    assert scan_from(WALL, 0, 0, 0.3, **keys) == approx(exact)
    keys["pose"] |= {"roll_deg": 180}
    assert scan_from(WALL, 0, 0, 0.3, **keys) == approx(exact[::-1])
    assert scan_from(WALL, 0, 0, 0.3, **keys, saturate=True).max() == 25


def test_a_lidar_sees_cones_and_its_own_track_edges():
    scene = {"cones": write("cones.csv", "tag,x,y\nblue,5,0")}
    road = write("road.csv", "x,y,left,right\n-10,0,2,3\n200,0,2,3")
    sim = lone(
        scene, track=road, start={"x": 0}, sensors=[{"type": "lidar", "beams": 3, "fov_deg": 180}]
    )
    assert sim.sense("ego", "scan") == approx([3, 5 - 0.114, 2], abs=1e-5)


def test_a_map_reads_as_map_server_reads_it():
    Image.fromarray(np.array([[0, 100, 205], [254, 255, 80]], np.uint8)).save("map.png")
    keys = (
        "image: map.png\nresolution: 1\norigin: [50, 0, 0]\nfree_thresh: 0.196\nsomeone_elses: 1\n"
    )
    for more, cells in {
        "": [[0, 0, 100], [100, -1, -1]],
        "negate: 1": [[100, 100, -1], [0, -1, 100]],
    }.items():
        assert (
            lone({"map": write("map.yaml", keys + more)}).environment.obstacles.occupancy.tolist()
            == cells
        )


def test_cones_in_any_order_make_the_same_track_with_blue_on_the_left():
    head, *rows = CONES.read_text().splitlines()
    random.Random(1).shuffle(rows)
    swapped = [";".join(row.split(",")[::-1]).replace(".", ",") for row in [head.upper(), *rows]]
    track, again = Track(CONES), Track(write("cones.csv", "\n".join(swapped)))
    assert (track.params == again.params).all()
    assert (track.closed, track.heading[0], np.median(track.left)) == approx(
        (True, 0, 1.75), abs=0.15
    )
    sim = lone(
        {"cones": CONES}, "formula_student", track=CONES, driver={"steer": "auto", "speed": 8}
    )
    sim.advance(25)
    assert (sim.state("ego")["lap"], sim.state("ego")["cones_hit"]) == (1, 0)


@pytest.mark.parametrize(
    ("key", "text", "cause"),
    [
        (
            "cones",
            "tag,x,y\nblue,1,2\nbleu,2,3",
            "bad.txt:3: unknown tag 'bleu'; did you mean 'blue'",
        ),
        ("cones", "x,y\n1,2", "expected the columns tag, x, y"),
        (
            "map",
            "image: gone.pgm\nresolution: 1\norigin: [0, 0, 0]",
            "bad.txt:1: image: no such file",
        ),
        (
            "map",
            "image: bad.txt\nresolution: 1\norigin: [0, 0, 0]",
            "bad.txt: not a readable image",
        ),
        ("map", "image: bad.txt\norigin: [0, 0, 0]", "resolution: this key is missing"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(key, text, cause):
    with pytest.raises(InputError, match=cause):
        lone({key: write("bad.txt", text)})
