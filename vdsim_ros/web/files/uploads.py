"""Checking uploads, and storing them in `scenes/files/` of the user's data folder."""

import filecmp
import io
import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Literal

from vdsim_ros.errors import InputError, Taken
from vdsim_ros.folders import file_errors, home_lock, share_folder
from vdsim_ros.formats.text import MEGABYTE
from vdsim_ros.spec.catalog.index import scene_folder
from vdsim_ros.spec.catalog.packs import MOST_BYTES, MOST_FILES
from vdsim_ros.spec.catalog.transaction import check_no_link
from vdsim_ros.spec.catalog.usage import UPLOADS
from vdsim_ros.spec.core.source import fenced, portable_path
from vdsim_ros.web.files.kinds import FILE_KINDS, is_of_kind, refuse_includes
from vdsim_ros.web.files.named import with_needed
from vdsim_ros.web.guard import TOO_LARGE, UPLOAD_LIMIT

ARCHIVE_SUFFIX = ".zip"
IfTaken = Literal["refuse", "replace", "number"]
"""What to do if other content is stored under a name. `number` adds a number to the new name."""
_SHIPPED = {"heightmap": "terrain", "mesh": "scenery", "map": "maps", "cones": "tracks"}
"""The folder in `config/` of each kind whose shipped files have no built-in names."""


def _harmless(filename: str) -> str:
    name = re.sub(r"[^\w.-]+", "_", re.split(r"[/\\]", filename)[-1])[-60:].lstrip(".")
    return name or "upload"


@contextmanager
def uploaded(filename: str, content: bytes) -> Iterator[Path]:
    """Yield a temporary file under a harmless form of `filename`. Errors omit its folder."""
    with TemporaryDirectory() as folder:
        (path := Path(folder, _harmless(filename))).write_bytes(content)
        try:
            yield path
        except InputError as error:
            error.args = (str(error).replace(f"{folder}/", ""),)
            raise


def _check_size(name: object, sizes: list[int]) -> None:
    if len(sizes) > MOST_FILES or sum(sizes) > MOST_BYTES:
        limit = f"{MOST_FILES} files or {MOST_BYTES // MEGABYTE} MB"
        raise InputError(f"{name}: size: it holds more than {limit}")


def _unpack(path: Path, folder: Path) -> None:
    """Unpack an archive without its hidden files. The library makes plain files of any links."""
    try:
        with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as archive:
            _check_size(path, [each.file_size for each in archive.infolist()])
            members = []
            for member in archive.infolist():
                member.filename = member.filename.replace("\\", "/")
                name = PurePosixPath(member.filename)
                if name.is_absolute() or ".." in name.parts:
                    raise zipfile.BadZipFile(f"{member.filename!r:.80} leads out of its folder")
                # Only these are unpacked piece by piece, and so stop at the size that they state.
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise zipfile.BadZipFile("it is not compressed with Deflate")
                if not any(step.startswith((".", "__MACOSX")) for step in name.parts):
                    members.append(member)
            archive.extractall(folder, members)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError) as error:
        raise InputError(f"{path}: content: not a usable .zip archive: {error}") from None


def _files_under(path: Path) -> list[Path]:
    """Return the files in a folder and below it, or the path itself if it is a file."""
    return sorted(each for each in chain([path], path.glob("**/*")) if each.is_file())


def _main_file(folder: Path, kinds: list[str]) -> Path | None:
    """Return a file of the first kind present: one named like the folder, or else the highest."""
    files = sorted(
        _files_under(folder), key=lambda each: (each.stem != folder.name, len(each.parts))
    )
    fitting = (each for kind in kinds for each in files if is_of_kind(each, kind))
    damaged = (e for kind in kinds for e in files if e.suffix.lower() in FILE_KINDS[kind][0])
    return next(chain(fitting, damaged), None)


def _check_content(upload: Path, staged: Path, main: Path, kinds: list[str]) -> None:
    """Refuse a file that none of these kinds' checks accepts, with the first one's cause."""
    causes = []
    for suffixes, check in (FILE_KINDS[kind] for kind in kinds):
        if main.suffix.lower() in suffixes:
            try:
                for each in _files_under(staged):
                    refuse_includes(each)
                with fenced(staged):
                    check(main)
                return
            except InputError as error:
                causes.append(str(error).removeprefix(f"{upload}: "))
    raise InputError(f"{upload}: content: {causes[0]}")


def _is_stored(staged: Path, target: Path) -> bool:
    """Tell whether `target` is a file or a folder with the same content as `staged`."""
    names = [[each.relative_to(root) for each in _files_under(root)] for root in (staged, target)]
    return names[0] == names[1] and all(
        filecmp.cmp(staged / name, target / name, shallow=False) for name in names[0]
    )


def _store(staged: Path, if_taken: IfTaken) -> Path:
    """Move a file or a folder into `files/`, whole or not at all, and return its new path."""
    folder = scene_folder() / UPLOADS
    with home_lock(), file_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        numbered = (f"{staged.stem}_{number}{staged.suffix}" for number in count(2))
        for name in chain([staged.name], numbered):
            if _is_stored(staged, target := folder / name):
                return target
            if if_taken == "replace" or not target.exists():
                break
            if if_taken == "refuse":
                raise Taken(f"{name}: name: it exists already; replace it, or use another name")
        if target.exists():
            check_no_link(target)
        with TemporaryDirectory(prefix=".staging-", dir=folder) as beside:
            new = Path(shutil.move(staged, Path(beside, "new")))
            if target.is_dir() or (target.exists() and new.is_dir()):
                target.rename(Path(beside, "old"))
            return new.replace(target)


def name_in_scene(path: Path) -> str:
    """Return the path by which a scene names a stored file."""
    return path.relative_to(scene_folder()).as_posix()


def store_upload(filename: str, content: bytes, if_taken: IfTaken, kind: str | None) -> Path:
    """Check and store a file or a .zip archive, and return the path of the main file."""
    kinds = [kind] if kind else list(FILE_KINDS)
    suffixes = dict.fromkeys(suffix for each in kinds for suffix in FILE_KINDS[each][0])
    if len(content) > UPLOAD_LIMIT:
        raise InputError(f"{_harmless(filename)}: size: {TOO_LARGE}")
    with uploaded(filename, content) as path:
        staged, main = path, path if path.suffix.lower() in suffixes else None
        if path.suffix.lower() == ARCHIVE_SUFFIX:
            _unpack(path, staged := path.with_suffix(""))
            main = _main_file(staged, kinds)
        if main is None:
            expected = " ".join(suffixes)
            raise InputError(f"{path}: type: expected one of {expected}, alone or in a .zip")
        _check_content(path, staged, main, kinds)
        return _store(staged, if_taken) / main.relative_to(staged)


def add_file(filename: str, content: bytes, replace: bool = False, kind: str | None = None) -> str:
    """Check and store an upload; return the path by which a scene names its main file.

    A refusal's field is `type`, `size` or `content`. A name that holds other content is
    `Taken`, unless `replace` is set. Given a `kind`, the file must be of that kind.
    """
    return name_in_scene(store_upload(filename, content, "replace" if replace else "refuse", kind))


def store_copies(name: str, paths: set[Path]) -> dict[Path, Path]:
    """Copy local files and all that they need into one folder, and return each file's copy.

    The copies lie to each other as the files do, so that their relative paths hold.
    """
    if not (files := with_needed(paths)):
        return {}
    _check_size(name, [each.stat().st_size for each in files])
    root = Path(os.path.commonpath([each.parent for each in files]))
    with TemporaryDirectory() as temporary:
        staged = Path(temporary, name)
        for file in files:
            with file_errors(file):
                refuse_includes(file)
                (copy := staged / file.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
        stored = _store(staged, "number")
    return {file: stored / file.relative_to(root) for file in files}


def _is_a_maps_image(path: Path) -> bool:
    beside = (path.with_suffix(suffix) for suffix in FILE_KINDS["map"][0])
    return is_of_kind(path, "heightmap") and any(is_of_kind(each, "map") for each in beside)


def files_of(kind: str) -> dict[str, str]:
    """Return the labels of the shipped and uploaded files of a kind, by their path for a scene.

    Shipped tracks and roads are left out, since they have built-in names.
    """
    shipped = _files_under(share_folder() / "config" / _SHIPPED[kind]) if kind in _SHIPPED else []
    found = {portable_path(path): path.name for path in shipped if is_of_kind(path, kind)}
    folder = scene_folder() / UPLOADS
    for path in _files_under(folder):
        label = path.relative_to(folder).as_posix()
        if not label.startswith(".") and is_of_kind(path, kind) and not _is_a_maps_image(path):
            found[name_in_scene(path)] = label
    return found
