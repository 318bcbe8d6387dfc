import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.commands import write
from support.driving import ROOT
from vdsim_ros.errors import Changed, Conflict, InputError
from vdsim_ros.spec.catalog.browse import clone_entry, open_entry
from vdsim_ros.spec.catalog.editing import edit_entry, revision_of
from vdsim_ros.spec.catalog.index import pack_folder

WINTER = "id: tire.winter\nextends: tire.default_pacejka\nbody: {lateral: {D: 0.7}}\n"
TAXI = "id: taxi\nextends: sedan\nparts: {tire: tire.winter}\n"


@pytest.fixture
def cabs():
    write("cabs/parts/winter.yaml", WINTER)
    write("cabs/.git/config.yaml", "not: [a part")
    return write("cabs/taxi.yaml", TAXI).parent


def archive(files):
    with zipfile.ZipFile("cabs.zip", "w") as file:
        for name, text in files.items():
            file.writestr(name, text)
    return "cabs.zip"


def stored():
    return sorted(str(each) for each in Path("home").rglob("*.yaml"))


def test_a_dry_run_lists_the_entries_and_changes_nothing(vdsim, cabs):
    outcome = vdsim("catalog", "pack", cabs)
    assert (outcome.status, outcome.out.split()[-2:]) == (0, ["tire.winter", "taxi"])
    assert not Path("home").exists()


def test_a_pack_goes_in_out_and_in_again(vdsim, cabs):
    assert vdsim("catalog", "pack", cabs, "--install").status == 0
    assert ["cabs", "2"] in [line.split() for line in vdsim("catalog", "packs").out.splitlines()]
    assert vdsim("catalog", "export", "cabs", "shared.zip").status == 0
    assert "exists" in vdsim("catalog", "export", "cabs", "shared.zip").err
    assert vdsim("catalog", "remove", "cabs").status == 0
    assert stored() == []
    assert "pack cabs: installed" in vdsim("catalog", "pack", "shared.zip", "--install").out
    assert open_entry("taxi").values.tire_rear.lateral.D == 0.7


def test_every_problem_is_reported_and_nothing_is_installed(vdsim, cabs):
    write("cabs/a.yaml", "id: sedan\nextends: van")
    write("cabs/twin.yaml", WINTER)
    write("cabs/heavy.yaml", "id: chassis.heavy\nextends: chassis.van\nbody: {mass: -1}")
    outcome = vdsim("catalog", "pack", cabs, "--install")
    assert outcome.status == 2
    assert "cabs/a.yaml:1: id: 'sedan' is already the id of" in outcome.err
    assert "cabs/twin.yaml:1: id: 'tire.winter' is already the id of cabs/parts/" in outcome.err
    assert "cabs/heavy.yaml:3: body.mass: expected more than 0" in outcome.err
    assert stored() == []


def test_a_pack_is_replaced_only_on_request_and_only_by_a_good_one(vdsim, cabs):
    vdsim("catalog", "pack", cabs, "--install")
    write("cabs/parts/winter.yaml", WINTER.replace("0.7", "-1"))
    assert vdsim("catalog", "pack", cabs, "--install", "--replace").status == 2
    write("cabs/parts/winter.yaml", WINTER.replace("0.7", "0.6"))
    assert "--replace" in vdsim("catalog", "pack", cabs, "--install").err
    assert open_entry("tire.winter").values.lateral.D == 0.7
    assert vdsim("catalog", "pack", cabs, "--install", "--replace").status == 0
    assert open_entry("tire.winter").values.lateral.D == 0.6


def test_a_pack_that_another_needs_is_removed_only_by_force(vdsim, cabs):
    vdsim("catalog", "pack", cabs, "--install")
    clone_entry("taxi", "my_taxi")
    assert "my_taxi would break" in vdsim("catalog", "remove", "cabs").err
    assert "your own edits" in vdsim("catalog", "remove", "user").err
    for name in ("built-in", "..", "", "cabs/parts"):
        assert vdsim("catalog", "remove", name, "--force").status == 2
    assert vdsim("catalog", "remove", "cabs", "--force").status == 0
    assert stored() == ["home/packages/user/my_taxi.yaml"]


def test_an_archive_may_wrap_its_files_in_a_folder(vdsim):
    files = {"top\\manifest.yaml": "id: fleet", "top\\w.yaml": WINTER, "__MACOSX/._w.yaml": "\0"}
    assert vdsim("catalog", "pack", archive(files), "--install").status == 0
    assert (pack_folder("fleet") / "w.yaml").is_file()


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"../out.yaml": WINTER}, "leads out of the pack"),
        ({"a\\..\\..\\out.yaml": WINTER}, "leads out of the pack"),
        ({"{here}/out.yaml": WINTER}, "leads out of the pack"),
        ({"w.yaml": "id: tire.w\nextends: {here}/private.yaml"}, "outside the data folder"),
        ({"manifest.yaml": "id: ../up", "w.yaml": WINTER}, "cannot be a pack's id"),
        ({"manifest.yaml": "version: 2", "w.yaml": WINTER}, "expected pack version 1, got 2"),
        ({"notes.txt": "nothing"}, "no parts or blueprints"),
    ],
)
def test_a_bad_archive_is_refused(vdsim, tmp_path, files, cause):
    write("private.yaml", WINTER)
    files = {
        name.format(here=tmp_path): files[name].replace("{here}", str(tmp_path)) for name in files
    }
    outcome = vdsim("catalog", "pack", archive(files), "--install")
    assert outcome.status == 2 and cause in outcome.err
    assert list(tmp_path.rglob("*.yaml")) == [tmp_path / "private.yaml"]


def test_links_other_files_and_oversized_archives_are_refused(vdsim, cabs, monkeypatch):
    assert "a folder or a .zip" in vdsim("catalog", "pack", "cabs/taxi.yaml").err
    (cabs / "link.yaml").symlink_to("taxi.yaml")
    assert "a link" in vdsim("catalog", "pack", cabs).err
    monkeypatch.setattr("vdsim_ros.spec.catalog.packs.MOST_BYTES", 1000)
    with zipfile.ZipFile("big.zip", "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("zeros.txt", "0" * 10_000)
    assert "more than" in vdsim("catalog", "pack", "big.zip").err


def test_only_the_own_pack_is_edited_and_a_bad_edit_changes_nothing():
    with pytest.raises(Conflict, match="clone it"):
        edit_entry("tire.slick", {"description": "mine"}, "")
    revision = revision_of(path := clone_entry("tire.slick", "wet"))
    for changes in ({"body": {"radius": 0}}, {"id": "tire.other"}, {"id": None}):
        with pytest.raises(InputError):
            edit_entry("tire.wet", changes, revision)
    assert revision_of(path) == revision


def test_of_edits_at_once_one_is_saved_and_the_others_are_told():
    revision = revision_of(clone_entry("tire.slick", "wet"))
    widths = [0.1, 0.2, 0.3, 0.4]
    with ThreadPoolExecutor(4) as pool:
        edits = [
            pool.submit(edit_entry, "tire.wet", {"body": {"width": each}}, revision)
            for each in widths
        ]
    outcomes = [type(each.exception()) for each in edits]
    assert outcomes.count(Changed) == 3
    assert open_entry("tire.wet").values.width == widths[outcomes.index(type(None))]


def test_imported_tires_and_their_clones_travel_with_their_files(vdsim):
    write("far/data.tir", (ROOT / "catalog/parts/tire/synthetic.tir").read_text())
    write("far/soft.yaml", "id: tire.soft\nbody: {tir_path: data.tir, tir_overrides: {LMUY: 0.5}}")
    assert vdsim("catalog", "import", "far/soft.yaml").status == 0
    assert vdsim("catalog", "clone", "tire.soft", "softer").status == 0
    assert vdsim("catalog", "export", "user", "mine.zip").status == 0
    assert vdsim("catalog", "remove", "user", "--force").status == 0
    Path("far/data.tir").unlink()
    assert vdsim("catalog", "pack", "mine.zip", "--install").status == 0
    assert open_entry("tire.softer").values.tir().values["LMUY"] == 0.5
