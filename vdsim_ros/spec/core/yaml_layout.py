"""Where each value and each entry of a YAML document stands in its text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

_BEFORE_DASH = re.compile(r"(?:\s|#.*|[&!]\S*)*")
_COLON = re.compile(r"\s*:?")


@dataclass
class TextNode:
    """A value and its span in the text, which includes its anchor."""

    kind: Literal["scalar", "alias", "list", "mapping"]
    start: int
    end: int
    anchor: str | None
    """The anchor that it defines, or the one that an alias refers to."""
    quote: str | None = None
    is_block: bool = False
    owns_comments: bool = False
    """Whether it is a block list that starts with the comment lines above its first item."""
    entries: list["TextEntry"] = field(default_factory=list)


@dataclass
class TextEntry:
    """A list's item with its dash, or a mapping's key with its value.

    In block style it ends with its last line, or with the comments that are indented under it.
    """

    key: str | None
    start: int
    after_indicator: int
    """The position after its dash or its colon."""
    value: TextNode
    end: int


def column_of(text: str, position: int) -> int:
    return position - text.rfind("\n", 0, position) - 1


def _end_of(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


def _node(text: str, event: Any, events: Iterator[Any]) -> TextNode:
    """Return the value that begins with `event`, and consume the rest of its events."""
    name, start, end = type(event).__name__, event.start_mark.index, event.end_mark.index
    if name == "AliasEvent":
        return TextNode("alias", start, end, event.anchor)
    if name == "ScalarEvent":
        quote = event.style if event.style in ("'", '"') else None
        return TextNode("scalar", start, start + len(text[start:end].rstrip()), event.anchor, quote)
    node = TextNode("list" if name == "SequenceStartEvent" else "mapping", start, end, event.anchor)
    node.is_block = not event.flow_style
    while not type(event := next(events)).__name__.endswith("EndEvent"):
        node.entries.append(_entry(text, node, event, events))
    node.end = node.entries[-1].end if node.is_block else event.end_mark.index
    return node


def _entry(text: str, parent: TextNode, event: Any, events: Iterator[Any]) -> TextEntry:
    key, start = None, event.start_mark.index
    after = start
    if parent.kind == "mapping":
        key, after = event.value, _end_of(_COLON, text, event.end_mark.index)
        event = next(events)
    elif parent.is_block:
        previous = parent.entries[-1].end if parent.entries else parent.start
        start = _end_of(_BEFORE_DASH, text, previous)
        after = start + 1
    value = _node(text, event, events)
    if value.start == value.end:  # the parser gives an empty value no reliable position
        value.start = value.end = after
    if value.kind == "list" and value.is_block:
        first, below = value.entries[0].start, text.find("\n", after) + 1
        if 0 < below <= first and not re.search(r"(?m)^ *[^ #\n]", text[below:first]):
            value.start, value.owns_comments = below, True
    end = value.end
    if parent.is_block:
        under = re.compile(rf".*(\n+ {{{column_of(text, start) + 1},}}#.*)*")
        end = _end_of(under, text, end)
    return TextEntry(key, start, after, value, end)


def layout_of(text: str) -> TextNode | None:
    """Return the top value of a text that `parse_yaml` accepts, or None if none can be found."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError
    from ruamel.yaml.events import CollectionStartEvent

    events = YAML(typ="safe", pure=True).parse(text)
    try:
        first = next((each for each in events if isinstance(each, CollectionStartEvent)), None)
        return None if first is None else _node(text, first, events)
    except YAMLError:
        return None
