"""The import hook that keeps released modules, functions and classes working under old names.

`old_names.py` has the table. Nothing in the package uses an old name itself.
"""

import sys
from collections.abc import Sequence
from functools import partial, wraps
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from inspect import getattr_static
from operator import attrgetter
from types import ModuleType
from typing import Any

from vdsim_ros.old_names import OLD_NAMES

_PREFIX = f"{__package__}."

_moved_modules: dict[str, str] = {}
_moved_names: dict[str, dict[str, str]] = {}
_renamed_members: dict[str, list[tuple[str, str, str]]] = {}
_renamed_arguments: dict[str, list[tuple[str, str, str]]] = {}
_TABLES = _moved_modules, _moved_names, _renamed_members, _renamed_arguments


def _index_table() -> None:
    """Sort the table's four kinds of row by the module whose import they affect."""
    for old, new in OLD_NAMES.items():
        module, _, name = old.partition(":")
        if not name:
            _moved_modules[module] = new
        elif name.endswith(")"):
            function, argument = name.removesuffix(")").split("(")
            _renamed_arguments.setdefault(module, []).append((function, argument, new))
        elif "." not in name:
            _moved_names.setdefault(module, {})[name] = new
        else:
            owner, member = name.split(".")
            _renamed_members.setdefault(module, []).append((owner, member, new))


def _old_attribute(module: ModuleType, name: str) -> Any:
    """Look up a name that a module had when it was released. This is its `__getattr__`."""
    path = module.__name__.removeprefix(_PREFIX)
    moved_names = _moved_names.get(path, {})
    if name in moved_names:
        home, _, new_name = moved_names[name].partition(":")
        return getattr(import_module(_PREFIX + home), new_name)
    successor = _moved_modules.get(path)
    if name == "__all__":
        home_module = import_module(_PREFIX + successor) if successor else module
        return [each for each in (*vars(home_module), *moved_names) if not each.startswith("_")]
    if successor and not name.startswith("__") and not _is_submodule(module, name):
        return getattr(import_module(_PREFIX + successor), name)
    raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")


def _is_submodule(package: ModuleType, name: str) -> bool:
    """Tell whether a package that has replaced a module has a file of this name."""
    folders = vars(package).get("__path__")
    return bool(folders and PathFinder.find_spec(f"{package.__name__}.{name}", folders))


def _member_alias(owner: type, name: str) -> Any:
    """Return what stands for a method, a property or an attribute under its old name."""
    for base in owner.__mro__:
        if name in vars(base):
            return vars(base)[name]
    return property(attrgetter(name), lambda self, value: setattr(self, name, value))


def _accept_old_argument(module: ModuleType, path: str, old: str, new: str) -> None:
    """Wrap a function, a method or a class's constructor so that it takes an old keyword."""
    class_name, _, name = path.rpartition(".")
    owner = getattr(module, class_name) if class_name else module
    if isinstance(cls := getattr(owner, name), type):
        owner, name = cls, "__new__" if issubclass(cls, tuple) else "__init__"
    declared = getattr_static(owner, name)
    function = getattr(declared, "__func__", declared)

    @wraps(function)
    def translating(*arguments: Any, **keywords: Any) -> Any:
        if old in keywords:
            keywords[new] = keywords.pop(old)
        return function(*arguments, **keywords)

    setattr(owner, name, translating if declared is function else type(declared)(translating))


class _Loader:
    """Runs a module's source, if it still has one, and then adds the old names to it."""

    def __init__(self, source_loader: Any) -> None:
        self._source_loader = source_loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._source_loader, name)

    def create_module(self, spec: ModuleSpec) -> None:
        """Leave the creation of the module object to Python."""

    def exec_module(self, module: ModuleType) -> None:
        if self._source_loader:
            self._source_loader.exec_module(module)
        path = module.__name__.removeprefix(_PREFIX)
        for function, old, new in _renamed_arguments.get(path, ()):
            _accept_old_argument(module, function, old, new)
        for class_name, old, new in _renamed_members.get(path, ()):
            owner = getattr(module, class_name)
            setattr(owner, old, _member_alias(owner, new))
        if path in _moved_modules or path in _moved_names:
            vars(module)["__getattr__"] = partial(_old_attribute, module)


class _Finder:
    """Takes over the import of each module that the table names, and of no other."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        module = name.removeprefix(_PREFIX)
        if module == name or not any(module in table for table in _TABLES):
            return None
        spec = PathFinder.find_spec(name, path)
        # An upgrade in place may leave the old file behind, or an old folder with only caches.
        is_package = spec and spec.origin and spec.submodule_search_locations
        if spec is None or (module in _moved_modules and not is_package):
            had_submodules = any(each.startswith(f"{module}.") for each in _moved_modules)
            spec = ModuleSpec(name, None, is_package=had_submodules)
        spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
        return spec


def install() -> None:
    """Make the old names importable. The package does this when it is imported."""
    _index_table()
    sys.meta_path.insert(0, _Finder())
