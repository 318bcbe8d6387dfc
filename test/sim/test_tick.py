"""`World.tick`: the order of its stages, and that each way of stepping gives the same bits."""

import numpy as np
import pytest

from vdsim_ros import Simulation
from vdsim_ros.physics.fleet_step import ROSTER
from vdsim_ros.sim.actions import GiveCommand
from vdsim_ros.sim.tick import TickIO
from vdsim_ros.sim.vehicle.car import Car

WALL = {"box": {"x": 12, "y": 0, "length": 1, "width": 30}}


def two_cars(rate=200, on_collision="report"):
    fleet = [
        {"name": name, "blueprint": "sedan", "start": {"y": y, "speed": 10}}
        | {"level": level, "on_collision": on_collision}
        for name, y, level in (("a", 0, "L2"), ("b", 5, "L3"))
    ]
    return Simulation({"rate": rate, "fleet": fleet, "obstacles": [WALL]})


def test_commands_act_in_their_own_tick_and_sensors_and_outputs_see_its_result():
    sim, stages = two_cars(), []

    class Probe(TickIO):
        def apply_commands(self):
            stages.append(("commands", sim.ticks))
            sim.apply(GiveCommand("a", "steer", [0.2]))

        def measure_sensors(self, objects):
            stages.append(("sensors", sim.ticks))
            assert objects() is objects()
            assert objects().traffic.poses[0, 0] == sim.state("a")["x"] > 0

        def publish_outputs(self):
            stages.append(("outputs", sim.ticks))
            assert sim.state("a")["steer"] > 0 == sim.state("b")["steer"]

    sim.tick(Probe())
    assert stages == [("commands", 0), ("sensors", 1), ("outputs", 1)]


def test_a_tick_steps_the_fleet_in_one_compiled_call(monkeypatch):
    sim, calls, compiled = two_cars(), [], ROSTER.load()
    monkeypatch.setattr(ROSTER, "load", lambda: lambda *a: calls.append(a) or compiled(*a))
    monkeypatch.delattr(Car, "drive")
    sim.tick()
    assert len(calls) == 1
    assert sim.state("a")["x"] > 0 and sim.state("b")["x"] > 0


@pytest.mark.parametrize("rate", [10, 200])
@pytest.mark.parametrize("on_collision", ["report", "stop"])
def test_single_ticks_many_at_once_and_legs_driven_by_hand_agree(rate, on_collision):
    ticked, advanced, by_hand = (two_cars(rate, on_collision) for _ in range(3))
    advanced.advance(2)
    for _ in range(2 * rate):
        ticked.tick()
        legs = by_hand.collisions.legs_per_tick
        for leg in range(legs):
            for car in by_hand.active:
                car.drive(1, legs)
            by_hand.finish(int(leg == legs - 1))
    assert [hit.what for hit in ticked.hits] == ["a box"] * 2
    for other in (advanced, by_hand):
        assert other.hits == ticked.hits
        for name, car in other.cars.items():
            assert np.array_equal(car.row(), ticked.cars[name].row())
