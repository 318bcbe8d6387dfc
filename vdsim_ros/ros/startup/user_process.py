"""The user's own command, which runs beside a scene: `vdsim up SCENE -- COMMAND`."""

import os
import shlex
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

import psutil  # type: ignore[import-untyped]

from vdsim_ros.errors import InputError
from vdsim_ros.runs.verdict.checks import Outcome
from vdsim_ros.topics.processes import end_with_parent, ending_of, is_alive

_GRACE = 3.0  # s for the command to end after each signal
_POLL = 0.005  # s
# This script's input closes when we are killed outright. It then ends the process group `$0`.
_GUARD = f'read -r _; kill -s TERM -- "-$0" && sleep {_GRACE:g} && kill -s KILL -- "-$0"'


class UserProcess:
    """The running command, in a process group of its own so that its children end with it."""

    def __init__(self, command: Sequence[str]) -> None:
        self._text = shlex.join(command)
        try:
            self._child = subprocess.Popen(
                command, start_new_session=True, preexec_fn=end_with_parent
            )
        except OSError as error:
            raise InputError(f"{command[0]}: {error.strerror}") from None
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, str(self._child.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    @property
    def status(self) -> int | None:
        """The command's exit status, or None while it runs."""
        return self._child.poll()

    def end(self, seconds: float, cut_short: bool = False, needed: bool = False) -> Outcome:
        """Stop the command at the simulated time `seconds`, and return whether it succeeded.

        Its exit status counts only if it had exited by itself. A command that was still running
        passes, unless the run was `cut_short`. One that has exited fails if it was still `needed`.
        """
        status = self.status
        self._signal(signal.SIGINT, lambda: self.status is None)
        # A script may end before its nodes do, and a node that is killed leaves shared memory.
        self._signal(signal.SIGTERM, self._group_is_alive)
        self._signal(signal.SIGKILL, lambda: self.status is None)
        self._guard.kill()
        self._guard.communicate()
        if status is not None:
            passed = status == 0 and not needed
            ending = f"{ending_of(status)} by t = {seconds:g} s"
            ending += "" if passed or status else ", before the run's end"
        elif cut_short:
            passed = False
            ending = f"was still running when the run broke off at t = {seconds:g} s"
        else:
            passed = True
            ending = "ran to the end"
        return Outcome("the command succeeds", "", passed, f"`{self._text}` {ending}")

    def _signal(self, number: int, must_wait: Callable[[], bool]) -> None:
        """Signal the command's process group, and wait for a limited time while `must_wait`."""
        with suppress(ProcessLookupError):
            os.killpg(self._child.pid, number)
            os.killpg(self._child.pid, signal.SIGCONT)
            deadline = time.monotonic() + _GRACE
            while must_wait() and time.monotonic() < deadline:
                time.sleep(_POLL)

    def _group_is_alive(self) -> bool:
        if self.status is None:
            return True
        for pid in psutil.pids():
            with suppress(OSError, psutil.Error):
                if os.getpgid(pid) == self._child.pid and is_alive(psutil.Process(pid)):
                    return True
        return False
