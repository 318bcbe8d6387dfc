"""These helpers run small scenes with traffic, and read the plan in a page."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from support.commands import write

MARKUP = "</script><img src=x onerror=\"throw 1\"> & 'so'"
STOPPED_AHEAD = {"name": "lead", "start": {"road": 0, "lane": -1, "s": 60}}
"""Its rear is at x = 59.1, since a car is 4.5 m long with its middle 1.35 m ahead of its origin."""


def scene(*actors, **keys):
    """Return a scene in which a sedan drives along y = -1.75 from x = 20, at 10 m/s."""
    ego = {
        "name": "ego",
        "blueprint": "sedan",
        "level": "K",
        "start": {"road": 0, "lane": -1, "s": 20, "speed": 10},
        "driver": {"steer": "auto", "speed": 10},
    }
    return {"duration": 5, "road": "straight", "fleet": [ego], "actors": list(actors), **keys}


def run(vdsim, content, folder="out"):
    """Run a scene into a folder of its own name, and return the plan of its report."""
    outcome = vdsim("run", write(f"{folder}.yaml", json.dumps(content)), "-o", folder)
    assert outcome.status in (0, 1), outcome.err
    return Plan(f"{folder}/report.html")


class Plan:
    """The plan of a page, with places as x + iy in the map."""

    def __init__(self, path):
        html = Path(path).read_text(encoding="utf-8")
        self.origin = complex(*map(float, re.search(r'data-origin="(\S+) (\S+)"', html).groups()))
        self.svg = ElementTree.fromstring(re.search(r'<svg role="img".*?</svg>', html, re.S)[0])
        self.metres_across = float(self.svg.get("viewBox").split()[2]) / 100
        self.caption = re.search(r'aria-label="([^"]*)" viewBox', html)[1]
        self.bodies = {each.findtext("text"): each for each in self.of_class("body")}
        data = re.search(r'<script type="application/json">(.*?)</script>', html, re.S)
        self.runs = json.loads(data[1])["runs"] if data else []

    def of_class(self, name):
        return [each for each in self.svg.iter() if name in each.get("class", "").split()]

    def in_map(self, x, y):
        return self.origin + (np.asarray(x, float) - 1j * np.asarray(y, float)) / 100

    def points(self, element):
        """Return the points of a path's first line."""
        steps = np.array(re.findall(r"-?\d+", element.get("d").split("M")[1]), float)
        return self.in_map(*steps.reshape(-1, 2).cumsum(axis=0).T)

    def shown(self, name):
        """Return where the page shows a body's origin when it opens, or None if it does not."""
        body = self.bodies[name]
        style = dict(each.split(":") for each in body.get("style").split(";"))
        return None if "absent" in body.get("class") else self.in_map(style["--x"], style["--y"])

    def outline(self, name):
        """Return how far a body's rear is ahead of its origin, and its length and width."""
        return [
            float(self.bodies[name].find("rect").get(key)) / 100 for key in ("x", "width", "height")
        ]

    def track(self, name):
        """Return a body's place in each frame that has it, by the frame's time."""
        number = self.bodies[name].get("data-number")
        frames = [frame for frames in self.runs for frame in frames if number in frame["poses"]]
        return {frame["time"]: self.in_map(*frame["poses"][number][:2]) for frame in frames}
