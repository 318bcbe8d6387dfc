"""This writes small OpenDRIVE files, and interpolates the lanes that are read from them."""

import numpy as np

from vdsim_ros.formats.roads.opendrive.reader import read_opendrive


def tag(element, /, *children, **attributes):
    """Return an element's text, with each tag on a line. `from_` stands for `from`."""
    written = "".join(f' {name.rstrip("_")}="{value}"' for name, value in attributes.items())
    if not children:
        return f"<{element}{written}/>\n"
    return f"<{element}{written}>\n{''.join(children)}</{element}>\n"


def cubic(element, a, b=0, c=0, d=0, **start):
    """Return a polynomial record, which starts at 0 unless `s` or `sOffset` is given."""
    origin = {"sOffset" if element in ("width", "border") else "s": 0}
    return tag(element, **origin | start, a=a, b=b, c=c, d=d)


def geometry(shape="<line/>", length=100, s=0, x=0, y=0, hdg=0):
    return tag("geometry", shape, s=s, x=x, y=y, hdg=hdg, length=length)


def lane(number, *children, width=3.5, type="driving", before=None, after=None, **attributes):
    """Return a lane's id and text. `before` and `after` are the ids that it links to."""
    ids = {"predecessor": before, "successor": after}
    links = [tag(name, id=other) for name, other in ids.items() if other is not None]
    widths = [] if width is None or number == 0 else [cubic("width", width)]
    body = tag("link", *links), *widths, *children
    return number, tag("lane", *body, id=number, type=type, **attributes)


def section(*lanes, s=0, **attributes):
    """Return a lane section, by default with the lanes 1 and -1."""
    lanes = lanes or (lane(1), lane(-1))
    sides = (
        tag(side, *texts)
        for side, sign in (("left", 1), ("center", 0), ("right", -1))
        if (texts := [text for number, text in lanes if np.sign(number) == sign])
    )
    return tag("laneSection", *sides, s=s, **attributes)


def link(element, road=None, contact=None, junction=None, **attributes):
    """Return a road's `predecessor` or `successor`."""
    if contact:
        attributes["contactPoint"] = contact
    kind, name = ("junction", junction) if road is None else ("road", road)
    return tag(element, elementType=kind, elementId=name, **attributes)


def road(*children, id=0, length=100, plan=None, lanes=None, links="", x=0, y=0, hdg=0, **more):
    """Return a road, which is a straight line from `x`, `y` unless it has a `plan`."""
    return tag(
        "road",
        tag("link", links),
        tag("planView", plan or geometry(length=length, x=x, y=y, hdg=hdg)),
        tag("lanes", lanes or section()),
        *children,
        **{"id": id, "length": length, "junction": -1} | more,
    )


def write_map(path, *elements):
    path.write_text(tag("OpenDRIVE", tag("header", revMajor=1, revMinor=8), *elements), "utf-8")
    return path


def read_map(folder, *elements):
    return read_opendrive(write_map(folder / "map.xodr", *elements))


def find_lane(road_map, number, road=0, s=None):
    """Return the first lane with these ids, or the first of them that has `s`."""
    return next(
        each
        for each in road_map.lanes
        if (each.road, each.number) == (str(road), number)
        and (s is None or each.s.min() <= s <= each.s.max())
    )


def interpolate(sampled, s):
    """Return a lane's centres and widths at an array of `s`, as `MapLane` defines them."""
    order = np.argsort(sampled.s)
    position = np.interp(s, sampled.s[order], order)
    row = np.minimum(position.astype(int), len(order) - 2)
    u = (position - row)[:, None]
    chord = sampled.centre[row + 1] - sampled.centre[row]
    bulge = u * (1 - u) ** 2 * sampled.tangent[row] - u**2 * (1 - u) * sampled.tangent[row + 1]
    step = u**2 * (3 - 2 * u) * chord + np.linalg.norm(chord, axis=1)[:, None] * bulge
    return sampled.centre[row] + step, np.interp(s, sampled.s[order], sampled.width[order])


def routes(road_map):
    """Return each pair of a lane and a successor, as road, lane, road, lane."""
    return {
        (each.road, each.number, road_map.lanes[index].road, road_map.lanes[index].number)
        for each in road_map.lanes
        for index in each.successors
    }


def assert_well_formed(road_map):
    """Check what `MapLane` promises of its arrays and its neighbours."""
    for each in road_map.lanes:
        steps = np.diff(each.s) * np.sign(each.s[-1] - each.s[0])
        assert 0 < steps.min() <= steps.max() <= 2 + 1e-9
        assert np.isfinite(each.centre).all()
        assert np.linalg.norm(np.diff(each.centre, axis=0), axis=1).min() > 1e-5
        assert np.allclose(np.linalg.norm([each.tangent, each.across], axis=2), 1)
        assert each.width.min() >= 0
        assert len(each.s) == len(each.width) == len(each.friction) == len(each.speed_limit)
        for side, index in ((1, each.left), (-1, each.right)):
            if index >= 0 and not each.is_reverse:
                other = road_map.lanes[index]
                end = -1 if (each.left_opposes if side > 0 else each.right_opposes) else 0
                assert other.s[end] == each.s[0]
                assert side * (other.centre[end] - each.centre[0]) @ each.across[0] > -0.05
