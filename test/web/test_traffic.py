"""Scenes with a road, actors and events, through the REST API and the stream of frames."""

import shutil
import time
from pathlib import Path

import numpy as np
import pytest
import yaml

from support.driving import ROOT
from vdsim_ros import Simulation
from vdsim_ros.web.store import scene_folder

EGO = {
    "name": "ego",
    "blueprint": "sedan",
    "start": {"road": 0, "lane": -1, "s": 20, "speed": 10},
    "route": [0],
    "driver": {"steer": "auto", "speed": 10},
}
LEAD = {"name": "lead", "start": {"road": 0, "lane": -1, "s": 60, "speed": 5}}
SCENE = {"duration": 5, "road": "straight", "fleet": [EGO], "actors": [LEAD]}


def at(seconds, *do, **keys):
    return {"when": {"t": {"min": seconds}}, "do": list(do), **keys}


def opened(client, **keys):
    answer = client.post("/api/simconfig", json=SCENE | keys)
    assert answer.is_success, answer.text
    return SCENE | keys


def played(client):
    client.post("/api/live/play?factor=10")
    deadline = time.monotonic() + 60
    while (state := client.get("/api/live").json())["playing"]:
        assert time.monotonic() < deadline, state
        time.sleep(0.01)
    return state


@pytest.mark.parametrize(("end", "word"), [(True, "ended"), ("failed", "failed")])
def test_an_event_ends_the_run_with_the_numbers_of_a_batch_run(client, end, word):
    scene = opened(client, events=[at(1, {"end": end}, name="enough")])
    (batch := Simulation(scene)).advance(5)
    for _ in range(2):  # Play starts again from the beginning
        state = played(client)
        assert (state["time"], state["events"]) == (1, {"enough": [1]})
        assert state["ended"] == f"The event 'enough' has {word} the run."
        assert state["vehicles"]["ego"] == batch.state("ego")
        assert state["actors"]["lead"] | {"t": 1} == batch.state("lead") | {"kind": "car"}
    assert client.post("/api/live/reset").json()["ended"] == ""
    assert client.get("/api/live").json()["actors"]["lead"]["x"] == pytest.approx(60)


def test_an_error_in_an_event_is_reported_until_a_reset(client):
    opened(client, events=[at(0.5, {"who": "lead", "lane_change": -9})])
    state = played(client)
    assert state["time"] == 0.5 and "events[0].do[0]: at t = 0.5 s" in state["problem"]
    assert client.post("/api/live/reset").json()["problem"] == ""
    assert played(client)["problem"] == state["problem"]


def test_frames_have_the_gap_and_follow_actors_that_come_and_go(client, session):
    opened(client)
    simulation = session.now.player.simulation
    with client.websocket_connect("ws://localhost:8080/api/live/frames") as socket:
        told = socket.receive_json() | socket.receive_json() | socket.receive_json()
        assert (told["actors"]["names"], told["actors"]["kinds"]) == (["lead"], ["car"])
        assert told["frame"]["poses"] == [60, -1.75, 0, 1, 0, 0, 0, 0, 1]
        chassis = simulation.car("ego").spec.parts.chassis
        gap = 40 - 0.2 * 4.5 - (chassis.wheelbase + chassis.length) / 2
        assert np.ravel(told["frame"]["leads"]) == pytest.approx([gap, gap / 5], abs=0.02)
        simulation.delete("lead")
        while told["frame"]["leads"] != [[None, None]] or told["frame"]["poses"]:
            told |= socket.receive_json()
        assert told["actors"]["kinds"] == []


def test_saving_and_the_resolved_form_keep_every_key(client):
    scene = opened(client, events=[at(1, {"who": "lead", "speed": 0, "rate": 6})])
    file = client.post("/api/scene/save", json={"name": "mine"}).json()["file"]
    assert yaml.safe_load(Path(file).read_text()) == {"version": 3} | scene
    config = client.get("/api/runconfig").json()
    assert client.post("/api/runconfig", json=config).json() == config
    (batch := Simulation(file)).advance(5)
    assert played(client)["vehicles"]["ego"] == batch.state("ego")


def test_the_ground_follows_a_road_that_is_changed_in_the_resolved_form(client, session):
    opened(client)
    config = client.get("/api/runconfig").json()
    assert client.post("/api/runconfig", json=config | {"road": "crossing"}).is_success
    assert session.now.player.simulation.environment.road_is_ground


@pytest.mark.parametrize("place", ["road", "keys", "terrain", "recording"])
def test_a_road_or_a_recording_is_read_only_inside_the_data_folders(
    client, tmp_path_factory, place
):
    def posted(folder):
        road, poses = str(folder / "road.xodr"), str(folder / "poses.csv")
        keys = {
            "road": {"road": road},
            "keys": {"road": {"file": road}},
            "terrain": {"terrain": {"type": "road", "road": road}},
            "recording": {"actors": [{"name": "lead", "recorded": poses}]},
        }
        return client.post("/api/simconfig", json=SCENE | keys[place])

    outside, inside = tmp_path_factory.mktemp("outside"), scene_folder() / "files"
    shutil.copy(ROOT / "config/roads/straight.xodr", outside / "road.xodr")
    (outside / "poses.csv").write_text("t,x,y\n0,90,2\n1,95,2\n")
    shutil.copytree(outside, inside)
    assert posted(Path("files")).is_success
    for folder in (outside, Path("files", *[".."] * len(inside.parts), *outside.parts[1:])):
        answer = posted(folder)
        assert answer.status_code == 422 and "outside the data folder" in answer.text


def test_no_projector_file_is_read_beside_a_map_outside(client, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "map.osm").write_text("<osm/>")
    (outside / "map_projector_info.yaml").write_text("projector_type: private")
    answer = client.post("/api/simconfig", json=SCENE | {"road": str(outside / "map.osm")})
    assert "outside the data folder" in answer.text and "private" not in answer.text
