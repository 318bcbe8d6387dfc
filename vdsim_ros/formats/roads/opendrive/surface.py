"""The exact borders and centres of the lanes of an OpenDRIVE lane section, at any `s`.

A cross-section lies in the vertical plane that is square to the reference line. A place in that
plane is a complex number: the level distance to the left of the line, plus i times the height.
"""

from bisect import bisect
from typing import NamedTuple

import numpy as np

from vdsim_ros.formats.roads.opendrive.curves import Plan
from vdsim_ros.formats.roads.opendrive.records import LaneSection, RoadRecord
from vdsim_ros.formats.roads.road_map import MOST_EXTENT, Array

_LOOK_AHEAD = 2e-3
"""A record that starts within this many metres of a place counts as starting there.

Files round `s`, so a record that belongs to one lane section may start just inside another.
"""
_DIFFERENCE_STEP = 1e-4
_NO_WIDTH = 1e-7


class CrossSections(NamedTuple):
    """A section's lanes at some values of `s`, as seen along `s`.

    Arrays are indexed by lane from right to left, then by `s`, and then by axis.
    """

    s: Array
    centre: Array
    tangent: Array
    across: Array
    width: Array
    """It is negative where the file's polynomials make the borders cross."""
    borders: Array
    """The lanes' borders, of which there is one more than there are lanes."""
    advance: Array
    """How far a centre moves along the reference line's direction for each metre of `s`."""


class SectionSurface:
    """The surface of one lane section."""

    def __init__(self, road: RoadRecord, section: LaneSection) -> None:
        self.road, self.section = road, section
        self.lanes = list(section.lanes.values())
        self.centre_border = sum(lane.number < 0 for lane in self.lanes)
        """The index of the border on which the centre lane lies."""
        self._is_level = np.array([lane.is_level for lane in self.lanes], bool)
        self._is_plane = (
            road.left_crossfall.is_zero and road.right_crossfall.is_zero and not road.shapes
        )
        is_tilted = not (self._is_plane and road.superelevation.is_zero)
        self._has_level_lanes = is_tilted and self._is_level.any()

    def record_starts(self) -> list[float]:
        """Return, in order, each `s` within the section at which a record begins."""
        road = self.road
        assert road.reference_line
        functions = [road.elevation, road.superelevation, road.lane_offset, road.speed_limit]
        functions += [road.left_crossfall, road.right_crossfall]
        for lane in self.lanes:
            functions += [lane.extent, lane.friction, lane.speed_limit]
        series = [road.reference_line.starts, road.shape_places]
        series += [function.starts for function in functions]
        first, last = self.section.start, self.section.end
        return sorted(
            {s for starts in series for s in starts[bisect(starts, first) : bisect(starts, last)]}
        )

    def border_offsets(self, s: Array, at: Array) -> Array:
        """Return the `t` of each border, which is measured along the superelevated surface."""
        t = np.empty((len(self.lanes) + 1, len(s)))
        t[self.centre_border] = self.road.lane_offset(s, at)
        for index in range(self.centre_border, len(self.lanes)):
            extent = self.lanes[index].extent(s, at)
            t[index + 1] = extent if self.lanes[index].has_border else t[index] + extent
        for index in reversed(range(self.centre_border)):
            extent = self.lanes[index].extent(s, at)
            if not self.lanes[index].has_border:
                t[index] = t[index + 1] - extent
            elif self.road.lane_offset.is_zero:
                t[index] = -abs(extent)  # Some exporters write a right border without its sign.
            else:
                t[index] = extent
        return t

    def _heights(self, t: Array, s: Array, at: Array) -> Array:
        """Return the heights above the superelevated plane that crossfall and shape give."""
        road = self.road
        crossfall = np.where(t > 0, road.left_crossfall(s, at), road.right_crossfall(s, at))
        heights: Array = -abs(t) * np.tan(crossfall)
        if road.shapes:
            position = np.interp(s, road.shape_places, np.arange(len(road.shapes)))
            for index in np.union1d(np.floor(position), np.ceil(position)).astype(int):
                weight = 1 - abs(position - index)
                near = weight > 0
                heights[:, near] += weight[near] * road.shapes[index](t[:, near], t[:, near])
        return heights

    def _profile(self, s: Array, at: Array) -> tuple[Plan, Plan, Array]:
        """Return the borders' places in the cross-section, and each lane's direction and width."""
        t = self.border_offsets(s, at)
        widths = t[1:] - t[:-1]
        roll = np.exp(1j * self.road.superelevation(s, at))
        if self._is_plane:
            borders = t * roll
            across = np.tile(roll, (len(widths), 1))
        else:
            heights = self._heights(t, s, at)
            borders = (t + 1j * heights) * roll
            run = np.where(abs(widths) > _NO_WIDTH, widths, _NO_WIDTH)
            slope = (self._heights(t[:-1] + run, s, at) - heights[:-1]) / run
            across = (1 + 1j * slope) * roll
        if self._has_level_lanes:
            across[self._is_level] = 1.0
            from_right = np.vstack([np.zeros(len(s)), (widths * across).cumsum(axis=0)])
            borders = borders[self.centre_border] + from_right - from_right[self.centre_border]
        lengthening = abs(across)
        return borders + 1j * self.road.elevation(s, at), across / lengthening, widths * lengthening

    def _just_after(self, s: Array) -> Array:
        """Return the places whose records hold for some values of `s`."""
        section = self.section
        margin = min(_LOOK_AHEAD, (section.end - section.start) / 2)
        return np.minimum(s + margin, section.end - margin)

    def centre_offsets(self, s: Array) -> Array:
        """Return the `t` of each lane's centre."""
        borders = self.border_offsets(s, self._just_after(s))
        return np.asarray((borders[1:] + borders[:-1]) / 2)

    def __call__(self, s: Array) -> CrossSections:
        """Return the cross-sections at `s`. At a jump, they are those just after it."""
        section, count = self.section, len(s)
        assert self.road.reference_line
        at = self._just_after(s)
        (point, direction, curvature), stretch = self.road.reference_line(s, at)

        around = np.concatenate([s, s - _DIFFERENCE_STEP, s + _DIFFERENCE_STEP])
        borders, across, width = self._profile(around, np.concatenate([at, at, at]))
        if not np.isfinite(point + direction + curvature * MOST_EXTENT).all():
            section.element.fail("its road's reference line cannot be computed here")
        if not abs(borders).max() < MOST_EXTENT:
            section.element.fail(
                f"its lanes lie more than the limit of {MOST_EXTENT / 1000:g} km from the "
                "reference line or from a height of 0"
            )
        centres = (borders[1:] + borders[:-1]) / 2
        centre, before, after = centres[:, :count], centres[:, count:-count], centres[:, -count:]
        drift = (after - before) / (2 * _DIFFERENCE_STEP)
        advance = stretch * (1 - curvature * centre.real)
        # At the very centre of a bend a lane stands still, and takes the reference line's heading.
        advance[abs(advance) < 1e-6] = 1e-6
        speed = np.hypot(advance, abs(drift))

        def in_map(place: Plan, origin: Plan | float = 0.0) -> Array:
            plan = origin + 1j * direction * place.real
            vectors = np.empty((*place.shape, 3))
            vectors[..., 0], vectors[..., 1], vectors[..., 2] = plan.real, plan.imag, place.imag
            return vectors

        return CrossSections(
            s,
            centre=in_map(centre, point),
            tangent=in_map(drift / speed, direction * advance / speed),
            across=in_map(across[:, :count]),
            width=width[:, :count],
            borders=in_map(borders[:, :count], point),
            advance=advance,
        )
