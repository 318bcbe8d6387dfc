"""Finding the entry that a `<CatalogReference>` names, in a scenario's catalog directories."""

import os
from functools import cached_property
from pathlib import Path
from typing import NoReturn

from vdsim_ros.errors import InputError, unknown
from vdsim_ros.formats.openscenario.templates.documents import PathGuard, open_file
from vdsim_ros.formats.xml_file import XmlElement

MOST_CATALOG_FILES = 1000
"""The limit on the `.xosc` files in one catalog directory."""

_OBJECTS = ("Vehicle", "Pedestrian", "MiscObject")
_ENTRY_TAGS = {
    "ScenarioObject": _OBJECTS,
    "Trailer": _OBJECTS,
    "EntityDistributionEntry": _OBJECTS,
    "ScenarioObjectTemplate": _OBJECTS,
    "ObjectController": ("Controller",),
    "AssignControllerAction": ("Controller",),
    "ControllerDistributionEntry": ("Controller",),
    "EnvironmentAction": ("Environment",),
    "ManeuverGroup": ("Maneuver",),
    "FollowTrajectoryAction": ("Trajectory",),
    "TrajectoryRef": ("Trajectory",),
    "AssignRouteAction": ("Route",),
    "RouteRef": ("Route",),
}
"""The elements that may hold a reference, each with the kinds of entry that may stand there."""


class CatalogDirectories:
    """The catalogs of one scenario. Nothing is opened until the first entry is asked for."""

    def __init__(self, folders: list[Path], guard: PathGuard) -> None:
        self._folders = list(dict.fromkeys(folders))
        self._guard = guard
        self._problems: list[str] = []
        self._found: dict[tuple[str, str, str], XmlElement] = {}

    def entry(self, reference: XmlElement, parent: str, catalog: str, name: str) -> XmlElement:
        """Return the entry as it is written, for a reference whose parent has the given tag."""
        if (parent, catalog, name) not in self._found:
            self._found[parent, catalog, name] = self._search(reference, parent, catalog, name)
        return self._found[parent, catalog, name]

    def _files(self, folder: Path) -> list[Path]:
        allowed = self._guard(folder)
        try:
            names = os.listdir(allowed)
        except OSError as error:
            self._problems.append(f"{folder}: {error.strerror}")
            return []
        names = sorted(name for name in names if name.lower().endswith(".xosc") and name[0] != ".")
        if len(names) > MOST_CATALOG_FILES:
            raise InputError(f"{folder}: more than the limit of {MOST_CATALOG_FILES:,} .xosc files")
        return [self._guard(allowed / name) for name in names]

    @cached_property
    def _catalogs(self) -> list[XmlElement]:
        """The `<Catalog>` of each file. What cannot be read is noted, for when a search fails."""
        catalogs: list[XmlElement] = []
        for folder in self._folders:
            for path in self._files(folder):
                try:
                    catalogs += open_file(path).root.all("Catalog")
                except InputError as error:
                    self._problems.append(str(error))
        return catalogs

    def _search(self, reference: XmlElement, parent: str, catalog: str, name: str) -> XmlElement:
        if parent not in _ENTRY_TAGS:
            reference.fail(f"not allowed in <{parent}>")
        catalogs = [one for one in self._catalogs if one.text("name", "") == catalog]
        # esmini finds a catalog by its file's name, and scenarios that were made for it do too.
        catalogs = catalogs or [one for one in self._catalogs if one.path.stem == catalog]
        if not catalogs:
            known = [one.text("name", "") for one in self._catalogs]
            self._not_found(reference, catalog, name, unknown("catalog", catalog, known))
        entries = [entry for one in catalogs for entry in one.children]
        named = [entry for entry in entries if entry.text("name", "") == name]
        if not named:
            known = [entry.text("name", "") for entry in entries]
            self._not_found(reference, catalog, name, unknown("entry", name, known))
        fitting = [entry for entry in named if entry.tag in _ENTRY_TAGS[parent]]
        if not fitting:
            needed = " or ".join(f"<{tag}>" for tag in _ENTRY_TAGS[parent])
            reference.fail(f"{catalog}/{name} is a <{named[0].tag}>, but <{parent}> needs {needed}")
        first = fitting[0]
        for other in fitting[1:]:
            if other != first:
                places = f"{first.path}:{first.line} and {other.path}:{other.line}"
                reference.fail(f"{catalog}/{name} is defined twice, differently: {places}")
        return first

    def _not_found(self, reference: XmlElement, catalog: str, name: str, cause: str) -> NoReturn:
        searched = ", ".join(map(str, self._folders)) or "none, as <CatalogLocations> names none"
        unread = "".join(f"\n  not read: {problem}" for problem in self._problems[:10])
        reference.fail(
            f"cannot find the entry {name!r} of the catalog {catalog!r}: {cause}"
            f"\n  folders searched: {searched}{unread}"
        )
