"""The lanes of ISO 3888 for a change to the left, their cones, and the easiest line through."""

from typing import NamedTuple

import numpy as np

from vdsim_ros.analysis.standard.proving_ground import Unmeasurable
from vdsim_ros.formats.tracks.cones import CLASSES
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.environment.obstacles import CONE_RADII
from vdsim_ros.spec.vehicle.parts import Chassis

_CONE_RADIUS = CONE_RADII[CLASSES.index("orange")]
_POINTS = 120  # of the line
_SMOOTHING = 1.5  # wheelbases


class Lane(NamedTuple):
    """A straight lane from x = `begin` to `end`, with its right edge at y = `right`, in metres."""

    begin: float
    end: float
    right: float
    width: float


def _scaled(lanes: list[Lane], scale: float) -> list[Lane]:
    return [Lane(*(scale * each for each in lane)) for lane in lanes]


def double_lane_change(width: float, scale: float) -> list[Lane]:
    """Return the lanes of ISO 3888-1 for a vehicle `width` m wide, on a course to `scale`.

    The offset of 3.5 m is taken from right edge to right edge.
    """
    full_width = width / scale
    entry = Lane(0, 15, 0, 1.1 * full_width + 0.25)
    side = Lane(45, 70, 3.5, 1.2 * full_width + 0.25)
    return _scaled([entry, side, Lane(95, 125, 0, 1.3 * full_width + 0.25)], scale)


def obstacle_avoidance(width: float, scale: float) -> list[Lane]:
    """Return the lanes of ISO 3888-2 for a vehicle `width` m wide, on a course to `scale`."""
    full_width = width / scale
    entry = Lane(0, 12, 0, 1.1 * full_width + 0.25)
    side = Lane(25.5, 36.5, entry.width + 1, full_width + 1)
    return _scaled([entry, side, Lane(49, 61, 0, max(1.3 * full_width + 0.25, 3))], scale)


def cones_of(lanes: list[Lane]) -> Doubles:
    """Return rows of x and y (m) for cones whose bases touch the lanes' edges from outside."""
    return np.array(
        [
            (x, y)
            for lane in lanes
            for x in np.linspace(lane.begin, lane.end, 7)
            for y in (lane.right - _CONE_RADIUS, lane.right + lane.width + _CONE_RADIUS)
        ]
    )


def easiest_line(lanes: list[Lane], body: Chassis, margin: float) -> tuple[Doubles, Doubles]:
    """Return x and y (m) of the line for the body's middle that bends least.

    The body's sides stay `margin` metres within the lanes. The line minimises the squares of the
    curvature and of its change, since steering takes time. Slopes are taken to be small.
    """
    from scipy.optimize import nnls

    x = np.linspace(lanes[0].begin - 2 * body.length, lanes[-1].end + 2 * body.length, _POINTS)
    step = x[1] - x[0]
    identity = np.eye(_POINTS)
    slope = np.gradient(identity, step, axis=0)
    # The constraints are rows @ y >= least, for five points along the body at 13 along each lane.
    rows, least = [], []
    for lane in lanes:
        for along in np.linspace(-body.length / 2, body.length / 2, 5):
            indices = (np.linspace(lane.begin, lane.end, 13) - along - x[0]) / step
            weights = np.maximum(1 - np.abs(indices[:, None] - np.arange(_POINTS)), 0)
            place = weights @ (identity + along * slope)
            half = body.width / 2 + margin
            rows += [place, -place]
            least += [lane.right + half] * len(indices) + [half - lane.right - lane.width] * len(
                indices
            )
    change = body.wheelbase * _SMOOTHING / step
    cost = np.vstack(
        [
            np.diff(identity, 2, axis=0),
            change * np.diff(identity, 3, axis=0),
            10 * slope[:3],
            1e-5 * identity,
        ]
    )
    # Least squares with inequalities, by way of its dual, which has only signs for bounds.
    inverse = np.linalg.inv(np.linalg.qr(cost, mode="r"))
    dual = np.vstack([(np.vstack(rows) @ inverse).T, least])
    goal = np.r_[np.zeros(_POINTS), 1.0]
    residual = dual @ nnls(dual, goal, maxiter=100 * len(least))[0] - goal
    if residual[-1] > -1e-9:
        raise Unmeasurable("no line leads through the lanes")
    return x, inverse @ (-residual[:-1] / residual[-1])
