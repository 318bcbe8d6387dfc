"""The SIMD type and its functions against NumPy."""

import numba
import numpy as np
import pytest

from vdsim_ros.physics.jit.lanes import Lanes
from vdsim_ros.physics.jit.records import Record, Table, load, rows, store, with_tables
from vdsim_ros.physics.numerics import elementary

WIDE = np.r_[np.linspace(-40, 40, 4000), -1e12, 1e12, 0, 1]
POSITIVE = np.geomspace(1e-9, 1e9, 4000)
CASES = {
    "atan": (lambda x: elementary.atan(x), np.arctan, WIDE),
    "cos": (lambda x: elementary.cos_sin(x)[0], np.cos, WIDE[:-4]),
    "sin": (lambda x: elementary.cos_sin(x)[1], np.sin, WIDE[:-4]),
    "log": (lambda x: elementary.log(x), np.log, POSITIVE),
    "exp": (lambda x: elementary.exp(x), np.exp, WIDE[:-4]),
    "power": (lambda x: elementary.power(x, -0.3), lambda x: x**-0.3, POSITIVE),
}


@pytest.mark.parametrize(("ours", "theirs", "points"), CASES.values(), ids=CASES)
def test_a_function_is_accurate_on_lanes_on_floats_and_on_arrays(ours, theirs, points):
    compiled = numba.njit(ours)

    @numba.njit
    def on_lanes(values):
        for start in range(0, len(values), 4):
            store(values, start, compiled(load(values, start)))
        return values

    for result in (on_lanes(points.copy()), [compiled(x) for x in points], ours(points)):
        np.testing.assert_allclose(result, theirs(points), rtol=1e-10, atol=2e-10)


class Inner(Record):
    gain: Lanes
    table: Table


class Outer(Record):
    count: int
    inner: Inner
    result: float


def test_a_record_is_the_same_in_python_and_in_compiled_code():
    def work(array):
        record = Outer(array)
        record.inner.gain = record.inner.gain * rows(record.inner.table)[record.count]
        record.result = record.inner.gain[3]
        record.count += 1

    for function in (work, numba.njit(work)):
        blank = Outer()
        blank.count, blank.inner.gain = 1, [1, 2, 3, 4]
        record = Outer(with_tables(blank, [(blank.inner.table, [5.0, 7.0])]))
        function(record.array)
        assert (record.count, record.result, list(record.inner.gain)) == (2, 28, [7, 14, 21, 28])
        assert record.array.ctypes.data % 64 == 0


def test_a_misspelt_field_is_an_error():
    with pytest.raises(AttributeError, match="no field 'cuont'"):
        Outer().cuont = 1
