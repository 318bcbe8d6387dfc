"""Taking commands whose bytes are unusual, as a publisher of raw bytes may send them."""

from geometry_msgs.msg import Twist, TwistStamped, Vector3
from rclpy.serialization import serialize_message

from vdsim_ros.ros.middleware import Input
from vdsim_ros.topics.graph import Topic


def test_a_command_that_is_cut_short_is_dropped_and_one_with_bytes_left_over_is_read(graph):
    source = Input(graph.node, Topic("/cmd_vel", "geometry_msgs/msg/TwistStamped"), reliable=True)
    publisher = graph.node.create_publisher(TwistStamped, "/cmd_vel", 1)
    graph.until(publisher.get_subscription_count)
    data = serialize_message(
        TwistStamped(twist=Twist(linear=Vector3(x=1.5), angular=Vector3(z=-0.25)))
    )

    def taken(sent):
        before, messages = source.sent_at, []
        publisher.publish(sent)
        graph.until(lambda: messages.append(source.take()) or source.sent_at != before)
        return messages[-1]

    for whole in (data, data + bytes(16)):
        twist = taken(whole).twist
        assert (twist.linear.x, twist.angular.z) == (1.5, -0.25)
    assert taken(data[:20]) is None
