"""The tests of ROS start their processes with this class."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil

from support.endings import hear_ctrl_c

PATIENCE = float(os.environ.get("VDSIM_TEST_PATIENCE", 300))  # s; only a failing test waits so long


class Started(subprocess.Popen):
    """This is a process in a group of its own, with its output in a file."""

    def __init__(self, command, log, env):
        self._log = Path(log)
        with self._log.open("w") as file:
            super().__init__(
                command,
                env=env,
                stdout=file,
                stderr=file,
                start_new_session=True,
                preexec_fn=hear_ctrl_c,
            )

    @property
    def output(self):
        return self._log.read_text()

    def group(self):
        """Return the processes of its group that still run."""
        members = []
        for process in psutil.process_iter():
            with suppress(OSError, psutil.Error):
                if os.getpgid(process.pid) == self.pid and process.status() != "zombie":
                    members.append(process)
        return members

    def interrupt(self):
        """Signal the group as Ctrl-C in a terminal does, and return the exit status."""
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGINT)
        return self.ended()

    def ended(self):
        """Wait for the exit status. If the process hangs, fail with its stack trace."""
        with suppress(subprocess.TimeoutExpired):
            return self.wait(PATIENCE)
        os.killpg(self.pid, signal.SIGABRT)
        self.wait()
        raise AssertionError(f"{self.args} did not end\n{self.output[-6000:]}")
