"""The user's own command, which runs beside a scene: `vdsim up SCENE -- COMMAND`."""

import os
import shlex
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress

from vdsim_ros.errors import InputError
from vdsim_ros.runs.verdict.checks import Outcome
from vdsim_ros.topics.processes import end_with_parent

_GRACE = 3.0  # s for the command to end after each signal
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

    def end(self, seconds: float, cut_short: bool = False) -> Outcome:
        """Stop the command at the simulated time `seconds`, and return whether it succeeded.

        Its exit status counts only if it had exited by itself. A command that was still running
        passes, unless the run was `cut_short`.
        """
        status = self.status
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(self._child.pid, number)
                os.killpg(self._child.pid, signal.SIGCONT)
                self._child.wait(_GRACE)
        self._guard.kill()
        self._guard.communicate()
        if status is not None:
            passed = status == 0
            ending = f"exited with status {status} by t = {seconds:g} s"
        elif cut_short:
            passed = False
            ending = f"was still running when the run broke off at t = {seconds:g} s"
        else:
            passed = True
            ending = "ran to the end"
        return Outcome("the command succeeds", "", passed, f"`{self._text}` {ending}")
