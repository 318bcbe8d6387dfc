"""This parser reads a report as a browser would."""

from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree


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
