"""The test of whether the ground has entered the body of an upright vehicle.

The body, or hull, is two boxes that reach up to the roof. One has the vehicle's whole length and
reaches down to the bumpers. The other lies between the leading axle and the front of its wheels and
reaches down to the hubs, so that it meets any step as high as they are. Nothing lower counts, since
a vehicle has no key for its ground clearance. This model is our own; the overlap tests use the
textbook separating axis theorem.
"""

import math
from typing import NamedTuple

from vdsim_ros.physics.body.halting import halt, record_ground_collision
from vdsim_ros.physics.ground.heights import heights_at, roughness_at
from vdsim_ros.physics.ground.mesh import (
    AT_ROOT,
    SKIRT,
    in_mesh,
    leaf_corners,
    next_leaf,
    over_skirt,
)
from vdsim_ros.physics.ground.relief import relief_within
from vdsim_ros.physics.jit.lanes import (
    Lanes,
    any_lane,
    broadcast,
    clip,
    greatest,
    inline,
    lane_bits,
    least,
    pack,
    routine,
)
from vdsim_ros.physics.jit.linking import SeparateRoutine
from vdsim_ros.physics.jit.records import Floats, Record, doubles, load, store
from vdsim_ros.physics.numerics.triangles import overlap_box
from vdsim_ros.physics.numerics.vectors import (
    Matrix,
    Vector,
    apply,
    dot,
    minus,
    plus,
    scaled,
    transposed,
)
from vdsim_ros.physics.params import GRID, MESH, MeshParams, Surroundings, VehicleParams
from vdsim_ros.physics.round_wheel.heightmap_triangles import OVERSHOOT
from vdsim_ros.physics.state import HIT_STEP, VehicleState

_MOST_HALVINGS = 64


class _Box(NamedTuple):
    """A box at any attitude. `half` holds its half length, half width and half height in m."""

    center: Vector  # in the map
    to_map: Matrix
    half: Vector


class _RectangleStack(Record, spare=4 * _MOST_HALVINGS):
    """Scratch space for a stack of rectangles, each as its least and greatest x, then y."""


class Posture(NamedTuple):
    """The pose of the hull, and which part of the hull is to be tested."""

    origin: Vector  # `base_link` in the map
    to_map: Matrix
    hub_height: float  # m; the height of the highest hub in body axes
    forward: bool  # the front axle leads
    whole: bool  # test the whole length; otherwise only the leading overhang


def _ground_in_hull(vehicle: VehicleParams, around: Surroundings, posture: Posture) -> bool:
    """Tell whether the ground enters either box of the hull."""
    hull, radius, wheelbase = vehicle.hull, vehicle.tire.radius, vehicle.chassis.wheelbase
    origin, to_map, hubs = posture.origin, posture.to_map, posture.hub_height
    if around.terrain.roughness.cells > 0:  # roughness lifts the ground under the body as a whole
        x, y, _ = plus(origin, apply(to_map, (broadcast(0.5 * wheelbase), 0.0, 0.0)))
        bump = roughness_at(around.terrain, around.cells, x, y)[0][0]
        origin = minus(origin, (0.0, 0.0, bump))
    # These are the least and the greatest x of each box, in body axes.
    wheels = (wheelbase, wheelbase + radius[0]) if posture.forward else (-radius[2], 0.0)
    body = (wheelbase, hull.nose) if posture.forward else (hull.tail, 0.0)
    body = (hull.tail, hull.nose) if posture.whole else body
    for (rear, front), bottom in ((wheels, hubs), (body, max(hull.bumper, hubs))):
        half = 0.5 * (front - rear), hull.half_width, 0.5 * (vehicle.chassis.height - bottom)
        if half[0] <= 0.0 or half[2] <= 0.0:
            continue
        center = plus(origin, apply(to_map, (rear + half[0], 0.0, bottom + half[2])))
        if around.terrain.kind == MESH:
            if _mesh_in_box(around, _Box(center, to_map, half)):
                return True
        elif _heights_in_box(around, _Box(center, to_map, half), least(radius)):
            return True
    return False


@inline
def _mesh_in_box(around: Surroundings, box: _Box) -> bool:
    """Tell whether a triangle of the mesh, or of the skirt around the mesh, meets the box."""
    mesh, skirt = around.terrain.mesh, around.terrain.skirt
    stored = _Box(in_mesh(mesh, box.center, 0.5 * SKIRT), box.to_map, box.half)
    if _triangles_in_box(mesh, around.cells, stored):
        return True
    beyond = skirt.nodes > 0 and over_skirt(mesh, stored.center, math.sqrt(dot(box.half, box.half)))
    return beyond and _triangles_in_box(skirt, around.cells, stored)


@inline
def _absolute(vector: Vector) -> Vector:
    return abs(vector[0]), abs(vector[1]), abs(vector[2])


@inline
def _boxes_met(box: _Box, low: Vector, high: Vector) -> int:
    """Return a bit for each of four map-aligned boxes that may overlap `box`.

    Only the axes of the map and those of `box` are tried as separating axes.
    """
    half = scaled(minus(high, low), 0.5)
    middle = minus(scaled(plus(low, high), 0.5), box.center)
    to_box = transposed(box.to_map)
    met = 0b1111
    for axis in range(3):
        met &= lane_bits(
            abs(middle[axis]) <= half[axis] + dot(_absolute(box.to_map[axis]), box.half)
        )
        reach = box.half[axis] + dot(_absolute(to_box[axis]), half)
        met &= lane_bits(abs(dot(to_box[axis], middle)) <= reach)
    return met


@routine
def _triangles_in_box(mesh: MeshParams, cells: Floats, box: _Box) -> bool:
    walk, to_box = AT_ROOT, transposed(box.to_map)
    while True:
        leaf, walk = next_leaf(mesh, cells, _boxes_met, box, walk)
        if leaf < 0:
            return False
        a, b, c = leaf_corners(cells, leaf, box.center)
        if any_lane(overlap_box(apply(to_box, a), apply(to_box, b), apply(to_box, c), box.half)):
            return True


@inline
def _middle_and_half(values: Lanes) -> tuple[float, float]:
    low, high = least(values), greatest(values)
    return 0.5 * (low + high), 0.5 * (high - low)


@inline
def _heights_in_box(around: Surroundings, box: _Box, radius: float) -> bool:
    """Tell whether a terrain other than a mesh rises above the underside of the box.

    The underside is halved again and again wherever the ground may be above it. The heights are
    compared at the corners of the smallest pieces, whose size depends on the wheel `radius`.
    """
    terrain = around.terrain
    stack, count = doubles(_RectangleStack(), 0), 1
    cell = terrain.resolution if terrain.kind == GRID else 0.0
    finest = clip(cell, 0.125 * radius, 0.5 * radius)
    store(stack, 0, pack(-box.half[0], box.half[0], -box.half[1], box.half[1]))
    while count:
        count -= 1
        patch = load(stack, 4 * count)
        rear, front, right, left = patch[0], patch[1], patch[2], patch[3]
        corners = (
            pack(rear, rear, front, front),
            pack(right, left, right, left),
            broadcast(-box.half[2]),
        )
        x, y, z = plus(box.center, apply(box.to_map, corners))
        (east, half_x), (north, half_y) = _middle_and_half(x), _middle_and_half(y)
        relief = relief_within(terrain, around.cells, east, north, half_x, half_y)
        spline_overshoot = OVERSHOOT * relief.slope * cell if cell else 0.0
        if not relief.top + spline_overshoot >= least(z):
            continue
        if max(front - rear, left - right) <= finest or count + 2 > _MOST_HALVINGS:
            if any_lane(heights_at(terrain, around.cells, x, y) > z):
                return True
        elif front - rear > left - right:
            store(stack, 4 * count, pack(rear, 0.5 * (rear + front), right, left))
            store(stack, 4 * count + 4, pack(0.5 * (rear + front), front, right, left))
            count += 2
        else:
            store(stack, 4 * count, pack(rear, front, right, 0.5 * (right + left)))
            store(stack, 4 * count + 4, pack(rear, front, 0.5 * (right + left), left))
            count += 2
    return False


HULL = SeparateRoutine(_ground_in_hull, "the body's clearance")
"""The hull's test, which is compiled apart from the bodies and only when a scene needs it."""
_call_hull = HULL.call


@inline
def check_clearance(
    vehicle: VehicleParams,
    state: VehicleState,
    around: Surroundings,
    pose: tuple[Vector, Matrix],
    hub_height: float,
) -> None:
    """Record a collision if the ground has entered the hull, and halt if at the leading end.

    `pose` is the position of `base_link` in the map and its rotation matrix, and `hub_height` is
    the height of the highest hub in body axes. `HULL` must be loaded.
    """
    origin, to_map = pose
    forward = state.now.vx >= 0.0
    if _call_hull((vehicle, around, Posture(origin, to_map, hub_height, forward, True))):
        record_ground_collision(state)
        if _call_hull((vehicle, around, Posture(origin, to_map, hub_height, forward, False))):
            halt(state, HIT_STEP)
