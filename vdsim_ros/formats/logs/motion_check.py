"""Checking that a log's time, speed and positions agree, and finding units in which they would."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.errors import InputError
from vdsim_ros.formats.logs.channels import ColumnChoice, unit_choices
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
_TOLERANCE = 0.1  # of the speed; it is less than the difference between mph and knots
_SUGGESTION_TOLERANCE = 0.05  # of the speed, within which other units must fit to be suggested
_FASTEST = 200.0  # m/s
_METRES_PER_DEGREE = 111_130.0, 111_510.0  # north and on a great circle east; within 0.6 % anywhere


class Series(NamedTuple):
    """The samples of a channel at increasing times in seconds. A sample is a number or a row."""

    time: _Values
    values: _Values

    def at(self, times: _Values) -> _Values:
        """Return the values at these times by linear interpolation, held beyond the ends."""
        if self.values.ndim == 1:
            return np.interp(times, self.time, self.values)
        return np.stack([np.interp(times, self.time, column) for column in self.values.T], axis=-1)

    def integral(self) -> "Series":
        """Return the running integral over time, by the trapezoidal rule."""
        areas = np.diff(self.time) * (self.values[1:] + self.values[:-1]) / 2
        return Series(self.time, np.r_[0.0, np.cumsum(areas)])


class _UnitGuess(NamedTuple):
    """A set of units that a log's channels might have."""

    overruled: int
    """How many of the units that the file or the user stated the guess contradicts."""
    misfit: float
    """The mean square of the relative errors in distance, each of which is capped."""
    units: dict[str, str]
    """The units, by channel, that differ from the present ones or that were in doubt."""


@dataclass(frozen=True)
class LoggedMotion:
    """A log's speeds and positions as the file's own numbers, at times in seconds."""

    path: Path
    choices: dict[str, ColumnChoice]
    speed: Series
    places: Series | None
    """Rows of latitude and longitude, or of x and y."""
    west_positive: bool
    """Whether a longitude in minutes of arc would keep to Racelogic's convention."""

    @property
    def _position_channels(self) -> tuple[str, str]:
        return ("latitude", "longitude") if "latitude" in self.choices else ("x", "y")

    @property
    def place_units(self) -> tuple[str, str]:
        """Return the units of latitude and longitude, or of x and y."""
        return self._unit(self._position_channels[0]), self._unit(self._position_channels[1])

    def _unit(self, channel: str) -> str:
        return self.choices[channel].column.unit

    def _distance_ratios(self, time_factor: float, units: tuple[str, str]) -> _Values:
        """Return the metres moved per unit of the speed's integral, in each half second at speed.

        The times are multiplied by `time_factor`, and the positions are taken to be in `units`.
        """
        assert self.places
        half_seconds = np.floor(self.places.time * time_factor * 2)
        chosen = np.unique(half_seconds, return_index=True)[1]
        if len(chosen) < 5 and (count := len(self.places.time)) >= 20:  # the time may be minutes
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
        """Return the units that the time could have, each with its factor on the present times."""
        assert self.places
        time = self.choices["time"]
        step = float(np.median(np.diff(self.places.time)))
        if time.column.unit not in COUNTER_UNITS:
            return {time.column.unit: 1.0}
        factors = {unit: scale / time.scale for unit, scale in COUNTER_UNITS.items()}
        return {
            unit: factor
            for unit, factor in factors.items()
            if 1e-4 < step * factor < LONGEST_STEP or (factor == 1 and not time.doubt)
        }

    def _possible_place_units(self) -> list[tuple[str, str]]:
        """Return the pairs of units that the positions could have, the present pair first."""
        first, second = self.place_units
        pairs = [(unit, unit) for unit in (ANGLE_UNITS if first in ANGLE_UNITS else LENGTH_UNITS)]
        if self.west_positive and first in ANGLE_UNITS:
            pairs[pairs.index(("arcmin", "arcmin"))] = "arcmin", "arcmin west"
        return [(first, second), *(pair for pair in pairs if pair != (first, second))]

    def _fitting_guesses(self) -> Iterator[_UnitGuess]:
        """Yield the other units in which the positions move as fast as the logged speed."""
        usual_speed = float(np.quantile(self.speed.values, 0.9))
        times, pairs = self._possible_time_units(), self._possible_place_units()
        for (time, factor), pair in product(times.items(), pairs):
            ratios = self._distance_ratios(factor, pair)
            if not len(ratios):
                continue
            for speed, scale in SPEED_UNITS.items():
                errors = ratios / scale - 1
                if abs(np.median(errors)) > _SUGGESTION_TOLERANCE or usual_speed * scale > _FASTEST:
                    continue
                units = {"time": time, "speed": speed}
                units.update(zip(self._position_channels, pair, strict=True))
                changed = {
                    channel: unit
                    for channel, unit in units.items()
                    if unit != self._unit(channel) or self.choices[channel].doubt
                }
                if changed.keys() & self._position_channels:
                    changed |= {channel: units[channel] for channel in self._position_channels}
                groups = ("time", "speed", self._position_channels[0])
                overruled = sum(self.choices[name].stated for name in groups if name in changed)
                if changed:
                    misfit = float(np.mean(np.minimum(errors**2, 0.25)))
                    yield _UnitGuess(overruled, misfit, changed)

    def refuse(self, problem: str, *unclear: str) -> NoReturn:
        """Raise an `InputError` of `problem`, with flags for the units that fit the positions.

        If no units fit, the message asks for those of the `unclear` channels.
        """
        guesses = list(self._fitting_guesses()) if self.places else []
        guesses.sort(key=lambda guess: (guess.overruled, guess.misfit))
        if guesses:
            raise InputError(f"{self.path}: {problem}; {self._suggestion(guesses)}")
        if unclear:
            asked = [
                f"Add {self.choices[name].flag(name, 'UNIT')} with one of: {unit_choices(name)}"
                for name in unclear
            ]
            raise InputError("\n".join([f"{self.path}: {problem}", *asked]))
        raise InputError(
            f"{self.path}: {problem}, and no other units explain that. If another column holds "
            "the speed over the ground, name it with --channel speed=COLUMN"
        )

    def _suggestion(self, guesses: list[_UnitGuess]) -> str:
        """Return advice with the flags for the first guess, and any that fit nearly as well."""

        def words(guess: _UnitGuess) -> str:
            units = guess.units.items()
            return ", ".join(f"{unit.replace(' ', '_')} for {channel}" for channel, unit in units)

        best, *others = guesses
        flags = " ".join(self.choices[name].flag(name, unit) for name, unit in best.units.items())
        lines = [f"the positions suggest {words(best)}. Add {flags}"]
        lines += [
            f"They would also fit {words(other)}"
            for other in others[:2]
            if other.overruled == best.overruled and other.misfit < 1.5 * best.misfit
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
        ratios = self._distance_ratios(1.0, self.place_units)
        scale = float(np.median(ratios)) / speed.scale if len(ratios) else math.nan
        if abs(scale - 1) > _TOLERANCE:
            self.refuse(
                f"{speed.column.label}: the positions move {scale:.3g} times as fast as this "
                f"speed in {speed.column.unit}, with time in {self._unit('time')}"
            )
