"""Turning a scenario into a tree without parameters, expressions or catalog references."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from xml.sax.saxutils import quoteattr

from vdsim_ros.formats.openscenario.templates.catalogs import CatalogDirectories
from vdsim_ros.formats.openscenario.templates.documents import (
    PathGuard,
    identity,
    named_path,
    open_scenario,
)
from vdsim_ros.formats.openscenario.templates.expressions import REFERENCE, literal
from vdsim_ros.formats.openscenario.templates.parameters import (
    GivenValue,
    ParameterDeclaration,
    ParameterScope,
    bare_name,
    listed,
    read_assignments,
    read_declarations,
)
from vdsim_ros.formats.text import MAX_TEXT, MEGABYTE
from vdsim_ros.formats.xml_file import MOST_DEPTH, XmlElement

MOST_RESOLVED_ELEMENTS = 300_000
"""The limit on a scenario's elements, with every catalog entry counted at each of its uses."""

_NO_VALUES: Mapping[str, GivenValue] = {}


def _checked_scope(
    declarations: Mapping[str, ParameterDeclaration],
    given: Mapping[str, GivenValue],
    outer: ParameterScope | None,
) -> ParameterScope:
    """Return a scope whose constraints hold and whose parameters all have values."""
    scope = ParameterScope(declarations, given, outer)
    if violations := scope.violations():
        raise violations[0]
    for name in declarations:
        scope.value(name)
    return scope


class _Resolver:
    """Copies the elements of one scenario, and resolves each as it goes."""

    def __init__(self, catalogs: CatalogDirectories) -> None:
        self._catalogs = catalogs
        self._count = 0
        self._open_entries: list[tuple[str, dict[str, str]]] = []
        """The catalog entries that are being copied, outermost first, with their assignments."""

    def copy(self, element: XmlElement, scope: ParameterScope, depth: int) -> XmlElement:
        """Return an element's copy. `scope` already has the element's own declarations."""
        self._count_in(element, 1, depth)
        attributes = element.attributes.copy()
        for name, text in element.attributes.items():
            if "$" in text:
                attributes[name] = self._attribute(element, name, scope)
        children = []
        for child in element.children:
            if child.tag == "CatalogReference":
                children.append(self._entry(child, element.tag, scope, depth + 1))
            elif child.tag == "ParameterDeclarations":
                children.append(self._declarations(child, scope, depth + 1))
            elif child.tag != "CatalogLocations":
                children.append(self.copy(child, self._scope_of(child, scope), depth + 1))
        return XmlElement(element.tag, attributes, element.path, element.line, children)

    def _count_in(self, element: XmlElement, count: int, depth: int) -> None:
        self._count += count
        if self._count > MOST_RESOLVED_ELEMENTS:
            limit = f"{MOST_RESOLVED_ELEMENTS:,} elements"
        elif depth > MOST_DEPTH:
            limit = f"{MOST_DEPTH} levels"
        else:
            return
        chain = " -> ".join(dict.fromkeys(label for label, _ in self._open_entries))
        element.fail(f"the scenario grows past the limit of {limit}{chain and ', in '}{chain}")

    @staticmethod
    def _scope_of(element: XmlElement, outer: ParameterScope) -> ParameterScope:
        for child in element.children:
            if child.tag == "ParameterDeclarations":
                return _checked_scope(read_declarations(element), _NO_VALUES, outer)
        return outer

    @staticmethod
    def _attribute(element: XmlElement, name: str, scope: ParameterScope) -> str:
        if name == "parameterRef" and not element.text(name).startswith(("${", "$$")):
            return bare_name(element, name)
        if element.tag == "FileHeader" and not (
            REFERENCE.fullmatch(element.text(name)) or element.text(name).startswith("${")
        ):
            return element.attributes[name]  # prose may begin with a dollar sign
        return scope.attribute(element, name)

    def _declarations(self, block: XmlElement, scope: ParameterScope, depth: int) -> XmlElement:
        children, count = [], 1
        for element in block.children:
            name, type_name, _, groups, _ = scope.declarations[bare_name(element, "name")]
            final = {"name": name, "parameterType": type_name, "value": literal(scope.value(name))}
            children.append(XmlElement(element.tag, final, element.path, element.line))
            count += 1 + sum(map(len, groups))
        self._count_in(block, count, depth + bool(children))
        return XmlElement(block.tag, {}, block.path, block.line, children)

    def _entry(
        self, reference: XmlElement, parent: str, scope: ParameterScope, depth: int
    ) -> XmlElement:
        """Return the resolved entry. It sees the scope of the reference behind its own."""
        catalog = scope.attribute(reference, "catalogName").strip()
        entry_name = scope.attribute(reference, "entryName").strip()
        entry = self._catalogs.entry(reference, parent, catalog, entry_name)
        label, given = f"{catalog}/{entry_name}", {}
        for block in reference.children and listed(reference, "ParameterAssignments"):
            if block is not reference.children[0]:
                block.fail("a reference may have only one of these")
            for name, assignment in read_assignments(block).items():
                where = f"{assignment.where} for {label}"
                given[name] = GivenValue(scope.attribute(assignment, "value"), where)
        # An entry may hold itself with other values, as a trailer does that names the next one.
        use = label, {name: value.text for name, value in given.items()}
        if use in self._open_entries:
            circle = [*self._open_entries[self._open_entries.index(use) :], use]
            reference.fail(f"circular reference: {' -> '.join(label for label, _ in circle)}")
        self._open_entries.append(use)
        resolved = self.copy(entry, _checked_scope(read_declarations(entry), given, scope), depth)
        self._open_entries.pop()
        return resolved


def resolve_scenario(
    path: Path, values: Mapping[str, GivenValue] = _NO_VALUES, guard: PathGuard = identity
) -> XmlElement:
    """Return a new tree of a scenario, with literal attributes and its catalog entries in place.

    `values` replace those of global parameters. `guard` sees each catalog directory and catalog
    file before it is opened. Every element keeps the file and the line where it was written.
    `<CatalogLocations>` is dropped, while declarations stay, with their final values and without
    constraints. A value that breaks a constraint raises `ConstraintViolation`.
    """
    scenario = open_scenario(path)
    scope = _checked_scope(scenario.declarations, values, None)
    folders = [
        named_path(directory, scope.attribute(directory, "path"))
        for locations in scenario.root.all("CatalogLocations")
        for location in locations.children
        for directory in location.all("Directory")
    ]
    return _Resolver(CatalogDirectories(folders, guard)).copy(scenario.root, scope, 1)


def declared_parameters(path: Path) -> list[str]:
    """Return the names of a scenario's global parameters, in the file's order."""
    return list(open_scenario(path).declarations)


def _xml_lines(element: XmlElement, indent: str) -> Iterator[str]:
    attributes = "".join(f" {name}={quoteattr(text)}" for name, text in element.attributes.items())
    yield f"{indent}<{element.tag}{attributes}{'' if element.children else '/'}>\n"
    if element.children:
        for child in element.children:
            yield from _xml_lines(child, indent + " ")
        yield f"{indent}</{element.tag}>\n"


def as_xml(root: XmlElement) -> str:
    """Return a resolved tree as the text of a file that resolves to an equal tree by itself."""
    lines = ['<?xml version="1.0" encoding="UTF-8"?>\n']
    size = len(lines[0])
    for line in _xml_lines(root, ""):
        size += len(line.encode())
        if size > MAX_TEXT:
            root.fail(f"once resolved, larger than the limit of {MAX_TEXT // MEGABYTE} MB")
        lines.append(line)
    return "".join(lines)
