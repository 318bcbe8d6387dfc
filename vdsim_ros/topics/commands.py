"""The topics of each command profile, and their messages as commands.

A message is read by its fields' names, so it may be rclpy's or one from a bag.
"""

from collections.abc import Callable, Sequence
from typing import Any

from vdsim_ros.errors import InputError
from vdsim_ros.physics.constants import WHEELS
from vdsim_ros.spec.scene.stack import Rig
from vdsim_ros.topics.graph import Topic

Command = tuple[str, Sequence[float]]
Reader = Callable[[Any, Rig], Command]

NEUTRAL, DRIVE, REVERSE, PARK = 1, 2, 20, 22  # Autoware's gears
_LAST_GEAR = 24
AUTONOMOUS, MANUAL = 1, 4  # and its modes
OFF, ON, LEFT, RIGHT = 1, 2, 2, 3  # and its lights


def _number(name: str, kind: str, type_name: str = "Float64") -> tuple[Topic, Reader]:
    return Topic(name, f"std_msgs/msg/{type_name}"), lambda message, rig: (kind, [message.data])


def _ackermann(message: Any, rig: Rig) -> Command:
    drive = message.drive
    steering = drive.steering_angle, drive.steering_angle_velocity
    return "ackermann", [*steering, drive.speed, drive.acceleration, drive.jerk]


def _twist(message: Any, rig: Rig) -> Command:
    twist = getattr(message, "twist", message)
    return "twist", [twist.linear.x, twist.angular.z]


def _torques(message: Any, rig: Rig) -> Command:
    """By the names of wheels or of their joints; with no names, in the order fl, fr, rl, rr."""
    names, efforts = list(message.name) or WHEELS, list(message.effort)
    lanes = {
        name: lane
        for lane, wheel in enumerate(WHEELS)
        for name in (wheel, f"spin_{wheel}", rig.ros.joints.get(f"spin_{wheel}"))
    }
    if len(names) != len(efforts) or not set(names) <= lanes.keys():
        raise InputError(f"wheel_torques was dropped: expected an effort for each of {WHEELS}")
    torques = [0.0] * 4
    for name, effort in zip(names, efforts, strict=True):
        torques[lanes[name]] = effort
    return "wheel_torques", torques


def _control(message: Any, rig: Rig) -> Command:
    return "autoware", [message.lateral.steering_tire_angle, message.longitudinal.acceleration]


def _gear(message: Any, rig: Rig) -> Command:
    if (gear := message.command) > _LAST_GEAR:
        raise InputError(f"gear_cmd was dropped: expected a gear up to {_LAST_GEAR}, got {gear}")
    if gear in (REVERSE, REVERSE + 1):
        return "gear", [-1]
    return "gear", [0, gear == PARK] if gear <= NEUTRAL or gear == PARK else [1]


def _turn_indicators(message: Any, rig: Rig) -> Command:
    return "turn_indicators", [(message.command == LEFT) - (message.command == RIGHT)]


SWITCHES: dict[Topic, Reader] = {
    Topic(
        "control/command/turn_indicators_cmd", "autoware_vehicle_msgs/msg/TurnIndicatorsCommand"
    ): _turn_indicators,
    Topic("control/command/hazard_lights_cmd", "autoware_vehicle_msgs/msg/HazardLightsCommand"): (
        lambda message, rig: ("hazard_lights", [message.command == ON])
    ),
    Topic("vehicle/engage", "autoware_vehicle_msgs/msg/Engage"): (
        lambda message, rig: ("engage", [bool(message.engage)])
    ),
}
"""Autoware's commands that may come only once. Lockstep neither waits for them nor drops them."""

_STEER, _BRAKE = _number("steering", "steer"), _number("brake", "brake")
PROFILES: dict[str, list[tuple[Topic, Reader]]] = {
    "pedals": [_STEER, _number("throttle", "throttle"), _BRAKE, _number("gear", "gear", "Int8")],
    "ackermann": [(Topic("drive", "ackermann_msgs/msg/AckermannDriveStamped"), _ackermann)],
    "twist": [(Topic("cmd_vel", "geometry_msgs/msg/Twist"), _twist)],
    "twist_stamped": [(Topic("cmd_vel", "geometry_msgs/msg/TwistStamped"), _twist)],
    "wheel_torques": [
        (Topic("wheel_torques", "sensor_msgs/msg/JointState"), _torques),
        _STEER,
        _BRAKE,
    ],
    "autoware": [
        (Topic("control/command/control_cmd", "autoware_control_msgs/msg/Control"), _control),
        (Topic("control/command/gear_cmd", "autoware_vehicle_msgs/msg/GearCommand"), _gear),
        *SWITCHES.items(),
    ],
}
