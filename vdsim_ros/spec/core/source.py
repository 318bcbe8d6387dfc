"""Values that remember where they were written, through every merge and override."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NoReturn

from vdsim_ros.errors import InputError
from vdsim_ros.folders import home_folder, share_folder
from vdsim_ros.formats.versions import check_version

MAX_DEPTH = 40
SEALED = Path("\0")
"""The folder of a text that came over the network, which may name no file."""

_fence: ContextVar[tuple[Path, ...]] = ContextVar("fence", default=())


@contextmanager
def fenced(*folders: Path) -> Iterator[None]:
    """Meanwhile, no text may name a file outside these, the user's data and the shipped data."""
    known = home_folder(), share_folder() / "catalog", share_folder() / "config"
    token = _fence.set(tuple(Path(os.path.abspath(each)) for each in (*folders, *known)))
    try:
        yield
    finally:
        _fence.reset(token)


@dataclass(frozen=True, slots=True)
class Source:
    """A scalar, or a list or dict of `Source`, with its origin."""

    content: Any
    origin: str
    """A file's name, or whatever else gave the value."""
    folder: Path = Path()
    """What relative paths in it start from."""
    line: int = 0
    key: str = ""

    @property
    def where(self) -> str:
        place = f"{self.origin}:{self.line}" if self.line else self.origin
        return f"{place}: {self.key}" if self.key else place

    def fail(self, problem: str) -> NoReturn:
        raise InputError(f"{self.where}: {problem}") from None

    def plain(self) -> Any:
        if isinstance(self.content, dict):
            return {key: value.plain() for key, value in self.content.items()}
        if isinstance(self.content, list):
            return [item.plain() for item in self.content]
        return self.content

    def entries(self) -> dict[str, "Source"]:
        """The keys of a mapping; none if the value is empty."""
        if not isinstance(self.content, dict | None):
            self.fail(f"expected keys and values, got {describe(self.plain())}")
        return self.content or {}

    def __getitem__(self, key: str) -> "Source":
        """A key's value, which is empty if the key is absent."""
        return self.entries().get(key) or replace(self, content=None, key=join(self.key, key))

    def check_version(self, what: str, known: int) -> None:
        """A document may leave its version out."""
        if (version := self["version"]).content is not None:
            check_version(version.where, what, version.plain(), known)

    def holding(self, content: Any) -> "Source":
        """Another value, as if written in this place."""
        return from_python(content, replace(self, content=None))

    def path(self) -> Path:
        if self.folder == SEALED:
            self.fail(
                f"expected a name from the catalog, got {describe(self.content)}; no file is read"
            )
        if "\0" in str(self.content):
            self.fail(f"expected a name or a file, got {describe(self.content)}")
        path = self.folder / os.path.expanduser(str(self.content))
        if fence := _fence.get():
            path = Path(os.path.abspath(path))  # so that what is opened is what was checked
            if not any(map(path.is_relative_to, fence)):
                self.fail(f"{describe(self.content)} is outside the data folder, and is not read")
        return path

    def merged(self, newer: "Source") -> "Source":
        """Mappings merge key by key; anything else is replaced."""
        if not (isinstance(self.content, dict) and isinstance(newer.content, dict)):
            return newer
        content = dict(self.content)
        for key in newer.content:
            content.pop(key.removesuffix("_deg") if key.endswith("_deg") else f"{key}_deg", None)
        for key, value in newer.content.items():
            content[key] = content[key].merged(value) if key in content else value
        return replace(newer, content=content)

    def with_value(self, keys: Sequence[str], value: "Source") -> "Source":
        """A copy with `value` merged in under a chain of keys and list indices."""
        if not keys:
            return self.merged(value)
        if isinstance(self.content, list):
            if not keys[0].isdecimal() or int(keys[0]) >= len(self.content):
                value.fail(f"expected an index below {len(self.content)}, got {keys[0]!r}")
            items = list(self.content)
            items[int(keys[0])] = items[int(keys[0])].with_value(keys[1:], value)
            return replace(self, content=items)
        base = self if isinstance(self.content, dict) else replace(value, content={})
        inner = base[keys[0]].with_value(keys[1:], value)
        others = base.merged(replace(value, content={keys[0]: inner})).content
        return replace(base, content=others | {keys[0]: inner})

    def leaves(self, prefix: str = "") -> Iterator[tuple[str, "Source"]]:
        """Every value that is not a mapping, under its dotted key."""
        for key, value in self.entries().items():
            if isinstance(value.content, dict):
                yield from value.leaves(join(prefix, key))
            else:
                yield join(prefix, key), value


def join(prefix: str, key: str | int) -> str:
    if isinstance(key, int):
        return f"{prefix}[{key}]"
    return f"{prefix}.{key}" if prefix else key


def describe(value: Any) -> str:
    if value is None:
        return "nothing"
    text = str(value).lower() if isinstance(value, bool) else repr(value)
    return text if len(text) < 60 else f"{text[:56]} ..."


def from_python(value: Any, place: Source, depth: int = 0) -> Source:
    """Wrap dicts, lists, tuples, arrays and paths, as if written at `place`."""
    if isinstance(value, Source):
        return value
    if depth > MAX_DEPTH:
        place.fail(f"more than {MAX_DEPTH} levels")
    if hasattr(value, "tolist"):
        value = value.tolist()

    def child(key: str | int, item: Any) -> Source:
        return from_python(item, replace(place, key=join(place.key, key)), depth + 1)

    if isinstance(value, Mapping):
        value = {str(key): child(str(key), item) for key, item in value.items()}
    elif isinstance(value, list | tuple):
        value = [child(index, item) for index, item in enumerate(value)]
    return replace(place, content=str(value) if isinstance(value, Path) else value)
