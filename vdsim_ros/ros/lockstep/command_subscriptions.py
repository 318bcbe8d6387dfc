"""A vehicle's command subscriptions, and what lockstep waits for on them."""

import math
import time
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from rclpy.node import Node

from vdsim_ros.errors import InputError
from vdsim_ros.ros.lockstep.discovery_handshake import DiscoveryHandshake
from vdsim_ros.ros.middleware import Input
from vdsim_ros.sim.actions import Action
from vdsim_ros.sim.warning_throttle import WarningThrottle
from vdsim_ros.topics.commands import SWITCHES
from vdsim_ros.topics.wiring import RosNames

_SETTLING = 0.5  # s in which a controller makes no new endpoint, before it counts as complete
_MOST_SWITCHED = 100


class Wait(NamedTuple):
    vehicle: str
    reason: str
    starting: bool
    """Its controller has yet to appear."""
    brief: bool = False
    """It ends by itself, so it counts against no timeout."""


class _Sent(NamedTuple):
    at: int
    source: Input
    message: Any


class CommandSubscriptions:
    def __init__(self, node: Node, wiring: RosNames, lockstep: bool) -> None:
        self._spec, self._lockstep, self._warn = wiring.spec, lockstep, node.get_logger().warning
        switches = {wiring.topic(topic) for topic in SWITCHES}
        self._readers = {
            Input(node, topic, lockstep, queued=topic in switches): read
            for topic, read in wiring.commands().items()
        }
        self._switches = [source for source in self._readers if source.topic in switches]
        self.inputs = [source for source in self._readers if source.topic not in switches]
        """Those that drive it, on which lockstep waits for answers."""
        self._heard: dict[Input, Any] = {}
        self._switched: deque[_Sent] = deque(maxlen=_MOST_SWITCHED)
        self._published: list[Input] = []
        self._repeats, self._doubts = WarningThrottle(), WarningThrottle(2.0)
        self._met, self._asked, self._ever_heard = False, False, False
        self._endpoints: object = None
        self._since, self._handshake = 0.0, DiscoveryHandshake(node)

    def forget(self) -> None:
        """No command to drive that has been sent so far acts."""
        self._take()
        self._heard.clear()
        self._asked = False

    def ask(self) -> None:
        """States are about to go out, and only what comes after them is their answer."""
        if self._lockstep:
            self.forget()
            self._asked = bool(self.inputs)

    def _take(self) -> None:
        for source in self.inputs:
            if (message := source.take()) is not None:
                self._heard[source] = message

    def _switches_until(self, latest: float) -> list[_Sent]:
        """Give those that were sent by that time, and keep the rest."""
        for source in self._switches:
            for _ in range(source.topic.depth):
                if (message := source.take()) is None:
                    break
                self._switched.append(_Sent(source.sent_at, source, message))
        due = [each for each in self._switched if each.at <= latest]
        self._switched = deque(
            (each for each in self._switched if each.at > latest), _MOST_SWITCHED
        )
        return due

    def recount(self) -> None:
        if self._lockstep:
            self._published = [source for source in self.inputs if source.count_publishers()]
        elif not self._ever_heard and self.inputs and self._doubts.allows():
            for problem in filter(None, map(Input.mismatch, self.inputs)):
                self._ever_heard = True  # once is enough
                self._warn(f"{problem}; see `commands` in the scene")

    def apply_commands(self, apply: Callable[[Action], str | None]) -> None:
        """Of several topics' commands, the latest is applied last.

        In lockstep a switch acts with the first answer that was sent after it, whenever it arrived.
        """
        if not self._lockstep:
            self._take()
        if not self._heard and (self._lockstep or not self._switches):
            return
        sent = [_Sent(source.sent_at, source, message) for source, message in self._heard.items()]
        self._heard, self._ever_heard = {}, self._ever_heard or bool(sent)
        if self._switches:
            sent += self._switches_until(
                max(each.at for each in sent) if self._lockstep else math.inf
            )
        for _, source, message in sorted(sent, key=lambda each: each.at):
            try:
                kind, values = self._readers[source](message, self._spec.rig)
                problem = apply(Action(kind, self._spec.name, values))
            except InputError as error:
                problem = str(error)
            if problem and self._repeats.allows((source, "NaN" in problem)):
                self._warn(problem)

    def waiting(self, listeners: Callable[[], int], explain: bool) -> Wait | None:
        """`listeners` counts the subscriptions by which a controller could hear of a period."""
        if not self.inputs:
            return None
        if not self._met:
            return self._meet(listeners())
        if not self._asked:
            return None
        self._take()
        silent = [source for source in self._published if source not in self._heard]
        if self._heard and not silent:
            self._asked = False
            return None
        reason = f"an answer on {_names(silent or self.inputs)}"
        if explain:
            cause = next(filter(None, map(Input.mismatch, silent)), None)
            cause = cause if silent else "its controller has gone"
            reason += f" ({cause})" if cause else ""
        return Wait(self._spec.name, reason, False)

    def _meet(self, listeners: int) -> Wait | None:
        endpoints, now = (len(self._published), listeners), time.monotonic()
        if endpoints != self._endpoints:
            self._endpoints, self._since = endpoints, now
            self._handshake.close()
        if all(endpoints) and now - self._since > _SETTLING:
            if not self._handshake.returned(self._published):
                return Wait(self._spec.name, "its controller to respond", True, brief=True)
            self._handshake.close()
            self._met = True
            self.forget()
            return None
        lacking = (
            "listens to it or to /clock"
            if self._published
            else f"publishes {_names(self.inputs, 'or')}"
        )
        return Wait(self._spec.name, f"a controller that {lacking}", True)

    def close(self) -> None:
        self._handshake.close()
        for source in self._readers:
            source.close()


def _names(inputs: list[Input], joint: str = "and") -> str:
    return f" {joint} ".join(source.name for source in inputs)
