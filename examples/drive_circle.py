#!/usr/bin/env python3
"""Drive `ego` round a circle of 25 m radius at 10 m/s. Start `vdsim up single_vehicle` first."""

import math
from contextlib import suppress

import rclpy
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Float64

SPEED, RADIUS, WHEELBASE = 10.0, 25.0, 2.7


class Circle(Node):
    """A node that steers a fixed angle, and holds the speed with a proportional controller."""

    def __init__(self) -> None:
        super().__init__("drive_circle")
        self.controls = {
            name: self.create_publisher(Float64, f"/ego/{name}", 1)
            for name in ("steering", "throttle", "brake")
        }
        self.create_subscription(Odometry, "/ego/odom", self.answer, 1)

    def answer(self, odometry: Odometry) -> None:
        effort = 0.5 * (SPEED - odometry.twist.twist.linear.x)
        self.controls["steering"].publish(Float64(data=math.atan(WHEELBASE / RADIUS)))
        self.controls["throttle"].publish(Float64(data=min(max(effort, 0.0), 0.6)))
        self.controls["brake"].publish(Float64(data=min(max(-effort, 0.0), 0.6)))


if __name__ == "__main__":
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)  # Ctrl-C is Python's to handle
    node = Circle()
    with suppress(KeyboardInterrupt):
        while True:
            rclpy.spin_once(node, timeout_sec=0.1)
