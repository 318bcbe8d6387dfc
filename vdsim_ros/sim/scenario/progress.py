"""All that changes in a storyboard, so that a snapshot or an undone move has it too."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple


class ActionRun(NamedTuple):
    """An action that is under way on one entity."""

    memory: Any = None
    """What the action remembers. It is replaced, and never changed in place."""
    wakes_at: int | None = None
    """The story's tick at which it goes on, whatever else happens."""


@dataclass
class StoryProgress:
    """All that changes in the stories of a scenario. Elements are known by their numbers."""

    ticks: int = 0
    states: dict[int, tuple[str, int]] = field(default_factory=dict)
    """The state of each element that has one, and how often it has started."""
    transitions: frozenset[tuple[int, str]] = frozenset()
    """The transitions that were just made, which conditions see at the next tick."""
    started_at_once: frozenset[int] = frozenset()
    """The elements that have seen those at once, and must not start by them again."""
    triggered: tuple[tuple[int, bool], ...] = ()
    """The elements whose trigger holds at the present tick, each with whether that stops it."""
    runs: dict[tuple[int, str], ActionRun] = field(default_factory=dict)
    """The actions that are under way, by element and entity."""
    due_runs: tuple[tuple[int, str], ...] = ()
    variables: dict[str, Any] = field(default_factory=dict)
    """The values that actions have set."""
    friction: float = 1.0
    controllers: dict[str, tuple[bool, bool]] = field(default_factory=dict)
    """Whether each vehicle's controller may steer, and whether it may set the speed."""
    guides: dict[str, Any] = field(default_factory=dict)
    """The `VehicleGuide` of each vehicle."""
    carried: dict[str, Any] = field(default_factory=dict)
    """The last `Carried` of the entities that conditions follow from tick to tick."""

    def copy(self) -> "StoryProgress":
        """Return a copy that can be changed without changing this."""
        tables = {name: dict(each) for name, each in vars(self).items() if isinstance(each, dict)}
        return replace(self, **tables)  # type: ignore[arg-type]


@dataclass
class Progress:
    """All that changes in a storyboard."""

    fired: dict[str, tuple[float, ...]] = field(default_factory=dict)
    """The times at which each event has fired, by its name."""
    due: tuple[str, ...] = ()
    """The events that have fired at the present tick, and act as the next one begins."""
    ending: str | None = None
    """The event that has ended the run, if one has."""
    memory: dict[int, Any] = field(default_factory=dict)
    """What conditions remember, by their slots. A value is replaced, and never changed in place."""
    story: StoryProgress = field(default_factory=StoryProgress)

    def copy(self) -> "Progress":
        """Return a copy that can be changed without changing this."""
        story = self.story.copy() if self.story.ticks or self.story.states else self.story
        return Progress(dict(self.fired), self.due, self.ending, dict(self.memory), story)
