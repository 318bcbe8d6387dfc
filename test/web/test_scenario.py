"""Scenes that play a scenario, through the REST API."""

import pytest
import yaml

from support.example_scenarios import MY_CAR, SCENARIOS, copy_to
from vdsim_ros.web.store import scene_folder, scene_path

FILE = "examples/scenarios/standing_car.xosc"


@pytest.mark.parametrize(
    ("scene", "vehicles"),
    [
        ({"scenario": FILE}, ["Ego"]),
        (yaml.safe_load(MY_CAR.read_text()) | {"scenario": FILE}, ["ego"]),
        (yaml.safe_load(MY_CAR.read_text()) | {"scenario": {"file": FILE, "ego": "none"}}, []),
    ],
)
def test_it_opens_and_keeps_its_scenario_when_it_is_changed_and_saved(client, scene, vehicles):
    copy_to(scene_folder())
    answer = client.post("/api/simconfig", json=scene)
    assert answer.is_success, answer.text
    resolved = client.get("/api/runconfig").json()
    assert resolved["scenario"] == scene["scenario"]
    answer = client.post("/api/runconfig", json=resolved | {"seed": 7})
    assert answer.is_success, answer.text
    assert client.post("/api/scene/save", json={"name": "mine"}).is_success
    saved = yaml.safe_load(scene_path("mine").read_text())
    assert (saved["scenario"], saved["seed"]) == (scene["scenario"], 7)
    state = client.get("/api/live").json()
    assert list(state["vehicles"]) == vehicles and "Target" in state["actors"]


def test_a_scenario_outside_the_data_folders_is_refused(client, tmp_path):
    (outside := tmp_path / "outside.xosc").write_text((SCENARIOS / "cut_in.xosc").read_text())
    answer = client.post("/api/simconfig", json={"scenario": str(outside)})
    assert answer.status_code == 422 and "folder" in answer.text
