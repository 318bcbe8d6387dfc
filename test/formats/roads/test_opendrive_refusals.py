"""A faulty or oversized OpenDRIVE file is refused by file, line and cause."""

import re

import pytest

from support.opendrive import (
    assert_well_formed,
    cubic,
    geometry,
    lane,
    link,
    read_map,
    road,
    section,
    tag,
)
from vdsim_ros import InputError
from vdsim_ros.formats.roads.opendrive.reader import read_opendrive

WRONG_RANGE = tag(
    "paramPoly3", aU=0, bU=100, cU=0, dU=0, aV=0, bV=0, cV=0, dV=0, pRange="arcLength"
)
FAULTS = {
    "no lane with a length": "",
    "already has a road '0'": road() + road(),
    "already has a lane -1": road(lanes=section(lane(-1), lane(-1))),
    "lane 2 cannot be on the right": road(lanes=section((-1, lane(2)[1]))),
    "expected a whole number": road(lanes=section(lane(-1.5))),
    "length: expected 0 or more": road(length=-5),
    "a: expected a number, got '3,5'": road(lanes=section(lane(-1, width="3,5"))),
    "rule: expected one of RHT, LHT": road(rule="left"),
    "unit: expected one of": road(tag("type", tag("speed", max=50, unit="knots"), s=0)),
    "friction: expected 0 or more": road(lanes=section(lane(-1, tag("material", friction=-1)))),
    "it has no laneSection": road(lanes=" "),
    "150 is not on the road": road(lanes=section() + section(s=150)),
    "has no geometry": road(plan=" "),
    "expected a line, arc": road(plan=geometry("<nurbs/>")),
    "leaves 40 m of its length": road(plan=geometry(length=60)),
    "starts 5 m from the end": road(plan=geometry(length=50) + geometry(s=50, x=55)),
    "10000 m long, not 100 m; check its pRange": road(plan=geometry(WRONG_RANGE)),
    "other files are not included": road(tag("include", file="more.xml")),
    "limit of 1000 km of lanes": road(length=1e12),
    "limit of 200 km": road() + road(id=1, y=300_000),
    "400 km across": road(length=400_000),
    "limit of 100,000,000 m": road(x=1e300),
    "from the reference line": road(lanes=section(lane(-1, cubic("width", 0, d=1e300)))),
    "limit of 100 lanes": road(lanes=section(*map(lane, range(1, 102)))),
    "limit of 50,000 lane sections": road(lanes=tag("laneSection", s=0) * 50_001),
}


@pytest.mark.parametrize("problem", FAULTS)
def test_a_fault_is_named(tmp_path, problem):
    with pytest.raises(InputError, match=rf"map\.xodr:\d+: <\w+>: .*{re.escape(problem)}"):
        read_map(tmp_path, FAULTS[problem])


def test_a_map_that_needs_too_many_cross_sections_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("vdsim_ros.formats.roads.opendrive.reader.MOST_CROSS_SECTIONS", 150)
    assert len(read_map(tmp_path, road()).lanes) == 2
    with pytest.raises(InputError, match=r"<laneSection>: .* limit of .* cross-sections"):
        read_map(tmp_path, road(), road(id=1))


def test_another_format_is_refused(tmp_path):
    (path := tmp_path / "map.xodr").write_text("<osm/>")
    with pytest.raises(InputError, match="expected <OpenDRIVE>"):
        read_opendrive(path)


@pytest.mark.parametrize("value", ["0", "-1", "1e-320", "1e308", "-1e308", "nan", ""])
def test_any_value_in_any_attribute_gives_a_sound_map_or_a_message(tmp_path, value):
    terms = {"aU": 0, "bU": 2, "cU": 0, "dU": 0, "aV": 0, "bV": 0, "cV": 0, "dV": 0}
    shapes = (
        tag("spiral", curvStart=0, curvEnd=0.001),
        tag("poly3", a=0, b=0, c=0, d=0),
        tag("paramPoly3", **terms),
        tag("arc", curvature=0.001),
    )
    mark = tag(
        "roadMark", tag("type", tag("line", length=1, space=1, tOffset=0, sOffset=0)), type="broken"
    )
    text = road(
        tag("lateralProfile", cubic("superelevation", 0.1), cubic("shape", 0.1, t=-4)),
        length=8,
        links=link("successor", 0, "start"),
        plan="".join(geometry(shape, 2, s=2 * n, x=2 * n) for n, shape in enumerate(shapes)),
        lanes=section(lane(-1, mark, after=-1)),
    )
    for attribute in re.finditer('(?<==")[^"]*', text):
        try:
            found = read_map(tmp_path, text[: attribute.start()] + value + text[attribute.end() :])
        except InputError as error:
            assert "map.xodr:" in str(error)
        else:
            assert_well_formed(found)
