"""These helpers start the workbench in a process of its own, and a real browser to use it."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

PATIENCE = 300  # s; a level's first use compiles its kernel
QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"


def find_chromium():
    names = os.environ.get("VDSIM_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        arguments = [
            *QUIET.split(),
            "--disable-gpu",
            "--enable-unsafe-swiftshader",
        ]  # WebGL without a GPU
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=arguments)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def serving(*arguments):
    """Run `vdsim ARGUMENTS` on a free port, and yield its address. Ctrl-C must end it cleanly."""
    with tempfile.NamedTemporaryFile() as log:
        command = [sys.executable, "-m", "vdsim_ros", *arguments, "--port", "0"]
        process = subprocess.Popen(command, stdout=log, stderr=log)
        said, deadline = Path(log.name).read_text, time.monotonic() + PATIENCE
        try:
            while not (found := re.search(r"(http://\S+)\n", said())):
                assert process.poll() is None and time.monotonic() < deadline, said()
                time.sleep(0.05)
            yield found[1]
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(60)
            finally:
                process.kill()
                print(said(), file=sys.stderr)
        assert process.returncode == 0 and "Traceback" not in said()
