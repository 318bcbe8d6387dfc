"""An error's lines as problems at the keys of a document, in the words of a form."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from vdsim_ros.spec.catalog.index import Catalog
from vdsim_ros.spec.core.source import join

_LINE = re.compile(r"(?P<file>.+?)(:\d+)?: ((?P<key>[\w.\[\]/~-]+): )?(?P<cause>.*)")
_ITEM = re.compile(r"(scene: )?\b(?P<list>fleet|actors|events|expect)\[(?P<index>\d+)](?!\.)")
_NOUNS = {"fleet": "vehicle", "actors": "actor", "events": "event", "expect": "expectation"}


@dataclass(frozen=True)
class FieldProblem:
    """What is wrong at a key. The key is empty for a problem of the whole document."""

    key: str
    cause: str


def plain_key(key: str) -> str:
    """Return a key under one name, whether it is written in radians or in degrees."""
    return re.sub(r"_deg\b", "", key)


def is_within(key: str, outer: str) -> bool:
    """Tell whether a plain key is `outer`, or lies inside it."""
    return not outer or f"{key}.".startswith((f"{outer}.", f"{outer}["))


def in_words(text: str) -> str:
    """Return a message with `fleet[2]` and the like spelt as a form shows them."""
    spelt = _ITEM.sub(lambda found: f"{_NOUNS[found['list']]} {int(found['index']) + 1}", text)
    return spelt.replace("scene: ", "")


def _texts(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Yield each text in a document that may name an entry of the catalog, with its key."""
    if isinstance(value, dict | list):
        for step, each in value.items() if isinstance(value, dict) else enumerate(value):
            if step not in ("id", "name", "description", "source", "who", "vehicle"):
                yield from _texts(each, join(key, step))
    elif isinstance(value, str):
        yield key, value


def problems_in(error: Exception, origin: str, document: Mapping[str, Any]) -> list[FieldProblem]:
    """Return the problems that an error reports for a document whose file is called `origin`.

    A problem in another file stands at the key that names that file, or its part.
    """
    problems = []
    for line in str(error).splitlines():
        found = _LINE.fullmatch(line)
        if found and found["file"] == origin:
            problems.append(FieldProblem(found["key"] or "", in_words(found["cause"])))
        elif found:
            ids = {str(each.path): name for name, each in Catalog().listings.items()}
            name = ids.get(found["file"], found["file"])
            naming = (
                key
                for key, text in _texts(dict(document))
                if text == name or name.endswith(f"/{text}")
            )
            cause = in_words(line.replace(found["file"], name))
            problems.append(FieldProblem(next(naming, ""), cause))
        else:
            problems.append(FieldProblem("", in_words(line)))
    return problems
