"""Programs that were written against released names, each as its author would have typed it."""

import copy
import importlib
import pickle
import subprocess
import sys
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest

from vdsim_ros import InputError, Simulation
from vdsim_ros.old_names import OLD_NAMES

FIRST_IMPORTS = [
    "import vdsim_ros.sim.car; assert vdsim_ros.sim.car.Car",
    "from vdsim_ros.sim import stage; assert stage.Stage",
    "from vdsim_ros.spec.scene import *; assert Scene and Clock",
    "from vdsim_ros.spec.things import *; assert ThingsSpec and Box",
    "from vdsim_ros.ros.stand_in.prefix import on_wheels",
    "import runpy; assert runpy.run_module('vdsim_ros.sim.geodesy')['to_geodetic']",
    # This module has become a package, one of whose files has the name of something that it used.
    "from vdsim_ros.physics.tire import steady_force, magic_formula as m; assert m.__file__",
]


@pytest.mark.parametrize("program", FIRST_IMPORTS)
def test_an_old_path_imports_in_a_new_process(program):
    assert subprocess.run([sys.executable, "-W", "error", "-c", program]).returncode == 0


def test_old_classes_take_their_old_keywords_and_have_their_old_attributes():
    from vdsim_ros.sim.actions import Action
    from vdsim_ros.sim.car import Car
    from vdsim_ros.sim.sensors import Instrument
    from vdsim_ros.sim.stage import Stage
    from vdsim_ros.sim.team import Team
    from vdsim_ros.sim.world import World
    from vdsim_ros.spec.resolve import load_scene
    from vdsim_ros.spec.sensors import Imu
    from vdsim_ros.spec.things import Box, ThingsSpec

    things = ThingsSpec(boxes=(Box(x=9, y=0, length=1, width=1),))
    stage = Stage(replace(load_scene("single_vehicle"), things=things))
    world = World(stage=stage)
    assert (world.stage, stage.things.spec, stage.scene.things) == (stage, things, things)
    assert isinstance(world.team, Team) and Car(world.car("ego").spec, stage=stage).stage is stage
    imu = Instrument(world.car("ego"), Imu(type="imu"))
    assert imu.read(0, traffic=world.traffic())[2] == pytest.approx(9.81, abs=0.01)
    world.apply(Action("throttle", "ego", [1.0]))
    world.move(1000, 0)
    assert world.hits[0].what == "a box"
    assert world.car("ego").state.feel.hub_speed[0] > 1


def test_a_pickle_finds_its_class_under_the_old_path():
    from vdsim_ros.sim.vehicle.halts import Halt

    assert pickle.loads(b"cvdsim_ros.sim.halts\nHalt\n.") is Halt


def test_an_object_that_was_pickled_with_an_old_attribute_has_the_new_one():
    scene = Simulation("single_vehicle").scene
    old = copy.copy(scene)
    vars(old)["things"] = vars(old).pop("obstacles")
    assert pickle.loads(pickle.dumps(old)) == scene


def test_setting_a_name_under_its_old_path_takes_effect_and_can_be_undone():
    sim = Simulation("single_vehicle")
    with mock.patch("vdsim_ros.sim.world.MAX_MU_SCALE", 20):
        sim.set_mu_scale(15)
    with pytest.raises(InputError, match="expected 0 to 10"):
        sim.set_mu_scale(15)
    broken = mock.patch("vdsim_ros.sim.car.load_body", side_effect=OSError)
    with broken, pytest.raises(OSError):
        Simulation("single_vehicle")
    assert Simulation("single_vehicle").names == ["ego"]


def test_a_subclass_that_overrides_old_methods_is_still_called(tmp_path):
    from vdsim_ros.runs.recorder import Recorder

    calls = []

    class Counting(Recorder):
        def observe(self, *arguments):
            calls.append("observe")
            super().observe(*arguments)

        def keep_up(self):
            calls.append("keep_up")
            super().keep_up()

    recorder = Counting(Simulation("single_vehicle"), tmp_path / "bag", "sqlite3")
    list(recorder.record(0.01))
    recorder.close()
    assert calls == ["observe", "keep_up"] * 3


def test_what_was_never_there_is_still_missing():
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module("vdsim_ros.sim.cars")
    with pytest.raises(ImportError):
        from vdsim_ros.sim.car import Truck  # noqa: F401


def test_the_package_itself_uses_no_old_path():
    moved = [f"vdsim_ros.{old}" for old in OLD_NAMES if ":" not in old]
    program = (
        "import sys, vdsim_ros.cli.main, vdsim_ros.runs.recorder, vdsim_ros.sim.batch;"
        f"print([m for m in {moved} if m in sys.modules and not sys.modules[m].__spec__.origin])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


def test_collisions_can_still_be_found_in_logs_of_signals():
    from vdsim_ros.sim.signals import SIGNALS

    wall = {"box": {"x": 12, "y": 0, "length": 1, "width": 9}}
    entry = {"name": "ego", "blueprint": "sedan", "start": {"speed": 10}, "on_collision": "stop"}
    sim = Simulation({"fleet": [entry], "obstacles": [wall]})
    logs, chassis = np.empty((1, 200, len(SIGNALS))), sim.car("ego").spec.parts.chassis
    sim.team.advance(200, logs)
    hits = sim.collisions.find(logs=logs)
    touching = logs[0, :, SIGNALS.index("x")] + (chassis.wheelbase + chassis.length) / 2 >= 11.5
    assert not touching[0] and touching[-1]
    assert list(hits[0] > 0) == list(touching) == list(logs[0, :, SIGNALS.index("collision")])
    assert sim.collisions.first_reaction(hits=hits) == touching.argmax()
    ((car, hit),) = sim.collisions.settle(logs, hits)
    assert (car.name, hit.what, sim.hits[0].t) == ("ego", "a box", (touching.argmax() + 1) / 200)


def test_timing_can_still_be_packed_without_a_terrain():
    from vdsim_ros.physics.params import VehicleParams
    from vdsim_ros.sim.timing import pack_timing

    sim = Simulation("single_vehicle", level="L3")
    car = sim.car("ego")
    again = VehicleParams(car.params.array.copy())
    again.timing.step = 0.0
    pack_timing(again, car.spec, sim.scene.clock, guided=False)
    assert again.timing.step == car.params.timing.step
