"""Measure fleets of L3 vehicles under `vdsim up`, with a raw subscriber in this process."""

import json
import os
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

from vdsim_ros.ros.startup.discovery import local_setting
from vdsim_ros.ros.startup.ros_setup import prepare_ros

VEHICLES, SECONDS = 30, 10.0

IDLE_NODES = f"""
import rclpy, time
from rclpy.lifecycle import LifecycleNode
rclpy.init()
nodes = [LifecycleNode("vehicle", namespace=f"/idle{{n}}") for n in range({VEHICLES})]
print(flush=True)
time.sleep(60)
"""
COMMAND_FLOOD = """
import rclpy
from std_msgs.msg import Float64
rclpy.init()
publisher = rclpy.create_node("flood").create_publisher(Float64, "/car0/steering", 1000)
print(flush=True)
while True:
    publisher.publish(Float64(data=0.1))
"""
REQUEST_FLOOD = """
import rclpy
from lifecycle_msgs.srv import ChangeState
rclpy.init()
node = rclpy.create_node("flood")
client = node.create_client(ChangeState, "/car0/vehicle/change_state")
client.wait_for_service()
print(flush=True)
while True:
    client.call_async(ChangeState.Request())
    rclpy.spin_once(node, timeout_sec=0.001)
"""


@contextmanager
def running(*command: str, announces: bool = True) -> Iterator[psutil.Process]:
    """Run Python with these arguments during the block. If it `announces`, await its first line."""
    output = subprocess.PIPE if announces else subprocess.DEVNULL
    with subprocess.Popen(
        [sys.executable, *command], stdout=output, stderr=subprocess.DEVNULL
    ) as child:
        try:
            if child.stdout:
                child.stdout.readline()
            yield psutil.Process(child.pid)
        finally:
            child.terminate()


def family(process: psutil.Process) -> list[psutil.Process]:
    """Return a process and all its descendants."""
    return [process, *process.children(recursive=True)]


def megabytes(process: psutil.Process) -> float:
    return sum(each.memory_info().rss for each in family(process)) / 1e6


def cpu_seconds(process: psutil.Process) -> float:
    return sum(each.cpu_times().user + each.cpu_times().system for each in family(process))


class Listener:
    """A node that takes and counts the fleet's messages as bytes, without an executor."""

    def __init__(self, vehicles: int, rate: int) -> None:
        import rclpy
        from control_msgs.msg import DynamicJointState
        from nav_msgs.msg import Odometry
        from tf2_msgs.msg import TFMessage

        self.node, self.rate = rclpy.create_node("listener"), rate
        own = {"odom": Odometry, "contact_state": DynamicJointState}
        topics = [(kind, f"/car{n}/{name}") for n in range(vehicles) for name, kind in own.items()]
        topics.append((TFMessage, "/tf"))
        self.readers = [
            self.node.create_subscription(*each, print, 100, raw=True) for each in topics
        ]
        self.counts, self.time = [0] * len(topics), 0.0

    def take(self) -> None:
        time.sleep(0.004)
        for index, reader in enumerate(self.readers):
            with reader.handle:
                while taken := reader.handle.take_message(reader.msg_type, True):
                    self.counts[index] += 1
                    if index == 0:
                        seconds, nanoseconds = struct.unpack_from("<iI", taken[0], 4)
                        self.time = seconds + nanoseconds / 1e9

    def watch(self, fleet: psutil.Process, seconds: float) -> dict[str, float]:
        """Return the fleet's pace, CPU and memory, and the share of its messages received."""
        self.take()
        began, first, cpu, heard = time.monotonic(), self.time, cpu_seconds(fleet), sum(self.counts)
        while time.monotonic() - began < seconds:
            self.take()
        wall, simulated = time.monotonic() - began, self.time - first
        return {
            "realtime_factor": round(simulated / wall, 3),
            "share_heard": round(
                (sum(self.counts) - heard) / (simulated * self.rate * len(self.counts)), 3
            ),
            "cores": round((cpu_seconds(fleet) - cpu) / wall, 2),
            "megabytes": round(megabytes(fleet)),
        }


@contextmanager
def heard(vehicles: int, rate: int) -> Iterator[tuple[psutil.Process, Listener]]:
    """Start a fleet, and yield its process and a listener once every topic is arriving."""
    entries = [
        {"name": f"car{n}", "blueprint": "sedan", "level": "L3", "start": {"y": 5 * n, "speed": 10}}
        | ({"driver": {"speed": 10, "steer": 0.1}} if n % 2 else {})  # half listen to topics
        for n in range(vehicles)
    ]
    with tempfile.TemporaryDirectory() as folder:
        scene = Path(folder, "fleet.yaml")
        scene.write_text(json.dumps({"rate": rate, "fleet": entries}))
        with running("-m", "vdsim_ros", "up", str(scene), announces=False) as fleet:
            listener, deadline = Listener(vehicles, rate), time.monotonic() + 120
            while min(listener.counts) < rate:
                if time.monotonic() > deadline:
                    raise RuntimeError("the fleet was not heard")
                listener.take()
            yield fleet, listener
            listener.node.destroy_node()


def report() -> dict[str, Any]:
    os.environ |= dict([local_setting()], ROS_DOMAIN_ID="17")
    prepare_ros()
    import rclpy

    with running("-c", IDLE_NODES) as idle:
        peer = megabytes(idle)
    rclpy.init()
    with heard(VEHICLES, 200) as (fleet, listener):
        quiet = listener.watch(fleet, SECONDS)
        quiet["memory over idle rclpy nodes"] = round(quiet["megabytes"] / peer, 2)
        figures = {f"{VEHICLES} at 200 Hz": quiet}
        for name, flood in {"command flood": COMMAND_FLOOD, "request flood": REQUEST_FLOOD}.items():
            with running("-c", flood):
                figures[name] = listener.watch(fleet, SECONDS / 2)
    with heard(100, 50) as (fleet, listener):
        figures["100 at 50 Hz"] = listener.watch(fleet, SECONDS)
    return figures
