"""The setting of the C library's allocator that keeps a long run with many spawns small."""

import ctypes
import platform

_M_ARENA_MAX = -8  # from glibc's malloc.h


def share_one_heap() -> None:
    """Have all threads allocate from one arena of glibc. Call this before any thread starts.

    Fast DDS keeps some small blocks for good for each topic name that it has seen. In the arena of
    the thread that spawns vehicles, they split up the memory that each deleted vehicle frees, and
    cost nearly twice their size. In the main arena they fill the gaps that start-up has left.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
