"""Listing, showing and cloning the entries of the catalog."""

from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

from vdsim_ros.errors import InputError, unknown
from vdsim_ros.formats.text import read_text
from vdsim_ros.spec.catalog.blueprint import load_blueprint, load_part
from vdsim_ros.spec.catalog.index import (
    BLUEPRINT,
    BUILT_IN,
    OWN_PACK,
    SHIPPED,
    Catalog,
    built_in,
    full_id,
    saved_scenes,
    type_of,
)
from vdsim_ros.spec.catalog.references import with_references
from vdsim_ros.spec.core.keys import Model, all_keys, note
from vdsim_ros.spec.core.source import Source, portable_path
from vdsim_ros.spec.vehicle.parts import PART_TYPES


@dataclass(frozen=True)
class CatalogEntry:
    """A checked part or blueprint, with its `heading`: its id, description, source and so on."""

    heading: dict[str, str]
    values: Model
    """The part's keys, or the blueprint's `Parts`."""
    part_ids: dict[str, str]
    """The id of the part in each of a blueprint's slots; empty for a part."""


def _text(document: Source, key: str) -> str:
    return " ".join(str(document[key].plain() or "").split())


def _description(catalog: Catalog, path: Path) -> str:
    try:
        return _text(catalog.read(path), "description")
    except InputError as error:  # a saved scene that was edited by hand
        return str(error)


def overview(kind: str | None = None, words: str = "") -> list[tuple[str, ...]]:
    """Return rows of id, type, pack and description, for the entries that hold all `words`."""
    kinds = [BLUEPRINT, *PART_TYPES, *BUILT_IN]
    catalog = Catalog()
    if kind is not None and kind not in kinds:
        raise InputError(unknown("type", kind, kinds))
    found = [
        (type_of(each.id), each.id, each.pack, each.path) for each in catalog.listings.values()
    ]
    found += [
        (each, name, SHIPPED, path) for each in BUILT_IN for name, path in built_in(each).items()
    ]
    found += [("scene", name, OWN_PACK, path) for name, path in saved_scenes().items()]
    rows: list[tuple[str, ...]] = [
        (name, type_, pack, "" if type_ == "track" else _description(catalog, path))
        for type_, name, pack, path in sorted(found, key=lambda row: kinds.index(row[0]))
        if kind in (None, type_)
    ]
    wanted = words.lower().split()
    return [row for row in rows if all(word in " ".join(row).lower() for word in wanted)]


def is_blueprint(catalog: Catalog, document: Source) -> bool:
    """Tell whether a document is a blueprint, not a part. Without an id, its parent decides."""
    for _ in range(100):  # a cycle of `extends` is reported when the document is loaded
        if "body" in document.entries():
            return False
        if isinstance(document["id"].content, str):
            return type_of(document["id"].content) == BLUEPRINT
        if document["extends"].content is None:
            break
        document = catalog.read(catalog.find(document["extends"]))
    return True


def shipped_file(name: str) -> Path | None:
    """Return the file of the built-in scene, maneuver or track of this name, if any."""
    return next((built_in(kind)[name] for kind in BUILT_IN if name in built_in(kind)), None)


def open_entry(name: str) -> CatalogEntry:
    """Load and check the part or blueprint that an id or a path names."""
    catalog = Catalog()
    return entry_from(catalog, catalog.read(catalog.find(Source(name, "catalog"))))


def entry_from(catalog: Catalog, document: Source) -> CatalogEntry:
    """Check a part's or a blueprint's document, and return it as an entry."""
    heading = {key: _text(document, key) for key in ("id", "description", "source", "extends")}
    heading["file"] = document.origin
    if not is_blueprint(catalog, document):
        return CatalogEntry(heading, load_part(catalog, document).checked(), {})
    assembly = load_blueprint(catalog, document)
    values = assembly.checked(document)
    part_ids = {slot: assembly.parts[slot].id for slot, _ in values if slot in assembly.parts}
    return CatalogEntry(heading | {"level": assembly.level}, values, part_ids)


def in_force(part: Model, field: FieldInfo) -> bool:
    """Tell whether a key acts in this part; some act only with a certain backend or switch."""
    when = note(field).when
    return not when or bool(attrgetter(when[0])(part) == when[1])


def value_rows(part: Model) -> list[tuple[str, ...]]:
    """Return rows of key and value with unit, for the part's keys that are in force."""
    rows: list[tuple[str, ...]] = []
    for name, field in all_keys(type(part)).items():
        if not in_force(part, field):
            continue
        value = attrgetter(name)(part)
        if isinstance(value, dict):
            rows += [
                (f"{name}.{item}", f"{_plain(value[item])} {note(field).unit}") for item in value
            ]
        elif value is not None and not isinstance(value, Model):
            rows.append((name, f"{_plain(value)} {note(field).unit}"))
    return rows


def _plain(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_plain, value))}]"
    return f"{value:.6g}" if isinstance(value, float) else str(value).lower()


def clone_entry(
    name: str,
    new_id: str,
    path: Path | None = None,
    *,
    replace: bool = False,
    document: Source | None = None,
) -> Path:
    """Save a copy of an entry at `path` or in the user's own pack, and return its file.

    A part is written out in full. A blueprint keeps naming its parts. An edited `document` is
    copied in place of what the entry's file holds.
    """
    catalog = Catalog()
    if (shipped := shipped_file(name)) and name not in catalog.listings:
        raise InputError(f"only parts and blueprints are cloned; to change {name}, copy {shipped}")
    original = catalog.find(Source(name, "catalog"))
    document = document or catalog.read(original)
    folder, tir = document.folder, None
    is_whole_vehicle = bool(entry_from(catalog, document).part_ids)
    copy = with_references(
        document.plain(),
        "entry",
        lambda each: each.text if each.id else portable_path(each.path(folder)),
    )
    if is_whole_vehicle:
        new_id = full_id(BLUEPRINT, new_id)
    else:
        part = load_part(catalog, document)
        new_id = full_id(part.type, new_id)
        copy.pop("extends", None)
        copy["body"] = part.body.plain()
        for key in (key for key in ("tir_path", "fmu_path") if part.body[key].content):
            copy["body"][key] = portable_path(part.body[key].path())
        if not path and part.body["tir_path"].content and part.body["tir_path"].path().is_file():
            tir = part.body["tir_path"].path()  # copied along, so that the pack is whole
            copy["body"]["tir_path"] = f"{new_id}.tir"
    copy.pop("id", None)

    def check(saved: Path) -> None:
        """Refuse a blueprint that has replaced one which it extends."""
        if is_whole_vehicle:
            open_entry(str(saved.absolute()))

    text = read_text(original)
    return catalog.add(
        {"id": new_id, **copy}, path, tir, replace=replace, template=text, check=check
    )
