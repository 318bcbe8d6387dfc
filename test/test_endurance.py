"""Short runs of the endurance scripts."""

import gc
import runpy
import subprocess
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest

from vdsim_ros import Simulation
from vdsim_ros.runs.run import Run

SCRIPTS = Path(__file__).parents[1] / "scripts"


def endure(script, *flags):
    done = subprocess.run(
        [sys.executable, SCRIPTS / script, *flags], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_random_vehicles_stay_finite():
    assert "0 of 28 cases failed" in endure("endure_physics.py", "--cases", "28")


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(3117, id="driven wheels hop against a kerb in turn, behind a heavy engine"),
        pytest.param(3072, id="a wheel with a belt spins in the air and lands"),
        pytest.param(4807, id="a wheel starts inside a wall"),
        pytest.param(5733, id="a kerb throws a car onto its rear wheels on a rough road"),
        pytest.param(5232, id="gear and throttle change within one tick"),
        pytest.param(2119, id="a robot's driven wheels hop in turn on smooth ground"),
        pytest.param(1769, id="the same for an SUV that can roll over"),
    ],
)
def test_a_hard_case_gains_no_energy(seed):
    assert "0 of 1 cases failed" in endure("endure_physics.py", f"--first={seed}", "--cases=1")


def test_a_runaway_is_a_fault():
    fault = runpy.run_path(SCRIPTS / "endure_physics.py")["fault"]
    simulation = Simulation("single_vehicle", level="L1")
    assert fault(simulation, [(0.1, "throttle", [1.0])]) is None
    simulation.cars["ego"].state.now.vx = 1000.0
    assert "run away" in fault(simulation, [(0.1, "throttle", [1.0])])


def test_the_second_drives_have_every_feature_with_each_contact_state(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    featured = runpy.run_path(SCRIPTS / "endure_physics.py")["featured"]
    seen = set()
    for seed in range(0, 400 * 200, 400):  # these share one terrain
        scene, _ = featured(seed, 4)
        entry = scene["fleet"][0]
        overrides = entry["overrides"]
        features = [*scene, *entry, *overrides]
        features += [key for event in scene["events"] for key in event["do"].get("fault", ())]
        seen |= {(overrides.get("tire.dynamic_mode", "lugre"), each) for each in features}
    wanted = "road", "driver", "actors", "actuator", "tire", "sensor", "commands"
    wanted += tuple(f"assists.{name}.enabled" for name in ("abs", "traction", "stability"))
    assert {(state, each) for state in ("lugre", "legacy", "unified") for each in wanted} <= seen


def test_a_lost_actor_a_wrong_signal_and_a_fault_that_lingers_are_found():
    script = runpy.run_path(SCRIPTS / "endure_physics.py")
    failing = {"who": "ego", "fault": {"actuator": "brake", "scale": 0.5}, "duration": 0.1}
    scene = {
        "fleet": [{"name": "ego", "blueprint": "sedan"}],
        "actors": [{"name": "lead", "start": {"x": 30, "y": 0, "speed": 5}}],
        "events": [{"when": {"t": 0.1}, "do": failing}],
    }
    simulation = Simulation(scene)
    assert script["fault"](simulation, [(0.5, "throttle", [1.0])]) is None
    car, periods = simulation.cars["ego"], simulation.faults.periods
    for signal, value in ("ttc", -1), ("min_gap", 200), ("abs_active", 1):
        rows = np.array([car.row()])
        rows[0, car.signals.index(signal)] = value
        assert signal in script["signal_problem"](car, rows)
    periods[0] = periods[0]._replace(end=0.3)
    assert "scale of brake was cued" in script["cue_problem"](simulation)
    simulation.actors.signals[0, 0] = np.nan
    assert script["actor_problem"](simulation) == "x of lead is not finite"


def test_a_fleet_outlasts_resets_spawns_cycles_and_controllers():
    output = endure("endure_ros.py", "--minutes", "0", "--rounds", "8", "--vehicles", "2")
    assert "8 rounds and 2 controllers" in output
    assert "process 2:" in output


def test_a_leak_counts_as_growth_and_warming_does_not():
    script = runpy.run_path(SCRIPTS / "endure_ros.py")

    def grown(sizes):
        first, last = script["growth"]([{"MB": n, "threads": 9, "files": 9} for n in sizes])["MB"]
        return last - first > script["MOST_GROWTH"]["MB"]

    assert grown([150 + 0.02 * number for number in range(500)])
    assert not grown([150 + min(number, 100) for number in range(500)])


def test_a_run_keeps_one_list_of_columns_for_all_vehicles_that_are_alike():
    simulation = Simulation("single_vehicle")
    with Run(simulation) as run:
        for name in ("first", "second"):
            simulation.spawn({"name": name, "blueprint": "van"})
            simulation.delete(name)
        assert run.columns["first"] is run.columns["second"]


def test_a_run_lets_go_of_a_deleted_vehicle_yet_knows_if_it_comes_back_changed():
    simulation, guest = Simulation("single_vehicle"), {"name": "guest", "blueprint": "van"}
    with Run(simulation) as run:
        for overrides, changed in ({}, False), ({}, False), ({"chassis.mass": 2800}, True):
            simulation.spawn(guest | {"overrides": overrides})
            parts = weakref.ref(simulation.cars["guest"].spec.parts)
            simulation.delete("guest")
            gc.collect()
            assert parts() is None
            assert ("reconfigured" in run.figures()["guest"]) == changed


@pytest.mark.parametrize("has_room", [True, False])
def test_the_figures_of_long_deleted_vehicles_are_kept_and_go_on_after_a_respawn(
    has_room, monkeypatch
):
    simulation, names = Simulation("single_vehicle"), [f"guest_{n}" for n in range(20)]
    if not has_room:
        monkeypatch.setattr("tempfile.tempdir", "/dev/null")
    with Run(simulation) as run:
        for speed, name in enumerate([*names, names[1]]):
            simulation.spawn({"name": name, "blueprint": "sedan", "level": "K"})
            row = run.row(simulation.cars[name])
            row[[run.columns[name].index(each) for each in ("t", "speed")]] = 1, speed
            run.add(name, row[None])
            simulation.delete(name)
    figures, rate = run.figures(), simulation.scene.clock.rate
    assert list(figures)[1:] == names
    distances = [figures[name]["distance"] * rate for name in names]
    assert distances == pytest.approx([0, 1 + 20, *range(2, 20)])
    assert len(run._summaries._in_memory) == (18 if has_room else 21)
