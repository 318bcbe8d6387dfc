"""The docs' shell commands, a page at a time and in order, in a folder with the files they name."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from support.commands import write
from support.docs import PAGES, blocks
from support.driving import ROOT
from support.lanelet_map import LaneletMap
from support.linkages import as_csv
from support.ros import VDSIM
from vdsim_ros import Vehicle
from vdsim_ros.spec.catalog.index import pack_folder
from vdsim_ros.web.store import scene_folder

NOT_RUN = {
    r"^(scripts/(setup|test)|rosdep|source|python3 -m venv)|pip install|colcon": "installs",
    r"^ros2 ": "needs ros2",
    r"--rviz|^vdsim web|--web|^curl": "needs a display, or the workbench beside it",
    r"StandardRange|runs/ncap": "needs a public suite",
    r"^dask |--scheduler": "needs a scheduler in a second terminal",
    r"--live|^\.venv/bin/python examples": "needs the other half in a second terminal",
    r"benchmarks/|^vdsim (lap fit|prepare)|runs/fit/": "takes minutes, or needs what does",
    r"^git clone|OSC-": "needs a public suite from its own repository",
    r"runs/friction": "runs sixteen cases with a controller",
    r"^LD_PRELOAD=": "needs an importer of the reader's",
    r"^--|^export ": "is no command, or sets what the tests have set",
}
SHORTENED = {
    r"^scripts/run$": "vdsim up two_vehicle_race",
    r"^scripts/run": "vdsim",
    r"^vdsim (up (?!\S+\.yaml)\S+|run hills|sweep (?!stop|--open)\S+)": r"\g<0> --duration 1",
    r"--duration 1 -o drive": r"--lockstep \g<0>",  # or it ends before the controller starts
    r"cut_in --duration 1": "cut_in --duration 3",  # an expectation lasts that long
    r"--duration 1 --grid terrain.mu=0.3,1 ": "--duration 3 --grid terrain.mu=0.3 ",  # as above
    r"scenarios/suite --duration 1": "scenarios/suite/cut_in.xosc --case 0",
    r"runs/aeb 15": "runs/aeb 1",
    r"--from 15 --until 20": "--from 0.5 --until 1",
    r"--samples 200": "--samples 2",
    r"0\.3:1:8": "0.3:1:2",
    r"^vdsim validate sedan$": r"\g<0> --level L1 --test circle",
}
DIFFERS = r"^vdsim replay .*--set|--boundary"


def commands(page):
    text = "".join(blocks("sh", [page])).replace("\\\n", "")
    for line in text.splitlines():
        line = re.sub(r"(^|\s)#.*", "", line).strip()
        for pattern, shorter in SHORTENED.items():
            line = re.sub(pattern, shorter, line)
        if line and not any(re.search(pattern, line) for pattern in NOT_RUN):
            yield line


def write_the_readers_files(vdsim, page):
    Path("examples").symlink_to(ROOT / "examples")
    for controller in ("drive_circle.py", "emergency_brake.py"):
        shutil.copy(ROOT / "examples" / controller, ".")
    write("taxi.yaml", "{id: taxi, extends: sedan}")
    for text in blocks("yaml", [page]):
        if named := re.match(r"# (\w+\.yaml)\n", text):
            write(named[1], text)
    needed = " ".join(commands(page))
    if "front.csv" in needed:
        corner = Vehicle.preset("formula_student").checked().kinematics_front
        write("front.csv", as_csv(corner.hardpoints))
        write("adams.csv", "travel_mm,rack_mm,camber_deg\n0,0,0\n10,0,0\n")
        vdsim("kc", "front.csv", "-o", "theirs")
        shutil.copy(min(Path("theirs").glob("*.csv")), "adams.csv")
    if "points.csv" in needed:
        write("points.csv", "road,lane,s\n0,-1,10\n")
    if "town.xodr" in needed:
        shutil.copy(ROOT / "config/roads/crossing.xodr", "town.xodr")
    for name in set(re.findall(r"[\w/]+\.osm", needed)):
        lanelets = LaneletMap(degrees="--origin" in needed)
        lanelets.straight(1, *((8.4, 8.401, 49, 4e-5) if lanelets.degrees else (0, 50)))
        Path(name).parent.mkdir(exist_ok=True)
        lanelets.write(Path(name))
    if "new.tir" in needed:
        shutil.copy(ROOT / "catalog/parts/tire/synthetic.tir", "new.tir")
        write(pack_folder("user") / "tire.wet.yaml", "{id: tire.wet, extends: tire.slick}")
        write(pack_folder("user") / "sedan.yaml", "{id: sedan, extends: van}")
        write(scene_folder() / "files/hill.png", "renamed, and never read")
    if "team.zip" in needed:
        write("team/tire.yaml", "{id: tire.team, extends: tire.slick}")
        shutil.make_archive("team", "zip", "team")
        vdsim("catalog", "clone", "sedan", "mine")


@pytest.mark.parametrize(
    "page", [each for each in PAGES if any(commands(each))], ids=lambda p: p.stem
)
def test_a_pages_commands_work(page, vdsim, graph):
    write_the_readers_files(vdsim, page)
    for line in commands(page):
        program, *words = shlex.split(line.partition(" > ")[0])
        assert program == "vdsim", f"{line}: say in NOT_RUN why it is not run"
        if words[0] == "up" or "--" in words:
            process = graph.start(*VDSIM, *(sys.executable if w == "python" else w for w in words))
            status, said = process.ended(), process.output
        else:
            status, _, said = vdsim(*words)
        assert status == bool(re.search(DIFFERS, line)), f"{line}\n{said}"
