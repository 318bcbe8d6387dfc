"""The command profiles `twist` and `twist_stamped`, as Nav2 and teleoperation use them."""

from typing import Any

from vdsim_ros.spec.scene.stack import Rig
from vdsim_ros.topics.graph import Topic
from vdsim_ros.topics.profiles.profile import Command, CommandProfile, Reader


class TwistProfile(CommandProfile):
    """A forward speed and a yaw rate on `cmd_vel`."""

    def subscriptions(self) -> dict[Topic, Reader]:
        return {Topic("cmd_vel", "geometry_msgs/msg/Twist"): _read_twist}


class TwistStampedProfile(CommandProfile):
    """A forward speed and a yaw rate on `cmd_vel`, with a header that is ignored."""

    def subscriptions(self) -> dict[Topic, Reader]:
        topic = Topic("cmd_vel", "geometry_msgs/msg/TwistStamped")
        return {topic: lambda message, rig: _read_twist(message.twist, rig)}


def _read_twist(message: Any, rig: Rig) -> Command:
    return "twist", [message.linear.x, message.angular.z]
