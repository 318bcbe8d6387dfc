"""A round wheel on sharp ground, as a rigid ring that is held to the hub by the tire's stiffness.

The ring rests at the place nearest to the hub at which it enters no ground. The vector from the hub
to that place is the ring's shift, and the ground pushes the hub along it. The stored energy is half
the stiffness times the shift squared. The push is that energy's gradient, so it creates no energy,
and it changes continuously as points of contact come and go. One point gives the deflection of a
flat road. Against a kerb two points push at once, and the two edges of a narrow groove are no
stiffer than a road.

The ring is an ellipsoid, so a kerb that it meets from the side pushes back too. This model is our
own, and takes only the general idea from rigid ring tire models. Positions are in metres in the
map.
"""

from typing import NamedTuple

from vdsim_ros.physics.ground.relief import Relief, relief_within
from vdsim_ros.physics.jit.lanes import (
    Lanes,
    broadcast,
    by_wheel,
    inline,
    least,
    maximum,
    pack,
    routine,
    sqrt,
    where,
)
from vdsim_ros.physics.jit.linking import SeparateRoutine
from vdsim_ros.physics.jit.records import Doubles, Record, doubles, load, store
from vdsim_ros.physics.numerics.half_spaces import ShortestVector, shortest_within
from vdsim_ros.physics.numerics.vectors import Vector, cross, dot, minus, plus, scaled, unit
from vdsim_ros.physics.params import RingParams, Surroundings
from vdsim_ros.physics.round_wheel.facets import search_ground
from vdsim_ros.physics.round_wheel.ring_search import (
    MOST_POINTS,
    Probe,
    Search,
    along_axle,
    found_points,
    point_found,
    set_point,
)
from vdsim_ros.physics.state import Rings, RingState, VehicleState

SOFTNESS = 100.0
"""The factor by which a ring's upward shift counts less when its wheel has no suspension.

Such a ring carries a constant load. A very soft vertical spring, preloaded with that load, stands
for it, so that one solver serves both kinds of wheel.
"""
_MARGIN = 2e-4  # of the radius; how much farther than necessary a search reaches
_CLOSE_ENOUGH = 2e-3  # of the radius; a move that is shorter ends the iteration
_LONGEST_MOVE = 0.4  # of the half width, so that the centre never passes through a surface
_MOST_MOVES = 60
_HUB_LEVEL = 0.1  # of the radius; ground that touches within this of the centre's height blocks it
_GRAZING = 0.01  # rad; a wheel that moves along a wall within this is not blocked by it
_WALL_TOLERANCE = 0.01  # of the radius; how far a wheel may start inside a wall
_RELIEF_MARGIN = (
    0.15  # of the radius; how much farther than the ring the ground's relief is looked up
)
_RING_SIZE, _RINGS_SIZE = RingState.SIZE, Rings.SIZE
assert _RINGS_SIZE % 4 == 0, "the rings are copied four at a time, unchecked"
_SUPPORTS = RingState.FIELDS["x"][1]  # where a ring's supports begin: four x, four y and four z


class RoundWheel(NamedTuple):
    """One wheel in the map, as if the terrain had no roughness."""

    hub: Vector
    axle: Vector
    up: Vector  # the body's z axis
    radius: float
    half_width: float
    lift: Vector  # how far the ring rises above the terrain for each metre of its shift
    # With suspension this is 0. Without, the hub has no height of its own, and the ring carries
    # the stiffness times this as a constant load.
    sag: float


class _HalfSpaces(Record, spare=4 * MOST_POINTS):
    """Scratch space for the rows that `shortest_within` takes."""


@inline
def ring_of(rings: Rings, wheel: int) -> RingState:
    """Return a view of one wheel's ring. Wheels are numbered fl, fr, rl, rr from 0."""
    return RingState(doubles(rings, wheel * _RING_SIZE))


@inline
def rings_to_move(state: VehicleState, spare: Rings, keep: bool) -> Rings:
    """Return the vehicle's own rings with `keep`, and otherwise a copy of them in `spare`."""
    if keep:
        return state.rings
    for first in range(0, _RINGS_SIZE, 4):
        store(doubles(spare, 0), first, load(doubles(state.rings, 0), first))
    return spare


@inline
def deactivate_rings(state: VehicleState) -> None:
    """Mark all four rings as not in use."""
    for wheel in range(4):
        ring_of(state.rings, wheel).in_use = 0


@inline
def rings_in_use(rings: Rings) -> Lanes:
    """Return 1 for each wheel whose ring is in use, otherwise 0."""
    fl, fr, rl, rr = ring_of(rings, 0), ring_of(rings, 1), ring_of(rings, 2), ring_of(rings, 3)
    return pack(fl.in_use, fr.in_use, rl.in_use, rr.in_use)


@inline
def ring_shifts(rings: Rings) -> Vector:
    """Return the vector from each hub to the centre of its ring."""
    fl, fr, rl, rr = ring_of(rings, 0), ring_of(rings, 1), ring_of(rings, 2), ring_of(rings, 3)
    return by_wheel(fl.shift, fr.shift, rl.shift, rr.shift)[:3]


@inline
def reliefs_around(
    around: Surroundings, rings: Rings, shape: RingParams, x: Lanes, y: Lanes, axle: Vector
) -> Relief:
    """Return the bounds of the ground in the rectangle that each ring covers, as `Lanes`."""
    shift = scaled(ring_shifts(rings), rings_in_use(rings))
    half_x = ring_reach(shape, axle[0]) + _RELIEF_MARGIN * shape.radius + abs(shift[0])
    half_y = ring_reach(shape, axle[1]) + _RELIEF_MARGIN * shape.radius + abs(shift[1])
    bend = top = slope = holes = broadcast(0.0)
    for lane in range(4):
        relief = relief_within(
            around.terrain, around.cells, x[lane], y[lane], half_x[lane], half_y[lane]
        )
        in_this_lane = abs(pack(0.0, 1.0, 2.0, 3.0) - lane) < 0.5
        bend, top = where(in_this_lane, relief.bend, bend), where(in_this_lane, relief.top, top)
        slope = where(in_this_lane, relief.slope, slope)
        holes = where(in_this_lane, relief.holes, holes)
    return Relief(bend, top, slope, holes)


@inline
def relief_of(reliefs: Relief, wheel: int) -> Relief:
    """Return one wheel's bounds from those of all four."""
    bend, top, slope, holes = reliefs
    return Relief(bend[wheel], top[wheel], slope[wheel], holes[wheel])


@inline
def ring_reach(shape: RingParams, lean: Lanes) -> Lanes:
    """Return how far each ring reaches in a direction whose part along the axle is `lean`."""
    radius, half_width = shape.radius, shape.half_width
    narrowing = (radius * radius - half_width * half_width) * lean * lean
    reach: Lanes = sqrt(radius * radius - narrowing)
    return reach


@inline
def vector_of(lanes: Lanes) -> Vector:
    """Return the first three lanes as one vector."""
    return lanes[0], lanes[1], lanes[2]


@inline
def _lanes_of(vector: Vector) -> Lanes:
    return pack(vector[0], vector[1], vector[2], 0.0)


@inline
def start_ring(ring: RingState, center: Vector) -> None:
    """Take a ring into use, with its centre above the ground. Its rim may enter the ground."""
    ring.center, ring.shift = _lanes_of(center), pack(0.0, 0.0, 0.0, 0.0)
    ring.points, ring.in_use = 0, 1


@inline
def _to_hub(wheel: RoundWheel, center: Vector) -> Vector:
    """Return the vector from the ring's centre to where that centre would be with no shift."""
    x, y, z = minus(wheel.hub, center)
    return x, y, -wheel.sag * SOFTNESS * SOFTNESS if wheel.sag > 0.0 else z


@inline
def _move_for(wheel: RoundWheel, to_hub: Vector, shift: Vector) -> Vector:
    """Return the move of the ring's centre that gives the ring this shift."""
    return plus(to_hub, (shift[0], shift[1], dot(wheel.lift, shift)))


@inline
def _sliding_move(wheel: RoundWheel, ring: RingState) -> Vector:
    """Return the move by which the ring would follow the hub on the plane it last rested on."""
    to_hub = _to_hub(wheel, vector_of(ring.center))
    shift, lift = vector_of(ring.shift), wheel.lift
    if ring.points == 0:
        return to_hub[0], to_hub[1], 0.0 if wheel.sag > 0.0 else to_hub[2]
    height = (to_hub[2] - lift[0] * to_hub[0] - lift[1] * to_hub[1]) / lift[2]
    share = -dot(shift, (to_hub[0], to_hub[1], height)) / dot(shift, shift)
    return _move_for(wheel, to_hub, scaled(shift, maximum(share, 0.0)))


def _rest_ring(
    around: Surroundings, ring: RingState, wheel: RoundWheel, relief: Relief, loop_angle: float
) -> bool:
    """Move a ring from where it last rested to where it rests now, and tell if it is blocked.

    Each move goes to the best place that the planes at the points found so far allow. One is
    usually enough, because the first guess is off by much less than the hub has moved.
    """
    center = vector_of(ring.center)
    move = onward = _sliding_move(wheel, ring)
    longest = _LONGEST_MOVE * wheel.half_width
    tolerance_squared = maximum((_CLOSE_ENOUGH * wheel.radius) ** 2, 0.25 * dot(move, move))
    search, spaces = Search(), doubles(_HalfSpaces(), 0)
    blocked = False
    for _ in range(_MOST_MOVES):
        if dot(move, move) > longest * longest:
            move = scaled(move, longest / sqrt(dot(move, move)))
        center = plus(center, move)
        probe = _probe_from_supports(ring, wheel, center, search)
        search_ground(around, search, probe, relief, loop_angle)
        to_hub = _to_hub(wheel, center)
        _set_half_spaces(wheel, probe, search, to_hub, spaces)
        rest = shortest_within(spaces, MOST_POINTS, search.count)
        blocked = _keep_supports(ring, wheel, probe, search, rest, onward)
        move = _move_for(wheel, to_hub, rest.vector)
        if dot(move, move) < min(tolerance_squared, longest * longest):
            center = plus(center, move)
            break
    ring.center = _lanes_of(center)
    return blocked


@inline
def _probe_from_supports(
    ring: RingState, wheel: RoundWheel, center: Vector, search: Search
) -> Probe:
    """Begin a search with the points that the ring last rested on, and return its probe.

    The probe reaches just past the nearest of those points or the ring's surface, whichever is
    farther. No ground beyond that can matter.
    """
    stretch, reach = wheel.radius / wheel.half_width, wheel.radius
    points = along_axle(wheel.axle, stretch, minus((ring.x, ring.y, ring.z), center))
    for axis in range(3):
        store(found_points(search), axis * MOST_POINTS, points[axis])
    search.count = ring.points
    if ring.points > 0:
        used = pack(0.0, 1.0, 2.0, 3.0) < ring.points
        reach = maximum(sqrt(least(where(used, dot(points, points), 1e30))), reach)
    return Probe(center, wheel.axle, wheel.radius, stretch, reach + _MARGIN * wheel.radius)


@inline
def _set_half_spaces(
    wheel: RoundWheel, probe: Probe, search: Search, to_hub: Vector, spaces: Doubles
) -> None:
    """Write for each point found the half-space of shifts that keep the ring clear of the point.

    The deepest point comes first, which makes `shortest_within` quickest.
    """
    lift, points = wheel.lift, found_points(search)
    deepest, nearest = 0, 1e30
    for index in range(search.count):
        point = point_found(search, index)
        if dot(point, point) < nearest:
            deepest, nearest = index, dot(point, point)
    first, point = point_found(search, 0), point_found(search, deepest)
    set_point(search, 0, point)
    set_point(search, deepest, first)
    for block in range(0, search.count, 4):
        used = pack(0.0, 1.0, 2.0, 3.0) < search.count - block
        x = where(used, load(points, block), 1.0)
        y = where(used, load(points, MOST_POINTS + block), 1.0)
        z = where(used, load(points, 2 * MOST_POINTS + block), 1.0)
        distance = sqrt(maximum(x * x + y * y + z * z, 1e-30))
        # This is the rate at which each point's stretched distance grows as the ring moves.
        x, y, z = along_axle(probe.axle, probe.stretch, scaled((x, y, z), -1.0 / distance))
        store(spaces, block, x + z * lift[0])
        store(spaces, MOST_POINTS + block, y + z * lift[1])
        store(spaces, 2 * MOST_POINTS + block, z * lift[2])
        store(spaces, 3 * MOST_POINTS + block, probe.radius - distance - dot((x, y, z), to_hub))


@inline
def _at_hub_level(arm: Vector, up: Vector, radius: float) -> bool:
    """Tell whether a point of contact is too high to be climbed. The road of a loop is not."""
    return bool(arm[2] > -_HUB_LEVEL * radius and dot(arm, up) > -0.5 * radius)


@routine
def any_ring_in_wall(rings: Rings, shape: RingParams) -> bool:
    """Tell whether ground at the level of a hub presses into a wheel of an upright vehicle."""
    pressed = False
    for wheel in range(4):
        ring, radius = ring_of(rings, wheel), shape.radius[wheel]
        center, shift = vector_of(ring.center), vector_of(ring.shift)
        if ring.in_use and shift[0] ** 2 + shift[1] ** 2 > (_WALL_TOLERANCE * radius) ** 2:
            for support in range(ring.points):
                arm = minus((ring.x[support], ring.y[support], ring.z[support]), center)
                pressed |= _at_hub_level(arm, (0.0, 0.0, 1.0), radius)
    return pressed


@inline
def _keep_supports(
    ring: RingState,
    wheel: RoundWheel,
    probe: Probe,
    search: Search,
    rest: ShortestVector,
    onward: Vector,
) -> bool:
    """Store the ring's shift, the points that carry it and their moment, and tell if it is blocked.

    A point blocks the ring if it is at the hub's level and pushes against the motion `onward`.
    """
    supports, count = doubles(ring, _SUPPORTS), 0
    moment = 0.0, 0.0, 0.0
    blocked = False
    for place in range(3):
        if rest.weights[place] <= 0.0:
            continue
        point = point_found(search, rest.supports[place])
        arm = along_axle(probe.axle, 1.0 / probe.stretch, point)
        push = along_axle(probe.axle, probe.stretch, point)
        push = scaled(push, -rest.weights[place] / probe.radius)
        moment = plus(moment, cross(arm, push))
        if _at_hub_level(arm, wheel.up, wheel.radius):
            blocked |= dot(unit(push), unit(onward)) < -_GRAZING
        supports[count], supports[4 + count], supports[8 + count] = plus(probe.center, arm)
        count += 1
    ring.shift, ring.moment = _lanes_of(rest.vector), _lanes_of(moment)
    ring.points = count
    return blocked


RING = SeparateRoutine(_rest_ring, "the round wheel")
"""The ring's solver, which is compiled apart from the bodies and only when a scene needs it."""
_call_ring = RING.call


@inline
def rest_ring(
    around: Surroundings, ring: RingState, wheel: RoundWheel, relief: Relief, loop_angle: float
) -> bool:
    """Move a ring to where it rests now, and tell whether ground at the hub's level blocks it.

    `relief` bounds the ground around the ring, and `loop_angle` is the vehicle's angle round a
    loop. `RING` must be loaded.
    """
    return _call_ring((around, ring, wheel, relief, loop_angle))
