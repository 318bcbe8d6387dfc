"""The distances between entities, in each of a scenario's coordinate systems, at many ticks."""

from typing import NamedTuple

import numpy as np

from vdsim_ros.formats.openscenario.triggers import EUCLIDEAN, LATERAL_AXIS, DistanceKind
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.sensing.objects import HALF_LENGTH, HALF_WIDTH, MIDDLE, YAW, X, Y
from vdsim_ros.sim.environment.plan_curve import PlanCurve, PlanPoints
from vdsim_ros.sim.traffic.overlaps import separations

_CORNERS = np.array([1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j])


class Extent(NamedTuple):
    """The least and the greatest coordinate of an entity along an axis, at each tick."""

    low: Doubles
    high: Doubles


def points_of(rows: Doubles) -> PlanPoints:
    """Return the origins of rows of the object table."""
    return np.asarray(rows[:, X] + 1j * rows[:, Y])


def _outline(rows: Doubles, freespace: bool) -> PlanPoints:
    """Return for each row its origin, followed by its box's corners if those count."""
    origins = points_of(rows)[:, None]
    if not freespace:
        return np.hstack([origins, origins])
    along = rows[:, [MIDDLE]] + rows[:, [HALF_LENGTH]] * _CORNERS.real
    corners = (along + 1j * rows[:, [HALF_WIDTH]] * _CORNERS.imag) * np.exp(1j * rows[:, [YAW]])
    return np.hstack([origins, origins + corners])


def extents(
    own: Doubles, other: Doubles, kind: DistanceKind, line: PlanCurve | None
) -> tuple[Extent, Extent]:
    """Return the extents of two entities along an axis, from the first one's origin.

    The axis is along or across `line`. Without one it is the first entity's, or the map's.
    """
    points = np.stack([_outline(each, kind.freespace) for each in (own, other)])
    if line:
        places = line.locate(points)
        origins = places[0, :, :1]
        places = line.between(origins.real, places.real) + 1j * (places - origins).imag
    else:
        places = (points - points[0, :, :1]) * np.exp(
            -1j * own[:, [YAW]] * (kind.system != "world")
        )
    values = (places.imag if kind.axis == LATERAL_AXIS else places.real)[..., 1:]
    lows, highs = values.min(axis=2), values.max(axis=2)
    return Extent(lows[0], highs[0]), Extent(lows[1], highs[1])


def signed_distance(
    own: Doubles, other: Doubles, kind: DistanceKind, line: PlanCurve | None
) -> Doubles:
    """Return the distance to another entity, which is below 0 if that is behind or to the right."""
    if kind.axis != EUCLIDEAN:
        mine, its = extents(own, other, kind, line)
        return np.asarray(np.maximum(its.low - mine.high, 0) + np.minimum(its.high - mine.low, 0))
    apart = (points_of(other) - points_of(own)) * np.exp(-1j * own[:, YAW])
    sizes = separations(own, other) if kind.freespace else abs(apart)
    return np.asarray(np.copysign(sizes, apart.real))


def axes_between(
    own: Doubles, other: Doubles, kind: DistanceKind, line: PlanCurve | None
) -> PlanPoints:
    """Return the vectors of one unit along a distance's axis, at one entity and at the other."""
    points = np.stack([points_of(own), points_of(other)])
    if kind.axis == EUCLIDEAN:
        headings = np.tile(np.angle(points[1] - points[0]), (2, 1))
    elif line:
        places = line.locate(points)
        headings = line.at(places.real)[1]
        if kind.axis != LATERAL_AXIS:
            return np.asarray(np.exp(1j * headings) * line.stretch(places.real, places.imag))
    else:
        headings = np.tile(own[:, YAW] * (kind.system != "world"), (2, 1))
    return np.asarray(np.exp(1j * headings) * (1j if kind.axis == LATERAL_AXIS else 1))
