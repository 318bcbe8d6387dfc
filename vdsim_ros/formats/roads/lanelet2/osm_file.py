"""The nodes, ways and relations of an OpenStreetMap XML file, in which Lanelet2 maps are stored."""

from dataclasses import dataclass, field
from pathlib import Path

from vdsim_ros.formats.roads.road_map import MOST_BYTES
from vdsim_ros.formats.xml_file import XmlElement, read_xml

_MOST_NOTES = 5


@dataclass(slots=True, eq=False)
class OsmElement:
    """A node, a way or a relation."""

    id: str
    xml: XmlElement
    tags: dict[str, str]
    """The tags that have a value."""

    def tag_element(self, key: str) -> XmlElement:
        """Return the XML element of one of the `tags`, which knows its line."""
        return next(tag for tag in self.xml.all("tag") if tag.text("k", "") == key)

    def members(self, role: str) -> list[XmlElement]:
        """Return a relation's members that have a role."""
        return [member for member in self.xml.all("member") if member.text("role", "") == role]


@dataclass
class OsmFile:
    """A file's elements by their ids, and notes on what was odd about them."""

    path: Path
    nodes: dict[str, OsmElement] = field(default_factory=dict)
    ways: dict[str, OsmElement] = field(default_factory=dict)
    relations: dict[str, OsmElement] = field(default_factory=dict)
    _notes: dict[str, list[int]] = field(default_factory=dict)

    def way(self, member: XmlElement) -> OsmElement:
        """Return the way that a relation's member refers to, which must exist."""
        if (kind := member.text("type", "way")) != "way":
            member.fail(f"expected a way, got a member of the type {kind!r:.60}")
        if (ref := member.text("ref")) not in self.ways:
            member.fail(f"there is no way {ref:.60}")
        return self.ways[ref]

    def node_ids(self, way: OsmElement) -> tuple[str, ...]:
        """Return the ids of a way's nodes, which must exist."""
        ids = []
        for reference in way.xml.all("nd"):
            if (ref := reference.text("ref")) not in self.nodes:
                reference.fail(f"there is no node {ref:.60}, which way {way.id} needs")
            ids.append(ref)
        return tuple(ids)

    def note(self, element: OsmElement, remark: str) -> None:
        """Record that something about an element was mended or ignored."""
        self._notes.setdefault(remark, []).append(element.xml.line)

    @property
    def warning(self) -> str | None:
        """All notes as one message, or None if there are none."""
        remarks = []
        for remark, lines in list(self._notes.items())[:_MOST_NOTES]:
            others = f" and {len(lines) - 1} more" if len(lines) > 1 else ""
            remarks.append(f"{remark} (line {min(lines)}{others})")
        if len(self._notes) > _MOST_NOTES:
            remarks.append(f"and {len(self._notes) - _MOST_NOTES} more remarks")
        return f"{self.path}: {'; '.join(remarks)}" if remarks else None


def _content(xml: XmlElement) -> list[dict[str, str]]:
    return [xml.attributes, *(child.attributes for child in xml.children)]


def read_osm(path: Path) -> OsmFile:
    """Read a file, leaving out the elements that the editor JOSM has marked as deleted."""
    root = read_xml(path, MOST_BYTES)
    if root.tag != "osm":
        root.fail("expected a Lanelet2 map, which begins with <osm>")
    osm = OsmFile(path)
    tables = {"node": osm.nodes, "way": osm.ways, "relation": osm.relations}
    for xml in root.children:
        if xml.tag not in tables or xml.attributes.get("action") == "delete":
            continue
        tags = {
            tag.attributes.get("k", "").strip(): value
            for tag in xml.children
            if tag.tag == "tag" and (value := tag.attributes.get("v", "").strip())
        }
        element = OsmElement(xml.text("id"), xml, tags)
        first = tables[xml.tag].setdefault(element.id, element)
        if first is not element and _content(first.xml) != _content(xml):
            xml.fail(f"the {xml.tag} at line {first.xml.line} has the id {element.id:.60} too")
    return osm
