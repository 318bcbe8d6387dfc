"""Compiling the kernel once, and keeping the result on disk.

numba's own cache misses an edit to a callee in another file. So the cache's folder is named after a
hash of every source under `physics/`, and of nothing else, and it serves any copy of those sources.
A lock keeps processes that start together from all compiling the same function.
"""

import logging
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba

from vdsim_ros import physics
from vdsim_ros.fingerprint import source_digest
from vdsim_ros.folders import cache_folder, locked
from vdsim_ros.gc_control import no_collection
from vdsim_ros.physics.jit.numba_internals import JIT_OPTIONS, cache_in

_log = logging.getLogger(__name__)
_loading = threading.Lock()


@cache
def kernel_folder() -> Path:
    """Return the folder that holds the compiled code of the present sources."""
    return cache_folder(f"kernel-{source_digest(Path(physics.__path__[0]), numba.__version__)}")


def compiling() -> bool:
    """Tell whether some thread is compiling or loading an entry point now."""
    return _loading.locked()


class EntryPoint:
    """A kernel function that Python calls. It is compiled when it is first needed.

    `arguments` are its arguments' numba types, and `what` names it in the log.
    """

    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...], what: str) -> None:
        self._function, self._arguments, self._what = function, arguments, what
        self._compiled: Callable[..., Any] | None = None

    def load(self) -> Callable[..., Any]:
        """Return the compiled function, from memory, from the cache or from the compiler."""
        if self._compiled is None:  # one that is loaded must not wait for another that compiles
            with _loading:
                self._compiled = self._compiled or self._compile()
        return self._compiled

    def _compile(self) -> Callable[..., Any]:
        folder, name = kernel_folder(), self._function.__name__
        dispatcher: Any = numba.njit(nogil=True, **JIT_OPTIONS)(self._function)
        cache_in(folder, dispatcher)
        if not any(folder.glob(f"*{name}*.nbc")):
            _log.info("compiling %s; this happens once", self._what)
        with locked(folder / f"{name}.lock"), no_collection():
            dispatcher.compile(self._arguments)
        dispatcher.disable_compile()
        compiled: Callable[..., Any] = dispatcher
        return compiled
