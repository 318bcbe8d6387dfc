"""Pausing the garbage collector where it would repeatedly scan objects that are all in use."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def no_collection() -> Iterator[None]:
    """Turn the garbage collector off within the block.

    This speeds up importing and compiling, which make millions of objects and drop few.
    """
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@contextmanager
def importing() -> Iterator[None]:
    """Turn the garbage collector off within the block, and keep it from all that exists by its end.

    This is for a command's imports and setup, whose objects stay until the command ends.
    """
    with no_collection():
        yield
        gc.freeze()
