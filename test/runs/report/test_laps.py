"""The laps in a run's report."""

import math
from pathlib import Path

from pytest import approx

from support.commands import write
from support.pages import Parsed

SCENE = """
duration: 21
fleet:
  - {name: quick, blueprint: sedan, level: K, track: ring.csv, start: {speed: 10}, driver: {steer: auto, speed: 10}}
  - {name: slow, blueprint: sedan, level: K, track: ring.csv, start: {along: 40}, driver: {steer: auto, speed: 1}}
traffic: false
"""  # noqa: E501


def test_every_lap_is_listed_and_so_is_the_lack_of_one(vdsim):
    angles = (math.tau * step / 100 for step in range(101))
    write("ring.csv", "x,y\n" + "".join(f"{15 * math.cos(a)},{15 * math.sin(a)}\n" for a in angles))
    scene = write("ring.yaml", SCENE)
    assert vdsim("run", scene, "-o", "long").status == 0
    header, *rows = Parsed("long/report.html").rows[-3:]
    assert [row[:2] for row in (header, *rows)] == [
        ["Vehicle", "Lap"],
        ["quick", "1"],
        ["quick", "2"],
    ]
    assert [float(row[2]) for row in rows] == approx([math.tau * 15 / 10] * 2, rel=0.02)
    assert "No lap was completed by slow." in Path("long/report.html").read_text()
    assert vdsim("run", scene, "--duration", "1", "-o", "short").status == 0
    assert "No lap was completed." in Path("short/report.html").read_text()
