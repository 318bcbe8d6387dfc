"""Run each case of a sweep as a `vdsim up` of its own, which starts the user's command afresh."""

import os
import shutil
import socket
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil  # type: ignore[import-untyped]

from vdsim_ros.analysis.sweep.case import ERROR, PASSED, CaseResult, error_result
from vdsim_ros.analysis.sweep.case_commands import CaseCommand
from vdsim_ros.analysis.sweep.case_folders import (
    KEPT_CASES,
    OUTPUT,
    kept_files,
    new_case_folder,
    stored_result,
)
from vdsim_ros.analysis.sweep.metrics import Metric
from vdsim_ros.analysis.sweep.portable_case import PortableCase
from vdsim_ros.analysis.sweep.running import Sweep
from vdsim_ros.analysis.sweep.threads import thread_count
from vdsim_ros.errors import InputError
from vdsim_ros.ros.startup.discovery import local_setting
from vdsim_ros.ros.startup.domains import claim_domain
from vdsim_ros.ros.startup.plan import PACKAGE
from vdsim_ros.spec.scene.keys import Scene
from vdsim_ros.topics.processes import end_with_parent

_MARK = "VDSIM_CASE_ID"
"""Every process of a case inherits this variable, even one that leaves its group or its parent."""
_POLL = 0.02  # s
_GRACE = 8.0  # s for an interrupted case to end by itself
_INTERRUPTED = CaseResult(ERROR, "interrupted")


def check_program(name: str) -> None:
    """Refuse a program that cannot be started, without starting it."""
    if not (path := shutil.which(name)):
        raise InputError(f"{name}: no such program, or it is not executable")
    with suppress(PermissionError), Path(path).open("rb") as file:
        first_line = file.readline(256)
        if first_line.startswith(b"#!"):
            interpreter = os.fsdecode(first_line[2:].replace(b"\t", b" ").strip(b" \n"))
            if not shutil.which(interpreter.partition(" ")[0]):
                raise InputError(f"{name}:1: its interpreter {interpreter!r} cannot be started")
        elif b"\0" not in first_line:
            raise InputError(f"{name}:1: expected a script's first line, such as #!/bin/sh")


class CommandCases:
    """The `CaseRunner` of a sweep with a command, which runs `count` cases at a time.

    A case that does not pass keeps its run folder, under the sweep's `folder`.
    """

    def __init__(self, sweep: Sweep, command: CaseCommand, folder: Path, count: int | None) -> None:
        self._sweep, self._command, self._folder = sweep, command, folder.absolute()
        self._count = thread_count(count)
        self._pool = ThreadPoolExecutor(self._count, "sweep")
        self._unfinished: list[Future[CaseResult]] = []
        self._closed = threading.Event()

    def capacity(self) -> int:
        return self._count

    def submit(
        self, scene: Scene, portable_case: PortableCase, metrics: Sequence[Metric], index: int = 0
    ) -> Future[CaseResult]:
        future = self._pool.submit(self._run_case, scene, metrics, index)
        self._unfinished.append(future)
        return future

    def result(self, future: Future[CaseResult]) -> CaseResult:
        self._unfinished.remove(future)
        return future.result()

    def close(self) -> None:
        """Interrupt the running cases, and wait until all their processes have ended."""
        self._closed.set()
        while wait(self._unfinished, _POLL).not_done:
            pass  # after Ctrl-C, one long wait would count as being stuck
        self._pool.shutdown()
        with suppress(OSError):
            (self._folder / KEPT_CASES).rmdir()  # if it is empty

    def _run_case(self, scene: Scene, metrics: Sequence[Metric], index: int) -> CaseResult:
        """Run a case once a domain is free, and return its result or its error."""
        folder = None
        try:
            while not (claim := claim_domain()):
                if self._closed.wait(_POLL):
                    return _INTERRUPTED
            domain, lock = claim
            with lock:
                folder = new_case_folder(self._folder, index + 1)
                status = self._run_process(index, folder, domain, lock)
            if self._closed.is_set():
                shutil.rmtree(folder)
                return _INTERRUPTED
            result = stored_result(folder, status, scene, metrics)
            if result.verdict == PASSED:
                shutil.rmtree(folder)
                return result
        except Exception as error:
            result = error_result(error)
        return replace(result, files=kept_files(folder)) if folder else result

    def _run_process(self, index: int, folder: Path, domain: int, lock: socket.socket) -> int:
        """Run `vdsim up`, end whatever it leaves behind, and return its exit status."""
        arguments = self._command.arguments(self._sweep.cases[index], "-o", str(folder))
        mark = uuid.uuid4().hex
        # A domain is locked on this machine alone, so DDS must not reach another one.
        variables = dict([local_setting()], ROS_DOMAIN_ID=str(domain), ROS_STATIC_PEERS="")
        variables |= {_MARK: mark, "ROS_LOG_DIR": str(folder / "ros_log"), "PYTHONUNBUFFERED": "1"}
        with (folder / OUTPUT).open("ab") as output:
            process = subprocess.Popen(
                [sys.executable, "-m", PACKAGE, *arguments],
                cwd=self._command.folder,
                env=os.environ | variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,  # Ctrl-C reaches the sweep alone, which then ends its cases
                preexec_fn=end_with_parent,
                pass_fds=[lock.fileno()],  # if the sweep is killed, the case still holds its domain
            )
        try:
            while process.poll() is None and not self._closed.wait(_POLL):
                pass
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_GRACE)
        finally:
            _kill_marked(mark)
        return process.wait()


def _kill_marked(mark: str) -> None:
    """Kill the processes that have a case's mark, until none is left."""
    while marked := [pid for pid in psutil.pids() if _mark_of(pid) == mark]:
        for pid in marked:
            with suppress(psutil.NoSuchProcess):
                psutil.Process(pid).kill()
        time.sleep(_POLL)


def _mark_of(pid: int) -> str | None:
    """Return a process's mark, or None if it has none, has ended, or is another user's."""
    try:
        mark: str | None = psutil.Process(pid).environ().get(_MARK)
    except (psutil.Error, OSError):
        return None
    return mark
