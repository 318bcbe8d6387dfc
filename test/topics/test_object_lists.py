"""The object list's messages, as `rosbags` decodes them."""

import math
import zlib

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

from support.bags import read_bag, record, scene_file
from support.driving import lone
from vdsim_ros import InputError
from vdsim_ros.topics.encoding import typestore
from vdsim_ros.topics.vehicle import VehicleMessages
from vdsim_ros.topics.wiring import check_wiring, packages_for

# These are of the files in vision_msgs 4.1.1, radar_msgs 0.2.2 and autoware_msgs 1.4.0 to 1.12.0.
UPSTREAM_HASHES = {
    "vision_msgs/msg/Detection3DArray": (
        "793f5eab9595ac1c0da07873cc859db42eae51f0ee76056db8562515d830e018"
    ),
    "radar_msgs/msg/RadarTracks": (
        "3bd7d07e46d13682e4d9fa9fdb2c5f4ed9b1c4ebb08a34b31dbfc2c3ff601889"
    ),
    "autoware_perception_msgs/msg/DetectedObjects": (
        "2facd6b15786cbd1f720cdd23d22e6d60d2e7e83b8dff8fd401330e24edb187b"
    ),
    "autoware_perception_msgs/msg/TrackedObjects": (
        "3559bd4e62ce8a4d96e32720c02bbe656cc090bb2b3f3f91f52a7c3ab095417a"
    ),
}
# The vehicle is at (100, 50) and drives north at 10 m/s. A truck crosses ahead of it to the west.
EGO = {"level": "K", "start": {"x": 100, "y": 50, "yaw_deg": 90, "speed": 10}}
ACTORS = [
    {"name": "truck", "kind": "truck", "start": {"x": 108, "y": 80, "yaw_deg": 180, "speed": 4}},
    {"name": "child", "kind": "pedestrian", "start": {"x": 80, "y": 90}},
]
MOUNTS = [{"x": 2, "z": 1}, {"x": 2, "y": 0.5, "z": 1, "roll": 3, "pitch": 0.2, "yaw": -0.7}]
TRUCK_IN_BASE = np.array([30, -5, 1.75])
STAMP = 7_000_000_123


def numbers(vector):
    return [getattr(vector, axis) for axis in "xyzw" if hasattr(vector, axis)]


def sent(actors=ACTORS, commands="pedals", **keys):
    """Return the sensor's messages by topic, after checking their bytes against `rosbags`' own."""
    sim = lone({"actors": actors}, commands=commands, sensors=[{"type": "objects", **keys}], **EGO)
    messages = VehicleMessages(sim.car("ego"))
    types = {topic.name: topic.type for topic in messages.wiring.sensor_topics()}
    messages.measure(0, STAMP, sim.objects, types)
    decoded = {}
    for name, data in messages.due(STAMP, types):
        decoded[name] = message = typestore().deserialize_cdr(data, types[name])
        assert bytes(typestore().serialize_cdr(message, types[name])) == data
        assert (message.header.stamp.sec, message.header.stamp.nanosec) == (7, 123)
    return decoded


@pytest.mark.parametrize("name", UPSTREAM_HASHES)
def test_the_message_types_are_the_upstream_ones(name):
    assert typestore().hash_rihs01(name) == f"RIHS01_{UPSTREAM_HASHES[name]}"


@pytest.mark.parametrize("mount", MOUNTS)
def test_detections_and_tracks_are_in_the_sensors_frame(mount):
    tracks, boxes = sent(pose=mount, noise=1e-9, velocity_noise=1e-8).values()
    to_base = Rotation.from_euler("xyz", [mount.get(each, 0) for each in ("roll", "pitch", "yaw")])
    origin = [mount.get(axis, 0) for axis in "xyz"]
    (truck, child), (moving, standing) = boxes.detections, tracks.tracks
    assert boxes.header == tracks.header == truck.header
    assert boxes.header.frame_id == "ego/objects_link"
    assert [each.results[0].hypothesis.class_id for each in (truck, child)] == [
        "truck",
        "pedestrian",
    ]
    assert int(truck.id) == int.from_bytes(bytes(moving.uuid.uuid), "big") == zlib.crc32(b"truck")
    assert truck.bbox.center == truck.results[0].pose.pose
    assert truck.bbox.center.position == moving.position
    assert origin + to_base.apply(numbers(moving.position)) == approx(TRUCK_IN_BASE)
    turn = to_base * Rotation.from_quat(numbers(truck.bbox.center.orientation))
    assert turn.as_rotvec() == approx([0, 0, math.pi / 2], abs=1e-6)
    assert numbers(truck.bbox.size) == numbers(moving.size) == [10, 2.5, 3.5]
    assert to_base.apply(numbers(moving.velocity)) == approx([-10, 4, 0], abs=1e-6)
    assert to_base.apply(numbers(standing.velocity)) == approx([-10, 0, 0], abs=1e-6)
    assert (moving.classification, standing.classification) == (moving.DYNAMIC, moving.STATIC)
    assert truck.results[0].pose.covariance[[0, 7]] * 1e18 == approx([1, 1])
    assert moving.velocity_covariance * 1e16 == approx([1, 0, 0, 1, 0, 0])


@pytest.mark.parametrize("mount", MOUNTS)
@pytest.mark.parametrize(
    ("kind", "stage", "frame", "position", "yaw"),
    [
        ("detected", "detection", "ego/base_link", TRUCK_IN_BASE, math.pi / 2),
        ("tracked", "tracking", "map", [105, 80, 1.75], math.pi),
    ],
)
def test_autowares_objects_move_over_the_ground_in_their_own_axes(
    mount, kind, stage, frame, position, yaw
):
    messages = sent(commands="autoware", pose=mount, autoware_objects=kind)
    message = messages[f"/ego/perception/object_recognition/{stage}/objects"]
    truck, child = message.objects
    assert message.header.frame_id == frame and len(messages) == 3
    assert [each.classification[0].label for each in (truck, child)] == [2, 7]
    pose = truck.kinematics.pose_with_covariance.pose
    assert numbers(pose.position) == approx(position)
    heading = Rotation.from_quat(numbers(pose.orientation)).apply([1, 0, 0])
    assert heading == approx([math.cos(yaw), math.sin(yaw), 0], abs=1e-6)
    assert numbers(truck.shape.dimensions) == [10, 2.5, 3.5]
    for each, speed in ((truck, 4), (child, 0)):
        twist = each.kinematics.twist_with_covariance.twist
        assert numbers(twist.linear) == approx([speed, 0, 0], abs=1e-6)
    if kind == "tracked":
        assert int.from_bytes(bytes(truck.object_id.uuid), "big") == zlib.crc32(b"truck")
        assert (truck.kinematics.is_stationary, child.kinematics.is_stationary) == (False, True)


@pytest.mark.parametrize("count", [0, 1, 30])
@pytest.mark.parametrize("frame", ["a", "ab", "abcde"])
def test_lists_of_any_length_are_padded_rightly_whatever_their_texts(count, frame):
    kinds = ["car", "pedestrian", "truck", "bicycle", "object"]
    actors = [
        {"name": f"a{i}", "kind": kinds[i % 5], "start": {"x": 120, "y": 55 + 3 * i}}
        for i in range(count)
    ]
    ids = sorted(str(zlib.crc32(each["name"].encode())) for each in actors)
    for kind in ("detected", "tracked"):
        keys = {"frame": frame, "occlusion": False, "autoware_objects": kind}
        autoware, tracks, boxes = sent(actors, "autoware", **keys).values()
        assert sorted(each.id for each in boxes.detections) == ids
        assert len(autoware.objects) == len(tracks.tracks) == count


def test_nothing_is_measured_for_nobody_and_one_reading_serves_all():
    sim = lone({"actors": ACTORS}, sensors=[{"type": "objects"}], **EGO)
    for wanted, readings in (((), 0), (("/ego/objects/tracks", "/ego/objects"), 1)):
        messages, tables = VehicleMessages(sim.car("ego")), [sim.objects()] * 2
        messages.measure(0, 0, tables.pop, wanted)
        assert 2 - len(tables) == readings
        assert tuple(name for name, _ in messages.due(0, wanted)) == wanted


def test_a_bag_has_each_topic_after_the_latency():
    sensor = {"type": "objects", "rate": 10, "latency": 0.06}
    ros = {"remap": {"objects/tracks": "/radar"}}
    record(scene_file({**EGO, "sensors": [sensor], "ros": ros}, actors=ACTORS), 20, {})
    bag = read_bag("out/bag")
    for topic in ("/ego/objects", "/radar"):
        delays = [time - message.header.stamp.nanosec for time, message, _ in bag[topic]]
        assert len(delays) >= 3 and set(delays) == {60_000_000}


def test_only_a_vehicle_with_the_sensor_needs_its_packages():
    new = {"vision_msgs", "radar_msgs", "autoware_perception_msgs"}

    def needed(**entry):
        return packages_for([lone(level="K", **entry).car("ego").spec]) & new

    assert needed(commands="autoware") == set()
    assert needed(sensors=[{"type": "objects"}]) == {"vision_msgs", "radar_msgs"}
    assert needed(commands="autoware", sensors=[{"type": "objects"}]) == new


def test_two_sensors_cannot_both_feed_autoware():
    def check(**second):
        sensors = [{"type": "objects"}, {"type": "objects", "topic": "rear", **second}]
        check_wiring([lone(level="K", commands="autoware", sensors=sensors).car("ego").spec])

    check(autoware_objects="none")
    with pytest.raises(InputError, match="detection/objects twice"):
        check()
