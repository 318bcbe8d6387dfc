"""The 3D view in a real browser: its ground, camera, keys, placing, verdict and layout."""

import json
import math
import os
import re
import time
from itertools import combinations
from urllib.request import Request, urlopen

import numpy as np
import pytest
from playwright.sync_api import expect

from support.browser import PATIENCE, chromium, find_chromium, serving
from support.driving import ROOT
from vdsim_ros import Simulation
from vdsim_ros.web.store import scene_folder

EGO = {"name": "ego", "blueprint": "sedan"}
FAR = np.array([690_000.0, 5_334_000.0])  # a place in UTM coordinates
VIEW = 'const view = getElement(document.querySelector(".live")), { world } = view;'
EXPECT = [{"eventually": {"speed": {"min": 1}}}, {"always": {"speed": {"max": 3}}}]


class View:
    """A page that shows the view, and the server behind it."""

    def __init__(self, page, address, folder):
        self.page, self.address, self.folder = page, address, folder

    def api(self, route, body=None):
        data = None if body is None else json.dumps(body).encode()
        request = Request(f"{self.address}/api/{route}", data, {"Content-Type": "application/json"})
        with urlopen(request) as answer:
            return json.load(answer)

    def open(self, scene):
        self.api("simconfig", scene)
        self.page.goto(f"{self.address}/view")
        self.page.wait_for_function("window.did_handshake")
        self.page.wait_for_selector(".live[data-pictures]")
        self.settle()

    def run(self, script, argument=None):
        return self.page.evaluate(f"async (given) => {{ {VIEW} {script} }}", argument)

    def wait(self, condition):
        self.page.wait_for_function(f"() => {{ {VIEW} return {condition}; }}")

    def settle(self):
        self.wait("!view.undrawn && !world.tiles.busy && world.tiles.complete")

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def eye(self):
        self.settle()
        return np.array(
            self.run("return world.camera.eye.position.clone().add(world.origin).toArray()")
        )

    def pixel(self, point):
        """Return where a point of the map is on the page."""
        self.settle()
        script = """const { x, y } = world.origin.clone().fromArray(given).sub(world.origin)
                .project(world.camera.eye);
            const box = view.$refs.canvas.getBoundingClientRect();
            return [box.left + box.width * (1 + x) / 2, box.top + box.height * (1 - y) / 2];"""
        return [round(each) for each in self.run(script, list(map(float, point)))]

    def drawn_heights(self, x, y, below):
        script = """const down = world.origin.clone().set(0, 0, -1);
            return given.map((at) =>
                at[2] - world.cast(down.clone().fromArray(at).sub(world.origin), down, 1e4));"""
        return np.array(
            self.run(script, np.column_stack(np.broadcast_arrays(x, y, below)).tolist())
        )

    def drag(self, start, end, button="left"):
        mouse = self.page.mouse
        mouse.move(*start)
        mouse.down(button=button)
        mouse.move(*end)
        mouse.up(button=button)

    def answers(self, count):
        expect(self.page.locator(".answer")).to_have_count(count)
        return list(map(json.loads, self.page.locator(".answer").all_text_contents()))

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition(state := self.api("live")):
            assert time.monotonic() < deadline, state
            time.sleep(0.03)


@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no chromium on the PATH")
    expect.set_options(timeout=1000 * PATIENCE)
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VDSIM_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("PYTHONPATH", str(ROOT / "test"), prepend=os.pathsep)
        (folder := scene_folder()).mkdir(parents=True, exist_ok=True)
        with serving("web", program=["-m", "support.view_page"]) as address:
            patch.undo()
            yield address, folder


@pytest.fixture
def page(browser):
    page, errors = browser.new_page(viewport={"width": 960, "height": 650}), []
    page.set_default_timeout(1000 * PATIENCE)
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda said: "THREE.WebGLProgram" in said.text and errors.append(said.text))
    yield page
    page.close()
    assert errors == []


@pytest.fixture
def view(page, server):
    return View(page, *server)


def hills(x, y):
    return 2 * np.sin(x / 5) * np.cos(y / 6) + 20 * np.sin(x / 90)


def heightmap(folder, center=(0.0, 0.0)):
    """Return 1025 x 1025 cells of 2 m, with hills that a grid of 200 would miss by a metre."""
    along = 2.0 * np.arange(-512, 513)
    np.save(file := folder / "hills.npy", hills(*np.meshgrid(along, -along)))
    return {
        "type": "heightmap",
        "file": str(file),
        "resolution": 2,
        "center": list(map(float, center)),
    }


def bridged_mesh(folder):
    """Return a floor of 135,000 triangles with bumps of 10 cm, and a deck 5 m over the origin."""
    x, y = np.meshgrid(*[np.arange(-130.0, 131)] * 2)
    points = np.dstack([x, y, 0.1 * np.sin(x) * np.sin(y)]).reshape(-1, 3)
    first = np.arange(x.size).reshape(x.shape)[:-1, :-1].reshape(-1, 1) + 1
    faces = np.vstack([first + np.array([0, 1, 262]), first + np.array([0, 262, 261])])
    with (file := folder / "bridge.obj").open("w") as obj:
        np.savetxt(
            obj, [*points, [-15, -40, 5], [15, -40, 5], [15, 40, 5], [-15, 40, 5]], "v %g %g %g"
        )
        np.savetxt(obj, [*faces, x.size + np.r_[1, 2, 3], x.size + np.r_[1, 3, 4]], "f %d %d %d")
    return {"type": "mesh", "file": str(file)}


def test_a_large_heightmap_is_drawn_as_it_is_driven_and_does_not_cover_the_road(view):
    ego = EGO | {"level": "L3", "track": "circuit", "start": {"along": 0}}
    view.open(scene := {"terrain": heightmap(view.folder), "fleet": [ego]})
    simulation = Simulation(scene)
    track, terrain = simulation.car("ego").track, simulation.terrain
    x, y = (simulation.car("ego").start[:2] + np.random.default_rng(1).uniform(-8, 8, (50, 2))).T
    assert view.drawn_heights(x, y, 99) == pytest.approx(terrain.sample(x, y)[0], abs=0.02)
    view.press("top")
    ahead = (np.array([-25, -15, -8, 8, 15, 25]) / track.spacing).astype(int)
    road = [(x, y, terrain.sample(x, y)[0]) for x, y in np.c_[track.x, track.y][ahead]]
    script = """world.render(false);
        const { canvas } = view.$refs, box = canvas.getBoundingClientRect();
        const pen = new OffscreenCanvas(box.width, box.height).getContext("2d");
        pen.drawImage(canvas, 0, 0, box.width, box.height);
        return given.map(([x, y]) =>
            [...pen.getImageData(x - box.left, y - box.top, 1, 1).data]);"""
    for red, green, blue, opacity in view.run(script, list(map(view.pixel, road))):
        assert opacity == 255 and max(red, green) <= blue < 90  # asphalt, neither grass nor earth


def test_the_camera_stays_above_hills_in_every_mode_however_it_is_dragged(view):
    scene = {
        "terrain": heightmap(view.folder),
        "fleet": [EGO | {"level": "L3", "start": {"x": -8, "yaw": 3.1}}],
    }
    view.open(scene)
    terrain = Simulation(scene).terrain
    for mode in ("chase", "side", "top"):
        view.press(mode)
        for drag in ((0, 0), (110, -200)):
            view.drag((600, 330), (600 + drag[0], 330 + drag[1]))
            x, y, z = view.eye()
            assert z > terrain.sample(x, y)[0] + 0.1


def test_under_a_bridge_of_a_large_mesh_the_camera_goes_too_and_a_click_finds_the_floor(view):
    ego = EGO | {"level": "L3", "start": {"x": -19, "speed": 10}, "driver": {"speed": 10}}
    view.open(scene := {"duration": 2.6, "terrain": bridged_mesh(view.folder), "fleet": [ego]})
    view.press("Play")
    view.wait("view.status.time > 2.59")
    terrain, ego = Simulation(scene).terrain, view.api("live")["vehicles"]["ego"]
    assert 0 < ego["x"] < 12
    view.drag((600, 250), (600, 310))  # the wish is now above the deck
    assert 0.2 < view.eye()[2] < 5
    x, y = np.random.default_rng(1).uniform(-9, 9, (2, 50))
    assert view.drawn_heights(x, y, 3) == pytest.approx(terrain.sample(x, y, 3)[0], abs=0.01)
    view.press("Place")
    expect(view.page.locator(".question")).to_be_visible()
    view.page.mouse.click(*view.pixel([ego["x"] + 3, ego["y"] - 2, 0]))
    assert abs(view.answers(1)[0]["z"]) <= 0.1


def test_the_camera_follows_a_vehicle_into_the_loop(view):
    ego = EGO | {"level": "L5", "start": {"x": 30, "speed": 28}, "driver": {"throttle": 1}}
    view.open({"duration": 1.3, "terrain": {"type": "loop", "rail_guide": True}, "fleet": [ego]})
    view.press("Play")
    view.wait("view.status.time > 1.29")
    ego = view.api("live")["vehicles"]["ego"]
    assert ego["z"] > 10 and view.eye()[2] > 0
    assert 7 < np.linalg.norm(view.eye() - [ego[axis] for axis in "xyz"]) < 13


def test_the_keys_drive_after_any_click_in_the_view_but_not_while_typing(view):
    page = view.page
    view.open({"fleet": [EGO, EGO | {"name": "other", "start": {"y": 9}}]})
    view.run(
        """const send = view.socket.send.bind(view.socket);
        view.sent = [];
        view.socket.send = (text) => view.sent.push(JSON.parse(text)) && send(text);"""
    )
    view.press("Play")

    def pressed(key):
        page.keyboard.press(key)
        return [
            (each["vehicle"], *each["keys"])
            for each in view.run("return view.sent.splice(0)")
            if each.get("keys")
        ]

    for control in ("side", "tire forces", "4\u00d7"):
        page.get_by_text(control, exact=True).click()
        assert pressed("Space") + pressed("w") == [("ego", "brake"), ("ego", "forward")]
    assert view.run("return view.forces") is False
    vehicles = page.get_by_label("vehicle", exact=True)
    vehicles.select_option("other")
    vehicles.focus()
    page.keyboard.down("ArrowUp")
    view.until(lambda state: state["vehicles"]["other"]["vx"] > 2)
    expect(vehicles).to_have_value("other")
    page.get_by_label("Name").click()  # which lets go of the key
    view.until(lambda state: state["vehicles"]["other"]["throttle"] < 0.01)
    page.keyboard.up("ArrowUp")
    view.run("view.sent = []")
    assert pressed("w") + pressed("Space") + pressed("a") == []
    expect(page.get_by_label("Name")).to_have_value("w a")
    page.get_by_label("3D view").focus()
    assert pressed("Control+a") + pressed("Alt+w") == []
    view.press("Ask")
    expect(page.get_by_role("dialog")).to_be_visible()
    assert pressed("w") == []


@pytest.mark.parametrize("ground", ["far heightmap", "road"])
def test_a_click_gives_the_place_and_a_drag_the_heading(view, ground):
    scene = {"road": "motorway", "fleet": [EGO]}
    if ground != "road":
        start = dict(zip("xy", FAR.tolist(), strict=True))
        scene = {"terrain": heightmap(view.folder, FAR), "fleet": [EGO | {"start": start}]}
    view.open(scene)
    view.press("top")
    simulation = Simulation(scene)
    x, y = (simulation.car("ego").start[:2] + np.array([[5.0, -2.0], [-10.0, 13.0]])).T
    first, second = map(view.pixel, np.c_[x, y, simulation.terrain.sample(x, y)[0]])
    for count, end in enumerate((first, second), 1):
        view.press("Place")
        expect(view.page.get_by_label("3D view")).to_have_css("cursor", "crosshair")
        view.drag(first, end)
        place = view.answers(count)[-1]
        expect(view.page.locator(".question")).to_have_count(0)
        assert (place["x"], place["y"]) == pytest.approx((x[0], y[0]), abs=0.15)  # a pixel
        assert place["z"] == simulation.terrain.sample(place["x"], place["y"])[0]
    assert [each["yaw"] for each in view.answers(2)] == [
        None,
        pytest.approx(0.75 * math.pi, abs=0.02),
    ]


def test_placing_is_cancelled_and_the_camera_stays_where_it_was_put(view):
    view.open({"fleet": [EGO]})
    question = view.page.locator(".question")
    for cancel in (lambda: view.page.keyboard.press("Escape"), lambda: view.press("Cancel")):
        view.press("Place")
        expect(question).to_contain_text("Click where the vehicle is to start")
        cancel()
        expect(question).to_have_count(0)
    view.press("top")
    view.press("Place")
    view.press("Place")
    assert view.answers(3) == [None] * 3
    view.page.mouse.move(660, 250)
    for _ in range(4):
        view.page.mouse.wheel(0, 400)
    view.drag((900, 250), (450, 250), "right")
    eye = view.eye()
    view.page.mouse.click(660, 250)
    place = view.answers(4)[-1]
    assert place["x"] > 150
    view.api("simconfig", {"fleet": [EGO | {"name": "new", "start": {"x": place["x"] + 50}}]})
    view.wait("view.name === 'new' && view.states")
    assert view.eye() == pytest.approx(eye)
    view.press("Follow")
    assert view.eye()[0] == pytest.approx(place["x"] + 50, abs=3)


def test_the_verdict_shows_as_the_scene_plays_and_leads_to_the_report(view):
    view.open({"duration": 3, "fleet": [EGO | {"driver": {"throttle": 1}}], "expect": EXPECT})
    expect(view.page.locator(".verdict li.pending")).to_have_count(2)
    view.press("Play")
    expect(view.page.locator(".verdict li.passed")).to_contain_text("eventually speed ≥ 1")
    failure = re.compile(r"failed: speed was 3\.\d+ at t = [\d.]+ s")
    expect(view.page.locator(".verdict.failed li.failed")).to_contain_text(failure)
    link = view.page.get_by_role("link", name="Report", exact=True).get_attribute("href")
    assert view.api("live")["verdict"]["state"] == "failed"
    view.page.goto(view.address + link)
    expect(view.page.get_by_text("Failed: 1 of 2 checks passed in 3 s.")).to_be_visible()


def test_nothing_overlaps_or_is_cut_off_in_a_narrow_window(view):
    ego = {"name": "ego", "blueprint": "road_car", "sensors": [{"type": "lidar"}]}
    stop = {"name": "stop", "when": {"t": 0.1}, "do": {"end": True}}
    view.open({"road": "motorway", "fleet": [ego], "events": [stop], "expect": EXPECT * 6})
    view.press("Play")
    expect(view.page.locator(".notice")).to_be_visible()
    view.drag((600, 300), (590, 300), "right")
    script = """const edges = (each) =>
            ["left", "top", "right", "bottom"].map((edge) => each.getBoundingClientRect()[edge]);
        const shown = [...document.querySelectorAll(".glass")].filter((each) => each.offsetWidth);
        return [edges(view.$refs.stage), shown.map(edges),
            shown.some((each) => each.scrollWidth > each.clientWidth)];"""
    for shown in (".verdict.failed", ".question"):
        expect(view.page.locator(shown)).to_be_visible()
        stage, boxes, is_cut = view.run(script)
        boxes = np.reshape(boxes, (-1, 2, 2))
        assert len(boxes) >= 5 and not is_cut and stage[2] <= 960
        assert (boxes[:, 0] >= stage[:2]).all() and (boxes[:, 1] <= stage[2:]).all()
        for one, other in combinations(boxes, 2):
            assert (one[0] >= other[1]).any() or (other[0] >= one[1]).any()
        view.press("Place")
