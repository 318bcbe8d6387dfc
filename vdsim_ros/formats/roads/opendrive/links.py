"""Which ends of an OpenDRIVE file's lanes are joined.

A file may state a link on either of its sides, or on both. Here each becomes a joint between two
lane ends that has no direction, and traffic passes it whichever way the two lanes run.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from vdsim_ros.formats.roads.opendrive.curves import SMALL_GAP, WIDEST_GAP
from vdsim_ros.formats.roads.opendrive.flaws import MapFlaws
from vdsim_ros.formats.roads.opendrive.records import (
    LaneRecord,
    LaneSection,
    RoadRecord,
    keyword,
    whole_number,
)
from vdsim_ros.formats.roads.road_map import Array
from vdsim_ros.formats.xml_file import XmlElement

_LINK_TAGS = {False: "predecessor", True: "successor"}
_NARROWEST_USED = 0.5
"""No traffic passes a lane's end that is narrower than this, in metres."""
_VIRTUAL = "a link into the middle of a road, as in a virtual junction, is not followed"


class SectionEnd(NamedTuple):
    """One end of a lane section."""

    section: LaneSection
    is_end: bool
    """Whether it is the end with the greater `s`."""

    def lane(self, number: int) -> "LaneEnd":
        """Return this end of one of the section's lanes."""
        return LaneEnd(self.section, number, self.is_end)


class LaneEnd(NamedTuple):
    """One end of a lane of a lane section."""

    section: LaneSection
    number: int
    is_end: bool

    @property
    def record(self) -> LaneRecord:
        """The lane."""
        return self.section.lanes[self.number]


class EndShape(NamedTuple):
    """The cross-section at a lane's end."""

    centre: Array
    across: Array
    width: float

    def gap_to(self, other: "EndShape") -> float:
        """Return how far this end must move for the narrower of the two to lie within the wider."""
        step = other.centre - self.centre
        slack = abs(self.width - other.width) / 2
        sideways = max(-slack, min(slack, float(step @ self.across)))
        return math.hypot(*(step - sideways * self.across))


def _road_end(road: RoadRecord, is_end: bool) -> SectionEnd:
    return SectionEnd(road.sections[-1 if is_end else 0], is_end)


def _nearest_ends(
    road: RoadRecord, ends: list[bool], other: RoadRecord, other_ends: list[bool]
) -> tuple[SectionEnd, SectionEnd]:
    """Return the two ends that are closest, for a link that leaves open which it means."""

    def point(of: RoadRecord, is_end: bool) -> complex:
        s = np.array([of.length if is_end else 0.0])
        return complex(of.reference_line(s, s)[0].point[0]) if of.reference_line else 0j

    pairs = list(product(ends, other_ends))
    if len(pairs) > 1:
        pairs.sort(key=lambda pair: abs(point(road, pair[0]) - point(other, pair[1])))
    return _road_end(road, pairs[0][0]), _road_end(other, pairs[0][1])


def _contact_ends(link: XmlElement) -> list[bool]:
    """Return the ends of the other road that a link or a connection may mean."""
    if not link.text("contactPoint", ""):
        return [False, True]
    return [keyword(link, "contactPoint", ("start", "end")) == "end"]


class LaneJoints:
    """The joints between the ends of a file's lanes."""

    def __init__(
        self,
        root: XmlElement,
        roads: dict[str, RoadRecord],
        shapes: dict[LaneEnd, EndShape],
        flaws: MapFlaws,
    ) -> None:
        """Read the links. `shapes` has the ends of the lanes that have a length and a width."""
        self._roads, self._shapes, self._flaws = roads, shapes, flaws
        self._road_ids = {section: road.id for road in roads.values() for section in road.sections}
        self._junctions = {junction.text("id") for junction in root.all("junction")}
        self._junctions_with_roads = {road.junction for road in roads.values()}
        self._joints: dict[LaneEnd, dict[LaneEnd, XmlElement]] = defaultdict(dict)
        self._meetings: dict[tuple[SectionEnd, SectionEnd], XmlElement] = {}
        self._missing_lanes: list[tuple[LaneEnd, LaneEnd, XmlElement]] = []

        stated: dict[SectionEnd, SectionEnd] = {}
        for road in roads.values():
            for before, after in pairwise(road.sections):
                here, there = SectionEnd(before, True), SectionEnd(after, False)
                stated[here], stated[there] = there, here
                self._meetings[here, there] = after.element
            stated.update(self._road_links(road))
        for here, there in (self._implied_links(stated) | stated).items():
            self._read_lane_links(here, there)
        for junction in root.all("junction"):
            self._read_junction(junction)
        for end, missing, link in self._missing_lanes:
            self._report_missing_lane(end, missing, link)
        for (here, there), element in self._meetings.items():
            self._join_unlinked_lanes(here, there, element)

    def onward(self, end: LaneEnd) -> Iterator[LaneEnd]:
        """Yield the ends by which traffic that leaves by `end` enters other lanes."""
        for other, link in self._joined(end):
            is_driven = self._is_used(end) and self._is_used(other)
            if (not other.is_end) not in other.record.directions:
                if is_driven and len(end.record.directions) == 1:
                    self._flaws.note("a link between opposing lanes is not followed", link)
                continue
            gap = self._shapes[end].gap_to(self._shapes[other])
            if gap <= WIDEST_GAP:
                yield other
            if is_driven and gap > WIDEST_GAP:
                self._flaws.note("a link between lanes that do not meet is not followed", link, gap)
            elif is_driven and gap > SMALL_GAP:
                self._flaws.note("linked lanes meet with a gap", link, gap)

    def _joined(self, end: LaneEnd) -> Iterator[tuple[LaneEnd, XmlElement]]:
        """Yield the ends that are joined to one, through lanes that have no length or width."""
        waiting, seen = [end], {end}
        while waiting:
            for other, link in self._joints[waiting.pop()].items():
                if other not in seen:
                    seen.add(other)
                    if other in self._shapes:
                        yield other, link
                    else:
                        waiting.append(other._replace(is_end=not other.is_end))

    def _is_used(self, end: LaneEnd) -> bool:
        """Return whether motor traffic can pass a lane's end."""
        shape = self._shapes.get(end)
        return shape is not None and shape.width >= _NARROWEST_USED and end.record.drivable

    def _has_traffic(self, end: SectionEnd) -> bool:
        return any(self._is_used(end.lane(number)) for number in end.section.lanes)

    def _broken(self, link: XmlElement, problem: str, misroutes: bool) -> None:
        if misroutes:
            link.fail(problem)
        self._flaws.note("a link to something that does not exist is ignored", link)

    def _leads_into(self, end: LaneEnd, there: SectionEnd) -> bool:
        """Return whether a lane's end is joined to any lane at an end of a section."""
        return any((other.section, other.is_end) == there for other in self._joints[end])

    def _report_missing_lane(self, end: LaneEnd, missing: LaneEnd, link: XmlElement) -> None:
        problem = (
            f"road {self._road_ids[missing.section]} has no lane {missing.number} "
            f"in its section at s = {missing.section.start:g}"
        )
        if not self._is_used(end):
            misroutes = False
        elif end.is_end in end.record.directions:  # Traffic leaves the lane here.
            misroutes = not self._leads_into(end, SectionEnd(missing.section, missing.is_end))
        else:
            misroutes = not self._joints[end]
        self._broken(link, problem, misroutes)

    def _join(self, end: LaneEnd, other: LaneEnd, link: XmlElement) -> None:
        for named, naming in ((other, end), (end, other)):
            if named.number not in named.section.lanes:
                self._missing_lanes.append((naming, named, link))
                return
        self._joints[end].setdefault(other, link)
        self._joints[other].setdefault(end, link)

    def _road_links(self, road: RoadRecord) -> Iterator[tuple[SectionEnd, SectionEnd]]:
        """Yield each end of a road that names another road, with that road's end."""
        for is_end, tag in _LINK_TAGS.items():
            link = road.element.first("link", tag)
            if link is None or not link.attributes:
                continue
            kind, name = keyword(link, "elementType", ("road", "junction")), link.text("elementId")
            if name not in (self._roads if kind == "road" else self._junctions):
                # SUMO names a junction at a dead end, and writes neither it nor any road in it.
                is_dead_end = kind == "junction" and name not in self._junctions_with_roads
                misroutes = self._has_traffic(_road_end(road, is_end)) and not is_dead_end
                self._broken(link, f"there is no {kind} {name!r:.60}", misroutes)
            elif "elementS" in link.attributes and "contactPoint" not in link.attributes:
                self._flaws.note(_VIRTUAL, link)
            elif kind == "road":
                ends = _nearest_ends(road, [is_end], self._roads[name], _contact_ends(link))
                self._meetings[ends] = link
                yield ends

    @staticmethod
    def _implied_links(stated: dict[SectionEnd, SectionEnd]) -> dict[SectionEnd, SectionEnd]:
        """Return the way back from each end that exactly one other end names."""
        named_by = defaultdict(list)
        for here, there in stated.items():
            named_by[there].append(here)
        return {there: ends[0] for there, ends in named_by.items() if len(ends) == 1}

    def _read_lane_links(self, here: SectionEnd, there: SectionEnd) -> None:
        road = self._roads[self._road_ids[here.section]]
        if here == _road_end(road, here.is_end) and here.is_end in self._ends_at_junction(road):
            return  # The junction's connections say where these lanes lead.
        for number, lane in here.section.lanes.items():
            goes_on = there.section is not here.section and there.section.lanes.get(number) is lane
            if goes_on and (here.section.start <= there.section.start) == here.is_end:
                self._join(here.lane(number), there.lane(number), lane.element)
                continue
            for link in lane.element.all("link", _LINK_TAGS[here.is_end]):
                self._join(here.lane(number), there.lane(whole_number(link, "id")), link)

    @staticmethod
    def _ends_at_junction(road: RoadRecord, junction: str | None = None) -> list[bool]:
        """Return the ends of a road that name this junction, or by default any junction."""
        return [
            is_end
            for is_end, tag in _LINK_TAGS.items()
            if (link := road.element.first("link", tag))
            and link.text("elementType", "").lower() == "junction"
            and junction in (None, link.text("elementId"))
        ]

    def _read_junction(self, junction: XmlElement) -> None:
        if grid := junction.first("elevationGrid"):
            self._flaws.note("the heights of an <elevationGrid> are left out", grid)
        for connection in junction.all("connection"):
            if "virtual" in (junction.text("type", ""), connection.text("type", "")):
                self._flaws.note(_VIRTUAL, connection)
            else:
                self._read_connection(connection, junction.text("id"))

    def _read_connection(self, connection: XmlElement, junction: str) -> None:
        onto = "linkedRoad" if "linkedRoad" in connection.attributes else "connectingRoad"
        names = connection.text("incomingRoad"), connection.text(onto)
        incoming, connecting = map(self._roads.get, names)
        if incoming is None or connecting is None:
            missing = names[0] if incoming is None else names[1]
            misroutes = self._connects_traffic(connection, incoming, connecting)
            self._broken(connection, f"there is no road {missing!r:.60}", misroutes)
            return
        ends = self._ends_at_junction(incoming, junction) or [False, True]
        here, there = _nearest_ends(incoming, ends, connecting, _contact_ends(connection))
        self._meetings[here, there] = connection
        for link in connection.all("laneLink"):
            source, target = whole_number(link, "from"), whole_number(link, "to")
            self._join(here.lane(source), there.lane(target), link)

    @staticmethod
    def _connects_traffic(
        connection: XmlElement, incoming: RoadRecord | None, connecting: RoadRecord | None
    ) -> bool:
        """Return whether a connection concerns a drivable lane of the one road that exists."""
        road, side = (incoming, "from") if incoming else (connecting, "to")
        numbers = {whole_number(link, side) for link in connection.all("laneLink")}
        return road is not None and any(
            lane.drivable and (number in numbers or not numbers)
            for section in (road.sections[0], road.sections[-1])
            for number, lane in section.lanes.items()
        )

    def _join_unlinked_lanes(self, here: SectionEnd, there: SectionEnd, link: XmlElement) -> None:
        """Join the lanes that line up, where two sections meet with no lane link at all."""
        ends = [here.lane(number) for number in here.section.lanes]
        others = [there.lane(number) for number in there.section.lanes]
        if any(self._leads_into(end, there) for end in ends):
            return
        for end, other in product(filter(self._is_used, ends), filter(self._is_used, others)):
            if math.dist(self._shapes[end].centre, self._shapes[other].centre) <= SMALL_GAP:
                self._join(end, other, link)
                self._flaws.note("lanes that line up but have no link are joined", link)
