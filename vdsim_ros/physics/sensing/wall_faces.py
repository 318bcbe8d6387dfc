"""The distances along a fan of beams to the walls of an occupancy map.

The walls are kept as their faces, which are the straight runs of edges between occupied and free
cells. Each square tile of the map lists its own faces, and the tiles are the leaves of a quadtree.
The tree is searched from near to far. A node is left out if no beam passes through its bounding
box, or if all that do have already ended before it. Lengths are in cells, in the map's own axes.
"""

import math

from numpy import uint64

from vdsim_ros.physics.jit.lanes import (
    Lanes,
    Real,
    all_lanes,
    clip,
    copysign,
    floor,
    inline,
    lane_bits,
    lowest_bit,
    maximum,
    minimum,
    multiply_add,
    nearest,
    pack,
    routine,
    where,
)
from vdsim_ros.physics.jit.records import Doubles, Record, doubles, load, rows, store
from vdsim_ros.physics.numerics.elementary import atan2, cos_sin, hypot, wrap_angle
from vdsim_ros.physics.sensing.shapes import (
    Clearance,
    Fan,
    ObstacleParams,
    WallFaces,
    along_and_across,
    in_cells,
    nonzero,
)

FEWEST_FOR_FACES = 640
"""A fan with fewer beams than this may be quicker to march across the cells."""
TILE = 64
"""A tile is so many cells wide."""
_NUDGE = 1e-7  # an origin on the edge of a cell is moved this far off it
_BEARING_ERROR = 1.5e-4  # rad, which bounds the error of `_rough_bearing`
_AT_ONCE = 1152  # the most beams that search the tree together
_WIDEST = 5.0  # rad, the widest angle that they cover, unless they are only four
_SECTOR = 64  # the directions of so many beams are rotated to give those of all others
_ROOM = _AT_ONCE + 8  # beams are cast in eights, which may reach past the last
_FACES_AT_ONCE = 64  # each has a bit of one integer
_MOST_WAITING = 4 * 32  # four nodes for each level of the tree


class FaceNode(Record):
    """A node of the quadtree. Its lanes are its children: SW, SE, NW and NE."""

    west: Lanes  # a box around the child's faces
    east: Lanes
    south: Lanes
    north: Lanes
    child: Lanes  # a node's row counted from 1, or minus a tile's; 0 if there is no such child
    x: float  # the point at which the children meet
    y: float


_NODE_SIZE = FaceNode.SIZE


class _DenseFan(Record, spare=3 * _ROOM):
    """Beams that search the tree together. Their directions' x and y follow, then their ranges."""

    x: float  # the origin
    y: float
    middle: float  # the direction midway between the first and the last
    increment: float
    count: int
    last: float  # the last one's number
    per_radian: float  # the number of beams in 1 rad, with the sign of `increment`
    far_end: float  # rad, from the middle to either end, the long way round


_DX, _DY, _RANGES = (_DenseFan.SIZE - part * _ROOM for part in (3, 2, 1))


class _Waiting(Record, spare=4 * _MOST_WAITING):
    """A stack of children to visit, each with its distance and its first and last beam."""


class _PerFace(Record, spare=_FACES_AT_ONCE):
    """Room for a number for each face that is taken at once."""


@inline
def _is_wall(clearance: Clearance, x: float, y: float) -> bool:
    height, width = clearance.shape
    return 0.0 <= x < width and 0.0 <= y < height and clearance[int(y), int(x)] == 0


@inline
def _off_edge(place: float, side: float) -> float:
    """Return a coordinate, moved to one side (±1) if it lies on the edge of a cell."""
    edge: float = nearest(place)
    return edge + side * _NUDGE if abs(place - edge) < _NUDGE else place


@inline
def _aim(beams: _DenseFan, first: float) -> None:
    """Work out the beams' directions, from that of the first."""
    dx, dy = doubles(beams, _DX), doubles(beams, _DY)
    beams.last, beams.per_radian = beams.count - 1.0, 1.0 / nonzero(beams.increment)
    beams.middle = first + 0.5 * beams.last * beams.increment
    beams.far_end = math.tau - 0.5 * beams.last * abs(beams.increment)
    for beam in range(0, min(_SECTOR, beams.count + 4), 4):
        c, s = cos_sin(first + beams.increment * (beam + pack(0.0, 1.0, 2.0, 3.0)))
        store(dx, beam, c)
        store(dy, beam, s)
    cosine, sine = cos_sin(-beams.increment * _SECTOR)
    for beam in range(0, beams.count + 4 - _SECTOR, 4):
        c, s = along_and_across(cosine, sine, load(dx, beam), load(dy, beam))
        store(dx, beam + _SECTOR, c)
        store(dy, beam + _SECTOR, s)


@inline
def _rough_bearing(x: Lanes, y: Lanes) -> Lanes:
    """Return the direction of vectors. The polynomial is a least-squares fit to the arctangent."""
    t = (abs(y) - abs(x)) / (abs(y) + abs(x))
    u = t * t
    series = multiply_add(
        u * u, multiply_add(u, -0.038252, 0.144979), multiply_add(u, -0.320532, 0.999133)
    )
    angle = multiply_add(t, series, math.pi / 4)
    bearing: Lanes = copysign(where(x < 0.0, math.pi - angle, angle), y)
    return bearing


@inline
def _beams_between(beams: _DenseFan, right: Lanes, left: Lanes) -> tuple[Lanes, Lanes]:
    """Return the first and last beam that may lie between two rough bearings, at most π apart."""
    half = 0.5 * (left - right)
    half = where(half < -1.0, half + math.pi, half)
    bearing, half = wrap_angle(right + half - beams.middle), half + _BEARING_ERROR
    centre = multiply_add(bearing, beams.per_radian, 0.5 * beams.last)
    at_both_ends = abs(bearing) + half > beams.far_end
    spread = where(at_both_ends, math.inf, half * abs(beams.per_radian))
    return maximum(-floor(spread - centre), 0.0), minimum(floor(centre + spread), beams.last)


@inline
def _beams_through(node: FaceNode, beams: _DenseFan) -> tuple[Lanes, Lanes, Lanes]:
    """Return the distance to each child's box, and the first and last beam that may meet it."""
    west, east = node.west - beams.x, node.east - beams.x
    south, north = node.south - beams.y, node.north - beams.y
    near_x, near_y = clip(0.0, west, east), clip(0.0, south, north)
    distance = hypot(near_x, near_y)
    # These are the corners that bound the box's outline, as the origin sees it.
    right = _rough_bearing(
        where(south > 0.0, east, where(north < 0.0, west, near_x)),
        where(west > 0.0, south, where(east < 0.0, north, near_y)),
    )
    left = _rough_bearing(
        where(south > 0.0, west, where(north < 0.0, east, near_x)),
        where(west > 0.0, north, where(east < 0.0, south, near_y)),
    )
    first, last = _beams_between(beams, right, left)
    is_outside = distance > 0.0
    return distance, where(is_outside, first, 0.0), where(is_outside, last, beams.last)


@inline
def _cross(ax: Real, ay: Real, bx: Real, by: Real) -> Real:
    return ax * by - ay * bx


@inline
def _scan_face(beams: _DenseFan, ends: Doubles, at: int, first: int, last: int) -> None:
    """Shorten those beams from `first` to `last` that meet the face whose first number is `at`."""
    right_x, right_y = ends[at] - beams.x, ends[at + 4] - beams.y
    left_x, left_y = ends[at + 8] - beams.x, ends[at + 12] - beams.y
    along_x, along_y = ends[at + 8] - ends[at], ends[at + 12] - ends[at + 4]
    area, ranges = _cross(right_x, right_y, along_x, along_y), doubles(beams, _RANGES)
    eight = first & ~3
    while eight <= last:
        for beam in (eight, eight + 4):
            dx, dy = load(doubles(beams, _DX), beam), load(doubles(beams, _DY), beam)
            # Two faces that share an end get the same products for it, so they leave no gap.
            meets = (right_x * dy >= right_y * dx) & (left_x * dy <= left_y * dx)
            distance = where(meets, area / _cross(dx, dy, along_x, along_y), math.inf)
            store(ranges, beam, minimum(distance, load(ranges, beam)))
        eight += 8


@inline
def _scan_some(beams: _DenseFan, fours: Doubles, count: int) -> None:
    """Shorten the beams that meet `count` faces, which are at most `_FACES_AT_ONCE`.

    Each stage is taken for all faces in turn, which lets the processor work on many at once.
    """
    firsts, lasts, wanted = doubles(_PerFace(), 0), doubles(_PerFace(), 0), 0
    for face in range(0, count, 4):
        at = 4 * face
        right_x, right_y = load(fours, at) - beams.x, load(fours, at + 4) - beams.y
        left_x, left_y = load(fours, at + 8) - beams.x, load(fours, at + 12) - beams.y
        store(firsts, face, _rough_bearing(right_x, right_y))
        store(lasts, face, _rough_bearing(left_x, left_y))
        wanted |= (
            lane_bits(_cross(right_x, right_y, left_x - right_x, left_y - right_y) > 0.0) << face
        )
    for face in range(0, count, 4):
        first, last = _beams_between(beams, load(firsts, face), load(lasts, face))
        store(firsts, face, first)
        store(lasts, face, last)
        wanted &= ~(lane_bits(first > last) << face)
    while wanted:
        face = lowest_bit(wanted)
        _scan_face(beams, fours, 4 * (face & ~3) + (face & 3), int(firsts[face]), int(lasts[face]))
        wanted &= wanted - 1


@inline
def _scan_tile(walls: WallFaces, tile: int, beams: _DenseFan) -> None:
    """Shorten the beams that meet a tile's faces."""
    begin, end = 4 * int(rows(walls.tiles)[tile]), 4 * int(rows(walls.tiles)[tile + 1])
    for face in range(begin, end, _FACES_AT_ONCE):
        fours = doubles(walls.faces, walls.faces.offset + 4 * face)
        _scan_some(beams, fours, min(_FACES_AT_ONCE, end - face))


@inline
def _search(walls: WallFaces, beams: _DenseFan, limit: float) -> None:
    """Shorten each beam's range, which is at most `limit`, to the nearest face."""
    ranges, waiting, top = doubles(beams, _RANGES), doubles(_Waiting(), 0), 4
    store(waiting, 0, pack(walls.nodes.count, 0.0, 0.0, beams.last))
    while top:
        top -= 4
        child, distance = int(waiting[top]), waiting[top + 1]
        first, last = int(waiting[top + 2]) & ~3, int(waiting[top + 3]) & ~3
        while first <= last and all_lanes(load(ranges, first) <= distance):
            first += 4
        if first > last:
            continue
        if child < 0:
            _scan_tile(walls, -child - 1, beams)
            continue
        node = FaceNode(doubles(walls.nodes, walls.nodes.offset + (child - 1) * _NODE_SIZE))
        distances, firsts, lasts = _beams_through(node, beams)
        wanted = lane_bits((abs(node.child) > 0.0) & (firsts <= lasts) & (distances < limit))
        farthest = (beams.x < node.x) + 2 * (beams.y < node.y)
        for turn in range(4):
            lane = farthest ^ turn
            store(waiting, top, pack(node.child[lane], distances[lane], firsts[lane], lasts[lane]))
            top += 4 * (wanted >> lane & 1)


@inline
def _place_origin(beams: _DenseFan, clearance: Clearance, x: float, y: float) -> bool:
    """Set the beams' origin, and tell whether it is outside the walls. On a face it is."""
    for corner in range(4):
        beams.x, beams.y = _off_edge(x, 1.0 - 2 * (corner & 1)), _off_edge(y, 1.0 - (corner & 2))
        if not _is_wall(clearance, beams.x, beams.y):
            return True
    return False


@routine
def scan_faces(obstacles: ObstacleParams, clearance: Clearance, fan: Fan, ranges: Doubles) -> None:
    """Set each beam's range to its distance to the map's walls, which from within one is 0."""
    beams, resolution = _DenseFan(), obstacles.resolution
    x, y = in_cells(obstacles, fan.x, fan.y)
    is_outside, limit = _place_origin(beams, clearance, x, y), fan.range / resolution
    first = fan.first - atan2(obstacles.map_sin, obstacles.map_cos)
    beams.increment, found = fan.increment, doubles(beams, _RANGES)
    together = int(clip(_WIDEST / abs(nonzero(fan.increment)), 4, _AT_ONCE)) & ~3
    for start in range(0, len(ranges), together):
        beams.count = min(together, len(ranges) - start)
        for beam in range(beams.count + 4):
            found[beam] = limit if is_outside else 0.0
        _aim(beams, first + fan.increment * start)
        _search(obstacles.walls, beams, limit)
        for beam in range(beams.count):
            cells = found[beam]
            ranges[uint64(start + beam)] = where(cells < limit, cells * resolution, math.inf)
