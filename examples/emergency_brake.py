#!/usr/bin/env python3
"""Keep the lane and the first speed, and brake for whatever is or will be in the way.

    vdsim up lead_brakes --lockstep -- python examples/emergency_brake.py
    vdsim up examples/scenarios/cut_in.xosc --lockstep -- python examples/emergency_brake.py

Each object's motion is predicted along and across `reference_path`. The node tries a range of
accelerations against those predictions, and brakes once gentle braking would no longer do.
It drives the vehicle that it finds, unless it is given one with `--ros-args -r __ns:=/NAME`.
"""

import math
import re
import sys
from collections import deque
from contextlib import suppress
from time import sleep
from typing import NamedTuple

import numpy as np
import rclpy
from ackermann_msgs.msg import AckermannDriveStamped
from geometry_msgs.msg import Transform
from nav_msgs.msg import Odometry, Path
from radar_msgs.msg import RadarTracks
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions
from rclpy.wait_for_message import wait_for_message
from rosgraph_msgs.msg import Clock
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection3DArray

ACCELERATIONS = np.array([1.5, *np.arange(0, -10.1, -0.25)])  # m/s², the most wanted first
TRIGGER = 3.5  # m/s²; braking starts when it takes this much
CONFIRMATION = 0.07  # s for which it must take that much, so that one noisy reading starts nothing
DELAY = 0.2  # s until the brakes act
GAP, HEADWAY = 2.0, 0.2  # m, and s at the object's speed, to leave ahead
SIDE, SIDE_TIME = 0.3, 0.5  # m, and s of the object's sideways motion, to leave beside
DRIFT_TIME = 1.0  # s; traffic that moves sideways is taken to straighten up after this
SMOOTHING = 0.2  # s, the time constant of an object's estimated acceleration
HEADROOM = 2.5  # m; what is this far above or below the road is on another storey


class Target(NamedTuple):
    """An object at the time of its reading. In a complex number, real is along the path."""

    time: float
    place: complex
    velocity: complex
    acceleration: float  # along the path
    half_size: complex


def seconds(message) -> float:
    return message.header.stamp.sec + message.header.stamp.nanosec * 1e-9


def vector(xyz) -> np.ndarray:
    return np.array([xyz.x, xyz.y, xyz.z])


def rotation(q) -> np.ndarray:
    """Return a quaternion's rotation matrix."""
    cross = np.array([[0, -q.z, q.y], [q.z, 0, -q.x], [-q.y, q.x, 0]])
    return np.eye(3) + 2 * q.w * cross + 2 * cross @ cross


class Lane:
    """A path, which gives points their distances along it and to its left."""

    def __init__(self, path: Path) -> None:
        x, y, self.heights = np.transpose([vector(each.pose.position) for each in path.poses])
        self.points = x + 1j * y
        self.tangents = np.exp(1j * np.angle(np.gradient(self.points)))
        self.distances = np.cumsum(abs(np.diff(self.points, prepend=self.points[0])))

    def locate(self, point: np.ndarray) -> tuple[complex, complex, float]:
        """Return a point's place along and across, the path's direction, and the height over it."""
        offsets = complex(*point[:2]) - self.points
        i = np.argmin(abs(offsets))
        place = self.distances[i] + offsets[i] / self.tangents[i]
        return place, self.tangents[i], point[2] - self.heights[i]

    def point_at(self, place: complex) -> tuple[complex, complex]:
        """Return a place's point, and the path's direction. Past its end that goes straight on."""
        i = min(np.searchsorted(self.distances, place.real), len(self.points) - 1)
        return self.points[i] + (place - self.distances[i]) * self.tangents[i], self.tangents[i]


def find_vehicle(scout: Node) -> str:
    """Wait for a vehicle with a path, and return its namespace. /ego and /Ego go first."""
    if scout.get_namespace() != "/ego" or "__ns:=/ego" in sys.argv:
        return scout.get_namespace()
    has_started, patience = False, 600  # turns of this loop, of 5 ms or more
    while True:
        topics = sorted((name for name, _ in scout.get_topic_names_and_types()), reverse=True)
        found = [
            name.removesuffix("/reference_path")
            for name in topics
            if re.fullmatch(r"(/\w+)?/reference_path", name) and scout.count_publishers(name)
        ]
        if egos := [space for space in found if space.lower() == "/ego"]:
            return egos[0]
        if scout.count_publishers(scout.resolve_topic_name("reference_path")):  # it is remapped
            return "/ego"
        driven = [space or "/" for space in found if scout.count_subscribers(f"{space}/drive")]
        # All odometry is announced first, so another vehicle's path and drive may be on their way.
        vehicles = sum(bool(re.fullmatch(r"/\w+/odom", name)) for name in topics)
        if 0 < len(driven) < vehicles and patience:
            driven, patience = [], patience - 1
        if len(driven) > 1 and has_started:
            sys.exit(f"choose one of {', '.join(sorted(driven))} with --ros-args -r __ns:=/NAME")
        if driven and has_started:
            return driven[0]
        if driven:  # /ego may yet appear, until the first /clock shows that the fleet is complete
            if scout.count_publishers("/clock"):
                wait_for_message(Clock, scout, "/clock")
            has_started = True
        sleep(0.005)


class EmergencyBrake(Node):
    """A node that answers each odometry with a command, as lockstep needs."""

    def __init__(self) -> None:
        scout = Node("_scout", namespace="ego", start_parameter_services=False, enable_rosout=False)
        super().__init__("emergency_brake", namespace=find_vehicle(scout))
        scout.destroy_node()
        self.cruise = self.declare_parameter("speed", math.nan).value  # NaN keeps the first speed
        self.wheelbase = self.declare_parameter("wheelbase", 2.7).value
        self.front = self.declare_parameter("front", 3.65).value  # from the rear axle
        self.length = self.declare_parameter("length", 4.6).value
        self.width = self.declare_parameter("width", 1.8).value
        latched = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.lane, self.mounts, self.heard, self.targets = None, {}, {}, {}
        self.history, self.braking, self.last_calm = deque(maxlen=200), False, 0.0
        self.inputs = [
            self.create_subscription(Path, "reference_path", self.note_path, latched),
            self.create_subscription(TFMessage, "/tf_static", self.note_mounts, latched),
            self.create_subscription(RadarTracks, "objects/tracks", self.note, 1),
            self.create_subscription(Detection3DArray, "objects", self.note, 1),
        ]
        while self.lane is None:
            rclpy.spin_once(self, timeout_sec=0.1)
        self.create_subscription(Odometry, "odom", self.answer, 1)
        # Lockstep starts once this publisher exists, so it is made when the node is ready.
        self.drive = self.create_publisher(AckermannDriveStamped, "drive", 1)

    def catch_up(self) -> None:
        """Handle what was sent before an odometry. On a busy computer, rclpy may do that later."""
        for each in self.inputs:
            while taken := each.handle.take_message(each.msg_type, False):
                each.callback(taken[0])

    def note_path(self, path: Path) -> None:
        """Follow this path from now on, and measure the known targets along it."""
        old, self.lane = self.lane, Lane(path)
        for key, target in self.targets.items():
            point, old_tangent = old.point_at(target.place)
            place, tangent, _ = self.lane.locate(np.array([point.real, point.imag, 0]))
            velocity = target.velocity * old_tangent / tangent
            self.targets[key] = target._replace(place=place, velocity=velocity)

    def note_mounts(self, message: TFMessage) -> None:
        self.mounts |= {each.child_frame_id: each.transform for each in message.transforms}

    def note(self, message: RadarTracks | Detection3DArray) -> None:
        self.heard[type(message)] = message

    def update_targets(self, boxes: Detection3DArray, tracks: RadarTracks) -> None:
        """Turn a reading into targets. Both messages list the same objects in the same order."""
        time, mount = seconds(boxes), self.mounts[boxes.header.frame_id]
        odometry = min(self.history, key=lambda each: abs(seconds(each) - time))
        pose, twist, arm = odometry.pose.pose, odometry.twist.twist, vector(mount.translation)
        body = rotation(pose.orientation)
        origin, axes = vector(pose.position) + body @ arm, body @ rotation(mount.rotation)
        own_velocity = body @ (vector(twist.linear) + np.cross(vector(twist.angular), arm))
        # An object that was missed is remembered for half a second.
        self.targets = {key: each for key, each in self.targets.items() if time - each.time < 0.5}
        for detection, track in zip(boxes.detections, tracks.tracks, strict=True):
            box = detection.bbox
            place, tangent, height = self.lane.locate(origin + axes @ vector(box.center.position))
            if abs(height) > HEADROOM + box.size.z / 2:
                continue
            velocity = complex(*(own_velocity + axes @ vector(track.velocity))[:2]) / tangent
            heading = complex(*(axes @ rotation(box.center.orientation))[:2, 0]) / tangent
            cos, sin = abs(heading.real), abs(heading.imag)
            size = box.size.x * complex(cos, sin) + box.size.y * complex(sin, cos)
            acceleration = 0.0
            if (last := self.targets.get(detection.id)) and time > last.time:
                change = (velocity - last.velocity).real
                acceleration = (SMOOTHING * last.acceleration + change) / (
                    SMOOTHING + time - last.time
                )
            self.targets[detection.id] = Target(time, place, velocity, acceleration, size / 2)

    def safe_acceleration(self, now: float, front: float, speed: float) -> float:
        """Return the first of the accelerations that meets no target, or else the last."""
        step = 0.05
        times = np.arange(0, max(3.0, 1 + speed / TRIGGER), step)
        speeds = speed + np.outer(ACCELERATIONS, np.maximum(times - DELAY, 0))
        speeds = speeds.clip(0, max(self.cruise, speed))
        fronts = front + step * speeds.cumsum(axis=1)
        is_safe = np.ones(len(ACCELERATIONS), bool)
        for time, place, velocity, acceleration, half in self.targets.values():
            if (place + half).real < front:
                continue  # braking does not help against what is beside or behind
            ages = times + now - time
            its_speeds = velocity.real + min(acceleration, 0) * ages * (velocity.real > 0)
            its_speeds = its_speeds.clip(min(velocity.real, 0))  # if it brakes, it stops
            along = place.real + ages[0] * velocity.real + step * its_speeds.cumsum()
            is_crossing = abs(velocity.imag) > abs(velocity.real)
            across = place.imag + velocity.imag * (
                ages if is_crossing else ages.clip(0, DRIFT_TIME)
            )
            side = SIDE + SIDE_TIME * abs(velocity.imag) * is_crossing
            in_path = abs(across) < half.imag + self.width / 2 + side
            reached = fronts + GAP + HEADWAY * its_speeds.clip(0) > along - half.real
            passed = fronts - self.length - GAP > along + half.real
            is_safe &= ~(in_path & reached & ~passed & (speeds > its_speeds.clip(0))).any(axis=1)
        return float(ACCELERATIONS[np.argmax(is_safe) if is_safe.any() else -1])

    def answer(self, odometry: Odometry) -> None:
        self.catch_up()
        now, pose, speed = seconds(odometry), odometry.pose.pose, odometry.twist.twist.linear.x
        if math.isnan(self.cruise):
            self.cruise = speed
        if self.history and now < seconds(self.history[-1]):  # time was reset
            self.history.clear()
            self.targets.clear()
        self.history.append(odometry)
        boxes, tracks = self.heard.get(Detection3DArray), self.heard.get(RadarTracks)
        self.mounts[odometry.child_frame_id] = Transform()
        if boxes and boxes.header.frame_id not in self.mounts:
            self.get_logger().warning("the sensor is not on /tf_static yet", once=True)
        elif boxes and tracks and boxes.header == tracks.header:
            self.update_targets(boxes, tracks)
            self.heard.clear()

        command = AckermannDriveStamped(header=odometry.header)
        along = self.lane.locate(vector(pose.position))[0].real
        acceleration = self.safe_acceleration(now, along + self.front, speed)
        if acceleration > -TRIGGER:
            self.last_calm = now
        self.braking = acceleration <= 0 and (self.braking or now - self.last_calm > CONFIRMATION)
        if self.braking and acceleration < 0:
            command.drive.speed, command.drive.acceleration = 0.0, -acceleration
        else:  # it speeds up again only when the way is clear
            command.drive.speed = self.cruise if acceleration > 0 else min(speed, self.cruise)
            command.drive.acceleration = ACCELERATIONS[0]

        # Steer by pure pursuit, along the arc to a point ahead on the path.
        goal = self.lane.point_at(along + self.wheelbase + 0.4 * speed)[0]
        heading = complex(*rotation(pose.orientation)[:2, 0])
        goal = (goal - complex(pose.position.x, pose.position.y)) / heading
        command.drive.steering_angle = math.atan(2 * self.wheelbase * goal.imag / abs(goal) ** 2)
        self.drive.publish(command)


if __name__ == "__main__":
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)  # Ctrl-C is Python's to handle
    with suppress(KeyboardInterrupt):
        node = EmergencyBrake()
        while True:
            rclpy.spin_once(node, timeout_sec=0.1)
