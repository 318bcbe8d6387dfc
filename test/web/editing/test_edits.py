import math
import random

import pytest

from support.commands import write
from vdsim_ros.folders import home_folder
from vdsim_ros.spec.catalog.usage import Item
from vdsim_ros.web.editing.drafts import edits_of, latest_scene, under_a_free_name, unsaved_names
from vdsim_ros.web.editing.edits import MOST_STEPS, draft_files
from vdsim_ros.web.store import Draft, open_draft, scene_path

MINE = Item("scene", "mine")


@pytest.fixture(autouse=True)
def stored():
    return write(scene_path("mine"), "seed: 0")


def test_two_holders_of_a_draft_act_as_one_list_of_steps():
    chance, holders = random.Random(1), [edits_of(MINE), edits_of(MINE)]
    steps, at = [{"seed": 0}], 0
    for number in range(1, 150):
        edits, action = chance.choice(holders), chance.choice(["edit", "edit", -1, -1, 1, "anew"])
        if action == "edit":
            steps, at = [*steps[: at + 1], {"seed": number}], at + 1
            edits.change(steps[at])
        elif action == "anew":
            holders[0] = edits_of(MINE)
        else:
            edits.step(action)
            at = min(max(at + action, 0), len(steps) - 1)
        for each in holders:
            each.follow()
            assert (each.document, each.unsaved, each.conflict) == (steps[at], at > 0, "")


def test_typing_in_one_field_is_one_step_and_the_history_is_bounded():
    edits = edits_of(MINE)
    for seed in (1, 12, 123):
        edits.change({"seed": seed}, "seed")
    edits.step(-1)
    assert (edits.document, edits.can_undo) == ({"seed": 0}, False)
    for seed in range(MOST_STEPS + 20):
        edits.change({"seed": seed + 1})
    while edits.can_undo:
        edits.step(-1)
    assert edits.document == {"seed": 21} and edits.unsaved


def test_any_value_outlasts_the_server():
    edits_of(MINE).change({"rate": math.inf, "fleet": "🚗", "seed": [None, {"": True}]})
    assert edits_of(MINE).document == {"rate": math.inf, "fleet": "🚗", "seed": [None, {"": True}]}
    assert unsaved_names("scene") == ["mine"]


@pytest.mark.parametrize(
    ("text", "conflict"),
    [
        ("seed: 2", "changed elsewhere"),
        ("seed: [", "no longer be read"),
        (None, "removed"),
        ("seed: 0 # why", None),
        ("seed: 1", None),
    ],
)
def test_edits_stand_whatever_happens_to_the_stored_file(stored, text, conflict):
    edits_of(MINE).change({"seed": 1})
    stored.unlink() if text is None else stored.write_text(text)
    edits = edits_of(MINE)
    assert edits.document == {"seed": 1}
    if conflict:
        assert conflict in edits.conflict
    else:
        assert (edits.conflict, edits.draft.revision) == ("", open_draft("mine").revision)


@pytest.mark.parametrize("text", ["", "[1]", '{"steps": []}', '{"steps": ["{}"], "version": 2}'])
def test_an_unreadable_draft_is_set_aside(text, caplog):
    edits_of(MINE).change({"seed": 1})
    (path := draft_files("scene")["mine"]).write_text(text)
    assert edits_of(MINE).document == {"seed": 0}
    assert path.with_suffix(".unreadable").read_text() == text and "set aside" in caplog.text


def test_editing_goes_on_with_a_warning_if_the_draft_cannot_be_written():
    write(home_folder() / "drafts", "a file where the folder should be")
    (edits := edits_of(MINE)).change({"seed": 1})
    edits.follow()
    assert edits.document == {"seed": 1} and "will not outlast" in edits.trouble


def test_a_new_scene_takes_no_name_that_is_in_use_and_is_the_one_to_open_next():
    first = under_a_free_name(Draft("mine", {"seed": 5}, None, "seed: 5"))
    edits_of(Item("scene", first.name), first)
    assert first.name == latest_scene() == "mine_2"
    assert under_a_free_name(Draft("mine", {"seed": 5}, None, "seed: 5")).name == "mine_2"
    assert under_a_free_name(Draft("mine", {"seed": 6}, None, "seed: 6")).name == "mine_3"


def test_the_api_can_be_undone_on_the_page_and_never_drops_its_edits(client, session):
    invalid = session.edits.document | {"rate": -1}
    session.edits.change(invalid)
    posted = {"fleet": [{"name": "other", "blueprint": "van"}]}
    assert client.post("/api/simconfig", json=posted).status_code == 200
    assert session.edits.document == posted
    session.edits.step(-1)
    assert client.post("/api/scene?name=new", json=posted).status_code == 201
    assert session.edits.name == "new" and not session.edits.unsaved
    assert edits_of(Item("scene", "single_vehicle")).document == invalid
