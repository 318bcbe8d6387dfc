"""Every public function, class, member, argument and constant of every module.

As a program, it pins the new ones. Run it when a release is made, not after each change.
"""

import ast
import importlib
import inspect
import pkgutil
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

import vdsim_ros
from vdsim_ros.old_names import OLD_NAMES
from vdsim_ros.ros.startup.ros_setup import prepare_ros

PINNED = Path(__file__).parents[1] / "stored" / "python_names.txt"
GONE = PINNED.with_name("python_names_gone.txt")
NEED_ROS_LAUNCH = ("ros.startup.launching", "ros.nav2.launching", "ros.nav2.goal")


@cache
def syntax(module_name):
    return ast.parse(inspect.getsource(importlib.import_module(module_name)) or "")


def defined(statements):
    """Yield the public names that these statements define."""
    for statement in statements:
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names = [statement.name]
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            names = [each.id for each in stores(statement, ast.Name)]
        else:
            names = []
        yield from (name for name in names if not name.startswith("_"))


def stores(node, kind):
    loops = [each for each in ast.walk(node) if isinstance(each, ast.comprehension)]
    hidden = {name for loop in loops for name in ast.walk(loop.target)}
    found = (each for each in ast.walk(node) if isinstance(each, kind) and each not in hidden)
    return [each for each in found if isinstance(each.ctx, ast.Store)]


@cache
def members(cls):
    """Return what our classes among a class and its bases define, or set on `self`."""
    names = set()
    for base in (each for each in cls.__mro__ if each.__module__.startswith("vdsim_ros")):
        for node in syntax(base.__module__).body:
            if isinstance(node, ast.ClassDef) and node.name == base.__name__:
                names.update(defined(node.body))
                attributes = stores(node, ast.Attribute)
                names.update(a.attr for a in attributes if getattr(a.value, "id", "") == "self")
    return sorted(name for name in names if not name.startswith("_"))


def parameters(value):
    """Return the names of a function's or a class's parameters, or None for anything else."""
    if not callable(value) or not (inspect.isroutine(value) or inspect.isclass(value)):
        return None
    if value is Any:  # it is a class only from Python 3.11 on
        return None
    if inspect.isclass(value) and issubclass(value, BaseModel):  # its fields are pinned as members
        return None
    try:
        return [name for name in inspect.signature(value).parameters if name not in ("self", "cls")]
    except ValueError:
        return None


def described(name, value):
    names = parameters(value)
    return name if names is None else f"{name}({','.join(names)})"


def present_names():
    """Yield a line for each name: its module, itself, and the members of a class."""
    prepare_ros()
    for found in pkgutil.walk_packages(vdsim_ros.__path__, "vdsim_ros."):
        path = found.name.removeprefix("vdsim_ros.")
        if path in ("__main__", *NEED_ROS_LAUNCH) or path.startswith("old_"):
            continue
        module = importlib.import_module(found.name)
        yield path
        for name in defined(syntax(found.name).body):
            value = getattr(module, name)
            own = inspect.isclass(value) and value.__module__ == found.name
            inside = [described(m, getattr(value, m, None)) for m in members(value)] if own else []
            yield " ".join([path, described(name, value), *inside])


def unlike(pinned, value):
    """Tell whether a value no longer takes the pinned arguments, by position and by name."""
    _, bracket, listed = pinned.rstrip(")").partition("(")
    wanted = listed.split(",") if listed else []
    if not bracket or (present := parameters(value)) is None:
        return bool(bracket)
    place = f"{value.__module__.removeprefix('vdsim_ros.')}:{value.__qualname__}"
    return present[: len(wanted)] != [OLD_NAMES.get(f"{place}({name})", name) for name in wanted]


def broken(line):
    """Return what no longer holds of one pinned line."""
    path, *words = line.split()
    try:
        module = importlib.import_module(f"vdsim_ros.{path}")
        value = words and getattr(module, words[0].partition("(")[0])
    except (ImportError, AttributeError):
        return [" ".join([path, *words[:1]])]
    if not words:
        return []
    faults = [words[0]] if inspect.ismodule(value) or unlike(words[0], value) else []
    for word in words[1:]:
        name = word.partition("(")[0]
        exists = hasattr(value, name) or name in members(value)
        if not exists or unlike(word, getattr(value, name, None)):
            faults.append(f"{words[0].partition('(')[0]}.{word}")
    return [f"{path} {fault}" for fault in faults]


if __name__ == "__main__":
    lines = {*PINNED.read_text().splitlines(), *present_names()}
    PINNED.write_text("".join(f"{line}\n" for line in sorted(lines)))
