"""An OpenDRIVE `<road>` as checked records, with every place given as the road's `s`."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from vdsim_ros.formats.roads.opendrive.curves import (
    SHORTEST_PIECE,
    WIDEST_GAP,
    PiecewiseCubic,
    ReferenceLine,
)
from vdsim_ros.formats.roads.opendrive.flaws import MapFlaws
from vdsim_ros.formats.xml_file import XmlElement

_RAMPS = {"entry", "exit", "onramp", "offramp", "connectingramp", "mwyentry", "mwyexit"}
_DRIVABLE = _RAMPS | {"driving", "bidirectional", "sliplane", "bus", "taxi", "hov"}
_PAVED_EDGES = {"shoulder", "stop", "parking", "border"}
_CARRIAGEWAY = _DRIVABLE | _PAVED_EDGES | {"restricted", "biking", "shared", "roadworks", "tram"}
_SPECIAL = {"special1", "special2", "special3"}
_OTHER_TYPES = _SPECIAL | {"none", "sidewalk", "walking", "curb", "median", "rail"}
_SPEED_UNITS = {"m/s": 1.0, "km/h": 1 / 3.6, "mph": 0.44704}
_UNREAD_HEIGHTS = (("lateralProfile", "crossSectionSurface"), ("surface", "CRG"))


def whole_number(element: XmlElement, name: str) -> int:
    """Return an attribute that must be a whole number, such as a lane's id."""
    value = element.number(name)
    if not value.is_integer():
        element.fail(f"{name}: expected a whole number, got {value}")
    return int(value)


def keyword(element: XmlElement, name: str, words: tuple[str, ...]) -> str:
    """Return which of the `words` an attribute is, in any letter case. The first is the default."""
    written = element.text(name, "") or words[0]
    for word in words:
        if word.lower() == written.lower():
            return word
    element.fail(f"{name}: expected one of {', '.join(words)}, got {written!r:.60}")


def _is_true(element: XmlElement, name: str) -> bool:
    return keyword(element, name, ("false", "true", "0", "1")) in ("true", "1")


def _steps(rows: Iterable[tuple[float, float]], before: float) -> PiecewiseCubic:
    """Return the function that keeps each row's value from that row's start on."""
    return PiecewiseCubic(((start, value, 0.0, 0.0, 0.0) for start, value in rows), before)


def _speed_limit(speed: XmlElement | None, flaws: MapFlaws) -> float:
    if speed is None or speed.text("max").lower() in ("no limit", "undefined"):
        return math.inf
    limit = speed.number("max") * _SPEED_UNITS[keyword(speed, "unit", tuple(_SPEED_UNITS))]
    if limit <= 0:
        flaws.note("a speed limit of 0 or less is read as no limit", speed)
        return math.inf
    return limit


def _friction(material: XmlElement, flaws: MapFlaws) -> float:
    friction = material.number("friction", 1.0)
    if friction < 0:
        material.fail(f"friction: expected 0 or more, got {friction}")
    if friction == 0:
        flaws.note("a friction of 0 is read as 1", material)  # Exporters write it for "unknown".
        return 1.0
    return friction


class LaneRecord:
    """One `<lane>` other than the centre lane."""

    def __init__(
        self, element: XmlElement, start: float, keeps_left: bool, flaws: MapFlaws
    ) -> None:
        self.element, self.start = element, start
        self.number = whole_number(element, "id")
        self.type = element.text("type", "none")
        use = self.type.lower()
        self.drivable, self.carriageway = use in _DRIVABLE, use in _CARRIAGEWAY
        if not self.carriageway and use not in _OTHER_TYPES:
            flaws.note("a lane of an unknown type is not driven on", element)
        self.is_level = _is_true(element, "level")

        self.has_border = bool(element.first("border") and not element.first("width"))
        records = list(element.all("border" if self.has_border else "width"))
        if not records and self.drivable:
            flaws.note("a lane with neither a width nor a border is left out", element)
        self.extent = PiecewiseCubic.read(records, "sOffset", start)
        """The width, or if `has_border` the outer border's `t`, or on the right perhaps -`t`."""

        direction = keyword(element, "direction", ("standard", "reversed", "both"))
        along_s = ((self.number > 0) == keeps_left) != (direction == "reversed")
        both_ways = direction == "both" or use == "bidirectional"
        self.directions = (along_s, not along_s) if both_ways else (along_s,)
        """For each way in which the lane is driven, whether that is toward greater `s`."""

        frictions = (
            (start + material.number("sOffset", 0.0), _friction(material, flaws))
            for material in element.all("material")
        )
        self.friction = _steps(frictions, 1.0)
        limits = (
            (start + speed.number("sOffset", 0.0), _speed_limit(speed, flaws))
            for speed in element.all("speed")
        )
        self.speed_limit = _steps(limits, math.nan)
        """The lane's own limit, or NaN where the road's applies."""


@dataclass(eq=False)
class LaneSection:
    """The lanes of a road between two values of `s`."""

    element: XmlElement
    start: float
    end: float
    lanes: dict[int, LaneRecord]
    """The lanes by id, from right to left as one looks along `s`.

    A lane that goes on beside a `singleSide` section is the same record as in the section before.
    """

    @property
    def has_length(self) -> bool:
        """Whether the section is long enough to have cross-sections."""
        return self.end - self.start >= SHORTEST_PIECE


class RoadRecord:
    """One `<road>`."""

    def __init__(self, element: XmlElement, flaws: MapFlaws) -> None:
        self.element = element
        self.id = element.text("id")
        self.length = element.number("length")
        junction = element.text("junction", "")
        self.junction = None if junction in ("", "-1") else junction
        self.sections = self._read_sections(flaws)
        plan_length = sum(piece.number("length") for piece in element.all("planView", "geometry"))
        # SUMO gives a road of no length a length of 0.1 m.
        is_point = min(self.length, plan_length) < SHORTEST_PIECE and self.length <= WIDEST_GAP
        self.reference_line = None if is_point else ReferenceLine(element, flaws)
        self.elevation = PiecewiseCubic.read(element.all("elevationProfile", "elevation"))
        self.superelevation = PiecewiseCubic.read(
            element.all("lateralProfile", "superelevation"), before=0.0
        )
        self.lane_offset = PiecewiseCubic.read(element.all("lanes", "laneOffset"), before=0.0)
        self.right_crossfall, self.left_crossfall = map(self._read_crossfall, ("right", "left"))
        shapes = self._read_shapes()
        self.shape_places, self.shapes = list(shapes), list(shapes.values())
        """The values of `s` at which the surface's height is given, and that as a function of t."""
        limits = (
            (kind.number("s"), _speed_limit(kind.first("speed"), flaws))
            for kind in element.all("type")
        )
        self.speed_limit = _steps(limits, math.inf)
        lanes = (lane for section in self.sections for lane in section.lanes.values())
        if not self.lane_offset.is_zero and any(lane.has_border for lane in lanes):
            flaws.note("a laneOffset does not move the lanes' <border>s", element)
        for tags in _UNREAD_HEIGHTS:
            if unread := element.first(*tags):
                flaws.note(f"the heights of a <{unread.tag}> are left out", unread)

    def _read_crossfall(self, side: str) -> PiecewiseCubic:
        records = (
            record
            for record in self.element.all("lateralProfile", "crossfall")
            if keyword(record, "side", ("both", "left", "right")) in ("both", side)
        )
        return PiecewiseCubic.read(records, before=0.0)

    def _read_shapes(self) -> dict[float, PiecewiseCubic]:
        records = defaultdict(list)
        for record in self.element.all("lateralProfile", "shape"):
            records[record.number("s")].append(record)
        shapes = {s: PiecewiseCubic.read(records[s], "t") for s in sorted(records)}
        return {} if all(shape.is_zero for shape in shapes.values()) else shapes

    def _read_sections(self, flaws: MapFlaws) -> list[LaneSection]:
        elements = sorted(self.element.all("lanes", "laneSection"), key=lambda e: e.number("s"))
        if not elements:
            self.element.fail("it has no laneSection")
        keeps_left = keyword(self.element, "rule", ("RHT", "LHT")) == "LHT"
        starts = [element.number("s") for element in elements]
        sections: list[LaneSection] = []
        for element, start, end in zip(elements, starts, [*starts[1:], self.length], strict=True):
            if not -WIDEST_GAP <= start <= self.length + WIDEST_GAP:
                element.fail(f"s: {start:g} is not on the road, which is {self.length:g} m long")
            lanes: dict[int, LaneRecord] = {}
            for side, sign in (("right", -1), ("left", 1)):
                if sections and _is_true(element, "singleSide") and not element.first(side):
                    lanes |= {n: lane for n, lane in sections[-1].lanes.items() if n * sign > 0}
                for lane_element in element.all(side, "lane"):
                    lane = LaneRecord(lane_element, start, keeps_left, flaws)
                    if lane.number * sign <= 0:
                        lane_element.fail(f"id: lane {lane.number} cannot be on the {side}")
                    if lanes.setdefault(lane.number, lane) is not lane:
                        lane_element.fail(f"id: this section already has a lane {lane.number}")
            by_id = dict(sorted(lanes.items()))
            sections.append(LaneSection(element, start, min(end, self.length), by_id))
        return sections
