"""The views and the scenery of a scene that plays a scenario, with an ego and without."""

import re

import pytest
import yaml

from support.commands import write
from support.example_scenarios import follow, standing_car
from vdsim_ros import Simulation
from vdsim_ros.topics import graph
from vdsim_ros.topics.encoding import typestore
from vdsim_ros.topics.rviz.scenery import scenery

TARGET = 4.35 + 5 * 50 / 3.6  # m ahead of the ego


def far_along(has_road):
    """Write the standing car with the ego at (1500, -1.75), on its road or on open ground."""
    text = standing_car({}).read_text().replace('s="20"', 's="1500"')
    if not has_road:
        text = re.sub(r"<LogicFile .*?/>", "", text)
        for tag, x in (("LanePosition", 1500), ("RelativeLanePosition", 1500 + TARGET)):
            text = re.sub(f"<{tag} .*?/>", f'<WorldPosition x="{x}" y="-1.75"/>', text, flags=re.S)
    return write("far.xosc", text)


@pytest.mark.parametrize("has_road", [True, False])
@pytest.mark.parametrize(("ego", "middle"), [("Ego", 1500), ("none", 1500 + TARGET / 2)])
def test_the_camera_and_the_ground_are_where_the_entities_start(vdsim, has_road, ego, middle):
    file = far_along(has_road)
    views = yaml.safe_load(vdsim("rviz", file, "--ego", ego).out)["Visualization Manager"]["Views"]
    start = next(each for each in views["Saved"] if each["Name"] == "Start")
    assert start["Focal Point"] == pytest.approx({"X": middle, "Y": -1.75, "Z": 0}, abs=0.01)
    if ego == "none":
        assert views["Current"] == start | {"Name": "Current View"}
    else:
        assert views["Current"]["Target Frame"] == "Ego/base_link"

    sim = Simulation(file, settings={"scenario.ego": ego})
    data = scenery(sim.environment, list(sim.cars.values()))
    markers = typestore().deserialize_cdr(data, graph.MARKERS.type).markers
    ground = next(each for each in markers if each.ns == "terrain")
    x = [ground.pose.position.x + point.x for point in ground.points]
    assert min(x) < 1400 and max(x) > 1700


def test_the_egos_trajectory_is_not_drawn_as_a_track():
    sim = Simulation(standing_car({0: follow((20, -1.75), (200, 30))}))
    data = scenery(sim.environment, list(sim.cars.values()))
    markers = typestore().deserialize_cdr(data, graph.MARKERS.type).markers
    assert {each.ns for each in markers} == {"terrain", "lanes", "marks"}
