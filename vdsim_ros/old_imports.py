"""The import hook that keeps released modules, functions and classes working under old names.

`old_names.py` has the table. Nothing in the package uses an old name itself.
"""

import sys
from collections.abc import Sequence
from functools import wraps
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from operator import attrgetter
from types import CodeType, FunctionType, ModuleType
from typing import Any

from vdsim_ros.old_names import OLD_NAMES

_PREFIX = f"{__package__}."

# These hold the table's four kinds of row, each by the module whose import it affects.
_moved_modules: dict[str, str] = {}
_moved_names: dict[str, dict[str, str]] = {}
_renamed_members: dict[str, list[tuple[str, str, str]]] = {}
_renamed_arguments: dict[str, list[tuple[str, str, str]]] = {}
_INDEXES = _moved_modules, _moved_names, _renamed_members, _renamed_arguments


def install() -> None:
    """Make the old names importable. The package does this when it is imported."""
    for old, new in OLD_NAMES.items():
        module, _, name = old.partition(":")
        if not name:
            _moved_modules[module] = new
        elif name.endswith(")"):
            function, argument = name.removesuffix(")").split("(")
            _renamed_arguments.setdefault(module, []).append((function, argument, new))
        elif "." in name:
            owner, member = name.split(".")
            _renamed_members.setdefault(module, []).append((owner, member, new))
        else:
            _moved_names.setdefault(module, {})[name] = new
    sys.meta_path.insert(0, _Finder())


class _Finder:
    """The finder that takes over the import of each module in the table, and of no other."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        module = name.removeprefix(_PREFIX)
        if module == name or not any(module in index for index in _INDEXES):
            return None
        spec = PathFinder.find_spec(name, path)
        # An upgrade in place may leave the old file behind, or an old folder with only caches.
        is_package = spec and spec.origin and spec.submodule_search_locations
        if spec is None or (module in _moved_modules and not is_package):
            had_submodules = any(each.startswith(f"{module}.") for each in _moved_modules)
            spec = ModuleSpec(name, None, is_package=had_submodules)
        spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
        return spec


class _Loader:
    """A loader that runs a module's source, if it still has one, and then adds the old names."""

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
            _add_old_member(getattr(module, class_name), old, new)
        if path in _moved_modules or path in _moved_names:
            module.__class__ = _ModuleWithOldNames

    def get_code(self, name: str) -> CodeType:
        """Return the code that `python -m` runs, which for a moved module is its successor's."""
        loader = self._source_loader
        if loader is None:
            successor = import_module(_PREFIX + _moved_modules[name.removeprefix(_PREFIX)])
            name, loader = successor.__name__, successor.__loader__
        code: CodeType = loader.get_code(name)
        return code


class _ModuleWithOldNames(ModuleType):
    """A module that passes the reading, setting and deleting of an old name on to its new home."""

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return [each for each in dir(self) if not each.startswith("_")]
        if home := _new_home(self, name):
            return getattr(*home)
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        if home := _new_home(self, name):
            setattr(*home, value)
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        if home := _new_home(self, name):
            delattr(*home)
        else:
            super().__delattr__(name)

    def __dir__(self) -> list[str]:
        path = self.__name__.removeprefix(_PREFIX)
        present = import_module(_PREFIX + _moved_modules[path]) if path in _moved_modules else self
        return [*vars(present), *_moved_names.get(path, ())]


def _new_home(module: ModuleType, name: str) -> tuple[ModuleType, str] | None:
    """Return the module and the name that stand for an old name, or None if it is not one."""
    path = module.__name__.removeprefix(_PREFIX)
    if name.startswith("__") or name in vars(module):
        return None
    if name in _moved_names.get(path, ()):
        home, _, new_name = _moved_names[path][name].partition(":")
        return import_module(_PREFIX + home), new_name
    if path not in _moved_modules or f"{path}.{name}" in _moved_modules:
        return None
    folders = vars(module).get("__path__")  # a package may have taken the old module's place
    if folders and PathFinder.find_spec(f"{module.__name__}.{name}", folders):
        return None
    return import_module(_PREFIX + _moved_modules[path]), name


def _add_old_member(owner: Any, old: str, new: str) -> None:
    """Give a class a method, a property or an attribute under its old name too."""
    member = next((vars(base)[new] for base in owner.__mro__ if new in vars(base)), None)
    alias = member or property(attrgetter(new), lambda self, value: setattr(self, new, value))
    setattr(owner, old, alias)
    if isinstance(member, FunctionType):
        earlier = vars(owner).get("__init_subclass__")

        def use_old_override(cls: Any, /, **keywords: Any) -> None:
            """Have a subclass that overrides the old name override the new one too."""
            if earlier:
                earlier.__func__(cls, **keywords)
            if old in vars(cls) and new not in vars(cls):
                setattr(cls, new, vars(cls)[old])

        owner.__init_subclass__ = classmethod(use_old_override)
    elif new in getattr(owner, "__dataclass_fields__", ()):

        def load_old_pickle(self: Any, state: dict[str, Any]) -> None:
            vars(self).update({new if key == old else key: value for key, value in state.items()})

        owner.__setstate__ = load_old_pickle


def _accept_old_argument(module: ModuleType, path: str, old: str, new: str) -> None:
    """Wrap a function, a method or a class's constructor so that it takes an old keyword."""
    class_name, _, name = path.rpartition(".")
    owner = getattr(module, class_name) if class_name else module
    if isinstance(cls := getattr(owner, name), type):
        owner, name = cls, "__init__"
    function = getattr(owner, name)

    @wraps(function)
    def translating(*arguments: Any, **keywords: Any) -> Any:
        if old in keywords:
            keywords[new] = keywords.pop(old)
        return function(*arguments, **keywords)

    setattr(owner, name, translating)
