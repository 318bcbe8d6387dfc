"""Between the world and the other processes of a fleet: orders and replies, as JSON over DDS."""

import base64
import json
import os
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from rclpy.context import Context
from rclpy.node import Node
from std_msgs.msg import String

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.ros.middleware import Input, Output, wait_for
from vdsim_ros.ros.namespace import rooted
from vdsim_ros.ros.stop import Stop
from vdsim_ros.topics.graph import WORLD, Topic
from vdsim_ros.topics.processes import Watchdog

# Latched, so that nothing is lost while the two ends are still finding each other.
ORDERS = Topic(f"{WORLD}/_orders", "std_msgs/msg/String", depth=1, latched=True)
REPLIES = Topic(f"{WORLD}/_replies", ORDERS.type, depth=100, latched=True)
SILENCE, FIRST_SILENCE = 10.0, 60.0  # s that a process may sleep or compute without a word
# DDS can lose a packet, as when a new node's discovery fills the shared memory, and then repairs
# it only at a heartbeat, which may be 3 s away. So an order is said again.
_AGAIN = 0.2  # s


def packed(values: Doubles) -> str:
    return base64.b64encode(values.tobytes()).decode()


def unpacked(text: str) -> Doubles:
    return np.frombuffer(bytearray(base64.b64decode(text)))


class JsonChannel:
    """One end, on a DDS participant of its own in the domain of `node`.

    A subscriber that is killed keeps its share of a participant's shared memory for the 20 s of its
    lease. That can leave no room for a large message, and a silent process is taken for dead.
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
        self._last, self.sent_at = String(), 0.0

    def send(self, **content: Any) -> None:
        self._last = String(data=json.dumps(content))
        self.repeat()

    def repeat(self) -> None:
        self.output.publish(self._last)
        self.sent_at = time.monotonic()

    def receive(self, seconds: float) -> dict[str, Any] | None:
        if (message := self._input.take()) is None:
            wait_for([self._input], seconds)
            message = self._input.take()
        content: dict[str, Any] | None = message and json.loads(message.data)
        return content

    def close(self) -> None:
        self._node.destroy_node()
        self._node.context.try_shutdown()


class WorkerProcesses:
    """The world's end. Every order goes to all of them, and each replies.

    `pids` has the ids of those that run on this machine, and `hangs` says why one was lost.
    """

    def __init__(
        self, node: Node, names: Iterable[str], stop: Stop, lose: Callable[[str], None]
    ) -> None:
        self.names, self._stop, self._lose = list(names), stop, lose
        self._line = JsonChannel(node, ORDERS, REPLIES) if self.names else None
        self._number = 0
        self.pids: dict[str, int | None] = {}
        self.hangs: dict[str, str] = {}

    def order(self, kind: str, **content: Any) -> None:
        if self._line:
            self._number += 1
            self._line.send(kind=kind, number=self._number, to=self.names, **content)

    def replies(self, silence: float = SILENCE) -> Iterator[dict[str, Any]]:
        """Those to the last order. A process that has ended or hangs is lost."""

        def watchdog(name: str) -> Watchdog:
            return Watchdog(self.pids.get(name), silence, silence)

        silent = {name: watchdog(name) for name in self.names}
        while self._line and silent and not self._stop.asked:
            if time.monotonic() - self._line.sent_at > _AGAIN:
                self._line.repeat()
            if (reply := self._line.receive(0.05)) and (name := reply["process"]) in silent:
                if reply["number"] == self._number:
                    del silent[name]
                    yield reply
                else:
                    silent[name] = watchdog(name)
            for name in list(silent):
                if hang := silent[name].hang():
                    del silent[name]
                    self.names.remove(name)
                    self.hangs[name] = hang
                    self._lose(name)

    def dismiss(self) -> None:
        if self._line:
            self.order("end")
            self._line.output.count_listeners()
            self._line.output.deliver(time.monotonic() + 0.5)
            self._line.close()
            self._line = None
