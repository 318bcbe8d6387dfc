"""These settings, hooks and fixtures apply to every test."""

import gc
import os
import signal
import zlib
from collections import defaultdict, namedtuple

import pytest
from hypothesis import settings

from vdsim_ros.cli.main import main
from vdsim_ros.gc_control import no_collection
from vdsim_ros.ros.startup.discovery import local_setting

Outcome = namedtuple("Outcome", "status out err")
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# These begin first, in this order. Tests that wait for other processes then overlap with those that
# compute, and the run ends on short files, so that no core idles while one long file finishes.
SLOW_FIRST = ("test/ros/", "test/web/", "test/test_", "test/analysis/sweep/", "test/physics/")

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")
pytest.register_assert_rewrite("support")
os.environ.update([local_setting()])
# OpenBLAS's idle threads spin, which would cost each process that a test starts most of a second.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# A background job ignores SIGINT, and one under nohup ignores SIGHUP. The processes that tests
# start would inherit that, whereas they do not inherit a handler.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)
if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda number, frame: None)


def pytest_addoption(parser):
    parser.addoption("--one-case", action="store_true", help="run one case of each test")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Keep the garbage collector from scanning the modules and the tests, which all stay."""
    with no_collection():
        collected = yield
        gc.freeze()
    return collected


def _rank(item):
    ranks = (rank for rank, start in enumerate(SLOW_FIRST) if item.nodeid.startswith(start))
    return next(ranks, len(SLOW_FIRST))


def _one_case_each(items):
    """Choose by a checksum of the id, which is repeatable and yet varies the level and the tire."""
    cases = defaultdict(list)
    for item in items:
        cases[item.nodeid.partition("[")[0]].append(item)
    return [min(each, key=lambda item: zlib.crc32(item.nodeid.encode())) for each in cases.values()]


@pytest.hookimpl(trylast=True)  # after -k and -m have made their choice
def pytest_collection_modifyitems(config, items):
    if config.getoption("one_case"):
        chosen = _one_case_each(items)
        config.hook.pytest_deselected(items=list(set(items) - set(chosen)))
        items[:] = chosen
    items.sort(key=_rank)


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    """Keep each test from seeing the user's packs, and from leaving files in the checkout."""
    monkeypatch.setenv("VDSIM_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def vdsim(capsys):
    """Return a function that runs a command in this process and returns its `Outcome`."""

    def run(*arguments):
        handlers = {number: signal.getsignal(number) for number in SIGNALS}
        with pytest.raises(SystemExit) as ended:
            main([str(each) for each in arguments])
        for number, handler in handlers.items():
            signal.signal(number, handler)
        return Outcome(ended.value.code or 0, *capsys.readouterr())

    return run
