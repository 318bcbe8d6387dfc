"""This parser reads a report as a browser would."""

import re
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np

from vdsim_ros.runs.report.page import COLORS


class Parsed(HTMLParser):
    """A page is held as its tags, pieces of text, table rows, and charts as SVG trees."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.rows, self.charts = set(), [], [], []
        self.feed(Path(path).read_text(encoding="utf-8"))
        self.text = "\n".join(self.texts)
        self.chart_texts = [text for chart in self.charts for text in chart.itertext()]

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "tr":
            self.rows.append([])
        if tag == "img":
            kind, _, svg = dict(attributes)["src"].partition(",")
            assert kind == "data:image/svg+xml"
            self.charts.append(ElementTree.fromstring(unquote(svg)))

    def handle_data(self, data):
        if data.strip():
            self.texts.append(data)
            if self.lasttag in ("td", "th"):
                self.rows[-1].append(data)


def elements(tree, tag):
    return tree.findall(f".//{{*}}{tag}")


def drawn(page, title, stroke=COLORS[0]):
    """A chart's first line of that colour, read off against the labels of its axes."""
    groups = [group for chart in page.charts for group in elements(chart, "g")]
    (group,) = [each for each in groups if title in each.itertext()]
    (area,) = elements(group, "svg")
    path = next(each for each in elements(area, "path") if each.get("stroke") == stroke)
    moves = np.array(re.findall(r"-?\d+", path.get("d")), float).reshape(-1, 2)
    zoom = float(area.get("width")) / float(area.get("viewBox").split()[2])
    pixels, values = moves.cumsum(axis=0) * zoom, []
    for column, (axis, anchor, baseline) in enumerate([("x", "middle", 0), ("y", "end", 4)]):
        ticks = [
            (float(each.get(axis)) - float(area.get(axis)) - baseline, float(each.text))
            for each in elements(group, "text")
            if each.get("text-anchor") == anchor and re.fullmatch(r"[-\d.]+", each.text or "")
        ]
        values.append(np.polyval(np.polyfit(*np.transpose(ticks), 1), pixels[:, column]))
    return values


def table(page, first):
    """The rows from a header on, each by its headings."""
    at = [row[0] for row in page.rows].index(first)
    return [dict(zip(page.rows[at], row, strict=False)) for row in page.rows[at + 1 :]]
