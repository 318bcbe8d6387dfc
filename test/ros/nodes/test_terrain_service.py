"""`/terrain/get_map` and `/terrain/describe`, and terrain from someone else's server."""

import array
import json
import math

import numpy as np
import pytest
from grid_map_msgs.srv import GetGridMap
from pytest import approx
from rclpy.serialization import serialize_message
from std_msgs.msg import Float32MultiArray, MultiArrayDimension
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

from support.commands import read_log, write
from support.grid_maps import cell, get_map
from support.maps import MAPS, spot_heights
from support.ros import PATIENCE, VDSIM


@pytest.mark.parametrize("name", MAPS)
def test_spot_heights_come_through_the_service(graph, name):
    terrain, spots = spot_heights(name)
    x, y, _ = next(spot for spot in spots if not math.isnan(spot[2]))
    entry = {"name": "ego", "blueprint": "robot", "start": {"x": x, "y": y}}
    graph.up(write("scene.yaml", json.dumps({"terrain": terrain, "fleet": [entry]})))
    whole = get_map(graph)
    assert (whole.header.frame_id, whole.layers) == ("map", ["elevation", "friction"])
    for x, y, height in spots:
        window = get_map(graph, x + 1, y - 2, (13, 20), layers=["elevation"])
        assert 13 <= window.info.length_x < 13 + 2 * window.info.resolution
        for grid in (whole, window):
            assert cell(grid, "elevation", x, y) == approx(height, abs=1e-3, nan_ok=True)


def test_a_plane_is_served_for_any_window_and_described(graph):
    graph.up("lugre_grade_demo", "--duration", 1000, "--set", "terrain.mu=0.9")
    grid = get_map(graph, 2, 5, (4, 6))
    assert (grid.info.length_x, grid.info.length_y) == approx((4, 6))
    assert cell(grid, "elevation", 3.05, 7.05) == approx(0.61)
    assert [cell(grid, "friction", 3.05, y) for y in (5.95, 6.05)] == approx([0.9, 0.09])
    assert len(get_map(graph, size=(1e9, 1e9)).data[0].data) <= 1024**2

    described = json.loads(graph.call(Trigger, "/terrain/describe").message)
    assert (described["type"], described["grade"], described["mu"]) == ("inclined", 0.2, 0.9)
    for bad in ({"x": math.nan}, {"frame_id": "odom"}, {"layers": ["colour"]}):
        assert get_map(graph, **bad).layers == []


def serve_slope(graph):
    """z = 0.1·x - 0.05·y and friction 0.7 around (100, 50), as a ring buffer that has moved."""

    def answer(request, response):
        grid = response.map
        grid.info.resolution, grid.info.length_x, grid.info.length_y = 0.5, 60.0, 40.0
        grid.info.pose.position.x, grid.info.pose.position.y = 100.0, 50.0
        grid.outer_start_index, grid.inner_start_index = 17, 5
        x = 130 - ((np.arange(120) - 17) % 120 + 0.5) * 0.5
        y = 70 - ((np.arange(80) - 5) % 80 + 0.5) * 0.5
        heights = 0.1 * x - 0.05 * y[:, None]
        grid.layers = ["friction", "elevation"]
        for values in (np.full_like(heights, 0.7), heights):
            layer = Float32MultiArray(data=array.array("f", values.ravel()))
            layer.layout.dim = [
                MultiArrayDimension(label="column_index", size=80, stride=9600),
                MultiArrayDimension(label="row_index", size=120, stride=120),
            ]
            grid.data.append(layer)
        return response

    graph.node.create_service(GetGridMap, "/mapper/get", answer)


SERVED = """
    duration: 3
    terrain: {type: service, name: /mapper/get, mu: 0.5, timeout: 60}
    fleet: [{name: ego, blueprint: suv, start: {x: 90, y: 45}, driver: {speed: 3, steer: 0.1}}]
"""


@pytest.mark.parametrize("command", [["run"], ["up", "--realtime-factor=0"]], ids=" ".join)
def test_a_scene_drives_on_anyones_grid_map(graph, command):
    serve_slope(graph)
    process = graph.start(*VDSIM, *command, write("served.yaml", SERVED), "-o", "out")
    graph.until(lambda: process.poll() is not None)
    assert process.returncode == 0, process.output
    log = read_log("out/ego.csv")
    assert log["x"][-1] > 93
    assert log["z"] == approx(0.1 * log["x"] - 0.05 * log["y"], abs=1e-4)
    assert log["mu_fl"] == approx(0.35)


def test_a_server_that_never_appears_is_named(graph):
    process = graph.up(write("served.yaml", SERVED), "--set", "terrain.timeout=0.5")
    assert process.wait(PATIENCE) == 3
    assert "no GetGridMap server named /mapper/get appeared" in process.output


def test_tf2_msgs_has_the_type_hash_of_the_real_package(graph):
    graph.node.create_publisher(TFMessage, "/tf", 1)
    (info,) = graph.until(lambda: graph.node.get_publishers_info_by_topic("/tf"))
    if hasattr(info, "topic_type_hash"):  # Humble has no hashes
        real = "RIHS01_e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087"
        assert str(info.topic_type_hash) == real
    assert len(serialize_message(TFMessage())) == 8
