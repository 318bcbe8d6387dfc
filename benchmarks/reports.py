"""Measure what a report costs, for a short run and for an hour of ten vehicles."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from vdsim_ros.runs.report.run_report import report as page_of
from vdsim_ros.runs.stored import read_runs
from vdsim_ros.spec.core.yaml_text import dump_yaml

BLUEPRINTS = ("sedan", "sports", "suv", "van", "formula_student")


def vdsim(*arguments: object) -> dict[str, float]:
    """Run a `vdsim` command, and return its CPU time and peak memory."""
    command = [sys.executable, "-m", "vdsim_ros", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return {
        "cpu seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "peak MB": round(usage.ru_maxrss / 1024),
    }


def fleet_run(folder: Path, seconds: float, log_format: str = "csv") -> dict[str, float]:
    """Measure a run of ten vehicles on a rough road, since noise is what makes a chart large."""
    fleet = [
        {
            "name": f"car{at}",
            "blueprint": BLUEPRINTS[at % len(BLUEPRINTS)],
            "track": "circuit",
            "start": {"along": 60 * at},
            "driver": {"steer": "auto", "speed": "auto", "grip": 0.6},
        }
        for at in range(10)
    ]
    scene, out = folder / "ten.yaml", folder / "ten"
    scene.write_text(dump_yaml({"terrain": {"roughness": "A"}, "traffic": False, "fleet": fleet}))
    flags = "--duration", seconds, "--log-format", log_format, "-o", out, "--overwrite"
    figures = vdsim("run", scene, *flags)
    logs = out.glob("*.csv" if log_format == "csv" else "*.parquet/*")
    return figures | {
        f"{'CSV' if log_format == 'csv' else 'Parquet'} MB": round(
            sum(each.stat().st_size for each in logs) / 1e6
        ),
        "report MB": round((out / "report.html").stat().st_size / 1e6, 2),
    }


def report() -> dict[str, Any]:
    """Return the figures. The hour's run needs 10 GB in the temporary folder."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        results = {
            "a minute of ten": fleet_run(folder, 60),
            "an hour of ten": fleet_run(folder, 3600),
            "reading one back": vdsim("report", folder / "ten", "--vehicle=car0", "--overwrite"),
            "a minute of ten as Parquet": fleet_run(folder, 60, "parquet"),
            "an hour of ten as Parquet": fleet_run(folder, 3600, "parquet"),
            "reading one back from Parquet": vdsim(
                "report", folder / "ten", "--vehicle=car0", "--overwrite"
            ),
        }
        vdsim("run", "two_vehicle_race", "--duration", 10, "-o", folder / "short")
        runs, began = read_runs([folder / "short"]), time.process_time()
        page_of(runs).content()
        return results | {"drawing a short run": {"cpu seconds": time.process_time() - began}}
