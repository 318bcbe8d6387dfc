"""A place in a document, through which a form reads and replaces one value.

A document is never changed in place. Setting a value makes a new document that shares all else
with the earlier one, which is what undo goes back to.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from vdsim_ros.spec.core.source import join, twin_of


def inner_value(value: Any, step: str | int) -> Any:
    """Return the value under a key or an index, or None if there is none."""
    if isinstance(step, int):
        return value[step] if isinstance(value, list) and step < len(value) else None
    return value.get(step) if isinstance(value, Mapping) else None


def with_key(values: Any, name: str, value: Any) -> dict[str, Any]:
    """Return a mapping with one key set, in the place of that key or of its twin in degrees.

    None, or an empty list or mapping, removes the key.
    """
    entries = values if isinstance(values, Mapping) else {}
    changed = {name if key == twin_of(name) else key: each for key, each in entries.items()}
    changed[name] = value
    if value in (None, [], {}):
        del changed[name]
    return changed


@dataclass(frozen=True)
class Cursor:
    """The dotted `key` of a place, and the functions that read and replace its present value."""

    key: str
    read: Callable[[], Any]
    write: Callable[[Any], None]
    in_force: Callable[[], Any] = lambda: None
    """This returns the value that acts here, which may come from a file that is extended."""

    @property
    def value(self) -> Any:
        """The value as it is written now, or None if it is left out."""
        return self.read()

    @property
    def effective(self) -> Any:
        """The value as it is written, or else the one that acts."""
        return self.in_force() if self.value is None else self.value

    def __getitem__(self, step: str | int) -> "Cursor":
        """Return the place of one of this mapping's keys, or of one of this list's items."""

        def write(value: Any) -> None:
            if isinstance(step, str):
                return self.write(with_key(self.value, step, value))
            items = list(self.value) if isinstance(self.value, list) else []
            items += [None] * (step + 1 - len(items))
            items[step] = value
            self.write(items)

        return Cursor(
            join(self.key, step),
            lambda: inner_value(self.value, step),
            write,
            lambda: inner_value(self.in_force(), step),
        )

    def converted(
        self, on_reading: Callable[[Any], Any], on_writing: Callable[[Any], Any] = lambda each: each
    ) -> "Cursor":
        """Return the same place, with its value spelt in another way than the document has it."""
        return replace(
            self,
            read=lambda: on_reading(self.value),
            write=lambda value: self.write(on_writing(value)),
        )
