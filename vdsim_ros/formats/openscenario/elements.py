"""The elements of a resolved scenario, which remember what has been read of them.

So whatever the reader does not know is found afterwards, and nothing is skipped silently.
"""

import math
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NoReturn, TypeVar

from vdsim_ros.errors import unknown
from vdsim_ros.formats.xml_file import XmlElement

Result = TypeVar("Result")
LARGEST = 1e8
"""No number of a scenario may be larger than this in size, unless it is a limit."""
_LABELS = ("name", "model", "model3d", "role", "mass")  # these attributes change no motion
_DESCRIPTIONS = ("Properties", "ParameterDeclarations")


@dataclass
class ReadingLog:
    """What the reader has found in one scenario so far."""

    minor_version: int = 0
    entities: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The objects that the name of each object or selection stands for."""
    types: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The objects of each type, such as `vehicle`."""
    warnings: dict[str, str] = field(default_factory=dict)
    """The first place of each warning, by its text."""
    visited: dict[int, set[str]] = field(default_factory=dict)
    """The attributes that have been read of each element, by the element's `id`."""


class ScenarioElement:
    """One element. Making this marks the element as read."""

    def __init__(self, xml: XmlElement, log: ReadingLog, parent: "ScenarioElement | None") -> None:
        self.xml, self.log, self.parent = xml, log, parent
        self.tag, self.where = xml.tag, xml.where
        self._read = log.visited.setdefault(id(xml), set())

    def fail(self, problem: str) -> NoReturn:
        """Raise an `InputError` that names this element."""
        self.xml.fail(problem)

    def refuse(self, what: str = "") -> NoReturn:
        """Refuse the element, or one use of it, as not supported."""
        self.fail(f"{what} is not supported".lstrip())

    def warn(self, text: str) -> None:
        """Note a warning, unless another element has had the same one."""
        self.log.warnings.setdefault(text, self.where)

    def each(self, *tags: str) -> Iterator["ScenarioElement"]:
        """Yield the children that have one of some tags, or all of them."""
        for child in self.xml.children:
            if not tags or child.tag in tags:
                yield ScenarioElement(child, self.log, self)

    def optional(self, *path: str) -> "ScenarioElement | None":
        """Return the first child with the first tag, its child with the second, and so on."""
        child = next(self.each(path[0]), None)
        return child.optional(*path[1:]) if child and len(path) > 1 else child

    def child(self, *path: str) -> "ScenarioElement":
        """Return what `optional` does, which must be there."""
        return self.optional(*path) or self.fail(f"expected <{'> with <'.join(path)}> in it")

    def only_child(self) -> "ScenarioElement":
        """Return the one child of an element that holds one of several kinds."""
        if len(self.xml.children) != 1:
            self.fail(f"expected one element in it, got {len(self.xml.children)}")
        return next(self.each())

    def read_as(self, readers: Mapping[str, Callable[["ScenarioElement"], Result]]) -> Result:
        """Return what the reader for this element's tag makes of it."""
        return readers[self.tag](self) if self.tag in readers else self.refuse()

    def skip(self) -> None:
        """Mark the element and all within it as read, because it changes no motion."""
        self._read.update(self.xml.attributes)
        for child in self.each():
            child.skip()

    def has(self, name: str) -> bool:
        """Tell whether the element has an attribute."""
        self._read.add(name)
        return name in self.xml.attributes

    def text(self, name: str, default: str | None = None) -> str:
        """Return an attribute. Without a `default`, it must be there."""
        self._read.add(name)
        return self.xml.text(name, default)

    def word(self, name: str, words: Collection[str], default: str | None = None) -> str:
        """Return an attribute that must be one of some words."""
        if (word := self.text(name, default)) not in words:
            self.fail(f"{name}: {unknown('value', word, words)}")
        return word

    def flag(self, name: str, default: bool | None = None) -> bool:
        """Return a boolean attribute."""
        usual = None if default is None else str(default).lower()
        return self.word(name, ("true", "false", "1", "0"), usual) in ("true", "1")

    def number(self, name: str, default: float | None = None, least: float = -LARGEST) -> float:
        """Return an attribute as a number from `least` to `LARGEST`."""
        if not self.has(name) and default is not None:
            return default
        if not least <= (value := self.xml.number(name)) <= LARGEST:
            self.fail(f"{name}: expected {least:g} to {LARGEST:g}, got {value:g}")
        return value

    def limit(self, name: str) -> float:
        """Return an attribute that is an upper limit, or infinity if it is left out."""
        if not self.has(name) or self.text(name) == "INF":
            return math.inf
        return abs(self.xml.number(name))

    def whole(self, name: str, default: int | None = None) -> int:
        """Return an attribute as a whole number."""
        self._read.add(name)
        if not (value := float(self.xml.number(name, default))).is_integer():
            self.fail(f"{name}: expected a whole number, got {value:g}")
        return int(value)

    def entities(self, name: str = "entityRef") -> tuple[str, ...]:
        """Return the objects that an attribute names, which may be a selection of several."""
        if (written := self.text(name)) not in self.log.entities:
            self.fail(f"{name}: {unknown('entity', written, self.log.entities)}")
        return self.log.entities[written]

    def entity(self, name: str = "entityRef") -> str:
        """Return the one object that an attribute names."""
        if len(named := self.entities(name)) != 1:
            self.fail(f"{name}: expected one entity, but this selection has {len(named)}")
        return named[0]

    def refuse_other_attributes(self, harmless: Collection[str]) -> None:
        """Refuse an attribute that has not been read, where its absence would change the motion."""
        self._read.update(harmless)
        for name in sorted(self.xml.attributes.keys() - self._read):
            self.fail(unknown("attribute", name, sorted(self._read)))

    def check_all_read(self) -> None:
        """Refuse the first element within this one that was not read, and warn of attributes."""
        for name in sorted(self.xml.attributes.keys() - self._read):
            if name not in _LABELS and not name.startswith(("xmlns", "xsi:")):
                self.warn(f"the attribute {name} of <{self.tag}> is unknown here, and is ignored")
        for child in self.xml.children:
            if child.tag not in _DESCRIPTIONS:
                if id(child) not in self.log.visited:
                    child.fail(f"is not supported in <{self.tag}>")
                ScenarioElement(child, self.log, self).check_all_read()
