"""Opening a log of any kind."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from vdsim_ros.errors import InputError
from vdsim_ros.folders import file_errors
from vdsim_ros.formats.logs.archives import unpacked
from vdsim_ros.formats.logs.array_logs import FolderLog, MatlabLog
from vdsim_ros.formats.logs.column_log import ColumnLog, SheetLog
from vdsim_ros.formats.logs.sheet import Column
from vdsim_ros.formats.parquet import is_parquet
from vdsim_ros.topics.bag.fields import BagFields
from vdsim_ros.topics.bag.reader import BagReader, is_bag

OpenLog = BagFields | ColumnLog


@contextmanager
def open_log(
    path: Path,
    messages: Path | None = None,
    expected: Callable[[Column], bool] = lambda column: False,
) -> Iterator[OpenLog]:
    """Open a bag, a MATLAB file, a folder of text files, CSV or Parquet, packed or not.

    `messages` is a folder of .msg files. `expected` is that of `SheetLog`.
    """
    path = path.expanduser()
    with file_errors(path):
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        with unpacked(path) as content:
            if is_bag(content):
                with BagReader(content, allow_ros1=True) as bag:
                    yield BagFields(bag, messages)
            elif content.is_dir() and not is_parquet(content):
                yield FolderLog(content)
            elif content.suffix.lower() == ".mat":
                yield MatlabLog(content)
            else:
                yield SheetLog(content, expected)
