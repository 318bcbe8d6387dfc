#!/usr/bin/env python3
"""Drive `ego` from the keyboard: vdsim up single_vehicle -- python examples/keyboard.py

W and S move between throttle and brake, A and D steer, R changes direction, space stops, Q quits.
"""

import os
import select
import sys
import termios
import tty
from contextlib import suppress

import rclpy
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Float64, Int8


def drive() -> None:
    """Publish the controls at least 20 times a second, until Q or the end of the input."""
    node = rclpy.create_node("keyboard", namespace="ego")
    controls = [
        node.create_publisher(Float64, name, 1) for name in ("steering", "throttle", "brake")
    ]
    selector = node.create_publisher(Int8, "gear", 1)
    steer, pedal, gear = 0.0, -0.3, 1
    while True:
        pressed = select.select([sys.stdin], [], [], 0.05)[0]
        key = os.read(sys.stdin.fileno(), 1).decode("ascii", "ignore").lower() if pressed else None
        if key in ("q", ""):
            return
        steer = min(max(steer + {"a": 0.04, "d": -0.04}.get(key, 0), -0.4), 0.4)
        pedal = min(max(pedal + {"w": 0.15, "s": -0.15, " ": -2}.get(key, 0), -1.0), 1.0)
        gear = -gear if key == "r" else gear
        for publisher, value in zip(
            controls, (steer, max(pedal, 0.0), max(-pedal, 0.0)), strict=True
        ):
            publisher.publish(Float64(data=value))
        selector.publish(Int8(data=gear))


if __name__ == "__main__":
    print(__doc__)
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)  # Ctrl-C is Python's to handle
    before = termios.tcgetattr(sys.stdin)
    tty.setcbreak(sys.stdin)
    try:
        with suppress(KeyboardInterrupt):
            drive()
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, before)
