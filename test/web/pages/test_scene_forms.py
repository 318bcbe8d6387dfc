"""Everything that a scene can say has a form, and what a form begins with works."""

import shlex

import pytest
import yaml
from playwright.sync_api import expect

from support.browser import serving
from support.commands import read_log, write
from support.example_scenarios import copy_to
from support.workbench import (
    add_key,
    answer,
    field,
    key,
    live_where,
    open_scene_where,
    pick,
    press,
    state,
    tab,
    unfold,
    upload,
    visit,
)
from vdsim_ros.folders import share_folder
from vdsim_ros.web.store import scene_folder, scene_path

CUT_OFF = """() => [...document.querySelectorAll(
    ".q-btn, .q-field, .q-tab, .state, .title, .chart, .glass, .section, .problem")]
    .filter((each) => each.offsetParent && each.getBoundingClientRect().width)
    .filter((each) => {
        const box = each.getBoundingClientRect();
        const outer = each.parentElement.closest(".sheet, .charts, .stage, body");
        const holder = outer.getBoundingClientRect();
        return box.left < holder.left - 1 || box.right > Math.min(holder.right, innerWidth) + 1;
    }).map((each) => each.className + ": " + each.innerText)"""


def saved_as(page, name):
    press(page, "Save")
    answer(page, name)
    expect(state(page)).to_contain_text(f"vdsim run {name}")
    return yaml.safe_load(scene_path(name).read_text())


def test_a_vehicle_that_is_given_a_track_last_follows_it_by_the_command_in_the_bar(page, vdsim):
    with serving("web", "single_vehicle") as address:
        visit(page, address)
        press(page, "Add a vehicle")  # this one has a place of its own
        pick(page, "fleet[1].driver", "own script")
        pick(page, "fleet[1].track", "circuit")
        unfold(page, "fleet[0]")
        pick(page, "fleet[0].track", "circuit")
        saved_as(page, "race")
        command = shlex.split(state(page).inner_text().partition("runs as: vdsim")[2])
    assert vdsim(*command, "-o", "run").status == 0
    for name in ("ego", "car_2"):
        log = read_log(f"run/{name}.csv")
        assert abs(log["path_error"]).max() < 1 and log["speed"].mean() > 10
        assert not log["collision"].any()


def test_a_test_with_traffic_is_built_by_forms_alone(page, vdsim):
    with serving("web", "single_vehicle") as address:
        visit(page, address)
        pick(page, "fleet[0].driver", "own script")
        press(page, "Add a sensor")
        pick(page, "fleet[0].sensors[0].type", "objects")
        key(page, "fleet[0].sensors[0].fov").fill("90")
        tab(page, "World")
        unfold(page, "road")
        pick(page, "road.file", "straight")
        press(page, "Add an obstacle")
        key(page, "obstacles[0].box.y").fill("30")
        tab(page, "Traffic")
        press(page, "Add an actor")
        key(page, "actors[0].start.speed").fill("10")
        press(page, "Add an event")
        key(page, "actors[0].name").fill("lead")  # the event's list must offer the new name
        expect(field(page, "events[0].do.who")).to_contain_text("unknown vehicle or actor")
        pick(page, "events[0].do.who", "lead")
        key(page, "events[0].when.t.min").fill("1")
        add_key(page, "events[0].do", "rate")
        key(page, "events[0].do.rate").fill("8")
        tab(page, "Run")
        key(page, "duration").fill("9")
        press(page, "Add an expectation")
        add_key(page, "expect[0].always", "gap")
        key(page, "expect[0].always.gap.min").fill("1")
        scene = saved_as(page, "built")
    assert scene["road"] == "straight"
    assert scene["fleet"][0]["sensors"] == [{"type": "objects", "fov_deg": 90}]
    assert scene["events"] == [
        {"when": {"t": {"min": 1}}, "do": {"who": "lead", "speed": 0, "rate": 8}}
    ]
    assert scene["expect"] == [{"always": {"collision": 0, "gap": {"min": 1}}}]
    outcome = vdsim("run", "built", "-o", "run")  # the script does not brake for the lead
    assert outcome.status == 1 and read_log("run/ego.csv")["collision"].any()


def test_an_obstacle_is_placed_by_a_click_in_the_view(page):
    with serving("web", "single_vehicle") as address:
        visit(page, address)
        page.get_by_role("button", name="top").click()
        tab(page, "World")
        press(page, "Add an obstacle")
        open_scene_where(page, address, lambda now: "obstacles" in now)
        press(page, "Place in the view")
        expect(page.get_by_text("Click on the ground")).to_be_visible()
        page.get_by_label("3D view").click()  # its middle is above the vehicle
        scene = open_scene_where(page, address, lambda now: now["obstacles"][0]["box"]["x"] < 20)
        press(page, "Place in the view")
        press(page, "Remove the obstacle")
        open_scene_where(page, address, lambda now: "obstacles" not in now)
        page.get_by_label("3D view").click()
        expect(page.get_by_text("Nothing was placed")).to_be_visible()
    box = scene["obstacles"][0]["box"]
    assert (box["x"], box["y"], box["length"]) == pytest.approx((1.35, 0, 2), abs=1.4)


def test_a_scenario_is_imported_and_played(page):
    copy_to(scene_folder().parent / "elsewhere")
    text = next(scene_folder().parent.glob("**/scenarios/standing_car.xosc"))
    with serving("web", str(text)) as address:
        visit(page, address)
        expect(page.locator(".live")).to_have_attribute("data-actors", "1")
        press(page, "Play")
        live_where(page, address, lambda now: now["time"] > 0.2)
        press(page, "Add a vehicle")
        expect(key(page, "fleet[0].name")).to_have_value("Ego")
        unfold(page, "fleet[0].parts")
        expect(field(page, "fleet[0].parts.chassis")).to_contain_text("(chassis.sedan)")
        tab(page, "Traffic")
        unfold(page, "scenario.parameters")
        add_key(page, "scenario.parameters", "Speed_kph")
        upload(page, "Import", text)  # alone, it lacks its catalog
        expect(page.locator(".q-notification")).to_contain_text(".zip")


def test_a_built_in_scene_is_saved_with_no_path_of_the_installation(page):
    with serving("web", "hills") as address:
        visit(page, address)
        saved_as(page, "mine")
    assert str(share_folder()) not in scene_path("mine").read_text()


def test_nothing_is_cut_off_at_960_px_and_every_key_of_a_scene_has_a_control(page):
    scene = yaml.safe_load((share_folder() / "config/scenes/cut_in.yaml").read_text())
    scene["fleet"][0] |= {"sensors": [{"type": "lidar3d", "pose": {"z": 2}}], "no_such_key": 1}
    write(scene_path("a_scene_with_a_rather_long_name"), yaml.safe_dump(scene))
    page.set_viewport_size({"width": 960, "height": 700})
    with serving("web") as address:
        visit(page, address)
        key(page, "fleet[0].no_such_key").fill("")
        for name in ("Fleet", "World", "Traffic", "Run"):
            tab(page, name)
            closed = page.locator(".section.q-expansion-item--collapsed > div > .q-item")
            while count := closed.count():
                closed.first.evaluate("(each) => each.click()")
                page.wait_for_timeout(50 if count > 1 else 300)
            assert page.evaluate(CUT_OFF) == []
        expect(page.locator(".q-field--error, .invalid")).to_have_count(0)
        for entry in ("road_car", "tire.default_pacejka", "susp_kinematics.sedan_rear"):
            visit(page, f"{address}/parts?id={entry}")
            expect(page.locator(".chart").first).to_be_visible()
            assert page.evaluate(CUT_OFF) == []
