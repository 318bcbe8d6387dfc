"""The reader of ASAM OpenDRIVE 1.4 to 1.8.

The modules named `opendrive_*` do the steps: `records` and `curves` read a road, `surface` gives
its exact shape, `sampling` chooses its cross-sections, `links` joins its lanes to others, and
`marks` finds its painted lines.
"""

from bisect import bisect
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vdsim_ros.formats.roads.opendrive.curves import SMALL_GAP
from vdsim_ros.formats.roads.opendrive.flaws import MapFlaws
from vdsim_ros.formats.roads.opendrive.links import EndShape, LaneEnd, LaneJoints
from vdsim_ros.formats.roads.opendrive.marks import section_marks
from vdsim_ros.formats.roads.opendrive.records import LaneRecord, RoadRecord
from vdsim_ros.formats.roads.opendrive.sampling import MOST_CROSS_SECTIONS, sample_section
from vdsim_ros.formats.roads.opendrive.surface import CrossSections, SectionSurface
from vdsim_ros.formats.roads.road_map import (
    MOST_BYTES,
    MOST_EXTENT,
    MOST_LANE_METRES,
    NO_LANE,
    Array,
    MapLane,
    RoadMap,
)
from vdsim_ros.formats.xml_file import XmlElement, read_xml

_MOST_SECTIONS = 50_000
_MOST_LANES_ABREAST = 100
_LEAST_WIDTH = 1e-3
"""A lane that is nowhere wider than this, in metres, is left out."""
_FLAT_OBJECTS = ("roadmark", "crosswalk", "parkingspace", "patch", "roadsurface", "wind")
_LOWEST_OBSTACLE, _HEADROOM = 0.1, 2.0


class _SampledSection(NamedTuple):
    surface: SectionSurface
    sections: CrossSections
    rows: list[int]
    """The indices of the lanes that have a width, from right to left."""

    def end(self, row: int, is_end: bool) -> LaneEnd:
        return LaneEnd(self.surface.section, self.surface.lanes[row].number, is_end)


def read_opendrive(path: Path) -> RoadMap:
    """Return the lanes and road marks of an OpenDRIVE file, in the file's own x, y and z."""
    root = read_xml(path, MOST_BYTES)
    _check_format(root)
    _check_stated_size(root)
    flaws = MapFlaws()
    with np.errstate(all="ignore"):  # Whatever overflows is refused for not being finite.
        roads = _read_roads(root, flaws)
        sampled = list(_sample_roads(roads, flaws))
    if not any(section.rows for section in sampled):
        root.fail("it has no lane with a length and a width")
    corners = [
        extreme(section.sections.borders, axis=(0, 1))
        for section in sampled
        for extreme in (np.min, np.max)
    ]
    _check_extent(root, np.array(corners))

    joints = LaneJoints(root, roads, dict(_end_shapes(sampled)), flaws)
    entries = [
        section.end(row, is_end=not along_s)
        for section in sampled
        for row in section.rows
        for along_s in section.surface.lanes[row].directions
    ]
    indices = {entry: index for index, entry in enumerate(entries)}
    lanes = tuple(lane for section in sampled for lane in _lanes(section, indices, joints))
    marks = tuple(mark for part in sampled for mark in section_marks(part.surface, part.sections))
    return RoadMap(path, lanes, marks, flaws.warning(path))


def _check_format(root: XmlElement) -> None:
    if root.tag != "OpenDRIVE":
        root.fail("expected <OpenDRIVE>")
    if (header := root.first("header")) and header.number("revMajor", 1) != 1:
        header.fail(f"revMajor: only OpenDRIVE 1 is read, not {header.text('revMajor')}")
    for tags in ((), ("road",), ("road", "planView"), ("road", "lanes"), ("junction",)):
        if include := root.first(*tags, "include"):
            include.fail("other files are not included; put its content in this file")


def _check_stated_size(root: XmlElement) -> None:
    """Refuse a map whose stated lengths and counts are past the limits."""
    lane_metres = plan_metres = 0.0
    section_count = 0
    for road in root.all("road"):
        end = _length(road)
        for section in sorted(road.all("lanes", "laneSection"), key=lambda e: -e.number("s")):
            lane_count = len([*section.all("left", "lane"), *section.all("right", "lane")])
            if lane_count > _MOST_LANES_ABREAST:
                section.fail(f"more than the limit of {_MOST_LANES_ABREAST} lanes side by side")
            start = min(section.number("s"), end)
            lane_metres += max(end - max(start, 0.0), 0.0) * max(lane_count, 1)
            section_count, end = section_count + 1, start
        plan_metres += sum(map(_length, road.all("planView", "geometry")))
        if max(lane_metres, plan_metres) > MOST_LANE_METRES:
            road.fail(f"the map has more than the limit of {MOST_LANE_METRES / 1000:g} km of lanes")
        if section_count > _MOST_SECTIONS:
            road.fail(f"the map has more than the limit of {_MOST_SECTIONS:,} lane sections")


def _length(element: XmlElement) -> float:
    length = element.number("length")
    if length < -SMALL_GAP:
        element.fail(f"length: expected 0 or more, got {length:g}")
    return length


def _check_extent(root: XmlElement, points: Array) -> None:
    extent = max(float(axis.max()) - float(axis.min()) for axis in points.T[:2])
    if extent > MOST_EXTENT:
        root.fail(
            f"the map is {extent / 1000:.6g} km across, "
            f"more than the limit of {MOST_EXTENT / 1000:g} km"
        )


def _read_roads(root: XmlElement, flaws: MapFlaws) -> dict[str, RoadRecord]:
    roads: dict[str, RoadRecord] = {}
    for element in root.all("road"):
        road = RoadRecord(element, flaws)
        if (first := roads.setdefault(road.id, road)) is not road:
            element.fail(f"id: line {first.element.line} already has a road {road.id!r:.60}")
    ends = [road.reference_line.geometry_ends for road in roads.values() if road.reference_line]
    if ends:
        points = np.concatenate(ends).ravel()
        _check_extent(root, np.column_stack([points.real, points.imag]))
    return roads


def _sample_roads(roads: dict[str, RoadRecord], flaws: MapFlaws) -> Iterator[_SampledSection]:
    allowance = MOST_CROSS_SECTIONS
    for road in roads.values():
        _note_obstacles(road, flaws)
        for section in road.sections:
            if road.reference_line and section.has_length:
                surface = SectionSurface(road, section)
                sections = sample_section(surface, allowance)
                allowance -= sections.width.size
                _note_odd_lanes(surface, sections, flaws)
                rows = np.flatnonzero(sections.width.max(axis=1) > _LEAST_WIDTH)
                yield _SampledSection(surface, sections, [int(row) for row in rows])


def _note_odd_lanes(surface: SectionSurface, sections: CrossSections, flaws: MapFlaws) -> None:
    narrowest = sections.width.min(axis=1)
    runs_backward = ((sections.advance < 0) & (sections.width > _LEAST_WIDTH)).sum(axis=1)
    for lane, width, is_folded in zip(surface.lanes, narrowest, runs_backward, strict=True):
        if width < -SMALL_GAP:
            flaws.note("a lane's negative width is read as 0", lane.element, -width)
        if is_folded and lane.drivable:
            flaws.note("a lane doubles back inside a bend that is too tight for it", lane.element)


def _note_obstacles(road: RoadRecord, flaws: MapFlaws) -> None:
    """Note the solid objects whose origin is on a drivable lane, since vehicles pass through."""
    for thing in road.element.all("objects", "object"):
        try:
            s, t = float(thing.text("s", "")), float(thing.text("t", ""))
            height, base = (float(thing.text(name, "") or 0) for name in ("height", "zOffset"))
            if repeat := thing.first("repeat"):
                s, t = float(repeat.text("s", str(s))), float(repeat.text("tStart", str(t)))
        except ValueError:  # Objects are not read, so a faulty one is no reason to refuse a map.
            continue
        is_in_the_way = height > 0 and base + height > _LOWEST_OBSTACLE and base < _HEADROOM
        is_flat = thing.text("type", "").lower() in _FLAT_OBJECTS
        if is_in_the_way and not is_flat and 0 <= s <= road.length:
            index = bisect(road.sections, s, lo=1, key=lambda section: section.start) - 1
            surface = SectionSurface(road, road.sections[index])
            borders = surface.border_offsets(np.array([s]), np.array([s]))[:, 0]
            for lane, right, left in zip(surface.lanes, borders, borders[1:], strict=False):
                if lane.drivable and right < t < left:
                    flaws.note("an object that stands on a drivable lane is left out", thing)


def _end_shapes(sampled: list[_SampledSection]) -> Iterator[tuple[LaneEnd, EndShape]]:
    for section in sampled:
        cut = section.sections
        for row in section.rows:
            for is_end, place in ((False, (row, 0)), (True, (row, -1))):
                shape = EndShape(cut.centre[place], cut.across[place], max(cut.width[place], 0.0))
                yield section.end(row, is_end), shape


def _span_values(road: RoadRecord, lane: LaneRecord, s: Array) -> tuple[Array, Array]:
    """Return the friction and the speed limit from each cross-section until the next."""
    middles = (s[:-1] + s[1:]) / 2
    middles = np.append(middles, middles[-1])
    own_limit = lane.speed_limit(middles, middles)
    limit = np.where(np.isnan(own_limit), road.speed_limit(middles, middles), own_limit)
    return lane.friction(middles, middles), limit


def _neighbour(
    section: _SampledSection, position: int, along_s: bool, indices: dict[LaneEnd, int]
) -> tuple[int, bool]:
    """Return the index of the lane at a position in `rows`, and whether it opposes `along_s`."""
    if not 0 <= position < len(section.rows):
        return NO_LANE, False
    row = section.rows[position]
    opposes = along_s not in section.surface.lanes[row].directions
    return indices[section.end(row, is_end=along_s == opposes)], opposes


def _lanes(
    section: _SampledSection, indices: dict[LaneEnd, int], joints: LaneJoints
) -> Iterator[MapLane]:
    """Yield a section's lanes. `indices` has each lane's index by the end that traffic enters."""
    road, cut = section.surface.road, section.sections
    offsets = section.surface.centre_offsets(cut.s)
    for position, row in enumerate(section.rows):
        record = section.surface.lanes[row]
        for along_s in record.directions:
            sign = 1 if along_s else -1
            s = cut.s[::sign].copy()
            friction, speed_limit = _span_values(road, record, s)
            left, left_opposes = _neighbour(section, position + sign, along_s, indices)
            right, right_opposes = _neighbour(section, position - sign, along_s, indices)
            onward = joints.onward(section.end(row, is_end=along_s))
            yield MapLane(
                road=road.id,
                number=record.number,
                type=record.type,
                s=s,
                centre=cut.centre[row, ::sign].copy(),
                tangent=sign * cut.tangent[row, ::sign],
                across=sign * cut.across[row, ::sign],
                width=np.maximum(cut.width[row, ::sign], 0.0),
                friction=friction,
                speed_limit=speed_limit,
                drivable=record.drivable,
                carriageway=record.carriageway,
                successors=tuple(sorted(indices[end] for end in onward)),
                left=left,
                right=right,
                left_opposes=left_opposes,
                right_opposes=right_opposes,
                junction=road.junction,
                is_reverse=along_s != record.directions[0],
                line=record.element.line,
                t=offsets[row, ::sign].copy(),
            )
