from pathlib import Path

import matplotlib
import numpy as np
import pytest

from support.pages import Parsed
from vdsim_ros import InputError
from vdsim_ros.runs.charts.matplotlib_figure import draw_gg, draw_map
from vdsim_ros.runs.report.page import Cell, Page

AWKWARD = '<script>"a" & $\\frac{$ {{ 1 }} 50% #車</script>'


def test_text_stays_text_in_every_block_and_in_charts():
    page = Page(AWKWARD, AWKWARD)
    page.heading(AWKWARD)
    page.paragraph(AWKWARD)
    page.notice(AWKWARD, "bad")
    page.legend({AWKWARD: "#000"})
    page.legend({AWKWARD: "#000"}, {AWKWARD: "dashed"})
    page.table([AWKWARD, "n"], [[Cell(AWKWARD, "good"), 1]])
    with page.figure(AWKWARD) as (axes,):
        axes.set(title=AWKWARD, xlabel="bell\a")
    page.write(Path("page.html"))
    found = Parsed("page.html")
    assert found.texts.count(AWKWARD) == 11 and AWKWARD in found.chart_texts
    assert found.rows == [[AWKWARD, "n"], [AWKWARD, "1"]]
    assert not found.tags & {"script", "link", "a"}


def test_a_dense_chart_stays_small():
    page = Page("noise")
    with page.figure("noise") as (axes,):
        axes.plot(np.random.default_rng(0).normal(size=(2000, 30)))
    assert len(page.html()) < 400_000


def test_the_users_matplotlib_settings_neither_count_nor_change():
    def html():
        page = Page("line")
        with page.figure("line") as (axes,):
            axes.plot([0, 1])
        return page.html()

    plain = html()
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        assert html() == plain
        assert matplotlib.rcParams["text.usetex"] and matplotlib.rcParams["text.parse_math"]


def test_a_program_can_still_draw_a_lap_with_matplotlib():
    page, angles = Page("lap"), np.linspace(0, 6, 50)
    with page.figure("lap", columns=2) as (plan, gg):
        draw_map(plan, np.cos(angles), np.sin(angles), angles, colors="red")
        draw_gg(gg, np.cos(angles), np.sin(angles))
    page.write(Path("page.html"))
    assert {"start", "g-g"} <= set(Parsed("page.html").chart_texts)


def test_a_target_that_cannot_be_written_is_named_and_leaves_nothing():
    Path("taken").mkdir()
    with pytest.raises(InputError, match="taken: Is a directory"):
        Page("page").write(Path("taken"))
    assert [each.name for each in Path().iterdir()] == ["taken"]
