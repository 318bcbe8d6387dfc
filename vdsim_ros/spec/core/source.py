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
"""The `folder` of a text that came over the network. Such a text may name no file."""
PACKAGE_URL = "package://vdsim_ros/"
"""The start of a shipped file's path, as ROS writes it. It holds wherever we are installed."""

_fence: ContextVar[tuple[Path, ...]] = ContextVar("fence", default=())


@contextmanager
def fenced(*folders: Path) -> Iterator[None]:
    """Within this block, refuse paths outside `folders`, the user's data and the shipped data."""
    known = home_folder(), share_folder() / "catalog", share_folder() / "config"
    token = _fence.set(tuple(Path(os.path.abspath(each)) for each in (*folders, *known)))
    try:
        yield
    finally:
        _fence.reset(token)


def portable_path(path: Path) -> str:
    """Return a shipped file's `PACKAGE_URL`, and any other file's absolute path."""
    full, share = Path(os.path.abspath(path)), share_folder()
    if any(full.is_relative_to(share / each) for each in ("catalog", "config")):
        return PACKAGE_URL + full.relative_to(share).as_posix()
    return str(path.absolute())


@dataclass(frozen=True, slots=True)
class Source:
    """A scalar, or a list or dict of `Source`, with the place where it was written."""

    content: Any
    origin: str
    """The name of the file, or of whatever else gave the value, such as a flag."""
    folder: Path = Path()
    """The folder from which relative paths in the value start."""
    line: int = 0
    key: str = ""

    @property
    def where(self) -> str:
        """Return `file:line: key`, as messages begin."""
        place = f"{self.origin}:{self.line}" if self.line else self.origin
        return f"{place}: {self.key}" if self.key else place

    def fail(self, problem: str) -> NoReturn:
        """Raise an `InputError` that names this place."""
        raise InputError(f"{self.where}: {problem}") from None

    def plain(self) -> Any:
        """Return the value as plain dicts, lists and scalars."""
        if isinstance(self.content, dict):
            return {key: value.plain() for key, value in self.content.items()}
        if isinstance(self.content, list):
            return [item.plain() for item in self.content]
        return self.content

    def entries(self) -> dict[str, "Source"]:
        """Return a mapping's entries, or none for an empty value. Refuse any other value."""
        if not isinstance(self.content, dict | None):
            self.fail(f"expected keys and values, got {describe(self.plain())}")
        return self.content or {}

    def __getitem__(self, key: str) -> "Source":
        """Return a key's value, whose content is None if the key is absent."""
        return self.entries().get(key) or replace(self, content=None, key=join(self.key, key))

    def check_version(self, what: str, known: int) -> None:
        """Check a document's `version` against the `known` one. It may be left out."""
        if (version := self["version"]).content is not None:
            check_version(version.where, what, version.plain(), known)

    def holding(self, content: Any) -> "Source":
        """Return `content` as if it were written in this place."""
        return from_python(content, replace(self, content=None))

    def path(self) -> Path:
        """Return the value as a path from `folder`, unless `SEALED` or `fenced` forbids it."""
        if self.folder == SEALED:
            self.fail(
                f"expected a name from the catalog, got {describe(self.content)}; no file is read"
            )
        if "\0" in str(self.content):
            self.fail(f"expected a name or a file, got {describe(self.content)}")
        path = self.folder / os.path.expanduser(str(self.content))
        if str(self.content).startswith(PACKAGE_URL):
            path = share_folder() / self.content.removeprefix(PACKAGE_URL)
        if fence := _fence.get():
            path = Path(os.path.abspath(path))  # so that what is opened is what was checked
            if not any(map(path.is_relative_to, fence)):
                self.fail(f"{describe(self.content)} is outside the data folder, and is not read")
        return path

    def merged(self, newer: "Source") -> "Source":
        """Return this value with `newer` laid over it.

        Mappings merge key by key, and anything else is replaced. A key in degrees replaces its twin
        in radians, and the other way round.
        """
        if not (isinstance(self.content, dict) and isinstance(newer.content, dict)):
            return newer
        content = dict(self.content)
        for key in newer.content:
            content.pop(twin_of(key), None)
        for key, value in newer.content.items():
            content[key] = content[key].merged(value) if key in content else value
        return replace(newer, content=content)

    def with_value(self, keys: Sequence[str], value: "Source") -> "Source":
        """Return a copy with `value` merged in under a chain of keys and list indices."""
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
        """Yield every value that is not a mapping, with its dotted key."""
        for key, value in self.entries().items():
            if isinstance(value.content, dict):
                yield from value.leaves(join(prefix, key))
            else:
                yield join(prefix, key), value


def join(prefix: str, key: str | int) -> str:
    """Append a key or a list index to a dotted key."""
    if isinstance(key, int):
        return f"{prefix}[{key}]"
    return f"{prefix}.{key}" if prefix else key


def twin_of(key: str) -> str:
    """Return the name in degrees of a key in radians, or the other way round."""
    return key.removesuffix("_deg") if key.endswith("_deg") else f"{key}_deg"


def describe(value: Any) -> str:
    """Return a value as a short text for a message."""
    if value is None:
        return "nothing"
    text = str(value).lower() if isinstance(value, bool) else repr(value)
    return text if len(text) < 60 else f"{text[:56]} ..."


def from_python(value: Any, place: Source, depth: int = 0) -> Source:
    """Wrap dicts, lists, tuples, arrays and paths, as if they were written at `place`."""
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
