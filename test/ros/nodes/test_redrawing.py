"""rviz drops its markers when it is reset, and never asks again; so they keep coming."""

import pytest
import rclpy
from nav_msgs.msg import OccupancyGrid
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from support.driving import ROOT
from support.ros import LATCHED, PAUSED, PLAYING, stamp_of


def drawn(arrays):
    return {marker.ns for array in arrays for marker in array.markers}


@pytest.mark.parametrize("state", [PLAYING, PAUSED])
def test_a_viewer_that_has_dropped_everything_gets_it_again(graph, state):
    fleet = {}, {"name": "far", "start": {"y": 2}, "process": "second"}
    graph.scene(*fleet, map=str(ROOT / "config/maps/office.yaml"))
    arrays, frames = graph.listen(MarkerArray, "/markers", LATCHED), graph.listen(TFMessage, "/tf")
    maps = graph.listen(OccupancyGrid, "/map", LATCHED)

    def complete():
        bases = {each.transforms[0].child_frame_id for each in frames}
        return {"terrain", "ego/body", "far/body"} <= drawn(arrays) and len(bases) == 2

    graph.until(lambda: maps and complete() and graph.now() > 0)
    graph.set_state(state)
    for _ in range(2):
        graph.catch_up()
        arrays.clear()
        frames.clear()
        graph.until(complete)
    assert len(maps) == 1  # each one would restart a localizer
    graph.world("reset_simulation")
    graph.until(lambda: len(maps) == 2)


def test_the_map_keeps_coming_while_rviz_alone_reads_it(graph):
    graph.scene({}, map=str(ROOT / "config/maps/office.yaml"))
    graph.listen(MarkerArray, "/markers", LATCHED)
    viewer, maps = rclpy.create_node("rviz", context=graph.node.context), []
    viewer.create_subscription(OccupancyGrid, "/map", maps.append, LATCHED)
    graph.node.executor.add_node(viewer)
    graph.until(lambda: len(maps) > 2)
    graph.node.executor.remove_node(viewer)
    viewer.destroy_node()


def test_after_a_reset_in_lockstep_a_paused_pose_has_the_new_time(graph):
    graph.scene({"driver": {"speed": 5}}, lockstep=True)
    arrays, frames = graph.listen(MarkerArray, "/markers", LATCHED), graph.listen(TFMessage, "/tf")
    graph.until(lambda: "ego/body" in drawn(arrays) and frames and stamp_of(frames[-1]) > 10**9)
    graph.pause()
    graph.world("reset_simulation")
    graph.until(lambda: graph.catch_up() or frames[-1].transforms[0].transform.translation.x < 1)
    assert stamp_of(frames[-1]) == 0
