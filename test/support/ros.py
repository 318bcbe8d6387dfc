"""These helpers start a real ROS graph in other processes, and watch it with stock messages."""

import fcntl
import itertools
import json
import os
import signal
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import rclpy
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import GetParameterTypes, SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import NodeNameNonExistentError
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions
from simulation_interfaces import srv
from simulation_interfaces.msg import Result, SimulationState

from support.commands import write
from support.endings import VDSIM as VDSIM
from support.processes import PATIENCE as PATIENCE
from support.processes import Started
from vdsim_ros.ros.nodes.local_fleet import _RECOUNT_PERIOD

LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STOPPED, PLAYING, PAUSED, QUITTING = range(4)
VEHICLE = (str(Path(sys.executable).with_name("vehicle")), "--ros-args")
LOCKSTEP_TIMEOUT = PATIENCE / 2  # s; a busy machine can hold up an answer beyond the default
_DEPTH = 1000
_LONGEST_POLL = 0.05  # s
_STRIDE = 5  # ticks; a publisher keeps ten messages, so it can still send a lost one again
_UNNAMED = "_NODE_NAME_UNKNOWN_"
_domains = itertools.cycle(range(20, 100))


def nanoseconds(stamp):
    return stamp.sec * 10**9 + stamp.nanosec


def stamp_of(message):
    """Return the time of a stamped message, a TFMessage or a Clock, in nanoseconds."""
    if hasattr(message, "clock"):
        return nanoseconds(message.clock)
    stamped = getattr(message, "transforms", [message])[0]
    return nanoseconds(getattr(stamped, "header", stamped).stamp)


def forward_speed(odometry):
    return odometry[-1].twist.twist.linear.x if odometry else 0.0


def numbers(vector):
    return [getattr(vector, axis) for axis in "xyzw" if hasattr(vector, axis)]


def by_stamp(*streams):
    """Return a message from each stream for every tick that all the streams have."""
    stamped = [{stamp_of(each): each for each in stream} for stream in streams]
    common = sorted(set.intersection(*map(set, stamped)))
    return [[each[stamp] for each in stamped] for stamp in common]


def at_one_stamp(graph, *streams):
    """Wait for a tick that all the streams have, and return its messages."""

    def ticks():
        graph.catch_up()
        # The whole streams count: on a busy machine, their ends can lie hundreds of ticks apart.
        return by_stamp(*streams)

    return graph.until(ticks)[-1]


def _full_name(name, namespace):
    return f"{namespace.rstrip('/')}/{name}"


class Graph:
    """A graph is a ROS domain with the test's own node and the processes that the test starts."""

    def __init__(self, domain):
        self.env = os.environ | {"ROS_DOMAIN_ID": str(domain), "PYTHONFAULTHANDLER": "1"}
        self._context = rclpy.Context()
        options = {"domain_id": domain, "signal_handler_options": SignalHandlerOptions.NO}
        rclpy.init(args=[], context=self._context, **options)
        self.node = rclpy.create_node("tester", context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._started, self._listened, self._entity = [], [], ""
        self._clients, self._answerable = {}, set()

    def start(self, *command):
        self._answerable.clear()  # the new process may be a server that has yet to discover us
        log = f"process_{len(self._started)}.log"
        self._started.append(Started([str(each) for each in command], log, self.env))
        return self._started[-1]

    def up(self, *arguments):
        return self.start(*VDSIM, "up", *arguments)

    def scene(self, *fleet, flags=(), **keys):
        """Start a scene of these fleet entries, each of which defaults to a sedan named `ego`."""
        entries = [{"name": "ego", "blueprint": "sedan"} | entry for entry in fleet]
        if lockstep := keys.get("lockstep"):
            given = {} if lockstep is True else lockstep
            keys["lockstep"] = {"timeout": LOCKSTEP_TIMEOUT} | given
        text = json.dumps({"rate": 50, **keys, "fleet": entries})
        return self.up(write(f"scene_{len(self._started)}.yaml", text), *flags)

    def _spin(self, condition, seconds):
        """Check the condition after each message. Without messages, a long wait checks it less."""
        began = time.monotonic()
        while not (met := condition()) and (waited := time.monotonic() - began) < seconds:
            self._executor.spin_once(min(0.01 + waited / 10, _LONGEST_POLL))
        return met

    def until(self, condition):
        """Handle messages until the condition holds, and return the condition's value."""
        met = self._spin(condition, PATIENCE)
        assert met, "timed out\n" + "\n".join(each.output[-2000:] for each in self._started)
        return met

    def listen(self, kind, topic, qos=_DEPTH):
        """Return a list that fills while the graph is waited on. It can lag a playing world."""
        heard = []
        self._listened.append(
            (self.node.create_subscription(kind, topic, heard.append, qos), heard)
        )
        return heard

    def catch_up(self):
        """Put all that has arrived into the lists of `listen`, which a wait fills one by one."""
        for subscription, heard in self._listened:
            with subscription.handle:
                for _ in range(_DEPTH):
                    if not (
                        taken := subscription.handle.take_message(subscription.msg_type, False)
                    ):
                        break
                    heard.append(taken[0])

    def next(self, heard):
        """Wait for one more message, and return the newest."""
        count = len(heard)
        self.until(lambda: len(heard) > count)
        return heard[-1]

    def publisher(self, kind, topic, qos=10):
        """Return a publisher once it has a subscriber, and the simulator has discovered it too."""
        publisher = self.node.create_publisher(kind, topic, qos)
        self.until(publisher.get_subscription_count)
        self._meet_owners(self.node.get_subscriptions_info_by_topic, [topic])
        return publisher

    def send_until(self, publisher, message, condition):
        """Publish until the condition holds, since commands are best effort and may be lost."""
        return self.until(lambda: publisher.publish(message) or condition())

    def _probe(self, kind, name, is_gone=lambda: False):
        """Call a service that changes nothing, from a new client, until it replies.

        Endpoints are announced in order, so a reply to a new client vouches for all older ones.
        A server may answer before it has discovered us, and then that answer is lost.
        """
        client, answers = self.node.create_client(kind, name), []

        def replied():
            if client.service_is_ready():
                answers.append(client.call_async(kind.Request()))
            return answers and self._spin(lambda: any(each.done() for each in answers), 0.5)

        self.until(lambda: replied() or is_gone())
        self.node.destroy_client(client)

    def _nodes(self):
        return {_full_name(*each): each for each in self.node.get_node_names_and_namespaces()}

    def _services(self, node):
        with suppress(KeyError, NodeNameNonExistentError):
            return dict(self.node.get_service_names_and_types_by_node(*self._nodes()[node]))
        return {}

    def meet(self, node):
        """Wait until the process of a node, such as /ego/vehicle, knows all of our endpoints."""
        self.until(lambda: node in self._nodes())
        self._greet(node)

    def _greet(self, node):
        name = f"{node}/get_parameter_types"
        self._probe(GetParameterTypes, name, lambda: node not in self._nodes())

    def _meet_owners(self, endpoints_of, topics):
        """Meet the worlds and the vehicles that have the other ends of these topics."""

        def owners():
            ends = [each for topic in topics for each in endpoints_of(topic)]
            return {(each.node_name, each.node_namespace) for each in ends}

        self.until(lambda: all(name != _UNNAMED for name, _ in owners()))
        for name, namespace in owners():
            if name in ("world", "vehicle"):
                self._greet(_full_name(name, namespace))

    def meet_world(self):
        """Wait until the world's process and this node know all of each other's endpoints."""
        self._probe(srv.GetSimulationState, "/world/get_simulation_state")

    def now(self):
        """Return the world's time in nanoseconds."""
        answer = self.world("get_entity_state", entity=self._entity)
        if answer.result.result != Result.RESULT_OK:
            self._entity = self.world("get_entities").entities[0]
            answer = self.world("get_entity_state", entity=self._entity)
        return nanoseconds(answer.state.header.stamp)

    def pause(self):
        """Pause the world. From its next tick on, the publishers that we know serve our lists."""
        self.set_state(PAUSED)
        self.meet_world()
        topics = {subscription.topic_name for subscription, _ in self._listened}
        self._meet_owners(self.node.get_publishers_info_by_topic, topics)
        time.sleep(_RECOUNT_PERIOD)  # a tick counts its subscribers only if its count is this old
        self.catch_up()

    def step(self, *streams, ticks=_STRIDE):
        """Step a paused world, and return its time.

        The streams are of topics that come at every tick. Each that has begun is then complete.
        """
        for done in range(0, ticks, _STRIDE):
            now = self._step(min(_STRIDE, ticks - done))
            self.until(lambda now=now: all(stamp_of(each[-1]) == now for each in streams if each))
        return now

    def _step(self, ticks):
        result = self.world("step_simulation", steps=ticks).result
        assert result.result == Result.RESULT_OK, result.error_message
        now = self.now()
        self.catch_up()
        return now

    def step_until(self, condition, *streams):
        """Pause the world, and `step` it until the condition holds. It stays paused."""
        self.pause()

        def stepped():
            self.step(*streams)
            return condition()

        return self.until(stepped)

    def drive_until(self, publisher, message, heard, condition):
        """Pause the world, and step it with the message before every few ticks. It stays paused.

        So no command times out and no list lags, however slow this process is. The topic of `heard`
        must come at 10 Hz or more.
        """
        self.pause()

        def step():
            publisher.publish(message)
            recent = self._step(_STRIDE) - 10**8
            self.until(lambda: not heard or stamp_of(heard[-1]) >= recent)
            return heard and condition()

        self.until(step)
        return heard[-1]

    def drive(self, publisher, message, heard, seconds):
        """Do as `drive_until` for some simulated seconds, and return the last of `heard`."""
        self.set_state(PAUSED)
        end = self.now() + seconds * 1e9
        return self.drive_until(publisher, message, heard, lambda: stamp_of(heard[-1]) >= end)

    def call(self, kind, name, request=None):
        """Send the request once, when its server has discovered the client that it must answer."""
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, name)
        client = self._clients[name]
        self.until(client.service_is_ready)
        if name not in self._answerable:
            servers = self.until(
                lambda: [each for each in self._nodes() if name in self._services(each)]
            )
            for each in servers:
                if f"{each}/get_parameter_types" in self._services(each):
                    self._greet(each)
            self._answerable.add(name)
        answer = client.call_async(request or kind.Request())
        self.until(answer.done)
        return answer.result()

    def world(self, name, /, **request):
        """Call one of simulation_interfaces' services."""
        kind = getattr(srv, name.title().replace("_", ""))
        return self.call(kind, f"/world/{name}", kind.Request(**request))

    def set_state(self, state):
        return self.world("set_simulation_state", state=SimulationState(state=state)).result.result

    def state(self, vehicle):
        return self.call(GetState, f"/{vehicle}/vehicle/get_state").current_state.label

    def change(self, vehicle, label="", number=0):
        request = ChangeState.Request(transition=Transition(id=number, label=label))
        return self.call(ChangeState, f"/{vehicle}/vehicle/change_state", request).success

    def set_parameter(self, vehicle, name, value):
        request = SetParameters.Request(
            parameters=[Parameter(name, value=value).to_parameter_msg()]
        )
        assert (
            self.call(SetParameters, f"/{vehicle}/vehicle/set_parameters", request)
            .results[0]
            .successful
        )

    def close(self):
        for process in self._started:
            try:
                process.interrupt()
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()


@contextmanager
def own_graph():
    """Yield a graph on a ROS domain that no other test on this machine has at the time."""
    for domain in _domains:
        with Path(tempfile.gettempdir(), f"vdsim-test-domain-{domain}").open("a") as claim:
            try:
                fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            with closing(Graph(domain)) as graph:
                yield graph
            return
