"""Newton's method on a suspension layout's joint constraints, for many positions at once.

The unknowns are an angle for each hinged body and six coordinates for a free upright. The inputs
are the travel, which is the wheel centre's rise, and the rack's movement along y. Points are in
metres from the wheel centre at design height. The first index of an array counts the positions.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vdsim_ros.spec.vehicle.layouts import CENTRE, CHASSIS, RACK, UPRIGHT, BodyPoint, Layout

Array = NDArray[np.float64]
TRAVEL, RACK_MOVEMENT = 0, 1  # the last index of a rate

_STAGES = 3  # from the design position to the one asked for
_ITERATIONS_ON_THE_WAY, _MOST_ITERATIONS = 2, 20  # in an earlier stage, and in the last
_TOLERANCE = 1e-12  # of the linkage's size
_LARGEST_TURN = 0.3  # rad in one iteration, so that the solution does not jump to another assembly
_SINGULAR = 1e-7  # of the linkage's size; the Jacobian is singular with a singular value below it
# A vector times this matrix is the vector's skew-symmetric matrix, flattened.
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).transpose(0, 2, 1).reshape(3, 9)


def _skew(vectors: Array) -> Array:
    """Return the matrices that take a cross product with `vectors` from the left."""
    return (vectors @ _CROSS).reshape(*vectors.shape, 3)


def _turned(rotation: Array, by: Array) -> Array:
    """Return rotation matrices turned by the rotation vectors `by`, with Rodrigues' formula."""
    half = np.linalg.norm(by, axis=-1)[:, None, None] / 2
    skew = _skew(by)
    sinc = np.sinc(half / np.pi)
    turn: Array = np.eye(3) + sinc * np.cos(half) * skew + sinc**2 / 2 * skew @ skew
    return turn @ rotation


def unit(vectors: Array) -> Array:
    """Return the vectors in the last index, scaled to a length of 1."""
    result: Array = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return result


def _along(directions: Array, rates: Array) -> Array:
    """Return the part of each position's Jacobian that lies along that position's direction."""
    result: Array = (directions[:, None] @ rates)[:, 0]
    return result


@dataclass
class _Body:
    """One rigid body of the linkage, in every position.

    The body turns about `anchor`. `slide` and `turn` are its translation and rotation per
    coordinate, and `shift` and `rotation` are its present displacement from design.
    """

    anchor: Array
    slide: Array
    turn: Array
    shift: Array
    rotation: Array

    def place(self, point: Array) -> Array:
        """Return where a point of the body is now, given where it is at design."""
        return self.anchor + self.shift + self.rotation @ (point - self.anchor)

    def jacobian(self, position: Array) -> Array:
        """Return the motion per coordinate of the body's point that is now at `position`."""
        return self.slide - _skew(position - self.anchor - self.shift) @ self.turn

    def move(self, step: Array) -> None:
        """Move the body by a step in the coordinates."""
        self.shift = self.shift + step @ self.slide.T
        if self.turn.any():
            self.rotation = _turned(self.rotation, step @ self.turn.T)


class JointPositions:
    """A linkage in many positions at once.

    Rates are per travel and per movement of the rack, in the last index. `solved` tells where the
    constraints are met, and `flipped` where they are met by another assembly than that of the
    design.
    """

    def __init__(self, mechanism: "Mechanism", count: int) -> None:
        self._points, self._layout = mechanism.points, mechanism.layout
        at_design = np.zeros((count, 3)), np.tile(np.eye(3), (count, 1, 1))
        self._bodies = {
            name: _Body(*freedom, *at_design) for name, freedom in mechanism.freedoms.items()
        }
        self.solved = np.ones(count, bool)
        self.flipped = np.zeros(count, bool)
        self.rates = np.zeros((count, len(mechanism.scales) + 1, 2))
        """The rates of each coordinate, of which the rack's own comes last."""

    def of(self, on: BodyPoint) -> Array:
        """Return where a hardpoint is in each position."""
        return self._bodies[on.body].place(self._points[on.point])

    def velocity(self, at: Array, body: str = UPRIGHT) -> Array:
        """Return the rates of the point of a body that is now at the position `at`."""
        return self._bodies[body].jacobian(at) @ self.rates

    @property
    def hub(self) -> Array:
        """Return where the wheel centre is."""
        return self.of(BodyPoint(UPRIGHT, CENTRE))

    @property
    def rotation(self) -> Array:
        """Return the upright's rotation from design, as matrices."""
        return self._bodies[UPRIGHT].rotation

    @property
    def angular_velocity(self) -> Array:
        """Return the upright's rates of rotation."""
        return self._bodies[UPRIGHT].turn @ self.rates

    def spring(self) -> tuple[Array, Array]:
        """Return the spring's compression from design, and that per travel: the motion ratio."""
        if self._layout.spring is None:
            return self.hub[:, 2], np.ones(len(self.solved))
        stretch, jacobian = self._stretch(*self._layout.spring)
        return -stretch, -_along(jacobian, self.rates)[:, TRAVEL]

    def _located(self, on: BodyPoint) -> tuple[Array, Array]:
        """Return where a hardpoint is, and its Jacobian."""
        position = self.of(on)
        return position, self._bodies[on.body].jacobian(position)

    def _stretch(self, first: BodyPoint, second: BodyPoint) -> tuple[Array, Array]:
        """Return the growth of two hardpoints' distance from design, and its Jacobian."""
        (a, jacobian_a), (b, jacobian_b) = self._located(first), self._located(second)
        design = np.linalg.norm(self._points[first.point] - self._points[second.point])
        return np.linalg.norm(a - b, axis=-1) - design, _along(unit(a - b), jacobian_a - jacobian_b)

    def constraints(self, travel: Array) -> tuple[Array, Array]:
        """Return the constraints' errors in metres, and their Jacobian.

        The last constraint is that the wheel centre has risen by `travel`.
        """
        rows = [self._stretch(*rod) for rod in self._layout.rods]
        for body, point in self._layout.balls:
            (a, jacobian_a), (b, jacobian_b) = (
                self._located(BodyPoint(owner, point)) for owner in (body, UPRIGHT)
            )
            rows += [((a - b)[:, axis], (jacobian_a - jacobian_b)[:, axis]) for axis in range(3)]
        for top, bottom in self._layout.struts:
            line = self._points[top] - self._points[bottom]
            gap = self._points[top] - self.of(BodyPoint(UPRIGHT, bottom))
            jacobian = -self._bodies[UPRIGHT].jacobian(self._points[top])
            for across in np.linalg.svd(line[None])[2][1:]:
                normal = self.rotation @ across
                rows.append(((normal * gap).sum(-1), _along(normal, jacobian)))
        hub, jacobian = self._located(BodyPoint(UPRIGHT, CENTRE))
        rows.append((hub[:, 2] - travel, jacobian[:, 2]))
        return np.stack([row[0] for row in rows], 1), np.stack([row[1] for row in rows], 1)

    def move(self, step: Array) -> None:
        """Move every body by a step in the coordinates, of which the rack's comes last."""
        for body in self._bodies.values():
            body.move(step)


def _solve(matrices: Array, right: Array) -> Array:
    try:
        return np.linalg.solve(matrices, right).astype(float, copy=False)
    except np.linalg.LinAlgError:  # a position exactly at a dead centre
        return np.linalg.pinv(matrices) @ right


class Mechanism:
    """A layout of joints with the positions of its hardpoints at design, ready to be solved.

    `size` is the hardpoints' greatest extent along an axis, and `singular` tells that the joints do
    not determine the motion at design.
    """

    def __init__(self, layout: Layout, points: Mapping[str, Array]) -> None:
        self.layout, self.points = layout, points
        self.size = float(np.ptp(list(points.values()), axis=0).max())
        free = all(hinge.body != UPRIGHT for hinge in layout.hinges)
        self.scales = np.array([1.0] * len(layout.hinges) + ([self.size] * 3 + [1.0] * 3) * free)
        """The typical size of each unknown: a radian, or the linkage's size."""
        columns = np.eye(len(self.scales) + 1)
        origin, fixed = np.zeros(3), np.zeros((3, len(columns)))
        # Each body's anchor, and its translation and rotation per coordinate.
        self.freedoms = {
            CHASSIS: (origin, fixed, fixed),
            RACK: (origin, np.outer([0.0, 1.0, 0.0], columns[-1]), fixed),
        }
        if free:
            self.freedoms[UPRIGHT] = origin, columns[-7:-4], columns[-4:-1]
        for (body, first, second), column in zip(layout.hinges, columns, strict=False):
            axis = unit(points[first] - points[second])
            self.freedoms[body] = points[first], fixed, np.outer(axis, column)
        design = JointPositions(self, 1).constraints(np.zeros(1))[1][0, :, :-1] * self.scales
        self.singular = np.linalg.svd(design)[1][-1] < _SINGULAR * self.size
        self._branch = np.sign(np.linalg.det(design))

    def solve(self, travel: ArrayLike, rack: ArrayLike = 0.0) -> JointPositions:
        """Return the linkage at each travel and movement of the rack, as one flat row of positions.

        Each is approached in stages from the design position, so as to stay on the design's branch.
        """
        rise, shift = (
            np.ravel(values).astype(float) for values in np.broadcast_arrays(travel, rack)
        )
        positions = JointPositions(self, len(rise))
        step = np.zeros((len(rise), len(self.scales) + 1))
        for stage in range(1, _STAGES + 1):
            step[:, :-1], step[:, -1] = 0.0, shift / _STAGES
            last = stage == _STAGES
            for _ in range(_MOST_ITERATIONS if last else _ITERATIONS_ON_THE_WAY):
                errors, jacobian = positions.constraints(rise * stage / _STAGES)
                errors += jacobian[..., -1] * step[:, -1:]
                within_tolerance = abs(errors).max(1) < _TOLERANCE * self.size
                rack_in_place = step[:, -1] == 0
                positions.solved = within_tolerance & rack_in_place
                if positions.solved.all():
                    break
                change = -_solve(jacobian[..., :-1], errors[..., None])[..., 0]
                largest = abs(change / self.scales).max(1, keepdims=True)
                step[:, :-1] = change / np.maximum(largest / _LARGEST_TURN, 1.0)
                positions.move(step)
                step[:, -1] = 0.0

        # The rates are those that keep the constraints met as each input changes.
        inputs = np.zeros((*errors.shape, 2))
        inputs[:, -1, TRAVEL], inputs[..., RACK_MOVEMENT] = 1.0, -jacobian[..., -1]
        positions.rates[:, :-1] = _solve(jacobian[..., :-1], inputs)
        positions.rates[:, -1, RACK_MOVEMENT] = 1.0
        other_branch = np.linalg.det(jacobian[..., :-1]) * self._branch <= 0
        positions.flipped = positions.solved & other_branch
        return positions
