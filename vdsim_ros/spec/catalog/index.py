"""Which file holds which id: the shipped parts and blueprints, and the user's packs."""

import logging
import re
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from vdsim_ros.errors import InputError, Taken, unknown
from vdsim_ros.folders import home_folder, home_lock, share_folder, write_atomically
from vdsim_ros.spec.core.source import Source, describe
from vdsim_ros.spec.core.yaml_text import dump_yaml, read_yaml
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


def saved_scenes() -> dict[str, Path]:
    """Return the files of the scenes in the user's data folder, by name."""
    return {path.stem: path for path in sorted((home_folder() / "scenes").glob("[!.]*.yaml"))}


def pack_folder(pack: str = "") -> Path:
    """Return a pack's folder, or without a name the folder that holds all packs."""
    return home_folder() / "packages" / pack


def pack_files(folder: Path) -> list[Path]:
    """Return the files of the parts and blueprints under a folder."""
    found = (path for path in sorted(folder.glob("**/*")) if path.name != "manifest.yaml")
    return [path for path in found if path.suffix.lower() in YAML_SUFFIXES]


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

    def read(self, path: Path) -> Source:
        if path not in self._files:
            self._files[path] = read_yaml(path)
        return self._files[path]

    @cached_property
    def listings(self) -> dict[str, Listing]:
        """Return the listing of every shipped and installed part and blueprint, by id."""
        listings, packs = dict(_shipped()), pack_folder()
        for path in (each for pack in sorted(packs.glob("*")) for each in pack_files(pack)):
            try:
                written = self.read(path)["id"]
                name = check_id(written)
            except InputError as error:  # the other files stay usable
                _log.warning("left out of the catalog: %s", error)
                continue
            if name in listings:
                written.fail(f"{name!r} is already the id of {listings[name].path}")
            listings[name] = Listing(name, path, path.relative_to(packs).parts[0])
        return listings

    def find(self, reference: Source, kind: str | None = None) -> Path:
        """Return the file that an id or a path names. Given `kind`, an id may omit its type."""
        name = reference.content
        if not isinstance(name, str):
            reference.fail(f"expected an id or a file, got {reference.plain()!r}")
        if is_path(name):
            return existing_file(reference)
        for candidate in (f"{kind}.{name}", name):
            if candidate in self.listings:
                return self.listings[candidate].path
        fitting = [each for each in self.listings if kind in (None, type_of(each))]
        reference.fail(unknown(kind or "id", name, fitting))

    def add(
        self, document: dict[str, object], path: Path | None = None, tir: Path | None = None
    ) -> Path:
        """Save a new part or blueprint, by default in the user's own pack, and return its file.

        A copy of the file `tir` goes beside it, under the same name.
        """
        name = check_id(Source(document["id"], "the new id"))
        if name in self.listings:
            raise Taken(f"{name!r} is already the id of {self.listings[name].path}")
        lock = nullcontext() if path else home_lock()
        path = path or pack_folder(OWN_PACK) / f"{name}.yaml"
        try:
            with lock:
                files = {path.with_suffix(".tir"): tir.read_bytes()} if tir else {}
                text = dump_yaml({"version": VERSION} | document)
                files[path] = text.encode()  # last, so that the part never lacks its .tir file
                if taken := next((each for each in reversed(files) if each.exists()), None):
                    raise Taken(f"{taken}: File exists")
                path.parent.mkdir(parents=True, exist_ok=True)
                for target, content in files.items():
                    write_atomically(target, content)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        return path
