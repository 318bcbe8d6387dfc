"""A scenario gives the same bits however its ticks are taken, restored or begun again."""

import pickle
from math import pi

import numpy as np
import pytest

from support import xosc
from support.stories import (
    BEND,
    CROSSING,
    TICK,
    act,
    car,
    declared,
    does,
    mark,
    start,
    walker,
)
from support.xosc import condition, follow, lane, lane_change, of, speed, state, tag, world
from vdsim_ros import Simulation
from vdsim_ros.errors import InputError
from vdsim_ros.spec.scene.export import export_scene

SECONDS = 3


def gap(rule, value, **keys):
    keys |= {"relativeDistanceType": "longitudinal", "freespace": True, "entityRef": "b"}
    return of("Ego", "RelativeDistance", rule=rule, value=value, **keys)


def traffic():
    """Return a scenario in which conditions of many kinds start actions of many kinds."""
    braking = of("b", "Acceleration", rule="lessThan", value=-2, direction="longitudinal")
    keep = xosc.keep_distance("Longitudinal", "b", {"maxSpeed": 20}, distance=9, continuous=True)
    return {"road": BEND}, (
        declared("Variable", n=0),
        xosc.friction(0.9),
        car("Ego", lane(-1, 20), 15),
        car("b", lane(-2, 50), 10),
        car("c"),
        does(
            "Ego",
            lane_change(-2, "cubic", time=1.5),
            when=gap("lessThan", 22, coordinateSystem="road"),
        ),
        does("b", xosc.speed_profile((8, 0.333), (9, 0.4), (0, 0.5)), when=0.5, name="waves"),
        does(
            "",
            xosc.change("n", 1, "AddValue"),
            when=condition(braking, "rising", 0.13),
            name="count",
            count=5,
        ),
        does("", xosc.friction(0.5), when=xosc.variable("n", 2), name="ice"),
        does(
            "c",
            xosc.add("c", lane(-1, 60)),
            when=of("Ego", "TraveledDistance", value=7),
            name="add",
        ),
        act(does("c", keep, name="keep"), when=0.8, until=1.2),
        does("Ego", speed(9, rate=3), when=state("event", "do", "endTransition"), name="slow"),
        does("", xosc.delete("c"), when=of("b", "StandStill", duration=0.4), name="delete"),
        does("Ego", xosc.teleport(lane(1, 200)), when=2.5, name="jump"),
    )


def junction():
    """Return a scenario in which the ego gets a route and then a trajectory."""
    line = xosc.spline(xosc.segment(30, 0.02))
    crossing = follow(xosc.polyline((196, -6), (196, 6), times=(0, 2)), "relative")
    meet = xosc.synchronize("b", lane(-1, 190, road=2), world(230, -3))
    return {"road": CROSSING}, (
        car("Ego", lane(-1, 190), 8),
        car("b", lane(-1, 185, road=2), 10),
        walker("p", world(230, -4, pi / 2), 0, meet),
        does("Ego", xosc.acquire(lane(1, 100, road=3)), when=0.4),
        does("p", crossing, when=1.2, name="cross"),
        does("Ego", follow(line), when=of("Ego", "TraveledDistance", value=15), name="line"),
        does("b", xosc.acquire(lane(1, 100, road=1)), when=0.2, name="turn"),
        mark("near", gap("lessThan", 5, coordinateSystem="lane")),
    )


@pytest.fixture(params=[(traffic, None), (traffic, "L3"), (junction, "K")], ids=["none", "L3", "K"])
def new(request):
    """Return a function that starts one of the scenarios anew."""
    keys, parts = request.param[0]()
    return lambda: start(*parts, level=request.param[1], **keys)


def bits(sim):
    """Return all that is reported of a simulation, in a form in which NaN equals itself."""
    states = {name: sim.state(name) for name in (*sim.names, *sim.actors.names)}
    signals = {name: np.array([*each.values()]).tobytes() for name, each in states.items()}
    return sim.time, signals, sim.fired, sim.friction_factor


def at_the_end(sim):
    sim.advance(SECONDS - sim.time)
    return bits(sim)


def test_tick_by_tick_gives_the_bits_of_one_advance(new):
    whole, single, recorded = new(), new(), new()
    expected = at_the_end(whole)
    assert all(whole.fired.values())
    for _ in range(round(SECONDS / TICK)):
        single.tick()
    for _ in range(SECONDS * 4):
        list(recorded.record(0.25))
    assert bits(single) == bits(recorded) == expected


def test_a_restored_snapshot_goes_on_with_the_same_bits(new):
    sim, other, snapshots = new(), new(), []
    for time in (0, 0.4, 0.9, 1.5, 2.5):
        sim.advance(time - sim.time)
        snapshots.append((sim.snapshot(), bits(sim)))
    expected = at_the_end(sim)
    for snapshot, then in snapshots:
        for each, saved in ((sim, snapshot), (other, pickle.loads(pickle.dumps(snapshot)))):
            each.restore(saved)
            assert bits(each) == then
            assert at_the_end(each) == expected


@pytest.mark.parametrize("time", [1, SECONDS])
def test_a_reset_leaves_nothing_behind(new, time):
    fresh, used = new(), new()
    used.advance(time)
    for name in used.names:
        used.command(name, steer=0.1, brake=1)
    used.reset()
    assert bits(used) == bits(fresh)
    assert at_the_end(used) == at_the_end(fresh)


def test_an_exported_scene_gives_the_same_bits_without_the_scenarios_own_file(new, tmp_path):
    sim, folder = new(), tmp_path / "export"
    folder.mkdir()
    export_scene(sim.scene, folder / "scene.yaml")
    (tmp_path / "test.xosc").unlink()
    assert at_the_end(Simulation(folder.rename(tmp_path / "moved") / "scene.yaml")) == at_the_end(
        sim
    )


def test_a_reset_after_the_stop_trigger_plays_the_events_of_the_start_again():
    first = does("Ego", xosc.friction(0.5), lane_change(-2, time=1), xosc.activate(lateral=True))
    sim = start(car("Ego", lane(-1, 20), 10), first, stop=1.5, level="L2")
    expected = at_the_end(sim)
    sim.reset()
    assert (sim.over, sim.friction_factor) == (False, 0.5)
    assert at_the_end(sim) == expected


def test_a_snapshot_has_the_takeover():
    sim = start(car("Ego", lane(-1, 20), 10), level="K")
    before = sim.snapshot()
    sim.command("Ego", speed=5)
    after = sim.snapshot()
    for snapshot, speed_then in ((before, 10), (after, 5)):
        sim.restore(snapshot)
        sim.advance(3)
        assert sim.state("Ego")["vx"] == pytest.approx(speed_then, abs=0.05)


def test_a_snapshot_of_another_scenario_is_refused():
    snapshot = start(car("a", lane(-1, 20), 10)).snapshot()
    with pytest.raises(InputError, match="snapshot of this very scene"):
        start(car("a", lane(-1, 20), 11)).restore(snapshot)


@pytest.mark.parametrize("step", [TICK, SECONDS])
def test_a_position_that_leaves_the_road_just_after_the_end_is_no_error(step):
    """The position passes the end of the road at t = 2.02 s."""
    ahead = tag("Position", xosc.relative("Lane", "a", ds=50, dLane=0))
    watch = mark("near", of("a", "ReachPosition", ahead, tolerance=1))
    sim = start(car("a", lane(-1, 329.8), 10), watch, stop=2)
    while not sim.over:
        sim.advance(step)
    assert sim.time == pytest.approx(2)
