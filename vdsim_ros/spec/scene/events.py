"""The keys of a scene's events: when each fires, and what it does."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, model_validator

from vdsim_ros.errors import unknown
from vdsim_ros.spec.core.keys import KeyProblem, Model, Pair, Switch, key, validate
from vdsim_ros.spec.core.source import Source
from vdsim_ros.spec.scene.actors import Following
from vdsim_ros.spec.scene.expect import Bounds
from vdsim_ros.spec.scene.faults import Fault
from vdsim_ros.spec.scene.road import Route, route_key
from vdsim_ros.spec.scene.start import Start

MOST_EVENTS = 1000
Shape = Literal["linear", "sinusoidal", "cubic"]


class Distance(Bounds):
    """Bounds on the distance from `who` to another vehicle or actor, or to a point."""

    min: float | None = key("The least distance that is allowed.", "m", None)
    max: float | None = key("The greatest distance that is allowed.", "m", None)
    to: str | Pair = key("The other's name, or a point as [x, y].")
    between: Literal["outlines", "origins"] = key(
        "Whether it is the least distance between outlines, or that between origins in plan view.",
        "",
        "outlines",
    )


class When(Model):
    """A trigger. Any further key is a signal of `who` with its bounds, and all keys must hold."""

    who: str | None = key("The vehicle or actor to watch; the only vehicle if left out.", "", None)
    distance: Distance | None = key("Bounds on its distance to something.", "", None)
    region: list[Pair] | None = key(
        "The corners as [x, y] of a polygon that its origin must be in.",
        "m",
        None,
        min_length=3,
        max_length=1000,
    )
    after: str | None = key("The name of an event that must have run to its end.", "", None)
    all: list[dict[str, Any]] | None = key("Triggers that must all hold.", "", None, min_length=1)
    any: list[dict[str, Any]] | None = key(
        "Triggers of which one must hold.", "", None, min_length=1
    )


def _true_is_defaults(value: Any) -> Any:
    return {} if value is True else value


CHANGES = ("speed", "lane_change", "offset")
"""These actions take time, and the keys `rate`, `duration` and `shape`."""
OF_THE_WORLD = ("mu", "end")
"""These actions have no `who`."""
VERBS = (*CHANGES, "follow", "route", "teleport", "spawn", "delete", "fault", *OF_THE_WORLD)


class Do(Model):
    """One action. It has one of the keys from `speed` to `end`."""

    who: str | None = key("The actor or vehicle to act on.", "", None)
    speed: float | None = key("The speed to change to.", "m/s", None, ge=-200, le=200)
    lane_change: int | None = key("The lanes to move by, to the left.", "", None, ge=-20, le=20)
    offset: float | None = key(
        "The distance to move to, left of its lane's centre or its path.", "m", None, ge=-50, le=50
    )
    follow: Annotated[Following | Literal[False] | None, BeforeValidator(_true_is_defaults)] = key(
        "The settings with which an actor keeps its distance, `true` for the defaults, or `false`.",
        "",
        None,
    )
    route: Route | None = route_key("A new route for an actor.")
    teleport: Start | None = key("The place to put it at, with the keys of a `start`.", "", None)
    spawn: Switch = key("An actor that is not present appears at its start.", "", False)
    delete: Switch = key("An actor disappears.", "", False)
    fault: Fault | None = key("A fault of a vehicle that starts or ends.", "", None)
    mu: float | None = key("A factor on all friction from now on.", "", None, ge=0, le=10)
    end: Literal[True, "failed"] | None = key(
        "The run ends. With `true` its expectations decide the verdict.", "", None
    )
    rate: float | None = key(
        "The greatest acceleration in m/s² of `speed`, or the greatest speed sideways in m/s.",
        "",
        None,
        ge=1e-3,
        le=1e3,
    )
    duration: float | None = key(
        "How long the change takes; 0 is at once. A fault lasts so long, or else until it is "
        "ended.",
        "s",
        None,
        ge=0,
        le=1e6,
    )
    shape: Shape | None = key(
        "How the value changes over time; by default `linear` for a speed, else `sinusoidal`.",
        "",
        None,
    )

    @property
    def verbs(self) -> list[str]:
        """The keys that say what is done. A checked action has exactly one."""
        given = [verb for verb in VERBS if getattr(self, verb) is not None]
        return [verb for verb in given if verb == "follow" or getattr(self, verb) is not False]

    @model_validator(mode="after")
    def _does_one_thing(self) -> "Do":
        verbs = self.verbs
        if len(verbs) != 1:
            problem = "; write several actions as a list" if verbs else ""
            raise KeyProblem(f"expected one of {', '.join(VERBS)}{problem}", *verbs[1:] or ["who"])
        if (verbs[0] in OF_THE_WORLD) != (self.who is None):
            problem = "takes no `who`" if self.who else "needs a `who`"
            raise KeyProblem(f"`{verbs[0]}` {problem}", verbs[0])
        for name in ("rate", "duration", "shape"):
            takes_it = verbs[0] in CHANGES or (verbs[0], name) == ("fault", "duration")
            if getattr(self, name) is not None and not takes_it:
                raise KeyProblem(f"`{verbs[0]}` acts at once, and takes no `{name}`", name)
        if self.rate is not None and self.duration is not None:
            raise KeyProblem("give `rate` or `duration`, not both", "duration")
        if self.fault and self.duration == 0:
            raise KeyProblem("expected more than 0; without it a fault lasts", "duration")
        if self.fault and self.fault.clear and self.duration:
            raise KeyProblem("`clear` acts at once, and takes no `duration`", "duration")
        if self.teleport and not self.teleport.has_place:
            raise KeyProblem("expected a lane, or x and y", "teleport")
        return self


class EventEntry(Model):
    """The keys of one of a scene's `events`."""

    name: str | None = key("Its name in reports, and for `after`.", "", None, max_length=100)
    when: dict[str, Any] = key("The trigger. The event fires at the first tick at which it holds.")
    do: Any = key("An action, or a list of actions.")
    delay: float = key("The time from the trigger until it fires.", "s", 0.0, ge=0, le=1e6)
    times: int = key(
        "How often it may fire. The trigger must stop holding in between.", "", 1, ge=1, le=10**6
    )


@dataclass(frozen=True)
class WhenSpec:
    """A trigger that has been checked, with its signals and its inner triggers."""

    keys: When
    signals: dict[str, Bounds]
    all: tuple["WhenSpec", ...]
    any: tuple["WhenSpec", ...]
    written: Source = field(compare=False)


@dataclass(frozen=True)
class EventSpec:
    """An event that has been checked. Each action comes with the place where it is written."""

    name: str
    keys: EventEntry
    when: WhenSpec
    actions: tuple[tuple[Do, Source], ...] = field(compare=False)
    written: Source = field(compare=False)


def _load_when(written: Source, who: str | None, entities: list[str]) -> WhenSpec:
    """Check a trigger. `who` is whom it watches unless it names someone."""
    entries = written.entries()
    own = {name: value for name, value in entries.items() if name in When.model_fields}
    keys = validate(When, replace(written, content=own))
    signals = {name: validate(Bounds, value) for name, value in entries.items() if name not in own}
    who = keys.who or who
    if not (signals or keys.model_fields_set - {"who"}):
        written.fail("expected a signal with its bounds, or distance, region, after, all or any")
    if keys.who is not None and keys.who not in entities:
        written["who"].fail(unknown("vehicle or actor", keys.who, entities))
    if who is None and (signals.keys() - {"t"} or keys.distance or keys.region):
        written.fail("expected a `who`, since the scene has several vehicles")
    if keys.distance and isinstance(other := keys.distance.to, str):
        if other not in entities:
            written["distance"]["to"].fail(unknown("vehicle or actor", other, entities))
        if other == who:
            written["distance"]["to"].fail(f"expected someone else than {who}")
    every, one = (
        tuple(_load_when(each, who, entities) for each in written[name].content or [])
        for name in ("all", "any")
    )
    return WhenSpec(keys.model_copy(update={"who": who}), signals, every, one, written)


def triggers_in(when: WhenSpec) -> list[WhenSpec]:
    """Return a trigger and all those inside it."""
    return [when, *(each for inner in (*when.all, *when.any) for each in triggers_in(inner))]


def load_events(written: Source, vehicles: list[str], actors: list[str]) -> tuple[EventSpec, ...]:
    """Check a scene's `events`, given the names of its vehicles and its actors."""
    entities, events = [*vehicles, *actors], dict[str, EventSpec]()
    for number, entry in enumerate(written.content or [], 1):
        keys = validate(EventEntry, entry)
        when = _load_when(entry["when"], vehicles[0] if len(vehicles) == 1 else None, entities)
        sources = entry["do"].content if isinstance(entry["do"].content, list) else [entry["do"]]
        actions = tuple((validate(Do, each), each) for each in sources or [entry["do"].holding({})])
        for action, source in actions:
            if action.who is not None and action.who not in entities:
                source["who"].fail(unknown("vehicle or actor", action.who, entities))
        name = keys.name or f"event {number}"
        if name in events:
            entry["name"].fail(f"{name!r} is already the name of {events[name].written.where}")
        events[name] = EventSpec(name, keys, when, actions, entry)
    for event in events.values():
        for trigger in triggers_in(event.when):
            others = [name for name in events if name != event.name]
            if trigger.keys.after not in (None, *others):
                trigger.written["after"].fail(unknown("event", trigger.keys.after, others))
    return tuple(events.values())
