"""The API reads, saves and plays the user's scene as it is now, and drops none of their edits."""

from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from support.commands import write
from vdsim_ros.errors import Conflict, InputError, NotFound
from vdsim_ros.spec.catalog.usage import Item
from vdsim_ros.web import store
from vdsim_ros.web.editing import drafts
from vdsim_ros.web.editing.drafts import edits_of
from vdsim_ros.web.editing.edits import draft_files
from vdsim_ros.web.server import _first_session, api

TRIP = "fleet: [{name: ego, blueprint: car}]\nseed: 1\n"
CAR = "id: car\nextends: sedan\noverrides: {chassis.mass: 1400}\n"
LINE = "x,y\n0,0\n50,0\n{},0\n"


@pytest.fixture(autouse=True)
def stored(own_home):
    write("home/packages/user/car.yaml", CAR)
    write("home/scenes/trip.yaml", TRIP)


def started(scene=None):
    session = _first_session(scene)
    return session, TestClient(api(session), base_url="http://localhost:8080")


def played(session):
    return session.now.player.simulation.scene


def test_a_stand_in_is_never_read_saved_or_played_as_the_users_scene():
    edits_of(Item("scene", "trip")).change(invalid := {"fleet": [], "rate": -1})
    session, client = started()
    assert client.get("/api/simconfig").json() == {"version": 3} | invalid
    for response in (
        client.get("/api/runconfig"),
        client.post("/api/live/play"),
        client.post("/api/scene/save", json={"name": "copy"}),
    ):
        assert response.status_code == 422 and "rate" in response.text
    assert client.post("/api/simconfig", content=TRIP + "duration: 2").is_success
    assert client.post("/api/scene/save").json()["name"] == session.edits.name == "trip"


def test_a_run_starts_from_the_parts_and_the_scene_as_they_are_stored():
    session, client = started("trip")
    write("home/packages/user/car.yaml", CAR.replace("1400", "1650"))
    client.post("/api/live/play?factor=0.01")
    client.post("/api/live/pause")
    assert played(session).fleet[0].parts.chassis.mass == 1650
    write("home/scenes/trip.yaml", TRIP.replace("1", "22"))
    client.post("/api/live/command/ego", json={"throttle": 1})
    assert played(session).seed == 1  # the run goes on
    client.post("/api/live/reset")
    assert played(session).seed == 22
    Path("home/packages/user/car.yaml").unlink()
    assert client.post("/api/live/play").status_code == 422


def test_edits_with_an_error_leave_their_scene_playable_but_are_not_passed_over_by_a_save():
    session, client = started("trip")
    session.edits.change(session.edits.document | {"seed": True})  # in Python, this equals 1
    with pytest.raises(InputError, match="seed"):
        session.build(session.edits)
    assert client.post("/api/live/reset").is_success
    assert client.post("/api/scene/save").status_code == 422


def test_a_file_beside_the_scenes_is_followed_and_saving_does_not_restart():
    write("home/scenes/mine/line.csv", LINE.format(100))
    write("home/scenes/trip.yaml", TRIP.replace("car}", "car, track: mine/line.csv}"))
    session, client = started("trip")
    player = session.now.player
    assert client.post("/api/scene/save", json={"name": "copy"}).is_success
    assert session.refresh().player is player
    write("home/scenes/mine/line.csv", LINE.format(2000))
    assert session.refresh().player is not player


def test_a_rename_drops_no_edits_that_are_kept_under_the_new_name():
    session, client = started("trip")
    session.edits.change(session.edits.document | {"seed": 2})
    edits_of(Item("scene", "tour"), store.Draft("tour", {"seed": 7}))
    refusal = client.post("/api/scene/trip/rename", json={"name": "tour"})
    assert refusal.status_code == 409 and "unsaved changes" in refusal.text
    assert edits_of(Item("scene", "tour")).document == {"seed": 7}
    assert client.post("/api/scene/trip/rename", json={"name": "tour", "replace": True}).is_success
    assert client.get("/api/simconfig").json()["seed"] == 2


def test_the_open_scene_is_the_one_that_has_replaced_it():
    write("home/scenes/tour.yaml", TRIP.replace("1", "5"))
    _, client = started("trip")
    assert client.post("/api/scene/tour/rename", json={"name": "trip", "replace": True}).is_success
    assert client.post("/api/scene/save").is_success
    assert store.open_draft("trip").document["seed"] == 5


def test_a_rename_leaves_other_drafts_as_old_as_they_are():
    edits_of(Item("scene", "other"), store.Draft("other", {"seed": 7}))
    before = drafts.state_of(draft_files("scene").values())
    drafts.follow_renaming(Item("entry", "car"), "cab")
    assert drafts.state_of(draft_files("scene").values()) == before


def test_a_removed_scene_does_not_return_from_its_history():
    (edits := edits_of(Item("scene", "trip"))).change({})
    edits.step(-1)
    store.scene_path("trip").unlink()
    with pytest.raises(NotFound):
        started("trip")


def test_a_scene_from_elsewhere_is_opened_with_its_present_files():
    write("work/lap.yaml", TRIP.replace("car}", "car, track: line.csv}") + "description: line.csv")
    names = []
    for length in (100, 100, 2000):
        write("work/line.csv", LINE.format(length))
        draft = started("work/lap.yaml")[0].draft
        copy = store.scene_folder() / draft.document["fleet"][0]["track"]
        assert copy.read_text() == LINE.format(length)
        assert draft.document["description"] == "line.csv"
        names.append(draft.name)
    assert names == ["lap", "lap", "lap_2"]


def test_following_parses_nothing_until_a_file_changes(monkeypatch):
    holders = edits_of(Item("scene", "trip")), edits_of(Item("entry", "car"))
    with monkeypatch.context() as patch:
        patch.delattr("vdsim_ros.spec.core.yaml_text.parse_yaml")
        for each in holders:
            each.follow()
    write("home/packages/user/car.yaml", CAR.replace("1400", "1500"))
    holders[1].follow()
    assert holders[1].document["overrides"] == {"chassis.mass": 1500}


def test_saving_keeps_windows_line_endings():
    for path in map(Path, ("home/scenes/trip.yaml", "home/packages/user/car.yaml")):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    _, client = started("trip")
    revision = client.get("/api/catalog/blueprints/car").json()["revision"]
    client.patch(
        "/api/catalog/blueprints/car", json={"revision": revision, "changes": {"level": "L1"}}
    )
    client.post("/api/simconfig", content=TRIP.replace("1", "2"))
    client.post("/api/scene/save")
    assert b"seed: 2\r\n" in store.scene_path("trip").read_bytes()
    assert b"level: L1\r\n" in Path("home/packages/user/car.yaml").read_bytes()


def test_a_folder_named_like_a_scene_is_refused_in_words(client):
    store.scene_path("old").mkdir()
    assert client.get("/api/scene/old").status_code == 422


def test_no_upload_is_replaced_through_a_link():
    kept = write("elsewhere/line.csv", LINE.format(100))
    (store.scene_folder() / "files").symlink_to(Path("elsewhere").absolute())
    with pytest.raises(Conflict, match="a link"):
        store.add_file("line.csv", LINE.format(200).encode(), replace=True)
    assert kept.read_text() == LINE.format(100)
