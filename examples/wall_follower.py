#!/usr/bin/env python3
"""Keep a distance from the wall on the left, by lidar. It also drives the scene `f1tenth_gym`."""

import math
from contextlib import suppress

import rclpy
from ackermann_msgs.msg import AckermannDriveStamped
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import LaserScan

DISTANCE, LOOK_AHEAD, SPREAD = 1.1, 0.8, math.radians(35)  # m, m, and rad between two beams


class WallFollower(Node):
    """A node that steers in proportion to the error in the wall's distance, a little ahead."""

    def __init__(self) -> None:
        super().__init__("wall_follower")
        self.gain = self.declare_parameter("gain", 0.8).value
        self.speed = self.declare_parameter("speed", 2.0).value
        self.drive = self.create_publisher(AckermannDriveStamped, "/drive", 1)
        self.create_subscription(LaserScan, "/scan", self.answer, 1)

    def answer(self, scan: LaserScan) -> None:
        beside, ahead = (
            min(scan.ranges[round((angle - scan.angle_min) / scan.angle_increment)], 5.0)
            for angle in (math.pi / 2, math.pi / 2 - SPREAD)
        )
        # Two beams give the wall's angle, and from that its distance after LOOK_AHEAD metres.
        wall = math.atan2(ahead * math.cos(SPREAD) - beside, ahead * math.sin(SPREAD))
        coming = beside * math.cos(wall) + LOOK_AHEAD * math.sin(wall)
        command = AckermannDriveStamped(header=scan.header)
        command.drive.steering_angle = min(max(self.gain * (coming - DISTANCE), -0.4), 0.4)
        command.drive.speed = self.speed
        self.drive.publish(command)


if __name__ == "__main__":
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)  # Ctrl-C is Python's to handle
    with suppress(KeyboardInterrupt):
        node = WallFollower()
        while True:
            rclpy.spin_once(node, timeout_sec=0.1)
