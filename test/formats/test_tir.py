"""Reading .tir files, and `vdsim tire` and `vdsim catalog import` on them."""

import io
import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pytest import approx

from support.commands import read_log, write
from support.driving import SYNTHETIC_TIR, reference
from support.pages import Parsed
from vdsim_ros import InputError, Tire
from vdsim_ros.analysis.tire_curves import steady_forces
from vdsim_ros.formats.tir import read_tir
from vdsim_ros.spec.scene.resolve import load_scene

TEXT = SYNTHETIC_TIR.read_text()
TABLES = [
    "chrono_185_80R14",
    "chrono_citybus",
    "chrono_sedan",
    "chrono_truck_60psi",
    "chrono_truck_95psi",
    "mfeval_mf52",
    "mfeval_mf61",
    "vdsim_sample_pac02",
]
in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def with_line(key, line):
    return write("tire.tir", re.sub(rf"(?m)^{key} =.*$", line, TEXT))


@pytest.mark.parametrize(
    ("name", "table"),
    [*zip(TABLES, TABLES, strict=True), ("derived_185_80R14_mm_kN_deg", TABLES[0])],
)
def test_every_reference_table_is_matched(vdsim, name, table):
    points = reference(f"tires/{table}.csv")
    outcome = vdsim("tire", "eval", reference(f"tires/{name}.tir"), points)
    ours, theirs = (
        np.genfromtxt(each, delimiter=",", names=True)
        for each in (io.StringIO(outcome.out), points)
    )
    for column, bound in {"fx_n": 0.1, "fy_n": 0.1, "mz_nm": 0.01}.items():
        known = ~np.isnan(theirs[column])
        assert ours[column][known] == approx(theirs[column][known], abs=bound)


def test_without_combined_coefficients_forces_keep_to_the_ellipse_and_that_is_said_once(vdsim):
    with_line("RBX1", "")
    tire = Tire.preset("magic_formula").set({"tir_path": Path("tire.tir").absolute()}).checked()
    slips = np.linspace(-0.5, 0.5, 101)
    fx, fy, _ = steady_forces(tire, 4000, slips[:, None], slips)
    assert 0.98 < np.hypot(fx / 1.12, fy / 1.01).max() / 4000 < 1.015
    flags = (
        "--set",
        "parts.tire=magic_formula",
        "--set",
        "tire.tir_path=tire.tir",
        "--duration",
        0.1,
    )
    assert vdsim("run", "two_vehicle_race", *flags).err.count("friction ellipse") == 1


def test_an_override_scales_the_peak_and_leaves_the_slope(vdsim):
    write("points.csv", "fz_n;alpha_rad\n4000;0,0001\n4000;-0,0001\n4000;0,12")
    flags = [word for key in ("LHY", "LVY") for word in ("--set", f"tir_overrides.{key}=0")]
    dry, wet = (
        np.genfromtxt(
            io.StringIO(vdsim("tire", "eval", "magic_formula", "points.csv", *flags, *more).out),
            delimiter=",",
            names=True,
        )["fy_n"]
        for more in ((), ("--set", "tir_overrides.lmuy=0.65"))
    )
    assert wet[:2] == approx(dry[:2], rel=1e-4)
    assert -wet[2] == approx(0.65 * 1.01 * 4000, rel=0.01)


@st.composite
def respellings(draw):
    random, lines = draw(st.randoms(use_true_random=True)), []
    for line in TEXT.splitlines():
        key, equals, value = line.partition(" = ")
        if equals and "'" not in value:
            number = float(value)
            value = random.choice(
                [
                    value,
                    f"{number:+.17e}",
                    f"{number:.17E}".replace("E", "D"),
                    repr(number).replace("0.", ".", value.startswith("0.") * 1),
                ]
            )
        gap = random.choice(["", " ", "\t", "   "])
        line = f"{gap}{key}{gap}={gap}{value}{gap}" if equals else line
        lines.append(
            random.choice([str.upper, str.lower, str])(line)
            + random.choice(["", " $ PDY1 = '9' é", "! [SHAPE]"])
        )
        lines += random.choice([[], [], [""], ["!PCX1 = 7"], ["UNKNOWN_KEY ="]])
    ending, encoding = (
        draw(st.sampled_from(["\n", "\r\n", "\r"])),
        draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])),
    )
    return ending.join([*lines, "[SHAPE]", "{radial width}", " 1.0 0.0"]).encode(encoding)


@in_one_folder
@given(respellings())
def test_any_legal_respelling_is_the_same_tire(content):
    Path("tire.tir").write_bytes(content)
    assert read_tir(Path("tire.tir")).values == read_tir(SYNTHETIC_TIR).values


@in_one_folder
@given(
    st.lists(
        st.tuples(
            st.integers(0, len(TEXT)),
            st.integers(0, 30),
            st.binary(max_size=6) | st.from_regex(rb"[-=.\d\n]{1,6}", fullmatch=True),
        ),
        max_size=4,
    )
)
def test_other_bytes_give_an_error_or_a_tire_with_finite_forces(edits):
    content = TEXT.encode()
    for at, length, new in edits:
        content = content[:at] + new + content[at + length :]
    Path("tire.tir").write_bytes(content)
    with suppress(InputError):
        tire = Tire.preset("magic_formula").set({"tir_path": Path("tire.tir").absolute()}).checked()
        assert np.isfinite(steady_forces(tire, [0, 4000, 1e5], 0.1, -0.2, 0.05)).all()


@pytest.mark.parametrize(
    ("key", "line", "cause"),
    [
        ("PDX1", "PDX1 = 1,12", r"tire.tir:\d+: PDX1: expected a number, got '1,12'"),
        ("FNOMIN", "", "FNOMIN: missing"),
        ("FITTYP", "FITTYP = 70", r":\d+: FITTYP: expected a Magic Formula version"),
        ("PKY1", "PKY1 = 19", "PKY1: expected a negative cornering stiffness"),
        ("LENGTH", "LENGTH = 'furlong'", r":\d+: LENGTH: unknown unit"),
        ("PDX2", "PDX1 = 3", r"PDX1: line \d+ gives it another value"),
        (r"[PQRS]\w+", "PROPERTY_FILE_FORMAT = 'FTIRE'", "'FTIRE' is not a Magic Formula tire"),
    ],
)
def test_a_bad_file_is_refused_with_its_line_and_key(vdsim, key, line, cause):
    outcome = vdsim("check", with_line(key, line))
    assert outcome.status == 2
    assert re.search(cause, outcome.err)


def test_an_unknown_override_is_refused():
    with pytest.raises(InputError, match="unknown coefficient 'LMUI'; did you mean"):
        Tire.preset("magic_formula").set({"tir_overrides.LMUI": 1})


def test_an_imported_tire_has_its_belt_and_stays_out_of_the_run_folder(vdsim):
    write("Secret Tire.tir", TEXT)
    assert vdsim("catalog", "import", "Secret Tire.tir").status == 0
    assert vdsim("catalog", "import", "Secret Tire.tir").status == 2
    Path("Secret Tire.tir").unlink()
    belt = Tire.preset("secret_tire").checked().belt
    assert (belt.enabled, belt.sigma_long) == (True, approx(22 * 4000 / 480e3, rel=1e-3))

    flags = ("run", "two_vehicle_race", "--duration", 1, "--set", "parts.tire=secret_tire")
    assert (
        vdsim(*flags, "-o", "out").status
        == vdsim("run", "out/scene.yaml", "-o", "again").status
        == 0
    )
    assert (read_log("again/sedan.csv")["x"] == read_log("out/sedan.csv")["x"]).all()
    assert not any(b"PDY1" in path.read_bytes() for path in Path("out").rglob("*.*"))
    vdsim(*flags, "--set", "tire.tir_copy=true", "-o", "shared")
    assert Path("shared/files/tire.secret_tire.tir").read_text() == TEXT
    assert vdsim("run", "shared/scene.yaml", "-o", "shared", "--overwrite").status == 0
    assert Path("shared/files/tire.secret_tire.tir").read_text() == TEXT
    assert vdsim(*flags, "-o", "shared", "--overwrite").status == 0
    assert not any(b"PDY1" in path.read_bytes() for path in Path("shared").rglob("*.*"))

    next(Path("home").rglob("*.tir")).write_text(TEXT + "LMUY = 2")
    assert "is not the file that was recorded" in vdsim("run", "out/scene.yaml").err


def test_no_value_of_a_users_file_is_written_into_the_resolved_scene(vdsim):
    write("mine.tir", TEXT)
    write("mine.yaml", "id: tire.mine\nbody: {tir_path: mine.tir, rolling_radius: {D: 0.3}}")
    flags = "--duration", 0.1, "--set", "parts.tire=mine.yaml", "--bag", "-o", "out"
    assert vdsim("run", "single_vehicle", *flags).status == 0
    for scene in ("out/scene.yaml", "out/bag/scene.yaml"):
        text = Path(scene).read_text()
        assert not re.search(r"vertical_stiffness|sigma_lat|nominal_pressure|growth| B:", text)
        assert load_scene(scene).fleet[0].parts.tire_rear == Tire.preset("mine.yaml").checked()


def test_several_tires_are_drawn_on_one_page(vdsim):
    assert (
        vdsim("tire", "plot", "default_pacejka", write("<b>.tir", TEXT), "--load", 4000).status == 0
    )
    page = Parsed("tires.html")
    assert "b" not in page.tags and "Combined envelope" in page.chart_texts
    assert [row[:3] for row in page.rows[1:]] == [
        ["default_pacejka", "4000", "1.083"],
        ["<b>.tir", "4000", "1.123"],
    ]
    assert vdsim("tire", "plot", "slick").status == 2
