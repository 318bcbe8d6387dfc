import numpy as np
from pytest import approx

from vdsim_ros.runs.charts.simplify import simplified

CIRCLE = 100 * np.exp(1j * np.linspace(0, 2 * np.pi, 4097))


def test_a_straight_keeps_its_ends_and_a_slight_kink_and_a_circle_its_shape():
    kinked = np.r_[np.arange(1000.0), 1000 + np.arange(1001) * (1 + 0.001j)]
    straight, dot, kink, circle = simplified(
        [np.arange(50) + 0j, np.array([3j]), kinked, CIRCLE], 0.02, 10**6
    )
    assert (list(straight), list(dot), list(kink)) == ([0, 49], [3j], [0, 1000, approx(2000 + 1j)])
    sagittas = 100 - np.abs(circle[1:] + circle[:-1]) / 2
    assert 0.02 / 4 < sagittas.max() <= 0.02


def test_the_number_of_points_is_bounded():
    (circle,) = simplified([CIRCLE], 1e-6, 33)
    assert np.abs(np.diff(circle)) == approx(np.full(32, 200 * np.sin(np.pi / 32)))
