"""When events fire, and what their actions do."""

import re

import numpy as np
import pytest

from support.traffic import CAR_REAR, actor, at, drive, ego, on, outline_of, scene, simulate
from vdsim_ros import Simulation
from vdsim_ros.errors import InputError
from vdsim_ros.spec.core.yaml_text import dump_yaml

NOTHING = {"mu": 1}
BUMPERS = 4.55  # m between the origins of the sedan and a car that it touches from behind


def closing(*events, **keys):
    """Return a sedan at 10 m/s from x = 20, and a car at 5 m/s from x = 100 in the same lane."""
    return simulate(
        actor("a", on(-1, 100, 5)), vehicle=ego(on(-1, 20, 10)), events=list(events), **keys
    )


@pytest.mark.parametrize(
    ("when", "time"),
    [
        ({"t": {"min": 0}}, 0),
        ({"t": {"min": 3}}, 3),
        ({"t": 2.9992}, 3),
        ({"x": {"min": 50.01}}, 3.005),
        ({"t": 1, "x": {"min": 50.01}}, 3.005),
        ({"who": "a", "traveled": {"min": 10.01}}, 2.005),
        ({"who": "a", "x": {"min": 105.01}, "t": {"min": 2}}, 2),
        ({"gap": {"max": 50.01}}, (30 - BUMPERS) / 5),
        ({"ttc": {"max": 4.002}}, (60 - BUMPERS) / 5),
        ({"collision": 1}, (80 - BUMPERS) / 5),
        ({"distance": {"to": "a", "max": 50.01}}, (30 - BUMPERS) / 5),
        ({"distance": {"to": "a", "max": 50.01, "between": "origins"}}, 6),
        ({"who": "a", "distance": {"to": [100 - CAR_REAR, -1.75], "min": 9.99}}, 2),
        ({"region": [[39.99, -9], [70, -9], [70, 9], [39.99, 0]]}, 2),
        ({"any": [{"t": {"min": 9}}, {"who": "a", "x": {"min": 119.99}}]}, 4),
        ({"all": [{"x": {"min": 29.99}}, {"who": "a", "x": {"min": 119.99}}]}, 4),
        ({"yaw_deg": {"min": 1}}, None),
        ({"t": {"max": 1}, "x": {"min": 40}}, None),
        ({"region": [[0, 0], [99, 0], [99, 9]]}, None),
    ],
)
def test_an_event_fires_once_at_the_first_tick_at_which_its_trigger_holds(when, time):
    sim = closing({"name": "e", "when": when, "do": NOTHING})
    assert outline_of(sim)[0] + CAR_REAR == pytest.approx(BUMPERS)
    sim.advance(16)
    assert sim.fired["e"] == (
        () if time is None else (pytest.approx(time, abs=0.0051 * ("collision" in when) + 1e-9),)
    )


def test_an_actor_has_a_gap_for_triggers():
    follower = actor("b", on(-1, 10, 20))
    event = {
        "name": "e",
        "when": {"who": "b", "gap": {"max": 20.01}},
        "do": {"who": "b", "speed": 5, "rate": 8},
    }
    sim = simulate(actor("a", on(-1, 94.5, 5)), follower, events=[event])
    sim.advance(10)
    assert sim.fired["e"] == (pytest.approx(4),)
    assert sim.state("a")["x"] - sim.state("b")["x"] - 4.5 == pytest.approx(
        20 - 15**2 / 16, abs=1e-3
    )


def test_delays_repeats_and_chains():
    pulses = {"any": [{"t": {"min": start, "max": start + 0.1}} for start in (1, 1.3, 4, 6)]}
    sim = closing(
        {"name": "pulse", "when": pulses, "times": 3, "delay": 2.5, "do": NOTHING},
        {"name": "slow", "when": {"t": 1}, "do": {"who": "a", "speed": 1, "rate": 2}},
        {
            "name": "aside",
            "when": {"after": "slow"},
            "do": {"who": "a", "offset": 0.5, "duration": 1.5},
        },
        {"name": "last", "when": {"after": "aside"}, "delay": 1, "do": NOTHING},
    )
    sim.advance(12)
    expected = {"pulse": (3.5, 3.8, 6.5), "slow": (1,), "aside": (3,), "last": (5.5,)}
    assert sim.fired == {name: pytest.approx(times) for name, times in expected.items()}
    assert sim.state("a")["y"] == pytest.approx(-1.25)


@pytest.mark.parametrize("level", ["K", "L1", "L2", "L3"])
@pytest.mark.parametrize(
    "script", [{"speed": 20}, {"speed": "auto", "max_speed": 20}, {"throttle": 0.1}]
)
def test_a_scripted_vehicle_changes_its_speed(level, script):
    event = {"when": {"t": 1}, "do": {"who": "ego", "speed": 8, "rate": 3}}
    car = ego(on(-1, 20, 20), level, driver={"steer": "auto"} | script)
    log = drive(simulate(vehicle=car, events=[event]), 9)["ego"]
    assert at(log, "vx", 3) == pytest.approx(at(log, "vx", 1) - 6, abs=0.25)
    assert log["vx"][-1] == pytest.approx(8, abs=0.05)
    assert at(log, "cg_ax", 3) == pytest.approx(-3, abs=0.15)
    assert np.abs(log["cg_ax"][-1]) < 0.05


@pytest.mark.parametrize("level", ["K", "L3"])
def test_a_scripted_vehicle_changes_lanes_on_a_bend_and_back(level):
    out = {"name": "out", "when": {"t": 1}, "do": {"who": "ego", "lane_change": -2, "duration": 5}}
    back = {
        "name": "back",
        "when": {"after": "out"},
        "delay": 3,
        "do": {"who": "ego", "lane_change": 1},
    }
    sim = simulate(road="motorway", vehicle=ego(on(-1, 800, 25), level), events=[out, back])
    log = drive(sim, 16)["ego"]
    assert [at(log, "path_error", time) for time in (3.5, 9, 16)] == pytest.approx(
        [-3.5, -7, -3.5], abs=0.2
    )
    assert (sim.fired["back"], log["lane_offset"][-1]) == (
        (pytest.approx(9),),
        pytest.approx(0, abs=0.06),
    )


def test_an_event_sets_the_friction_until_a_reset():
    sim = closing({"when": {"t": 1}, "do": {"mu": 0.4}})
    sim.set_mu_scale(0.5)
    log = drive(sim, 2)["ego"]
    assert (at(log, "mu_fl", 1), at(log, "mu_fl", 1.005)) == pytest.approx((0.5, 0.2))
    sim.reset()
    assert sim.state("ego")["mu_fl"] == 1


def test_events_spawn_move_reroute_and_delete_actors(caplog):
    actions = {
        1: {"spawn": True},
        2: {"teleport": on(-1, 190, 10)},
        2.5: {"route": [3]},
        9: {"delete": True},
        10: {"speed": 1},
    }
    events = [{"when": {"t": time}, "do": {"who": "a", **each}} for time, each in actions.items()]
    sim = simulate(actor("a", on(-1, 50, 5), present=False), road="crossing", events=events)
    log = drive(sim, 11)["a"]
    assert (log["t"][0], log["t"][-1]) == pytest.approx((1.005, 9))
    assert [at(log, "x", time) for time in (2, 2.5, 9)] == pytest.approx([55, 195, 213.75])
    assert "events[4].do: is left out, since a is not present" in caplog.text


def test_an_event_switches_following_on_and_off():
    events = [
        {"when": {"t": time}, "do": {"who": "b", "follow": follow}}
        for time, follow in ((2, True), (60, False))
    ]
    sim = simulate(actor("a", on(-1, 150, 10)), actor("b", on(-1, 10, 20)), events=events)
    log = drive(sim, 70)["b"]
    assert (at(log, "speed", 2), at(log, "speed", 60)) == pytest.approx((20, 10), abs=0.01)
    assert np.ptp(log["speed"][log["t"] >= 60]) == 0


def test_an_event_ends_the_run_at_its_own_tick():
    sim = closing({"when": {"x": {"min": 49.99}}, "do": {"end": True}})
    sim.advance(10)
    assert (sim.over, sim.time) == (True, 3)
    sim.tick()
    assert sim.over
    sim.reset()
    assert not sim.over


@pytest.mark.parametrize("who", ["a", "ego"])
def test_a_change_to_a_lane_that_is_not_there_is_an_error(who):
    sim = closing({"when": {"t": 1}, "do": {"who": who, "lane_change": -4}})
    with pytest.raises(
        InputError, match=rf"events\[0\].do: at t = 1 s: {who} has no lane .* to its right"
    ):
        sim.advance(2)


SOON = {"t": 1}


@pytest.mark.parametrize(
    ("when", "do", "words"),
    [
        (SOON, {"who": "b", "speed": 1}, "do.who: unknown vehicle or actor 'b'"),
        (
            {"who": "leed", "x": 1},
            NOTHING,
            "when.who: unknown vehicle or actor 'leed'; did you mean 'lead'?",
        ),
        ({"gapp": {"max": 1}}, NOTHING, "when.gapp: unknown signal 'gapp'; did you mean 'gap'?"),
        ({"who": "lead", "fz_fl": {"max": 1}}, NOTHING, "unknown signal 'fz_fl'"),
        ({"distance": {"to": "b", "max": 1}}, NOTHING, "distance.to: unknown vehicle or actor 'b'"),
        ({"distance": {"to": "lead"}}, NOTHING, "expected `min`, `max` or both"),
        ({"after": "never"}, NOTHING, "when.after: unknown event 'never'"),
        ({"who": "ego"}, NOTHING, "when: expected a signal with its bounds"),
        (SOON, [], "expected one of speed"),
        (SOON, {"speed": 1}, "`speed` needs a `who`"),
        (SOON, {"who": "lead", "speed": 1, "lane_change": 1}, "write several actions as a list"),
        (SOON, {"who": "lead", "speed": 1, "rate": 1, "duration": 1}, "give `rate` or `duration`"),
        (SOON, {"mu": 0.5, "duration": 1}, "`mu` acts at once"),
        (SOON, {"who": "ego", "speed": 1}, "ego has no scripted `driver`"),
        (SOON, {"who": "ego", "delete": True}, "`delete` is for actors"),
        (SOON, {"who": "played", "speed": 1}, "played is recorded"),
        (SOON, {"who": "lead", "teleport": on(-7, 1)}, "unknown lane -7"),
        (SOON, {"who": "lead", "route": [4]}, "unknown road '4'"),
    ],
)
def test_a_bad_event_is_named_with_its_file_and_line_before_the_run(tmp_path, when, do, words):
    actors = actor("lead", on(-1, 100)), {"name": "played", "recorded": [[0, 0, 50], [1, 1, 50]]}
    keys = scene(*actors, vehicle=ego(on(-1, 20), driver=None), events=[{"when": when, "do": do}])
    (path := tmp_path / "scene.yaml").write_text(dump_yaml(keys))
    with pytest.raises(
        InputError, match=rf"^{re.escape(str(path))}:\d+: events\[0\].*{re.escape(words)}"
    ):
        Simulation(path)


@pytest.mark.parametrize("road", ["straight", None])
def test_a_recorded_actor_has_a_gap_along_its_heading(road):
    played = {"name": "b", "recorded": [[0, 100, -1.75], [10, 200, -1.75]]}
    event = {"name": "e", "when": {"who": "b", "gap": {"max": 20.01}}, "do": NOTHING}
    sim = simulate(actor("a", {"x": 150, "y": -1.75}), played, road=road, events=[event])
    sim.advance(4)
    assert sim.fired["e"] == (pytest.approx(2.55),)


@pytest.mark.parametrize(("who", "speed"), [("ego", 0), ("a", 20)])
def test_a_change_of_speed_is_not_over_until_the_speed_is_reached(who, speed):
    change = {"name": "change", "when": SOON, "do": {"who": who, "speed": speed, "rate": 8}}
    events = [change, {"when": {"after": "change"}, "do": {"end": True}}]
    follower = actor("a", on(-2, 20, 5), follow=True)
    sim = simulate(follower, vehicle=ego(on(-1, 20, 30), "L2"), terrain={"mu": 0.3}, events=events)
    sim.advance(60)
    assert sim.over
    assert sim.state(who)["speed"] == pytest.approx(speed, abs=0.201)


def test_an_action_starts_from_the_step_that_the_one_before_it_has_taken():
    actions = [{"who": "a", "speed": 20, "duration": 0}, {"who": "a", "speed": 0, "rate": 2}]
    sim = closing({"when": SOON, "do": actions})
    sim.advance(2)
    assert sim.state("a")["speed"] == pytest.approx(18)


def test_a_driver_that_is_put_in_another_lane_keeps_that_or_is_refused():
    sim = closing({"when": SOON, "do": {"who": "ego", "teleport": on(-2, 300, 10)}})
    log = drive(sim, 10)["ego"]
    assert log["y"][log["t"] > 1] == pytest.approx(-5.25, abs=0.01)
    for place, words in ((on(1, 300), "against them"), ({"x": 300, "y": 80}, "away from them")):
        with pytest.raises(InputError, match=words):
            sim.do("ego", teleport=place)
    assert sim.state("ego")["y"] == log["y"][-1]


@pytest.mark.parametrize("who", ["a", "ego"])
def test_a_lane_change_counts_from_the_lane_that_an_offset_has_led_to(who):
    aside = {"when": SOON, "do": {"who": who, "offset": -3.5}}
    sim = closing(aside, {"when": {"t": 6}, "do": {"who": who, "lane_change": 1}})
    log = drive(sim, 13)[who]
    assert (at(log, "y", 6), log["y"][-1]) == pytest.approx((-5.25, -1.75), abs=0.02)
