"""The geometry of polylines. A point is the complex number x + iy, in metres.

A `closed` line joins its last point to its first, which it does not repeat.
"""

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.complex128]
Values = NDArray[np.float64]

WIDEST_BANDWIDTH = 90.0
"""The most steps between points that `smooth` spans; more makes its equations ill-conditioned."""
_STEEPEST_GRADING = 0.2  # m of bandwidth per m of line


def as_points(rows: Values) -> Points:
    """Return rows that begin with x and y as complex numbers."""
    return np.asarray(rows[:, 0] + 1j * rows[:, 1])


def place_of(point: complex) -> str:
    """Return a point as text for a message."""
    return f"({point.real:.1f}, {point.imag:.1f})"


def steps_of(points: Points, closed: bool) -> Points:
    """Return the step from each point to the next. An open line has none from its last point."""
    return np.diff(points, append=points[:1]) if closed else np.diff(points)


def distances_along(points: Points) -> Values:
    """Return the length of the steps from the first point to each point."""
    return np.concatenate([[0.0], np.cumsum(np.abs(np.diff(points)))])


def distances_to(targets: Points, points: Points) -> Values:
    """Return each point's distance from the nearest target, which is infinite if there is none."""
    from scipy.spatial import KDTree

    tree = KDTree(np.column_stack([targets.real, targets.imag]))
    return np.asarray(tree.query(np.column_stack([points.real, points.imag]))[0])


def steps_beside(points: Points, closed: bool) -> tuple[Points, Points]:
    """Return the steps into and out of each point. At an open line's end, the two are the same."""
    steps = steps_of(points, closed)
    if closed:
        return np.roll(steps, 1), steps
    return np.r_[steps[0], steps], np.r_[steps, steps[-1]]


def turns_of(points: Points, closed: bool) -> Values:
    """Return the angle in radians by which the line turns to the left at each point."""
    before, after = steps_beside(points, closed)
    return np.asarray(np.angle(after * before.conj()))


def directions_of(points: Points, closed: bool) -> Points:
    """Return the unit vector along the line at each point."""
    before, after = steps_beside(points, closed)
    return np.asarray(np.exp(1j * np.angle(before + after)))


def curvatures_of(points: Points, closed: bool) -> Values:
    """Return the curvature at each point in 1/m, positive to the left."""
    before, after = steps_beside(points, closed)
    return np.asarray(2 * turns_of(points, closed) / (np.abs(before) + np.abs(after)))


def edge_mode(closed: bool) -> str:
    """Return how SciPy's filters are to continue values beyond the ends of a line."""
    return "wrap" if closed else "mirror"


def nearby(values: Values, shifts: tuple[int, ...], closed: bool) -> Values:
    """Return a row for each shift, of the values that many points further along the line."""
    reach = max(map(abs, shifts))
    padded = np.pad(values, reach, "wrap") if closed else np.pad(values, reach, "reflect")
    return np.array([padded[reach + shift :][: len(values)] for shift in shifts])


def spacing_of(points: Points, closed: bool) -> Values:
    """Return the usual distance between points around each point."""
    before, after = np.abs(steps_beside(points, closed))
    logarithms = nearby(np.log((before + after) / 2), (-2, -1, 0, 1, 2), closed)
    return np.asarray(np.exp(logarithms.mean(axis=0)))


def graded_bandwidths(points: Points, closed: bool, bandwidth: Values) -> Values:
    """Return the bandwidths, lowered until they change gradually along the line.

    Where they change suddenly, `smooth` puts a kink in a bend.
    """
    count = len(points)
    laps = 3 if closed else 1  # the middle lap then has neighbours at both ends
    widths = np.tile(np.minimum(bandwidth, WIDEST_BANDWIDTH * spacing_of(points, closed)), laps)
    rise = _STEEPEST_GRADING * distances_along(np.tile(points, laps))
    ahead = rise + np.minimum.accumulate(widths - rise)
    behind = np.minimum.accumulate((widths + rise)[::-1])[::-1] - rise
    return np.asarray(np.minimum(ahead, behind)[count * closed :][:count])


def smooth(points: Points, closed: bool, bandwidth: Values, values: Points | None = None) -> Points:
    """Return the points of a smoothing spline that penalises the third derivative.

    A wave of length 2π·`bandwidth` is halved; longer ones pass and shorter ones vanish, both as the
    sixth power. So a bend keeps its radius, which a moving average would shrink. The bandwidth is
    in metres, for each point. If `values` are given, they are smoothed along the line instead.
    """
    from scipy.sparse import csr_array, dia_array
    from scipy.sparse.linalg import spsolve

    count = len(points)
    rows = np.arange(count if closed else count - 3)
    columns = (rows[:, None] + np.arange(4)) % count
    lengths = np.abs(steps_of(points, closed))[columns[:, :3]]
    along = np.column_stack([np.zeros(len(rows)), np.cumsum(lengths, axis=1)])
    # Six times the divided difference of four points in a row is their third derivative.
    weights = 6 / (along[:, :, None] - along[:, None, :] + np.eye(4)).prod(axis=2)
    third_derivative = csr_array(
        (weights.ravel(), (rows.repeat(4), columns.ravel())), (len(rows), count)
    )
    spacing = spacing_of(points, closed)
    bandwidth = np.minimum(bandwidth, WIDEST_BANDWIDTH * spacing)
    stiffness = bandwidth[columns[:, 1:3]].prod(axis=1) ** 3 * along[:, 3] / 3
    penalty = third_derivative.T @ (third_derivative * stiffness[:, None])
    system = dia_array((spacing, 0), (count, count)) + penalty
    # Solving for the small correction keeps the digits that large coordinates would take.
    values = points if values is None else values
    roughness = third_derivative.T @ (stiffness * (third_derivative @ (values - values[0])))
    parts = np.column_stack([roughness.real, roughness.imag])
    return values - as_points(spsolve(system.tocsc(), parts, permc_spec="NATURAL"))


def smooth_within(points: Points, closed: bool, bandwidth: Values, leeway: Values) -> Points:
    """Return the smoothed points, with less bandwidth wherever they would move beyond `leeway`.

    Three neighbours' sideways moves are averaged, so that removing a zigzag does not count.
    """
    for _ in range(12):
        bandwidth = graded_bandwidths(points, closed, bandwidth)
        line = smooth(points, closed, bandwidth)
        aside = ((line - points) / directions_of(line, closed)).imag
        strayed = np.abs(nearby(aside, (-1, 0, 1), closed).mean(axis=0)) > leeway
        if not strayed.any():
            break
        near_strayed = nearby(1.0 * strayed, tuple(range(-3, 4)), closed).max(axis=0)
        bandwidth = bandwidth * 0.8**near_strayed
    return line
