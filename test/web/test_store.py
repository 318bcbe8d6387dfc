"""Saving scenes and parts, uploads, and opening files from anywhere."""

import io
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from support.example_scenarios import SCENARIOS
from vdsim_ros.errors import Conflict, InputError
from vdsim_ros.folders import share_folder
from vdsim_ros.spec.catalog.browse import clone_entry, open_entry
from vdsim_ros.spec.catalog.editing import edit_entry, revision_of, save_entry
from vdsim_ros.spec.catalog.index import built_in
from vdsim_ros.spec.core import source
from vdsim_ros.spec.core.yaml_text import read_yaml
from vdsim_ros.spec.scene.resolve import load_scene
from vdsim_ros.web import store
from vdsim_ros.web.session import WorkbenchSession, resolve

CONFIG = share_folder() / "config"
CUT_IN = (SCENARIOS / "cut_in.xosc").read_text()
ROAD = "../../config/roads/straight.xodr"
CATALOGS = {f"catalog/{each.name}": each.read_bytes() for each in (SCENARIOS / "catalog").iterdir()}
HALL = {name: (CONFIG / "maps" / name).read_bytes() for name in ("hall.yaml", "hall.png")}
SCENE = "# Größe\nversion: 3\nduration: 1e1  # s\nfleet: [{name: a, blueprint: sedan}]\n"


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_an_import_keeps_its_comments_when_it_is_saved(encoding):
    draft = store.imported("My scene.yaml", SCENE.replace("\n", "\r\n").encode(encoding))
    store.save_draft(replace(draft, document=draft.document | {"seed": 2}))
    assert store.open_draft("My_scene").text == SCENE + "seed: 2\n"


def test_a_part_keeps_its_comments_and_is_checked():
    path = clone_entry("drivetrain.formula_student", "mine")
    path.write_text(text := path.read_text().replace("80000", "8e4  # the rules' limit"))
    revision = edit_entry("drivetrain.mine", {"body": {"efficiency": 0.5}}, revision_of(path))
    assert path.read_text() == text.replace("0.94", "0.5")
    document = read_yaml(path).plain()
    del document["body"]["efficiency"]
    revision = save_entry("drivetrain.mine", document, revision)
    assert path.read_text() == text.replace("  efficiency: 0.94\n", "")
    with pytest.raises(InputError, match="layout"):
        save_entry("drivetrain.mine", document | {"body": {}}, revision)


def test_saved_scenes_and_clones_load_after_the_installation_has_moved(tmp_path, monkeypatch):
    for name in built_in("scene"):
        assert str(share_folder()) not in store.scene_text(store.open_draft(name))
    for name in ("hills", "yard", "nav2", "formula_student"):
        store.save_draft(replace(store.open_draft(name), name=f"my_{name}"))
    clone = clone_entry("tire.magic_formula", "mine", tmp_path / "mine.yaml")
    for folder in ("config", "catalog"):
        shutil.copytree(share_folder() / folder, tmp_path / "moved" / folder)
    monkeypatch.setattr(source, "share_folder", lambda: tmp_path / "moved")
    found = [
        load_scene("my_hills").terrain.file,
        load_scene("my_yard").obstacles.scenery[0].file,
        load_scene("my_nav2").obstacles.map.image,
        load_scene("my_formula_student").obstacles.cones,
        open_entry(str(clone)).values.tir_path,
    ]
    assert all(Path(each).is_relative_to(tmp_path / "moved") for each in found)


@pytest.mark.parametrize("share", [share_folder(), "/gone/share/vdsim_ros"])
def test_a_scene_with_a_path_of_an_installation_opens(share):
    store.scene_folder().mkdir(parents=True)
    store.scene_path("old").write_text(f"{SCENE}map: {share}/config/maps/hall.yaml\n")
    document = store.open_draft("old").document
    assert document["map"] == "package://vdsim_ros/config/maps/hall.yaml"
    assert document["map"] in store.files_of("map") and resolve(document).obstacles.map


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.exe", b"", "a.exe: type: "),
        ("a.zip", zipped({"a.txt": ""}), "a.zip: type: "),
        ("a.csv", lambda: bytes(33 * 2**20), "a.csv: size: "),
        ("a.zip", lambda: zipped(dict.fromkeys(map(str, range(10_001)), "")), "a.zip: size: "),
        ("a.zip", b"PK", "a.zip: content: "),
        ("a.zip", zipped({"../a.csv": "1,2"}), "content: .* leads out"),
        ("a.xodr", b"<a", "a.xodr: content: "),
        ("a.osm", b"<a", "a.osm: content: "),
        ("a.yaml", HALL["hall.yaml"], "content: .* image hall.png is missing; .* .zip"),
        ("a.xosc", CUT_IN.encode(), "content: .* catalog folder catalog is missing; .* .zip"),
        ("a.zip", zipped({"a.xosc": CUT_IN} | CATALOGS), "content: .* road .*straight.xodr is mis"),
        ("a.crg", b"$ROAD_CRG_FILE\nb.crg\n$\n", "content: it includes"),
        ("a.crg", "$ROAD_CRG_FILE\nb.crg\n$\n".encode("utf-16"), "content: it includes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_says_what_is_wrong_and_stores_nothing(name, content, words):
    with pytest.raises(InputError, match=words):
        store.add_file(name, content() if callable(content) else content)
    assert not list(store.scene_folder().glob("files/*"))


def test_what_an_upload_names_stays_inside_the_data_folder(tmp_path):
    shutil.copytree(SCENARIOS / "catalog", tmp_path / "catalog")
    road, image = (
        shutil.copy(CONFIG / e, tmp_path) for e in ("roads/straight.xodr", "maps/hall.png")
    )
    inside = CUT_IN.replace(ROAD, str(CONFIG / "roads/straight.xodr"))
    folder = store.scene_folder() / "files"
    shutil.copytree(SCENARIOS / "catalog", folder / "catalog")
    for key, name, text in [
        ("scenario", "a.xosc", CUT_IN.replace(ROAD, str(road))),
        ("scenario", "b.xosc", inside.replace('path="catalog"', f'path="{tmp_path}/catalog"')),
        ("map", "c.yaml", HALL["hall.yaml"].decode().replace("hall.png", str(image))),
    ]:
        with pytest.raises(InputError, match="is missing"):
            store.add_file("all.zip", zipped({name: text} | CATALOGS))
        (folder / name).write_text(text)
        fleet = [{"name": "ego", "blueprint": "sedan"}]
        with pytest.raises(InputError, match="outside the data folder"):
            resolve({key: f"files/{name}", "fleet": fleet})


def test_an_archive_is_one_folder_that_is_replaced_only_on_request():
    assert store.add_file("m.zip", zipped(HALL | {"old.txt": ""})) == "files/m/hall.yaml"
    with pytest.raises(Conflict):
        store.add_file("m.zip", zipped(HALL))
    assert store.add_file("m.zip", zipped(HALL), replace=True) in store.files_of("map")
    assert {each.name for each in store.scene_folder().glob("files/m/*")} == set(HALL)


def test_a_table_is_offered_only_as_what_it_can_be():
    table = store.add_file("pedals.csv", b"t,throttle\n0,0\n1,1\n")
    cones = store.add_file("cones.csv", (CONFIG / "tracks/autocross.csv").read_bytes())
    assert table in store.files_of("table") and list(store.files_of("track")) == [cones]
    assert cones in store.files_of("cones") and table not in store.files_of("cones")
    with pytest.raises(InputError, match="content"):
        store.add_file("pedals.csv", b"t,throttle\n0,0\n1,1\n", kind="track")


def test_an_imported_scenario_plays_and_never_replaces_another():
    files = CATALOGS | {"r.xodr": (CONFIG / "roads/straight.xodr").read_bytes()}
    text = CUT_IN.replace(ROAD, "r.xodr")
    first = store.imported("s.zip", zipped(files | {"a.xosc": text}))
    second = store.imported("s.zip", zipped(files | {"a.xosc": text.replace('"Ego"', '"Car"')}))
    assert first.document["scenario"] == {"file": "files/s/a.xosc"}
    assert second.document["scenario"] == {"file": "files/s_2/a.xosc", "ego": "none"}
    assert [each.name for each in WorkbenchSession(first).now.player.simulation.scene.fleet] == [
        "Ego"
    ]
    assert not resolve(second.document).fleet


@pytest.mark.parametrize("path", sorted(SCENARIOS.glob("*.xosc")), ids=lambda path: path.stem)
def test_a_scenario_opens_from_its_path(path):
    draft = store.draft_from_path(path)
    assert resolve(draft.document).scenario.tree == load_scene(path).scenario.tree
    assert store.draft_from_path(path) == draft and store.save_draft(draft).revision


def test_a_scene_opens_from_its_path_with_all_that_it_needs(tmp_path):
    shutil.copytree(CONFIG / "maps", (project := tmp_path / "project") / "maps")
    clone_entry("sedan", "car", project / "car.yaml")
    text = SCENE.replace("sedan", "car.yaml") + "map: maps/hall.yaml  # indoors\n"
    (project / "mine.yaml").write_text(text)
    draft = store.draft_from_path(project / "mine.yaml")
    shutil.rmtree(project)
    assert "map: files/mine/maps/hall.yaml  # indoors" in store.scene_text(draft)
    assert resolve(draft.document).fleet[0].blueprint == "car"
