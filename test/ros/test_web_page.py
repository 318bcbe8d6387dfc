"""The page of `vdsim up --web` in a real browser."""

import os
import re

import pytest
from playwright.sync_api import expect
from std_msgs.msg import Float64

from support.browser import PATIENCE, chromium, find_chromium


def test_the_page_draws_a_vehicle_that_ros_drives_and_shows_its_verdict(graph):
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no chromium on the PATH")
    expect.set_options(timeout=1000 * PATIENCE)
    checks = [{"eventually": {"speed": {"min": 1}}}, {"eventually": {"speed": {"min": 200}}}]
    process = graph.scene({}, expect=checks, duration=1000, flags=["--web", "--port", "0"])
    address = graph.until(lambda: re.search(r"(http://\S+)\n", process.output))[1]
    with chromium() as browser:
        page, errors = browser.new_page(viewport={"width": 960, "height": 600}), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address, timeout=1000 * PATIENCE)
        expect(page.locator(".live")).to_have_attribute("data-pictures", re.compile(r"\d"))
        expect(page.locator(".verdict li.pending")).to_have_count(2)
        throttle, passed = graph.publisher(Float64, "/ego/throttle"), page.locator("li.passed")
        graph.send_until(throttle, Float64(data=1.0), passed.count)
        expect(page.locator(".verdict")).to_have_attribute("data-state", "pending")
        expect(page.get_by_label("Play", exact=True)).to_have_count(0)
    process.interrupt()
    assert errors == [] and "Traceback" not in process.output
