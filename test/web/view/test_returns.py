"""Sensors' returns for the 3D view."""

import numpy as np
import pytest
from pytest import approx

from support.faults import simulation
from vdsim_ros.web.view.returns import MOST_POINTS, DrawnReturns


def returns(socket):
    while "returns" not in (told := socket.receive_json()):
        pass
    return {each["type"]: np.reshape(each["points"], (-1, 3)) for each in told["returns"]}


def test_a_page_gets_thinned_returns_in_the_map_while_it_asks_for_them(client):
    sensors = [{"type": "lidar3d", "preset": "os1_128"}, {"type": "radar"}, {"type": "lidar"}]
    sensors = [each | {"pose": {"z": 1}} for each in [*sensors, {"type": "range", "range": 20}]]
    ego = {"name": "ego", "blueprint": "sedan", "start": {"x": 100, "y": 50}, "sensors": sensors}
    bus = {"name": "bus", "kind": "bus", "center": 6, "start": {"x": 110, "y": 50}}
    client.post("/api/simconfig", json={"fleet": [ego], "actors": [bus]})
    with client.websocket_connect("ws://localhost:8080/api/live/frames") as socket:
        socket.send_json({"returns": "ego"})
        drawn = returns(socket)
        assert len(drawn) == 4 and 1000 < sum(map(len, drawn.values())) <= MOST_POINTS
        for points in drawn.values():
            x, y, _ = points[points[:, 2] > 0.01].T
            assert len(x) and x == approx(110, abs=0.01) and y == approx(50, abs=1.3)
        socket.send_json({"returns": ""})
        assert returns(socket) == {}


@pytest.mark.parametrize(
    ("fault", "expected"),
    [({"drop": 1}, []), ({"bias": 2}, [32]), ({"freeze": True}, [40]), ({"delay": 0.5}, [30])],
)
def test_returns_are_drawn_with_their_faults(fault, expected):
    """A frozen range goes with the vehicle, and a late one lies where it was measured."""
    sensor = {"type": "range", "range": 50, "fov": 0.001, "pose": {"z": 0.5}}
    wall = {"obstacles": [{"box": {"x": 31, "y": 0, "length": 2, "width": 9}}]}
    sim = simulation(scene=wall, level="K", driver={"speed": 10}, sensors=[sensor])
    sim.do("ego", fault={"sensor": "range"} | fault)
    drawn = DrawnReturns(sim.car("ego"))
    for _ in range(2):
        sim.advance(0.5)
        (shown,) = drawn.points(sim, (), sim.actors.signals)
    assert shown["points"][::3] == approx(expected, abs=0.01)
