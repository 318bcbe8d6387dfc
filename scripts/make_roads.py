#!/usr/bin/env python3
"""Write the built-in roads in `config/roads/`, as OpenDRIVE.

`write_long_map` writes a map of any size for the benchmarks.
"""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, permutations
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

FOLDER = Path(__file__).resolve().parent.parent / "config" / "roads"
LANE_WIDTH = 3.5
BANK_PER_CURVATURE = 25.0
"""The superelevation in radians for a curvature of 1/m, which is 5 % at a radius of 500 m."""

Piece = tuple[float, float, float]
"""A piece of a reference line: its length, and its curvature at the start and at the end."""
Strip = tuple[str, float, str]
"""A lane: its type, its width and the road mark on its outer border."""


@dataclass(frozen=True)
class PlanPose:
    """A point in the plan as x + iy, and a heading."""

    point: complex = 0j
    heading: float = 0.0

    def after(self, piece: Piece) -> "PlanPose":
        """Return the pose at the end of a piece that starts here, by Gauss's quadrature."""
        length, first, last = piece
        nodes, weights = np.polynomial.legendre.leggauss(16)
        fractions = (nodes + 1) / 2
        headings = self.heading + length * fractions * (first + (last - first) * fractions / 2)
        step = complex(length / 2 * weights @ np.exp(1j * headings))
        return PlanPose(self.point + step, self.heading + length * (first + last) / 2)


def add(parent: Element, tag: str, **attributes: str | float) -> Element:
    """Add an element. Numbers are rounded, so that every machine writes the same file."""
    written = {
        name: value if isinstance(value, str) else f"{round(value, 16) + 0:.10g}"
        for name, value in attributes.items()
    }
    return SubElement(parent, tag, written)


def new_map(name: str) -> Element:
    """Return a map that has no roads yet."""
    root = Element("OpenDRIVE")
    add(root, "header", revMajor=1, revMinor=6, name=name, vendor="vdsim_ros")
    return root


def as_text(root: Element) -> str:
    """Return the text of a map's file."""
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def new_road(
    root: Element, number: int, kind: str, km_per_hour: float, junction: int = -1
) -> tuple[Element, Element]:
    """Add a road with a speed limit, and return it and its empty `<link>`."""
    road = add(root, "road", id=number, junction=junction, rule="RHT")
    link = add(road, "link")
    add(add(road, "type", s=0, type=kind), "speed", max=km_per_hour, unit="km/h")
    return road, link


def add_plan(road: Element, pose: PlanPose, pieces: Sequence[Piece]) -> PlanPose:
    """Give a road its reference line and its length, and return the pose at its end."""
    plan, s = add(road, "planView"), 0.0
    for length, first, last in pieces:
        x, y = round(pose.point.real, 6), round(pose.point.imag, 6)
        geometry = add(plan, "geometry", s=s, x=x, y=y, hdg=round(pose.heading, 9), length=length)
        if first != last:
            add(geometry, "spiral", curvStart=first, curvEnd=last)
        elif first:
            add(geometry, "arc", curvature=first)
        else:
            add(geometry, "line")
        pose, s = pose.after((length, first, last)), s + length
    road.set("length", f"{s:.10g}")
    return pose


def add_eased(profile: Element, tag: str, knots: Sequence[tuple[float, float]]) -> None:
    """Add the cubics that pass through each `s` and value with no slope there."""
    for (start, first), (end, last) in pairwise(knots):
        rise, run = last - first, end - start
        add(profile, tag, s=start, a=first, b=0, c=3 * rise / run**2, d=-2 * rise / run**3)


def add_relief(
    road: Element, heights: Sequence[tuple[float, float]], pieces: Sequence[Piece]
) -> None:
    """Give a road its crests and dips, and bank it toward the inside of its bends."""
    add_eased(add(road, "elevationProfile"), "elevation", heights)
    banks = [(0.0, -BANK_PER_CURVATURE * pieces[0][1])]
    for length, _, curvature in pieces:
        banks.append((banks[-1][0] + length, -BANK_PER_CURVATURE * curvature))
    add_eased(add(road, "lateralProfile"), "superelevation", banks)


def add_mark(lane: Element, kind: str) -> None:
    """Paint a lane's outer border."""
    if kind != "none":
        mark = add(lane, "roadMark", sOffset=0, type=kind, color="white", width=0.15)
        if kind == "broken":
            pattern = add(mark, "type", name=kind, width=0.15)
            add(pattern, "line", length=3, space=6, tOffset=0, sOffset=0)


def add_lanes(
    road: Element, left: Sequence[Strip], centre_mark: str, right: Sequence[Strip]
) -> dict[int, Element]:
    """Add lanes, which are listed from the centre outward, and return their `<link>`s by id."""
    section = add(add(road, "lanes"), "laneSection", s=0)
    links = {}

    def add_side(tag: str, strips: Sequence[Strip], ids: range) -> None:
        if strips:
            side = add(section, tag)
            for number in ids:
                kind, width, mark = strips[abs(number) - 1]
                lane = add(side, "lane", id=number, type=kind)
                links[number] = add(lane, "link")
                add(lane, "width", sOffset=0, a=width, b=0, c=0, d=0)
                add_mark(lane, mark)

    add_side("left", left, range(len(left), 0, -1))
    add_mark(add(add(section, "center"), "lane", id=0, type="none"), centre_mark)
    add_side("right", right, range(-1, -len(right) - 1, -1))
    return links


def driving_lanes(count: int) -> list[Strip]:
    """Return lanes with broken lines between them and a solid line outside."""
    return [("driving", LANE_WIDTH, "broken")] * (count - 1) + [("driving", LANE_WIDTH, "solid")]


def bend(radius: float, transition: float, arc: float) -> list[Piece]:
    """Return a clothoid, an arc and a clothoid. A positive radius turns left."""
    curvature = 1 / radius
    return [(transition, 0, curvature), (arc, curvature, curvature), (transition, curvature, 0)]


def straight() -> Element:
    """Return two level kilometres with two lanes each way."""
    root = new_map("straight")
    road, _ = new_road(root, 0, "rural", 100)
    add_plan(road, PlanPose(), [(2000, 0, 0)])
    side = [*driving_lanes(2), ("shoulder", 0.5, "none")]
    add_lanes(road, side, "solid solid", side)
    return root


def motorway() -> Element:
    """Return five kilometres of banked bends and gentle hills, with three lanes each way."""
    root = new_map("motorway")
    road, _ = new_road(root, 0, "motorway", 130)
    pieces: list[Piece] = [(600, 0, 0)]
    for radius, arc in ((900, 400), (-700, 600), (500, 400), (-800, 400)):
        pieces += [*bend(radius, 200, arc), (250, 0, 0)]
    add_plan(road, PlanPose(), pieces)
    heights = [(0, 0), (600, 0), (1500, 12), (2500, 2), (3500, 18), (4500, 6), (5000, 6)]
    add_relief(road, heights, pieces)
    side = [*driving_lanes(3), ("stop", 3.0, "none")]
    add_lanes(road, [("median", 4.0, "solid"), *side], "solid", side)
    return root


def crossing() -> Element:
    """Return four arms that each run toward one junction: from the west, south, east and north."""
    root = new_map("crossing")
    arm_length, half_size, junction_id = 200.0, 12.0, 100
    sidewalk: Strip = ("sidewalk", 2.0, "none")
    middle = complex(arm_length + half_size)
    mouths = []
    for arm in range(4):
        road, link = new_road(root, arm, "town", 50)
        add(link, "successor", elementType="junction", elementId=junction_id)
        heading = arm * math.pi / 2
        start = PlanPose(middle - cmath.rect(arm_length + half_size, heading), heading)
        mouths.append(add_plan(road, start, [(arm_length, 0, 0)]))
        side = [*driving_lanes(1), sidewalk]
        add_lanes(road, side, "broken", side)

    junction = Element("junction", id=str(junction_id), name="crossing")
    quarter_circle, curvature = half_size * math.pi / 2, 1 / half_size
    right_turn = (quarter_circle, -curvature, -curvature)
    turns = {1: right_turn, 2: (2 * half_size, 0, 0), 3: (quarter_circle, curvature, curvature)}
    for index, (source, target) in enumerate(permutations(range(4), 2)):
        number, turn = 100 + 10 * source + target, turns[(target - source) % 4]
        road, link = new_road(root, number, "town", 50, junction_id)
        add(link, "predecessor", elementType="road", elementId=source, contactPoint="end")
        add(link, "successor", elementType="road", elementId=target, contactPoint="end")
        add_plan(road, mouths[source], [turn])
        is_corner = turn is right_turn
        strips = [*driving_lanes(1), sidewalk] if is_corner else [("driving", LANE_WIDTH, "none")]
        connection = add(junction, "connection", id=index, incomingRoad=source)
        connection.attrib |= {"connectingRoad": str(number), "contactPoint": "start"}
        for lane, lane_link in add_lanes(road, [], "none", strips).items():
            add(lane_link, "predecessor", id=lane)
            add(lane_link, "successor", id=-lane)
            add(connection, "laneLink", **{"from": lane, "to": lane})
    root.append(junction)
    return root


def write_long_map(path: Path, lane_kilometres: float, road_length: float = 100.0) -> None:
    """Write a chain of roads 0, 1, 2 and so on, which winds along +x over hills.

    Each road is one banked bend with the driving lanes -2, -1, 1 and 2.
    """
    root, pose = new_map("long"), PlanPose()
    count = math.ceil(lane_kilometres * 1000 / (4 * road_length))
    for number in range(count):
        road, link = new_road(root, number, "rural", 100)
        radius = road_length * (5 + number % 3)
        pieces = bend(-radius if number % 12 in range(3, 9) else radius, *[road_length / 3] * 2)
        pose = add_plan(road, pose, pieces)
        first, last = (0.04 * road_length * math.sin(0.5 * end) for end in (number, number + 1))
        add_relief(road, [(0, first), (road_length, last)], pieces)
        lane_links = add_lanes(road, driving_lanes(2), "solid solid", driving_lanes(2))
        neighbours = ("predecessor", number - 1, "end"), ("successor", number + 1, "start")
        for tag, other, contact in neighbours:
            if 0 <= other < count:
                add(link, tag, elementType="road", elementId=other, contactPoint=contact)
                for lane, lane_link in lane_links.items():
                    add(lane_link, tag, id=lane)
    path.write_text(as_text(root), encoding="utf-8")


def write_built_in_roads(folder: Path) -> None:
    """Write `straight.xodr`, `motorway.xodr` and `crossing.xodr`."""
    folder.mkdir(exist_ok=True)
    for make in (straight, motorway, crossing):
        (folder / f"{make.__name__}.xodr").write_text(as_text(make()), encoding="utf-8")


if __name__ == "__main__":
    write_built_in_roads(FOLDER)
