"""Random road roughness after ISO 8608, as a square of heights that repeats.

The classes' spectra are known second-hand, from Project Chrono's `RandomSurfaceTerrain.cpp`; the
standard itself was not read. The synthesis of a surface from them is our own.
"""

from functools import lru_cache

import numpy as np

from vdsim_ros.physics.ground.spline import BORDER
from vdsim_ros.physics.jit.records import Floats
from vdsim_ros.physics.params import RoughnessParams

_CELLS, _RESOLUTION = 1280, 0.08  # these give wavelengths from 102 m down to 0.16 m
_CLASS_A = 16e-6  # m³; G0 of class A. Each class has four times that of the one before.
_REFERENCE = 0.1  # cycles per metre; n0, the spatial frequency at which G0 is given


def pack_roughness(record: RoughnessParams, road_class: str, seed: int) -> Floats:
    """Fill the size of the square in `record`, and return its heights for the kernel's `cells`."""
    record.cells, record.resolution = _CELLS, _RESOLUTION
    return _heights(road_class, seed)


@lru_cache(maxsize=2)  # a sweep asks for the same one again and again
def _heights(road_class: str, seed: int) -> Floats:
    """Return the heights of a class's surface in metres, with a border that wraps round.

    A line in any direction has the one-sided spectrum G(n) = G0·(n/n0)⁻². For that, the surface's
    own spectrum is G0·n0²/(4·k³), where k is the spatial frequency. The phases are random.
    """
    level = _CLASS_A * 4 ** "ABCDE".index(road_class)
    along, across = np.fft.rfftfreq(_CELLS, _RESOLUTION), np.fft.fftfreq(_CELLS, _RESOLUTION)
    frequency = np.hypot(along, across[:, None])
    frequency[0, 0] = np.inf
    density = level * _REFERENCE**2 / (4 * frequency**3)
    noise = np.fft.rfft2(np.random.default_rng(seed).standard_normal((_CELLS, _CELLS)))
    spectrum = noise / np.abs(noise) * np.sqrt(density) * _CELLS / _RESOLUTION
    spectrum /= _spline_gain(along) * _spline_gain(across)[:, None]
    heights = np.fft.irfft2(spectrum, (_CELLS, _CELLS)).astype(np.float32)
    return np.pad(heights, BORDER, mode="wrap").ravel()


def _spline_gain(frequency: np.ndarray) -> np.ndarray:
    """Return the share of a wave's amplitude that the kernel's Catmull-Rom spline keeps."""
    cycles = frequency * _RESOLUTION
    gain: np.ndarray = np.sinc(cycles) ** 3 * (3 * np.sinc(cycles) - 2 * np.cos(np.pi * cycles))
    return gain
