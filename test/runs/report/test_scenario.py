"""The report of a run that plays a scenario, with an ego and without."""

import re
from html import unescape
from pathlib import Path

import pytest

from support.example_scenarios import SCENARIOS, standing_car
from support.plans import Plan

CROSSING = SCENARIOS / "crossing_pedestrian.xosc", "--param=Speed_kph=36", "--param=Walking_kph=7.2"
UNCONTROLLED = "No controller took over Ego"


def words(path):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", Path(path).read_text())).split())


def test_without_an_ego_the_plan_opens_at_the_first_collision_also_from_the_folder(vdsim):
    assert vdsim("run", *CROSSING, "--ego=none", "-o", "out").status == 0
    assert vdsim("report", "out", "-o", "again.html").status == 0
    for page in ("out/report.html", "again.html"):
        plan = Plan(page)
        assert plan.caption.startswith("The plan opens at the first collision, at t = 3.6")
        # The ego's front is 3.65 m ahead of its origin, and the pedestrian is 0.5 m wide.
        assert plan.shown("Ego") == pytest.approx(180 - 3.9 - 1.75j, abs=0.06)
        assert plan.shown("Pedestrian") == pytest.approx(180 - 1.75j, abs=0.03)
        assert plan.track("Ego")[0] == pytest.approx(140 - 1.75j)
        assert "pedestrian steps out 1.61" in words(page) and UNCONTROLLED not in words(page)


def test_a_window_without_the_collision_opens_at_its_start_and_an_empty_one_is_refused(vdsim):
    vdsim("run", *CROSSING, "--ego=none", "-o", "out")
    assert vdsim("report", "out", "--from", 1, "--until", 2, "-o", "part.html").status == 0
    assert Plan("part.html").shown("Ego") == pytest.approx(150 - 1.75j)
    assert "have no rows" in vdsim("report", "out", "--from", 9, "-o", "late.html").err


def test_an_actor_that_is_deleted_leaves_the_plan_that_follows_it(vdsim):
    text = standing_car({1: "DELETE"}).read_text()
    deletion = '<GlobalAction><EntityAction entityRef="Ego"><DeleteEntityAction/></EntityAction>'
    text = text.replace("<PrivateAction>DELETE</PrivateAction>", f"{deletion}</GlobalAction>")
    Path("gone.xosc").write_text(text)
    assert vdsim("run", "gone.xosc", "--ego=none", "--duration=2", "-o", "out").status == 0
    plan = Plan("out/report.html")
    assert (max(plan.track("Ego")), max(plan.track("Target"))) == (1, 2)


def test_with_an_ego_it_says_who_drove_and_has_the_parameters_and_the_actors_paths(vdsim):
    assert vdsim("run", *CROSSING, "-o", "real").status == 1
    assert UNCONTROLLED in words("real/report.html")
    assert "Speed_kph 36 Walking_kph 7.2 Walking_s 2" in words("real/report.html")
    plan = Plan("real/report.html")
    _, walked = map(plan.points, plan.of_class("actor-path"))  # the van's, and the pedestrian's
    assert walked[[0, -1]] == pytest.approx([180 - 5.75j, 180 - 0.75j], abs=0.03)

    vdsim("run", *CROSSING[:2], "--ego=none", "-o", "ideal")
    assert vdsim("report", "real", "ideal", "-o", "both.html").status == 0
    assert {"real: Ego", "ideal: Ego"} < set(Plan("both.html").bodies)
    assert "Parameter real ideal Speed_kph 36 36 Walking_kph 7.2 5" in words("both.html")
