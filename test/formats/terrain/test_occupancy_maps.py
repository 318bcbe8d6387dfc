"""Occupancy maps. The expected cells follow from the rules of Nav2 1.3.13's `loadMapFromFile`."""

import numpy as np
import pytest
from PIL import Image

from support.commands import write
from vdsim_ros import InputError
from vdsim_ros.sim.environment.obstacles import read_occupancy
from vdsim_ros.spec.core.source import Source
from vdsim_ros.spec.scene.obstacles import load_map


def map_keys(**keys):
    keys = {"image": "map.png", "resolution": 1, "origin": "[0, 0, 0]"} | keys
    text = "".join(f"{name}: {value}\n" for name, value in keys.items())
    return load_map(Source(str(write("map.yaml", text)), "map"))


def cells(pixels, dtype=np.uint8, **keys):
    """Return the cells of a map whose two rows both have these pixels."""
    Image.fromarray(np.array([pixels, pixels], dtype)).save("map.png")
    return read_occupancy(map_keys(**keys))[0].tolist()


def test_a_level_at_a_threshold_is_free_or_occupied():
    assert cells([0, 1, 254, 255], free_thresh=0, occupied_thresh=1) == [100, -1, -1, 0]
    edges = {"free_thresh": 0.2, "occupied_thresh": 0.6}  # 51 and 153 of 255
    assert cells([51, 52, 152, 153], negate=1, **edges) == [0, -1, -1, 100]
    assert cells([204, 203], **edges) == [0, -1]


def test_the_grey_of_saved_maps_is_free_or_unknown_by_the_threshold():
    assert cells([0, 205, 254], free_thresh=0.25) == [100, 0, 0]
    assert cells([0, 205, 254], free_thresh=0.196) == [100, -1, 0]


def test_scale_mode_spans_0_to_100_between_the_thresholds():
    edges = {"mode": "Scale", "free_thresh": 0.2, "occupied_thresh": 0.6}
    assert cells([255, 203, 153, 110, 103, 0], **edges) == [0, 1, 50, 92, 99, 100]


def test_raw_mode_takes_the_level_whatever_negate_and_alpha_say():
    pixels = [(0, 255), (42, 0), (100, 128), (101, 255), (255, 255)]
    assert cells(pixels, mode="raw", negate=1) == [0, 42, 100, -1, -1]


@pytest.mark.parametrize("mode", ["trinary", "scale"])
def test_a_pixel_that_is_at_all_transparent_is_unknown(mode):
    assert cells([(0, 255), (0, 254), (255, 128), (0, 0)], mode=mode) == [100, -1, -1, -1]


def test_colour_counts_by_its_luma_and_16_bits_by_their_level():
    colours = [(255, 0, 0), (0, 100, 0), (0, 0, 255), (70, 70, 70)]
    assert cells(colours, mode="raw") == [76, 58, 29, 70]
    assert cells([0, 100 * 257, 100 * 257 - 1, 65535], np.uint16, mode="raw") == [0, 100, 99, -1]


@pytest.mark.parametrize(("negate", "black"), [("true", 0), ("yes", 0), (2, 0), ("Off", 100)])
def test_negate_is_any_number_or_truth_value(negate, black):
    assert cells([0, 255], negate=negate) == [black, 100 - black]


@pytest.mark.parametrize("yaw", ["-nan", "nan", ".NaN", "-nan(ind)", "'-nan'"])
def test_a_yaw_that_is_not_a_number_is_zero(yaw):
    cells([0, 255])
    assert map_keys(origin=f"[-10.5, 2, {yaw}]").origin == [-10.5, 2, 0]
    with pytest.raises(InputError, match=r"map\.yaml:3: origin"):
        map_keys(origin=f"[{yaw}, 2, 0]")
