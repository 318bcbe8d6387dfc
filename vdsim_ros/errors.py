"""The errors that users see as a message and an exit status, never as a traceback."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

INTERRUPTED_STATUS = 130
"""The exit status of a command that a signal has ended before it was done."""
_DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class VdsimError(Exception):
    """The base of all errors that a command reports in words before ending with `exit_status`."""

    exit_status = 3


class InputError(VdsimError, ValueError):
    """A file, an argument or a name is wrong."""

    exit_status = 2


class NotFound(InputError):
    """Nothing has the name that was asked for."""


class Conflict(InputError):
    """Going on would replace or break something that is stored."""


class Taken(Conflict):
    """Something that is stored has this name already, which `name` may give."""

    def __init__(self, message: str, name: str = "") -> None:
        super().__init__(message)
        self.name = name


class Changed(Conflict):
    """A file has been changed or removed since the revision that was read."""


class InUse(Conflict):
    """Other parts, blueprints or scenes name what was to be removed."""


class SimulationError(VdsimError, RuntimeError):
    """The simulation or its environment failed."""


class DiskFull(SimulationError):
    """A file cannot grow: its disk is full, or a quota or a limit on its size is reached."""


def disk_full(error: BaseException, written: object = None) -> DiskFull | None:
    """Return the `DiskFull` that `error` or one of its causes amounts to, or else None.

    The system does not always name the file; the message then names `written`.
    """
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, DiskFull):
            return cause
        if isinstance(cause, OSError) and cause.errno in _DISK_FULL_ERRNOS:
            target = cause.filename2 or cause.filename or written
            if not target and isinstance(error, VdsimError):
                return DiskFull(str(error))
            return DiskFull(f"{target or 'the cache or a temporary file'}: {cause.strerror}")
        cause = cause.__cause__ or cause.__context__
    return None


def explained(error: BaseException) -> VdsimError | None:
    """Return the error to show the user for `error`, or None if it is a defect in vdsim_ros."""
    if isinstance(error, SimulationError):
        return error
    return disk_full(error) or (error if isinstance(error, VdsimError) else None)


@contextmanager
def naming(where: str) -> Iterator[None]:
    """Put a file and a line before the message of an `InputError` that the block raises."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """Return a message that `name` is an unknown `what`, with the nearest name or the choices."""
    names = {option.lower(): option for option in known}
    text = f"unknown {what} {name!r}"
    word = str(name).lower()
    prefix = word.rpartition(".")[0] + "."  # ids of one type all begin alike
    if all(option.startswith(prefix) for option in names):
        names = {key.removeprefix(prefix): option for key, option in names.items()}
        word = word.removeprefix(prefix)
    close = get_close_matches(word, names, n=1) or [key for key in names if word and word in key]
    if close:
        return f"{text}; did you mean {names[close[0]]!r}?"
    return f"{text}; expected one of: {', '.join(names.values())}" if names else text
