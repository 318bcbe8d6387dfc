"""The command profile `pedals`, which is the default."""

from vdsim_ros.topics.graph import Topic
from vdsim_ros.topics.profiles.profile import CommandProfile, Reader, number_topic

STEERING, BRAKE = number_topic("steering", "steer"), number_topic("brake", "brake")


class PedalsProfile(CommandProfile):
    """The steering angle, the throttle, the brake and the gear, each on a topic of its own."""

    def subscriptions(self) -> dict[Topic, Reader]:
        throttle, gear = number_topic("throttle", "throttle"), number_topic("gear", "gear", "Int8")
        return STEERING | throttle | BRAKE | gear
