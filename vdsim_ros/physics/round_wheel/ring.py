"""A round wheel on sharp ground, as a rigid ring that is held to the hub by the tire's stiffness.

The ring rests at the place nearest to the hub at which it enters no ground, and the ground pushes
the hub toward that place. The stored energy is half the stiffness times that distance squared. The
push is its gradient, so it creates no energy, and it changes continuously as points of contact come
and go. One point gives the deflection of a flat road. Against a kerb two points push at once, and
the two edges of a narrow groove are no stiffer than a road.

The ring is an ellipsoid, so a kerb that it meets from the side pushes back too. The idea is that of
rigid ring tire models; the formulation is our own.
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
"""A ring under a constant load is found as one whose upward shift counts this many times less."""
_MARGIN, _CLOSE_ENOUGH = 2e-4, 2e-3  # of the radius
_LONGEST_MOVE = 0.4  # of the half width, so that the centre never passes through a surface
_MOST_MOVES = 60
_HUB_LEVEL = 0.1  # of the radius; ground that touches within this of the centre's height blocks it
_GRAZING = 0.01  # rad; a wheel that moves along a wall within this is not blocked by it
_TOUCHING = 0.01  # of the radius; how far a wheel may start inside a wall
_AROUND = 0.15  # of the radius; how much farther than the ring the ground's relief is looked up
_RING_SIZE, _ALL_RINGS = RingState.SIZE, Rings.SIZE
assert _ALL_RINGS % 4 == 0, "they are copied four at a time, unchecked"
_X = RingState.FIELDS["x"][1]


class RoundWheel(NamedTuple):
    """One wheel in the map, as if the terrain had no roughness."""

    hub: Vector
    axle: Vector
    up: Vector  # of the body
    radius: float
    half_width: float
    lift: Vector  # how far the ring rises above the terrain for each metre of its shift
    sag: float  # not 0: the hub has no height of its own, and the load is the stiffness times this


class _HalfSpaces(Record, spare=4 * MOST_POINTS):
    """Room for the rows that `shortest_within` takes."""


@inline
def ring_of(rings: Rings, wheel: int) -> RingState:
    return RingState(doubles(rings, wheel * _RING_SIZE))


@inline
def rings_to_move(state: VehicleState, spare: Rings, keep: bool) -> Rings:
    """Return the vehicle's own rings if their motion is to be kept, and otherwise a copy."""
    if keep:
        return state.rings
    for at in range(0, _ALL_RINGS, 4):
        store(doubles(spare, 0), at, load(doubles(state.rings, 0), at))
    return spare


@inline
def put_rings_away(state: VehicleState) -> None:
    for wheel in range(4):
        ring_of(state.rings, wheel).in_use = 0


@inline
def rings_in_use(rings: Rings) -> Lanes:
    fl, fr, rl, rr = ring_of(rings, 0), ring_of(rings, 1), ring_of(rings, 2), ring_of(rings, 3)
    return pack(fl.in_use, fr.in_use, rl.in_use, rr.in_use)


@inline
def ring_shifts(rings: Rings) -> Vector:
    fl, fr, rl, rr = ring_of(rings, 0), ring_of(rings, 1), ring_of(rings, 2), ring_of(rings, 3)
    return by_wheel(fl.shift, fr.shift, rl.shift, rr.shift)[:3]


@inline
def reliefs_around(
    around: Surroundings, rings: Rings, shape: RingParams, x: Lanes, y: Lanes, axle: Vector
) -> Relief:
    """Return the bounds of the ground in the rectangle that each ring covers, as `Lanes`."""
    shift = scaled(ring_shifts(rings), rings_in_use(rings))
    half_x = ring_reach(shape, axle[0]) + _AROUND * shape.radius + abs(shift[0])
    half_y = ring_reach(shape, axle[1]) + _AROUND * shape.radius + abs(shift[1])
    bend = top = slope = holes = broadcast(0.0)
    for at in range(4):
        relief = relief_within(around.terrain, around.cells, x[at], y[at], half_x[at], half_y[at])
        here = abs(pack(0.0, 1.0, 2.0, 3.0) - at) < 0.5
        bend, top = where(here, relief.bend, bend), where(here, relief.top, top)
        slope, holes = where(here, relief.slope, slope), where(here, relief.holes, holes)
    return Relief(bend, top, slope, holes)


@inline
def relief_of(reliefs: Relief, wheel: int) -> Relief:
    bend, top, slope, holes = reliefs
    return Relief(bend[wheel], top[wheel], slope[wheel], holes[wheel])


@inline
def ring_reach(shape: RingParams, lean: Lanes) -> Lanes:
    """Return how far each ring reaches in a direction that has this part along its axle."""
    radius, half_width = shape.radius, shape.half_width
    narrowing = (radius * radius - half_width * half_width) * lean * lean
    reach: Lanes = sqrt(radius * radius - narrowing)
    return reach


@inline
def vector_of(lanes: Lanes) -> Vector:
    return lanes[0], lanes[1], lanes[2]


@inline
def _lanes_of(vector: Vector) -> Lanes:
    return pack(vector[0], vector[1], vector[2], 0.0)


@inline
def start_ring(ring: RingState, center: Vector) -> None:
    """Take a ring into use at a place above the ground, which it may enter by some way."""
    ring.center, ring.shift = _lanes_of(center), pack(0.0, 0.0, 0.0, 0.0)
    ring.points, ring.in_use = 0, 1


@inline
def _to_hub(wheel: RoundWheel, center: Vector) -> Vector:
    """Return the way from the ring's centre to where it would be with no shift."""
    x, y, z = minus(wheel.hub, center)
    return x, y, -wheel.sag * SOFTNESS * SOFTNESS if wheel.sag > 0.0 else z


@inline
def _move_for(wheel: RoundWheel, to_hub: Vector, shift: Vector) -> Vector:
    return plus(to_hub, (shift[0], shift[1], dot(wheel.lift, shift)))


@inline
def _sliding_move(wheel: RoundWheel, ring: RingState) -> Vector:
    """Return how the ring would follow the hub on the plane that it last rested on."""
    to_hub, shift, lift = _to_hub(wheel, vector_of(ring.center)), vector_of(ring.shift), wheel.lift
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
    center, move = vector_of(ring.center), _sliding_move(wheel, ring)
    onward, longest = move, _LONGEST_MOVE * wheel.half_width
    enough = maximum((_CLOSE_ENOUGH * wheel.radius) ** 2, 0.25 * dot(move, move))
    search, spaces, blocked = Search(), doubles(_HalfSpaces(), 0), False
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
        if dot(move, move) < min(enough, longest * longest):
            center = plus(center, move)
            break
    ring.center = _lanes_of(center)
    return blocked


@inline
def _probe_from_supports(
    ring: RingState, wheel: RoundWheel, center: Vector, search: Search
) -> Probe:
    """Begin a search with the points that the ring rested on. No farther ground can matter."""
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
    """Write for each point the shifts that keep the ring clear of it, with the deepest first."""
    deepest, nearest, lift, points = 0, 1e30, wheel.lift, found_points(search)
    for index in range(search.count):
        point = point_found(search, index)
        if dot(point, point) < nearest:
            deepest, nearest = index, dot(point, point)
    first, point = point_found(search, 0), point_found(search, deepest)
    set_point(search, 0, point)
    set_point(search, deepest, first)
    for at in range(0, search.count, 4):
        used = pack(0.0, 1.0, 2.0, 3.0) < search.count - at
        x, y = where(used, load(points, at), 1.0), where(used, load(points, MOST_POINTS + at), 1.0)
        z = where(used, load(points, 2 * MOST_POINTS + at), 1.0)
        distance = sqrt(maximum(x * x + y * y + z * z, 1e-30))
        x, y, z = along_axle(probe.axle, probe.stretch, scaled((x, y, z), -1.0 / distance))
        store(spaces, at, x + z * lift[0])
        store(spaces, MOST_POINTS + at, y + z * lift[1])
        store(spaces, 2 * MOST_POINTS + at, z * lift[2])
        store(spaces, 3 * MOST_POINTS + at, probe.radius - distance - dot((x, y, z), to_hub))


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
        if ring.in_use and shift[0] ** 2 + shift[1] ** 2 > (_TOUCHING * radius) ** 2:
            for at in range(ring.points):
                arm = minus((ring.x[at], ring.y[at], ring.z[at]), center)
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
    """Remember the points that carry the ring and their moment, and tell if one blocks it."""
    kept, moment, count, blocked = doubles(ring, _X), (0.0, 0.0, 0.0), 0, False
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
        kept[count], kept[4 + count], kept[8 + count] = plus(probe.center, arm)
        count += 1
    ring.shift, ring.moment = _lanes_of(rest.vector), _lanes_of(moment)
    ring.points = count
    return blocked


RING = SeparateRoutine(_rest_ring, "the round wheel")
_call_ring = RING.call


@inline
def rest_ring(
    around: Surroundings, ring: RingState, wheel: RoundWheel, relief: Relief, loop_angle: float
) -> bool:
    """Call `_rest_ring`. `RING` must be loaded."""
    return _call_ring((around, ring, wheel, relief, loop_angle))
