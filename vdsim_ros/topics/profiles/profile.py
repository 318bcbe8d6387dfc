"""What a command profile is. `registry.py` lists the profiles."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from vdsim_ros.spec.scene.stack import Rig
from vdsim_ros.topics.graph import Topic

Command = tuple[str, Sequence[float]]
"""A command is one of the `COMMANDS` of `sim/vehicle/commands.py`, and its numbers."""
Reader = Callable[[Any, Rig], Command]
"""A reader turns a message into a command, or raises an `InputError` to drop it.

It reads the message by its fields' names, so the message may be rclpy's or one from a bag.
"""


class CommandProfile(ABC):
    """One way of commanding a vehicle over ROS, which a scene chooses with the key `commands`."""

    @abstractmethod
    def subscriptions(self) -> dict[Topic, Reader]:
        """Return each topic, named relative to the vehicle's namespace, with its reader."""

    def switches(self) -> dict[Topic, Reader]:
        """Return further topics, whose messages may come only once.

        Lockstep neither waits for a message on these, nor drops one.
        """
        return {}


def number_topic(name: str, command: str, type_name: str = "Float64") -> dict[Topic, Reader]:
    """Return the subscription to a std_msgs number that is the one value of a command."""
    topic = Topic(name, f"std_msgs/msg/{type_name}")
    return {topic: lambda message, rig: (command, [message.data])}
