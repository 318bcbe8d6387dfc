"""Our use of rclpy: its context, raw publishers, polled subscriptions and service threads."""

import gc
import importlib
import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from typing import Any

import rclpy
from rclpy.callback_groups import CallbackGroup, ReentrantCallbackGroup
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rclpy.signals import SignalHandlerOptions
from rclpy.type_support import check_for_type_support

from vdsim_ros.errors import InputError, SimulationError
from vdsim_ros.ros.mailbox import settle
from vdsim_ros.ros.namespace import rooted
from vdsim_ros.ros.rclpy_internals import bytes_sender, take_message, wait_for_message
from vdsim_ros.topics.encoding import typestore
from vdsim_ros.topics.graph import Topic

_log = logging.getLogger(__name__)
_DECODED_HERE = {
    "ackermann_msgs/msg/AckermannDriveStamped",
    "geometry_msgs/msg/Twist",
    "geometry_msgs/msg/TwistStamped",
}
"""rosbags decodes these commands three times as fast as rclpy. No distribution alters them."""


@contextmanager
def ros_context(arguments: Sequence[str] = ()) -> Iterator[None]:
    """Initialise rclpy for the block. Signals are left to `Stop`."""
    try:
        rclpy.init(args=["vdsim", *arguments], signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(f"ROS did not start: {error}") from None
    try:
        yield
    finally:
        rclpy.try_shutdown()


def freeze_heap() -> None:
    """Keep the garbage collector from delaying a tick to walk all that start-up has built."""
    gc.collect()
    gc.freeze()


def interface(topic: Topic) -> Any:
    """Return rclpy's class for the type of a topic or a service."""
    package, _, name = topic.type.rpartition("/")
    return getattr(importlib.import_module(package.replace("/", ".")), name)


def load_type(name: str) -> None:
    """Load a type's class and its libraries, as its first use would. This does not start DDS."""
    check_for_type_support(interface(Topic("", name)))


def _qos(topic: Topic) -> QoSProfile:
    durability = DurabilityPolicy.TRANSIENT_LOCAL if topic.latched else DurabilityPolicy.VOLATILE
    return QoSProfile(depth=topic.depth, durability=durability)


class Output:
    """A publisher of encoded bytes. It counts its subscribers, so that encoding can be skipped."""

    def __init__(self, node: Node, topic: Topic) -> None:
        self._node = node
        # A callback group never drops a member, so the node's own would grow with each configure.
        self._publisher = node.create_publisher(
            interface(topic),
            rooted(topic.name),
            _qos(topic),
            callback_group=ReentrantCallbackGroup(),
        )
        self.publish = bytes_sender(self._publisher)
        self.listeners = 0
        """The number of subscribers, as of the last `count_listeners`."""

    def count_listeners(self) -> bool:
        """Update `listeners`, and tell whether there are more than before."""
        before, self.listeners = self.listeners, self._publisher.get_subscription_count()
        return self.listeners > before

    def deliver(self, deadline: float) -> None:
        """Wait until reliable listeners have all that was sent, or until the monotonic deadline."""
        if self.listeners and (left := deadline - time.monotonic()) > 0:
            self._publisher.wait_for_all_acked(Duration(seconds=left))

    def close(self) -> None:
        self._node.destroy_publisher(self._publisher)


class NeverExecuted(CallbackGroup):
    """The callback group for what the loop polls itself, which no executor may take."""

    def can_execute(self, entity: object) -> bool:
        return False

    def beginning_execution(self, entity: object) -> bool:
        return False

    def ending_execution(self, entity: object) -> None:
        """Do nothing, since no execution ever begins."""


class Input:
    """A subscription whose newest message the loop takes when it needs it.

    No executor serves it and DDS keeps one sample, so a flood costs neither time nor memory. Unless
    it must be `reliable`, it matches any publisher. If it is latched or `queued`, it keeps its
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
        self.graph_name: str = self._subscription.topic_name
        """The topic's name after ROS's own remapping."""
        self._is_decoded_here = topic.type in _DECODED_HERE
        self.sent_at = 0
        """The time in ns at which the last message that was taken left its publisher."""

    def take(self, raw: bool = False) -> Any:
        """Return the next message, as bytes if `raw`, or None if nothing new has come."""
        if (taken := take_message(self.handle, self._class, raw or self._is_decoded_here)) is None:
            return None
        message, self.sent_at = taken
        return self._decoded(message) if self._is_decoded_here and not raw else message

    def _decoded(self, data: bytes) -> Any:
        """Return an object with the message's fields, or None if the bytes are malformed."""
        with suppress(Exception):  # which one depends on the version of rosbags
            return typestore().deserialize_cdr(data, self.topic.type)
        with suppress(RuntimeError):  # ROS accepts a little more, such as bytes left over
            return deserialize_message(data, self._class)
        return None

    def count_publishers(self) -> int:
        return int(self._node.count_publishers(self.graph_name))

    def publishing_nodes(self) -> set[str]:
        """Return the full names of the nodes that publish this topic."""
        found = self._node.get_publishers_info_by_topic(self.graph_name)
        return {
            f"{publisher.node_namespace.rstrip('/')}/{publisher.node_name}" for publisher in found
        }

    def mismatch(self) -> str | None:
        """Return why one of the topic's publishers does not match this subscription, or None."""
        name = self.graph_name
        for publisher in self._node.get_publishers_info_by_topic(name):
            publishes = f"{publisher.node_name} publishes {name}"
            if publisher.topic_type != self.topic.type:
                return f"{publishes} as {publisher.topic_type}, not {self.topic.type}"
            if (
                self._reliable
                and publisher.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT
            ):
                return f"{publishes} best effort, and lockstep needs reliable"
        return None

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)


def topics_of_several_types(node: Node) -> set[str]:
    """Return the names in the graph on whose type the publishers and subscribers disagree."""
    return {name for name, types in node.get_topic_names_and_types() if len(types) > 1}


def wait_for(inputs: Sequence[Input], seconds: float) -> None:
    """Sleep until one of the inputs has a message, or the time is over."""
    context = inputs[0].context if inputs else rclpy.get_default_context()
    wait_for_message(context, [source.handle for source in inputs], seconds)


class Services:
    """A thread that answers some nodes' services while it is entered, and otherwise sleeps."""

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
        """Do some work on the services' thread, between two requests, and wait for it."""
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
