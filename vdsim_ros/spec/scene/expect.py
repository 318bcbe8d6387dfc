"""The keys of an expectation: what must hold for a run to pass."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import create_model, model_validator

from vdsim_ros.errors import unknown
from vdsim_ros.spec.core.keys import KeyProblem, Model, key, validate
from vdsim_ros.spec.core.source import Source

OVER_SIGNALS = ("always", "eventually", "finally", "rms")
KINDS = (*OVER_SIGNALS, "reach", "laps", "halts")


class Bounds(Model):
    """Both are inclusive. A bare number stands for both."""

    min: float | None = key("The least value.", "", None)
    max: float | None = key("The greatest value.", "", None)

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
    x: float = key("In the map.", "m")
    y: float = key("In the map.", "m")
    radius: float = key("How near `base_link` must come.", "m", 1.0, gt=0)
    by: float | None = key("The latest time.", "s", None, gt=0)


class Laps(Model):
    count: int = key("Of whole laps of its track.", "", 1, ge=1)
    max_time: float | None = key("For each of them.", "s", None, gt=0)


def _signals(meaning: str) -> tuple[Any, Any]:
    return dict[str, Bounds] | None, key(meaning, "", None, min_length=1)


# `from` and `finally` cannot stand in a class.
_KEYS: dict[str, Any] = {
    "vehicle": (str | None, key("Its name; every vehicle if left out.", "", None)),
    "always": _signals("Bounds by signal, to hold at every tick."),
    "eventually": _signals("The same, to hold together at some tick."),
    "finally": _signals("The same, to hold at the last tick."),
    "rms": _signals("Bounds on each signal's root mean square."),
    "reach": (Reach | None, key("A place to get to.", "", None)),
    "laps": (Laps | None, key("Laps to complete.", "", None)),
    "halts": (
        Literal[True, "tipped", "fallen", "grounded"] | None,
        key(
            "The simulator is to halt it, in this way or in any; otherwise that fails the run.",
            "",
            None,
        ),
    ),
    "from": (float, key("Earlier ticks do not count.", "s", 0.0, ge=0)),
    "until": (float | None, key("Nor do later ones; the run must last so long.", "s", None, gt=0)),
}
ExpectEntry: type[Model] = create_model("ExpectEntry", __base__=Model, **_KEYS)


@dataclass(frozen=True)
class Expectation:
    """One demand on one vehicle."""

    vehicle: str
    kind: str
    demand: Any
    """`Bounds` by signal, a `Reach`, `Laps`, or the value of `halts`."""
    start: float
    until: float | None
    written: Source

    def plain(self) -> dict[str, Any]:
        keys = {"vehicle": self.vehicle, self.kind: self.demand, "from": self.start}
        entry = ExpectEntry.model_validate(keys | {"until": self.until})
        return entry.model_dump(exclude_defaults=True)


def load_expectations(written: Source, names: list[str]) -> list[Expectation]:
    entry = dict(validate(ExpectEntry, written))
    kinds = [kind for kind in KINDS if entry[kind] is not None]
    if not kinds:
        written.fail(f"expected one of {', '.join(KINDS)}")
    if entry["vehicle"] not in (None, *names):
        written["vehicle"].fail(unknown("vehicle", entry["vehicle"], names))
    if entry["until"] is not None and entry["until"] < entry["from"]:
        written["until"].fail(f"expected at least `from`, {entry['from']:g}")
    return [
        Expectation(name, kind, entry[kind], entry["from"], entry["until"], written[kind])
        for name in ([entry["vehicle"]] if entry["vehicle"] else names)
        for kind in kinds
    ]
