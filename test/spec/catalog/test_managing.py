import errno
from pathlib import Path

import pytest

from support.commands import write
from support.driving import ROOT
from vdsim_ros.errors import Conflict, InputError, InUse, NotFound, Taken
from vdsim_ros.spec.catalog import transaction
from vdsim_ros.spec.catalog.browse import clone_entry, open_entry
from vdsim_ros.spec.catalog.importing import import_file
from vdsim_ros.spec.catalog.index import Catalog
from vdsim_ros.spec.catalog.managing import remove, rename, renamed_references
from vdsim_ros.spec.catalog.usage import Item, users_of
from vdsim_ros.spec.core.yaml_text import read_yaml
from vdsim_ros.spec.scene.resolve import load_scene

OWN, SCENES = Path("home/packages/user"), Path("home/scenes")
WET, CAR, TRIP = Item("entry", "tire.wet"), Item("entry", "car"), Item("scene", "trip")
TIR = ROOT / "catalog/parts/tire/synthetic.tir"
TRIP_TEXT = """\
description: car  # wet, or tire.wet
fleet:
    -   name: car
        blueprint:   "car"   # mine
    -   {name: wet, blueprint: sedan, parts: {tire_rear: {extends: wet}}}
"""


@pytest.fixture(autouse=True)
def garage(own_home):
    write(OWN / "tire.wet.yaml", "id: tire.wet # rain\nextends: slick\nbody: {lateral: {D: 0.6}}\n")
    write(OWN / "car.yaml", "id: car\nextends: sedan\nparts: {tire: tire.wet}  # all four\n")
    write(SCENES / "trip.yaml", TRIP_TEXT)


def stored():
    files = [each for each in Path("home").rglob("*") if each.is_file() and each.name != ".lock"]
    return {each: each.read_bytes() for each in files}


@pytest.mark.parametrize(
    "entry",
    [
        "blueprint: van, parts: {tire_front: wet}",
        "blueprint: {extends: van, parts: {tire: {extends: tire.wet}}}",
        "blueprint: van, parts: {tire: ../packages/user/tire.wet.yaml}",
        "blueprint: van, parts: {tire: HOME/packages/user/tire.wet.yaml}",
    ],
)
@pytest.mark.parametrize("new", ["damp", "none", "123"])
def test_each_spelling_of_a_reference_is_found_and_renamed(entry, new):
    entry = entry.replace("HOME", str(Path("home").absolute()))
    path = write(SCENES / "other.yaml", f"fleet: [{{name: ego, {entry}}}]")
    draft, before = read_yaml(path).plain(), load_scene("other").fleet[0].parts
    assert rename(WET, new) == [CAR, Item("scene", "other"), TRIP]
    assert load_scene("other").fleet[0].parts == before
    assert renamed_references(draft, "scene", WET, new) == read_yaml(path).plain() != draft


def test_names_and_descriptions_are_no_references_and_an_invalid_file_still_has_some():
    write(SCENES / "alike.yaml", "description: wet\nfleet: [{name: wet, parts: {brakes: wet}}]")
    write(SCENES / "invalid.yaml", "rate: -1\nfleet: [3, {parts: {tire: wet}, track: [1]}]")
    write(SCENES / "torn.yaml", "fleet: [")
    assert users_of(WET) == [CAR, Item("scene", "invalid"), TRIP]
    assert users_of(Item("entry", "tire.slick")) == [WET]
    assert users_of(Item("entry", "tire.slick"), indirect=True)[:2] == [WET, CAR]


def test_renaming_changes_no_other_character():
    (SCENES / "trip.yaml").write_bytes(TRIP_TEXT.replace("\n", "\r\n").encode())
    assert rename(CAR, "taxi") == [TRIP]
    expected = TRIP_TEXT.replace('"car"', '"taxi"').replace("\n", "\r\n")
    assert (SCENES / "trip.yaml").read_bytes().decode() == expected
    assert (OWN / "taxi.yaml").read_text().startswith("id: taxi\nextends: sedan\nparts: {tire: t")
    assert not (OWN / "car.yaml").exists()


def test_a_name_that_shares_an_anchor_with_a_reference_stays():
    write(SCENES / "trip.yaml", "fleet: [{name: &both car, blueprint: *both}]")
    rename(CAR, "taxi")
    assert [(each.name, each.blueprint) for each in load_scene("trip").fleet] == [("car", "taxi")]


def test_a_tir_file_goes_with_its_part():
    import_file(TIR, "measured")
    overrides = "{tire.tir_path: ../packages/user/tire.measured.tir}"
    fleet = f"[{{name: a, blueprint: van, parts: {{tire: measured}}, overrides: {overrides}}}]"
    write(SCENES / "rig.yaml", f"fleet: {fleet}")
    rename(Item("entry", "tire.measured"), "rig")
    assert load_scene("rig").fleet[0].parts.tire_rear.tir_path.endswith("user/tire.rig.tir")
    assert [each.name for each in OWN.glob("*.tir")] == ["tire.rig.tir"]
    remove(Item("entry", "tire.rig"), force=True)
    assert sorted(each.name for each in OWN.iterdir()) == ["car.yaml", "tire.wet.yaml"]


def test_an_uploaded_folder_is_followed_from_every_key_that_names_a_file():
    write(SCENES / "files/town/map.yaml", "image: map.pgm")
    write(SCENES / "files/outer.yaml", "image: town/map.pgm")
    text = """\
        road: {file: files/town/a.osm}
        terrain: {file: files/town/a.png, road: files/town/a.osm}
        scenario: files/town/a.xosc
        map: files/town/map.yaml
        cones: files/town/a.csv
        scenery: [files/town/a.obj, {file: files/town/b.obj}, files/township.obj]
        actors: [{recorded: files/town/b.csv}]
        fleet: [{track: files/town/c.csv, driver: {file: files/town/d.csv}}]
        """
    before = write(SCENES / "city.yaml", text).read_text()
    users = rename(Item("upload", "files/town"), "city")
    assert users == [Item("scene", "city"), Item("upload", "files/outer.yaml")]
    assert (SCENES / "city.yaml").read_text() == before.replace("/town/", "/city/")
    assert (SCENES / "files/city/map.yaml").read_text() == "image: map.pgm"


def test_what_is_in_use_is_removed_only_by_force():
    with pytest.raises(InUse, match=r"tire\.wet is used by the blueprint car, the scene trip"):
        remove(WET)
    remove(TRIP)
    remove(WET, force=True)
    assert list(stored()) == [OWN / "car.yaml"]


@pytest.mark.parametrize(
    ("item", "refusal"),
    [
        (Item("entry", "sedan"), Conflict),
        (Item("entry", "cab"), Conflict),
        (Item("scene", "hills"), Conflict),
        (Item("scene", "linked"), Conflict),
        (Item("upload", "files/linked"), Conflict),
        (Item("upload", "files/linked/kept.yaml"), NotFound),
        (Item("upload", "files/.."), NotFound),
        (Item("scene", "../packages/user/car"), NotFound),
        (Item("entry", "user/../../../outside/kept.yaml"), NotFound),
    ],
)
def test_only_the_users_own_items_are_changed(item, refusal):
    kept = write("outside/kept.yaml", "id: kept").absolute()
    write("home/packages/team/cab.yaml", "id: cab\nextends: sedan")
    (SCENES / "files").mkdir()
    (SCENES / "files/linked").symlink_to(kept.parent)
    (SCENES / "linked.yaml").symlink_to(kept)
    before = stored()
    with pytest.raises(refusal):
        remove(item, force=True)
    with pytest.raises(refusal):
        rename(item, "other", replace=True)
    assert stored() == before and kept.exists()


@pytest.mark.parametrize(
    ("item", "name", "replace", "refusal", "words"),
    [
        (CAR, "cab", False, Taken, "already the id"),
        (CAR, "van", True, Conflict, "built in"),
        (CAR, "../up", False, InputError, "has no dot"),
        (CAR, "misnamed", True, Conflict, "holds cab"),
        (Item("entry", "cab"), "car", True, Conflict, "cannot replace"),
        (WET, "brakes.wet", False, InputError, "begins with 'tire.'"),
        (WET, "csv", False, InputError, "taken for a file"),
        (WET, "damp", False, InUse, "in the pack team"),
        (TRIP, "hills", True, InputError, "built-in name"),
        (TRIP, "/tmp/trip", False, InputError, "letters"),
        (Item("upload", "files/a.xodr"), "b.png", False, InputError, "ends in .xodr"),
        (Item("upload", "files/a.xodr"), "b.xodr", False, InUse, "files/a.xosc"),
    ],
)
def test_a_refused_rename_changes_nothing(item, name, replace, refusal, words):
    write(OWN / "misnamed.yaml", "id: cab\nextends: car")
    write("home/packages/team/bus.yaml", "id: bus\nextends: van\nparts: {tire: wet}")
    write(SCENES / "files/a.xodr", "<OpenDRIVE/>")
    write(SCENES / "files/a.xosc", '<LogicFile filepath="a.xodr"/>')
    before = stored()
    with pytest.raises(refusal, match=words):
        rename(item, name, replace)
    assert stored() == before


def test_a_rename_that_cannot_be_written_is_undone(monkeypatch):
    def write_one(files):
        next(iter(files)).write_text("half")
        raise OSError(errno.EACCES, "Permission denied")

    before = stored()
    monkeypatch.setattr(transaction, "write_together", write_one)
    with pytest.raises(InputError, match="Permission denied"):
        rename(WET, "damp")
    assert stored() == before


def test_a_rename_replaces_when_asked():
    clone_entry("tire.slick", "dry")
    assert rename(Item("entry", "tire.dry"), "wet", replace=True) == []
    assert open_entry("car").values.tire_front == open_entry("tire.slick").values


def test_a_clone_keeps_comments_and_a_failed_replacement_loses_nothing():
    assert "tire.wet}  # all four" in clone_entry("car", "cab").read_text()
    assert "# rain" in clone_entry("tire.wet", "damp").read_text()
    write(OWN / "limo.yaml", "id: limo\nextends: car")
    before = stored()
    for source, target in (("limo", "car"), ("car", "sedan")):
        with pytest.raises(InputError, match=r"leads back|built in"):
            clone_entry(source, target, replace=True)
    with pytest.raises(InputError):
        import_file(write("torn.tir", "[MODEL]"), "wet", replace=True)
    assert stored() == before
    import_file(TIR, "wet", replace=True)
    assert open_entry("car").values.tire_front.backend == "magic_formula"


def test_of_two_files_with_one_id_the_users_own_yields_and_can_be_renamed():
    write("home/packages/zoo/car.yaml", "id: car\nextends: van")
    scene = load_scene("trip")
    assert scene.fleet[0].parts == open_entry("van").values
    assert any("several files have the id car" in each and "zoo" in each for each in scene.notes)
    assert rename(Item("entry", "user/car.yaml"), "my_car") == []
    assert Catalog().left_out == {} and open_entry("my_car").values.tire_rear.lateral.D == 0.6
