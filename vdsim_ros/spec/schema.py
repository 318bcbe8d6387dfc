"""JSON Schemas for editors, made from the models that check the same keys.

They hold keys, types and bounds. Rules that relate one key to another are left to `vdsim check`.
"""

import re
from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from vdsim_ros.errors import InputError, unknown
from vdsim_ros.sim.sensors.registry import SENSOR_TYPES
from vdsim_ros.spec.catalog.blueprint import BlueprintFile, PartFile
from vdsim_ros.spec.core.keys import SWITCHES, Model, degree_keys
from vdsim_ros.spec.scene.actors import ActorEntry
from vdsim_ros.spec.scene.driver import AUTO, Driver
from vdsim_ros.spec.scene.events import Do, EventEntry, When
from vdsim_ros.spec.scene.expect import ExpectEntry
from vdsim_ros.spec.scene.keys import SceneFile
from vdsim_ros.spec.scene.obstacles import SceneryMesh
from vdsim_ros.spec.scene.scenario import ScenarioKeys
from vdsim_ros.spec.scene.terrain import TERRAIN_TYPES
from vdsim_ros.spec.vehicle.levels import LEVEL_NAMES
from vdsim_ros.spec.vehicle.parts import PART_TYPES, SLOTS, part_type

Schema = dict[str, Any]
_INTEGER = {"type": "integer"}
ROOTS: dict[str, type[Model]] = {
    "scene": SceneFile,
    "blueprint": BlueprintFile,
    "part": PartFile,
    "maneuver": Driver,
}
_TEXT, _NULL, _BOOLEAN = {"type": "string"}, {"type": "null"}, {"type": "boolean"}
_ABOUT = ("description", "default")
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")


def _ref(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}


def _closed(properties: Schema, **more: Any) -> Schema:
    """Return the schema of an object that allows no other keys."""
    return {"type": "object", "properties": properties, "additionalProperties": False, **more}


def _forms(schema: Schema) -> list[Schema]:
    """Return the forms of value that a key takes, besides null."""
    bare = {name: value for name, value in schema.items() if name not in _ABOUT}
    return [each for each in bare.get("anyOf", [bare]) if each != _NULL]


def _taking(field: Schema, *forms: Schema) -> Schema:
    """Return the same key with other forms of value. Null is one, and means the default."""
    return {name: field[name] for name in _ABOUT if name in field} | {"anyOf": [*forms, _NULL]}


def _in_degrees(field: Schema) -> Schema:
    """Return a key's `_deg` twin, without the bounds and the default, which are in radians."""
    forms = [{key: each[key] for key in each if key not in _BOUNDS} for each in _forms(field)]
    return _taking({"description": re.sub(r"\[rad(/s)?]$", r"[°\1]", field["description"])}, *forms)


class _Generator(GenerateJsonSchema):
    """Pydantic's generator, adapted to our switches, units, empty keys and `_deg` keys."""

    def bool_schema(self, schema: Any) -> Schema:
        return {"anyOf": [_BOOLEAN, {"enum": list(SWITCHES)}]}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> Schema:
        plain = isinstance(schema.get("default"), str | int | float)
        return super().default_schema(schema) if plain else self.generate_inner(schema["schema"])

    def model_schema(self, schema: Any) -> Schema:
        model = super().model_schema(schema)
        fields = model["properties"]
        for name, field in fields.items():
            unit, _, _ = (field.pop(note, "") for note in ("unit", "since", "when"))
            field["description"] += f" [{unit}]" if unit else ""
            if name not in model.get("required", ()):
                fields[name] = _taking(field, *_forms(field))
        fields |= {
            name: _in_degrees(fields[each]) for name, each in degree_keys(schema["cls"]).items()
        }
        return model | {"additionalProperties": False}


def _typed(models: dict[str, Any], default: str | None = None) -> Schema:
    """Return the schema of an object whose `type` key selects one of several models."""
    cases = [
        {
            "if": {
                "properties": {"type": {"const": name}},
                "required": ["type"] * (name != default),
            },
            "then": _ref(model.__name__),
        }
        for name, model in models.items()
    ]
    keys = {"properties": {"type": {"enum": list(models)}}, "required": ["type"] * (not default)}
    return {"type": "object", **keys, "allOf": cases}


def _inner_model(field: Schema) -> str | None:
    """Return the name of the model that a key holds, if it holds one."""
    return next((each["$ref"].rpartition("/")[2] for each in _forms(field) if "$ref" in each), None)


def _dotted(definitions: Schema, model: str, prefix: str) -> Schema:
    """Return a model's keys, and those of the models inside it, as an override spells them."""
    found = {}
    for name, field in definitions[model]["properties"].items():
        found[f"{prefix}.{name}"] = _ref(f"{model}/properties/{name}")
        if inner := _inner_model(field):
            found |= _dotted(definitions, inner, f"{prefix}.{name}")
    return found


def _add_parts(definitions: Schema) -> None:
    """Add the definitions of parts' bodies, of slots and of overrides."""

    def loosen(model: str) -> None:
        """Require no key, since a part may inherit any, and allow an override's dotted keys."""
        definitions[model].pop("required", None)
        definitions[model]["patternProperties"] = {r"\.": {}}
        for name, field in (fields := definitions[model]["properties"]).items():
            fields[name] = _taking(field, *_forms(field))
            if inner := _inner_model(field):
                loosen(inner)

    bodies = {kind: model.__name__ for kind, model in PART_TYPES.items()}
    of_type = {kind: {"properties": {"body": _ref(model)}} for kind, model in bodies.items()}
    overrides: dict[str, Any] = {}
    slots = {}
    for slot in SLOTS:
        kind = part_type(slot)
        loosen(bodies[kind])
        overrides |= {slot: _ref(bodies[kind])} | _dotted(definitions, bodies[kind], slot)
        slots[slot] = _taking({}, _TEXT, {"allOf": [_ref("PartKeys"), of_type[kind]]})
    by_id = [
        {"if": {"properties": {"id": {"pattern": rf"^{kind}\."}}, "required": ["id"]}, "then": body}
        for kind, body in of_type.items()
    ]
    entries = r"\.(hardpoints|tir_overrides)\.|\.\d+$"  # keys into a mapping or a list
    definitions["Overrides"] = _closed(
        overrides, patternProperties={entries: {}}, title="Overrides"
    )
    definitions["Slots"] = _closed(slots, title="Slots")
    definitions["PartKeys"] = definitions["PartFile"]
    definitions["PartFile"] = {"allOf": [_ref("PartKeys"), *by_id]}


def set_forms(
    definitions: Schema, model: str, name: str, *forms: Schema, also: bool = False
) -> None:
    """Have a model's key take these forms of value, and `also` those that it took before."""
    fields = definitions[model]["properties"]
    fields[name] = _taking(fields[name], *_forms(fields[name]) * also, *forms)


def _add_other_forms(definitions: Schema) -> None:
    """Add the forms that models leave to later checks, and their validators' short forms."""
    form = partial(set_forms, definitions)
    levels = {"enum": [*LEVEL_NAMES, *(f"Ld{number}" for number in range(len(LEVEL_NAMES)))]}
    for model in ("FleetEntry", "BlueprintFile"):
        form(model, "level", levels)
        form(model, "parts", _ref("Slots"))
        form(model, "overrides", _ref("Overrides"))
    untyped = {"allOf": [_ref("RoadSurface")], "not": {"required": ["type"]}}
    form("SceneFile", "terrain", _typed(TERRAIN_TYPES, "flat"), untyped)
    form("SceneFile", "expect", {"type": "array", "items": _ref("ExpectEntry")})
    form("SceneFile", "scenario", _TEXT, _ref("ScenarioKeys"))
    # A scenario can stand in for the fleet, and gives its ego a blueprint.
    scene, entry = definitions["SceneFile"], definitions["FleetEntry"]
    entry["required"].remove("blueprint")
    has_fleet = {"type": "array", "minItems": 1, "items": {"required": ["blueprint"]}}
    scene["anyOf"] = [
        {"required": scene.pop("required"), "properties": {"fleet": has_fleet}},
        {"required": ["scenario"]},
    ]
    form("SceneFile", "road", _TEXT, _ref("RoadKeys"))
    mesh = _TEXT, _ref("SceneryMesh")
    form("SceneFile", "scenery", *mesh, {"type": "array", "items": {"anyOf": [*mesh]}})
    form("RoadSurface", "road", _TEXT, also=True)
    form("SceneFile", "actors", {"type": "array", "items": _ref("ActorEntry")})
    form("SceneFile", "events", {"type": "array", "items": _ref("EventEntry")})
    form("ActorEntry", "recorded", _TEXT, {"type": "array"})
    form("EventEntry", "when", _ref("When"))
    form("EventEntry", "do", _ref("Do"), {"type": "array", "items": _ref("Do")})
    for model in ("ActorEntry", "Do"):
        form(model, "follow", _BOOLEAN, also=True)
    form("Fault", "commands", {"type": "object"}, also=True)
    for name in ("all", "any"):
        form("When", name, {"type": "array", "items": _ref("When")})
    for model, name in product(("Start", "Waypoint"), ("road", "lanelet")):
        form(model, name, _INTEGER, also=True)
    definitions["When"]["additionalProperties"] = _ref("Bounds")
    definitions["Waypoint"] = {"anyOf": [definitions["Waypoint"], _INTEGER, _TEXT]}
    form("SceneFile", "lockstep", _BOOLEAN, also=True)
    form("FleetEntry", "blueprint", _TEXT, _ref("BlueprintFile"))
    form("FleetEntry", "track", _TEXT)
    form("FleetEntry", "driver", _TEXT, _ref("Driver"))
    form("FleetEntry", "sensors", {"type": "array", "items": _typed(SENSOR_TYPES)})
    form("FleetEntry", "command_timeout", {"enum": ["off", "never", False]}, also=True)
    profile = _forms(definitions["FleetEntry"]["properties"]["commands"])[0]["items"]
    form("FleetEntry", "commands", profile, also=True)
    form("Driver", "columns", {"type": "array", "items": _TEXT}, also=True)
    form("Kinematics", "hardpoints", _TEXT, also=True)
    for name, field in definitions["Driver"]["properties"].items():
        if name not in ("description", "file") and _TEXT in field["anyOf"]:
            field["anyOf"][field["anyOf"].index(_TEXT)] = {"const": AUTO}
    definitions["Bounds"] = {"anyOf": [definitions["Bounds"], {"type": ["number", "boolean"]}]}


def json_schema(
    kind: str = "scene", root: type[Model] | None = None, also_known: Sequence[str] = ()
) -> Schema:
    """Return the draft 7 schema of a kind of file that `ROOTS` names, or whose model is `root`.

    The message about an unknown kind also lists those of `also_known`.
    """
    roots = ROOTS | ({kind: root} if root else {})
    if kind not in roots:
        raise InputError(unknown("kind of file", kind, [*roots, *also_known]))
    typed = [*TERRAIN_TYPES.values(), *SENSOR_TYPES.values(), *PART_TYPES.values()]
    in_lists: list[type[Model]] = [ExpectEntry, ActorEntry, EventEntry, When, Do, ScenarioKeys]
    in_lists.append(SceneryMesh)
    _, whole = models_json_schema(
        [(model, "validation") for model in (*roots.values(), *in_lists, *typed)],
        ref_template="#/definitions/{model}",
        schema_generator=_Generator,
    )
    definitions = whole["$defs"]
    _add_other_forms(definitions)
    _add_parts(definitions)
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": f"vdsim_ros {kind}",
        "allOf": [_ref(roots[kind].__name__)],
        "definitions": definitions,
    }
