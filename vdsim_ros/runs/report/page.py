"""`Page`: one HTML file of text, tables and charts that works offline.

    page = Page("Lap time", "sedan on the oval")
    page.table(["Lap", "Time (s)"], [[1, "21.40"]])
    chart = Chart("Speed (m/s)", "Distance (m)")
    chart.line(distance, speed, color(0))
    page.charts("The speed over the lap.", [chart], columns=1)
    page.write(Path("report.html"))

Every text is escaped, so a user's text is never read as markup.
"""

import base64
import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import quote

from vdsim_ros import __version__
from vdsim_ros.folders import file_errors, write_atomically
from vdsim_ros.formats.text import NOT_XML
from vdsim_ros.runs.charts.chart import FAINT, INK, MUTED, Chart, PlotBox, picture_with_boxes
from vdsim_ros.runs.charts.marks import DASH_PATTERNS, Dash

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from vdsim_ros.runs.report.plan.sheet import ZoomablePlan

Tone = Literal["good", "bad", "warning", "muted"]
COLORS = (
    *("#1f6fd0", "#e8710a", "#12966b", "#c8326b", "#7a52cc", "#b08900", "#1aa3b8", "#8a5a44"),
    *("#7cb518", "#e377c2", "#17375e", "#7f8794"),
)
__all__ = ["COLORS", "FAINT", "INK", "MUTED", "Cell", "Page", "Tone", "color"]

_PLAIN: dict[str, object] = {"tone": "", "shade": 0.0, "link": "", "note": ""}
_WIDTH = 1080  # pixels, as in page.html.j2


def color(index: int) -> str:
    """Return the colour of the series with this number. The colours repeat after the last."""
    return COLORS[index % len(COLORS)]


@dataclass(frozen=True)
class Cell:
    """A table cell whose text is coloured by its tone."""

    text: str
    tone: Tone
    shade: float = 0.0
    """How strongly its background takes that colour, from 0 to 1."""
    link: str = ""
    """The path of a file that the text links to, from the page's folder, or `#` and an anchor."""
    note: str = ""
    """A second line, in smaller type."""


class Page:
    """A report under construction. Its blocks appear in the order in which they are added."""

    def __init__(self, title: str, subtitle: str = "") -> None:
        self._title, self._subtitle = title, subtitle
        self._blocks: list[dict[str, Any]] = []

    def heading(self, text: str, anchor: str = "") -> None:
        self._blocks.append({"kind": "heading", "text": text, "anchor": anchor})

    def entry(
        self, anchor: str, title: Cell, text: str, links: Mapping[str, str], code: str
    ) -> None:
        """Add an item that cells may link to, with files by their labels and a command."""
        parts = {"anchor": anchor, "title": title, "text": text, "links": links, "code": code}
        self._blocks.append({"kind": "entry", **parts})

    def paragraph(self, text: str) -> None:
        self._blocks.append({"kind": "paragraph", "text": text})

    def notice(self, text: str, tone: Tone) -> None:
        """Add a line of text in a box that is coloured by its tone."""
        self._blocks.append({"kind": "notice", "text": text, "tone": tone})

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]], left: int = 1) -> None:
        """Add a table whose first `left` columns are aligned left, and the others right."""
        cells = [
            [vars(cell) if isinstance(cell, Cell) else _PLAIN | {"text": cell} for cell in row]
            for row in rows
        ]
        self._blocks.append({"kind": "table", "header": header, "rows": cells, "left": left})

    def legend(self, colors: Mapping[str, str], dashes: Mapping[str, Dash] | None = None) -> None:
        """Add a legend for the charts that follow, which wraps if it is long.

        `colors` gives each label's colour. A label that is in `dashes` too is shown by a thin line
        with that pattern.
        """
        patterns = {label: DASH_PATTERNS[dash] for label, dash in (dashes or {}).items()}
        self._blocks.append({"kind": "legend", "colors": colors, "patterns": patterns})

    def charts(
        self,
        caption: str,
        charts: Sequence[Chart],
        columns: int,
        height: int = 230,
        cursor: float | None = None,
    ) -> None:
        """Add charts row by row, each `height` pixels tall, with one caption below them.

        On a page whose plan plays, charts over time have a `cursor`, which begins at that time.
        """
        svg, boxes = picture_with_boxes(charts, columns, _WIDTH, height)
        self._add_image(caption, svg, () if cursor is None else boxes, cursor)

    def plan(self, caption: str, plan: "ZoomablePlan") -> None:
        """Add the page's only plan. With it comes the only script that the page may run."""
        self._blocks.append({"kind": "plan", "caption": caption, "plan": plan})

    @contextmanager
    def figure(
        self, caption: str, rows: int = 1, columns: int = 1, height: float = 2.2, **subplots: Any
    ) -> Iterator[list["Axes"]]:
        """Yield matplotlib axes to draw on, row by row, and then add them to the page.

        This is for users' programs; our own reports use `charts`, which is far quicker. Each row is
        `height` inches tall, and `subplots` are passed to matplotlib. `$` is not read as
        mathematics, so a logarithmic axis needs a `ScalarFormatter`.
        """
        from vdsim_ros.runs.charts.matplotlib_figure import figure_svg, styled_figure

        with styled_figure(rows, columns, height, COLORS, **subplots) as (figure, axes):
            yield axes
            self._add_image(caption, figure_svg(figure))

    def _add_image(
        self, caption: str, svg: str, plots: Sequence[PlotBox] = (), cursor: float | None = None
    ) -> None:
        """Embed SVG as an image, in which a browser runs no script and fetches nothing."""
        address = "data:image/svg+xml," + quote(NOT_XML.sub("\ufffd", svg), safe=" =:/;,()+")
        figure = {"kind": "figure", "caption": caption, "image": address}
        self._blocks.append({**figure, "plots": plots, "cursor": cursor})

    def html(self) -> str:
        from jinja2 import Environment, FileSystemLoader, StrictUndefined

        folder = Path(__file__).parent
        environment = Environment(
            loader=FileSystemLoader(folder),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
        has_plan = any(block["kind"] == "plan" for block in self._blocks)
        script = (folder / "plan.js").read_text(encoding="utf-8") if has_plan else ""
        return environment.get_template("page.html.j2").render(
            title=self._title,
            subtitle=self._subtitle,
            blocks=self._blocks,
            version=__version__,
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )

    def content(self) -> bytes:
        """Return the HTML in UTF-8, with `?` for anything that cannot be encoded."""
        return self.html().encode("utf-8", "replace")

    def write(self, target: Path) -> None:
        """Write the file in one step, and make its folder if need be."""
        content = self.content()
        with file_errors(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(target, content)
