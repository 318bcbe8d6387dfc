"""The values that act in a vehicle, in the shape of the keys that would give them."""

from collections.abc import Iterator, Mapping
from typing import Any

from vdsim_ros.spec.scene.keys import VehicleSpec
from vdsim_ros.spec.vehicle.parts import SLOTS, Parts
from vdsim_ros.web.editing.scene_changes import Keys, keys_of


def _dotted(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    yield key, value
    for name, each in keys_of(value).items():
        yield from _dotted(f"{key}.{name}", each)


def blueprint_in_force(written: Keys, level: str, parts: Parts, ids: Mapping[str, str]) -> Keys:
    """Return the level, the parts and the overrides that act in a blueprint or a fleet's entry.

    A slot holds its part's id, or its keys if the part is `written` in place.
    """
    bodies = {
        name: part.model_dump()
        for name, slots in SLOTS.items()
        if (part := getattr(parts, slots[0])) is not None
    }
    fitted: Keys = dict(ids)
    for name, each in keys_of(written.get("parts")).items():
        if isinstance(each, dict) and name in bodies:
            fitted[name] = {"body": bodies[name]}
    overrides = dict(each for name, body in bodies.items() for each in _dotted(name, body))
    return {"level": level, "parts": fitted, "overrides": overrides}


def vehicle_in_force(written: Keys, vehicle: VehicleSpec | None) -> Keys:
    """Return what acts in a fleet's entry, given the vehicle that was last built from it."""
    if vehicle is None:
        return {}
    built = vehicle.level, vehicle.parts, vehicle.part_ids
    acting = blueprint_in_force(written, *built)
    if isinstance(blueprint := written.get("blueprint"), dict):
        acting["blueprint"] = blueprint_in_force(blueprint, *built)
    return acting
