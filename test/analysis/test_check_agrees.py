"""`vdsim check` gives a file the status that the command which uses it gives."""

import json
import shutil

import pytest

from support.commands import write
from support.driving import DATA, ROOT
from support.fmu import PARAMETERS, build_fmu
from support.linkages import PARALLEL, as_csv

TIR = (DATA / "tir_vendor_section.tir").read_text()
LINE = "x,y\n0,0\n30,0\n60,5\n"
MAP = (ROOT / "config/maps/hall.yaml").read_text()
LOG = "time,speed (m/s)\n0,1\n1,2\n2,3\n"
EGO = "duration: 0.01\nfleet: [{name: a, blueprint: sedan}]\n"

TIRE = "tire", "eval", "{}", DATA / "tir_points.csv"
RUN, KC, READ = ("run", "{}"), ("kc", "{}"), ("lap", "read", "{}")


def named_as(key):
    return "run", "ego.yaml", "--set", f"{key}={{}}"


CASES = [
    (0, TIRE, "a.tir", TIR),
    (2, TIRE, "radius.tir", (DATA / "tir_check.tir").read_text()),
    (2, TIRE, "width.tir", TIR.replace("0.18", "180")),
    (2, TIRE, "stiffness.tir", TIR.replace("110000", "-5")),
    (2, TIRE, "pressure.tir", TIR + "[OPERATING_CONDITIONS]\nNOMPRES = 2.2"),
    (2, TIRE, "rolling.tir", TIR + "[ROLLING_COEFFICIENTS]\nQSY1 = 4"),
    (0, TIRE, "no_id.yaml", "body: {tir_path: good.tir}"),
    (0, TIRE, "short_parent.yaml", "extends: slick\nbody: {width: 0.3}"),
    (0, TIRE, "only_parent.yaml", "extends: slick"),
    (2, TIRE, "bad_key.yaml", "extends: slick\nbody: {width: -1}"),
    (0, named_as("a.parts.brakes"), "brakes.yaml", "extends: van\nbody: {max_torque: 900}"),
    (0, named_as("a.driver"), "degrees.yaml", "duration: 2\nsteer_deg: 3"),
    (2, named_as("a.driver"), "pedal.yaml", "duration: 2\nthrottle: 3"),
    (0, named_as("a.track"), "line.dat", LINE),
    (0, named_as("a.track"), "title.csv", "# From the upper front straight\n" + LINE),
    (2, named_as("a.track"), "point.csv", "x,y\n0,0\n0,0\n"),
    (0, named_as("cones"), "slalom.csv", "tag,x,y\norange,20,0\norange,40,0\n"),
    (2, named_as("cones"), "pink.csv", "tag,x,y\npink,20,0\n"),
    (0, named_as("map"), "hall.yaml", MAP),
    (2, named_as("map"), "lost.yaml", MAP.replace("hall.png", "lost.png")),
    (2, named_as("map"), "text.yaml", MAP.replace("hall.png", "good.tir")),
    (0, named_as("a.blueprint"), "car.yaml", "extends: sedan"),
    (
        2,
        named_as("a.blueprint"),
        "stiff.yaml",
        "extends: sedan\noverrides: {tire.spin_inertia: 1e-12}",
    ),
    (0, KC, "points.csv", as_csv(PARALLEL)),
    (0, READ, "log.csv", LOG),
    (2, READ, "no_unit.csv", LOG.replace(" (m/s)", "")),
    (0, READ, "log.vbo", (DATA / "vbo_lng.vbo").read_text()),
    (0, RUN, "scene.txt", EGO),
    (2, RUN, "terrain.yaml", EGO + "terrain: {type: heightmap, file: good.tir, resolution: 1}"),
    (2, RUN, "cones.yaml", EGO + "cones: good.tir"),
    (2, RUN, "expect.yaml", EGO + "expect: [{vehicle: a, always: lateral_error < 1}]"),
]


@pytest.mark.parametrize(("status", "command", "name", "text"), CASES, ids=[c[2] for c in CASES])
def test_check_and_the_command_agree(vdsim, status, command, name, text):
    write("ego.yaml", EGO), write("good.tir", TIR), write(name, text)
    shutil.copy(ROOT / "config/maps/hall.png", ".")
    used = vdsim(*(str(word).replace("{}", name) for word in command))
    checked = vdsim("check", name)
    assert (used.status, checked.status) == (status, status), used.err + checked.err
    if status:
        assert checked.err.split()[-4:] == used.err.split()[-4:]


@pytest.mark.parametrize(
    ("status", "variables"), [(0, {}), (2, {"fy": "-fy"}), (2, {"fz": "load"})]
)
def test_a_tires_fmu_is_tried_as_a_vehicle_tries_it(vdsim, status, variables):
    build_fmu()
    body = {"backend": "fmu", "fmu_path": "tire.fmu", "fmu_parameters": PARAMETERS}
    part = {"extends": "tire.default_pacejka", "body": body | {"fmu_variables": variables}}
    write("tire.yaml", json.dumps(part))
    used = vdsim("run", write("ego.yaml", EGO), "--set", "a.parts.tire=tire.yaml")
    assert (used.status, vdsim("check", "tire.yaml").status) == (status, status)


def test_a_name_is_checked_as_all_that_it_can_mean(vdsim):
    assert vdsim("check", "slick").out == "slick: ok (tire)\n"
    write("home/scenes/oval.yaml", EGO + "rate: -1")
    assert vdsim("run", "oval").status == vdsim("check", "oval").status == 2
