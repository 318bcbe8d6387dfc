"""The released forms, which are driven here through their elements, without a browser."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from nicegui import Client, core, ui

from vdsim_ros.spec.vehicle.parts import PART_TYPES
from vdsim_ros.web.pages.released import Form, SceneEditor, overrides_form, put


@pytest.fixture
def typing_in(monkeypatch):
    """Return a function that adds a form, and then types texts into it, by their fields' keys."""

    async def run(add, texts):
        monkeypatch.setattr(core, "loop", asyncio.get_running_loop())
        with Client(ui.page("/released")) as client:
            add()
            fields = {each.props.get("data-key"): each for each in client.elements.values()}
            for key, text in texts:
                fields[key].value = text
                await asyncio.sleep(0)
        client.delete()

    def typing(add, *texts):
        with ThreadPoolExecutor(1) as thread:  # Playwright may have a loop running on this one
            thread.submit(asyncio.run, run(add, texts)).result()

    return typing


def test_a_form_reports_each_change_by_its_dotted_key(typing_in):
    changes, values = [], {"lateral": {"D": 1.0}}

    def add():
        Form(PART_TYPES["tire"], values, lambda *change: changes.append(change))

    typing_in(add, ("lateral.D", "0.8"), ("lateral.D", ""))
    assert changes == [("lateral.D", 0.8), ("lateral.D", None)]
    assert values == {"lateral": {"D": 1.0}}


def test_the_scene_editor_changes_its_document_in_place(typing_in):
    document, seen = {"fleet": [{"name": "ego", "blueprint": "sedan"}]}, []

    async def changed():
        seen.append(document["fleet"][0]["name"])

    typing_in(lambda: SceneEditor(document, changed), ("fleet[0].name", "mine"))
    assert seen == ["mine"]


def test_overrides_are_passed_on_by_dotted_key(typing_in):
    taken = []
    texts = ("chassis.mass", "900"), ("chassis.mass", "")
    typing_in(lambda: overrides_form({"chassis": {"mass": 1400}}, taken.append), *texts)
    assert taken == [{"chassis.mass": 900}, None]


def test_put_replaces_a_keys_twin_and_removes_with_none():
    document = {"steering": {"max_angle": 0.5}, "seed": 1}
    put(document, "steering.max_angle_deg", 30)
    put(document, "seed", None)
    assert document == {"steering": {"max_angle_deg": 30}}
