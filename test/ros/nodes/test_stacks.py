"""Each stack's scene, under names that are spelt out here as that stack has them."""

import math
import time
from xml.etree import ElementTree

import numpy as np
import pytest
from ackermann_msgs.msg import AckermannDrive, AckermannDriveStamped
from geometry_msgs.msg import (
    PoseStamped,
    Twist,
    TwistStamped,
    Vector3,
)
from nav_msgs.msg import OccupancyGrid, Odometry
from pytest import approx
from sensor_msgs.msg import JointState, LaserScan, NavSatFix, PointCloud2
from std_msgs.msg import Bool, String
from tf2_msgs.msg import TFMessage

from support.commands import write
from support.ros import (
    LATCHED,
    PAUSED,
    PLAYING,
    at_one_stamp,
    forward_speed,
    nanoseconds,
    numbers,
)
from support.stacks import FAST, edges

CAR = {
    "overrides": {
        "chassis": {"wheelbase": 2.5, "track_front": 1.5, "track_rear": 1.5},
        "steering.ackermann": 1,
        "suspension.toe": 0,
    }
}


def twist(speed, yaw_rate):
    return Twist(linear=Vector3(x=float(speed)), angular=Vector3(z=float(yaw_rate)))


def ackermann(speed, angle=0):
    return AckermannDriveStamped(
        drive=AckermannDrive(speed=float(speed), steering_angle=float(angle))
    )


def test_nav2(graph):
    graph.up("nav2", *FAST)
    odometry, scans = graph.listen(Odometry, "/odom"), graph.listen(LaserScan, "/scan")
    last = graph.drive(graph.publisher(Twist, "/cmd_vel"), twist(0.5, 0.1), odometry, 3)
    assert (last.header.frame_id, last.child_frame_id) == ("odom", "base_link")
    assert (last.twist.twist.linear.x, last.twist.twist.angular.z) == approx((0.5, 0.1), rel=0.05)
    graph.set_state(PLAYING)
    moving, static = edges(graph)
    assert moving["base_link"] == "odom"
    assert static == dict.fromkeys(["base_footprint", "laser", "imu_link"], "base_link")
    assert (scans[-1].header.frame_id, len(scans[-1].ranges)) == ("laser", 360)
    assert not graph.node.count_publishers("/map") and not graph.node.count_subscribers(
        "/initialpose"
    )
    graph.until(lambda: abs(forward_speed(odometry)) < 1e-3)  # no more commands


def test_f1tenth(graph):
    graph.up("f1tenth_gym")
    odometry, scans = graph.listen(Odometry, "/ego_racecar/odom"), graph.listen(LaserScan, "/scan")
    grids, crashed = (
        graph.listen(OccupancyGrid, "/map", LATCHED),
        graph.listen(Bool, "/ego_racecar/collision"),
    )
    graph.publisher(Twist, "/cmd_vel")
    drive = graph.publisher(AckermannDriveStamped, "/drive")
    graph.send_until(drive, ackermann(2, 0.1), lambda: forward_speed(odometry) > 0.1)
    graph.until(lambda: crashed and crashed[-1].data and forward_speed(odometry) == 0)
    last = odometry[-1]
    assert last.pose.pose.position.x > 1.5  # the command held all the way to the wall
    assert (last.header.frame_id, last.child_frame_id) == ("map", "ego_racecar/base_link")
    assert nanoseconds(last.header.stamp) / 1e9 == approx(time.time(), abs=60)
    graph.until(lambda: scans)
    assert (scans[-1].header.frame_id, len(scans[-1].ranges)) == ("ego_racecar/laser", 1080)
    assert edges(graph)[0]["ego_racecar/base_link"] == "map"
    assert not graph.node.count_publishers("/clock")
    info = graph.until(lambda: grids)[0].info
    assert (info.width, info.height, info.origin.position.x) == (560, 320, -12)


def test_the_f1tenth_opponent_has_the_bridges_names(graph):
    graph.up("f1tenth_gym_opponent")
    ego, opponent, seen_by_ego, seen_by_opponent = (
        graph.listen(Odometry, f"/{name}_racecar/{topic}")
        for topic in ("odom", "opp_odom")
        for name in ("ego", "opp")
    )
    for own, copy, place in ((ego, seen_by_opponent, [0, 0]), (opponent, seen_by_ego, [2, 0.5])):
        first, second = at_one_stamp(graph, own, copy)
        assert first == second and numbers(first.pose.pose.position)[:2] == approx(place)
    moving, static = edges(graph)
    for name in ("ego", "opp"):
        description = graph.next(graph.listen(String, f"/{name}_robot_description", LATCHED))
        links = {each.get("name") for each in ElementTree.fromstring(description.data).iter("link")}
        assert f"{name}_racecar/base_link" in links <= {*moving, *static}
    assert graph.next(graph.listen(LaserScan, "/opp_scan")).header.frame_id == "opp_racecar/laser"

    goal = PoseStamped()
    goal.header.frame_id, goal.pose.position.x = "map", 4.0
    placer = graph.publisher(PoseStamped, "/goal_pose")
    graph.send_until(placer, goal, lambda: opponent[-1].pose.pose.position.x == approx(4))
    drive = graph.publisher(AckermannDriveStamped, "/opp_drive")
    graph.send_until(drive, ackermann(1), lambda: opponent[-1].pose.pose.position.x > 4.1)
    assert numbers(ego[-1].pose.pose.position) == approx([0, 0, 0])


def test_signs_and_geometry_that_other_simulators_got_wrong(graph):
    entry = {"level": "K", "commands": ["ackermann", "twist_stamped"], "start": {"yaw_deg": 90}}
    graph.scene(CAR | entry)
    odometry, joints = (
        graph.listen(Odometry, "/ego/odom"),
        graph.listen(JointState, "/ego/joint_states"),
    )
    drive, cmd_vel = (
        graph.publisher(AckermannDriveStamped, "/ego/drive"),
        graph.publisher(TwistStamped, "/ego/cmd_vel"),
    )

    assert numbers(graph.drive(drive, ackermann(5), odometry, 5).twist.twist.linear) == approx(
        [5, 0, 0], abs=0.01
    )
    graph.drive(drive, ackermann(-2, 0.4), odometry, 5)
    assert joints[-1].position[:2] == approx([0.451, 0.359], abs=1e-3)
    assert forward_speed(odometry) == approx(-2, abs=0.01) and max(joints[-1].velocity[2:6]) < -4

    turning = graph.drive(cmd_vel, TwistStamped(twist=twist(-1, 0.2)), odometry, 4).twist.twist
    assert (turning.linear.x, turning.angular.z) == approx((-1, 0.2), abs=0.005)
    assert math.atan(2 / sum(1 / np.tan(joints[-1].position[:2]))) == approx(-0.464, abs=1e-3)
    still = graph.drive(cmd_vel, TwistStamped(twist=twist(0, 0.2)), odometry, 3).twist.twist
    assert numbers(still.linear) + numbers(still.angular) == [0] * 6


def test_it_pulls_away_up_and_down_a_grade_and_a_small_car_reverses_at_full_lock(graph):
    grade = [
        {"name": name, "commands": "twist", "start": {"yaw_deg": yaw}}
        for name, yaw in (("up", 0), ("down", 180))
    ]
    levels = ("K", "L1", "L2", "L3", "L5")
    small = [
        {
            "name": level,
            "blueprint": "f1tenth",
            "level": level,
            "commands": "ackermann",
            "ros": {"remap": {"drive": "/drive"}},
            "command_timeout": 0,
        }
        for level in levels
    ]
    graph.scene(
        *grade,
        *small,
        terrain={"type": "inclined", "grade": 0.1},
        traffic=False,
        rate=20,
    )
    heard = {level: graph.listen(Odometry, f"/{level}/odom") for level in levels}
    drive = graph.publisher(AckermannDriveStamped, "/drive")
    graph.drive_until(
        drive,
        ackermann(-20, 1),
        heard["K"],
        lambda: all(forward_speed(each) < -0.5 for each in heard.values()),
    )
    for name in ("up", "down"):
        odometry, cmd_vel = (
            graph.listen(Odometry, f"/{name}/odom"),
            graph.publisher(Twist, f"/{name}/cmd_vel"),
        )
        assert graph.drive(cmd_vel, twist(0, 0), odometry, 10).twist.twist.linear.x == approx(
            0, abs=1e-3
        )
        assert graph.drive(cmd_vel, twist(2, 0), odometry, 5).twist.twist.linear.x == approx(
            2, rel=0.02
        )
    for odometry in heard.values():
        assert max(abs(each.twist.twist.angular.z) for each in odometry) < 20


def test_wheel_torques_turn_a_car_with_a_motor_per_wheel(graph):
    graph.scene({"blueprint": "formula_student", "commands": "wheel_torques"})
    torques = JointState(name=["rr", "spin_fr"], effort=[60.0, 60.0])
    last = graph.drive(
        graph.publisher(JointState, "/ego/wheel_torques"),
        torques,
        graph.listen(Odometry, "/ego/odom"),
        3,
    )
    assert last.twist.twist.linear.x > 2 and last.twist.twist.angular.z > 0.003


def test_sensors_come_at_their_rates_in_their_frames_and_as_late_as_asked(graph):
    sensors = [
        {"type": "lidar", "pose": {"x": 0.275}, "rate": 25, "latency": 0.1},
        {"type": "gnss", "rate": 5},
        {"type": "cones"},
        {"type": "wheel_odometry", "noise": 0.1},
    ]
    wall = [{"box": {"x": 5.5, "y": 0, "length": 1, "width": 9}}]
    write("cones.csv", "tag,x,y\nyellow,9,-2")
    graph.scene(
        {"blueprint": "f1tenth", "sensors": sensors},
        obstacles=wall,
        cones="cones.csv",
        origin={"lat": 48.1, "lon": 11.6},
    )
    kinds = {"scan": LaserScan, "gnss": NavSatFix, "cones": PointCloud2, "wheel_odom": Odometry}
    scans, fixes, clouds, reckoned = streams = [
        graph.listen(kind, f"/ego/{name}") for name, kind in kinds.items()
    ]
    graph.step_until(lambda: min(map(len, streams)) > 3)
    for stream, period in zip(streams, (40, 200, 100, 100), strict=True):
        assert set(np.diff([nanoseconds(each.header.stamp) for each in stream])) == {period * 10**6}
    assert scans[0].ranges[540] == approx(4.725, abs=1e-4)
    assert (fixes[0].latitude, fixes[0].longitude) == approx((48.1, 11.6), abs=1e-9)
    assert [each.name for each in clouds[0].fields] == ["x", "y", "z", "class"]
    assert np.frombuffer(clouds[0].data, "f4,f4,f4,u4").tolist() == [(9, -2, 0, 2)]
    assert reckoned[0].twist.covariance[0] == approx(0.01)
    graph.set_state(PLAYING)
    assert {each[0].header.frame_id for each in streams[:3]} < edges(graph)[1].keys()

    graph.set_state(PAUSED)
    now = nanoseconds(graph.world("get_entity_state", entity="ego").state.header.stamp)
    graph.until(lambda: nanoseconds(scans[-1].header.stamp) > now - 140 * 10**6)
    assert nanoseconds(scans[-1].header.stamp) <= now - 100 * 10**6


def test_each_namespaced_tf_holds_only_its_own_tree(graph):
    graph.scene(
        *(
            {"name": name, "start": {"y": y}, "ros": {"tf": "namespaced"}}
            for name, y in (("a", 0), ("b", 9))
        )
    )
    for name, y in (("a", 0), ("b", 9)):
        moving, static = edges(graph, f"/{name}/tf")
        assert static == {"odom": "map", "base_footprint": "base_link"}
        assert not any("/" in frame for frame in moving)
        transforms = graph.next(graph.listen(TFMessage, f"/{name}/tf")).transforms
        assert (len(transforms), transforms[0].transform.translation.y) == (len(moving), y)


@pytest.mark.parametrize("external", [False, True])
def test_a_vehicle_fits_into_someone_elses_names(graph, external):
    ros = {
        "namespace": "fleet/one",
        "tf": "plain",
        "remap": {"odom": "wheel/odom"},
        "base_offset": {"x": 1.5},
    }
    ros |= {
        "frames": {"odom": "wheels", "base": "base_footprint"},
        "joints": {"steer_fl": "left_hinge"},
    }
    ros |= {"description": "external", "odom_tf": False} if external else {}
    graph.scene({"level": "K", "driver": {"speed": 5, "steer": 0.2}, "ros": ros})
    odometry, joints = (
        graph.listen(Odometry, "/fleet/one/wheel/odom"),
        graph.listen(JointState, "/fleet/one/joint_states"),
    )
    last, joint = at_one_stamp(graph, odometry, joints)
    assert (last.header.frame_id, last.child_frame_id, joint.name[0]) == (
        "wheels",
        "base_footprint",
        "left_hinge",
    )
    assert last.twist.twist.linear.y == approx(1.5 * last.twist.twist.angular.z)
    at, radius = last.pose.pose.position, 2.7 / math.tan(0.2)
    assert math.hypot(at.x, at.y - radius) == approx(math.hypot(radius, 1.5), abs=1e-3)
    assert graph.state("fleet/one") == "active"
    if external:
        assert not graph.node.count_publishers("/fleet/one/robot_description")
        static = graph.listen(TFMessage, "/tf_static", LATCHED)
        assert [each.child_frame_id for each in graph.until(lambda: static)[-1].transforms] == [
            "wheels"
        ]
        return
    moving, static = edges(graph)
    robot = ElementTree.fromstring(
        graph.next(graph.listen(String, "/fleet/one/robot_description", LATCHED)).data
    )
    assert {link.get("name") for link in robot.iter("link")} <= {*moving, *static}
    wheel = next(
        each
        for each in graph.next(graph.listen(TFMessage, "/tf")).transforms
        if each.child_frame_id == "wheel_rl"
    )
    assert wheel.transform.translation.x == -1.5
