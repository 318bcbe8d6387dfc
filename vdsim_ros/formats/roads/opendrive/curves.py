"""OpenDRIVE's functions of `s`: piecewise polynomials, and a road's reference line.

Points and directions in the plan are complex numbers, x + iy. Each function takes the places `s`
at which it is evaluated and the places `at` that select the record, so that a caller can have the
value on either side of a jump.
"""

import cmath
import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import fresnel

from vdsim_ros.formats.roads.opendrive.flaws import MapFlaws
from vdsim_ros.formats.roads.road_map import Array
from vdsim_ros.formats.xml_file import XmlElement

Plan = NDArray[np.complex128]

SHORTEST_PIECE = 1e-3
"""A road or a lane section that is shorter than this, in metres, counts as having no length."""
SMALL_GAP = 0.05
"""Pieces that are no further apart than this, in metres, meet well enough not to be mentioned."""
WIDEST_GAP = 1.0
"""Pieces that are further apart than this, in metres, do not meet."""
_SHORTEST_GEOMETRY = 1e-5
_MOST_COORDINATE = 1e8


class PiecewiseCubic:
    """Cubic polynomials, each valid from its start until the next. Rows are start, a, b, c, d."""

    def __init__(self, rows: Iterable[Sequence[float]], before: float | None = None) -> None:
        """Take the value `before` until the first row starts, or by default that row's first."""
        ordered = sorted(rows, key=lambda row: row[0])
        if before is None:
            before = ordered[0][1] if ordered else 0.0
        self.starts = [row[0] for row in ordered]
        self.is_zero = not before and not any(any(row[1:]) for row in ordered)
        self._columns = np.array([(0.0, before, 0.0, 0.0, 0.0), *ordered]).T

    @classmethod
    def read(
        cls,
        records: Iterable[XmlElement],
        start: str = "s",
        origin: float = 0.0,
        before: float | None = None,
    ) -> "PiecewiseCubic":
        """Read records that begin at `origin` plus the attribute named by `start`."""
        default_start = 0.0 if start == "sOffset" else None
        rows = (
            [origin + record.number(start, default_start), record.number("a")]
            + [record.number(name, 0.0) for name in "bcd"]
            for record in records
        )
        return cls(rows, before)

    def __call__(self, s: Array, at: Array) -> Array:
        if self.is_zero:
            return np.zeros(s.shape)
        start, a, b, c, d = self._columns[:, self._columns[0, 1:].searchsorted(at, "right")]
        ds = s - start
        value: Array = a + ds * (b + ds * (c + ds * d))
        return value


class PlanPoses(NamedTuple):
    """Places along a curve in the plan."""

    point: Plan
    direction: Plan
    """The unit tangent."""
    curvature: Array


_Curve = Callable[[Array], PlanPoses]
"""A curve in a geometry's own frame, as a function of the distance along it."""


def _arc(curvature: float, distance: Array) -> PlanPoses:
    turn = curvature * distance
    chord = distance * np.sinc(turn / (2 * math.pi))
    half_turn = np.exp(0.5j * turn)
    return PlanPoses(chord * half_turn, half_turn**2, np.full(distance.shape, curvature))


def _clothoid(curvature: float, rate: float, distance: Array) -> PlanPoses:
    """Return a piece of the clothoid whose curvature changes by `rate` for each metre."""
    scale = math.sqrt(math.pi / abs(rate))
    from_inflection = curvature / rate
    sine, cosine = fresnel((from_inflection + np.append(distance, 0.0)) / scale)
    points = scale * (cosine + math.copysign(1.0, rate) * 1j * sine)
    start_direction = np.exp(0.5j * curvature * from_inflection)
    return PlanPoses(
        (points[:-1] - points[-1]) / start_direction,
        np.exp(1j * distance * (curvature + rate * distance / 2)),
        curvature + rate * distance,
    )


class _CubicCurve:
    """The curve a + bp + cp² + dp³ from p = 0 to `last`, as a function of its arc length."""

    def __init__(self, coefficients: Sequence[complex], last: float, rough_length: float) -> None:
        self._coefficients = coefficients
        # The table's error falls with the square of its size. This size keeps it near 0.03 mm.
        self._p = np.linspace(0.0, last, 32 + int(64 * math.sqrt(rough_length)))
        speeds = abs(self._velocity(self._p))
        middle_speeds = abs(self._velocity((self._p[:-1] + self._p[1:]) / 2))
        simpson_steps = (speeds[:-1] + 4 * middle_speeds + speeds[1:]) * self._p[1] / 6
        self._distances = np.append(0.0, simpson_steps.cumsum())
        self.length = float(self._distances[-1])

    def _velocity(self, p: Array) -> Plan:
        _, b, c, d = self._coefficients
        return np.asarray(b + p * (2 * c + p * 3 * d), complex)

    def parameter(self, distance: Array) -> Array:
        """Return p at each distance along the curve."""
        return np.interp(distance, self._distances, self._p)

    def __call__(self, distance: Array) -> PlanPoses:
        a, b, c, d = self._coefficients
        p = self.parameter(distance)
        # A curve may start or end at rest, where its direction is that of a place just inside.
        velocity = self._velocity(p.clip(1e-9 * self._p[-1], (1 - 1e-9) * self._p[-1]))
        speed = np.maximum(abs(velocity), 1e-100)
        direction = velocity / speed
        curvature = ((2 * c + 6 * d * p) * direction.conj()).imag / speed**2
        beyond_ends = distance - distance.clip(0.0, self.length)
        point = a + p * (b + p * (c + p * d)) + beyond_ends * direction
        return PlanPoses(point, direction, curvature)


def _read_spiral(spiral: XmlElement, length: float) -> _Curve:
    first, last = spiral.number("curvStart"), spiral.number("curvEnd")
    distance_from_arc = abs(last - first) * length**2 / 12
    if distance_from_arc < 1e-6:  # Fresnel's integrals lose their digits as the rate goes to zero
        return partial(_arc, (first + last) / 2)
    return partial(_clothoid, first, (last - first) / length)


def _read_poly3(poly3: XmlElement, length: float) -> _Curve:
    a, b, c, d = (1j * poly3.number(name) for name in "abcd")
    coefficients = a, 1 + b, c, d
    # The file does not give u at the end. It is at most the length.
    last = _CubicCurve(coefficients, length, length).parameter(np.array([length]))[0]
    return _CubicCurve(coefficients, 1.01 * last, length)


def _read_param_poly3(poly3: XmlElement, length: float) -> _CubicCurve:
    coefficients = [complex(poly3.number(f"{name}U"), poly3.number(f"{name}V")) for name in "abcd"]
    p_range = poly3.text("pRange", "normalized")
    if p_range.lower() not in ("normalized", "arclength"):
        poly3.fail(f"pRange: expected arcLength or normalized, got {p_range!r:.60}")
    return _CubicCurve(coefficients, 1.0 if p_range.lower() == "normalized" else length, length)


class _PlanGeometry:
    """One `<geometry>` of a plan view."""

    def __init__(self, element: XmlElement) -> None:
        self.element = element
        self.start, self.length = element.number("s"), element.number("length")
        self._origin = complex(element.number("x"), element.number("y"))
        if max(abs(self._origin.real), abs(self._origin.imag)) > _MOST_COORDINATE:
            element.fail(f"x or y is beyond the limit of {_MOST_COORDINATE:,.0f} m")
        self._direction = cmath.rect(1.0, element.number("hdg"))
        self.stretch = 1.0
        """The metres along the curve for each metre of `s`."""
        self._curve: _Curve
        if element.first("line"):
            self._curve = partial(_arc, 0.0)
        elif shape := element.first("arc"):
            self._curve = partial(_arc, shape.number("curvature"))
        elif shape := element.first("spiral"):
            self._curve = _read_spiral(shape, self.length)
        elif shape := element.first("poly3"):
            self._curve = _read_poly3(shape, self.length)
        elif shape := element.first("paramPoly3"):
            self._curve = cubic = _read_param_poly3(shape, self.length)
            self.stretch = cubic.length / self.length
            if not cubic.length:
                self._curve = partial(_arc, 0.0)
        else:
            element.fail("expected a line, arc, spiral, poly3 or paramPoly3 in it")

    def __call__(self, s: Array) -> PlanPoses:
        point, direction, curvature = self._curve((s - self.start) * self.stretch)
        return PlanPoses(
            self._origin + self._direction * point, self._direction * direction, curvature
        )


class ReferenceLine:
    """A road's plan view."""

    def __init__(self, road: XmlElement, flaws: MapFlaws) -> None:
        geometries = (
            _PlanGeometry(element)
            for element in road.all("planView", "geometry")
            if element.number("length") > _SHORTEST_GEOMETRY
        )
        self._geometries = sorted(geometries, key=lambda geometry: geometry.start)
        if not self._geometries:
            road.fail("its planView has no geometry with a length")
        self.starts = [geometry.start for geometry in self._geometries]
        self._joints = np.array(self.starts[1:])
        self._stretches = np.array([geometry.stretch for geometry in self._geometries])
        self._check_lengths(road, flaws)
        ends = [*self.starts[1:], road.number("length")]
        self.geometry_ends = np.array(
            [
                geometry(np.array([geometry.start, end])).point
                for geometry, end in zip(self._geometries, ends, strict=True)
            ]
        )
        """A row for each geometry, with the points at which it starts and ends."""
        self._check_joints(flaws)

    def _check_lengths(self, road: XmlElement, flaws: MapFlaws) -> None:
        last = self._geometries[-1]
        uncovered = max(self.starts[0], road.number("length") - last.start - last.length)
        if uncovered > WIDEST_GAP:
            road.fail(f"its planView leaves {uncovered:.6g} m of its length without a geometry")
        for geometry in self._geometries:
            excess = abs(geometry.stretch - 1) * geometry.length
            if not excess < max(geometry.length, WIDEST_GAP):
                true_length = geometry.stretch * geometry.length
                geometry.element.fail(
                    f"its curve is {true_length:.6g} m long, not {geometry.length:.6g} m; "
                    "check its pRange"
                )
            if excess > max(SMALL_GAP, 0.01 * geometry.length):
                flaws.note("a paramPoly3 is not of its stated length", geometry.element, excess)

    def _check_joints(self, flaws: MapFlaws) -> None:
        gaps = abs(self.geometry_ends[1:, 0] - self.geometry_ends[:-1, 1])
        for geometry, gap in zip(self._geometries[1:], gaps, strict=True):
            if not gap <= WIDEST_GAP:
                geometry.element.fail(f"it starts {gap:.6g} m from the end of the one before it")
            if gap > SMALL_GAP:
                flaws.note("a gap in a reference line is bridged", geometry.element, gap)

    def __call__(self, s: Array, at: Array) -> tuple[PlanPoses, Array]:
        """Return the poses, and the metres along the line for each metre of `s`."""
        chosen = self._joints.searchsorted(at, "right")
        poses = PlanPoses(np.empty(len(s), complex), np.empty(len(s), complex), np.empty(len(s)))
        order = chosen.argsort(kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(chosen[order])) + 1):
            point, direction, curvature = self._geometries[chosen[rows[0]]](s[rows])
            poses.point[rows], poses.direction[rows] = point, direction
            poses.curvature[rows] = curvature
        return poses, self._stretches[chosen]
