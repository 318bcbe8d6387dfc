"""Time each file reader at one size and at ten times that, and time the slowest refusal."""

import gc
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from vdsim_ros import InputError
from vdsim_ros.formats.logs.telemetry import read_telemetry
from vdsim_ros.formats.terrain.heightmap import read_heightmap
from vdsim_ros.formats.tracks.cones import read_cones
from vdsim_ros.formats.tracks.track_file import read_track
from vdsim_ros.spec.core.yaml_text import MAX_VALUES, read_yaml
from vdsim_ros.spec.scene.resolve import load_scene

DRIVER = "fleet:\n- name: a\n  blueprint: sedan\n  driver:\n    steer:"
CASES: dict[str, tuple[Callable[[Path], object], int, str, str]] = {
    "fleet.yaml": (load_scene, 30, "fleet:", "- {{name: car_{0}, blueprint: sedan}}"),
    "driver.yaml": (load_scene, 1000, DRIVER, "    - [{0}, 0.01]"),
    "track.csv": (read_track, 3000, "x_m,y_m", "{0},0.5"),
    "cones.csv": (read_track, 200, "tag,x,y", "blue,{0},2.{0}\nyellow,{0}.3,-2.{0}"),
    "field.csv": (read_cones, 3000, "tag,x,y", "orange,{0},2"),
    "log.csv": (read_telemetry, 5000, "time (s),speed (m/s)", "{0},12.5"),
    "map.pgm": (read_heightmap, 400, "P5 999 {0} 255", "x" * 998),
}
"""For each file: its reader, the smaller count of rows, its heading and the form of a row."""


def seconds(read: Callable[[Path], object], path: Path) -> float:
    gc.collect()
    gc.freeze()  # or one pass over the imported libraries would count as reading
    began = time.process_time()
    read(path)
    return time.process_time() - began


def refuse(path: Path) -> None:
    with suppress(InputError):
        read_yaml(path)


def report() -> dict[str, Any]:
    found: dict[str, Any] = {}
    with TemporaryDirectory() as folder:
        for name, (read, rows, heading, row) in CASES.items():
            path, taken = Path(folder, name), []
            for count in (rows - 1, rows, 10 * rows):  # the first warms up, on another text
                path.write_text(
                    "\n".join([heading.format(count), *map(row.format, range(count)), ""])
                )
                taken.append(seconds(read, path))
            ratio = round(taken[2] / taken[1], 1)
            found[name] = {"rows": 10 * rows, "cpu seconds": round(taken[2], 3), "ratio": ratio}
        path.write_text(f"[{'1,' * MAX_VALUES}]")
        return found | {"cpu seconds to refuse too many values": round(seconds(refuse, path), 1)}
