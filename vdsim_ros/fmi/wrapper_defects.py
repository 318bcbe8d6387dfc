"""Workarounds for three defects in the C++ wrapper of pythonfmu 0.7, each of which can crash.

The defects are in its `src/pythonfmu/PySlaveInstance.cpp`. With a wrapper that lacks them, the
workarounds only keep a few objects from being freed.
"""

import atexit
import ctypes
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path


def add_reference(*objects: object) -> None:
    """Add a reference to each object, for the wrapper to release although it does not own one.

    It does that to the globals of the FMU's script at each instantiation. After an exception it
    releases the instance, its class and its log, and does so again when the instance is freed.
    """
    for each in objects:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(each))


@cache
def release_before_exit(library: Path) -> None:
    """Have the wrapper drop its state when a Python importer ends.

    A wrapper that is still loaded at exit destroys that state twice, which corrupts the heap. In
    an importer that is no Python program the state owns the interpreter, so it is left alone.
    """
    if sys.orig_argv:
        atexit.register(_release, library)


def _release(library: Path) -> None:
    with suppress(OSError, AttributeError):  # it is unloaded already, or is a later wrapper
        ctypes.CDLL(str(library), os.RTLD_NOLOAD).finalizePythonInterpreter()
