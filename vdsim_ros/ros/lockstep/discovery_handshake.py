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
from vdsim_ros.ros.rclpy_internals import send_request, take_response

_RETRY_PERIOD = 0.5  # s
_TIMEOUT = 5.0  # s; a node that never spins does not reply, but may still be a controller
_NOT_YET_NAMED = "_NODE_NAME_UNKNOWN_"


class DiscoveryHandshake:
    """A request to each controller's node, whose reply proves that it has discovered us."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._clients: dict[str, Client] = {}
        self._done: set[str] = set()
        self._began, self._asked = math.inf, -math.inf

    def returned(self, inputs: Sequence[Input]) -> bool:
        """Tell whether each node that publishes these has replied, cannot, or took too long."""
        now = time.monotonic()
        self._began = min(self._began, now)
        if retry := now - self._asked > _RETRY_PERIOD:
            self._asked = now
        names = {name for source in inputs for name in source.publishing_nodes()}
        for name in names - self._done:
            if not name.endswith(_NOT_YET_NAMED) and self._has_replied(name, retry):
                self._done.add(name)
        return names <= self._done or now - self._began > _TIMEOUT

    def _has_replied(self, name: str, retry: bool) -> bool:
        """Send a node the request if one is due, and tell whether it has replied or cannot."""
        if new := name not in self._clients:
            self._clients[name] = self._node.create_client(
                GetParameterTypes, f"{name}/get_parameter_types", callback_group=NeverExecuted()
            )
        client = self._clients[name]
        if not client.service_is_ready():
            return True
        if new or retry:
            send_request(client, GetParameterTypes.Request())
        return take_response(client)

    def close(self) -> None:
        """Destroy the clients, so that the next call of `returned` begins anew."""
        for client in self._clients.values():
            self._node.destroy_client(client)
        self._clients, self._done, self._began = {}, set(), math.inf
