"""Properties of every reader of text: a file saved otherwise is the same; a damaged one is told."""

import math
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support.commands import write
from support.driving import ROOT
from support.linkages import PARALLEL, as_csv
from vdsim_ros import InputError, Tire
from vdsim_ros.analysis.kc.comparison import read_results
from vdsim_ros.analysis.sweep.journal import open_journal
from vdsim_ros.analysis.sweep.plan import parse_plan
from vdsim_ros.analysis.tire_study import evaluate
from vdsim_ros.formats.hardpoints import read_hardpoints
from vdsim_ros.formats.logs.telemetry import read_telemetry
from vdsim_ros.formats.tracks.cones import read_cones
from vdsim_ros.formats.tracks.track_file import read_track
from vdsim_ros.spec.core.source import Source
from vdsim_ros.spec.scene.obstacles import load_map
from vdsim_ros.spec.scene.resolve import load_scene

CONES = "tag,x,y,direction\ncar_start,0.5,0,0.25\n" + "".join(
    f"blue,{x}.5,1.75,0\nyellow,{x}.25,-1.75,0\n" for x in (0, 3, 6)
)
TIRE = Tire.preset("default_pacejka").checked()


def speeds(path):
    return read_telemetry(path).speed


def journal(path):
    with open_journal(path.parent) as opened:
        return len(opened.results)


TABLES = {
    "cones": (CONES, lambda path: [(cones := read_cones(path)).points, cones.classes, cones.start]),
    "track of cones": (CONES, lambda path: read_track(path).points),
    "track": ("x_m,y_m\n0.5,0\n10,0.25\n20,8.5\n", lambda path: read_track(path).points),
    "hardpoints": (as_csv(PARALLEL), lambda path: [at for _, at in read_hardpoints(path).values()]),
    "tire points": (
        "fz_n,kappa,alpha_rad\n4000,0.05,-0.02\n2500.5,-0.1,0.12\n",
        lambda path: list(evaluate(TIRE, path).values()),
    ),
    "K&C": ("travel_mm,toe_deg\n-10,0.25\n10,-0.5\n", lambda p: list(read_results(p)[0].values())),
    "log": ("time (s),speed (km/h)\n0,36.5\n0.1,37\n0.2,37.25\n0.3,38\n", speeds),
}
DOCUMENTS = {
    "scene": (
        "rate: 50\nterrain: &t {type: ramp}\ngui: *t\nfleet:\n- name: a\n  blueprint: sedan\n",
        lambda path: load_scene(path).clock.rate,
    ),
    "part": (
        "id: tire.a\nextends: tire.slick\nbody:\n  lateral: {B: 9.5, D: 0.8}\n",
        lambda path: Tire.preset(str(path)).checked().lateral.B,
    ),
    "map": (
        "image: hall.png\nresolution: 0.05\norigin: [-12, -3, 0]\nnegate: 0\nmode: trinary\n",
        lambda path: load_map(Source(str(path), "map")).origin,
    ),
}
JOURNAL = '{"format": "vdsim sweep", "version": 1}\n{"digest": "a", "result": {}}\n'
READERS = TABLES | DOCUMENTS | {"sweep": (JOURNAL, journal)}

few = settings(max_examples=30, suppress_health_check=list(HealthCheck))
SAVED = st.tuples(
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"]),
    st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
)
PIECES = ["", "\n", "\0", "9e999", "nan", "1e-320", "é", "[", "{", "*t", ": ", *'0-.,;"# \t']


def read(name, text, saved=("utf-8", "\n")):
    path = Path(
        "cases.jsonl" if name == "sweep" else "ma pièce.yaml" if name in DOCUMENTS else "é t.csv"
    )
    path.write_bytes(text.replace("\n", saved[1]).encode(saved[0]))
    if name == "map":
        shutil.copy(ROOT / "config/maps/hall.png", ".")
    found = READERS[name][1](path)
    pieces = found if isinstance(found, list | tuple) else [found]
    return [number for each in pieces if each is not None for number in np.ravel(each).tolist()]


@pytest.mark.parametrize("name", TABLES)
@few
@given(
    SAVED,
    st.sampled_from([",.", ";.", ";,", "\t.", "\t,"]),
    st.sampled_from(["", "Données du mardi\n", "# a note\n"]),
    st.sampled_from([str, str.upper, str.title]),
    st.sampled_from(["{}", '"{}"', " {} "]),
)
def test_a_table_is_the_same_however_it_is_saved(name, saved, marks, title, case, cell):
    clean = TABLES[name][0]
    rows = [
        case(line).replace(".", marks[1]).split("|")
        for line in clean.replace(",", "|").splitlines()
    ]
    text = title + "".join(marks[0].join(map(cell.format, row)) + "\n" for row in rows)
    assert read(name, text, saved) == read(name, clean)


@pytest.mark.parametrize("name", DOCUMENTS)
@settings(few, max_examples=10)
@given(SAVED, st.sampled_from(["", "---\n", "# café\n"]))
def test_a_document_is_the_same_however_it_is_saved(name, saved, title):
    clean = DOCUMENTS[name][0]
    assert read(name, title + clean, saved) == read(name, clean)


@pytest.mark.parametrize("name", READERS)
@settings(few, max_examples=50)
@given(
    st.lists(
        st.tuples(st.integers(0, 999), st.integers(0, 9), st.sampled_from(PIECES)),
        min_size=1,
        max_size=3,
    )
)
def test_a_damaged_file_gives_finite_numbers_or_a_refusal(name, edits):
    text = READERS[name][0]
    for place, length, piece in edits:
        at = place % len(text)
        text = text[:at] + piece + text[at + length :]
    with suppress(InputError):
        assert all(map(math.isfinite, read(name, text)))


@settings(few, max_examples=100)
@given(
    st.lists(st.sampled_from([*PIECES, ":", "..", "+-", "1", "9e99"]), max_size=5), st.booleans()
)
def test_any_values_of_a_sweep_give_cases_or_a_refusal(pieces, drawn):
    flag = [f"terrain.mu={''.join(pieces)}"]
    with suppress(InputError):
        assert (parse_plan([], flag, 2, 0) if drawn else parse_plan(flag, [], None, 0)).cases()


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("track", "\n10,", "\n#N/A,", ":3: x_m: expected a number, got '#N/A'"),
        ("tire points", "2500.5", "#DIV/0!", ":3: fz_n: expected a number, got '#DIV/0!'"),
        ("tire points", "alpha_rad", "kappa", "two columns are named kappa"),
        ("cones", "blue,3", "синий,3", ":5: unknown tag 'синий'"),
        ("cones", "blue,3", "car_start,3", ":5: a second car_start row"),
    ],
)
def test_what_could_be_misread_is_refused(name, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(name, TABLES[name][0].replace(old, new))


@pytest.mark.parametrize(("heading", "unit"), [("yaw", 1), ("Direction (°)", math.pi / 180)])
def test_the_start_among_cones_has_the_unit_of_its_heading(heading, unit):
    cones = read_cones(write("cones.csv", CONES.replace("direction", heading)))
    assert cones.start == (0.5, 0, pytest.approx(0.25 * unit))


def test_a_column_of_tire_points_that_is_not_read_is_named(vdsim):
    points = write("points.csv", "fz_n,slip_angle\n4000,0.1\n")
    assert "not read: slip_angle" in vdsim("tire", "eval", "tire.slick", points).err


def test_a_maps_numbers_may_be_in_quotes():
    text = DOCUMENTS["map"][0].replace("-12", "'-12'").replace("trinary", "Trinary")
    assert read("map", text) == [-12, -3, 0]
