"""A vehicle's command subscriptions, and what lockstep waits for on them."""

import math
import time
from collections import deque
from collections.abc import Callable, Container
from typing import Any, NamedTuple

from rclpy.node import Node

from vdsim_ros.errors import InputError
from vdsim_ros.ros.lockstep.discovery_handshake import DiscoveryHandshake
from vdsim_ros.ros.middleware import Input
from vdsim_ros.sim.actions import Action, GiveCommand
from vdsim_ros.sim.warning_throttle import WarningThrottle
from vdsim_ros.topics.profiles.registry import SWITCHES
from vdsim_ros.topics.wiring import RosNames

_SETTLING_TIME = 0.5  # s in which a controller makes no new endpoint, before it counts as complete
_MOST_PENDING_SWITCHES = 100


class Wait(NamedTuple):
    """What one vehicle still waits for, before lockstep can go on."""

    vehicle: str
    reason: str
    starting: bool
    """Whether the vehicle's controller has yet to appear."""
    brief: bool = False
    """Whether the wait ends by itself, so that it counts against no timeout."""


class _Received(NamedTuple):
    at: int  # ns
    source: Input
    message: Any


class CommandSubscriptions:
    """The command topics of one vehicle, which the loop polls once in each tick.

    Only the newest message of each topic counts. The exception is a switch, such as a turn
    indicator, of which every message is applied.
    """

    def __init__(self, node: Node, wiring: RosNames, lockstep: bool) -> None:
        self._spec, self._lockstep = wiring.spec, lockstep
        self._warn = node.get_logger().warning
        switches = {wiring.topic(topic) for topic in SWITCHES}
        self._readers = {
            Input(node, topic, lockstep, queued=topic in switches): read
            for topic, read in wiring.commands().items()
        }
        self._refused = {
            Input(node, topic): problem for topic, problem in wiring.refused_commands().items()
        }
        self._unexplained = list(self._refused)  # the refused topics that have had no message yet
        self._switches = [source for source in self._readers if source.topic in switches]
        self.inputs = [source for source in self._readers if source.topic not in switches]
        """The subscriptions that drive the vehicle, on which lockstep waits for answers."""
        self._received: dict[Input, Any] = {}
        self._pending_switches: deque[_Received] = deque(maxlen=_MOST_PENDING_SWITCHES)
        self._with_publishers: list[Input] = []
        self._warnings = WarningThrottle()
        self._ever_received = False
        self._awaits_answer = False  # whether states have gone out that are not yet answered
        self._connected = False  # whether the controller has appeared, and has discovered us
        self._endpoints: object = None  # the controller's numbers of publishers and subscriptions
        self._endpoints_since = 0.0  # when those last changed
        self._handshake = DiscoveryHandshake(node)

    def forget(self) -> None:
        """Drop every driving command that has been sent so far."""
        self._take()
        self._received.clear()
        self._awaits_answer = False

    def ask(self) -> None:
        """Note that states are about to go out. In lockstep only a later command answers them."""
        if self._lockstep:
            self.forget()
            self._awaits_answer = bool(self.inputs)

    def _take(self) -> None:
        for source in self.inputs:
            if (message := source.take()) is not None:
                self._received[source] = message

    def _switches_until(self, latest: float) -> list[_Received]:
        """Return the switches' messages that were sent by that time, and keep the rest."""
        for source in self._switches:
            for _ in range(source.topic.depth):
                if (message := source.take()) is None:
                    break
                self._pending_switches.append(_Received(source.sent_at, source, message))
        due = [each for each in self._pending_switches if each.at <= latest]
        self._pending_switches = deque(
            (each for each in self._pending_switches if each.at > latest), _MOST_PENDING_SWITCHES
        )
        return due

    def recount(self) -> None:
        """In lockstep, note which topics have publishers.

        This also warns of the first message on each topic that the vehicle cannot obey.
        """
        for source in [each for each in self._unexplained if each.take(raw=True) is not None]:
            self._unexplained.remove(source)
            self._warn(f"{source.name} is ignored: {self._refused[source]}")
        if self._lockstep:
            self._with_publishers = [source for source in self.inputs if source.count_publishers()]

    @property
    def has_heard_nothing(self) -> bool:
        """Whether the vehicle listens for commands, and has had neither one nor a mismatch."""
        return bool(self.inputs) and not self._ever_received

    def warn_of_mismatches(self, suspects: Container[str]) -> None:
        """Warn of a publisher that does not match, on those topics that are `suspects`."""
        inputs = [source for source in self.inputs if source.graph_name in suspects]
        for problem in filter(None, map(Input.mismatch, inputs)):
            self._ever_received = True  # so that this is warned of only once
            self._warn(f"{problem}; see `commands` in the scene")

    def apply_commands(self, apply: Callable[[Action], str | None]) -> None:
        """Pass each new command to `apply`, in the order in which they were sent.

        In lockstep a switch acts with the first answer that was sent after it, whenever it arrived.
        """
        if not self._lockstep:
            self._take()
        if not self._received and (self._lockstep or not self._switches):
            return
        sent = [
            _Received(source.sent_at, source, message) for source, message in self._received.items()
        ]
        self._received, self._ever_received = {}, self._ever_received or bool(sent)
        if self._switches:
            sent += self._switches_until(
                max(each.at for each in sent) if self._lockstep else math.inf
            )
        for _, source, message in sorted(sent, key=lambda each: each.at):
            try:
                kind, values = self._readers[source](message, self._spec.rig)
                problem = apply(GiveCommand(self._spec.name, kind, values))
            except InputError as error:
                problem = str(error)
            if problem and self._warnings.allows((source, "NaN" in problem)):
                self._warn(problem)

    def waiting(self, listeners: Callable[[], int], explain: bool) -> Wait | None:
        """Return what lockstep waits for on this vehicle's behalf, or None if it can go on.

        Every topic that has a publisher must answer. `listeners` counts the subscriptions through
        which a controller could learn that a period has passed.
        """
        if not self.inputs:
            return None
        if not self._connected:
            return self._connect(listeners())
        if not self._awaits_answer:
            return None
        self._take()
        silent = [source for source in self._with_publishers if source not in self._received]
        if self._received and not silent:
            self._awaits_answer = False
            return None
        reason = f"an answer on {_names(silent or self.inputs)}"
        if explain:
            mismatch = next(filter(None, map(Input.mismatch, silent)), None)
            cause = mismatch if silent else "its controller has gone"
            reason += f" ({cause})" if cause else ""
        return Wait(self._spec.name, reason, False)

    def _connect(self, listeners: int) -> Wait | None:
        """Wait for a controller that publishes and subscribes, and has stopped adding endpoints."""
        endpoints, now = (len(self._with_publishers), listeners), time.monotonic()
        if endpoints != self._endpoints:
            self._endpoints, self._endpoints_since = endpoints, now
            self._handshake.close()
        if all(endpoints) and now - self._endpoints_since > _SETTLING_TIME:
            if not self._handshake.returned(self._with_publishers):
                return Wait(self._spec.name, "its controller to respond", True, brief=True)
            self._handshake.close()
            self._connected = True
            self.forget()
            return None
        lacking = (
            "listens to it or to /clock"
            if self._with_publishers
            else f"publishes {_names(self.inputs, 'or')}"
        )
        return Wait(self._spec.name, f"a controller that {lacking}", True)

    def close(self) -> None:
        self._handshake.close()
        for source in (*self._readers, *self._refused):
            source.close()


def _names(inputs: list[Input], conjunction: str = "and") -> str:
    return f" {conjunction} ".join(source.name for source in inputs)
