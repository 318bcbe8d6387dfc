"""Gazebo's own example car, as a peer of the `kernel` benchmark. It needs `gz` on the PATH.

The world is the `ackermann_steering.sdf` of the installation, with its default physics engine and
1 ms steps. It runs in a server without a GUI, as fast as it can. The systems that serve a GUI are
taken out. Its odometry shows after each turn that it is cornering, but that is worked out from the
wheels. So the true pose is checked first, in a server of its own, because the system that publishes
it makes a step about a fifth slower.

The server is started once, and is suspended while the other cases take their turns. A turn costs
the CPU time of all its threads, over the steps that the poses' stamps show. Start-up and the
process that listens to the poses are not counted. Timing runs of two lengths would not do, because
Gazebo 10 counts empty steps while it loads the world.

Gazebo's messages and its multicast discovery go through the loopback interface alone. It still
listens for discovery on all interfaces, at UDP ports 10317 and 10318, and has no setting for that.
"""

import json
import math
import os
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import SubElement

import psutil
from defusedxml import ElementTree
from peer_speed import STEP_S, Peer, timed_stretch
from transforms3d.euler import quat2euler

WORLD, CAR = "ackermann_steering.sdf", "vehicle_blue"
GUI_SYSTEMS = ("gz::sim::systems::SceneBroadcaster", "gz::sim::systems::UserCommands")
SPEED = 1.0  # m/s, the most that the example's controller allows
YAW_RATE = 0.2  # rad/s
POSE_RATE = 25  # Hz of simulated time, so a turn's steps are known to within 1 %
SETTLE_STEPS, TIMED_STEPS = 3000, 4000  # a turn is long, because CPU time comes in units of 10 ms
ATTEMPTS, PATIENCE_S = 6, 10.0
POSE_PUBLISHER = f"""
<plugin filename="gz-sim-pose-publisher-system" name="gz::sim::systems::PosePublisher">
  <publish_link_pose>false</publish_link_pose>
  <publish_model_pose>true</publish_model_pose>
  <publish_nested_model_pose>true</publish_nested_model_pose>
  <update_frequency>{POSE_RATE}</update_frequency>
</plugin>"""


class StampedPose(NamedTuple):
    """Where the car is on the ground, at a simulated time."""

    t: float
    x: float
    y: float
    yaw: float


def shipped_world() -> Path:
    """Return the example world of the installation that `gz` belongs to."""
    program = shutil.which("gz")
    if program is None:
        raise FileNotFoundError("`gz` is not on the PATH")
    share = Path(program).resolve().parents[1] / "share"
    worlds = sorted(share.glob(f"gz/gz-sim*/worlds/{WORLD}"))
    if len(worlds) != 1:
        raise FileNotFoundError(f"{share} has {len(worlds)} copies of gz-sim's {WORLD}, not one")
    return worlds[0]


def write_fast_world(shipped: Path, path: Path, true_pose: bool) -> None:
    """Write the example without its limit on speed and its GUI systems."""
    tree = ElementTree.parse(shipped)
    world = tree.find("world")
    if float(world.findtext("physics/max_step_size")) != STEP_S:
        raise RuntimeError(f"the step of {shipped} is not 1 ms")
    world.find("physics/real_time_factor").text = "0"
    for plugin in world.findall("plugin"):
        if plugin.get("name") in GUI_SYSTEMS:
            world.remove(plugin)
    car = world.find(f"model[@name='{CAR}']")
    SubElement(car.find("plugin"), "odom_publish_frequency").text = str(POSE_RATE)
    if true_pose:
        car.append(ElementTree.fromstring(POSE_PUBLISHER))
    tree.write(path)


def read_pose(line: str) -> StampedPose:
    """Read a Pose or an Odometry message from its JSON, which leaves out fields that are zero."""
    message = json.loads(line)
    stamp = message["header"].get("stamp", {})
    t = int(stamp.get("sec", 0)) + 1e-9 * stamp.get("nsec", 0)
    pose = message.get("pose", message)
    x, y = (pose["position"].get(axis, 0.0) for axis in "xy")
    _, _, yaw = quat2euler([pose["orientation"].get(part, 0.0) for part in "wxyz"])
    return StampedPose(t, x, y, yaw)


class GazeboServer:
    """A Gazebo server whose car corners, and which runs only during `advance`."""

    def __init__(self, shipped: Path, cleanup: ExitStack, true_pose: bool) -> None:
        self._topic = f"/model/{CAR}/" + ("pose" if true_pose else "odometry")
        self._cleanup = cleanup
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        self._log = folder / "log.txt"
        # Without its default systems the server loads only those of the world.
        (no_systems := folder / "server.config").write_text(
            "<server_config><plugins/></server_config>"
        )
        self._environment = {
            name: value for name, value in os.environ.items() if name != "GZ_RELAY"
        } | {
            "HOME": str(folder),  # for Gazebo's logs
            "GZ_IP": "127.0.0.1",
            "GZ_PARTITION": folder.name,
            "GZ_TRANSPORT_IMPLEMENTATION": "zeromq",  # Zenoh would not keep to GZ_IP
            "GZ_SIM_SERVER_CONFIG_PATH": str(no_systems),
        }
        self._poses: list[StampedPose] = []
        self.turns: list[tuple[float, float]] = []
        """The seconds of CPU time and of wall time per step, for each `advance`."""

        write_fast_world(shipped, folder / WORLD, true_pose)
        self._server = self._start("sim", "-s", "-r", str(folder / WORLD))
        self._start_listener()
        self._start_driving()
        self._suspend()

    def _start(self, *arguments: str) -> psutil.Popen:
        with self._log.open("a") as log:
            process = psutil.Popen(
                ["gz", *arguments],
                env=self._environment,
                stdout=subprocess.PIPE if "-e" in arguments else log,
                stderr=log,
                text=True,
            )
        self._cleanup.callback(_kill, process)
        return process

    def _start_listener(self) -> None:
        self._listener = self._start("topic", "-e", "--json-output", "-t", self._topic)
        lines = self._listener.stdout

        def listen() -> None:
            for line in lines:
                if line.endswith("}\n"):  # killing the listener may cut its last line short
                    self._poses.append(read_pose(line))

        threading.Thread(target=listen, daemon=True).start()

    def _start_driving(self) -> None:
        """Send the command until the car moves. It is lost if discovery has not finished."""
        twist = f"linear: {{x: {SPEED}}}, angular: {{z: {YAW_RATE}}}"
        command = ("topic", "-t", f"/model/{CAR}/cmd_vel", "-m", "gz.msgs.Twist", "-p", twist)
        self._wait_for_poses(1)
        for _ in range(ATTEMPTS):
            self._start(*command).wait(ATTEMPTS * PATIENCE_S)
            self._wait_for_poses(POSE_RATE + 1)
            if self.motion()[0] > SPEED / 10:
                return
        raise self._failure("did not start to drive")

    def _wait_for_poses(self, count: int) -> None:
        """Wait for more poses. A server that was suspended may have dropped its listener."""
        for _ in range(ATTEMPTS):
            heard, last_heard = len(self._poses), time.monotonic()
            wanted = heard + count
            while time.monotonic() - last_heard < PATIENCE_S:
                time.sleep(0.02)
                if self._server.poll() is not None:
                    raise self._failure("has ended")
                if heard != (heard := len(self._poses)):
                    last_heard = time.monotonic()
                if heard >= wanted:
                    return
            _kill(self._listener)
            self._start_listener()
        raise self._failure("sends no poses")

    def _failure(self, what: str) -> RuntimeError:
        return RuntimeError(f"Gazebo {what}\n{self._log.read_text()}")

    def _suspend(self) -> None:
        """Stop the server, and wait for the poses that are still on their way."""
        for process in _family(self._server):
            process.suspend()
        heard = 0
        while heard != (heard := len(self._poses)):
            time.sleep(0.05)

    def _cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in _family(self._server))

    def advance(self, steps: int) -> None:
        """Take at least this many steps, and add their cost to `turns`.

        A turn in which poses were lost is taken again, since its steps cannot be counted.
        """
        for _ in range(ATTEMPTS):
            last, cpu, start = len(self._poses) - 1, self._cpu_seconds(), time.perf_counter()
            for process in _family(self._server):
                process.resume()
            self._wait_for_poses(math.ceil(steps * STEP_S * POSE_RATE))
            wall = time.perf_counter() - start
            self._suspend()
            first, *poses = self._poses[last:]
            simulated = poses[-1].t - first.t
            if round(simulated * POSE_RATE) == len(poses):
                taken = simulated / STEP_S
                self.turns.append(((self._cpu_seconds() - cpu) / taken, wall / taken))
                return
        raise self._failure("keeps losing poses")

    def motion(self) -> tuple[float, float]:
        """Return the forward speed (m/s) and the yaw rate (rad/s) over the last second."""
        then, now = self._poses[-1 - POSE_RATE], self._poses[-1]
        forward = (now.x - then.x) * math.cos(now.yaw) + (now.y - then.y) * math.sin(now.yaw)
        turned = math.remainder(now.yaw - then.yaw, math.tau)
        return forward / (now.t - then.t), turned / (now.t - then.t)

    def peer(self) -> Peer:
        """Return the car, ready to be timed beside the others."""
        return Peer(
            self.advance,
            self.motion,
            SPEED,
            YAW_RATE,
            SETTLE_STEPS,
            TIMED_STEPS,
            own_cost=lambda: self.turns[-1][0],
        )

    def wall_over_cpu(self) -> float:
        """Return the wall time of the best turn over the CPU time of the best turn."""
        cpu, wall = map(min, zip(*self.turns[1:], strict=True))  # the first turn is for settling
        return wall / cpu


def _family(process: psutil.Popen) -> list[psutil.Process]:
    """Return a process and its descendants, since some versions of `gz` start the real program."""
    return [process, *process.children(recursive=True)]


def _kill(process: psutil.Popen) -> None:
    if process.poll() is None:
        for each in _family(process):
            each.kill()
        process.wait()


@contextmanager
def gazebo_server(shipped: Path) -> Iterator[GazeboServer]:
    """Check that the example's car truly corners, and start a server in which to time it."""
    with ExitStack() as cleanup:
        trial = GazeboServer(shipped, cleanup, true_pose=True).peer()
        trial.advance(trial.settle_steps)
        timed_stretch(trial)
    with ExitStack() as cleanup:
        yield GazeboServer(shipped, cleanup, true_pose=False)
