"""A triangulation in plan view whose edges follow given lines.

A place is the complex number x + iy.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import Delaunay, KDTree, QhullError

from vdsim_ros.topics.rviz.landmarks import Places, Points

Faces = NDArray[np.int64]
"""Each row is a triangle, as three indices into an array of places."""
Heights = Callable[[Places], NDArray[np.float64]]
"""Such a function returns the ground's height at each place, and NaN over a hole."""

_DIGITS = 5  # places that agree to this many decimals are one
_HALVINGS = 6  # rounds in which pieces of lines are halved
_MOST_HALVED = 2000  # pieces in one round
_REFINEMENTS = 14  # rounds in which samples of the ground are added
_HIGHER_CORNER = 8.0  # how much more a corner gives way to a point if it is above that point
_MOST_STEPS = 50  # of the walk from a corner to the triangle that holds a place


def _rows(places: Places) -> NDArray[np.float64]:
    return np.column_stack([places.real, places.imag])


def _cross(first: Places, second: Places) -> NDArray[np.float64]:
    return np.asarray((first.conj() * second).imag)


def _delaunay(places: Places) -> Delaunay | None:
    """Return the triangulation about the first place, or None if the places span no area."""
    try:
        return Delaunay(_rows(places - places[0]))
    except QhullError:
        return None


def _split_at_crossings(segments: Places) -> Places:
    """Return the segments, as rows of two ends, cut wherever one crosses another."""
    starts, steps = segments[:, 0], segments[:, 1] - segments[:, 0]
    middles = _rows(starts + steps / 2)
    # Of two segments that cross, the longer has the other's middle within its own length.
    near = KDTree(middles).query_ball_point(middles, np.abs(steps))
    every = np.arange(len(segments))
    first, second = np.repeat(every, list(map(len, near))), np.concatenate(near).astype(int)
    gap = starts[second] - starts[first]
    sine = _cross(steps[first], steps[second])  # multiplied by both lengths
    # `shares` says how far along each segment of a pair their lines meet, from 0 to 1.
    with np.errstate(divide="ignore", invalid="ignore"):
        shares = np.array([_cross(gap, steps[second]), _cross(gap, steps[first])]) / sine
    is_slanted = np.abs(sine) > 1e-3 * np.abs(steps[first] * steps[second])
    crosses = is_slanted & (np.abs(shares - 0.5) <= 0.5).all(axis=0)
    # List each segment's ends and crossings in order. Two in a row bound a piece.
    owners = np.r_[every, every, first[crosses], second[crosses]]
    along = np.r_[0.0 * every, 0.0 * every + 1, shares[:, crosses].ravel()]
    order = np.lexsort([along, owners])
    owners, cuts = owners[order], (starts[owners] + along * steps[owners])[order]
    return np.asarray(np.column_stack([cuts[:-1], cuts[1:]])[owners[:-1] == owners[1:]])


def triangulate(places: Places, lines: Sequence[Places]) -> tuple[Places, Faces]:
    """Return triangles over the places and the lines, such that no line runs through a triangle.

    A piece of a line that is not an edge of the Delaunay triangulation is halved until it is.
    Lines that all but coincide would need that without end, so the halving is limited.
    """
    pieces = [np.column_stack([line[:-1], line[1:]]) for line in lines]
    segments = _split_at_crossings(np.vstack(pieces)) if pieces else np.zeros((0, 2), complex)
    for _ in range(_HALVINGS + 1):
        given = np.r_[segments.ravel(), places]
        _, kept, index = np.unique(given.round(_DIGITS), return_index=True, return_inverse=True)
        corners = given[kept]
        ends = np.sort(index[: segments.size].reshape(-1, 2))
        if (mesh := _delaunay(corners)) is None:
            return corners, np.zeros((0, 3), np.int64)
        faces = mesh.simplices.astype(np.int64)
        edges = np.sort(faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2))
        as_number = [len(corners), 1]  # turns a pair of corners into one integer
        missing = ~np.isin(ends @ as_number, edges @ as_number) & (ends[:, 0] != ends[:, 1])
        if not 0 < missing.sum() <= _MOST_HALVED:
            break
        start, end = segments[missing].T
        halves = np.column_stack([start, (start + end) / 2, (start + end) / 2, end])
        segments = np.vstack([segments[~missing], halves.reshape(-1, 2)])
    return corners, faces


def inside(polygon: Places, places: Places) -> NDArray[np.bool_]:
    """Return which places the polygon winds around. It may cross and overlap itself."""
    order = np.argsort(places.imag)
    ordered = places[order]
    winding = np.zeros(len(places), int)
    rows = np.searchsorted(np.ascontiguousarray(ordered.imag), polygon.imag)
    sides = zip(polygon, np.roll(polygon, -1), rows, np.roll(rows, -1), strict=True)
    for start, end, first, last in sides:
        if first != last:
            beside = slice(min(first, last), max(first, last))  # the places in this side's y range
            upward = np.sign(last - first)
            is_west = upward * _cross(end - start, ordered[beside] - start) > 0
            winding[beside] += upward * is_west
    is_inside = np.zeros(len(places), bool)
    is_inside[order] = winding != 0
    return is_inside


def on_ground(corners: Places, heights: Heights) -> NDArray[np.bool_]:
    """Return which triangles, given as rows of corners, have ground at their middle and sides."""
    middles = corners.mean(axis=1, keepdims=True)
    near_sides = middles - 0.45 * (corners - middles)
    return np.asarray(np.isfinite(heights(np.hstack([middles, near_sides]))).all(axis=1))


def _locate(mesh: Delaunay, corners: Places, places: Places) -> tuple[Faces, NDArray[np.float64]]:
    """Return each place's triangle and barycentric weights, of which one is negative outside it.

    This walks from the nearest corner. `Delaunay.find_simplex` calls LAPACK for each triangle,
    whose threads take seconds on a busy machine.
    """
    face = mesh.vertex_to_simplex[KDTree(_rows(corners)).query(_rows(places))[1]].clip(0)
    weights = np.zeros((len(places), 3))
    walking = np.arange(len(places))
    for _ in range(_MOST_STEPS):
        offsets = corners[mesh.simplices[face[walking]]] - places[walking, None]
        areas = _cross(offsets[:, [1, 2, 0]], offsets[:, [2, 0, 1]])
        weights[walking] = found = areas / np.maximum(areas.sum(axis=1, keepdims=True), 1e-30)
        beyond = mesh.neighbors[face[walking], found.argmin(axis=1)]
        goes_on = (found.min(axis=1) < -1e-9) & (beyond >= 0)
        if not len(walking := walking[goes_on]):
            break
        face[walking] = beyond[goes_on]
    return face, weights


def lowered(corners: Places, heights: NDArray[np.float64], points: Points) -> NDArray[np.float64]:
    """Return the corners' heights, lowered until no triangle is above any of the points.

    The triangles are those of `triangulate`, and each point is a row of x, y and z. The corners
    near a point give way most, and those above it more than those below, which would leave a pit.
    """
    if not len(points) or (mesh := _delaunay(corners)) is None:
        return heights
    face, weights = _locate(mesh, corners, points[:, 0] + 1j * points[:, 1])
    own = mesh.simplices[face]
    above = heights[own] - points[:, 2:]
    excess = (weights * above).sum(axis=1)
    is_buried = (excess > 0) & (weights.min(axis=1) > -1e-6)
    shares = (weights * np.where(above > 0, _HIGHER_CORNER, 1.0))[is_buried].clip(0)
    shares /= (shares * weights[is_buried]).sum(axis=1, keepdims=True)
    drops = np.zeros(len(heights))
    np.maximum.at(drops, own[is_buried], excess[is_buried, None] * shares)
    return heights - drops


def significant_samples(
    samples: Places, first: Places, heights: Heights, most: int, fit: float
) -> Places:
    """Return `first`, and up to `most` of the samples that best give the ground's shape.

    Each round adds the sample that is farthest from its triangle, for the worst of the triangles.
    It ends early once every sample is within `fit` metres of its triangle.
    """
    samples, chosen = (each[np.isfinite(heights(each))] for each in (samples, first))
    true_heights = heights(samples)
    chosen = np.unique(np.r_[chosen, samples[:1]])
    most += len(chosen)
    for _ in range(_REFINEMENTS):
        if len(chosen) >= most or len(chosen) < 3 or (mesh := _delaunay(chosen)) is None:
            break
        face, weights = _locate(mesh, chosen, samples)
        drawn_heights = (weights * heights(chosen)[mesh.simplices[face]]).sum(axis=1)
        has_ground = on_ground(chosen[mesh.simplices], heights)
        is_covered = (weights.min(axis=1) > -1e-6) & has_ground[face]
        # A sample without a triangle comes first, and of those the farthest from any corner.
        remoteness = 1e6 * np.abs(chosen[mesh.simplices[face]] - samples[:, None]).min(axis=1)
        errors = np.where(is_covered, np.abs(drawn_heights - true_heights), remoteness)
        by_error = np.argsort(-errors)
        first_of_each_face = np.unique(face[by_error], return_index=True)[1]
        worst = by_error[np.sort(first_of_each_face)]
        worst = worst[errors[worst] > fit][: min(len(chosen) // 2, most - len(chosen))]
        if not len(worst):
            break
        chosen = np.r_[chosen, samples[worst]]
    return np.asarray(chosen)
