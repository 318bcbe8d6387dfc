"""Whatever is stored can be mended, renamed, replaced and removed without a text editor."""

import re

import numpy as np
import pytest
import yaml
from playwright.sync_api import expect

from support.browser import serving
from support.commands import write
from support.driving import ROOT
from support.workbench import (
    answer,
    field,
    key,
    live_where,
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
from vdsim_ros.spec.catalog.browse import open_entry
from vdsim_ros.spec.catalog.index import pack_folder
from vdsim_ros.web.guard import UPLOAD_LIMIT
from vdsim_ros.web.store import scene_folder, scene_path


def own(identifier, text):
    return write(pack_folder("user") / f"{identifier}.yaml", f"id: {identifier}\n{text}")


def dialog(page):
    return page.get_by_role("dialog").last


def test_a_part_is_renamed_replaced_and_removed_and_its_blueprint_is_mended(page):
    own("chassis.light", "extends: chassis.sedan\nbody: {mass: 1200}")
    own("chassis.other", "extends: chassis.sedan\nbody: {mass: 1300}")
    car = own("my_car", "extends: sedan\nparts: {chassis: chassis.light}")
    with serving("web", "single_vehicle") as address:
        visit(page, f"{address}/parts?id=chassis.light")
        key(page, "body.mass").fill("100")  # less than the four wheels
        press(page, "Save")
        expect(dialog(page)).to_contain_text(re.compile("breaks the blueprint my_car.*unsprung"))
        press(page, "Save anyway")
        expect(state(page)).to_have_text("saved")
        visit(page, f"{address}/parts?id=my_car")
        expect(field(page, "parts.chassis")).to_contain_text("unsprung_mass")

        press(page, "Open chassis")
        key(page, "body.mass").fill("1250")
        press(page, "Rename")
        expect(dialog(page)).to_contain_text("used by the blueprint my_car")
        dialog(page).get_by_role("textbox").fill("other")
        press(page, "OK")
        expect(dialog(page)).to_contain_text("chassis.other already")
        press(page, "Replace it")
        expect(page.locator(".bar .title")).to_have_text("chassis.other")
        expect(key(page, "body.mass")).to_have_value("1250")  # the edit has come along
        press(page, "Save")
        expect(state(page)).to_have_text("saved")
        assert "chassis.other" in car.read_text()
        assert open_entry("my_car").values.chassis.mass == 1250

        press(page, "Remove")
        expect(dialog(page)).to_contain_text("used by the blueprint my_car")
        press(page, "Remove it")
        expect(page.locator(".rows")).not_to_contain_text("chassis.other")
        page.locator(".entry").get_by_text("my_car", exact=True).click()
        expect(field(page, "parts.chassis")).to_contain_text("unknown chassis 'chassis.other'")
        pick(page, "parts.chassis", "written here")
        pick(page, "parts.chassis.extends", "chassis.van")
        unfold(page, "parts.chassis.body")
        key(page, "parts.chassis.body.mass").fill("2345")
        press(page, "Save")
        expect(state(page)).to_have_text("saved")
        page.reload()
        expect(field(page, "parts.chassis")).to_contain_text("written here")
        expect(key(page, "parts.chassis.body.mass")).to_have_value("2345")
    assert open_entry("my_car").values.chassis.mass == 2345


def test_a_clone_has_the_edits_and_a_taken_id_can_be_replaced(page):
    mine = own("brakes.mine", "extends: brakes.sedan\nbody: {front_share: 0.6}")
    with serving("web", "single_vehicle") as address:
        visit(page, f"{address}/parts?id=brakes.mine")
        key(page, "body.front_share").fill("0.7")
        press(page, "Clone")
        answer(page, "copy")
        expect(page.locator(".bar .title")).to_have_text("brakes.copy")
        shares = [open_entry(f"brakes.{name}").values.front_share for name in ("mine", "copy")]
        assert shares == [0.6, 0.7]
        upload(page, "Upload YAML or .tir", write("new.yaml", mine.read_text().replace(".6", ".8")))
        expect(dialog(page)).to_contain_text("brakes.mine already")
        press(page, "Replace it")
        expect(key(page, "body.front_share")).to_have_value("0.8")


def test_two_files_with_one_id_give_a_warning_with_a_way_out(page):
    text = own("brakes.mine", "extends: brakes.sedan").read_text()
    twin = write(pack_folder("user") / "copy of it.yaml", text)
    with serving("web", "single_vehicle") as address:
        visit(page, f"{address}/parts")
        expect(page.locator(".rows .warning").first).to_contain_text("brakes.mine")
        press(page, "Remove user/copy of it.yaml")
        press(page, "Remove it")
        expect(page.locator(".rows .warning")).to_have_count(0)
    assert not twin.exists() and open_entry("brakes.mine")


def test_a_tir_files_warnings_are_on_its_page(page):
    text = (ROOT / "catalog/parts/tire/synthetic.tir").read_text()
    without_combined = re.sub(r"(?m)^R[BCEHV][XY]\d.*\n", "", text)
    with serving("web", "single_vehicle") as address:
        visit(page, f"{address}/parts")
        upload(page, "Upload YAML or .tir", write("pure.tir", without_combined))
        expect(page.locator(".keys .warning")).to_contain_text("ellipse")


def test_a_new_layout_has_its_points_and_their_curves_are_in_view(page):
    own("susp_kinematics.mine", "extends: susp_kinematics.sedan_front")
    page.set_viewport_size({"width": 1280, "height": 800})
    with serving("web", "single_vehicle") as address:
        visit(page, f"{address}/parts?id=susp_kinematics.mine")
        pick(page, "body.layout", "double_wishbone")
        expect(field(page, "body.hardpoints.strut_top[2]")).to_have_count(0)
        key(page, "body.hardpoints.upper_outer[2]").click()
        press(page, "Save")
        expect(state(page)).to_have_text("saved")
        key(page, "body.hardpoints.wheel_centre[2]").click()
        curves = page.locator('.chart:not([aria-label^="From"])')
        expect(curves).to_have_count(6)
        for each in curves.all():
            expect(each).to_be_in_viewport(ratio=0.99)
    assert open_entry("susp_kinematics.mine").values.layout == "double_wishbone"


def test_a_torque_curve_is_a_table_whose_chart_has_the_power_limit(page):
    body = "body: {torque_curve: [[1000, 100], [9000, 100]], max_power: 50000}"
    own("drivetrain.mine", f"extends: drivetrain.sedan\n{body}")
    chart = '[aria-label^="Torque at the crank"]'
    with serving("web", "single_vehicle") as address:
        visit(page, f"{address}/parts?id=drivetrain.mine")
        page.get_by_role("button", name="Insert a row below").first.click()
        expect(key(page, "body.torque_curve[1][0]")).to_have_value("5000")
        key(page, "body.torque_curve[1][0]").fill("2000")
        key(page, "body.torque_curve[1][1]").fill("400")
        # The rising torque, 100 + 0.3 (rpm - 1000), reaches 50 kW at 1,704 rpm.
        lines = plotted(page, chart, "Math.max(...lines[0]) > 200")
        rpm = max(np.roots([0.3, -200, -50_000 * 30 / np.pi]))
        assert max(lines[0]) == pytest.approx(0.3 * rpm - 200, rel=0.03)
        key(page, "body.torque_curve[1][1]").fill("")
        expect(field(page, "body.torque_curve[1][1]")).to_contain_text("expected a number")


def test_scenes_and_uploads_are_replaced_renamed_and_removed(page):
    write(scene_path("other"), "fleet: [{name: ego, blueprint: van}]")
    write(scene_path("lost"), "fleet: [{name: ego, blueprint: gone}]")
    np.save("field.npy", np.zeros((9, 9)))
    with serving("web", "single_vehicle") as address:
        visit(page, address)
        tab(page, "World")
        pick(page, "terrain.type", "heightmap")
        upload(page, "Upload", "field.npy", page.locator('.section[data-key="terrain"]'))
        open_scene_where(page, address, lambda now: "files/field.npy" in str(now))
        press(page, "Save")
        dialog(page).get_by_role("textbox").fill("other")
        press(page, "OK")
        press(page, "Replace it")
        expect(state(page)).to_contain_text("vdsim run other")

        press(page, "Files")
        expect(dialog(page)).to_contain_text("used by the scene other")
        np.save("field.npy", np.ones((9, 9)))
        upload(page, "Upload", "field.npy", dialog(page))
        press(page, "Replace it")
        live_where(page, address, lambda now: now["vehicles"]["ego"]["z"] >= 1)
        press(page, "Rename files/field.npy")
        dialog(page).get_by_role("textbox").fill("plateau.npy")
        press(page, "OK")
        open_scene_where(page, address, lambda now: "files/plateau.npy" in str(now))
        expect(state(page)).to_contain_text("vdsim run other")
        press(page, "Remove files/plateau.npy")
        expect(dialog(page)).to_contain_text("used by the scene other")
        press(page, "Remove it")
        press(page, "Close")
        expect(field(page, "terrain.file")).to_contain_text("no such file")
        assert not list(scene_folder().glob("files/*"))

        press(page, "Remove")
        press(page, "Remove it")
        expect(state(page)).to_contain_text("built in")
        pick(page, "scene", "lost")
        expect(field(page, "fleet[0].blueprint")).to_contain_text("unknown blueprint 'gone'")
        pick(page, "fleet[0].blueprint", "suv")
        press(page, "Rename")
        answer(page, "found")
        press(page, "Save")
        expect(state(page)).to_contain_text("vdsim run found")
    assert [each.name for each in scene_folder().glob("*.yaml")] == ["found.yaml"]
    assert yaml.safe_load(scene_path("found").read_text())["fleet"][0]["blueprint"] == "suv"


def test_a_refused_upload_says_what_is_wrong_until_it_is_dismissed(page):
    with open("huge.npy", "wb") as file:
        file.truncate(UPLOAD_LIMIT + 1)
    files = {"size": "huge.npy", "type": write("a.exe", "x"), "content": write("bad.npy", "x")}
    alerts = page.locator(".q-notification")
    with serving("web", "single_vehicle") as address:
        page.clock.install()
        visit(page, address)
        press(page, "Files")
        for cause, path in files.items():
            upload(page, "Upload", path, dialog(page))
            expect(alerts.filter(has_text=f"{cause}: ")).to_have_count(1)
        page.clock.fast_forward(15_000)
        expect(alerts).to_have_count(3)
        page.get_by_role("button", name="Dismiss").first.click()
        expect(alerts).to_have_count(2)
