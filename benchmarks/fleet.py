"""Measure fleets of L3 vehicles under `vdsim up`, with a raw subscriber in this process.

The peer is one rclpy node with no executor, which publishes bytes that it was given: the same
topics with the same QoS, at the same rate, to the same listener. It computes and receives nothing.
"""

import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil

from vdsim_ros.ros.startup.discovery import dds_profile, local_setting
from vdsim_ros.ros.startup.ros_setup import prepare_ros
from vdsim_ros.topics import graph
from vdsim_ros.topics.fleet import ClockMessage
from vdsim_ros.topics.graph import Topic

VEHICLES, SECONDS = 30, 10.0

IDLE_NODES = f"""
import rclpy, time
from rclpy.lifecycle import LifecycleNode
rclpy.init()
nodes = [LifecycleNode("vehicle", namespace=f"/idle{{n}}") for n in range({VEHICLES})]
print(flush=True)
time.sleep(60)
"""
BARE_LOOP = """
import importlib, itertools, pathlib, pickle, sys, time, rclpy
rclpy.init()
node, messages = rclpy.create_node("bare"), []
for name, kind, depth, data in pickle.loads(pathlib.Path(sys.argv[1]).read_bytes()):
    package, _, kind = kind.split("/")
    kind = getattr(importlib.import_module(package + ".msg"), kind)
    messages.append((node.create_publisher(kind, name, depth).publish, data))
print(flush=True)
for due in itertools.count(time.monotonic(), 1 / int(sys.argv[2])):
    time.sleep(max(due - time.monotonic(), 0))
    for publish, data in messages:
        publish(data)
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


def heard_topics(vehicles: int) -> list[Topic]:
    """Return the topics that the listener subscribes to."""
    own = graph.ODOM, graph.CONTACT_STATE
    named = [replace(each, name=f"/car{n}/{each.name}") for n in range(vehicles) for each in own]
    return [graph.TF, *named]


class Listener:
    """A node that takes and counts the fleet's messages as bytes, without an executor."""

    def __init__(self, vehicles: int, rate: int) -> None:
        import rclpy

        from vdsim_ros.ros.middleware import interface

        self.node, self.rate = rclpy.create_node("listener"), rate
        self.topics = heard_topics(vehicles)
        self.readers = [
            self.node.create_subscription(interface(topic), topic.name, print, 100, raw=True)
            for topic in self.topics
        ]
        self.counts, self.sent = [0] * len(self.topics), [0] * len(self.topics)
        self.newest = [b""] * len(self.topics)

    def take(self) -> None:
        time.sleep(0.01)
        for index, reader in enumerate(self.readers):
            with reader.handle:
                while taken := reader.handle.take_message(reader.msg_type, True):
                    self.counts[index] += 1
                    self.newest[index] = taken[0]
                    self.sent[index] = taken[1]["publication_sequence_number"]

    def watch(self, fleet: psutil.Process, seconds: float) -> dict[str, float]:
        """Return the fleet's pace, CPU and memory, and the share of its messages received."""
        self.take()
        began, cpu = time.monotonic(), cpu_seconds(fleet)
        received, sent = sum(self.counts), sum(self.sent)
        while time.monotonic() - began < seconds:
            self.take()
        wall, sent = time.monotonic() - began, sum(self.sent) - sent
        simulated = sent / len(self.topics) / self.rate
        return {
            "realtime_factor": round(simulated / wall, 3),
            "share_heard": round((sum(self.counts) - received) / sent, 5),
            "cores": round((cpu_seconds(fleet) - cpu) / simulated, 3),  # at real time
            "megabytes": round(megabytes(fleet)),
        }


@contextmanager
def listening(vehicles: int, rate: int) -> Iterator[Listener]:
    """Yield a listener, once every topic has been arriving for a second."""
    listener, deadline = Listener(vehicles, rate), time.monotonic() + 120
    try:
        while min(listener.counts) < rate:
            if time.monotonic() > deadline:
                raise RuntimeError("the fleet was not heard")
            listener.take()
        yield listener
    finally:
        listener.node.destroy_node()


@contextmanager
def fleet_up(vehicles: int, rate: int) -> Iterator[psutil.Process]:
    """Run a fleet under `vdsim up`, in which half of the vehicles listen for commands."""
    entries = [
        {"name": f"car{n}", "blueprint": "sedan", "level": "L3", "start": {"y": 5 * n, "speed": 10}}
        | ({"driver": {"speed": 10, "steer": 0.1}} if n % 2 else {})
        for n in range(vehicles)
    ]
    with tempfile.TemporaryDirectory() as folder:
        scene = Path(folder, "fleet.yaml")
        scene.write_text(json.dumps({"rate": rate, "fleet": entries}))
        with running("-m", "vdsim_ros", "up", str(scene), announces=False) as fleet:
            yield fleet


@contextmanager
def bare_loop(listener: Listener) -> Iterator[psutil.Process]:
    """Run the peer, which publishes the newest messages of a fleet's listener again and again."""
    messages = [*zip(listener.topics, listener.newest, strict=True)]
    messages.append((graph.CLOCK, ClockMessage().at(0)))
    plain = [(topic.name, topic.type, topic.depth, data) for topic, data in messages]
    # It has the fleet's settings of Fast DDS too.
    with tempfile.NamedTemporaryFile() as file, dds_profile(burst=sum(map(len, listener.newest))):
        Path(file.name).write_bytes(pickle.dumps(plain))
        with running("-c", BARE_LOOP, file.name, str(listener.rate)) as peer:
            yield peer


def against_bare_loop(vehicles: int, rate: int) -> dict[str, Any]:
    """Return the figures of a fleet, and of the bare loop that publishes the same bytes."""
    began = time.monotonic()
    with fleet_up(vehicles, rate) as fleet, listening(vehicles, rate) as listener:
        started = round(time.monotonic() - began - 1, 1)
        ours = listener.watch(fleet, SECONDS) | {"seconds until all is heard": started}
    with bare_loop(listener) as peer, listening(vehicles, rate) as listener:
        bare = listener.watch(peer, SECONDS)
    return ours | {"bare loop": bare, "CPU over bare loop": round(ours["cores"] / bare["cores"], 2)}


def report() -> dict[str, Any]:
    os.environ |= dict([local_setting()], ROS_DOMAIN_ID="17")
    prepare_ros()
    import rclpy

    with running("-c", IDLE_NODES) as idle:
        peer = megabytes(idle)
    rclpy.init()
    with fleet_up(VEHICLES, 200) as fleet, listening(VEHICLES, 200) as listener:
        quiet = listener.watch(fleet, SECONDS / 2)
        quiet["memory over idle rclpy nodes"] = round(quiet["megabytes"] / peer, 2)
        figures = {f"{VEHICLES} at 200 Hz": quiet}
        for name, flood in {"command flood": COMMAND_FLOOD, "request flood": REQUEST_FLOOD}.items():
            with running("-c", flood):
                figures[name] = listener.watch(fleet, SECONDS / 2)
    return figures | {"200 at 50 Hz": against_bare_loop(200, 50)}
