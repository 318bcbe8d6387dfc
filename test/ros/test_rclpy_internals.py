"""What `ros/rclpy_internals.py` takes from rclpy's private API, on the real rclpy.

When a new rclpy breaks the nodes, run these first. Each failure names what has changed.
"""

import time

import pytest
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.lifecycle import LifecycleNode
from rclpy.parameter import Parameter
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import Int8
from std_srvs.srv import Trigger

from vdsim_ros.ros import rclpy_internals as internals


def changed(what):
    return f"rclpy has changed {what}; adapt ros/rclpy_internals.py"


def soon(condition):
    deadline = time.monotonic() + 30
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.01)
    return result


@pytest.fixture
def context(graph):
    context = Context()
    context.init([], domain_id=graph.node.context.get_domain_id())
    yield context
    context.try_shutdown()


@pytest.fixture
def node(context):
    node = LifecycleNode("probe", context=context, parameter_overrides=[Parameter("odd", value=1)])
    yield node
    node.destroy_node()


@pytest.mark.parametrize("raw", [False, True])
def test_a_message_is_awaited_and_taken_without_an_executor(node, raw):
    handle = node.create_subscription(Int8, "probe", lambda message: None, 1).handle
    publisher, sent = node.create_publisher(Int8, "probe", 1), Int8(data=7)
    assert internals.take_message(handle, Int8, raw) is None, changed("an empty take_message")
    assert soon(publisher.get_subscription_count)
    before = time.time_ns()
    publisher.publish(sent)
    internals.wait_for_message(node.context, [handle], 30)
    taken = internals.take_message(handle, Int8, raw)
    assert taken, changed("WaitSet, which did not wait for the message")
    assert (deserialize_message(taken[0], Int8) if raw else taken[0]) == sent, changed("its result")
    assert before <= taken[1] <= time.time_ns(), changed("a message's source_timestamp")


def test_bytes_are_published_through_the_handle(node):
    handle = node.create_subscription(Int8, "probe", lambda message: None, 1).handle
    publisher, sent = node.create_publisher(Int8, "probe", 1), Int8(data=7)
    assert hasattr(publisher.handle, "publish_raw"), changed("a publisher handle's publish_raw")
    assert soon(publisher.get_subscription_count)
    internals.bytes_sender(publisher)(serialize_message(sent))
    assert soon(lambda: internals.take_message(handle, Int8, False))[0] == sent


def test_a_service_is_called_without_an_executor_for_the_client(node, context):
    server = LifecycleNode("server", context=context)
    server.create_service(Trigger, "probe", lambda request, response: response)
    executor, client = SingleThreadedExecutor(context=context), node.create_client(Trigger, "probe")
    executor.add_node(server)
    assert client.wait_for_service(30)
    assert not internals.take_response(client), changed("an empty take_response")
    internals.send_request(client, Trigger.Request())
    answered = soon(lambda: executor.spin_once(0) or internals.take_response(client))
    executor.shutdown()
    server.destroy_node()
    assert answered, changed("a client handle's send_request or take_response")


def test_a_node_lists_parameters_that_it_has_not_declared(node):
    assert hasattr(node, "_parameter_overrides"), changed("Node._parameter_overrides")
    assert internals.parameter_overrides(node) == ["odd"]


def test_a_destroyed_lifecycle_node_leaves_the_graph(node, context):
    other = LifecycleNode("other", context=context)
    assert hasattr(other, "_state_machine"), changed("LifecycleNode._state_machine")
    assert soon(lambda: "other" in node.get_node_names())
    other.destroy_node()
    internals.release_state_machine(other)
    assert soon(lambda: "other" not in node.get_node_names()), changed("what keeps a node alive")
