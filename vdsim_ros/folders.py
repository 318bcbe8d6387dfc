"""The folders of the shipped data, the user's data and the caches, and safe writing to them."""

import atexit
import fcntl
import os
import shutil
import stat
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from vdsim_ros.errors import InputError, SimulationError, disk_full


@cache
def share_folder() -> Path:
    """Return the folder with `catalog/`, `config/` and `rviz/`, in a checkout or as installed."""
    package = Path(__file__).resolve().parent
    for folder in (package.parent, *(parent / "share" / "vdsim_ros" for parent in package.parents)):
        if (folder / "catalog" / "manifest.yaml").is_file():
            return folder
    raise SimulationError(f"share/vdsim_ros is missing above {package}; install vdsim_ros again")


def user_folder() -> Path:
    """Return `~`, or a folder that does not exist if the user has none, as in some containers."""
    try:
        return Path.home()
    except RuntimeError:
        return Path("/nonexistent")


def _xdg_folder(variable: str, default: str) -> Path:
    """Return our subfolder of the folder that an XDG variable names, or else of `~/default`."""
    return Path(os.environ.get(variable) or user_folder() / default) / "vdsim_ros"


def home_folder() -> Path:
    """Return the folder of the user's own catalog packs and saved scenes."""
    folder = os.environ.get("VDSIM_HOME") or _xdg_folder("XDG_DATA_HOME", ".local/share")
    return Path(folder).expanduser()


def can_write(folder: Path) -> bool:
    """Tell whether files can be made in a folder, after making the folder if it is missing."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


def cache_folder(name: str) -> Path:
    """Return the cache folder of this name, for files that can be made again.

    If the user's cache is read-only, this is a temporary folder that starts as a copy of it, so
    what was prepared in a container's image is still used.
    """
    folder = _xdg_folder("XDG_CACHE_HOME", ".cache") / name
    if can_write(folder):
        return folder
    temporary = _temporary_cache() / name
    with file_errors(temporary, SimulationError), locked(temporary.with_name(".lock")):
        if not temporary.exists():
            draft = Path(tempfile.mkdtemp(dir=temporary.parent))
            _copy_readable(folder, draft)
            draft.rename(temporary)
    return temporary


def _copy_readable(source: Path, target: Path) -> None:
    """Copy the readable files of a folder. Unlike `copytree`, this leaves the copies writable."""
    for parent, _, names in os.walk(source):
        folder = target / Path(parent).relative_to(source)
        folder.mkdir(exist_ok=True)
        for name in names:
            with suppress(PermissionError):
                shutil.copyfile(Path(parent, name), folder / name)


def _temporary_cache() -> Path:
    """Return the temporary cache that all of a user's processes share.

    Code is loaded from the cache, so if others can access it, this process gets its own instead.
    """
    try:
        folder = Path(tempfile.gettempdir(), f"vdsim_ros-{os.getuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
    except OSError:
        raise SimulationError(
            "neither the cache nor a temporary folder can be written; name a folder that can "
            "in XDG_CACHE_HOME or TMPDIR"
        ) from None
    is_private = status.st_uid == os.getuid() and not status.st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    if stat.S_ISDIR(status.st_mode) and is_private:
        return folder
    return _cache_of_this_process()


@cache
def _cache_of_this_process() -> Path:
    folder = tempfile.mkdtemp(prefix="vdsim_ros-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold an exclusive lock on the file at `path`, waiting for any other process that has it."""
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


@contextmanager
def file_errors(path: Path, failure: type[Exception] = InputError) -> Iterator[None]:
    """Raise an `OSError` of the block as `failure`, naming its file, or else `path`.

    A full disk is never the input's fault, so it is always raised as `DiskFull`.
    """
    try:
        yield
    except OSError as error:
        refusal = failure(f"{error.filename or path}: {error.strerror}")
        raise disk_full(error, path) or refusal from None


@contextmanager
def home_lock() -> Iterator[None]:
    """Lock the user's data against all other threads and processes. The lock is not reentrant."""
    with file_errors(home_folder()):
        home_folder().mkdir(parents=True, exist_ok=True)
        with locked(home_folder() / ".lock"):
            yield


def write_atomically(target: Path, content: bytes) -> None:
    """Write a file whole or not at all, so that a failure leaves an earlier file as it was."""
    write_together({target: content})


def write_together(files: Mapping[Path, bytes]) -> None:
    """Write several files, replacing none until all of their contents are on the disk."""
    stem = f".draft.{os.getpid()}.{threading.get_ident()}"
    drafts = {target: target.with_name(f"{stem}.{number}") for number, target in enumerate(files)}
    try:
        for target, draft in drafts.items():
            draft.write_bytes(files[target])
        for target, draft in drafts.items():
            draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
