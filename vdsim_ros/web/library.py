"""The catalog as the API and the pages use it.

Entries are named by id alone, and `fenced` keeps them from naming files outside the data folders.
"""

import math
from collections.abc import Mapping
from typing import Any

from vdsim_ros.analysis.kc.study import studies
from vdsim_ros.errors import NotFound
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.linkage.corner import Axle
from vdsim_ros.spec.catalog.browse import CatalogEntry, clone_entry, overview
from vdsim_ros.spec.catalog.editing import changed_entry, edit_entry, listing_of, revision_of
from vdsim_ros.spec.catalog.importing import import_file
from vdsim_ros.spec.catalog.index import BLUEPRINT, OWN_PACK, Catalog, type_of
from vdsim_ros.spec.core.source import fenced
from vdsim_ros.spec.vehicle.parts import PART_TYPES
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


def clone(identifier: str, new_id: str) -> str:
    """Copy an entry into the user's own pack, and return the copy's id."""
    listing_of(Catalog(), identifier)
    with fenced():
        return clone_entry(identifier, new_id).stem


def edit(identifier: str, changes: Mapping[str, Any], revision: str) -> str:
    """Save changes to an entry that is still at `revision`, and return its new revision."""
    with fenced():
        return edit_entry(identifier, changes, revision)


def upload(filename: str, content: bytes, new_id: str | None = None) -> str:
    """Import an uploaded YAML or .tir file into the user's own pack, and return its id."""
    with uploaded(filename, content) as path, fenced(path.parent):
        return import_file(path, new_id).stem
