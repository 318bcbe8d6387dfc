"""Keep a fleet running over ROS while it is reset, added to, cycled, joined and left.

The fleet drives on and beside a road with actors, and some of it has assists. Each round has a
reset, a fault, a lifecycle cycle, and the spawn and delete of a newly named vehicle and actor.
Exits with 1 if a process of the simulator grows, a request fails, or anything stays silent for
$VDSIM_TEST_PATIENCE seconds.
"""

import argparse
import json
import os
import random
import signal
import statistics
import sys
import tempfile
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

import psutil

from vdsim_ros.ros.startup.discovery import local_setting
from vdsim_ros.ros.startup.ros_setup import prepare_ros

TESTS = Path(__file__).resolve().parents[1] / "test"
BLUEPRINTS = ("sedan", "sports", "suv", "van", "formula_student", "robot", "f1tenth")
LEVELS = ("L2", "K", "L1", "L3", "L2", "L4", "K", "L5")
HOMES = ({}, {"process": "second"}, {}, {"process": "third"})
SENSORS = [{"type": "imu", "latency": 0.2, "rate": 5}, {"type": "lidar", "beams": 90, "rate": 5}]
ASSISTS = ("abs", "traction", "stability")
ASSISTED = BLUEPRINTS[:4]
ACTORS = [
    {"name": "lead", "kind": "car", "start": {"road": 0, "lane": -1, "s": 90, "speed": 2}},
    {"name": "truck", "kind": "truck", "start": {"road": 0, "lane": -1, "s": 30, "speed": 9}}
    | {"follow": True},
    {"name": "child", "kind": "pedestrian", "start": {"x": 60, "y": -9, "yaw_deg": 90}},
]
EVENTS = [{"when": {"t": 0.5}, "do": {"who": "child", "speed": 1.5}}]
TIME, STATE, SPAWNED = 1, 2, 4  # the scopes of simulation_interfaces' ResetSimulation
OK = 1  # the code of a service's successful result
ROUNDS_PER_CONTROLLER = 5
WARMING = 0.25  # the share of the rounds in which caches and DDS's pools may still fill
MOST_GROWTH = {"MB": 4.0, "threads": 2, "files": 8}  # per process


def entry(number, draw):
    """Return a fleet entry. Of three, one waits for a controller, one keeps a lane, one circles."""
    vehicle = {
        "name": f"car_{number}",
        "blueprint": BLUEPRINTS[number % len(BLUEPRINTS)],
        "level": LEVELS[number % len(LEVELS)],
        "start": {"y": 40 * number},
    }
    if vehicle["blueprint"] in ASSISTED and vehicle["level"] not in ("K", "L1"):
        fitted = draw.sample(ASSISTS, draw.randint(1, len(ASSISTS)))
        vehicle["overrides"] = {f"assists.{name}.enabled": True for name in fitted}
    if number % 3 == 1:
        start = {"road": 0, "lane": draw.choice([-1, -2]), "s": 200 + 40 * (number % 40)}
        return vehicle | {"start": start, "driver": {"steer": "auto", "speed": 3}}
    if number % 3:
        return vehicle | {"driver": {"steer": 0.2, "speed": 3}}
    return vehicle | {"commands": ["twist"], "sensors": SENSORS}


def faults_for(vehicle):
    """Return faults that this fleet entry can have."""
    faults = []
    if vehicle["blueprint"] != "robot":
        faults += [{"actuator": "steering", "offset_deg": 2, "delay": 0.1}]
    if vehicle["level"] not in ("K", "L1"):
        faults += [{"tire": "fl", "flat": True}]
    if vehicle["level"] != "K":
        faults += [{"actuator": "brake", "scale": 0.5}]
    if "sensors" in vehicle:
        faults += [
            {"sensor": "scan", "drop": 0.5, "delay": 0.2},
            {"sensor": "scan", "freeze": True},
            {"sensor": "imu", "bias": 0.1, "noise": 0.1},
            {"commands": {"drop": 0.3, "delay": 0.2}},
        ]
    return faults or [{"clear": True}]


def usage(process):
    memory = process.memory_info()
    return {
        "MB": (memory.rss - memory.shared) / 1e6,
        "threads": process.num_threads(),
        "files": process.num_fds(),
    }


def growth(samples):
    """Return each resource's median use just after the warm-up, and at the end."""
    settled = samples[int(len(samples) * WARMING) :]
    span = max(len(settled) // 10, 1)
    return {
        key: tuple(
            statistics.median(each[key] for each in part)
            for part in (settled[:span], settled[-span:])
        )
        for key in MOST_GROWTH
    }


def kill(controller):
    """Kill a controller, and remove the shared memory that it had no chance to free."""
    locks = [each.path for each in psutil.Process(controller.pid).open_files()]
    controller.kill()
    controller.wait()
    for lock in locks:
        if lock.startswith("/dev/shm/fast") and lock.endswith("_el") and "port" not in lock:
            Path(lock).unlink(missing_ok=True)
            Path(lock.removesuffix("_el")).unlink(missing_ok=True)


class Ordeal:
    """A running simulator, and the requests that each round makes of it."""

    def __init__(self, graph, vehicles, rate, seed):
        from rosgraph_msgs.msg import Clock

        self.graph, self.random = graph, random.Random(seed)
        self.fleet = [
            entry(number, self.random) | HOMES[number % len(HOMES)] for number in range(vehicles)
        ]
        self.simulator = graph.scene(
            *self.fleet, rate=rate, road="straight", actors=ACTORS, events=EVENTS
        )
        self.ticks, self.slowest, self.joined = 0, 0.0, 0
        self.controllers, self.guests = deque(), deque()
        graph.node.create_subscription(Clock, "/clock", self._count_tick, 1)
        self.see_time_pass()
        self.processes = sorted(self.simulator.group(), key=lambda each: each.pid)

    def _count_tick(self, message):
        self.ticks += 1

    def until(self, condition):
        """Wait for a condition, and fail if the simulator ends meanwhile."""
        self.graph.until(lambda: condition() or self.simulator.poll() is not None)
        assert self.simulator.poll() is None, f"it ended\n{self.simulator.output[-3000:]}"

    def see_time_pass(self):
        before = self.ticks
        self.until(lambda: self.ticks > before + 1)

    def timed(self, call, *arguments, **keys):
        began = time.monotonic()
        answer = call(*arguments, **keys)
        self.slowest = max(self.slowest, time.monotonic() - began)
        return answer

    def ask(self, service, /, **request):
        answer = self.timed(self.graph.world, service, **request)
        assert answer.result.result == OK, f"{service} {request}: {answer.result.error_message}"
        return answer

    def reset(self):
        scope = self.random.choice([TIME, STATE, TIME | STATE, TIME | STATE | SPAWNED])
        self.ask("reset_simulation", scope=scope)
        if scope & SPAWNED:
            self.guests.clear()

    def spawn_and_delete(self, number):
        """Spawn a guest and an actor, and delete them. One guest may stay into the next round."""
        guest = entry(number % len(self.fleet), self.random) | {"name": f"guest_{number}"}
        oncoming = {"road": 0, "lane": 1 + number % 2, "s": 500}
        guest["start"] = oncoming if "road" in guest["start"] else {"y": -40 - 40 * (number % 2)}
        actor = self.random.choice(ACTORS) | {"name": f"visitor_{number}"}
        actor["start"] = oncoming | {"s": 600, "speed": 2}
        self.guests.append(self.ask("spawn_entity", resource_string=json.dumps(guest)).entity_name)
        self.ask("spawn_entity", resource_string=json.dumps(actor))
        self.start_fault(guest)
        self.see_time_pass()
        self.ask("delete_entity", entity=actor["name"])
        while len(self.guests) > number % 2:
            self.ask("delete_entity", entity=self.guests.popleft())

    def start_fault(self, vehicle):
        """Give a vehicle a brief fault, through the world's parameter."""
        from rcl_interfaces.srv import SetParameters
        from rclpy.parameter import Parameter

        action = {"who": vehicle["name"], "fault": self.random.choice(faults_for(vehicle))}
        action |= {} if "clear" in action["fault"] else {"duration": self.random.uniform(0.1, 1)}
        value = Parameter("fault", value=json.dumps(action)).to_parameter_msg()
        request = SetParameters.Request(parameters=[value])
        answer = self.timed(self.graph.call, SetParameters, "/world/set_parameters", request)
        assert answer.results[0].successful, f"{action}: {answer.results[0].reason}"

    def cycle(self, name):
        """Take a vehicle's node down to unconfigured and back up to active."""
        assert self.timed(self.graph.state, name) == "active", f"{name} is not active"
        for transition in ("deactivate", "cleanup", "configure", "activate"):
            assert self.timed(self.graph.change, name, transition), f"{name}: {transition} failed"

    def change_controller(self):
        """Start a controller and wait until it drives. Every other one that leaves is killed."""
        driven = [each["name"] for each in self.fleet if "driver" not in each]
        if len(self.controllers) >= min(len(driven), 2):
            leaving = self.controllers.popleft()
            kill(leaving) if self.joined % 2 else leaving.interrupt()
        name = driven[self.joined % len(driven)]
        self.controllers.append(self.graph.start(sys.executable, __file__, "--drive", name))
        self.joined += 1
        self.until(lambda: "driving" in self.controllers[-1].output)

    def ghosts(self):
        """Return the services and topics that deleted guests have left in the graph."""
        node = self.graph.node
        names = [*node.get_service_names_and_types(), *node.get_topic_names_and_types()]
        return [
            name
            for name, _ in names
            if name.startswith("/guest_") and name.split("/")[1] not in self.guests
        ]

    def round(self, number):
        self.reset()
        if number % ROUNDS_PER_CONTROLLER == 0:
            self.change_controller()
        self.start_fault(self.random.choice(self.fleet))
        self.spawn_and_delete(number)
        deaths = [line for line in self.simulator.output.splitlines() if "has died" in line]
        assert not deaths, deaths[0]
        self.cycle(self.fleet[number % len(self.fleet)]["name"])
        self.see_time_pass()
        present = set(self.ask("get_entities").entities)
        assert present == {*(each["name"] for each in (*self.fleet, *ACTORS)), *self.guests}, (
            present
        )


def drive(name):
    """Run a controller, which prints `driving` once its commands have moved the vehicle."""
    import rclpy
    from geometry_msgs.msg import Twist
    from nav_msgs.msg import Odometry
    from rclpy.executors import ExternalShutdownException
    from sensor_msgs.msg import Imu, LaserScan
    from tf2_msgs.msg import TFMessage

    rclpy.init()
    node, command, goals = rclpy.create_node(f"driver_{os.getpid()}"), Twist(), [-0.5, 0.5]
    commands = node.create_publisher(Twist, f"/{name}/cmd_vel", 1)

    def answer(odometry):
        if goals and odometry.twist.twist.linear.x / goals[0] > 0.2:
            goals.pop(0)
            print("turned" if goals else "driving", flush=True)
        command.linear.x, command.angular.z = (goals[0] if goals else 2.0), 0.0 if goals else 0.2
        commands.publish(command)

    node.create_subscription(Odometry, f"/{name}/odom", answer, 1)
    for kind, topic in ((Imu, f"/{name}/imu"), (LaserScan, f"/{name}/scan"), (TFMessage, "/tf")):
        node.create_subscription(kind, topic, lambda message: None, 1, raw=True)
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)


def endure(graph, options):
    """Run all rounds, and return a message for each resource that grew too much."""
    ordeal = Ordeal(graph, options.vehicles, options.rate, options.seed)
    began, samples = time.monotonic(), [[] for _ in ordeal.processes]
    for number in range(options.rounds):
        ordeal.round(number)
        while time.monotonic() - began < 60 * options.minutes * (number + 1) / options.rounds:
            ordeal.see_time_pass()
        for process, own in zip(ordeal.processes, samples, strict=True):
            own.append(usage(process))
        if (number + 1) % 10 == 0:
            sizes = ", ".join(f"{own[-1]['MB']:.1f}" for own in samples)
            print(f"round {number + 1} at {time.monotonic() - began:.0f} s: {sizes} MB", flush=True)
    print(
        f"{options.rounds} rounds and {ordeal.joined} controllers in "
        f"{time.monotonic() - began:.0f} s; the slowest answer took {ordeal.slowest:.1f} s"
    )
    ordeal.until(lambda: not ordeal.ghosts())
    grown = []
    for number, own in enumerate(samples):
        changes = {key: f"{a:.4g} to {b:.4g} {key}" for key, (a, b) in growth(own).items()}
        print(f"process {number}: {', '.join(changes.values())}")
        grown += [
            f"process {number} grew from {changes[key]}"
            for key, (first, last) in growth(own).items()
            if last - first > MOST_GROWTH[key]
        ]
    status, output = ordeal.simulator.interrupt(), ordeal.simulator.output
    assert status == 0, f"it ended with status {status}\n{output[-3000:]}"
    assert "Traceback" not in output and "a request failed" not in output, output[-3000:]
    return grown


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20, help="longer if the rounds need it")
    parser.add_argument("--rounds", type=int, default=500)
    parser.add_argument("--vehicles", type=int, default=20)
    parser.add_argument("--rate", type=float, default=10, help="of the scene, in Hz")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--drive", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if min(options.rounds, options.vehicles) < 1:
        parser.error("expected at least one round and one vehicle")
    os.environ.update([local_setting()])
    prepare_ros()
    if options.drive:
        return drive(options.drive)
    sys.path.append(str(TESTS))
    from support.ros import own_graph
    from vdsim_ros import Simulation

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that no process is left behind
    # Compile the kernels first, so that the time for it does not count as a hang.
    fleet = [entry(number, random.Random(number)) for number in range(len(LEVELS))]
    compiled = Simulation({"fleet": fleet, "road": "straight", "actors": ACTORS, "events": EVENTS})
    compiled.advance(1.0)
    compiled.sense("car_0", "scan")
    with tempfile.TemporaryDirectory(prefix="vdsim-endure-") as folder:
        os.chdir(folder)
        with own_graph() as graph:
            return "\n".join(endure(graph, options)) or None


if __name__ == "__main__":
    sys.exit(main())
