"""Time lockstep with a Python controller in another process, and a lidar scan of a large map.

In lockstep the simulator sends Odometry, and the controller answers with AckermannDriveStamped.
Each peer is two rclpy nodes on the default executor, one of which sends ready bytes and computes
nothing. The first exchanges the same messages with the same controller, and the second Float64.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from vdsim_ros import Simulation
from vdsim_ros.ros.startup.discovery import local_setting
from vdsim_ros.sim.sensors.model import SensorModel

RATE, ROUNDS, REPEATS = 100, 8000, 3
_ANSWERING = f"""
executor = rclpy.get_global_executor()
executor.add_node(node)
while len(times) <= {ROUNDS}:
    executor.spin_once()
print("\\nseconds", times[-1] - times[0], flush=True)
"""
CONTROLLER = f"""
import time, rclpy
from ackermann_msgs.msg import AckermannDriveStamped
from nav_msgs.msg import Odometry
rclpy.init()
node, times = rclpy.create_node("controller"), []
drive = node.create_publisher(AckermannDriveStamped, "/ego/drive", 1)
def answer(odometry):
    command = AckermannDriveStamped()
    command.drive.speed, command.drive.steering_angle = 10.0, 0.1
    drive.publish(command)
    times.append(time.monotonic())
node.create_subscription(Odometry, "/ego/odom", answer, 1)
{_ANSWERING}"""
PONG = f"""
import time, rclpy
from std_msgs.msg import Float64
rclpy.init()
node, times = rclpy.create_node("pong"), []
pong = node.create_publisher(Float64, "/pong", 1)
def answer(message):
    pong.publish(message)
    times.append(time.monotonic())
node.create_subscription(Float64, "/ping", answer, 1)
{_ANSWERING}"""
# This starts the other node, sends until the first answer has come, and then answers each answer.
_ASKING = """
import subprocess, sys, rclpy
from rclpy.serialization import serialize_message
{imports}
rclpy.init()
node, answers = rclpy.create_node("ping"), []
publisher, data = node.create_publisher({sends}, 10), serialize_message({message})
def ask(answer):
    answers.append(None)
    publisher.publish(data)
node.create_subscription({hears}, ask, 1)
executor = rclpy.get_global_executor()
executor.add_node(node)
other = subprocess.Popen(sys.argv[1:])
while not answers:
    publisher.publish(data)
    executor.spin_once(1.0)
while len(answers) <= {rounds}:
    executor.spin_once()
other.wait()
"""
PING = _ASKING.format(
    imports="from std_msgs.msg import Float64",
    sends='Float64, "/ping"',
    message="Float64()",
    hears='Float64, "/pong"',
    rounds=ROUNDS,
)
ODOMETRY_PING = _ASKING.format(
    imports="from ackermann_msgs.msg import *; from nav_msgs.msg import Odometry",
    sends='Odometry, "/ego/odom"',
    message="Odometry()",
    hears='AckermannDriveStamped, "/ego/drive"',
    rounds=ROUNDS,
)


def round_trip(asking: list[str], answering: str) -> float:
    """Return the mean µs of a round trip. Python runs `asking`, which starts the other script."""
    env = os.environ | dict([local_setting()], ROS_DOMAIN_ID="16")
    command = [sys.executable, *asking, sys.executable, "-c", answering]
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=True, timeout=120)
    return 1e6 * float(done.stdout.split("\nseconds ")[1].split()[0]) / ROUNDS


def lockstep(folder: Path) -> dict[str, float]:
    """Return the median round trips of lockstep and of its two peers, which are run in turn."""
    entry = {"name": "ego", "blueprint": "sedan", "commands": "ackermann"}
    (scene := folder / "scene.yaml").write_text(
        json.dumps({"lockstep": {"period": 1 / RATE}, "fleet": [entry]})
    )
    pairs = [
        (["-m", "vdsim_ros", "up", str(scene), "--"], CONTROLLER),
        (["-c", ODOMETRY_PING], CONTROLLER),
        (["-c", PING], PONG),
    ]
    trips = [[round_trip(*pair) for pair in pairs] for _ in range(REPEATS)]
    ours, same, plain = np.median(trips, axis=0).tolist()
    return {
        f"lockstep at {RATE} Hz, times real time": round(1e6 / RATE / ours, 1),
        "us per round trip of lockstep": round(ours),
        "us per round trip of bare nodes, same messages": round(same),
        "us per round trip of bare nodes, Float64": round(plain),
        "lockstep over bare nodes, same messages": round(ours / same, 2),
        "lockstep over bare nodes, Float64": round(ours / plain, 2),
    }


def scan(folder: Path) -> float:
    """Return the mean µs per noisy scan along a ring 3 m wide, in 2000 by 2000 cells of 5 cm."""
    radius = np.hypot(*np.meshgrid(*[(np.arange(2000) - 999.5) * 0.05] * 2))
    Image.fromarray(np.abs(radius - 45) < 1.5).save(folder / "ring.png")
    (folder / "ring.yaml").write_text("{image: ring.png, resolution: 0.05, origin: [-50, -50, 0]}")
    entry = {"name": "ego", "blueprint": "f1tenth", "level": "K", "start": {"y": -45}}
    entry |= {
        "driver": {"speed": 5, "steer": 0.33 / 45},
        "sensors": [{"type": "lidar", "noise": 0.01}],
    }
    sim = Simulation({"map": folder / "ring.yaml", "fleet": [entry]})
    lidar, spent = SensorModel(sim.cars["ego"], sim.scene.fleet[0].sensors[0]), []
    for _ in range(2000):
        sim.advance(0.025)
        began = time.perf_counter()
        lidar.read(sim.ticks, sim.objects())
        spent.append(time.perf_counter() - began)
    return 1e6 * float(np.mean(spent))


def report() -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        beams = {"us per scan of 1080 beams": round(scan(Path(folder)))}
        return lockstep(Path(folder)) | beams
