"""The storyboard: events, each with a trigger and some actions, and how far they have come.

`scene_events.py` translates a scene's `events` into it. A scenario adds a story, whose events are
nested and whose actions last.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vdsim_ros.sim.action import Action
from vdsim_ros.sim.scenario.conditions import Condition
from vdsim_ros.sim.scenario.history import TickHistory
from vdsim_ros.sim.scenario.progress import Progress
from vdsim_ros.sim.scenario.story.machine import Story

STORY = ""
"""This stands among the names of the events that are due, if something of the story is."""


@dataclass(frozen=True)
class Event:
    """Some actions that are taken when a trigger holds."""

    name: str
    trigger: Condition
    actions: tuple[tuple[Action, str], ...]
    """Each action comes with the file and line at which it is written."""
    times: int = 1
    """How often the event may fire."""
    ends: bool | None = None
    """If the event ends the run, this says whether the run may still pass."""


class Scan(NamedTuple):
    """The result of judging some ticks."""

    first: int | None
    """The index of the first tick at which an event fires."""
    progress: Progress
    """The progress after the last tick. It holds only if no event fires before that."""


class Storyboard:
    """Some events and their progress. `watched` names the actors whose gap a trigger reads."""

    def __init__(self, events: Iterable[Event] = (), watched: Iterable[str] = ()) -> None:
        self.events = {event.name: event for event in events}
        self.watched = frozenset(watched)
        self.progress = Progress()
        self.story: Story | None = None
        self.listed = list(self.events)
        """The events that results name even if they have never fired."""

    @property
    def waiting(self) -> list[Event]:
        """The events that may still fire."""
        fired = self.progress.fired
        return [each for name, each in self.events.items() if len(fired.get(name, ())) < each.times]

    @property
    def fired(self) -> dict[str, tuple[float, ...]]:
        """The times at which each event has fired, by its name."""
        return dict.fromkeys(self.listed, ()) | self.progress.fired

    def note(self, name: str, time: float) -> None:
        """Keep the time of something that has happened, as that of an event."""
        self.progress.fired[name] = (*self.progress.fired.get(name, ()), time)

    @property
    def ending(self) -> Event | None:
        """The event that has ended the run, if one has."""
        return None if self.progress.ending is None else self.events[self.progress.ending]

    def scan(self, history: TickHistory) -> Scan:
        """Judge the ticks that follow those judged so far, without changing `progress`."""
        progress, first = self.progress.copy(), len(history)
        firing: list[str] = []
        story = self.story if progress.ending is None else None
        if story:
            story.observer.carry_on(history, progress)
        for event in self.waiting:
            flags = event.trigger.holds(history, progress)
            if flags.any():
                first = min(first, int(np.argmax(flags)))
                firing += [event.name] * bool(flags[-1])
        for name in firing:
            progress.fired[name] = (*progress.fired.get(name, ()), float(history.times[-1]))
        progress.due = tuple(firing)
        if story:
            first = min(first, story.scan(history, progress))
            progress.due += (STORY,) * bool(progress.story.triggered or progress.story.due_runs)
        if progress.ending is None:  # of two at one tick, one that fails the run counts
            endings = [name for name in firing if self.events[name].ends is not None]
            progress.ending = min(
                endings, key=lambda name: bool(self.events[name].ends), default=None
            )
        return Scan(first if first < len(history) else None, progress)

    def take_due(self) -> list[tuple[Action, str]]:
        """Return the actions of the events that are due, in the order in which they are written."""
        due, self.progress.due = self.progress.due, ()
        return [action for name in due for action in self.events[name].actions]
