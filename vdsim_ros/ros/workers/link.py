"""The link between the world's process and its workers: orders and replies, as JSON over DDS."""

import base64
import json
import os
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from rclpy.context import Context
from rclpy.node import Node
from rclpy.serialization import serialize_message
from std_msgs.msg import String

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.state import VehicleState
from vdsim_ros.ros.middleware import Input, Output, wait_for
from vdsim_ros.ros.namespace import rooted
from vdsim_ros.ros.stop import Stop
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.spec.scene.keys import Scene
from vdsim_ros.topics.graph import WORLD, Topic
from vdsim_ros.topics.processes import Watchdog

# These are latched, so that nothing is lost while the two ends are still finding each other.
ORDERS = Topic(f"{WORLD}/_orders", "std_msgs/msg/String", depth=1, latched=True)
REPLIES = Topic(f"{WORLD}/_replies", ORDERS.type, depth=100, latched=True)
SILENCE, FIRST_SILENCE = 10.0, 60.0  # s that a process may sleep or compute without replying
# DDS can lose a packet, as when a new node's discovery fills the shared memory, and then repairs
# it only at a heartbeat, which may be 3 s away. So an order is sent again.
_RETRY_PERIOD = 0.2  # s


def packed(values: Doubles) -> str:
    """Return an array as text that keeps every bit."""
    return base64.b64encode(values.tobytes()).decode()


def unpacked(text: str) -> Doubles:
    """Return the flat array that `packed` has made a text of."""
    return np.frombuffer(bytearray(base64.b64decode(text)))


def as_message(**content: Any) -> bytes:
    """Return the bytes of an order or a reply."""
    data: bytes = serialize_message(String(data=json.dumps(content)))
    return data


def reported_part(car: Car, scene: Scene) -> Doubles:
    """Return a view of the part of a vehicle's memory that its worker sends to the world.

    Events and safety signals are worked out in the world's process, and they read more than the
    outputs, such as the driver's place on its lane and how far a change of speed has come.
    """
    return car.memory[: VehicleState.SIZE] if scene.safety_signals else car.outputs


class JsonChannel:
    """One end of the link, on a DDS participant of its own in the domain of `node`.

    A subscriber that is killed keeps its share of a participant's shared memory for the 20 s of its
    lease. On the vehicles' participant that could leave no room for a large reply, and the process
    would be taken for dead.
    """

    def __init__(self, node: Node, sends: Topic, hears: Topic) -> None:
        context = Context()
        context.init([], initialize_logging=False, domain_id=node.context.get_domain_id())
        own = self._node = Node(
            f"_link_{os.getpid()}",
            namespace=rooted(WORLD),
            context=context,
            enable_rosout=False,
            start_parameter_services=False,
        )
        self.output, self._input = Output(own, sends), Input(own, hears, reliable=True)
        self._last, self.sent_at = b"", 0.0

    def send(self, **content: Any) -> None:
        self._last = as_message(**content)
        self.repeat()

    def repeat(self) -> None:
        """Send the last message again."""
        self.output.publish(self._last)
        self.sent_at = time.monotonic()

    def receive(self, seconds: float) -> dict[str, Any] | None:
        """Return the next message, or None if none comes within this time."""
        if (message := self._input.take()) is None:
            wait_for([self._input], seconds)
            message = self._input.take()
        content: dict[str, Any] | None = message and json.loads(message.data)
        return content

    def close(self) -> None:
        self._node.destroy_node()
        self._node.context.try_shutdown()


class WorkerProcesses:
    """The world's end of the link. Every order goes to all workers, and each replies.

    `pids` has the ids of those that run on this machine. `lose` is called with the name of one that
    has ended or hangs, and `hangs` then says why.
    """

    def __init__(
        self, node: Node, names: Iterable[str], stop: Stop, lose: Callable[[str], None]
    ) -> None:
        self.names = list(names)
        self._stop, self._lose = stop, lose
        self._channel = JsonChannel(node, ORDERS, REPLIES) if self.names else None
        self._number = 0
        self.pids: dict[str, int | None] = {}
        self.hangs: dict[str, str] = {}

    def order(self, kind: str, **content: Any) -> None:
        """Send an order to every worker, without waiting for the replies."""
        if self._channel:
            self._number += 1
            self._channel.send(kind=kind, number=self._number, to=self.names, **content)

    def replies(self, silence: float = SILENCE) -> Iterator[dict[str, Any]]:
        """Yield the replies to the last order, until each worker has replied or is lost."""

        def watchdog(name: str) -> Watchdog:
            return Watchdog(self.pids.get(name), silence, silence)

        awaited = {name: watchdog(name) for name in self.names}
        while self._channel and awaited and not self._stop.asked:
            if time.monotonic() - self._channel.sent_at > _RETRY_PERIOD:
                self._channel.repeat()
            if (reply := self._channel.receive(0.05)) and (name := reply["process"]) in awaited:
                if reply["number"] == self._number:
                    del awaited[name]
                    yield reply
                else:
                    awaited[name] = watchdog(name)
            for name in list(awaited):
                if hang := awaited[name].hang():
                    del awaited[name]
                    self.names.remove(name)
                    self.hangs[name] = hang
                    self._lose(name)

    def dismiss(self) -> None:
        """Tell the workers to end, and close the link."""
        if self._channel:
            self.order("end")
            self._channel.output.count_listeners()
            self._channel.output.deliver(time.monotonic() + 0.5)
            self._channel.close()
            self._channel = None
