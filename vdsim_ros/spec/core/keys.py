"""How a key of a user's file is declared and checked, and how a bad value is reported."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic.fields import FieldInfo

from vdsim_ros.errors import InputError, unknown
from vdsim_ros.folders import share_folder
from vdsim_ros.spec.core.source import Source, describe, join

_Model = TypeVar("_Model", bound="Model")
SWITCHES = {"yes": True, "on": True, "no": False, "off": False}
_SIGNS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}


def ros_name(name: str) -> str:
    """Return `name`, or raise `ValueError` if it is no legal name of a topic or service."""
    word = r"[A-Za-z_]\w*"
    if len(name) > 200 or not re.fullmatch(rf"/?{word}(/{word})*", name, re.ASCII):
        raise ValueError(f"expected a ROS name such as odom or /mapper/get_map, got {name!r}")
    return name


def switched(value: Any) -> Any:
    """Read `true` as a group with its defaults, and `false` as no group."""
    return ({} if value else None) if isinstance(value, bool) else value


Switch = Annotated[bool, BeforeValidator(lambda value: SWITCHES.get(str(value).lower(), value))]
RosName = Annotated[str, AfterValidator(ros_name)]
Pair = Annotated[list[float], Field(min_length=2, max_length=2)]


@dataclass(frozen=True)
class Note:
    """The facts about a key besides its type and bounds."""

    unit: str = ""
    since: str | None = "K"
    """The lowest level whose motion the key changes, or None if it changes none."""
    when: tuple[str, Any] | None = None
    """Another key of the same part and the value that it must have for this key to act."""


def key(
    meaning: str,
    unit: str = "",
    default: Any = ...,
    *,
    since: str | None = "K",
    when: tuple[str, Any] | None = None,
    **bounds: Any,
) -> Any:
    """Declare a key, with the sentence that users see in the manual, schemas and forms.

    A key whose unit is `rad` or `rad/s` also takes degrees as `<key>_deg`. `Note` explains `since`
    and `when`; `bounds` are those of pydantic's `Field`.
    """
    extra: dict[str, Any] = {"unit": unit, "since": since, "when": when and list(when)}
    return Field(default, description=meaning, json_schema_extra=extra, **bounds)


def note(field: FieldInfo) -> Note:
    """Return the unit, level and condition that `key` stored with a field."""
    extra: Any = field.json_schema_extra
    return Note(extra["unit"], extra["since"], extra["when"]) if extra else Note()


def choices(field: FieldInfo) -> tuple[str, ...]:
    """Return the words that a key's `Literal` type allows; none for a key of another type."""

    def words(kind: Any) -> tuple[str, ...]:
        if get_origin(kind) is Literal:
            return get_args(kind)
        return tuple(word for each in get_args(kind) for word in words(each))

    return words(field.annotation)


def limits(field: FieldInfo) -> list[tuple[str, float]]:
    """Return a key's bounds as pairs of a sign, such as `≥`, and a number."""
    found = [
        (_SIGNS[name], getattr(constraint, name, None))
        for constraint in field.metadata
        for name in _SIGNS
    ]
    return [(sign, value) for sign, value in found if value is not None]


class KeyProblem(ValueError):
    """A validator's error about some of a model's keys, with the likeliest cause first."""

    def __init__(self, problem: str, *keys: str) -> None:
        super().__init__(problem)
        self.keys = keys


class OutOfRange(ValueError):
    """A validator's error about a number, which is reported in degrees if it was given in those.

    The `hint` is then left out.
    """

    def __init__(self, low: float, high: float, got: float, hint: str = "") -> None:
        super().__init__(f"expected a value from {low:g} to {high:g}, got {got:g}{hint}")
        self.numbers = low, high, got


def angles_converted(value: Any, convert: Callable[[float], float]) -> Any:
    """Convert angles: a number, a list of numbers, or the values of rows of [t, value]."""
    if isinstance(value, list):
        return [
            [*row[:1], *angles_converted(row[1:], convert)]
            if type(row) is list
            else angles_converted(row, convert)
            for row in value
        ]
    return convert(value) if type(value) in (int, float) else value


@cache
def degree_keys(model: type[BaseModel]) -> dict[str, str]:
    """Map each `<key>_deg` that a model accepts to the key in radians."""
    units = {name: note(field).unit for name, field in model.model_fields.items()}
    return {f"{name}_deg": name for name, unit in units.items() if unit in ("rad", "rad/s")}


class Model(BaseModel):
    """The base of every group of keys: frozen, strictly typed, and refusing unknown keys."""

    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        """Refuse unknown keys, convert degrees, and drop empty keys so that defaults apply."""
        if not isinstance(data, dict):
            return data
        fields, degrees = cls.model_fields, degree_keys(cls)
        known = {}
        for name, value in data.items():
            if name in degrees:
                if degrees[name] in data:
                    raise KeyProblem(f"give {degrees[name]} or {name}, not both", name)
                name, value = degrees[name], angles_converted(value, math.radians)
            elif name not in fields:
                raise KeyProblem(unknown("key", name, [*fields, *degrees]), name)
            if value is not None or fields[name].is_required():
                known[name] = value
        return known


_EXPECTED = {
    "float_type": "a number",
    "finite_number": "a finite number",
    "int_type": "a whole number",
    "bool_type": "true or false",
    "string_type": "text",
    "list_type": "a list",
    "dict_type": "keys and values",
    "model_type": "keys and values",
    "greater_than": "more than {gt:g}",
    "greater_than_equal": "at least {ge:g}",
    "less_than": "less than {lt:g}",
    "less_than_equal": "at most {le:g}",
    "too_short": "at least {min_length} entries",
    "too_long": "at most {max_length} entries",
}


def _descend(source: Source, keys: tuple[str | int, ...]) -> Source:
    """Return the value under a chain of keys and indices, even if it was given in degrees."""
    for step in keys:
        content = source.content
        if isinstance(content, list) and isinstance(step, int):
            source = content[step]
        elif isinstance(content, dict):
            source = content.get(step) or content.get(f"{step}_deg") or source[str(step)]
    return source


def _explain(error: Any, source: Source) -> str:
    """Turn one of pydantic's errors into a line that names the file, line and key."""
    kind, context, got = error["type"], error.get("ctx", {}), error["input"]
    culprit = _descend(source, error["loc"])
    in_degrees = re.search(r"_deg(\[\d+])*$", culprit.key)
    if kind == "missing":
        problem = "this key is missing"
    elif kind == "literal_error":
        problem = unknown("value", got, context["expected"].split("'")[1::2])
    elif kind in _EXPECTED:
        if in_degrees:
            got = culprit.plain()
            context = context | {n: math.degrees(context[n]) for n in _SIGNS if n in context}
        problem = f"expected {_EXPECTED[kind].format(**context)}, got {describe(got)}"
    elif isinstance(cause := context.get("error"), OutOfRange):
        low, high, got = map(math.degrees, cause.numbers)
        problem = str(OutOfRange(low, high, got) if in_degrees else cause)
    elif isinstance(cause, KeyProblem):
        # Blame what the user wrote rather than the shipped part that it contradicts.
        places = [_descend(culprit, tuple(name.split("."))) for name in cause.keys]
        shipped = share_folder() / "catalog"
        culprit = min(places, key=lambda place: place.folder.is_relative_to(shipped))
        problem = str(cause)
    else:
        problem = str(cause or error["msg"])
    return f"{culprit.where}: {problem}"


def validate(model: type[_Model], source: Source) -> _Model:
    """Return `source` as a `model`, or raise with the file, line and key of each problem."""
    try:
        return model.model_validate({} if source.content is None else source.plain())
    except ValidationError as error:
        problems = dict.fromkeys(_explain(each, source) for each in error.errors()[:10])
        raise InputError("\n".join(problems)) from None


def validate_typed(models: Mapping[str, type[_Model]], source: Source, what: str) -> _Model:
    """Return `source` as the one of `models` that its `type` key names.

    Without that key it is the first model, if that has a default `type`. `what` names the family in
    messages, such as "terrain".
    """
    kind = source["type"].plain() or next(iter(models.values())).model_fields["type"].default
    if not isinstance(kind, str) or kind not in models:
        source["type"].fail(unknown(f"{what} type", source["type"].plain(), models))
    for name, value in source.entries().items():
        owners = [other for other, model in models.items() if name in model.model_fields]
        if owners and kind not in owners:
            value.fail(f"not a key of {kind} {what}; did you mean `type: {owners[0]}`?")
    return validate(models[kind], source)


def all_keys(model: type[BaseModel], prefix: str = "") -> dict[str, FieldInfo]:
    """Return a model's keys, and those of the models inside it, by dotted name."""
    return dict(_all_keys(model, prefix))


@cache
def _all_keys(model: type[BaseModel], prefix: str) -> dict[str, FieldInfo]:
    found = {}
    for name, field in model.model_fields.items():
        found[join(prefix, name)] = field
        for inner in getattr(field.annotation, "__args__", [field.annotation]):
            if isinstance(inner, type) and not hasattr(inner, "__args__"):
                found |= all_keys(inner, join(prefix, name)) if issubclass(inner, Model) else {}
    return found
