"""The command profile `ackermann`, as F1TENTH cars use it."""

from typing import Any

from vdsim_ros.spec.scene.stack import Rig
from vdsim_ros.topics.graph import Topic
from vdsim_ros.topics.profiles.profile import Command, CommandProfile, Reader


class AckermannProfile(CommandProfile):
    """A steering angle and a speed, with limits on how fast each may change."""

    def subscriptions(self) -> dict[Topic, Reader]:
        return {Topic("drive", "ackermann_msgs/msg/AckermannDriveStamped"): _read_drive}


def _read_drive(message: Any, rig: Rig) -> Command:
    drive = message.drive
    steering = drive.steering_angle, drive.steering_angle_velocity
    return "ackermann", [*steering, drive.speed, drive.acceleration, drive.jerk]
