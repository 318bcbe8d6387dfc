import os
import signal
from collections import namedtuple

import pytest
from hypothesis import settings

from vdsim_ros.cli.main import main
from vdsim_ros.ros.startup.discovery import local_setting

Outcome = namedtuple("Outcome", "status out err")
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")
pytest.register_assert_rewrite("support")
os.environ.update([local_setting()])

# A background job ignores SIGINT, and one under nohup ignores SIGHUP. The processes that tests
# start would inherit that, whereas they do not inherit a handler.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)
if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda number, frame: None)


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    """No test sees the user's packs, or leaves files in the checkout."""
    monkeypatch.setenv("VDSIM_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def vdsim(capsys):
    """Run a command in this process; gives its status, stdout and stderr."""

    def run(*arguments):
        handlers = {number: signal.getsignal(number) for number in SIGNALS}
        with pytest.raises(SystemExit) as ended:
            main([str(each) for each in arguments])
        for number, handler in handlers.items():
            signal.signal(number, handler)
        return Outcome(ended.value.code or 0, *capsys.readouterr())

    return run
