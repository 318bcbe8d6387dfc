"""Compiling the kernel once, and keeping it on disk.

numba's own cache misses edits to a callee in another file, so the folder is named after a hash
of every source under `physics/`, and of nothing else: it serves any copy of the same sources.
A lock keeps processes that start together from all compiling.
"""

import logging
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching

from vdsim_ros import physics
from vdsim_ros.fingerprint import source_digest
from vdsim_ros.folders import cache_folder, locked
from vdsim_ros.gc_control import no_collection
from vdsim_ros.physics.jit.lanes import JIT_OPTIONS

_log = logging.getLogger(__name__)
_loading = threading.Lock()


@cache
def kernel_folder() -> Path:
    """Return the folder that holds the compiled code of the present sources."""
    return cache_folder(f"kernel-{source_digest(Path(physics.__path__[0]), numba.__version__)}")


def compiling() -> bool:
    """Whether some thread is loading an entry point now."""
    return _loading.locked()


class _Locator(caching.UserProvidedCacheLocator):
    def __init__(self, function: Callable[..., Any], source: str) -> None:
        self._py_file, self._lineno = source, function.__code__.co_firstlineno
        self._cache_path = str(kernel_folder())

    def get_source_stamp(self) -> str:
        return kernel_folder().name

    @classmethod
    def from_function(cls, function: Callable[..., Any], source: str) -> "_Locator":
        return cls(function, source)


class _Files(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)


class _Cache(caching.FunctionCache):
    _impl_class = _Files

    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba would first import all that it can compile, which takes a third of a second."""
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


class EntryPoint:
    """A function that Python calls into the kernel, compiled when it is first needed."""

    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...], what: str) -> None:
        self._function, self._arguments, self._what = function, arguments, what
        self._compiled: Callable[..., Any] | None = None

    def load(self) -> Callable[..., Any]:
        if self._compiled is None:  # what is loaded must not wait for what is compiling
            with _loading:
                self._compiled = self._compiled or self._compile()
        return self._compiled

    def _compile(self) -> Callable[..., Any]:
        folder, name = kernel_folder(), self._function.__name__
        dispatcher: Any = numba.njit(nogil=True, **JIT_OPTIONS)(self._function)
        dispatcher._cache = _Cache(self._function)
        if not any(folder.glob(f"*{name}*.nbc")):
            _log.info("compiling %s; this happens once", self._what)
        with locked(folder / f"{name}.lock"), no_collection():
            dispatcher.compile(self._arguments)
        dispatcher.disable_compile()
        compiled: Callable[..., Any] = dispatcher
        return compiled
