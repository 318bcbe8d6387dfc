"""What the user has stored, and which of those items name which."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from os.path import realpath
from pathlib import Path

from vdsim_ros.errors import InputError, NotFound, unknown
from vdsim_ros.formats.text import read_text
from vdsim_ros.spec.catalog.editing import listing_of
from vdsim_ros.spec.catalog.index import (
    BLUEPRINT,
    SHIPPED,
    YAML_SUFFIXES,
    Catalog,
    built_in,
    pack_folder,
    saved_scenes,
    scene_folder,
    tir_beside,
    type_of,
)
from vdsim_ros.spec.catalog.references import DocumentKind, Reference, references

UPLOADS = "files/"
_SCENARIO_PATH = re.compile(r"""\b(?:file)?path\s*=\s*["']([^"']+)""")


@dataclass(frozen=True)
class Item:
    """A part or a blueprint by its id, a saved scene by its name, or an upload as `files/NAME`.

    A file that is left out of the catalog has no id of its own, so it is the entry `PACK/FILE`.
    """

    kind: DocumentKind
    name: str

    @property
    def is_left_out(self) -> bool:
        return self.kind == "entry" and "/" in self.name

    def __str__(self) -> str:
        if self.kind != "entry":
            return f"the {self.kind} {self.name}"
        if self.is_left_out:
            return f"the file {self.name}"
        return f"the {BLUEPRINT if type_of(self.name) == BLUEPRINT else 'part'} {self.name}"


def uploads() -> dict[str, Path]:
    """Return the uploaded files and folders, by their name `files/NAME`."""
    return {UPLOADS + path.name: path for path in sorted(scene_folder().glob(f"{UPLOADS}[!.]*"))}


def left_out_items(catalog: Catalog) -> dict[Item, str]:
    """Return the packs' files that are left out of the catalog, each with the reason."""
    return {
        Item("entry", path.relative_to(pack_folder()).as_posix()): reason
        for path, reason in catalog.left_out.items()
    }


def path_of(item: Item, catalog: Catalog) -> Path:
    """Return an item's file or folder. It is looked up in a listing, so no name leads elsewhere."""
    if item.is_left_out:
        known = {each.name: pack_folder() / each.name for each in left_out_items(catalog)}
    elif item.kind == "entry":
        return listing_of(catalog, item.name).path
    else:
        known = built_in("scene") | saved_scenes() if item.kind == "scene" else uploads()
    if item.name not in known:
        raise NotFound(f"{item.kind}: name: {unknown(item.kind, item.name, known)}")
    return known[item.name]


def files_of_item(item: Item, catalog: Catalog) -> list[Path]:
    """Return an item's file or folder, and then the .tir file that belongs to it, if any."""
    path = path_of(item, catalog)
    if item.kind != "entry":
        return [path]
    tir = tir_beside(path, path.stem if item.is_left_out else item.name)
    return [path, tir] if tir.is_file() else [path]


@dataclass(frozen=True)
class NamingFile:
    """A stored file, the item that it is or belongs to, and what it names."""

    item: Item
    path: Path
    references: list[Reference]

    def names(self, item: Item, files: list[Path]) -> bool:
        """Tell whether it names an item by its id, or any of its `files` by a path."""
        return any(
            item == Item("entry", each.id)
            if each.id is not None
            else any(place_within(each.path(self.path.parent), file) for file in files)
            for each in self.references
        )


def place_within(path: Path, stored: Path) -> Path | None:
    """Return `path` relative to a `stored` file or folder, or None if it leads elsewhere."""
    real, root = Path(realpath(path)), realpath(stored)
    return real.relative_to(root) if real.is_relative_to(root) else None


def naming_files(catalog: Catalog) -> Iterator[NamingFile]:
    """Yield every stored file that can name another, apart from those that cannot be parsed."""
    listings = [each for each in catalog.listings.values() if each.pack != SHIPPED]
    files = [(Item("entry", each.id), each.path) for each in listings]
    files += [(each, pack_folder() / each.name) for each in left_out_items(catalog)]
    files += [(Item("scene", name), path) for name, path in saved_scenes().items()]
    for name, upload in uploads().items():
        files += [(Item("upload", name), path) for path in (upload, *sorted(upload.glob("**/*")))]
    for item, path in files:
        with suppress(InputError):
            if path.suffix.lower() in YAML_SUFFIXES:
                yield NamingFile(item, path, [*references(catalog.read(path).plain(), item.kind)])
            elif path.suffix.lower() == ".xosc":
                named = _SCENARIO_PATH.findall(read_text(path))
                yield NamingFile(item, path, [Reference((), text) for text in named])


def users_of(item: Item, indirect: bool = False) -> list[Item]:
    """Return the parts, blueprints, saved scenes and uploads that name an item.

    With `indirect`, those that name one of these follow, and so on.
    """
    catalog = Catalog()
    stored, found = list(naming_files(catalog)), [item]
    for used in found:
        files = files_of_item(used, catalog)
        users = dict.fromkeys(each.item for each in stored if each.names(used, files))
        found += [each for each in users if each not in found]
        if not indirect:
            break
    return found[1:]
