"""The states of a story's elements, and the transitions between them.

An element waits in standby for its start trigger, runs until all within it are complete, and then
is complete or waits again. `scan` judges ticks and changes nothing but the progress, so that it can
be undone. `advance` then makes the transitions and runs the actions, before the next tick.
"""

from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from vdsim_ros.errors import naming
from vdsim_ros.formats.openscenario.triggers import (
    COMPLETE,
    ENDED,
    RUNNING,
    SKIPPED,
    STANDBY,
    STARTED,
    STOPPED,
)
from vdsim_ros.sim.driving_logs import EVENT_LOG
from vdsim_ros.sim.scenario.conditions import Condition, Flags
from vdsim_ros.sim.scenario.history import TickHistory
from vdsim_ros.sim.scenario.progress import ActionRun, Progress
from vdsim_ros.sim.scenario.story.actions.action import StoryAction
from vdsim_ros.sim.scenario.story.actions.settings import GlobalAction, PutEntity
from vdsim_ros.sim.scenario.story.conditions import StoryCondition
from vdsim_ros.sim.scenario.story.observations import Observer

_MOST_FIRINGS_KEPT = 1000


class StoryTrigger(NamedTuple):
    """A condition, and the slots in which it remembers earlier ticks."""

    condition: Condition
    slots: range = range(0)
    at_once: tuple[tuple[StoryCondition, ...], ...] = ()
    """Its groups that a transition or a variable can make true without a tick passing."""


@dataclass(eq=False)
class StoryElement:
    """A story, an act, a maneuver group, a maneuver, an event or an action."""

    number: int
    where: str
    start: StoryTrigger
    stop: StoryTrigger | None = None
    executions: int = 1
    priority: str = "parallel"
    label: str = ""
    """An event has this name in a run's results."""
    action: StoryAction[Any] | None = None
    actors: tuple[str, ...] = ()
    children: list["StoryElement"] = field(default_factory=list)
    parent: "StoryElement | None" = None


class Story:
    """All the elements of a scenario's stories, by their numbers."""

    def __init__(self, elements: Iterable[StoryElement], observer: Observer) -> None:
        self.elements = {element.number: element for element in elements}
        self.observer, self.stage = observer, observer.stage

    def _armed(self, progress: Progress) -> Iterator[tuple[int, bool, StoryTrigger]]:
        """Yield the triggers that count now, each with its element and whether it stops that."""
        for number, (state, _) in progress.story.states.items():
            element = self.elements[number]
            if element.stop and state != COMPLETE:
                yield number, True, element.stop
            if state == STANDBY:
                yield number, False, element.start

    def is_left_to_commands(self, action: StoryAction[Any], who: str) -> bool:
        """Tell whether commands have taken over a vehicle in a domain that an action needs."""
        return bool(action.domains & self.stage.commanded_domains(who)) and not action.SETS_THE_WAY

    def is_cut_off(self, action: StoryAction[Any], who: str) -> bool:
        """Tell whether an action under way has lost its entity, or one that it refers to."""
        names = [who, *action.references()] if who else []
        return self.is_left_to_commands(action, who) or not all(map(self.stage.__contains__, names))

    def _is_due(self, key: tuple[int, str], history: TickHistory, progress: Progress) -> Flags:
        action, run = self.elements[key[0]].action, progress.story.runs[key]
        assert action is not None
        if self.is_cut_off(action, key[1]):
            return np.ones(len(history), bool)
        flags = action.is_due(key[1], run, history, progress)
        if run.wakes_at is not None:
            flags[max(run.wakes_at - progress.story.ticks - 1, 0) :] = True
        return flags

    def scan(self, history: TickHistory, progress: Progress) -> int:
        """Judge some ticks. Return the first at which something is due, or else their number."""
        story = progress.story
        triggers = {
            (number, stops): trigger.condition.holds(history, progress)
            for number, stops, trigger in self._armed(progress)
        }
        for number in story.started_at_once:
            if (number, False) in triggers:
                triggers[number, False][0] = False
        runs = {key: self._is_due(key, history, progress) for key in story.runs}
        story.triggered = tuple(key for key, flags in triggers.items() if flags[-1])
        story.due_runs = tuple(key for key, flags in runs.items() if flags[-1])
        story.ticks, story.transitions = story.ticks + len(history), frozenset()
        story.started_at_once = frozenset()
        firsts = (
            int(flags.argmax()) for flags in (*triggers.values(), *runs.values()) if flags.any()
        )
        return min(firsts, default=len(history))

    def ticks_until_waking(self, progress: Progress) -> int | None:
        """Return in how many ticks the next action wakes, if any is to."""
        wakes = [run.wakes_at for run in progress.story.runs.values() if run.wakes_at is not None]
        return max(min(wakes) - progress.story.ticks, 1) if wakes else None


class Transitions:
    """The transitions of a story at one tick. `present` returns the history of that tick alone."""

    def __init__(
        self, story: Story, progress: Progress, present: Callable[[], TickHistory]
    ) -> None:
        self._story, self._stage, self._present = story, story.stage, present
        self._progress, self._states, self._runs = (
            progress,
            progress.story.states,
            progress.story.runs,
        )
        self._made: set[tuple[int, str]] = set()
        self._history: TickHistory | None = None
        self._false_groups: dict[int, list[tuple[StoryCondition, ...]]] = {}
        """The groups of `StoryTrigger.at_once` that were false, by the element that waits."""

    def make(self) -> None:
        """Go on with the actions that are due, and then stop and start what has been triggered."""
        story, elements = self._progress.story, self._story.elements
        for number in (number for number, (state, _) in self._states.items() if state == STANDBY):
            self._note_false_groups(elements[number])
        for number, who in story.due_runs:
            if (number, who) in self._runs:
                self._go_on(elements[number], who)
        for number, stops in sorted(story.triggered, key=lambda each: (not each[1], each[0])):
            if stops:
                self._stop(elements[number])
            elif self._state(elements[number]) == STANDBY:
                self._start(elements[number])
        while element := self._next_at_once():
            story.started_at_once |= {element.number}
            self._start(element)
        story.triggered = story.due_runs = ()
        story.transitions = frozenset(self._made)

    def _is_true(self, group: tuple[StoryCondition, ...], made: Container[tuple[int, str]]) -> bool:
        return all(each.is_true(self._progress.story, made) for each in group)

    def _note_false_groups(self, element: StoryElement) -> None:
        if groups := [each for each in element.start.at_once if not self._is_true(each, ())]:
            self._false_groups[element.number] = groups

    def _next_at_once(self) -> StoryElement | None:
        """Return an element in standby whose trigger this tick's transitions have made true."""
        for number, groups in sorted(self._false_groups.items()):
            is_waiting = self._states.get(number, ("", 0))[0] == STANDBY
            is_new = (number, STARTED) not in self._made
            if is_waiting and is_new and any(self._is_true(each, self._made) for each in groups):
                del self._false_groups[number]
                return self._story.elements[number]
        return None

    def _state(self, element: StoryElement) -> str | None:
        return self._states[element.number][0] if element.number in self._states else None

    def _become(self, element: StoryElement, state: str, transition: str) -> None:
        count = self._states.get(element.number, (state, 0))[1] + (transition == STARTED)
        self._states[element.number] = state, count
        self._made.add((element.number, transition))

    def _holds_afresh(self, trigger: StoryTrigger) -> bool:
        """Judge a trigger for the first time, on the present tick."""
        for slot in trigger.slots:
            self._progress.memory.pop(slot, None)
        self._history = self._history or self._present()
        return bool(trigger.condition.holds(self._history, self._progress)[0])

    def _wait(self, element: StoryElement) -> None:
        """Begin to judge the triggers of an element in standby. None starts twice at one tick."""
        if element.stop and self._holds_afresh(element.stop):
            self._stop(element)
        elif self._holds_afresh(element.start):
            self._start(element)
        else:
            self._note_false_groups(element)

    def _start(self, element: StoryElement) -> None:
        if (element.number, STARTED) in self._made:
            return
        siblings = (
            element.parent.children if element.parent and element.priority != "parallel" else []
        )
        running = [each for each in siblings if self._state(each) == RUNNING]
        if running and element.priority == "skip":
            self._made.add((element.number, SKIPPED))
            return
        self._become(element, RUNNING, STARTED)
        for each in running:
            self._stop(each)
        if element.label:
            fired = self._progress.fired
            fired[element.label] = (*fired.get(element.label, ()), self._stage.time)[
                :_MOST_FIRINGS_KEPT
            ]
        if element.action:
            self.begin(element)
        for child in element.children:
            self._forget(child)
            self._states[child.number] = STANDBY, 0
        for child in element.children:
            if self._state(child) == STANDBY:
                self._wait(child)
        self._end_if_done(element)

    def _forget(self, element: StoryElement) -> None:
        """Drop the states that an earlier execution has left within an element."""
        for child in element.children:
            if self._states.pop(child.number, None):
                self._forget(child)

    def _end_if_done(self, element: StoryElement | None) -> None:
        """End a running element whose children are all complete, or whose action is over."""
        if element is None or self._state(element) != RUNNING:
            return
        if any(self._state(child) != COMPLETE for child in element.children):
            return
        if any((element.number, who) in self._runs for who in element.actors or [""]):
            return
        if self._states[element.number][1] < element.executions:
            self._become(element, STANDBY, ENDED)
            self._wait(element)
        else:
            self._become(element, COMPLETE, ENDED)
            self._end_if_done(element.parent)

    def _stop(self, element: StoryElement) -> None:
        """Complete an element wherever it has come, and end those that waited for it."""
        self._halt(element)
        self._end_if_done(element.parent)

    def _halt(self, element: StoryElement) -> None:
        """Make the stop transitions of an element and of all within it."""
        if self._state(element) == COMPLETE:
            return
        self._become(element, COMPLETE, STOPPED)
        for child in element.children:
            self._halt(child)
        for who in element.actors or [""]:
            if self._runs.pop((element.number, who), None) and who in self._stage:
                assert element.action is not None
                with self._stage.changing(who) as entity:
                    element.action.stop(entity)
                self._history = None

    def _naming(self, element: StoryElement) -> Any:
        return naming(f"{element.where}: at t = {self._stage.time:g} s")

    def _keep(self, element: StoryElement, who: str, run: ActionRun | None) -> None:
        self._history = None
        if run is None:
            self._runs.pop((element.number, who), None)
        else:
            self._runs[element.number, who] = run

    def begin(self, element: StoryElement) -> None:
        """Begin an action on each of its entities, and stop the actions that it overrides."""
        action, stage = element.action, self._stage
        assert action is not None
        for who in element.actors or [""]:
            if self._state(element) != RUNNING:
                return
            appears = isinstance(action, PutEntity) and action.plan.adds
            needed = [*action.references(), *([who] if who and not appears else [])]
            if absent := [name for name in needed if name not in stage]:
                self._leave_out(element, f"{min(absent)} is not present")
            elif self._story.is_left_to_commands(action, who):
                self._leave_out(element, f"commands have taken over {who}")
            else:
                overridden = []
                while (earlier := self._overridden_by(action, who)) is not None:
                    self._halt(earlier)
                    overridden.append(earlier)
                with self._naming(element):
                    self._keep(element, who, action.begin_on(who))
                for earlier in overridden:  # only now, since its event may start again
                    self._end_if_done(earlier.parent)

    def _overridden_by(self, action: StoryAction[Any], who: str) -> StoryElement | None:
        """Return an action under way that controls an entity in one of the same domains."""
        running = (self._story.elements[number] for number, name in self._runs if name == who)
        return next((e for e in running if e.action and e.action.domains & action.domains), None)

    def _leave_out(self, element: StoryElement, reason: str) -> None:
        if self._states.get(element.parent.number if element.parent else -1, ("", 1))[1] == 1:
            EVENT_LOG.warning(
                "%s: is left out at t = %g s, since %s", element.where, self._stage.time, reason
            )

    def _go_on(self, element: StoryElement, who: str) -> None:
        action = element.action
        assert action is not None
        if self._story.is_cut_off(action, who):
            self._stop(element)
            return
        if isinstance(action, GlobalAction):
            self._keep(element, who, None)
        else:
            with self._naming(element), self._stage.changing(who) as entity:
                self._keep(element, who, action.go_on(entity, self._runs[element.number, who]))
        self._end_if_done(element)
