"""Tracks and heightmaps as people save them."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image
from pytest import approx

from support.commands import write
from support.driving import reference
from vdsim_ros import InputError
from vdsim_ros.formats.terrain.heightmap import read_heightmap
from vdsim_ros.formats.tracks.track_file import read_track

HEADER = "# x_m,y_m,w_tr_right_m,w_tr_left_m\n"
ROWS = "0.5,0.0,1.5,2.5\n10.0,0.0,1.5,2.5\n10.0,8.0,1.5,2.5\n-0.5,8.0,1.5,2.5\n"
CLEAN = HEADER + ROWS
SPELLINGS = {
    "clean": CLEAN,
    "no header": ROWS,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "title and empty rows": "My track, final\n\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "other names": "X [m],Y [m],Right,Left\n" + ROWS,
    "a row of units": "x,y,right,left\nm,m,m,m\n" + ROWS,
    "quoted": "\n".join(f'"{line}"'.replace(",", '","') for line in CLEAN.splitlines()),
    "repeated points": CLEAN + "-0.5,8.0,1.5,2.5\n0.5,0.0,1.5,2.5\n",
    "millimetres": "left_mm,s,y_mm,x_mm,right_mm\n"
    + "".join(f"2500,7,{y},{x},1500\n" for x, y in [(500, 0), (1e4, 0), (1e4, 8e3), (-500, 8e3)]),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_a_track_is_the_same_however_it_is_saved(text, encoding):
    Path("track.csv").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    line = read_track(Path("track.csv"))
    assert line.points.tolist() == [[0.5, 0], [10, 0], [10, 8], [-0.5, 8]]
    assert (line.widths.tolist(), line.closed) == ([[2.5, 1.5]] * 4, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no rows of numbers"),
        (
            CLEAN.replace("10.0,8.0", "10.0,oops"),
            r"track\.csv:4: y_m: expected a number, got 'oops'",
        ),
        (CLEAN.replace("10.0,8.0,1.5", "10.0,8.0,-1.5"), r"track\.csv:4: expected a width"),
        (CLEAN.replace(".", ","), "with decimal commas, separate the cells by semicolons"),
        ("lat,lon\n48.1,11.5\n48.2,11.5", "expected the columns x_m and y_m"),
        ('x,y\n0,0\n"1,200",5', "track.csv:3: '1,200' is ambiguous"),
        ("x;y\n0;0,5\n1.200;5", "track.csv:3: '1.200' is ambiguous"),
        ("1,2,3\n4,5,6", "3 columns need a header"),
        ("x,y\n1,1\n1,1", "at least two different points"),
        ("x,y\nnan,1\n1,1\n2,2", r"track\.csv:2: x: expected a number, got 'nan'"),
    ],
)
def test_a_bad_track_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read_track(write("track.csv", text))


@pytest.mark.parametrize(
    ("name", "count", "length"),
    [("Spielberg", 864, 4315.4), ("Norisring", 460, 2295.8), ("Spielberg_raceline", 857, 4284.8)],
)
def test_real_tracks_have_their_published_length(name, count, length):
    line = read_track(reference(f"tracks/{name}.csv"))
    steps = np.linalg.norm(line.points - np.roll(line.points, 1, axis=0), axis=1)
    assert (line.closed, len(steps), steps.sum()) == (True, count, approx(length, abs=0.05))


GRID = "ncols 3\nnrows 2\nxllcorner 5e5\nyllcorner 4e6\ncellsize 2.5\nNODATA_value -9999\n"
GRID += "1.5 2 3\n4 -9999 6\n"


@pytest.mark.parametrize(
    "text",
    [
        GRID,
        GRID.upper().replace("CORNER", "CENTER"),
        GRID.replace(".", ","),
        GRID.replace(" ", "\t").replace("\n", "\r\n\r\n"),
        GRID.replace("3\n4", "3 4"),
    ],
)
def test_an_esri_grid_is_the_same_however_it_is_saved(text):
    heightmap = read_heightmap(write("ground.ASC", text))
    np.testing.assert_array_equal(heightmap.values, [[1.5, 2, 3], [4, np.nan, 6]])
    assert (heightmap.resolution, heightmap.in_degrees) == (2.5, False)


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "P", "I;16"])
def test_an_images_values_count_from_0_to_1(mode):
    grey = np.array([[0, 51, 255], [102, 0, 204]], np.uint8)
    image = Image.fromarray(grey.astype(np.uint16) * 257 if mode == "I;16" else grey)
    image.convert(mode).save("ground.png")
    assert read_heightmap(Path("ground.png")).values == approx(grey / 255)


def samples():
    np.save("ground.npy", np.arange(600.0).reshape(20, 30))
    Image.fromarray(np.arange(600, dtype=np.uint16).reshape(20, 30) * 99).save("ground.png")
    Image.new("L", (20, 30)).save("ground.bmp")
    return [*map(Path, ("ground.npy", "ground.png", "ground.bmp")), write("ground.asc", GRID)]


def test_a_truncated_heightmap_is_refused_by_name():
    for path in samples():
        path.write_bytes(
            path.read_bytes()[: -path.stat().st_size // 3 if path.suffix != ".asc" else -4]
        )
        with pytest.raises(InputError, match=path.name):
            read_heightmap(path)


@pytest.mark.parametrize(
    "array", [np.zeros(5), np.zeros((1, 5)), np.full((2, 2), np.nan), np.array([[{}]])]
)
def test_an_array_that_is_no_grid_of_heights_is_refused(array):
    np.save("ground.npy", array)
    with pytest.raises(InputError, match=r"ground\.npy"):
        read_heightmap(Path("ground.npy"))


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.integers(0, 130), st.binary(max_size=6) | st.text('0e9.,;-\n" ', max_size=6).map(str.encode)
)
def test_a_damaged_file_is_read_or_refused_in_words(place, damage):
    for path in (*samples(), write("track.csv", CLEAN)):
        data = path.read_bytes()
        path.write_bytes(data[:place] + damage + data[place + 2 :])
        with suppress(InputError):
            assert (read_track if path.suffix == ".csv" else read_heightmap)(path)
