"""Making sure that a controller has discovered us, before lockstep relies on its first answer.

That we see its publisher does not mean that it sees our subscription: a lost discovery packet is
sent again only after a second, and a command that is published until then is gone for good. But
endpoints are announced in order, so a node that replies to a new client knows all our older ones.
"""

import math
import time
from collections.abc import Sequence

from rcl_interfaces.srv import GetParameterTypes
from rclpy.client import Client
from rclpy.node import Node

from vdsim_ros.ros.middleware import Input, NeverExecuted

_AGAIN, _LONGEST = 0.5, 5.0  # s; a node that never spins is still a controller
_NOT_YET_NAMED = "_NODE_NAME_UNKNOWN_"


class DiscoveryHandshake:
    def __init__(self, node: Node) -> None:
        self._node, self._clients, self._done = node, dict[str, Client](), set[str]()
        self._began, self._asked = math.inf, -math.inf

    def returned(self, inputs: Sequence[Input]) -> bool:
        """Whether each node that publishes these has replied, cannot be asked, or took too long."""
        now = time.monotonic()
        self._began = min(self._began, now)
        if again := now - self._asked > _AGAIN:
            self._asked = now
        names = {name for each in inputs for name in each.publishing_nodes()}
        for name in names - self._done:
            if not name.endswith(_NOT_YET_NAMED) and self._settled(name, again):
                self._done.add(name)
        return names <= self._done or now - self._began > _LONGEST

    def _settled(self, name: str, again: bool) -> bool:
        if new := name not in self._clients:
            self._clients[name] = self._node.create_client(
                GetParameterTypes, f"{name}/get_parameter_types", callback_group=NeverExecuted()
            )
        client = self._clients[name]
        if not client.service_is_ready():
            return True
        with client.handle:
            if new or again:
                client.handle.send_request(GetParameterTypes.Request())
            return client.handle.take_response(GetParameterTypes.Response)[0] is not None

    def close(self) -> None:
        """The next question begins anew."""
        for client in self._clients.values():
            self._node.destroy_client(client)
        self._clients, self._done, self._began = {}, set(), math.inf
