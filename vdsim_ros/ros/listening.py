"""A vehicle's command subscriptions, and what lockstep waits for on them."""

import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from rclpy.node import Node

from vdsim_ros.errors import InputError
from vdsim_ros.ros.greeting import Greeting
from vdsim_ros.ros.middleware import Input
from vdsim_ros.sim.actions import Action
from vdsim_ros.sim.repeats import Repeats
from vdsim_ros.topics.commands import SWITCHES
from vdsim_ros.topics.wiring import Wiring

_SETTLING = 0.5  # s in which a controller makes no new endpoint, before it counts as complete


class Wait(NamedTuple):
    vehicle: str
    reason: str
    starting: bool
    """Its controller has yet to appear."""
    brief: bool = False
    """It ends by itself, so it counts against no timeout."""


class Listening:
    def __init__(self, node: Node, wiring: Wiring, lockstep: bool) -> None:
        self._spec, self._lockstep, self._warn = wiring.spec, lockstep, node.get_logger().warning
        self._readers = {
            Input(node, topic, lockstep): read for topic, read in wiring.commands().items()
        }
        switches = {wiring.topic(topic) for topic in SWITCHES}
        self._switches = [source for source in self._readers if source.topic in switches]
        self.inputs = [source for source in self._readers if source.topic not in switches]
        """Those that drive it, on which lockstep waits for answers."""
        self._heard: dict[Input, Any] = {}
        self._published: list[Input] = []
        self._repeats, self._doubts = Repeats(), Repeats(2.0)
        self._met, self._asked, self._ever_heard = False, False, False
        self._answered = False
        self._endpoints: object = None
        self._since, self._greeting = 0.0, Greeting(node)

    def forget(self) -> None:
        """No command to drive that has been sent so far acts."""
        self._take(self.inputs)
        self._heard.clear()
        self._asked = False

    def ask(self) -> None:
        """States are about to go out, and only what comes after them is their answer."""
        if self._lockstep:
            self.forget()
            self._asked = bool(self.inputs)

    def _take(self, sources: Iterable[Input]) -> None:
        for source in sources:
            if (message := source.take()) is not None:
                self._heard[source] = message

    def recount(self) -> None:
        if self._lockstep:
            self._published = [source for source in self.inputs if source.count_publishers()]
        elif not self._ever_heard and self.inputs and self._doubts.allows():
            for problem in filter(None, map(Input.mismatch, self.inputs)):
                self._ever_heard = True  # once is enough
                self._warn(f"{problem}; see `commands` in the scene")

    def obey(self, apply: Callable[[Action], str | None]) -> None:
        """Of several topics' commands, the latest is applied last."""
        if self._lockstep and not self._answered:
            return
        self._take(self._switches if self._lockstep else self._readers)
        self._answered = False
        if not self._heard:
            return
        heard, self._heard = self._heard, {}
        self._ever_heard |= any(source in heard for source in self.inputs)
        for source in sorted(heard, key=lambda each: each.sent_at):
            try:
                kind, values = self._readers[source](heard[source], self._spec.rig)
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
        self._take(self.inputs)
        silent = [source for source in self._published if source not in self._heard]
        if self._heard and not silent:
            self._asked, self._answered = False, True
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
            self._greeting.close()
        if all(endpoints) and now - self._since > _SETTLING:
            if not self._greeting.returned(self._published):
                return Wait(self._spec.name, "its controller to respond", True, brief=True)
            self._greeting.close()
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
        self._greeting.close()
        for source in self._readers:
            source.close()


def _names(inputs: list[Input], joint: str = "and") -> str:
    return f" {joint} ".join(source.name for source in inputs)
