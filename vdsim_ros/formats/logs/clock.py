"""Times that are written as clocks and dates."""

import re
from datetime import date

import numpy as np
from numpy.typing import NDArray

MINUTE, HOUR, DAY = 60.0, 3600.0, 86400.0

_LONGEST = 60
_MOMENT = re.compile(
    r"(?P<date>\S.{4,}?[ T_]+)??(?P<sign>-)?"
    r"(?P<clock>\d+(:\d\d?){1,2}|(?<=\dT)\d{6})(?P<fraction>\.\d*|:\d{3})?"
    r" *((?P<half>[AP])\.?M\.?)? *[A-Z]{0,5}(?P<zone>[-+]\d\d)?:?(?P<zone_minutes>(?<=[\d:])\d\d)?"
    r"( \d{4})?"
)
_ISO_DATE = re.compile(r"(\d{4})(?:[-/.](\d\d?)[-/.](\d\d?)|(\d\d)(\d\d))[ T_]+")
_EPOCH = date(1970, 1, 1)


def clock_seconds(cell: str) -> float | None:
    """The seconds of a cell such as `1:32.5`, `1:05:20 PM` or `2024-05-01T10:05:20.5+02:00`.

    A date that begins with its year counts from 1970. Any other date is passed over, since
    01/02/2024 could be either of two days. The result is None if the cell is no time.
    """
    found = _MOMENT.fullmatch(cell.upper()) if len(cell) <= _LONGEST else None
    if not found or (found["date"] and not re.search(r"\d", found["date"])):
        return None
    clock = found["clock"]
    fields = [int(each) for each in (clock.split(":") if ":" in clock else re.findall("..", clock))]
    if len(fields) == 2:
        of_day = (found["date"] or found["half"]) and not found["fraction"]
        fields = [*fields, 0] if of_day else [0, *fields]
    hours, minutes, seconds = fields
    if found["half"]:
        hours = hours % 12 + 12 * (found["half"] == "P")
    total = HOUR * hours + MINUTE * minutes + seconds + float(f"0.{(found['fraction'] or '')[1:]}")
    if zone := found["zone"]:
        total -= HOUR * int(zone) + MINUTE * int(zone[0] + (found["zone_minutes"] or "0"))
    if day := _ISO_DATE.fullmatch(found["date"] or ""):
        try:
            total += DAY * (date(*(int(each) for each in day.groups() if each)) - _EPOCH).days
        except ValueError:
            return None
    return -total if found["sign"] else total


def unpacked(hhmmss: NDArray[np.float64]) -> NDArray[np.float64]:
    """The seconds of numbers such as 100520.5, which means 10:05:20.5."""
    return HOUR * (hhmmss // 10000) + MINUTE * (hhmmss // 100 % 100) + hhmmss % 100


def could_be_packed(hhmmss: NDArray[np.float64]) -> bool:
    """Whether nearly all the numbers have the minutes and seconds of a clock.

    A few may be damaged, and some loggers round 59.996 s up to 60.00.
    """
    return bool(np.mean((hhmmss % 100 <= 60) & (hhmmss // 100 % 100 < 60)) > 0.9)


def skips_like_a_clock(hhmmss: NDArray[np.float64]) -> bool:
    """Whether the numbers leap where a minute ends, and take an ordinary step as a clock."""
    plain, clock = np.diff(hhmmss), np.diff(unpacked(hhmmss))
    within_minute = (np.abs(plain - clock) < 1) & (plain > 0)
    if not within_minute.any() or not could_be_packed(hhmmss):
        return False
    step = np.median(plain[within_minute])
    ends = (np.abs(plain - clock) > 1) & (clock % HOUR <= 3 * step)
    return bool(step <= 10 and ends.any())
