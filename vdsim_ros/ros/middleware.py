"""Our use of rclpy: its context, raw publishers, polled subscriptions and service threads."""

import gc
import importlib
import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any

import rclpy
from rclpy.callback_groups import CallbackGroup, ReentrantCallbackGroup
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions

from vdsim_ros.errors import InputError, SimulationError
from vdsim_ros.ros.mailbox import settle
from vdsim_ros.ros.namespace import rooted
from vdsim_ros.topics.graph import Topic

_log = logging.getLogger(__name__)


@contextmanager
def ros_context(arguments: Sequence[str] = ()) -> Iterator[None]:
    """Signals are left to `Stop`."""
    try:
        rclpy.init(args=["vdsim", *arguments], signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(f"ROS did not start: {error}") from None
    try:
        yield
    finally:
        rclpy.try_shutdown()


def freeze_heap() -> None:
    """Keep the garbage collector from pausing the clock to walk all that start-up built."""
    gc.collect()
    gc.freeze()


def interface(topic: Topic) -> Any:
    package, _, name = topic.type.rpartition("/")
    return getattr(importlib.import_module(package.replace("/", ".")), name)


def _qos(topic: Topic) -> QoSProfile:
    durability = DurabilityPolicy.TRANSIENT_LOCAL if topic.latched else DurabilityPolicy.VOLATILE
    return QoSProfile(depth=topic.depth, durability=durability)


class Output:
    """A publisher of ready bytes, which knows whether encoding them is worth while."""

    def __init__(self, node: Node, topic: Topic) -> None:
        self._node = node
        # A group never forgets a member, so the node's own would grow with each configure.
        self._publisher = node.create_publisher(
            interface(topic),
            rooted(topic.name),
            _qos(topic),
            callback_group=ReentrantCallbackGroup(),
        )
        self.publish = self._publisher.publish
        self.listeners = 0

    def count_listeners(self) -> bool:
        """Update `listeners`; true if there are more than before."""
        before, self.listeners = self.listeners, self._publisher.get_subscription_count()
        return self.listeners > before

    def deliver(self, deadline: float) -> None:
        """Wait until reliable listeners have all that was sent, or until the monotonic deadline."""
        if self.listeners and (left := deadline - time.monotonic()) > 0:
            self._publisher.wait_for_all_acked(Duration(seconds=left))

    def close(self) -> None:
        self._node.destroy_publisher(self._publisher)


class NeverExecuted(CallbackGroup):
    """For what the loop polls itself."""

    def can_execute(self, entity: object) -> bool:
        return False

    def beginning_execution(self, entity: object) -> bool:
        return False

    def ending_execution(self, entity: object) -> None:
        """Nothing began."""


class Input:
    """The newest message of a topic, asked for by the loop.

    No executor sees it and DDS keeps one sample, so a flood costs neither time nor memory.
    Unless it must be `reliable`, any publisher is heard. One that is latched or `queued` keeps its
    topic's whole depth.
    """

    def __init__(
        self, node: Node, topic: Topic, reliable: bool = False, queued: bool = False
    ) -> None:
        self._node, self._class, self.topic = node, interface(topic), topic
        self._reliable, self.name = reliable, rooted(topic.name)
        qos = _qos(topic) if topic.latched or queued else QoSProfile(depth=1)
        qos.reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        self._subscription = node.create_subscription(
            self._class, self.name, lambda message: None, qos, callback_group=NeverExecuted()
        )
        self.handle, self.context = self._subscription.handle, node.context
        self.sent_at = 0
        """When the last message that was taken left its publisher."""

    def take(self, raw: bool = False) -> Any:
        """None if nothing new has come. A `raw` message is its bytes."""
        with self.handle:
            taken = self.handle.take_message(self._class, raw)
        if taken:
            self.sent_at = taken[1]["source_timestamp"]
        return taken and taken[0]

    def count_publishers(self) -> int:
        return int(self._node.count_publishers(self._subscription.topic_name))

    def publishing_nodes(self) -> set[str]:
        """Their full names."""
        found = self._node.get_publishers_info_by_topic(self._subscription.topic_name)
        return {f"{each.node_namespace.rstrip('/')}/{each.node_name}" for each in found}

    def mismatch(self) -> str | None:
        """Why one of its publishers cannot be heard."""
        name = self._subscription.topic_name
        for each in self._node.get_publishers_info_by_topic(name):
            if each.topic_type != self.topic.type:
                return (
                    f"{each.node_name} publishes {name} as {each.topic_type}, not {self.topic.type}"
                )
            if self._reliable and each.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT:
                return f"{each.node_name} publishes {name} best effort, and lockstep needs reliable"
        return None

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)


def wait_for(inputs: Sequence[Input], seconds: float) -> None:
    """Sleep until one of them has a message."""
    context = inputs[0].context if inputs else rclpy.get_default_context()
    waiting = rclpy_implementation.WaitSet(len(inputs), 0, 0, 0, 0, 0, context.handle)
    for each in inputs:
        waiting.add_subscription(each.handle)
    waiting.wait(round(seconds * 1e9))


class Services:
    """Answers some nodes' services on a thread of its own, which sleeps until one is called."""

    def __init__(self, *nodes: Node) -> None:
        self.executor, self._done = SingleThreadedExecutor(), threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        for node in nodes:
            self.executor.add_node(node)

    def _serve(self) -> None:
        while not self._done.is_set():
            began = time.thread_time()
            try:
                self.executor.spin_once()
            except Exception as error:  # one bad request must not end the services
                _log.warning("a request failed: %r", error)
            # Under a flood of requests, leave most of the interpreter's time to the loop.
            self._done.wait(min(4 * (time.thread_time() - began), 0.1))

    def call(self, work: Callable[[], object]) -> None:
        """Do it on that thread, between two requests."""
        done: Future[object] = Future()
        self.executor.create_task(settle, done, work)
        while not wait([done], 0.05).done:
            if not self._thread.is_alive():
                raise SimulationError("the simulation has ended")
            self.executor.wake()
        done.result()

    def __enter__(self) -> "Services":
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._done.set()
        while self._thread.is_alive():  # DDS can lose a wake-up that comes just as a wait ends
            self.executor.create_task(lambda: None)
            self._thread.join(0.05)
        self.executor.shutdown()
