"""The catalog as the API and the pages use it.

Entries are named by id alone, and `fenced` keeps them from naming files outside the data folders.
"""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vdsim_ros.analysis.kc.study import studies
from vdsim_ros.errors import InputError, NotFound
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.linkage.corner import Axle
from vdsim_ros.spec.catalog.browse import CatalogEntry, clone_entry, entry_from, overview
from vdsim_ros.spec.catalog.editing import (
    changed_entry,
    edit_entry,
    listing_of,
    revision_of,
    save_entry,
)
from vdsim_ros.spec.catalog.importing import import_file
from vdsim_ros.spec.catalog.index import BLUEPRINT, OWN_PACK, Catalog, pack_folder, type_of
from vdsim_ros.spec.catalog.usage import Item, left_out_items, path_of, users_of
from vdsim_ros.spec.core.source import Source, fenced, from_python
from vdsim_ros.spec.core.yaml_text import read_yaml
from vdsim_ros.spec.scene.resolve import load_scene
from vdsim_ros.spec.vehicle.parts import PART_TYPES, Parts
from vdsim_ros.spec.vehicle.tire import TireKeys
from vdsim_ros.web.store import uploaded


def search(kind: str | None = None, words: str = "") -> list[dict[str, str]]:
    """Return the id, type, pack and description of each entry that holds all `words`."""
    keys = "id", "type", "pack", "description"
    return [dict(zip(keys, row, strict=True)) for row in overview(kind, words)]


def search_parts(kind: str | None = None, words: str = "") -> list[dict[str, str]]:
    """Return the results of `search` that are parts."""
    return [row for row in search(kind, words) if row["type"] in PART_TYPES]


def preview(identifier: str, changes: Mapping[str, Any] | None = None) -> CatalogEntry:
    """Return an entry as it would be with `changes`, without saving them."""
    with fenced():
        return changed_entry(identifier, changes or {})[1]


def written(identifier: str) -> tuple[dict[str, Any], str, str]:
    """Return an entry's unchecked document, its revision and its pack."""
    listing = listing_of(Catalog(), identifier)
    revision = revision_of(listing.path)  # first, so that a change meanwhile is a conflict later
    return read_yaml(listing.path).plain(), str(revision), listing.pack


def file_of(catalog: Catalog, identifier: str) -> Path:
    """Return an entry's file, or the one in the user's pack that it had before it was removed."""
    listing = catalog.listings.get(identifier)
    return listing.path if listing else pack_folder(OWN_PACK) / f"{identifier}.yaml"


def _in_file_of(catalog: Catalog, identifier: str, document: Mapping[str, Any]) -> Source:
    """Return a document as if it were written in an entry's file."""
    path = file_of(catalog, identifier)
    return from_python(document, Source(None, str(path), path.absolute().parent))


def preview_document(identifier: str, document: Mapping[str, Any]) -> CatalogEntry:
    """Check a whole document as if it stood in an entry's file, without saving it."""
    catalog = Catalog()
    source = _in_file_of(catalog, identifier, document)
    if source["id"].content != identifier:
        source["id"].fail(f"expected {identifier}; to change an id, rename or clone the entry")
    if identifier in catalog.listings:
        catalog.suppose(identifier, source)
    with fenced():
        return entry_from(catalog, source)


def _problem(item: Item, catalog: Catalog) -> str | None:
    """Return the error with which an entry or a saved scene is refused, if any."""
    try:
        with fenced():
            document = catalog.read(path_of(item, catalog))
            if item.kind == "scene":
                load_scene(document, catalog=catalog)
            else:
                entry_from(catalog, document)
    except InputError as error:
        return str(error)
    return None


def broken_by(identifier: str, document: Mapping[str, Any]) -> dict[Item, str]:
    """Return the direct and indirect users that saving `document` would break, with each error."""
    now, then = Catalog(), Catalog()
    then.suppose(identifier, _in_file_of(then, identifier, document))
    users = users_of(Item("entry", identifier), indirect=True)
    problems = {each: _problem(each, then) for each in users if each.kind != "upload"}
    return {each: error for each, error in problems.items() if error and not _problem(each, now)}


def broken_by_changes(identifier: str, changes: Mapping[str, Any]) -> dict[Item, str]:
    """Return what `broken_by` does, for changes that are merged into an entry's document."""
    with fenced():
        document = changed_entry(identifier, changes)[0]
    return broken_by(identifier, document.plain())


def warnings_of(entry: CatalogEntry) -> list[str]:
    """Return the notes on the .tir file of a tire, or on those of a blueprint's tires."""
    values = entry.values
    parts = (values.tire_front, values.tire_rear) if isinstance(values, Parts) else (values,)
    files = [tir for part in parts if isinstance(part, TireKeys) and (tir := part.tir())]
    notes = (note.removeprefix(f"{tir.path.parent}/") for tir in files for note in tir.notes)
    return list(dict.fromkeys(notes))


def left_out() -> dict[Item, str]:
    """Return the files that are left out of the catalog, as items to remove or rename, and why."""
    return left_out_items(Catalog())


def describe(identifier: str, blueprint: bool | None = None) -> dict[str, Any]:
    """Return an entry for the API: `document` is its file as written, `values` its resolved keys.

    If `blueprint` is given, the entry must be a blueprint (True) or a part (False).
    """
    listing = listing_of(Catalog(), identifier)
    if blueprint not in (None, type_of(identifier) == BLUEPRINT):
        raise NotFound(f"catalog: id: {identifier} is a {type_of(identifier)}")
    revision = revision_of(listing.path)  # first, so that a change meanwhile is a conflict later
    with fenced():
        document, entry = changed_entry(identifier, {})
    return {
        **entry.heading,
        "type": type_of(identifier),
        "pack": listing.pack,
        "editable": listing.pack == OWN_PACK,
        "revision": revision,
        "document": document.plain(),
        **({"parts": entry.part_ids} if entry.part_ids else {}),
        "values": entry.values.model_dump(),
        "warnings": warnings_of(entry),
    }


def kc_sweeps(identifier: str, vehicle: str | None, axle: Axle | None) -> dict[str, Any]:
    """Return the hardpoints and the K&C sweeps of a blueprint or a kinematics part, for JSON."""
    catalog = Catalog()
    for each in (identifier, vehicle or identifier):
        listing_of(catalog, each)
    with fenced():
        found = studies(identifier, vehicle, axle)

    def numbers(values: Doubles) -> list[float | None]:
        return [value if math.isfinite(value) else None for value in values.tolist()]

    return {
        study.name: {
            "layout": study.linkage.part.layout,
            "hardpoints": study.linkage.part.hardpoints,
            "sweeps": {
                kind: {name: numbers(values) for name, values in sweep.items()}
                for kind, sweep in study.sweeps.items()
            },
        }
        for study in found
    }


def clone(
    identifier: str,
    new_id: str,
    *,
    replace: bool = False,
    document: Mapping[str, Any] | None = None,
) -> str:
    """Copy an entry, or an edited `document` of it, into the user's pack; return the copy's id."""
    edited = _in_file_of(Catalog(), identifier, document or {})
    with fenced():
        path = clone_entry(
            identifier, new_id, replace=replace, document=None if document is None else edited
        )
    return str(read_yaml(path)["id"].content)


def edit(identifier: str, changes: Mapping[str, Any], revision: str) -> str:
    """Save changes to an entry that is still at `revision`, and return its new revision."""
    with fenced():
        return edit_entry(identifier, changes, revision)


def save(identifier: str, document: Mapping[str, Any], revision: str) -> str:
    """Save the whole document of an entry that is still at `revision`; return its new revision."""
    with fenced():
        return save_entry(identifier, document, revision)


def upload(
    filename: str, content: bytes, new_id: str | None = None, *, replace: bool = False
) -> str:
    """Import an uploaded YAML or .tir file into the user's own pack, and return its id."""
    with uploaded(filename, content) as path, fenced(path.parent):
        return str(read_yaml(import_file(path, new_id, replace=replace))["id"].content)
