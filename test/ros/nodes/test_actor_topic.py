"""/actor_markers over DDS."""

import pytest
from visualization_msgs.msg import Marker, MarkerArray

from support.ros import LATCHED


def names(array):
    return {each.text: each.pose.position.x for each in array.markers if each.text}


def test_a_late_viewer_of_a_paused_world_sees_the_actors_and_then_their_reset(graph):
    car = {"name": "early", "start": {"x": 30, "y": 9, "speed": 5}, "center": 0}
    walker = {"name": "late", "kind": "pedestrian", "start": {"x": 7, "y": -9}, "present": False}
    swap = [{"who": "early", "delete": True}, {"who": "late", "spawn": True}]
    fleet = {}, {"name": "far", "start": {"y": 4}, "process": "second"}
    graph.scene(*fleet, actors=[car, walker], events=[{"when": {"t": {"min": 0.1}}, "do": swap}])
    graph.until(lambda: graph.now() > 0.2 * 10**9)
    graph.pause()
    arrays = graph.listen(MarkerArray, "/actor_markers", LATCHED)
    assert names(graph.until(lambda: arrays)[0]) == {"late": pytest.approx(7)}
    assert graph.node.count_publishers("/actor_markers") == 1

    graph.world("reset_simulation")
    graph.until(lambda: "early" in names(arrays[-1]))
    assert names(arrays[-1]) == {"early": pytest.approx(30)}
    assert [each.ns for each in arrays[-1].markers if each.action == Marker.DELETE] == [
        "pedestrian"
    ]
    graph.world("step_simulation", steps=3)
    graph.until(lambda: names(arrays[-1]) == {"early": pytest.approx(30 + 5 * 3 / 50)})
