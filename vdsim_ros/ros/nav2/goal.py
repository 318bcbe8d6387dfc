"""`python -m vdsim_ros.ros.nav2.goal X Y YAW` sends Nav2 there, and exits 0 if it arrives.

It runs in the Python of `ros2 launch`, which may lack our libraries: import none here.
"""

import math
import sys
import time
from contextlib import suppress
from typing import Any

import rclpy
from action_msgs.msg import GoalStatus
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

_ACTIVATION_TIMEOUT = 120.0  # s for Nav2 to become active
_RETRY_PERIOD = 1.0  # s between two tries


def _send_until_accepted(node: Node, goal: Any) -> Any:
    """Return the accepted goal's handle. Nav2 rejects goals until all its servers are active."""
    client = ActionClient(node, NavigateToPose, "navigate_to_pose")
    deadline = time.monotonic() + _ACTIVATION_TIMEOUT
    while time.monotonic() < deadline:
        if client.wait_for_server(_RETRY_PERIOD):
            answer = client.send_goal_async(goal)
            rclpy.spin_until_future_complete(node, answer, timeout_sec=10 * _RETRY_PERIOD)
            if answer.done() and answer.result().accepted:
                return answer.result()
            time.sleep(_RETRY_PERIOD)
    sys.exit(f"Nav2 did not take the goal within {_ACTIVATION_TIMEOUT:g} s")


def navigate(x: float, y: float, yaw: float) -> None:
    """Send Nav2 to a pose in the map, in metres and radians. Exit with an error if it fails."""
    node = Node("goal_sender")
    goal = NavigateToPose.Goal()
    goal.pose.header.frame_id = "map"
    pose = goal.pose.pose
    pose.position.x, pose.position.y = x, y
    # This is a rotation about z, written out because this Python may lack transforms3d.
    pose.orientation.z, pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
    result = _send_until_accepted(node, goal).get_result_async()
    while not result.done():
        rclpy.spin_once(node, timeout_sec=0.1)
    if result.result().status != GoalStatus.STATUS_SUCCEEDED:
        sys.exit(f"Nav2 did not reach ({x:g}, {y:g})")
    print(f"Nav2 has reached ({x:g}, {y:g})")


if __name__ == "__main__":
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    with suppress(KeyboardInterrupt):
        navigate(*map(float, sys.argv[1:]))
