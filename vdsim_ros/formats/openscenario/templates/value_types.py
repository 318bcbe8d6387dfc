"""The types that a parameter may have, and how two values compare."""

import operator
import re
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from typing import Any

from vdsim_ros.errors import InputError
from vdsim_ros.formats.openscenario.templates.expressions import (
    ParameterValue,
    as_boolean,
    as_number,
    literal,
)
from vdsim_ros.formats.text import NOT_XML

INTEGER_RANGES = {
    "int": (-(2**31), 2**31 - 1),
    "integer": (-(2**31), 2**31 - 1),
    "unsignedInt": (0, 2**32 - 1),
    "unsignedShort": (0, 2**16 - 1),
}
TYPES = {
    "double": "a number",
    "boolean": "true or false",
    "string": "text without control characters",
    "dateTime": "a time such as 2024-05-31T12:00:00",
} | {name: f"a whole number from {low} to {high}" for name, (low, high) in INTEGER_RANGES.items()}
"""Each type, with what its values are in words."""
RULES: dict[str, tuple[str, Callable[[Any, Any], bool]]] = {
    "equalTo": ("equal to", operator.eq),
    "notEqualTo": ("other than", operator.ne),
    "greaterThan": ("greater than", operator.gt),
    "greaterOrEqual": ("at least", operator.ge),
    "lessThan": ("less than", operator.lt),
    "lessOrEqual": ("at most", operator.le),
}
"""Each rule of comparison, with its words and its test."""

_DATE_TIME = re.compile(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(\.\d+)?(?:Z|([-+]\d\d:\d\d))?", re.ASCII)


def _instant(text: str) -> timedelta | None:
    """Return an XML dateTime as the time since 1970, or None. Without a zone, it is in UTC."""
    if not (match := _DATE_TIME.fullmatch(text.strip())):
        return None
    try:
        whole = datetime.fromisoformat(match[1] + (match[3] or "+00:00"))
    except ValueError:
        return None
    fraction = timedelta(seconds=float(match[2] or 0))
    return whole - datetime(1970, 1, 1, tzinfo=timezone.utc) + fraction


def converted(value: ParameterValue, type_name: str) -> ParameterValue:
    """Return a value as one of the given type. Nothing is rounded to make it fit."""
    result: ParameterValue | None
    if type_name == "double":
        result = as_number(value)
    elif type_name == "string":
        result = None if NOT_XML.search(literal(value)) else literal(value)
    elif type_name == "boolean":
        result = as_boolean({"1": "true", "0": "false"}.get(literal(value).strip(), value))
    elif type_name == "dateTime":
        result = None if _instant(literal(value)) is None else literal(value).strip()
    else:
        number, (low, high) = as_number(value), INTEGER_RANGES[type_name]
        fits = number is not None and number.is_integer() and low <= number <= high
        result = number if fits else None
    if result is None:
        raise InputError(f"expected {TYPES[type_name]} ({type_name}), got {literal(value)!r:.60}")
    return result


def compare(value: ParameterValue, rule: str, bound: ParameterValue, type_name: str) -> bool:
    """Return whether a value of the given type stands to `bound` as the rule says.

    Two strings that both spell numbers are compared as numbers.
    """
    test = RULES[rule][1]
    if type_name == "dateTime":
        return test(_instant(literal(value)), _instant(literal(converted(bound, type_name))))
    if isinstance(value, float):
        return test(value, converted(bound, "double"))
    bound = converted(bound, type_name)
    numbers = as_number(value), as_number(bound)
    if None not in numbers:
        return test(*numbers)
    if rule not in ("equalTo", "notEqualTo"):
        raise InputError(
            f"{rule} needs two numbers, got {literal(value)!r:.60} and {literal(bound)!r:.60}"
        )
    return test(value, bound)
