#!/usr/bin/env python3
"""Follow `reference_path` by pure pursuit, with a command per odometry, as lockstep needs."""

import cmath
import math
from contextlib import suppress

import numpy as np
import rclpy
from ackermann_msgs.msg import AckermannDriveStamped
from nav_msgs.msg import Odometry, Path
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions
from rclpy.wait_for_message import wait_for_message


class PurePursuit(Node):
    """A node that steers along the arc to a point ahead on the path."""

    def __init__(self) -> None:
        super().__init__("pure_pursuit", namespace="ego")
        self.speed = self.declare_parameter("speed", 10.0).value
        self.wheelbase = self.declare_parameter("wheelbase", 2.7).value
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        _, path = wait_for_message(Path, self, "reference_path", qos_profile=latched)
        self.path = np.array(
            [complex(each.pose.position.x, each.pose.position.y) for each in path.poses]
        )
        # Lockstep starts once this publisher exists, so it is made when the node is ready.
        self.drive = self.create_publisher(AckermannDriveStamped, "drive", 1)
        self.create_subscription(Odometry, "odom", self.answer, 1)

    def answer(self, odometry: Odometry) -> None:
        at, turn = odometry.pose.pose.position, odometry.pose.pose.orientation
        # The path in the vehicle's frame, as complex numbers: real is forward, imaginary is left.
        seen = (self.path - complex(at.x, at.y)) * cmath.exp(-2j * math.atan2(turn.z, turn.w))
        ahead = np.roll(seen, -np.argmin(abs(seen)))
        reach = self.wheelbase + 0.3 * odometry.twist.twist.linear.x
        goal = ahead[np.argmax(abs(ahead) > reach)]
        command = AckermannDriveStamped(header=odometry.header)
        command.drive.steering_angle = math.atan(2 * self.wheelbase * goal.imag / abs(goal) ** 2)
        command.drive.speed, command.drive.acceleration = self.speed, 3.0
        self.drive.publish(command)


if __name__ == "__main__":
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)  # Ctrl-C is Python's to handle
    with suppress(KeyboardInterrupt):
        node = PurePursuit()
        while True:
            rclpy.spin_once(node, timeout_sec=0.1)
