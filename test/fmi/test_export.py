"""What `vdsim export fmu` writes, and what it refuses."""

import json
import re
import sys
import zipfile
from pathlib import Path

import pytest
from fmpy import read_model_description
from fmpy.validation import validate_fmu

from support.commands import write
from support.driving import ROOT
from vdsim_ros import InputError, Simulation
from vdsim_ros.fmi.outputs import OUTPUTS
from vdsim_ros.fmi.unit import VehicleUnit
from vdsim_ros.formats.tir import read_tir
from vdsim_ros.sim.vehicle.signal_units import signal_unit
from vdsim_ros.spec.catalog import tir_values
from vdsim_ros.spec.catalog.tir_values import values_of
from vdsim_ros.spec.core.source import Source

BLUEPRINTS = sorted(path.stem for path in (ROOT / "catalog/blueprints").glob("*.yaml"))
SYNTHETIC = ROOT / "catalog/parts/tire/synthetic.tir"


def texts(path):
    """Return all that an FMU holds besides pythonfmu, with its files' names."""
    with zipfile.ZipFile(path) as fmu:
        own = [name for name in fmu.namelist() if not re.search(r"pythonfmu|\.so$", name)]
        return "\n".join(f"{name}\n{fmu.read(name).decode()}" for name in own)


def unit_of(path):
    with zipfile.ZipFile(path) as fmu:
        fmu.extractall("unpacked")
    return VehicleUnit(Path("unpacked/resources"))


@pytest.fixture
def secret(vdsim):
    """Import a tire whose numbers occur nowhere else, and return the flags that fit it."""
    text = SYNTHETIC.read_text()
    for name, value in {"UNLOADED_RADIUS": 0.31987, "WIDTH": 0.20543, "PDY1": 1.01357}.items():
        text = re.sub(rf"(?m)^{name} = .*", f"{name} = {value}", text)
    assert vdsim("catalog", "import", write("maker.tir", text), "--id", "tire.maker").status == 0
    return "--set", "parts.tire=tire.maker"


@pytest.mark.parametrize("blueprint", BLUEPRINTS)
def test_each_blueprint_gives_a_valid_fmu_with_its_signals_and_no_path(vdsim, tmp_path, blueprint):
    outcome = vdsim("export", "fmu", blueprint)
    assert (outcome.status, validate_fmu("vehicle.fmu")) == (0, [])
    description = read_model_description("vehicle.fmu")
    outputs = [each.name for each in description.modelVariables if each.causality == "output"]
    simulation = Simulation({"fleet": [{"name": "ego", "blueprint": blueprint}]})
    assert outputs == list(simulation.state("ego"))
    for said in (outcome.out, description.description):
        assert "needs Python with the package vdsim_ros" in said
    held = texts("vehicle.fmu")
    assert not [each for each in (ROOT, tmp_path, sys.prefix, "/tmp") if str(each) in held]


def test_variables_have_units_bounds_and_exact_starts(vdsim):
    settings = "steering.max_angle=0.4", "start.yaw=0.30000000000000004", "start.speed=-2"
    vdsim("export", "fmu", "sedan", *(f"--set={each}" for each in settings))
    found = {each.name: each for each in read_model_description("vehicle.fmu").modelVariables}
    steer, speed = found["command.steer"], found["start.speed"]
    assert (steer.unit, float(steer.min), float(steer.max)) == ("rad", -0.4, 0.4)
    assert (speed.unit, float(speed.start), float(speed.max)) == ("m/s", -2, 200)
    assert float(found["start.yaw"].start) == 0.1 + 0.2
    assert (found["command.gear"].type, found["command.gear"].start) == ("Integer", "-1")
    assert (found["mz_fl"].unit, found["cg_ay"].unit) == ("N.m", "m/s2")
    assert all(each.description for each in found.values())


def test_the_outputs_and_their_units_are_those_of_the_page_on_signals():
    page = (ROOT / "docs/reference/signals.md").read_text()
    documented = {}
    for section in page.split("\n## "):
        if not section.startswith(("With a track", "Safety")):
            suffixes = [""] if section.startswith("#") else ["_fl", "_fr", "_rl", "_rr"]
            for names, unit in re.findall(r"(?m)^\|(`.*?`)\|(.*?)\|", section):
                for name in re.findall(r"\w+", names):
                    documented |= {name + end: "" if unit[:1] == "0" else unit for end in suffixes}
    assert {name: signal_unit(name) for name in OUTPUTS} == documented


def test_an_existing_file_is_replaced_only_on_request(vdsim):
    earlier = write("car.fmu", "mine")
    outcome = vdsim("export", "fmu", "sedan", "-o", earlier)
    assert (outcome.status, earlier.read_text()) == (2, "mine")
    assert "--overwrite" in outcome.err
    assert vdsim("export", "fmu", "sedan", "-o", earlier, "--overwrite").status == 0
    assert zipfile.is_zipfile(earlier)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("sedn", "did you mean 'sedan'"),
        ("sedan -o car.zip", "ends in .fmu"),
        ("sedan --level L9", "--level"),
        ("sedan --set chassis.mas=1", "did you mean 'mass'"),
        ("sedan --set rate=100", "one vehicle on flat ground"),
        ("sedan --set ego.driver=step_steer", "one vehicle on flat ground"),
        ("sedan --set terrain={roughness:\tC}", "one vehicle on flat ground"),
        ("sedan --set start.vy=1", "one vehicle on flat ground"),
        ("sedan --set step=0", "step"),
        ("sedan --set step=0.000002", "expected 1e-05 to 1 s"),
        ("sedan --include-tir --external-tir", "not both"),
        ("sedan --set tire.backend=fmu --set tire.fmu_path=t.fmu", "cannot go into another FMU"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(vdsim, words, cause):
    write("t.fmu", "")
    outcome = vdsim("export", "fmu", *words.split(" "))
    assert outcome.status == 2
    assert cause in outcome.err
    assert not Path("vehicle.fmu").exists()


@pytest.mark.parametrize("copies", ["true", "false"])
def test_a_tir_file_is_refused_with_what_to_do(vdsim, secret, copies):
    outcome = vdsim("export", "fmu", "sedan", *secret, "--set", f"tire.tir_copy={copies}")
    assert outcome.status == 2
    assert all(word in outcome.err for word in ("maker.tir", "--include-tir", "--external-tir"))
    assert not Path("vehicle.fmu").exists()


@pytest.mark.parametrize("copies", ["true", "false"])
def test_an_external_tir_file_leaves_only_its_name_and_hash(vdsim, tmp_path, secret, copies):
    flags = *secret, "--set", f"tire.tir_copy={copies}", "--external-tir"
    assert vdsim("export", "fmu", "sedan", *flags).status == 0
    tir, held = read_tir(Path("maker.tir")), texts("vehicle.fmu")
    assert tir.sha256 in held
    assert not [
        each
        for each in ("31987", "20543", "01357", "PDY1", str(tmp_path))
        if each in held.replace(tir.sha256, "")
    ]
    body = unit_of("vehicle.fmu").contents.entry["blueprint"]["parts"]["tire_rear"]["body"]
    written, implied = (
        dict(Source(None, "").holding(each).leaves()) for each in (body, values_of(tir))
    )
    assert "belt.sigma_lat" in implied
    assert not written.keys() & implied.keys()
    assert validate_fmu("vehicle.fmu") == []


def test_a_tir_file_beside_the_shipped_one_is_still_the_users(vdsim, tmp_path, monkeypatch):
    monkeypatch.setattr(tir_values, "share_folder", lambda: tmp_path)
    (folder := tmp_path / "catalog/parts/tire").mkdir(parents=True)
    for name, status in {"synthetic.tir": 0, "maker.tir": 2}.items():
        (folder / name).write_bytes(SYNTHETIC.read_bytes())
        flags = "--set=parts.tire=tire.magic_formula", f"--set=tire.tir_path={folder / name}"
        outcome = vdsim("export", "fmu", "sedan", *flags, "--overwrite")
        assert (outcome.status, "confidential" in outcome.err) == (status, bool(status))


def test_an_external_tir_file_must_be_the_recorded_one(vdsim, secret):
    vdsim("export", "fmu", "sedan", "--set", "parts.tire_rear=tire.maker", "--external-tir")
    unit = unit_of("vehicle.fmu")
    with pytest.raises(InputError, match=r"parameter: tire_rear\.tir_path: no such file"):
        unit.initialize()
    unit.set("tire_rear.tir_path", str(SYNTHETIC))
    with pytest.raises(InputError, match="is not the file that was recorded"):
        unit.initialize()
    unit.set("tire_rear.tir_path", "maker.tir")
    assert unit.get("fz_rl") > 0


def test_overrides_of_an_external_tir_file_are_announced(vdsim, secret):
    flags = *secret, "--set", "tire.tir_overrides.LMUY=0.9", "--external-tir"
    assert "written into the FMU: LMUY" in vdsim("export", "fmu", "sedan", *flags).err


def test_the_files_of_idle_backends_are_left_out(vdsim):
    idle = "backend=mf96", "tir_path=/x/q.tir", "fmu_path=/x/q.fmu", "tir_overrides.PDY1=1.2"
    assert vdsim("export", "fmu", "sedan", *(f"--set=tire.{each}" for each in idle)).status == 0
    assert not re.search("/x/q|PDY1", texts("vehicle.fmu"))


@pytest.mark.parametrize("damage", ["", "[]", "{}", {"version": 2}, {"variables": [1]}])
def test_damaged_contents_are_refused(vdsim, damage):
    vdsim("export", "fmu", "robot")
    unit_of("vehicle.fmu")
    file = Path("unpacked/resources/vehicle.json")
    stored = json.loads(file.read_text())
    file.write_text(damage if isinstance(damage, str) else json.dumps(stored | damage))
    with pytest.raises(InputError, match=r"vehicle\.json: (is damaged|expected FMU version 1)"):
        VehicleUnit(file.parent)
