"""The lanes of ISO 3888 for a left change, their cones, and the easiest line through them."""

from typing import NamedTuple

import numpy as np

from vdsim_ros.analysis.standard.proving_ground import Unmeasurable
from vdsim_ros.formats.tracks.cones import CLASSES
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.environment.obstacles import CONE_RADII
from vdsim_ros.spec.vehicle.parts import Chassis

_CONE = CONE_RADII[CLASSES.index("orange")]
_POINTS = 120
_SMOOTHING = 1.5  # wheelbases


class Lane(NamedTuple):
    begin: float
    end: float
    right: float
    width: float


def _scaled(lanes: list[Lane], scale: float) -> list[Lane]:
    return [Lane(*(scale * each for each in lane)) for lane in lanes]


def double_lane_change(width: float, scale: float) -> list[Lane]:
    """Part 1. The offset of 3.5 m is taken from right edge to right edge."""
    w = width / scale
    entry, side = Lane(0, 15, 0, 1.1 * w + 0.25), Lane(45, 70, 3.5, 1.2 * w + 0.25)
    return _scaled([entry, side, Lane(95, 125, 0, 1.3 * w + 0.25)], scale)


def obstacle_avoidance(width: float, scale: float) -> list[Lane]:
    """Part 2."""
    w = width / scale
    entry = Lane(0, 12, 0, 1.1 * w + 0.25)
    side = Lane(25.5, 36.5, entry.width + 1, w + 1)
    return _scaled([entry, side, Lane(49, 61, 0, max(1.3 * w + 0.25, 3))], scale)


def cones_of(lanes: list[Lane]) -> Doubles:
    """Rows of x and y. Their bases touch the lanes' edges."""
    return np.array(
        [
            (x, y)
            for lane in lanes
            for x in np.linspace(lane.begin, lane.end, 7)
            for y in (lane.right - _CONE, lane.right + lane.width + _CONE)
        ]
    )


def easiest_line(lanes: list[Lane], body: Chassis, margin: float) -> tuple[Doubles, Doubles]:
    """The x and y of the body's middle that bend least, with its sides `margin` within the lanes.

    Least squares of the curvature and of its change, since steering takes time. Slopes are small.
    """
    from scipy.optimize import nnls

    x = np.linspace(lanes[0].begin - 2 * body.length, lanes[-1].end + 2 * body.length, _POINTS)
    step, unit = x[1] - x[0], np.eye(_POINTS)
    slope = np.gradient(unit, step, axis=0)
    rows, least = [], []
    for lane in lanes:
        for along in np.linspace(-body.length / 2, body.length / 2, 5):
            at = (np.linspace(lane.begin, lane.end, 13) - along - x[0]) / step
            weights = np.maximum(1 - np.abs(at[:, None] - np.arange(_POINTS)), 0)
            place, half = weights @ (unit + along * slope), body.width / 2 + margin
            rows += [place, -place]
            least += [lane.right + half] * len(at) + [half - lane.right - lane.width] * len(at)
    change = body.wheelbase * _SMOOTHING / step
    cost = np.vstack(
        [np.diff(unit, 2, axis=0), change * np.diff(unit, 3, axis=0), 10 * slope[:3], 1e-5 * unit]
    )
    # Least squares with inequalities, by way of its dual, which has only signs for bounds.
    inverse = np.linalg.inv(np.linalg.qr(cost, mode="r"))
    dual = np.vstack([(np.vstack(rows) @ inverse).T, least])
    goal = np.r_[np.zeros(_POINTS), 1.0]
    residual = dual @ nnls(dual, goal, maxiter=100 * len(least))[0] - goal
    if residual[-1] > -1e-9:
        raise Unmeasurable("no line leads through the lanes")
    return x, inverse @ (-residual[:-1] / residual[-1])
