"""The docs against the product."""

import re
import runpy
import textwrap
from types import SimpleNamespace

import pytest

from support.commands import write
from support.docs import PAGES, blocks
from support.driving import ROOT
from vdsim_ros import Simulation
from vdsim_ros.sim.actions import GiveCommand
from vdsim_ros.sim.sensors.registry import SENSOR_TYPES
from vdsim_ros.sim.vehicle.commands import COMMANDS
from vdsim_ros.sim.vehicle.signals import EVERY_SIGNAL
from vdsim_ros.topics.encoding import typestore
from vdsim_ros.topics.vehicle import VehicleMessages

README = ROOT / "README.md"


def test_the_page_of_keys_is_what_the_models_say():
    script = runpy.run_path(str(ROOT / "scripts/make_keys.py"))
    assert script["PAGE"].read_text() == script["page"](), "run scripts/make_keys.py"


def test_every_signal_is_explained():
    explained = re.findall(r"`(\w+)`", (ROOT / "docs/reference/signals.md").read_text())
    assert {re.sub(r"_[fr][lr]$", "", name) for name in EVERY_SIGNAL} <= set(explained)


@pytest.mark.parametrize(
    "text", [each for each in blocks("yaml") if not each.startswith("terrain")]
)
def test_a_yaml_example_passes_check(vdsim, tmp_path, text):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    outcome = vdsim("check", write("example.yaml", text))
    assert (outcome.status, outcome.err) == (0, "")


@pytest.mark.parametrize("code", blocks("python"))
def test_a_python_example_runs_and_prints(code, capsys):
    exec(code, {})
    assert all(float(word) > 0 for word in capsys.readouterr().out.split(" "))


def prose(page):
    """Return a page's text without its code blocks, in which a comment looks like a heading."""
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def links(page):
    """Return the file and the anchor of each relative link and picture on a page."""
    found = re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in found]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page).lower())
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_the_tests_find_every_page_that_the_readme_lists_and_it_lists_them_all():
    assert len(PAGES) >= 33
    assert {file for file, _ in links(README) if file.suffix == ".md"} == set(PAGES)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_leads_to_a_file_and_its_heading(page):
    for file, anchor in links(page):
        assert file.exists(), file
        assert not anchor or anchor in anchors(file), f"{file}#{anchor}"


def test_the_readmes_headline_figures_are_those_of_the_page_on_performance():
    def on_one_line(text):
        return " ".join(text.split())

    section = on_one_line(prose(README).partition("\n## Speed\n")[2].partition("\n## ")[0])
    headlines = re.findall(r"\*\*(.*?)\*\*", section)
    assert len(headlines) >= 4
    assert not re.search(r"\b\d", re.sub(r"\*\*.*?\*\*", "", section)), "put each figure in bold"
    performance = on_one_line(prose(ROOT / "docs/reference/performance.md"))
    for headline in headlines:
        assert re.search(rf"\b{re.escape(headline)}\b", performance), headline


def walk_through(name):
    """Return the class or the function that a walk-through of CONTRIBUTING.md defines."""
    (code,) = [each for each in blocks("py") if f" {name}(" in each]
    return runpy.run_path(str(write("example.py", textwrap.dedent(code))))[name]


def test_the_walk_throughs_sensor_works_once_it_is_in_the_table(monkeypatch):
    monkeypatch.setitem(SENSOR_TYPES, "barometer", walk_through("Barometer"))
    sensors = [{"type": "barometer", "pose": {"z": 2}, "rate": 200}]
    sim = Simulation({"fleet": [{"name": "ego", "blueprint": "sedan", "sensors": sensors}]})
    assert sim.sense("ego", "pressure") == pytest.approx([101_325 - 24])
    messages = VehicleMessages(sim.car("ego"))
    messages.measure(0, 0, sim.objects, {"/ego/pressure"})
    ((_, data),) = messages.due(0, ())
    message = typestore().deserialize_cdr(data, "sensor_msgs/msg/FluidPressure")
    assert message.header.frame_id == "ego/barometer_link"
    assert message.fluid_pressure == pytest.approx(101_325 - 24)


def test_the_walk_throughs_command_is_followed_until_its_timeout(monkeypatch):
    monkeypatch.setitem(COMMANDS, "cruise", walk_through("cruise"))
    subscriptions = walk_through("CruiseProfile")().subscriptions()
    (read,) = [read for topic, read in subscriptions.items() if topic.name == "cruise_speed"]
    sim = Simulation("single_vehicle", settings={"commands": ["twist"]})
    sim.car("ego").spec.rig.commands[:] = ["cruise"]  # as a scene could say after step 3
    for _ in range(60):
        sim.apply(GiveCommand("ego", *read(SimpleNamespace(data=5.0), None)))
        sim.advance(0.25)
    assert sim.state("ego")["vx"] == pytest.approx(5, abs=0.05)
    sim.advance(5)
    assert sim.state("ego")["vx"] == pytest.approx(0, abs=0.01)


def test_every_source_file_that_the_docs_name_exists():
    files = [
        path.as_posix()
        for top in ("vdsim_ros", "test", "scripts")
        for path in (ROOT / top).rglob("*.py")
    ]
    named = {name for page in PAGES for name in re.findall(r"`(\w+/[\w/]+\.py)`", page.read_text())}
    missing = [name for name in named if not (ROOT / name).exists()]
    assert [name for name in missing if not any(file.endswith(f"/{name}") for file in files)] == []
