"""A .tir file's foreign sections are ignored whole, and overrides come before its checks."""

import re

import pytest
from pytest import approx

from support.commands import write
from support.driving import DATA
from vdsim_ros import InputError, Tire
from vdsim_ros.formats.tir import read_tir

PLAIN = (DATA / "tir_override.tir").read_text().replace("QCZ1 = 12", "QCZ1 = 1.2")
FOREIGN = """
    WIDTH = 0.45
    FNOMIN = 'heavy'
    LENGTH = 'furlong'
    LMUY = 0.1
    FITTYP = 3
    TYRESIDE = 'RIGHT'
    FE_METHOD = 'YES'
    QSX1 = 1
"""


def fy(vdsim, path, *overrides):
    flags = [word for each in overrides for word in ("--set", f"tir_overrides.{each}")]
    outcome = vdsim("tire", "eval", path, DATA / "tir_points.csv", *flags)
    assert outcome.status == 0, outcome.err
    return float(outcome.out.splitlines()[1].split(",")[4])


def test_the_override_and_the_vendors_section_give_the_same_force(vdsim):
    assert fy(vdsim, DATA / "tir_override.tir", "QCZ1=1.2") == approx(-829.51, abs=0.005)
    assert fy(vdsim, DATA / "tir_vendor_section.tir") == approx(-829.51, abs=0.005)


@pytest.mark.parametrize("heading", ["[RIG]", "[ test_model ] $ ours", "[RIG]\n(UNITS)", "[SHAPE]"])
@pytest.mark.parametrize("before", ["[UNITS]", "[VERTICAL]", "[END]"])
def test_nothing_in_a_foreign_section_has_any_effect(heading, before):
    plain = read_tir(write("plain.tir", PLAIN))
    tir = read_tir(write("a.tir", (PLAIN + "[END]").replace(before, heading + FOREIGN + before)))
    assert (tir.values, tir.right_side, tir.asks_ellipse) == (plain.values, False, False)
    assert tir.ignored == ()


@pytest.mark.parametrize(
    "text",
    [
        PLAIN.replace("_COEFFICIENTS", "").replace("[DIMENSION]", "[ Dimensions ]"),
        PLAIN.replace("_COEFFICIENTS", " coefficients"),
        re.sub(r"\[.*\]", "", PLAIN),
    ],
)
def test_our_sections_are_read_under_their_other_spellings_or_with_no_heading(text):
    assert read_tir(write("a.tir", text)).values == read_tir(write("plain.tir", PLAIN)).values


def test_a_value_that_is_lost_with_a_misspelt_section_is_named(vdsim):
    outcome = vdsim("check", write("a.tir", PLAIN + "[SCALLING]\nLMUY = 0.6"))
    assert "[SCALLING] is not a section that we read, so its LMUY had no effect" in outcome.err
    outcome = vdsim("check", write("b.tir", PLAIN.replace("[VERTICAL]", "[VERTIKAL]")))
    assert re.search(r"error: .*FNOMIN: missing.*\[VERTIKAL\] is not a section", outcome.err)


@pytest.mark.parametrize(
    ("old", "new", "overrides"),
    [
        ("FNOMIN = 800", "", ["FNOMIN=800"]),
        ("PDY1 = 1.5", "PDY1 = 1,5", ["pdy1=1.5"]),
        ("PDY1 = 1.5", "PDY1 = 1.5\nPDY1 = 2", ["PDY1=1.5"]),
        ("FITTYP = 61", "FITTYP = 70", ["FITTYP=61"]),
        ("FITTYP = 61", "FITTYP = 6", ["PKY4=2", "FITTYP=61"]),
        ("RADIUS = 0.23", "RADIUS = 9", ["UNLOADED_RADIUS=0.23"]),
        ("PKY1 = -30\nPKY2 = 1.8", "PKY1 = 0\nPKY2 = 0", ["PKY1=-30", "PKY2=1.8"]),
        ("", "", ["PKY1=30", "PKY4=-2"]),
        ("", "", ["PCY1=5.6", "LCY=0.25"]),
    ],
)
def test_all_overrides_are_in_place_before_anything_is_checked(vdsim, old, new, overrides):
    path = write("a.tir", PLAIN.replace(old, new))
    assert fy(vdsim, path, *overrides) == approx(-829.51, abs=0.005)


def test_a_part_that_mends_its_file_is_checked_imported_driven_and_stored(vdsim):
    body = f"{{tir_path: {DATA / 'tir_override.tir'}, tir_overrides: {{QCZ1: 1.2}}}}"
    part = write("mine.yaml", f"id: tire.mine\nbody: {body}")
    assert vdsim("check", part).status == vdsim("catalog", "import", part).status == 0
    entry = "{name: a, blueprint: formula_student, parts: {tire: mine}}"
    scene = write("scene.yaml", f"duration: 0.01\nfleet: [{entry}]")
    assert vdsim("run", scene, "-o", "out").status == vdsim("check", "out/scene.yaml").status == 0


def test_a_wrong_value_is_blamed_on_whichever_gave_it():
    tire = Tire.preset("magic_formula")
    with pytest.raises(InputError, match=r"^Tire.set: .*QCZ1: expected at most 3"):
        tire.set({"tir_overrides": {"LMUY": 0.9, "QCZ1": 12}})
    with pytest.raises(InputError, match=r"^\S*tir_override.tir:23: QCZ1"):
        tire.set({"tir_path": DATA / "tir_override.tir", "tir_overrides.LMUY": 0.9})


def test_a_negative_use_mode_mirrors_as_an_override_too():
    assert read_tir(write("a.tir", PLAIN), {"USE_MODE": -4}).right_side
