"""Finding the other files that a scenario, a map or a scene needs."""

import os
from collections.abc import Iterator
from pathlib import Path

from vdsim_ros.errors import InputError
from vdsim_ros.formats.openscenario.templates.documents import named_path, open_file
from vdsim_ros.formats.xml_file import XmlElement
from vdsim_ros.spec.catalog.index import YAML_SUFFIXES
from vdsim_ros.spec.core.source import PACKAGE_URL, Source
from vdsim_ros.spec.core.yaml_text import read_yaml
from vdsim_ros.spec.scene.projector import PROJECTOR_FILE
from vdsim_ros.spec.scene.scenario import SCENARIO_SUFFIX, ScenarioKeys, resolved_tree

PROSE_KEYS = ("name", "id", "description", "source", "parameters")
"""The keys whose texts never name a file."""
_PATH_ATTRIBUTES = {"ScenarioFile": "filepath", "Directory": "path", "LogicFile": "filepath"}


def played_tree(path: Path) -> XmlElement:
    """Return a scenario, or a distribution's first case, with its catalog entries in place."""
    written = Source(None, str(path)).holding({"file": path})
    return resolved_tree(written, ScenarioKeys(file=str(path)))[0]


def references(root: XmlElement) -> Iterator[tuple[XmlElement, str]]:
    """Yield each element that names a scenario, a catalog folder or a road, with that path."""
    for element in sorted(root.tree(), key=lambda each: each.line):
        if text := element.attributes.get(_PATH_ATTRIBUTES.get(element.tag, ""), ""):
            yield element, text


def file_named_by(value: Source) -> Path | None:
    """Return the file that a value names, or None if the value is no path of an existing file."""
    text = value.content
    if not isinstance(text, str) or text.startswith(PACKAGE_URL) or not {".", "/"} & set(text):
        return None
    if "\0" in text:
        return None
    path = os.path.abspath(value.folder / os.path.expanduser(text))
    return Path(path) if os.path.isfile(path) else None


def files_in(value: Source) -> Iterator[Path]:
    """Yield the existing files that a YAML document names."""
    if isinstance(value.content, dict):
        for key, each in value.content.items():
            yield from () if key in PROSE_KEYS else files_in(each)
    elif isinstance(value.content, list):
        for each in value.content:
            yield from files_in(each)
    elif path := file_named_by(value):
        yield path


def _of_scenario(path: Path) -> Iterator[Path]:
    """Yield a scenario's catalogs and road. If a parameter chooses it, yield all roads there."""
    if (opened := open_file(path)).kind == "catalog":
        return
    written = list(references(opened.root))
    for element, text in written:
        named = named_path(element, text)
        yield from named.glob(f"*{SCENARIO_SUFFIX}") if element.tag == "Directory" else [named]
    try:
        tree = played_tree(path)
    except InputError:  # a template may need its distribution's values, and loading names the rest
        return
    yield from {each.path for each in tree.tree()}
    is_chosen = any(element.tag == "LogicFile" and "$" in text for element, text in written)
    for element, text in references(tree):
        yield (road := named_path(element, text))
        yield from road.parent.glob(f"*{road.suffix}") if is_chosen else ()


def _needed_by(path: Path) -> Iterator[Path]:
    suffix = path.suffix.lower()
    if suffix == SCENARIO_SUFFIX:
        yield from _of_scenario(path)
    elif suffix in YAML_SUFFIXES:
        yield from files_in(read_yaml(path))
    elif suffix == ".osm":
        yield path.with_name(PROJECTOR_FILE)
    elif suffix in (".asc", ".tif", ".tiff"):
        yield from map(path.with_suffix, (".prj", ".PRJ", ".tfw", f"{path.suffix}.aux.xml"))


def with_needed(paths: set[Path]) -> set[Path]:
    """Return these files and all that they need in turn, by their absolute paths."""
    found: set[Path] = set()
    waiting = list(paths)
    while waiting:
        path = Path(os.path.abspath(waiting.pop()))
        if path not in found and os.path.isfile(path):
            found.add(path)
            waiting += _needed_by(path)
    return found
