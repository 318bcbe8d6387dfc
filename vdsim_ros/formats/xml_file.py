"""An XML file as a tree of elements that know their lines. Entities are never expanded."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import StringIO
from pathlib import Path
from typing import NoReturn
from xml.sax import ContentHandler, SAXParseException
from xml.sax.xmlreader import AttributesImpl, InputSource

from defusedxml import DefusedXmlException, sax

from vdsim_ros.errors import InputError
from vdsim_ros.formats.text import read_text

MOST_DEPTH = 100
_MOST_ELEMENTS = 3_000_000


@dataclass(slots=True)
class XmlElement:
    """One element, without its text. Where two were written does not count in comparing them."""

    tag: str
    attributes: dict[str, str]
    path: Path = field(compare=False)
    line: int = field(compare=False)
    children: list["XmlElement"] = field(default_factory=list)

    @property
    def where(self) -> str:
        """The file, the line and the tag, as messages begin."""
        return f"{self.path}:{self.line}: <{self.tag}>"

    def fail(self, problem: str) -> NoReturn:
        """Raise an `InputError` that names this element."""
        raise InputError(f"{self.where}: {problem}") from None

    def all(self, *tags: str) -> Iterator["XmlElement"]:
        """Yield the children with the first tag, or their children with the second, and so on."""
        for child in self.children:
            if child.tag == tags[0]:
                yield from child.all(*tags[1:]) if len(tags) > 1 else (child,)

    def tree(self) -> Iterator["XmlElement"]:
        """Yield this element and all below it, in no particular order."""
        waiting = [self]
        while waiting:
            yield (element := waiting.pop())
            waiting += element.children

    def first(self, *tags: str) -> "XmlElement | None":
        """Return the first of the elements that `all` yields, or None."""
        return next(self.all(*tags), None)

    def text(self, name: str, default: str | None = None) -> str:
        """Return an attribute's value. Without a `default`, the attribute must be there."""
        value = self.attributes.get(name, default)
        if value is None:
            self.fail(f"the attribute {name} is missing")
        return value.strip()

    def number(self, name: str, default: float | None = None) -> float:
        """Return an attribute as a finite number. Without a `default`, it must be there."""
        if default is not None and name not in self.attributes:
            return default
        written = self.text(name)
        try:
            if math.isfinite(value := float(written)):
                return value
        except ValueError:
            pass
        self.fail(f"{name}: expected a number, got {written!r:.60}")


class _TreeBuilder(ContentHandler):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.open = [XmlElement("", {}, path, 0)]
        self._count = 0

    @property
    def line(self) -> int:
        return self._locator.getLineNumber()  # type: ignore[attr-defined, no-any-return]

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        parent = self.open[-1]
        element = XmlElement(name, dict(attrs.items()), parent.path, self.line)
        if len(self.open) > MOST_DEPTH:
            element.fail(f"more than the limit of {MOST_DEPTH} levels")
        self._count += 1
        if self._count > _MOST_ELEMENTS:
            element.fail(f"more than the limit of {_MOST_ELEMENTS:,} elements")
        parent.children.append(element)
        self.open.append(element)

    def endElement(self, name: str) -> None:
        self.open.pop()


def read_xml(path: Path, limit: int) -> XmlElement:
    """Return the root element of a file of at most `limit` bytes."""
    builder, source = _TreeBuilder(path), InputSource()
    source.setCharacterStream(StringIO(read_text(path, limit)))
    try:
        sax.parse(source, builder)
    except SAXParseException as error:
        raise InputError(
            f"{path}:{error.getLineNumber()}: not valid XML: {error.getMessage()}"
        ) from None
    except DefusedXmlException:
        raise InputError(f"{path}:{builder.line}: XML entities are not expanded") from None
    return builder.open[0].children[0]
