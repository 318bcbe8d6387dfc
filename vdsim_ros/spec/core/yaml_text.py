"""Reading YAML text into a `Source`, within size limits, and writing plain values as YAML."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from vdsim_ros.formats.text import read_text
from vdsim_ros.spec.core.source import MAX_DEPTH, Source, join

MAX_VALUES, MAX_KEY = 2_000_000, 400
_INTEGER = re.compile(r"[-+]?\d(_?\d){0,30}")
_FLOAT = re.compile(r"[-+]?(\d(_?\d)*(\.(\d(_?\d)*)?)?|\.\d+)([eE][-+]?\d+)?")
_WORDS: dict[str, Any] = {"": None, "~": None, "null": None, "true": True, "false": False}
_WORDS |= {".nan": float("nan"), ".inf": float("inf"), "-.inf": -float("inf")}


def scalar(text: str) -> Any:
    """Read an unquoted scalar as YAML 1.2 does.

    `3e5` is a number; `no`, `1:10` and dates are text; `010` is ten.
    """
    if len(text) > 100:
        return text
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) else _WORDS.get(text.lower(), text)


def _excess(events: Iterator[Any]) -> tuple[int, str] | None:
    """Return the line and a message if a document, with its aliases expanded, passes a limit."""
    anchors: dict[str, tuple[int, int]] = {}  # each anchor's size in values, and its depth
    opened: list[list[Any]] = [[None, 0, 0]]  # each open collection's anchor, first value and depth
    count = 0
    for event in events:
        kind, levels = type(event), 0
        if kind is yaml.ScalarEvent:
            anchor, size = event.anchor, 1 + len(event.value) // 32  # long text counts as several
            count += size
        elif kind is yaml.AliasEvent:
            anchor, (size, levels) = None, anchors.get(event.anchor, (0, 0))
            count += size
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append([event.anchor, count, 0])
            anchor, count = None, count + 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, first, inner = opened.pop()
            size, levels = count - first, inner + 1
        else:
            continue
        if anchor:
            anchors[anchor] = size, levels
        if levels:
            opened[-1][2] = max(opened[-1][2], levels)
        if count > MAX_VALUES or len(opened) - 1 + levels > MAX_DEPTH:
            limit = f"{MAX_VALUES} values" if count > MAX_VALUES else f"{MAX_DEPTH} levels"
            return event.start_mark.line + 1, f"more than {limit}, aliases included"
    return None


class _Reader:
    """A builder of `Source`s from parser events, which still have lines and repeated keys."""

    def __init__(self, events: Iterator[Any], numbered: bool) -> None:
        self._events, self._numbered = events, numbered
        self._anchors: dict[str, Source] = {}

    def _at(self, place: Source, event: Any, key: str) -> Source:
        line = event.start_mark.line + 1 if self._numbered else 0
        return Source(None, place.origin, place.folder, line, key)

    def _until(self, end: type) -> Iterator[Any]:
        while not isinstance(event := next(self._events), end):
            yield event

    def value(self, event: Any, place: Source) -> Source:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                place.fail(f"no anchor &{event.anchor} stands before this alias")
            return self._anchors[event.anchor]
        content: Any
        if isinstance(event, yaml.ScalarEvent):
            is_text = event.style or (event.tag or "").endswith(":str")
            content = event.value if is_text else scalar(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            content = [
                self.value(item, self._at(place, item, join(place.key, index)))
                for index, item in enumerate(self._until(yaml.SequenceEndEvent))
            ]
        else:
            content = self._mapping(place)
        value = Source(content, place.origin, place.folder, place.line, place.key)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _mapping(self, place: Source) -> dict[str, Source]:
        lines: dict[str, int] = {}
        content: dict[str, Source] = {}
        for event in self._until(yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                self._at(place, event, place.key).fail("expected a word as a key")
            key_place = self._at(place, event, join(place.key, event.value))
            if len(key_place.key) > MAX_KEY:
                replace(key_place, key=place.key).fail(f"a key of more than {MAX_KEY} characters")
            if event.value in lines:
                key_place.fail(f"duplicate key; it first stands on line {lines[event.value]}")
            lines[event.value] = key_place.line or 1
            content[event.value] = self.value(next(self._events), key_place)
        if (merge := content.pop("<<", None)) is not None:
            for base in merge.content if isinstance(merge.content, list) else [merge]:
                content = base.entries() | content
        return content

    def document(self, place: Source) -> Source:
        found = place
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                value = self.value(event, self._at(place, event, place.key))
                if found.content is not None and value.content is not None:
                    value.fail("a second document; a file holds one")
                found = found if value.content is None else value
        return found


def parse_yaml(text: str, place: Source, numbered: bool = False) -> Source:
    """Parse one YAML document written at `place`. With `numbered`, values keep their lines."""
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        if excess := _excess(yaml.parse(text, Loader=loader)):
            replace(place, line=excess[0] * numbered).fail(excess[1])
        return _Reader(yaml.parse(text, Loader=loader), numbered).document(place)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        line = mark.line + 1 if mark and numbered else 0
        tabs = mark and "\t" in "".join(text.split("\n")[mark.line : mark.line + 1])
        hint = " (indent with spaces, not tabs)" if tabs else ""
        replace(place, line=line).fail(f"not valid YAML: {error.problem}{hint}")
    except (yaml.YAMLError, UnicodeError) as error:
        place.fail(f"not valid YAML: {str(error).splitlines()[0]}")


@lru_cache(maxsize=256)
def _parsed(text: str, origin: str, folder: Path) -> Source:
    return parse_yaml(text, Source(None, origin, folder), numbered=True)


def read_yaml(path: Path) -> Source:
    """Read a YAML file, and refuse an empty one."""
    text = read_text(path).replace("\u00a0", " ")
    parse = _parsed if len(text) < 20_000 else _parsed.__wrapped__  # parts are read again and again
    document = parse(text, str(path), path.absolute().parent)
    if document.content is None:
        document.fail("the file is empty")
    return document


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.Node:
        """Quote text that `scalar` would read as something else."""
        style = None if scalar(text) is text else "'"
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def represent_row(self, items: list[Any]) -> yaml.Node:
        """Write a list of scalars on one line."""
        flat = not any(isinstance(item, list | dict) for item in items)
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=flat)

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(list, _Dumper.represent_row)


def dump_yaml(data: Any) -> str:
    """Return plain values as YAML text, with the keys in their order and no aliases."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


def dump_line(value: Any, quote: str | None = None) -> str:
    """Return a plain value as one line of YAML, with its texts in `quote` marks if given."""

    class LineDumper(_Dumper):
        def represent_text(self, text: str) -> yaml.Node:
            style = quote or (None if scalar(text) is text else "'")
            style = style if text.isprintable() else '"'
            return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    LineDumper.add_representer(str, LineDumper.represent_text)
    LineDumper.add_representer(list, LineDumper.represent_list)
    text = yaml.dump(
        value,
        Dumper=LineDumper,
        default_flow_style=True,
        sort_keys=False,
        allow_unicode=True,
        width=2**30,
    )
    return text.partition("\n")[0].replace("\u00a0", "\\_")  # `read_yaml` would make it a space
