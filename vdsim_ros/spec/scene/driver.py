"""The keys of a scripted driver, which are also those of a maneuver file."""

import math
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, model_validator

from vdsim_ros.errors import unknown
from vdsim_ros.formats.driver_table import CONTROLS, TABLE_SUFFIXES, TIME, driver_rows
from vdsim_ros.formats.table import read_table
from vdsim_ros.spec.catalog.index import existing_file, file_or_built_in
from vdsim_ros.spec.core.keys import KeyProblem, Model, OutOfRange, key, validate
from vdsim_ros.spec.core.source import Source, describe
from vdsim_ros.spec.core.yaml_text import read_yaml

AUTO = "auto"
_LONGEST = 1e9  # s


def _script(control: str, auto: bool = False, whole: bool = False) -> BeforeValidator:
    """Accept a number or rows of [t, value], each value within the control's bounds."""
    low, high, _ = CONTROLS[control]

    def is_number(value: Any) -> bool:
        return type(value) in (int, float) and math.isfinite(value)

    def check(script: Any) -> Any:
        if auto and script == AUTO:
            return script
        rows = [[0, script]] if is_number(script) else script
        forms = f"a number{', auto' if auto else ''} or rows of [t, value]"
        if not isinstance(rows, list) or not rows:
            raise ValueError(f"expected {forms}, got {describe(script)}")
        for row in rows:
            if not (isinstance(row, list) and len(row) == 2 and all(map(is_number, row))):
                raise ValueError(f"expected {forms}, but one row is {describe(row)}")
            if whole and row[1] not in (-1, 0, 1):
                raise ValueError(f"expected -1, 0 or 1, got {row[1]:g}")
            if not low <= row[1] <= high:
                hint = "; it is in radians, and steer_deg in degrees" if high == math.pi else ""
                raise OutOfRange(low, high, row[1], hint)
        for earlier, later in pairwise(rows):
            if later[0] < earlier[0]:
                raise ValueError(f"expected times in order, but {later} follows {earlier}")
        return script

    return BeforeValidator(check)


def _columns(value: Any) -> Any:
    """Read a list of controls as columns of the same names, and refuse what is no control."""
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        value = {TIME if name == "t" else name: name for name in value}
    if isinstance(value, dict):
        for name in (each for each in value if each not in (TIME, *CONTROLS)):
            raise ValueError(unknown("control", name, (TIME, *CONTROLS)))
        if not value.keys() - {TIME}:
            raise ValueError("expected at least one control")
    return value


Script = float | list[list[float]]


class Driver(Model):
    """A scripted driver.

    Each control is a number or rows of [t, value]: linear between rows, held outside them.
    """

    steer: Annotated[Script | str, _script("steer", auto=True)] = key(
        "The steering angle, positive to the left; `auto` follows the track.", "rad", 0.0
    )
    yaw_rate: Annotated[Script, _script("yaw_rate")] = key(
        "The yaw rate to command with `speed`, which a skid-steer vehicle takes for `steer`.",
        "rad/s",
        0.0,
    )
    throttle: Annotated[Script, _script("throttle")] = key(
        "The throttle pedal, from 0 to 1.", "", 0.0
    )
    brake: Annotated[Script, _script("brake")] = key("The brake pedal, from 0 to 1.", "", 0.0)
    gear: Annotated[Script, _script("gear", whole=True)] = key(
        "The gear selector: -1 reverse, 0 neutral, 1 drive. Each row holds until the next.", "", 1.0
    )
    speed: Annotated[Script | str | None, _script("speed", auto=True)] = key(
        "The signed speed to hold, which replaces pedals and gear. `auto` drives the track at "
        "`grip`.",
        "m/s",
        None,
    )
    mu: Annotated[Script, _script("mu")] = key("A factor on this vehicle's friction.", "", 1.0)
    file: str | None = key(
        "A CSV file with a column for the time and one for each control.", "", None
    )
    columns: Annotated[dict[str, str] | None, BeforeValidator(_columns)] = key(
        "The controls to take from `file`, as a list or each with its column's name. By default "
        "every column is taken.",
        "",
        None,
    )
    grip: float = key("The share of the grip that `speed: auto` uses.", "", 0.8, ge=0.05, le=1)
    max_speed: float | None = key("The highest speed that `speed: auto` drives.", "m/s", None, gt=0)
    offset: float = key(
        "The distance that `steer: auto` keeps to the left of the track's line.",
        "m",
        0.0,
        ge=-100,
        le=100,
    )
    description: str = key("What the maneuver is for.", "", "")
    duration: float | None = key(
        "How long `vdsim run` lasts if the scene has no `duration`.", "s", None, gt=0, le=_LONGEST
    )
    start_speed: float = key(
        "The speed at the start, if the vehicle has no `start.speed`.", "m/s", 0.0, ge=-200, le=200
    )

    @model_validator(mode="after")
    def _speed_or_pedals(self) -> "Driver":
        for name in ("throttle", "brake", "gear"):
            if self.speed is not None and name in self.model_fields_set:
                raise KeyProblem(f"`speed` replaces pedals and gear; give it or `{name}`", name)
        if self.yaw_rate and (self.speed is None or self.steer):
            raise KeyProblem("expected a `speed` with it, and no `steer`", "yaw_rate")
        return self

    def plain(self, file: Callable[[Path], str]) -> dict[str, Any]:
        """Return the keys to write for a loaded driver. `file` gives the name of its table."""
        keys = self.model_dump(exclude_defaults=True, exclude=set(self.columns or ()))
        return keys | ({"file": file(Path(self.file))} if self.file else {})


def open_driver(written: Source) -> Source:
    """Return the unchecked keys of a driver that is given by name, by file or in place."""
    if isinstance(written.content, dict):
        return written
    if str(written.content).lower().endswith(TABLE_SUFFIXES):
        return written.holding({"file": written})
    return read_yaml(file_or_built_in(written, "maneuver"))


def load_driver(written: Source) -> Driver:
    """Return a checked driver, with the rows of its `file` as its controls."""
    keys = open_driver(written)
    if keys["file"].content is None:
        if keys["columns"].content is not None:
            keys["columns"].fail("expected a `file` with it")
        return validate(Driver, keys)
    of_file = validate(Driver, keys.holding({name: keys[name] for name in ("file", "columns")}))
    path = existing_file(keys["file"]).absolute()
    tables = driver_rows(read_table(path), of_file.columns)
    for spelt, value in keys.entries().items():
        if spelt.removesuffix("_deg") in tables and value.content is not None:
            value.fail(f"is also a column of {path.name}; leave one out, as `columns` can")
    # One row stands for each table while the rules between the keys are checked.
    firsts = {name: keys["file"].holding(rows[:1]) for name, rows in tables.items()}
    driver = validate(Driver, keys.merged(keys.holding(firsts)))
    end = next(iter(tables.values()))[-1][0]
    loaded = {
        "file": str(path),
        "columns": of_file.columns or {name: name for name in tables},
        "duration": driver.duration or (end if 0 < end <= _LONGEST else None),
    }
    return driver.model_copy(update=tables | loaded)
