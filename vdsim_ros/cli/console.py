"""How commands print: warnings and errors go to stderr, never as a traceback or as markup."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO

from vdsim_ros.errors import DiskFull, disk_full, explained


def say(kind: str, text: object) -> None:
    """Print each line of `text` to stderr after a prefix, such as `warning: `."""
    for line in str(text).splitlines():
        print(f"{kind}: {line}", file=sys.stderr, flush=True)


def print_columns(rows: list[tuple[str, ...]], indent: str = "") -> None:
    """Print rows as a table with left-aligned columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(indent + "  ".join(map(str.ljust, row, widths)).rstrip())


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say("warning" if record.levelno >= logging.WARNING else "vdsim", record.getMessage())


class _Stream:
    """A wrapper of standard output or error, which names the stream when a write fails.

    All later text is dropped. Python would otherwise try to write it again as it ends, and replace
    the exit status.
    """

    def __init__(self, stream: TextIO, name: str, dispensable: bool) -> None:
        """Wrap `stream`. A `dispensable` one may be closed, as at SIGHUP, but may not be full."""
        self._stream, self._name, self._dispensable = stream, name, dispensable

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._attempt(self._stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, work: Callable[..., object], *arguments: str) -> None:
        try:
            if arguments != ("",):  # click probes with an empty text, and hides the failure
                work(*arguments)
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
            if full := disk_full(error, self._name):
                raise full from None
            if not self._dispensable:
                raise type(error)(error.strerror) from None  # click makes status 1 of an EPIPE


@contextmanager
def _named_streams() -> Iterator[None]:
    """Wrap both standard streams in `_Stream`. One that the shell has closed stays None."""
    output: Any = sys.stdout and _Stream(sys.stdout, "standard output", dispensable=False)
    errors: Any = sys.stderr and _Stream(sys.stderr, "standard error", dispensable=True)
    with redirect_stdout(output), redirect_stderr(errors):
        try:
            yield
        finally:
            print(end="", flush=True)


@contextmanager
def console_reporting() -> Iterator[None]:
    """Print the package's log, and turn its errors into a message and an exit status."""
    logger, handler = logging.getLogger("vdsim_ros"), _Handler()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with _named_streams():
            yield
    except BrokenPipeError:  # the reader has gone, as `head` does
        sys.exit(141)  # 128 + SIGPIPE, as a shell reports it
    except Exception as error:
        if (failure := explained(error)) is None:
            raise
        with suppress(DiskFull), _named_streams():
            say("error", failure)
        sys.exit(failure.exit_status)
    finally:
        logger.removeHandler(handler)
