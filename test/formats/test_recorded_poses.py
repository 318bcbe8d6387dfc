"""The CSV file of an actor's `recorded`."""

import numpy as np
import pytest
from pytest import approx

from support.commands import write
from vdsim_ros import InputError
from vdsim_ros.formats.recorded_poses import read_poses


def poses(text):
    return read_poses(write("poses.csv", text), "lead")


@pytest.mark.parametrize(
    "text",
    [
        "t,x,y,z,yaw\n0,1,2,3,0\n0.5,4.5,2,3,1.5707963",
        "A drive\n\nTime (s);X (m);Y (m);Z (m);Heading (°)\n0;1;2;3;0\n0,5;4,5;2;3;90",
        "time_ms,x_mm,y [cm],z_m,yaw_deg\n0,1000,200,3,0\n500,4500,200,3,90",
        "t,x,y,z,yaw\nms,m,m,m,deg\n0,1,2,3,0\n500,4.5,2,3,90",
        "t,entity,x,y,z,yaw,speed\n0,lead,1,2,3,0,7\n0,van,9,9,9,0,0\n0.5,lead,4.5,2,3,1.5707963,7",
        "yaw_rate,x_min,t,x,y,z,yaw\n9,9,0,1,2,3,0\n9,9,0.5,4.5,2,3,1.5707963",
    ],
)
def test_headings_with_units_give_the_same_poses(text):
    assert poses(text) == approx(np.array([[0, 1, 2, 3, 0], [0.5, 4.5, 2, 3, np.pi / 2]]))


def test_without_a_yaw_it_faces_its_motion_also_at_rest():
    found = poses("t,x,y\n0,0,0\n1,0,0\n2,0,1\n3,0,2\n4,0,2\n5,0,2")
    assert found[:, 4] == approx(np.pi / 2) and np.isnan(found[:, 3]).all()


def test_a_yaw_turns_the_short_way_round():
    assert np.degrees(poses("t,x,y,yaw_deg\n0,0,0,179\n1,-1,0,-179")[:, 4]) == approx([179, 181])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("t,x,y\n0,0,0", "poses.csv:2: expected at least two"),
        ("t,x,y\n0,0,0\n1,1,0\n1,2,0", "poses.csv:4: t: expected more than 1"),
        ("t,x,y\n0,0,0\n1,,0", "poses.csv:3: x: expected a number"),
        ("t,x,y\n1.7e9,0,0\n1.8e9,1,0", "poses.csv:2: t: expected seconds since the start"),
        ("t,x,y\n0,0,0\n1,5000,0", "poses.csv:3: it would move faster"),
        ("t,x,y,yaw\n0,0,0,90\n1,0,1,90", "poses.csv:2: yaw: expected radians"),
        ("t,x,y,yaw (gon)\n0,0,0,1\n1,0,1,1", "yaw (gon): expected one of the units rad, deg"),
        ("t,x_m,x_mm,y\n0,0,0,0\n1,1,1000,0", "two columns are named x"),
        ("t,lat,lon\n0,0,0\n1,0,0", "expected the columns t, x and y; found t, lat, lon"),
        ("t,entity,x,y\n0,a,0,0\n0,b,0,0", "unknown entity 'lead'"),
        (
            "t,entity,x,y\n0,Lead,0,0\n1,lead,1,0\n2,lead,2,0",
            "poses.csv:2: entity: expected 'lead'",
        ),
        ("t,entity,x,y\n0,lead,0,0\n1,,1,0\n2,lead,2,0", "poses.csv:3: entity: expected 'lead'"),
    ],
)
def test_a_bad_recording_is_named(text, words):
    with pytest.raises(InputError) as refusal:
        poses(text)
    assert words in str(refusal.value)
