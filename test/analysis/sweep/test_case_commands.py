"""The command that runs one case alone, and what a sweep with a controller refuses."""

import csv
import json
import shlex
from pathlib import Path

import pytest

from support.commands import write
from vdsim_ros.analysis.sweep.case_commands import CaseCommand
from vdsim_ros.spec.scene.options import parse_settings


def test_the_printed_command_gives_the_figures_of_its_case(vdsim, monkeypatch):
    flags = "--set", "driver={steer: auto, speed: 20}", "--duration", 5, "--level", "L2"
    varied = "--grid", 'description=a,"it\'s $HOME; <b>"', "--random", "lead.start.s=50:70"
    vdsim("sweep", "lead_brakes", *flags, *varied, "--samples", 2, "-o", "out")
    row = list(csv.DictReader(Path("out/results.csv").read_text().splitlines()))[3]
    line = vdsim("sweep", "--open", "out", 4).out
    program, *words = shlex.split(line)
    assert program == "vdsim" and 'description="it\'s $HOME; <b>"' in words
    vdsim(*words, "-o", "alone")
    figures = json.loads(Path("alone/summary.json").read_text())["vehicles"]["ego"]
    assert figures["min_gap"] == float(row["min_gap"])
    for number in (0, 5):
        assert "has the cases 1 to 4" in vdsim("sweep", "--open", "out", number).err
    start = Path.cwd()
    monkeypatch.chdir("out")
    assert vdsim("sweep", "--open", ".", 4).out == f"cd {shlex.quote(str(start))} && {line}"


@pytest.mark.parametrize(
    "value",
    [
        "1",
        "null",
        "",
        "a: b\n#",
        "ü🚗",
        1e-7,
        -float("inf"),
        None,
        True,
        [1, {"a": "x,y", "1": []}],
    ],
)
def test_a_value_is_read_back_as_it_was(value):
    _, setting = CaseCommand(".", []).arguments({"key": value})
    assert repr(parse_settings([setting])["key"].plain()) == repr(value)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "expected a scene"),
        ("--open nowhere 1", "nowhere: expected the folder of a sweep"),
        ("lead_brakes -- no_such_program", "no_such_program: no such program"),
        ("lead_brakes -- ./bare", "./bare:1: expected a script's first line"),
        ("lead_brakes -- ./astray", "./astray:1: its interpreter '/no/python' cannot be started"),
        ("lead_brakes --threads 0 -- true", "--threads: expected at least 1"),
        ("lead_brakes --set driver.speed=5 -- true", "the command would drive none"),
        ("lead_brakes --set lockstep=false -- true", "cannot turn it off"),
        ("single_vehicle -- true", "has no `duration`"),
    ],
)
def test_bad_input_is_refused_before_any_case(vdsim, arguments, words):
    write("bare", "echo\n").chmod(0o755)
    write("astray", "#!/no/python\n").chmod(0o755)
    outcome = vdsim("sweep", "-o", "out", *arguments.split())
    assert outcome.status == 2 and words in outcome.err
    assert not Path("out").exists()
