"""Changing what the user has stored, without losing what someone else has changed meanwhile."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from vdsim_ros.errors import Changed, Conflict, InputError, NotFound, Taken, unknown
from vdsim_ros.folders import file_errors, home_lock, write_atomically
from vdsim_ros.formats.text import read_text
from vdsim_ros.spec.catalog.browse import CatalogEntry, entry_from
from vdsim_ros.spec.catalog.index import OWN_PACK, Catalog, Listing
from vdsim_ros.spec.core.source import Source, from_python
from vdsim_ros.spec.core.yaml_update import updated_yaml

_TABLES = {"tir_overrides", "fmu_variables", "fmu_parameters"}


def revision_of(path: Path) -> str | None:
    """Return a hash that changes whenever the file does, or None if there is no file."""
    with file_errors(path):
        return hashlib.sha256(path.read_bytes()).hexdigest()[:16] if path.exists() else None


def text_to_update(path: Path) -> str:
    """Return a file's text with its own line endings, so that `updated_yaml` keeps those."""
    text = read_text(path)
    with file_errors(path):
        return text.replace("\n", "\r\n") if b"\r\n" in path.read_bytes() else text


def replace_file(path: Path, content: bytes, revision: str | None) -> str:
    """Write a file that is still at `revision` (None for a new file); return its new one."""
    with home_lock():
        if revision_of(path) != revision:
            cause = "has changed since it was opened" if revision else "exists already"
            refusal = Changed if revision else Taken
            raise refusal(f"{path.name}: revision: it {cause}; open it again, or use another name")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)
        return str(revision_of(path))


def listing_of(catalog: Catalog, identifier: str) -> Listing:
    """Look an entry up by its id alone, never by a path."""
    if identifier not in catalog.listings:
        raise NotFound(f"catalog: id: {unknown('id', identifier, catalog.listings)}")
    return catalog.listings[identifier]


def changed_entry(identifier: str, changes: Mapping[str, Any]) -> tuple[Source, CatalogEntry]:
    """Return an entry's document with `changes` merged in, and checked. Nothing is saved."""
    catalog = Catalog()
    document = catalog.read(listing_of(catalog, identifier).path)
    written = from_python(changes, replace(document, content=None, line=0))
    if written["id"].content not in (None, identifier) or ("id" in changes and not changes["id"]):
        written["id"].fail("an id cannot be changed; make a clone instead")
    # These are replaced whole, or no key could be taken out of them.
    if "overrides" in changes:
        document = document.merged(written.holding({"overrides": None}))
    for table in written["body"].entries().keys() & _TABLES:
        document = document.merged(written.holding({"body": {table: None}}))
    document = document.merged(written)
    catalog.suppose(identifier, document)
    return document, entry_from(catalog, document)


def _own_listing(identifier: str) -> Listing:
    listing = listing_of(Catalog(), identifier)
    if listing.pack != OWN_PACK:
        raise Conflict(
            f"catalog: id: {identifier} is in the pack {listing.pack}; clone it, and edit the clone"
        )
    return listing


def _rewrite(path: Path, document: Source, revision: str) -> str:
    text = updated_yaml(text_to_update(path), document.plain())
    return replace_file(path, text.encode(), revision)


def edit_entry(identifier: str, changes: Mapping[str, Any], revision: str) -> str:
    """Save changes to a part or a blueprint in the user's own pack; return its new revision."""
    return _rewrite(_own_listing(identifier).path, changed_entry(identifier, changes)[0], revision)


def save_entry(identifier: str, document: Mapping[str, Any], revision: str) -> str:
    """Check and save the whole document of a user's part or blueprint; return its new revision."""
    path = _own_listing(identifier).path
    written = from_python(document, Source(None, str(path), path.absolute().parent))
    if written["id"].content != identifier:
        written["id"].fail("an id cannot be changed; make a clone instead")
    (catalog := Catalog()).suppose(identifier, written)
    entry_from(catalog, written)
    return _rewrite(path, written, revision)


def broken_entries(catalog: Catalog, identifiers: list[str]) -> dict[str, str]:
    """Return the error, by id, of each of these entries that cannot be used."""
    problems = {}
    for identifier in identifiers:
        try:
            entry_from(catalog, catalog.read(catalog.listings[identifier].path))
        except InputError as error:
            problems[identifier] = str(error)
    return problems
