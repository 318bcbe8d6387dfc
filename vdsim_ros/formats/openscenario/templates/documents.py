"""Opening OpenSCENARIO files: their version, their kind, and a cache of those that were parsed."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal

from vdsim_ros.errors import InputError
from vdsim_ros.formats.openscenario.templates.parameters import (
    ParameterDeclaration,
    read_declarations,
)
from vdsim_ros.formats.text import MAX_TEXT, MEGABYTE
from vdsim_ros.formats.xml_file import XmlElement, read_xml

FileKind = Literal["scenario", "distribution", "catalog"]
PathGuard = Callable[[Path], Path]
"""Takes a path that a file names, and returns the path to open or raises an error."""

_KINDS: dict[str, FileKind] = {"Catalog": "catalog", "ParameterValueDistribution": "distribution"}
_VERSIONS_READ = "only OpenSCENARIO XML 1.0 to 1.3 is read"
_COARSEST_TIMESTAMP = 2.0
"""For how many seconds a file can change again and keep its time of modification."""


def identity(path: Path) -> Path:
    """Return the path as it is. This guard allows every file."""
    return path


def named_path(element: XmlElement, text: str) -> Path:
    """Return the path that an element names, which is relative to the element's own file."""
    path = element.path.parent / text.strip().replace("\\", "/")
    short = Path(os.path.normpath(path))  # for messages, unless a link makes it another file
    return short if os.path.realpath(short) == os.path.realpath(path) else path


@dataclass
class OpenScenarioFile:
    """A parsed file. The cache shares it, so its elements must never be changed."""

    root: XmlElement
    kind: FileKind

    @cached_property
    def declarations(self) -> dict[str, ParameterDeclaration]:
        """The global parameters."""
        return read_declarations(self.root)


def _parse(path: Path, *_cache_key: int) -> OpenScenarioFile:
    if path.suffix.lower() == ".osc":
        raise InputError(f"{path}: a file of OpenSCENARIO 2 (the DSL); {_VERSIONS_READ}")
    root = read_xml(path, MAX_TEXT)
    if root.tag != "OpenSCENARIO":
        root.fail("not an OpenSCENARIO file, whose root is <OpenSCENARIO>")
    header = root.first("FileHeader") or root.fail("<FileHeader> is missing")
    if header.number("revMajor") != 1:
        version = f"{header.text('revMajor'):.10}.{header.text('revMinor', '0'):.10}"
        header.fail(f"this is OpenSCENARIO {version}; {_VERSIONS_READ}")
    bodies = [child for child in root.children if child.tag in (*_KINDS, "Storyboard")]
    if len(bodies) > 1:
        bodies[1].fail(f"this file already has a <{bodies[0].tag}>, in line {bodies[0].line}")
    return OpenScenarioFile(root, _KINDS.get(bodies[0].tag, "scenario") if bodies else "scenario")


_parse_small = lru_cache(maxsize=64)(_parse)
_parse_large = lru_cache(maxsize=2)(_parse)


def open_file(path: Path) -> OpenScenarioFile:
    """Return a parsed file of any kind, from the cache if the file has not changed."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return _parse(path)  # which gives the cause
    if abs(time.time() - status.st_mtime) < _COARSEST_TIMESTAMP:
        return _parse(path)
    parse = _parse_small if status.st_size < MEGABYTE // 4 else _parse_large
    return parse(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)


def open_scenario(path: Path) -> OpenScenarioFile:
    """Return a parsed file, which must be a scenario."""
    opened = open_file(path)
    if opened.kind != "scenario":
        kind = "parameter distribution" if opened.kind == "distribution" else opened.kind
        opened.root.fail(f"this file is a {kind}, and not a scenario")
    return opened
