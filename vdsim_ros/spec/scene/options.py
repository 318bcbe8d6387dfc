"""Changes to a scene from outside it: flags, launch arguments and Python keywords."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from vdsim_ros.errors import InputError, unknown
from vdsim_ros.spec.core.source import Source, from_python
from vdsim_ros.spec.core.yaml_text import parse_yaml
from vdsim_ros.spec.scene.actors import ActorEntry
from vdsim_ros.spec.scene.driver import open_driver
from vdsim_ros.spec.scene.events import EventEntry
from vdsim_ros.spec.scene.keys import FleetEntry, SceneFile
from vdsim_ros.spec.vehicle.parts import PART_TYPES, SLOTS, part_type

BAG_STORAGES = ("sqlite3", "mcap")


@dataclass(frozen=True)
class Options:
    """Changes to apply to a scene as it is loaded. None leaves the scene's own value."""

    duration: float | None = None
    level: str | None = None
    lugre: bool | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Values by scene key (`terrain.mu`), part key (`chassis.mass`) or name (`ego.start.x`).

    The name is that of a vehicle, an actor or an event.
    """
    lockstep: bool | None = None


def parse_settings(assignments: Iterable[str]) -> dict[str, Source]:
    """Read `KEY=VALUE` texts, each value as YAML."""
    settings = {}
    for assignment in assignments:
        name, equals, text = (piece.strip() for piece in assignment.partition("="))
        if not (name and equals and text):
            raise InputError(f"--set {assignment}: expected KEY=VALUE, such as chassis.mass=1600")
        settings[name] = parse_yaml(text, Source(None, "--set", key=name))
    return settings


def bag_storage(wanted: bool, storage: str | None) -> str | None:
    """Return the storage to record a bag in, or None for no bag. Naming one implies a bag."""
    if storage not in (None, *BAG_STORAGES):
        raise InputError(unknown("bag format", storage, BAG_STORAGES))
    return storage or (BAG_STORAGES[0] if wanted else None)


def _lockstep_switch(written: Any, options: Options) -> dict[str, Source]:
    """Return the change that turns lockstep on or off.

    Turning it on keeps the scene's own settings, and changing one of those turns it on.
    """
    if options.lockstep is False or (options.lockstep and not isinstance(written, dict)):
        return {"lockstep": Source(options.lockstep, "--lockstep")}
    wanted = options.lockstep or any(name.startswith("lockstep.") for name in options.settings)
    if wanted and isinstance(written, dict):
        return {"lockstep.enabled": Source(True, "--lockstep")}
    return {}


def apply_options(scene: Source, options: Options) -> tuple[Source, dict[int, list[Source]]]:
    """Return the changed scene, and further part overrides by the index of the fleet entry.

    Those overrides apply after the entry's own.
    """
    changes = {}
    if options.duration is not None:
        changes["duration"] = from_python(options.duration, Source(None, "--duration"))
    if options.level is not None:
        changes["level"] = from_python(options.level, Source(None, "--level"))
    if options.lugre is not None:
        flag = "--lugre" if options.lugre else "--no-lugre"
        changes["tire.lugre.enabled"] = Source(options.lugre, flag)
    changes |= _lockstep_switch(scene["lockstep"].content, options)
    for name, value in options.settings.items():
        if name == "lockstep" and getattr(value, "content", value) is True:
            changes |= _lockstep_switch(scene["lockstep"].content, Options(lockstep=True))
            continue
        # `parts.tire` is spelt out for both axles, so that it also replaces a `tire_front`.
        prefix, _, addressed = name.rpartition("parts.")
        slots = SLOTS.get(addressed, ()) if name != addressed else ()
        for dotted in [f"{prefix}parts.{slot}" for slot in slots] or [name]:
            changes[dotted] = from_python(value, Source(None, "settings", key=name))

    overrides: dict[int, list[Source]] = {}
    for dotted, value in changes.items():
        entries, keys = _addressed(scene, dotted.split("."), value)
        if entries is None:
            scene = scene.with_value(keys, value)
        for index in entries or []:
            if keys[0] in SLOTS:
                override = replace(value, content={".".join(keys): value})
                overrides.setdefault(index, []).append(override)
                continue
            entry = ["fleet", str(index)]
            driver = scene["fleet"].content[index]["driver"]
            if keys[0] == "driver" and len(keys) > 1 and isinstance(driver.content, str):
                scene = scene.with_value([*entry, "driver"], open_driver(driver))
            scene = scene.with_value([*entry, *keys], value)
    return scene, overrides


def _addressed(scene: Source, keys: list[str], value: Source) -> tuple[list[int] | None, list[str]]:
    """Return the indices of the fleet entries that a dotted key is for, and the key within them.

    The indices are None for a key of the scene itself.
    """
    fleet = scene["fleet"].content
    names = [entry["name"].content for entry in fleet] if isinstance(fleet, list) else []
    vehicle_keys = [*SLOTS, *FleetEntry.model_fields]
    if keys[0] in names and len(keys) > 1 and keys[1] in vehicle_keys:
        return [names.index(keys[0])], keys[1:]
    if keys[0] in SceneFile.model_fields:
        return None, keys
    for group, model in (("actors", ActorEntry), ("events", EventEntry)):
        entries = scene[group].content if isinstance(scene[group].content, list) else []
        for index, entry in enumerate(entries):
            if entry["name"].content == keys[0] and len(keys) > 1 and keys[1] in model.model_fields:
                return None, [group, str(index), *keys[1:]]
    if keys[0] in vehicle_keys:
        return list(range(len(names))), keys
    if keys[0] in names:
        value.fail(unknown("key", ".".join(keys[1:2]), vehicle_keys))
    if owners := [kind for kind, model in PART_TYPES.items() if keys[0] in model.model_fields]:
        slot = min((name for name in SLOTS if part_type(name) == owners[0]), key=len)
        value.fail(f"unknown key {keys[0]!r}; did you mean '{slot}.{keys[0]}'?")
    value.fail(unknown("key", keys[0], [*SceneFile.model_fields, *vehicle_keys, *map(str, names)]))
