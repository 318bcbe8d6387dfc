"""No edit is lost, on either page, and errors stand at their fields."""

import re

import pytest
import yaml
from playwright.sync_api import expect

from support.browser import serving
from support.commands import write
from support.workbench import (
    add_key,
    answer,
    field,
    key,
    open_scene_where,
    press,
    state,
    tab,
    unfold,
    visit,
)
from vdsim_ros.spec.catalog.index import pack_folder
from vdsim_ros.web.store import scene_path

THREE = """\
# Three cars in a row
duration: 5  # s
fleet:
  - {name: a, blueprint: sedan}
  # the slow one
  - {name: b, blueprint: sedan, start: {y: 4}}
  - {name: c, blueprint: sedan, start: {y: 8}}
"""
CHASSIS = """\
# Weighed in March
id: chassis.mine
extends: chassis.sedan
body:
  mass: 1400  # with the driver
"""


@pytest.fixture
def chassis():
    return write(pack_folder("user") / "chassis.mine.yaml", CHASSIS)


@pytest.fixture
def three():
    return write(scene_path("three"), THREE)


def test_invalid_drafts_and_their_history_outlast_the_page_and_the_server(page, chassis, three):
    def both_are_there():
        visit(page, f"{address}/parts?id=chassis.mine")
        expect(key(page, "body.mass")).to_have_value("-5")
        expect(key(page, "body.cg_height")).to_have_value("0.61")
        expect(field(page, "body.mass")).to_contain_text(re.compile(r"expected .*, got -5"))
        expect(state(page)).to_have_text("unsaved changes")
        page.get_by_role("link", name="Drive").click()
        expect(key(page, "fleet[0].name")).to_have_value("c")
        expect(key(page, "fleet[0].start.speed")).to_have_value("12")
        expect(state(page)).to_have_text("unsaved changes")

    with serving("web", "three") as address:
        visit(page, address)
        key(page, "fleet[0].name").fill("c")
        unfold(page, "fleet[0].start")
        key(page, "fleet[0].start.speed").fill("12")  # while the name is refused
        press(page, "Show the error")
        expect(field(page, "fleet[2].name")).to_contain_text("'c' is already the name of vehicle 1")
        press(page, "Save")
        expect(page.get_by_text("Mend the marked field first")).to_be_visible()
        visit(page, f"{address}/parts?id=chassis.mine")
        key(page, "body.cg_height").fill("0.61")
        key(page, "body.mass").fill("-5")
        page.reload()  # at once, with the cursor still in the field
        both_are_there()
        page.goto("about:blank")
    assert (three.read_text(), chassis.read_text()) == (THREE, CHASSIS)

    with serving("web", "three") as address:
        both_are_there()
        expect(page.locator(".outdated")).to_be_visible()
        key(page, "fleet[0].name").fill("first")
        expect(page.locator(".outdated")).to_be_hidden()
        page.keyboard.press("Control+s")
        expect(state(page)).to_contain_text("saved; also runs as: vdsim run three")
        visit(page, f"{address}/parts?id=chassis.mine")
        press(page, "Undo")
        expect(key(page, "body.mass")).to_have_value("1400")
        page.keyboard.press("Control+z")
        expect(state(page)).to_have_text("saved")
        page.keyboard.press("Control+Shift+z")
        expect(key(page, "body.cg_height")).to_have_value("0.61")
        press(page, "Save")
        expect(state(page)).to_have_text("saved")
    assert chassis.read_text() == CHASSIS + "  cg_height: 0.61\n"
    changed = "{name: first, blueprint: sedan, start: {speed: 12}}"
    assert three.read_text() == "version: 3\n".join(
        re.split(r"(?m)^(?=duration)", THREE.replace("{name: a, blueprint: sedan}", changed))
    )


def test_a_double_click_removes_one_vehicle_and_undo_brings_it_back(page, three):
    def fleet_is(names):
        open_scene_where(page, address, lambda now: [e["name"] for e in now["fleet"]] == names)

    with serving("web", "three") as address:
        visit(page, address)
        remove = page.get_by_role("button", name="Remove the vehicle")
        remove.dblclick()
        fleet_is(["b", "c"])
        unfold(page, "fleet[0]")
        remove.dispatch_event("click", {"detail": 2})  # a slow double click's second
        press(page, "Undo")
        fleet_is(["a", "b", "c"])
        expect(state(page)).to_contain_text("saved")


def test_errors_stand_at_their_fields_in_the_units_of_those(page, three):
    with serving("web", "three") as address:
        visit(page, address)
        unfold(page, "fleet[0].overrides")
        add_key(page, "fleet[0].overrides", "steering.max_angle")
        lock = "fleet[0].overrides.steering.max_angle"
        key(page, lock).fill("120")
        expect(field(page, lock)).to_contain_text(re.compile(r"at most 8\d\.\d+, got 120"))
        key(page, lock).fill("#4")
        expect(field(page, lock)).to_contain_text("expected a number, got '#4'")
        tab(page, "Run")
        expect(page.get_by_role("tab", name="Fleet")).to_have_class(re.compile("invalid"))
        press(page, "Show the error")
        key(page, lock).fill("20")
        scene = open_scene_where(page, address, lambda now: "overrides" in now["fleet"][0])
        assert scene["fleet"][0]["overrides"] == {"steering.max_angle_deg": 20}
        expect(page.locator(".q-field--error, .invalid")).to_have_count(0)


def test_two_tabs_edit_one_draft(page, browser, chassis):
    with serving("web", "single_vehicle") as address:
        other = browser.new_page()
        for each in (page, other):
            visit(each, f"{address}/parts?id=chassis.mine")
        key(page, "body.mass").fill("1450")
        expect(key(other, "body.mass")).to_have_value("1450")
        other.get_by_label("search").press("Control+z")  # this is not the draft's undo
        key(other, "body.cg_height").fill("0.6")
        press(other, "Save")
        expect(state(page)).to_have_text("saved")
        expect(key(page, "body.cg_height")).to_have_value("0.6")
        other.close()
    assert yaml.safe_load(chassis.read_text())["body"] == {"mass": 1450, "cg_height": 0.6}


@pytest.mark.parametrize("kind", ["part", "scene"])
def test_after_a_change_on_disk_either_version_or_a_copy_is_kept(page, chassis, three, kind):
    is_part = kind == "part"
    path, place, name = (
        (chassis, "/parts?id=chassis.mine", "body.mass") if is_part else (three, "", "duration")
    )
    first, original = ("1400", CHASSIS) if is_part else ("5", THREE)

    def stored(file=path):
        document = yaml.safe_load(file.read_text())
        return document["body"]["mass"] if is_part else document["duration"]

    def clash(mine, theirs):
        key(page, name).fill(str(mine))
        expect(state(page)).to_have_text("unsaved changes")
        path.write_text(original.replace(f": {first} ", f": {theirs} "))
        expect(page.locator(".conflict")).to_contain_text("has been changed elsewhere")
        expect(page.locator(".conflict")).to_be_visible()

    with serving("web", "three") as address:
        visit(page, address + place)
        if not is_part:
            tab(page, "Run")
        path.write_text(original.replace(f": {first} ", ": 1000 "))  # with no edits to lose
        expect(key(page, name)).to_have_value("1000")

        clash(1001, 1002)
        press(page, "Save")
        expect(page.get_by_text("Nothing was saved")).to_be_visible()
        assert stored() == 1002
        press(page, "Keep mine")
        expect(state(page)).to_contain_text(re.compile("^saved"))
        assert stored() == 1001

        clash(1003, 1004)
        press(page, "Take the other")
        expect(key(page, name)).to_have_value("1004")
        expect(page.locator(".conflict")).to_be_hidden()
        press(page, "Undo")
        expect(key(page, name)).to_have_value("1003")

        clash(1005, 1006)
        press(page, "Save a copy")
        answer(page, "copy")
        expect(state(page)).to_contain_text(re.compile("^saved"))
    copy = path.with_name("chassis.copy.yaml" if is_part else "copy.yaml")
    assert (stored(), stored(copy)) == (1006, 1005)
