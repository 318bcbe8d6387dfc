"""The workbench in headless Chromium, used as a newcomer would."""

import re

import pytest
import yaml
from playwright.sync_api import expect

from support.browser import serving
from support.commands import read_log, write
from support.driving import ROOT
from support.example_scenarios import copy_to
from support.workbench import (
    answer,
    field,
    key,
    open_scene_where,
    pick,
    plotted,
    press,
    state,
    tab,
    unfold,
    upload,
    visit,
)
from vdsim_ros.web.store import scene_folder

MARKUP = '<img src=x onerror="throw 1"><b>wet</b>'


def traced(page, chart, condition):
    """The same for the live view's speed, height or loads."""
    index = ["speed", "height", "loads"].index(chart)
    script = f"""() => {{
        const lines = getElement(document.querySelector(".live")).plots.shown[{index}];
        return lines && ({condition});
    }}"""
    page.wait_for_function(script, polling=200)


def test_a_tire_is_cloned_changed_driven_and_still_there_after_a_restart(page, vdsim):
    side_force = '[aria-label="Side force (N)"]'
    with serving("web", "single_vehicle") as address:
        visit(page, f"{address}/parts?id=sedan")
        press(page, "Open tire_front")
        assert max(plotted(page, side_force, "true")[1]) == pytest.approx(1.02 * 3700, rel=0.01)
        press(page, "Clone")
        answer(page, "tire.wet")
        expect(page.get_by_role("button", name="Save")).to_be_visible()
        key(page, "body.lateral.D").fill("-1")
        expect(page.get_by_text("expected more than 0, got -1")).to_be_visible()
        page.get_by_label("description").fill(MARKUP)
        key(page, "body.lateral.D").fill("0.4")
        lowered = plotted(page, side_force, "Math.max(...lines[1]) < 3000")
        assert max(lowered[1]) == pytest.approx(0.4 * 3700, rel=0.01)
        press(page, "Save")
        expect(page.get_by_text("saved", exact=True)).to_be_visible()

        visit(page, address)
        unfold(page, "fleet[0].parts")
        pick(page, "tire", "tire.wet")
        pick(page, "driver", "ramp_steer")
        expect(page.get_by_text("Drive with the arrows")).to_be_hidden()
        press(page, "Play")
        traced(page, "speed", "lines[0].length > 5 && lines[0].at(-1) > 5")
        press(page, "Save")
        answer(page, "rainy")
        expect(page.get_by_text("vdsim run rainy")).to_be_visible()
        page.goto("about:blank")

    with serving("web") as address:
        visit(page, address)
        expect(page.get_by_text("vdsim run rainy")).to_be_visible()
        expect(page.locator(".editor")).to_contain_text("tire.wet")
        visit(page, f"{address}/parts?id=tire.wet")
        expect(key(page, "body.lateral.D")).to_have_value("0.4")
        expect(page.locator(".entry.current")).to_contain_text(MARKUP)

    assert vdsim("run", "rainy", "-o", "run").status == 0
    assert max(read_log("run/ego.csv")["cg_ay"]) == pytest.approx(0.4 * 9.81, rel=0.1)


def test_files_are_uploaded_and_hardpoints_move_the_charts(page):
    with serving("web", "single_vehicle") as address:
        visit(page, f"{address}/parts")
        upload(page, "Upload YAML or .tir", write("broken.tir", "nothing"))
        expect(page.get_by_role("alert").filter(has_text="broken.tir")).to_be_visible()
        tir = (ROOT / "catalog/parts/tire/synthetic.tir").read_text()
        upload(page, "Upload YAML or .tir", write("My Tire.tir", tir))
        expect(page.locator(".bar")).to_contain_text("tire.my_tire")
        assert max(plotted(page, '[aria-label="Side force (N)"]', "true")[1]) > 1000
        page.locator('[data-key="body.belt.enabled"] .q-toggle').click()
        expect(field(page, "body.belt.sigma_lat")).to_be_hidden()
        press(page, "Save")
        expect(page.get_by_text("saved", exact=True)).to_be_visible()

        upload(
            page, "Upload YAML or .tir", write("mine.yaml", "extends: susp_kinematics.sedan_front")
        )
        toe = '[aria-label="Toe-in (°)"]'
        plotted(page, toe, "true")
        height = key(page, "body.hardpoints.tierod_inner[2]")
        height.fill(f"{float(height.input_value()) + 0.03:.4f}")
        plotted(page, toe, "Math.abs(lines[0][0] - lines[1][0]) > 0.5")  # bump steer
        expect(state(page)).to_have_text("unsaved changes")


def test_the_jump_is_watched_and_a_new_scene_is_driven_by_keys(page):
    with serving("web", "jump_ramp_demo") as address:
        visit(page, address)
        expect(page.locator(".live")).to_have_attribute("data-pictures", re.compile(r"\d"))
        page.get_by_role("button", name="0.25").click()
        press(page, "Play")
        traced(page, "height", "Math.max(...lines[0]) > 0.6")
        traced(
            page,
            "loads",
            "lines[0].some((_, at) => lines.every((line) => line[at] == 0))",
        )

        press(page, "New")
        expect(page.get_by_text("Drive with the arrows")).to_be_visible()
        tab(page, "World")
        pick(page, "terrain.type", "inclined")
        expect(key(page, "terrain.grade")).to_have_value("0.1")
        open_scene_where(page, address, lambda scene: "terrain" in scene)
        press(page, "Play")
        page.keyboard.down("ArrowUp")
        traced(page, "height", "lines[0].at(-1) > 0.3")
        ego = page.request.get(f"{address}/api/live").json()["vehicles"]["ego"]
        assert ego["z"] == pytest.approx(0.1 * ego["x"], abs=0.05) and ego["x"] > 2


def test_a_scene_with_traffic_is_edited_played_and_exported_whole(page):
    start = {"road": 0, "lane": -1, "s": 20, "speed": 10}
    ego = {"name": "ego", "blueprint": "sedan", "start": start, "route": [0]}
    lead = {"name": "lead", "start": start | {"s": 90, "speed": 0}}
    events = [
        {"when": {"t": {"min": 0.2}}, "do": {"who": "lead", "delete": True}},
        {"name": MARKUP, "when": {"t": {"min": 0.4}}, "do": {"end": True}},
    ]
    scene = {"duration": 9, "road": "straight", "fleet": [ego], "actors": [lead], "events": events}
    with serving("web", "single_vehicle") as address:
        visit(page, address)
        upload(page, "Import", write("traffic.yaml", yaml.safe_dump(scene)))
        expect(page.locator(".live")).to_have_attribute("data-actors", "1")
        expect(page.locator(".lead")).to_contain_text(re.compile(r"gap 65\.\d m\s*TTC 6\.\d s"))
        press(page, "Add a vehicle")
        expect(page.locator(".lead")).to_contain_text(re.compile(r"gap 5\.\d m"))
        tab(page, "World")
        key(page, "terrain.verge_mu").fill("0.3")
        open_scene_where(page, address, lambda scene: "terrain" in scene)
        press(page, "Play")
        expect(page.locator(".notice")).to_contain_text(f"{MARKUP}' has ended the run")
        expect(page.locator(".live")).to_have_attribute("data-actors", "0")
        press(page, "Reset")
        expect(page.locator(".live")).to_have_attribute("data-actors", "1")
        with page.expect_download() as download:
            press(page, "Export")
        added = ego | {"name": "car_2", "start": start | {"s": 30}}
        changes = {"fleet": [ego, added], "terrain": {"verge_mu": 0.3}}
        assert yaml.safe_load(download.value.path().read_text()) == {"version": 3} | scene | changes


def test_a_scenario_without_an_ego_is_played_and_exported_whole(page):
    copy_to(scene_folder())
    keys = {"file": "examples/scenarios/standing_car.xosc", "ego": "none"}
    scene = {"scenario": keys | {"parameters": {"TimeToCollision_s": 0.1}}}
    with serving("web", "single_vehicle") as address:
        visit(page, address)
        upload(page, "Import", write("played.yaml", yaml.safe_dump(scene)))
        expect(page.locator(".live")).to_have_attribute("data-actors", "2")
        expect(page.locator(".editor")).to_contain_text("Change them in its .xosc file")
        press(page, "Play")
        expect(page.locator(".notice")).to_contain_text("'the stop trigger' has ended the run")
        expect(page.locator(".clock")).to_contain_text("0.6")
        with page.expect_download() as download:
            press(page, "Export")
        assert yaml.safe_load(download.value.path().read_text()) == {"version": 3} | scene


def test_assists_are_fitted_edited_seen_to_act_and_cleared(page):
    lamps = page.locator(".lamps span")
    stab = {"brake": [[0, 0], [0.5, 0], [0.51, 1], [0.8, 1], [0.81, 0]]}
    ego = {"name": "ego", "blueprint": "sedan", "start": {"speed": 20}, "driver": stab}
    write(scene_folder() / "stab.yaml", yaml.safe_dump({"duration": 2, "fleet": [ego]}))
    with serving("web", "stab") as address:
        visit(page, f"{address}/parts?id=assists.all")
        press(page, "Clone")
        answer(page, "assists.mine")
        expect(page.get_by_role("button", name="Save")).to_be_visible()
        key(page, "body.abs.slip_rear").fill("0.7")
        page.locator('[data-key="body.traction.enabled"] .q-toggle').click()
        expect(field(page, "body.traction.slip")).to_be_hidden()
        press(page, "Save")
        expect(page.get_by_text("saved", exact=True)).to_be_visible()
        saved = page.request.get(f"{address}/api/catalog/parts/assists.mine").json()["values"]
        assert saved["abs"]["slip_rear"] == 0.7

        visit(page, address)
        unfold(page, "fleet[0].parts")
        pick(page, "assists", "assists.mine")
        expect(lamps).to_have_text(["ABS", "ESC"])
        page.get_by_label("plot").select_option("Brakes (N·m)")
        page.evaluate("""() => new MutationObserver((changes) => {
            window.lit = [...window.lit ?? [], ...changes.map(({ target }) => target.innerText)];
        }).observe(document.querySelector(".lamps"), { attributes: true, subtree: true })""")
        page.request.post(f"{address}/api/live/play?factor=10")
        page.wait_for_function("window.lit?.length >= 2")  # on, and off again
        assert set(page.evaluate("window.lit")) == {"ABS"}
        expect(page.locator(".lamps .lit")).to_have_count(0)
        pick(page, "assists", "none")
        expect(lamps).to_have_count(0)
        page.goto("about:blank")


def test_a_lidars_returns_are_drawn_until_they_are_switched_off(page):
    lidar = "{type: lidar3d, elevations_deg: [-10], beams: 500, pose: {z: 2}}"
    scene_folder().mkdir(parents=True, exist_ok=True)
    write(
        scene_folder() / "scan.yaml",
        f"fleet: [{{name: ego, blueprint: sedan, sensors: [{lidar}]}}]",
    )
    with serving("web", "scan") as address:
        visit(page, address)
        expect(page.locator(".live")).to_have_attribute("data-returns", "500")
        page.get_by_text("sensor returns").click()
        expect(page.locator(".live")).to_have_attribute("data-returns", "0")
