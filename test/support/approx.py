"""This `approx` accepts matching arrays quickly; pytest's takes 50 µs for each element."""

import numpy as np
import pytest


def approx(expected, rel=None, abs=None, nan_ok=False):
    if isinstance(expected, float | int | np.ndarray) and not nan_ok:
        return _Approx(expected, rel, abs)
    return pytest.approx(expected, rel, abs, nan_ok)


class _Approx:
    """This comparison tries NumPy first, and leaves every doubtful case to pytest."""

    __array_ufunc__ = None  # or NumPy would ask once per element

    def __init__(self, expected, rel, absolute):
        self._expected, self._slow = expected, pytest.approx(expected, rel, absolute)
        self._rel = (1e-6 if absolute is None else 0.0) if rel is None else rel
        self._floor = 1e-12 if absolute is None else absolute

    def _surely_equals(self, actual):
        expected = self._expected
        return (
            isinstance(actual, np.ndarray)
            and actual.dtype == np.result_type(expected, float) == np.float64
            and (np.isscalar(expected) or expected.shape == actual.shape)
            and np.isfinite(expected).all()
            and np.all(abs(actual - expected) <= np.maximum(self._rel * abs(expected), self._floor))
        )

    def __eq__(self, actual):
        return bool(self._surely_equals(actual)) or self._slow == actual

    def __repr__(self):
        return repr(self._slow)
