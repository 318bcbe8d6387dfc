"""Whole scenes in namespaces, side by side in one ROS graph."""

from nav_msgs.msg import Odometry
from pytest import approx
from rosgraph_msgs.msg import Clock
from simulation_interfaces.srv import GetEntities
from std_msgs.msg import Float64, String

from support.ros import VEHICLE, forward_speed
from vdsim_ros.topics.bag.reader import BagReader


def test_two_scenes_share_no_name_and_hear_only_their_own_commands(graph):
    fleet = {}, {"name": "far", "start": {"y": 9}, "process": "second"}
    left = graph.scene(*fleet, flags=("--namespace", "left"))
    right = graph.scene(*fleet, flags=("--ros-args", "-r", "__ns:=/team/right"))
    spaces = "/left", "/team/right"
    heard = {space: graph.listen(Odometry, f"{space}/far/odom") for space in spaces}
    for space in spaces:
        graph.next(graph.listen(Clock, f"{space}/clock"))
        assert graph.call(GetEntities, f"{space}/world/get_entities").entities == ["ego", "far"]
        assert graph.state(f"{space[1:]}/far") == "active"
    throttle = graph.publisher(Float64, "/left/far/throttle")
    graph.send_until(throttle, Float64(data=0.5), lambda: forward_speed(heard["/left"]) > 1)
    assert graph.next(heard["/team/right"]).pose.pose.position.x == approx(0, abs=1e-3)

    graph_names = [
        *(name for name, _ in graph.node.get_topic_names_and_types()),
        *(name for name, _ in graph.node.get_service_names_and_types()),
    ]
    strays = {name for name in graph_names if not name.startswith((*spaces, "/tester"))}
    assert strays == {"/rosout", "/parameter_events"}
    assert [left.interrupt(), right.interrupt()] == [0, 0]
    assert "publishes" not in left.output + right.output


def test_a_bag_has_the_scenes_own_names_and_plays_into_another_namespace(graph, tmp_path):
    flags = "--namespace", "left", "-o", "out", "--record-topic", "^/note$"
    process = graph.scene({}, flags=flags)
    outside = graph.node.create_publisher(String, "/note", 1)
    note, odometry = graph.publisher(String, "/left/note"), graph.listen(Odometry, "/left/ego/odom")
    throttle = graph.publisher(Float64, "/left/ego/throttle")

    def moving():
        outside.publish(String(data="outside"))
        note.publish(String(data="inside"))
        return forward_speed(odometry) > 1

    graph.send_until(throttle, Float64(data=0.5), moving)
    assert process.interrupt() == 0
    with BagReader(tmp_path / "out") as bag:
        filled = {each.topic: each for each in bag.connections if each.msgcount}
        notes = {bag.decode(each, data).data for each, _, data in bag.messages([filled["/note"]])}
    assert {"/clock", "/ego/odom", "/ego/throttle"} <= filled.keys() and notes == {"inside"}

    played = graph.listen(Odometry, "/again/ego/odom")
    graph.start(*process.args[:3], "replay", "out", "--publish", "--loop", "--namespace", "again")
    graph.until(lambda: forward_speed(played) > 0.5)


def test_a_lone_vehicle_joins_the_world_of_a_namespace(graph):
    graph.scene({}, terrain={"type": "inclined", "grade": 0.1}, flags=("--namespace", "left"))
    settings = "scene_namespace:=/left", "x:=20", "world_timeout:=100"
    graph.start(*VEHICLE, "-r", "__ns:=/left/rover", *(w for s in settings for w in ("-p", s)))
    odometry = graph.next(graph.listen(Odometry, "/left/rover/odom"))
    assert odometry.child_frame_id == "rover/base_link"
    assert odometry.pose.pose.position.z == approx(2, abs=0.01)
