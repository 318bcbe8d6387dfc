"""Finding the other files that a scenario, a map or a scene needs."""

import os
from collections.abc import Iterator
from pathlib import Path

from vdsim_ros.errors import InputError
from vdsim_ros.formats.openscenario.templates.documents import named_path, open_file
from vdsim_ros.formats.xml_file import XmlElement
from vdsim_ros.spec.catalog.index import YAML_SUFFIXES
from vdsim_ros.spec.catalog.references import DocumentKind, references
from vdsim_ros.spec.core.source import Source
from vdsim_ros.spec.core.yaml_text import read_yaml
from vdsim_ros.spec.scene.projector import PROJECTOR_FILE
from vdsim_ros.spec.scene.scenario import SCENARIO_SUFFIX, ScenarioKeys, resolved_tree

_PATH_ATTRIBUTES = {"ScenarioFile": "filepath", "Directory": "path", "LogicFile": "filepath"}


def played_tree(path: Path) -> XmlElement:
    """Return a scenario, or a distribution's first case, with its catalog entries in place."""
    written = Source(None, str(path)).holding({"file": path})
    return resolved_tree(written, ScenarioKeys(file=str(path)))[0]


def named_paths(root: XmlElement) -> Iterator[tuple[XmlElement, str]]:
    """Yield each element that names a scenario, a catalog folder or a road, with that path."""
    for element in sorted(root.tree(), key=lambda each: each.line):
        if text := element.attributes.get(_PATH_ATTRIBUTES.get(element.tag, ""), ""):
            yield element, text


def files_in(document: object, kind: DocumentKind, folder: Path) -> set[Path]:
    """Return the paths that a YAML document in `folder` names, whether they exist or not."""
    return {each.path(folder) for each in references(document, kind) if each.id is None}


def _of_scenario(path: Path) -> Iterator[Path]:
    """Yield a scenario's catalogs and road. If a parameter chooses it, yield all roads there."""
    if (opened := open_file(path)).kind == "catalog":
        return
    written = list(named_paths(opened.root))
    for element, text in written:
        named = named_path(element, text)
        yield from named.glob(f"*{SCENARIO_SUFFIX}") if element.tag == "Directory" else [named]
    try:
        tree = played_tree(path)
    except InputError:  # a template may need its distribution's values, and loading names the rest
        return
    yield from {each.path for each in tree.tree()}
    is_chosen = any(element.tag == "LogicFile" and "$" in text for element, text in written)
    for element, text in named_paths(tree):
        yield (road := named_path(element, text))
        yield from road.parent.glob(f"*{road.suffix}") if is_chosen else ()


def _needed_by(path: Path) -> Iterator[Path]:
    suffix = path.suffix.lower()
    if suffix == SCENARIO_SUFFIX:
        yield from _of_scenario(path)
    elif suffix in YAML_SUFFIXES:
        yield from files_in(read_yaml(path).plain(), "upload", path.parent)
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
