"""These helpers start the workbench in a process of its own, and a real browser to use it.

The browser is Chromium, or the stock Firefox whose program `$VDSIM_FIREFOX` names. Firefox
needs a display, such as that of `xvfb-run`, and Firefox 157 needs an older Playwright than 1.66,
which sends it a command that it lacks. Playwright 1.60 works.
"""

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
# Firefox's own requests are off, and it looks up no host name.
QUIET_FIREFOX = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.chrome.site_icons": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
}


def find_chromium():
    """Return the browser's program, which is Firefox on request, or None if there is none."""
    if firefox := os.environ.get("VDSIM_FIREFOX"):
        assert shutil.which(firefox), f"$VDSIM_FIREFOX: there is no program {firefox}"
        return shutil.which(firefox)
    names = os.environ.get("VDSIM_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"
    return next(filter(None, map(shutil.which, names)), None)


def _launch(playwright):
    if os.environ.get("VDSIM_FIREFOX"):
        return playwright.firefox.launch(
            channel="moz-firefox",  # over WebDriver BiDi
            executable_path=find_chromium(),
            firefox_user_prefs=QUIET_FIREFOX | {"webgl.force-enabled": True},
            env=os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"},  # or it ignores that server
            headless=not os.environ.get("DISPLAY"),  # without a display it may have no WebGL
        )
    without_gpu = ["--disable-gpu", "--enable-unsafe-swiftshader"]
    return playwright.chromium.launch(
        executable_path=find_chromium(), args=[*QUIET.split(), *without_gpu]
    )


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = _launch(playwright)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def serving(*arguments, program=("-m", "vdsim_ros")):
    """Run `vdsim ARGUMENTS` on a free port, and yield its address. Ctrl-C must end it cleanly."""
    with tempfile.NamedTemporaryFile() as log:
        command = [sys.executable, *program, *arguments, "--port", "0"]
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
        assert process.returncode == 0 and not re.search(r"Traceback|Stack \(", said())
