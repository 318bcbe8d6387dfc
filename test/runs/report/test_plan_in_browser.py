"""Playing, scrubbing and zooming a plan in a real browser."""

import os
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect
from pytest import approx

from support.browser import PATIENCE, chromium, find_chromium
from support.plans import MARKUP, STOPPED_AHEAD, run, scene

EVENTS = [
    {"name": MARKUP, "when": {"t": {"min": 1.005}}, "do": {"who": "leaver", "delete": True}},
]
LEAVER = {"name": "leaver", "start": {"road": 0, "lane": -2, "s": 30}}


@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no chromium on the PATH")
    expect.set_options(timeout=1000 * PATIENCE)
    with chromium() as browser:
        yield browser


@contextmanager
def opened(browser, path, **options):
    """Yield a page, which must raise no error and ask for nothing but its own file."""
    page, problems = browser.new_page(viewport={"width": 1200, "height": 2000}, **options), []
    address = Path(path).absolute().as_uri()
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: request.url == address or problems.append(request.url))
    page.goto(address)
    yield page
    page.close()
    assert problems == []


def box(page, name):
    return page.locator(".body", has_text=name).locator("rect").bounding_box()


def middle(shape):
    return shape["x"] + shape["width"] / 2


def metres_between(page, plan):
    """Return the distance on the screen from the middle of ego to that of lead."""
    pixels = middle(box(page, "lead")) - middle(box(page, "ego"))
    return pixels * plan.metres_across / page.locator(".view svg").bounding_box()["width"]


def cursor_time(page):
    """Return the time at the first chart's cursor, whose axis has 1 % of room at each end."""
    plot, cursor = (page.locator(each).first.bounding_box() for each in (".plot", ".plot i"))
    return -0.05 + 5.1 * (middle(cursor) - plot["x"]) / plot["width"]


def test_without_javascript_the_collision_shows_and_no_control_does(vdsim, browser):
    plan = run(vdsim, scene(STOPPED_AHEAD, LEAVER, events=EVENTS))
    with opened(browser, "out/report.html", java_script_enabled=False) as page:
        assert metres_between(page, plan) == approx((plan.outline("ego")[1] + 4.5) / 2, abs=0.1)
        assert cursor_time(page) == approx((plan.shown("ego").real - 20) / 10, abs=0.02)
        assert not page.get_by_text("Play", exact=True).is_visible()
        assert not page.locator(".body", has_text="leaver").is_visible()


def test_the_plan_scrubs_plays_and_follows_the_vehicle(vdsim, browser):
    plan = run(vdsim, scene(STOPPED_AHEAD, LEAVER, events=EVENTS))
    rear, length, _ = plan.outline("ego")
    at_start = 61.35 - (20 + rear + length / 2)
    with opened(browser, "out/report.html") as page:
        clock, leaver = page.locator(".clock"), page.locator(".body", has_text="leaver")
        opening, place = clock.text_content(), middle(box(page, "ego"))
        assert page.locator(".hit").count() == 1 and not leaver.is_visible()

        page.get_by_label("Time", exact=True).fill("20")
        assert clock.text_content() == "t = 1.000 s" and cursor_time(page) == approx(1, abs=0.02)
        assert metres_between(page, plan) == approx(at_start - 10, abs=0.1)
        assert middle(box(page, "ego")) == approx(place, abs=0.5)
        gap = float(page.locator("output").nth(1).text_content())
        assert gap == approx(59.1 - 30 - rear - length, abs=0.01)
        assert page.locator(".hit").count() == 0 and leaver.is_visible()

        page.get_by_label("Go to").select_option(label=MARKUP)
        assert clock.text_content() == "t = 1.005 s"
        plot = page.locator(".plot").first
        plot.click(position={"x": plot.bounding_box()["width"] * 2.07 / 5.1, "y": 20})
        assert clock.text_content() == "t = 2.000 s"

        page.get_by_label("Speed of playing").select_option("0.25")
        page.get_by_text("Play", exact=True).click()
        expect(clock).not_to_have_text("t = 2.000 s")
        page.get_by_text("Pause", exact=True).click()
        time = float(clock.text_content().split()[2])
        assert time > 2 and cursor_time(page) == approx(time, abs=0.02)
        assert metres_between(page, plan) == approx(at_start - 10 * time, abs=0.1)

        page.get_by_label("Speed of playing").select_option("20")
        page.get_by_text("Play", exact=True).click()
        expect(clock).to_have_text("t = 5.000 s")
        expect(page.locator(".play")).to_have_text("Play")
        page.get_by_label("Go to").select_option(label="the first collision")
        assert clock.text_content() == opening


def test_a_maps_plan_zooms_to_more_ids_and_finds_a_road(vdsim, browser):
    assert vdsim("road", "show", "crossing").status == 0
    with opened(browser, "crossing.html") as page:
        labels, lane = page.locator(".label:visible"), page.locator(".lane[data-road='102']")
        few, before = labels.count(), lane.bounding_box()
        page.get_by_label("Zoom in", exact=True).click()
        assert labels.count() > few >= 8
        assert lane.bounding_box()["width"] == approx(2 * before["width"], abs=2)

        page.get_by_placeholder("Find an id").fill("102")
        view = page.locator(".view svg").bounding_box()
        assert middle(lane.bounding_box()) == approx(middle(view), abs=2)
        assert page.locator(".found").count() == 1
        page.mouse.move(middle(view), view["y"] + 300)
        page.mouse.down()
        page.mouse.move(middle(view) + 100, view["y"] + 300)
        page.mouse.up()
        assert middle(lane.bounding_box()) == approx(middle(view) + 100, abs=2)
        page.get_by_text("Reset view").click()
        assert lane.bounding_box() == approx(before, abs=0.5)
