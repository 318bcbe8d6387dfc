"""Measure the memory, disk use and exit time of `vdsim run --bag`.

Usage: bag.py [SECONDS [RATE [FORMAT]]]

Ten vehicles drive until the bag holds SECONDS, and the run is then sent Ctrl-C. Steady circles
compress well, so `bag.py race` measures the sizes of the bags of a race on rough ground.
"""

import json
import re
import resource
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

VEHICLES = 10
BLUEPRINTS = ("sedan", "sports", "suv", "van", "formula_student")
RACE_SECONDS, RACE_RATE = 20, 200
RACE_FLAGS = (
    "--bag-format mcap",
    "--bag-format mcap --exclude-topic ^/tf$",
    "--bag-format mcap --exclude-topic ^(?!/vdsim/)",
    "--bag-format sqlite3",
    "--bag-format sqlite3 --bag-compression zstd",
)


def _write_scene(file: Path, rate: float) -> None:
    driver = {"speed": 10, "steer": 0.05}
    fleet = [
        {"name": f"car{n}", "blueprint": "sedan", "start": {"x": 200 * n}, "driver": driver}
        for n in range(VEHICLES)
    ]
    file.write_text(json.dumps({"duration": 1e6, "rate": rate, "fleet": fleet}))


def _recorded_seconds(bag: Path) -> float:
    with suppress(FileNotFoundError):
        if found := re.search(r"nanoseconds: (\d+)", (bag / "metadata.yaml").read_text()):
            return int(found[1]) / 1e9
    return 0.0


def _peaks(megabytes: list[float]) -> list[int]:
    """Return the peak of each quarter of the samples."""
    quarter = len(megabytes) // 4
    return [round(max(megabytes[n * quarter :][: quarter + 3])) for n in range(4)]


def _cpu(process: psutil.Process) -> float:
    return float(sum(process.cpu_times()[:2]))


def _measure(folder: Path, seconds: float, rate: float, storage: str) -> dict[str, Any]:
    scene, output, bag = folder / "fleet.yaml", folder / "out", folder / "out/bag"
    _write_scene(scene, rate)
    command = sys.executable, "-m", "vdsim_ros", "run", scene, "--bag-format", storage, "-o", output
    before, of_run, of_writer = resource.getrusage(resource.RUSAGE_CHILDREN), [], []
    with psutil.Popen(
        command,
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        while (recorded := _recorded_seconds(bag)) < seconds:
            if run.poll() is not None:
                raise RuntimeError(f"vdsim run ended with {run.returncode}")
            if recorded:
                of_run.append(run.memory_info().rss / 1e6)
                of_writer.append(run.children()[0].memory_info().rss / 1e6)
            time.sleep(0.05)
        run_cpu, writer_cpu = _cpu(run), _cpu(run.children()[0])
        interrupted = time.monotonic()
        run.send_signal(signal.SIGINT)
        run.wait()
        ending = time.monotonic() - interrupted
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    ticks, files = _recorded_seconds(bag) * rate * VEHICLES, list(bag.glob("bag_*"))
    return {
        "s from Ctrl-C to the exit": round(ending, 2),
        "CPU s in that time": round(cpu - run_cpu - writer_cpu, 2),
        "peak MB of the run in each quarter": _peaks(of_run),
        "peak MB of the writer in each quarter": _peaks(of_writer),
        "files": len(files),
        "bag bytes per vehicle and tick": round(sum(each.stat().st_size for each in files) / ticks),
        "CPU µs per vehicle and tick, with physics and CSV": round(cpu / ticks * 1e6),
        "of which the writer's": round(writer_cpu / ticks * 1e6),
    }


def race_sizes() -> dict[str, int]:
    """Return the bytes per vehicle and tick of a race at L3 on a rough road, by the flags."""
    driver = {"steer": "auto", "speed": "auto", "grip": 0.6}
    racer = {"level": "L3", "track": "circuit", "driver": driver}
    fleet = [
        racer | {"name": f"car{n}", "blueprint": blueprint, "start": {"along": 60 * n}}
        for n, blueprint in enumerate(BLUEPRINTS)
    ]
    keys = {"duration": RACE_SECONDS, "rate": RACE_RATE, "terrain": {"roughness": "B"}}
    sizes = {}
    with tempfile.TemporaryDirectory() as folder:
        scene, output = Path(folder, "race.yaml"), Path(folder, "out")
        scene.write_text(json.dumps(keys | {"traffic": False, "fleet": fleet}))
        run = sys.executable, "-m", "vdsim_ros", "run", scene, "-o", output, "--overwrite"
        for flags in RACE_FLAGS:
            subprocess.run([*run, *flags.split()], check=True, capture_output=True)
            size = sum(each.stat().st_size for each in output.glob("bag/bag_*"))
            sizes[flags] = round(size / (len(fleet) * (RACE_SECONDS * RACE_RATE + 1)))
    return sizes


def report(
    seconds: float = 3600, rate: float = 10, storages: tuple[str, ...] = ("sqlite3", "mcap")
) -> dict[str, Any]:
    """Return the figures. It needs 3 GB of temporary disk at 10 Hz, and 60 GB at 200 Hz."""
    figures: dict[str, Any] = {}
    for storage in storages:
        for length in (min(seconds, 60), seconds)[seconds <= 60 :]:
            with tempfile.TemporaryDirectory() as folder:
                figures[f"{storage}, {length:g} s"] = _measure(Path(folder), length, rate, storage)
    return figures | {"bytes per vehicle and tick of a race": race_sizes()}


if __name__ == "__main__":
    chosen = {"storages": tuple(sys.argv[3:])} if sys.argv[3:] else {}
    is_race = sys.argv[1:] == ["race"]
    results = race_sizes() if is_race else report(*map(float, sys.argv[1:3]), **chosen)
    print(json.dumps(results, indent=1, ensure_ascii=False))
