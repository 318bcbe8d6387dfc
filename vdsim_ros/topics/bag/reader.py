"""A reader for a rosbag2 from any recorder, which reports each fault as an `InputError`."""

import logging
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import zstandard
from rosbags.interfaces import Connection, QosDurability
from rosbags.rosbag1 import Reader as Ros1Reader
from rosbags.rosbag2 import Reader

from vdsim_ros.errors import InputError
from vdsim_ros.topics.bag.metadata import METADATA
from vdsim_ros.topics.bag.unclosed_mcap import CompletedPath, Ending, ending_for
from vdsim_ros.topics.graph import Topic

_log = logging.getLogger(__name__)
_STORAGES = (".db3", ".mcap")


def is_bag(path: Path) -> bool:
    """Tell whether a path looks like a ROS 1 bag, a rosbag2, one of its files or a run folder."""
    if not path.is_dir():
        return path.name == METADATA or path.suffix in (*_STORAGES, ".bag")
    has_storage = any(each.suffix in _STORAGES for each in path.iterdir())
    return has_storage or (path / METADATA).exists() or (path / "bag").is_dir()


def _find(path: Path) -> Path:
    """Return the folder or the single storage file to read for the path that a user gave."""
    if path.name == METADATA and path.exists():
        return path.parent
    if not path.is_dir():
        if not path.exists():
            raise InputError(f"{path}: no such bag")
        if path.suffix not in _STORAGES or not path.is_file():
            hint = "; convert a ROS 1 bag with rosbags-convert" * (path.suffix == ".bag")
            raise InputError(f"{path}: expected a rosbag2 folder, or a .db3 or .mcap file{hint}")
        parts = len(list(path.parent.glob(f"*{path.suffix}")))
        if parts > 1 and path.with_name(METADATA).exists():
            _log.warning("%s: is one of %d files; name their folder to read them all", path, parts)
        return path
    if (path / METADATA).exists():
        return path
    if (path / "bag").is_dir():
        return _find(path / "bag")
    files = [each for each in path.iterdir() if each.suffix in _STORAGES]
    if not files:
        raise InputError(f"{path}: holds no bag; record one with --bag")
    if len(files) > 1:
        raise InputError(f"{path}: has no {METADATA}; make it with `ros2 bag reindex`")
    _log.warning("%s: has no %s, so its recording may have been cut short", path, METADATA)
    return files[0]


def _check_database(file: Path) -> None:
    """Refuse a truncated database, since SQLite would read the missing end of a page as zeros."""
    if any(Path(f"{file}-{log}").exists() for log in ("journal", "wal")):
        with closing(sqlite3.connect(file)) as database:  # this settles an unfinished commit
            database.execute("SELECT count(*) FROM sqlite_master")
    with file.open("rb") as opened:
        header = opened.read(32)
    page_size = int.from_bytes(header[16:18], "big")  # SQLite writes 1 for 65536
    pages = int.from_bytes(header[28:], "big")
    whole = (65536 if page_size == 1 else page_size) * pages
    size = file.stat().st_size
    if header.startswith(b"SQLite") and size < whole:
        raise InputError(f"{file}: is truncated: it has {size} of its {whole} bytes")


def _decompressed(message: tuple[Connection, int, bytes]) -> tuple[Connection, int, bytes]:
    """Decompress a message of a database that is read without the metadata that would say so."""
    connection, when, data = message
    is_frame = data[:4] == zstandard.FRAME_HEADER  # CDR begins with a zero
    return (connection, when, zstandard.decompress(data)) if is_frame else message


def topic_of(connection: Connection) -> Topic:
    """Return a connection's topic, which is latched if any of its publishers was."""
    offered = getattr(connection.ext, "offered_qos_profiles", [])
    latched = any(each.durability == QosDurability.TRANSIENT_LOCAL for each in offered)
    return Topic(connection.topic, connection.msgtype, latched=latched)


class BagReader:
    """An open bag, to be used in a `with` block.

    `path` is a bag's folder, one of its files, or a run folder. The attributes `start` and `end`
    are the times of the first and the last message, in nanoseconds. With `allow_ros1`, it may also
    be a ROS 1 bag, whose messages `decode` cannot read.
    """

    def __init__(self, path: Path, allow_ros1: bool = False) -> None:
        self.path = path
        self.is_ros1 = allow_ros1 and path.suffix == ".bag" and path.is_file()
        self._stack = ExitStack()
        with self._as_input_errors(), ExitStack() as stack:
            source = self.path = path if self.is_ros1 else _find(path.expanduser())
            self.folder = source if source.is_dir() else source.parent
            endings = {}
            for file in source.iterdir() if source.is_dir() else [source]:
                if file.suffix == ".db3":
                    _check_database(file)
                elif file.suffix == ".mcap" and (ending := ending_for(file)):
                    endings[file.resolve()] = ending
            if set(str(source)) & set("?#%"):  # rosbags opens it as a URI, unescaped
                source = Path(stack.enter_context(TemporaryDirectory()), f"bag{source.suffix}")
                source.symlink_to(self.path.absolute())
            completed = cast(Path, CompletedPath(source, endings)) if endings else source
            self._reader = Ros1Reader(source) if self.is_ros1 else Reader(completed)
            stack.enter_context(self._reader)
            self.connections = list(self._reader.connections)
            self.start = self._reader.start_time
            self.end = max(self._reader.end_time - 1, 0)  # rosbags' end is exclusive
            for file, ending in endings.items():
                self._check_unclosed(self.folder / file.name, ending)
            self._stack = stack.pop_all()

    def _check_unclosed(self, file: Path, ending: Ending) -> None:
        """Warn of an MCAP file that was never closed, or refuse it if messages are missing.

        A writer that is killed leaves all that its metadata lists, but a bad copy may not.
        """
        if ending.last_time is None and self.connections and not self._lists(file):
            _log.warning("%s: is empty, so the recording was cut short just before it", file)
            return
        if ending.last_time is None:
            raise InputError(f"{file}: is truncated: it ends before its first message")
        seconds, listed = ((each - self.start) / 1e9 for each in (ending.last_time, self.end))
        if seconds < listed:
            raise InputError(
                f"{file}: is truncated: it ends at {seconds:g} s of the {listed:g} s that "
                f"{METADATA} lists; name this file to read what is left of it"
            )
        _log.warning("%s: was never closed, so it is read as far as %g s", file, listed)

    def _lists(self, file: Path) -> bool:
        """Tell whether a storage file is the one being read, or is named in the metadata."""
        return self.path == file or file.name in (self.folder / METADATA).read_text()

    @contextmanager
    def _as_input_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # SQLite, YAML, CDR and each decompressor have their own
            if isinstance(error, OSError) and error.filename:
                raise InputError(f"{error.filename}: {error.strerror}") from None
            cause = " ".join(str(error).split()) or type(error).__name__
            kind = "cannot be read" if "not supported" in cause else "is truncated or damaged"
            raise InputError(f"{self.path}: {kind}: {cause}") from None

    def on(self, *topics: Topic) -> list[Connection]:
        """Return the connections that have the name and the type of one of these topics."""
        wanted = {(topic.name, topic.type) for topic in topics}
        return [each for each in self.connections if (each.topic, each.msgtype) in wanted]

    def messages(
        self, connections: Iterable[Connection]
    ) -> Iterator[tuple[Connection, int, bytes]]:
        """Yield each message's connection, time in nanoseconds and bytes, in order of time."""
        if chosen := list(connections):
            with self._as_input_errors():
                messages = self._reader.messages(chosen)
                yield from map(_decompressed, messages) if self.path.suffix == ".db3" else messages

    def decode(self, connection: Connection, data: bytes) -> Any:
        """Return the rosbags message that these bytes encode."""
        from vdsim_ros.topics.encoding import typestore  # it loads numba

        try:
            return typestore().deserialize_cdr(data, connection.msgtype)
        except Exception:
            raise self.damaged(connection.topic) from None

    def damaged(self, topic: str) -> InputError:
        """Return the error to raise for a message on this topic that cannot be decoded."""
        return InputError(f"{self.path}: is damaged: a message on {topic} cannot be decoded")

    def __enter__(self) -> "BagReader":
        return self

    def __exit__(self, *error: object) -> None:
        self._stack.close()
