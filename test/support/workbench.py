"""What a user does on the workbench's pages, for tests in a real browser."""

import time

from playwright.sync_api import expect

from support.browser import PATIENCE


def visit(page, address):
    page.goto(address)
    page.wait_for_function("window.did_handshake")


def _settled(page, locator):
    """Return a locator once it is there and no check is pending, which could replace it."""
    locator.wait_for()
    page.wait_for_function("!document.querySelector('.sheet[aria-busy=true]')")
    return locator


def _choose(page, control, option):
    """Choose an option of an open list, and wait for the controls that take its place."""
    handle = control.element_handle()
    page.get_by_role("option", name=option, exact=True).click()
    page.wait_for_function("(control) => !control.isConnected", arg=handle)


def press(page, name):
    _settled(page, page.get_by_role("button", name=name, exact=True)).click()


def tab(page, name):
    handle = _settled(page, page.get_by_role("tab", name=name)).element_handle()
    if handle.get_attribute("aria-selected") != "true":
        handle.click()
        page.wait_for_function("(tab) => !tab.isConnected", arg=handle)


def field(page, name):
    """Return the whole control of a key, with its label and its error."""
    return page.locator(f'.q-field:has([data-key="{name}"]), .q-field[data-key="{name}"]').first


def key(page, name):
    return _settled(page, field(page, name).locator("input, textarea").first)


def pick(page, name, option):
    """Choose an option in the drop-down list of a key, or in the one that has this label."""
    by_label = page.locator(f'.q-select:has(.q-field__label:text-is("{name}"))')
    control = _settled(page, field(page, name).or_(by_label).first)
    control.locator(".q-field__control").click()
    _choose(page, control, option)


def add_key(page, group, name):
    key(page, f"{group}.+").fill(name)
    _choose(page, field(page, f"{group}.+"), name)


def unfold(page, name):
    _settled(page, page.locator(f'.section[data-key="{name}"] .q-item').first).click()


def answer(page, text, button="OK"):
    page.get_by_role("dialog").get_by_role("textbox").fill(text)
    press(page, button)
    expect(page.get_by_role("dialog")).to_have_count(0)


def upload(page, button, path, within=None):
    opener = _settled(page, (within or page).get_by_role("button", name=button, exact=True))
    with page.expect_file_chooser() as chooser:
        opener.click()
    chooser.value.set_files(path)


def state(page):
    return page.locator(".bar .state")


def open_scene_where(page, address, condition):
    """Wait until the scene that the server has built meets a condition, and return it."""
    return _answer_where(page, f"{address}/api/simconfig", condition)


def live_where(page, address, condition):
    return _answer_where(page, f"{address}/api/live", condition)


def _answer_where(page, route, condition):
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        if condition(found := page.request.get(route).json()):
            return found
        page.wait_for_timeout(50)
    raise AssertionError(found)


def plotted(page, selector, condition):
    """Wait until `lines`, the y values of a chart's series, meet a JavaScript condition."""
    script = f"""(selector) => {{
        const element = document.querySelector(selector);
        const chart = element && window.echarts.getInstanceByDom(element);
        const series = chart?.getOption()?.series ?? [];
        const lines = series.map((each) => (each.data ?? []).map((point) => point?.[1]));
        return lines[0]?.length && ({condition}) && lines;
    }}"""
    page.evaluate('async () => { window.echarts = (await import("nicegui-echart")).echarts }')
    return page.wait_for_function(script, arg=selector, polling=200).json_value()
