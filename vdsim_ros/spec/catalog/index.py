"""Which file holds which id: the shipped parts and blueprints, and the user's packs."""

import logging
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from vdsim_ros.errors import Conflict, InputError, Taken, unknown
from vdsim_ros.folders import home_folder, home_lock, share_folder, write_together
from vdsim_ros.spec.catalog.transaction import changing_files, check_no_link
from vdsim_ros.spec.core.source import Source, describe
from vdsim_ros.spec.core.yaml_text import read_yaml
from vdsim_ros.spec.core.yaml_update import updated_yaml
from vdsim_ros.spec.vehicle.parts import PART_TYPES

VERSION = 1
"""The version of the file format of parts and blueprints."""
BLUEPRINT = "blueprint"
SHIPPED, OWN_PACK = "built-in", "user"
BUILT_IN = ("scene", "maneuver", "track")
YAML_SUFFIXES = (".yaml", ".yml")

_log = logging.getLogger(__name__)
_ID = re.compile(r"(\w+\.)?\w[\w-]{0,99}")


def type_of(identifier: str) -> str:
    """Return the type that begins a part's id, or `blueprint` for an id without a dot."""
    return identifier.partition(".")[0] if "." in identifier else BLUEPRINT


def check_id(identifier: Source) -> str:
    """Return the text of an id, and refuse a malformed one."""
    text = identifier.content
    if not isinstance(text, str) or not _ID.fullmatch(text):
        identifier.fail(
            f"expected an id such as my_car or tire.my_tire, got {describe(identifier.plain())}"
        )
    if "." in text and type_of(text) not in PART_TYPES:
        identifier.fail(unknown("part type", type_of(text), PART_TYPES))
    return text


def full_id(kind: str, name: str) -> str:
    """Return a new id for an entry of the type `kind`. A part's `name` may leave the type out."""
    name = name if "." in name or kind == BLUEPRINT else f"{kind}.{name}"
    if type_of(name) != kind:
        rule = "has no dot" if kind == BLUEPRINT else f"begins with '{kind}.'"
        raise InputError(f"{name}: the id of a {kind} {rule}")
    check_id(written := Source(name, "the new id"))
    if is_path(name):
        written.fail(f"{name} would be taken for a file; choose another")
    return name


def is_path(name: str) -> bool:
    """Tell whether a name is a file's path and not an id."""
    return "/" in name or name.lower().endswith((*YAML_SUFFIXES, ".csv"))


def existing_file(reference: Source) -> Path:
    """Return the path that a value names, or fail and suggest a similar file beside it."""
    path = reference.path()
    try:
        if path.is_file():
            return path
        beside = [each.name for each in path.parent.glob(f"*{path.suffix}")]
    except (OSError, ValueError):
        beside = []
    hint = unknown("file", path.name, beside).partition("; did you")[2]
    reference.fail(f"no such file: {path}" + (f"; did you{hint}" if hint else ""))


def built_in(kind: str) -> dict[str, Path]:
    """Return the files of the shipped scenes, maneuvers, tracks or roads, by name."""
    return {path.stem: path for path in sorted((share_folder() / "config" / f"{kind}s").iterdir())}


def scene_folder() -> Path:
    """Return the folder of the saved scenes, from which their relative paths start."""
    return home_folder().absolute() / "scenes"


def saved_scenes() -> dict[str, Path]:
    """Return the files of the scenes in the user's data folder, by name."""
    return {path.stem: path for path in sorted(scene_folder().glob("[!.]*.yaml"))}


def reserved_scene_names() -> list[str]:
    """Return the names that no saved scene may have. `list` is a route of the REST API."""
    return [*built_in("scene"), "list"]


def check_scene_name(name: str, to_save: bool = False) -> str:
    """Return a scene's name, and refuse a malformed one, or `to_save` also a reserved one."""
    if not re.fullmatch(r"\w[\w-]{0,59}", name):
        rule = "up to 60 letters, digits, _ and -"
        raise InputError(f"scene: name: expected {rule}, got {describe(name)}")
    if to_save and name in reserved_scene_names():
        raise InputError(f"scene: name: {name} is a built-in name; choose another")
    return name


def pack_folder(pack: str = "") -> Path:
    """Return a pack's folder, or without a name the folder that holds all packs."""
    return home_folder() / "packages" / pack


def pack_files(folder: Path) -> list[Path]:
    """Return the files of the parts and blueprints under a folder."""
    found = (path for path in sorted(folder.glob("**/*")) if path.name != "manifest.yaml")
    return [path for path in found if path.suffix.lower() in YAML_SUFFIXES]


def tir_beside(path: Path, identifier: str) -> Path:
    """Return the place of the .tir file that belongs to the entry with this file and id."""
    return path.with_name(f"{identifier}.tir")


def check_own(name: str, path: Path) -> None:
    """Refuse to remove or replace the entry at `path`, unless it is in the user's own pack."""
    if not path.is_relative_to(pack_folder()):
        raise Conflict(f"{name} is built in, and cannot be changed")
    if (pack := path.relative_to(pack_folder()).parts[0]) != OWN_PACK:
        raise Conflict(
            f"{name} is in the pack {pack}, which is only replaced or removed whole, as by "
            f"`vdsim catalog remove {pack}`"
        )
    check_no_link(path)


def file_or_built_in(reference: Source, kind: str) -> Path:
    """Return the file of a scene, maneuver, track or road.

    A built-in name comes first, then a path, then the name of a saved scene.
    """
    name, shipped = reference.content, built_in(kind)
    if not isinstance(name, str):
        reference.fail(f"expected the name of a {kind} or a file, got {reference.plain()!r}")
    if name in shipped:
        return shipped[name]
    if is_path(name) or (len(name) < 200 and reference.path().is_file()):
        return existing_file(reference)
    saved = saved_scenes() if kind == "scene" else {}
    if name in saved:
        return saved[name]
    reference.fail(unknown(kind, name, shipped | saved))


@dataclass(frozen=True)
class Listing:
    """The file and the pack that hold one id."""

    id: str
    path: Path
    pack: str


@cache
def _shipped() -> dict[str, Listing]:
    folder = share_folder() / "catalog"
    manifest = read_yaml(folder / "manifest.yaml").plain()
    paths = manifest["blueprints"] | manifest["parts"]
    return {name: Listing(name, folder / path, SHIPPED) for name, path in paths.items()}


class Catalog:
    """A view of the catalog as it is now. Each file is read once."""

    def __init__(self) -> None:
        self._files: dict[Path, Source] = {}
        self._unsaved: dict[str, Source] = {}
        self.notes: dict[str, str] = {}
        """A warning for each id that was looked up, and that more than one file has."""

    def read(self, path: Path) -> Source:
        if self._unsaved and (real := os.path.realpath(path)) in self._unsaved:
            return self._unsaved[real]
        if path not in self._files:
            self._files[path] = read_yaml(path)
        return self._files[path]

    def suppose(self, identifier: str, document: Source) -> None:
        """Let this view read `document` in place of an entry's file, by its id or by any path."""
        self._unsaved[os.path.realpath(self.listings[identifier].path)] = document

    @cached_property
    def _contents(self) -> tuple[dict[str, Listing], dict[Path, str], set[str]]:
        """Return the listings, why each other file is left out, and the ids of several files."""
        listings, left_out, repeated = dict(_shipped()), {}, set()
        packs = sorted(pack_folder().glob("*"), key=lambda pack: (pack.name == OWN_PACK, pack))
        for path, pack in {file: each for each in packs for file in pack_files(each)}.items():
            try:
                written = self.read(path)["id"]
                if (name := check_id(written)) in listings:
                    repeated.add(name)
                    written.fail(
                        f"{name!r} is already the id of {listings[name].path}, which is used "
                        "instead"
                    )
                listings[name] = Listing(name, path, pack.name)
            except InputError as error:  # the other files stay usable
                left_out[path] = f"left out of the catalog: {error}"
                _log.warning("%s", left_out[path])
        return listings, left_out, repeated

    @cached_property
    def listings(self) -> dict[str, Listing]:
        """Return the listing of every shipped and installed part and blueprint, by id.

        Of several files with one id, the first is listed: the shipped one, then those of the
        installed packs in the order of their names, and last the user's own, which can be renamed.
        """
        return self._contents[0]

    @property
    def left_out(self) -> dict[Path, str]:
        """Return a warning for each file in a pack that has no valid id, or one that is taken."""
        return self._contents[1]

    def check_holds_no_entry(self, path: Path) -> None:
        """Refuse a file name for a new entry, if an entry with another id has that file."""
        for each in self.listings.values():
            if each.path == path:
                raise Conflict(f"{path}: this file holds {each.id}; rename that first")

    def find(self, reference: Source, kind: str | None = None) -> Path:
        """Return the file that an id or a path names. Given `kind`, an id may omit its type."""
        name = reference.content
        if not isinstance(name, str):
            reference.fail(f"expected an id or a file, got {reference.plain()!r}")
        if is_path(name):
            return existing_file(reference)
        for candidate in (f"{kind}.{name}", name):
            if candidate in self.listings:
                path = self.listings[candidate].path
                if candidate in self._contents[2]:
                    self.notes[candidate] = f"several files have the id {candidate}; using {path}"
                return path
        fitting = [each for each in self.listings if kind in (None, type_of(each))]
        reference.fail(unknown(kind or "id", name, fitting))

    def add(
        self,
        document: Mapping[str, object],
        path: Path | None = None,
        tir: Path | None = None,
        *,
        replace: bool = False,
        template: str = "",
        check: Callable[[Path], object] = lambda path: None,
    ) -> Path:
        """Save a new part or blueprint, by default in the user's own pack, and return its file.

        A copy of the file `tir` goes beside it, named after the id. The file keeps the comments of
        the YAML text `template`. With `replace`, it overwrites the file at `path`, or else the
        user's entry of that id. A change to the pack is undone if `check` raises for the new file.
        """
        name = check_id(Source(document["id"], "the new id"))
        listed = self.listings.get(name)
        if listed and (path or not replace):
            raise Taken(f"{name!r} is already the id of {listed.path}", name)
        if listed:
            check_own(name, listed.path)
        target = path or (listed.path if listed else pack_folder(OWN_PACK) / f"{name}.yaml")
        text = updated_yaml(template, {"version": VERSION, **document})
        try:
            files = {tir_beside(target, name): tir.read_bytes()} if tir else {}
            files[target] = text.encode()  # last, so that the part never lacks its .tir file
            if path:
                _check_free(files, replace)
                path.parent.mkdir(parents=True, exist_ok=True)
                write_together(files)
                return path
            with home_lock():
                if not listed:
                    self.check_holds_no_entry(target)
                _check_free(files, replace)
                for each in filter(os.path.lexists, files):
                    check_own(name, each)
                target.parent.mkdir(parents=True, exist_ok=True)
                with changing_files(files):
                    check(target)
        except OSError as error:
            raise InputError(f"{target}: {error.strerror}") from None
        return target


def _check_free(files: dict[Path, bytes], replace: bool) -> None:
    if not replace and (taken := next(filter(os.path.lexists, reversed(files)), None)):
        raise Taken(f"{taken}: File exists")
