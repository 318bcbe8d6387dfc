"""A tire that is an FMU, built here from the formula of the built-in one."""

import csv
import json
import logging
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from support.commands import read_log, write
from support.driving import drive, experiment, recorded, wheels
from support.fmu import BUILT_IN, PARAMETERS, build_fmu
from vdsim_ros import Batch, InputError
from vdsim_ros.spec.core.source import SEALED, Source
from vdsim_ros.spec.scene.resolve import load_vehicle
from vdsim_ros.spec.scene.terrain import Flat

# Up to the grip of a wet road, and then braking in the turn.
TURN = {
    "start": {"speed": 20},
    "terrain": {"mu": 0.7},
    "steer": [[0.1, 0], [0.3, 0.06]],
    "throttle": [[0.8, 0.3], [0.9, 0]],
    "brake": [[0.9, 0], [1.1, 0.25]],
}
SHORT = {"start": {"speed": 15}, "steer": 0.04}


def worst_share(result, expected):
    """The largest difference in any of the main signals, as a share of that signal's peak."""
    pairs = [(result[name], expected[name]) for name in ("vx", "yaw_rate", "cg_ay", "cg_ax", "y")]
    pairs += [(wheels(result, name), wheels(expected, name)) for name in ("fx", "fy", "fz", "mz")]
    return max(np.abs(got - wanted)[1:].max() / np.abs(wanted).max() for got, wanted in pairs)


def scene_file(settings, **entry):
    overrides = {"overrides": settings, "start": {"speed": 10}, **entry}
    fleet = [{"name": "ego", "blueprint": "sedan", "driver": {"throttle": 1}, **overrides}]
    return write("scene.yaml", json.dumps({"duration": 0.3, "fleet": fleet}))


@pytest.mark.parametrize(("version", "level"), [(2, "L2"), (3, "L3")])
def test_it_drives_like_the_same_tire_built_in(version, level):
    result = drive(1.5, level, build_fmu(version), **TURN)
    expected = drive(1.5, level, BUILT_IN, **TURN)
    assert np.abs(expected["cg_ay"]).max() > 5
    assert (result["t"] == expected["t"]).all()
    assert worst_share(result, expected) < 0.01


def test_it_pulls_away_and_stops_without_chatter():
    pedals = {"throttle": [[0.5, 0.5], [0.51, 0]], "brake": [[0.5, 0], [0.51, 0.3]]}
    result, expected = (drive(1.3, "L2", tire, **pedals) for tire in (build_fmu(), BUILT_IN))
    assert result["x"][-1] == pytest.approx(expected["x"][-1], rel=0.01)
    assert abs(result["vx"][-1]) < 1e-3
    pulling = wheels(result, "fx")[10:100]  # once the slip has built up
    assert np.abs(np.diff(pulling, 2, axis=0)).max() < 1


def test_names_and_signs_can_be_mapped_on_one_axle_of_a_unit_that_loads_only_once():
    front = {key.replace("tire.", "tire_front."): value for key, value in build_fmu().items()}
    expected = drive(0.2, "L2", BUILT_IN, front, **SHORT)
    build_fmu(3, {"fz": "load", "alpha": "bus.SA", "fy": "Fy"}, singleton=True)
    names = {"fz": "load", "alpha": "-bus.SA", "camber": "-camber", "fy": "-Fy", "mz": "-mz"}
    result = drive(0.2, "L2", BUILT_IN, front, {"tire_front.fmu_variables": names}, **SHORT)
    assert worst_share(result, expected) < 1e-9  # the formula is odd in those


def test_the_velocities_give_the_same_slips():
    fmu = build_fmu()
    radius = experiment().simulation().scene.fleet[0].parts.tire_front.radius
    by_speeds = fmu | {"tire.fmu_parameters": PARAMETERS | {"radius": radius}}
    result, expected = (drive(0.2, "L2", tire, **SHORT) for tire in (by_speeds, fmu))
    assert worst_share(result, expected) < 0.01


def test_a_reset_repeats_the_bits_and_a_snapshot_is_refused():
    sim = experiment("L2", build_fmu(), **SHORT).simulation()
    sim.spawn({"name": "other", "blueprint": "van", "start": {"y": 9}})
    first = recorded(sim, 0.1)
    with pytest.raises(InputError, match="ego has an FMU tire"):
        sim.snapshot()
    sim.reset()
    assert all((values == first[name]).all() for name, values in recorded(sim, 0.1).items())
    with pytest.raises(InputError, match="ego has an FMU tire"):
        Batch("single_vehicle", settings=build_fmu())


@pytest.mark.parametrize(
    ("build", "keys", "message"),
    [
        ({"renamed": {"kappa": None}}, {}, "unknown input 'kappa'.*\nname its kappa in"),
        ({"renamed": {"fy": "Fy"}}, {}, "unknown output 'fy'; did you mean 'Fy'"),
        ({}, {"fmu_variables": {"camber": "gamma"}}, "unknown input 'gamma'"),
        ({}, {"fmu_variables": {"fz": "fx"}}, "one real input, but it is a Real output"),
        ({}, {"fmu_variables": {"kapa": "s"}}, "unknown variable 'kapa'; did you mean 'kappa'"),
        ({}, {"fmu_variables": {"fy": "-fy"}}, "expected alpha > 0 to give fy < 0"),
        ({}, {"fmu_parameters": {"trial": 1}}, "unknown parameter 'trial'; did you mean 'trail'"),
        ({}, {"fmu_path": "tyre.fmu"}, "no such file.*did you mean 'tire.fmu'"),
        ({}, {"fmu_path": None}, "needs the path of an .fmu file"),
        ({}, {"fmu_path": __file__}, "expected an .fmu file"),
        ({"edit": ("</", "<")}, {}, "not an FMU that can be read"),
        ({"edit": ("CoSimulation", "ModelExchange")}, {}, "but it is for model exchange"),
        ({"edit": ("<Real ", '<Real unit="deg" ')}, {}, "is in deg; expected SI"),
        ({"edit": ('Identifier="tire', 'Identifier="x')}, {}, "does not load on this machine"),
        ({"binary": b"for another machine"}, {}, "does not load on this machine"),
    ],
)
def test_a_unit_that_does_not_fit_is_refused(build, keys, message, tmp_path):
    settings = build_fmu(**build) | {f"tire.{key}": value for key, value in keys.items()}
    with pytest.raises(InputError, match=message):
        experiment("L2", settings).simulation()
    assert Path.cwd() == tmp_path


def test_an_input_that_nothing_feeds_is_told_once(caplog):
    with caplog.at_level(logging.WARNING):
        experiment("L2", build_fmu(renamed={"camber": "gamma"})).simulation()
    assert ["nothing feeds gamma" in each for each in caplog.messages] == [True]


@pytest.mark.parametrize(
    ("version", "fault", "message"),
    [
        (2, "fail_above", "tire.fmu failed in a step: the tread came off"),
        (3, "fail_above", "tire.fmu failed in a step: the tread came off"),
        (2, "nan_above", "tire.fmu gave a force that is not finite"),
    ],
)
def test_a_failure_in_a_step_is_told_and_the_log_is_kept(vdsim, version, fault, message):
    settings = build_fmu(version) | {"tire.fmu_parameters": PARAMETERS | {fault: 10.2}}
    outcome = vdsim("run", scene_file(settings), "-o", "out")
    assert (outcome.status, message in outcome.err) == (3, True)
    assert "error: ego: wheel fl at t = " in outcome.err
    assert read_log("out/ego.csv")["vx"][-1] == pytest.approx(10.2, abs=0.03)
    assert not list(Path("out").rglob("*.fmu"))


def test_a_sweep_goes_on_past_a_unit_that_fails(vdsim):
    scene_file(build_fmu())
    grid = "--grid", "tire.fmu_parameters.fail_above=10.1,5,99"
    assert vdsim("sweep", "scene.yaml", *grid, "--duration", 0.1, "-o", "out").status == 3
    with open("out/results.csv") as file:
        assert [row["verdict"] for row in csv.DictReader(file)] == ["error", "error", "passed"]


def test_text_from_the_network_cannot_name_one():
    settings = build_fmu() | {"tire.fmu_path": str(Path("tire.fmu").absolute())}
    entry = {"name": "ego", "blueprint": "sedan", "overrides": settings}
    with pytest.raises(InputError, match="no file is read"):
        load_vehicle(Source(None, "request", SEALED).holding(entry), Flat())


def test_others_never_load_fmpy():
    code = "import sys, vdsim_ros; vdsim_ros.Simulation('single_vehicle'); print(*sys.modules)"
    assert "fmpy" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()
