"""The forms of value that a key takes, read from the JSON Schema that its declaration gives."""

import math
import re
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

from vdsim_ros.spec.core.keys import SWITCHES, Model
from vdsim_ros.spec.schema import Schema, json_schema

_SIGNS = {"exclusiveMinimum": ">", "minimum": "≥", "exclusiveMaximum": "<", "maximum": "≤"}
_UNIT = re.compile(r" \[([^\]]+)]$")
_COLUMNS = re.compile(r"\[([^\[\]]+, [^\[\]]+)]")


class KeyShape:
    """One key's `schema`, whose references lead into `definitions`. Without one, any value fits."""

    def __init__(self, schema: Schema | None = None, definitions: Schema | None = None) -> None:
        self._schema, self._definitions = schema or {}, definitions or {}

    def _followed(self, schema: Schema) -> Schema:
        """Return a schema with what its reference leads to merged in."""
        if "$ref" not in schema:
            return schema
        target = self._definitions
        for step in schema["$ref"].split("/")[2:]:
            target = target[step]
        return target | {name: each for name, each in schema.items() if name != "$ref"}

    def _alternatives(self, schema: Schema) -> Iterator[Schema]:
        schema = self._followed(schema)
        if "properties" in schema:
            yield schema
        elif "anyOf" in schema:
            for each in schema["anyOf"]:
                yield from self._alternatives(each)
        elif "allOf" in schema:
            parts = [part for each in schema["allOf"] for part in self._alternatives(each)]
            keys = {name: key for part in parts for name, key in part.get("properties", {}).items()}
            yield parts[0] | {"properties": keys}
        else:
            yield schema

    @cached_property
    def _forms(self) -> list[Schema]:
        return list(self._alternatives(self._schema))

    def _form(self, *types: str) -> Schema | None:
        return next((each for each in self._forms if each.get("type") in types), None)

    def _inner(self, schema: Schema) -> "KeyShape":
        return KeyShape(schema, self._definitions)

    def takes(self, *types: str) -> bool:
        """Tell whether the key takes one of these types of JSON, such as `number` or `array`."""
        return self._form(*types) is not None

    def takes_only(self, *types: str) -> bool:
        """Tell whether the key takes these types of JSON, or words, and nothing else."""
        others = [each for each in self._forms if not each.keys() & {"enum", "const"}]
        return all(each.get("type") in (*types, "null") for each in others)

    @property
    def meaning(self) -> str:
        """The sentence that the key was declared with."""
        return _UNIT.sub("", self._followed(self._schema).get("description", ""))

    @property
    def unit(self) -> str:
        found = _UNIT.search(self._followed(self._schema).get("description", ""))
        return found[1] if found else ""

    @property
    def columns(self) -> list[str]:
        """The names of a row's numbers, where the meaning gives them as in `[x, y]`."""
        found = _COLUMNS.search(self.meaning)
        return found[1].split(", ") if found else []

    @property
    def default(self) -> Any:
        return self._followed(self._schema).get("default")

    @property
    def words(self) -> list[Any]:
        """The fixed values that the key takes, besides the spellings of a switch."""
        lists = [each["enum"] if "enum" in each else [each["const"]] for each in self._worded()]
        return list(dict.fromkeys(word for words in lists for word in words))

    def _worded(self) -> Iterator[Schema]:
        for each in self._forms:
            if "const" in each or each.get("enum") not in (None, list(SWITCHES)):
                yield each

    def bounds(self, scale: float = 1.0, within: float = math.inf) -> str:
        """Return a number's bounds as text, times `scale`, less those of size `within` or more."""
        number = self._form("number", "integer") or {}
        limits = [(sign, number[name] * scale) for name, sign in _SIGNS.items() if name in number]
        return ", ".join(f"{sign} {limit:.4g}" for sign, limit in limits if abs(limit) < within)

    @property
    def item(self) -> "KeyShape":
        """The shape of a list's items."""
        return self._inner((self._form("array") or {}).get("items", {}))

    @property
    def length(self) -> int | None:
        """The number of a list's items, if it is fixed."""
        array = self._form("array") or {}
        return array.get("minItems") if array.get("minItems") == array.get("maxItems") else None

    @property
    def model(self) -> str:
        """The name of the model that declares a group's keys."""
        return str((self._form("object") or {}).get("title", ""))

    @cached_property
    def keys(self) -> dict[str, "KeyShape"]:
        """The shapes of a group's keys, without their twins in degrees."""
        declared = (self._form("object") or {}).get("properties", {})
        return {
            name: self._inner(each)
            for name, each in declared.items()
            if not (name.endswith("_deg") and name.removesuffix("_deg") in declared)
        }

    @property
    def required(self) -> list[str]:
        """The keys that a group must have."""
        return list((self._form("object") or {}).get("required", ()))

    @property
    def other_keys(self) -> "KeyShape | None":
        """The shape of keys whose names the user chooses, if a group has such."""
        others = (self._form("object") or {}).get("additionalProperties", True)
        about = {} if self.keys else {"description": self._schema.get("description", "")}
        return None if others is False else self._inner(about | ({} if others is True else others))

    @cached_property
    def types(self) -> dict[str, "KeyShape"]:
        """The shape for each `type`, if a group's keys depend on that."""
        cases = (self._form("object") or {}).get("allOf", ())
        return {
            case["if"]["properties"]["type"]["const"]: self._inner(case["then"]) for case in cases
        }

    def long_form(self, value: Any) -> Any:
        """Return a group's keys, for a value that may be short for them."""
        if value is True and self.takes("boolean"):
            return {}
        if isinstance(value, int | float) and self.model == "Bounds":
            return {"min": float(value), "max": float(value)}
        if isinstance(value, int | str) and self._main_key:
            return {self._main_key: value}
        return value

    def short_form(self, keys: Any) -> Any:
        """Return the shortest value that stands for a group's keys."""
        if keys == {} and self.takes("boolean"):
            return True
        if isinstance(keys, dict) and list(keys) == [self._main_key]:
            return keys[self._main_key]
        return keys

    @property
    def _main_key(self) -> str:
        """The key whose value alone may stand for a group, or an empty text."""
        names = [name for name in ("file", "road") if name in self.keys and self.takes("string")]
        return names[0] if names else ""


@cache
def _definitions(root: type[Model] | None = None) -> Schema:
    definitions: Schema = json_schema("scene", root)["definitions"]
    return definitions


def shape_of(model: type[Model]) -> KeyShape:
    """Return the shape of a model's keys."""
    known = _definitions() if model.__name__ in _definitions() else _definitions(model)
    return KeyShape({"$ref": f"#/definitions/{model.__name__}"}, known)
