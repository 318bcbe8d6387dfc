"""The track that a map of cones marks: a skidpad, or the road between blue and yellow cones."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.errors import InputError
from vdsim_ros.formats.tracks.cones import Cones
from vdsim_ros.formats.tracks.corridor import EDGE_TOLERANCE, Corridor, corridor_between
from vdsim_ros.formats.tracks.line_order import refuse_degrees
from vdsim_ros.formats.tracks.polyline import Points, as_points, directions_of, place_of
from vdsim_ros.formats.tracks.skidpad import RULES_RADIUS, Skidpad, find_skidpad

# These lengths are in half widths of the road, which the rules make at least 1.5 m.
_LANE_GAP = 10.0  # the most between one cone of a lane and the next
_CAR_LENGTH = 2.2  # ahead of the rear axle, which is what stops at the end of the line
_ENTRY, _EXIT = 10.0, 16.0  # of a skidpad whose lanes have no cones
_TIGHTEST = 2.5  # half the width over the radius; real courses reach about 1

_ADVICE = "blue cones must be on the left and yellow on the right; or give the line as x,y points"


def _lane_length(ahead: Points, half: float) -> float:
    """Return how many metres a straight lane of cones runs, or 0 if there is none.

    The cones are given as the distance along the lane, plus i times that to its left, and `half` is
    half the road's width. Where cones close the lane, it ends a car's length before them.
    """
    ahead = np.sort(ahead[(ahead.real > 0) & (np.abs(ahead.imag) < 2 * half)])
    ahead = ahead[np.cumsum(np.diff(ahead.real, prepend=0.0) > _LANE_GAP * half) == 0]
    in_the_way = np.abs(ahead.imag) < (1 - EDGE_TOLERANCE / 2) * half
    if in_the_way.any():
        return max(float(ahead.real[in_the_way][0]) - _CAR_LENGTH * half, 0.0)
    return float(ahead.real.max(initial=0.0))


def _orange_points(cones: Cones) -> Points:
    return as_points(cones.points[cones.of_class("orange", "big_orange")])


def _skidpad_road(pad: Skidpad, cones: Cones) -> Corridor:
    """Return the run that the Formula Student rules set, or a closed eight for other rings."""
    half = pad.half_width
    start = 0j
    if cones.start:
        start = complex(pad.local(np.array(complex(*cones.start[:2]))))
    in_lane = abs(start.imag) < half < abs(start.real)
    if in_lane and start.real > 0:  # the right ring is the one to the right of the entry
        pad, start = replace(pad, heading=-pad.heading), -start
    # The lanes' own cones begin where they leave the rings.
    ahead = pad.local(_orange_points(cones))
    lane_start = pad.radius / 2
    marked_entry, marked_exit = (_lane_length(way * ahead - lane_start, half) for way in (-1, 1))
    by_the_rules = abs(pad.radius / RULES_RADIUS - 1) < 0.05 and abs(start.imag) < half
    if marked_entry or marked_exit or -start.real > pad.radius or by_the_rules:
        if in_lane:
            entry_length = -start.real
        else:
            entry_length = lane_start + marked_entry if marked_entry else _ENTRY * half
        exit_length = lane_start + marked_exit if marked_exit else _EXIT * half
        line = pad.line(2, (entry_length, exit_length))
        return Corridor(line, np.full((len(line), 2), half), False)
    line = pad.line(1, None)
    return Corridor(line, np.full((len(line), 2), half), True)


def _with_lanes(road: Corridor, cones: Cones) -> Corridor:
    """Continue an open road through the orange cones beyond its ends, and back to the start."""
    points, widths = road.points, road.widths
    half = float(np.median(widths))
    behind = _orange_points(cones) if cones.start is None else np.array([complex(*cones.start[:2])])
    for marks in (_orange_points(cones), behind):  # the far end, and then the near one
        base = points[-min(len(points), 4)]
        direction = directions_of(np.array([base, points[-1]]), False)[0]
        ahead = (marks - points[-1]) / direction
        if marks is behind and cones.start:  # the start marks the lane but does not block it
            ahead = ahead.real + 1j * half * np.maximum(np.abs(ahead.imag) / half, 1)
        length = _lane_length(ahead, half)
        if length > half / 2:
            added = points[-1] + direction * np.linspace(0, length, int(length / half) + 2)[1:]
            points, widths = np.r_[points, added], np.r_[widths, [widths[-1]] * len(added)]
        points, widths = points[::-1], widths[::-1]
    return Corridor(points, widths, False)


def _refuse_poor_fit(path: Path, road: Corridor, points: Points, blue: NDArray[np.bool_]) -> None:
    """Refuse a road that leaves out part of the cones' course, or that they do not line."""
    half = float(np.median(road.widths))
    beyond = road.beyond_edges(points) / half
    missed = beyond > EDGE_TOLERANCE
    if road.closed and (missed & (beyond < _LANE_GAP / 2)).sum() < 2:
        missed &= False  # cones that are all far from a closed road belong to another course
    astray = missed | (beyond < -EDGE_TOLERANCE)
    missed_per_side = min((missed & blue).sum(), (missed & ~blue).sum())
    if missed_per_side >= max(3, len(points) / 50) or astray.sum() > max(2, len(points) / 6):
        first = points[astray][np.argmin(np.abs(beyond[astray]))]
        raise InputError(
            f"{path}: the cones mark no single road: the best one leaves out {astray.sum()} of "
            f"{len(points)}, such as that at {place_of(first)}; {_ADVICE}"
        )
    if road.tightness.max() > _TIGHTEST:
        where = place_of(road.points[np.argmax(road.tightness)])
        raise InputError(f"{path}: at {where} the road between the cones turns back; {_ADVICE}")


def _refuse_wrong_way(path: Path, road: Corridor, cones: Cones) -> None:
    """Refuse a start that stands on the road and faces against it."""
    if cones.start is None or not cones.has_yaw:
        return
    start, yaw = complex(*cones.start[:2]), cones.start[2]
    near = np.abs(road.points - start) < 2 * np.median(road.widths)
    along = (directions_of(road.points, road.closed)[near] * np.exp(-1j * yaw)).real
    if near.any() and along.max() < -0.5:
        raise InputError(
            f"{path}: car_start at {place_of(start)} has blue cones on its right; "
            "swap blue and yellow, or turn its direction by half a turn (3.1416 rad)"
        )


def road_of(path: Path, cones: Cones) -> Corridor:
    """Return the road that the cones of a file mark."""
    picked = cones.of_class("blue", "yellow")
    points = as_points(cones.points[picked])
    blue = cones.of_class("blue")[picked]
    road = None
    if blue.any() and not blue.all():
        refuse_degrees(path, points)
        if pad := find_skidpad(points, blue):
            road = _skidpad_road(pad, cones)
        else:
            start = complex(*cones.start[:2]) if cones.start else 0j
            if road := corridor_between(cones.points[picked], blue, start):
                _refuse_poor_fit(path, road, points, blue)
                road = road if road.closed else _with_lanes(road, cones)
    if road is None:
        raise InputError(f"{path}: a track needs rows of both blue and yellow cones")
    _refuse_wrong_way(path, road, cones)
    return road
