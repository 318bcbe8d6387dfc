"""Telling a line's bends from its rounding and measuring noise, and removing the noise.

The line is smoothed at bandwidths that double, and what each doubling takes away is a band. A band
of real bends is four or more times as large as the next finer one. A band of noise is not, and so
the line shows its own noise. Each place is then smoothed up to the first band that stands out from
the noise there: a straight much, and a hairpin little. The constants were chosen on real circuits
and on exact curves with known noise added.
"""

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.formats.tracks.polyline import (
    Points,
    Values,
    curvatures_of,
    directions_of,
    distances_along,
    edge_mode,
    graded_bandwidths,
    nearby,
    smooth,
    smooth_within,
    spacing_of,
    turns_of,
)

_BANDWIDTHS = 0.5 * 2.0 ** np.arange(8)  # in steps between points
_POINTS_PER_BANDWIDTH = 12  # a line with fewer has too few samples of a band
_WHITE_GROWTH, _WANDERING_GROWTH = 0.5**0.5, 2.0**0.5  # from a band of noise to the next
_FINEST_SHARE = 0.36  # of white noise's growth, since the finest band is a narrow one
_MEDIAN_SIZE = 0.6745  # of normal noise, in standard deviations
_MOST_GROWTH = 2.7  # from a band to the next, for the finer one to count as noise
_MOST_NOISE = 0.5  # m, in one band
_MOST_SWING = 0.02  # rad, of noise that is smooth from point to point
_LEAST_WAVE = 0.02  # m; a smaller regular wave is no slalom
_MOST_GLITCH = 0.25  # m, in one band
_FARTHEST_MOVE = 1.5  # m, of any point
_PATCH_POINTS = 61  # in the window over which local noise is measured
_SIGNIFICANT = 4.0  # standard deviations
_MARGIN_PER_BAND = 1.3  # finer bands have more samples, and more that stand out by chance
_ROUNDING_SHARE = 0.5  # of the rounding's step, the most that it adds to a band
_WIDENING = 1.3  # curvature needs more smoothing than position does
_NEGLIGIBLE = 0.01  # of the line's RMS curvature
_COARSEST_ROUNDING = 1.0  # m; a coarser grid is how a line was drawn
_FINEST_DRAWING = 0.2  # m; points are not placed by hand on a finer grid
_SHARPEST_KINK = np.radians(50)
_DEEPEST_CUT = 0.5  # m, at a kink


def rounding_of(*columns: Values) -> float:
    """Return the step to which all the columns were rounded, or 0 if none shows."""
    gaps = np.concatenate([np.diff(np.unique(column)) for column in columns])
    gaps = gaps[gaps > 1e-7]
    if len(gaps) < 5:
        return 0.0
    for step in (min(gaps.min(), _COARSEST_ROUNDING), 0.5, *10.0 ** -np.arange(1, 7)):
        multiples = gaps / step
        whole = np.abs(multiples - np.rint(multiples)).max() < 0.02 and multiples.min() > 0.5
        # A few round numbers are no sign of coarse rounding, and neither are evenly spaced ones.
        # Many that differ by one step are, and so are many uneven gaps of a few steps.
        uneven = len(gaps) - np.unique(np.rint(multiples), return_counts=True)[1].max()
        small = step < _FINEST_DRAWING or np.median(multiples) < 10.5
        fine = step < _LEAST_WAVE and gaps.min() < _FINEST_DRAWING
        if whole and (fine or (multiples < 1.5).sum() >= 8 or (small and uneven >= 16)):
            return float(step)
    return 0.0


def _octaves(spacing: Values) -> list[tuple[NDArray[np.bool_], Values]]:
    """Group the points by octave of spacing, each with the line's spacing limited to that octave.

    Bands are made for each group apart. Otherwise the wide bandwidths of a sparse stretch would
    move the dense stretch beside it, whose noise would then pass for a bend.
    """
    usual = np.median(spacing)
    octave = np.rint(np.log2(spacing / usual))
    return [
        (octave == level, np.clip(spacing, *(usual * 2 ** (level + np.array([-0.5, 0.5])))))
        for level in np.unique(octave)
    ]


def _bands(points: Points, closed: bool, spacing: Values) -> Values:
    """Return a row for each bandwidth: how far it moves each point sideways from the one before."""
    finer = points
    bands = []
    for bandwidth in _BANDWIDTHS[len(points) >= _BANDWIDTHS * _POINTS_PER_BANDWIDTH]:
        coarser = smooth(points, closed, bandwidth * spacing)
        bands.append(((finer - coarser) / directions_of(coarser, closed)).imag)
        finer = coarser
    return np.array(bands)


def _is_regular_wave(band: Values, bandwidth: float) -> bool:
    """Tell whether a band is a regular wave, such as a slalom, which noise is not."""
    power = np.abs(np.fft.rfft(band, 2 * len(band))) ** 2
    correlation = np.fft.irfft(power)[: len(band)]
    later = correlation[int(12 * bandwidth) :]
    return bool(np.abs(later).max(initial=0.0) > 0.6 * correlation[0])


def _noise(bands: Values, spacing: float, rounding: float) -> tuple[Values, int]:
    """Return the standard deviation of the noise in each band, and how many bands are all noise."""
    sizes = np.median(np.abs(bands), axis=1) / _MEDIAN_SIZE + 1e-12
    growth = sizes[1:] / sizes[:-1]
    growth[0] *= _FINEST_SHARE
    count = 0
    for index, size in enumerate(sizes[:-1]):
        swings = index > count and size > _MOST_SWING * _BANDWIDTHS[index] * spacing
        height = np.quantile(np.abs(bands[index : index + 2].sum(axis=0)), 0.75)
        is_high = height > max(rounding, _LEAST_WAVE)
        wave = is_high and _is_regular_wave(bands[index], _BANDWIDTHS[index])
        if size > _MOST_NOISE or swings or wave:
            break
        chance = 2 * np.sqrt(_BANDWIDTHS[index] / bands.shape[1])  # the growth's relative error
        if growth[index] * (1 + chance) < _MOST_GROWTH:
            count = index + 1
    if not count:
        return np.zeros(len(sizes)), 0
    trend = np.clip(growth[max(count - 3, 0) : count].min(), _WHITE_GROWTH, _WANDERING_GROWTH)
    beyond = sizes[count - 1] * trend ** np.arange(1, len(sizes) - count + 1)
    beyond /= _FINEST_SHARE if count == 1 else 1.0
    return np.r_[sizes[:count], np.minimum(beyond, sizes[count:])], count


def _patches_of_noise(bands: Values, closed: bool) -> Values:
    """Return the white noise in each band at each point, where a stretch of the line shows some."""
    from scipy.ndimage import maximum_filter1d, median_filter

    if bands.shape[1] < 3 * _PATCH_POINTS:
        return np.zeros_like(bands)
    mode = edge_mode(closed)
    finest, second, third = (
        median_filter(np.abs(band), _PATCH_POINTS, mode=mode) / _MEDIAN_SIZE for band in bands[:3]
    )
    level = finest / _FINEST_SHARE
    noisy = (second < _MOST_GROWTH * level) & (third < _MOST_GROWTH * level) & (level < _MOST_NOISE)
    noisy &= (third > level / 4) | (finest < _LEAST_WAVE)  # a slalom is in one band alone
    shares = np.r_[_FINEST_SHARE, _WHITE_GROWTH ** np.arange(1, len(bands))]
    return np.outer(shares, maximum_filter1d(level * noisy, _PATCH_POINTS, mode=mode))


def _excesses(bands: Values, noise: Values, count: int, rounding: float, closed: bool) -> Values:
    """Return each band's size around each point, as a multiple of the most that noise explains.

    `noise` and `count` are the results of `_noise`.
    """
    from scipy.ndimage import maximum_filter1d

    patches = _patches_of_noise(bands, closed)
    worse = patches[0] > 2 * max(noise[0], rounding / 10, 1e-5)
    levels = np.maximum(noise[:, None], patches * worse)
    noisy_bands = np.where(worse, max(count, 3), count) - np.arange(len(bands))[:, None]
    margin = _MARGIN_PER_BAND ** np.maximum(noisy_bands - 1, 0)
    # Along a straight, rounding comes as rare steps, which no average shows.
    limits = np.maximum(_SIGNIFICANT * margin * levels, _ROUNDING_SHARE * rounding + 1e-9)
    sizes = np.array(
        [
            maximum_filter1d(np.abs(band), int(4 * bandwidth) + 1, mode=edge_mode(closed))
            for band, bandwidth in zip(bands, _BANDWIDTHS, strict=False)
        ]
    )
    excesses = sizes / limits
    for index in reversed(range(len(bands) - 1)):
        # A bend that shows in one band shows more in the next. A receiver's glitch does not.
        glitch = (sizes[index + 1] < 1.5 * sizes[index]) & (sizes[index] < _MOST_GLITCH)
        supported = np.minimum(excesses[index], excesses[index + 1] / 2) * ~glitch
        excesses[index] = np.where(noisy_bands[index] > 0, supported, excesses[index])
    return np.asarray(excesses)


def _bandwidths(excesses: Values, closed: bool) -> Values:
    """Return for each point, in steps, the bandwidth at which a band first exceeds the noise."""
    from scipy.ndimage import gaussian_filter1d, minimum_filter1d

    chosen = np.full(excesses.shape[1], _BANDWIDTHS[len(excesses) - 1])
    for below, excess, bandwidth in zip(
        [0 * chosen, *excesses], excesses, _BANDWIDTHS, strict=False
    ):
        share = np.clip((1 - below) / np.maximum(excess - below, 1e-9), 0, 1)
        chosen = np.where(excess > 1, np.minimum(chosen, bandwidth * 2 ** (share - 1.5)), chosen)
    logarithms = minimum_filter1d(np.log(chosen), 5, mode=edge_mode(closed))
    return np.asarray(np.exp(gaussian_filter1d(logarithms, 2.0, mode=edge_mode(closed))))


def _kink_bandwidths(points: Points, closed: bool, rounding: float) -> Values:
    """Return bandwidths that round a polygon whose straight sides were filled in with points.

    They are zero unless most of the line's turning is at kinks, each of one or two points.
    """
    turns = turns_of(points, closed)
    blur = 2 * rounding / spacing_of(points, closed) + 1e-5
    before, here, second, after = nearby(turns, (-1, 0, 1, 2), closed)
    kinks, sides = np.abs(here + second), np.abs(before) + np.abs(after)
    found = (kinks > 2 * blur) & (sides < np.minimum(2 * blur, kinks / 4))
    found[1:] &= ~found[:-1]
    # Gentle bends hide below the blur of single points, but not below that of every fourth.
    clear = np.abs(turns)[np.abs(turns) > blur]
    turning = max(clear.sum(), np.abs(turns_of(points[::4], closed)).sum())
    if kinks[found].sum() <= 0.7 * turning or found.mean() > 0.3:
        return np.zeros(len(points))
    along = distances_along(points)
    places, angles = along[found], kinks[found]
    ends = (places[-1] - along[-1], places[0] + along[-1]) if closed else (0.0, along[-1])
    sides = np.diff(np.r_[ends[0], places, ends[1]])
    widths = np.minimum(0.5 * np.minimum(sides[1:], sides[:-1]), 3 * _DEEPEST_CUT / angles)
    widths[angles > _SHARPEST_KINK] = 0.0
    return np.asarray(np.interp(along, places, widths, period=along[-1] if closed else None))


def _without_drift(points: Points, bandwidth: Values) -> Points:
    """Spread over the lap the sideways gap that wandering noise leaves where a lap closes."""
    along = distances_along(points)
    ramp = (along / along[-1] - 0.5).astype(complex)
    rough_ramp = (ramp - smooth(points, True, bandwidth, ramp)).real
    weights = rough_ramp * spacing_of(points, True)
    gap = (weights @ (points - points.mean())) / (weights @ ramp)
    left = 1j * directions_of(smooth(points, True, bandwidth), True)[0]
    return np.asarray(points - (gap / left).real * left * ramp)


def _bands_of_lap(points: Points, spacing: Values, count: int) -> Values:
    """Return a noisy lap's bands. The joint of its ends is no bend in the first `count` of them."""
    bands = _bands(points, True, spacing)
    for band, reach in zip(bands[:count], (10 * _BANDWIDTHS).astype(int), strict=False):
        band[:reach] = band[-reach:] = 0.0
    return bands


def without_noise(points: Points, closed: bool, rounding: float) -> Points:
    """Return the points moved onto the line that they measure, or as they are if they are clean.

    `rounding` is the step in metres to which the coordinates were rounded, or 0.
    """
    if len(points) < 2 * _POINTS_PER_BANDWIDTH:
        return points
    spacing = spacing_of(points, closed)
    members, spacings = zip(*_octaves(spacing), strict=True)
    bands = [_bands(points, closed, limited) for limited in spacings]
    noise, count = _noise(np.select(members, bands), float(np.median(spacing)), rounding)
    line = points
    if closed and count and noise.max() > rounding:
        line = _without_drift(
            points, graded_bandwidths(points, closed, _BANDWIDTHS[count - 1] * spacing)
        )
        bands = [_bands_of_lap(line, limited, count) for limited in spacings]
    excesses = [_excesses(group, noise, count, rounding, closed) for group in bands]
    steps = np.select(members, [_bandwidths(group, closed) for group in excesses])
    bandwidth = _WIDENING * spacing * steps
    kinks = _kink_bandwidths(points, closed, rounding)
    if (np.select(members, excesses)[0] > 1).all() and not kinks.any():
        return points
    # A line of few points is more likely drawn than measured, and so may move only a little.
    farthest = np.minimum(_FARTHEST_MOVE, np.median(spacing) * max(len(points) / 150, 0.25) ** 2)
    line = smooth_within(line, closed, np.maximum(bandwidth, kinks), farthest)
    curvature = curvatures_of(line, closed)
    removed = curvatures_of(points, closed) - curvature
    return points if removed @ removed <= _NEGLIGIBLE**2 * (curvature @ curvature) else line
