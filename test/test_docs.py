"""The docs against the product."""

import re
import runpy

import pytest

from support.commands import write
from support.docs import PAGES, blocks
from support.driving import ROOT
from vdsim_ros.sim.vehicle.signals import WITH_TRACK


def test_the_page_of_keys_is_what_the_models_say():
    script = runpy.run_path(str(ROOT / "scripts/make_keys.py"))
    assert script["PAGE"].read_text() == script["page"](), "run scripts/make_keys.py"


def test_every_signal_is_explained():
    explained = re.findall(r"`(\w+)`", (ROOT / "docs/reference/signals.md").read_text())
    assert {re.sub(r"_[fr][lr]$", "", name) for name in WITH_TRACK} <= set(explained)


@pytest.mark.parametrize(
    "text", [each for each in blocks("yaml") if not each.startswith("terrain")]
)
def test_a_yaml_example_passes_check(vdsim, text):
    outcome = vdsim("check", write("example.yaml", text))
    assert (outcome.status, outcome.err) == (0, "")


@pytest.mark.parametrize("code", blocks("python"))
def test_a_python_example_runs_and_prints(code, capsys):
    exec(code, {})
    assert all(float(word) > 0 for word in capsys.readouterr().out.split(" "))


def test_every_link_leads_to_a_file_and_its_heading():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name}: {file}"
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower()) if anchor else [""]
            anchors = [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
            assert anchor in anchors, f"{page.name}: {file}#{anchor}"
