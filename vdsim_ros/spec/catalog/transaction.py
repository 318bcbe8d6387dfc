"""Changing several of the user's files together, and only inside the data folder."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from vdsim_ros.errors import Conflict
from vdsim_ros.folders import home_folder, write_together


def check_no_link(path: Path) -> None:
    """Refuse a path in the user's data folder that is a link, or that leads through one."""
    for step in (path, *path.parents):
        if step.absolute() == home_folder().absolute():
            return
        if step.is_symlink():
            raise Conflict(f"{step}: a link; nothing is removed or replaced through one")


@contextmanager
def changing_files(
    written: Mapping[Path, bytes],
    moved: Mapping[Path, Path] | None = None,
    removed: Iterable[Path] = (),
) -> Iterator[None]:
    """Remove, then move and then write files. If that or the block fails, all of it is undone.

    The caller holds the `home_lock`.
    """
    with TemporaryDirectory(prefix=".staging-", dir=home_folder()) as aside, ExitStack() as undo:
        set_aside = {path: Path(aside, str(number)) for number, path in enumerate(removed)}
        for source, target in (*set_aside.items(), *(moved or {}).items()):
            source.rename(target)
            undo.callback(target.rename, source)
        for number, path in enumerate(written):
            if path.exists():
                (earlier := Path(aside, f"earlier-{number}")).write_bytes(path.read_bytes())
                undo.callback(os.replace, earlier, path)
            else:
                undo.callback(path.unlink, missing_ok=True)
        write_together(written)
        yield
        undo.pop_all()
