"""The grids and scatters of a suite's report, from results that the tests work out themselves."""

import re
from pathlib import Path
from xml.etree import ElementTree

from support.pages import Parsed, elements
from support.suites import SECONDS, each_of, uniform, value_sets, write_approach, write_variation
from support.xosc_templates import declare
from vdsim_ros.analysis.sweep.case import ERROR, FAILED, PASSED, CaseResult
from vdsim_ros.analysis.sweep.case_commands import SweepCommands
from vdsim_ros.analysis.sweep.plan import Plan
from vdsim_ros.analysis.sweep.report import write_results
from vdsim_ros.analysis.sweep.running import Sweep
from vdsim_ros.spec.scene.options import Options


def result_of(case):
    speed, gap = case.get("Speed", 5), case.get("Gap", 15) - case.get("Speed", 5) * SECONDS
    if case.get("Side"):
        return CaseResult(PASSED, "", {"min_gap": 250.0, "min_clearance": case["Side"] - 2})
    figures = {"min_gap": max(gap, 0), "impact_speed": speed * (gap < 0)}
    return CaseResult(FAILED if gap < 0 else PASSED, "", figures)


def report(*axes, runs=None, result=result_of, **keys):
    texts = (declare(name, "x", "string") for name in ("Label", "Same"))
    write_approach("base.xosc", declare("A", 0), declare("B", 0), *texts, **keys)
    file = write_variation("grid.xosc", "base.xosc", *axes, runs=runs)
    sweep = Sweep(file, Options(), Plan({}, {}), build=False)
    sweep.results = {i: each for i, case in enumerate(sweep.cases) if (each := result(case))}
    write_results(sweep, Path(), alone=SweepCommands(sweep))
    return Parsed("report.html")


def rows_from(first):
    """Return the rows of the table whose first heading this is, each as the text of its cells."""
    tables = re.findall(r"(?s)<table>.*?</table>", Path("report.html").read_text())
    [found] = [e for e in map(ElementTree.fromstring, tables) if e[0][0].text == first]
    return [[" ".join(cell.itertext()) for cell in row] for row in found]


def test_a_value_set_is_one_axis_and_a_constant_is_none():
    long = "a text that is far too long "
    sets = ({"Label": f"{long}{v}", "Same": "y", "Speed": v, "A": v / 3} for v in (5, 10, 20))
    limits = [{"lessThan": "${15 + $Side * 9}"}]
    report(value_sets(*sets), each_of("B", 1), each_of("Side", 0, 3), speed_limits=limits)
    assert rows_from("Speed") == [
        ["Speed", "0", "3"],
        ["5", "passed gap 5.0 m", "passed clearance 1.0 m"],
        ["10", "failed hit at 10.0 m/s", "passed clearance 1.0 m"],
        ["20", "ruled out", "passed clearance 1.0 m"],
    ]
    assert rows_from("scenario")[1] == ["grid hit at 10.0 m/s", "5", "4", "1", "1"]


def test_sets_that_no_one_key_tells_apart_have_two_and_text_stays_text():
    sets = ({"Label": label, "Speed": speed} for label in ("&lt;u>", "b") for speed in (5, 6))
    page = report(value_sets(*sets), each_of("Gap", 15, 30))
    labels = [row[0] for row in rows_from("Label, Speed")[1:]]
    assert labels == ["<u>, 5", "<u>, 6", "b, 5", "b, 6"] and "u" not in page.tags


def test_a_large_grid_is_summed_up_over_the_keys_that_decide_and_links_to_the_worst_case():
    idle = (each_of(name, *range(9)) for name in "AB")
    report(each_of("Gap", 15, 30), *idle, each_of("Speed", 5, 10, 20))
    assert rows_from("Speed") == [
        ["Speed", "15", "30"],
        ["5", "81 of 81 passed gap 5.0 m", "81 of 81 passed gap 20.0 m"],
        ["10", "0 of 81 passed hit at 10.0 m/s", "81 of 81 passed gap 10.0 m"],
        ["20", "0 of 81 passed hit at 20.0 m/s", "0 of 81 passed hit at 20.0 m/s"],
    ]
    html = Path("report.html").read_text()
    assert re.findall(r'href="#(case-\d+)"', html) == ["case-2", "case-3", "case-246"]
    assert re.search(r'id="case-246".*Gap=30.*<code>vdsim run grid.xosc --case 245<', html)


def test_a_long_axis_is_shown_in_ranges_and_none_is_green_with_an_error_or_a_missing_case():
    def result(case):
        return {1: CaseResult(ERROR), 6: None}.get(case["Gap"], CaseResult(PASSED))

    report(each_of("Gap", *range(100)), result=result)
    assert rows_from("Gap")[1:4] == [
        ["0 to 4", "error in 1 of 5"],
        ["5 to 9", "not run"],
        ["10 to 14", "5 of 5 passed"],
    ]


def test_random_cases_are_a_scatter_over_the_keys_that_decide():
    page = report(uniform("A", 0, 1), uniform("Speed", 1, 20), uniform("Gap", 5, 40), runs=200)
    assert {"Speed", "Gap"} <= set(page.chart_texts) and "A" not in page.chart_texts
    strokes = {path.get("stroke") for path in elements(page.charts[0], "path")}
    assert {"#12966b", "#c8322b"} <= strokes
