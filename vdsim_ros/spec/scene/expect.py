"""The keys of an expectation: what must hold for a run to pass."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import create_model, model_validator

from vdsim_ros.errors import unknown
from vdsim_ros.spec.core.keys import KeyProblem, Model, key, validate
from vdsim_ros.spec.core.source import Source

OVER_SIGNALS = ("always", "eventually", "finally", "rms")
SAFETY_SIGNALS = (
    *("jerk", "gap", "ttc", "headway", "clearance"),
    *("min_gap", "min_ttc", "min_clearance", "impact_speed"),
)
"""An expectation on one of these signals switches them on."""
KINDS = (*OVER_SIGNALS, "reach", "laps", "halts")


class Bounds(Model):
    """Inclusive bounds on a signal. A bare number stands for both."""

    min: float | None = key("The least value that is allowed.", "", None)
    max: float | None = key("The greatest value that is allowed.", "", None)

    @model_validator(mode="before")
    @classmethod
    def _from_number(cls, data: Any) -> Any:
        return (
            {"min": float(data), "max": float(data)} if type(data) in (int, float, bool) else data
        )

    @model_validator(mode="after")
    def _can_hold(self) -> "Bounds":
        if self.min is None and self.max is None:
            raise KeyProblem("expected `min`, `max` or both", "max")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise KeyProblem(f"expected at most `max`, {self.max:g}", "min")
        return self


class Reach(Model):
    """A place that a vehicle must reach."""

    x: float = key("The x of the place to reach, in the map.", "m")
    y: float = key("The y of the place to reach, in the map.", "m")
    radius: float = key("How near to the place `base_link` must come.", "m", 1.0, gt=0)
    by: float | None = key("The latest time at which to arrive.", "s", None, gt=0)


class Laps(Model):
    """Laps that a vehicle must complete."""

    count: int = key("The number of whole laps of the vehicle's track.", "", 1, ge=1)
    max_time: float | None = key(
        "The longest time that each of those laps may take.", "s", None, gt=0
    )


def _signals(meaning: str) -> tuple[Any, Any]:
    return dict[str, Bounds] | None, key(meaning, "", None, min_length=1)


# `from` and `finally` are Python keywords, so this model cannot be written as a class.
_KEYS: dict[str, Any] = {
    "vehicle": (
        str | None,
        key("The name of the vehicle to check; every vehicle if left out.", "", None),
    ),
    "always": _signals("Bounds by signal, which must hold at every tick."),
    "eventually": _signals("Bounds by signal, which must hold together at some tick."),
    "finally": _signals("Bounds by signal, which must hold at the last tick."),
    "rms": _signals("Bounds on each signal's root mean square."),
    "reach": (Reach | None, key("A place that the vehicle must reach.", "", None)),
    "laps": (Laps | None, key("Laps that the vehicle must complete.", "", None)),
    "halts": (
        Literal[True, "tipped", "fallen", "grounded"] | None,
        key(
            "The way in which the simulator must halt the vehicle, or `true` for any. "
            "Without this key, a halt fails the run.",
            "",
            None,
        ),
    ),
    "from": (float, key("The time before which ticks do not count.", "s", 0.0, ge=0)),
    "until": (
        float | None,
        key(
            "The time after which ticks do not count; the run must last this long.", "s", None, gt=0
        ),
    ),
}
ExpectEntry: type[Model] = create_model("ExpectEntry", __base__=Model, **_KEYS)


@dataclass(frozen=True)
class Expectation:
    """One condition that one vehicle must meet between the times `start` and `until`."""

    vehicle: str
    kind: str
    demand: Any
    """What must hold: `Bounds` by signal, a `Reach`, `Laps`, or the value of `halts`."""
    start: float
    until: float | None
    written: Source

    @property
    def needs_safety_signals(self) -> bool:
        """Whether it names one of the `SAFETY_SIGNALS`."""
        return self.kind in OVER_SIGNALS and any(name in SAFETY_SIGNALS for name in self.demand)

    def plain(self) -> dict[str, Any]:
        """Return the expectation as an entry of a scene's `expect`."""
        keys = {"vehicle": self.vehicle, self.kind: self.demand, "from": self.start}
        entry = ExpectEntry.model_validate(keys | {"until": self.until})
        return entry.model_dump(exclude_defaults=True)


def load_expectations(written: Source, names: list[str]) -> list[Expectation]:
    """Check one entry of `expect`, and return an expectation per vehicle and kind in it.

    `names` are those of the scene's vehicles.
    """
    entry = dict(validate(ExpectEntry, written))
    kinds = [kind for kind in KINDS if entry[kind] is not None]
    if not kinds:
        written.fail(f"expected one of {', '.join(KINDS)}")
    if not names:
        written.fail("there is no vehicle to check, since every entity is an actor")
    if entry["vehicle"] not in (None, *names):
        written["vehicle"].fail(unknown("vehicle", entry["vehicle"], names))
    if entry["until"] is not None and entry["until"] < entry["from"]:
        written["until"].fail(f"expected at least `from`, {entry['from']:g}")
    return [
        Expectation(name, kind, entry[kind], entry["from"], entry["until"], written[kind])
        for name in ([entry["vehicle"]] if entry["vehicle"] else names)
        for kind in kinds
    ]
