"""Everything that we take from rclpy's private API. No other module calls a handle's methods.

A new version of rclpy may change any of this. `test/ros/test_rclpy_internals.py` has a test for
each function, whose failure says what has changed.
"""

from collections.abc import Callable, Sequence
from typing import Any

from rclpy.client import Client
from rclpy.context import Context
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.lifecycle import LifecycleNode
from rclpy.node import Node
from rclpy.publisher import Publisher


def bytes_sender(publisher: Publisher) -> Callable[[bytes], None]:
    """Return a function that publishes bytes, without the checks of `Publisher.publish`.

    No other thread may destroy the publisher while it is in use.
    """
    send: Callable[[bytes], None] = publisher.handle.publish_raw
    return send


def take_message(handle: Any, message_class: Any, raw: bool) -> tuple[Any, int] | None:
    """Take a message from a subscription's handle without an executor, or return None.

    The result is the message, as bytes if `raw`, and the time in ns when its publisher sent it. No
    other thread may destroy the subscription meanwhile.
    """
    taken = handle.take_message(message_class, raw)
    return (taken[0], taken[1]["source_timestamp"]) if taken else None


def wait_for_message(context: Context, handles: Sequence[Any], seconds: float) -> None:
    """Sleep until one of these subscriptions' handles has a message, or the time is over."""
    wait_set = rclpy_implementation.WaitSet(len(handles), 0, 0, 0, 0, 0, context.handle)
    for handle in handles:
        wait_set.add_subscription(handle)
    wait_set.wait(round(seconds * 1e9))


def send_request(client: Client, request: Any) -> None:
    """Send a service request for which no executor will await the response."""
    with client.handle:
        client.handle.send_request(request)


def take_response(client: Client) -> bool:
    """Take a response to `send_request` if one has come, and tell whether one had."""
    with client.handle:
        return client.handle.take_response(client.srv_type.Response)[0] is not None


def parameter_overrides(node: Node) -> list[str]:
    """Return the names of the parameters that the node was given, declared or not."""
    return list(node._parameter_overrides)


def release_state_machine(node: LifecycleNode) -> None:
    """Free a destroyed node's state machine, which would keep the node in the graph."""
    node._state_machine = None
