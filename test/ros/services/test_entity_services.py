"""Filters, resources and states in simulation_interfaces, also as version 2.1 has them."""

import json
import math
import os
import shutil
import sys
import threading

import pytest
from geometry_msgs.msg import Vector3
from pytest import approx
from simulation_interfaces.msg import Bounds, EntityFilters

from support.commands import write
from support.driving import SEDAN
from vdsim_ros.ros.startup.stand_in import building
from vdsim_ros.ros.startup.stand_in.prefix import Prefix, on_wheels

UNSUPPORTED, OK, FAILED = 0, 1, 4
CLIENT = """
import json, rclpy
from simulation_interfaces import srv

rclpy.init()
node = rclpy.create_node("client")

def call(kind, name, request):
    client = node.create_client(kind, f"/world/{name}")
    client.wait_for_service()
    while True:  # the answer to a client that the server has yet to discover is lost
        answer = client.call_async(request)
        rclpy.spin_until_future_complete(node, answer, timeout_sec=5)
        if answer.done():
            return answer.result()

pause = srv.SetSimulationState.Request()
pause.state.state = 2
call(srv.SetSimulationState, "set_simulation_state", pause)
states = []
for x, speed, set_pose, set_twist in [(1, 2, 1, 1), (3, 4, 1, 0), (5, 6, 0, 1), (7, 8, 0, 0)]:
    request = srv.SetEntityState.Request(entity="ego")
    request.set_pose, request.set_twist = bool(set_pose), bool(set_twist)
    request.state.pose.position.x, request.state.twist.linear.x = float(x), float(speed)
    result = call(srv.SetEntityState, "set_entity_state", request).result.result
    question = srv.GetEntityState.Request(entity="ego")
    state = call(srv.GetEntityState, "get_entity_state", question).state
    states += [result, state.pose.position.x, state.twist.linear.x]
spawn = srv.SpawnEntity.Request(name="guest", allow_renaming=True)
spawn.entity_resource.uri = "robot"
states.append(call(srv.SpawnEntity, "spawn_entity", spawn).result.result)
with open("seen.json", "w") as file:
    json.dump(states, file)
"""


def test_a_sphere_finds_the_vehicles_whose_bodies_it_overlaps(graph):
    graph.scene({"start": {"x": 10, "yaw": math.pi / 2}}, {"name": "far", "start": {"x": 50}})
    chassis = SEDAN.chassis

    def within(*center, radius, kind=Bounds.TYPE_SPHERE, pattern=""):
        center = Vector3(**dict(zip("xyz", map(float, center), strict=True)))
        bounds = Bounds(type=kind, points=[center, Vector3(x=float(radius))])
        answer = graph.world("get_entities", filters=EntityFilters(bounds=bounds, filter=pattern))
        return answer.entities if answer.result.result == OK else answer.result.result

    nose, side = (chassis.wheelbase + chassis.length) / 2, 10 - chassis.width / 2
    for center in ((10, nose + 1, 0.5), (side - 1, 1, 0.5), (10, 1, chassis.height + 1)):
        assert [within(*center, radius=radius) for radius in (0.98, 1.02)] == [[], ["ego"]]
    assert within(30, 0, 0, radius=25) == ["ego", "far"]
    assert within(30, 0, 0, radius=25, pattern="^f") == ["far"]
    assert within(0, 0, 0, radius=-1) == within(math.nan, 0, 0, radius=1) == FAILED
    assert within(0, 0, 0, radius=1, kind=Bounds.TYPE_CONVEX_HULL) == UNSUPPORTED


def test_a_uri_comes_before_a_resource_string(graph):
    graph.scene({})
    answer = graph.world("spawn_entity", name="guest", uri="robot", resource_string="<sdf/>")
    assert answer.result.result == OK


@pytest.mark.skipif(not on_wheels(), reason="it builds version 2.1's messages on the ROS wheels")
def test_version_2_sets_a_pose_or_a_twist_alone(graph, tmp_path, monkeypatch):
    package, prefix = "simulation_interfaces", Prefix(tmp_path / "prefix")
    folder = shutil.copytree(building.INTERFACES / package, tmp_path / "definitions" / package)
    resource = "string uri\nstring resource_string\n"
    (folder / "msg/Resource.msg").write_text(resource)
    flags = "bool set_pose\nbool set_twist\nbool set_acceleration\n---"
    for name, old, new in (
        ("SpawnEntity", resource, "Resource entity_resource\n"),
        ("SetEntityState", "---", flags),
    ):
        file = folder / f"srv/{name}.srv"
        file.write_text(file.read_text().replace(old, new))
    monkeypatch.setattr(building, "INTERFACES", folder.parent)
    building.build(package, prefix, threading.Event())
    for name, first in (("PYTHONPATH", prefix.site), ("LD_LIBRARY_PATH", prefix.path / "lib")):
        graph.env[name] = os.pathsep.join([str(first), *filter(None, [graph.env.get(name)])])

    graph.scene({})
    client = graph.start(sys.executable, write("client.py", CLIENT))
    assert client.ended() == 0, client.output
    seen = json.loads((tmp_path / "seen.json").read_text())
    assert seen == approx([OK, 1, 2, OK, 3, 2, OK, 3, 6, OK, 3, 6, OK], abs=1e-3)
