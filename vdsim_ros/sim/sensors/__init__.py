"""The sensors. Each type is one class in a file of its own, and `registry.py` lists them.

A type's class declares its keys, so checking a scene imports it. Those files therefore must not
import numba, and reach the vehicle only through the `SensorModel` of `model.py`.
"""
