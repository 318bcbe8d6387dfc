"""Writing new values into a YAML text, which stays as it was wherever the values do.

The text is edited in place. A library that loads and dumps it would change its spacing, and leave a
list item's comments behind when the item moves.
"""

import json
import logging
import re
from collections import defaultdict, deque
from contextlib import suppress
from itertools import pairwise
from typing import Any

from vdsim_ros.errors import InputError
from vdsim_ros.formats.text import MEGABYTE
from vdsim_ros.spec.core.source import Source, from_python
from vdsim_ros.spec.core.yaml_layout import TextEntry, TextNode, column_of, layout_of
from vdsim_ros.spec.core.yaml_text import dump_line, dump_yaml, parse_yaml

LONGEST_UPDATED = MEGABYTE
"""A text of more characters than this is written anew, without its comments."""
_MOST_COMPARISONS = 100_000
_LONGEST_ROW = 80
_MERGE, _BOM = "<<", "\ufeff"
_PLACE = Source(None, "the document")
_COMMENT = re.compile(r"[ \t]+#.*")
_log = logging.getLogger(__name__)

_Planned = tuple[TextEntry | None, str | None, Any, Any]
"""An entry to write: the one in the text if there is one, its key, and its old and new value."""


def _identity(value: Any) -> str:
    """Return a text that is equal for equal values. It tells 1, 1.0 and true apart."""
    return json.dumps(value, sort_keys=True)


def _likeness(old: Any, new: Any) -> float:
    """Return 2 for mappings of the same name, and otherwise the share of keys that agree."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return 0.0
    if "name" in old and old["name"] == new.get("name"):
        return 2.0
    keys = (old.keys() | new.keys()) - {"name"}
    return sum(old.get(key) == new.get(key) for key in keys) / len(keys) if keys else 1.0


def _origins(old: list[Any], new: list[Any]) -> dict[int, int]:
    """Return the index in `old` of each item of `new` that was kept, moved or edited."""
    same_length = len(old) == len(new)
    if same_length and not any(isinstance(each, dict | list) for each in new):
        return {index: index for index in range(len(new))}
    free: dict[str, deque[int]] = defaultdict(deque)
    for index, item in enumerate(old):
        free[_identity(item)].append(index)
    found = {at: left.popleft() for at, item in enumerate(new) if (left := free[_identity(item)])}
    unused = {index for indices in free.values() for index in indices}
    edited = [at for at in range(len(new)) if at not in found]
    if len(unused) * len(edited) <= _MOST_COMPARISONS:
        pairs = [(-_likeness(old[i], new[at]), abs(i - at), at, i) for at in edited for i in unused]
        for negated_likeness, _, at, index in sorted(pairs):
            if -negated_likeness >= 0.5 and at not in found and index in unused:
                found[at] = index
                unused.remove(index)
    for at in edited if same_length else ():
        is_named = isinstance(new[at], dict) and "name" in new[at]
        if at not in found and at in unused and not is_named:
            found[at] = at
    return found


def _fits_a_row(value: Any) -> bool:
    if not isinstance(value, dict | list):
        return True
    items = value.values() if isinstance(value, dict) else value
    is_flat = not any(isinstance(each, dict | list) for each in items)
    return is_flat and (isinstance(value, list) or len(dump_line(value)) <= _LONGEST_ROW)


def _new_entry(key: str | None, value: Any, column: int) -> str:
    """Return a block collection's new entry, whose first line begins at `column`."""
    head, indent = "-" if key is None else f"{dump_line(key)}:", "\n" + " " * (column + 2)
    if _fits_a_row(value):
        return f"{head} {dump_line(value)}"
    items = value.items() if isinstance(value, dict) else ((None, each) for each in value)
    lines = indent.join(_new_entry(name, each, column + 2) for name, each in items)
    return head + (" " if key is None else indent) + lines


class _Rewriter:
    """A writer of a text's values, from its top down, that knows the anchors written so far."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._anchors: dict[str, Any] = {}

    def document(self, top: TextNode, old: Any, new: Any) -> str:
        written = self._kept(top, old, new)
        return self._text[: top.start] + (written or dump_line(new)) + self._text[top.end :]

    def _kept(self, node: TextNode, old: Any, new: Any) -> str | None:
        """Return a node's text with the new value, or None if its form cannot hold that."""
        written = self._text[node.start : node.end]
        if node.kind == "alias":
            is_known = node.anchor in self._anchors
            holds = is_known and _identity(self._anchors[str(node.anchor)]) == _identity(new)
            return written if holds else None
        if node.kind == "scalar":
            if _identity(old) != _identity(new):
                return None
        elif type(old) is not type(new) or bool(node.entries) != bool(new):
            return None
        elif node.entries:
            plan = (
                self._items(node, old, new) if node.kind == "list" else self._keys(node, old, new)
            )
            written = self._block(node, plan) if node.is_block else self._flow(node, plan)
        if node.anchor:
            self._anchors[node.anchor] = new
        return written

    def _items(self, node: TextNode, old: list[Any], new: list[Any]) -> list[_Planned]:
        found = _origins(old, new)
        return [
            (node.entries[found[at]], None, old[found[at]], item)
            if at in found
            else (None, None, None, item)
            for at, item in enumerate(new)
        ]

    def _merged(self, node: TextNode) -> list[Any]:
        """Return the mappings that a merge key now brings in, with None for any that is gone."""
        bases = [each.value for each in node.entries] if node.kind == "list" else [node]
        return [
            self._anchors.get(str(each.anchor)) if each.kind == "alias" else None for each in bases
        ]

    def _keys(self, node: TextNode, old: dict[str, Any], new: dict[str, Any]) -> list[_Planned]:
        """Keep the keys in their order, and put each new one after the key that it follows."""
        plan: list[_Planned] = []
        inherited: dict[str, Any] = {}
        for entry in node.entries:
            if entry.key == _MERGE:
                bases = self._merged(entry.value)
                if all(isinstance(base, dict) and base.keys() <= new.keys() for base in bases):
                    inherited = {key: base[key] for base in reversed(bases) for key in base}
                    merged = bases if entry.value.kind == "list" else bases[0]
                    plan.append((entry, _MERGE, merged, merged))
            elif entry.key in new:
                plan.append((entry, entry.key, old[entry.key], new[entry.key]))
        keys = [each[1] for each in plan]
        at = first = keys.index(_MERGE) + 1 if _MERGE in keys else 0
        for key, value in new.items():
            if key in keys:
                at = max(keys.index(key) + 1, first)
            elif key not in inherited or _identity(inherited[key]) != _identity(value):
                plan.insert(at, (None, key, None, value))
                keys.insert(at, key)
                at += 1
        return plan

    def _entry(self, planned: _Planned, column: int | None) -> str:
        """Return an entry's text. `column` is a block collection's, and None in flow style."""
        entry, key, old, new = planned
        if entry is None:
            if column is not None:
                return _new_entry(key, new, column)
            return dump_line([new] if key is None else {key: new})[1:-1]
        text, node = self._text, entry.value
        head, tail = text[entry.start : node.start], text[node.end : entry.end]
        if (kept := self._kept(node, old, new)) is not None:
            return head + kept + tail
        was_on_one_row = node.kind in ("list", "mapping") and node.entries and not node.is_block
        if column is None or (not node.is_block and (was_on_one_row or _fits_a_row(new))):
            quote = node.quote if isinstance(new, str) else None
            written = dump_line([new], quote)[1:-1] if column is None else dump_line(new, quote)
            if node.anchor and node.kind != "alias":
                self._anchors[node.anchor], written = new, f"&{node.anchor} {written}"
            return head + " " * (node.start == node.end) + written + tail
        comment = _COMMENT.match(text, entry.after_indicator if node.is_block else node.end)
        first, newline, rest = _new_entry(key, new, column).partition("\n")
        return first + (comment[0] if comment else "") + newline + rest

    def _block(self, node: TextNode, plan: list[_Planned]) -> str:
        """Return a block collection. The comment lines above a list's item go where the item goes.

        Those above a key that is removed stay, since they may be a heading.
        """
        text, first = self._text, node.entries[0]
        column = column_of(text, first.start)
        above = {first.start: text[node.start : first.start - column] * node.owns_comments}
        for before, entry in pairwise(node.entries):
            above[entry.start] = text[before.end + 1 : entry.start - column]
        remaining, left_over = {each[0].start for each in plan if each[0]}, ""
        for start in above if node.kind == "mapping" else ():
            left_over += above[start]
            if start in remaining:
                above[start], left_over = left_over, ""
        rows = [
            (above[each[0].start] if each[0] else "") + " " * column + self._entry(each, column)
            for each in plan
        ]
        written = "\n".join([*rows, left_over.rstrip()] if left_over.strip() else rows)
        return written if node.owns_comments else text[node.start : first.start] + written.lstrip()

    def _flow(self, node: TextNode, plan: list[_Planned]) -> str:
        """Return a flow collection, in which a comment stays after its entry."""
        text, entries = self._text, node.entries
        ends = [*(each.start for each in entries[1:]), node.end - 1]
        gaps = {each.start: text[each.end : end] for each, end in zip(entries, ends, strict=True)}
        bare = [re.sub(r"[ \t]*#.*(\n[ \t]*#.*)*", "", gap) for gap in gaps.values()]
        written = text[node.start : entries[0].start]
        for at, planned in enumerate(plan):
            is_last, own = at == len(plan) - 1, gaps[planned[0].start] if planned[0] else ""
            usual = bare[min(at, len(bare) - 2)] if len(bare) > 1 else ", "
            gap = own if "#" in own else bare[-1] if is_last else usual
            has_comma = "," in re.sub("#.*", "", gap)
            written += self._entry(planned, None) + "," * (not (is_last or has_comma)) + gap
        return written + text[node.end - 1]


def _reads_as(text: str, document: dict[str, Any]) -> bool:
    with suppress(InputError):
        return _identity(parse_yaml(text, _PLACE).plain()) == _identity(document)
    return False


def _rewritten(text: str, document: dict[str, Any]) -> str | None:
    """Return the text with the document's values, or None if it cannot be edited in place."""
    try:
        old = parse_yaml(text, _PLACE).plain()
    except InputError:
        return None
    if _identity(old) == _identity(document):
        return text
    if old is None:  # it holds only comments
        return f"{text.rstrip()}\n{dump_yaml(document)}".lstrip()
    top = layout_of(text) if len(text) <= LONGEST_UPDATED else None
    return _Rewriter(text).document(top, old, document) if top else None


def updated_yaml(original: str, document: dict[str, Any]) -> str:
    """Return `original`, changed only where its values differ from those of `document`.

    The result always reads back as `document`. If the text cannot be edited to that end, the
    document is written anew, with a warning.
    """
    document = from_python(document, _PLACE).plain()
    text = original.removeprefix(_BOM).replace("\r\n", "\n").replace("\u00a0", " ")
    written = _rewritten(text, document)
    if written is None or not _reads_as(written, document):
        if "#" in text:
            _log.warning("the file's comments cannot be kept, so it is written without them")
        if not _reads_as(written := dump_yaml(document), document):
            _PLACE.fail("it has a key or a value that cannot be written as YAML")
    if "\r\n" in original:
        written = written.replace("\n", "\r\n")
    return _BOM * original.startswith(_BOM) + written
