"""Packs of parts and blueprints: checking, installing, exporting and removing them."""

import io
import os
import re
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from vdsim_ros.errors import Conflict, InputError, InUse, NotFound, Taken, unknown
from vdsim_ros.folders import file_errors, home_folder, home_lock, write_atomically
from vdsim_ros.formats.text import MEGABYTE, check_file
from vdsim_ros.spec.catalog.editing import broken_entries
from vdsim_ros.spec.catalog.index import (
    OWN_PACK,
    SHIPPED,
    Catalog,
    Listing,
    check_id,
    pack_files,
    pack_folder,
)
from vdsim_ros.spec.core.keys import Model, key, validate
from vdsim_ros.spec.core.source import fenced
from vdsim_ros.spec.core.yaml_text import dump_yaml, read_yaml

VERSION = 1
MANIFEST = "manifest.yaml"
MOST_BYTES, MOST_FILES = 256 * MEGABYTE, 10_000


class Manifest(Model):
    """The keys of a pack's optional `manifest.yaml`."""

    version: int = key("The version of the file format.", "", VERSION)
    id: str = key("The pack's name; that of its folder or archive if left out.", "", "")
    description: str = key("One line that `vdsim catalog packs` shows.", "", "")


@dataclass(frozen=True)
class Pack:
    """A pack's id and description, and the ids of the parts and blueprints in it."""

    id: str
    description: str
    entries: list[str]


def _manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.exists():
        return Manifest()
    document = read_yaml(path)
    document.check_version("pack", VERSION)
    return validate(Manifest, document)


def _is_hidden(name: PurePosixPath) -> bool:
    return any(step.startswith(".") or step == "__MACOSX" for step in name.parts)


def _check_size(path: Path, sizes: list[int]) -> None:
    if len(sizes) > MOST_FILES or sum(sizes) > MOST_BYTES:
        raise InputError(f"{path}: more than {MOST_FILES} files or {MOST_BYTES // MEGABYTE} MB")


def _folder_files(folder: Path) -> dict[PurePosixPath, bytes]:
    found = {PurePosixPath(path.relative_to(folder)): path for path in sorted(folder.glob("**/*"))}
    found = {name: path for name, path in found.items() if not _is_hidden(name)}
    for path in found.values():
        if path.is_symlink():
            raise InputError(f"{path}: a link; a pack holds only plain files")
    files = {name: path for name, path in found.items() if path.is_file()}
    _check_size(folder, [path.stat().st_size for path in files.values()])
    return {name: path.read_bytes() for name, path in files.items()}


def _archive_files(path: Path) -> dict[PurePosixPath, bytes]:
    """Return a .zip archive's files by name, without a single folder that wraps them all."""
    check_file(path, MOST_BYTES)
    files: dict[PurePosixPath, bytes] = {}
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(path, [each.file_size for each in archive.infolist()])
            for member in archive.infolist():
                name = PurePosixPath(written := member.filename.replace("\\", "/"))
                if name.is_absolute() or ".." in name.parts or name in files:
                    raise InputError(f"{path}: {written!r} is repeated, or leads out of the pack")
                if stat.S_ISLNK(member.external_attr >> 16):  # the upper bits are the Unix mode
                    raise InputError(
                        f"{path}: {written!r} is a link; a pack holds only plain files"
                    )
                if name.parts and not (written.endswith("/") or _is_hidden(name)):
                    with archive.open(member) as file:
                        files[name] = file.read(member.file_size + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{path}: expected a folder or a .zip archive: {error}") from None
    if len({name.parts[0] for name in files}) == 1 and all(name.parts[1:] for name in files):
        return {PurePosixPath(*name.parts[1:]): content for name, content in files.items()}
    return files


@contextmanager
def _staged(path: Path, within: Path | None) -> Iterator[Path]:
    """Yield a private copy of a pack, so that what is installed is what was checked.

    Errors name the original's files.
    """
    with TemporaryDirectory(prefix=".staging-", dir=within) as temporary:
        folder = Path(temporary, "pack")
        try:
            files = _folder_files(path) if path.is_dir() else _archive_files(path)
            for name, content in files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
            yield folder
        except OSError as error:
            raise InputError(f"{error.filename or path}: {error.strerror}") from None
        except InputError as error:
            raise type(error)(str(error).replace(str(folder), str(path))) from None


def _catalog_without(pack: str) -> Catalog:
    """Return the catalog as it would be without one pack."""
    catalog = Catalog()
    catalog.listings = {name: each for name, each in catalog.listings.items() if each.pack != pack}
    return catalog


def _newly_broken(catalog: Catalog, pack: str) -> list[str]:
    """Return the ids of other packs' entries that work now, and would not in `catalog`."""
    others = [name for name, each in catalog.listings.items() if each.pack not in (SHIPPED, pack)]
    broken = list(broken_entries(catalog, others))
    return sorted(set(broken) - broken_entries(Catalog(), broken).keys())


def _checked(folder: Path, path: Path, name: str | None, replace: bool) -> Pack:
    """Check `folder`, the staged copy of the pack at `path`, and report every problem at once."""
    manifest = _manifest(folder)
    whole = Path(os.path.abspath(path))
    name = name or manifest.id or (whole.name if path.is_dir() else whole.stem)
    if not re.fullmatch(r"\w[\w.-]{0,99}", name, re.ASCII) or name in (SHIPPED, OWN_PACK):
        raise InputError(f"{path}: {name!r} cannot be a pack's id; give another with --id")
    catalog = _catalog_without(name)
    entries, problems = [], []
    if pack_folder(name).exists() and not replace:
        problems.append(f"{path}: a pack {name!r} is installed already; add --replace")
    for file in pack_files(folder):
        try:
            written = catalog.read(file)["id"]
            if other := catalog.listings.get(identifier := check_id(written)):
                written.fail(f"{identifier!r} is already the id of {other.path}")
            catalog.listings[identifier] = Listing(identifier, file, name)
            entries.append(identifier)
        except InputError as error:
            problems.append(str(error))
    with fenced(folder):
        problems += broken_entries(catalog, entries).values()
    if not (entries or problems):
        problems.append(f"{path}: no parts or blueprints in it")
    if not problems and (dependents := _newly_broken(catalog, name)):
        problems.append(f"{path}: it would break {', '.join(dependents)}")
    if problems:
        raise InputError("\n".join(dict.fromkeys(problems)))
    return Pack(name, manifest.description, entries)


def check_pack(path: Path, name: str | None = None, replace: bool = False) -> Pack:
    """Do a dry run of `install_pack`. The error lists every problem and collision."""
    with _staged(path, None) as folder:
        return _checked(folder, path, name, replace)


def install_pack(path: Path, name: str | None = None, replace: bool = False) -> Pack:
    """Install a folder or .zip archive, whole or not at all: one rename puts it in place."""
    with home_lock(), _staged(path, home_folder()) as folder:
        pack = _checked(folder, path, name, replace)
        target, earlier = pack_folder(pack.id), folder.with_name("earlier")
        target.parent.mkdir(exist_ok=True)
        try:
            if target.exists():
                target.rename(earlier)
            folder.rename(target)
        finally:
            if earlier.exists() and not target.exists():
                earlier.rename(target)
        return pack


def _installed() -> list[str]:
    return [each.name for each in sorted(pack_folder().glob("*")) if each.is_dir()]


def list_packs() -> list[Pack]:
    """Return the built-in pack and every installed one."""
    listings = Catalog().listings.values()
    about = {SHIPPED: "Shipped with vdsim_ros"}
    about |= {name: _manifest(pack_folder(name)).description for name in _installed()}
    return [
        Pack(name, " ".join(text.split()), [each.id for each in listings if each.pack == name])
        for name, text in about.items()
    ]


def _folder_of(name: str) -> Path:
    if name not in _installed():
        raise NotFound(unknown("installed pack", name, _installed()))
    return pack_folder(name)


def export_pack(name: str, target: Path) -> None:
    """Write a pack as a .zip archive.

    The user's own pack is written without an id, so it takes the archive's name when installed.
    """
    files = _folder_files(_folder_of(name))
    content = io.BytesIO()
    manifest = _manifest(pack_folder(name)).model_dump() | {"id": "" if name == OWN_PACK else name}
    files[PurePosixPath(MANIFEST)] = dump_yaml(manifest).encode()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for file, data in files.items():
            archive.writestr(str(file), data)
    with file_errors(target):
        if target.exists():
            raise Taken(f"{target}: exists already")
        write_atomically(target, content.getvalue())


def remove_pack(name: str, force: bool = False) -> None:
    """Delete a pack. It takes `force` to delete the user's own, or one that others need."""
    folder = _folder_of(name)
    with home_lock():
        if name == OWN_PACK and not force:
            raise Conflict(f"the pack {name} holds your own edits; add --force to remove it")
        if not force and (dependents := _newly_broken(_catalog_without(name), name)):
            raise InUse(f"{', '.join(dependents)} would break; add --force to remove {name} anyway")
        with TemporaryDirectory(prefix=".staging-", dir=home_folder()) as temporary:
            folder.rename(Path(temporary, name))
