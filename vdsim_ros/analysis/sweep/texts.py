"""How a sweep writes values and lists in its tables, pages and messages."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

_MOST_NAMED = 5


def as_text(value: Any) -> str:
    """Return a key's value as text: a string as it is, and anything else as JSON."""
    if type(value) is int:  # a suite has many of these, and JSON is slow
        return str(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def short(value: Any) -> Any:
    """Return a value for a table's cell: a float to five digits, and None as an empty text."""
    return "" if value is None else f"{value:.5g}" if isinstance(value, float) else value


def assignments(case: Mapping[str, Any], keys: Iterable[str]) -> str:
    """Return some of a case's values, each after its key."""
    return ", ".join(f"{key}={as_text(case[key])}" for key in keys)


def some_of(names: Sequence[str]) -> str:
    """Return a list for a message, in which names beyond the first few are only counted."""
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
