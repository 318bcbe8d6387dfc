"""Changing the values in a YAML text, and leaving its comments where they are."""

import io
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml

from vdsim_ros.errors import InputError
from vdsim_ros.spec.core.source import Source
from vdsim_ros.spec.core.yaml_text import dump_yaml, parse_yaml, scalar


def _values(text: str) -> Any:
    return parse_yaml(text, Source(None, "text")).plain()


def _changed_words(node: yaml.Node, old: Any, new: Any) -> Iterator[tuple[yaml.Node, str]]:
    """Yield each node whose text differs between `old` and `new`, with its new text."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in node.value:
            yield from _changed_words(value, old.get(key.value), new.get(key.value))
    elif isinstance(old, list) and isinstance(new, list):
        for each in zip(node.value, old, new, strict=False):
            yield from _changed_words(*each)
    elif isinstance(old, str) and isinstance(new, str) and old != new:
        yield node, new


def _with_words_replaced(text: str, values: Any) -> str:
    """Replace the words that have changed, and no other character."""
    changed = dict(_changed_words(yaml.compose(text, yaml.SafeLoader), _values(text), values))
    for node in sorted(changed, key=lambda each: each.start_mark.index, reverse=True):
        word, start, end = changed[node], node.start_mark.index, node.end_mark.index
        if not getattr(node, "style", None) and scalar(word) is not word:
            word = f"'{word}'"
        before, _, after = text[start:end].rpartition(node.value)  # an anchor and quotes stay
        text = text[:start] + before + word + after + text[end:]
    return text


def _updated(commented: Any, old: Any, new: Any) -> Any:
    if not (isinstance(commented, dict) and isinstance(new, dict)):
        return commented if old == new else new
    for key in [key for key in commented if key not in new]:
        del commented[key]
    for key, value in new.items():
        commented[key] = _updated(commented.get(key), old.get(key), value)
    return commented


def _with_keys_replaced(text: str, values: Any) -> str:
    """Write the text anew, with the comments of the keys that remain."""
    from ruamel.yaml import YAML, YAMLError

    writer, written = YAML(), io.StringIO()
    writer.preserve_quotes, writer.width = True, 1000
    with suppress(YAMLError):
        writer.dump(_updated(writer.load(text), _values(text), values), written)
    return written.getvalue()


def changed_text(text: str, values: Any) -> str:
    """Return a YAML text that reads as `values`, and is as much like `text` as it can be.

    If only words differ, the layout stays too. The values are always right, if need be at the cost
    of the comments.
    """
    wanted = json.dumps(values, sort_keys=True)  # as text, so that NaN equals itself
    for change in (_with_words_replaced, _with_keys_replaced):
        with suppress(yaml.YAMLError, InputError, ValueError):
            if json.dumps(_values(changed := change(text, values)), sort_keys=True) == wanted:
                return changed
    return dump_yaml(values)
