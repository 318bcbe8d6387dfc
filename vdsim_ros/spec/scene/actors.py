"""The keys of actors, which move by rule and have no tires."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, model_validator

from vdsim_ros.formats.parquet import is_parquet, single_file
from vdsim_ros.formats.recorded_poses import checked_poses, read_poses
from vdsim_ros.spec.catalog.index import existing_file
from vdsim_ros.spec.core.keys import KeyProblem, Model, Pair, Switch, key, switched, validate
from vdsim_ros.spec.core.source import Source
from vdsim_ros.spec.scene.road import Route, route_key
from vdsim_ros.spec.scene.start import EntityName, Start

MOST_ACTORS = 10_000
Kind = Literal["car", "van", "truck", "bus", "motorcycle", "bicycle", "pedestrian", "object"]


class UsualActor(NamedTuple):
    """What an actor of some kind is like unless its keys say otherwise."""

    length: float  # m
    width: float
    height: float
    acceleration: float  # m/s², at which it changes its speed
    has_wheels: bool


USUAL_ACTORS: dict[str, UsualActor] = {
    "car": UsualActor(4.5, 1.8, 1.5, 3.0, True),
    "van": UsualActor(5.5, 2.0, 2.3, 2.0, True),
    "truck": UsualActor(10.0, 2.5, 3.5, 1.0, True),
    "bus": UsualActor(12.0, 2.55, 3.2, 1.0, True),
    "motorcycle": UsualActor(2.2, 0.8, 1.5, 4.0, True),
    "bicycle": UsualActor(1.8, 0.6, 1.7, 1.0, True),
    "pedestrian": UsualActor(0.5, 0.6, 1.8, 3.0, False),
    "object": UsualActor(1.0, 1.0, 1.0, 3.0, False),
}
_CENTER_PER_LENGTH = 0.3  # half of a wheelbase that is 60 % of the length


class Following(Model):
    """How an actor keeps its distance, by the Intelligent Driver Model."""

    speed: float | None = key(
        "The speed that it wants on a free road; its present speed if left out.",
        "m/s",
        None,
        ge=0,
        le=200,
    )
    headway: float = key("The time gap that it wants.", "s", 1.5, ge=0.1, le=20)
    min_gap: float = key("The gap at which it stops.", "m", 2.0, ge=0.1, le=50)
    acceleration: float = key("Its greatest acceleration.", "m/s²", 1.5, ge=0.1, le=20)
    deceleration: float = key("Its comfortable deceleration.", "m/s²", 2.0, ge=0.1, le=20)
    max_deceleration: float = key("Its deceleration in an emergency.", "m/s²", 9.0, ge=0.1, le=100)


class ActorEntry(Model):
    """The keys of one of a scene's `actors`."""

    name: EntityName = key("The actor's name, which no vehicle or other actor may have.")
    kind: Kind = key("What it is. This gives its class for sensors, and its usual size.", "", "car")
    length: float | None = key("The length of its box.", "m", None, ge=0.01, le=100)
    width: float | None = key("The width of its box.", "m", None, ge=0.01, le=100)
    height: float | None = key("The height of its box.", "m", None, ge=0.01, le=100)
    center: float | None = key(
        f"How far the middle of its box is ahead of its origin. It is {_CENTER_PER_LENGTH:g} of "
        "the length if left out, and 0 for a pedestrian or an object.",
        "m",
        None,
        ge=-100,
        le=100,
    )
    front_axle: float | None = key(
        "How far ahead of its origin a second point keeps to its lane or path. With 0, its box is "
        f"tangent to that. It is {2 * _CENTER_PER_LENGTH:g} of the length for a truck or "
        "a bus, and 0 for the others.",
        "m",
        None,
        ge=0,
        le=100,
    )
    start: Start = key("Its place and its speed at the start.", "", Start.model_construct())
    route: Route | None = route_key("The roads or lanelets to pass, in order.")
    path: list[Pair] | None = key(
        "Points as [x, y] to pass, in order. It is a loop if the last is the first.",
        "m",
        None,
        min_length=1,
        max_length=100_000,
    )
    stop_at_end: Switch = key("Whether it stops at its path's end, or goes straight on.", "", False)
    recorded: Any = key(
        "Its poses over time: a CSV file, or rows of [t, x, y] that may go on with yaw and z.",
        "",
        None,
    )
    follow: Annotated[Following | None, BeforeValidator(switched)] = key(
        "The settings for keeping its distance to whatever is ahead; `true` takes the defaults.",
        "",
        None,
    )
    present: Switch = key("With `false`, it appears only when an event spawns it.", "", True)

    @model_validator(mode="after")
    def _has_one_way_to_move(self) -> "ActorEntry":
        ways = [name for name in ("route", "path", "recorded") if getattr(self, name) is not None]
        if len(ways) > 1:
            raise KeyProblem(f"give `{ways[0]}` or `{ways[1]}`, not both", ways[1])
        if self.recorded is not None and (self.follow or self.start.model_fields_set):
            name = "follow" if self.follow else "start"
            raise KeyProblem("the recording alone decides how this actor moves", name)
        if self.stop_at_end and not (
            self.path and (len(self.path) < 2 or self.path[0] != self.path[-1])
        ):
            raise KeyProblem("expected a `path` that is not a loop", "stop_at_end")
        if self.path and self.start.yaw is not None:
            raise KeyProblem("the path gives the heading", "start.yaw")
        for name in self.start.turning_keys:
            raise KeyProblem(
                "an actor has no tires or steering, so leave this out", f"start.{name}"
            )
        if self.start.along:
            raise KeyProblem("an actor has no track; give a lane and `s`", "start.along")
        if (self.start.speed or 0.0) < 0 and (self.follow or self.path or self.route):
            raise KeyProblem("expected at least 0 with `follow`, `path` or `route`", "start.speed")
        if not (self.start.has_place or self.path or self.recorded is not None):
            raise KeyProblem("expected a lane, or x and y", "start")
        return self

    @property
    def usual(self) -> UsualActor:
        """What actors of its kind are usually like."""
        return USUAL_ACTORS[self.kind]

    @property
    def guided_length(self) -> float:
        """The key `front_axle`, with its default."""
        is_long = self.kind in ("truck", "bus")
        usual = 2 * _CENTER_PER_LENGTH * self.box[1] * is_long
        return usual if self.front_axle is None else self.front_axle

    @property
    def box(self) -> tuple[float, float, float, float]:
        """The `center`, `length`, `width` and `height`, each with its default."""
        usual = self.usual
        length = self.length or usual.length
        center = (
            _CENTER_PER_LENGTH * length * usual.has_wheels if self.center is None else self.center
        )
        return center, length, self.width or usual.width, self.height or usual.height


@dataclass(frozen=True)
class ActorSpec:
    """One actor, with its recording read and checked."""

    keys: ActorEntry
    written: Source = field(compare=False)
    file: Path | None = None
    """The file of its recording, if it has one."""
    poses: NDArray[np.float64] | None = field(default=None, compare=False)
    """The recording's rows of t, x, y, z and yaw."""

    @property
    def name(self) -> str:
        """The actor's name."""
        return self.keys.name

    def plain(self, recording: str | None = None) -> dict[str, Any]:
        """Return the actor as an entry of `actors`. Without a `recording` to name, it has rows."""
        entry: dict[str, Any] = self.written.plain()
        if self.poses is not None:
            columns = [0, 1, 2, 4] if np.isnan(self.poses[0, 3]) else [0, 1, 2, 4, 3]
            entry["recorded"] = recording or self.poses[:, columns].tolist()
        return entry


def _poses_in_place(written: Source) -> NDArray[np.float64]:
    rows = written.content
    if not isinstance(rows, list) or not rows:
        written.fail("expected a CSV file, or rows of [t, x, y]")
    values = written.plain()
    for row, numbers in zip(rows, values, strict=True):
        fits = (
            isinstance(numbers, list) and 3 <= len(numbers) <= 5 and len(numbers) == len(values[0])
        )
        if not (fits and all(type(each) in (int, float) and abs(each) < 1e300 for each in numbers)):
            row.fail("expected [t, x, y], [t, x, y, yaw] or [t, x, y, yaw, z], alike in all rows")
    names = ("t", "x", "y", "yaw", "z")
    columns = dict.fromkeys(names) | dict(zip(names, np.array(values, float).T, strict=False))
    return checked_poses(columns, [row.where for row in rows])


def load_actor(written: Source) -> ActorSpec:
    """Check one entry of `actors`, and read its recording."""
    keys = validate(ActorEntry, written)
    if isinstance(keys.recorded, str):
        file = written["recorded"].path()
        file = single_file(file) if is_parquet(file) else existing_file(written["recorded"])
        file = file.absolute()
        return ActorSpec(keys, written, file, read_poses(file, keys.name))
    poses = None if keys.recorded is None else _poses_in_place(written["recorded"])
    return ActorSpec(keys, written, None, poses)
