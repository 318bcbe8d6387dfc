"""simulation_interfaces, /initialpose and mu_scale."""

import math
import sys
from itertools import pairwise

import pytest
from control_msgs.msg import DynamicJointState
from geometry_msgs.msg import Point, Pose, PoseStamped, PoseWithCovarianceStamped, Quaternion
from nav_msgs.msg import Odometry
from pytest import approx
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu
from simulation_interfaces.msg import EntityFilters, EntityState
from std_msgs.msg import Float64

from support.commands import read_log, write
from support.ros import (
    PAUSED,
    PLAYING,
    QUITTING,
    STOPPED,
    forward_speed,
    numbers,
    stamp_of,
)

OK, NOT_FOUND, FAILED = 1, 2, 4
here_or_apart = pytest.mark.parametrize("process", [None, "apart"])


def test_pause_step_play_and_quit(graph):
    fleet = graph.scene({"driver": {"speed": 5}})
    assert {0, 1, 9, 10, 11, 20, 26, 32} <= set(
        graph.world("get_simulator_features").features.features
    )
    assert graph.world("step_simulation").result.result == FAILED
    assert (graph.set_state(PAUSED), graph.set_state(PAUSED), graph.set_state(9)) == (OK, 101, 103)
    assert graph.world("get_simulation_state").state.state == PAUSED
    before = graph.now()
    assert graph.world("step_simulation", steps=7).result.result == OK
    assert graph.now() - before == 7 * 20 * 10**6
    assert (graph.set_state(STOPPED), graph.now()) == (OK, 0)
    assert graph.set_state(PLAYING) == OK
    graph.until(lambda: graph.now() > 0)
    graph.set_state(QUITTING)
    assert fleet.ended() == 0


def test_quitting_before_the_duration_is_over_decides_no_expectation(graph):
    fleet = graph.scene(
        {"driver": {"speed": 5}}, duration=999, expect=[{"always": {"collision": 0}}]
    )
    graph.until(lambda: graph.now() > 0)
    graph.set_state(QUITTING)
    assert fleet.ended() == 1
    assert "before it was decided" in fleet.output


@here_or_apart
def test_states_are_the_same_under_load_and_after_a_reset(graph, process):
    entry = {
        "level": "L3",
        "driver": "sine_steer",
        "process": process,
        "sensors": [{"type": "imu", "noise": 0.1, "rate": 50}],
    }
    graph.scene(entry, terrain={"roughness": "B"})
    odometry, imu = graph.listen(Odometry, "/ego/odom"), graph.listen(Imu, "/ego/imu")
    graph.until(lambda: odometry and imu)
    graph.pause()
    runs = []
    for loaded in (False, True):
        if loaded:
            graph.start(sys.executable, "-c", "while True: pass")
        assert graph.world("reset_simulation").result.result == OK
        graph.until(lambda: stamp_of(odometry[-1]) == 0)
        assert graph.step(odometry, imu, ticks=100) == 2 * 10**9
        runs.append((odometry[-100:], imu[-100:]))
    assert runs[0] == runs[1]


@here_or_apart
def test_resets_and_teleports_leave_no_old_command_and_no_spike(graph, process):
    slope = {"type": "inclined", "grade": 0.1}
    graph.scene(
        {"process": process, "level": "L3", "sensors": [{"type": "imu", "rate": 50}]},
        terrain=slope,
        flags=("--realtime-factor", 3),
    )
    odometry, imu, clock = (
        graph.listen(Odometry, "/ego/odom"),
        graph.listen(Imu, "/ego/imu"),
        graph.listen(Clock, "/clock"),
    )
    throttle, placer = (
        graph.publisher(Float64, "/ego/throttle"),
        graph.publisher(PoseWithCovarianceStamped, "/initialpose"),
    )
    place = PoseWithCovarianceStamped()
    place.pose.pose = Pose(position=Point(x=-30.0, y=4.0), orientation=Quaternion(z=1.0, w=1.0))

    def stands_at(x):
        graph.until(lambda: odometry[-1].pose.pose.position.x == approx(x, abs=1e-3))
        first = stamp_of(odometry[-1])
        graph.until(lambda: min(stamp_of(odometry[-1]), stamp_of(imu[-1])) > first + 10**9)
        assert numbers(odometry[-1].pose.pose.position)[::2] == approx([x, 0.1 * x], abs=0.02)
        felt = [each for each in imu if stamp_of(each) > first + 0.2e9]
        assert felt
        for each in felt:
            assert math.hypot(*numbers(each.linear_acceleration)) == approx(9.81, abs=0.1)
        graph.drive_until(
            throttle, Float64(data=1.0), odometry, lambda: forward_speed(odometry) > 3
        )
        graph.meet("/ego/vehicle")  # its reply shows that no command is still on its way
        graph.set_state(PLAYING)
        return first

    graph.until(lambda: odometry and imu and clock)
    stands_at(0)
    placer.publish(place)
    before = stands_at(-30)
    graph.world("reset_simulation", scope=2)
    assert stands_at(0) > before

    for stream in (odometry, imu, clock):
        graph.next(stream)
    graph.world("reset_simulation", scope=1)
    for stream in (odometry, imu, clock):

        def resumed(stream=stream):
            times = map(stamp_of, stream)
            return [after for before, after in pairwise(times) if after < before]

        assert graph.until(resumed)[0] <= 20 * 10**6
    graph.until(lambda: forward_speed(odometry) < 0)  # it coasts to a stop, and rolls back


def test_entities_are_listed_moved_spawned_and_deleted(graph):
    fleet = graph.scene({}, flags=("-o", "out"))
    state = EntityState(pose=Pose(position=Point(x=3.0), orientation=Quaternion(z=1.0, w=1.0)))
    state.twist.linear.y = 5.0
    graph.set_state(PAUSED)
    assert graph.world("set_entity_state", entity="ego", state=state).result.result == OK
    found = graph.world("get_entity_state", entity="ego").state
    assert numbers(found.pose.position) + numbers(found.twist.linear) == approx(
        [3, 0, 0, 0, 5, 0], abs=1e-6
    )
    graph.set_state(PLAYING)

    at = PoseStamped(pose=Pose(position=Point(y=-20.0)))
    entry = "{blueprint: robot, level: L1, driver: {speed: 1}}"
    for _ in range(2):
        assert (
            graph.world(
                "spawn_entity", name="b", resource_string=entry, initial_pose=at
            ).entity_name
            == "b"
        )
        odometry = graph.listen(Odometry, "/b/odom")
        graph.until(lambda odometry=odometry: forward_speed(odometry) > 0.5)
        assert (odometry[-1].pose.pose.position.y, graph.state("b")) == (-20, "active")
        assert graph.world("delete_entity", entity="b").result.result == OK
        graph.until(lambda: ("vehicle", "/b") not in graph.node.get_node_names_and_namespaces())

    assert (
        graph.world("spawn_entity", name="ego", uri="van", allow_renaming=True).entity_name
        == "ego_1"
    )
    assert graph.world("get_entities", filters=EntityFilters(filter="_[0-9]$")).entities == [
        "ego_1"
    ]
    graph.world("delete_entity", entity="ego")
    assert graph.world("reset_simulation").result.result == OK
    assert graph.world("get_entities").entities == ["ego"]
    graph.next(graph.listen(Odometry, "/ego/odom"))
    assert fleet.interrupt() == 0
    assert read_log("out/b.csv")["x"].max() > 0


def test_bad_requests_get_their_code_and_a_message_and_the_simulation_goes_on(graph):
    graph.scene({})
    write("car.yaml", "extends: sedan")
    nowhere = Pose(position=Point(x=math.nan))
    elsewhere = EntityState()
    elsewhere.header.frame_id = "camera"
    for service, request, code, words in [
        ("get_entity_state", {"entity": "eg"}, NOT_FOUND, "did you mean 'ego'"),
        ("set_entity_state", {"entity": ""}, NOT_FOUND, "unknown entity"),
        ("delete_entity", {"entity": "x"}, NOT_FOUND, "unknown entity"),
        ("set_entity_state", {"entity": "ego", "state": EntityState(pose=nowhere)}, 101, "finite"),
        ("set_entity_state", {"entity": "ego", "state": elsewhere}, 101, "'camera'"),
        ("get_entities", {"filters": EntityFilters(filter="(")}, FAILED, "regular expression"),
        ("reset_simulation", {"scope": 8}, 0, "scope 8"),
        ("spawn_entity", {"name": "ego", "uri": "sedan"}, 101, "already"),
        ("spawn_entity", {"name": "my car", "uri": "sedan"}, 102, "my_car"),
        ("spawn_entity", {"name": "b", "uri": "file:///car.yaml"}, 103, "no file is read"),
        ("spawn_entity", {"name": "b", "resource_string": "<robot/>"}, 103, "YAML"),
        ("spawn_entity", {"name": "b"}, 104, "uri"),
        ("spawn_entity", {"name": "b", "uri": "sedan", "entity_namespace": "a b"}, 105, "ROS name"),
        ("spawn_entity", {"name": "b", "uri": "sedna"}, 106, "did you mean 'sedan'"),
        ("spawn_entity", {"name": "b", "resource_string": "{a: ["}, 106, "not valid YAML"),
        (
            "spawn_entity",
            {"name": "b", "resource_string": "blueprint: car.yaml"},
            106,
            "no file is read",
        ),
        (
            "spawn_entity",
            {"name": "b", "resource_string": "extends: ./car.yaml"},
            106,
            "no file is read",
        ),
        (
            "spawn_entity",
            {"name": "b", "resource_string": "{blueprint: van, track: x}"},
            106,
            "no file is read",
        ),
        (
            "spawn_entity",
            {"name": "b", "uri": "van", "initial_pose": PoseStamped(pose=nowhere)},
            109,
            "finite",
        ),
    ]:
        result = graph.world(service, **request).result
        assert (result.result, words in result.error_message) == (code, True), (request, result)
    assert graph.world("get_entities").entities == ["ego"]
    graph.next(graph.listen(Odometry, "/ego/odom"))


def test_mu_scale_changes_every_vehicles_friction(graph):
    graph.scene({}, {"name": "b", "process": "apart", "driver": {"mu": 0.5}, "start": {"y": 9}})

    def change(value):
        request = SetParameters.Request(
            parameters=[Parameter("mu_scale", value=value).to_parameter_msg()]
        )
        return graph.call(SetParameters, "/world/set_parameters", request).results[0].successful

    contacts = [graph.listen(DynamicJointState, f"/{name}/contact_state") for name in ("ego", "b")]
    graph.until(lambda: all(contacts))
    assert (change(0.4), change(-1.0), change("ice")) == (True, False, False)

    def mu(heard):
        wheel = heard[-1].interface_values[0]
        return wheel.values[wheel.interface_names.index("mu")]

    graph.until(lambda: [mu(each) for each in contacts] == [0.4, 0.2])
