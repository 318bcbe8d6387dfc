"""`Chart`, read back from its SVG."""

import ast
import re
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from pytest import approx

import vdsim_ros
from vdsim_ros.analysis.laps.charts import map_chart, mark_distances
from vdsim_ros.runs.charts.chart import Chart, picture
from vdsim_ros.runs.charts.svg import STEPS_PER_PIXEL, text_width

AWKWARD = "<script>'a' & \"b\" $x$</script>"


def drawn(chart, width=270):
    return ElementTree.fromstring(picture([chart], 1, width, 300))


def ticks(tree, axis):
    """Return the pixel and the label of each tick of the x or the y axis."""
    anchor, baseline = {"x": ("middle", 0), "y": ("end", 4)}[axis]
    return [
        (float(text.get(axis)) - baseline, text.text)
        for text in tree.findall(".//{*}text")
        if text.get("text-anchor") == anchor and text.text
    ]


def values(tree, axis, steps):
    """Read positions in a path's steps off against the labels of an axis."""
    area = tree.find(".//{*}svg")
    pixels, labels = zip(*ticks(tree, axis), strict=True)
    scale = np.polyfit(pixels, [float(label) - float(labels[0]) for label in labels], 1)
    in_pixels = float(area.get(axis)) + np.array(steps) / STEPS_PER_PIXEL
    return float(labels[0]) + np.polyval(scale, in_pixels)


def numbers(tree, attribute, color):
    path = tree.find(f".//{{*}}path[@{attribute}='{color}']")
    return np.array(re.findall(r"-?\d+", path.get("d")), float)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize(
    ("low", "high"),
    [(0, 1), (-4.1, 4), (0, 1e-6), (-3e-17, 1e-17), (39.9951, 39.9952), (1e12, 1.00001e12)],
)
def test_values_of_any_size_can_be_read_off_labels_that_fit(low, high, mirrored):
    chart = Chart("", span=0, mirrored=mirrored)
    chart.line([low, high], [high, low], "red")
    tree = drawn(chart)
    x, y = numbers(tree, "stroke", "red").reshape(-1, 2).cumsum(axis=0)[[0, -1]].T
    assert values(tree, "x", x) == approx([low, high], abs=0.01 * (high - low), rel=0)
    assert values(tree, "y", y) == approx([high, low], abs=0.01 * (high - low), rel=0)
    assert (x[0] > x[1]) == mirrored
    for (one, label), (other, _) in pairwise(ticks(tree, "x")):
        assert abs(one - other) > text_width(label)
    assert all(pixel + text_width(label) / 2 <= 270 for pixel, label in ticks(tree, "x"))
    room = float(tree.find(".//{*}text[@text-anchor='end']").get("x"))
    assert all(text_width(label) < room for _, label in ticks(tree, "y"))


@pytest.mark.parametrize("y", [[], [np.nan], [0.0], [5.0, 5.0], [1e300, -1e300], [np.inf, 1.0]])
def test_data_without_a_usable_range_still_gets_axes(y):
    chart = Chart("", span=0)
    for draw in (chart.line, chart.dots, chart.crosses):
        draw(y, y, "red")
    assert min(len(ticks(drawn(chart), axis)) for axis in "xy") >= 2


def test_a_bar_reaches_from_zero_to_its_value():
    chart = Chart("")
    chart.categories = ["first", "second"]
    chart.bar(1, 0.27, "red")
    tree = drawn(chart)
    _, bottom, _, top, _ = numbers(tree, "fill", "red")
    assert values(tree, "y", [bottom, top]) == approx([0, 0.27], abs=0.001)
    assert {"first", "second", "0.27"} <= set(tree.itertext())


def test_a_graded_line_is_blue_below_zero_and_red_above_with_a_scale():
    chart = Chart("")
    chart.graded_line([0, 10, 20, 30], [0, 10, 0, 10], [-0.6, 0, 0.6], 5)
    tree = drawn(chart, 540)
    strokes = [path.get("stroke") for path in tree.find(".//{*}svg")]
    assert strokes == ["#3b4cc0", "#dddddd", "#b40426"]
    assert "-0.5" in tree.itertext() and tree.find(".//{*}image") is not None


def test_notes_at_one_point_do_not_cover_each_other():
    chart = Chart("")
    for lap in "123":
        chart.note(0, 0, lap, "red")
    heights = [float(text.get("y")) for text in drawn(chart).findall(".//{*}text[@fill='red']")]
    assert len(heights) == 3 and np.diff(sorted(heights)).min() > 10


def test_a_map_has_round_distances_all_along_its_line():
    chart, stations = map_chart("Track"), np.linspace(0, 628, 300)
    x, y = 100 * np.cos(stations / 100), 100 * np.sin(stations / 100)
    mark_distances(chart, x, y, stations)
    assert {"start", "250", "300", "600"} <= set(drawn(chart, 540).itertext())


def test_every_text_stays_text():
    chart = Chart(AWKWARD, AWKWARD, up=AWKWARD)
    chart.categories = [AWKWARD]
    chart.note(0, 0, AWKWARD)
    assert list(drawn(chart).itertext()).count(AWKWARD) == 5


def test_very_many_dots_stay_small():
    chart = Chart("")
    chart.dots(*np.random.default_rng(0).normal(size=(2, 200_000)), "red")
    assert len(picture([chart], 1, 360, 270)) < 400_000


def test_no_report_draws_with_matplotlib():
    users = set()
    for path in Path(vdsim_ros.__file__).parent.rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        for node in ast.walk(ast.parse(source)) if re.search("matplotlib|figure", source) else ():
            imports = isinstance(node, ast.Import | ast.ImportFrom)
            calls = isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "figure"
            if calls or (imports and "matplotlib" in ast.unparse(node)):
                users.add(path.name)
    assert users == {"page.py", "matplotlib_figure.py"}
