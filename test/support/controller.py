"""This program is a controller that answers after random delays, for the tests of lockstep.

Run it as `controller.py odometry|timer SECONDS NAME...`.
"""

import math
import os
import random
import sys
import time
from contextlib import suppress
from functools import partial

import rclpy
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

trigger, longest_delay, *names = sys.argv[1:]
rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
node = rclpy.create_node(
    "controller", parameter_overrides=[Parameter("use_sim_time", value=trigger == "timer")]
)
publishers = {name: node.create_publisher(Twist, f"/{name}/cmd_vel", 1) for name in names}
latest = {}


def answer(name):
    """Steer round a circle of 2 m radius about (0, 2), so that a stale state changes the path."""
    time.sleep(random.uniform(0, float(longest_delay)))
    at, turn = latest[name].position, latest[name].orientation
    outward = math.hypot(at.x, at.y - 2) - 2
    astray = math.sin(2 * math.atan2(turn.z, turn.w) - math.atan2(at.x, 2 - at.y))
    command = Twist()
    command.linear.x, command.angular.z = 3.0, 1.5 + 3 * outward - 4 * astray
    publishers[name].publish(command)


def hear(name, odometry):
    latest[name] = odometry.pose.pose
    if trigger == "odometry":
        answer(name)


for name in names:
    node.create_subscription(Odometry, f"/{name}/odom", partial(hear, name), 1)
    if trigger == "timer":
        node.create_timer(0.04, partial(answer, name))
with suppress(KeyboardInterrupt):
    time.sleep(float(os.environ.get("DEAF_FOR", 0)))
    while True:
        rclpy.spin_once(node, timeout_sec=0.1)
