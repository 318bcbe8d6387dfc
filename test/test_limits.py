"""The limits of docs/reference/limits.md. Each file is read with little memory and CPU time."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.commands import write
from vdsim_ros import InputError
from vdsim_ros.spec.scene.resolve import load_scene

CAPPED = """
import resource, sys
from pathlib import Path
from vdsim_ros import InputError
from vdsim_ros.formats import heightmap, telemetry, tir, track
from vdsim_ros.spec.scene.resolve import load_scene

readers = {".yaml": load_scene, ".csv": track.read_track, ".tir": tir.read_tir,
           ".log": telemetry.read_telemetry, ".pgm": heightmap.read_image}
used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**29,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for path in map(Path, sys.argv[1:]):
    try:
        readers[path.suffix](path)
        print(path, "was read", flush=True)
    except InputError as error:
        print(str(error).splitlines()[0], flush=True)
"""
CAR = "{name: a, blueprint: sedan}"
FLEET = f"fleet: [{CAR}]\n"


def anchors(count, copies):
    rows = [f"  a{n + 1}: &a{n + 1} [{f'*a{n},' * copies}]\n" for n in range(count)]
    return f"{FLEET}gui:\n  a0: &a0 [1]\n{''.join(rows)}"


def beyond_the_limits():
    yield "nested.yaml", "- " * 10**6, "more than 40 levels"
    yield "chained.yaml", anchors(1200, 1), "more than 40 levels"
    yield "doubled.yaml", anchors(30, 9), "more than 2000000 values"
    yield "copied.yaml", f"a: &a {'x' * 10**6}\nb: [{'*a,' * 10**4}]", "more than 2000000 values"
    yield "key.yaml", f"? {'k' * 10**6}\n: [{'1,' * 10**4}]", "more than 400 characters"
    yield "digits.yaml", f"{FLEET}rate: {'1' * 10**6}x", "expected a number"
    yield "fleet.yaml", f"fleet: [&a {CAR}{', *a' * 10_000}]", "at most 10000 entries"
    yield "rate.yaml", f"{FLEET}rate: 100001", "at most 100000"
    yield "long.csv", "1,1\n" * (10**6 + 1), "limit of 1000000 lines"
    yield "wide.csv", "1," * 10**6, "limit of 100000 characters"
    yield "returns.csv", "\r" * 2 * 10**6, "limit of 1000000 lines"
    yield "digits.csv", f"x,y\n0,0\n1,{'1' * 99_000}x", "expected a number"
    yield "digits.tir", f"FNOMIN = {'1' * 10**6}x", "expected a number"
    yield "wide.log", "a," * 10**6, "limit of 100000 characters"
    yield "heading.log", f"time,speed,{'(' * 99_000}", "fewer than three rows"
    yield "map.pgm", "P5 8193 8192 255\n", "the limit is 67108864 cells"


def test_a_file_beyond_a_limit_is_refused_by_name_with_little_memory_and_time():
    causes = {}
    for name, text, cause in beyond_the_limits():
        Path(name).write_text(text)
        causes[name] = cause
    for name, megabytes in {"big.yaml": 32, "big.csv": 32, "big.tir": 4, "big.log": 512}.items():
        with Path(name).open("wb") as sparse:
            sparse.truncate(megabytes * 2**20 + 1)
        causes[name] = f"larger than the limit of {megabytes} MB"
    done = subprocess.run([sys.executable, "-c", CAPPED, *causes], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    for (name, cause), said in zip(causes.items(), done.stdout.splitlines(), strict=True):
        assert said.startswith(name)
        assert cause in said


def test_a_dict_that_holds_itself_is_refused():
    scene = {}
    scene["gui"] = scene
    with pytest.raises(InputError, match="more than 40 levels"):
        load_scene(scene)


def test_the_deepest_nesting_is_read():
    assert load_scene(write("deep.yaml", anchors(37, 1))).gui["a37"]
