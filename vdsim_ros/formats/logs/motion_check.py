"""Whether a log's time, speed and positions agree, and in which units they would."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.errors import InputError
from vdsim_ros.formats.logs.channels import Choice, unit_choices
from vdsim_ros.formats.logs.timeline import LONGEST_STEP
from vdsim_ros.formats.units import (
    ANGLE_UNITS,
    COUNTER_UNITS,
    LENGTH_UNITS,
    SPEED_UNITS,
    converted_places,
    off_the_globe,
)

_Values = NDArray[np.float64]
_TOLERANCE = 0.1  # less than from mph to knots
_CLOSE = 0.05  # what a unit must reach to be suggested
_FASTEST = 200.0  # m/s
_METRES_PER_DEGREE = 111_130.0, 111_510.0  # north and on a great circle east; within 0.6 % anywhere


class Series(NamedTuple):
    time: _Values
    values: _Values

    def at(self, times: _Values) -> _Values:
        if self.values.ndim == 1:
            return np.interp(times, self.time, self.values)
        return np.stack([np.interp(times, self.time, each) for each in self.values.T], axis=-1)

    def integral(self) -> "Series":
        areas = np.diff(self.time) * (self.values[1:] + self.values[:-1]) / 2
        return Series(self.time, np.r_[0.0, np.cumsum(areas)])


class _Reading(NamedTuple):
    """One way to read a log. The best sorts first."""

    overruled: int
    """How many stated units it contradicts."""
    misfit: float
    units: dict[str, str]
    """Those that differ from the present ones, or that were in doubt."""


@dataclass(frozen=True)
class LoggedMotion:
    """A log's speeds and positions as the file's own numbers, at times in seconds."""

    path: Path
    choices: dict[str, Choice]
    speed: Series
    places: Series | None
    west_positive: bool
    """Whether a longitude in minutes of arc would keep to Racelogic's convention."""

    @property
    def _pair(self) -> tuple[str, str]:
        return ("latitude", "longitude") if "latitude" in self.choices else ("x", "y")

    @property
    def place_units(self) -> tuple[str, str]:
        return self._unit(self._pair[0]), self._unit(self._pair[1])

    def _unit(self, channel: str) -> str:
        return self.choices[channel].column.unit

    def _ratios(self, time_factor: float, units: tuple[str, str]) -> _Values:
        """The metres moved per unit of the speed's integral, in each half second at speed."""
        assert self.places
        chosen = np.unique(np.floor(self.places.time * time_factor * 2), return_index=True)[1]
        if len(chosen) < 5 and (count := len(self.places.time)) >= 20:  # it may be in minutes
            chosen = np.arange(0, count, count // 5)
        places = converted_places(self.places.values[chosen], units)
        steps = np.diff(places, axis=0)
        if "latitude" in self.choices:
            if off_the_globe(places).mean() > 0.5:
                return np.zeros(0)
            steps = steps * _METRES_PER_DEGREE
            steps[:, 1] *= np.cos(np.radians(places[1:, 0]))
        driven = np.diff(self.speed.integral().at(self.places.time[chosen])) * time_factor
        if len(driven) < 3 or driven.max() <= 0:
            return np.zeros(0)
        fast = driven >= np.quantile(driven, 0.9) / 2
        return np.asarray(np.hypot(*steps[fast].T) / np.maximum(driven[fast], 1e-9))

    def _possible_time_units(self) -> dict[str, float]:
        """The units that the time could have, with what they would multiply it by."""
        assert self.places
        time, step = self.choices["time"], float(np.median(np.diff(self.places.time)))
        if time.column.unit not in COUNTER_UNITS:
            return {time.column.unit: 1.0}
        factors = {unit: scale / time.scale for unit, scale in COUNTER_UNITS.items()}
        return {
            unit: factor
            for unit, factor in factors.items()
            if 1e-4 < step * factor < LONGEST_STEP or (factor == 1 and not time.doubt)
        }

    def _possible_place_units(self) -> list[tuple[str, str]]:
        first, second = self.place_units
        pairs = [(unit, unit) for unit in (ANGLE_UNITS if first in ANGLE_UNITS else LENGTH_UNITS)]
        if self.west_positive and first in ANGLE_UNITS:
            pairs[pairs.index(("arcmin", "arcmin"))] = "arcmin", "arcmin west"
        return [(first, second), *(each for each in pairs if each != (first, second))]

    def _readings(self) -> Iterator[_Reading]:
        """The units under which the positions move as fast as the speed says."""
        usual_speed = float(np.quantile(self.speed.values, 0.9))
        times, pairs = self._possible_time_units(), self._possible_place_units()
        for (time, factor), pair in product(times.items(), pairs):
            ratios = self._ratios(factor, pair)
            for speed, scale in SPEED_UNITS.items() if len(ratios) else ():
                errors = ratios / scale - 1
                if abs(np.median(errors)) > _CLOSE or usual_speed * scale > _FASTEST:
                    continue
                units = {"time": time, "speed": speed} | dict(zip(self._pair, pair, strict=True))
                changed = {
                    channel: unit
                    for channel, unit in units.items()
                    if unit != self._unit(channel) or self.choices[channel].doubt
                }
                if changed.keys() & self._pair:
                    changed |= {channel: units[channel] for channel in self._pair}
                groups = ("time", "speed", self._pair[0])
                overruled = sum(self.choices[each].stated for each in groups if each in changed)
                if changed:
                    yield _Reading(overruled, float(np.mean(np.minimum(errors**2, 0.25))), changed)

    def refuse(self, problem: str, *unclear: str) -> NoReturn:
        """Raise `problem`, with the flags that the positions suggest.

        If they suggest none, ask for the units of the `unclear` channels.
        """
        readings = sorted(self._readings(), key=lambda each: each[:2]) if self.places else []
        if readings:
            raise InputError(f"{self.path}: {problem}; {self._suggestion(readings)}")
        if unclear:
            asked = [
                f"Add {self.choices[each].flag(each, 'UNIT')} with one of: {unit_choices(each)}"
                for each in unclear
            ]
            raise InputError("\n".join([f"{self.path}: {problem}", *asked]))
        raise InputError(
            f"{self.path}: {problem}, and no other units explain that. If another column holds "
            "the speed over the ground, name it with --channel speed=COLUMN"
        )

    def _suggestion(self, readings: list[_Reading]) -> str:
        def words(reading: _Reading) -> str:
            units = reading.units.items()
            return ", ".join(f"{unit.replace(' ', '_')} for {channel}" for channel, unit in units)

        best, *others = readings
        flags = " ".join(self.choices[each].flag(each, unit) for each, unit in best.units.items())
        lines = [f"the positions suggest {words(best)}. Add {flags}"]
        lines += [
            f"They would also fit {words(each)}"
            for each in others[:2]
            if each.overruled == best.overruled and each.misfit < 1.5 * best.misfit
        ]
        longitude = best.units.get("longitude", "")
        if longitude == "arcmin west":
            lines.append("That takes west as positive; if east is, write arcmin_east instead")
        elif longitude == "arcmin" or (longitude == "deg" and self.west_positive):
            lines.append(f"That takes east as positive; if west is, write {longitude}_west instead")
        return "\n".join(lines)

    def check(self) -> None:
        """Refuse a speed that has no unit, or that the positions contradict."""
        speed = self.choices["speed"]
        if not speed.column.unit:
            self.refuse(f"{speed.column.label} has no unit", "speed")
        if self.places is None:
            return
        ratios = self._ratios(1.0, self.place_units)
        scale = float(np.median(ratios)) / speed.scale if len(ratios) else math.nan
        if abs(scale - 1) > _TOLERANCE:
            self.refuse(
                f"{speed.column.label}: the positions move {scale:.3g} times as fast as this "
                f"speed in {speed.column.unit}, with time in {self._unit('time')}"
            )
