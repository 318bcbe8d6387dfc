"""Actors are state, which a snapshot, a reset and any division of a run all keep."""

import pickle

import numpy as np
import pytest

from support.traffic import (
    CAR_REAR,
    actor,
    drive,
    ego,
    on,
    scene,
    simulate,
)
from vdsim_ros import Simulation
from vdsim_ros.errors import InputError


def busy(**keys):
    """Return a scene in which every kind of actor and of event takes part."""
    actors = [
        actor("a", on(-2, 680, 18)),
        actor("follower", on(-1, 560, 27), follow=True, kind="truck"),
        actor(
            "walker",
            {"x": 700, "y": -30, "speed": 1.5},
            path=[[705, -20], [720, -20]],
            kind="pedestrian",
        ),
        {"name": "recorded", "recorded": [[0, 600, 30], [9, 700, 40]]},
        actor("late", on(-3, 700, 20), present=False),
    ]
    events = [
        {
            "name": "cut",
            "when": {"distance": {"to": "a", "max": 55}},
            "do": {"who": "a", "lane_change": 1},
        },
        {
            "when": {"after": "cut"},
            "delay": 0.3,
            "do": [{"who": "a", "speed": 5}, {"who": "late", "spawn": True}],
        },
        {"when": {"who": "follower", "gap": {"min": 36}}, "do": {"who": "walker", "delete": True}},
        {"when": {"ttc": {"max": 1}}, "do": [{"mu": 0.2}, {"who": "ego", "speed": 15}]},
    ]
    return scene(
        *actors, road="motorway", vehicle=ego(on(-1, 600, 25), "L3", **keys), events=events
    )


def everything(sim):
    states = {name: sim.state(name) for name in (*sim.names, *sim.actors.names)}
    return states, sim.fired, list(sim.hits), sim.objects().moving.tolist()


@pytest.mark.parametrize("reaction", ["report", "stop"])
@pytest.mark.parametrize("rate", [200, 20])
def test_a_run_has_the_same_bits_however_it_is_divided(reaction, rate):
    whole, by_tick, logged = (
        Simulation(busy(on_collision=reaction) | {"rate": rate}) for _ in range(3)
    )
    whole.advance(12)
    rows = []
    for _ in range(12 * rate):
        by_tick.tick()
        rows.append(by_tick.cars["ego"].row().copy())
    log = np.vstack([piece["ego"] for piece in logged.record(12)])
    assert all(whole.fired.values()) and whole.hits
    assert everything(whole) == everything(by_tick) == everything(logged)
    assert np.array_equal(log[1:], rows)


def test_a_lone_vehicle_has_the_same_signals_whether_or_not_it_is_logged():
    quiet, logged = (
        simulate(road="crossing", vehicle=ego(on(-1, 180, 6), "L3", route=[3])) for _ in range(2)
    )
    quiet.advance(5.5)
    drive(logged, 5.5)
    assert quiet.state("ego") == logged.state("ego")


def test_a_snapshot_and_a_reset_hold_the_actors_and_the_events():
    sim = Simulation(busy())
    start, snapshots = everything(sim), []
    for _ in range(12):
        snapshots.append(pickle.dumps(sim.snapshot()))
        sim.advance(1)
    end, other = everything(sim), Simulation(busy())
    for seconds, snapshot in enumerate(snapshots):
        other.restore(pickle.loads(snapshot))
        other.advance(12 - seconds)
        assert everything(other) == end
    sim.spawn_actor(actor("guest", on(-3, 100, 10)))
    sim.delete("a")
    sim.reset()
    assert everything(sim) == start
    sim.advance(12)
    assert everything(sim) == end


def test_a_program_spawns_moves_and_deletes_actors_in_a_scene_that_had_none():
    lidar = {"type": "lidar", "pose": {"z": 0.5}, "fov": 0.02, "beams": 3, "range": 100, "noise": 0}
    sim = Simulation({"fleet": [ego({"x": 0, "y": 0, "speed": 10}, sensors=[lidar])]})
    sim.spawn_actor(actor("a", {"x": 30, "y": 0}))
    assert sim.sense("ego", "scan")[1] == pytest.approx(30 - CAR_REAR)
    sim.teleport("a", 50, 0, speed=2)
    sim.do("a", speed=4, duration=0)
    sim.advance(8)
    assert [(hit.what, hit.speed) for hit in sim.hits] == [("a", pytest.approx(6))]
    for clash in ("a", "ego"):
        with pytest.raises(InputError, match=f"named {clash} already"):
            sim.spawn_actor(actor(clash, {"x": 0, "y": 50}))
    sim.delete("a")
    assert sim.objects().names == ["ego"]
