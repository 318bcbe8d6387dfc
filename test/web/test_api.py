import io
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from support.commands import read_log, write
from vdsim_ros.spec.catalog.index import built_in
from vdsim_ros.spec.scene.resolve import load_scene
from vdsim_ros.web.session import resolve

EGO = {"name": "ego", "blueprint": "sedan"}


def ok(response):
    assert response.is_success, response.text
    return response.json()


def refused(response):
    """Its status, and its first problem's field and cause."""
    first = response.json()["detail"][0]
    return response.status_code, first["field"], first["cause"]


def ids(response):
    return [row["id"] for row in ok(response)]


def test_the_catalog_is_searched_by_type_and_words(client):
    assert {"sedan", "tire.slick", "hills"} <= set(ids(client.get("/api/catalog")))
    assert ids(client.get("/api/catalog?type=blueprint&q=1500+SEDAN")) == ["sedan"]
    parts = ids(client.get("/api/catalog/parts"))
    assert "chassis.van" in parts and all("." in each for each in parts)
    assert ids(client.get("/api/parts/registry")) == parts
    kinematics = [each for each in parts if each.startswith("susp_kinematics.")]
    assert ids(client.get("/api/suspension/list")) == kinematics != []
    scenes = ids(client.get("/api/scene/list"))
    assert ids(client.get("/api/scenario/list")) == scenes == list(built_in("scene"))
    assert "did you mean 'tire'" in refused(client.get("/api/catalog?type=tires"))[2]


def test_entries_have_the_values_that_the_command_shows(client, vdsim):
    for route in ("blueprints/sedan", "parts/tire.kinematic_fallback"):
        shown = json.loads(vdsim("catalog", "show", route.split("/")[1], "--json").out)
        assert ok(client.get(f"/api/catalog/{route}"))["values"] == shown["values"]
    assert refused(client.get("/api/catalog/parts/sedan"))[:2] == (404, "id")
    assert refused(client.get("/api/catalog/parts/tire.slik"))[:2] == (404, "id")


def test_kc_has_the_columns_that_the_command_writes(client, vdsim):
    assert vdsim("kc", "sedan", "--axle", "rear", "-o", "kc").status == 0
    written = read_log(next(Path("kc").glob("*bump*.csv")))
    bump = ok(client.get("/api/suspension/kc?id=sedan"))["rear"]["sweeps"]["bump"]
    assert bump["camber_deg"] == pytest.approx(written["camber_deg"], abs=1e-4)
    assert list(ok(client.get("/api/suspension/kc?id=susp_kinematics.van_front"))) == ["corner"]


def test_the_openapi_page_needs_no_other_server(client):
    assert "/api/runconfig" in ok(client.get("/api/openapi.json"))["paths"]
    assert "://" not in client.get("/api/docs").text


def test_a_shipped_part_is_cloned_and_then_edited(client):
    shipped, wet = "/api/catalog/parts/tire.slick", "/api/catalog/parts/tire.wet"
    edit = {"changes": {"body": {"lateral": {"D": 0.5}}}}
    edit["revision"] = ok(client.get(shipped))["revision"]
    assert refused(client.patch(shipped, json=edit))[0] == 409
    edit["revision"] = ok(client.post(f"{shipped}/clone", json={"id": "wet"}))["revision"]
    assert client.post(f"{shipped}/clone", json={"id": "wet"}).status_code == 409
    bad = edit | {"changes": {"body": {"lateral": {"D": 11}}}}
    assert refused(client.patch(wet, json=bad)) == (
        422,
        "body.lateral.D",
        "expected at most 10, got 11",
    )
    assert ok(client.patch(wet, json=edit))["values"]["lateral"]["D"] == 0.5
    assert refused(client.patch(wet, json=edit))[:2] == (409, "revision")
    assert refused(client.patch(wet, json={"changes": {}}))[:2] == (422, "revision")


def test_a_blueprints_overrides_are_replaced_whole(client):
    entry = ok(client.post("/api/catalog/blueprints/sedan/clone", json={"id": "taxi"}))
    for overrides in ({"chassis": {"mass": 1700}}, {"chassis.cg_height": 0.6}):
        edit = {"revision": entry["revision"], "changes": {"overrides": overrides}}
        entry = ok(client.patch("/api/catalog/blueprints/taxi", json=edit))
    assert [entry["values"]["chassis"][key] for key in ("mass", "cg_height")] == [1500, 0.6]


def test_yaml_is_imported_once_and_only_if_it_is_valid(client):
    def upload(text, name="winter.yml"):
        return client.post("/api/catalog/import", files={"file": (name, text)})

    text = "extends: tire.slick\nbody: {radius: 0.3}\n"
    assert refused(upload(text.replace("0.3", "-1")))[:2] == (422, "body.radius")
    assert refused(upload(text, "winter.exe"))[:2] == (422, "file")
    assert ok(upload(text))["id"] == "tire.winter"
    assert upload(text).status_code == 409


@pytest.mark.parametrize("name", built_in("scene"))
def test_a_built_in_scene_means_the_same_once_it_has_been_fetched(client, name):
    fetched, own = resolve(ok(client.get(f"/api/scene/{name}"))["scene"]), load_scene(name)
    assert [each.parts for each in fetched.fleet] == [each.parts for each in own.fleet]
    assert fetched.terrain.type == own.terrain.type


def test_a_saved_scene_runs_with_its_overrides_and_its_uploaded_terrain(client, vdsim):
    np.save(heights := io.BytesIO(), np.full((8, 8), 3.0))
    file = ok(client.post("/api/files", files={"file": ("mesa.npy", heights.getvalue())}))["path"]
    scene = {
        "description": "on a mesa 🚗",
        "duration": 0.1,
        "terrain": {"type": "heightmap", "file": file, "resolution": 5},
        "fleet": [EGO | {"overrides": {"chassis.mass": 2000}}],
        "gui": {"theme": ["no", 1]},
    }
    ok(client.post("/api/simconfig", content=json.dumps(scene)))
    assert ok(client.get("/api/simconfig")) == scene | {"version": 3}
    saved = ok(client.post("/api/scene/save", json={"name": "mesa"}))
    assert ok(client.get("/api/scene/mesa"))["scene"] == scene | {"version": 3}
    for index, name in enumerate(["mesa", saved["file"]]):
        assert vdsim("run", name, "-o", f"run{index}").status == 0
        log = read_log(f"run{index}/ego.csv")
        load = sum(log[f"fz_{wheel}"][-1] for wheel in ("fl", "fr", "rl", "rr"))
        assert (load, log["z"][-1]) == pytest.approx((2000 * 9.81, 3.0))


def test_the_resolved_scene_can_be_changed_and_posted_back(client):
    scene = {"fleet": [EGO | {"overrides": {"chassis.mass": 1600}}], "gui": {"zoom": 2}}
    ok(client.post("/api/simconfig", json=scene | {"obstacles": []}))
    config = ok(client.get("/api/runconfig"))
    chassis = config["vehicles"][0]["blueprint"]["parts"]["chassis"]["body"]
    assert (chassis["mass"], config["gui"]) == (1600, {"zoom": 2})
    chassis["mass"] = 1700
    assert ok(client.post("/api/runconfig", json=config)) == config
    assert "obstacles" in ok(client.get("/api/simconfig"))


@pytest.mark.parametrize(
    ("text", "field", "cause"),
    [
        ("{version: 2, fleet: [{name: a, blueprint: sedan}]}", "version", "version 3, got 2"),
        ("fleet: [{name: a, blueprint: sedan, level: L9}]", "fleet[0].level", "unknown level"),
        ("fleet: [{name: a, blueprint: sedna}]", "fleet[0].blueprint", "did you mean 'sedan'"),
        ('{"rate": 1, "rate": 2}', "rate", "duplicate key"),
        ('{"rate": NaN, "fleet": [{"name": "a", "blueprint": "van"}]}', "rate", "a number"),
        ("fleet: [", "scene:2", "not valid YAML"),
        ("", "scene", "empty"),
    ],
)
def test_a_bad_scene_is_refused_by_field_and_the_open_one_stays(client, text, field, cause):
    before = ok(client.get("/api/simconfig"))
    for route in ("/api/simconfig", "/api/scene?name=bad"):
        found = refused(client.post(route, content=text))
        assert found[:2] == (422, field) and cause in found[2]
    assert ok(client.get("/api/simconfig")) == before
    assert client.get("/api/scene/bad").status_code == 404


def test_a_scene_is_replaced_only_by_who_has_seen_it(client):
    first = ok(client.post("/api/scene?name=mine", json={"fleet": [EGO]}))
    assert client.post("/api/scene?name=mine", json={"fleet": [EGO]}).status_code == 409

    def save(seed):
        body = {
            "name": "mine",
            "revision": first["revision"],
            "scene": {"seed": seed, "fleet": [EGO]},
        }
        return client.post("/api/scene/save", json=body).status_code

    with ThreadPoolExecutor(4) as pool:
        statuses = list(pool.map(save, range(4)))
    assert sorted(statuses) == [200, 409, 409, 409]
    assert ok(client.get("/api/scene/mine"))["scene"]["seed"] == statuses.index(200)
    ok(client.post("/api/scene/save"))
    by_hand = write(first["file"], "fleet: [{name: other, blueprint: van}]")
    assert refused(client.post("/api/scene/save"))[:2] == (409, "revision")
    assert "other" in by_hand.read_text()
