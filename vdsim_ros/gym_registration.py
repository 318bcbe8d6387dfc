"""Registering our environments with Gymnasium, without importing it.

`gymnasium.make("vdsim_ros:Track-v0")` imports this package and then looks the name up. If the
package was imported earlier, none of its code runs at that moment. So the name is registered at
once if Gymnasium is loaded, and otherwise directly after a later import of it.
"""

import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_LIBRARY, _NAME = "gymnasium", "Track-v0"


def _register(gymnasium: ModuleType) -> None:
    if _NAME not in gymnasium.registry:
        gymnasium.register(
            _NAME,
            entry_point="vdsim_ros.learning.single:TrackEnv",
            vector_entry_point="vdsim_ros.learning.vector:TrackVectorEnv",
        )


class _RegisteringLoader:
    """A loader that runs Gymnasium's own, gives the module back to that, and then registers."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _register(module)


class _GymnasiumFinder:
    """A finder that leaves the search to the others, and wraps the loader that they find."""

    _is_searching = False

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name != _LIBRARY or self._is_searching:
            return None
        self._is_searching = True
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self._is_searching = False
        if spec and spec.origin:
            spec.loader = _RegisteringLoader(spec.loader)
        found: ModuleSpec | None = spec
        return found


def install() -> None:
    """Register now if Gymnasium is loaded, and otherwise when it is."""
    if gymnasium := sys.modules.get(_LIBRARY):
        _register(gymnasium)
    else:
        finder: Any = _GymnasiumFinder()
        sys.meta_path.insert(0, finder)
