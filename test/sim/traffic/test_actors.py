"""How actors move, against closed forms."""

import math
import re

import numpy as np
import pytest

from support.traffic import (
    CAR_FRONT,
    CAR_REAR,
    actor,
    at,
    bend,
    drive,
    ego,
    elevation,
    on,
    outline_of,
    scene,
    simulate,
)
from vdsim_ros import Simulation
from vdsim_ros.errors import InputError
from vdsim_ros.spec.core.yaml_text import dump_yaml
from vdsim_ros.spec.scene.actors import MOST_ACTORS


def at_time(time, **action):
    return {"when": {"t": time}, "do": {"who": "a", **action}}


def speeds(log):
    """Return the speed that an actor's positions show."""
    return np.linalg.norm(np.diff([log[name] for name in "xyz"]), axis=0) / np.diff(log["t"])


@pytest.mark.parametrize(("lane", "offset"), [(-2, 0), (-1, 1.0), (1, -0.5)])
def test_an_actor_keeps_its_lane_and_its_speed_on_a_climbing_bend(tmp_path, lane, offset):
    road = bend(tmp_path, 70, elevation(5, 0.1))
    log = drive(simulate(actor("a", on(lane, 200, 15, offset=offset)), road=road), 10)["a"]
    radius = 70 - {-2: -5.25, -1: -1.75, 1: 1.75}[lane] + math.copysign(1, lane) * offset
    around = np.unwrap(np.arctan2(log["x"], 70 - log["y"]))
    assert np.hypot(log["x"], log["y"] - 70) == pytest.approx(radius, abs=1e-3)
    assert log["z"] == pytest.approx(5 + 0.1 * 70 * around, abs=1e-3)
    assert np.cos(log["yaw"] - around) == pytest.approx(-math.copysign(1, lane))
    assert speeds(log) == pytest.approx(15, rel=1e-3)


def test_an_actor_keeps_its_heading_on_no_lane_across_one_and_beyond_its_end():
    walker = actor("walker", {"x": 50, "y": -9, "yaw_deg": 90, "speed": 2}, kind="pedestrian")
    crosser = actor("crosser", on(-1, 80, 2, yaw_deg=45))
    leaver, found = (
        actor("leaver", on(-1, 1990, 10)),
        actor("found", {"x": 300, "y": 2.0, "speed": 5}),
    )
    sim = simulate(walker, crosser, leaver, found)
    sim.advance(10)
    places = {name: (sim.state(name)["x"], sim.state(name)["y"]) for name in sim.actors.names}
    assert places["walker"] == pytest.approx((50, 11))
    assert places["crosser"] == pytest.approx((80 + 20 / math.sqrt(2), -1.75 + 20 / math.sqrt(2)))
    assert places["leaver"] == pytest.approx((2090, -1.75))
    assert places["found"] == pytest.approx((250, 2.0))  # without a yaw it takes its lane's


def test_an_actor_on_no_lane_stays_on_the_terrain():
    slope = {"type": "inclined", "grade": 0.1}
    log = drive(simulate(actor("a", {"x": 5, "y": 0, "speed": 3}), road=None, terrain=slope), 4)[
        "a"
    ]
    assert log["z"] == pytest.approx(0.1 * log["x"])


@pytest.mark.parametrize(
    ("keys", "duration"),
    [
        ({"rate": 5}, 4),
        ({"duration": 2}, 2),
        ({}, 20 / 3),
        ({"duration": 0}, 0),
        ({"rate": 5, "shape": "sinusoidal"}, 2 * math.pi),
        ({"rate": 5, "shape": "cubic"}, 6),
    ],
)
def test_a_stop_takes_the_time_and_the_distance_of_its_shape(keys, duration):
    log = drive(simulate(actor("a", on(-1, 0, 20)), events=[at_time(1, speed=0, **keys)]), 9)["a"]
    assert log["x"][-1] == pytest.approx(20 + 10 * duration, abs=1e-3)
    assert log["t"][np.argmax(log["speed"] == 0)] == pytest.approx(1 + duration, abs=0.0051)
    if "rate" in keys:
        assert -np.diff(log["speed"]).min() * 200 == pytest.approx(5, rel=1e-3)


@pytest.mark.parametrize(
    ("lane", "lanes", "y0", "y1"),
    [(-2, 1, -5.25, -1.75), (1, -1, 1.75, 5.25), (-2, 2, -5.25, 1.75)],
)
def test_a_lane_change_is_half_a_cosine_at_a_steady_speed(lane, lanes, y0, y1):
    change = at_time(1, lane_change=lanes, duration=4)
    log = drive(simulate(actor("a", on(lane, 500, 15)), events=[change]), 7)["a"]
    share = 0.5 - 0.5 * np.cos(np.pi * np.clip((log["t"] - 1) / 4, 0, 1))
    assert log["y"] == pytest.approx(y0 + (y1 - y0) * share, abs=1e-6)
    assert speeds(log) == pytest.approx(15)
    course = np.angle(np.diff(log["x"] + 1j * log["y"]))
    assert np.cos(course - log["yaw"][1:]) == pytest.approx(1, abs=1e-6)
    assert np.sign(log["x"][-1] - 500) == -np.sign(lane)


def test_an_actor_at_rest_does_not_slide_into_the_next_lane():
    events = [at_time(0, lane_change=1), at_time(4, speed=5)]
    log = drive(simulate(actor("a", on(-2, 50)), events=events), 12)["a"]
    assert (at(log, "y", 4), at(log, "yaw", 4)) == pytest.approx((-5.25, 0))
    assert log["y"][-1] == pytest.approx(-1.75)
    assert np.abs(log["yaw"]).max() <= math.pi / 4 + 1e-9


@pytest.mark.parametrize(
    ("route", "end"),
    [  # Of its 120 m, 20 lead to the junction, and a quarter circle through it.
        (None, (300, -1.75)),
        ([1], (210.25, -112 + math.pi / 2 * 10.25)),
        ([3], (213.75, 112 - math.pi / 2 * 13.75)),
    ],
)
def test_an_actor_takes_its_route_or_else_the_straightest_way(route, end):
    log = drive(simulate(actor("a", on(-1, 180, 10), route=route), road="crossing"), 12)["a"]
    assert (log["x"][-1], log["y"][-1]) == pytest.approx(end, abs=1e-3)
    assert speeds(log) == pytest.approx(10, rel=1e-3)


def test_a_path_is_straight_between_its_points_with_arcs_at_its_corners():
    path = [[20, 0], [20, 30]]
    walker = actor("a", {"x": 0, "y": 0, "speed": 5}, path=path, length=4, stop_at_end=True)
    log = drive(simulate(walker, road=None), 15)["a"]
    on_arc = (log["x"] > 16) & (log["y"] < 4)
    assert np.hypot(log["x"] - 16, log["y"] - 4)[on_arc] == pytest.approx(4, abs=1e-3)
    assert (log["x"][-1], log["y"][-1], log["yaw"][-1], log["speed"][-1]) == pytest.approx(
        (20, 30, math.pi / 2, 0), abs=1e-3
    )
    assert log["traveled"][-1] == pytest.approx(42 + 2 * math.pi, abs=1e-3)
    assert np.diff(log["speed"]).min() * 200 > -4.1


def test_a_path_that_ends_where_it_began_is_a_loop():
    square = [[0, 0], [20, 0], [20, 20], [0, 20], [0, 0]]
    log = drive(simulate(actor("a", {"speed": 8}, path=square, length=2), road=None), 25)["a"]
    lap = (64 + 4 * math.pi) / 8
    assert math.hypot(log["x"][0], log["y"][0]) < 1
    assert at(log, "x", 2 * lap + 1) == pytest.approx(at(log, "x", 1), abs=1e-3)
    assert at(log, "yaw", 2 * lap + 1) == pytest.approx(4 * math.pi)


def test_a_recording_is_passed_at_its_times_and_holds_before_and_after(tmp_path):
    (tmp_path / "a.csv").write_text("t,x,y,yaw_deg\n1,10,0,170\n2,4,1,-170\n4,-2,0,-170\n")
    sim = simulate({"name": "a", "recorded": tmp_path / "a.csv"}, road=None)
    log = drive(sim, 5)["a"]
    assert [at(log, "x", time) for time in (0, 1, 1.5, 2, 3, 5)] == pytest.approx(
        [10, 10, 7, 4, 1, -2]
    )
    assert at(log, "yaw", 1.5) == pytest.approx(math.pi)
    assert [at(log, "speed", time) for time in (0.5, 1.5, 4.5)] == pytest.approx(
        [0, math.hypot(6, 1), 0]
    )


@pytest.mark.parametrize("lead_is_vehicle", [False, True])
def test_a_follower_settles_at_the_equilibrium_gap_of_the_idm(lead_is_vehicle):
    follower = actor("a", on(-1, 10, 25), follow={"headway": 1.2})
    if lead_is_vehicle:
        sim = simulate(follower, vehicle=ego(on(-1, 120, 15)))
    else:
        sim = simulate(follower, actor("lead", on(-1, 120, 15)))
    sim.advance(100)
    name, rear = ("ego", outline_of(sim)[1]) if lead_is_vehicle else ("lead", CAR_REAR)
    gap = sim.state(name)["x"] - sim.state("a")["x"] - CAR_FRONT - rear
    assert gap == pytest.approx((2 + 15 * 1.2) / math.sqrt(1 - (15 / 25) ** 4), abs=0.01)


def test_a_queue_stops_on_a_bend_without_touching_and_the_next_lane_drives_on(tmp_path):
    queue = [actor(f"q{n}", on(-1, 200 - 40 * n, 20), follow=True) for n in range(5)]
    beside = actor("beside", on(-2, 10, 15), follow=True)
    stop = at_time(1, speed=0, rate=8)
    sim = simulate(
        actor("a", on(-1, 240, 20)),
        *queue,
        beside,
        road=bend(tmp_path, 150, length=900),
        events=[stop],
    )
    logs = drive(sim, 40)
    places = np.array([logs[name]["x"] + 1j * logs[name]["y"] for name in sim.actors.names[:6]])
    gaps = np.abs(np.diff(places, axis=0)) - CAR_FRONT - CAR_REAR
    assert gaps.min() > 1.5
    assert gaps[:, -1] == pytest.approx(2, abs=0.3)
    assert (logs["beside"]["speed"] == 15).all()


def test_a_follower_reaches_the_speed_that_it_wants_and_one_that_an_event_gives():
    sim = simulate(
        actor("a", on(-1, 0), follow={"speed": 20}), events=[at_time(50, speed=10, rate=2)]
    )
    log = drive(sim, 60)["a"]
    assert at(log, "speed", 1) == pytest.approx(1.5, abs=0.01)
    assert [at(log, "speed", time) for time in (50, 52, 60)] == pytest.approx(
        [20, 16, 10], abs=0.01
    )


PLACE = {"x": 0, "y": 30}


@pytest.mark.parametrize(
    ("actors", "words"),
    [
        ([actor("a", on(-1, 23))], "actors[0]: a starts overlapping ego, of "),
        (
            [actor("a", on(-2, 50)), actor("b", on(-2, 54))],
            "actors[1]: b starts overlapping a, of ",
        ),
        ([actor("a", on(-1, 298))], "a starts overlapping the box at (300, -2)"),
        ([actor("ego", PLACE)], "name: 'ego' is already the name of"),
        ([actor("a b", PLACE)], "did you mean 'a_b'?"),
        ([actor("a", PLACE, kind="lorry")], "kind: unknown value 'lorry'"),
        ([{"name": "a"}], "start: expected a lane, or x and y"),
        ([actor("a", PLACE, path=[[0, 30]])], "path: expected two different points"),
        ([actor("a", PLACE, path=[[9, 30], [2, 30]])], "path: it turns straight back at [9, 30]"),
        ([actor("a", PLACE, path=[[9, 9]], route=[0])], "give `route` or `path`, not both"),
        ([actor("a", PLACE, recorded=[[0, 0, 0], [1, 1, 1]])], "the recording alone decides"),
        (
            [{"name": "a", "recorded": [[1, 0, 9], [1, 1, 9]]}],
            "recorded[1]: t: expected more than 1",
        ),
        ([{"name": "a", "recorded": [[0, 0, 9], [1, 1]]}], "recorded[1]: expected [t, x, y]"),
    ],
)
def test_a_bad_actor_is_named_with_its_file_and_line(tmp_path, actors, words):
    path, box = tmp_path / "scene.yaml", {"x": 300, "y": -2, "length": 1, "width": 1}
    path.write_text(dump_yaml(scene(*actors, vehicle=ego(on(-1, 20)), obstacles=[{"box": box}])))
    with pytest.raises(InputError, match=rf"^{re.escape(str(path))}:\d+: .*{re.escape(words)}"):
        Simulation(path)


def test_two_names_with_one_checksum_are_refused():
    with pytest.raises(InputError, match="plumless and buckeroo would have the same id"):
        simulate(actor("plumless", on(-1, 50)), actor("buckeroo", on(-2, 50)))


def test_a_follower_that_is_moved_keeps_the_speed_that_it_wants():
    sim = simulate(actor("a", on(-1, 50, 10), follow={"speed": 10}))
    sim.teleport("a", 500, -1.75)
    sim.advance(40)
    assert sim.state("a")["speed"] == pytest.approx(10, abs=0.01)


def test_outlines_that_only_touch_may_start_so_and_too_many_actors_are_refused():
    assert simulate(actor("a", on(-1, 50)), actor("b", on(-1, 54.5))).actors.names == ["a", "b"]
    with pytest.raises(InputError, match=f"actors: expected at most {MOST_ACTORS} entries"):
        simulate(*[{}] * (MOST_ACTORS + 1))


def test_a_sparse_recording_without_a_yaw_faces_along_each_move():
    recorded = {
        "name": "a",
        "recorded": [[0, 0, 50], [10, 10, 50], [20, 10, 60], [25, 10, 60], [35, 0, 60]],
    }
    log = drive(simulate(recorded), 34)["a"]
    times = (5, 9, 10, 11, 19, 24, 26)
    assert np.degrees([at(log, "yaw", time) for time in times]) == pytest.approx(
        [0, 0, 45, 90, 90, 135, 180]
    )


def test_an_actor_that_has_reversed_over_a_joint_still_takes_its_route():
    events = [at_time(2, speed=-5, duration=0), at_time(4, speed=5, duration=0)]
    sim = simulate(actor("a", on(-1, 195, 5), route=[3]), road="crossing", events=events)
    sim.advance(15)
    assert sim.state("a")["x"] == pytest.approx(213.75)


def test_a_noisy_recording_without_a_yaw_neither_spins_at_rest_nor_turns_round_to_back_up():
    times = np.arange(0, 20, 0.1)
    x = np.interp(times, [0, 5, 12, 20], [0, 10, 10, 2])
    rows = np.column_stack([times, x, 50 + 0 * x])
    rows[:, 1:] += np.random.default_rng(1).normal(0, 0.01, (len(x), 2))
    log = drive(simulate({"name": "a", "recorded": rows.tolist()}), 19)["a"]
    assert np.abs(log["yaw"]).max() < 0.1
    with pytest.raises(InputError, match="expected a yaw, since it never moves"):
        simulate({"name": "a", "recorded": rows[60:100].tolist()})


def test_both_axles_of_a_bus_keep_to_its_lane_so_that_it_misses_oncoming_traffic(tmp_path):
    bus = actor("a", on(1, 150, 8), kind="bus")
    logs = drive(simulate(bus, road=bend(tmp_path, 30, length=180), vehicle=ego(on(-1, 10, 8))), 12)
    origin = logs["a"]["x"] + 1j * (logs["a"]["y"] - 30)
    front_axle = origin + 0.6 * 12 * np.exp(1j * logs["a"]["yaw"])
    assert np.abs([origin, front_axle]) == pytest.approx(np.full((2, len(origin)), 28.25), abs=0.01)
    assert (logs["ego"]["gap"].min(), logs["ego"]["collision"].max()) == (250, 0)


def test_doubtful_actors_and_triggers_are_warned_of(caplog):
    actors = actor("a", {"x": 0, "y": 30, "yaw": 90}), actor("b", on(-1, 50), follow=True)
    simulate(*actors, events=[{"when": {"gap": 30, "gear": 1, "t": 2}, "do": {"mu": 1}}])
    assert caplog.messages == [
        "scene: actors[0].start.yaw: this is in radians; for degrees, write yaw_deg",
        "scene: actors[1]: b never moves, since nothing gives it a speed",
        "scene: events[0].when.gap: it may never be exactly 30 at a tick; give a `min` or a `max`",
    ]
