"""Time lockstep with a Python controller in another process, and a lidar scan of a large map."""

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

SECONDS = 120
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
executor = rclpy.get_global_executor()
executor.add_node(node)
while len(times) <= {100 * SECONDS}:
    executor.spin_once()
print("factor", {SECONDS} / (times[-1] - times[0]), flush=True)
"""


def lockstep(folder: Path) -> float:
    """Return the real-time factor of lockstep at 100 Hz."""
    entry = {"name": "ego", "blueprint": "sedan", "commands": "ackermann"}
    (scene := folder / "scene.yaml").write_text(
        json.dumps({"lockstep": {"period": 0.01}, "fleet": [entry]})
    )
    env = os.environ | dict([local_setting()], ROS_DOMAIN_ID="16")
    command = [
        sys.executable,
        "-m",
        "vdsim_ros",
        "up",
        str(scene),
        "--",
        sys.executable,
        "-c",
        CONTROLLER,
    ]
    output = subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout
    return float(output.split("\nfactor ")[1].split()[0])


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
        return {
            "lockstep at 100 Hz, times real time": round(lockstep(Path(folder)), 1),
            "us per scan of 1080 beams": round(scan(Path(folder))),
        }
