from pathlib import Path

import pytest

from support.commands import write
from support.driving import ROOT
from vdsim_ros.errors import Changed, InputError
from vdsim_ros.spec.catalog.usage import Item
from vdsim_ros.web import library

SCENE = {"fleet": [{"name": "ego", "blueprint": "car"}]}
FRAME = "id: chassis.frame\nextends: sedan\nbody: {mass: 1400}\n"


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


@pytest.fixture(autouse=True)
def garage(own_home):
    write("home/packages/user/chassis.frame.yaml", FRAME)
    write("home/packages/user/car.yaml", "id: car\nextends: sedan\nparts: {chassis: frame}")


def test_the_open_scene_outlives_renaming_and_removal(client):
    ok(client.post("/api/scene?name=trip", json=SCENE))
    assert client.post("/api/scene?name=trip", json=SCENE).status_code == 409
    ok(client.post("/api/scene?name=trip&replace=true", json=SCENE | {"seed": 3}))
    assert ok(client.post("/api/scene/trip/rename", json={"name": "tour"}))["name"] == "tour"
    assert ok(client.post("/api/scene/save"))["name"] == "tour"
    users = [{"kind": "scene", "name": "tour"}]
    assert ok(client.get("/api/catalog/blueprints/car/users")) == users
    refusal = client.delete("/api/catalog/blueprints/car")
    assert refusal.status_code == 409 and "the scene tour" in refusal.text
    answer = ok(client.post("/api/catalog/blueprints/car/rename", json={"name": "cab"}))
    assert answer == {"name": "cab", "updated": users}
    ok(client.delete("/api/scene/tour"))
    assert client.get("/api/scene/tour").status_code == 404
    ok(client.post("/api/scene/save"))
    saved = ok(client.get("/api/scene/tour"))["scene"]
    assert (saved["seed"], saved["fleet"][0]["blueprint"]) == (3, "cab")
    assert client.delete("/api/catalog/parts/cab?force=true").status_code == 404
    ok(client.delete("/api/catalog/blueprints/cab?force=true"))
    assert ok(client.get("/api/live"))["vehicles"]


def test_uploads_are_listed_renamed_and_removed(client):
    write("home/scenes/files/town/map.osm", "<osm/>")
    ok(client.post("/api/files/town/rename", json={"name": "city"}))
    assert ok(client.get("/api/files")) == [{"path": "files/city", "folder": True}]
    ok(client.delete("/api/files/city"))
    assert ok(client.get("/api/files")) == []
    for query, length, status in (("", 30, 201), ("", 40, 409), ("?replace=true", 50, 201)):
        file = {"file": ("line.csv", f"x,y\n0,0\n{length},0\n90,5\n")}
        assert client.post(f"/api/files{query}", files=file).status_code == status
    assert "50,0" in Path("home/scenes/files/line.csv").read_text()


def test_an_edit_names_the_users_that_it_breaks(client):
    write("home/scenes/trip.yaml", "fleet: [{name: ego, blueprint: car}]")
    write(
        "home/scenes/heavy.yaml",
        "fleet: [{name: a, blueprint: car, overrides: {chassis.mass: 900}}]",
    )
    write("home/scenes/broken.yaml", "rate: -1\nfleet: [{name: ego, blueprint: car}]")
    document, revision, _ = library.written("chassis.frame")
    assert library.broken_by("chassis.frame", document) == {}
    edit = {"revision": revision, "changes": {"body": {"mass": 50}}}
    warnings = ok(client.patch("/api/catalog/parts/chassis.frame", json=edit))["warnings"]
    assert [each.partition(" no longer")[0] for each in warnings] == [
        "the blueprint car",
        "the scene trip",
    ]
    assert "unsprung_mass" in warnings[0]
    with pytest.raises(Changed):
        library.edit("chassis.frame", {}, revision)


def test_an_unsaved_document_is_checked_and_cloned_though_its_file_is_invalid():
    write("home/packages/user/chassis.frame.yaml", FRAME.replace("1400}", "-5} # kg"))
    document = library.written("chassis.frame")[0] | {"body": {"mass": 1200}}
    assert library.preview_document("chassis.frame", document).values.mass == 1200
    for wrong, words in (("frame", "leads back"), ("/etc/a.yaml", "outside the data folder")):
        with pytest.raises(InputError, match=words):
            library.preview_document("chassis.frame", document | {"extends": wrong})
    assert library.clone("chassis.frame", "light", document=document) == "chassis.light"
    assert "# kg" in Path("home/packages/user/chassis.light.yaml").read_text()
    library.clone("chassis.light", "frame", replace=True)
    assert library.preview("car").values.chassis.mass == 1200


def test_the_notes_on_a_tir_file_reach_the_api(client):
    file = {"file": ("rig.tir", (ROOT / "test/data/tir_vendor_section.tir").read_bytes())}
    warnings = ok(client.post("/api/catalog/import", files=file))["warnings"]
    assert any(
        each.startswith("tire.rig.tir: ") and "friction ellipse" in each for each in warnings
    )
    assert client.post("/api/catalog/import", files=file).status_code == 409
    ok(client.post("/api/catalog/import?replace=true", files=file))
    write("home/packages/user/rigged.yaml", "id: rigged\nextends: sedan\nparts: {tire: rig}")
    assert ok(client.get("/api/catalog/blueprints/rigged"))["warnings"] == warnings


def test_a_file_with_a_shipped_id_is_a_warning_until_it_is_renamed(client):
    write("home/packages/user/old/mine.yaml", "id: tire.slick\nextends: rc")
    assert ok(client.get("/api/catalog/parts/tire.slick"))["pack"] == "built-in"
    assert list(library.left_out()) == [Item("entry", "user/old/mine.yaml")]
    [row] = ok(client.get("/api/catalog/left-out"))
    assert list(library.left_out().values()) == [row["warning"]]
    renamed = ok(client.post(f"/api/catalog/left-out/{row['name']}/rename", json={"name": "mine"}))
    assert renamed["name"] == "tire.mine" and library.left_out() == {}
    write("home/packages/user/torn.yaml", "id: [")
    ok(client.delete("/api/catalog/left-out/user/torn.yaml"))
    assert library.left_out() == {}
