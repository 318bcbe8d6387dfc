"""Times that are written as clocks and dates."""

import re
from datetime import date

import numpy as np
from numpy.typing import NDArray

MINUTE, HOUR, DAY = 60.0, 3600.0, 86400.0

_LONGEST_CELL = 60  # characters
_DATE_AND_TIME = re.compile(
    r"(?P<date>\S.{4,}?[ T_]+)??(?P<sign>-)?"
    r"(?P<clock>\d+(:\d\d?){1,2}|(?<=\dT)\d{6})(?P<fraction>\.\d*|:\d{3})?"
    r" *((?P<half>[AP])\.?M\.?)? *[A-Z]{0,5}(?P<zone>[-+]\d\d)?:?(?P<zone_minutes>(?<=[\d:])\d\d)?"
    r"( \d{4})?"
)
_ISO_DATE = re.compile(r"(\d{4})(?:[-/.](\d\d?)[-/.](\d\d?)|(\d\d)(\d\d))[ T_]+")
_EPOCH = date(1970, 1, 1)


def clock_seconds(cell: str) -> float | None:
    """Return the seconds of a cell such as `1:32.5`, `1:05:20 PM` or `2024-05-01T10:05:20+02:00`.

    A date that begins with its year counts from 1970. Any other date is ignored, since 01/02/2024
    could be either of two days. The result is None if the cell is no time.
    """
    found = _DATE_AND_TIME.fullmatch(cell.upper()) if len(cell) <= _LONGEST_CELL else None
    if not found or (found["date"] and not re.search(r"\d", found["date"])):
        return None
    clock = found["clock"]
    digit_groups = clock.split(":") if ":" in clock else re.findall("..", clock)
    fields = [int(digits) for digits in digit_groups]
    if len(fields) == 2:  # hours and minutes in a time of day, or else minutes and seconds
        is_time_of_day = (found["date"] or found["half"]) and not found["fraction"]
        fields = [*fields, 0] if is_time_of_day else [0, *fields]
    hours, minutes, seconds = fields
    if found["half"]:
        hours = hours % 12 + 12 * (found["half"] == "P")
    fraction = float(f"0.{(found['fraction'] or '')[1:]}")
    total = HOUR * hours + MINUTE * minutes + seconds + fraction
    if zone := found["zone"]:
        total -= HOUR * int(zone) + MINUTE * int(zone[0] + (found["zone_minutes"] or "0"))
    if day := _ISO_DATE.fullmatch(found["date"] or ""):
        try:
            total += DAY * (date(*(int(part) for part in day.groups() if part)) - _EPOCH).days
        except ValueError:
            return None
    return -total if found["sign"] else total


def seconds_of_packed(hhmmss: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the seconds of packed clock times such as 100520.5, which means 10:05:20.5."""
    return HOUR * (hhmmss // 10000) + MINUTE * (hhmmss // 100 % 100) + hhmmss % 100


def could_be_packed(hhmmss: NDArray[np.float64]) -> bool:
    """Tell whether nearly all the numbers have the minutes and seconds of a clock.

    A few may be damaged, and some loggers round 59.996 s up to 60.00.
    """
    return bool(np.mean((hhmmss % 100 <= 60) & (hhmmss // 100 % 100 < 60)) > 0.9)


def skips_like_a_clock(hhmmss: NDArray[np.float64]) -> bool:
    """Tell whether the numbers jump where a minute ends, by what is a usual step for a clock."""
    plain_steps, clock_steps = np.diff(hhmmss), np.diff(seconds_of_packed(hhmmss))
    within_minute = (np.abs(plain_steps - clock_steps) < 1) & (plain_steps > 0)
    if not within_minute.any() or not could_be_packed(hhmmss):
        return False
    step = np.median(plain_steps[within_minute])
    minute_ends = (np.abs(plain_steps - clock_steps) > 1) & (clock_steps % HOUR <= 3 * step)
    return bool(step <= 10 and minute_ends.any())
