"""Exported vehicles in FMPy and in a C program, against `Simulation`."""

import json
import math
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import fmpy
import numpy as np
import pytest
from fmpy.validation import validate_fmu

from support import fmu_sessions
from support.commands import write
from support.driving import ROOT
from support.fmu_sessions import PERIOD, PERIODS, commands_at, in_own_process
from vdsim_ros import Simulation, __version__

WARNING, FATAL = 1, 4


@pytest.fixture
def export(vdsim):
    def exported(name, *words):
        outcome = vdsim("export", "fmu", *words, "-o", f"{name}.fmu")
        assert outcome.status == 0, outcome.err
        return os.path.abspath(f"{name}.fmu")

    return exported


def simulation_of(blueprint, level=None, settings=None):
    settings = {"step": 0.001} | (settings or {})
    scene = {"rate": 1 / settings["step"], "fleet": [{"name": "ego", "blueprint": blueprint}]}
    return Simulation(scene, level=level, settings=settings)


def states_of(simulation):
    states, skids = [simulation.state("ego")], simulation.car("ego").spec.parts.steering.skids
    for period in range(PERIODS):
        simulation.command("ego", **commands_at(period, skids))
        simulation.advance(PERIOD)
        states.append(simulation.state("ego"))
    return states


def test_fmpy_gets_the_bits_of_simulation(export):
    tir = shutil.copy(ROOT / "catalog/parts/tire/synthetic.tir", os.path.abspath("my 100%.tir"))
    on_tir = {"parts.tire": {"body": {"tir_path": tir}}}
    effects = {f"tire.{name}.enabled": True for name in ("temperature", "turn_slip")}
    moving = {"start.speed": 15.0, "start.x": 3.0, "start.y": -4.0, "start.yaw": 0.7}
    mine = str(write("mine.yaml", "extends: sedan\noverrides: {chassis.mass: 1777}"))
    cases = [  # the blueprint, the level, the settings, the flags and the FMU's parameters
        *(("sports", level, {}, [], moving) for level in ("K", "L1", "L2", "L3", "L4", "L5")),
        ("sedan", "L3", on_tir, ["--include-tir"], moving),
        ("sedan", "L2", on_tir, ["--external-tir"], moving | {"tire.tir_path": tir}),
        ("sedan", "L2", {"parts.tire": "tire.magic_formula"} | effects, [], moving),
        (mine, None, {"start.speed": 9.0}, [], {"terrain.mu": 0.4, "step": 0.0025}),
        ("road_car", None, {"step": 0.01}, [], {"terrain.mu": 0.2}),
        ("f1tenth_gym", None, {}, [], {}),
        ("skid_robot", None, {}, [], {}),
    ]
    runs, expected = [], []
    for number, (blueprint, level, settings, flags, parameters) in enumerate(cases):
        words = [f"--set={name}={json.dumps(value)}" for name, value in settings.items()]
        path = export(number, blueprint, *words, *flags, *(["--level", level] if level else []))
        assert validate_fmu(path) == []
        runs.append((path, parameters, blueprint == "skid_robot"))
        expected.append(states_of(simulation_of(blueprint, level, parameters | settings)))
    os.remove(mine)
    results, errors = in_own_process(fmu_sessions.simulated, runs)
    assert "error" not in errors
    for case, result, states in zip(cases, results, expected, strict=True):
        assert max(abs(state["yaw_rate"]) for state in states) > 0.001, case
        assert set(result.dtype.names) == {"time", *states[0]}
        for name in states[0]:
            assert np.array_equal(result[name], [state[name] for state in states]), (case, name)


def test_resets_states_and_several_instances_leave_the_numbers_alone(export):
    paths = export("car", "road_car", "--level", "L3"), export("other", "van")
    (ends, starts, late, log), _ = in_own_process(fmu_sessions.life_cycle, *paths)
    expected = states_of(simulation_of("road_car", "L3", {"start.speed": 15.0}))[-1]
    assert {name: ends["alone"][name] for name in expected} == expected
    assert [way for way, end in ends.items() if end != ends["alone"]] == []
    assert starts[0] == starts[1]
    assert late == ends["alone"] | {"t": 1e6 + PERIODS * PERIOD}
    assert "a state of this very FMU" in log[-1][1]


def test_each_misuse_has_its_cause_in_the_log_and_a_status_and_crashes_nothing(export):
    car, good = export("car", "sedan"), (0, 0.01)
    tall = export("tall", "van", "--level", "L3", "--set", "chassis.cg_height=1.4")
    tir = shutil.copy(ROOT / "catalog/parts/tire/synthetic.tir", "t.tir")
    outside = export(
        "out", "sedan", f"--set=parts.tire={{body: {{tir_path: {tir}}}}}", "--external-tir"
    )
    with zipfile.ZipFile(car) as new, zipfile.ZipFile("old.fmu", "w") as old:
        for name in new.namelist():
            old.writestr(name, new.read(name).replace(f'"{__version__}"'.encode(), b'"0.1.7"'))
    cases = [
        *((car, {}, {}, (0, size), "above 0") for size in (0, -0.01, math.nan, math.inf)),
        *((car, {}, {}, (0, size), "no whole multiple") for size in (0.0015, 1e-12, 0.0100001)),
        *((car, {}, {}, (time, 0.01), "the vehicle is at 0 s") for time in (0.001, math.nan)),
        *((car, {"step": each}, {}, good, "parameter step") for each in (0, -1, math.nan, 2)),
        (car, {"start.speed": math.nan}, {}, good, "start.speed: expected a finite number"),
        (car, {"terrain.mu": -1}, {}, good, "terrain.mu: expected at least 0"),
        (car, {}, {"command.steer": math.nan}, good, "command.steer: expected a finite number"),
        (car, {}, {"command.brake": math.inf}, good, "command.brake: expected a finite number"),
        (car, {}, {"terrain.mu": 0.5}, good, "cannot change after initialization"),
        (car, {}, {"steer": 0.1}, good, "steer is an output"),
        (outside, {"tire.tir_path": "%s%n.tir"}, {}, good, "no such file: %s%n.tir"),
        (tall, {"start.speed": 30}, {"command.steer": 0.3}, (0, 5), "was halted at t = "),
    ]
    others = [(car, {}, {"command.throttle": 2}, good), (os.path.abspath("old.fmu"), {}, {}, good)]
    results, errors = in_own_process(fmu_sessions.failures, [each[:4] for each in cases] + others)
    *refused, clamped, (old_status, old_log) = results
    for (*case, cause), (status, log) in zip(cases, refused, strict=True):
        assert (status, log[-1][0]) == (FATAL, FATAL), case
        assert cause in log[-1][1]
        assert cause in errors
    assert clamped == (0, [(WARNING, "ego: throttle 2 was clamped to 1")])
    assert old_status is None
    assert f"needs vdsim_ros 0.1.x, but {__version__} is installed" in old_log[-1][1]


@pytest.mark.skipif(not sysconfig.get_config_var("Py_ENABLE_SHARED"), reason="needs libpython")
def test_a_c_program_gets_the_same_bits_and_is_told_of_a_missing_package(export):
    folder = Path(fmpy.extract(export("car", "sedan"), os.path.abspath("unpacked")))
    variables = fmpy.read_model_description(folder).modelVariables
    references = {each.name: str(each.valueReference) for each in variables}
    subprocess.run(
        ["cc", ROOT / "test/support/fmu_importer.c", "-o", "importer", "-ldl"], check=True
    )
    command = ["./importer", *folder.glob("binaries/*/*.so"), (folder / "resources").as_uri()]
    command += [references["command.throttle"], references["vx"]]
    library = os.path.join(*map(sysconfig.get_config_var, ("LIBDIR", "INSTSONAME")))

    def run(*packages):
        settings = {"LD_PRELOAD": library, "PYTHONPATH": os.pathsep.join(map(str, packages))}
        environment = os.environ | settings | {"PATH": f"{sys.base_prefix}/bin"}
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)

    simulation = simulation_of("sedan")
    simulation.command("ego", throttle=0.5)
    simulation.advance(1)
    done = run(ROOT, sysconfig.get_path("purelib"))
    assert (done.returncode, done.stderr) == (0, "")
    assert float(done.stdout) == simulation.state("ego")["vx"] > 0.5
    without = run()
    assert without.returncode == 2
    assert f"needs the Python package vdsim_ros {__version__}" in without.stderr
